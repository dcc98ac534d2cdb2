//! `gainsay suite`

use std::path::PathBuf;

use super::output::{Exit, print, print_json, warn, with_progress};
use super::saved::SaveFlags;
use super::survey::Field;
use crate::budget::Budget;
use crate::error::Result;
use crate::report::suite as report;
use crate::settings::Settings;
use crate::suite::{check_vacant, package, suite};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    field: Field,
    /// Write the tests to this new folder, as a Kattis problem package
    #[arg(long, value_name = "DIR", visible_alias = "package")]
    out: Option<PathBuf>,
    #[command(flatten)]
    saved: SaveFlags,
}

pub fn run(args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    args.out.as_deref().map_or(Ok(()), check_vacant)?;
    args.field.open(budget, |pipeline| {
        let (scope, settings) = (pipeline.scope, pipeline.setup.settings);
        let settings = Settings {
            saved: args.saved.load(scope.problem, settings),
            ..settings.clone()
        };
        let suite = with_progress(&scope.problem.name, &settings, |settings| {
            suite(pipeline.with(settings))
        })?;
        match json {
            true => print_json(&report::json(scope, &suite))?,
            false => print(&report::text(scope, &suite))?,
        }
        match &args.out {
            Some(_) if suite.tests.is_empty() => {
                warn("note: there is no test, so no package was written")
            }
            Some(folder) => {
                let package = package(pipeline, &suite)?;
                package.write(folder)?;
                (package.notes.iter()).for_each(|note| warn(format_args!("note: {note}")));
            }
            None => {}
        }
        let is_whole = suite.uncaught().next().is_none();
        Ok(if is_whole {
            Exit::Success
        } else {
            Exit::Undecided
        })
    })
}
