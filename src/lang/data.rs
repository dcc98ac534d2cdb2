//! `.dzn` files. Literals are read as they are; any other expression goes through the interpreter,
//! in the scope of the model's parameters and of the enums that the data defines.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{Checked, Role, check_expression, declare_constants};
use super::lower::{Inputs, Known, Machine, Value};
use super::model::Model;
use super::program::{Meaning, Program, Use};
use super::syntax::{Decl, Expr, Form, Item, Sort, Span, parse_items, plain, with_stack};
use super::types::{Scalar, Type};
use crate::error::{Error, Result};
use crate::ir::{Domain, IndexRange};
use crate::source::Source;

/// How many members a computed set with gaps may have.
const MAX_MEMBERS: u64 = 10_000_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Bool(bool),
    Int(i64),
    Name(String),
    Set(Vec<Datum>),
    Range(i64, i64),
    Array {
        /// Empty for a flat list that is to take its declaration's index sets.
        dims: Vec<IndexRange>,
        /// The index sets were written.
        explicit: bool,
        items: Vec<Datum>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub name: String,
    pub offset: usize,
    pub value: Datum,
}

/// A data file whose values are still to be computed, since they may use each other.
pub struct DataFile {
    /// The model's, with the members of the data's enums.
    program: Program,
    assignments: Vec<(Span, String, Expr)>,
    /// The values of the names that have stood alone so far.
    named: RefCell<FxHashMap<String, Datum>>,
}

/// Why an expression has no value yet.
enum Obstacle {
    /// It uses an input that is not known.
    Waits,
    Error(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl DataFile {
    /// For the output of a program, `known` is its instance.
    pub fn parse(model: &Model, source: &Source, known: &Known) -> Result<Self> {
        let mut program = model.program.clone();
        let (source, id) = program.add_source(source.clone());
        for (&id, field) in model.input_ids.iter().zip(known) {
            add_members(
                &mut program,
                id,
                field.iter().flat_map(|field| &field.names),
            );
        }
        let (mut assignments, mut seen) = (Vec::new(), FxHashSet::default());
        for item in parse_items(&source, id)? {
            let Item::Assign(at, name, expr) = item else {
                return Err(program.error(
                    item.at(),
                    "a data file holds only assignments such as `n = 3;`",
                ));
            };
            if !seen.insert(name.clone()) {
                return Err(program.error(at, format!("`{name}` already has a value")));
            }
            if let (Some(&Meaning::Global(id)), Form::Set(members)) =
                (model.program.names.get(&name), &expr.form)
                && program.globals[id].members.is_some()
            {
                let names = members.iter().map_while(|member| match &member.form {
                    Form::Name(name) => Some(name),
                    _ => None,
                });
                add_members(&mut program, id, names);
            }
            if !model.ignores(&name) {
                assignments.push((at, name, expr));
            }
        }
        Ok(Self {
            program,
            assignments,
            named: RefCell::default(),
        })
    }

    pub fn count(&self) -> usize {
        self.assignments.len()
    }

    /// `None` while it uses an input that is not known.
    pub fn assignment(&mut self, index: usize, known: &Known) -> Result<Option<Assignment>> {
        let (at, name, expr) = &self.assignments[index];
        let value = match self.datum(expr, known) {
            Ok(value) => value,
            Err(Obstacle::Waits) => return Ok(None),
            Err(Obstacle::Error(error)) => return Err(error),
        };
        // What an output says of a variable can be used below it.
        if let (&Datum::Int(number), Some(&Meaning::Global(id))) =
            (&value, self.program.names.get(name))
            && self.program.globals[id].binder.ty.is_var
        {
            let constant = Decl {
                at: *at,
                name: name.clone(),
                written: plain(*at, Sort::Int),
                is_enum: false,
                value: Some(Expr {
                    at: *at,
                    form: Form::Int(number),
                }),
            };
            declare_constants(&mut self.program, vec![constant])?;
        }
        Ok(Some(Assignment {
            name: name.clone(),
            offset: at.offset as usize,
            value,
        }))
    }

    /// The error for an assignment that waits for good.
    pub fn stuck(&self, index: usize) -> Error {
        let (at, name, _) = &self.assignments[index];
        let message =
            format!("the value of `{name}` uses an input that has none, or that uses `{name}`");
        self.program.error(*at, message)
    }

    fn data(&self, items: &[Expr], known: &Known) -> Result<Vec<Datum>, Obstacle> {
        with_stack(|| items.iter().map(|item| self.datum(item, known)).collect())
    }

    fn datum(&self, expr: &Expr, known: &Known) -> Result<Datum, Obstacle> {
        Ok(match &expr.form {
            Form::Bool(truth) => Datum::Bool(*truth),
            Form::Int(number) => Datum::Int(*number),
            Form::Name(name) => match self.program.names.get(name) {
                Some(Meaning::Global(_)) => {
                    let remembered = self.named.borrow().get(name).cloned();
                    let value = remembered.map_or_else(|| self.computed(expr, known), Ok)?;
                    self.named.borrow_mut().insert(name.clone(), value.clone());
                    value
                }
                Some(Meaning::Member(..)) | None => Datum::Name(name.clone()),
            },
            Form::Set(members) => Datum::Set(self.data(members, known)?),
            Form::Array(lengths, items) => Datum::Array {
                dims: lengths.iter().copied().map(IndexRange::of_length).collect(),
                explicit: false,
                items: self.data(items, known)?,
            },
            Form::Call(name, arguments) => match (name.as_str(), &arguments[..]) {
                (
                    "-",
                    [
                        Expr {
                            form: Form::Int(number),
                            ..
                        },
                    ],
                ) => Datum::Int(-number),
                // A literal with indices states its index set, even if that starts at 1.
                ("gainsay_keyed" | "gainsay_from", _) => match self.computed(expr, known)? {
                    Datum::Array { dims, items, .. } => Datum::Array {
                        dims,
                        explicit: true,
                        items,
                    },
                    other => other,
                },
                ("anon_enum" | "_", [size]) => self.computed(size, known)?,
                (_, [index_sets @ .., list])
                    if *name == format!("array{}d", index_sets.len()) && !index_sets.is_empty() =>
                {
                    self.shaped(expr.at, index_sets, list, known)?
                }
                _ => self.computed(expr, known)?,
            },
            _ => self.computed(expr, known)?,
        })
    }

    /// `array2d(1..n, E, [...])`
    fn shaped(
        &self,
        at: Span,
        index_sets: &[Expr],
        list: &Expr,
        known: &Known,
    ) -> Result<Datum, Obstacle> {
        let error = |at: Span, message: &str| Err(self.program.error(at, message).into());
        let mut dims = Vec::new();
        for set in index_sets {
            dims.push(match self.computed(set, known)? {
                Datum::Range(low, high) => IndexRange { low, high },
                Datum::Set(members) if members.is_empty() => IndexRange::of_length(0),
                _ => return error(set.at, "expected an index set such as `1..3`"),
            });
        }
        match with_stack(|| self.datum(list, known))? {
            Datum::Array { items, .. } if IndexRange::volume(&dims) == items.len() => {
                Ok(Datum::Array {
                    dims,
                    explicit: true,
                    items,
                })
            }
            Datum::Array { items, .. } => error(
                at,
                &format!("the index sets do not fit {} items", items.len()),
            ),
            _ => error(list.at, "expected an array"),
        }
    }

    fn computed(&self, expr: &Expr, known: &Known) -> Result<Datum, Obstacle> {
        let is_data = |ty: &Type| !ty.is_var && ty.scalar.is_integer();
        let wanted = "integers, Booleans, or sets or arrays of them";
        let Checked { unit, ty, uses } =
            check_expression(&self.program, Role::Instance, expr, wanted, is_data)?;
        // Members are given by name, and an enum's names come with its value.
        let of_enum = match ty.scalar {
            Scalar::Enum(id) => Some(Use::Global(id)),
            _ => None,
        };
        let needs = self
            .program
            .needs(&uses.into_iter().chain(of_enum).collect::<Vec<_>>());
        if needs
            .into_iter()
            .any(|input| known.get(input).is_none_or(Option::is_none))
        {
            return Err(Obstacle::Waits);
        }
        let mut machine = Machine::new(&self.program, Inputs::Known(known));
        let value = machine.constant(&unit)?;
        let number = |number: i64| match ty.scalar {
            Scalar::Bool => Datum::Bool(number != 0),
            Scalar::Enum(_) => Datum::Name(machine.number_text(number, ty.scalar)),
            _ => Datum::Int(number),
        };
        let too_large = || {
            let message = format!("a set with gaps may have at most {MAX_MEMBERS} members");
            self.program.error(expr.at, message).into()
        };
        as_datum(&value, &number).ok_or_else(too_large)
    }
}

/// The data's names come first: they may be any text, since JSON can give them too.
fn add_members<'a>(program: &mut Program, id: usize, names: impl Iterator<Item = &'a String>) {
    for (number, name) in (1..).zip(names) {
        program
            .names
            .insert(name.clone(), Meaning::Member(id, number));
    }
}

fn as_datum(value: &Value, number: &dyn Fn(i64) -> Datum) -> Option<Datum> {
    let set = |domain: Domain| match *domain.ranges() {
        [(low, high)] => Some(Datum::Range(low, high)),
        _ => (domain.size() <= MAX_MEMBERS)
            .then(|| Datum::Set(domain.values().map(number).collect())),
    };
    match value {
        Value::Num(num) => num.fixed().map(number),
        Value::Set(members) => set(members.fixed()?),
        Value::Array(array) => Some(Datum::Array {
            dims: array.dims.clone(),
            explicit: array.dims.iter().any(|dim| dim.low != 1),
            items: array
                .iter()
                .map(|item| as_datum(&item, number))
                .collect::<Option<_>>()?,
        }),
        Value::Float(_) | Value::Text(_) => None,
    }
}
