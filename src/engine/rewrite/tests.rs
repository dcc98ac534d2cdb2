//! Holds rewrites of random tasks to the tasks that they start from, on every assignment.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Reduced, Scopes, as_equations, breakpoints, order, swaps, translate};
use crate::ir::{Domain, Evaluator, Graph, Node, Op, Task};

/// Draws expressions on three small variables and two wide ones.
struct Writer {
    rng: ChaCha8Rng,
    graph: Graph,
    small: Vec<Node>,
    wide: [Node; 2],
}

impl Writer {
    fn new(seed: u64, wide: [(i64, i64); 2]) -> Self {
        let mut graph = Graph::default();
        let small = [(0, 1), (0, 1), (-1, 1)].map(|(low, high)| Domain::range(low, high));
        let small = small.map(|domain| graph.var(domain)).to_vec();
        let wide = wide.map(|(low, high)| graph.var(Domain::range(low, high)));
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

    /// Piecewise linear in the wide variables, though not always with turns that can be listed.
    fn bent(&mut self, depth: usize) -> Node {
        let var = self.wide[self.rng.random_range(0..2)];
        let fixed = [(self.rng.random_range(-3..4), self.small[2])];
        let fixed = self.graph.sum(fixed, self.rng.random_range(-9..10));
        let Some(depth) = depth.checked_sub(1) else {
            return [var, var, fixed][self.rng.random_range(0..3)];
        };
        let [a, b] = [(); 2].map(|()| self.bent(depth));
        match self.rng.random_range(0..10) {
            0 => self.graph.min([a, b]),
            1 => self.graph.max([a, b]),
            2 | 3 => {
                let gap = self.graph.sum([(1, a), (-1, b)], 0);
                let negated = self.graph.negate(gap);
                self.graph.max([gap, negated])
            }
            4 => {
                let condition = self.comparison(depth);
                self.graph.ite(condition, a, b)
            }
            5 => self.graph.mul(self.small[2], a),
            6 => self.graph.element(self.small[0], &[a, b]),
            7 => self.graph.sum([(3, a), (-1, fixed)], 0),
            8 => self.comparison(depth),
            _ => a,
        }
    }

    fn comparison(&mut self, depth: usize) -> Node {
        let (a, b) = (self.bent(depth), self.bent(0));
        match self.rng.random_range(0..8) {
            7 => {
                let gap = self.graph.sum([(1, a), (-1, b)], 0);
                let raised = self.graph.max([gap, Node::FALSE]);
                self.graph.min([raised, Node::TRUE])
            }
            0 => self.graph.eq(a, b),
            1 => self.graph.ne(a, b),
            2 => self.graph.lt(a, b),
            3 | 4 => self.graph.le(b, a),
            _ => self.graph.le(a, b),
        }
    }

    /// A task with some comparisons, and a key of up to two elements.
    fn bent_task(mut self) -> Task {
        let constraints = (0..self.rng.random_range(0..3)).map(|depth| {
            let both = [depth, 0].map(|depth| self.comparison(depth));
            [both[0], self.graph.or(both)][self.rng.random_range(0..2)]
        });
        let constraints = constraints.collect_vec();
        let terms = (0..self.rng.random_range(0..4))
            .map(|place| (self.rng.random_range(-2..4), self.bent([1, 2, 1][place])));
        let terms = terms.collect_vec();
        let mut key = vec![self.graph.sum(terms, 0)];
        if self.rng.random_bool(0.3) {
            key.push(self.bent(0));
        }
        Task::new(self.graph, constraints, key, true)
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
        let mut writer = Writer::new(seed, [(-8, 8), (-3, 13)]);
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

/// Only the variables that the task mentions are varied.
fn least_key(task: &Task) -> Option<Vec<i64>> {
    let mut evaluator = Evaluator::new(&task.graph, task.roots());
    let key = |vars: Vec<i64>| {
        let values = evaluator.run(&[], &vars);
        let holds = task.constraints.iter().all(|&node| values.holds(node));
        holds.then(|| task.key.iter().map(|&node| values.value(node)).collect())
    };
    let used = task.graph.cone(task.roots());
    let domains = task.graph.vars().iter().map(|(var, domain)| {
        let count = if used.contains(var) { usize::MAX } else { 1 };
        domain.values().take(count)
    });
    domains.multi_cartesian_product().filter_map(key).min()
}

#[test]
fn some_best_answer_lies_on_the_breakpoints() {
    let mut replaced = 0;
    for seed in 0..3000 {
        let task = Writer::new(seed, [(-14, 12), (-11, 16)]).bent_task();
        let scopes = Scopes::new(&task.graph, task.roots()).unwrap();
        let (own, values) = (task.clone(), Vec::new());
        let mut reduced = Reduced { task: own, values };
        if breakpoints::eliminate(&mut reduced, &scopes) {
            assert_eq!(least_key(&reduced.task), least_key(&task), "seed {seed}");
            replaced += 1;
        }
    }
    assert!(replaced > 1000, "{replaced}");
}

#[test]
fn sorting_variables_that_can_change_places_keeps_a_best_answer() {
    let mut sorted = 0;
    for seed in 0..1500 {
        let writer = Writer::new(seed, [(-3, 4); 2]);
        let wide = writer.wide;
        let mut task = writer.bent_task();
        let roots = [&task.constraints[..], &task.key[..1]].concat();
        let mut mirrored = translate(&mut task.graph, &roots, |_, node, _| {
            Some(wide[1 - wide.iter().position(|&var| var == node)?])
        });
        // One task in four is left lopsided in its objective, and one in its constraints.
        let objective = mirrored.pop().filter(|_| seed % 4 != 0);
        let terms = objective.into_iter().chain([task.key[0]]);
        task.key[0] = task.graph.sum(terms.map(|term| (1, term)), 0);
        mirrored.retain(|_| seed % 4 != 1);
        mirrored.extend(task.constraints);
        let task = Task::new(task.graph, mirrored, task.key, true);

        let scopes = Scopes::new(&task.graph, task.roots()).unwrap();
        let mut kept = task.clone();
        for (first, second) in swaps::sorted_pairs(&task, &scopes, &order::of(&task, &scopes)) {
            kept.constraints.push(kept.graph.le(first, second));
            sorted += 1;
        }
        assert_eq!(least_key(&kept), least_key(&task), "seed {seed}");
    }
    assert!(sorted > 500, "{sorted}");
}
