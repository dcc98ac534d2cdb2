//! Rules on claims about the instances of one shape. Check, don't solve: a witness needs only the
//! evaluator, "best" needs one query for anything better, and "impossible" one refutation.

use std::rc::Rc;
use std::time::Duration;

use super::nudge::reaches;
use super::panel::{EXTRA_TURN, Panel, Truth};
use super::ruling::{Deciders, Ruling};
use super::view::View;
use crate::budget::Budget;
use crate::candidate::{Kind, Reply};
use crate::engine::{self, EngineKind, Goal, Query};
use crate::error::{Decided, Error, Result};
use crate::ir::{Evaluator, Pin, Ratio, Sense, Shape, Task};
use crate::problem::Answer;

/// The engines mostly tell within this much work whether an answer has some objective.
const GLANCE: Duration = Duration::from_micros(500);

/// What a reply amounts to, as far as the evaluator can tell.
#[derive(Clone)]
pub enum Gist {
    Impossible,
    Invalid(String),
    Possible {
        /// Of a whole answer that the evaluator accepts.
        key: Option<Vec<i64>>,
        objective: Option<i64>,
        /// It claims no more than the objective.
        is_bare: bool,
    },
}

pub struct ShapeJudge {
    pub view: View,
    pub panel: Panel,
    /// An objective that is not the best may still pass, so it matters whether an answer has it.
    pub may_fall_short: bool,
    task: Rc<Task>,
    soundness: Evaluator,
    /// These save two allocations for each answer.
    spare: Vec<i64>,
    pub spare_keys: Vec<Vec<i64>>,
}

impl ShapeJudge {
    /// `is_sweep` says that thousands of instances will follow.
    pub fn new(shape: Shape, required: &[EngineKind], is_sweep: bool) -> Self {
        let view = View::new(shape);
        let task = Rc::new(Task::of(&view.shape));
        let checks = view.shape.soundness.iter().map(|check| check.holds);
        Self {
            soundness: Evaluator::new(&view.shape.graph, checks),
            panel: Panel::new(task.clone(), required, is_sweep),
            task,
            view,
            may_fall_short: false,
            spare: Vec::new(),
            spare_keys: Vec::new(),
        }
    }

    /// Fails when the model itself is undefined on this instance.
    #[inline(always)]
    pub fn check_model(&mut self, instance: &[i64]) -> Result<()> {
        let checks = &self.view.shape.soundness;
        if checks.is_empty() {
            return Ok(());
        }
        let values = self.soundness.run(instance, &[]);
        match checks.iter().find(|check| !values.holds(check.holds)) {
            None => Ok(()),
            Some(check) => Err(Error::input(format!(
                "the model is undefined on a valid instance: {}",
                check.label
            ))),
        }
    }

    pub fn best_answer(
        &mut self,
        instance: &[i64],
        budget: Budget,
    ) -> Result<(Option<Answer>, Deciders)> {
        let mut by = Deciders::default();
        let best = (self.panel).ask(&Query::new(instance, Goal::Best), &mut by, budget)?;
        Ok((best.map(|best| self.view.present(instance, &best.vars)), by))
    }

    #[inline(always)]
    pub fn rule(
        &mut self,
        instance: &[i64],
        reply: &Reply,
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        if let Some((kind, _)) = reply.fault() {
            return self.reject(kind, instance, truth, budget);
        }
        // How it fails if there is an answer, and if there is none.
        let failures = match reply {
            Reply::Impossible => [Some(Kind::Missed), None],
            Reply::Abstains => [None, None],
            Reply::Claim(statements) if statements.is_empty() => [None, Some(Kind::Invalid)],
            Reply::Answer(cells) if cells.len() == self.task.graph.vars().len() => {
                return self.rule_on_witness(instance, cells, truth, budget);
            }
            _ => return self.rule_on_claim(instance, &self.view.pins(reply), truth, budget),
        };
        let solvable = self.panel.is_solvable(instance, truth, budget)?;
        Ok(Ruling {
            failure: failures[usize::from(!solvable)],
            solvable: Some(solvable),
            by: truth.by,
            ratio: None,
        })
    }

    /// `None` when the reply shows too little of an answer for the evaluator.
    pub fn gist(&mut self, instance: &[i64], reply: &Reply) -> Option<Gist> {
        if let Some(flaw) = self.view.flaw(instance, reply) {
            return Some(Gist::Invalid(flaw));
        }
        let pins = self.view.pins(reply);
        // Padding could make an answer worse than it need be, unless its objective is stated.
        if self.view.witness(&pins).is_none()
            && (self.task.key.len() > usize::from(reply.objective().is_some()))
        {
            return None;
        }
        let vars = self.view.padded_witness(instance, &pins)?;
        let key = self.panel.oracle.ranker.rank(instance, &vars)?;
        Some(Gist::Possible {
            objective: self.task.has_objective.then(|| self.oriented(key[0])),
            key: Some(key),
            is_bare: false,
        })
    }

    /// A failure that needs no engine. One is still asked, briefly, for the count of solvable instances.
    fn reject(
        &mut self,
        kind: Kind,
        instance: &[i64],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        let briefly = budget.within(4 * EXTRA_TURN);
        Ok(Ruling {
            solvable: self.panel.is_solvable(instance, truth, briefly).decided()?,
            by: self.panel.credit(truth),
            ..Ruling::fault(kind)
        })
    }

    fn rule_on_claim(
        &mut self,
        instance: &[i64],
        pins: &[Pin],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        if let Some(vars) = self.view.witness(pins) {
            return match self.view.agrees(instance, &vars, pins) {
                true => self.rule_on_witness(instance, &vars, truth, budget),
                false => self.reject(Kind::Invalid, instance, truth, budget),
            };
        }
        let query = Query {
            instance,
            pins,
            goal: Goal::Best,
        };
        if let ([(node, value)], Some(objective)) = (pins, self.view.shape.objective)
            && *node == objective.value
        {
            return self.rule_on_objective(&query, *value, truth, budget);
        }
        // A text that leaves out some cells mostly means that they are unused.
        if let Some(vars) = self.view.padded_witness(instance, pins)
            && self.panel.oracle.ranker.rank(instance, &vars).is_some()
            && let ruling = self.rule_on_witness(instance, &vars, truth, budget)?
            && ruling.failure.is_none()
        {
            return Ok(ruling);
        }
        let mut by = truth.by;
        let Some(completed) = self.panel.ask(&query, &mut by, budget)? else {
            let ruling = self.reject(Kind::Invalid, instance, truth, budget)?;
            return Ok(Ruling { by, ..ruling });
        };
        truth.by = by;
        let ruling = self.rule_on_witness(instance, &completed.vars, truth, budget)?;
        Ok(Ruling {
            by: truth.by,
            ..ruling
        })
    }

    /// Any value but the optimum is wrong. `query` only tells whether some answer has it.
    fn rule_on_objective(
        &mut self,
        query: &Query,
        value: i64,
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        let got = self.oriented(value);
        let found = self.panel.find_best(query.instance, truth, budget);
        if found.is_err() && truth.rival.as_ref().is_some_and(|rival| rival.key[0] < got) {
            return found.decided().map(|_| beaten(Kind::Suboptimal));
        }
        found?;
        let invalid = Ruling {
            solvable: truth.solvable,
            by: truth.by,
            ..Ruling::fault(Kind::Invalid)
        };
        let Some(best) = &truth.best else {
            return Ok(invalid);
        };
        if got == best[0] {
            return self.rank(best, truth);
        }
        let limit = match self.may_fall_short && got > best[0] {
            true => budget,
            false => budget.within(2 * EXTRA_TURN),
        };
        let any = Query {
            goal: Goal::Any,
            ..*query
        };
        let is_reached = |panel: &mut Panel, limit| {
            let found = panel.ask(&any, &mut Deciders::default(), limit).decided();
            found.map(|found| found.map(|answer| answer.is_some()))
        };
        let mut reached = is_reached(&mut self.panel, limit.within(GLANCE))?;
        if reached.is_none() {
            let (oracle, briefly) = (&mut self.panel.oracle, limit.within(EXTRA_TURN / 4));
            let is_near = (truth.rival.as_ref()).is_some_and(|better| {
                better.key[0] < got
                    && reaches(&self.task, oracle, any.instance, better, got, briefly)
            });
            reached = if is_near {
                Some(true)
            } else {
                is_reached(&mut self.panel, limit)?
            };
        }
        match reached {
            Some(false) => Ok(invalid),
            None if got < best[0] => Ok(invalid),
            None if self.may_fall_short => Err(Error::undecided(
                "no engine found out whether some answer has the objective that it states",
            )),
            _ => self.rank(&[got], truth),
        }
    }

    #[inline]
    fn rule_on_witness(
        &mut self,
        instance: &[i64],
        vars: &[i64],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        let spare = self.spare_keys.pop().unwrap_or_default();
        let Some(key) = self.panel.oracle.ranker.rank_in(spare, instance, vars) else {
            return self.reject(Kind::Invalid, instance, truth, budget);
        };
        (self.panel).accept(instance, vars, key.is_empty(), truth, budget)?;
        if key.is_empty() {
            let is_cross_checked = truth.best.is_some();
            return Ok(Ruling {
                failure: None,
                solvable: Some(true),
                by: if is_cross_checked {
                    truth.by
                } else {
                    self.panel.credit(truth)
                },
                ratio: None,
            });
        }
        if truth.best.is_some() {
            return self.rank(&key, truth);
        }
        let mut valid = engine::Witness {
            vars: std::mem::take(&mut self.spare),
            key,
        };
        vars.clone_into(&mut valid.vars);
        let query = Query::new(instance, Goal::BetterThan(&valid));
        let asked = self.panel.ask(&query, &mut truth.by, budget);
        self.spare = valid.vars;
        let settled = match asked {
            Ok(None) => {
                truth.best = Some(valid.key);
                return self.rank(truth.best.as_deref().unwrap_or_default(), truth);
            }
            Ok(Some(better)) => {
                truth.offer(better);
                self.panel.find_best(instance, truth, budget)
            }
            Err(limit) => self.panel.salvage(instance, truth).and(Err(limit)),
        };
        if settled.is_ok() {
            return self.rank(&valid.key, truth);
        }
        // A better answer refutes a claim of "best" even when the optimum is unknown.
        let (vars, key) = (vars.to_vec(), valid.key.clone());
        truth.offer(engine::Witness { vars, key });
        match truth.rival.as_ref().filter(|rival| rival.key < valid.key) {
            Some(rival) => settled
                .decided()
                .map(|_| beaten(self.lapse(&valid.key, &rival.key))),
            None => settled.and_then(|()| self.rank(&valid.key, truth)),
        }
    }

    /// How an answer with this key falls short of a better one.
    fn lapse(&self, key: &[i64], better: &[i64]) -> Kind {
        match self.task.has_objective && key[0] != better[0] {
            true => Kind::Suboptimal,
            false => Kind::TieBreak,
        }
    }

    /// Rules on a valid answer's key, once the least key is known.
    #[inline]
    fn rank(&self, key: &[i64], truth: &Truth) -> Result<Ruling> {
        let is_best =
            (truth.best.as_deref()).is_some_and(|best| std::ptr::eq(best, key) || best == key);
        let is_unbeaten = |best: &&Vec<i64>| {
            (is_best || best[..] < *key)
                && truth.rival.as_ref().is_none_or(|rival| **best <= rival.key)
        };
        let best = truth.best.as_ref().filter(is_unbeaten).ok_or_else(|| {
            Error::contradiction("a valid answer beats the best one that an engine found")
        })?;
        Ok(Ruling {
            failure: (!is_best).then(|| self.lapse(key, best)),
            solvable: Some(true),
            by: truth.by,
            ratio: self.task.has_objective.then(|| Ratio {
                got: self.oriented(key[0]),
                best: self.oriented(best[0]),
            }),
        })
    }

    /// From an objective to the first element of a key, which is minimized, and back.
    fn oriented(&self, value: i64) -> i64 {
        match self.view.shape.objective {
            Some(objective) if objective.sense == Sense::Maximize => value.saturating_neg(),
            _ => value,
        }
    }

    /// Why a reply is wrong.
    pub fn explain(
        &mut self,
        instance: &[i64],
        reply: &Reply,
        ruling: Ruling,
        truth: &Truth,
    ) -> String {
        match (ruling.failure, ruling.ratio, &truth.rival) {
            (Some(Kind::Missed), ..) => "it says that there is no answer, but there is one".into(),
            (Some(Kind::Suboptimal), Some(Ratio { got, best }), _) => {
                format!("its objective is {got}, but {best} can be reached")
            }
            (Some(Kind::Suboptimal), None, Some(rival)) => {
                let better = self.oriented(rival.key[0]);
                format!("a better answer has the objective {better}; the optimum is not known")
            }
            (Some(Kind::TieBreak), _, Some(_)) if truth.best.is_none() => {
                "another answer is as good, and comes first lexicographically".into()
            }
            (Some(Kind::TieBreak), ..) => {
                "it is as good as the best answer, but another comes first lexicographically".into()
            }
            _ => self.view.flaw(instance, reply).unwrap_or_else(|| {
                match ruling.solvable {
                    Some(false) => "it claims an answer, but there is none",
                    _ => "no answer agrees with what it claims",
                }
                .into()
            }),
        }
    }

    /// For a solvable instance: unless there is an objective, it is one. Else an answer just one
    /// worse than the optimum must exist.
    pub fn is_close_call(&mut self, instance: &[i64], truth: &Truth, budget: Budget) -> bool {
        let (Some(best), true) = (&truth.best, self.task.has_objective) else {
            return true;
        };
        let query = Query {
            instance,
            pins: &[(self.task.key[0], best[0] + 1)],
            goal: Goal::Any,
        };
        let found = self.panel.ask(&query, &mut Deciders::default(), budget);
        matches!(found, Ok(Some(_)))
    }
}

/// A valid answer is known to be better, though not to be the best.
fn beaten(kind: Kind) -> Ruling {
    Ruling {
        solvable: Some(true),
        ..Ruling::fault(kind)
    }
}
