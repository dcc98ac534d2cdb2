//! Gives each node a linear expression. A variable with few values also gets a flag per value,
//! which makes tests on it exact sums instead of big-M rows.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::globals;
use super::program::{Linear, Program};
use crate::ir::{Bounds, Domain, Graph, Node, Op, Task};

/// The most values for which a variable gets flags when a test merely prefers them.
const MAX_FLAGS: u64 = 64;

/// Each value that a node can take, with the Boolean that says it does.
pub(super) type Flags = Rc<[(i64, Linear)]>;

#[derive(Clone)]
pub struct Encoder<'a> {
    pub program: Program,
    pub(super) graph: &'a Graph,
    values: Vec<Option<Linear>>,
    flags: FxHashMap<Node, Flags>,
}

impl<'a> Encoder<'a> {
    pub fn new(task: &'a Task) -> Self {
        let graph = &task.graph;
        let mut encoder = Self {
            program: Program::default(),
            graph,
            values: vec![None; graph.node_count()],
            flags: FxHashMap::default(),
        };
        for (var, _) in graph.vars() {
            encoder.value(*var);
        }
        for &constraint in &task.constraints {
            encoder.require(constraint);
        }
        #[cfg(test)]
        encoder.sabotage();
        encoder
    }

    #[cfg(test)]
    fn sabotage(&mut self) {
        use crate::encode::sabotage::{Bug, planted};
        if planted(Bug::LooseRows) {
            self.program.rows.truncate(self.program.rows.len() / 2);
        }
        if let (true, Some(column)) = (planted(Bug::TightRows), self.program.columns.last_mut()) {
            column.bounds.high = column.bounds.low;
        }
    }

    /// Constraints of the common kinds become rows of their own, without a flag for their truth.
    fn require(&mut self, constraint: Node) {
        let (truth, node) = match self.graph.op(constraint) {
            Op::Not(inner) => (false, *inner),
            _ => (true, constraint),
        };
        match (truth, self.graph.op(node)) {
            (true, Op::Or(nodes)) | (false, Op::And(nodes)) => {
                let values = nodes.iter().map(|&node| self.value(node)).collect_vec();
                let met: Linear = values
                    .into_iter()
                    .map(|value| if truth { value } else { value.negated() })
                    .sum();
                self.program.at_most(1.into(), met);
            }
            (_, Op::Le([a, b])) => {
                let (a, b) = (self.value(*a), self.value(*b));
                if truth {
                    self.program.at_most(a, b)
                } else {
                    self.program.at_most(b + 1, a)
                }
            }
            (true, Op::Eq([a, b])) | (_, Op::Xor([a, b])) => {
                let (a, b) = (self.value(*a), self.value(*b));
                let differ = truth && matches!(self.graph.op(node), Op::Xor(_));
                self.program.equal(a, if differ { b.negated() } else { b });
            }
            (false, Op::Eq(pair)) => globals::require_all_different(self, pair),
            (true, Op::AllDifferent(nodes)) => globals::require_all_different(self, nodes),
            (true, Op::Subcircuit(nodes)) => globals::require_subcircuit(self, nodes),
            _ => {
                let value = self.value(constraint);
                self.program.equal(value, 1);
            }
        }
    }

    pub fn value(&mut self, node: Node) -> Linear {
        if let Some(value) = &self.values[node.index()] {
            return value.clone();
        }
        for next in self
            .graph
            .cone_until([node], |node| self.values[node.index()].is_some())
        {
            self.values[next.index()] = Some(self.define(next).tidy());
        }
        self.value(node)
    }

    /// The flags of a constant, of a variable with at most `limit` values, or of a multiple of one.
    pub(super) fn flags(&mut self, node: Node, limit: u64) -> Option<Flags> {
        if let Some(flags) = self.flags.get(&node) {
            return Some(flags.clone());
        }
        let value = self.value(node);
        let flags: Flags = match self.graph.op(node) {
            Op::Const(constant) => [(*constant, 1.into())].into(),
            _ if self.graph.is_boolean(node) => [(0, value.negated()), (1, value)].into(),
            Op::Sum {
                terms,
                weights,
                constant,
            } if terms.len() == 1 => self
                .flags(terms[0], limit)?
                .iter()
                .map(|(value, flag)| (value * weights[0] + constant, flag.clone()))
                .collect(),
            Op::Var(_) if self.flags.contains_key(&node) => self.flags[&node].clone(),
            Op::Var(_) if self.graph.domain(node).size() <= limit => {
                let (flags, total) = self.one_of(&self.graph.domain(node));
                self.program.equal(total, value);
                flags
            }
            _ => return None,
        };
        self.flags.insert(node, flags.clone());
        Some(flags)
    }

    /// New flags of which exactly one holds, and the value they choose.
    fn one_of(&mut self, domain: &Domain) -> (Flags, Linear) {
        let mut flags = domain
            .values()
            .skip(1)
            .map(|value| (value, self.program.flag()))
            .collect_vec();
        let others: Linear = flags.iter().map(|flag| flag.1.clone()).sum();
        let lowest = Bounds::of(domain).low;
        let total = flags
            .iter()
            .map(|(value, flag)| flag.clone() * (value - lowest))
            .sum::<Linear>()
            + lowest;
        if flags.len() < 2 {
            flags.insert(0, (lowest, others.negated()));
        } else {
            flags.insert(0, (lowest, self.program.flag()));
            self.program.equal(others + flags[0].1.clone(), 1);
        }
        (flags.into(), total)
    }

    /// Whether `node` is in `set`.
    pub fn member(&mut self, node: Node, set: &Domain) -> Linear {
        self.member_with(node, set, MAX_FLAGS)
    }

    pub(super) fn member_with(&mut self, node: Node, set: &Domain, max_flags: u64) -> Linear {
        if let Some(flags) = self.flags(node, max_flags) {
            return flags
                .iter()
                .filter(|flag| set.contains(flag.0))
                .map(|flag| flag.1.clone())
                .sum();
        }
        let value = self.value(node);
        self.within(&value, self.graph.bounds(node), set)
    }

    fn within(&mut self, value: &Linear, bounds: Bounds, set: &Domain) -> Linear {
        let mut at_most = |bound: i64| {
            self.program
                .is_at_most((value, bounds), (&bound.into(), Bounds::exactly(bound)))
        };
        set.ranges()
            .iter()
            .map(|&(low, high)| at_most(high) - at_most(low.saturating_sub(1)))
            .sum()
    }

    pub(super) fn is_equal(&mut self, a: Node, b: Node) -> Linear {
        if let Some((subject, value)) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(x, y)| Some((x, self.graph.as_constant(y)?)))
        {
            return self.member(subject, &Domain::single(value));
        }
        let sides = [self.is_at_most(a, b), self.is_at_most(b, a)];
        self.program.at_most(sides[0].negated(), sides[1].clone());
        sides.into_iter().sum::<Linear>() - 1
    }

    fn is_at_most(&mut self, a: Node, b: Node) -> Linear {
        match (self.graph.as_constant(a), self.graph.as_constant(b)) {
            (Some(low), _) => self.member(b, &Domain::range(low, i64::MAX)),
            (_, Some(high)) => self.member(a, &Domain::range(i64::MIN, high)),
            _ => {
                let values = (self.value(a), self.value(b));
                self.program.is_at_most(
                    (&values.0, self.graph.bounds(a)),
                    (&values.1, self.graph.bounds(b)),
                )
            }
        }
    }

    fn define(&mut self, node: Node) -> Linear {
        let graph = self.graph;
        let (op, bounds) = (graph.op(node), graph.bounds(node));
        let operands = op
            .operands()
            .iter()
            .map(|&operand| (self.value(operand), graph.bounds(operand)))
            .collect_vec();
        let values = operands.iter().map(|operand| operand.0.clone());
        match op {
            Op::Const(value) => (*value).into(),
            Op::Input(_) => unreachable!("the instance is bound"),
            Op::Var(_) => self.variable(node),
            Op::Not(_) => operands[0].0.negated(),
            Op::And(_) => self.program.and(values),
            Op::Or(_) => self.program.or(values),
            Op::Xor(_) => values.clone().sum::<Linear>() - self.program.and(values) * 2,
            Op::Ite(_) => self.select(
                &[operands[0].0.clone(), operands[0].0.negated()],
                &operands[1..],
                bounds,
            ),
            Op::Sum {
                weights, constant, ..
            } => {
                values
                    .zip(weights)
                    .map(|(value, &weight)| value * weight)
                    .sum::<Linear>()
                    + *constant
            }
            Op::Le([a, b]) => self.is_at_most(*a, *b),
            Op::Eq([a, b]) => self.is_equal(*a, *b),
            Op::Member(subject, set) => self.member(*subject, set),
            Op::Mul(_) => self.product(&operands[0], &operands[1]),
            Op::Div(_) | Op::Mod(_) => {
                self.divide(&operands[0], &operands[1], matches!(op, Op::Div(_)))
            }
            Op::Min(_) | Op::Max(_) => {
                let sign = if matches!(op, Op::Max(_)) { 1 } else { -1 };
                let (chosen, _) = self.one_of(&Domain::range(1, operands.len() as i64));
                let result = self.program.integer(bounds);
                for ((value, own), (_, chosen)) in operands.iter().zip(chosen.iter()) {
                    let gap = (result.clone() - value.clone()) * sign;
                    self.program.at_most(0.into(), gap.clone());
                    self.program.at_most_zero_if(
                        chosen,
                        gap,
                        if sign > 0 {
                            bounds.high - own.low
                        } else {
                            own.high - bounds.low
                        },
                    );
                }
                result
            }
            Op::Element(nodes) => {
                let last = nodes.len() as i64 - 2;
                let indices = |position| {
                    Domain::range(
                        if position == 0 { i64::MIN } else { position },
                        if position == last { i64::MAX } else { position },
                    )
                };
                let selectors = (0..=last).map(|position| {
                    self.member_with(nodes[0], &indices(position), 2 * last as u64 + MAX_FLAGS)
                });
                let selectors = selectors.collect_vec();
                self.select(&selectors, &operands[1..], bounds)
            }
            Op::AllDifferent(nodes) => globals::is_all_different(self, nodes),
            Op::Subcircuit(nodes) => globals::is_subcircuit(self, nodes),
        }
    }

    fn variable(&mut self, node: Node) -> Linear {
        let (domain, bounds) = (self.graph.domain(node), self.graph.bounds(node));
        let has_holes = domain.ranges().len() > 1;
        if domain.size() <= 2
            || (has_holes && domain.size() <= 4 * domain.ranges().len() as u64 + MAX_FLAGS)
        {
            let (flags, value) = self.one_of(&domain);
            self.flags.insert(node, flags);
            return value;
        }
        let value = self.program.integer(bounds);
        let inside = self.within(&value, bounds, &domain);
        self.program.equal(inside, 1);
        value
    }

    /// The item whose selector holds; exactly one does.
    fn select(
        &mut self,
        selectors: &[Linear],
        items: &[(Linear, Bounds)],
        bounds: Bounds,
    ) -> Linear {
        let weighted = |side: fn(Bounds) -> i64| {
            selectors
                .iter()
                .zip(items)
                .map(|(flag, item)| flag.clone() * side(item.1))
                .sum::<Linear>()
        };
        if items.iter().all(|item| item.1.fixed().is_some()) {
            return weighted(|bounds| bounds.low);
        }
        let result = self.program.integer(bounds);
        self.program
            .at_most(weighted(|bounds| bounds.low), result.clone());
        self.program
            .at_most(result.clone(), weighted(|bounds| bounds.high));
        for (selected, item) in selectors.iter().zip(items) {
            self.program
                .equal_if(selected, (&result, bounds), (&item.0, item.1));
        }
        result
    }

    fn ite(
        &mut self,
        condition: &Linear,
        then: (Linear, Bounds),
        otherwise: (Linear, Bounds),
    ) -> (Linear, Bounds) {
        let bounds = then.1.join(otherwise.1);
        (
            self.select(
                &[condition.clone(), condition.negated()],
                &[then, otherwise],
                bounds,
            ),
            bounds,
        )
    }

    /// Long multiplication over the bits of the narrower factor.
    fn product(&mut self, a: &(Linear, Bounds), b: &(Linear, Bounds)) -> Linear {
        let span = |bounds: Bounds| bounds.high.abs_diff(bounds.low);
        let (narrow, wide) = if span(a.1) <= span(b.1) {
            (a, b)
        } else {
            (b, a)
        };
        let mut spelled = Linear::from(narrow.1.low);
        let mut product = wide.0.clone() * narrow.1.low;
        for place in (0..63)
            .map(|bit| 1i64 << bit)
            .take_while(|&place| place as u64 <= span(narrow.1))
        {
            let bit = self.program.flag();
            product = product
                + self
                    .ite(&bit, wide.clone(), (0.into(), Bounds::exactly(0)))
                    .0
                    * place;
            spelled = spelled + bit * place;
        }
        self.program.equal(spelled, narrow.0.clone());
        product
    }

    /// The quotient, or else the remainder, from `|a| = q * max(|b|, 1) + r`.
    fn divide(&mut self, a: &(Linear, Bounds), b: &(Linear, Bounds), quotient: bool) -> Linear {
        let [negative, negative_divisor] =
            [a, b].map(|x| self.within(&x.0, x.1, &Domain::range(i64::MIN, -1)).tidy());
        let by_zero = self.within(&b.0, b.1, &Domain::single(0));
        let dividend = self.signed(&negative, a.clone());
        let divisor = (
            self.signed(&negative_divisor, b.clone()).0 + by_zero.clone(),
            Bounds {
                low: 1,
                high: b.1.magnitude().max(1),
            },
        );
        let [whole, rest] = [a.1.magnitude(), divisor.1.high - 1]
            .map(|high| (self.program.column(0, high, true), Bounds { low: 0, high }));
        let covered = match b.1.fixed() {
            Some(constant) => whole.0.clone() * constant.abs().max(1),
            None => self.product(&whole, &divisor),
        };
        self.program.equal(covered + rest.0.clone(), dividend.0);
        self.program.at_most(rest.0.clone() + 1, divisor.0);
        let (result, if_by_zero) = if quotient {
            let signed = self.signed(&negative, whole);
            (
                self.signed(&negative_divisor, signed),
                (0.into(), Bounds::exactly(0)),
            )
        } else {
            (self.signed(&negative, rest), a.clone())
        };
        if b.1.contains(0) {
            self.ite(&by_zero, if_by_zero, result).0
        } else {
            result.0
        }
    }

    fn signed(&mut self, negate: &Linear, value: (Linear, Bounds)) -> (Linear, Bounds) {
        if negate.terms.is_empty() && negate.constant == 0 {
            return value;
        }
        self.ite(
            negate,
            (value.0.clone() * -1, value.1.times(Bounds::exactly(-1))),
            value,
        )
    }
}
