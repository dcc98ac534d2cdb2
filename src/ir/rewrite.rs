//! Copies expressions into another graph with their leaves replaced, simplifying on the way.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::domain::Domain;
use super::graph::{Graph, Node, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    Input(usize),
    Var(usize),
}

impl Graph {
    /// The copies of `roots`. `leaf` is called once for each leaf in use, with its domain, and
    /// must give a node that stays within that domain.
    pub fn import(
        &mut self,
        from: &Graph,
        roots: &[Node],
        mut leaf: impl FnMut(&mut Graph, Leaf, Domain) -> Node,
    ) -> Vec<Node> {
        let mut copies: FxHashMap<Node, Node> = FxHashMap::default();
        let mut operands = Vec::new();
        for node in from.cone(roots.iter().copied()) {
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

    fn rebuild(&mut self, op: &Op, new: &[Node]) -> Node {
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
