//! `gainsay merge`

use std::path::PathBuf;

use super::long_run::ReportFlags;
use super::output::Exit;
use crate::error::Result;
use crate::survey::merge;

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
    args.reports
        .deliver(merge(&args.folders)?, args.out.as_deref(), json)
}
