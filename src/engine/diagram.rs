//! A decision diagram of a small shape's constraints, over its inputs and variables together.
//!
//! An instance picks a branch at each input, and its best answer is then a shortest path. That
//! needs an objective that is a sum over single variables, and a tie-break that lists variables:
//! those come first, in order, so the leftmost shortest path is the lexicographically first.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Engine, Query, Search};
use crate::deadline::Deadline;
use crate::error::Error;
use crate::ir::{Evaluator, Graph, LinearForm, Node, Op, Task, apply};

const MAX_LEVELS: usize = 200;
const MAX_BRANCHES: u64 = 16;
/// Building gives up after this many steps.
const BUDGET: usize = 400_000;
const NO_PATH: i64 = i64::MAX;

struct Level {
    leaf: Op,
    low: i64,
    /// What each value adds to the objective, beyond the least it can add; `NO_PATH` in a hole.
    costs: Vec<i64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Vertex {
    Value(i64),
    Test { level: usize, children: Box<[u32]> },
}

#[derive(Default)]
pub struct Diagram {
    levels: Vec<Level>,
    vertices: Vec<Vertex>,
    root: u32,
    /// For each vertex: the query that last visited it, its distance then, and the branch taken.
    visits: Vec<(u64, i64, usize)>,
    query: u64,
    /// Every variable at its cheapest value, as it is where a path skips it.
    cheapest: Vec<i64>,
}

impl Diagram {
    /// `None` when the task does not suit a diagram, or the diagram is large.
    pub fn new(task: &Task) -> Option<Self> {
        let graph = &task.graph;
        let leaves = order_leaves(task)?;
        let mut diagram = Self {
            cheapest: vec![0; graph.vars().len()],
            ..Self::default()
        };
        for &leaf in &leaves {
            let (domain, bounds) = (graph.domain(leaf), graph.bounds(leaf));
            (bounds.high.abs_diff(bounds.low) < MAX_BRANCHES).then_some(())?;
            let costs = (bounds.low..=bounds.high)
                .map(|value| if domain.contains(value) { 0 } else { NO_PATH });
            diagram.levels.push(Level {
                leaf: graph.op(leaf).clone(),
                low: bounds.low,
                costs: costs.collect(),
            });
        }
        diagram.assign_costs(task, &leaves)?;
        let mut builder = Builder {
            levels: &diagram.levels,
            vertices: Vec::new(),
            known: FxHashMap::default(),
            steps: 0,
        };
        diagram.root = builder.constraints(task, &leaves)?;
        diagram.vertices = builder.vertices;
        diagram.visits = vec![(0, 0, 0); diagram.vertices.len()];
        Some(diagram)
    }

    fn assign_costs(&mut self, task: &Task, leaves: &[Node]) -> Option<()> {
        let graph = &task.graph;
        let objective = task.key.first().filter(|_| task.has_objective);
        for (weight, term) in
            objective.map_or(Vec::new(), |&cost| LinearForm::of(graph, cost).terms)
        {
            let leaf = leaves_of(graph, term)
                .into_iter()
                .exactly_one()
                .ok()
                .filter(|&leaf| graph.uses_vars(leaf))?;
            let level = &mut self.levels[leaves.iter().position(|&other| other == leaf)?];
            let mut evaluator = Evaluator::new(graph, [term]);
            for (value, cost) in (level.low..)
                .zip(&mut level.costs)
                .filter(|branch| *branch.1 != NO_PATH)
            {
                *cost += weight
                    * evaluator
                        .run(&[], &vec![value; graph.vars().len()])
                        .value(term);
            }
        }
        for level in &mut self.levels {
            let cheapest = level.costs.iter().position_min()?;
            let least = level.costs[cheapest];
            level
                .costs
                .iter_mut()
                .filter(|cost| **cost != NO_PATH)
                .for_each(|cost| *cost -= least);
            if let Op::Var(var) = level.leaf {
                self.cheapest[var] = level.low + cheapest as i64;
            }
        }
        Some(())
    }

    /// The next vertex at or below `vertex` that the instance does not decide.
    fn skip_inputs(&self, mut vertex: u32, instance: &[i64]) -> u32 {
        while let Vertex::Test { level, children } = &self.vertices[vertex as usize]
            && let Level {
                leaf: Op::Input(slot),
                low,
                ..
            } = self.levels[*level]
        {
            vertex = children[(instance[slot] - low) as usize];
        }
        vertex
    }

    fn distance(&self, vertex: u32, instance: &[i64], visits: &mut [(u64, i64, usize)]) -> i64 {
        let vertex = self.skip_inputs(vertex, instance) as usize;
        match &self.vertices[vertex] {
            Vertex::Value(0) => NO_PATH,
            Vertex::Value(_) => 0,
            Vertex::Test { .. } if visits[vertex].0 == self.query => visits[vertex].1,
            Vertex::Test { level, children } => {
                let mut best = (self.query, NO_PATH, 0);
                for (branch, (&child, cost)) in
                    children.iter().zip(&self.levels[*level].costs).enumerate()
                {
                    let distance = if child == Builder::FALSE {
                        NO_PATH
                    } else {
                        cost.saturating_add(self.distance(child, instance, visits))
                    };
                    if distance < best.1 {
                        best = (self.query, distance, branch);
                    }
                }
                visits[vertex] = best;
                best.1
            }
        }
    }
}

impl Engine for Diagram {
    fn search(&mut self, query: &Query, _: Deadline) -> Search {
        if !query.pins.is_empty() {
            return Err(Error::undecided(
                "a decision diagram does not complete answers",
            ));
        }
        self.query += 1;
        let mut visits = std::mem::take(&mut self.visits);
        let distance = self.distance(self.root, query.instance, &mut visits);
        self.visits = visits;
        if distance == NO_PATH {
            return Ok(None);
        }
        let mut assignment = self.cheapest.clone();
        let mut vertex = self.skip_inputs(self.root, query.instance) as usize;
        while let Vertex::Test { level, children } = &self.vertices[vertex]
            && let Level {
                leaf: Op::Var(var),
                low,
                ..
            } = self.levels[*level]
        {
            let branch = self.visits[vertex].2;
            assignment[var] = low + branch as i64;
            vertex = self.skip_inputs(children[branch], query.instance) as usize;
        }
        Ok(Some(assignment))
    }
}

fn leaves_of(graph: &Graph, node: Node) -> Vec<Node> {
    graph
        .cone([node])
        .into_iter()
        .filter(|&node| matches!(graph.op(node), Op::Var(_) | Op::Input(_)))
        .collect()
}

/// The tie-break's variables and then the others, with each input just before the first
/// variable of the smallest constraint that mentions it.
fn order_leaves(task: &Task) -> Option<Vec<Node>> {
    let graph = &task.graph;
    let tie_break = task.key[task.has_objective.into()..]
        .iter()
        .copied()
        .filter(|&node| graph.as_constant(node).is_none());
    let suits = graph.vars().len() <= MAX_LEVELS
        && tie_break
            .clone()
            .all(|node| matches!(graph.op(node), Op::Var(_)));
    suits.then_some(())?;
    let vars = tie_break
        .chain(graph.vars().iter().map(|var| var.0))
        .unique()
        .collect_vec();
    let mut places: FxHashMap<Node, (usize, bool)> = vars
        .iter()
        .enumerate()
        .map(|(place, &var)| (var, (place, true)))
        .collect();
    for scope in task
        .constraints
        .iter()
        .map(|&constraint| leaves_of(graph, constraint))
        .sorted_by_key(Vec::len)
    {
        let first = scope
            .iter()
            .filter(|&&leaf| graph.uses_vars(leaf))
            .map(|var| places[var].0)
            .min()
            .unwrap_or(0);
        for leaf in scope {
            places.entry(leaf).or_insert((first, false));
        }
    }
    (places.len() <= MAX_LEVELS).then(|| {
        places
            .into_iter()
            .sorted_by_key(|&(leaf, place)| (place, leaf))
            .map(|entry| entry.0)
            .collect()
    })
}

/// Builds a reduced diagram for each node of the graph, with integers at the bottom.
struct Builder<'a> {
    levels: &'a [Level],
    vertices: Vec<Vertex>,
    known: FxHashMap<Vertex, u32>,
    steps: usize,
}

impl Builder<'_> {
    const FALSE: u32 = 0;
    const TRUE: u32 = 1;

    fn constraints(&mut self, task: &Task, leaves: &[Node]) -> Option<u32> {
        let graph = &task.graph;
        self.vertex(Vertex::Value(0));
        self.vertex(Vertex::Value(1));
        let mut built: FxHashMap<Node, u32> = FxHashMap::default();
        for node in graph.cone(task.constraints.iter().copied()) {
            let op = graph.op(node);
            let operands = op
                .operands()
                .iter()
                .map(|operand| built[operand])
                .collect_vec();
            let vertex = match op {
                Op::Var(_) | Op::Input(_) => {
                    let level = leaves.iter().position(|&leaf| leaf == node)?;
                    let values = (self.levels[level].low..).take(self.levels[level].costs.len());
                    let children = values
                        .map(|value| self.vertex(Vertex::Value(value)))
                        .collect();
                    self.vertex(Vertex::Test { level, children })
                }
                Op::Sum {
                    weights, constant, ..
                } => {
                    let start = self.vertex(Vertex::Value(*constant));
                    operands
                        .iter()
                        .zip(weights)
                        .try_fold(start, |sum, (&term, weight)| {
                            self.combine(
                                &[sum, term],
                                &|pair| pair[0].wrapping_add(weight.wrapping_mul(pair[1])),
                                &mut FxHashMap::default(),
                            )
                        })?
                }
                _ => {
                    let position = |node: Node| {
                        op.operands()
                            .iter()
                            .position(|&operand| operand == node)
                            .unwrap_or(0)
                    };
                    self.combine(
                        &operands,
                        &|values| apply(op, |node| values[position(node)]),
                        &mut FxHashMap::default(),
                    )?
                }
            };
            built.insert(node, vertex);
        }
        let bottom_up = task
            .constraints
            .iter()
            .map(|constraint| built[constraint])
            .sorted_by_key(|&vertex| self.level(vertex))
            .rev();
        bottom_up.into_iter().try_fold(Self::TRUE, |all, next| {
            self.both(all, next, &mut FxHashMap::default())
        })
    }

    fn vertex(&mut self, vertex: Vertex) -> u32 {
        match &vertex {
            Vertex::Test { children, .. } if children.iter().all_equal() => children[0],
            _ => *self.known.entry(vertex).or_insert_with_key(|vertex| {
                self.vertices.push(vertex.clone());
                self.vertices.len() as u32 - 1
            }),
        }
    }

    fn level(&self, vertex: u32) -> usize {
        match self.vertices[vertex as usize] {
            Vertex::Value(_) => usize::MAX,
            Vertex::Test { level, .. } => level,
        }
    }

    fn child(&self, vertex: u32, at: usize, branch: usize) -> u32 {
        match &self.vertices[vertex as usize] {
            Vertex::Test { level, children } if *level == at => children[branch],
            _ => vertex,
        }
    }

    /// The test at `level` whose children `child` builds.
    fn test(
        &mut self,
        level: usize,
        mut child: impl FnMut(&mut Self, usize) -> Option<u32>,
    ) -> Option<u32> {
        self.steps += 1;
        (self.steps < BUDGET).then_some(())?;
        let children = (0..self.levels[level].costs.len())
            .map(|branch| child(self, branch))
            .collect::<Option<_>>()?;
        Some(self.vertex(Vertex::Test { level, children }))
    }

    fn both(&mut self, a: u32, b: u32, done: &mut FxHashMap<(u32, u32), u32>) -> Option<u32> {
        match (a.min(b), done.get(&(a, b))) {
            (Self::FALSE, _) => return Some(Self::FALSE),
            (Self::TRUE, _) => return Some(a.max(b)),
            (_, Some(&known)) => return Some(known),
            _ => {}
        }
        let level = self.level(a).min(self.level(b));
        let vertex = self.test(level, |this, branch| {
            this.both(
                this.child(a, level, branch),
                this.child(b, level, branch),
                done,
            )
        })?;
        done.insert((a, b), vertex);
        Some(vertex)
    }

    fn combine(
        &mut self,
        operands: &[u32],
        function: &dyn Fn(&[i64]) -> i64,
        done: &mut FxHashMap<Vec<u32>, u32>,
    ) -> Option<u32> {
        if let Some(&known) = done.get(operands) {
            return Some(known);
        }
        let vertex = match operands
            .iter()
            .map(|&operand| self.level(operand))
            .min()
            .unwrap_or(usize::MAX)
        {
            usize::MAX => {
                let values =
                    operands
                        .iter()
                        .filter_map(|&operand| match self.vertices[operand as usize] {
                            Vertex::Value(value) => Some(value),
                            Vertex::Test { .. } => None,
                        });
                self.vertex(Vertex::Value(function(&values.collect_vec())))
            }
            level => self.test(level, |this, branch| {
                this.combine(
                    &operands
                        .iter()
                        .map(|&operand| this.child(operand, level, branch))
                        .collect_vec(),
                    function,
                    done,
                )
            })?,
        };
        done.insert(operands.to_vec(), vertex);
        Some(vertex)
    }
}
