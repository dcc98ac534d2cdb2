//! A function on the instances of one shape, written out as data by whatever translated it.
//!
//! Certificates store it, so the translator is free to change and the checker needs none. It may
//! therefore come from a damaged file: [`Translation::build`] assumes nothing about it.

use std::sync::atomic::AtomicBool;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::bounds::INFINITY;
use super::domain::Domain;
use super::graph::Graph;
use super::op::Node;
use super::shape::{Check, RuleShape};

/// An [`Op`](super::Op) on earlier terms, each by its position.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Term {
    Const(i64),
    Input(usize),
    /// A free choice among so many values, from 0.
    Choice(i64),
    Not(usize),
    And(Vec<usize>),
    Or(Vec<usize>),
    Ite([usize; 3]),
    Sum(Vec<(i64, usize)>, i64),
    Le([usize; 2]),
    Eq([usize; 2]),
    Mul([usize; 2]),
    Div([usize; 2]),
    Mod([usize; 2]),
    Min([usize; 2]),
    Max([usize; 2]),
    Element(usize, Vec<usize>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Translation {
    terms: Vec<Term>,
    /// When each exception is raised, and its text.
    crashes: Vec<(usize, String)>,
    /// When a run leaves what was translated, and where.
    limits: Vec<(usize, String)>,
    impossible: usize,
    /// The answer cells that it states, each by its position.
    cells: Vec<(usize, usize)>,
    objective: Option<usize>,
    /// When each call for a random number is made, and what it returns.
    draws: Vec<[usize; 2]>,
    /// When the order of a set is used, and where.
    orders: Vec<(usize, String)>,
    /// When each part of the source is reached. No proof is about these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    branches: Vec<usize>,
    /// No run passes a limit. Whoever has shown that sets it, and a checker ignores it.
    #[serde(skip)]
    pub is_complete: AtomicBool,
}

/// A rule or a function, lowered for all instances of one shape.
#[derive(Clone, Debug)]
pub struct ProcedureShape {
    pub rule: RuleShape,
    /// Which answer cell each of the rule's `answer` is, in ascending order.
    pub stated: Vec<usize>,
    pub objective: Option<Node>,
    /// Where one of these fails, the rest means nothing.
    pub limits: Vec<Check>,
    pub draws: Vec<[Node; 2]>,
    /// Each holds in the runs that do not use that order.
    pub orders: Vec<Check>,
    /// Each holds in the runs that reach some part of a function's source.
    pub branches: Vec<Node>,
}

impl From<RuleShape> for ProcedureShape {
    fn from(rule: RuleShape) -> Self {
        Self {
            stated: (0..rule.answer.len()).collect(),
            objective: None,
            limits: Vec::new(),
            draws: Vec::new(),
            orders: Vec::new(),
            branches: Vec::new(),
            rule,
        }
    }
}

impl ProcedureShape {
    /// Every node that says something about a run.
    pub fn roots(&self) -> impl Iterator<Item = Node> {
        let checks = itertools::chain!(&self.rule.soundness, &self.limits, &self.orders);
        itertools::chain!(
            checks.map(|check| check.holds),
            self.rule.answer.iter().copied(),
            self.draws.iter().flatten().copied(),
            self.objective,
            [self.rule.impossible],
        )
    }
}

impl Translation {
    /// `input` gives a cell's domain. `None` if the data is malformed.
    pub fn build(
        &self,
        answer_cells: usize,
        input: &dyn Fn(usize) -> Option<Domain>,
    ) -> Option<ProcedureShape> {
        let mut made = Made::default();
        for term in &self.terms {
            let node = made.term(term, input)?;
            made.nodes.push(node);
        }
        let stated = self.cells.iter().map(|cell| cell.0).collect_vec();
        let bounded = stated.iter().chain([&answer_cells]);
        bounded.is_sorted_by(|a, b| a < b).then_some(())?;
        let draw = |&[when, pick]: &[usize; 2]| Some([made.truth(when)?, made.node(pick)?]);
        let draws = self.draws.iter().map(draw).collect::<Option<_>>()?;
        let answer = self.cells.iter().map(|cell| made.node(cell.1));
        let answer = answer.collect::<Option<_>>()?;
        Some(ProcedureShape {
            objective: match self.objective {
                Some(term) => Some(made.node(term)?),
                None => None,
            },
            limits: made.never(&self.limits)?,
            orders: made.never(&self.orders)?,
            branches: made.truths(&self.branches)?,
            rule: RuleShape {
                soundness: made.never(&self.crashes)?,
                impossible: made.truth(self.impossible)?,
                choices: Vec::new(),
                graph: made.graph,
                answer,
            },
            stated,
            draws,
        })
    }
}

#[derive(Default)]
struct Made {
    graph: Graph,
    nodes: Vec<Node>,
}

impl Made {
    fn node(&self, term: usize) -> Option<Node> {
        self.nodes.get(term).copied()
    }

    fn truth(&mut self, term: usize) -> Option<Node> {
        let node = self.node(term)?;
        Some(match self.graph.is_boolean(node) {
            true => node,
            false => self.graph.ne(node, Node::FALSE),
        })
    }

    fn truths(&mut self, terms: &[usize]) -> Option<Vec<Node>> {
        terms.iter().map(|&term| self.truth(term)).collect()
    }

    fn never(&mut self, events: &[(usize, String)]) -> Option<Vec<Check>> {
        let check = |(when, label): &(usize, String)| {
            let when = self.truth(*when)?;
            Some(Check {
                holds: self.graph.not(when),
                label: label.clone(),
            })
        };
        events.iter().map(check).collect()
    }

    fn term(&mut self, term: &Term, input: &dyn Fn(usize) -> Option<Domain>) -> Option<Node> {
        let fits = |number: i64| (number.unsigned_abs() < INFINITY as u64).then_some(number);
        let mut binary = |&[a, b]: &[usize; 2], op: fn(&mut Graph, Node, Node) -> Node| {
            let (a, b) = (self.node(a)?, self.node(b)?);
            Some(op(&mut self.graph, a, b))
        };
        match term {
            Term::Le(pair) => binary(pair, Graph::le),
            Term::Eq(pair) => binary(pair, Graph::eq),
            Term::Mul(pair) => binary(pair, Graph::mul),
            Term::Div(pair) => binary(pair, Graph::div),
            Term::Mod(pair) => binary(pair, Graph::modulo),
            Term::Min(pair) => binary(pair, |graph, a, b| graph.min([a, b])),
            Term::Max(pair) => binary(pair, |graph, a, b| graph.max([a, b])),
            Term::Const(value) => Some(self.graph.constant(fits(*value)?)),
            Term::Input(slot) => Some(self.graph.input(*slot, &input(*slot)?)),
            Term::Choice(count) => {
                let last = fits(*count).filter(|&count| count > 0)? - 1;
                Some(self.graph.var(Domain::range(0, last)))
            }
            Term::Not(inner) => self.truth(*inner).map(|node| self.graph.not(node)),
            Term::And(terms) => self.truths(terms).map(|nodes| self.graph.and(nodes)),
            Term::Or(terms) => self.truths(terms).map(|nodes| self.graph.or(nodes)),
            &Term::Ite([condition, then, otherwise]) => {
                let condition = self.truth(condition)?;
                let (then, otherwise) = (self.node(then)?, self.node(otherwise)?);
                Some(self.graph.ite(condition, then, otherwise))
            }
            Term::Sum(terms, constant) => {
                let weighted = |&(weight, term): &(i64, usize)| fits(weight).zip(self.node(term));
                let terms: Vec<_> = terms.iter().map(weighted).collect::<Option<_>>()?;
                Some(self.graph.sum(terms, fits(*constant)?))
            }
            Term::Element(index, items) => {
                let items = items.iter().map(|&item| self.node(item));
                let (index, items): (_, Vec<_>) =
                    (self.node(*index)?, items.collect::<Option<_>>()?);
                (!items.is_empty()).then(|| self.graph.element(index, &items))
            }
        }
    }
}
