//! An output that is already there, as a candidate.

use std::sync::Arc;

use itertools::Itertools;

use super::reply::{Reply, Run};
use super::subject::{Care, Response, Runner, Setup, Speed, Subject};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::source::Source;
use crate::space::{Case, Instance};

/// What an output says of each case, up to the first that cannot be read.
pub struct Recorded(pub Vec<(Instance, Reply)>);

impl Recorded {
    pub fn read(setup: Setup, cases: &[Vec<Field>], output: &Source) -> Result<Self> {
        let alone = |fields: &Vec<Field>| Instance::alone(&setup.problem.model, fields);
        let instances = cases.iter().map(alone).collect_vec();
        let words = || {
            let run = Run {
                cases: instances.clone(),
                output: output.text.clone(),
                ..Run::default()
            };
            vec![Reply::Words(Arc::new(run)); cases.len()]
        };
        let cases = cases.iter().map(Vec::as_slice).collect_vec();
        let read =
            || (setup.problem).read_output(setup.format, &cases, output, setup.settings.budget);
        let replies = match (!setup.format.compares_words()).then(read) {
            None => words(),
            Some(Err(error)) if error.is_limit() => words(),
            Some(claims) => claims?.into_iter().map(Reply::read).collect(),
        };
        Ok(Self(instances.into_iter().zip(replies).collect()))
    }
}

impl Subject for Recorded {
    fn speed(&self) -> Speed {
        Speed::Native
    }

    fn start<'a>(&'a self, _: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(Playback {
            replies: &self.0,
            next: 0,
        })
    }
}

struct Playback<'a> {
    replies: &'a [(Instance, Reply)],
    /// An instance may come twice, with different replies, so the search goes on from here.
    next: usize,
}

impl Runner for Playback<'_> {
    fn respond(
        &mut self,
        cases: &[Case],
        _: Care,
        _: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        for case in cases {
            let (instance, mut places) = (
                case.instance(),
                (self.next..self.replies.len()).chain(0..self.next),
            );
            let place = places.find(|&place| self.replies[place].0 == instance);
            let place =
                place.ok_or_else(|| Error::undecided("the output ends before this case"))?;
            responses.push(Response::of(self.replies[place].1.clone()));
            self.next = place + 1;
        }
        Ok(())
    }
}
