//! Reads the linear relations and the differences between cells out of a precondition.
//!
//! Each one is implied by the precondition. Whatever is not recognized is left out.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Graph, LinearForm, Node, Op};

/// The sum of each weight times its cell is at most `limit`. Cells ascend, and no weight is zero.
#[derive(Clone, Debug)]
pub struct Inequality {
    pub terms: Vec<(i64, usize)>,
    pub limit: i128,
}

#[derive(Default)]
pub struct Relations {
    pub inequalities: Vec<Inequality>,
    /// Sets of cells whose values all differ.
    pub distinct: Vec<Vec<usize>>,
}

struct Reader<'g> {
    graph: &'g Graph,
    found: Relations,
    /// For sets of cells, values that one of them must have.
    present: FxHashMap<Vec<usize>, FxHashSet<i64>>,
}

impl Relations {
    pub fn of(graph: &Graph, condition: Node) -> Self {
        let mut reader = Reader {
            graph,
            found: Self::default(),
            present: FxHashMap::default(),
        };
        let (mut pending, mut seen) = (vec![(condition, true)], FxHashSet::default());
        while let Some((node, truth)) = pending.pop() {
            match (graph.op(node), truth) {
                _ if !seen.insert((node, truth)) => {}
                (Op::Not(inner), _) => pending.push((*inner, !truth)),
                (Op::And(parts), true) | (Op::Or(parts), false) => {
                    pending.extend(parts.iter().map(|&part| (part, truth)));
                }
                _ => drop(reader.read(node, truth)),
            }
        }
        // As many values as cells, each of them present: a permutation.
        let permuted = reader
            .present
            .into_iter()
            .filter(|(cells, values)| values.len() >= cells.len());
        reader
            .found
            .distinct
            .extend(permuted.map(|(cells, _)| cells));
        reader.found.distinct.retain(|cells| cells.len() > 1);
        reader.found
    }

    pub fn is_empty(&self) -> bool {
        self.inequalities.is_empty() && self.distinct.is_empty()
    }
}

impl Reader<'_> {
    fn cell(&self, node: Node) -> Option<usize> {
        match self.graph.op(node) {
            Op::Input(cell) => Some(*cell),
            _ => None,
        }
    }

    fn read(&mut self, node: Node, truth: bool) -> Option<()> {
        let graph = self.graph;
        match (graph.op(node), truth) {
            (&Op::Le([a, b]), true) => self.at_most([a, b], 0),
            (&Op::Le([a, b]), false) => self.at_most([b, a], -1),
            (&Op::Eq([a, b]), true) | (&Op::Xor([a, b]), false) => {
                self.at_most([a, b], 0);
                self.at_most([b, a], 0);
            }
            (Op::Eq(nodes) | Op::Xor(nodes), _) => self.differ(nodes),
            (Op::AllDifferent(nodes), true) => self.differ(nodes),
            (Op::Member(inner, set), true) => {
                let (low, high) = set.hull()?;
                self.at_most([*inner, Node::FALSE], high.into());
                self.at_most([Node::FALSE, *inner], -i128::from(low));
            }
            (Op::Or(tests), true) => self.some_holds(tests.iter().copied())?,
            (Op::Input(_), true) => self.at_most([Node::TRUE, node], 0),
            (Op::Input(_), false) => self.at_most([node, Node::FALSE], 0),
            _ => {}
        }
        Some(())
    }

    fn differ(&mut self, nodes: &[Node]) {
        let cells = nodes.iter().filter_map(|&node| self.cell(node)).collect();
        self.found.distinct.push(cells);
    }

    /// `a - b <= slack`
    fn at_most(&mut self, sides: [Node; 2], slack: i128) {
        let [a, b] = sides.map(|side| LinearForm::of(self.graph, side));
        let mut limit = slack - i128::from(a.constant) + i128::from(b.constant);
        let negated = b.terms.iter().map(|&(weight, term)| (-weight, term));
        let all = a.terms.iter().copied().chain(negated).collect_vec();
        // `count(p, 3) >= 1`
        if limit < 0 && all.iter().all(|term| term.0 == -1) {
            self.some_holds(all.iter().map(|term| term.1));
        }
        let mut terms = Vec::new();
        for (weight, term) in all {
            match self.cell(term) {
                Some(cell) => terms.push((weight, cell)),
                None => {
                    let bounds = self.graph.bounds(term);
                    let least = if weight > 0 { bounds.low } else { bounds.high };
                    limit -= i128::from(weight) * i128::from(least);
                }
            }
        }
        terms.sort_unstable_by_key(|term| term.1);
        terms.dedup_by(|later, first| {
            first.0 += if later.1 == first.1 { later.0 } else { 0 };
            later.1 == first.1
        });
        terms.retain(|term| term.0 != 0);
        if !terms.is_empty() {
            self.found.inequalities.push(Inequality { terms, limit });
        }
    }

    /// Notes a value that is present, if the tests compare cells with that one value.
    fn some_holds(&mut self, tests: impl Iterator<Item = Node>) -> Option<()> {
        let (mut cells, mut wanted) = (Vec::new(), None);
        for test in tests {
            let Op::Eq([a, b]) = *self.graph.op(test) else {
                return None;
            };
            let (cell, other) = self
                .cell(a)
                .map(|cell| (cell, b))
                .or_else(|| Some((self.cell(b)?, a)))?;
            let value = self.graph.as_constant(other)?;
            (*wanted.get_or_insert(value) == value).then_some(())?;
            cells.push(cell);
        }
        cells.sort_unstable();
        self.present.entry(cells).or_default().insert(wanted?);
        Some(())
    }
}
