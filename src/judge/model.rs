//! The model as a judge. It is lowered once per shape, and only for a reply that needs it.

use std::time::Duration;

use itertools::Itertools;

use super::contract::Judge;
use super::panel::Truth;
use super::ruling::{Deciders, Judgement, Ruling};
use super::shape::{Gist, ShapeJudge};
use crate::budget::Budget;
use crate::candidate::{Reply, Response, Setup};
use crate::error::{Decided, Error, Result};
use crate::ir::Shape;
use crate::lang::Lowered;
use crate::problem::{Answer, Statement};
use crate::settings::Coverage;
use crate::space::{Case, Instance, ShapeCache};

/// A block with this many instances, swept whole, pays for a decision diagram.
const LARGE_SWEEP: u128 = 2048;
/// A fault needs no engine. One is still asked, for this long, for the count of solvable instances.
const FAULT_WORK: Duration = Duration::from_millis(500);
/// An answer that is beaten within this much work fails then, without the wait for the optimum.
const REFUTING_WORK: Duration = Duration::from_secs(1);

pub struct ModelJudge<'a> {
    setup: Setup<'a>,
    shapes: ShapeCache<ShapeJudge>,
    /// For each of the current cases.
    truths: Vec<Truth>,
    is_sweep: bool,
}

impl<'a> ModelJudge<'a> {
    pub fn new(setup: Setup<'a>) -> Self {
        Self {
            setup,
            shapes: ShapeCache::default(),
            truths: vec![Truth::default()],
            is_sweep: false,
        }
    }

    /// The judge of the case's shape, and what is known of the case at `index`.
    #[inline(always)]
    fn open(
        &mut self,
        case: Case,
        index: usize,
        budget: Budget,
    ) -> Result<(&mut ShapeJudge, &mut Truth)> {
        let (setup, is_sweep) = (&self.setup, self.is_sweep);
        let judge = self.shapes.get(case, &|inputs| {
            Ok(match setup.problem.model.lower(inputs, budget)? {
                Lowered::NeedsBound(inputs) => Lowered::NeedsBound(inputs),
                Lowered::Done(shape) => {
                    let block = case.block;
                    let is_long_sweep = is_sweep
                        && (LARGE_SWEEP..1 << 50).contains(&block.instance_count())
                        && shape.graph.input_nodes().len() == block.free_cells().count();
                    let required = &setup.settings.oracles;
                    let mut judge = ShapeJudge::new(shape, required, is_long_sweep);
                    judge.may_fall_short = !setup.asks_for_best();
                    Lowered::Done(judge)
                }
            })
        })?;
        judge.check_model(case.cells)?;
        Ok((judge, &mut self.truths[index]))
    }

    #[inline(always)]
    fn rule(&mut self, case: Case, index: usize, reply: &Reply, budget: Budget) -> Result<Ruling> {
        let settings = self.setup.settings;
        let needs_no_ratio = !self.is_sweep && !settings.keep_going && self.setup.asks_for_best();
        let (judge, truth) = self.open(case, index, budget)?;
        if settings.cross_check && truth.solvable.is_none() {
            let is_swept = settings.coverage == Coverage::Exhaustive;
            let swept = if is_swept {
                case.block.instance_count()
            } else {
                1
            };
            // A candidate's own answer is a second opinion.
            let opinions = if *reply == Reply::Abstains { 2 } else { 1 };
            *truth = (judge.panel).cross_check(case.cells, swept, opinions, budget)?;
        }
        if needs_no_ratio
            && budget
                .remaining()
                .is_none_or(|left| left > 2 * REFUTING_WORK)
        {
            let first = budget.within(REFUTING_WORK);
            match judge.rule(case.cells, reply, truth, first) {
                Err(limit) if limit.is_limit() && first.is_spent() => {}
                ruled => return ruled,
            }
        }
        judge.rule(case.cells, reply, truth, budget)
    }

    /// The model, lowered for this instance.
    pub fn shape(&mut self, case: Case, budget: Budget) -> Result<&Shape> {
        Ok(&self.open(case, 0, budget)?.0.view.shape)
    }

    /// A best answer, or `None` when there is none, and who found it.
    pub fn best_answer(
        &mut self,
        case: Case,
        budget: Budget,
    ) -> Result<(Option<Answer>, Deciders)> {
        self.open(case, 0, budget)?
            .0
            .best_answer(case.cells, budget)
    }

    /// What a reply amounts to, without any engine. One that shows no answer needs no lowering.
    pub(super) fn gist(&mut self, case: Case, reply: &Reply, budget: Budget) -> Result<Gist> {
        let is_objective = |statement: &Statement| matches!(statement, Statement::Objective(_));
        let is_bare =
            matches!(reply, Reply::Claim(statements) if statements.iter().all(is_objective));
        let stated = Gist::Possible {
            key: None,
            objective: reply.objective(),
            is_bare,
        };
        Ok(match reply {
            Reply::Impossible => Gist::Impossible,
            _ if is_bare => stated,
            _ => {
                let opened = self.open(case, 0, budget);
                let judged = opened
                    .within_limits()?
                    .and_then(|opened| opened.0.gist(case.cells, reply));
                judged.unwrap_or(stated)
            }
        })
    }

    /// What a reply shows of an answer, as far as that can be had without solving.
    pub fn shown(&mut self, case: Case, reply: &Reply, budget: Budget) -> Result<Option<Answer>> {
        Ok(match reply {
            Reply::Impossible => None,
            _ => Some((self.open(case, 0, budget)?.0.view).present_reply(case.cells, reply)),
        })
    }
}

impl Judge for ModelJudge<'_> {
    fn begin(&mut self, cases: usize, is_sweep: bool) {
        let keys = self.truths.drain(..).filter_map(|truth| truth.best);
        match self.shapes.latest().filter(|_| is_sweep) {
            Some(judge) => {
                judge.spare_keys.clear();
                judge.spare_keys.extend(keys);
            }
            None => drop(keys),
        }
        self.truths.resize(cases.max(1), Truth::default());
        self.is_sweep = is_sweep;
    }

    fn foresee(&mut self, cases: &[Case], responses: &[Response]) {
        let mut answers = Vec::with_capacity(cases.len());
        for (&case, response) in cases.iter().zip(responses) {
            for attempt in &response.attempts {
                if let Reply::Answer(vars) = &attempt.reply
                    && self.shapes.is_latest(case)
                {
                    answers.push((case.cells, &vars[..]));
                }
            }
        }
        if let Some(judge) = self.shapes.latest() {
            judge.panel.oracle.ranker.foresee(answers);
        }
    }

    fn judge(
        &mut self,
        cases: &[Case],
        index: usize,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Judgement> {
        if let Reply::Words(_) = reply {
            let why = "the formula for the output is too costly to evaluate";
            return Judgement::of(Err(Error::undecided(why)));
        }
        let Some((kind, _)) = reply.fault() else {
            return Judgement::of(self.rule(cases[index], index, reply, budget));
        };
        // A crash is a failure even on an instance that cannot be lowered.
        let ruled = self.rule(cases[index], index, reply, budget.within(FAULT_WORK));
        let ruling = Judgement::of(ruled)?.ruling();
        Ok(Judgement::Ruled(ruling.unwrap_or(Ruling::fault(kind))))
    }

    fn explain(&mut self, cases: &[Case], index: usize, reply: &Reply, ruling: Ruling) -> String {
        if let Some((_, why)) = reply.fault() {
            return why.to_owned();
        }
        match self.open(cases[index], index, self.setup.settings.budget) {
            Ok((judge, truth)) => judge.explain(cases[index].cells, reply, ruling, truth),
            Err(error) => error.to_string(),
        }
    }

    fn print(&mut self, case: Case, reply: &Reply) -> String {
        let Setup {
            problem,
            format,
            settings,
        } = self.setup;
        match reply {
            Reply::Words(run) => return run.output.clone(),
            _ if reply.fault().is_some() => return String::new(),
            _ => {}
        }
        let Ok(answer) = self.shown(case, reply, settings.budget) else {
            return String::new();
        };
        let printed = problem.write_output(format, &case.fields(), answer.as_ref());
        printed.unwrap_or_else(|_| {
            let objective = answer.iter().filter_map(|answer| answer.objective);
            let fields = answer.iter().flat_map(|answer| &answer.variables).flatten();
            let lines = (objective.map(|value| value.to_string()))
                .chain(fields.map(|field| field.cells.iter().join(" ")));
            match lines.map(|line| line + "\n").collect::<String>() {
                bare if bare.is_empty() => "(an answer exists)\n".to_owned(),
                bare => bare,
            }
        })
    }

    fn right_output(&mut self, cases: &[Instance], budget: Budget) -> Result<String> {
        let Setup {
            problem, format, ..
        } = self.setup;
        let print = |(case, instance): (usize, &Instance)| {
            let fields = instance.fields();
            let alone = Instance::alone(&problem.model, &fields);
            let (best, _) = Self::new(self.setup).best_answer(Case::of(&alone), budget)?;
            problem.write_case_output(format, case, &fields, best.as_ref(), budget)
        };
        (1..).zip(cases).map(print).collect()
    }

    fn better_output(&mut self, cases: &[Case], index: usize) -> Option<String> {
        let truth = Some(&self.truths[index]).filter(|truth| truth.best.is_none())?;
        let rival = Reply::Answer(truth.rival.as_ref()?.vars.clone());
        Some(self.print(cases[index], &rival))
    }

    fn conflict(&self, one: &Reply, other: &Reply) -> Option<String> {
        match (one.objective(), other.objective()) {
            (Some(one), Some(other)) if one != other => {
                Some(format!("the objective is {one} or {other}"))
            }
            _ => ((*one == Reply::Impossible) != (*other == Reply::Impossible))
                .then(|| "only one says that there is an answer".to_owned()),
        }
    }

    fn is_close_call(&mut self, cases: &[Case], index: usize, budget: Budget) -> bool {
        self.truths[index].solvable == Some(true)
            && (self.open(cases[index], index, budget))
                .is_ok_and(|(judge, truth)| judge.is_close_call(cases[index].cells, truth, budget))
    }
}
