//! Cuts a task's constraints and key into the factors of a network.
//!
//! The network has the task's answers and ranks them alike, with one exception. A key that starts
//! with a wide minimum or maximum is only settled that far, since the best start of an answer
//! under it need not lead to the best whole.

use rustc_hash::FxHashSet;

use super::accumulator::{Accumulator, Ending, Fold};
use super::locality::{Localities, Locality, fold_of};
use super::network::{Factor, MAX_LEVELS, Network, Role, Slot, SlotKind};
use super::pace::Halt;
use crate::ir::{Bounds, Domain, Graph, INFINITY, LinearForm, Node, Op};

/// The most slots that one factor may read.
const MAX_SCOPE: usize = 24;
/// The network may be this many times as large as the graph, and this much more.
const GROWTH: usize = 8;
const SLACK: usize = 10_000;
const NO_SLOT: u32 = u32::MAX;

/// A node and the values that it may take.
pub type Requirement = (Node, Bounds);

pub fn at_least(low: i64) -> Bounds {
    Bounds {
        low,
        high: INFINITY,
    }
}

pub fn at_most(high: i64) -> Bounds {
    Bounds {
        low: -INFINITY,
        high,
    }
}

/// The minimum or maximum that a key starts with, and whether less of it is better.
pub type Bottleneck = (Node, bool);

/// Terms with their weights, which are 1 unless they are added.
type Terms = Vec<(i64, Node)>;

struct Builder<'t> {
    graph: &'t Graph,
    localities: Localities,
    network: Network<'t>,
    slot_of: Vec<u32>,
    /// Carried nodes that have a slot but no accumulator yet.
    undefined: Vec<Node>,
    /// The factor that last visited each node, from 1.
    visited: Vec<u32>,
    pending: Vec<Node>,
    allowance: usize,
}

/// The graph has no inputs. `domains` are those of its variables.
pub fn factorize<'t>(
    graph: &'t Graph,
    domains: &'t [Domain],
    requirements: &[Requirement],
    key: &[Node],
) -> Result<(Network<'t>, Option<Bottleneck>), Halt> {
    let roots = requirements.iter().map(|requirement| requirement.0);
    let mut builder = Builder {
        graph,
        localities: Localities::new(graph, domains, roots.chain(key.iter().copied())),
        network: Network {
            graph,
            domains,
            values: Vec::new(),
            slots: Vec::new(),
            accumulators: Vec::new(),
            factors: Vec::new(),
            scopes: Vec::new(),
            programs: Vec::new(),
            levels: 0,
            cost_fold: Fold::Sum,
            has_ties: false,
        },
        slot_of: vec![NO_SLOT; graph.node_count()],
        undefined: Vec::new(),
        visited: vec![0; graph.node_count()],
        pending: Vec::new(),
        allowance: GROWTH * (graph.size() + requirements.len() + key.len()) + SLACK,
    };
    for (var, &(node, _)) in (0..).zip(graph.vars()) {
        if let (Locality::Variable, Ok(states)) = (
            builder.localities.of(node),
            domains[var as usize].size().try_into(),
        ) {
            builder.add_slot(SlotKind::Variable(var), node, states);
        }
    }
    builder.require(requirements)?;
    let bottleneck = builder.rank(key)?;
    while let Some(node) = builder.undefined.pop() {
        builder.define(node)?;
    }
    builder.network.values = builder.localities.values;
    Ok((builder.network, bottleneck))
}

impl Builder<'_> {
    fn spend(&mut self, work: usize) -> Result<(), Halt> {
        self.allowance = self.allowance.checked_sub(work).ok_or(Halt::TooWide)?;
        Ok(())
    }

    /// Hands each requirement down to the operands where it can be, so that factors stay small.
    fn require(&mut self, requirements: &[Requirement]) -> Result<(), Halt> {
        let graph = self.graph;
        let mut pending: Vec<Requirement> = requirements.iter().rev().copied().collect();
        let mut seen = FxHashSet::default();
        while let Some((node, wanted)) = pending.pop() {
            self.spend(1)?;
            let own = self.bounds(node);
            let (low, high) = (wanted.low.max(own.low), wanted.high.min(own.high));
            let range = Bounds { low, high };
            if low > high {
                return Err(Halt::NoAnswer);
            }
            if range == own || (self.localities.is_shared(node) && !seen.insert((node, low, high)))
            {
                continue;
            }
            let op = graph.op(node);
            let each = |range: Bounds| op.operands().iter().map(move |&operand| (operand, range));
            match (op, self.as_test(op)) {
                (Op::Not(_), _) => pending.extend(each(Bounds::exactly(1 - low))),
                (Op::And(_) | Op::Min(_), _) if high == own.high => {
                    pending.extend(each(at_least(low)))
                }
                (Op::Or(_) | Op::Max(_), _) if low == own.low => {
                    pending.extend(each(at_most(high)))
                }
                (_, Some(test)) if low == 1 => pending.push(test),
                (Op::Le(_), Some((subject, test))) => pending.push((subject, complement(test))),
                _ => self.check(node, range)?,
            }
        }
        Ok(())
    }

    fn check(&mut self, node: Node, range: Bounds) -> Result<(), Halt> {
        if self.localities.of(node) == (Locality::Accumulated { merges: true }) {
            let (fold, terms, ending) = self.accumulation(node);
            let required = match (ending, self.graph.op(node)) {
                (Ending::Value, _) => Some(range),
                (Ending::Test(test), _) if range.low == 1 => Some(test),
                (Ending::Test(test), Op::Le(_)) => Some(complement(test)),
                _ => None,
            };
            if let Some(range) = required {
                return self.accumulate(node, fold, terms, Ending::Required(range));
            }
        }
        let Bounds { low, high } = range;
        self.add_factor(node, Role::Check { low, high })
    }

    fn bounds(&self, node: Node) -> Bounds {
        let fixed = self.localities.fixed(node);
        fixed.map_or(self.graph.bounds(node), Bounds::exactly)
    }

    /// If `op` says that a node lies within fixed bounds: those.
    fn as_test(&self, op: &Op) -> Option<Requirement> {
        let fixed = |node: &Node| self.localities.fixed(*node);
        match op {
            Op::Le([a, b]) => (fixed(b).map(|high| (*a, at_most(high))))
                .or_else(|| Some((*b, at_least(fixed(a)?)))),
            Op::Eq([a, b]) => (fixed(b).map(|value| (*a, Bounds::exactly(value))))
                .or_else(|| Some((*b, Bounds::exactly(fixed(a)?)))),
            Op::Member(subject, set) => match *set.ranges() {
                [(low, high)] => Some((*subject, Bounds { low, high })),
                _ => None,
            },
            _ => None,
        }
    }

    fn rank(&mut self, key: &[Node]) -> Result<Option<Bottleneck>, Halt> {
        for (position, &element) in key.iter().enumerate() {
            let is_wide = matches!(self.localities.of(element), Locality::Accumulated { .. });
            let is_cost = position == self.network.levels
                && position < MAX_LEVELS
                && (position == 0 || is_wide);
            if !is_cost {
                let position = position as u32;
                self.network.has_ties = true;
                self.add_factor(element, Role::Tie { position })?;
                continue;
            }
            self.network.levels += 1;
            let terms = LinearForm::of(self.graph, element).terms;
            if let (0, &[(weight, node)]) = (position, &terms[..])
                && let Locality::Accumulated { .. } = self.localities.of(node)
                && let Some(fold @ (Fold::Min | Fold::Max)) = fold_of(self.graph.op(node))
            {
                let is_minimized = weight > 0;
                self.network.cost_fold = match is_minimized == (fold == Fold::Max) {
                    true => Fold::Max,
                    false => Fold::Min,
                };
                for (_, term) in self.accumulation(node).1 {
                    let weight = weight.signum();
                    self.add_factor(term, Role::Cost { level: 0, weight })?;
                }
                return Ok(Some((node, is_minimized)));
            }
            for (weight, term) in terms {
                let level = position as u8;
                self.add_factor(term, Role::Cost { level, weight })?;
            }
        }
        Ok(None)
    }

    /// How a node that is accumulated comes from its terms.
    fn accumulation(&self, node: Node) -> (Fold, Terms, Ending) {
        let op = self.graph.op(node);
        let test = self.as_test(op).and_then(|(subject, range)| {
            Some((self.localities.merges(self.graph, subject)?, subject, range))
        });
        let (fold, parts, ending) = match (fold_of(op), test, op) {
            (Some(fold), ..) => (fold, weighted(op, 1).collect(), Ending::Value),
            (_, Some((fold, subject, range)), _) => (fold, vec![(1, subject)], Ending::Test(range)),
            (.., Op::Mod([sum, modulus])) => {
                let modulus = self.localities.values[modulus.index()];
                (Fold::Sum, vec![(1, *sum)], Ending::Remainder(modulus))
            }
            (.., Op::Le([a, b])) => (Fold::Sum, vec![(1, *a), (-1, *b)], Ending::Test(at_most(0))),
            (.., Op::Eq([a, b])) => {
                let zero = Ending::Test(Bounds::exactly(0));
                (Fold::Sum, vec![(1, *a), (-1, *b)], zero)
            }
            _ => unreachable!("nothing else is accumulated"),
        };
        let (mut pending, mut terms): (Terms, Terms) = (parts, Vec::new());
        while let Some((weight, part)) = pending.pop() {
            if self.localities.merges(self.graph, part) == Some(fold) {
                pending.extend(weighted(self.graph.op(part), weight));
            } else {
                terms.push((weight, part));
            }
        }
        terms.reverse();
        (fold, terms, ending)
    }

    fn define(&mut self, node: Node) -> Result<(), Halt> {
        let (fold, terms, ending) = match self.localities.of(node) {
            Locality::Carried => (Fold::Sum, vec![(1, node)], Ending::Value),
            _ => self.accumulation(node),
        };
        self.accumulate(node, fold, terms, ending)
    }

    fn accumulate(
        &mut self,
        node: Node,
        fold: Fold,
        terms: Terms,
        ending: Ending,
    ) -> Result<(), Halt> {
        self.spend(terms.len())?;
        let partial = self.network.slots.len() as u32;
        let kind = SlotKind::Partial {
            of: self.network.accumulators.len() as u32,
            result: (!matches!(ending, Ending::Required(_))).then(|| self.slot_of[node.index()]),
        };
        self.network.slots.push(Slot {
            kind,
            node,
            states: 0,
        });
        let (mut start, mut total) = (fold.neutral(), Bounds::exactly(fold.neutral()));
        let mut magnitude = 0i64;
        for (weight, term) in terms {
            let bounds = self.bounds(term).times(Bounds::exactly(weight));
            // The terms come in any order, so no sum of some of them may overflow.
            magnitude = match fold {
                Fold::Sum => magnitude.saturating_add(bounds.magnitude()),
                _ => bounds.magnitude(),
            };
            if magnitude >= INFINITY / 2 || weight.unsigned_abs() >= INFINITY as u64 {
                return Err(Halt::TooWide);
            }
            if self.localities.fixed(term).is_some() {
                start = fold.apply(start, bounds.low);
            } else {
                total = fold.bounds(total, bounds);
                let role = Role::Term { partial, weight };
                self.add_expression(term, role, term == node)?;
            }
        }
        let accumulator = Accumulator {
            fold,
            start,
            total,
            ending,
        };
        self.network.slots[partial as usize].states =
            accumulator.states(total).try_into().unwrap_or(u32::MAX);
        self.network.accumulators.push(accumulator);
        Ok(())
    }

    fn add_factor(&mut self, node: Node, role: Role) -> Result<(), Halt> {
        match self.localities.of(node) {
            Locality::Fixed => Ok(()),
            _ => self.add_expression(node, role, false),
        }
    }

    /// A carried node is computed by the factor that `defines` it, or that is its only user.
    fn add_expression(&mut self, root: Node, role: Role, defines: bool) -> Result<(), Halt> {
        let (scope, program) = (self.network.scopes.len(), self.network.programs.len());
        let mark = self.network.factors.len() as u32 + 1;
        self.pending.push(root);
        while let Some(node) = self.pending.pop() {
            self.spend(1)?;
            let is_computed = match self.localities.of(node) {
                Locality::Fixed => continue,
                _ if std::mem::replace(&mut self.visited[node.index()], mark) == mark => continue,
                Locality::Local => true,
                Locality::Carried => node == root && (defines || !self.localities.is_shared(node)),
                Locality::Variable | Locality::Accumulated { .. } => false,
            };
            if is_computed {
                self.network.programs.push(node);
                self.pending.extend(self.graph.op(node).operands());
            } else {
                let slot = self.slot(node)?;
                self.network.scopes.push(slot);
            }
        }
        if self.network.scopes.len() - scope > MAX_SCOPE {
            return Err(Halt::TooWide);
        }
        if let Role::Term { partial, .. } = role {
            self.network.scopes.push(partial);
        }
        self.network.programs[program..].sort_unstable();
        self.network.factors.push(Factor {
            node: root,
            role,
            scope: scope as u32..self.network.scopes.len() as u32,
            program: program as u32..self.network.programs.len() as u32,
        });
        Ok(())
    }

    fn add_slot(&mut self, kind: SlotKind, node: Node, states: u32) {
        self.slot_of[node.index()] = self.network.slots.len() as u32;
        self.network.slots.push(Slot { kind, node, states });
    }

    fn slot(&mut self, node: Node) -> Result<u32, Halt> {
        if self.slot_of[node.index()] == NO_SLOT {
            // Every variable has its slot, unless it has too many values to try.
            if self.localities.of(node) == Locality::Variable {
                return Err(Halt::TooWide);
            }
            let states = self
                .graph
                .domain(node)
                .size()
                .try_into()
                .unwrap_or(u32::MAX);
            self.add_slot(SlotKind::Result, node, states);
            self.undefined.push(node);
        }
        Ok(self.slot_of[node.index()])
    }
}

/// The operands of a sum, minimum or maximum, times `factor`. A sum's constant weighs on a 1.
fn weighted(op: &Op, factor: i64) -> impl Iterator<Item = (i64, Node)> + '_ {
    let (weights, constant) = match op {
        Op::Sum {
            weights, constant, ..
        } => (&weights[..], Some((*constant, Node::TRUE))),
        _ => (&[][..], None),
    };
    let weights = weights.iter().copied().chain(std::iter::repeat(1));
    (weights.zip(op.operands().iter().copied()).chain(constant))
        .map(move |(weight, term)| (weight.saturating_mul(factor), term))
}

/// The values outside a range that is open on one side.
fn complement(range: Bounds) -> Bounds {
    if range.low == -INFINITY {
        at_least(range.high + 1)
    } else {
        at_most(range.low - 1)
    }
}
