//! Reads a constraint as a formula over comparisons, and simplifies it once some are assumed.

use itertools::Itertools;

use crate::ir::{Domain, Graph, Node, Op};

/// A formula with more connectives and atoms is not looked into.
const MAX_FORMULA: usize = 512;

/// The comparisons and Booleans that the connectives of `node` join; none if it is too large.
pub fn atoms(graph: &Graph, node: Node) -> Vec<Node> {
    let (mut pending, mut atoms) = (vec![node], Vec::new());
    let mut size = 0;
    while let Some(node) = pending.pop() {
        match graph.op(node) {
            op @ (Op::Not(_) | Op::And(_) | Op::Or(_) | Op::Ite(_)) => {
                size += op.operands().len();
                if size > MAX_FORMULA {
                    return Vec::new();
                }
                pending.extend(op.operands().iter().rev());
            }
            _ => atoms.push(node),
        }
    }
    atoms
}

/// What `node` is the conjunction of, or else the disjunction, with nested ones opened.
pub fn parts(graph: &Graph, node: Node, is_conjunction: bool) -> Vec<Node> {
    match (graph.op(node), is_conjunction) {
        (Op::And(nodes), true) | (Op::Or(nodes), false) => {
            let nested = nodes.iter();
            nested
                .flat_map(|&node| parts(graph, node, is_conjunction))
                .collect()
        }
        _ => vec![node],
    }
}

/// An atom holds exactly when the first node of its subject less the second lies in a set.
pub struct Test {
    pub subject: [Node; 2],
    set: Domain,
}

impl Test {
    pub fn of(graph: &Graph, atom: Node) -> Self {
        let alone = |node: Node, set: Domain| Self {
            subject: [node, Node::FALSE],
            set,
        };
        let (a, b, is_equation) = match graph.op(atom) {
            Op::Member(node, set) => return alone(*node, set.clone()),
            &Op::Eq([a, b]) => (a, b, true),
            &Op::Le([a, b]) => (a, b, false),
            _ => return alone(atom, Domain::single(1)),
        };
        let at_most = |high| Domain::range(if is_equation { high } else { i64::MIN }, high);
        let at_least = |low| Domain::range(low, if is_equation { low } else { i64::MAX });
        let (subject, set) = match (graph.as_constant(a), graph.as_constant(b)) {
            (Some(low), _) => return alone(b, at_least(low)),
            (_, Some(high)) => return alone(a, at_most(high)),
            _ if a < b => ([a, b], at_most(0)),
            _ => ([b, a], at_least(0)),
        };
        Self { subject, set }
    }
}

/// Tests that hold. A later one of the same subject includes the earlier.
#[derive(Default)]
pub struct Assumptions(Vec<Test>);

impl Assumptions {
    fn possible(&self, graph: &Graph, subject: [Node; 2]) -> Domain {
        match (self.0.iter().rfind(|test| test.subject == subject), subject) {
            (Some(test), _) => test.set.clone(),
            (None, [node, Node::FALSE]) => graph.domain(node),
            // Two nodes are only ever compared with each other, so the sign is all that counts.
            (None, _) => Domain::range(-1, 1),
        }
    }

    pub fn push(&mut self, graph: &Graph, atom: Node, truth: bool) {
        let Test { subject, set } = Test::of(graph, atom);
        let possible = self.possible(graph, subject);
        let set = match truth {
            true => possible.intersection(&set),
            false => possible.difference(&set),
        };
        self.0.push(Test { subject, set });
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    /// A formula that equals `node` under the assumptions, with no negation but of atoms. `None`
    /// when that takes more `steps` than are left.
    pub fn simplify(&self, graph: &mut Graph, node: Node, steps: &mut usize) -> Option<Node> {
        self.with_truth(graph, node, true, steps)
    }

    fn with_truth(
        &self,
        graph: &mut Graph,
        node: Node,
        truth: bool,
        steps: &mut usize,
    ) -> Option<Node> {
        *steps = steps.checked_sub(1)?;
        let op = graph.op(node).clone();
        let mut inner = |node: Node, truth| self.with_truth(graph, node, truth, steps);
        Some(match op {
            Op::Not(node) => inner(node, !truth)?,
            Op::And(ref nodes) | Op::Or(ref nodes) => {
                let nodes = nodes.iter().map(|&node| inner(node, truth).ok_or(()));
                let nodes: Vec<Node> = nodes.try_collect().ok()?;
                match matches!(op, Op::And(_)) == truth {
                    true => graph.and(nodes),
                    false => graph.or(nodes),
                }
            }
            Op::Ite([condition, then, otherwise]) => {
                let condition = inner(condition, true)?;
                let (then, otherwise) = (inner(then, truth)?, inner(otherwise, truth)?);
                graph.ite(condition, then, otherwise)
            }
            _ => {
                let test = Test::of(graph, node);
                let possible = self.possible(graph, test.subject);
                let atom = match possible.intersection(&test.set) {
                    met if met.is_empty() => Node::FALSE,
                    met if met == possible => Node::TRUE,
                    _ => node,
                };
                if truth { atom } else { graph.not(atom) }
            }
        })
    }
}
