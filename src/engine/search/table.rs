//! Lists a shape's possible answers once, and runs each instance past the list.
//!
//! The rows are the answers that meet the constraints without inputs, such as all permutations.
//! Whatever depends on a row alone is stored as a column, so an instance costs only the arithmetic
//! that joins inputs with answers. If the key is such a column, the rows are sorted by it and the
//! first one that fits is the best.

use itertools::Itertools;

use super::decompose::{self, join, terms};
use super::kernel::{Origin, Processor};
use super::machine::Machine;
use super::program::{LANES, Program, Slot};
use super::stages::Stages;
use super::tree::{self, Tree};
use super::walk::{Incumbent, Step, Walk};
use crate::budget::Budget;
use crate::engine::contract::Stop;
use crate::engine::rewrite::{too_large, translate};
use crate::ir::{Evaluator, Graph, Lane, Node, Op, Task};
use crate::order::Ordered;

const MAX_ROWS: usize = 1 << 16;
/// Rows times columns.
const MAX_CELLS: usize = 1 << 21;

/// A table before its lanes have a type.
struct Layout {
    graph: Graph,
    program: Program,
    vars: Vec<Node>,
    check: Node,
    key: Vec<Node>,
    /// By column, then by row.
    cells: Vec<(Node, Vec<i64>)>,
    rows: usize,
    is_sorted: bool,
}

struct Table<T> {
    machine: Machine<T>,
    vars: Vec<Slot>,
    test: [Slot; 2],
    key: Vec<Slot>,
    rows: usize,
    is_sorted: bool,
    next_row: usize,
}

fn too_many() -> Stop {
    Stop::Refusal("the model has too many answers for the search engine to list".to_owned())
}

pub fn new(
    task: &Task,
    steps: &[Step],
    processor: Processor,
    budget: Budget,
) -> Result<Box<dyn Walk>, Stop> {
    let layout = Layout::new(task, steps, processor, budget)?;
    Ok(match layout.program.magnitude {
        size if size < <i16 as Lane>::MAX => Box::new(Table::<i16>::new(layout, processor)),
        size if size < <i32 as Lane>::MAX => Box::new(Table::<i32>::new(layout, processor)),
        _ => Box::new(Table::<i64>::new(layout, processor)),
    })
}

impl Layout {
    fn new(
        task: &Task,
        steps: &[Step],
        processor: Processor,
        budget: Budget,
    ) -> Result<Self, Stop> {
        let mut graph = task.graph.clone();
        let vars = steps.iter().map(|step| step.0).collect_vec();
        let constraints = task.constraints.iter();
        let (varying, fixed): (Vec<Node>, Vec<Node>) =
            constraints.partition(|&&node| graph.uses_inputs(node));
        let sizes = vars.iter().map(|&var| graph.domain(var).size());
        if fixed.is_empty() && sizes.fold(1, u64::saturating_mul) > MAX_ROWS as u64 {
            return Err(too_many());
        }
        let stages = Stages::new(
            &Task::new(graph.clone(), fixed, Vec::new(), false),
            &vars,
            budget,
        )?;
        let mut lister = Tree::<i64>::new(&stages, steps, tree::program(&stages), processor);
        let (mut listed, mut rows) = (Vec::new(), 0);
        lister.begin(&[]);
        while let Some(more) = lister.collect(&mut listed) {
            rows += more;
            if rows > MAX_ROWS || listed.len() > MAX_CELLS {
                return Err(too_many());
            }
            if budget.is_spent() {
                return Err(Stop::Limit(None));
            }
        }

        let roots = [&[graph.and(varying)], &task.key[..]].concat();
        let roots = decompose::plain(&mut graph, &roots).ok_or_else(too_large)?;
        let outputs = translate(&mut graph, &roots, regroup);
        let (check, key) = (outputs[0], outputs[1..].to_vec());
        let is_column = |node: &Node| graph.uses_vars(*node) && !graph.uses_inputs(*node);
        let mixed = graph.cone_until(outputs.iter().copied(), |node| !graph.uses_inputs(node));
        let used = mixed.iter().flat_map(|&node| graph.op(node).operands());
        let columns = used.chain(&outputs).chain(&vars).copied().filter(is_column);
        let columns = columns.unique().collect_vec();
        if graph.has_unbounded() || rows * columns.len() > MAX_CELLS {
            return Err(too_many());
        }

        let mut evaluator = Evaluator::new(&graph, columns.iter().copied());
        let mut cells = columns.iter().map(|&node| (node, Vec::new())).collect_vec();
        let mut answer = vec![0; graph.vars().len()];
        for row in 0..rows {
            if row % LANES == 0 && budget.is_spent() {
                return Err(Stop::Limit(None));
            }
            for (&var, &value) in vars.iter().zip(&listed[row * vars.len()..]) {
                if let Op::Var(index) = *graph.op(var) {
                    answer[index] = value;
                }
            }
            let values = evaluator.run(&[], &answer);
            (cells.iter_mut()).for_each(|(node, column)| column.push(values.value(*node)));
        }
        let is_sorted = !key.iter().any(|&node| graph.uses_inputs(node));
        if is_sorted {
            let column = |node: &Node| cells.iter().find(|column| column.0 == *node);
            let keys = key.iter().filter_map(column).collect_vec();
            let key_of = |row: usize| keys.iter().map(move |column| column.1[row]);
            let order = (0..rows)
                .ordered_by(|&a, &b| key_of(a).cmp(key_of(b)))
                .collect_vec();
            for (_, column) in &mut cells {
                *column = order.iter().map(|&row| column[row]).collect();
            }
        }
        let stage = (None, [&outputs[..], &[Node::FALSE]].concat());
        Ok(Self {
            program: Program::new(&graph, &[stage], &columns, rows),
            graph,
            vars,
            check,
            key,
            cells,
            rows,
            is_sorted,
        })
    }
}

/// Joins the terms of a node that depend only on the instance, and those that depend only on the
/// row, so that each kind is one operand.
fn regroup(graph: &mut Graph, node: Node, operands: &[Node]) -> Option<Node> {
    let op = graph.op(node).clone();
    let (terms, constant) = terms(&op)?;
    let mut kinds: [Vec<(i64, Node)>; 3] = Default::default();
    for (term, &operand) in terms.iter().zip(operands) {
        let kind = match graph.uses_vars(operand) {
            true => 1 + usize::from(graph.uses_inputs(operand)),
            false => 0,
        };
        kinds[kind].push((term.0, operand));
    }
    let [mut scalars, columns, mut mixed] = kinds;
    scalars.extend((constant != 0).then(|| (1, graph.constant(constant))));
    for kind in [scalars, columns] {
        mixed.extend(join(graph, &op, &kind).map(|joined| (1, joined)));
    }
    join(graph, &op, &mixed)
}

impl<T: Lane> Table<T> {
    fn new(layout: Layout, processor: Processor) -> Self {
        let slot = |&node: &Node| layout.program.slot(&layout.graph, 0, node);
        let bound = layout.key.first().unwrap_or(&Node::FALSE);
        let mut table = Self {
            vars: layout.vars.iter().map(slot).collect(),
            test: [slot(&layout.check), slot(bound)],
            key: layout.key.iter().map(slot).collect(),
            rows: layout.rows,
            is_sorted: layout.is_sorted,
            next_row: 0,
            machine: Machine::new(&layout.graph, layout.program, processor),
        };
        for (node, column) in layout.cells {
            let lanes = table
                .machine
                .lanes_mut(table.machine.program.columns[&node]);
            (lanes.iter_mut().zip(column)).for_each(|(lane, value)| *lane = T::wrap(value));
        }
        table
    }
}

impl<T: Lane> Walk for Table<T> {
    fn begin(&mut self, instance: &[i64]) {
        self.machine.load(instance);
        self.next_row = 0;
    }

    fn advance(&mut self, incumbent: &mut Incumbent, effort: usize) {
        let mut spent = 0;
        incumbent.takes_first |= self.is_sorted;
        while spent < effort && !incumbent.is_final {
            let (first, machine) = (self.next_row, &mut self.machine);
            if first == self.rows
                || (self.is_sorted && machine.read(self.test[1], first, 0) > incumbent.limit)
            {
                incumbent.is_final = true;
                return;
            }
            self.next_row = self.rows.min(first + LANES);
            let answers = machine.run(
                0,
                Origin::NONE,
                first..self.next_row,
                self.test,
                incumbent.limit,
            );
            spent += machine.effort(0, LANES);
            if let Some(lane) = incumbent.improve(machine, &self.key, first, answers) {
                let values = self.vars.iter().map(|&var| machine.read(var, first, lane));
                incumbent.values.clear();
                incumbent.values.extend(values);
            }
        }
    }
}
