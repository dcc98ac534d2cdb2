//! From a run's counts to what is reported: verdicts, rates and means.

use std::collections::BTreeMap;
use std::str::FromStr;

use itertools::Itertools;
use serde::Serialize;

use super::rate::{Rate, mean_interval};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::Ratio;
use crate::order::Ordered;
use crate::pipeline::{Outcome, Tally, Verdict};
use crate::runs::{Header, Method, Results, Shard, Size};
use crate::space::Scope;

pub struct Findings {
    pub header: Header,
    pub entries: Vec<Entry>,
}

/// One candidate.
pub struct Entry {
    pub outcome: Outcome,
    pub parameters: Vec<(String, String)>,
    pub rows: Vec<Row>,
}

/// One candidate at one size.
#[derive(Serialize)]
pub struct Row {
    pub size: String,
    pub method: Method,
    /// All that the method calls for was judged in full.
    pub complete: bool,
    pub checked: u64,
    pub solvable: u64,
    pub undecided: u64,
    pub failures: u64,
    pub failures_on_solvable: u64,
    pub kinds: BTreeMap<&'static str, u64>,
    pub failure_rate: Option<Rate>,
    pub failure_rate_on_solvable: Option<Rate>,
    /// How many answers have a finite ratio.
    #[serde(skip)]
    pub rated: u64,
    pub mean_ratio: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_ratio_interval: Option<(f64, f64)>,
    pub worst_ratio: Option<f64>,
    /// Per instance: each of the algorithm's counters, then the costs made of them.
    #[serde(skip)]
    pub means: Vec<(String, f64)>,
    pub seconds: f64,
}

/// The prices to try for one counter, where every other counter costs one.
#[derive(Clone, Debug)]
pub struct Cost {
    pub counter: String,
    pub prices: Vec<f64>,
}

impl FromStr for Cost {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let price = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|price| (0.0..=1e12).contains(price))
        };
        let cost = text.split_once('=').and_then(|(counter, prices)| {
            let prices = prices.split(',').map(price).collect::<Option<_>>()?;
            Some(Self {
                counter: counter.trim().to_owned(),
                prices,
            })
        });
        cost.ok_or("write a counter and its prices from 0 to 10^12, such as swaps=1,2,4")
    }
}

impl Cost {
    pub fn check<'a>(&self, counters: impl Iterator<Item = &'a str>) -> Result<()> {
        let counters = counters.unique().collect_vec();
        if counters.contains(&self.counter.as_str()) {
            return Ok(());
        }
        let counted = if counters.is_empty() {
            "nothing".to_owned()
        } else {
            counters.join(" and ")
        };
        let wanted = &self.counter;
        Err(Error::input(format!(
            "--cost: no candidate counts `{wanted}`; they count {counted}"
        )))
    }
}

impl Findings {
    pub fn new(scope: &Scope, header: Header, results: &Results, budget: Budget) -> Result<Self> {
        let mut entries = Vec::new();
        for standing in &results.standings {
            let is_whole = header.shard == Shard::WHOLE;
            let row = |(size, tally)| Row::new(size, tally, &standing.counters, is_whole);
            entries.push(Entry {
                outcome: results.outcome(standing, scope, &header, budget)?,
                parameters: standing.parameters.clone(),
                rows: results
                    .sizes
                    .iter()
                    .zip(&standing.tallies)
                    .map(row)
                    .collect(),
            });
        }
        Ok(Self { header, entries })
    }

    /// Adds a mean cost at each price.
    pub fn price(&mut self, cost: &Cost) -> Result<()> {
        if self.rows().any(|row| row.checked > 0) {
            cost.check(
                self.rows()
                    .flat_map(|row| &row.means)
                    .map(|mean| mean.0.as_str()),
            )?;
        }
        for row in self.entries.iter_mut().flat_map(|entry| &mut entry.rows) {
            let Some(priced) = row.mean(&cost.counter) else {
                continue;
            };
            let others = row.means.iter().filter(|mean| mean.0 != cost.counter);
            let others: f64 = others.map(|mean| mean.1).sum();
            let at = |price: &f64| (format!("cost at {price}"), others + price * priced);
            row.means.extend(cost.prices.iter().map(at));
        }
        Ok(())
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.entries.iter().flat_map(|entry| &entry.rows)
    }

    /// The least often wrong first.
    pub fn ranked(&self) -> Vec<&Entry> {
        let rated = self.entries.iter().map(|entry| (entry.mean_rate(), entry));
        let ranked =
            rated.ordered_by(|a, b| a.0.total_cmp(&b.0).then(b.1.passed().cmp(&a.1.passed())));
        ranked.map(|rated| rated.1).collect()
    }
}

impl Entry {
    pub fn name(&self) -> &str {
        &self.outcome.candidate
    }

    pub fn passed(&self) -> bool {
        self.outcome.verdict == Verdict::Passed
    }

    /// Each size counts the same, however many instances it has.
    pub fn mean_rate(&self) -> f64 {
        let rates = self.rows.iter().filter_map(|row| row.failure_rate);
        let count = rates.clone().count().max(1);
        rates.fold(0.0, |sum, rate| sum + rate.value) / count as f64
    }
}

impl Row {
    fn new(size: &Size, tally: &Tally, counters: &[String], is_whole: bool) -> Self {
        let rate = |count, total| Rate::of(count, total, size.method == Method::Uniform);
        let ratio = |scaled: u128| scaled as f64 / Ratio::SCALE as f64;
        let mean_ratio = (tally.rated > 0).then(|| ratio(tally.ratio_sum) / tally.rated as f64);
        let counts = counters
            .iter()
            .zip(tally.counts)
            .filter(|_| tally.checked > 0);
        Self {
            size: size.label.clone(),
            method: size.method,
            complete: is_whole && tally.gaps.is_thorough() && tally.solvability_unknown == 0,
            checked: tally.checked,
            solvable: tally.solvable,
            undecided: tally.gaps.undecided,
            failures: tally.failures,
            failures_on_solvable: tally.solvable_failures,
            kinds: tally
                .kinds
                .iter()
                .map(|(kind, &count)| (kind.name(), count))
                .collect(),
            // Version 1 counted a run that broke as a whole as one more failure.
            failure_rate: rate(tally.failures.min(tally.checked), tally.checked),
            failure_rate_on_solvable: rate(tally.solvable_failures, tally.solvable),
            rated: tally.rated,
            mean_ratio,
            mean_ratio_interval: (mean_ratio.filter(|_| size.method == Method::Uniform))
                .and_then(|mean| mean_interval(mean, tally.rated, tally.spread)),
            worst_ratio: tally.worst.and_then(Ratio::scaled).map(ratio),
            means: counts
                .map(|(name, count)| (name.clone(), count as f64 / tally.checked as f64))
                .collect(),
            seconds: tally.time.as_secs_f64(),
        }
    }

    /// Every valid instance of the size was judged.
    pub fn is_exact(&self) -> bool {
        self.method == Method::Exhaustive && self.complete
    }

    /// The size was sampled, and no draw was valid.
    pub fn is_barren(&self) -> bool {
        self.method != Method::Exhaustive && self.complete && self.checked == 0
    }

    pub fn rate_of(&self, kind: &str) -> Option<Rate> {
        let count = self.kinds.get(kind).copied().unwrap_or(0);
        Rate::of(count, self.checked, self.method == Method::Uniform)
    }

    pub fn mean(&self, name: &str) -> Option<f64> {
        self.means
            .iter()
            .find(|mean| mean.0 == name)
            .map(|mean| mean.1)
    }

    pub fn microseconds_each(&self) -> Option<f64> {
        (self.checked > 0).then(|| 1e6 * self.seconds / self.checked as f64)
    }
}
