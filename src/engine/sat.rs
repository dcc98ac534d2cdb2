//! The SAT engine. A small shape is encoded once and each instance is a set of assumptions;
//! a large one is bound to its instance first, so that it falls into independent parts.

use std::rc::Rc;

use itertools::Itertools;

use super::cores::Cores;
use super::solver::Solver;
use super::{Engine, EngineKind, Goal, Query, Search, search_by_parts};
use crate::deadline::Deadline;
use crate::encode::cnf::{Encoder, Int, Lit};
use crate::error::Result;
use crate::ir::{Evaluator, Node, Op, Task};

/// Optimizing over more variables than this gains more from parts than from reuse.
const MAX_SHARED_OPTIMIZED_VARS: usize = 64;
const MAX_SHARED_GRAPH: usize = 200_000;

pub struct Sat {
    task: Rc<Task>,
    shared: Option<Shared>,
}

impl Sat {
    pub fn new(task: Rc<Task>) -> Self {
        let graph = &task.graph;
        let worth_sharing = task.roots().any(|root| graph.uses_inputs(root))
            && graph.size() <= MAX_SHARED_GRAPH
            && (task.key.is_empty() || graph.vars().len() <= MAX_SHARED_OPTIMIZED_VARS);
        Self {
            shared: worth_sharing.then(|| Shared::new(&task).ok()).flatten(),
            task,
        }
    }
}

impl Engine for Sat {
    fn search(&mut self, query: &Query, deadline: Deadline) -> Search {
        if let Some(shared) = &mut self.shared {
            return shared.search(&self.task, query, deadline);
        }
        search_by_parts(&self.task, query, |part, best| {
            if deadline.expired() {
                return Err(EngineKind::Sat.out_of_time());
            }
            // Without inputs, an implied equation can only be a contradiction.
            if !part.implied_equations().is_empty() {
                return Ok(None);
            }
            Session::new(part)?.solve(part, &mut Vec::new(), best, deadline)
        })
    }
}

struct Session {
    encoder: Encoder,
    solver: Solver,
    key: Vec<Int>,
}

impl Session {
    fn new(task: &Task) -> Result<Self> {
        let mut encoder = Encoder::new(task)?;
        let key = task
            .key
            .iter()
            .map(|&node| encoder.int(&task.graph, node))
            .try_collect()?;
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
        deadline: Deadline,
    ) -> Search {
        if !self
            .solver
            .solve(&self.encoder.cnf, assumptions, deadline)?
        {
            return Ok(None);
        }
        let mut model = self.solver.model();
        for element in self.key.iter().filter(|_| best) {
            let mut lower = |assumptions: &mut Vec<Lit>, model: &mut _, lit: Lit| -> Result<()> {
                assumptions.push(lit);
                if self
                    .solver
                    .solve(&self.encoder.cnf, assumptions, deadline)?
                {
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
    implied: (Evaluator, Node),
    cores: Cores,
    assumptions: Vec<Lit>,
}

impl Shared {
    fn new(task: &Task) -> Result<Self> {
        let mut session = Session::new(task)?;
        let mut graph = task.graph.clone();
        let mut inputs = Vec::new();
        for (slot, node) in graph.input_nodes() {
            inputs.push((slot, session.encoder.int(&graph, node)?));
        }
        let equations = task.implied_equations().into_iter().map(|form| {
            let sum = graph.sum(form.terms, form.constant);
            graph.eq(sum, Node::FALSE)
        });
        let equations = equations.collect_vec();
        let implied = graph.and(equations);
        let cores = Cores::new(&inputs);
        Ok(Self {
            session,
            inputs,
            rival: None,
            implied: (Evaluator::new(&graph, [implied]), implied),
            cores,
            assumptions: Vec::new(),
        })
    }

    fn search(&mut self, task: &Task, query: &Query, deadline: Deadline) -> Search {
        if !self
            .implied
            .0
            .run(query.instance, &[])
            .holds(self.implied.1)
            || self.cores.cover(query.instance)
        {
            return Ok(None);
        }
        let (session, assumptions) = (&mut self.session, &mut self.assumptions);
        assumptions.clear();
        self.inputs
            .iter()
            .for_each(|(slot, int)| int.spell(query.instance[*slot], assumptions));
        for &(node, value) in query.pins {
            match task.graph.op(node) {
                Op::Const(constant) => assumptions.push(Lit::TRUE.being(*constant == value)),
                _ => session
                    .encoder
                    .int(&task.graph, node)?
                    .spell(value, assumptions),
            }
        }
        if let Goal::BetterThan(key) = query.goal {
            let (claimed, beaten) = self.rival.get_or_insert_with(|| {
                let claimed = session
                    .key
                    .iter()
                    .map(|element| element.fresh_like(&mut session.encoder.cnf))
                    .collect_vec();
                let beaten = session.encoder.lex_less(&session.key, &claimed);
                (claimed, beaten)
            });
            let start = assumptions.len();
            claimed
                .iter()
                .zip(key)
                .for_each(|(element, &value)| element.spell(value, assumptions));
            // A key that the encoding cannot even spell must not pass for unbeaten.
            if claimed
                .iter()
                .zip(key)
                .any(|(element, &value)| !element.can_be(value))
            {
                assumptions.truncate(start);
                return session.solve(task, assumptions, true, deadline);
            }
            assumptions.push(*beaten);
        }
        let found = session.solve(task, assumptions, query.goal == Goal::Best, deadline)?;
        if found.is_none() && query.pins.is_empty() && !matches!(query.goal, Goal::BetterThan(_)) {
            self.cores.learn(
                &mut session.solver,
                &session.encoder.cnf,
                assumptions,
                deadline,
            );
        }
        Ok(found)
    }
}
