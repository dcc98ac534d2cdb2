//! Finds two-valued variables that decide each other, so that one can stand for them all.

use super::graph::Graph;
use super::op::{Node, Op, apply};

/// A variable is high exactly when its leader is, or with `flipped` exactly when it is not.
#[derive(Clone, Copy)]
pub(super) struct Alias {
    pub leader: usize,
    pub flipped: bool,
}

/// One entry per variable. The constraints that imply them are kept, and so catch any conflict.
pub(super) fn aliases(graph: &Graph, constraints: &[Node]) -> Vec<Alias> {
    let mut aliases: Vec<Alias> = (0..graph.vars().len())
        .map(|leader| Alias {
            leader,
            flipped: false,
        })
        .collect();
    for (a, b, flipped) in constraints
        .iter()
        .filter_map(|&constraint| link(graph, constraint))
    {
        let (a, b) = (resolve(&mut aliases, a), resolve(&mut aliases, b));
        if a.leader != b.leader {
            aliases[a.leader.max(b.leader)] = Alias {
                leader: a.leader.min(b.leader),
                flipped: a.flipped ^ b.flipped ^ flipped,
            };
        }
    }
    (0..aliases.len())
        .map(|var| resolve(&mut aliases, var))
        .collect()
}

fn resolve(aliases: &mut [Alias], var: usize) -> Alias {
    let mut found = Alias {
        leader: var,
        flipped: false,
    };
    while aliases[found.leader].leader != found.leader {
        let next = aliases[found.leader];
        found = Alias {
            leader: next.leader,
            flipped: found.flipped ^ next.flipped,
        };
    }
    aliases[var] = found;
    found
}

/// If `constraint` compares two two-valued variables and each decides the other: those, and
/// whether one is high when the other is low.
fn link(graph: &Graph, constraint: Node) -> Option<(usize, usize, bool)> {
    let (wanted, op) = match graph.op(constraint) {
        Op::Not(inner) => (0, graph.op(*inner)),
        op => (1, op),
    };
    let (Op::Eq([a, b]) | Op::Xor([a, b])) = *op else {
        return None;
    };
    let (&Op::Var(first), &Op::Var(second)) = (graph.op(a), graph.op(b)) else {
        return None;
    };
    [first, second]
        .iter()
        .all(|&var| graph.vars()[var].1.size() == 2)
        .then_some(())?;
    let side = |node: Node, high: bool| {
        if high {
            graph.bounds(node).high
        } else {
            graph.bounds(node).low
        }
    };
    let allows = |x, y| apply(op, |node| side(node, if node == a { x } else { y })) == wanted;
    let (same, opposite) = (
        allows(false, false) || allows(true, true),
        allows(false, true) || allows(true, false),
    );
    (same != opposite).then_some((first, second, opposite))
}

impl Alias {
    /// The variable `own`, in terms of its leader's node.
    pub(super) fn express(self, graph: &mut Graph, own: Node, leader: Node) -> Node {
        let [top, high, low] = [
            graph.bounds(leader).high,
            graph.bounds(own).high,
            graph.bounds(own).low,
        ]
        .map(|value| graph.constant(value));
        let is_high = graph.eq(leader, top);
        if self.flipped {
            graph.ite(is_high, low, high)
        } else {
            graph.ite(is_high, high, low)
        }
    }
}
