//! An answer, and what a text claims about one.

use crate::ir::{Cells, Field};

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// Per variable of the model. Those that the format shows are needed.
    pub variables: Vec<Option<Field>>,
    pub objective: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Impossible,
    /// Some best answer agrees with all of these.
    Possible(Vec<Statement>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// All of a variable's cells. They may lie outside its domain.
    Cells {
        variable: usize,
        cells: Vec<i64>,
    },
    /// Some of a variable's cells, each by its position, where a text shows only those.
    Part {
        variable: usize,
        cells: Vec<(usize, i64)>,
    },
    /// How many of a variable's cells are 1.
    Count {
        variable: usize,
        count: i64,
    },
    Objective(i64),
    /// A value that the model computes is shown wrongly, in these words.
    Differs(String),
}

impl Statement {
    pub(super) fn cells(variable: usize, value: Field) -> Self {
        let cells = match value.cells {
            Cells::Ints(ints) => ints,
            Cells::Bytes(bytes) => bytes.into_iter().map(i64::from).collect(),
        };
        Self::Cells { variable, cells }
    }
}
