//! How large a formula may grow.

use std::fmt;

use crate::error::Error;

pub(super) const MAX_LITERALS: usize = 40_000_000;

#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the formula would have more than {MAX_LITERALS} literals"
        )
    }
}

impl From<TooLarge> for Error {
    fn from(limit: TooLarge) -> Self {
        Self::undecided(format!(
            "the model is too large for the sat engine: {limit}"
        ))
    }
}
