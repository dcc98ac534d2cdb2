//! The `--certificate` flag.

use std::path::PathBuf;

use super::output::{Exit, complain, warn};
use crate::budget::Budget;
use crate::certify::{Destination, Written};
use crate::error::Result;
use crate::report::text::number;

#[derive(clap::Args)]
pub struct CertificateFlag {
    /// Write evidence that `verify` can check into this folder
    #[arg(long, value_name = "DIR")]
    certificate: Option<PathBuf>,
}

impl CertificateFlag {
    /// Call it before the work, so that an unfit folder is refused at once.
    pub fn open(&self, budget: Budget) -> Result<Option<Destination>> {
        let path = self.certificate.as_deref();
        path.map(|path| Destination::open(path, budget)).transpose()
    }
}

/// Moves the certificates into place and says so, on the standard error.
pub fn finish(destination: Option<Destination>) -> Exit {
    match destination.map(Destination::finish) {
        None => {}
        Some(Err(error)) => return complain(&error),
        Some(Ok(None)) => warn("there is nothing to certify, so nothing was written"),
        Some(Ok(Some(Written {
            path,
            not_certified: 0,
        }))) => {
            warn(format_args!("certificate written to {}", path.display()));
        }
        Some(Ok(Some(Written {
            path,
            not_certified,
        }))) => warn(format_args!(
            "warning: the certificate in {} is partial; instances or shapes not certified: {}",
            path.display(),
            number(not_certified)
        )),
    }
    Exit::Success
}
