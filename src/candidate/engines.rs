//! The engines as a candidate, for the cross-check of a problem that has no `fast`.

use super::reply::Reply;
use super::subject::{Care, Response, Runner, Setup, Speed, Subject};
use crate::budget::Budget;
use crate::error::Result;
use crate::space::Case;

pub struct Engines;

impl Subject for Engines {
    fn speed(&self) -> Speed {
        Speed::Interpreted
    }

    fn start<'a>(&'a self, _: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(Self)
    }
}

impl Runner for Engines {
    fn respond(
        &mut self,
        cases: &[Case],
        _: Care,
        _: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        responses.extend(cases.iter().map(|_| Response::of(Reply::Abstains)));
        Ok(())
    }
}
