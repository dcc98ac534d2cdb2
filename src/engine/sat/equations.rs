//! The equations on inputs alone that a task's constraints imply. An instance that breaks one has
//! no answer, which SAT would be slow to count out.

use crate::ir::{Evaluator, Node, Op, Task};

pub struct Equations {
    /// Those over plain cells of the instance: a constant, and each cell with its weight.
    plain: Vec<(i64, Vec<(usize, i64)>)>,
    /// That all others hold.
    others: Option<(Evaluator, Node)>,
}

impl Equations {
    pub fn implied_by(task: &Task) -> Self {
        let mut graph = task.graph.clone();
        let (mut plain, mut others) = (Vec::new(), Vec::new());
        for form in task.implied_equations() {
            let cell = |&(weight, term): &(i64, Node)| match *graph.op(term) {
                Op::Input(slot) => Some((slot, weight)),
                _ => None,
            };
            match form.terms.iter().map(cell).collect() {
                Some(cells) => plain.push((form.constant, cells)),
                None => {
                    let sum = graph.sum(form.terms, form.constant);
                    others.push(graph.eq(sum, Node::FALSE));
                }
            }
        }
        let all = Some(graph.and(others)).filter(|&all| all != Node::TRUE);
        Self {
            plain,
            others: all.map(|all| (Evaluator::new(&graph, [all]), all)),
        }
    }

    /// A sum that wraps to zero passes for zero, which only leaves the instance to the solver.
    #[inline]
    pub fn hold(&mut self, instance: &[i64]) -> bool {
        let add = |sum: i64, &(slot, weight): &(usize, i64)| {
            sum.wrapping_add(weight.wrapping_mul(instance[slot]))
        };
        (self.plain.iter()).all(|(constant, cells)| cells.iter().fold(*constant, add) == 0)
            && (self.others.as_mut()).is_none_or(|(own, all)| own.run(instance, &[]).holds(*all))
    }
}
