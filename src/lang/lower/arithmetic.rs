//! Numbers and truth values: exact on constants, and nodes otherwise.

use std::cmp::Ordering;

use itertools::Itertools;

use super::machine::{Eval, Machine, Stop};
use super::value::{Num, Value};
use crate::ir::{Bounds, Graph, INFINITY, Node, Op};

impl<'a> Machine<'a> {
    pub(super) fn overflow(&self) -> Stop {
        self.error("integer overflow")
    }

    #[inline]
    pub(super) fn node(&mut self, num: Num) -> Eval<Node> {
        match num {
            Num::Open(node) => Ok(node),
            Num::Fixed(value) if value.unsigned_abs() < INFINITY as u64 => {
                Ok(self.graph.constant(value))
            }
            Num::Fixed(_) => {
                Err(self
                    .error("integer overflow: a number that meets a variable must be within ±2^62"))
            }
        }
    }

    pub(super) fn nodes(&mut self, nums: &[Num]) -> Eval<Vec<Node>> {
        nums.iter().map(|&num| self.node(num)).collect()
    }

    #[inline]
    pub(super) fn num(&self, node: Node) -> Num {
        self.graph
            .as_constant(node)
            .map_or(Num::Open(node), Num::Fixed)
    }

    /// The node of a truth value.
    #[inline]
    pub(super) fn flag(truth: Num) -> Node {
        match truth {
            Num::Open(node) => node,
            Num::Fixed(0) => Node::FALSE,
            Num::Fixed(_) => Node::TRUE,
        }
    }

    #[inline]
    pub(super) fn bounds(&self, num: Num) -> Bounds {
        match num {
            Num::Fixed(value) => Bounds::exactly(value),
            Num::Open(node) => self.graph.bounds(node),
        }
    }

    pub(super) fn build(&mut self, node: impl FnOnce(&mut Graph) -> Node) -> Num {
        let node = node(&mut self.graph);
        if !self.graph.bounds(node).is_finite() && !self.graph.uses_vars(node) && !self.is_open() {
            self.overflowed.get_or_insert(self.at);
        }
        self.num(node)
    }

    #[inline]
    fn binary(
        &mut self,
        (a, b): (Num, Num),
        fixed: impl FnOnce(i64, i64) -> Option<i64>,
        open: impl FnOnce(&mut Graph, Node, Node) -> Node,
    ) -> Eval<Num> {
        if let (Num::Fixed(a), Num::Fixed(b)) = (a, b) {
            return fixed(a, b).map(Num::Fixed).ok_or_else(|| self.overflow());
        }
        let (a, b) = (self.node(a)?, self.node(b)?);
        let result = self.build(|graph| open(graph, a, b));
        let is_refused = |&node: &Node| self.graph.is_nonlinear(node) && self.is_open();
        let Some(node) = result.open().filter(is_refused) else {
            return Ok(result);
        };
        let what = match self.graph.op(node) {
            Op::Mul(_) => "this product of two numbers that both vary widely",
            _ => "this division by a number that varies widely",
        };
        Err(self.error(format!(
            "{what} is not linear, so it cannot be proved on an open range"
        )))
    }

    pub(super) fn not(&mut self, truth: Num) -> Num {
        match truth {
            Num::Fixed(truth) => (truth == 0).into(),
            Num::Open(node) => self.build(|graph| graph.not(node)),
        }
    }

    #[inline]
    pub(super) fn both(&mut self, a: Num, b: Num) -> Num {
        match (a, b) {
            (Num::Open(a), Num::Open(b)) => self.build(|graph| graph.and([a, b])),
            (Num::FALSE, _) | (_, Num::FALSE) => Num::FALSE,
            (Num::Fixed(_), other) | (other, Num::Fixed(_)) => other,
        }
    }

    pub(super) fn either(&mut self, a: Num, b: Num) -> Num {
        match (a, b) {
            (Num::Open(a), Num::Open(b)) => self.build(|graph| graph.or([a, b])),
            (Num::FALSE, other) | (other, Num::FALSE) => other,
            _ => Num::TRUE,
        }
    }

    pub(super) fn implies(&mut self, premise: Num, conclusion: Num) -> Num {
        let unless = self.not(premise);
        self.either(unless, conclusion)
    }

    pub(super) fn all(&mut self, truths: Vec<Num>) -> Num {
        self.build(|graph| graph.and(truths.into_iter().map(Self::flag)))
    }

    pub(super) fn any(&mut self, truths: Vec<Num>) -> Num {
        self.build(|graph| graph.or(truths.into_iter().map(Self::flag)))
    }

    pub(super) fn ite(&mut self, condition: Num, then: Num, otherwise: Num) -> Eval<Num> {
        match condition {
            Num::Fixed(0) => Ok(otherwise),
            Num::Open(condition) if then != otherwise => {
                let (then, otherwise) = (self.node(then)?, self.node(otherwise)?);
                Ok(self.build(|graph| graph.ite(condition, then, otherwise)))
            }
            _ => Ok(then),
        }
    }

    pub(super) fn eq(&mut self, a: Num, b: Num) -> Eval<Num> {
        self.binary((a, b), |a, b| Some((a == b).into()), Graph::eq)
    }

    pub(super) fn le(&mut self, a: Num, b: Num) -> Eval<Num> {
        // An end of `0..infinity` is no node.
        match (a, b) {
            (Num::Open(_), Num::Fixed(end)) | (Num::Fixed(end), Num::Open(_))
                if end.unsigned_abs() > INFINITY as u64 && self.is_open() =>
            {
                Err(self.overflow())
            }
            (Num::Open(_), Num::Fixed(INFINITY..)) => Ok(Num::TRUE),
            (Num::Fixed(low), Num::Open(_)) if low <= -INFINITY => Ok(Num::TRUE),
            _ => self.binary((a, b), |a, b| Some((a <= b).into()), Graph::le),
        }
    }

    pub(super) fn lt(&mut self, a: Num, b: Num) -> Eval<Num> {
        let at_least = self.le(b, a)?;
        Ok(self.not(at_least))
    }

    pub(super) fn add(&mut self, a: Num, b: Num) -> Eval<Num> {
        self.binary((a, b), i64::checked_add, |graph, a, b| {
            graph.sum([(1, a), (1, b)], 0)
        })
    }

    pub(super) fn subtract(&mut self, a: Num, b: Num) -> Eval<Num> {
        self.binary((a, b), i64::checked_sub, |graph, a, b| {
            graph.sum([(1, a), (-1, b)], 0)
        })
    }

    pub(super) fn multiply(&mut self, a: Num, b: Num) -> Eval<Num> {
        self.binary((a, b), i64::checked_mul, Graph::mul)
    }

    pub(super) fn sum(&mut self, terms: impl IntoIterator<Item = Num>) -> Eval<Num> {
        let (mut constant, mut nodes) = (Num::Fixed(0), Vec::new());
        for term in terms {
            match term {
                Num::Fixed(_) => constant = self.add(constant, term)?,
                Num::Open(node) => nodes.push((1, node)),
            }
        }
        if nodes.is_empty() {
            return Ok(constant);
        }
        nodes.push((1, self.node(constant)?));
        Ok(self.build(|graph| graph.sum(nodes, 0)))
    }

    fn require_divisor(&mut self, divisor: Num) -> Eval<()> {
        let is_zero = self.eq(divisor, Num::Fixed(0))?;
        let is_usable = self.not(is_zero);
        self.require(is_usable, ("division by zero", ""))
    }

    pub(super) fn quotient(&mut self, a: Num, b: Num) -> Eval<Num> {
        self.require_divisor(b)?;
        self.binary((a, b), i64::checked_div, Graph::div)
    }

    pub(super) fn remainder(&mut self, a: Num, b: Num) -> Eval<Num> {
        self.require_divisor(b)?;
        self.binary((a, b), |a, b| Some(a.wrapping_rem(b)), Graph::modulo)
    }

    pub(super) fn absolute(&mut self, num: Num) -> Eval<Num> {
        let negated = self.subtract(Num::Fixed(0), num)?;
        self.extreme(&[num, negated, Num::Fixed(0)], Ordering::Greater)
    }

    /// The greatest or the least of one or more.
    pub(super) fn extreme(&mut self, nums: &[Num], side: Ordering) -> Eval<Num> {
        let pick = if side == Ordering::Greater {
            i64::max
        } else {
            i64::min
        };
        let constant = nums.iter().filter_map(|num| num.fixed()).reduce(pick);
        let mut nodes = nums.iter().filter_map(|num| num.open()).collect_vec();
        match constant {
            Some(constant) if nodes.is_empty() => return Ok(Num::Fixed(constant)),
            Some(constant) => nodes.push(self.node(Num::Fixed(constant))?),
            None => {}
        }
        Ok(self.build(|graph| {
            if side == Ordering::Greater {
                graph.max(nodes)
            } else {
                graph.min(nodes)
            }
        }))
    }

    /// A negative exponent gives `1 div pow(base, -exponent)`.
    pub(super) fn power(&mut self, base: Num, exponent: Num) -> Eval<Num> {
        let is_zero = self.eq(base, Num::Fixed(0))?;
        let is_negative = self.lt(exponent, Num::Fixed(0))?;
        let divides_by_zero = self.both(is_zero, is_negative);
        let is_defined = self.not(divides_by_zero);
        self.require(is_defined, ("zero to a negative power", ""))?;
        let Bounds { low, high } = self.bounds(exponent);
        if high.abs_diff(low) > 256 {
            return Err(self.not_fixed(exponent.open(), "an exponent with more than 256 values"));
        }
        let mut result = self.fixed_power(base, low)?;
        for value in (low..=high).skip(1) {
            let (is_this, power) = (
                self.eq(exponent, Num::Fixed(value))?,
                self.fixed_power(base, value)?,
            );
            result = self.ite(is_this, power, result)?;
        }
        Ok(result)
    }

    fn fixed_power(&mut self, base: Num, exponent: i64) -> Eval<Num> {
        if exponent < 0 {
            let size = self.absolute(base)?;
            let (is_unit, sign) = (
                self.eq(size, Num::Fixed(1))?,
                self.fixed_power(base, exponent & 1)?,
            );
            return self.ite(is_unit, sign, Num::Fixed(0));
        }
        if exponent == 0 {
            return Ok(Num::Fixed(1));
        }
        let half = self.fixed_power(base, exponent / 2)?;
        let square = self.multiply(half, half)?;
        if exponent % 2 == 0 {
            Ok(square)
        } else {
            self.multiply(square, base)
        }
    }

    #[inline]
    pub(super) fn number(&self, value: &Value<'a>) -> Eval<Num> {
        match value {
            Value::Num(num) => Ok(*num),
            _ => Err(self.error("type error: expected an integer")),
        }
    }

    pub(super) fn fixed(&self, num: Num, what: &str) -> Eval<i64> {
        num.fixed().ok_or_else(|| self.not_fixed(num.open(), what))
    }

    pub(super) fn float(&self, value: &Value<'a>) -> Eval<f64> {
        match value {
            Value::Float(float) => Ok(*float),
            _ => Ok(self.fixed(self.number(value)?, "a float")? as f64),
        }
    }

    pub(super) fn finite(&self, float: f64) -> Eval<Value<'a>> {
        if float.is_finite() {
            Ok(Value::Float(float))
        } else {
            Err(self.error("this float is infinite or not a number"))
        }
    }

    pub(super) fn whole(&self, float: f64) -> Eval<Value<'a>> {
        if float.abs() < INFINITY as f64 {
            Ok(Num::Fixed(float as i64).into())
        } else {
            Err(self.overflow())
        }
    }

    pub(super) fn equal(&mut self, a: &Value<'a>, b: &Value<'a>) -> Eval<Num> {
        match (a, b) {
            (Value::Num(a), Value::Num(b)) => self.eq(*a, *b),
            (Value::Set(a), Value::Set(b)) => {
                let (within, around) = (self.subset(a, b)?, self.subset(b, a)?);
                Ok(self.both(within, around))
            }
            (Value::Array(a), Value::Array(b)) => {
                self.match_dims(&a.dims, &b.dims, "the arrays that are compared")?;
                self.spend(a.len())?;
                let mut cells = Vec::new();
                for (a, b) in a.iter().zip(b.iter()) {
                    match self.equal(&a, &b)? {
                        Num::TRUE => {}
                        Num::FALSE => return Ok(Num::FALSE),
                        open => cells.push(open),
                    }
                }
                Ok(self.all(cells))
            }
            _ => Ok(self.order(a, b)?.is_eq().into()),
        }
    }

    pub(super) fn at_most(&mut self, a: &Value<'a>, b: &Value<'a>) -> Eval<Num> {
        match (a, b) {
            (Value::Num(a), Value::Num(b)) => self.le(*a, *b),
            _ => Ok(self.order(a, b)?.is_le().into()),
        }
    }

    /// Sets compare as their sorted lists.
    pub(super) fn order(&mut self, a: &Value<'a>, b: &Value<'a>) -> Eval<Ordering> {
        Ok(match (a, b) {
            (Value::Num(Num::Fixed(a)), Value::Num(Num::Fixed(b))) => a.cmp(b),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Set(a), Value::Set(b)) => {
                let (a, b) = (
                    self.fixed_set(a, "the order of sets")?,
                    self.fixed_set(b, "the order of sets")?,
                );
                self.spend(a.size().min(b.size()) as usize)?;
                a.values().cmp(b.values())
            }
            _ => self
                .float(a)?
                .partial_cmp(&self.float(b)?)
                .unwrap_or(Ordering::Equal),
        })
    }

    /// `then` if `condition` holds, else `otherwise`, for values of any type.
    pub(super) fn choose(
        &mut self,
        condition: Num,
        then: &Value<'a>,
        otherwise: &Value<'a>,
    ) -> Eval<Value<'a>> {
        Ok(match (then, otherwise) {
            _ if condition == Num::TRUE => then.clone(),
            _ if condition == Num::FALSE => otherwise.clone(),
            (Value::Num(a), Value::Num(b)) => self.ite(condition, *a, *b)?.into(),
            (Value::Set(a), Value::Set(b)) => self.choose_set(condition, a, b)?.into(),
            (Value::Array(a), Value::Array(b)) if a.dims == b.dims => {
                self.allocate(a.len(), a.len())?;
                let cells = a
                    .iter()
                    .zip(b.iter())
                    .map(|(a, b)| self.choose(condition, &a, &b));
                Value::shaped(a.dims.clone(), cells.try_collect()?)
            }
            _ => {
                return Err(self.not_fixed(
                    condition.open(),
                    "a choice between floats, strings or arrays of different index sets",
                ));
            }
        })
    }
}
