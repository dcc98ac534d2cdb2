//! Rules on claims about the instances of one shape. Check, don't solve: a witness needs only the
//! evaluator, "best" needs one query for anything better, and "impossible" one refutation.

mod inquiry;

use std::rc::Rc;
use std::time::Duration;

use itertools::Itertools;

use super::tally::{Deciders, Ratio, Ruling};
use crate::budget::Budget;
use crate::candidate::{Kind, Reply};
use crate::engine::{Answer, EngineKind, Goal, Oracle, Query};
use crate::error::{Cause, Decided, Error, Result};
use crate::ir::{Evaluator, Node, Pin, Sense, Shape, Task};
use crate::problem::Statement;

/// After the first few, one valid answer in this many is fed back to the encodings.
const FEEDBACK_STRIDE: u64 = 512;
/// The time for work that only adds assurance: a fed-back answer, or a further engine's opinion.
const EXTRA_TURN: Duration = Duration::from_millis(150);

/// What is known of one instance, shared by all candidates.
#[derive(Clone, Default)]
pub struct Truth {
    pub solvable: Option<bool>,
    /// The least key.
    pub best: Option<Vec<i64>>,
    /// The engines that established it.
    pub by: Deciders,
}

pub struct Judge {
    pub shape: Shape,
    task: Rc<Task>,
    oracle: Oracle,
    required: Vec<EngineKind>,
    /// For each Boolean output, how many of its cells hold.
    counts: Vec<Option<Node>>,
    /// Evaluates the outputs, the counts, the objective and each constraint.
    pub(super) display: Evaluator,
    soundness: Evaluator,
    valid_answers: u64,
    /// Engines that were too slow for this shape in a cross-check.
    retired: Vec<EngineKind>,
}

impl Judge {
    /// `sweep` says that thousands of instances will follow.
    pub fn new(mut shape: Shape, required: &[EngineKind], sweep: bool) -> Self {
        let graph = &mut shape.graph;
        let counts = shape.outputs.iter().map(|output| {
            let is_boolean = output.cells.iter().all(|&cell| graph.is_boolean(cell));
            is_boolean.then(|| graph.sum(output.cells.iter().map(|&cell| (1, cell)), 0))
        });
        let counts = counts.collect_vec();
        let shown = shape
            .outputs
            .iter()
            .flat_map(|output| &output.cells)
            .chain(counts.iter().flatten())
            .copied();
        let checks = shape
            .constraints
            .iter()
            .map(|check| check.holds)
            .chain(shape.objective.map(|objective| objective.value));
        let task = Rc::new(Task::of(&shape));
        Self {
            display: Evaluator::new(&shape.graph, shown.chain(checks)),
            soundness: Evaluator::new(
                &shape.graph,
                shape.soundness.iter().map(|check| check.holds),
            ),
            oracle: Oracle::new(task.clone(), sweep),
            required: required.to_vec(),
            valid_answers: 0,
            retired: Vec::new(),
            shape,
            task,
            counts,
        }
    }

    /// Fails when the model itself is undefined on this instance.
    #[inline]
    pub fn check_model(&mut self, instance: &[i64]) -> Result<()> {
        if self.shape.soundness.is_empty() {
            return Ok(());
        }
        let values = self.soundness.run(instance, &[]);
        let broken = self
            .shape
            .soundness
            .iter()
            .find(|check| !values.holds(check.holds));
        broken.map_or(Ok(()), |check| {
            Err(Error::input(format!(
                "the model is undefined on a valid instance: {}",
                check.label
            )))
        })
    }

    #[inline]
    pub fn rule(
        &mut self,
        instance: &[i64],
        reply: &Reply,
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        match reply {
            Reply::Impossible => {
                let solvable = self.is_solvable(instance, truth, budget)?;
                Ok(Ruling {
                    failure: solvable.then_some(Kind::Missed),
                    solvable: Some(solvable),
                    by: truth.by,
                    ratio: None,
                })
            }
            Reply::Fault(kind, _) => self.reject(*kind, instance, truth, budget),
            Reply::Answer(cells) if cells.len() == self.shape.graph.vars().len() => {
                self.rule_on_witness(instance, cells, truth, budget)
            }
            Reply::Answer(_) | Reply::Claim(_) => {
                self.rule_on_claim(instance, &self.pins(reply), truth, budget)
            }
        }
    }

    /// A failure that needs no engine. One is still asked, briefly, for the count of solvable instances.
    fn reject(
        &mut self,
        kind: Kind,
        instance: &[i64],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        let briefly = budget.within(10 * EXTRA_TURN);
        let solvable = self.is_solvable(instance, truth, briefly).decided()?;
        let by = if self.required.is_empty() {
            Deciders::EVALUATOR
        } else {
            truth.by
        };
        Ok(Ruling {
            failure: Some(kind),
            solvable,
            by,
            ratio: None,
        })
    }

    /// What a reply says about the model's nodes.
    pub fn pins(&self, reply: &Reply) -> Vec<Pin> {
        let mut pins = Vec::new();
        match reply {
            Reply::Answer(cells) => pins.extend(
                self.shape
                    .graph
                    .vars()
                    .iter()
                    .map(|var| var.0)
                    .zip(cells.iter().copied()),
            ),
            Reply::Claim(statements) => {
                for statement in statements {
                    match statement {
                        Statement::Cells { variable, cells }
                            if cells.len() == self.shape.outputs[*variable].cells.len() =>
                        {
                            pins.extend(
                                self.shape.outputs[*variable]
                                    .cells
                                    .iter()
                                    .copied()
                                    .zip(cells.iter().copied()),
                            );
                        }
                        Statement::Part { variable, cells } => {
                            let nodes = &self.shape.outputs[*variable].cells;
                            pins.extend(cells.iter().map(|&(cell, value)| (nodes[cell], value)));
                        }
                        Statement::Cells { .. } | Statement::Differs(_) => {
                            pins.push((Node::FALSE, 1))
                        }
                        Statement::Count { variable, count } => pins.push(
                            self.counts[*variable].map_or((Node::FALSE, 1), |node| (node, *count)),
                        ),
                        Statement::Objective(value) => pins.push(
                            self.shape
                                .objective
                                .map_or((Node::FALSE, 1), |objective| (objective.value, *value)),
                        ),
                    }
                }
            }
            Reply::Impossible | Reply::Fault(..) => {}
        }
        pins
    }

    /// The value of every variable, if the pins give them all.
    pub fn witness(&self, pins: &[Pin]) -> Option<Vec<i64>> {
        let graph = &self.shape.graph;
        let mut vars = graph
            .vars()
            .iter()
            .map(|var| graph.bounds(var.0).fixed())
            .collect_vec();
        for &(node, value) in pins {
            if let crate::ir::Op::Var(var) = graph.op(node) {
                vars[*var] = Some(value);
            }
        }
        vars.into_iter().collect()
    }

    pub(super) fn in_domains(&self, vars: &[i64]) -> bool {
        self.shape
            .graph
            .vars()
            .iter()
            .zip(vars)
            .all(|(var, &value)| var.1.contains(value))
    }

    fn rule_on_claim(
        &mut self,
        instance: &[i64],
        pins: &[Pin],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        if let Some(vars) = self.witness(pins) {
            let agrees = self.in_domains(&vars) && {
                let values = self.display.run(instance, &vars);
                pins.iter().all(|&(node, value)| {
                    self.shape
                        .graph
                        .as_constant(node)
                        .unwrap_or_else(|| values.value(node))
                        == value
                })
            };
            return if agrees {
                self.rule_on_witness(instance, &vars, truth, budget)
            } else {
                self.reject(Kind::Invalid, instance, truth, budget)
            };
        }
        let invalid = |solvable, by| Ruling {
            failure: Some(Kind::Invalid),
            solvable: Some(solvable),
            by,
            ratio: None,
        };
        if pins.is_empty() {
            let solvable = self.is_solvable(instance, truth, budget)?;
            return Ok(Ruling {
                failure: (!solvable).then_some(Kind::Invalid),
                ..invalid(solvable, truth.by)
            });
        }
        if let ([(node, value)], Some(objective)) = (pins, self.shape.objective)
            && *node == objective.value
            && let Some(best) = self.best_key(instance, truth, budget)?.map(<[i64]>::to_vec)
            && self.objective(&best) == Some(*value)
        {
            return self.rank(&best, truth);
        }
        let mut by = truth.by;
        match self.ask(
            &Query {
                instance,
                pins,
                goal: Goal::Best,
            },
            &mut by,
            budget,
        )? {
            Some(completed) => {
                truth.by = by;
                let ruling = self.rule_on_witness(instance, &completed.vars, truth, budget)?;
                Ok(Ruling {
                    by: truth.by,
                    ..ruling
                })
            }
            None => Ok(invalid(self.is_solvable(instance, truth, budget)?, by)),
        }
    }

    fn rule_on_witness(
        &mut self,
        instance: &[i64],
        vars: &[i64],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        let Some(key) = self
            .in_domains(vars)
            .then(|| self.oracle.rank(instance, vars))
            .flatten()
        else {
            return self.reject(Kind::Invalid, instance, truth, budget);
        };
        if truth.solvable == Some(false) {
            return Err(Error::contradiction(
                "an engine found no answer, but the evaluator accepts one",
            ));
        }
        truth.solvable = Some(true);
        let undecided = truth.by == Deciders::default();
        if key.is_empty() && undecided && !self.required.is_empty() {
            truth.by = self.feed_back(instance, vars, &self.required.clone(), budget)?;
        } else if self.valid_answers.is_power_of_two()
            || self.valid_answers.is_multiple_of(FEEDBACK_STRIDE)
        {
            let engines = self
                .oracle
                .encodings_in_use()
                .into_iter()
                .filter(|engine| !self.retired.contains(engine))
                .collect_vec();
            match self.feed_back(instance, vars, &engines, budget.within(EXTRA_TURN)) {
                Err(error) if error.cause() != Cause::Undecided => return Err(error),
                _ => {}
            }
        }
        self.valid_answers += 1;
        if key.is_empty() {
            let by = if self.required.is_empty() && truth.best.is_none() {
                Deciders::EVALUATOR
            } else {
                truth.by
            };
            return Ok(Ruling {
                failure: None,
                solvable: Some(true),
                by,
                ratio: None,
            });
        }
        let valid = Answer {
            vars: vars.to_vec(),
            key,
        };
        if truth.best.is_none() {
            match self.ask(
                &Query::new(instance, Goal::BetterThan(&valid)),
                &mut truth.by,
                budget,
            )? {
                None => truth.best = Some(valid.key.clone()),
                Some(_) => drop(self.best_key(instance, truth, budget)?),
            }
        }
        self.rank(&valid.key, truth)
    }

    /// Rules on a valid answer's key, once the least key is known.
    fn rank(&self, key: &[i64], truth: &Truth) -> Result<Ruling> {
        let best = truth.best.as_deref().filter(|&best| best <= key);
        let best = best.ok_or_else(|| {
            Error::contradiction("a valid answer beats the best one that an engine found")
        })?;
        let ratio = self
            .objective(key)
            .zip(self.objective(best))
            .map(|(got, best)| Ratio { got, best });
        let failure = match ratio {
            Some(Ratio { got, best }) if got != best => Some(Kind::Suboptimal),
            _ => (key != best).then_some(Kind::TieBreak),
        };
        Ok(Ruling {
            failure,
            solvable: Some(true),
            by: truth.by,
            ratio,
        })
    }

    /// The objective's value in a key.
    pub fn objective(&self, key: &[i64]) -> Option<i64> {
        self.shape.objective.map(|objective| {
            if objective.sense == Sense::Maximize {
                -key[0]
            } else {
                key[0]
            }
        })
    }
}
