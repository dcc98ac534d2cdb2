//! The built-in operations on values that are already evaluated.

use std::cmp::Ordering::{Greater, Less};
use std::rc::Rc;

use itertools::Itertools;

use super::machine::{Eval, Machine};
use super::value::{Array, Num, Set, Value};
use crate::ir::Node;
use crate::lang::program::Native;

impl<'a> Machine<'a> {
    pub(super) fn apply(&mut self, native: Native, values: &[Value<'a>]) -> Eval<Value<'a>> {
        use Value::Num as N;
        let num = match (native, values) {
            (Native::Add, &[N(a), N(b)]) => self.add(a, b)?,
            (Native::Subtract, &[N(a), N(b)]) => self.subtract(a, b)?,
            (Native::Multiply, &[N(a), N(b)]) => self.multiply(a, b)?,
            (Native::Quotient, &[N(a), N(b)]) => self.quotient(a, b)?,
            (Native::Remainder, &[N(a), N(b)]) => self.remainder(a, b)?,
            (Native::Power, &[N(a), N(b)]) => self.power(a, b)?,
            (Native::Lesser, &[N(a), N(b)]) => self.extreme(&[a, b], Less)?,
            (Native::Larger, &[N(a), N(b)]) => self.extreme(&[a, b], Greater)?,
            (Native::Negate, &[N(a)]) => self.subtract(Num::Fixed(0), a)?,
            (Native::Absolute, &[N(a)]) => self.absolute(a)?,
            (Native::Equal, [a, b]) => self.equal(a, b)?,
            (Native::Unequal, [a, b]) => self.equal(a, b).map(|equal| self.not(equal))?,
            (Native::AtMost, [a, b]) | (Native::AtLeast, [b, a]) => self.at_most(a, b)?,
            (Native::Greater, [a, b]) | (Native::Less, [b, a]) => {
                self.at_most(a, b).map(|at_most| self.not(at_most))?
            }
            (Native::Range, &[N(low), N(high)]) => return Ok(Set::Range(low, high).into()),
            (Native::Contains, [N(member), Value::Set(set)]) => self.contains(set, *member)?,
            (Native::Identity, [value]) => return Ok(value.clone()),
            _ => return self.apply_to_collections(native, values),
        };
        Ok(num.into())
    }

    fn apply_to_collections(&mut self, native: Native, values: &[Value<'a>]) -> Eval<Value<'a>> {
        use Value::{Array as A, Set as S};
        Ok(match (native, values) {
            (Native::IsSubset, [S(a), S(b)]) => self.subset(a, b)?.into(),
            (Native::UnionOfTwo, [S(a), S(b)]) => self.union(&[Rc::clone(a), Rc::clone(b)])?.into(),
            (Native::Intersection, [S(a), S(b)]) => {
                let is_larger = self.possible_members(a).size() > self.possible_members(b).size();
                if is_larger {
                    self.filter(b, a, true)
                } else {
                    self.filter(a, b, true)
                }?
                .into()
            }
            (Native::Difference, [S(a), S(b)]) => self.filter(a, b, false)?.into(),
            (Native::Cardinality, [S(set)]) => self.cardinality(set)?.into(),
            (Native::SetMinimum, [S(set)]) => self.set_extreme(set, Less)?.into(),
            (Native::SetMaximum, [S(set)]) => self.set_extreme(set, Greater)?.into(),
            (Native::Members, [S(set)]) => {
                let members =
                    self.members(&Set::Fixed(self.fixed_set(set, "the length of a list")?))?;
                Value::list(
                    members
                        .into_iter()
                        .map(|member| Num::Fixed(member.0).into())
                        .collect(),
                )
            }
            (Native::UnionOfAll, [A(sets)]) => {
                let sets: Vec<_> = sets.iter().map(|set| self.as_set(&set)).try_collect()?;
                self.union(&sets)?.into()
            }
            (Native::Concatenate, [A(a), A(b)]) => {
                self.allocate(a.len() + b.len(), a.len() + b.len())?;
                Value::list(a.iter().chain(b.iter()).collect())
            }
            (Native::Length, [A(array)]) => Num::Fixed(array.len() as i64).into(),
            (Native::IndexSet, [A(array), Value::Num(Num::Fixed(axis))])
                if (*axis as usize) < array.dims.len() =>
            {
                Set::range(array.dims[*axis as usize]).into()
            }
            (Native::Reshape, [index_sets @ .., A(array)]) => self.reshape(index_sets, array)?,
            (Native::SortBy, [A(items), A(keys)]) => self.sort_by(items, keys)?,
            (Native::ArgMax, [A(array)]) => self.arg_extreme(array, Greater)?.into(),
            (Native::ArgMin, [A(array)]) => self.arg_extreme(array, Less)?.into(),
            (Native::AllDifferent, [items]) => self.all_different(items)?.into(),
            (Native::Subcircuit, [A(successors)]) => self.subcircuit(successors)?.into(),
            (Native::LexLess, [a, b]) => {
                let (a, b) = (self.numbers(a)?, self.numbers(b)?);
                let (a, b) = (self.nodes(&a)?, self.nodes(&b)?);
                let (common, on_tie) =
                    (a.len().min(b.len()), Self::flag((a.len() < b.len()).into()));
                self.build(|graph| graph.lex_less(&a[..common], &b[..common], on_tie))
                    .into()
            }
            (Native::Join, [Value::Text(separator), A(parts)]) => self.join(separator, parts)?,
            (Native::NeverNegative, [items]) => {
                let mut doubtful = self.numbers(items)?;
                doubtful.retain(|&num| self.bounds(num).low < 0);
                self.settle(doubtful.iter().filter_map(|num| num.open()).collect())?;
                Num::from(doubtful.is_empty()).into()
            }
            (Native::LowerBound | Native::UpperBound | Native::PossibleValues, [value])
            | (Native::PossibleMembers | Native::Fix | Native::IsFixed, [value]) => {
                self.reflect(native, value)?
            }
            _ => self.apply_to_floats(native, values)?,
        })
    }

    fn apply_to_floats(&mut self, native: Native, values: &[Value<'a>]) -> Eval<Value<'a>> {
        let floats: Vec<f64> = values
            .iter()
            .flat_map(Value::cells)
            .map(|value| self.float(&value))
            .try_collect()?;
        self.spend(floats.len())?;
        let float = match (native, &floats[..]) {
            (Native::FloatAdd | Native::FloatSum, terms) => terms.iter().sum(),
            (Native::FloatSubtract, [a, b]) => a - b,
            (Native::FloatMultiply, [a, b]) => a * b,
            (Native::FloatDivide, [_, 0.0]) => return Err(self.undefined(("division by zero", ""))),
            (Native::FloatDivide, [a, b]) => a / b,
            (Native::FloatPower, [a, b]) => a.powf(*b),
            (Native::SquareRoot, [a]) => a.sqrt(),
            (Native::Exponential, [a]) => a.exp(),
            (Native::NaturalLogarithm, [a]) => a.ln(),
            (Native::BinaryLogarithm, [a]) => a.log2(),
            (Native::DecimalLogarithm, [a]) => a.log10(),
            (Native::Floor, [a]) => return self.whole(a.floor()),
            (Native::Ceiling, [a]) => return self.whole(a.ceil()),
            (Native::Round, [a]) => return self.whole(a.round()),
            _ => return Err(self.error("type error: these arguments do not fit the operation")),
        };
        self.finite(float)
    }

    /// Stops unless the bounds of `nodes` are the same for every instance of the shape.
    fn settle(&self, mut nodes: Vec<Node>) -> Eval<()> {
        if nodes.iter().any(|&node| self.graph.uses_vars(node)) {
            nodes.extend(&self.loose);
        }
        self.bind_inputs_of(nodes)
    }

    /// What is known about a value before solving.
    fn reflect(&mut self, native: Native, value: &Value<'a>) -> Eval<Value<'a>> {
        self.spend(value.cells().len())?;
        let nodes = value.open_nodes();
        self.spend(nodes.len())?;
        self.settle(nodes.clone())?;
        let is_fixed = nodes
            .iter()
            .all(|&node| self.graph.bounds(node).fixed().is_some());
        Ok(match (native, value) {
            (Native::IsFixed, _) => Num::from(is_fixed).into(),
            (Native::Fix, Value::Num(num)) if is_fixed => Num::Fixed(self.bounds(*num).low).into(),
            (Native::Fix, _) if nodes.is_empty() => value.clone(),
            (Native::Fix, _) => {
                return Err(self.error("`fix` is given something that is not fixed"));
            }
            _ if nodes
                .iter()
                .any(|&node| !self.graph.bounds(node).is_finite()) =>
            {
                return Err(
                    self.error("`lb`, `ub` and `dom` need a variable with a declared domain")
                );
            }
            (Native::LowerBound, _) => Num::Fixed(self.bounds(self.number(value)?).low).into(),
            (Native::UpperBound, _) => Num::Fixed(self.bounds(self.number(value)?).high).into(),
            (_, Value::Set(set)) => Set::Fixed(self.possible_members(set)).into(),
            _ => Set::Fixed(self.possible_values(self.number(value)?)).into(),
        })
    }

    fn all_different(&mut self, items: &Value<'a>) -> Eval<Num> {
        let nums = self.numbers(items)?;
        if let Some(values) = nums
            .iter()
            .map(|num| num.fixed())
            .collect::<Option<Vec<i64>>>()
        {
            return Ok(values
                .into_iter()
                .sorted_unstable()
                .is_sorted_by(|a, b| a < b)
                .into());
        }
        let nodes = self.nodes(&nums)?;
        Ok(self.build(|graph| graph.all_different(&nodes)))
    }

    fn subcircuit(&mut self, successors: &Array<'a>) -> Eval<Num> {
        self.spend(successors.len())?;
        let mut nodes = Vec::new();
        for successor in successors.iter() {
            let from_zero =
                self.subtract(self.number(&successor)?, Num::Fixed(successors.dims[0].low))?;
            nodes.push(self.node(from_zero)?);
        }
        Ok(self.build(|graph| graph.subcircuit(&nodes)))
    }
}
