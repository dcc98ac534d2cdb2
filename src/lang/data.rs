//! `.dzn` files. Literals are read as they are, since a bare name may be an enum's member that
//! only the model knows; any other expression goes through the interpreter.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{Checked, Role, check_expression, declare_constants, library};
use super::lower::{Inputs, Machine, Value};
use super::program::Program;
use super::syntax::{Decl, Expr, Form, Item, Sort, Span, parse_items, plain, with_stack};
use super::types::{Scalar, Type};
use crate::error::Result;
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

struct Reader {
    /// The library, with the integers assigned so far.
    program: Program,
    /// The sizes of the lists of names assigned so far.
    enums: FxHashMap<String, usize>,
}

pub fn parse_data(source: &Source) -> Result<Vec<Assignment>> {
    let mut reader = Reader {
        program: library(),
        enums: FxHashMap::default(),
    };
    let (source, id) = reader.program.add_source(source.clone());
    let (mut assignments, mut seen) = (Vec::new(), FxHashSet::default());
    for item in parse_items(&source, id)? {
        let (at, name, expr) = match item {
            Item::Assign(at, name, expr) => (at, name, expr),
            other => {
                return Err(reader.program.error(
                    other.at(),
                    "a data file holds only assignments such as `n = 3;`",
                ));
            }
        };
        if !seen.insert(name.clone()) {
            return Err(reader
                .program
                .error(at, format!("`{name}` already has a value")));
        }
        let value = reader.datum(&expr)?;
        reader.remember(at, &name, &expr, &value)?;
        assignments.push(Assignment {
            name,
            offset: at.offset as usize,
            value,
        });
    }
    Ok(assignments)
}

impl Reader {
    fn remember(&mut self, at: Span, name: &str, expr: &Expr, value: &Datum) -> Result<()> {
        match (value, &expr.form) {
            (&Datum::Int(size), Form::Call(function, _)) if function == "anon_enum" => {
                self.enums.insert(name.to_owned(), size.max(0) as usize);
            }
            (&Datum::Int(number), _) => {
                let value = Some(Expr {
                    at,
                    form: Form::Int(number),
                });
                let constant = Decl {
                    at,
                    name: name.to_owned(),
                    written: plain(at, Sort::Int),
                    is_enum: false,
                    value,
                };
                declare_constants(&mut self.program, vec![constant])?;
            }
            (Datum::Set(members), _)
                if members
                    .iter()
                    .all(|member| matches!(member, Datum::Name(_))) =>
            {
                self.enums.insert(name.to_owned(), members.len());
            }
            _ => {}
        }
        Ok(())
    }

    fn data(&self, items: &[Expr]) -> Result<Vec<Datum>> {
        with_stack(|| items.iter().map(|item| self.datum(item)).collect())
    }

    fn datum(&self, expr: &Expr) -> Result<Datum> {
        Ok(match &expr.form {
            Form::Bool(truth) => Datum::Bool(*truth),
            Form::Int(number) => Datum::Int(*number),
            Form::Name(name) if !self.program.names.contains_key(name) => Datum::Name(name.clone()),
            Form::Set(members) => Datum::Set(self.data(members)?),
            Form::Array(lengths, items) => Datum::Array {
                dims: lengths
                    .iter()
                    .map(|&length| IndexRange::of_length(length))
                    .collect(),
                explicit: false,
                items: self.data(items)?,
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
                ("anon_enum", [size]) => self.computed(size)?,
                (_, [index_sets @ .., list])
                    if *name == format!("array{}d", index_sets.len()) && !index_sets.is_empty() =>
                {
                    self.shaped(expr.at, index_sets, list)?
                }
                _ => self.computed(expr)?,
            },
            _ => self.computed(expr)?,
        })
    }

    /// `array2d(1..n, E, [...])`. One index set may be a name that only the model knows.
    fn shaped(&self, at: Span, index_sets: &[Expr], list: &Expr) -> Result<Datum> {
        let Datum::Array { items, .. } = with_stack(|| self.datum(list))? else {
            return Err(self.program.error(list.at, "expected an array"));
        };
        let mut dims = Vec::new();
        for (set, datum) in index_sets.iter().zip(self.data(index_sets)?) {
            dims.push(match datum {
                Datum::Range(low, high) => Some(IndexRange { low, high }),
                Datum::Set(members) if members.is_empty() => Some(IndexRange::of_length(0)),
                Datum::Name(name) => self.enums.get(&name).copied().map(IndexRange::of_length),
                _ => {
                    return Err(self
                        .program
                        .error(set.at, "expected an index set such as `1..3`"));
                }
            });
        }
        let unknown = dims.iter().filter(|dim| dim.is_none()).count();
        if unknown > 1 {
            return Err(self
                .program
                .error(at, "write these index sets as ranges such as `1..3`"));
        }
        let rest =
            items.len() / IndexRange::volume(&dims.iter().flatten().copied().collect_vec()).max(1);
        let dims = dims
            .into_iter()
            .map(|dim| dim.unwrap_or(IndexRange::of_length(rest)))
            .collect_vec();
        if IndexRange::volume(&dims) != items.len() {
            return Err(self.program.error(
                at,
                format!("the index sets do not fit {} items", items.len()),
            ));
        }
        Ok(Datum::Array {
            dims,
            explicit: unknown == 0,
            items,
        })
    }

    fn computed(&self, expr: &Expr) -> Result<Datum> {
        let is_data = |ty: &Type| !ty.is_var && ty.scalar.is_integer();
        let wanted = "integers, Booleans, or sets or arrays of them";
        let Checked { unit, ty, .. } =
            check_expression(&self.program, Role::Instance, expr, wanted, is_data)?;
        let value = Machine::new(&self.program, Inputs::Instance(&[])).constant(&unit)?;
        let too_large = || {
            self.program.error(
                expr.at,
                format!("a set with gaps may have at most {MAX_MEMBERS} members"),
            )
        };
        as_datum(&value, ty.scalar).ok_or_else(too_large)
    }
}

fn as_datum(value: &Value, scalar: Scalar) -> Option<Datum> {
    let number = |number: i64| {
        if scalar == Scalar::Bool {
            Datum::Bool(number != 0)
        } else {
            Datum::Int(number)
        }
    };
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
                .map(|item| as_datum(&item, scalar))
                .collect::<Option<_>>()?,
        }),
        Value::Float(_) | Value::Text(_) => None,
    }
}
