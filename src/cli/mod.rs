//! The command line.

mod audit;
mod certificate;
mod check;
mod contest;
mod export;
mod flags;
mod list;
mod long_run;
mod merge;
mod new;
mod output;
mod prove;
mod saved;
mod solve;
mod suite;
mod survey;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::budget::Budget;
use crate::error::{Error, Result};
use output::Exit;

/// The stack of the thread that does the work.
const STACK_BYTES: usize = 64 << 20;

/// State a combinatorial problem once, in MiniZinc. Gainsay checks algorithms against it and
/// shows the smallest input that breaks them.
#[derive(Parser)]
#[command(
    name = "gainsay",
    version,
    after_help = "Exit codes: 0 passed, 1 failed, 2 bad input, 3 undecided, 4 Gainsay contradicts itself."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object per line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the built-in problems, or one problem's inputs, formats and algorithms
    List(list::Args),
    /// Answer an instance from a file or standard input
    Solve(solve::Args),
    /// Judge one output, and say why
    Check(check::Args),
    /// Judge algorithms, rules and programs on exhaustive and random instances
    Audit(audit::Args),
    /// Prove a rule right on all instances in range, or find its smallest counterexample
    Prove(prove::Args),
    /// Check a certificate, without a solver
    Verify(verify::Args),
    /// Compare candidates size by size: how often and how badly each is wrong
    Survey(survey::Args),
    /// Choose the fewest tests that catch all the wrong candidates
    Suite(suite::Args),
    /// Join the shards of an audit or a survey
    Merge(merge::Args),
    /// Write an instance's encoding, for other solvers
    Export(export::Args),
    /// Create a working problem folder to edit
    New(new::Args),
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(misuse) => return contest::exit_after(&misuse),
    };
    let worker = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || run(cli));
    let ended = worker
        .map_err(|error| Error::input(format!("cannot start: {error}")))
        .and_then(|worker| {
            worker
                .join()
                .unwrap_or_else(|_| Err(Error::contradiction("internal error")))
        });
    ExitCode::from(ended.unwrap_or_else(|error| output::complain(&error)) as u8)
}

fn run(Cli { command, json }: Cli) -> Result<Exit> {
    let budget = Budget::for_command();
    match command {
        Command::List(args) => list::run(&args, json),
        Command::Solve(args) => solve::run(&args, json, budget),
        Command::Check(args) => check::run(&args, json, budget),
        Command::Audit(args) => audit::run(&args, json, budget),
        Command::Prove(args) => prove::run(&args, json, budget),
        Command::Verify(args) => verify::run(&args, json, budget),
        Command::Survey(args) => survey::run(&args, json, budget),
        Command::Suite(args) => suite::run(&args, json, budget),
        Command::Merge(args) => merge::run(&args, json),
        Command::Export(args) => export::run(&args),
        Command::New(args) => new::run(&args, json),
    }
}
