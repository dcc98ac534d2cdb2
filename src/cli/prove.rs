//! `gainsay prove`

use std::time::Duration;

use super::certificate::{self, CertificateFlag};
use super::flags::{self, BudgetFlags, ClaimFlag, ScopeFlags};
use super::output::{Exit, complain, print, print_json};
use crate::budget::Budget;
use crate::candidate;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::prove::{Proof, Prover};
use crate::report::proof as report;
use crate::settings::{Coverage, Settings};
use crate::space::Scope;

#[derive(clap::Args)]
#[command(after_help = "Without --time, each rule gets 15 minutes.")]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// A Python function as FILE.py:NAME, a rule's name, or a .mzn file
    rule: String,
    #[command(flatten)]
    scope: ScopeFlags,
    /// Find the worst ratio of the rule's objective to the best, and prove that none is worse
    #[arg(long, conflicts_with = "claim")]
    worst: bool,
    #[command(flatten)]
    claim: ClaimFlag,
    /// The limit for one call of a function, where it is run
    #[arg(long, value_parser = flags::duration, default_value = "2s")]
    timeout: Duration,
    /// The text format in which instances and answers are shown
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    certificate: CertificateFlag,
}

pub fn run(args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    let problem = flags::problem(&args.problem, &args.scope.assume)?;
    let problem = problem.claiming(args.claim.claim.as_deref())?;
    let scope = Scope::new(&problem, &args.scope.range)?.with_open_ends();
    let settings = Settings {
        format: args.format.clone(),
        timeout: args.timeout,
        coverage: Coverage::Exhaustive,
        ..args.budget.settings(budget)
    };
    let rules = candidate::resolve(&problem, &args.rule, true, settings.budget)?;
    budget.catch_signals()?;
    let mut destination = args.certificate.open(settings.budget)?;
    let mut exits = Vec::new();
    for (done, rule) in rules.chunks(1).enumerate() {
        let settings = settings.part(1.0 / (rules.len() - done) as f64);
        let prover = Prover::new(Pipeline::new(&scope, rule, &settings)?, args.worst)?;
        let proof = Proof::new(&prover)?;
        if json {
            print_json(&report::json(&proof))?;
        } else {
            print(&report::text(&proof))?;
        }
        exits.push(proof.outcome.verdict.into());
        let certified = destination.as_mut().map(|to| proof.certify(&prover, to));
        exits.extend(
            certified
                .and_then(Result::err)
                .map(|error| complain(&error)),
        );
    }
    exits.push(certificate::finish(destination));
    Ok(Exit::gravest(exits))
}
