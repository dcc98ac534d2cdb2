//! What a linear proof about one instance has to show, part by independent part.
//!
//! There is no answer if one part has none. The witness is best if it is best in every part, since
//! the parts share no variable, and the objective is the sum of theirs.

use crate::error::{Error, Result};
use crate::ir::{Evaluator, Task};
use crate::linear::Conclusion;

pub struct Obligation {
    pub task: Task,
    pub conclusion: Conclusion,
}

pub struct Obligations {
    /// A proof names a part by its place here.
    pub parts: Vec<Obligation>,
    /// How many of them need a proof.
    pub needed: usize,
}

impl Obligations {
    /// That no answer beats the witness, or without one that there is no answer.
    pub fn new(task: &Task, instance: &[i64], witness: Option<&[i64]>) -> Result<Self> {
        let bound = task.bind(instance, &[]);
        let parts = bound.iter().flat_map(|bound| bound.0.parts());
        let Some(witness) = witness else {
            let impossible = parts.map(|part| Obligation {
                task: part.task,
                conclusion: Conclusion::NoSolution,
            });
            return Ok(Self {
                parts: impossible.collect(),
                needed: bound.is_some().into(),
            });
        };
        let lost = || Error::contradiction("binding an instance has lost one of its answers");
        bound.as_ref().ok_or_else(lost)?;
        let mut ranked = Vec::new();
        for part in parts.filter(|part| !part.task.key.is_empty()) {
            let own: Vec<_> = part.vars.iter().map(|&var| witness[var]).collect();
            let (task, mut vars) = (&part.task, part.task.graph.vars().iter().zip(&own));
            vars.all(|(var, &value)| var.1.contains(value))
                .then_some(())
                .ok_or_else(lost)?;
            let mut evaluator = Evaluator::new(&task.graph, task.roots());
            let values = evaluator.run(&[], &own);
            let key = task.key.iter().map(|&node| values.value(node).into());
            ranked.push(Obligation {
                conclusion: Conclusion::KeyAtLeast(key.collect()),
                task: part.task,
            });
        }
        Ok(Self {
            needed: ranked.len(),
            parts: ranked,
        })
    }
}
