//! Random formulas, against enumeration. On an open range no solution may hide behind a refutation.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Search;
use crate::budget::Budget;
use crate::error::{Cause, Result};
use crate::ir::{Domain, Evaluator, Graph, INFINITY, Node};
use crate::split::{Formula, Trend, along, check};

/// How far out an open range is enumerated.
const REACH: i64 = 5;
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);

struct Builder {
    graph: Graph,
    rng: ChaCha8Rng,
    inputs: Vec<Node>,
    vars: Vec<Node>,
}

impl Builder {
    fn new(seed: u64, is_open: bool) -> Self {
        let (mut graph, mut rng) = (Graph::default(), ChaCha8Rng::seed_from_u64(seed));
        let end = if is_open { INFINITY } else { REACH };
        let domains = [
            Domain::range(1, end),
            Domain::range(0, end),
            Domain::range(-end, end),
            Domain::range(-end, 2),
            Domain::from_ranges([(-2, -1), (2, end)]),
            Domain::boolean(),
        ];
        let inputs = (0..3).map(|slot| graph.input(slot, &domains[rng.random_range(0..6)]));
        let inputs = inputs.collect();
        let low = rng.random_range(-1..2);
        let domain = Domain::range(low, low + rng.random_range(1..3));
        let vars = (0..3).map(|_| graph.var(domain.clone())).collect();
        Self {
            graph,
            rng,
            inputs,
            vars,
        }
    }

    fn ints(&mut self, depth: u32) -> Vec<Node> {
        (0..self.rng.random_range(2..4))
            .map(|_| self.int(depth))
            .collect()
    }

    fn small(&mut self) -> Node {
        match self.rng.random_range(0..5) {
            place @ 0..3 => self.vars[place],
            _ => self.graph.constant(self.rng.random_range(-3..5)),
        }
    }

    /// What the jobs weigh on each machine, in a way that treats the machines alike.
    fn loads(&mut self) -> Vec<Node> {
        let machines = self.graph.domain(self.vars[0]);
        let (graph, jobs) = (&mut self.graph, self.inputs.iter().zip(&self.vars));
        let load = |machine: i64| {
            let machine = graph.constant(machine);
            let terms = jobs.clone().map(|(&length, &var)| {
                let is_here = graph.eq(var, machine);
                (1, graph.mul(is_here, length))
            });
            let terms = terms.collect_vec();
            graph.sum(terms, 0)
        };
        machines.values().map(load).collect()
    }

    fn int(&mut self, depth: u32) -> Node {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.rng.random_range(0..5) {
                place @ 0..3 => self.inputs[place],
                _ => self.small(),
            };
        };
        let (items, small) = (self.ints(depth), self.small());
        match self.rng.random_range(0..12) {
            0..3 => {
                let terms = items
                    .iter()
                    .map(|&item| (self.rng.random_range(-3..4), item));
                let terms = terms.collect_vec();
                self.graph.sum(terms, self.rng.random_range(-3..4))
            }
            3 => self.graph.min(items),
            4 => self.graph.max(items),
            5 => self.graph.mul(items[0], small),
            6 => self.graph.div(items[0], small),
            7 => self.graph.modulo(items[0], small),
            8 => {
                let index = if self.rng.random() {
                    small
                } else {
                    self.int(depth)
                };
                self.graph.element(index, &items)
            }
            9 => self.flag(depth),
            _ => {
                let condition = self.flag(depth);
                self.graph.ite(condition, items[0], items[1])
            }
        }
    }

    fn compare(&mut self, a: Node, b: Node) -> Node {
        let relations = [Graph::le, Graph::lt, Graph::eq, Graph::ne];
        relations[self.rng.random_range(0..4)](&mut self.graph, a, b)
    }

    fn flag(&mut self, depth: u32) -> Node {
        let (items, kinds) = (self.ints(depth), if depth == 0 { 6 } else { 10 });
        let flag = match self.rng.random_range(0..kinds) {
            0..3 => self.graph.le(items[0], items[1]),
            3 => self.graph.eq(items[0], items[1]),
            4 => self.graph.all_different(&items),
            5 => (self.graph).member(items[0], &Domain::from_ranges([(-2, 0), (3, INFINITY)])),
            kind => {
                let [a, b] = match self.rng.random_range(0..3) {
                    0 => [
                        self.compare(items[0], items[1]),
                        self.compare(items[1], items[0]),
                    ],
                    _ => [self.flag(depth - 1), self.flag(depth - 1)],
                };
                match kind {
                    6 => self.graph.xor(a, b),
                    7 => self.graph.and([a, b]),
                    _ => self.graph.or([a, b]),
                }
            }
        };
        if self.rng.random() {
            self.graph.not(flag)
        } else {
            flag
        }
    }

    /// Bounds on the loads, and sometimes a condition that tells the machines apart.
    fn schedule(&mut self) -> Vec<Node> {
        let (loads, vars) = (self.loads(), self.vars.clone());
        let ends = [self.graph.max(loads.clone()), self.graph.min(loads)];
        self.vars = vec![Node::TRUE; 3];
        let limits = [self.int(1), self.int(1)];
        self.vars = vars;
        let sides = [
            self.graph.lt(ends[0], limits[0]),
            self.graph.lt(limits[1], ends[1]),
        ];
        let apart = self.graph.ne(self.vars[0], self.vars[1]);
        let third = if self.rng.random() {
            apart
        } else {
            self.flag(0)
        };
        match self.rng.random_range(0..3) {
            0 => vec![sides[0], sides[1]],
            1 => vec![sides[0], sides[1], third],
            _ => vec![sides[0], self.graph.or([sides[1], third])],
        }
    }

    /// Jobs in an order, with bounds on sums over some of its places.
    fn sequence(&mut self) -> Vec<Node> {
        let (vars, jobs) = (self.vars.clone(), self.inputs.clone());
        let low = self.graph.bounds(vars[0]).low + self.rng.random_range(0..5) / 4;
        let mut conditions = vec![self.graph.all_different(&vars)];
        for _ in 0..2 {
            let weight = self.rng.random_range(-2..3);
            let terms = vars[self.rng.random_range(0..2)..].iter().map(|&var| {
                let index = self.graph.shift(var, -low);
                let own = weight + self.rng.random_range(0..6) / 5;
                (own, self.graph.element(index, &jobs))
            });
            let terms = terms.collect_vec();
            let (sum, limit) = (self.graph.sum(terms, 0), self.int(1));
            conditions.push(self.graph.lt(sum, limit));
        }
        conditions
    }

    fn has_near_solution(&self, conditions: &[Node]) -> bool {
        let near = |&leaf: &Node| {
            self.graph
                .domain(leaf)
                .intersection(&Domain::range(-REACH, REACH))
        };
        let domains = self.inputs.iter().chain(&self.vars).map(near).collect_vec();
        let mut points = domains.iter().map(Domain::values).multi_cartesian_product();
        let mut values = Evaluator::new(&self.graph, conditions.iter().copied());
        points.any(|point| {
            values.run(&point[..3], &point[3..]);
            conditions.iter().all(|&node| values.holds(node))
        })
    }
}

fn checked(formula: &Formula, proof: &str) -> Result<()> {
    let mut lines = proof.lines().map(|line| Ok(line.to_owned()));
    check(formula, "proof", &mut lines, Budget::UNLIMITED)
}

fn agrees(seeds: std::ops::Range<u64>) {
    let (total, mut solved, mut refuted) = (seeds.end - seeds.start, 0, 0);
    for seed in seeds {
        let mut builder = Builder::new(seed, seed % 2 == 0);
        let conditions = match seed % 5 {
            0 => builder.schedule(),
            1 => builder.sequence(),
            _ => (0..4).map(|place| builder.flag(1 + place % 2)).collect(),
        };
        let formula = Formula::new(&builder.graph, &conditions).unwrap();
        let (mut proof, budget) = (Vec::new(), Budget::UNLIMITED.within(PATIENCE));
        let found = Search::new(&formula, seed as usize % 4, budget).write_to(&mut proof);
        match found {
            Ok(Some(point)) => {
                let truths = along(&builder.graph, &conditions, &point.inputs, &point.vars);
                assert!(
                    truths
                        .unwrap()
                        .iter()
                        .all(|&truth| truth == Trend::constant(1)),
                    "{seed}"
                );
                solved += 1;
            }
            Ok(None) => {
                assert!(
                    !builder.has_near_solution(&conditions),
                    "{seed}: a false refutation"
                );
                checked(&formula, std::str::from_utf8(&proof).unwrap())
                    .unwrap_or_else(|error| panic!("{seed}: {error}"));
                refuted += 1;
            }
            Err(error) => {
                assert!(
                    error.cause() == Cause::Undecided && seed % 2 == 0,
                    "{seed}: {error}"
                );
                eprintln!("{seed}: {error}");
            }
        }
    }
    assert!(
        solved > total / 5 && refuted > total / 5,
        "{solved} and {refuted}"
    );
    assert!(
        solved + refuted >= total * 99 / 100,
        "{solved} and {refuted}"
    );
}

#[test]
fn the_case_split_agrees_with_enumeration() {
    agrees(0..1500);
}

#[test]
#[ignore = "slow"]
fn the_case_split_agrees_with_enumeration_on_many_more() {
    agrees(1500..std::env::var("SEEDS").map_or(8000, |seeds| seeds.parse().unwrap()));
}

#[test]
fn parity_is_refuted_on_an_open_range() {
    let mut graph = Graph::default();
    let [x, y] = [0, 1].map(|slot| graph.input(slot, &Domain::range(0, INFINITY)));
    let (two, shifted) = (graph.constant(2), graph.sum([(1, x), (2, y)], 0));
    let [own, other] = [x, shifted].map(|dividend| graph.modulo(dividend, two));
    let differ = graph.ne(own, other);
    let (formula, mut proof) = (Formula::new(&graph, &[differ]).unwrap(), Vec::new());
    let found = Search::new(&formula, 0, Budget::UNLIMITED).write_to(&mut proof);
    assert!(found.unwrap().is_none());
    checked(&formula, std::str::from_utf8(&proof).unwrap()).unwrap();
}
