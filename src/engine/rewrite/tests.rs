//! Holds the rewrite of cases to the constraints that it starts from, on every assignment.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::as_equations;
use crate::ir::{Domain, Evaluator, Graph, Node, Op, Task};

/// Draws constraints in which equations for two wide variables stand under conditions.
struct Writer {
    rng: ChaCha8Rng,
    graph: Graph,
    small: Vec<Node>,
    wide: [Node; 2],
}

impl Writer {
    fn new(seed: u64) -> Self {
        let mut graph = Graph::default();
        let small = [(0, 1), (0, 1), (-1, 1)].map(|(low, high)| Domain::range(low, high));
        let small = small.map(|domain| graph.var(domain)).to_vec();
        let wide = [(-8, 8), (-3, 13)].map(|(low, high)| graph.var(Domain::range(low, high)));
        let rng = ChaCha8Rng::seed_from_u64(seed);
        Self {
            rng,
            graph,
            small,
            wide,
        }
    }

    fn number(&mut self) -> Node {
        let nodes = [&self.small[..], &self.wide[..1]].concat();
        let count = self.rng.random_range(0..3);
        let nodes = nodes.choose_multiple(&mut self.rng, count).collect_vec();
        let mut weight = || *[1, 1, 1, -1, 2].choose(&mut self.rng).unwrap();
        let terms = nodes.iter().map(|&&node| (weight(), node)).collect_vec();
        self.graph.sum(terms, self.rng.random_range(-1..3))
    }

    fn condition(&mut self) -> Node {
        let (a, b) = (self.number(), self.number());
        let constant = self.graph.constant(self.rng.random_range(-1..2));
        let condition = match self.rng.random_range(0..8) {
            0 => self.graph.le(a, b),
            1 => self.graph.le(self.small[2], self.wide[0]),
            2 => self.graph.le(self.wide[0], self.small[2]),
            3 => self.graph.eq(self.small[2], constant),
            4 => self.graph.le(constant, self.small[2]),
            5 => self.graph.member(a, &Domain::range(0, 1)),
            _ => self.small[self.rng.random_range(0..2)],
        };
        let opposite = self.graph.not(condition);
        [condition, opposite][self.rng.random_range(0..2)]
    }

    fn equation(&mut self) -> Node {
        let var = self.wide[self.rng.random_bool(0.9) as usize];
        let [a, b, c] = [(); 3].map(|()| self.number());
        let (left, right) = match self.rng.random_range(0..6) {
            0 => (self.graph.sum([(1, var), (1, b)], 0), a),
            1 => (self.graph.sum([(-1, var), (1, b)], 1), a),
            2 => {
                let (condition, more) = (self.condition(), self.graph.sum([(1, a), (1, c)], 0));
                (var, self.graph.ite(condition, more, a))
            }
            _ => (var, a),
        };
        self.graph.eq(left, right)
    }

    fn formula(&mut self, depth: usize) -> Node {
        let Some(depth) = depth.checked_sub(1) else {
            return self.equation();
        };
        let (condition, [a, b]) = (self.condition(), [(); 2].map(|()| self.formula(depth)));
        let opposite = self.graph.not(condition);
        let other = [opposite, opposite, self.condition()][self.rng.random_range(0..3)];
        let graph = &mut self.graph;
        match self.rng.random_range(0..7) {
            0 => graph.or([a, b]),
            1 => graph.and([condition, a]),
            2 => {
                let both = [graph.implies(condition, a), graph.implies(other, b)];
                graph.and(both)
            }
            3 => {
                let either = [graph.and([condition, a]), graph.and([other, b])];
                graph.or(either)
            }
            4 => {
                let [a, b] = [graph.not(a), graph.not(b)];
                let neither = graph.ite(condition, a, b);
                graph.not(neither)
            }
            _ => graph.ite(condition, a, b),
        }
    }
}

/// The values of the first `count` variables in each answer.
fn answers(task: &Task, count: usize) -> Vec<Vec<i64>> {
    let mut evaluator = Evaluator::new(&task.graph, task.roots());
    let is_answer = |vars: &Vec<i64>| {
        let values = evaluator.run(&[], vars);
        task.constraints.iter().all(|&node| values.holds(node))
    };
    let domains = task.graph.vars().iter().map(|var| var.1.values());
    let answers = domains.multi_cartesian_product().filter(is_answer);
    answers.map(|vars| vars[..count].to_vec()).dedup().collect()
}

#[test]
fn cases_become_equations_with_the_same_answers() {
    let (mut defined, mut selected) = (0, 0);
    for seed in 0..600 {
        let mut writer = Writer::new(seed);
        let depths = [&[1][..], &[2], &[2], &[1, 1], &[3]][seed as usize % 5];
        let constraints = depths.iter().map(|&depth| writer.formula(depth));
        let constraints = constraints.collect_vec();
        let task = Task::new(writer.graph, constraints, Vec::new(), false);
        let Some(restated) = as_equations(&task) else {
            continue;
        };
        let count = task.graph.vars().len();
        assert!(
            answers(&restated, count) == answers(&task, count),
            "seed {seed}"
        );
        let is_equation = |&node: &Node| matches!(restated.graph.op(node), Op::Eq(_));
        defined += restated.constraints.iter().any(is_equation) as usize;
        selected += (restated.graph.vars().len() > count) as usize;
    }
    assert!(defined > 250 && selected > 30, "{defined} and {selected}");
}
