//! `total`: a limit on a sum over the cases of one run, such as "the sum of n is at most 200,000".

use toml::{Spanned, Value};

use super::manifest::Manifest;
use crate::error::Result;
use crate::lang::{Expression, Known, Model};
use crate::source::Source;

pub struct Total {
    /// What each case adds.
    share: Expression,
    pub most: i64,
}

impl Total {
    pub fn declared(
        share: &Spanned<String>,
        most: &Spanned<Value>,
        manifest: &Manifest,
        model: &Model,
    ) -> Result<Self> {
        let expression = model.expression(manifest.in_place(share))?;
        let as_number = Source::new("", format!("0 + ({})", share.get_ref()));
        if model.expression(as_number).is_err() {
            let advice = "`total` adds up an integer of each case, such as n or \"n * m\"";
            return Err(manifest.error(share, advice));
        }
        let limit = model.expression(manifest.expression(most)?)?;
        let limit = match limit.needs() {
            [] => model.evaluate_set(&limit, &[])?.hull(),
            _ => None,
        };
        match limit {
            Some((low, most)) if low == most && most > 0 => Ok(Self {
                share: expression,
                most,
            }),
            _ => Err(manifest.error(most, "the limit of a `total` is a positive number")),
        }
    }

    /// What a case adds to the sum; nothing while an input that this needs is unknown.
    pub fn share(&self, model: &Model, known: &Known) -> Result<i64> {
        if self.share.needs().iter().any(|&need| known[need].is_none()) {
            return Ok(0);
        }
        let value = model.evaluate_set(&self.share, known)?;
        Ok(value.nth(0).unwrap_or(0))
    }
}
