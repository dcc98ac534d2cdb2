//! `gainsay survey`

use super::flags::{self, RunFlags, ScopeFlags};
use super::long_run::{LongFlags, ReportFlags};
use super::output::Exit;
use crate::budget::Budget;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::runs::{Job, Method};
use crate::settings::Settings;
use crate::space::Scope;

/// A problem, the candidates to compare on it, and the instances to try.
#[derive(clap::Args)]
pub struct Field {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// Algorithms, families, rules, source files or executables
    #[arg(required_unless_present = "command")]
    candidates: Vec<String>,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    run: RunFlags,
    /// A further candidate: a command that reads an instance and prints its answer
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Field {
    pub fn open<T>(&self, budget: Budget, work: impl FnOnce(Pipeline) -> Result<T>) -> Result<T> {
        let problem = flags::problem(&self.problem, &self.scope.assume)?;
        let scope = Scope::new(&problem, &self.scope.range)?;
        problem.format(self.run.format.as_deref())?;
        let settings = self.run.settings(budget);
        budget.catch_signals()?;
        let candidates =
            flags::candidates(&problem, &self.candidates, &self.command, settings.budget)?;
        let reference = flags::reference(&problem, self.run.reference.as_ref(), settings.budget)?;
        work(Pipeline::new(&scope, &candidates, &settings)?.trusting(reference.as_ref()))
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Distribution {
    /// Independent draws, each valid instance equally likely
    Uniform,
    /// The audit's generator, which favors extreme and solvable instances
    Mixed,
}

#[derive(clap::Args)]
#[command(mut_arg("random", |arg| arg.help("Draw N instances of each size that has more")))]
pub struct Args {
    #[command(flatten)]
    field: Field,
    /// How a size that is too large to cover is sampled
    #[arg(
        long,
        value_name = "NAME",
        default_value = "uniform",
        conflicts_with = "exhaustive"
    )]
    distribution: Distribution,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    long: LongFlags,
}

pub fn run(args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    let job = Job::Survey(match args.distribution {
        Distribution::Uniform => Method::Uniform,
        Distribution::Mixed => Method::Mixed,
    });
    args.field.open(budget, |pipeline| {
        if let Some(cost) = &args.reports.cost {
            let counters = pipeline
                .candidates
                .iter()
                .flat_map(|one| one.subject.counters());
            cost.check(counters.copied())?;
        }
        let settings = Settings {
            keep_going: true,
            ..pipeline.setup.settings.clone()
        };
        args.long
            .run(job, pipeline.with(&settings), &args.reports, json)
    })
}
