//! A Rust closure as a candidate.

use super::reply::Reply;
use super::subject::{Care, Response, Runner, Setup, Speed, Subject};
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::Field;
use crate::space::Case;

type Function = dyn Fn(&[Field]) -> Reply + Send + Sync;

pub struct Closure(pub Box<Function>);

impl Subject for Closure {
    fn speed(&self) -> Speed {
        Speed::Interpreted
    }

    fn start<'a>(&'a self, _: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(self)
    }

    fn can_vary(&self) -> bool {
        true
    }
}

impl Runner for &Closure {
    fn respond(
        &mut self,
        cases: &[Case],
        _: Care,
        _: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        responses.extend((cases.iter()).map(|case| Response::of(self.0(&case.fields()))));
        Ok(())
    }
}
