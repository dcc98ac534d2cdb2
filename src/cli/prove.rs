//! `gainsay prove`

use super::certificate::{self, CertificateFlag};
use super::flags::{self, BudgetFlags, ScopeFlags};
use super::output::{Exit, complain, print, print_json};
use crate::audit::Settings;
use crate::budget::Budget;
use crate::candidate::Candidate;
use crate::error::Result;
use crate::prove::Prover;
use crate::report::proof as report;
use crate::space::Scope;

#[derive(clap::Args)]
#[command(after_help = "Without --time, each rule gets 15 minutes.")]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// A rule's name, or a .mzn file
    rule: String,
    #[command(flatten)]
    scope: ScopeFlags,
    /// Find the worst ratio of the rule's objective to the best, and prove that none is worse
    #[arg(long)]
    worst: bool,
    /// The text format in which instances and answers are shown
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    certificate: CertificateFlag,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let problem = flags::problem(&args.problem, &args.scope.assume)?;
    let scope = Scope::new(&problem, &args.scope.range)?;
    let rules = Candidate::resolve(&problem, &args.rule, true, Budget::ambient())?;
    let share = args
        .budget
        .time
        .map(|time| time / rules.len().max(1) as u32);
    let settings = Settings {
        format: args.format.clone(),
        time: share,
        ..args.budget.settings()
    };
    flags::catch_interrupts()?;
    let mut destination = args.certificate.open(share)?;
    let mut exits = Vec::new();
    for rule in &rules {
        let prover = Prover::new(&scope, rule, args.worst, &settings)?;
        let proof = prover.prove()?;
        if json {
            print_json(&report::json(&proof))?;
        } else {
            print(&report::text(&proof))?;
        }
        exits.push(proof.verdict().into());
        let certified = destination.as_mut().map(|to| prover.certify(&proof, to));
        exits.extend(
            certified
                .and_then(Result::err)
                .map(|error| complain(&error)),
        );
    }
    exits.push(certificate::finish(destination));
    Ok(Exit::gravest(exits))
}
