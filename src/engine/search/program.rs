//! Turns expressions into straight-line code over registers of many lanes, each lane one answer.
//!
//! A node without variables is a *scalar*: the evaluator computes it once per instance, and it is
//! spread over one block of lanes. Code comes in stages, and what a later stage needs of an
//! earlier one is carried from each parent's lane to its children's.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::decompose::terms;
use crate::ir::{Graph, Node, Op};
use crate::order::Ordered;

/// Lanes in a block, which an instruction handles without a loop, and blocks in a register.
pub const BLOCK: usize = 32;
pub const BLOCKS: usize = 8;
pub const LANES: usize = BLOCK * BLOCKS;
/// One block more keeps the registers' first blocks from meeting in the same lines of the cache.
const REGISTER: u32 = BLOCKS as u32 + 1;
/// Up to so many scalars are chosen among by comparisons rather than looked up.
const FEW_ITEMS: usize = 4;

/// Names a value; its [`Place`] says where it is.
pub type Slot = u32;

/// Block `i` of a value is at `at + step * i + moves * offset`, for a run from row block `offset`.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub at: u32,
    pub step: u16,
    pub moves: u16,
}

/// What an instruction makes of its operands `a`, `b` and `c`. Arithmetic wraps, which is exact
/// because every node's value fits.
#[derive(Clone, Copy, Debug)]
pub enum Code {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
    AtMost,
    Above,
    Equal,
    Unequal,
    /// `a << b`
    Shift,
    /// `a + b * c`
    AddProduct,
    /// `a + c` where `b` holds, else `a`
    AddIf,
    SubtractIf,
    /// `b` where `a` holds, else `c`
    Select,
    /// `b` where `a` is at least this, else `c`
    SelectFrom(u32),
    /// The item at `a` of the list with this number.
    LookUp(u32),
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub code: Code,
    pub result: Slot,
    pub operands: [Slot; 3],
}

/// A value that is one of some others, by an index that the instance decides. It costs no code.
pub struct Pick {
    pub result: Slot,
    pub index: Node,
    pub items: Vec<Slot>,
}

#[derive(Default)]
pub struct Routine {
    /// From the stage before, and to this one.
    pub carried: Vec<(Slot, Slot)>,
    pub code: Vec<Instruction>,
    /// Its variable and its outputs, among others.
    slots: FxHashMap<Node, Slot>,
}

#[derive(Default)]
pub struct Program {
    pub routines: Vec<Routine>,
    pub places: Vec<Place>,
    pub blocks: u32,
    pub constants: FxHashMap<i64, Slot>,
    pub scalars: FxHashMap<Node, Slot>,
    /// Values that are given for every row of a table.
    pub columns: FxHashMap<Node, Slot>,
    pub lists: Vec<Vec<Node>>,
    pub picks: Vec<Pick>,
    /// No node's value is larger than this, in either direction.
    pub magnitude: i64,
}

impl Program {
    /// A stage is the variable that it is given, if any, and the nodes that it must compute.
    /// The `columns` are given too, in `rows` rows.
    pub fn new(
        graph: &Graph,
        stages: &[(Option<Node>, Vec<Node>)],
        columns: &[Node],
        rows: usize,
    ) -> Self {
        let mut program = Self::default();
        for &column in columns {
            let slot = program.allocate(rows.next_multiple_of(LANES).div_ceil(BLOCK) as u32 + 1, 1);
            program.places[slot as usize].moves = 1;
            program.columns.insert(column, slot);
            program.magnitude = program.magnitude.max(graph.bounds(column).magnitude());
        }
        // For each node that a stage leaves to later ones, the last that uses it.
        let mut last_use: FxHashMap<Node, usize> = FxHashMap::default();
        let mut computed = Vec::new();
        for (stage, (var, outputs)) in stages.iter().enumerate() {
            last_use.extend(var.map(|var| (var, stage)));
            let cone = graph.cone_until(outputs.iter().copied(), |node| {
                !graph.uses_vars(node)
                    || last_use.contains_key(&node)
                    || program.columns.contains_key(&node)
            });
            let operands = cone.iter().flat_map(|&node| graph.op(node).operands());
            for node in operands.chain(outputs) {
                last_use.entry(*node).and_modify(|last| *last = stage);
            }
            let kept = cone.iter().filter(|&&node| is_worth_carrying(graph, node));
            last_use.extend(kept.map(|&node| (node, stage)));
            computed.push(cone);
        }
        let mut live: Vec<(Node, Slot)> = Vec::new();
        for (stage, ((var, outputs), cone)) in stages.iter().zip(computed).enumerate() {
            let mut writer = Writer {
                graph,
                program: &mut program,
                routine: Routine::default(),
                pinned: FxHashSet::default(),
            };
            for &(node, before) in &live {
                let slot = writer.given(node);
                writer.routine.carried.push((before, slot));
            }
            let given = live
                .iter()
                .map(|carried| carried.0)
                .chain(*var)
                .collect_vec();
            var.map(|var| writer.given(var));
            cone.iter().for_each(|&node| writer.compute(node));
            let is_live = |node: &Node| last_use.get(node).is_some_and(|&last| last > stage);
            let leaving = given.into_iter().chain(cone).filter(is_live);
            live = leaving.map(|node| (node, writer.slot(node))).collect();
            let results = outputs.iter().map(|&node| writer.slot(node)).collect_vec();
            writer.finish(results.into_iter().chain(live.iter().map(|live| live.1)));
        }
        program
    }

    /// Where a stage has its variable or one of its outputs.
    pub fn slot(&self, graph: &Graph, stage: usize, node: Node) -> Slot {
        match graph.as_constant(node) {
            Some(value) => self.constants[&value],
            None => [&self.routines[stage].slots, &self.scalars, &self.columns]
                .iter()
                .find_map(|slots| slots.get(&node).copied())
                .expect("the stage has this node"),
        }
    }

    fn unplaced(&mut self) -> Slot {
        self.places.push(Place::default());
        self.places.len() as Slot - 1
    }

    fn reserve(&mut self, blocks: u32, step: u16) -> Place {
        self.blocks += blocks;
        Place {
            at: self.blocks - blocks,
            step,
            moves: 0,
        }
    }

    fn allocate(&mut self, blocks: u32, step: u16) -> Slot {
        let slot = self.unplaced();
        self.places[slot as usize] = self.reserve(blocks, step);
        slot
    }
}

/// Carrying costs several instructions, so what one makes of a variable is computed again.
fn is_worth_carrying(graph: &Graph, node: Node) -> bool {
    let op = graph.op(node);
    let open = op.operands().iter().filter(|&&node| graph.uses_vars(node));
    let is_var = |node: &Node| matches!(graph.op(*node), Op::Var(_));
    match op {
        Op::Element(_) | Op::Ite(_) => graph.uses_vars(op.operands()[0]),
        Op::Not(_) | Op::Eq(_) | Op::Le(_) | Op::Sum { .. } => {
            !open.exactly_one().is_ok_and(is_var)
        }
        _ => true,
    }
}

/// Writes one routine, with a slot for each result, and then gives the slots registers.
struct Writer<'a> {
    graph: &'a Graph,
    program: &'a mut Program,
    routine: Routine,
    /// Slots that must keep their registers to the end.
    pinned: FxHashSet<Slot>,
}

impl Writer<'_> {
    fn note_size(&mut self, node: Node) {
        let size = self.graph.bounds(node).magnitude();
        self.program.magnitude = self.program.magnitude.max(size);
    }

    fn given(&mut self, node: Node) -> Slot {
        self.note_size(node);
        let slot = self.program.allocate(REGISTER, 1);
        self.routine.slots.insert(node, slot);
        slot
    }

    fn constant(&mut self, value: i64) -> Slot {
        if !self.program.constants.contains_key(&value) {
            let slot = self.program.allocate(1, 0);
            self.program.constants.insert(value, slot);
        }
        self.program.constants[&value]
    }

    fn slot(&mut self, node: Node) -> Slot {
        self.note_size(node);
        if let Some(value) = self.graph.as_constant(node) {
            return self.constant(value);
        }
        if !self.graph.uses_vars(node) && !self.program.scalars.contains_key(&node) {
            let slot = self.program.allocate(1, 0);
            self.program.scalars.insert(node, slot);
        }
        [
            &self.routine.slots,
            &self.program.scalars,
            &self.program.columns,
        ]
        .iter()
        .find_map(|slots| slots.get(&node).copied())
        .expect("operands come first")
    }

    fn emit(&mut self, code: Code, operands: &[Slot]) -> Slot {
        let result = self.program.unplaced();
        self.routine.code.push(Instruction {
            code,
            result,
            operands: std::array::from_fn(|place| operands[place.min(operands.len() - 1)]),
        });
        result
    }

    fn apply(&mut self, code: Code, nodes: &[Node]) -> Slot {
        let operands = nodes.iter().map(|&node| self.slot(node)).collect_vec();
        self.emit(code, &operands)
    }

    /// The operation of a node whose operands this routine has at hand, so that it can be fused
    /// with its user's.
    fn fusable(&self, node: Node) -> Option<Op> {
        let op = self.graph.op(node);
        let at_hand = |node: &Node| {
            !self.graph.uses_vars(*node)
                || self.routine.slots.contains_key(node)
                || self.program.columns.contains_key(node)
        };
        let is_computed = self.graph.uses_vars(node) && !self.program.columns.contains_key(&node);
        (is_computed && op.operands().iter().all(at_hand)).then(|| op.clone())
    }

    fn compute(&mut self, node: Node) {
        self.note_size(node);
        let op = self.graph.op(node);
        let operands = op.operands();
        let slot = match op {
            Op::Not(inner) => match self.fusable(*inner) {
                Some(Op::Le(pair)) => self.apply(Code::Above, &pair),
                Some(Op::Eq(pair)) => self.apply(Code::Unequal, &pair),
                Some(Op::Xor(pair)) => self.apply(Code::Equal, &pair),
                _ => self.apply(Code::Equal, &[*inner, Node::FALSE]),
            },
            Op::And(_) | Op::Min(_) => self.fold(Code::Min, operands),
            Op::Or(_) | Op::Max(_) => self.fold(Code::Max, operands),
            Op::Xor(_) => self.apply(Code::Unequal, operands),
            Op::Le(_) => self.apply(Code::AtMost, operands),
            Op::Eq(_) => self.apply(Code::Equal, operands),
            Op::Mul(_) => self.apply(Code::Multiply, operands),
            Op::Div(_) => self.apply(Code::Divide, operands),
            Op::Mod(_) => self.apply(Code::Remainder, operands),
            &Op::Ite([condition, then, otherwise]) => match self.graph.uses_vars(condition) {
                true => self.apply(Code::Select, operands),
                false => self.pick(condition, &[otherwise, then]),
            },
            Op::Sum { .. } => self.sum(op),
            Op::Element(_) => self.element(operands[0], &operands[1..]),
            _ => unreachable!("leaves are given, and compound operations are decomposed"),
        };
        self.routine.slots.insert(node, slot);
    }

    fn fold(&mut self, code: Code, nodes: &[Node]) -> Slot {
        let first = self.slot(nodes[0]);
        nodes[1..].iter().fold(first, |so_far, &node| {
            let next = self.slot(node);
            self.emit(code, &[so_far, next])
        })
    }

    fn sum(&mut self, op: &Op) -> Slot {
        let (mut terms, constant) = terms(op).expect("it is a sum");
        let is_fused =
            |term: &(i64, Node)| matches!(self.fusable(term.1), Some(Op::Ite(_) | Op::Mul(_)));
        let plain = terms.iter().position(|term| term.0 == 1 && !is_fused(term));
        let mut total = match plain.filter(|_| constant == 0) {
            Some(place) => self.slot(terms.remove(place).1),
            None => self.constant(constant),
        };
        for (weight, term) in terms {
            let (code, b, c) = match (weight, self.fusable(term)) {
                (1, Some(Op::Ite([b, c, Node::FALSE]))) => {
                    (Code::AddIf, self.slot(b), self.slot(c))
                }
                (-1, Some(Op::Ite([b, c, Node::FALSE]))) => {
                    (Code::SubtractIf, self.slot(b), self.slot(c))
                }
                (1, Some(Op::Mul([b, c]))) => (Code::AddProduct, self.slot(b), self.slot(c)),
                (1, _) => (Code::Add, self.slot(term), total),
                (-1, _) => (Code::Subtract, self.slot(term), total),
                _ if self.graph.is_boolean(term) => {
                    (Code::AddIf, self.slot(term), self.constant(weight))
                }
                _ => (Code::AddProduct, self.slot(term), self.constant(weight)),
            };
            total = self.emit(code, &[total, b, c]);
        }
        total
    }

    fn pick(&mut self, index: Node, items: &[Node]) -> Slot {
        let items = items.iter().map(|&item| self.slot(item)).collect_vec();
        let result = self.program.unplaced();
        self.pinned.extend(&items);
        self.program.picks.push(Pick {
            result,
            index,
            items,
        });
        result
    }

    fn element(&mut self, index: Node, items: &[Node]) -> Slot {
        let graph = self.graph;
        if !graph.uses_vars(index) {
            return self.pick(index, items);
        }
        let is_in_range =
            graph.bounds(index).low >= 0 && graph.bounds(index).high < items.len() as i64;
        let doubles = |(a, b): (&Node, &Node)| {
            let double = graph.as_constant(*a).and_then(|value| value.checked_mul(2));
            double.is_some() && double == graph.as_constant(*b)
        };
        if is_in_range && items.iter().tuple_windows().all(doubles) {
            return self.apply(Code::Shift, &[items[0], index]);
        }
        let index = self.slot(index);
        if items.len() > FEW_ITEMS && !items.iter().any(|&item| graph.uses_vars(item)) {
            let lists = &mut self.program.lists;
            let list = lists
                .iter()
                .position(|list| list == items)
                .unwrap_or_else(|| {
                    lists.push(items.to_vec());
                    lists.len() - 1
                });
            return self.emit(Code::LookUp(list as u32), &[index]);
        }
        let mut chosen = self.slot(items[0]);
        for (position, (before, item)) in (1..).zip(items.iter().tuple_windows()) {
            if item != before {
                let item = self.slot(*item);
                chosen = self.emit(Code::SelectFrom(position), &[index, item, chosen]);
            }
        }
        chosen
    }

    /// Drops the code that no result needs, and lets slots share registers. Going backward, a
    /// slot gets a register at its last use and gives it up where it is computed.
    fn finish(mut self, results: impl Iterator<Item = Slot>) {
        let written: FxHashSet<Slot> = self.routine.code.iter().map(|step| step.result).collect();
        let (mut placed, mut free) = (FxHashSet::default(), Vec::new());
        let mut pending = results.chain(self.pinned).ordered().collect_vec();
        let mut kept = Vec::new();
        for instruction in self.routine.code.iter().rev() {
            for slot in pending.drain(..) {
                if written.contains(&slot) && placed.insert(slot) {
                    let place = free
                        .pop()
                        .unwrap_or_else(|| self.program.reserve(REGISTER, 1));
                    self.program.places[slot as usize] = place;
                }
            }
            if placed.contains(&instruction.result) {
                free.push(self.program.places[instruction.result as usize]);
                pending.extend(instruction.operands);
                kept.push(*instruction);
            }
        }
        kept.reverse();
        self.routine.code = kept;
        self.program.routines.push(self.routine);
    }
}
