//! A MiniZinc rule as a candidate. It is compiled once per shape and run by the evaluator. It
//! fails if any of its free choices does, so their outcomes are listed, or searched by an engine.

use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use super::reply::{Kind, Reply};
use super::subject::{
    Attempt, Care, Choices, Definition, Response, Runner, Setup, Speed, Subject, refill,
};
use crate::budget::Budget;
use crate::engine::{Goal, Oracle, Query};
use crate::error::{Error, Result};
use crate::ir::{BatchEvaluator, Evaluator, Outcomes, Point, RuleFailure, RuleShape, Shape};
use crate::lang::{Binding, Lowered, Rule};
use crate::source::Source;
use crate::space::{Case, ShapeCache};

/// Up to this many ways to choose are simply all tried.
const FEW_CHOICES: u64 = 8;
/// The same where a sample will not do. Listing the outcomes may take as many steps.
const MANY_CHOICES: u64 = 4096;
/// Where it will, listing them may take so many steps for each value of a choice, and in all.
const QUICK_STEPS: (u64, u64) = (8, 1024);
const MAX_RATED_CHOICES: u64 = 1 << 20;
const SAMPLED_CHOICES: usize = 6;
/// Evaluated at a time.
const MOST_POINTS: usize = 256;

/// A rule, with a value for each parameter of its family.
pub struct Member {
    pub rule: Arc<Rule>,
    pub parameters: Vec<i64>,
    pub source: Source,
}

impl Subject for Member {
    fn speed(&self) -> Speed {
        Speed::Interpreted
    }

    fn start<'a>(&'a self, setup: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(RuleRunner {
            member: self,
            setup,
            shapes: ShapeCache::default(),
            picks: Vec::new(),
        })
    }

    fn digest(&self) -> Result<String> {
        Ok(format!("{:x}", Sha256::digest(&self.source.text)))
    }

    fn definition(&self) -> Definition<'_> {
        Definition::Rule {
            rule: &self.rule,
            parameters: &self.parameters,
            source: &self.source,
        }
    }
}

struct RuleRunner<'a> {
    member: &'a Member,
    setup: Setup<'a>,
    shapes: ShapeCache<Compiled>,
    picks: Vec<i64>,
}

impl RuleRunner<'_> {
    #[inline]
    fn compiled(&mut self, case: Case, budget: Budget) -> Result<&mut Compiled> {
        let (setup, member) = (self.setup, self.member);
        (self.shapes).get(case, &|inputs| Compiled::new(setup, member, inputs, budget))
    }
}

impl Runner for RuleRunner<'_> {
    fn respond(
        &mut self,
        cases: &[Case],
        care: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        if !self.picks.is_empty() {
            let picks = self.picks.clone();
            responses.push(
                self.compiled(cases[0], budget)?
                    .respond_with(cases[0].cells, &picks),
            );
            return Ok(());
        }
        let mut rest = cases;
        while let Some(&first) = rest.first() {
            self.compiled(first, budget)?;
            let alike = rest.iter().take_while(|&&case| self.shapes.is_latest(case));
            let run;
            (run, rest) = rest.split_at(alike.count());
            (self.compiled(first, budget)?).respond_to_all(run, care, budget, responses)?;
        }
        Ok(())
    }

    fn spares(&mut self) -> Option<&mut Vec<Vec<i64>>> {
        Some(&mut self.shapes.latest()?.spares)
    }

    fn pick(&mut self, picks: &[i64]) {
        self.picks = picks.to_vec();
    }

    fn describe(&mut self, case: Case, choices: &[i64], budget: Budget) -> Option<Value> {
        Some(
            self.compiled(case, budget)
                .ok()?
                .describe(case.cells, choices),
        )
    }
}

/// A rule on the instances of one shape.
struct Compiled {
    rule: RuleShape,
    evaluator: Evaluator,
    /// These two are made when first needed; `None` within for a large rule.
    batch: Option<Option<BatchEvaluator>>,
    outcomes: Option<Option<Outcomes>>,
    spares: Vec<Vec<i64>>,
    combinations: u64,
    quick_steps: u64,
    /// The model, until the query for a failing choice is first needed.
    model: Option<Shape>,
    failure: Option<Oracle>,
}

impl Compiled {
    fn new(
        setup: Setup,
        member: &Member,
        inputs: &[Binding],
        budget: Budget,
    ) -> Result<Lowered<Self>> {
        let model = &setup.problem.model;
        let rule = match model.lower_rule(&member.rule, &member.parameters, inputs, budget)? {
            Lowered::Done(rule) => rule,
            Lowered::NeedsBound(inputs) => return Ok(Lowered::NeedsBound(inputs)),
        };
        let sizes = rule.graph.vars().iter().map(|var| var.1.size());
        let values = sizes.clone().fold(0, u64::saturating_add);
        let combinations = sizes.fold(1, u64::saturating_mul);
        // The query looks for a choice that is beaten, which otherwise need not be a failure.
        let searches = combinations > FEW_CHOICES && setup.asks_for_best();
        let model = searches.then(|| model.lower(inputs, budget));
        let model = match model.transpose()? {
            Some(Lowered::NeedsBound(inputs)) => return Ok(Lowered::NeedsBound(inputs)),
            Some(Lowered::Done(shape)) => Some(shape),
            None => None,
        };
        let choices = rule.choices.iter().flat_map(|choice| &choice.cells);
        let checks = rule.soundness.iter().map(|check| check.holds);
        let shown = choices.chain(&rule.answer).copied();
        Ok(Lowered::Done(Self {
            evaluator: Evaluator::new(&rule.graph, shown.chain(checks).chain([rule.impossible])),
            quick_steps: values.saturating_mul(QUICK_STEPS.0).min(QUICK_STEPS.1),
            batch: None,
            outcomes: None,
            spares: Vec::new(),
            rule,
            combinations,
            model,
            failure: None,
        }))
    }

    fn respond_to_all(
        &mut self,
        cases: &[Case],
        care: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        if self.rule.graph.vars().is_empty() {
            let points = cases.iter().map(|case| (case.cells, &[][..]));
            let mut add = |reply| responses.push(Response::of(reply));
            self.replies(&points.collect_vec(), &mut add);
            return Ok(());
        }
        for case in cases {
            responses.push(self.respond(case.cells, care, budget)?);
        }
        Ok(())
    }

    fn respond(&mut self, instance: &[i64], care: Care, budget: Budget) -> Result<Response> {
        let (trials, choices) = self.trials(instance, care, budget)?;
        let mut attempts = SmallVec::<[Attempt; 1]>::new();
        let points = trials.iter().map(|choices| (instance, &choices[..]));
        let mut tried = trials.iter();
        self.replies(&points.collect_vec(), &mut |reply| {
            if let Some(choices) = tried.next()
                && attempts.last().is_none_or(|last| last.reply != reply)
            {
                let choices = choices.clone();
                attempts.push(Attempt { reply, choices });
            }
        });
        Ok(Response {
            attempts,
            choices,
            counts: [0; 2],
            run: None,
        })
    }

    fn respond_with(&mut self, instance: &[i64], picks: &[i64]) -> Response {
        let mut choices = least_choices(&self.rule);
        for ((choice, var), &pick) in choices.iter_mut().zip(self.rule.graph.vars()).zip(picks) {
            *choice = var.1.nearest(pick).unwrap_or(*choice);
        }
        let mut response = Response::of(self.reply(instance, &choices));
        (response.attempts[0].choices, response.choices) = (choices, Choices::Sample);
        response
    }

    /// The reply at each point in turn: an instance, and the free choices.
    fn replies(&mut self, points: &[Point], take: &mut dyn FnMut(Reply)) {
        for points in points.chunks(MOST_POINTS) {
            let rule = &self.rule;
            let start = || {
                let checks = rule.soundness.iter().map(|check| check.holds);
                let shown = [&[rule.impossible], &rule.answer[..]].concat();
                BatchEvaluator::new(&rule.graph, checks.collect(), shown)
            };
            let is_batch = points.len() >= BatchEvaluator::FEWEST_POINTS
                && (self.batch.get_or_insert_with(start).as_mut())
                    .map(|batch| batch.run(points))
                    .is_some();
            for (place, point) in points.iter().enumerate() {
                let batch = self.batch.iter().flatten().find(|_| is_batch);
                take(match batch.and_then(|batch| batch.shown(place)) {
                    Some([0, answer @ ..]) => {
                        Reply::Answer(refill(&mut self.spares, answer.iter().copied()))
                    }
                    Some(_) => Reply::Impossible,
                    None => self.reply(point.0, point.1),
                });
            }
        }
    }

    fn reply(&mut self, instance: &[i64], choices: &[i64]) -> Reply {
        let (rule, values) = (&self.rule, self.evaluator.run(instance, choices));
        match rule
            .soundness
            .iter()
            .find(|check| !values.holds(check.holds))
        {
            Some(check) => Reply::Fault(Kind::Crash, format!("the rule crashes: {}", check.label)),
            None if values.holds(rule.impossible) => Reply::Impossible,
            None => {
                let cells = rule.answer.iter().map(|&cell| values.value(cell));
                Reply::Answer(refill(&mut self.spares, cells))
            }
        }
    }

    /// Choices that lead to each reply that the rule can give, if so many steps find them all.
    fn outcomes(&mut self, instance: &[i64], steps: u64) -> Option<Vec<Vec<i64>>> {
        let rule = &self.rule;
        let outcomes = self.outcomes.get_or_insert_with(|| {
            let checks = rule.soundness.iter().map(|check| check.holds);
            let roots = checks
                .chain([rule.impossible])
                .chain(rule.answer.iter().copied());
            Outcomes::new(&rule.graph, &roots.collect_vec())
        });
        outcomes.as_mut()?.settings(instance, steps)
    }

    /// The choices to judge the rule by.
    fn trials(
        &mut self,
        instance: &[i64],
        care: Care,
        budget: Budget,
    ) -> Result<(Vec<Vec<i64>>, Choices)> {
        let (searches, most) = match care {
            Care::Least | Care::Consulted { .. } => {
                return Ok((vec![least_choices(&self.rule)], Choices::Sample));
            }
            Care::Quick => (false, FEW_CHOICES),
            Care::Ratio => (false, MAX_RATED_CHOICES),
            Care::Thorough | Care::Alone | Care::Together => (true, MANY_CHOICES),
        };
        let steps = if care == Care::Quick {
            self.quick_steps
        } else {
            most
        };
        if self.combinations > FEW_CHOICES
            && let Some(all) = self.outcomes(instance, steps)
        {
            return Ok((all, Choices::All));
        }
        if let Some(model) = self.model.take_if(|_| searches) {
            let failure = RuleFailure::new(&model, &self.rule);
            self.failure = failure.map(|failure| Oracle::new(failure.task.into(), false));
        }
        let vars = self.rule.graph.vars();
        if let Some(oracle) = self.failure.as_mut().filter(|_| searches) {
            let found = oracle.ask(&Query::new(instance, Goal::Any), budget)?.answer;
            let fails = found.is_some();
            let choices = found.map_or_else(
                || least_choices(&self.rule),
                |answer| answer.vars[..vars.len()].to_vec(),
            );
            return Ok((vec![choices], Choices::Searched { fails }));
        }
        if self.combinations <= most {
            let all = (vars.iter().map(|var| var.1.values())).multi_cartesian_product();
            return Ok((all.collect(), Choices::All));
        }
        if care == Care::Ratio {
            return Err(Error::undecided("the rule has too many choices to try"));
        }
        // Seeded by the instance, so that a failure comes back whenever it is tried again.
        let seed = rustc_hash::FxBuildHasher.hash_one(instance);
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut draw = || {
            let value =
                |var: &(_, crate::ir::Domain)| var.1.nth(random.random_range(0..var.1.size()));
            vars.iter().filter_map(value).collect()
        };
        let sample = (0..SAMPLED_CHOICES).map(|_| draw()).collect();
        Ok((sample, Choices::Sample))
    }

    /// Each free variable of the rule by name, with arrays nested as in JSON instances.
    fn describe(&mut self, instance: &[i64], choices: &[i64]) -> Value {
        let values = self.evaluator.run(instance, choices);
        let named = self.rule.choices.iter().map(|choice| {
            let cells = choice.cells.iter();
            let mut level = cells
                .map(|&cell| Value::from(values.value(cell)))
                .collect_vec();
            for dim in choice.dims.iter().chain(&choice.universe).rev() {
                level = level.chunks(dim.len().max(1)).map(Value::from).collect();
            }
            let value = level.pop().unwrap_or_else(|| Value::Array(Vec::new()));
            (choice.name.clone(), value)
        });
        Value::Object(named.collect::<Map<_, _>>())
    }
}

fn least_choices(rule: &RuleShape) -> Vec<i64> {
    let graph = &rule.graph;
    graph
        .vars()
        .iter()
        .map(|var| graph.bounds(var.0).low)
        .collect()
}
