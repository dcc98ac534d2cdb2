//! A rule: an algorithm in MiniZinc that sees a model's inputs and defines its answers.

use super::check::{Role, load};
use super::lower::{Binding, Inputs, Lowered, Machine};
use super::model::Model;
use super::program::{Meaning, Program, RuleOutline};
use super::types::{Scalar, Type};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::RuleShape;
use crate::source::Source;

/// How many values one parameter of a family may have.
const MAX_PARAMETER_VALUES: u64 = 10_000;

pub struct Rule {
    program: Program,
    outline: RuleOutline,
    parameters: Vec<Parameter>,
}

/// A rule's own parameter without a value, which makes it a family.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    /// Each value as it is written, and its number.
    pub values: Vec<(String, i64)>,
}

impl Rule {
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }
}

fn parameter(program: &Program, id: usize) -> Result<Parameter> {
    let global = &program.globals[id];
    let binder = &global.binder;
    let refusal = || {
        let needs =
            format!("a scalar with 1 to {MAX_PARAMETER_VALUES} values that no input decides");
        program.error(
            binder.at,
            format!(
                "`{}` has no value, so it is a parameter of a family and must be {needs}",
                binder.name
            ),
        )
    };
    if !binder.ty.is_scalar() || !program.needs(&global.uses).is_empty() {
        return Err(refusal());
    }
    let mut machine = Machine::new(program, Inputs::Instance(&[]));
    let domain = machine
        .frame(id)?
        .domain
        .filter(|domain| (1..=MAX_PARAMETER_VALUES).contains(&domain.size()));
    let domain = domain.ok_or_else(refusal)?;
    let values = domain
        .values()
        .map(|value| (machine.number_text(value, binder.ty.scalar), value));
    Ok(Parameter {
        name: binder.name.clone(),
        values: values.collect(),
    })
}

impl Model {
    pub fn parse_rule(&self, source: Source) -> Result<Rule> {
        let (mut program, file) = (self.program.clone(), source.name.clone());
        let first_global = program.globals.len();
        load(&mut program, Role::Rule, source, &mut |_, _| Ok(None))?;

        let find = |name: &str, wanted: &Type, what: &str| match program.names.get(name) {
            Some(&Meaning::Global(id)) if id >= first_global => {
                let binder = &program.globals[id].binder;
                let fits = binder.ty.fits(wanted) && program.globals[id].input.is_none();
                let message = format!("`{name}` must be defined with the type of {what}");
                if fits {
                    Ok(Some(id))
                } else {
                    Err(program.error(binder.at, message))
                }
            }
            _ => Ok(None),
        };
        let mut answers = Vec::new();
        for &id in self
            .variable_ids
            .iter()
            .filter(|&&id| program.globals[id].is_free())
        {
            let answer = &program.globals[id].binder;
            let name = format!("rule_{}", answer.name);
            let what = format!(
                "the answer `{}` ({})",
                answer.name,
                program.place(answer.at)
            );
            let missing =
                || Error::input(format!("{file}: the rule must define `{name}` for {what}"));
            answers.push((id, find(&name, &answer.ty, &what)?.ok_or_else(missing)?));
        }
        let impossible = find("rule_impossible", &Type::var(Scalar::Bool), "a Boolean")?;
        let own = first_global..program.globals.len();
        let has_role = |id| impossible == Some(id) || answers.iter().any(|answer| answer.1 == id);
        for binder in own
            .clone()
            .filter(|&id| !has_role(id))
            .map(|id| &program.globals[id].binder)
        {
            // A misspelled `rule_impossible` would otherwise be ignored.
            if binder.name.starts_with("rule_") {
                let message = format!(
                    "`{}` is not `rule_impossible`, nor `rule_` and an answer's name",
                    binder.name
                );
                return Err(program.error(binder.at, message));
            }
        }
        let ids: Vec<usize> = own
            .filter(|&id| program.globals[id].input.is_some())
            .collect();
        let parameters = ids
            .iter()
            .map(|&id| parameter(&program, id))
            .collect::<Result<_>>()?;
        let outline = RuleOutline {
            first_global,
            parameters: ids,
            answers,
            impossible,
        };
        Ok(Rule {
            program,
            outline,
            parameters,
        })
    }

    /// `parameters` has a number for each of the rule's.
    pub fn lower_rule(
        &self,
        rule: &Rule,
        parameters: &[i64],
        inputs: &[Binding],
        budget: Budget,
    ) -> Result<Lowered<RuleShape>> {
        for (position, parameter) in rule.parameters.iter().enumerate() {
            if !parameter
                .values
                .iter()
                .any(|value| Some(&value.1) == parameters.get(position))
            {
                return Err(Error::input(format!(
                    "the rule's parameter `{}` needs one of its values",
                    parameter.name
                )));
            }
        }
        Machine::new(&rule.program, Inputs::Bindings(inputs))
            .on_budget(budget)
            .lower_rule(&rule.outline, parameters)
    }
}
