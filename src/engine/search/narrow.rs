//! The range that a constraint leaves for the next variable, as expressions over what is known.
//!
//! This is interval arithmetic run backward. It lets a search pass over most values of a wide
//! domain without trying them. A range may be too wide, but never too narrow.

use itertools::Itertools;

use super::intervals::{Intervals, Span};
use crate::engine::rewrite::{ceiling, floor};
use crate::ir::{Graph, Node, Op};

/// How many nodes of one constraint are looked at.
const MAX_VISITS: usize = 200;

pub struct Narrower<'a> {
    graph: &'a mut Graph,
    intervals: &'a Intervals,
    var: Node,
    whole: Span,
    visits: usize,
}

impl<'a> Narrower<'a> {
    /// `var` is that of the level after the intervals'.
    pub fn new(graph: &'a mut Graph, intervals: &'a Intervals, var: Node) -> Self {
        Self {
            whole: Span::of_bounds(graph, var),
            graph,
            intervals,
            var,
            visits: 0,
        }
    }

    pub fn range(&mut self, constraints: &[Node]) -> Span {
        let range = |&constraint: &Node| {
            self.visits = 0;
            self.having(constraint, true)
        };
        let ranges = constraints.iter().map(range).collect_vec();
        self.common(&ranges)
    }

    fn is_worth_visiting(&mut self, node: Node) -> bool {
        let scopes = &self.intervals.scopes;
        let mentions = (scopes.place(self.var)).is_some_and(|var| scopes.of(node).contains(var));
        self.visits += usize::from(mentions);
        mentions && self.visits <= MAX_VISITS
    }

    fn common(&mut self, ranges: &[Span]) -> Span {
        let ranges = || ranges.iter().chain([&self.whole]);
        Span {
            low: self.graph.max(ranges().map(|range| range.low)),
            high: self.graph.min(ranges().map(|range| range.high)),
        }
    }

    fn either(&mut self, condition: Node, then: Span, otherwise: Span) -> Span {
        Span {
            low: self.graph.ite(condition, then.low, otherwise.low),
            high: self.graph.ite(condition, then.high, otherwise.high),
        }
    }

    /// Where a Boolean node can have this truth.
    fn having(&mut self, node: Node, truth: bool) -> Span {
        if !self.is_worth_visiting(node) {
            return self.whole;
        }
        let span = |node: Node| self.intervals.span(node);
        match (self.graph.op(node).clone(), truth) {
            (Op::Not(inner), _) => self.having(inner, !truth),
            (Op::And(parts), true) | (Op::Or(parts), false) => {
                let ranges = parts.iter().map(|&part| self.having(part, truth));
                let ranges = ranges.collect_vec();
                self.common(&ranges)
            }
            (Op::Or(parts), true) | (Op::And(parts), false) => {
                let nowhere = Span {
                    low: self.whole.high,
                    high: self.whole.low,
                };
                let range = |&part: &Node| {
                    let own = self.having(part, truth);
                    match truth {
                        true => self.either(self.intervals.span(part).high, own, nowhere),
                        false => self.either(self.intervals.span(part).low, nowhere, own),
                    }
                };
                let ranges = parts.iter().map(range).collect_vec();
                Span {
                    low: self.graph.min(ranges.iter().map(|range| range.low)),
                    high: self.graph.max(ranges.iter().map(|range| range.high)),
                }
            }
            (Op::Ite([condition, then, otherwise]), _) if self.intervals.is_known(condition) => {
                let condition = span(condition).low;
                let (then, otherwise) = (self.having(then, truth), self.having(otherwise, truth));
                self.either(condition, then, otherwise)
            }
            (Op::Le([a, b]), _) => {
                let (less, more, gap) = if truth { (a, b, 0) } else { (b, a, 1) };
                let (least, most) = (span(less).low, span(more).high);
                let (least, most) = (self.graph.shift(least, gap), self.graph.shift(most, -gap));
                let ranges = [
                    self.reaching(more, least, true),
                    self.reaching(less, most, false),
                ];
                self.common(&ranges)
            }
            (Op::Eq([a, b]), true) => {
                let sides = [(a, span(b)), (b, span(a))]
                    .into_iter()
                    .cartesian_product([true, false]);
                let ranges =
                    sides.map(|((side, other), up)| self.reaching(side, other.end(!up), up));
                let ranges = ranges.collect_vec();
                self.common(&ranges)
            }
            _ => self.whole,
        }
    }

    /// Where `node` can be at least `bound` if `up`, or else at most `bound`.
    fn reaching(&mut self, node: Node, bound: Node, up: bool) -> Span {
        if node == self.var {
            let (low, high) = if up {
                (bound, self.whole.high)
            } else {
                (self.whole.low, bound)
            };
            return Span { low, high };
        }
        if !self.is_worth_visiting(node) {
            return self.whole;
        }
        let intervals = self.intervals;
        let mut ranges = Vec::new();
        match (self.graph.op(node).clone(), up) {
            (Op::Sum { terms, weights, .. }, _) => {
                for (&term, &weight) in terms.iter().zip(&weights) {
                    if !self.is_worth_visiting(term) {
                        continue;
                    }
                    // What the term must bring when the others bring all that they can.
                    let (along, total) = (up == (weight > 0), intervals.span(node).end(up));
                    let own = intervals.span(term).end(along);
                    let sign = weight.signum();
                    let terms = [(sign, bound), (-sign, total), (sign * weight, own)];
                    let (needed, size) =
                        (self.graph.sum(terms, 0), self.graph.constant(weight.abs()));
                    ranges.push(self.reaching_multiple(term, size, needed, along));
                }
            }
            (Op::Mul([a, b]), _) => {
                for (own, other) in [(a, b), (b, a)] {
                    if self.graph.bounds(own).low >= 0
                        && self.graph.bounds(other).low > 0
                        && self.is_worth_visiting(own)
                    {
                        let factor = intervals.span(other).end(up);
                        ranges.push(self.reaching_multiple(own, factor, bound, up));
                    }
                }
            }
            (Op::Min(parts), true) | (Op::Max(parts), false) => {
                ranges.extend(parts.iter().map(|&part| self.reaching(part, bound, up)));
            }
            (Op::Ite([condition, then, otherwise]), _) if intervals.is_known(condition) => {
                let [then, otherwise] =
                    [then, otherwise].map(|part| self.reaching(part, bound, up));
                ranges.push(self.either(intervals.span(condition).low, then, otherwise));
            }
            (Op::Element(nodes), _) if intervals.is_known(nodes[0]) => {
                let items = nodes[1..]
                    .iter()
                    .map(|&item| self.reaching(item, bound, up));
                let (lows, highs): (Vec<_>, Vec<_>) =
                    items.map(|item| (item.low, item.high)).unzip();
                let index = intervals.span(nodes[0]).low;
                ranges.push(Span {
                    low: self.graph.element(index, &lows),
                    high: self.graph.element(index, &highs),
                });
            }
            _ => {}
        }
        self.common(&ranges)
    }

    /// The same for `node` times a positive factor.
    fn reaching_multiple(&mut self, node: Node, factor: Node, bound: Node, up: bool) -> Span {
        let divide = if up { ceiling } else { floor };
        let bound = divide(self.graph, bound, factor);
        self.reaching(node, bound, up)
    }
}
