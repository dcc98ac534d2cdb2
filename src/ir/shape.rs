//! A model or a rule, lowered for all instances of one shape.
//!
//! `Input(k)` is cell `k` of the instance: all inputs' cells in declaration order, bound ones too.

use super::data::IndexRange;
use super::graph::Graph;
use super::op::Node;

/// A condition, and how to name it when it is false.
#[derive(Clone, Debug)]
pub struct Check {
    pub holds: Node,
    /// Such as `constraint "row sums" (model.mzn:6) with i = 2`.
    pub label: String,
}

/// A named variable, laid out like a [`Field`](super::Field).
#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    pub dims: Vec<IndexRange>,
    pub universe: Option<IndexRange>,
    pub cells: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    Minimize,
    Maximize,
}

impl Sense {
    /// From an objective to what is minimized, and back.
    pub fn cost(self, graph: &mut Graph, value: Node) -> Node {
        match self {
            Self::Minimize => value,
            Self::Maximize => graph.negate(value),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Objective {
    pub sense: Sense,
    pub value: Node,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub graph: Graph,
    /// An instance is valid when all of these hold. They use no variables.
    pub preconditions: Vec<Check>,
    /// One of these failing on a valid instance is an error in the model, as when a
    /// parameter's definition is undefined. They use no variables.
    pub soundness: Vec<Check>,
    pub constraints: Vec<Check>,
    /// Every top-level variable, defined or not, in declaration order.
    pub outputs: Vec<Output>,
    /// The graph's first variables are the cells of the answers, in declaration order.
    /// Any others are free in a `let`.
    pub answer_cells: usize,
    pub objective: Option<Objective>,
    pub tie_break: Vec<Node>,
}

/// The variables of a rule's graph are its free choices.
#[derive(Clone, Debug)]
pub struct RuleShape {
    pub graph: Graph,
    pub choices: Vec<Output>,
    /// The rule crashes when one of these fails.
    pub soundness: Vec<Check>,
    pub impossible: Node,
    /// One node per answer cell of the model. It may lie outside that cell's domain.
    pub answer: Vec<Node>,
}
