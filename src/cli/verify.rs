//! `gainsay verify`

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::flags::duration;
use super::output::{Exit, print, print_json};
use crate::budget::Budget;
use crate::candidate::built_in;
use crate::error::Result;
use crate::report::certificate as report;
use crate::verify::{Findings, Options, verify};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that --certificate wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Give up after this long, as in 30s or 5m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// Also write each linear proof into this folder, for the checker VeriPB
    #[arg(long, value_name = "DIR")]
    veripb: Option<PathBuf>,
}

pub fn run(args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    let options = Options {
        checkers: &built_in::checkers(),
        veripb: args.veripb.as_deref(),
        budget: budget.timed(args.time),
    };
    let results = verify(&args.folder, options)?;
    if json {
        results
            .iter()
            .try_for_each(|findings| print_json(&report::json(findings)))?;
    } else {
        print(&results.iter().map(report::text).join("\n"))?;
    }
    let exit = |findings: &Findings| match (&findings.rejection, &findings.not_certified[..]) {
        (Some(_), _) => Exit::Failed,
        (None, []) => Exit::Success,
        (None, _) => Exit::Undecided,
    };
    Ok(Exit::gravest(results.iter().map(exit)))
}
