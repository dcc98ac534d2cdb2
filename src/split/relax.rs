//! Linear bounds on nodes that are not known yet, such as the longest load of half a schedule.
//!
//! They let a case be closed before all of its variables have values. Leaving a bound out is always
//! sound, and that is what happens on overflow.

use super::facts::add_to;
use super::renaming::shifted;
use super::values::Values;
use super::with_stack;
use crate::ir::{Node, Op};

/// A sum of maxima has a bound for each combination; past this many, only the first of each counts.
const MAX_BOUNDS: usize = 64;

#[derive(Clone, Default)]
struct Memo {
    round: u64,
    /// Forms, end to end.
    forms: Vec<i64>,
}

pub struct Relaxation {
    width: usize,
    /// For each node, and then for its negative.
    memos: Vec<[Memo; 2]>,
    spare: Vec<Vec<i64>>,
    /// In that round, these variables have these values between them.
    permutation: (u64, Vec<Node>, Vec<i64>),
}

fn side(sign: i64) -> usize {
    usize::from(sign < 0)
}

impl Relaxation {
    pub fn new(values: &Values) -> Self {
        Self {
            width: values.formula.columns.len() + 1,
            memos: vec![Default::default(); values.formula.graph.node_count()],
            spare: Vec::new(),
            permutation: Default::default(),
        }
    }

    /// Each of `left` is the value of exactly one of `vars`.
    pub fn note_permutation(&mut self, values: &Values, vars: Vec<Node>, left: Vec<i64>) {
        self.permutation = (values.round, vars, left);
    }

    /// Where a sum looks up one array with every variable of the permutation, the order does not
    /// matter: those terms become the items that are left.
    fn rearrange(&self, values: &Values, terms: &mut [(i64, Node)]) {
        let ((round, vars, left), graph) = (&self.permutation, &values.formula.graph);
        if *round != values.round || terms.len() < vars.len() {
            return;
        }
        // A term's variable, and all else about it.
        let parts = |&(weight, term): &(i64, Node)| match graph.op(term) {
            Op::Element(nodes) => {
                let (var, shift) = shifted(graph, nodes[0]);
                Some((var, (weight, shift, &nodes[1..])))
            }
            _ => None,
        };
        let firsts = terms
            .iter()
            .filter_map(parts)
            .filter(|term| term.0 == vars[0]);
        for (_, kind @ (weight, shift, items)) in firsts.collect::<Vec<_>>() {
            let place = |&var: &Node| {
                terms
                    .iter()
                    .position(|term| parts(term) == Some((var, kind)))
            };
            let places: Option<Vec<usize>> = vars.iter().map(place).collect();
            for (place, value) in places.into_iter().flatten().zip(left) {
                terms[place] = (
                    weight,
                    items[(value + shift).clamp(0, items.len() as i64 - 1) as usize],
                );
            }
        }
    }

    /// Adds the facts that follow from `a - b <= most`. False if one plainly cannot be.
    pub fn require(&mut self, values: &mut Values, a: Node, b: Node, most: i128) -> bool {
        let mut forms = self.spare.pop().unwrap_or_default();
        // Often the side without variables has no bound, which spares the other.
        let mut terms = [(1, a), (-1, b)];
        terms.rotate_left(values.formula.graph.uses_vars(a).into());
        let found = self.sum(values, &mut terms.into_iter(), 0, &mut forms);
        let mut each = forms.chunks_exact(self.width);
        let is_possible = found.is_none() || each.all(|form| values.facts.add(form, most));
        self.spare.push(forms);
        is_possible
    }

    /// Forms that are each at most `sign` times the node.
    fn below(&mut self, values: &mut Values, sign: i64, node: Node) -> &[i64] {
        let memo = &mut self.memos[node.index()][side(sign)];
        if memo.round != values.round {
            let mut forms = std::mem::take(&mut memo.forms);
            forms.clear();
            let found = with_stack(|| self.compute(values, sign, node, &mut forms));
            if found.is_none() || forms.is_empty() {
                forms.clear();
                let range = values.range(node);
                let end = [range.low, range.high.map(|high| -high)][side(sign)];
                if let Some(end) = end.and_then(|end| i64::try_from(end).ok()) {
                    forms.resize(self.width - 1, 0);
                    forms.push(end);
                }
            }
            let round = values.round;
            self.memos[node.index()][side(sign)] = Memo { round, forms };
        }
        &self.memos[node.index()][side(sign)].forms
    }

    fn compute(
        &mut self,
        values: &mut Values,
        sign: i64,
        node: Node,
        forms: &mut Vec<i64>,
    ) -> Option<()> {
        values.evaluate(node);
        if values.is_known(node) {
            forms.resize(self.width, 0);
            return values.add_node(forms, sign, node);
        }
        if let Some(selected) = values.selected(node) {
            forms.extend(self.below(values, sign, selected));
            return Some(());
        }
        let graph = &values.formula.graph;
        match graph.op(node) {
            Op::Sum {
                terms,
                weights,
                constant,
            } => {
                let weights = weights.iter().map(|weight| sign * weight);
                let mut terms: Vec<_> = weights.zip(terms.iter().copied()).collect();
                self.rearrange(values, &mut terms);
                self.sum(values, &mut terms.into_iter(), sign * constant, forms)
            }
            op @ (Op::Max(nodes) | Op::Min(nodes)) if matches!(op, Op::Max(_)) == (sign > 0) => {
                for &node in nodes {
                    forms.extend(self.below(values, sign, node));
                    forms.truncate(MAX_BOUNDS * self.width);
                }
                Some(())
            }
            // What depends on the inputs alone is about to be decided.
            _ if !graph.uses_vars(node) => None,
            Op::Element(_) if values.lookup(node).is_some() => {
                let items: Vec<Node> = values.lookup(node)?.1.iter().map(|item| item.1).collect();
                self.common(values, sign, &items, forms)
            }
            Op::Max(nodes) | Op::Min(nodes) => self.common(values, sign, nodes, forms),
            op @ (Op::Ite(_) | Op::Element(_)) => {
                self.common(values, sign, &op.operands()[1..], forms)
            }
            Op::Mul([a, b]) => {
                let (factor, other) = if values.is_known(*a) {
                    (*b, *a)
                } else {
                    (*a, *b)
                };
                let range = values.range(factor);
                let end = [range.low, range.high.map(|high| -high)][side(sign)];
                let weight = i64::try_from(end?)
                    .ok()
                    .filter(|_| values.range(other).is_at_least(0))?;
                self.sum(values, &mut [(weight, other)].into_iter(), 0, forms)
            }
            _ => None,
        }
    }

    fn sum(
        &mut self,
        values: &mut Values,
        terms: &mut dyn Iterator<Item = (i64, Node)>,
        constant: i64,
        forms: &mut Vec<i64>,
    ) -> Option<()> {
        let width = self.width;
        forms.clear();
        forms.resize(width - 1, 0);
        forms.push(constant);
        for (weight, term) in terms.filter(|term| term.0 != 0) {
            let (own, before) = (self.below(values, weight.signum(), term), forms.len());
            let count = match own.len() / width {
                0 => return None,
                count if count * before > MAX_BOUNDS * width => 1,
                count => count,
            };
            (1..count).for_each(|_| forms.extend_from_within(..before));
            for (copy, own) in forms.chunks_exact_mut(before).zip(own.chunks_exact(width)) {
                for form in copy.chunks_exact_mut(width) {
                    add_to(form, weight.checked_abs()?, own)?;
                }
            }
        }
        Some(())
    }

    /// One form that is below all of these nodes: the least of each coefficient, which needs the
    /// columns in which they differ not to be negative.
    fn common(
        &mut self,
        values: &mut Values,
        sign: i64,
        nodes: &[Node],
        form: &mut Vec<i64>,
    ) -> Option<()> {
        let width = self.width;
        form.extend(self.below(values, sign, nodes[0]).get(..width)?);
        for &node in &nodes[1..] {
            let other = self.below(values, sign, node).get(..width)?;
            for (column, (own, &other)) in form.iter_mut().zip(other).enumerate() {
                if *own != other {
                    (column + 1 == width || values.facts.is_never_negative(column)).then_some(())?;
                    *own = other.min(*own);
                }
            }
        }
        Some(())
    }
}
