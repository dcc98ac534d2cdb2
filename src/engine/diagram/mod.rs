//! A decision diagram of a small shape's constraints, over its inputs and variables together.
//!
//! An instance picks a branch at each input, and its best answer is then a shortest path. That
//! needs an objective that is a sum over single variables, and a tie-break that lists variables:
//! those come first, in order, so the leftmost shortest path is the lexicographically first.
//! The diagram is reduced and ordered, as in Bryant, "Graph-based algorithms for Boolean function
//! manipulation", 1986.

mod builder;
mod vertex;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::contract::{Engine, Goal, Query, Search, Stop};
use super::kind::EngineKind;
use crate::budget::Budget;
use crate::ir::{Evaluator, LinearForm, Node, Op, Task};
use crate::order::Ordered;
use builder::Builder;
use vertex::{Level, Vertex};

const MAX_LEVELS: usize = 200;
const MAX_BRANCHES: u64 = 16;
const NO_PLACE: usize = usize::MAX;
const NO_PATH: i64 = i64::MAX;

/// The best way to a vertex through the levels so far.
#[derive(Clone, Copy, Default)]
struct Step {
    vertex: u32,
    /// Its place in the layer above.
    from: u32,
    cost: i64,
    value: i64,
}

#[derive(Default)]
pub struct Diagram {
    levels: Vec<Level>,
    /// For each vertex, the level that it tests and where its children begin.
    tests: Vec<(u32, u32)>,
    children: Vec<u32>,
    /// Each input's level and slot.
    inputs: Vec<(usize, usize)>,
    /// The steps above each level, and below the last, in lexicographic order of their paths.
    /// Instances in a sweep differ in their last cells, so most layers carry over.
    layers: Vec<Vec<Step>>,
    /// The value of each input in `layers`; `None` before the first instance.
    passed: Option<Vec<i64>>,
    /// Where each vertex may stand in the layer under construction.
    places: Vec<u32>,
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
        let mut diagram = Self {
            best: vec![0; graph.vars().len()],
            path: vec![NO_PLACE; leaves.len() + 1],
            ..Self::default()
        };
        for &leaf in &leaves {
            let (domain, bounds) = (graph.domain(leaf), graph.bounds(leaf));
            (bounds.high.abs_diff(bounds.low) < MAX_BRANCHES).then_some(())?;
            let costs = (bounds.low..=bounds.high)
                .map(|value| if domain.contains(value) { 0 } else { NO_PATH });
            diagram.levels.push(Level {
                leaf: graph.op(leaf).clone(),
                low: bounds.low,
                costs: costs.collect(),
            });
        }
        diagram.assign_costs(task, &leaves)?;
        let mut builder = Builder {
            levels: &diagram.levels,
            vertices: Vec::new(),
            known: FxHashMap::default(),
            steps: 0,
            budget,
        };
        let root = builder.constraints(task, &leaves)?;
        for vertex in builder.vertices {
            let (level, children) = match &vertex {
                Vertex::Value(_) => (u32::MAX, &[][..]),
                Vertex::Test { level, children } => (*level as u32, &children[..]),
            };
            diagram.tests.push((level, diagram.children.len() as u32));
            diagram.children.extend(children);
        }
        for (at, level) in diagram.levels.iter().enumerate() {
            if let Op::Input(slot) = level.leaf {
                diagram.inputs.push((at, slot));
            }
        }
        diagram.places = vec![0; diagram.tests.len()];
        diagram.layers = vec![Vec::new(); leaves.len() + 1];
        diagram.layers[0].push(Step {
            vertex: root,
            ..Step::default()
        });
        Some(diagram)
    }

    fn assign_costs(&mut self, task: &Task, leaves: &[Node]) -> Option<()> {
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
            let level = &mut self.levels[leaves.iter().position(|&other| other == leaf)?];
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

    /// Builds the layer below a level, where an input takes its value in the instance.
    fn descend(&mut self, at: usize, instance: &[i64]) {
        let (above, below) = self.layers.split_at_mut(at + 1);
        let (level, below) = (&self.levels[at], &mut below[0]);
        let branches = match level.leaf {
            Op::Input(slot) => {
                let given = (instance[slot] - level.low) as usize;
                given..given + 1
            }
            _ => 0..level.costs.len(),
        };
        below.clear();
        for (from, step) in (0..)
            .zip(&above[at])
            .filter(|step| step.1.vertex != Builder::FALSE)
        {
            let (tested, first) = self.tests[step.vertex as usize];
            for branch in branches.clone() {
                let vertex = match tested as usize == at {
                    true => self.children[first as usize + branch],
                    false => step.vertex,
                };
                if vertex == Builder::FALSE || level.costs[branch] == NO_PATH {
                    continue;
                }
                let cost = step.cost + level.costs[branch];
                let place = &mut self.places[vertex as usize];
                match below
                    .get_mut(*place as usize)
                    .filter(|rival| rival.vertex == vertex)
                {
                    Some(rival) if rival.cost <= cost => continue,
                    Some(rival) => rival.vertex = Builder::FALSE,
                    None => {}
                }
                *place = below.len() as u32;
                below.push(Step {
                    vertex,
                    from,
                    cost,
                    value: level.low + branch as i64,
                });
            }
        }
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
        let mut kept = self.passed.as_ref().map_or(0, |_| self.levels.len());
        let passed = self
            .passed
            .get_or_insert_with(|| vec![0; self.inputs.len()]);
        for (passed, &(at, slot)) in passed.iter_mut().zip(&self.inputs) {
            if std::mem::replace(passed, query.instance[slot]) != *passed {
                kept = kept.min(at);
            }
        }
        for at in kept..self.levels.len() {
            self.descend(at, query.instance);
        }
        let Some(mut place) = self.layers[self.levels.len()]
            .iter()
            .position(|step| step.vertex == Builder::TRUE)
        else {
            self.path.fill(NO_PLACE);
            return Some(match query.goal {
                Goal::BetterThan(_) => Err(EngineKind::Diagram.rejects_valid_answer().into()),
                _ => Ok(None),
            });
        };
        for at in (1..=self.levels.len()).rev() {
            // From a step that was kept, the way back is the same as last time.
            if std::mem::replace(&mut self.path[at], place) == place && at <= kept {
                break;
            }
            let step = &self.layers[at][place];
            if let Op::Var(var) = self.levels[at - 1].leaf {
                self.best[var] = step.value;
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
