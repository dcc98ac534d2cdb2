//! Plans a depth-first search: for each level, which values to try and what to test.

use itertools::Itertools;

use super::decompose;
use super::intervals::Intervals;
use super::narrow::Narrower;
use crate::budget::Budget;
use crate::engine::contract::Stop;
use crate::engine::rewrite::{MAX_SIZE, too_large};
use crate::ir::{Graph, Node, Op, Task};

/// The most values between the ends of a domain whose free values are kept as bits of one word.
pub const MAX_BITS: u64 = 56;
/// A domain with more values than this is narrowed before they are tried.
const FEW_VALUES: u64 = 12;

/// Which values a level's variable gets, in terms of the level before.
pub struct Branching {
    pub var: Node,
    pub low: Node,
    pub high: Node,
    /// Sets of values that other variables have taken, each with the bit of this one's least value.
    pub taken: Vec<(Node, u32)>,
}

pub struct Stage {
    /// False where no answer begins this way.
    pub check: Node,
    /// At most the first element of the key of any answer that does.
    pub bound: Node,
    /// `None` at the last level.
    pub next: Option<Branching>,
}

pub struct Stages {
    pub graph: Graph,
    /// One for each level, from 0.
    pub stages: Vec<Stage>,
    /// The key, at the last level.
    pub key: Vec<Node>,
}

/// Variables that must all differ, each after adding its offset.
struct Distinct {
    members: Vec<(Node, i64)>,
    least: i64,
    /// The values that are taken so far, as bits.
    taken: Node,
}

impl Stages {
    pub fn new(task: &Task, order: &[Node], budget: Budget) -> Result<Self, Stop> {
        let mut graph = task.graph.clone();
        let (mut constraints, mut sets) = (Vec::new(), Vec::new());
        let mut ready = vec![Vec::new(); order.len() + 1];
        for &constraint in &task.constraints {
            match graph.op(constraint).clone() {
                Op::AllDifferent(items) if items.len() as u64 <= MAX_BITS => {
                    sets.extend(distinct(&mut graph, &items, &mut constraints));
                }
                Op::Subcircuit(successors) if successors.len() as u64 <= MAX_BITS => {
                    sets.extend(distinct(&mut graph, &successors, &mut constraints));
                    if !forbid_short_cycles(&mut graph, task, &successors, order, &mut ready) {
                        constraints.push(constraint);
                    }
                }
                _ => constraints.push(constraint),
            }
        }
        let roots = [&constraints[..], &task.key].concat();
        let mut constraints = decompose::plain(&mut graph, &roots).ok_or_else(too_large)?;
        let key = constraints.split_off(roots.len() - task.key.len());
        let plain = Task::new(graph, constraints, key, task.has_objective);
        let roots = plain.roots().collect_vec();
        let (mut graph, mut constraints, key) = (plain.graph, plain.constraints, plain.key);
        let mut intervals = Intervals::new(&mut graph, &roots, order).ok_or_else(too_large)?;

        let mut limits = vec![Vec::new(); order.len()];
        constraints.retain(|&constraint| {
            let found = limit(&graph, &intervals, constraint);
            let noted = found.map(|found| limits[intervals.last(constraint) - 1].push(found));
            noted.is_none()
        });
        let mut checked = vec![Node::TRUE; constraints.len()];
        let mut stages = Vec::new();
        for (level, mut checks) in ready.into_iter().enumerate() {
            if budget.is_spent() {
                return Err(Stop::Limit(None));
            }
            for (&constraint, checked) in constraints.iter().zip(&mut checked) {
                let possible = intervals.span(constraint).high;
                if std::mem::replace(checked, possible) != possible {
                    checks.push(possible);
                }
            }
            let next = order.get(level).map(|&var| {
                let wide = graph.domain(var).size() > FEW_VALUES;
                let narrowing = if wide { &constraints[..] } else { &[] };
                let range = Narrower::new(&mut graph, &intervals, var).range(narrowing);
                let (mut low, mut high) = (range.low, range.high);
                for &(other, gap, is_upper) in &limits[level] {
                    let other = graph.shift(intervals.span(other).low, gap);
                    match is_upper {
                        true => high = graph.min([high, other]),
                        false => low = graph.max([low, other]),
                    }
                }
                let taken = sets.iter_mut().filter_map(|set| set.take(&mut graph, var));
                Branching {
                    var,
                    low,
                    high,
                    taken: taken.filter(|taken| taken.0 != Node::FALSE).collect(),
                }
            });
            stages.push(Stage {
                check: graph.and(checks),
                bound: key
                    .first()
                    .map_or(Node::FALSE, |&node| intervals.span(node).low),
                next,
            });
            if graph.size() > 4 * MAX_SIZE || graph.has_unbounded() {
                return Err(too_large());
            }
            if let Some(&var) = order.get(level) {
                intervals.advance(&mut graph, var);
            }
        }
        let key = key.iter().map(|&node| intervals.span(node).low).collect();
        Ok(Self { graph, stages, key })
    }
}

/// If a constraint compares its last variable with what is known before it: that other side, what
/// to add to it, and whether the sum is an upper bound.
fn limit(graph: &Graph, intervals: &Intervals, constraint: Node) -> Option<(Node, i64, bool)> {
    let (less, more, gap) = match *graph.op(constraint) {
        Op::Le([a, b]) => (a, b, 0),
        Op::Not(inner) => match *graph.op(inner) {
            Op::Le([a, b]) => (b, a, 1),
            _ => return None,
        },
        _ => return None,
    };
    let comes_after = |var: Node, other: Node| {
        matches!(graph.op(var), Op::Var(_)) && intervals.last(var) > intervals.last(other)
    };
    match comes_after(less, more) {
        true => Some((more, -gap, true)),
        false => comes_after(more, less).then_some((less, gap, false)),
    }
}

/// A node that is a variable plus a constant, as those two.
fn shifted_var(graph: &Graph, node: Node) -> Option<(Node, i64)> {
    let (var, offset) = match graph.op(node) {
        Op::Sum {
            terms,
            weights,
            constant,
        } if **weights == [1] => (terms[0], *constant),
        _ => (node, 0),
    };
    matches!(graph.op(var), Op::Var(_)).then_some((var, offset))
}

/// The items that bits can keep apart. Each other pair becomes a constraint.
fn distinct(graph: &mut Graph, items: &[Node], constraints: &mut Vec<Node>) -> Option<Distinct> {
    let simple = items.iter().enumerate();
    let simple = simple.filter_map(|(place, &item)| Some((place, shifted_var(graph, item)?)));
    let (mut places, members): (Vec<usize>, Vec<_>) = simple.unique_by(|found| found.1.0).unzip();
    let hull = places.iter().map(|&place| graph.bounds(items[place]));
    let hull = hull.reduce(|a, b| a.join(b));
    let hull = hull.filter(|hull| hull.high.abs_diff(hull.low) < MAX_BITS);
    places.retain(|_| hull.is_some());
    for (a, b) in (0..items.len()).tuple_combinations() {
        if !(places.contains(&a) && places.contains(&b)) {
            constraints.push(graph.ne(items[a], items[b]));
        }
    }
    Some(Distinct {
        members,
        least: hull?.low,
        taken: Node::FALSE,
    })
}

impl Distinct {
    /// For a member: what is taken before it, and the bit of its least value. Then it takes its own.
    fn take(&mut self, graph: &mut Graph, var: Node) -> Option<(Node, u32)> {
        let offset = self.members.iter().find(|member| member.0 == var)?.1 - self.least;
        let bounds = graph.bounds(var);
        let powers = (0..=bounds.high + offset).map(|bit| graph.constant(1 << bit));
        let (powers, position) = (powers.collect_vec(), graph.shift(var, offset));
        let (before, own) = (self.taken, graph.element(position, &powers));
        self.taken = graph.sum([(1, before), (1, own)], 0);
        Some((before, (bounds.low + offset) as u32))
    }
}

/// Where every node must be visited, a permutation is one cycle unless a successor closes a
/// cycle before the last is chosen. Adds that test to each level; false if it does not apply.
fn forbid_short_cycles(
    graph: &mut Graph,
    task: &Task,
    successors: &[Node],
    order: &[Node],
    ready: &mut [Vec<Node>],
) -> bool {
    let count = successors.len();
    let mut levels = Vec::new();
    for (node, &successor) in successors.iter().enumerate() {
        let Some((var, offset)) = shifted_var(graph, successor) else {
            return false;
        };
        let (bounds, own) = (
            graph.bounds(successor),
            graph.constant(node as i64 - offset),
        );
        let must_leave = !graph.domain(var).contains(node as i64 - offset)
            || task.constraints.contains(&graph.ne(var, own));
        if !must_leave || bounds.low < 0 || bounds.high >= count as i64 {
            return false;
        }
        levels.extend(
            order
                .iter()
                .position(|&other| other == var)
                .map(|at| (at + 1, node)),
        );
    }
    levels.sort_unstable();
    // A walk that reaches a node without a successor stays outside the nodes.
    let mut known = vec![graph.constant(count as i64); count + 1];
    for (chosen, &(level, node)) in levels.iter().enumerate().take(count - 1) {
        let (start, mut at) = (graph.constant(node as i64), successors[node]);
        for _ in 0..chosen {
            at = graph.element(at, &known);
            ready[level].push(graph.ne(at, start));
        }
        known[node] = successors[node];
    }
    true
}
