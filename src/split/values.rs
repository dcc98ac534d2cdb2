//! What each node is in a case: a number, a linear form of the columns, or not known yet.
//!
//! Invariant: in every solution of the formula that lies in the case, all facts hold and each known
//! node has its value. Whatever would overflow stays unknown. Evaluation is lazy, so a branch that
//! is not taken asks for no split.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::facts::{Facts, Range, add_to};
use super::formula::Formula;
use super::renaming::shifted;
use super::with_stack;
use crate::ir::{Bounds, Domain, INFINITY, Node, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    /// With the round in which that was last found.
    Unknown(u64),
    Number(i64),
    /// Where it starts among the forms.
    Form(usize),
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    known: usize,
    excluded: usize,
    forms: usize,
    rows: usize,
}

pub struct Values<'f> {
    pub formula: &'f Formula,
    pub(super) facts: Facts,
    /// A node that is unknown is looked at once in each round.
    pub(super) round: u64,
    /// The definition of a quotient went against the facts, or a variable has no value left.
    pub(super) is_absurd: bool,
    values: Vec<Value>,
    known: Vec<Node>,
    /// Values that small variables cannot have.
    excluded: Vec<(Node, i64)>,
    forms: Vec<i64>,
    /// The latest sum that was formed.
    sum: Vec<i64>,
}

impl<'f> Values<'f> {
    pub(super) fn new(formula: &'f Formula) -> Self {
        Self {
            formula,
            facts: Facts::new(formula),
            round: 1,
            is_absurd: false,
            values: vec![Value::Unknown(0); formula.graph.node_count()],
            known: Vec::new(),
            excluded: Vec::new(),
            forms: Vec::new(),
            sum: vec![0; formula.columns.len() + 1],
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            known: self.known.len(),
            excluded: self.excluded.len(),
            forms: self.forms.len(),
            rows: self.facts.rows().len(),
        }
    }

    pub(super) fn restore(&mut self, mark: Mark) {
        for node in self.known.drain(mark.known..) {
            self.values[node.index()] = Value::Unknown(0);
        }
        self.excluded.truncate(mark.excluded);
        self.forms.truncate(mark.forms);
        self.facts.truncate(mark.rows);
        self.is_absurd = false;
    }

    fn set(&mut self, node: Node, value: Value) {
        self.values[node.index()] = value;
        self.known.push(node);
    }

    pub(super) fn set_number(&mut self, node: Node, number: i64) {
        self.set(node, Value::Number(number));
    }

    pub(super) fn set_equal(&mut self, node: Node, known: Node) {
        self.set(node, self.values[known.index()]);
    }

    /// The values that are left for a small variable that has none yet.
    pub fn options(&self, var: Node) -> Vec<i64> {
        let domain = self.formula.graph.domain(var);
        let values = domain.values();
        values
            .filter(|&value| !self.excluded.contains(&(var, value)))
            .collect()
    }

    /// Takes a value from a small variable that has none yet, and gives it the last one left.
    pub(super) fn exclude(&mut self, var: Node, value: i64) {
        if !self.excluded.contains(&(var, value)) {
            self.excluded.push((var, value));
            match self.options(var)[..] {
                [last] => self.set_number(var, last),
                // Its domain had only that value.
                [] => {
                    self.is_absurd = true;
                    self.set_number(var, value);
                }
                _ => {}
            }
        }
    }

    /// For an `Element` whose index is a small variable without a value, but for a shift: that
    /// variable, and each value that is left for it with the item that it selects.
    pub fn lookup(&self, node: Node) -> Option<(Node, Vec<(i64, Node)>)> {
        let graph = &self.formula.graph;
        let Op::Element(nodes) = graph.op(node) else {
            return None;
        };
        let (var, shift) = shifted(graph, nodes[0]);
        (!self.is_known(var) && self.formula.is_chosen(var)).then_some(())?;
        let item =
            |value: i64| nodes[1 + (value + shift).clamp(0, nodes.len() as i64 - 2) as usize];
        let options = self.options(var).into_iter();
        Some((var, options.map(|value| (value, item(value))).collect()))
    }

    #[inline]
    pub fn is_known(&self, node: Node) -> bool {
        !matches!(self.values[node.index()], Value::Unknown(_))
    }

    /// Adds a multiple of a known node to a form.
    #[inline]
    pub fn add_node(&self, sum: &mut [i64], factor: i64, node: Node) -> Option<()> {
        let last = sum.len() - 1;
        match self.values[node.index()] {
            Value::Unknown(_) => None,
            Value::Number(number) => add_to(&mut sum[last..], factor, &[number]),
            Value::Form(start) => add_to(sum, factor, &self.forms[start..=start + last]),
        }
    }

    fn form_sum(
        &mut self,
        terms: impl IntoIterator<Item = (i64, Node)>,
        constant: i64,
    ) -> Option<()> {
        let mut sum = std::mem::take(&mut self.sum);
        sum.fill(0);
        sum[self.formula.columns.len()] = constant;
        let done = (terms.into_iter()).try_for_each(|term| self.add_node(&mut sum, term.0, term.1));
        self.sum = sum;
        done
    }

    fn keep_sum(&mut self) -> Value {
        let (weights, constant) = self.sum.split_at(self.formula.columns.len());
        if weights.iter().all(|&weight| weight == 0) {
            return Value::Number(constant[0]);
        }
        self.forms.extend_from_slice(&self.sum);
        Value::Form(self.forms.len() - self.sum.len())
    }

    pub fn range(&mut self, node: Node) -> Range {
        let own = || Range::of(self.formula.graph.bounds(node));
        match self.values[node.index()] {
            Value::Unknown(_) => own(),
            Value::Number(number) => Range::exactly(number),
            Value::Form(start) => {
                own().meet(self.facts.range(&self.forms[start..][..self.sum.len()]))
            }
        }
    }

    /// The one value that a node has, if that is plain.
    #[inline]
    pub fn number(&mut self, node: Node) -> Option<i64> {
        match self.values[node.index()] {
            Value::Unknown(_) => None,
            Value::Number(number) => Some(number),
            Value::Form(_) => {
                let range = self.range(node);
                let number = range.low.filter(|&low| range.is_at_most(low))?;
                (number.unsigned_abs() < INFINITY as u128).then_some(number as i64)
            }
        }
    }

    /// The range of `a - b`.
    pub fn difference(&mut self, a: Node, b: Node) -> Range {
        match (self.values[a.index()], self.values[b.index()]) {
            (Value::Number(a), Value::Number(b)) => Range::exactly(a).minus(Range::exactly(b)),
            _ if self.is_known(a)
                && self.is_known(b)
                && self.form_sum([(1, a), (-1, b)], 0).is_some() =>
            {
                self.facts.range(&self.sum)
            }
            _ => self.range(a).minus(self.range(b)),
        }
    }

    /// Adds the fact `a - b <= most`. `None` unless both are known; false if it plainly cannot be.
    pub(super) fn add_difference(&mut self, a: Node, b: Node, most: i128) -> Option<bool> {
        self.form_sum([(1, a), (-1, b)], 0)?;
        Some(self.facts.add(&self.sum, most))
    }

    /// The operand that an `Ite` or an `Element` stands for, if that is plain.
    pub fn selected(&mut self, node: Node) -> Option<Node> {
        match self.formula.graph.op(node) {
            Op::Ite([condition, then, otherwise]) => {
                Some(*[then, otherwise][usize::from(self.number(*condition)? == 0)])
            }
            Op::Element(nodes) => {
                let (range, last) = (self.range(nodes[0]), nodes.len() as i128 - 2);
                let first = range.low.unwrap_or(0).clamp(0, last);
                (first == last || range.is_at_most(first)).then(|| nodes[1 + first as usize])
            }
            _ => None,
        }
    }

    /// Finds out what the facts plainly say of a node.
    #[inline]
    pub(super) fn evaluate(&mut self, node: Node) {
        if matches!(self.values[node.index()], Value::Unknown(round) if round != self.round) {
            match with_stack(|| self.compute(node)) {
                Some(Value::Unknown(_)) | None => {
                    self.values[node.index()] = Value::Unknown(self.round)
                }
                Some(value) => self.set(node, value),
            }
        }
    }

    fn compute(&mut self, node: Node) -> Option<Value> {
        let formula = self.formula;
        let op = formula.graph.op(node);
        match op {
            Op::And(nodes) => return self.junction(nodes, 0),
            Op::Or(nodes) => return self.junction(nodes, 1),
            Op::Ite(_) | Op::Element(_) => {
                self.evaluate(op.operands()[0]);
                let Some(selected) = self.selected(node) else {
                    // It may not matter which item a variable selects.
                    let items = self.lookup(node)?.1;
                    items.iter().for_each(|item| self.evaluate(item.1));
                    let values = items.iter().map(|item| self.values[item.1.index()]);
                    return values.into_iter().all_equal_value().ok();
                };
                self.evaluate(selected);
                return Some(self.values[selected.index()]);
            }
            _ => op.operands().iter().for_each(|&each| self.evaluate(each)),
        }
        let truth = |holds: Option<bool>| holds.map(|holds| Value::Number(holds.into()));
        match op {
            Op::Const(number) => Some(Value::Number(*number)),
            Op::Input(_) | Op::Var(_) => {
                let column = formula.column(node)?;
                self.sum.fill(0);
                self.sum[column] = 1;
                Some(self.keep_sum())
            }
            Op::Sum {
                terms,
                weights,
                constant,
            } => {
                terms
                    .iter()
                    .all(|&term| self.is_known(term))
                    .then_some(())?;
                self.form_sum(
                    weights.iter().copied().zip(terms.iter().copied()),
                    *constant,
                )?;
                Some(self.keep_sum())
            }
            Op::Le([a, b]) => {
                let range = self.difference(*a, *b);
                truth(decide(range.is_at_most(0), range.is_at_least(1)))
            }
            Op::Eq([a, b]) => truth(self.are_equal(*a, *b)),
            Op::Member(subject, set) => truth(is_member(self.range(*subject), set)),
            Op::Mul([a, b]) => {
                let term =
                    (self.number(*a).map(|a| (a, *b))).or_else(|| Some((self.number(*b)?, *a)));
                self.form_sum(term.map(|term| Some(term).filter(|term| term.0 != 0))?, 0)?;
                Some(self.keep_sum())
            }
            Op::Div([a, b]) | Op::Mod([a, b]) => self.divide(node, *a, *b),
            Op::Min(nodes) => self.extreme(nodes, false),
            Op::Max(nodes) => self.extreme(nodes, true),
            Op::AllDifferent(nodes) => {
                let mut all_differ = true;
                for (&a, &b) in nodes.iter().tuple_combinations() {
                    match (self.is_known(a) && self.is_known(b)).then(|| self.are_equal(a, b)) {
                        Some(Some(true)) => return truth(Some(false)),
                        equal => all_differ &= equal == Some(Some(false)),
                    }
                }
                truth(all_differ.then_some(true))
            }
            Op::Not(inner) => truth(self.number(*inner).map(|number| number == 0)),
            Op::And(_) | Op::Or(_) | Op::Ite(_) | Op::Element(_) => None,
            Op::Xor(_) | Op::Subcircuit(_) => {
                let (graph, operands) = (&formula.graph, op.operands().iter());
                let numbers: FxHashMap<_, _> = operands
                    .filter_map(|&each| Some((each, self.number(each)?)))
                    .collect();
                let bounds = |each| {
                    numbers
                        .get(&each)
                        .map_or(graph.bounds(each), |&number| Bounds::exactly(number))
                };
                graph.bounds_given(node, bounds).fixed().map(Value::Number)
            }
        }
    }

    fn junction(&mut self, nodes: &[Node], deciding: i64) -> Option<Value> {
        let mut is_settled = true;
        for &node in nodes {
            self.evaluate(node);
            match self.number(node) {
                Some(number) if number == deciding => return Some(Value::Number(deciding)),
                number => is_settled &= number.is_some(),
            }
        }
        is_settled.then_some(Value::Number(1 - deciding))
    }

    pub fn are_equal(&mut self, a: Node, b: Node) -> Option<bool> {
        for (var, other) in [(a, b), (b, a)] {
            if let (false, Value::Number(value)) = (self.is_known(var), self.values[other.index()])
                && self.excluded.contains(&(var, value))
            {
                return Some(false);
            }
        }
        let range = self.difference(a, b);
        let differ = range.is_at_least(1) || range.is_at_most(-1);
        decide(range.is_at_least(0) && range.is_at_most(0), differ)
    }

    /// Whether `a` is plainly at least `b`, or at most `b` if not `greatest`.
    pub fn dominates(&mut self, a: Node, b: Node, greatest: bool) -> bool {
        let (upper, lower) = if greatest { (a, b) } else { (b, a) };
        a == b || self.difference(upper, lower).is_at_least(0)
    }

    fn extreme(&mut self, nodes: &[Node], greatest: bool) -> Option<Value> {
        let mut best = None;
        for &node in nodes {
            if self.is_known(node) && best.is_none_or(|best| self.dominates(node, best, greatest)) {
                best = Some(node);
            }
        }
        let best = best?;
        let wins = nodes
            .iter()
            .all(|&node| self.dominates(best, node, greatest));
        wins.then(|| self.values[best.index()])
    }

    /// Once the divisor and the dividend's sign are plain, two rows define the quotient's column.
    fn divide(&mut self, node: Node, a: Node, b: Node) -> Option<Value> {
        let is_remainder = matches!(self.formula.graph.op(node), Op::Mod(_));
        let divisor = self.number(b).filter(|_| self.is_known(a))?;
        match (divisor, self.number(a), is_remainder) {
            (0, _, true) => return Some(self.values[a.index()]),
            (0, _, false) => return Some(Value::Number(0)),
            (_, Some(a), true) => return a.checked_rem(divisor).map(Value::Number),
            (_, Some(a), false) => return a.checked_div(divisor).map(Value::Number),
            _ => {}
        }
        let (range, column) = (self.range(a), self.formula.column(node)?);
        let sign = if decide(range.is_at_least(0), range.is_at_most(0))? {
            1
        } else {
            -1
        };
        // The remainder, times the dividend's sign, is from 0 to the divisor's size less 1.
        for (side, most) in [(-sign, 0), (sign, i128::from(divisor).abs() - 1)] {
            self.form_sum([(side, a)], 0)?;
            add_to(&mut self.sum[column..=column], -side, &[divisor])?;
            self.is_absurd |= !self.facts.add(&self.sum, most);
        }
        self.form_sum(is_remainder.then_some((1, a)), 0)?;
        let weight = if is_remainder { -divisor } else { 1 };
        add_to(&mut self.sum[column..=column], weight, &[1])?;
        Some(self.keep_sum())
    }
}

fn decide(surely: bool, surely_not: bool) -> Option<bool> {
    (surely || surely_not).then_some(surely)
}

fn is_member(range: Range, set: &Domain) -> Option<bool> {
    let (mut inside, mut outside) = (false, true);
    for &(low, high) in set.ranges() {
        let (has_low, has_high) = (low > -INFINITY, high < INFINITY);
        let (low, high) = (i128::from(low), i128::from(high));
        inside |= (!has_low || range.is_at_least(low)) && (!has_high || range.is_at_most(high));
        outside &=
            (has_low && range.is_at_most(low - 1)) || (has_high && range.is_at_least(high + 1));
    }
    decide(inside, outside)
}
