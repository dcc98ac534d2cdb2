//! Makes the relatives of one instance, for the climb: by mutation, by a change of scale, by a
//! fresh draw of its sizes, and by planting around the best answer of any of those.

use std::ops::RangeInclusive;
use std::rc::Rc;

use itertools::Itertools;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::unit::Tools;
use crate::budget::Budget;
use crate::engine::{Goal, Oracle, Query};
use crate::error::Result;
use crate::ir::Task;
use crate::lang::Lowered;
use crate::sample::{Keeper, Limit, Quantity};
use crate::space::{Batch, Case, Instance};

/// The greatest values that [`Move::Round`] tries.
const ROUNDED: RangeInclusive<u64> = 2..=12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Mutate,
    /// Around the parent's own best answer.
    Plant,
    Rescale,
    /// To each small scale. That turns nearly equal sums into equal ones, as a worst case has them.
    Round,
    /// Only the parent's sizes are kept.
    Redraw,
}

pub struct Brood {
    pub parent: Instance,
    pub by: Move,
    pub count: usize,
    pub random: ChaCha8Rng,
}

impl Brood {
    /// About `count` valid instances, with repeats.
    pub fn hatch(mut self, tools: &mut Tools, budget: Budget) -> Result<Vec<Instance>> {
        let (parent, stream) = (self.parent.clone(), self.random.random());
        let bases = match self.by {
            Move::Plant => return self.plant(&parent, self.count, tools, budget),
            Move::Mutate => {
                let parents = std::slice::from_ref(&parent);
                instances(&(tools.sampler).mutate(parents, tools.seed, stream, self.count, budget)?)
            }
            Move::Rescale => self.rescale(vec![None; self.count.div_ceil(4)], tools, budget)?,
            Move::Round => return self.rescale(ROUNDED.map(Some).collect(), tools, budget),
            Move::Redraw => {
                let limits = self.limits(tools)?;
                let drawn =
                    (tools.sampler).batch(&limits, tools.seed, stream, self.count, budget)?;
                instances(drawn.as_slice())
            }
        };
        let mut children = Vec::new();
        for base in bases {
            let planted = match self.by {
                Move::Rescale => 3,
                Move::Redraw => usize::from(self.random.random_ratio(3, 4)),
                _ => usize::from(self.random.random_ratio(1, 4)),
            };
            children.extend(self.plant(&base, planted, tools, budget)?);
            children.extend((planted != 1).then_some(base));
        }
        Ok(children)
    }

    fn rescale(
        &mut self,
        scales: Vec<Option<u64>>,
        tools: &Tools,
        budget: Budget,
    ) -> Result<Vec<Instance>> {
        let child = |scale| (tools.sampler).rescale(&self.parent, scale, &mut self.random, budget);
        scales.into_iter().map(child).flatten_ok().collect()
    }

    /// The parent's sizes, with values of any magnitude. Small ones tie, and fit exactly.
    fn limits(&mut self, tools: &Tools) -> Result<Vec<Limit>> {
        let quantities = tools.sampler.quantities()?;
        let values = quantities.iter().filter(|quantity| !quantity.is_size);
        let bits = values
            .map(|one| one.greatest.max(4).ilog2())
            .max()
            .unwrap_or(2);
        let [a, b] = [(); 2].map(|()| self.random.random_range(2..=bits));
        let cap = self.random.random_range(1 << a.min(b)..2 << a.min(b));
        let limit = |quantity: &Quantity| match quantity.is_size {
            true => Limit::Exactly(quantity.measure(&self.parent.block, &self.parent.cells)),
            false => Limit::AtMost(cap),
        };
        Ok(quantities.iter().map(limit).collect())
    }

    /// Instances on which the best answer of `base` is still valid. None if it has no answer.
    fn plant(
        &mut self,
        base: &Instance,
        count: usize,
        tools: &mut Tools,
        budget: Budget,
    ) -> Result<Vec<Instance>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let model = &tools.scope.problem.model;
        let (oracle, keeper) = tools.planters.get(Case::of(base), &|inputs| {
            Ok(match model.lower(inputs, budget)? {
                Lowered::NeedsBound(inputs) => Lowered::NeedsBound(inputs),
                Lowered::Done(shape) => {
                    let oracle = Oracle::new(Rc::new(Task::of(&shape)), false);
                    Lowered::Done((oracle, Keeper::new(&shape)))
                }
            })
        })?;
        let Some(best) = oracle
            .ask(&Query::new(&base.cells, Goal::Best), budget)?
            .answer
        else {
            return Ok(Vec::new());
        };
        let (random, is_new) = (&mut self.random, self.by != Move::Plant);
        let mut children = Vec::new();
        while children.len() < count && !budget.is_spent() {
            let mut child = base.clone();
            let (block, cells) = (&base.block, &mut child.cells);
            let only_fills = is_new && children.is_empty();
            if !only_fills {
                let walk = (1 + random.random_range(0..4u64).pow(2) / 2, random.random());
                keeper.wander(random, block, cells, &best.vars, walk);
            }
            if only_fills || random.random() {
                keeper.fill(random, block, cells, &best.vars);
            }
            children.push(child);
        }
        Ok(children)
    }
}

fn instances(batches: &[Batch]) -> Vec<Instance> {
    Case::all(batches).into_iter().map(Case::instance).collect()
}
