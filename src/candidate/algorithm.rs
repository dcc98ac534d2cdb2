//! A built-in algorithm as a candidate: called on an instance from a sweep, or from a file.

use std::borrow::Cow;

use super::reply::Reply;
use super::subject::{Care, Definition, Response, Runner, Setup, Speed, Subject, refill};
use crate::algorithms::BitGrid;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Cells, Field};
use crate::problem::Answer;
use crate::space::{Block, Case};

/// So many are copied without an allocation.
const FEW_SIZES: usize = 8;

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
        Box::new(Caller {
            algorithm: self,
            spares: Vec::new(),
        })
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

struct Caller<'a> {
    algorithm: &'a Algorithm,
    spares: Vec<Vec<i64>>,
}

impl Runner for Caller<'_> {
    fn spares(&mut self) -> Option<&mut Vec<Vec<i64>>> {
        Some(&mut self.spares)
    }

    fn respond(
        &mut self,
        cases: &[Case],
        _: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        let mut call = Call::new(Args::Fields(&[]), budget);
        call.spares = std::mem::take(&mut self.spares);
        for case in cases {
            (call.args, call.counts) = (Args::Flat(case.block, case.cells), [0; 2]);
            let reply = match (self.algorithm.run)(&mut call)? {
                Found::Impossible => Reply::Impossible,
                Found::Possible => Reply::Claim(Vec::new()),
                Found::Answer { cells, .. } => Reply::Answer(match cells {
                    Cells::Ints(cells) => cells,
                    Cells::Bytes(cells) => {
                        refill(&mut call.spares, cells.into_iter().map(i64::from))
                    }
                }),
            };
            responses.push(Response {
                counts: call.counts,
                ..Response::of(reply)
            });
        }
        self.spares = call.spares;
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
    spares: Vec<Vec<i64>>,
}

impl<'a> Call<'a> {
    pub fn new(args: Args<'a>, budget: Budget) -> Self {
        Self {
            args,
            wants_answer: true,
            budget,
            counts: [0; 2],
            spares: Vec::new(),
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

    /// A copy of an input, as it is held.
    #[inline]
    pub(super) fn cells(&mut self, input: usize) -> Cells {
        match self.args {
            Args::Flat(block, cells) => {
                let cells = cells[block.inputs[input].cells.clone()].iter().copied();
                Cells::Ints(refill(&mut self.spares, cells))
            }
            Args::Fields(fields) => fields[input].cells.clone(),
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
        let size = |&value: &i64| value as usize;
        if first.len().max(second.len()) > FEW_SIZES {
            let [first, second] = [first, second].map(|own| Vec::from_iter(own.iter().map(size)));
            return work(&first, &second);
        }
        let copy = |own: &[i64]| -> [usize; FEW_SIZES] {
            std::array::from_fn(|place| own.get(place).map_or(0, size))
        };
        work(&copy(&first)[..first.len()], &copy(&second)[..second.len()])
    }

    #[inline(always)]
    pub(super) fn grid(&self, input: usize) -> BitGrid {
        let (dims, cells) = match self.args {
            Args::Flat(block, _) => (&block.inputs[input].dims, None),
            Args::Fields(fields) => (&fields[input].dims, Some(&fields[input].cells)),
        };
        let (height, width) = (dims[0].len(), dims[1].len());
        if let Some(Cells::Bytes(bytes)) = cells {
            return BitGrid::from_bytes(height, width, bytes);
        }
        BitGrid::from_ints(height, width, &self.ints(input))
    }
}
