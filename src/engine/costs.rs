//! What each method has cost on one shape, and from that, whose turn it is.
//!
//! The *favorite* is the method with the least work per query, and gets the queries. Now and then
//! a rival gets a *trial*: the queries are its own until an allowance is used up. Allowances are
//! a small share of the work so far, and trials grow geometrically rarer, so they cost little
//! however long the run is. Nothing here reads a clock.

use std::time::Duration;

/// An allowance is the work so far over this.
const TRIAL_SHARE: u32 = 16;
/// A shorter trial would measure noise.
const SHORTEST_TRIAL: Duration = Duration::from_micros(200);
/// By how much the work grows between two trials of a method, at least and at most.
const TRIAL_SPACING: (f64, f64) = (4.0, 32.0);
/// The most for a method that learns, since a short trial shows only what it costs at first.
const LEARNER_SPACING: f64 = 6.0;
/// The cost of a method is about the mean of so many measurements.
const MEMORY: f64 = 4096.0;
/// A rival must be this much cheaper to become the favorite.
const MARGIN: f64 = 1.15;

/// What is known of a method before it is measured.
#[derive(Clone, Copy, Default)]
pub struct Guess {
    /// About what it costs to start.
    pub setup: Duration,
    /// The least that a query costs it.
    pub floor: Duration,
    /// Its queries get cheaper the more of them it has had.
    pub learns: bool,
}

#[derive(Clone, Copy, Default)]
struct Record {
    /// Seconds of work, and the queries that they decided.
    work: f64,
    queries: f64,
    /// The total work at which its next trial is due; `None` for never.
    due: Option<Duration>,
    guess: Guess,
}

impl Record {
    fn cost(&self) -> f64 {
        match self.queries > 0.0 {
            true => self.work / self.queries,
            false => f64::INFINITY,
        }
    }

    /// Keeps the cost, but lets it weigh as at most [`MEMORY`] measurements.
    fn fade(&mut self) {
        if self.queries > MEMORY {
            (self.work, self.queries) = (self.cost() * MEMORY, MEMORY);
        }
    }
}

#[derive(Clone, Copy)]
struct Trial {
    method: usize,
    left: Duration,
    /// An engine learns as it goes, so once this much is left, what went before fades.
    warm_at: Option<Duration>,
}

pub struct Costs {
    records: Vec<Record>,
    favorite: usize,
    trial: Option<Trial>,
    total: Duration,
}

impl Costs {
    /// The first method is the first favorite, and no rival is tried within its `head_start`.
    pub fn new(guesses: impl Iterator<Item = Guess>, head_start: Duration) -> Self {
        let record = |guess: Guess| Record {
            due: Some(head_start.max(guess.setup.max(SHORTEST_TRIAL) * (TRIAL_SHARE / 2))),
            guess,
            ..Record::default()
        };
        Self {
            records: guesses.map(record).collect(),
            favorite: 0,
            trial: None,
            total: Duration::ZERO,
        }
    }

    pub fn favorite(&self) -> usize {
        self.favorite
    }

    /// Work per query; `None` for a method that has decided none.
    pub fn cost(&self, method: usize) -> Option<Duration> {
        Duration::try_from_secs_f64(self.records[method].cost()).ok()
    }

    /// The rival that is to have the next query, if any is, and what is left of its allowance.
    pub fn trial(&mut self, eligible: impl Fn(usize) -> bool) -> Option<(usize, Duration)> {
        if self.trial.is_none() {
            let (cost, left) = (self.cost(self.favorite)?, self.total / TRIAL_SHARE);
            let is_due = |&method: &usize| {
                let record = &self.records[method];
                record.due.is_some_and(|due| due <= self.total)
                    && method != self.favorite
                    && (record.guess.floor..=left).contains(&cost)
                    && eligible(method)
            };
            let method = (0..self.records.len()).find(is_due)?;
            (self.records[method].work, self.records[method].queries) = (0.0, 0.0);
            let left = left.max(SHORTEST_TRIAL);
            self.trial = Some(Trial {
                method,
                left,
                warm_at: Some(left / 2),
            });
        }
        let trial = self.trial.filter(|trial| eligible(trial.method))?;
        Some((trial.method, trial.left))
    }

    /// Work that decided nothing, as starting an engine, or that was not measured but guessed.
    pub fn add_overhead(&mut self, work: Duration) {
        self.total += work;
    }

    /// A method has spent `work` on one query.
    pub fn record(&mut self, method: usize, work: Duration, decided: bool) {
        self.total += work;
        let record = &mut self.records[method];
        let trial = self.trial.as_mut().filter(|trial| trial.method == method);
        record.fade();
        let mut ends_trial = false;
        if let Some(trial) = trial {
            if trial.warm_at.take_if(|at| trial.left <= *at).is_some() {
                (record.work, record.queries) = (0.0, 0.0);
            }
            trial.left = trial.left.saturating_sub(work);
            // A trial that has had only a cold start says nothing yet.
            ends_trial = !decided || (trial.left.is_zero() && trial.warm_at.is_none());
        }
        record.work += work.as_secs_f64();
        record.queries += f64::from(u8::from(decided));
        if ends_trial {
            self.trial = None;
            self.postpone(method);
        }
        self.elect();
    }

    /// A method has spent `work` and has not finished starting. That says nothing of its queries.
    pub fn record_false_start(&mut self, method: usize, work: Duration) {
        self.total += work;
        self.trial.take_if(|trial| trial.method == method);
        self.records[method].due = Some(self.total.mul_f64(TRIAL_SPACING.0));
    }

    /// The method will never decide anything.
    pub fn retire(&mut self, method: usize) {
        self.records[method] = Record::default();
        self.trial.take_if(|trial| trial.method == method);
        self.elect();
    }

    /// The further behind a method is, the longer it waits for its next trial.
    fn postpone(&mut self, method: usize) {
        let behind = self.records[method].cost() / self.records[self.favorite].cost();
        let most = match self.records[method].guess.learns {
            true => LEARNER_SPACING,
            false => TRIAL_SPACING.1,
        };
        let spacing = behind.max(TRIAL_SPACING.0).min(most);
        self.records[method].due = Some(self.total.mul_f64(spacing));
    }

    fn elect(&mut self) {
        let cost = |method: usize| self.records[method].cost();
        let on_trial = self.trial.map(|trial| trial.method);
        let rivals = (0..self.records.len()).filter(|&method| Some(method) != on_trial);
        let best = rivals.min_by(|&a, &b| cost(a).total_cmp(&cost(b)));
        if let Some(best) = best.filter(|&best| cost(best) * MARGIN < cost(self.favorite)) {
            let former = std::mem::replace(&mut self.favorite, best);
            if self.records[former].due.is_some() {
                self.postpone(former);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The total microseconds for so many queries, and the last favorite, when `cost(method, count)`
    /// is what a method's query number `count` takes.
    fn simulate(guesses: &[Guess], queries: u64, cost: impl Fn(usize, u64) -> u64) -> (u64, usize) {
        let mut costs = Costs::new(guesses.iter().copied(), Duration::ZERO);
        let (mut counts, mut total) = (vec![0; guesses.len()], 0);
        let mut left = queries;
        while left > 0 {
            let trial = costs.trial(|_| true);
            let (method, limit) = trial.unwrap_or((costs.favorite(), Duration::MAX));
            let needed = Duration::from_micros(cost(method, counts[method]));
            let limit = limit.max(SHORTEST_TRIAL);
            costs.record(method, needed.min(limit), needed <= limit);
            total += needed.min(limit).as_micros() as u64;
            counts[method] += 1;
            left -= u64::from(needed <= limit);
        }
        (total, costs.favorite())
    }

    #[test]
    fn the_cheapest_method_is_found_wherever_it_stands_and_the_search_for_it_costs_little() {
        for cheapest in 0..4 {
            let cost = |method, _| match method == cheapest {
                true => 5,
                false => [40, 15, 100_000, 900][method],
            };
            let (total, favorite) = simulate(&[Guess::default(); 4], 200_000, cost);
            assert_eq!(favorite, cheapest);
            assert!(total < 1_200_000, "{total} with method {cheapest}");
        }
    }

    #[test]
    fn a_method_that_learns_wins_a_later_trial() {
        let cost = |method, count| match (method, count) {
            (0, _) => 10,
            (_, ..500) => 35,
            _ => 1,
        };
        assert_eq!(simulate(&[Guess::default(); 2], 300_000, cost).1, 1);
    }

    #[test]
    fn a_learner_that_was_cut_off_in_its_first_query_is_soon_tried_again() {
        let cost = |method, count| match (method, count) {
            (0, _) => 20,
            (_, 0) => 1_000_000,
            _ => 1,
        };
        let guess = Guess {
            setup: Duration::from_millis(10),
            learns: true,
            ..Guess::default()
        };
        let (total, favorite) = simulate(&[Guess::default(), guess], 100_000, cost);
        // The favorite alone would take 2,000,000.
        assert!(favorite == 1 && total < 700_000, "{total}");
    }

    #[test]
    fn a_favorite_that_turns_slow_is_replaced() {
        let cost = |method, count| match (method, count) {
            (0, ..5000) => 2,
            (0, _) => 500,
            _ => 20,
        };
        let (total, favorite) = simulate(&[Guess::default(); 2], 10_000, cost);
        // The best is 110,000, and the old figure takes a memory's worth of queries to outweigh.
        assert!(
            favorite == 1 && total < 110_000 + 25 * MEMORY as u64,
            "{total}"
        );
    }
}
