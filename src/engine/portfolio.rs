//! Decides which engine gets a query about one shape.
//!
//! The method that has been cheapest so far gets it (see `costs.rs`). If that one does not finish
//! in its turn, the methods race: they take turns that grow geometrically, so that the total is
//! within a constant factor of what the best one needs (Gomes and Selman, "Algorithm portfolios",
//! 2001). Turns are amounts of work, so the machine's load changes neither them nor the choice.

use std::rc::Rc;
use std::time::Duration;

use itertools::Itertools;

use super::contract::{Engine, Goal, Query, Search, Stop};
use super::costs::{Costs, Guess};
use super::kind::EngineKind;
use super::roster::{self, Method};
use crate::budget::Budget;
use crate::ir::Task;

/// The first turn of a race: so much, and so much more for each node and operand of the task.
const FIRST_TURN: (Duration, Duration) = (Duration::from_millis(10), Duration::from_micros(4));
/// Each round of a race has turns this many times as long as the last.
const GROWTH: u32 = 4;
/// The favorite's first turn is at least so many times its usual cost.
const SLACK: u32 = 16;
/// Starting may take so many turns, since it is not repeated once it succeeds.
const STARTING_TURNS: u32 = 3;
/// Cheap queries are measured about once in this much work.
const MEASURING_INTERVAL: Duration = Duration::from_micros(32);

struct Entrant {
    method: Method,
    /// The engine once it is started, or why it refuses the task.
    engine: Option<Result<Box<dyn Engine>, String>>,
    /// How many queries it has decided.
    wins: u32,
    /// Whether it has decided one since [`Portfolio::relied_on`] was last asked.
    is_relied_on: bool,
}

pub struct Portfolio {
    task: Rc<Task>,
    entrants: Vec<Entrant>,
    costs: Costs,
    /// How many queries the favorite may still take before one is measured.
    unmeasured: u32,
    /// The answers that engines had when their turns at the latest query ended, unchecked.
    pub unproved: Vec<(EngineKind, Vec<i64>)>,
}

impl Portfolio {
    pub fn new(task: Rc<Task>, sweep: bool) -> Self {
        let methods = roster::methods(&task, sweep);
        let size = u32::try_from(task.graph.size()).unwrap_or(u32::MAX);
        let entrant = |&method| Entrant {
            method,
            engine: None,
            wins: 0,
            is_relied_on: false,
        };
        Self {
            costs: Costs::new(
                methods.iter().map(|one| Guess {
                    setup: one.setup * size,
                    floor: one.floor,
                    learns: one.kind == EngineKind::Sat,
                }),
                methods[0].head_start,
            ),
            entrants: methods.iter().map(entrant).collect(),
            task,
            unmeasured: 0,
            unproved: Vec::new(),
        }
    }

    /// Whether the engine is the favorite, or has decided a query since the last call.
    pub fn relied_on(&mut self, kind: EngineKind) -> bool {
        let favorite = &self.entrants[self.costs.favorite()];
        let mut is_relied_on = favorite.method.kind == kind && favorite.wins > 0;
        for entrant in self
            .entrants
            .iter_mut()
            .filter(|one| one.method.kind == kind)
        {
            is_relied_on |= std::mem::take(&mut entrant.is_relied_on);
        }
        is_relied_on
    }

    /// The favorite, if it knows at once that the instance has no answer.
    #[inline]
    pub fn refutes(&mut self, instance: &[i64]) -> Option<EngineKind> {
        let favorite = &mut self.entrants[self.costs.favorite()];
        let (Some(Ok(engine)), 1..) = (&mut favorite.engine, self.unmeasured) else {
            return None;
        };
        let Some(Ok(None)) = engine.look_up(&Query::new(instance, Goal::Any)) else {
            return None;
        };
        self.unmeasured -= 1;
        Some(favorite.method.kind)
    }

    /// Puts the query to the `required` engine, or else to any, and says which one decided it.
    #[inline(always)]
    pub fn ask(
        &mut self,
        query: &Query,
        required: Option<EngineKind>,
        budget: Budget,
    ) -> Result<(Option<Vec<i64>>, EngineKind), Stop> {
        let favorite = &mut self.entrants[self.costs.favorite()];
        let kind = favorite.method.kind;
        if self.unmeasured > 0 && required.is_none_or(|required| required == kind) {
            self.unmeasured -= 1;
            if let Some(Ok(engine)) = &mut favorite.engine
                && let Some(found) = engine.look_up(query)
            {
                return Ok((found?, kind));
            }
        }
        self.ask_measured(query, required, budget)
    }

    fn ask_measured(
        &mut self,
        query: &Query,
        required: Option<EngineKind>,
        budget: Budget,
    ) -> Result<(Option<Vec<i64>>, EngineKind), Stop> {
        self.unproved.clear();
        let entrants = &self.entrants;
        let eligible =
            |place: usize| required.is_none_or(|kind| entrants[place].method.kind == kind);
        let is_typical = !query.is_pinned() && self.unmeasured == 0;
        let favorite = self.costs.favorite();
        let leads = eligible(favorite);
        if let Some((place, left)) = is_typical.then(|| self.costs.trial(eligible)).flatten() {
            let usual = self.costs.cost(favorite).unwrap_or_default();
            match self.turn(place, query, true, budget, Some(left + usual * 2)) {
                Err(Stop::Limit(_) | Stop::Refusal(_)) => {}
                found => return Ok((found?, self.entrants[place].method.kind)),
            }
        }
        if !leads || self.entrants[favorite].wins == 0 {
            return self.race(query, required, None, budget);
        }
        let usual = self.costs.cost(favorite).unwrap_or_default();
        let turn = self.first_turn().max(usual * SLACK);
        let outcome = self.turn(favorite, query, is_typical, budget, Some(turn));
        if is_typical && self.costs.favorite() == favorite {
            self.unmeasured = MEASURING_INTERVAL.div_duration_f64(usual).min(256.0) as u32;
            self.costs.add_overhead(usual * self.unmeasured);
        }
        match outcome {
            Err(stop @ (Stop::Limit(_) | Stop::Refusal(_))) => {
                self.unmeasured = 0;
                self.race(query, required, Some((favorite, turn, stop)), budget)
            }
            found => Ok((found?, self.entrants[favorite].method.kind)),
        }
    }

    pub fn first_turn(&self) -> Duration {
        FIRST_TURN.0 + FIRST_TURN.1 * u32::try_from(self.task.graph.size()).unwrap_or(u32::MAX)
    }

    /// `opening` is the favorite, the turn that it has already had, and how that ended.
    fn race(
        &mut self,
        query: &Query,
        required: Option<EngineKind>,
        mut opening: Option<(usize, Duration, Stop)>,
        budget: Budget,
    ) -> Result<(Option<Vec<i64>>, EngineKind), Stop> {
        let leader = opening.as_ref().map(|opening| opening.0);
        let method = |place: &usize| self.entrants[*place].method;
        let mut running = (0..self.entrants.len())
            .filter(|place| required.is_none_or(|kind| method(place).kind == kind))
            .sorted_by_key(|&place| Some(place) != leader)
            .collect_vec();
        if running.iter().any(|place| method(place).share > 0) {
            running.retain(|place| Some(*place) == leader || method(place).share > 0);
        }
        let mut full = opening.as_ref().map_or(self.first_turn(), |had| had.1);
        let mut refusals = Vec::new();
        while !running.is_empty() {
            for place in running.clone() {
                let Entrant { method, wins, .. } = self.entrants[place];
                // A method that has decided far fewer queries than another gets shorter turns.
                let most = running.iter().map(|&other| self.entrants[other].wins).max();
                let handicap =
                    ((most.unwrap_or(0).saturating_add(1)) / wins.saturating_add(1)).min(8);
                let share = if Some(place) == leader {
                    16
                } else {
                    method.share
                };
                let turn = (running.len() > 1).then(|| full / 16 * share / handicap);
                let outcome = match opening.take() {
                    Some((.., stop)) => Err(stop),
                    None => self.turn(place, query, !query.is_pinned(), budget, turn),
                };
                match outcome {
                    Err(Stop::Limit(_)) if budget.is_spent() => return Err(Stop::Limit(None)),
                    Err(Stop::Limit(_)) => {}
                    Err(Stop::Refusal(why)) => {
                        running.retain(|&other| other != place);
                        refusals.push(why);
                    }
                    found => return Ok((found?, method.kind)),
                }
            }
            full = full.saturating_mul(GROWTH);
        }
        Err(Stop::Refusal(refusals.iter().unique().join("; ")))
    }

    /// Starts the method if need be, and lets it search for at most `length`.
    fn turn(
        &mut self,
        place: usize,
        query: &Query,
        measure: bool,
        budget: Budget,
        length: Option<Duration>,
    ) -> Search {
        let slice = |times: u32| {
            length.map_or(budget, |length| budget.within(length.saturating_mul(times)))
        };
        let entrant = &mut self.entrants[place];
        if entrant.engine.is_none() {
            let before = budget.work();
            let started = (entrant.method.start)(&self.task, slice(STARTING_TURNS));
            let work = budget.work().saturating_sub(before);
            entrant.engine = Some(match started {
                Ok(engine) => Ok(engine),
                Err(Stop::Refusal(why)) => Err(why),
                Err(stop) => {
                    self.costs.record_false_start(place, work);
                    return Err(stop);
                }
            });
            self.costs.add_overhead(work);
        }
        let engine = match entrant.engine.as_mut().expect("it has been started") {
            Ok(engine) => engine,
            Err(why) => {
                self.costs.retire(place);
                return Err(Stop::Refusal(why.clone()));
            }
        };
        let slice = slice(1);
        let before = measure.then(|| budget.work());
        let mut found = engine.search(query, slice);
        if let Some(before) = before {
            let work = budget.work().saturating_sub(before);
            self.costs.record(place, work, found.is_ok());
        }
        entrant.wins = entrant.wins.saturating_add(found.is_ok().into());
        entrant.is_relied_on |= found.is_ok() && !matches!(query.goal, Goal::Confirm(_));
        if let Err(Stop::Limit(so_far)) = &mut found {
            let kind = entrant.method.kind;
            self.unproved.extend(so_far.take().map(|vars| (kind, vars)));
        }
        found
    }
}
