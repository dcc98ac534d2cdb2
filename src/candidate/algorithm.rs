//! A built-in algorithm as a candidate: called on an instance from a sweep, or from a file.

use std::borrow::Cow;

use super::reply::Reply;
use super::subject::{Care, Definition, Response, Runner, Setup, Speed, Subject};
use crate::algorithms::BitGrid;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Cells, Field};
use crate::problem::Answer;
use crate::space::{Block, Case};

type Run = dyn Fn(&mut Call) -> Result<Found> + Send + Sync;

pub struct Algorithm {
    pub name: &'static str,
    pub about: &'static str,
    /// For a member of a family: each parameter and its value.
    pub parameters: Vec<(&'static str, &'static str)>,
    /// What [`Call::counts`] counts.
    pub counters: &'static [&'static str],
    pub run: Box<Run>,
}

impl Subject for Algorithm {
    fn speed(&self) -> Speed {
        Speed::Native
    }

    fn start<'a>(&'a self, _: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(self)
    }

    fn counters(&self) -> &[&'static str] {
        self.counters
    }

    fn definition(&self) -> Definition<'_> {
        Definition::BuiltIn
    }

    fn answer(
        &self,
        setup: Setup,
        fields: &[Field],
        whole: bool,
    ) -> Option<Result<Option<Answer>>> {
        let model = &setup.problem.model;
        let mut call = Call::new(Args::Fields(fields), setup.settings.budget);
        call.wants_answer = whole;
        Some((self.run)(&mut call).and_then(|found| {
            let mut answer = Answer {
                variables: vec![None; model.variables().len()],
                objective: None,
            };
            match found {
                Found::Impossible => return Ok(None),
                Found::Possible => {}
                Found::Answer { cells, objective } => {
                    let variable = model.variables().iter().position(|one| one.is_answer);
                    let (variable, known) = (variable.unwrap_or(0), fields.iter().map(Some));
                    let frame = model.variable_frame(variable, &known.collect::<Vec<_>>())?;
                    let dims = frame.dims.into_iter().flatten().collect();
                    answer.variables[variable] = Some(Field::array(dims, cells));
                    answer.objective = objective;
                }
            }
            Ok(Some(answer))
        }))
    }
}

impl Runner for &Algorithm {
    fn respond(
        &mut self,
        cases: &[Case],
        _: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        for case in cases {
            let mut call = Call::new(Args::Flat(case.block, case.cells), budget);
            let reply = match (self.run)(&mut call)? {
                Found::Impossible => Reply::Impossible,
                Found::Possible => Reply::Claim(Vec::new()),
                Found::Answer { cells, .. } => Reply::Answer(match cells {
                    Cells::Ints(cells) => cells,
                    Cells::Bytes(cells) => cells.into_iter().map(i64::from).collect(),
                }),
            };
            responses.push(Response {
                counts: call.counts,
                ..Response::of(reply)
            });
        }
        Ok(())
    }
}

/// An algorithm's problem has one answer variable.
pub enum Found {
    Impossible,
    /// There is an answer, but it was not built.
    Possible,
    Answer {
        cells: Cells,
        objective: Option<i64>,
    },
}

#[derive(Clone, Copy)]
pub enum Args<'a> {
    Flat(&'a Block, &'a [i64]),
    Fields(&'a [Field]),
}

pub struct Call<'a> {
    pub args: Args<'a>,
    /// False when a yes or a no is all that will be shown.
    pub wants_answer: bool,
    pub budget: Budget,
    pub counts: [u64; 2],
}

impl<'a> Call<'a> {
    pub fn new(args: Args<'a>, budget: Budget) -> Self {
        Self {
            args,
            wants_answer: true,
            budget,
            counts: [0; 2],
        }
    }

    #[inline]
    pub(super) fn ints(&self, input: usize) -> Cow<'a, [i64]> {
        match self.args {
            Args::Flat(block, cells) => cells[block.inputs[input].cells.clone()].into(),
            Args::Fields(fields) => match &fields[input].cells {
                Cells::Ints(ints) => ints.into(),
                bytes @ Cells::Bytes(_) => bytes.iter().collect(),
            },
        }
    }

    /// Hands over an input and the next, whose declared domains start at zero.
    #[inline]
    pub(super) fn with_sizes<T>(
        &self,
        input: usize,
        work: impl FnOnce(&[usize], &[usize]) -> T,
    ) -> T {
        let (first, second) = (self.ints(input), self.ints(input + 1));
        let (mut small, mut large) = ([0; 16], Vec::new());
        let sizes = small
            .get_mut(..first.len() + second.len())
            .unwrap_or_else(|| {
                large.resize(first.len() + second.len(), 0);
                &mut large
            });
        let (a, b) = sizes.split_at_mut(first.len());
        for (sizes, values) in [(&mut *a, &first), (&mut *b, &second)] {
            sizes
                .iter_mut()
                .zip(&**values)
                .for_each(|(size, &value)| *size = value as usize);
        }
        work(a, b)
    }

    pub(super) fn grid(&self, input: usize) -> BitGrid {
        let (dims, cells) = match self.args {
            Args::Flat(block, _) => (&block.inputs[input].dims, None),
            Args::Fields(fields) => (&fields[input].dims, Some(&fields[input].cells)),
        };
        let (height, width) = (dims[0].len(), dims[1].len());
        if let Some(Cells::Bytes(bytes)) = cells {
            return BitGrid::from_bytes(height, width, bytes);
        }
        let cells = self.ints(input);
        BitGrid::from_fn(height, width, |row, column| {
            cells[row * width + column] != 0
        })
    }
}
