//! `gainsay export`

use std::path::PathBuf;

use super::flags;
use super::output::{Exit, stream, warn};
use crate::budget::Budget;
use crate::candidate::Setup;
use crate::encode::export::{Rows, write_cnf};
use crate::error::{Error, Result};
use crate::judge::ModelJudge;
use crate::settings::Settings;
use crate::space::{Case, Instance};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Target {
    /// DIMACS, with a map from the model's variables in its comments
    Cnf,
    /// CPLEX LP
    Lp,
    /// Free MPS
    Mps,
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
}

pub fn run(args: &Args) -> Result<Exit> {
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
