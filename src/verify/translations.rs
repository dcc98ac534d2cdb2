//! A function's stored translations. The checker takes them on trust, and runs no Python.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::Context;
use crate::budget::Budget;
use crate::certificate::format::{FUNCTION, TRANSLATIONS, Translated};
use crate::error::{Error, Result};
use crate::ir::Translation;
use crate::questions::{Order, Translator};

pub struct Translations(BTreeMap<Vec<i64>, Arc<Translation>>);

impl Translations {
    pub fn read(context: &Context) -> Result<Self> {
        context.open(FUNCTION)?;
        let entry = |line: Translated<Translation>| (line.key, Arc::new(line.translation));
        let entries = context.lines(TRANSLATIONS)?.map(|line| line.map(entry));
        entries.collect::<Result<_>>().map(Self)
    }
}

impl Translator for Translations {
    fn translate(&self, order: Order, _: Budget) -> Result<Arc<Translation>> {
        self.0.get(order.key).cloned().ok_or_else(|| {
            let shape = order.first.block.describe(order.model);
            Error::input(format!(
                "the scope is not covered: {TRANSLATIONS} has nothing for the shape {shape}"
            ))
        })
    }

    fn extend(&self, _: &[i64], _: &[i64], limit: &str) -> Result<()> {
        Err(Error::input(format!(
            "a stored translation ends at {limit}"
        )))
    }
}
