//! "The instance has an answer" as one expression over the inputs, for a narrow model.
//!
//! The cells are read in a row. A state is what is left of the constraints that reach across the
//! cut, and a vertex is the set of states that some values of the variables so far can lead to. So
//! the vertices form a decision diagram of the inputs alone. This is the frontier method of
//! Kawahara et al., "Frontier-based search for enumerating all constrained subgraphs", 2017.
//!
//! Stored proofs depend on the nodes that it makes, so they must not change.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::{Domain, Graph, Leaf, Node, Op, Task, var_domains};

const MAX_VALUES: u64 = 256;
const MAX_STEPS: usize = 3_000_000;

/// The paths that the successors read so far make, in a `subcircuit`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Paths {
    /// For each node whose successor is open, where the path that ends in it starts.
    starts: Vec<Option<u32>>,
    is_closed: bool,
}

impl Paths {
    /// `None` if no subcircuit has this step.
    fn step(&mut self, node: usize, next: i64) -> Option<()> {
        let (start, next) = (self.starts[node].take()?, u32::try_from(next).ok()?);
        if next as usize == node {
            return (start == next).then_some(());
        }
        (!self.is_closed).then_some(())?;
        if next == start {
            self.is_closed = true;
            let is_alone = |(own, start): (_, &Option<u32>)| start.is_none_or(|start| start == own);
            return (0..).zip(&self.starts).all(is_alone).then_some(());
        }
        *self.starts.iter_mut().find(|own| **own == Some(next))? = Some(start);
        Some(())
    }

    /// Whether a start is plainly left with nothing to lead to it. `before` has, for each node,
    /// those that it can follow.
    fn is_stuck(&self, before: &[Vec<usize>]) -> bool {
        let mut claimed = Vec::new();
        self.starts.iter().flatten().any(|&start| {
            let open = before[start as usize].iter();
            match open
                .filter(|&&own| self.starts[own].is_some())
                .at_most_one()
            {
                Ok(Some(only)) if !claimed.contains(&only) => {
                    claimed.push(only);
                    false
                }
                found => found.is_ok(),
            }
        })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    constraints: Vec<Node>,
    circuits: Vec<Paths>,
}

/// One cell, and what it is the first or the only one to bear on.
struct Level {
    leaf: Node,
    values: Vec<i64>,
    constraints: Vec<Node>,
    /// A circuit, one of its nodes, and that one's successor for each value.
    steps: Vec<(usize, usize, Vec<i64>)>,
}

struct Frontier {
    graph: Graph,
    /// For each circuit and node, those that it can follow.
    before: Vec<Vec<Vec<usize>>>,
    bound: FxHashMap<(Node, Node, i64), Node>,
    steps: usize,
}

impl Frontier {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        (self.steps <= MAX_STEPS).then_some(())
    }

    /// The node with a value in the place of a leaf.
    fn bind(&mut self, root: Node, leaf: Node, value: i64) -> Node {
        if let Some(&known) = self.bound.get(&(root, leaf, value)) {
            return known;
        }
        let mut copies = FxHashMap::from_iter([(leaf, self.graph.constant(value))]);
        for node in self.graph.cone([root]) {
            let op = self.graph.op(node).clone();
            self.steps += 1;
            if op.operands().iter().any(|own| copies.contains_key(own)) {
                let copy = |own: &Node| *copies.get(own).unwrap_or(own);
                let operands = op.operands().iter().map(copy).collect_vec();
                copies.insert(node, self.graph.rebuild(&op, &operands));
            }
        }
        let copy = *copies.get(&root).unwrap_or(&root);
        self.bound.insert((root, leaf, value), copy);
        copy
    }

    /// The state after the level's cell has its value at this place, if one is left.
    fn next(&mut self, state: &State, level: &Level, place: usize) -> Option<State> {
        let mut constraints = Vec::new();
        for &own in state.constraints.iter().chain(&level.constraints) {
            match self.bind(own, level.leaf, level.values[place]) {
                Node::FALSE => return None,
                Node::TRUE => {}
                rest => constraints.push(rest),
            }
        }
        constraints.sort_unstable();
        constraints.dedup();
        let mut circuits = state.circuits.clone();
        for (circuit, node, successors) in &level.steps {
            circuits[*circuit].step(*node, successors[place])?;
            (!circuits[*circuit].is_stuck(&self.before[*circuit])).then_some(())?;
        }
        Some(State {
            constraints,
            circuits,
        })
    }

    /// The variables in their order, each after the inputs that a constraint ties to it.
    fn plan(&mut self, model: &Task) -> Option<(Vec<Level>, State)> {
        let graph = &model.graph;
        let is_simple = |&node: &Node| graph.leaves(node).len() <= 1;
        let (circuits, others): (Vec<Node>, Vec<Node>) = (model.constraints.iter()).partition(
            |&&own| matches!(graph.op(own), Op::Subcircuit(all) if all.iter().all(is_simple)),
        );
        let scopes = others.iter().map(|&own| graph.leaves(own)).collect_vec();
        let place = |leaf: Node| match graph.op(leaf) {
            Op::Var(var) => Some(*var),
            _ => None,
        };
        // An input belongs with the last variable of the smallest part that it is in.
        let mut homes: FxHashMap<Node, usize> = FxHashMap::default();
        let mut lasts: FxHashMap<Node, Option<usize>> = FxHashMap::default();
        let mut loose: FxHashMap<Node, Vec<Node>> = FxHashMap::default();
        for node in graph.cone(model.constraints.iter().copied()) {
            let operands = graph.op(node).operands();
            let last = operands
                .iter()
                .map(|own| lasts[own])
                .max()
                .flatten()
                .or(place(node));
            let inputs = operands
                .iter()
                .filter_map(|own| loose.get(own))
                .flatten()
                .copied();
            let inputs = inputs.chain(matches!(graph.op(node), Op::Input(_)).then_some(node));
            let inputs = inputs.unique().collect_vec();
            self.spend(inputs.len())?;
            lasts.insert(node, last);
            match last {
                Some(last) => inputs.into_iter().for_each(|input| {
                    homes
                        .entry(input)
                        .and_modify(|own| *own = last.min(*own))
                        .or_insert(last);
                }),
                None => drop(loose.insert(node, inputs)),
            }
        }
        let rank = |&leaf: &Node| match place(leaf) {
            Some(var) => (var, true, leaf),
            None => (homes.get(&leaf).copied().unwrap_or(0), false, leaf),
        };
        let domains = var_domains(model);
        let used = graph.cone(model.constraints.iter().copied()).into_iter();
        let leaves = used.filter(|&node| matches!(graph.op(node), Op::Var(_) | Op::Input(_)));
        let level = |leaf: Node| {
            let domain = place(leaf).map_or_else(|| graph.domain(leaf), |var| domains[var].clone());
            (domain.size() <= MAX_VALUES).then(|| Level {
                values: domain.values().collect(),
                constraints: Vec::new(),
                steps: Vec::new(),
                leaf,
            })
        };
        let mut levels: Vec<_> = leaves
            .sorted_by_key(rank)
            .map(level)
            .collect::<Option<_>>()?;
        let places: FxHashMap<_, _> = levels.iter().map(|own| own.leaf).zip(0..).collect();
        for (own, scope) in others.into_iter().zip(scopes) {
            let first: usize = scope.iter().map(|leaf| places[leaf]).min()?;
            levels[first].constraints.push(own);
        }
        let mut first = State {
            constraints: Vec::new(),
            circuits: Vec::new(),
        };
        for (circuit, &own) in circuits.iter().enumerate() {
            let successors = graph.op(own).operands();
            let mut before = vec![Vec::new(); successors.len()];
            for (node, &successor) in successors.iter().enumerate() {
                let level = graph
                    .leaves(successor)
                    .first()
                    .map_or(0, |leaf| places[leaf]);
                let level = levels.get_mut(level)?;
                let mut values = Vec::new();
                for &value in &level.values {
                    let next = self.bind(successor, level.leaf, value);
                    values.push(self.graph.as_constant(next)?);
                }
                for next in values
                    .iter()
                    .unique()
                    .filter_map(|&own| usize::try_from(own).ok())
                {
                    before
                        .get_mut(next)
                        .into_iter()
                        .for_each(|all| all.push(node));
                }
                level.steps.push((circuit, node, values));
            }
            first.circuits.push(Paths {
                starts: (0..successors.len() as u32).map(Some).collect(),
                is_closed: false,
            });
            self.before.push(before);
        }
        Some((levels, first))
    }
}

/// Gives each new key the next number.
struct Numbering<K>(FxHashMap<K, usize>, Vec<K>);

impl<K: Hash + Eq + Clone> Numbering<K> {
    fn new() -> Self {
        Self(FxHashMap::default(), Vec::new())
    }

    fn of(&mut self, key: K) -> usize {
        *self.0.entry(key).or_insert_with_key(|key| {
            self.1.push(key.clone());
            self.1.len() - 1
        })
    }
}

/// For each state above a level, and each branch, the states that can follow. An input has a branch
/// for each value, and a variable just one.
type Moves = Vec<Vec<Vec<usize>>>;

fn union<'s>(sets: impl Iterator<Item = &'s Vec<usize>>) -> Vec<usize> {
    sets.flatten().copied().sorted_unstable().dedup().collect()
}

/// Drops the states that lead nowhere, and joins those with the same future. Sets of states would
/// otherwise differ in what no longer matters.
fn reduce(layers: &mut [Moves], last_states: usize) {
    let mut classes = vec![vec![0]; last_states];
    for moves in layers.iter_mut().rev() {
        let mut futures = Numbering::new();
        let class = |branches: &Vec<Vec<usize>>| {
            let future = branches
                .iter()
                .map(|next| union(next.iter().map(|&own| &classes[own])));
            let future = future.collect_vec();
            Vec::from_iter(
                future
                    .iter()
                    .any(|own| !own.is_empty())
                    .then(|| futures.of(future)),
            )
        };
        classes = moves.iter().map(class).collect();
        *moves = futures.1;
    }
}

/// `None` if the model is too wide for this.
pub fn solvable(graph: &mut Graph, model: &Task) -> Option<Node> {
    (!model.graph.has_unbounded()).then_some(())?;
    let mut frontier = Frontier {
        graph: model.graph.clone(),
        before: Vec::new(),
        bound: FxHashMap::default(),
        steps: 0,
    };
    let (levels, first) = frontier.plan(model)?;
    let (mut states, mut all_moves) = (vec![first], Vec::new());
    for level in &levels {
        let (mut next, mut moves) = (Numbering::new(), Moves::new());
        for state in &states {
            frontier.spend(level.values.len() * (1 + state.constraints.len()))?;
            let after = (0..level.values.len()).map(|place| frontier.next(state, level, place));
            let after = after.map(|own| own.map(|own| next.of(own)));
            moves.push(match model.graph.op(level.leaf) {
                Op::Input(_) => after.map(Vec::from_iter).collect(),
                _ => vec![after.flatten().collect()],
            });
        }
        all_moves.push(moves);
        states = next.1;
    }
    reduce(&mut all_moves, states.len());
    if states.is_empty() {
        return Some(Node::FALSE);
    }
    // For each level and vertex, its child on each branch.
    let (mut vertices, mut layers) = (vec![vec![0]], Vec::<Vec<Vec<usize>>>::new());
    for moves in &all_moves {
        let (mut next, mut layer) = (Numbering::new(), Vec::new());
        for vertex in &vertices {
            frontier.spend(moves[0].len() * vertex.len())?;
            let child =
                |branch: usize| next.of(union(vertex.iter().map(|&own| &moves[own][branch])));
            layer.push((0..moves[0].len()).map(child).collect());
        }
        layers.push(layer);
        vertices = next.1;
    }
    let truth = |vertex: &Vec<usize>| {
        if vertex.is_empty() {
            Node::FALSE
        } else {
            Node::TRUE
        }
    };
    let mut nodes = vertices.iter().map(truth).collect_vec();
    for (level, layer) in levels.iter().zip(layers).rev() {
        let input = graph.import(
            &model.graph,
            &[level.leaf],
            |graph, leaf, domain| match leaf {
                Leaf::Input(slot) => graph.input(slot, &domain),
                Leaf::Var(_) => Node::FALSE,
            },
        )[0];
        let test = |children: Vec<usize>| {
            let mut cases = level.values.iter().zip(children).rev();
            let last = cases.next().map_or(Node::FALSE, |case| nodes[case.1]);
            cases.fold(last, |others, (&value, child)| {
                let is_it = graph.member(input, &Domain::range(i64::MIN, value));
                graph.ite(is_it, nodes[child], others)
            })
        };
        nodes = layer.into_iter().map(test).collect();
    }
    nodes.first().copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::ir::Evaluator;
    use crate::lang::Lowered;
    use crate::problem::Problem;
    use crate::space::Scope;

    /// Tries every answer on every instance.
    #[test]
    fn it_holds_exactly_where_some_answer_is_feasible() {
        for (name, ranges) in [
            ("snake", &["n=1..3"][..]),
            ("margins", &["n=1..2"]),
            ("coin-change", &["n=1..2", "coins=1..3", "amount=0..5"]),
            ("tsp", &["n=2..3", "distance=1..1"]),
        ] {
            let problem = Problem::open(&format!("builtin:{name}"), &[]).unwrap();
            let ranges = ranges.iter().map(|&range| range.to_owned()).collect_vec();
            let scope = Scope::new(&problem, &ranges).unwrap();
            for block in scope.blocks(Budget::UNLIMITED).unwrap().unwrap() {
                let (first, bound) = (block.first(), vec![false; block.inputs.len()]);
                let lowered = block.lower(&first, &bound, |inputs| {
                    problem.model.lower(inputs, Budget::UNLIMITED)
                });
                let Lowered::Done(shape) = lowered.unwrap() else {
                    panic!("{name} needs a bound input");
                };
                let (task, mut graph) = (Task::of(&shape), Graph::default());
                let root = solvable(&mut graph, &task).unwrap();
                let mut diagram = Evaluator::new(&graph, [root]);
                let mut model = Evaluator::new(&task.graph, task.roots());
                let domains = var_domains(&task);
                let answers = domains.iter().map(Domain::values).multi_cartesian_product();
                let free = block.free_cells().collect_vec();
                let values = free.iter().map(|cell| cell.1.domain.values());
                for values in values.multi_cartesian_product() {
                    let mut cells = first.clone();
                    (free.iter().zip(values)).for_each(|(cell, value)| cells[cell.0] = value);
                    let has_answer = answers.clone().any(|answer| {
                        let values = model.run(&cells, &answer);
                        task.constraints.iter().all(|&own| values.holds(own))
                    });
                    let said = diagram.run(&cells, &[]).holds(root);
                    assert_eq!(said, has_answer, "{name} on {cells:?}");
                }
            }
        }
    }
}
