//! The model's formulas that an output shows, such as `int: r = 2 * n`.
//!
//! When one cannot be evaluated, the fault is never the text's. So that error is kept here, apart
//! from the faults of reading.

use std::cell::OnceCell;

use crate::budget::Budget;
use crate::error::{Error, Result};

pub struct Formulas {
    budget: Budget,
    failure: OnceCell<Error>,
}

impl Formulas {
    pub fn new(budget: Budget) -> Self {
        let failure = OnceCell::new();
        Self { budget, failure }
    }

    /// After one has failed, no other is tried.
    pub fn evaluate<T>(
        own: Option<&Self>,
        formula: impl FnOnce(Budget) -> Result<T>,
    ) -> Result<T, String> {
        let value = match own {
            None => formula(Budget::UNLIMITED),
            Some(own) => (own.check().and_then(|()| formula(own.budget)))
                .inspect_err(|error| drop(own.failure.set(error.clone()))),
        };
        value.map_err(|error| error.to_string())
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}
