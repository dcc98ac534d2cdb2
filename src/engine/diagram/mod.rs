//! A decision diagram of a small shape's constraints, over its inputs and variables together.
//!
//! An instance picks a branch at each input, and its best answer is then a shortest path. That
//! needs an objective that is a sum over single variables, and a tie-break that lists variables:
//! those come first, in order, so the leftmost shortest path is the lexicographically first.
//! The diagram is reduced and ordered, as in Bryant, "Graph-based algorithms for Boolean function
//! manipulation", 1986.

mod builder;
mod layers;
mod vertex;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::contract::{Engine, Goal, Query, Search, Stop};
use super::kind::EngineKind;
use crate::budget::Budget;
use crate::ir::{Evaluator, LinearForm, Node, Op, Task};
use crate::order::Ordered;
use builder::Builder;
use layers::{Layers, Passage};
use vertex::{Level, NO_PATH};

const MAX_LEVELS: usize = 200;
const MAX_BRANCHES: u64 = 16;
const NO_PLACE: usize = usize::MAX;

pub struct Diagram {
    layers: Layers,
    /// Each input's stage and slot, from the top.
    inputs: Vec<(usize, usize)>,
    /// The value of each input in the latest instance.
    passed: Vec<i64>,
    /// That instance's way into each layer, the root's first. Instances in a sweep differ in
    /// their last cells, so most of these carry over.
    trail: Vec<Passage>,
    /// The latest best answer, and its place in each layer.
    best: Vec<i64>,
    path: Vec<usize>,
}

impl Diagram {
    pub fn new(task: &Task, budget: Budget) -> Result<Self, Stop> {
        Self::build(task, budget).ok_or_else(|| match budget.is_spent() {
            true => Stop::Limit(None),
            false => Stop::Refusal("no small decision diagram".to_owned()),
        })
    }

    /// `None` when the task does not suit a diagram, the diagram is large or the budget is spent.
    fn build(task: &Task, budget: Budget) -> Option<Self> {
        let graph = &task.graph;
        let leaves = order_leaves(task)?;
        let mut levels = Vec::new();
        for &leaf in &leaves {
            let (domain, bounds) = (graph.domain(leaf), graph.bounds(leaf));
            (bounds.high.abs_diff(bounds.low) < MAX_BRANCHES).then_some(())?;
            let costs = (bounds.low..=bounds.high)
                .map(|value| if domain.contains(value) { 0 } else { NO_PATH });
            levels.push(Level {
                leaf: graph.op(leaf).clone(),
                low: bounds.low,
                costs: costs.collect(),
            });
        }
        Self::assign_costs(&mut levels, task, &leaves)?;
        let mut builder = Builder {
            levels: &levels,
            vertices: Vec::new(),
            known: FxHashMap::default(),
            steps: 0,
            budget,
        };
        let root = builder.constraints(task, &leaves)?;
        let vertices = builder.vertices;
        let layers = Layers::new(levels, &vertices, root);
        let inputs = (0..)
            .zip(&layers.stages)
            .filter_map(|(at, stage)| Some((at, stage.input?.0)));
        let inputs = inputs.collect_vec();
        Some(Self {
            passed: vec![0; inputs.len()],
            inputs,
            trail: vec![Passage::TO_ROOT],
            best: vec![0; graph.vars().len()],
            path: vec![NO_PLACE; layers.stages.len() + 1],
            layers,
        })
    }

    fn assign_costs(levels: &mut [Level], task: &Task, leaves: &[Node]) -> Option<()> {
        let graph = &task.graph;
        let objective = task.key.first().filter(|_| task.has_objective);
        for (weight, term) in
            objective.map_or(Vec::new(), |&cost| LinearForm::of(graph, cost).terms)
        {
            let leaf = graph
                .leaves(term)
                .into_iter()
                .exactly_one()
                .ok()
                .filter(|&leaf| graph.uses_vars(leaf))?;
            let level = &mut levels[leaves.iter().position(|&other| other == leaf)?];
            let mut evaluator = Evaluator::new(graph, [term]);
            for (value, cost) in (level.low..)
                .zip(&mut level.costs)
                .filter(|branch| *branch.1 != NO_PATH)
            {
                *cost += weight
                    * evaluator
                        .run(&[], &vec![value; graph.vars().len()])
                        .value(term);
            }
        }
        Some(())
    }
}

impl Engine for Diagram {
    fn search(&mut self, query: &Query, _: Budget) -> Search {
        let refusal = || Stop::Refusal("a decision diagram does not complete answers".to_owned());
        self.look_up(query).unwrap_or_else(|| Err(refusal()))
    }

    fn look_up(&mut self, query: &Query) -> Option<Search> {
        if query.is_pinned() {
            return None;
        }
        let mut kept = if self.layers.make_room() {
            0
        } else {
            self.trail.len() - 1
        };
        let mut inputs = self.passed.iter_mut().zip(&self.inputs);
        if let Some((passed, &(at, slot))) = inputs.find(|own| *own.0 != query.instance[own.1.1]) {
            (kept, *passed) = (kept.min(at), query.instance[slot]);
            inputs.for_each(|(passed, input)| *passed = query.instance[input.1]);
        }
        self.trail.truncate(kept + 1);
        let (mut passage, depth) = (self.trail[kept], self.layers.stages.len());
        for at in kept..depth {
            passage = self.layers.descend(passage, at, query.instance);
            self.trail.push(passage);
        }
        let Some(mut place) = self.layers.place_of(Builder::TRUE, passage) else {
            self.path.fill(NO_PLACE);
            return Some(match query.goal {
                Goal::BetterThan(_) => Err(EngineKind::Diagram.rejects_valid_answer().into()),
                _ => Ok(None),
            });
        };
        for at in (1..=depth).rev() {
            // From a step that was kept, the way back is the same as last time.
            if std::mem::replace(&mut self.path[at], place) == place && at <= kept {
                break;
            }
            let step = self.layers.step(self.trail[at], place);
            if let Some((var, low)) = self.layers.stages[at - 1].var {
                self.best[var] = low + i64::from(step.branch);
            }
            place = step.from as usize;
        }
        let is_known = matches!(query.goal, Goal::BetterThan(valid) if valid.vars == self.best);
        Some(Ok((!is_known).then(|| self.best.clone())))
    }
}

/// The tie-break's variables and then the others, with each input just before the first
/// variable of the smallest constraint that mentions it.
fn order_leaves(task: &Task) -> Option<Vec<Node>> {
    let graph = &task.graph;
    let tie_break = task.key[task.has_objective.into()..]
        .iter()
        .copied()
        .filter(|&node| graph.as_constant(node).is_none());
    let suits = graph.vars().len() <= MAX_LEVELS
        && tie_break
            .clone()
            .all(|node| matches!(graph.op(node), Op::Var(_)));
    suits.then_some(())?;
    let vars = tie_break
        .chain(graph.vars().iter().map(|var| var.0))
        .unique()
        .collect_vec();
    let mut places: FxHashMap<Node, (usize, bool)> = vars
        .iter()
        .enumerate()
        .map(|(place, &var)| (var, (place, true)))
        .collect();
    for scope in task
        .constraints
        .iter()
        .map(|&constraint| graph.leaves(constraint))
        .ordered_by_key(Vec::len)
    {
        let first = scope
            .iter()
            .filter(|&&leaf| graph.uses_vars(leaf))
            .map(|var| places[var].0)
            .min()
            .unwrap_or(0);
        for leaf in scope {
            places.entry(leaf).or_insert((first, false));
        }
    }
    (places.len() <= MAX_LEVELS).then(|| {
        places
            .into_iter()
            .ordered_by_key(|&(leaf, place)| (place, leaf))
            .map(|entry| entry.0)
            .collect()
    })
}
