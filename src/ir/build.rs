//! Constructors that fold constants and keep one spelling of each expression.
//!
//! The logical ones take nodes whose bounds lie within 0..1. Stored proofs depend on the nodes
//! that these make and on their order, so neither may change.

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bounds::INFINITY;
use super::domain::Domain;
use super::graph::Graph;
use super::op::{Node, Op, apply};

/// An input cell or a variable, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    Input(usize),
    Var(usize),
}

impl Graph {
    pub fn not(&mut self, node: Node) -> Node {
        match self.op(node) {
            Op::Not(inner) => *inner,
            _ => self.add(Op::Not(node)),
        }
    }

    pub fn and(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        self.junction(nodes, Node::TRUE, Op::And)
    }

    pub fn or(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        self.junction(nodes, Node::FALSE, Op::Or)
    }

    fn junction(
        &mut self,
        nodes: impl IntoIterator<Item = Node>,
        neutral: Node,
        op: fn(Box<[Node]>) -> Op,
    ) -> Node {
        let nodes = distinct(nodes.into_iter().filter(|&node| node != neutral));
        match nodes[..] {
            [] => neutral,
            [only] => only,
            _ => self.add(op(nodes)),
        }
    }

    pub fn implies(&mut self, premise: Node, conclusion: Node) -> Node {
        let unless = self.not(premise);
        self.or([unless, conclusion])
    }

    pub fn xor(&mut self, a: Node, b: Node) -> Node {
        match (a.min(b), a.max(b)) {
            _ if a == b => Node::FALSE,
            (Node::FALSE, other) => other,
            (Node::TRUE, other) => self.not(other),
            (a, b) => self.add(Op::Xor([a, b])),
        }
    }

    pub fn ite(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        if let Op::Not(inner) = *self.op(condition) {
            return self.ite(inner, otherwise, then);
        }
        let logical = self.is_boolean(then) && self.is_boolean(otherwise);
        match (condition, then, otherwise) {
            (Node::TRUE, ..) => then,
            (Node::FALSE, ..) => otherwise,
            _ if then == otherwise => then,
            (_, Node::TRUE, _) if logical => self.or([condition, otherwise]),
            (_, _, Node::TRUE) if logical => self.implies(condition, then),
            (_, _, Node::FALSE) if logical => self.and([condition, then]),
            (_, Node::FALSE, _) if logical => {
                let unless = self.not(condition);
                self.and([unless, otherwise])
            }
            _ => match (self.as_constant(then), self.as_constant(otherwise)) {
                (Some(a), Some(b)) => self.sum([(a.saturating_sub(b), condition)], b),
                _ => self.add(Op::Ite([condition, then, otherwise])),
            },
        }
    }

    /// `constant` plus each weight times its term.
    pub fn sum(&mut self, terms: impl IntoIterator<Item = (i64, Node)>, constant: i64) -> Node {
        let mut constant = i128::from(constant);
        let mut flat = Vec::new();
        for (weight, term) in terms {
            let weight = i128::from(weight);
            match self.op(term) {
                Op::Const(value) => constant = constant.saturating_add(weight * i128::from(*value)),
                Op::Sum {
                    terms,
                    weights,
                    constant: shift,
                } if terms.len() == 1 => {
                    constant = constant.saturating_add(weight * i128::from(*shift));
                    flat.push((terms[0], weight * i128::from(weights[0])));
                }
                _ => flat.push((term, weight)),
            }
        }
        flat.sort_unstable();
        let merged = flat.into_iter().coalesce(|a, b| {
            if a.0 == b.0 {
                Ok((a.0, a.1.saturating_add(b.1)))
            } else {
                Err((a, b))
            }
        });
        let (terms, weights): (Vec<Node>, Vec<i64>) = merged
            .filter(|term| term.1 != 0)
            .map(|(term, weight)| (term, self.narrow(weight)))
            .unzip();
        match (&terms[..], &weights[..], self.narrow(constant)) {
            (&[only], [1], 0) => only,
            ([], _, constant) => self.constant(constant),
            (_, _, constant) => self.add(Op::Sum {
                terms: terms.into(),
                weights: weights.into(),
                constant,
            }),
        }
    }

    /// A number that does not fit marks the graph as unbounded, so that it is never used.
    fn narrow(&mut self, number: i128) -> i64 {
        if number.unsigned_abs() < INFINITY as u128 {
            return number as i64;
        }
        self.constant(INFINITY);
        INFINITY * number.signum() as i64
    }

    pub fn shift(&mut self, node: Node, by: i64) -> Node {
        self.sum([(1, node)], by)
    }

    pub fn negate(&mut self, node: Node) -> Node {
        self.sum([(-1, node)], 0)
    }

    pub fn le(&mut self, a: Node, b: Node) -> Node {
        if a == b {
            Node::TRUE
        } else {
            self.comparison(Op::Le([a, b]))
        }
    }

    pub fn lt(&mut self, a: Node, b: Node) -> Node {
        let at_least = self.le(b, a);
        self.not(at_least)
    }

    pub fn eq(&mut self, a: Node, b: Node) -> Node {
        if self.is_boolean(a) && self.is_boolean(b) {
            let differ = self.xor(a, b);
            return self.not(differ);
        }
        if a == b {
            Node::TRUE
        } else {
            self.comparison(Op::Eq([a.min(b), a.max(b)]))
        }
    }

    pub fn ne(&mut self, a: Node, b: Node) -> Node {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    pub fn member(&mut self, node: Node, set: &Domain) -> Node {
        let possible = self.domain(node);
        if possible.is_subset(set) && self.bounds(node).is_finite() {
            return Node::TRUE;
        }
        self.comparison(Op::Member(node, set.intersection(&possible)))
    }

    /// A test of one Boolean against constants is that Boolean, its negation or a constant.
    fn comparison(&mut self, op: Op) -> Node {
        let open = op
            .operands()
            .iter()
            .filter(|&&node| self.as_constant(node).is_none());
        match open.copied().exactly_one().ok() {
            Some(flag) if self.is_boolean(flag) => {
                let when = |value| apply(&op, |node| self.as_constant(node).unwrap_or(value));
                let [then, otherwise] = [when(1), when(0)].map(|truth| self.constant(truth));
                self.ite(flag, then, otherwise)
            }
            _ => self.add(op),
        }
    }

    pub fn mul(&mut self, a: Node, b: Node) -> Node {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(weight), _) => self.sum([(weight, b)], 0),
            (_, Some(weight)) => self.sum([(weight, a)], 0),
            _ if self.is_boolean(a) => self.ite(a, b, Node::FALSE),
            _ if self.is_boolean(b) => self.ite(b, a, Node::FALSE),
            _ => self.add(Op::Mul([a.min(b), a.max(b)])),
        }
    }

    pub fn div(&mut self, a: Node, b: Node) -> Node {
        if self.as_constant(b) == Some(1) {
            a
        } else {
            self.add(Op::Div([a, b]))
        }
    }

    pub fn modulo(&mut self, a: Node, b: Node) -> Node {
        self.add(Op::Mod([a, b]))
    }

    /// The least of one or more nodes.
    pub fn min(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        let nodes = distinct(nodes);
        let best = *nodes
            .iter()
            .min_by_key(|&&node| self.bounds(node).high)
            .expect("min has an operand");
        let rivals = |&node: &Node| node == best || self.bounds(node).low < self.bounds(best).high;
        self.extreme(nodes.into_iter().filter(rivals).collect(), Op::Min)
    }

    /// The greatest of one or more nodes.
    pub fn max(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        let nodes = distinct(nodes);
        let best = *nodes
            .iter()
            .max_by_key(|&&node| self.bounds(node).low)
            .expect("max has an operand");
        let rivals = |&node: &Node| node == best || self.bounds(node).high > self.bounds(best).low;
        self.extreme(nodes.into_iter().filter(rivals).collect(), Op::Max)
    }

    fn extreme(&mut self, nodes: Box<[Node]>, op: fn(Box<[Node]>) -> Op) -> Node {
        if let [only] = nodes[..] {
            only
        } else {
            self.add(op(nodes))
        }
    }

    /// `items[index]`, from 0, with the index clamped. There must be an item.
    pub fn element(&mut self, index: Node, items: &[Node]) -> Node {
        let position = |bound: i64| bound.clamp(0, items.len() as i64 - 1) as usize;
        let (first, last) = (
            position(self.bounds(index).low),
            position(self.bounds(index).high),
        );
        if items[first..=last].iter().all_equal() {
            return items[first];
        }
        let index = self.shift(index, -(first as i64));
        self.add(Op::Element(
            std::iter::once(index)
                .chain(items[first..=last].iter().copied())
                .collect(),
        ))
    }

    pub fn all_different(&mut self, nodes: &[Node]) -> Node {
        match nodes {
            [] | [_] => Node::TRUE,
            [a, b] => self.ne(*a, *b),
            _ if !nodes.iter().all_unique() => Node::FALSE,
            _ => self.add(Op::AllDifferent(nodes.into())),
        }
    }

    /// See [`Op::Subcircuit`]; successors count from 0.
    pub fn subcircuit(&mut self, successors: &[Node]) -> Node {
        self.add(Op::Subcircuit(successors.into()))
    }

    /// Whether `a` comes before `b`, which is equally long; `on_tie` when they are equal.
    pub fn lex_less(&mut self, a: &[Node], b: &[Node], on_tie: Node) -> Node {
        a.iter().zip(b).rev().fold(on_tie, |rest, (&a, &b)| {
            let (less, at_most) = (self.lt(a, b), self.le(a, b));
            let decided_later = self.and([at_most, rest]);
            self.or([less, decided_later])
        })
    }

    /// The copies of `roots`. `leaf` is called once for each leaf in use, with its domain, and
    /// must give a node that stays within that domain.
    pub fn import(
        &mut self,
        from: &Graph,
        roots: &[Node],
        mut leaf: impl FnMut(&mut Graph, Leaf, Domain) -> Node,
    ) -> Vec<Node> {
        let cone = from.cone(roots.iter().copied());
        let mut copies = FxHashMap::with_capacity_and_hasher(cone.len(), FxBuildHasher);
        let mut operands = Vec::new();
        for node in cone {
            let copy = match from.op(node) {
                Op::Input(slot) => leaf(self, Leaf::Input(*slot), from.domain(node)),
                Op::Var(index) => leaf(self, Leaf::Var(*index), from.domain(node)),
                op => {
                    operands.clear();
                    operands.extend(op.operands().iter().map(|operand| copies[operand]));
                    self.rebuild(op, &operands)
                }
            };
            copies.insert(node, copy);
        }
        roots.iter().map(|root| copies[root]).collect_vec()
    }

    /// The operation of another node, which is no leaf, on `new` operands.
    pub fn rebuild(&mut self, op: &Op, new: &[Node]) -> Node {
        let all = new.iter().copied();
        match op {
            Op::Input(_) | Op::Var(_) => unreachable!("leaves are replaced"),
            Op::Const(value) => self.constant(*value),
            Op::Not(_) => self.not(new[0]),
            Op::And(_) => self.and(all),
            Op::Or(_) => self.or(all),
            Op::Xor(_) => self.xor(new[0], new[1]),
            Op::Ite(_) => self.ite(new[0], new[1], new[2]),
            Op::Sum {
                weights, constant, ..
            } => self.sum(weights.iter().copied().zip(all), *constant),
            Op::Le(_) => self.le(new[0], new[1]),
            Op::Eq(_) => self.eq(new[0], new[1]),
            Op::Member(_, set) => self.member(new[0], set),
            Op::Mul(_) => self.mul(new[0], new[1]),
            Op::Div(_) => self.div(new[0], new[1]),
            Op::Mod(_) => self.modulo(new[0], new[1]),
            Op::Min(_) => self.min(all),
            Op::Max(_) => self.max(all),
            Op::Element(_) => self.element(new[0], &new[1..]),
            Op::AllDifferent(_) => self.all_different(new),
            Op::Subcircuit(_) => self.subcircuit(new),
        }
    }
}

fn distinct(nodes: impl IntoIterator<Item = Node>) -> Box<[Node]> {
    let mut nodes = nodes.into_iter().collect_vec();
    nodes.sort_unstable();
    nodes.dedup();
    nodes.into()
}
