//! Asks `python/translate/` for a function's translation on each piece, and keeps it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::Translation;
use crate::python::{Form, Layout};
use crate::questions::Order;
use crate::space::{Input, Instance};

/// So many instances show how far the loops go.
const SAMPLES: usize = 24;
/// A translation cannot be resumed, so it may outlast a solver's turn by this much.
const MAX_WORK: Duration = Duration::from_secs(30);
/// After so many runs that went further round its loops, a piece is given up.
const MAX_EXTENSIONS: usize = 60;

#[derive(Default)]
pub struct Translations(Mutex<Known>);

#[derive(Default)]
struct Known {
    pieces: FxHashMap<Vec<i64>, Unrolling>,
    suspect: Option<Instance>,
    /// A limit below [`MAX_WORK`].
    work: Option<Duration>,
}

/// What has been learned about one piece.
#[derive(Clone)]
struct Unrolling {
    first: Instance,
    samples: Vec<Vec<i64>>,
    /// For each loop that was cut off, its rounds and how often that was too few.
    loops: BTreeMap<String, (u64, u64)>,
    extensions: usize,
    latest: Option<Result<Arc<Translation>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Done {
        translation: Translation,
        rounds: BTreeMap<String, u64>,
    },
    Refused {
        why: String,
        sample: Option<usize>,
    },
}

impl Unrolling {
    fn instance(&self, cells: &[i64]) -> Instance {
        Instance {
            block: self.first.block.clone(),
            cells: cells.to_vec(),
        }
    }

    /// `Request` of `request.py`.
    fn request(&self, order: Order) -> Result<Value> {
        let (model, fields) = (order.model, order.first.fields());
        let input = |(place, own): (usize, &Input)| {
            let hull = |cell| order.domain(cell).and_then(|domain| domain.hull());
            let cells = own
                .cells
                .clone()
                .filter_map(|cell| hull(cell).map(|ends| (cell, ends.0, ends.1)));
            let form = Form::of_input(model, place, &fields)?;
            Ok(json!({"form": form, "cells": cells.collect_vec()}))
        };
        let inputs: Vec<_> = order
            .first
            .block
            .inputs
            .iter()
            .enumerate()
            .map(input)
            .collect::<Result<_>>()?;
        let layout = model.has_answers().then(|| Layout::of(model, &fields));
        let rounds = self.loops.iter().map(|(label, own)| (label, own.0));
        Ok(json!({
            "inputs": inputs, "layout": layout.transpose()?, "samples": self.samples,
            "rounds": BTreeMap::from_iter(rounds),
        }))
    }
}

impl Translations {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An instance that a translation was refused on. The function may well hang or crash there.
    pub fn take_suspect(&self) -> Option<Instance> {
        self.known().suspect.take()
    }

    /// For a command that has other ways to go on: a piece that takes longer is given up.
    pub fn limit_work(&self, work: Duration) {
        self.known().work = Some(work.min(MAX_WORK));
    }

    pub fn get(
        &self,
        order: Order,
        ask: &dyn Fn(&Value, Budget) -> Result<Value>,
        budget: Budget,
    ) -> Result<Arc<Translation>> {
        let known = self.known().pieces.get(order.key).cloned();
        let mut own = known.unwrap_or_else(|| Unrolling {
            samples: order.samples(SAMPLES),
            first: order.first.clone(),
            loops: BTreeMap::new(),
            extensions: 0,
            latest: None,
        });
        if let Some(latest) = own.latest {
            return latest;
        }
        budget.check()?;
        let (whole, work) = (budget.renewed(), self.known().work.unwrap_or(MAX_WORK));
        let answer = ask(&own.request(order)?, whole.within(work));
        let answer = match answer {
            Err(error) if whole.is_spent() || !error.is_limit() => return Err(error),
            Err(error) => Answer::Refused {
                why: format!("the function is not translated: {error}"),
                sample: None,
            },
            Ok(answer) => serde_json::from_value(answer)
                .map_err(|error| Error::contradiction(format!("a translation: {error}")))?,
        };
        let latest = match answer {
            Answer::Done {
                translation,
                rounds,
            } => {
                (rounds.into_iter())
                    .for_each(|(label, now)| own.loops.entry(label).or_default().0 = now);
                Ok(Arc::new(translation))
            }
            Answer::Refused { why, sample } => {
                self.known().suspect = sample.map(|place| own.instance(&own.samples[place]));
                Err(Error::undecided(why))
            }
        };
        own.latest = Some(latest.clone());
        self.known().pieces.insert(order.key.to_vec(), own);
        latest
    }

    pub fn extend(&self, key: &[i64], cells: &[i64], limit: &str) -> Result<()> {
        let Known {
            pieces, suspect, ..
        } = &mut *self.known();
        let own = (pieces.get_mut(key)).ok_or_else(|| Error::contradiction("no translation"))?;
        own.extensions += 1;
        match own
            .loops
            .get_mut(limit)
            .filter(|_| own.extensions <= MAX_EXTENSIONS)
        {
            Some((rounds, misses)) => {
                // The sample alone is often enough, but a solver tends to find the next round only.
                (*rounds, *misses) = (*rounds + 1 + *misses * *misses, *misses + 1);
                own.samples.push(cells.to_vec());
                own.latest = None;
                Ok(())
            }
            None => {
                *suspect = Some(own.instance(cells));
                own.latest = Some(Err(Error::undecided(limit)));
                Err(Error::undecided(limit))
            }
        }
    }
}
