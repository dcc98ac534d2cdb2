//! Holds answers to a task's domains and constraints, and gives their keys. No engine takes part.

use std::cell::OnceCell;
use std::rc::Rc;

use itertools::Itertools;

use crate::ir::{BatchEvaluator, Evaluator, Point, Task};

pub struct Ranker {
    task: Rc<Task>,
    /// The ends of each variable's domain, and the variables whose domains are not plain ranges.
    hulls: Vec<(i64, i64)>,
    gapped: Vec<usize>,
    evaluator: Evaluator,
    batch: OnceCell<Option<BatchEvaluator>>,
    /// The cells of the points that `batch` last ran on, and where each point's cells end.
    foreseen: Vec<i64>,
    ends: Vec<usize>,
    /// Which of those points is expected next.
    next: usize,
}

impl Ranker {
    pub fn new(task: Rc<Task>) -> Self {
        let domains = || task.graph.vars().iter().map(|var| &var.1);
        Self {
            hulls: domains().map(|own| own.hull().unwrap_or((1, 0))).collect(),
            gapped: domains().positions(|own| own.ranges().len() > 1).collect(),
            evaluator: Evaluator::new(&task.graph, task.roots()),
            task,
            batch: OnceCell::new(),
            foreseen: Vec::new(),
            ends: vec![0],
            next: 0,
        }
    }

    #[inline]
    fn in_domains(&self, vars: &[i64]) -> bool {
        let fits = |(&(low, high), &value)| (low <= value) & (value <= high);
        let domains = self.task.graph.vars();
        vars.len() == domains.len()
            && self
                .hulls
                .iter()
                .zip(vars)
                .fold(true, |all, own| all & fits(own))
            && (self.gapped.iter()).all(|&var| domains[var].1.contains(vars[var]))
    }

    /// Ranks these answers together, for [`Self::rank`] to be quick when they come in this order.
    pub fn foresee(&mut self, mut answers: Vec<Point>) {
        answers.retain(|answer| self.in_domains(answer.1));
        if answers.len() < BatchEvaluator::FEWEST_POINTS {
            return;
        }
        let task = &self.task;
        self.batch.get_or_init(|| {
            BatchEvaluator::new(&task.graph, task.constraints.clone(), task.key.clone())
        });
        let Some(Some(batch)) = self.batch.get_mut() else {
            return;
        };
        batch.run(&answers);
        self.next = 0;
        self.foreseen.clear();
        self.ends.truncate(1);
        for (instance, vars) in answers {
            self.foreseen.extend_from_slice(instance);
            self.foreseen.extend_from_slice(vars);
            self.ends.push(self.foreseen.len());
        }
    }

    /// The key of these values, if they lie in their domains and meet every constraint.
    pub fn rank(&mut self, instance: &[i64], vars: &[i64]) -> Option<Vec<i64>> {
        self.rank_in(Vec::new(), instance, vars)
    }

    /// The same, in the memory of a key that is no longer needed.
    #[inline]
    pub fn rank_in(
        &mut self,
        mut key: Vec<i64>,
        instance: &[i64],
        vars: &[i64],
    ) -> Option<Vec<i64>> {
        key.clear();
        if let Some(&end) = self.ends.get(self.next + 1)
            && let cells = &self.foreseen[self.ends[self.next]..end]
            && vars.len() == self.task.graph.vars().len()
            && cells.split_at_checked(instance.len()) == Some((instance, vars))
            && let Some(Some(batch)) = self.batch.get()
        {
            self.next += 1;
            key.extend_from_slice(batch.shown(self.next - 1)?);
            return Some(key);
        }
        self.in_domains(vars).then_some(())?;
        let values = self.evaluator.run(instance, vars);
        (self.task.constraints.iter().all(|&node| values.holds(node))).then_some(())?;
        key.extend(self.task.key.iter().map(|&node| values.value(node)));
        Some(key)
    }
}
