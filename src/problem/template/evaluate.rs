//! Gives a template's expressions their values, alike for printing and for reading.

use smallvec::SmallVec;

use super::expression::{Expr, Name, Operator};
use super::step::Range;
use crate::budget::Budget;
use crate::ir::{Cells, Field, IndexRange};
use crate::lang::{Base, Model};
use crate::problem::field::{self, MAX_NUMBERS, Side};
use crate::problem::formulas::Formulas;
use crate::source::Source;

pub type Indices = SmallVec<[i64; 2]>;

/// The values that a text has given so far, or is to show.
pub trait Given {
    fn model(&self) -> &Model;
    fn formulas(&self) -> Option<&Formulas>;
    fn side(&self) -> Side;
    fn inputs(&self) -> Vec<Option<&Field>>;
    /// An input or a variable, once it is whole.
    fn whole(&self, name: Name) -> Option<&Field>;
    /// A cell of one that is not whole yet, or the objective.
    fn single(&self, name: Name, indices: &[i64]) -> Option<i64>;
}

/// The state of one case.
#[derive(Default)]
pub struct Evaluator {
    pub case: usize,
    /// Of the repetitions under way, from the outermost.
    pub indices: Vec<i64>,
    /// For each array that is taken by `next`, how many cells have been.
    taken: Vec<(Name, i64)>,
    /// The cells of a float are its bits.
    parameters: Vec<(usize, Field)>,
    rounds: usize,
}

pub fn cell_name(name: &str, indices: &[i64]) -> String {
    match indices {
        [] => name.to_owned(),
        _ => format!("{name}[{}]", itertools::join(indices, ",")),
    }
}

/// Where a cell lies in an array with these index sets.
pub fn position(name: &str, dims: &[IndexRange], indices: &[i64]) -> Result<usize, String> {
    dims.iter()
        .zip(indices)
        .try_fold(0_usize, |position, (dim, &index)| {
            if !(dim.low..=dim.high).contains(&index) {
                let cell = cell_name(name, indices);
                return Err(format!(
                    "there is no {cell}: {index} is outside {}..{}",
                    dim.low, dim.high
                ));
            }
            Ok(position
                .saturating_mul(dim.len())
                .saturating_add(index.abs_diff(dim.low) as usize))
        })
}

fn apply(operator: Operator, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        Operator::Or => (a != 0 || b != 0).into(),
        Operator::And => (a != 0 && b != 0).into(),
        Operator::Equal => (a == b).into(),
        Operator::Unequal => (a != b).into(),
        Operator::Less => (a < b).into(),
        Operator::AtMost => (a <= b).into(),
        Operator::Greater => (a > b).into(),
        Operator::AtLeast => (a >= b).into(),
        Operator::Add => a.checked_add(b)?,
        Operator::Subtract => a.checked_sub(b)?,
        Operator::Multiply => a.checked_mul(b)?,
        Operator::Quotient => a.checked_div(b)?,
        Operator::Remainder => a.checked_rem(b)?,
    })
}

impl Evaluator {
    pub fn for_case(case: usize) -> Self {
        Self {
            case,
            ..Self::default()
        }
    }

    /// Counts a round of some repetition. One that prints nothing would else never have to end.
    pub fn count_round(&mut self) -> Result<(), String> {
        self.rounds += 1;
        let too_many = || format!("the template repeats more than {MAX_NUMBERS} times in one case");
        (self.rounds <= MAX_NUMBERS)
            .then_some(())
            .ok_or_else(too_many)
    }

    /// Moves `next` on, if the token that is done has it as its subscript.
    pub fn pass(&mut self, token: &Expr) {
        if let Some((_, &[Expr::Next(name)], _)) = token.as_cell() {
            match self.taken.iter_mut().find(|taken| taken.0 == name) {
                Some(taken) => taken.1 += 1,
                None => self.taken.push((name, 1)),
            }
        }
    }

    pub fn parameter(&mut self, given: &dyn Given, parameter: usize) -> Result<&Field, String> {
        let place = self
            .parameters
            .iter()
            .position(|known| known.0 == parameter);
        if place.is_none() {
            let value =
                Formulas::evaluate(given.formulas(), |budget| compute(given, parameter, budget))?;
            self.parameters.push((parameter, value));
        }
        Ok(&self.parameters[place.unwrap_or(self.parameters.len() - 1)].1)
    }

    pub fn subscripts(
        &mut self,
        given: &dyn Given,
        subscripts: &[Expr],
    ) -> Result<Indices, String> {
        subscripts
            .iter()
            .map(|subscript| self.known(given, subscript))
            .collect()
    }

    /// The value of an expression that the text must have decided by now.
    pub fn known(&mut self, given: &dyn Given, expr: &Expr) -> Result<i64, String> {
        self.value(given, expr)?.ok_or_else(|| {
            let name = expr.names().into_iter().find(|name| name.is_given());
            let name = name.map_or("a size", |name| name.text(given.model(), given.side()));
            format!("the template needs a value of {name} that the text has not given")
        })
    }

    /// `None` while it depends on what the text has not given.
    pub fn value(&mut self, given: &dyn Given, expr: &Expr) -> Result<Option<i64>, String> {
        Ok(Some(match expr {
            Expr::Number(number) => *number,
            Expr::Index(depth) => self.indices[*depth],
            Expr::Case => self.case as i64,
            Expr::Next(name) => {
                1 + self
                    .taken
                    .iter()
                    .find(|taken| taken.0 == *name)
                    .map_or(0, |taken| taken.1)
            }
            Expr::Bound(name, dim, is_last) => match self.dim(given, *name, *dim)? {
                Some(dim) if *is_last => dim.high,
                Some(dim) => dim.low,
                None => return Ok(None),
            },
            Expr::Cell(name, subscripts) => {
                let indices = self.subscripts(given, subscripts)?;
                let whole = match *name {
                    Name::Parameter(parameter) => Some(self.parameter(given, parameter)?),
                    _ => given.whole(*name),
                };
                let Some(whole) = whole else {
                    return Ok(given.single(*name, &indices));
                };
                whole.cells.get(position(
                    name.text(given.model(), given.side()),
                    &whole.dims,
                    &indices,
                )?)
            }
            Expr::Binary(operator, operands) => {
                let left = self.value(given, &operands[0])?;
                match (operator, left) {
                    (Operator::And, Some(0)) => return Ok(Some(0)),
                    (Operator::Or, Some(1)) => return Ok(Some(1)),
                    _ => {}
                }
                let Some((left, right)) = left.zip(self.value(given, &operands[1])?) else {
                    return Ok(None);
                };
                apply(*operator, left, right)
                    .ok_or("an expression of the template overflows or divides by zero")?
            }
        }))
    }

    pub fn dim(
        &mut self,
        given: &dyn Given,
        name: Name,
        dim: usize,
    ) -> Result<Option<IndexRange>, String> {
        Ok(match (name, given.whole(name)) {
            (Name::Parameter(parameter), _) => Some(self.parameter(given, parameter)?.dims[dim]),
            (_, Some(whole)) => Some(whole.dims[dim]),
            (Name::Own(target), None) => {
                let frame = given.side().frame(given.model(), target, &given.inputs());
                frame.map_err(|error| error.to_string())?.dims[dim]
            }
            _ => None,
        })
    }

    /// The first index of a repetition, and the last if that is known.
    pub fn range(
        &mut self,
        given: &dyn Given,
        range: &Range,
    ) -> Result<(i64, Option<i64>), String> {
        match range {
            Range::Between(low, high) => Ok((self.known(given, low)?, self.value(given, high)?)),
            Range::Set(set) => {
                let set = |_| given.model().evaluate_set(set, &given.inputs());
                let set = Formulas::evaluate(given.formulas(), set)?;
                if set.ranges().len() > 1 {
                    return Err(format!(
                        "a template repeats over an unbroken range, not over {set}"
                    ));
                }
                let IndexRange { low, high } = field::hull(&set);
                Ok((low, Some(high)))
            }
        }
    }
}

fn compute(given: &dyn Given, parameter: usize, budget: Budget) -> crate::error::Result<Field> {
    let (model, known) = (given.model(), given.inputs());
    let declared = &model.parameters()[parameter];
    if declared.base != Base::Float {
        return model.parameter(parameter, &known, budget);
    }
    let (name, rank) = (&declared.name, declared.rank);
    let index_set = |dim: usize| {
        let which = if rank == 1 {
            String::new()
        } else {
            format!("_{dim}of{rank}")
        };
        let set = model.expression(Source::new(
            &declared.place,
            format!("index_set{which}({name})"),
        ))?;
        Ok(field::hull(&model.evaluate_set(&set, &known)?))
    };
    let dims = (1..=rank)
        .map(index_set)
        .collect::<crate::error::Result<_>>()?;
    let bits = model
        .floats(name, &known, budget)?
        .into_iter()
        .map(|value| value.to_bits() as i64);
    Ok(Field::array(dims, Cells::Ints(bits.collect())))
}
