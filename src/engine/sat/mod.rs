//! The SAT engine. A small shape is encoded once and each instance is a set of assumptions;
//! a large one is bound to its instance first, so that it falls into independent parts.
//! Solving under assumptions is from Eén and Sörensson, "An extensible SAT-solver", 2003.

mod cores;
mod equations;
mod one_shot;
mod optimality_cache;
mod pool;
mod simulate;
mod solver;

use std::borrow::Cow;
use std::rc::Rc;

use itertools::Itertools;

pub use one_shot::{Ending, cases, solve_once};
pub use solver::{Limit, Solver};

use super::contract::{Engine, Goal, Query, Search, Stop, Witness};
use super::kind::EngineKind;
use super::parts::search_by_parts;
use super::rewrite::without_symmetry;
use crate::budget::Budget;
use crate::encode::cnf::{Encoder, Int, Lit, TooLarge};
use crate::error::{Error, Result};
use crate::ir::Task;
use cores::Cores;
use equations::Equations;
use optimality_cache::OptimalityCache;
use simulate::Simulator;

/// Optimizing over more variables than this gains more from parts than from reuse.
const MAX_SHARED_OPTIMIZED_VARS: usize = 36;
const MAX_SHARED_GRAPH: usize = 200_000;

pub struct Sat {
    task: Rc<Task>,
    shared: Option<Shared>,
}

impl Sat {
    pub fn new(task: Rc<Task>, budget: Budget) -> Result<Self, Stop> {
        let graph = &task.graph;
        let worth_sharing = task.roots().any(|root| graph.uses_inputs(root))
            && graph.size() <= MAX_SHARED_GRAPH
            && (task.key.is_empty() || graph.vars().len() <= MAX_SHARED_OPTIMIZED_VARS);
        let shared = match worth_sharing.then(|| Shared::new(&task, budget)) {
            None | Some(Err(Stop::Refusal(_))) => None,
            Some(shared) => Some(shared?),
        };
        Ok(Self { task, shared })
    }
}

impl Engine for Sat {
    fn search(&mut self, query: &Query, budget: Budget) -> Search {
        if let Some(shared) = &mut self.shared {
            return shared.search(&self.task, query, budget);
        }
        search_by_parts(&self.task, query, |part, best| {
            if budget.is_spent() {
                return Err(Stop::Limit(None));
            }
            // Without inputs, an implied equation can only be a contradiction.
            if !part.implied_equations().is_empty() {
                return Ok(None);
            }
            let part = &without_symmetry(part).map_or(Cow::Borrowed(part), Cow::Owned);
            Session::new(part, budget)?.solve(part, &mut Vec::new(), best, budget)
        })
    }

    fn look_up(&mut self, query: &Query) -> Option<Search> {
        let shared = self.shared.as_mut().filter(|_| !query.is_pinned())?;
        let is_known = match query.goal {
            Goal::BetterThan(valid) => {
                (shared.optima.as_mut()?.as_mut()?).covers(query.instance, &valid.vars)
            }
            _ => shared.is_refuted(query.instance),
        };
        is_known.then_some(Ok(None))
    }
}

struct Session {
    encoder: Encoder,
    solver: Solver,
    key: Vec<Int>,
}

impl Session {
    fn new(task: &Task, budget: Budget) -> Result<Self, Stop> {
        let stop = |too_large: TooLarge| match budget.is_spent() {
            true => Stop::Limit(None),
            false => Error::from(too_large).into(),
        };
        let mut encoder = Encoder::within(task, budget).map_err(stop)?;
        let key = task.key.iter().map(|&node| encoder.int(&task.graph, node));
        let key = key.try_collect().map_err(stop)?;
        // The session outlives this budget.
        encoder.budget = Budget::UNLIMITED;
        Ok(Self {
            encoder,
            solver: Solver::default(),
            key,
        })
    }

    /// The best answer is found by settling each element of the key in turn, by bisection.
    fn solve(
        &mut self,
        task: &Task,
        assumptions: &mut Vec<Lit>,
        best: bool,
        budget: Budget,
    ) -> Search {
        let is_solvable = self.solver.solve(&self.encoder.cnf, assumptions, budget);
        if !is_solvable.map_err(|_| Stop::Limit(None))? {
            return Ok(None);
        }
        let mut model = self.solver.model();
        for element in self.key.iter().filter(|_| best) {
            let mut lower =
                |assumptions: &mut Vec<Lit>, model: &mut _, lit: Lit| -> Result<(), Stop> {
                    assumptions.push(lit);
                    let is_lower = self.solver.solve(&self.encoder.cnf, assumptions, budget);
                    let so_far = || Some(self.encoder.assignment(&task.graph, &*model));
                    if is_lower.map_err(|_| Stop::Limit(so_far()))? {
                        *model = self.solver.model();
                    } else {
                        assumptions.pop();
                        assumptions.push(!lit);
                    }
                    Ok(())
                };
            match element {
                Int::Unary(unary) => {
                    let mut ruled_out = 0;
                    while let reached = unary.steps.partition_point(|&step| model(step))
                        && ruled_out < reached
                    {
                        let middle = (ruled_out + reached) / 2;
                        lower(assumptions, &mut model, !unary.steps[middle])?;
                        ruled_out = if model(unary.steps[middle]) {
                            middle + 1
                        } else {
                            ruled_out
                        };
                    }
                    element.spell(element.value(&model), assumptions);
                }
                Int::Binary(binary, _) => {
                    for &bit in binary.bits.iter().rev() {
                        if model(bit) {
                            lower(assumptions, &mut model, !bit)?
                        } else {
                            assumptions.push(!bit)
                        }
                    }
                }
            }
        }
        Ok(Some(self.encoder.assignment(&task.graph, model)))
    }
}

/// One solver for all instances of a shape.
struct Shared {
    session: Session,
    inputs: Vec<(usize, Int)>,
    /// Stands for a claimed key; the literal says that the answer's key is smaller.
    rival: Option<(Vec<Int>, Lit)>,
    implied: Equations,
    cores: Cores,
    /// These two are built when first needed.
    optima: Option<Option<OptimalityCache>>,
    simulator: Option<Simulator>,
    assumptions: Vec<Lit>,
}

impl Shared {
    fn new(task: &Task, budget: Budget) -> Result<Self, Stop> {
        let mut session = Session::new(task, budget)?;
        let graph = &task.graph;
        let mut inputs = Vec::new();
        for (slot, node) in graph.input_nodes() {
            inputs.push((slot, session.encoder.int(graph, node).map_err(Error::from)?));
        }
        let cores = Cores::new(&inputs);
        Ok(Self {
            session,
            inputs,
            rival: None,
            implied: Equations::implied_by(task),
            cores,
            optima: None,
            simulator: None,
            assumptions: Vec::new(),
        })
    }

    /// Whether the instance is known to have no answer, without a search.
    #[inline]
    fn is_refuted(&mut self, instance: &[i64]) -> bool {
        !self.implied.hold(instance) || self.cores.cover(instance)
    }

    fn search(&mut self, task: &Task, query: &Query, budget: Budget) -> Search {
        if self.is_refuted(query.instance) {
            return match query.goal {
                Goal::BetterThan(_) => Err(EngineKind::Sat.rejects_valid_answer().into()),
                _ => Ok(None),
            };
        }
        match query.goal {
            Goal::Confirm(vars)
                if query.pins.is_empty() && self.simulate(task, query.instance, vars) =>
            {
                Ok(Some(vars.to_vec()))
            }
            Goal::BetterThan(valid) => self.beat(task, query, valid, budget),
            _ => {
                self.assume(task, query)?;
                let Self {
                    session,
                    assumptions,
                    cores,
                    ..
                } = self;
                let found = session.solve(task, assumptions, query.goal == Goal::Best, budget)?;
                if found.is_none() && !query.is_pinned() {
                    cores.learn(
                        &mut session.solver,
                        &session.encoder.cnf,
                        assumptions,
                        budget,
                    );
                }
                Ok(found)
            }
        }
    }

    fn assume(&mut self, task: &Task, query: &Query) -> Result<()> {
        self.assumptions.clear();
        for (slot, int) in &self.inputs {
            int.spell(query.instance[*slot], &mut self.assumptions);
        }
        for (node, value) in query.all_pins(task) {
            self.session
                .encoder
                .int(&task.graph, node)?
                .spell(value, &mut self.assumptions);
        }
        Ok(())
    }

    fn simulate(&mut self, task: &Task, instance: &[i64], vars: &[i64]) -> bool {
        let (encoder, given) = (&self.session.encoder, &mut self.assumptions);
        given.clear();
        self.inputs
            .iter()
            .for_each(|(slot, int)| int.spell_fully(instance[*slot], given));
        for (var, &value) in task.graph.vars().iter().zip(vars) {
            let Some(int) = encoder.encoded(var.0) else {
                return false;
            };
            int.spell_fully(value, given);
        }
        let cnf = &encoder.cnf;
        self.simulator.take_if(|simulator| !simulator.fits(cnf));
        self.simulator
            .get_or_insert_with(|| Simulator::new(cnf))
            .accepts(given)
    }

    fn beat(&mut self, task: &Task, query: &Query, valid: &Witness, budget: Budget) -> Search {
        let optima = self
            .optima
            .get_or_insert_with(|| OptimalityCache::new(task))
            .as_mut()
            .filter(|_| query.pins.is_empty());
        if optima.is_some_and(|optima| optima.covers(query.instance, &valid.vars)) {
            return Ok(None);
        }
        let found = self.solve_for_better(task, query, &valid.key, budget)?;
        if let (None, [], Some(Some(optima))) = (&found, query.pins, &mut self.optima) {
            optima.learn(&valid.vars);
        }
        Ok(found)
    }

    fn solve_for_better(
        &mut self,
        task: &Task,
        query: &Query,
        key: &[i64],
        budget: Budget,
    ) -> Search {
        self.assume(task, query)?;
        let Self {
            session,
            assumptions,
            rival,
            ..
        } = self;
        let (claimed, beaten) = rival.get_or_insert_with(|| {
            let claimed = session
                .key
                .iter()
                .map(|element| element.fresh_like(&mut session.encoder.cnf))
                .collect_vec();
            let beaten = session.encoder.lex_less(&session.key, &claimed);
            (claimed, beaten)
        });
        for (element, &value) in claimed.iter().zip(key) {
            if !element.can_be(value) {
                return Err(EngineKind::Sat.rejects_valid_answer().into());
            }
            element.spell(value, assumptions);
        }
        assumptions.push(*beaten);
        session.solve(task, assumptions, false, budget)
    }
}
