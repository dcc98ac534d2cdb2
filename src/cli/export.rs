//! `gainsay export`

use std::path::PathBuf;

use super::flags::{self, ClaimFlag, ScopeFlags};
use super::output::{Exit, stream, warn};
use crate::budget::Budget;
use crate::candidate::{self, Setup};
use crate::encode::export::{Rows, write_cnf};
use crate::error::{Error, Result};
use crate::judge::ModelJudge;
use crate::pipeline::Pipeline;
use crate::prove::{Export, Prover};
use crate::settings::Settings;
use crate::space::{Case, Instance, Scope};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Target {
    /// DIMACS, with a map from the model's variables in its comments
    Cnf,
    /// CPLEX LP
    Lp,
    /// Free MPS
    Mps,
    /// SMT-LIB 2, with --rule
    Smt2,
}

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// The instance [default: standard input]
    file: Option<PathBuf>,
    #[arg(long = "as", value_name = "KIND")]
    target: Target,
    /// For cnf: require an objective at least this good
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    bound: Option<i64>,
    /// The format of the input [default: whichever fits]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Write the question that `prove` asks about this rule or function, for the one shape in range
    #[arg(long, value_name = "RULE", conflicts_with_all = ["file", "bound", "format"])]
    rule: Option<String>,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    claim: ClaimFlag,
}

fn run_on_rule(args: &Args, rule: &str) -> Result<Exit> {
    if !matches!(args.target, Target::Smt2 | Target::Cnf) {
        return Err(Error::input("--rule goes with --as smt2 or --as cnf"));
    }
    let problem = flags::problem(&args.problem, &args.scope.assume)?;
    let problem = problem.claiming(args.claim.claim.as_deref())?;
    let scope = Scope::new(&problem, &args.scope.range)?.with_open_ends();
    let settings = Settings::default();
    let rules = candidate::resolve(&problem, rule, true, settings.budget)?;
    if rules.len() > 1 {
        return Err(Error::input(format!(
            "`{rule}` is a family; name one member, such as `{}`",
            rules[0].name
        )));
    }
    let question = Export::new(&Prover::new(
        Pipeline::new(&scope, &rules, &settings)?,
        false,
    )?)?;
    if let Some(warning) = question.warning() {
        warn(format_args!("warning: {warning}"));
    }
    if args.target == Target::Smt2 {
        stream(|out| question.write_smtlib(out))?;
    } else {
        let encoder = question.encode()?;
        stream(|out| question.write_dimacs(&encoder, out))?;
    }
    Ok(Exit::Success)
}

pub fn run(args: &Args) -> Result<Exit> {
    if let Some(rule) = &args.rule {
        return run_on_rule(args, rule);
    }
    let has_scope = !args.scope.range.is_empty() || !args.scope.assume.is_empty();
    if args.target == Target::Smt2 || has_scope || args.claim.claim.is_some() {
        return Err(Error::input(
            "--as smt2, --range, --assume and --claim go with --rule",
        ));
    }
    let problem = flags::problem(&args.problem, &[])?;
    if args.bound.is_some() && (args.target != Target::Cnf || problem.model.sense().is_none()) {
        return Err(Error::input(
            "--bound goes with --as cnf and a model that has an objective",
        ));
    }
    let source = flags::read(args.file.as_deref())?;
    let (cases, _) = problem.read_input(&source, args.format.as_deref(), Budget::UNLIMITED)?;
    let [fields] = &cases[..] else {
        return Err(Error::input(format!(
            "{}: export takes one case, and this has {}",
            source.name,
            cases.len()
        )));
    };
    let instance = Instance::alone(&problem.model, fields);
    let settings = Settings::default();
    let mut judge = ModelJudge::new(Setup::new(&problem, &settings)?);
    let shape = judge.shape(Case::of(&instance), settings.budget)?;
    if args.target == Target::Cnf {
        stream(|out| write_cnf(shape, args.bound, out))?;
    } else {
        let rows = Rows::new(shape, settings.budget)?;
        if let Some(warning) = rows.warning() {
            warn(format_args!("warning: {warning}"));
        }
        stream(|out| rows.write(args.target == Target::Lp, out))?;
    }
    Ok(Exit::Success)
}
