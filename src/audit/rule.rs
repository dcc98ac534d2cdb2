//! Runs a rule on the instances of one shape, and finds the choices that make it fail.

use std::hash::BuildHasher;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use serde_json::{Map, Value};

use crate::budget::Budget;
use crate::candidate::{Kind, Reply};
use crate::engine::{Goal, Oracle, Query};
use crate::error::Result;
use crate::ir::{Evaluator, RuleFailure, RuleShape, Shape};
use crate::lang::{Binding, Lowered, Model, Rule};

/// Up to this many ways to choose are simply all tried.
const FEW_CHOICES: u64 = 8;
/// The same where no query can stand in for trying them.
const MANY_CHOICES: u64 = 4096;
const SAMPLED_CHOICES: usize = 6;

pub struct RuleRunner {
    rule: RuleShape,
    evaluator: Evaluator,
    combinations: u64,
    /// The model, until the query for a failing choice is first needed.
    model: Option<Shape>,
    failure: Option<Oracle>,
}

/// The choices to judge a rule by, on one instance.
pub struct Trials {
    pub choices: Vec<Vec<i64>>,
    /// Whether the rule is right for all choices if it is right for these.
    pub complete: bool,
    /// Whether a solver said that the rule fails, where one was asked.
    pub predicted_failure: Option<bool>,
}

impl RuleRunner {
    pub fn lower(
        model: &Model,
        rule: &Rule,
        parameters: &[i64],
        inputs: &[Binding],
    ) -> Result<Lowered<Self>> {
        let rule = match model.lower_rule(rule, parameters, inputs, Budget::ambient())? {
            Lowered::Done(rule) => rule,
            Lowered::NeedsBound(inputs) => return Ok(Lowered::NeedsBound(inputs)),
        };
        let combinations = rule
            .graph
            .vars()
            .iter()
            .fold(1, |count: u64, var| count.saturating_mul(var.1.size()));
        let model = match (combinations > FEW_CHOICES)
            .then(|| model.lower(inputs, Budget::ambient()))
            .transpose()?
        {
            Some(Lowered::NeedsBound(inputs)) => return Ok(Lowered::NeedsBound(inputs)),
            Some(Lowered::Done(shape)) => Some(shape),
            None => None,
        };
        let shown = rule
            .choices
            .iter()
            .flat_map(|choice| &choice.cells)
            .chain(&rule.answer)
            .copied();
        let evaluator = Evaluator::new(
            &rule.graph,
            shown
                .chain(rule.soundness.iter().map(|check| check.holds))
                .chain([rule.impossible]),
        );
        Ok(Lowered::Done(Self {
            rule,
            evaluator,
            combinations,
            model,
            failure: None,
        }))
    }

    pub fn least_choices(&self) -> Vec<i64> {
        self.rule
            .graph
            .vars()
            .iter()
            .map(|var| self.rule.graph.bounds(var.0).low)
            .collect()
    }

    pub fn reply(&mut self, instance: &[i64], choices: &[i64]) -> Reply {
        let values = self.evaluator.run(instance, choices);
        match self
            .rule
            .soundness
            .iter()
            .find(|check| !values.holds(check.holds))
        {
            Some(check) => Reply::Fault(Kind::Crash, format!("the rule crashes: {}", check.label)),
            None if values.holds(self.rule.impossible) => Reply::Impossible,
            None => Reply::Answer(
                self.rule
                    .answer
                    .iter()
                    .map(|&cell| values.value(cell))
                    .collect(),
            ),
        }
    }

    /// With `sample`, a few choices at random rather than an exact but slower query.
    pub fn trials(&mut self, instance: &[i64], sample: bool, budget: Budget) -> Result<Trials> {
        if let Some(model) = self.model.take_if(|_| !sample) {
            self.failure = RuleFailure::new(&model, &self.rule)
                .map(|failure| Oracle::new(failure.task.into(), false));
        }
        let vars = self.rule.graph.vars();
        if let Some(oracle) = self.failure.as_mut().filter(|_| !sample) {
            let found = oracle.ask(&Query::new(instance, Goal::Any), budget)?.answer;
            let predicted_failure = Some(found.is_some());
            let choices = found.map_or_else(
                || self.least_choices(),
                |answer| answer.vars[..vars.len()].to_vec(),
            );
            return Ok(Trials {
                choices: vec![choices],
                complete: true,
                predicted_failure,
            });
        }
        if self.combinations <= if sample { FEW_CHOICES } else { MANY_CHOICES } {
            let choices = vars
                .iter()
                .map(|var| var.1.values())
                .multi_cartesian_product()
                .collect();
            return Ok(Trials {
                choices,
                complete: true,
                predicted_failure: None,
            });
        }
        // Seeded by the instance, so that a failure comes back whenever it is tried again.
        let mut rng =
            rand_chacha::ChaCha8Rng::seed_from_u64(rustc_hash::FxBuildHasher.hash_one(instance));
        let mut draw = || {
            vars.iter()
                .filter_map(|var| var.1.nth(rng.random_range(0..var.1.size())))
                .collect()
        };
        let choices = (0..SAMPLED_CHOICES).map(|_| draw()).collect();
        Ok(Trials {
            choices,
            complete: false,
            predicted_failure: None,
        })
    }

    /// Each free variable of the rule by name, with arrays nested as in JSON instances.
    pub fn describe(&mut self, instance: &[i64], choices: &[i64]) -> Value {
        let values = self.evaluator.run(instance, choices);
        let named = self.rule.choices.iter().map(|choice| {
            let mut level = choice
                .cells
                .iter()
                .map(|&cell| Value::from(values.value(cell)))
                .collect_vec();
            for dim in choice.dims.iter().chain(&choice.universe).rev() {
                level = level.chunks(dim.len().max(1)).map(Value::from).collect();
            }
            (
                choice.name.clone(),
                level.pop().unwrap_or_else(|| Value::Array(Vec::new())),
            )
        });
        Value::Object(named.collect::<Map<_, _>>())
    }
}
