//! The best answer on one instance of a piece, also where the piece's numbers have no bounds.

use std::rc::Rc;

use crate::budget::Budget;
use crate::engine::{Goal, Oracle, Query, Witness};
use crate::error::{Error, Result};
use crate::ir::{Evaluator, Pin, Task};

pub struct Optimum {
    task: Rc<Task>,
    /// For all instances. An engine takes no graph without bounds, which is bound to each first.
    oracle: Option<Oracle>,
}

impl Optimum {
    pub fn new(task: Task) -> Self {
        let task = Rc::new(task);
        Self {
            oracle: (!task.graph.has_unbounded()).then(|| Oracle::new(task.clone(), false)),
            task,
        }
    }

    /// The best answer that agrees with the pins.
    pub fn best(
        &mut self,
        instance: &[i64],
        pins: &[Pin],
        budget: Budget,
    ) -> Result<Option<Witness>> {
        let query = Query::new(instance, Goal::Best);
        if let Some(oracle) = &mut self.oracle {
            return Ok(oracle.ask(&Query { pins, ..query }, budget)?.answer);
        }
        let Some((task, nodes)) = self.task.bind(instance, pins) else {
            return Ok(None);
        };
        if task.graph.has_unbounded() {
            return Err(Error::undecided(
                "on an instance that was found, some value of the model has no bound within ±2^62",
            ));
        }
        let mut values = Evaluator::new(&task.graph, nodes.iter().copied());
        let best = Oracle::new(task.into(), false).ask(&query, budget)?.answer;
        Ok(best.map(|Witness { vars, key }| {
            values.run(instance, &vars);
            let vars = nodes.iter().map(|&node| values.value(node)).collect();
            Witness { vars, key }
        }))
    }
}
