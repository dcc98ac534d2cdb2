//! Walks a task's graph and gives each node its literals, on demand.

use itertools::Itertools;

use super::arithmetic;
use super::formula::{Cnf, Lit};
use super::globals;
use super::integer::Int;
use super::limit::{MAX_LITERALS, TooLarge};
use crate::budget::Budget;
use crate::ir::{Domain, Graph, Node, Op, Task};

/// The most values that a variable or an input has in the order encoding.
const MAX_UNARY_LEAF: u64 = 64;
/// The same for one that is used by its value, as an index or a successor is.
const MAX_UNARY_LABEL: u64 = 2048;

#[derive(Clone)]
pub struct Encoder {
    pub cnf: Cnf,
    /// Once it is spent, every further node counts as too large.
    pub budget: Budget,
    ints: Vec<Option<Int>>,
    domains: Vec<Domain>,
    is_label: Vec<bool>,
}

impl Encoder {
    /// The clauses that say `task` has an answer. Later calls must pass the same task's graph.
    pub fn new(task: &Task) -> Result<Self, TooLarge> {
        Self::within(task, Budget::UNLIMITED)
    }

    pub fn within(task: &Task, budget: Budget) -> Result<Self, TooLarge> {
        let graph = &task.graph;
        let narrowed = task.narrowed_domains();
        let mut cnf = Cnf::default();
        cnf.add(&[Lit::TRUE.being(narrowed.is_some())]);
        let domains =
            narrowed.unwrap_or_else(|| graph.vars().iter().map(|var| var.1.clone()).collect());
        let mut encoder = Self {
            cnf,
            budget,
            ints: vec![None; graph.node_count()],
            domains,
            is_label: labels(task),
        };

        #[cfg(test)]
        let task = &encoder.sabotaged(task);
        for &constraint in &task.constraints {
            let clause = match graph.op(constraint) {
                Op::Or(alternatives) => alternatives
                    .iter()
                    .map(|&node| encoder.lit(graph, node))
                    .try_collect()?,
                _ => vec![encoder.lit(graph, constraint)?],
            };
            encoder.cnf.add(&clause);
        }
        Ok(encoder)
    }

    #[cfg(test)]
    fn sabotaged(&mut self, task: &Task) -> Task {
        use crate::encode::sabotage::{Bug, planted};
        let mut task = task.clone();
        if planted(Bug::LooseClauses) {
            task.constraints.pop();
        }
        if let (true, Some((var, domain))) = (planted(Bug::TightClauses), task.graph.vars().last())
        {
            let int = self.int(&task.graph, *var).expect("one variable is small");
            let lowest = int.at_most(&mut self.cnf, domain.nth(0).expect("a domain has a value"));
            self.cnf.add(&[lowest]);
        }
        task
    }

    pub fn lit(&mut self, graph: &Graph, node: Node) -> Result<Lit, TooLarge> {
        Ok(self.int(graph, node)?.at_least(&mut self.cnf, 1))
    }

    pub fn int(&mut self, graph: &Graph, node: Node) -> Result<Int, TooLarge> {
        if let Some(int) = self.encoded(node) {
            return Ok(int.clone());
        }
        for next in graph.cone_until([node], |node| self.encoded(node).is_some()) {
            self.ints[next.index()] = Some(self.define(graph, next)?);
            (self.cnf.size() <= MAX_LITERALS && !self.budget.is_spent())
                .then_some(())
                .ok_or(TooLarge)?;
        }
        self.int(graph, node)
    }

    /// `None` for a node that nothing has needed so far.
    pub fn encoded(&self, node: Node) -> Option<&Int> {
        self.ints[node.index()].as_ref()
    }

    /// The value of every variable in a model of the clauses.
    pub fn assignment(&self, graph: &Graph, holds: impl Fn(Lit) -> bool) -> Vec<i64> {
        let value = |(var, domain): (&(Node, Domain), &Domain)| match self.encoded(var.0) {
            Some(int) => int.value(&holds),
            None => domain.nth(0).expect("a domain has a value"),
        };
        graph.vars().iter().zip(&self.domains).map(value).collect()
    }

    /// Whether `a` is lexicographically less than `b`.
    pub fn lex_less(&mut self, a: &[Int], b: &[Int]) -> Lit {
        let cnf = &mut self.cnf;
        a.iter().zip(b).rev().fold(Lit::FALSE, |rest, (a, b)| {
            let (at_most, at_least) = (a.le(cnf, b), b.le(cnf, a));
            cnf.add(&[at_most, at_least]);
            cnf.majority([at_most, !at_least, rest])
        })
    }

    fn define(&mut self, graph: &Graph, node: Node) -> Result<Int, TooLarge> {
        let op = graph.op(node);
        let ints = op
            .operands()
            .iter()
            .map(|operand| {
                self.ints[operand.index()]
                    .clone()
                    .expect("operands come first")
            })
            .collect_vec();
        let cnf = &mut self.cnf;
        let flags = |cnf: &mut Cnf| ints.iter().map(|int| int.at_least(cnf, 1)).collect_vec();
        let max_unary = if self.is_label[node.index()] {
            MAX_UNARY_LABEL
        } else {
            MAX_UNARY_LEAF
        };
        Ok(match op {
            Op::Const(value) => Int::constant(*value),
            Op::Input(_) => Int::fresh(cnf, &graph.domain(node), max_unary),
            Op::Var(index) => Int::fresh(cnf, &self.domains[*index], max_unary),
            Op::Not(_) | Op::And(_) | Op::Or(_) | Op::Xor(_) => {
                let flags = flags(cnf);
                Int::flag(match op {
                    Op::Not(_) => !flags[0],
                    Op::And(_) => cnf.and(flags),
                    Op::Or(_) => cnf.or(flags),
                    _ => cnf.xor(flags[0], flags[1]),
                })
            }
            Op::Ite(_) => {
                let condition = ints[0].at_least(cnf, 1);
                arithmetic::ite(cnf, condition, &ints[1], &ints[2])
            }
            Op::Sum {
                weights, constant, ..
            } => arithmetic::sum(
                cnf,
                &weights.iter().copied().zip(ints).collect_vec(),
                *constant,
                graph.bounds(node),
            ),
            Op::Le(_) => Int::flag(ints[0].le(cnf, &ints[1])),
            Op::Eq(_) => Int::flag(ints[0].eq(cnf, &ints[1])),
            Op::Member(_, set) => Int::flag(ints[0].member(cnf, set)),
            Op::Mul(_) => arithmetic::mul(cnf, &ints[0], &ints[1]),
            Op::Div(_) | Op::Mod(_) => arithmetic::divide(
                cnf,
                &ints[0],
                &ints[1],
                matches!(op, Op::Div(_)),
                graph.bounds(node),
            ),
            Op::Min(_) | Op::Max(_) => arithmetic::extreme(cnf, &ints, matches!(op, Op::Max(_))),
            Op::Element(_) => arithmetic::element(cnf, &ints[0], &ints[1..]),
            Op::AllDifferent(_) => Int::flag(globals::all_different(cnf, &ints)?),
            Op::Subcircuit(_) => Int::flag(globals::subcircuit(cnf, &ints)?),
        }
        .within(cnf, graph.bounds(node)))
    }
}

/// Marks the nodes that are used by their value rather than their size.
fn labels(task: &Task) -> Vec<bool> {
    let mut is_label = vec![false; task.graph.node_count()];
    for node in task.graph.cone(task.roots()).into_iter().rev() {
        let labels = match task.graph.op(node) {
            Op::AllDifferent(nodes) | Op::Subcircuit(nodes) => nodes,
            Op::Element(nodes) => &nodes[..1],
            Op::Sum { terms, .. } if terms.len() == 1 && is_label[node.index()] => terms,
            _ => &[][..],
        };
        labels
            .iter()
            .for_each(|label| is_label[label.index()] = true);
    }
    is_label
}
