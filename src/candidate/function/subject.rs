//! What the pipeline and a proof know of a function.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::pool::Function;
use super::runner::FunctionRunner;
use crate::budget::Budget;
use crate::candidate::program::Language;
use crate::candidate::subject::{Definition, Runner, Setup, Speed, Subject};
use crate::error::Result;
use crate::ir::Translation;
use crate::questions::{Order, Translator};

/// The two parts of `FILE.py:NAME`, if the text has that form.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let (file, name) = text.rsplit_once(':')?;
    // pytest writes two colons.
    let file = file.strip_suffix(':').unwrap_or(file);
    (Language::of(file.as_ref()) == Some(Language::Python)).then_some((file, name))
}

impl Subject for Function {
    fn speed(&self) -> Speed {
        Speed::Interpreted
    }

    fn start<'a>(&'a self, setup: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(FunctionRunner::new(self, setup))
    }

    fn can_vary(&self) -> bool {
        true
    }

    /// The SHA-256 of its file's digest as a program, a colon and its name.
    fn digest(&self) -> Result<String> {
        let text = format!("{}:{}", self.python.digest()?, self.name);
        Ok(format!("{:x}", Sha256::digest(text)))
    }

    fn constants(&self) -> Vec<i64> {
        self.python.constants()
    }

    fn definition(&self) -> Definition<'_> {
        Definition::Function(self)
    }
}

impl Translator for Function {
    fn translate(&self, order: Order, budget: Budget) -> Result<Arc<Translation>> {
        (self.translations).get(order, &|request, budget| self.ask(request, budget), budget)
    }

    fn extend(&self, key: &[i64], cells: &[i64], limit: &str) -> Result<()> {
        self.translations.extend(key, cells, limit)
    }
}
