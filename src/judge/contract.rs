//! What every kind of judge can do. Each thread has its own.

use super::ruling::{Judgement, Ruling};
use crate::budget::Budget;
use crate::candidate::{Reply, Response};
use crate::error::Result;
use crate::space::{Case, Instance};

pub trait Judge {
    /// Starts on a list of so many cases. What it learns of each then serves all candidates.
    /// `is_sweep` says that most of a block will follow.
    fn begin(&mut self, cases: usize, is_sweep: bool);

    /// Hears the responses to some cases before it is asked about them, which only saves work.
    fn foresee(&mut self, _: &[Case], _: &[Response]) {}

    /// Rules on a reply to the case at `index` of that list.
    fn judge(
        &mut self,
        cases: &[Case],
        index: usize,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Judgement>;

    /// Why the reply that was just judged is wrong.
    fn explain(&mut self, cases: &[Case], index: usize, reply: &Reply, ruling: Ruling) -> String;

    /// That reply in the output format or, where that cannot show it, as its bare values.
    fn print(&mut self, case: Case, reply: &Reply) -> String;

    /// A right output for one run on these cases, the same whatever was judged before.
    fn right_output(&mut self, cases: &[Instance], budget: Budget) -> Result<String>;

    /// The best answer that is known for a judged case whose optimum is not.
    fn better_output(&mut self, _: &[Case], _index: usize) -> Option<String> {
        None
    }

    /// Why two replies to one case cannot both be right, where their words alone show that.
    fn conflict(&self, one: &Reply, other: &Reply) -> Option<String>;

    /// Whether a candidate could easily get this judged case wrong.
    fn is_close_call(&mut self, _: &[Case], _index: usize, _: Budget) -> bool {
        false
    }
}
