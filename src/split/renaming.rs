//! Shows symmetries: copies a graph with its leaves renamed, and sees whether it comes out the same.
//!
//! Invariant: a copy has the value that its node has under the renaming, so two copies that are one
//! node are equal. The converse does not hold, and a symmetry that is missed is only not used.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::{Graph, Node, Op, apply};

#[derive(Clone, Default)]
pub struct Renaming {
    /// Each leaf that stands for another, which has the same domain.
    pub leaves: FxHashMap<Node, Node>,
    /// Variables of one domain, in all of which the first of each pair of `values` stands for the second.
    pub vars: Vec<Node>,
    /// A permutation of some of that domain.
    pub values: Vec<(i64, i64)>,
}

/// Inputs that never rise from each to the next, or never fall, after the renaming.
#[derive(Clone)]
pub struct Ordered {
    pub keys: Vec<Node>,
    pub is_falling: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Image {
    Number(i64),
    Node(Node),
}

pub struct Copier<'g> {
    from: &'g Graph,
    roots: Vec<Node>,
    cone: Vec<Node>,
    into: Graph,
    leaves: FxHashMap<Node, Node>,
    /// For the copy of each key, its place in the order.
    places: FxHashMap<Node, usize>,
    is_falling: bool,
    /// The copies under no renaming.
    plain: Vec<Image>,
    images: Vec<Image>,
}

/// A node as another plus a constant.
pub(super) fn shifted(graph: &Graph, node: Node) -> (Node, i64) {
    match graph.op(node) {
        Op::Sum {
            terms,
            weights,
            constant,
        } if weights[..] == [1] => (terms[0], *constant),
        _ => (node, 0),
    }
}

/// A graph with the same leaves and nothing else, and each leaf's copy.
pub(super) fn bare_copy(from: &Graph) -> (Graph, FxHashMap<Node, Node>) {
    let (mut into, mut leaves) = (Graph::default(), FxHashMap::default());
    for (slot, input) in from.input_nodes() {
        leaves.insert(input, into.input(slot, &from.domain(input)));
    }
    for (var, domain) in from.vars() {
        leaves.insert(*var, into.var(domain.clone()));
    }
    (into, leaves)
}

impl<'g> Copier<'g> {
    /// `None` when a number would overflow.
    pub fn new(from: &'g Graph, roots: &[Node], order: Option<&Ordered>) -> Option<Self> {
        let (into, leaves) = bare_copy(from);
        let keys = order.iter().flat_map(|order| &order.keys);
        let mut copier = Self {
            from,
            roots: roots.to_vec(),
            cone: from.cone(roots.iter().copied()),
            places: (keys
                .zip(0..)
                .map(|(key, place)| Some((*leaves.get(key)?, place))))
            .collect::<Option<_>>()?,
            is_falling: order.is_some_and(|order| order.is_falling),
            into,
            leaves,
            plain: Vec::new(),
            images: vec![Image::Number(0); from.node_count()],
        };
        copier.copy_all(&Renaming::default(), &[])?;
        copier.plain = copier.images.clone();
        Some(copier)
    }

    /// Whether the renaming leaves every root as it is. `origins` says for each place in the order
    /// where its key came from, by a stable sort: two keys that changed their order differ.
    pub fn keeps_roots(&mut self, renaming: &Renaming, origins: &[usize]) -> bool {
        self.copy_all(renaming, origins).is_some() && self.roots.iter().all(|&root| self.kept(root))
    }

    /// Whether the latest renaming left this node of the cone as it is.
    pub fn kept(&self, node: Node) -> bool {
        self.plain.get(node.index()) == Some(&self.images[node.index()])
    }

    fn copy_all(&mut self, renaming: &Renaming, origins: &[usize]) -> Option<()> {
        for position in 0..self.cone.len() {
            let node = self.cone[position];
            self.images[node.index()] = self.copy(node, renaming, origins)?;
        }
        (!self.from.has_cut_number() && !self.into.has_cut_number()).then_some(())
    }

    fn node(&mut self, image: Image) -> Node {
        match image {
            Image::Number(number) => self.into.constant(number),
            Image::Node(node) => node,
        }
    }

    fn image(&self, node: Node) -> Image {
        (self.into.as_constant(node)).map_or(Image::Node(node), Image::Number)
    }

    fn number(&self, node: Node) -> Option<i64> {
        match self.images[node.index()] {
            Image::Number(number) => Some(number),
            Image::Node(_) => None,
        }
    }

    fn copy(&mut self, node: Node, renaming: &Renaming, origins: &[usize]) -> Option<Image> {
        let from = self.from;
        let (op, operands) = (from.op(node), from.op(node).operands());
        if let Some(copy) = self.permuted(node, renaming) {
            return Some(self.image(copy));
        }
        match op {
            Op::Input(_) | Op::Var(_) => return Some(self.image(self.leaf(node, renaming))),
            Op::Ite([condition, then, otherwise]) => {
                if let Some(truth) = self.number(*condition) {
                    return Some(self.images[[then, otherwise][usize::from(truth == 0)].index()]);
                }
            }
            Op::Le([a, b]) | Op::Eq([a, b]) => {
                if let Some(truth) = self.compare(node, [*a, *b], origins) {
                    return Some(Image::Number(truth.into()));
                }
            }
            _ => {}
        }
        let is_bounded = from.bounds(node).is_finite();
        if is_bounded && operands.iter().all(|&each| self.number(each).is_some()) {
            return Some(Image::Number(apply(op, |each| {
                self.number(each).unwrap_or(0)
            })));
        }
        if !self.plain.is_empty()
            && !operands.is_empty()
            && operands.iter().all(|&each| self.kept(each))
        {
            return Some(self.plain[node.index()]);
        }
        let copies = operands
            .iter()
            .map(|each| self.node(self.images[each.index()]));
        let copies = copies.collect_vec();
        let copy = self.build(op, copies)?;
        Some(self.image(copy))
    }

    fn leaf(&self, node: Node, renaming: &Renaming) -> Node {
        self.leaves[renaming.leaves.get(&node).unwrap_or(&node)]
    }

    /// With sums, minima and maxima laid flat, since their terms come in a new order.
    fn build(&mut self, op: &Op, mut operands: Vec<Node>) -> Option<Node> {
        match op {
            Op::Sum {
                weights, constant, ..
            } => {
                let (mut flat, mut total) = (Vec::new(), *constant);
                for (&weight, term) in weights.iter().zip(operands) {
                    let Op::Sum {
                        terms,
                        weights,
                        constant,
                    } = self.into.op(term)
                    else {
                        flat.push((weight, term));
                        continue;
                    };
                    total = total.checked_add(weight.checked_mul(*constant)?)?;
                    for (inner, &term) in weights.iter().zip(terms) {
                        flat.push((inner.checked_mul(weight)?, term));
                    }
                }
                return Some(self.into.sum(flat, total));
            }
            Op::Min(_) | Op::Max(_) | Op::And(_) | Op::Or(_) => {
                let parts = |node: &Node| match self.into.op(*node) {
                    inner if std::mem::discriminant(inner) == std::mem::discriminant(op) => {
                        inner.operands().to_vec()
                    }
                    _ => vec![*node],
                };
                operands = operands.iter().flat_map(parts).collect();
                // Of several keys only one can count.
                let places = operands.iter().filter_map(|key| self.places.get(key));
                let winner = match matches!(op, Op::Max(_) | Op::Or(_)) == self.is_falling {
                    true => places.min(),
                    false => places.max(),
                };
                operands.retain(|key| {
                    self.places
                        .get(key)
                        .is_none_or(|place| Some(place) == winner)
                });
            }
            Op::AllDifferent(_) => operands.sort_unstable(),
            _ => {}
        }
        Some(self.into.rebuild(op, &operands))
    }

    /// The copy of a node as a weight, a key's place and a constant.
    fn key(&self, node: Node) -> Option<(i64, usize, i64)> {
        let Image::Node(copy) = self.images[node.index()] else {
            return None;
        };
        match self.into.op(copy) {
            Op::Sum {
                terms,
                weights,
                constant,
            } if terms.len() == 1 => Some((weights[0], *self.places.get(&terms[0])?, *constant)),
            _ => Some((1, *self.places.get(&copy)?, 0)),
        }
    }

    /// What the order says of a comparison. That two keys differ is used only where the plain copy
    /// is decided too: elsewhere it would make equal things look different.
    fn compare(&self, node: Node, [a, b]: [Node; 2], origins: &[usize]) -> Option<bool> {
        let (a, b) = (self.key(a)?, self.key(b)?);
        (a.0 == b.0 && a.2 == b.2).then_some(())?;
        let is_at_most = matches!(self.from.op(node), Op::Le(_));
        if a.1 == b.1 || (is_at_most && (a.1 < b.1) == (self.is_falling == (a.0 < 0))) {
            return Some(true);
        }
        let differ = origins.get(a.1.min(b.1)) > origins.get(a.1.max(b.1));
        (differ && matches!(self.plain.get(node.index()), Some(Image::Number(_)))).then_some(false)
    }

    /// The copy of a node that directly uses a variable whose values are permuted.
    fn permuted(&mut self, node: Node, renaming: &Renaming) -> Option<Node> {
        let (from, Renaming { vars, values, .. }) = (self.from, renaming);
        let forth = |value| {
            values
                .iter()
                .find(|pair| pair.0 == value)
                .map_or(value, |pair| pair.1)
        };
        let back = |value| {
            values
                .iter()
                .find(|pair| pair.1 == value)
                .map_or(value, |pair| pair.0)
        };
        let op = from.op(node);
        match op {
            _ if vars.is_empty() => None,
            Op::Var(_) if vars.contains(&node) => {
                let var = self.leaf(node, renaming);
                if from.is_boolean(node) && forth(0) == 1 {
                    return Some(self.into.not(var));
                }
                let mut terms = vec![(1, var)];
                for &(old, new) in values.iter().filter(|pair| pair.0 != pair.1) {
                    let value = self.into.constant(old);
                    terms.push((new.checked_sub(old)?, self.into.eq(var, value)));
                }
                Some(self.into.sum(terms, 0))
            }
            Op::Eq(_) | Op::AllDifferent(_) => {
                let mut copies = Vec::new();
                op.operands().iter().find(|each| vars.contains(each))?;
                for &each in op.operands() {
                    copies.push(match from.as_constant(each) {
                        Some(value) => self.into.constant(back(value)),
                        None => vars.contains(&each).then(|| self.leaf(each, renaming))?,
                    });
                }
                self.build(op, copies)
            }
            Op::Element(nodes) => {
                let (var, shift) = shifted(from, nodes[0]);
                // The index is clamped, so an end may stand for more values than its own.
                let (bounds, last) = (from.bounds(nodes[0]), nodes.len() as i64 - 2);
                (vars.contains(&var) && bounds.low >= 0 && bounds.high <= last).then_some(())?;
                let item = |place: i64| nodes[1 + (forth(place - shift) + shift) as usize];
                let items = (0..=last).map(|place| self.node(self.images[item(place).index()]));
                let items = items.collect_vec();
                let index = self.into.shift(self.leaf(var, renaming), shift);
                Some(self.into.element(index, &items))
            }
            _ => None,
        }
    }
}
