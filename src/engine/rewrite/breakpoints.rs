//! Replaces wide variables by a choice among the few values at which something changes.
//!
//! Suppose that they enter the task linearly, but for comparisons, minima and maxima, and that
//! each of these turns where one of them meets another, or a value that depends on none of them.
//! Around any answer, hold the other variables, and keep each turn on its side where crossing it
//! could do harm. What remains is a polytope of bounds and of orders `x <= y`, with a linear key.
//! Some vertex of it is no worse, and there each variable lies on a bound: its own, or that of one
//! it is ordered with. So the points that stab intervals lie on their ends, and a median on a datum.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::arithmetic::{SMALL_DOMAIN, ceiling, clamp};
use super::reduced::Reduced;
use super::scopes::{Scopes, VarSet, follows};
use crate::ir::{Domain, Graph, LinearForm, Node, Op, Task};
use crate::order::Ordered;

/// A variable with more values than the first is wide. If that fails, indexes may be to blame.
const WIDTHS: [u64; 2] = [SMALL_DOMAIN, 1000];
/// The most linear pieces of one expression, and the most turns of a task.
const MAX_PIECES: usize = 16;
const MAX_TURNS: usize = 5000;

/// False if the task is not of this kind.
pub fn eliminate(reduced: &mut Reduced, scopes: &Scopes) -> bool {
    let task = &reduced.task;
    let wider_than = |width: u64| {
        let is_wide = |&var: &Node| task.graph.domain(var).size() > width;
        let places = scopes.vars.iter().positions(is_wide);
        places.fold(VarSet::default(), |set, var| set | VarSet::only(var))
    };
    let sets = WIDTHS.into_iter().map(wider_than).dedup();
    let found = sets.filter(|wide| wide.len() > 0).find_map(|wide| {
        let mut turns = Turns::new(task, scopes, wide)?;
        let replacements = turns.choices()?;
        (!turns.graph.has_unbounded()).then_some((turns.graph, replacements))
    });
    let Some((graph, replacements)) = found else {
        return false;
    };
    let (constraints, key) = (task.constraints.clone(), task.key.clone());
    reduced.task.graph = graph;
    reduced.update(constraints, key, &replacements);
    true
}

/// What moving the wide variables must not do to a node, measured against its linear stand-in.
#[derive(Clone, Copy, Default)]
struct Role {
    must_not_fall: bool,
    must_not_rise: bool,
    /// Whether the key has a slope through it.
    is_priced: bool,
}

/// Variables that are ordered with each other, and the bounds on any of them.
#[derive(Clone, Default)]
struct Cluster {
    vars: Vec<Node>,
    lower: Vec<Node>,
    upper: Vec<Node>,
    is_priced: bool,
}

struct Turns<'a> {
    graph: Graph,
    scopes: &'a Scopes,
    wide: VarSet,
    /// By node: whether it moves with a wide variable between the turns.
    has_slope: Vec<bool>,
    /// By node: linear expressions of which it always equals one, unless they are not known.
    pieces: Vec<Option<Vec<Node>>>,
    clusters: Vec<Cluster>,
    count: usize,
}

impl<'a> Turns<'a> {
    fn new(task: &Task, scopes: &'a Scopes, wide: VarSet) -> Option<Self> {
        let (old, cone) = (&task.graph, task.graph.cone(task.roots()));
        let mut turns = Self {
            graph: old.clone(),
            scopes,
            wide,
            has_slope: vec![false; old.node_count()],
            pieces: vec![None; old.node_count()],
            clusters: Vec::new(),
            count: 0,
        };
        for var in wide.members().map(|place| scopes.vars[place]) {
            let [(low, high)] = *old.domain(var).ranges() else {
                return None;
            };
            turns.clusters.push(Cluster {
                vars: vec![var],
                lower: vec![turns.graph.constant(low)],
                upper: vec![turns.graph.constant(high)],
                is_priced: false,
            });
        }
        turns.pieces[Node::TRUE.index()] = Some(vec![Node::TRUE]);
        for &node in &cone {
            turns.has_slope[node.index()] = turns.slope(node)?;
            turns.pieces[node.index()] = turns.pieces_of(node);
        }

        let mut roles = vec![Role::default(); old.node_count()];
        for &node in &task.constraints {
            roles[node.index()].must_not_fall = true;
            // A test of a number between 0 and 1 is that number itself.
            if turns.has_slope[node.index()] {
                turns.keep(Node::TRUE, node, 0)?;
            }
        }
        for node in &task.key {
            let role = &mut roles[node.index()];
            (role.must_not_rise, role.is_priced) = (true, true);
        }
        for &node in cone.iter().rev() {
            let role = roles[node.index()];
            for (place, operand) in old.op(node).operands().iter().enumerate() {
                let ((along, against), own) =
                    (follows(old, node, place), &mut roles[operand.index()]);
                own.must_not_fall |= along && role.must_not_fall || against && role.must_not_rise;
                own.must_not_rise |= along && role.must_not_rise || against && role.must_not_fall;
                own.is_priced |= role.is_priced && turns.has_slope[node.index()];
            }
            turns.note(node, old.op(node), role)?;
        }
        Some(turns)
    }

    fn is_wide(&self, node: Node) -> bool {
        let place = self.scopes.place(node);
        place.is_some_and(|place| self.wide.contains(place))
    }

    /// `None` if the node is not piecewise linear.
    fn slope(&self, node: Node) -> Option<bool> {
        let (op, has_slope) = (self.graph.op(node), |node: &Node| {
            self.has_slope[node.index()]
        });
        match (
            op,
            op.operands().iter().filter(|node| has_slope(node)).count(),
        ) {
            (_, 0) => Some(self.is_wide(node)),
            (Op::Le(_) | Op::Eq(_), _) => Some(false),
            (Op::Sum { .. } | Op::Min(_) | Op::Max(_), _) | (Op::Mul(_), 1) => Some(true),
            (Op::Ite(_) | Op::Element(_), _) if !has_slope(&op.operands()[0]) => Some(true),
            _ => None,
        }
    }

    fn pieces_of(&mut self, node: Node) -> Option<Vec<Node>> {
        if self.is_wide(node) || !self.scopes.of(node).meets(self.wide) {
            return Some(vec![node]);
        }
        let op = self.graph.op(node).clone();
        let operands = match op {
            Op::Sum { .. } | Op::Min(_) | Op::Max(_) => op.operands(),
            Op::Ite(_) | Op::Element(_) => &op.operands()[1..],
            _ => return None,
        };
        let own = operands
            .iter()
            .map(|node| self.pieces[node.index()].clone());
        let own: Vec<Vec<Node>> = own.collect::<Option<_>>()?;
        let pieces = if let Op::Sum { .. } = op {
            let count = own.iter().map(Vec::len).fold(1, usize::saturating_mul);
            (count <= MAX_PIECES).then_some(())?;
            let terms = own.into_iter().multi_cartesian_product();
            terms.map(|terms| self.graph.rebuild(&op, &terms)).collect()
        } else {
            own.into_iter().flatten().unique().collect_vec()
        };
        (pieces.len() <= MAX_PIECES).then_some(pieces)
    }

    fn note(&mut self, node: Node, op: &Op, role: Role) -> Option<()> {
        if self.is_wide(node) {
            let cluster = self.cluster_of(node);
            self.clusters[cluster].is_priced |= role.is_priced;
        }
        match op {
            _ if !op
                .operands()
                .iter()
                .any(|node| self.has_slope[node.index()]) => {}
            &(Op::Le([a, b]) | Op::Eq([a, b])) => {
                let sides = [[a, b], [b, a]];
                for &[a, b] in &sides[..if let Op::Eq(_) = op { 2 } else { 1 }] {
                    if role.must_not_fall {
                        self.keep(a, b, 0)?;
                    }
                    if role.must_not_rise {
                        self.keep(b, a, 1)?;
                    }
                }
            }
            // A minimum that passes to another operand falls below its stand-in.
            Op::Min(_) if !role.must_not_fall => {}
            Op::Max(_) if !role.must_not_rise => {}
            Op::Min(nodes) | Op::Max(nodes) => {
                for (&a, &b) in nodes.iter().tuple_combinations() {
                    self.keep(a, b, 0)?;
                    self.keep(b, a, 0)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    fn cluster_of(&self, var: Node) -> usize {
        let mut clusters = self.clusters.iter();
        let place = clusters.position(|cluster| cluster.vars.contains(&var));
        place.expect("each wide variable is in a cluster")
    }

    /// Notes the bounds and orders that `a + gap <= b` can come to.
    fn keep(&mut self, a: Node, b: Node, gap: i64) -> Option<()> {
        let (lefts, rights) = (
            self.pieces[a.index()].clone()?,
            self.pieces[b.index()].clone()?,
        );
        self.count += lefts.len() * rights.len();
        (self.count <= MAX_TURNS).then_some(())?;
        for (left, right) in lefts.into_iter().cartesian_product(rights) {
            let excess = self.graph.sum([(1, left), (-1, right)], gap);
            let LinearForm { terms, constant } = LinearForm::of(&self.graph, excess);
            let (wide, rest): (Vec<_>, Vec<_>) =
                terms.into_iter().partition(|term| self.is_wide(term.1));
            // A sum stays closed if its numbers are too large.
            let is_closed = |term: &(i64, Node)| matches!(self.graph.op(term.1), Op::Sum { .. });
            (!rest.iter().any(is_closed)).then_some(())?;
            match wide[..] {
                [] => {}
                [(weight, var)] => {
                    let (least, cluster) = (
                        self.share(rest, constant, weight.abs()),
                        self.cluster_of(var),
                    );
                    match weight < 0 {
                        true => self.clusters[cluster].lower.push(least),
                        false => self.clusters[cluster].upper.push(self.graph.negate(least)),
                    }
                }
                [(v, x), (w, y)] if v == -w && rest.is_empty() && constant == 0 => self.join(x, y),
                _ => return None,
            }
        }
        Some(())
    }

    /// A sum divided by a positive number, rounded up.
    fn share(&mut self, terms: Vec<(i64, Node)>, constant: i64, divisor: i64) -> Node {
        let (whole, rest): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|term| term.0 % divisor == 0);
        let (rest, by) = (self.graph.sum(rest, constant), self.graph.constant(divisor));
        let rest = ceiling(&mut self.graph, rest, by);
        let whole = whole.into_iter().map(|term| (term.0 / divisor, term.1));
        self.graph.sum(whole.chain([(1, rest)]), 0)
    }

    fn join(&mut self, x: Node, y: Node) {
        let (own, other) = (self.cluster_of(x), self.cluster_of(y));
        if own != other {
            let other = std::mem::take(&mut self.clusters[other]);
            let own = &mut self.clusters[own];
            own.vars.extend(other.vars);
            own.lower.extend(other.lower);
            own.upper.extend(other.upper);
            own.is_priced |= other.is_priced;
        }
    }

    /// What stands for each wide variable; `None` if that would not halve its values.
    fn choices(&mut self) -> Option<FxHashMap<Node, Node>> {
        let mut lists = Vec::new();
        for cluster in &self.clusters {
            let [lower, upper] = [&cluster.lower, &cluster.upper]
                .map(|side| side.iter().copied().unique().collect_vec());
            // Without a slope in the key, the polytope's least or greatest point will do.
            let values = match (cluster.is_priced, lower.len() < upper.len()) {
                (true, _) => [lower, upper].concat(),
                (false, true) => lower,
                (false, false) => upper,
            };
            lists.extend(cluster.vars.iter().map(|&var| (var, values.clone())));
        }
        let graph = &mut self.graph;
        let lists = lists.into_iter().ordered_by_key(|list| list.0);
        let choices = lists.map(|(var, values)| {
            let bounds = graph.bounds(var);
            let values = values.into_iter().map(|value| clamp(graph, value, bounds));
            let values = values.ordered().dedup().collect_vec();
            (2 * values.len() as u64 <= graph.domain(var).size()).then_some(())?;
            let position = graph.var(Domain::range(0, values.len() as i64 - 1));
            Some((var, graph.element(position, &values)))
        });
        choices.collect()
    }
}
