//! What `--claim` asks of an answer in place of being best: a Boolean on the inputs, `got` (its
//! objective) and `best` (the optimum).
//!
//! Invariant: an undefined value in a claim is an error, never "false" as it is in a constraint.
//! Otherwise `not (got div best > 2)` would hold for the wrong reason.

use super::check::{Role, check_expression, declare_constants};
use super::lower::{Binding, Inputs, Lowered, LoweredClaim, Machine};
use super::program::{Program, Unit};
use super::syntax::{Decl, Expr, Form, Sort, parse_expression, plain};
use super::types::Type;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Domain, Field, Ratio};
use crate::source::Source;

const NAMES: [&str; 2] = ["got", "best"];

pub struct ObjectiveClaim {
    text: String,
    /// The model's, with `got` and `best` as its last two globals.
    program: Program,
    unit: Unit,
}

impl ObjectiveClaim {
    pub(super) fn parse(model: &Program, source: Source) -> Result<Self> {
        if let Some(name) = NAMES.iter().find(|&&name| model.names.contains_key(name)) {
            return Err(Error::input(format!(
                "{}: the model declares `{name}`, which a claim needs for itself; rename it in the model",
                source.name
            )));
        }
        let mut program = model.clone();
        let (source, id) = program.add_source(source);
        let expr = parse_expression(&source, id)?;
        let at = expr.at;
        // Each use of the claim replaces these values.
        let placeholder = |name: &str| Decl {
            at,
            name: name.to_owned(),
            written: plain(at, Sort::Int),
            is_enum: false,
            value: Some(Expr {
                at,
                form: Form::Int(0),
            }),
        };
        declare_constants(&mut program, NAMES.map(placeholder).into())?;
        let wanted = "a Boolean on the inputs, `got` and `best`";
        let is_right = |ty: &Type| ty.is_bool() && !ty.is_var;
        let unit = check_expression(&program, Role::Instance, &expr, wanted, is_right)?.unit;
        Ok(Self {
            text: source.text.trim().to_owned(),
            program,
            unit,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Fails if the claim is undefined for these values.
    pub fn holds(&self, instance: &[Field], objectives: Ratio, budget: Budget) -> Result<bool> {
        Machine::new(&self.program, Inputs::Instance(instance))
            .on_budget(budget)
            .decide_claim(&self.unit, objectives)
    }

    /// For all instances of a shape. `got` and `best` become the graph's variables 0 and 1.
    pub fn lower(
        &self,
        inputs: &[Binding],
        got: &Domain,
        best: &Domain,
        budget: Budget,
    ) -> Result<Lowered<LoweredClaim>> {
        Machine::new(&self.program, Inputs::Bindings(inputs))
            .on_budget(budget)
            .lower_claim(&self.unit, [got, best])
    }
}
