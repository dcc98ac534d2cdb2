//! An output that is already there, as a candidate: it replies to its cases once, in order.

use super::reply::Reply;
use super::subject::{Care, Response, Runner, Setup, Speed, Subject};
use crate::budget::Budget;
use crate::error::Result;
use crate::space::Case;

pub struct Recorded(pub Vec<Reply>);

impl Subject for Recorded {
    fn speed(&self) -> Speed {
        Speed::Native
    }

    fn start<'a>(&'a self, _: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(self.0.iter())
    }
}

impl Runner for std::slice::Iter<'_, Reply> {
    fn respond(
        &mut self,
        cases: &[Case],
        _: Care,
        _: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        responses.extend(self.take(cases.len()).cloned().map(Response::of));
        Ok(())
    }
}
