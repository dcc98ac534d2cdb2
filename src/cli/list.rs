//! `gainsay list`

use itertools::Itertools;

use super::flags;
use super::output::{Exit, print, print_json};
use crate::error::Result;
use crate::problem::{Problem, built_in_names};
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: Option<String>,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let problems: Vec<Problem> = match &args.problem {
        Some(reference) => vec![flags::problem(reference, &[])?],
        None => built_in_names()
            .into_iter()
            .map(|name| Problem::open(&format!("builtin:{name}"), &[]))
            .try_collect()?,
    };
    match (json, &args.problem) {
        (true, _) => problems
            .iter()
            .try_for_each(|problem| print_json(&report::problem::json(problem)))?,
        (false, Some(_)) => print(&report::problem::text(&problems[0]))?,
        (false, None) => print(&report::problem::overview(&problems))?,
    }
    Ok(Exit::Success)
}
