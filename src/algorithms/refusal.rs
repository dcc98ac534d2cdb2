//! Why an exact algorithm declines an instance, which is not the same as finding no answer.

use std::fmt;

/// An instance that an algorithm does not attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// A coin, a weight or a capacity is below zero.
    Negative,
    /// A total does not fit in 64 bits.
    Overflow,
    /// The algorithm's table would take too much memory or time.
    TooLarge,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Negative => "a coin, a weight or a capacity is negative",
            Self::Overflow => "a total does not fit in 64 bits",
            Self::TooLarge => "the table for this instance would be too large",
        })
    }
}

impl std::error::Error for Refusal {}
