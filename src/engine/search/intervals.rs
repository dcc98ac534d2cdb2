//! Interval arithmetic done once per shape, on expressions rather than numbers.
//!
//! At level `k` the inputs and the first `k` variables are known. Each node then has two
//! expressions over those, between which its value lies whatever the other variables are. They are
//! one expression, the node's exact value, once all its variables are known. A level rebuilds only
//! the nodes that mention its variable, and a long sum carries its finished terms as one running
//! total, so what a level adds to the graph is the incremental work of a hand-written search.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::decompose::{join, terms};
use crate::engine::rewrite::Scopes;
use crate::ir::{Graph, Node, Op};
use crate::order::Ordered;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub low: Node,
    pub high: Node,
}

impl Span {
    fn exactly(node: Node) -> Self {
        Self {
            low: node,
            high: node,
        }
    }

    /// What is known of a node on every instance.
    pub fn of_bounds(graph: &mut Graph, node: Node) -> Self {
        let bounds = graph.bounds(node);
        Self {
            low: graph.constant(bounds.low),
            high: graph.constant(bounds.high),
        }
    }

    /// The span whose ends `end` builds, told whether it is the high one.
    fn by_ends(mut end: impl FnMut(bool) -> Node) -> Self {
        Self {
            low: end(false),
            high: end(true),
        }
    }

    pub fn end(self, high: bool) -> Node {
        if high { self.high } else { self.low }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    span: Span,
    /// The levels of its first and its last variable; 0 if it has none.
    first: usize,
    last: usize,
    /// An input picks among variables below it, so on some instances it is known before `last`.
    is_picked: bool,
}

/// The state of a node whose terms can be grouped freely.
struct Fold {
    finished: Option<Node>,
    /// For each level at which terms begin, latest first: those that begin then or later.
    waiting: Vec<(usize, Span)>,
}

pub struct Intervals {
    pub scopes: Scopes,
    cone: Vec<Node>,
    entries: Vec<Entry>,
    folds: FxHashMap<Node, Fold>,
    level: usize,
}

impl Intervals {
    /// At level 0. The roots are plain operations, and `order` has all their variables.
    pub fn new(graph: &mut Graph, roots: &[Node], order: &[Node]) -> Option<Self> {
        let roots = roots.iter().chain(order).copied();
        let blank = Entry {
            span: Span::exactly(Node::FALSE),
            first: 0,
            last: 0,
            is_picked: false,
        };
        let mut intervals = Self {
            scopes: Scopes::new(graph, roots.clone())?,
            cone: graph.cone(roots),
            entries: vec![blank; graph.node_count()],
            folds: FxHashMap::default(),
            level: 0,
        };
        for (level, var) in (1..).zip(order) {
            let entry = &mut intervals.entries[var.index()];
            (entry.first, entry.last) = (level, level);
        }
        for node in intervals.cone.clone() {
            let op = graph.op(node);
            let open = op
                .operands()
                .iter()
                .map(|node| intervals.entries[node.index()]);
            let open = open.filter(|entry| entry.last > 0).collect_vec();
            let entry = &mut intervals.entries[node.index()];
            if let Some(first) = open.iter().map(|entry| entry.first).min() {
                let picks = matches!(op, Op::Element(_) | Op::Ite(_));
                entry.first = first;
                entry.last = open.iter().map(|entry| entry.last).fold(0, usize::max);
                entry.is_picked = open.iter().any(|entry| entry.is_picked)
                    || (picks && !graph.uses_vars(op.operands()[0]));
            }
            intervals.entries[node.index()].span = match graph.uses_vars(node) {
                true => intervals.derive(graph, node),
                false => Span::exactly(node),
            };
        }
        Some(intervals)
    }

    /// Goes to the next level, whose variable is `var`.
    pub fn advance(&mut self, graph: &mut Graph, var: Node) {
        self.level += 1;
        let place = self.scopes.place(var).expect("it is in the order");
        for position in 0..self.cone.len() {
            let node = self.cone[position];
            if self.scopes.of(node).contains(place) {
                self.entries[node.index()].span = self.derive(graph, node);
            }
        }
    }

    pub fn span(&self, node: Node) -> Span {
        self.entries[node.index()].span
    }

    /// The level from which the node is known.
    pub fn last(&self, node: Node) -> usize {
        self.entries[node.index()].last
    }

    pub fn is_known(&self, node: Node) -> bool {
        self.last(node) <= self.level
    }

    fn derive(&mut self, graph: &mut Graph, node: Node) -> Span {
        let op = graph.op(node).clone();
        if let Some((terms, constant)) = terms(&op) {
            return self.fold(graph, node, &op, &terms, constant);
        }
        let spans = op.operands().iter().map(|&operand| self.span(operand));
        let spans = spans.collect_vec();
        let lows = spans.iter().map(|span| span.low).collect_vec();
        let is_var = |node: &Node| matches!(graph.op(*node), Op::Var(_));
        match &op {
            Op::Var(_) if self.is_known(node) => Span::exactly(node),
            _ if self.is_known(node) => Span::exactly(graph.rebuild(&op, &lows)),
            // Until both are known, this says too little to be worth computing.
            Op::Le(pair) if pair.iter().all(is_var) => Span::of_bounds(graph, node),
            Op::Not(_) => Span::by_ends(|high| graph.not(spans[0].end(!high))),
            Op::Le(_) => Span::by_ends(|high| graph.le(spans[0].end(!high), spans[1].end(high))),
            Op::Eq(_) => equal(graph, spans[0], spans[1]),
            Op::Xor(_) => {
                let same = equal(graph, spans[0], spans[1]);
                Span::by_ends(|high| graph.not(same.end(!high)))
            }
            Op::Ite(_) => Span::by_ends(|high| {
                let [condition, then, otherwise] = [spans[0], spans[1], spans[2]];
                let ends = [then.end(high), otherwise.end(high)];
                if condition.low == condition.high {
                    return graph.ite(condition.low, ends[0], ends[1]);
                }
                let either = extreme(graph, ends, high);
                if either == ends[0] {
                    return graph.ite(condition.high, either, ends[1]);
                }
                let unsure = graph.ite(condition.high, either, ends[1]);
                graph.ite(condition.low, ends[0], unsure)
            }),
            Op::Mul(pair) if pair.iter().all(|&factor| graph.bounds(factor).low >= 0) => {
                Span::by_ends(|high| graph.mul(spans[0].end(high), spans[1].end(high)))
            }
            Op::Mul(_) => {
                let corners = [(false, false), (false, true), (true, false), (true, true)]
                    .map(|(a, b)| graph.mul(spans[0].end(a), spans[1].end(b)));
                Span::by_ends(|high| extreme(graph, corners, high))
            }
            Op::Div([a, b]) if graph.bounds(*a).low >= 0 && graph.bounds(*b).low > 0 => {
                Span::by_ends(|high| graph.div(spans[0].end(high), spans[1].end(!high)))
            }
            Op::Element(nodes) => Span::by_ends(|high| {
                let (index, items) = (spans[0], spans[1..].iter().map(|span| span.end(high)));
                let items = items.collect_vec();
                if index.low == index.high {
                    return graph.element(index.low, &items);
                }
                let any = extreme(graph, items.iter().copied(), high);
                if !self.entries[nodes[0].index()].is_picked {
                    return any;
                }
                let is_known = graph.eq(index.low, index.high);
                let item = graph.element(index.low, &items);
                graph.ite(is_known, item, any)
            }),
            _ => Span::of_bounds(graph, node),
        }
    }

    fn fold(
        &mut self,
        graph: &mut Graph,
        node: Node,
        op: &Op,
        terms: &[(i64, Node)],
        constant: i64,
    ) -> Span {
        let (entries, level) = (&self.entries, self.level);
        let entry = |term: &(i64, Node)| entries[term.1.index()];
        let end =
            |term: &(i64, Node), high: bool| (term.0, entry(term).span.end(high == (term.0 > 0)));
        let fold = self.folds.entry(node).or_insert_with(|| {
            let open = terms.iter().filter(|term| entry(term).first > 0);
            let open = open.ordered_by_key(|term| entry(term).first).collect_vec();
            let mut waiting: Vec<(usize, Span)> = Vec::new();
            for group in open.chunk_by(|a, b| entry(a).first == entry(b).first).rev() {
                let span = Span::by_ends(|high| {
                    let later = waiting.last().map(|later| (1, later.1.end(high)));
                    let ends = group.iter().map(|term| end(term, high)).chain(later);
                    join(graph, op, &ends.collect_vec()).expect("a group has a term")
                });
                waiting.push((entry(group[0]).first, span));
            }
            let finished = (constant != 0).then(|| graph.constant(constant));
            Fold { finished, waiting }
        });
        fold.waiting.pop_if(|next| next.0 == level);
        let ending = terms.iter().filter(|term| entry(term).last == level);
        let ending = ending.map(|term| end(term, false));
        let finished = fold.finished.map(|total| (1, total)).into_iter();
        fold.finished = join(graph, op, &finished.chain(ending).collect_vec());
        Span::by_ends(|high| {
            let is_under_way =
                |term: &&(i64, Node)| (entry(term).first..entry(term).last).contains(&level);
            let ends = terms
                .iter()
                .filter(is_under_way)
                .map(|term| end(term, high));
            let waiting = fold.waiting.last().map(|next| next.1.end(high));
            let totals = fold.finished.into_iter().chain(waiting);
            let all = totals.map(|total| (1, total)).chain(ends).collect_vec();
            join(graph, op, &all).expect("the node has a term")
        })
    }
}

fn extreme(graph: &mut Graph, nodes: impl IntoIterator<Item = Node>, greatest: bool) -> Node {
    match greatest {
        true => graph.max(nodes),
        false => graph.min(nodes),
    }
}

fn equal(graph: &mut Graph, a: Span, b: Span) -> Span {
    Span::by_ends(|high| {
        let sides = [
            graph.le(a.end(!high), b.end(high)),
            graph.le(b.end(!high), a.end(high)),
        ];
        graph.and(sides)
    })
}
