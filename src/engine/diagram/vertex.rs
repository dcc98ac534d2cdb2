//! The parts of a decision diagram: a level for each input cell or variable, and the vertices.

use crate::ir::Op;

pub const NO_PATH: i64 = i64::MAX;

pub struct Level {
    pub leaf: Op,
    pub low: i64,
    /// What each value adds to the objective; `NO_PATH` in a hole.
    pub costs: Vec<i64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Vertex {
    Value(i64),
    Test { level: usize, children: Box<[u32]> },
}

impl Vertex {
    /// `None` unless this vertex tests the level `at`.
    pub fn child(&self, at: usize, branch: usize) -> Option<u32> {
        match self {
            Self::Test { level, children } if *level == at => Some(children[branch]),
            _ => None,
        }
    }
}
