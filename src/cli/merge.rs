//! `gainsay merge`

use std::path::PathBuf;

use super::long_run::ReportFlags;
use super::output::Exit;
use crate::budget::Budget;
use crate::error::Result;
use crate::runs::merge;
use crate::space::Scope;
use crate::survey::Findings;

#[derive(clap::Args)]
pub struct Args {
    /// The shards' run folders, or a folder that holds them
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also write the report, in every form, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportFlags,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let (problem, header, results) = merge(&args.folders)?;
    let scope = Scope::from_statement(&problem, &header.identity.scope)?;
    let findings = Findings::new(&scope, header, &results, Budget::UNLIMITED)?;
    args.reports.deliver(findings, args.out.as_deref(), json)
}
