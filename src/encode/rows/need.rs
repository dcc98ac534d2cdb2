//! Which way the linear value of a node may err: its polarity (Plaisted and Greenbaum, 1986).
//!
//! A maximum that is only minimized needs no rows that hold it down, and a condition that only
//! helps when true needs none for when it is false. The rows left out are the ones with a big M.

use std::ops::BitOrAssign;

use crate::ir::{Graph, Node, Op};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Need {
    /// The value must be at least the true one.
    pub no_less: bool,
    /// The value must be at most the true one.
    pub no_more: bool,
}

impl Need {
    pub const EXACT: Self = Self {
        no_less: true,
        no_more: true,
    };
    pub const NO_LESS: Self = Self {
        no_less: true,
        no_more: false,
    };
    pub const NO_MORE: Self = Self::NO_LESS.flipped();

    pub const fn flipped(self) -> Self {
        Self {
            no_less: self.no_more,
            no_more: self.no_less,
        }
    }

    /// For an operand that the result rises with, or else falls with.
    pub fn along(self, rises: bool) -> Self {
        if rises { self } else { self.flipped() }
    }
}

impl BitOrAssign for Need {
    fn bitor_assign(&mut self, other: Self) {
        self.no_less |= other.no_less;
        self.no_more |= other.no_more;
    }
}

/// The nodes that these roots need, operands first.
pub fn spread(graph: &Graph, roots: &[(Node, Need)]) -> Vec<(Node, Need)> {
    let mut needs = vec![Need::default(); graph.node_count()];
    roots
        .iter()
        .for_each(|&(node, need)| needs[node.index()] |= need);
    let cone = graph.cone(roots.iter().map(|root| root.0));
    for &node in cone.iter().rev() {
        let (op, need) = (graph.op(node), needs[node.index()]);
        for (place, operand) in op.operands().iter().enumerate() {
            needs[operand.index()] |= match op {
                Op::And(_) | Op::Or(_) | Op::Min(_) | Op::Max(_) => need,
                Op::Ite(_) | Op::Element(_) if place > 0 => need,
                Op::Not(_) => need.flipped(),
                Op::Le(_) => need.along(place == 1),
                Op::Sum { weights, .. } => need.along(weights[place] > 0),
                _ => Need::EXACT,
            };
        }
    }
    cone.into_iter()
        .map(|node| (node, needs[node.index()]))
        .collect()
}
