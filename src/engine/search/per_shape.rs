//! The search as an engine for all instances of a shape.
//!
//! It usually compiles the task once. Pins give a variant of their own, with the pinned values as
//! further inputs. So does each value of an input that bounds variables, such as a number of
//! machines, since only then are the variables' values known to be interchangeable.

use std::rc::Rc;

use itertools::Itertools;

use super::compiled::{Compiled, Strategy};
use super::kernel::Processor;
use crate::budget::Budget;
use crate::engine::contract::{Engine, Goal, Query, Search, Stop};
use crate::engine::rewrite::translate;
use crate::ir::{Domain, Evaluator, Node, Op, Task};

/// The most combinations of values of the inputs that get variants.
const MAX_CASES: u64 = 16;
const MAX_VARIANTS: usize = 32;

struct Variant {
    cases: Vec<i64>,
    pinned: Vec<Node>,
    /// A refusal is kept too.
    compiled: Result<Compiled, Stop>,
}

pub struct PerShape {
    task: Rc<Task>,
    evaluator: Evaluator,
    strategy: Strategy,
    processor: Processor,
    /// The slots of the inputs whose values get variants.
    cases: Vec<usize>,
    variants: Vec<Variant>,
}

impl PerShape {
    pub fn new(
        task: &Rc<Task>,
        strategy: Strategy,
        processor: Processor,
        budget: Budget,
    ) -> Result<Self, Stop> {
        let mut engine = Self {
            evaluator: Evaluator::new(&task.graph, task.roots()),
            cases: bounding_inputs(task),
            task: task.clone(),
            strategy,
            processor,
            variants: Vec::new(),
        };
        if engine.cases.is_empty() {
            engine.compile(&Query::new(&[], Goal::Any), budget)?;
        }
        Ok(engine)
    }

    fn find(&self, query: &Query) -> Option<usize> {
        self.variants.iter().position(|variant| {
            (self.cases.iter().zip(&variant.cases))
                .all(|(&slot, &value)| query.instance[slot] == value)
                && variant
                    .pinned
                    .iter()
                    .eq(query.pins.iter().map(|pin| &pin.0))
        })
    }

    fn compile(&mut self, query: &Query, budget: Budget) -> Result<&mut Compiled, Stop> {
        let place = match self.find(query) {
            Some(place) => place,
            None => {
                let strategy = match query.pins {
                    [] => self.strategy,
                    _ => Strategy::Tree,
                };
                let compiled =
                    Compiled::new(&self.variant(query), strategy, self.processor, budget);
                if let Err(Stop::Limit(_)) = compiled {
                    return Err(Stop::Limit(None));
                }
                self.variants.truncate(MAX_VARIANTS - 1);
                self.variants.push(Variant {
                    cases: self
                        .cases
                        .iter()
                        .map(|&slot| query.instance[slot])
                        .collect(),
                    pinned: query.pins.iter().map(|pin| pin.0).collect(),
                    compiled,
                });
                self.variants.len() - 1
            }
        };
        (self.variants[place].compiled.as_mut()).map_err(|stop| stop.clone())
    }

    fn variant(&self, query: &Query) -> Task {
        let mut graph = self.task.graph.clone();
        let mut roots = self.task.constraints.clone();
        for (slot, &(node, _)) in (query.instance.len()..).zip(query.pins) {
            let bounds = graph.bounds(node);
            let value = graph.input(slot, &Domain::range(bounds.low, bounds.high));
            roots.push(graph.eq(node, value));
        }
        roots.extend(&self.task.key);
        let mut copies = translate(&mut graph, &roots, |graph, node, _| match *graph.op(node) {
            Op::Input(slot) if self.cases.contains(&slot) => {
                Some(graph.constant(query.instance[slot]))
            }
            _ => None,
        });
        let key = copies.split_off(roots.len() - self.task.key.len());
        Task::new(graph, copies, key, self.task.has_objective)
    }
}

/// Inputs with few values that are the upper bound of several variables.
fn bounding_inputs(task: &Task) -> Vec<usize> {
    let graph = &task.graph;
    let bounds = task
        .constraints
        .iter()
        .filter_map(|&node| match *graph.op(node) {
            Op::Le([a, b]) => match (graph.op(a), graph.op(b)) {
                (Op::Var(_), &Op::Input(slot)) => Some((slot, graph.domain(b).size())),
                _ => None,
            },
            _ => None,
        });
    let (mut slots, mut cases) = (Vec::new(), 1u64);
    for (slot, size) in bounds.duplicates() {
        if cases.saturating_mul(size) <= MAX_CASES {
            slots.push(slot);
            cases *= size;
        }
    }
    slots
}

impl Engine for PerShape {
    fn search(&mut self, query: &Query, budget: Budget) -> Search {
        let task = &self.task;
        if (query.pins.iter()).any(|pin| !task.graph.bounds(pin.0).contains(pin.1)) {
            return Ok(None);
        }
        let key = match query.goal {
            Goal::BetterThan(valid) => valid.key.clone(),
            Goal::Confirm(vars) => {
                let values = self.evaluator.run(query.instance, vars);
                if !task.constraints.iter().all(|&node| values.holds(node)) {
                    return Ok(None);
                }
                task.key.iter().map(|&node| values.value(node)).collect()
            }
            Goal::Any | Goal::Best => Vec::new(),
        };
        let pinned = query.pins.iter().map(|pin| pin.1);
        let instance = query.instance.iter().copied().chain(pinned).collect_vec();
        let found =
            (self.compile(query, budget)?).search(&instance, query.goal, &key, Some(budget));
        match query.goal {
            // The rewrites may have dropped this very answer, but not all that are as good.
            Goal::Confirm(vars) => found.map(|found| found.map(|_| vars.to_vec())),
            _ => found,
        }
    }

    fn look_up(&mut self, query: &Query) -> Option<Search> {
        let key = match query.goal {
            _ if query.is_pinned() => return None,
            Goal::BetterThan(valid) => &valid.key[..],
            _ => &[],
        };
        let place = self.find(query)?;
        let compiled = self.variants[place].compiled.as_mut().ok()?;
        let found = compiled.search(query.instance, query.goal, key, None);
        found.is_ok().then_some(found)
    }
}
