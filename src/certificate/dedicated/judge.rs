//! Holds what is said about an instance of a built-in model to that problem's own checker.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Finding, margins, moreblack, snake};
use crate::algorithms::BitGrid;
use crate::algorithms::margins::evidence::Evidence as MarginsEvidence;
use crate::algorithms::snake::evidence::Evidence as SnakeEvidence;
use crate::certificate::format::{Assertion, Said};
use crate::ir::Field;
use crate::problem::Problem;

#[derive(Clone, Copy)]
pub enum Dedicated {
    Margins,
    MoreBlack,
    Snake,
}

/// The values of moreblack's `Color`.
const HOLE: i64 = 1;
const BLACK: i64 = 2;
const WHITE: i64 = 3;

pub fn grid(field: &Field) -> BitGrid {
    let bytes: Vec<u8> = field.cells.iter().map(|cell| cell as u8).collect();
    BitGrid::from_bytes(field.dims[0].len(), field.dims[1].len(), &bytes)
}

pub fn sums(field: &Field) -> Vec<usize> {
    field.cells.iter().map(|sum| sum as usize).collect()
}

fn read<T: DeserializeOwned>(evidence: &Value) -> Result<T, String> {
    T::deserialize(evidence).map_err(|error| format!("the evidence is malformed: {error}"))
}

impl Dedicated {
    /// The checkers know only the built-in models, so a problem must be one to the letter.
    pub fn of(problem: &Problem) -> Option<Self> {
        match problem.built_in()? {
            "margins" => Some(Self::Margins),
            "moreblack" => Some(Self::MoreBlack),
            "snake" => Some(Self::Snake),
            _ => None,
        }
    }

    /// The outer error rejects the evidence. The inner finding is why `said` is right, or wrong.
    pub fn judge(
        self,
        instance: &[Field],
        said: &Said,
        evidence: &Value,
    ) -> Result<Finding, String> {
        let (cells, objective) = match said {
            Said::Impossible => (None, None),
            Said::Possible(assertions) => self.parts(assertions)?,
            Said::Fault(_) => return Err("a fault takes no evidence".into()),
        };
        let (solvable, truth) = match self {
            Self::Margins => {
                let evidence = read(evidence)?;
                let solvable = matches!(evidence, MarginsEvidence::Board(_));
                let (rows, cols) = (sums(&instance[1]), sums(&instance[2]));
                (solvable, margins::check(&rows, &cols, solvable, &evidence)?)
            }
            Self::Snake => {
                let evidence = read(evidence)?;
                let solvable = matches!(evidence, SnakeEvidence::Path(_));
                (
                    solvable,
                    snake::check(&grid(&instance[1]), solvable, &evidence)?,
                )
            }
            Self::MoreBlack => {
                let finding = judge_coloring(&instance[2], cells, objective, evidence)?;
                return Ok(finding.and_then(|truth| match said {
                    Said::Impossible => Err(truth),
                    _ => Ok(truth),
                }));
            }
        };
        Ok(match (self, cells) {
            _ if solvable == (*said == Said::Impossible) => Err(truth),
            (Self::Margins, Some(cells)) => check_board(instance, cells),
            (_, Some(cells)) => check_successors(&grid(&instance[1]), cells),
            (_, None) => Ok(truth),
        })
    }

    /// Each of these models has one variable: its cells, and the objective.
    fn parts(self, assertions: &[Assertion]) -> Result<(Option<&[i64]>, Option<i64>), String> {
        let variable = ["board", "color", "next"][self as usize];
        let (mut cells, mut objective) = (None, None);
        for assertion in assertions {
            match (assertion, self) {
                (Assertion::Answer(given), _) if cells.is_none() => cells = Some(&given[..]),
                (Assertion::Cells(name, given), _) if cells.is_none() && name == variable => {
                    cells = Some(&given[..]);
                }
                (Assertion::Objective(value), Self::MoreBlack) if objective.is_none() => {
                    objective = Some(*value);
                }
                _ => return Err("what is said does not fit the model's variables".into()),
            }
        }
        Ok((cells, objective))
    }
}

fn check_board(instance: &[Field], cells: &[i64]) -> Finding {
    let (rows, cols) = (sums(&instance[1]), sums(&instance[2]));
    let letter = |cell: &i64| match cell {
        0 => '.',
        1 => 'X',
        _ => '?',
    };
    let lines = cells.chunks(cols.len().max(1));
    let board = lines
        .map(|line| line.iter().map(letter).collect())
        .collect();
    margins::check(&rows, &cols, true, &MarginsEvidence::Board(board))
}

/// `next` numbers the cells from 1, column by column, and its last entry is the path's start.
fn check_successors(black: &BitGrid, next: &[i64]) -> Finding {
    let outside = 2 * black.width();
    let is_node = |&number: &i64| (1..=outside as i64 + 1).contains(&number);
    if next.len() != outside + 1 || !next.iter().all(is_node) {
        return Err("the successors are not those of this grid".into());
    }
    let after = |node: usize| next[node] as usize - 1;
    if (0..outside).any(|cell| !black.get(cell % 2, cell / 2) && after(cell) != cell) {
        return Err("a white cell has a successor".into());
    }
    let walk = std::iter::successors(Some(after(outside)), |&node| Some(after(node)));
    let path = walk.take_while(|&node| node != outside).take(outside + 1);
    let path = path.map(|cell| (cell % 2, cell / 2)).collect();
    snake::check(black, true, &SnakeEvidence::Path(path))
}

/// The evidence is the best coloring and the components that show it to be. No other is right.
fn judge_coloring(
    board: &Field,
    cells: Option<&[i64]>,
    objective: Option<i64>,
    evidence: &Value,
) -> Result<Finding, String> {
    let board = grid(board);
    let black: Vec<usize> = read(&evidence["black"])?;
    let mut best: Vec<i64> = (board.to_bytes().iter())
        .map(|&square| if square == 1 { WHITE } else { HOLE })
        .collect();
    for cell in black {
        *best
            .get_mut(cell)
            .ok_or("a black square is off the board")? = BLACK;
    }
    let flags: Vec<u8> = best.iter().map(|&color| (color == BLACK).into()).collect();
    let black = BitGrid::from_bytes(board.height(), board.width(), &flags);
    let truth = moreblack::check(&board, &black, &read(&evidence["connected"])?)?;
    let count = black.count_ones() as i64;
    Ok(match (cells, objective) {
        (_, Some(value)) if value != count => Err(format!("the objective is not {value}: {truth}")),
        (Some(cells), _) if cells != best => Err(format!("another coloring is best: {truth}")),
        _ => Ok(truth),
    })
}
