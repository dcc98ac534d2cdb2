//! The type of each kind of expression but calls.

use std::sync::Arc;

use super::checker::{Checker, Role};
use crate::error::{Error, Result};
use crate::ir::{INFINITY, IndexRange};
use crate::lang::program::{Kind, Local, Loop, Meaning, Native, Subscript, Term, Use};
use crate::lang::syntax::{Expr, Form, Generator, LetItem, Span, with_stack};
use crate::lang::types::{Scalar, Type};

pub type Typed = (Term, Type);

pub const OPTIONAL_LIST: &str = "a list whose `where` or generator depends on variables (an array of `opt`) \
    is supported only directly under forall, exists, sum, product, count, min and max";

/// A fixed set may stand for the list of its members.
pub fn members((set, ty): Typed) -> Typed {
    let ty = Type {
        is_set: false,
        is_optional: ty.is_var,
        dims: vec![Scalar::Int],
        ..ty
    };
    let (at, asserts) = (set.at, set.asserts);
    (
        Term {
            asserts,
            ..Term::new(Kind::Native(Native::Members, vec![set]), at, &ty)
        },
        ty,
    )
}

impl Checker<'_> {
    pub(super) fn term(&mut self, expr: &Expr) -> Result<Typed> {
        let typed = self.term_or_optional(expr)?;
        if typed.1.is_optional {
            return Err(self.error(expr.at, OPTIONAL_LIST));
        }
        Ok(typed)
    }

    pub(super) fn term_of(&mut self, expr: &Expr, wanted: &Type) -> Result<Term> {
        let mut typed = self.term(expr)?;
        if wanted.dims.len() == 1 && !wanted.is_set && typed.1.is_single_set() && !typed.1.is_var {
            typed = members(typed);
        }
        if !typed.1.fits(wanted) {
            return Err(self.mismatch(expr.at, format!("`{}`", self.describe(wanted)), &typed.1));
        }
        Ok(typed.0)
    }

    pub(super) fn term_or_optional(&mut self, expr: &Expr) -> Result<Typed> {
        let (locals, asserts) = (self.scope.locals.len(), self.scope.asserts);
        let (kind, ty) = with_stack(|| self.kind(expr))?;
        self.scope.locals.truncate(locals);
        let ty = self.supported(expr.at, ty)?;
        let asserts = self.scope.asserts > asserts;
        Ok((
            Term {
                asserts,
                ..Term::new(kind, expr.at, &ty)
            },
            ty,
        ))
    }

    fn condition(&mut self, expr: &Expr) -> Result<Term> {
        self.term_of(expr, &Type::var(Scalar::Bool))
    }

    fn kind(&mut self, expr: &Expr) -> Result<(Kind, Type)> {
        let at = expr.at;
        Ok(match &expr.form {
            Form::Bool(truth) => (Kind::Int((*truth).into()), Type::par(Scalar::Bool)),
            Form::Int(number) => (Kind::Int(*number), Type::par(Scalar::Int)),
            Form::Float(number) => (Kind::Float(*number), Type::par(Scalar::Float)),
            Form::Text(text) => (Kind::Text(text.clone()), Type::par(Scalar::Text)),
            Form::Infinity => {
                return Err(self.error(at, "`infinity` is supported only as an end of a range"));
            }
            Form::OpenRange(..) => {
                return Err(self.error(at, "a range without an end is supported only in a slice"));
            }
            Form::Anonymous if self.role != Role::Model => return Err(self.free_variable(at, "_")),
            Form::Anonymous => (Kind::Anonymous, Type::var(Scalar::SomeEnum)),
            Form::Name(name) => self.name(at, name)?,
            Form::Set(items) => {
                let (terms, ty) = self.items(items)?;
                (Kind::Set(terms), self.set_of(at, ty)?)
            }
            Form::Array(lengths, items) => {
                let (terms, ty) = self.items(items)?;
                let dims = lengths.iter().map(|&length| IndexRange::of_length(length));
                (
                    Kind::Array(dims.collect(), terms),
                    Type {
                        dims: vec![Scalar::Int; lengths.len()],
                        ..ty
                    },
                )
            }
            Form::Comprehension {
                body,
                generators,
                is_set,
            } => self.comprehension(body, generators, *is_set)?,
            Form::Index(array, subscripts) => self.index(array, subscripts)?,
            Form::If(condition, then, otherwise) => {
                self.conditional(at, condition, then, otherwise.as_deref())?
            }
            Form::Let(items, body) => self.let_in(items, body)?,
            Form::Call(name, arguments) => self.call(at, name, arguments)?,
        })
    }

    /// An end of a range, which may be infinite.
    pub(super) fn range_end(&mut self, expr: &Expr) -> Result<Typed> {
        let end = match &expr.form {
            Form::Infinity => INFINITY,
            Form::Call(name, operands)
                if name == "-"
                    && matches!(
                        operands[..],
                        [Expr {
                            form: Form::Infinity,
                            ..
                        }]
                    ) =>
            {
                -INFINITY
            }
            _ => return self.term(expr),
        };
        let ty = Type::par(Scalar::Int);
        Ok((Term::new(Kind::Int(end), expr.at, &ty), ty))
    }

    fn name(&mut self, at: Span, name: &str) -> Result<(Kind, Type)> {
        if let Some(slot) = self.scope.locals.iter().rposition(|local| local.0 == name) {
            return Ok((Kind::Local(slot), self.scope.locals[slot].1.clone()));
        }
        match self.program.names.get(name) {
            Some(&Meaning::Member(id, number)) => {
                Ok((Kind::Int(number), Type::par(Scalar::Enum(id))))
            }
            Some(&Meaning::Global(id)) => {
                self.refer(at, name, Use::Global(id))?;
                Ok((Kind::Global(id), self.global_type(at, id)?.seen_inside()))
            }
            None if self.program.overloads.contains_key(name) => self.call(at, name, &[]),
            None if self.program.ignored.contains(name) => Err(self.error(
                at,
                format!("only the output can use `{name}`: inputs of type `string` or `float`, and whatever is `output_only`, are ignored"),
            )),
            None => Err(self.error(at, format!("`{name}` is not declared"))),
        }
    }

    fn item(&mut self, expr: &Expr) -> Result<Typed> {
        let (term, ty) = self.term(expr)?;
        if !ty.dims.is_empty() {
            return Err(self.error(expr.at, "arrays inside arrays or sets are not supported"));
        }
        Ok((term, ty))
    }

    /// The items of a literal, and the type they share.
    fn items(&mut self, items: &[Expr]) -> Result<(Vec<Term>, Type)> {
        let (mut terms, mut shared) = (Vec::new(), Type::par(Scalar::Nothing));
        for item in items {
            let (term, mut ty) = self.item(item)?;
            if matches!(term.kind, Kind::Anonymous) {
                ty.scalar = Scalar::Nothing;
            }
            shared = self.shared(item.at, &shared, &ty)?;
            terms.push(term);
        }
        for term in terms
            .iter_mut()
            .filter(|term| matches!(term.kind, Kind::Anonymous))
        {
            if shared.is_set {
                return Err(self.error(term.at, "`_` for a set is not supported"));
            }
            if shared.scalar == Scalar::Nothing {
                shared.scalar = Scalar::SomeEnum;
            }
            term.is_bool = shared.is_bool();
        }
        Ok((terms, shared))
    }

    fn shared(&self, at: Span, so_far: &Type, next: &Type) -> Result<Type> {
        let wanted = || format!("`{}` as before", self.describe(so_far));
        so_far
            .join(next)
            .ok_or_else(|| self.mismatch(at, wanted(), next))
    }

    fn set_of(&self, at: Span, member: Type) -> Result<Type> {
        if member.is_set {
            return Err(self.error(at, "sets of sets are not supported"));
        }
        Ok(Type {
            is_set: true,
            ..member
        })
    }

    fn comprehension(
        &mut self,
        body: &Expr,
        generators: &[Generator],
        is_set: bool,
    ) -> Result<(Kind, Type)> {
        let (mut loops, mut is_optional) = (Vec::new(), false);
        for Generator {
            names,
            source,
            assigns,
            filter,
        } in generators
        {
            // The source is evaluated again for each name, so its locals lie above their slots.
            let first = self.scope.locals.len();
            for _ in names {
                self.add_local("_", Type::par(Scalar::Nothing));
            }
            let (term, ty) = self.term(source)?;
            self.scope.locals.truncate(first);
            let each = match () {
                _ if *assigns => ty,
                _ if !ty.dims.is_empty() => ty.cell(),
                _ if ty.is_set => {
                    is_optional |= ty.is_var;
                    Type::par(ty.scalar)
                }
                _ => return Err(self.mismatch(source.at, "a set or an array", &ty)),
            };
            let source = Arc::new(term);
            for name in names {
                loops.push(Loop {
                    name: name.clone(),
                    scalar: each.scalar,
                    slot: self.add_local(name, each.clone()),
                    source: Arc::clone(&source),
                    assigns: *assigns,
                    filter: None,
                });
            }
            if let (Some(filter), Some(last)) = (filter, loops.last_mut()) {
                is_optional |= last.filter.insert(self.condition(filter)?).is_var;
            }
        }
        let (term, mut ty) = self.item(body)?;
        ty.is_var |= is_optional;
        Ok(if is_set {
            (
                Kind::SetComprehension(term.into(), loops),
                self.set_of(body.at, ty)?,
            )
        } else {
            (
                Kind::Comprehension(term.into(), loops),
                Type {
                    is_optional,
                    dims: vec![Scalar::Int],
                    ..ty
                },
            )
        })
    }

    fn index(&mut self, array: &Expr, subscripts: &[Expr]) -> Result<(Kind, Type)> {
        let mut typed = self.term(array)?;
        if typed.1.is_single_set() && !typed.1.is_var {
            typed = members(typed);
        }
        let (term, ty) = typed;
        if ty.dims.len() != subscripts.len() || subscripts.is_empty() {
            let wanted = format!("an array of {} dimension(s)", subscripts.len());
            return Err(self.mismatch(array.at, wanted, &ty));
        }
        let (mut result, mut checked) = (ty.cell(), Vec::new());
        for (subscript, &index) in subscripts.iter().zip(&ty.dims) {
            let index = if matches!(index, Scalar::Enum(_)) {
                index
            } else {
                Scalar::Int
            };
            if let Form::OpenRange(low, high) = &subscript.form {
                let mut end = |end: &Option<Box<Expr>>| {
                    end.as_ref()
                        .map(|end| self.term_of(end, &Type::par(index)))
                        .transpose()
                };
                checked.push(Subscript::Between(end(low)?, end(high)?));
                result.dims.push(index);
                continue;
            }
            let (term, given) = self.term(subscript)?;
            if !given.dims.is_empty() || !given.scalar.fits(index) || (given.is_set && given.is_var)
            {
                let wanted = format!(
                    "an index of type `{}` or a fixed range",
                    self.describe(&Type::par(index))
                );
                return Err(self.mismatch(subscript.at, wanted, &given));
            }
            result.is_var |= given.is_var;
            checked.push(if given.is_set {
                result.dims.push(index);
                Subscript::Within(term)
            } else {
                Subscript::At(term)
            });
        }
        if !result.dims.is_empty() {
            return Ok((Kind::Slice(term.into(), checked), result));
        }
        let indices = checked.into_iter().filter_map(|subscript| match subscript {
            Subscript::At(index) => Some(index),
            _ => None,
        });
        Ok((Kind::Index(term.into(), indices.collect()), result))
    }

    fn conditional(
        &mut self,
        at: Span,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<&Expr>,
    ) -> Result<(Kind, Type)> {
        let condition = self.condition(condition)?;
        let (then, first) = self.term(then)?;
        let (otherwise, second) = match otherwise {
            Some(otherwise) => self.term(otherwise)?,
            None => {
                let neutral = match first.scalar {
                    _ if first.dims.len() == 1 => {
                        Kind::Array(vec![IndexRange::of_length(0)], Vec::new())
                    }
                    Scalar::Bool if first.is_scalar() => Kind::Int(1),
                    Scalar::Text if first.is_scalar() => Kind::Text(String::new()),
                    _ => return Err(self.error(at, "this `if` needs an `else`")),
                };
                (
                    Term::new(
                        neutral,
                        at,
                        &Type {
                            is_var: false,
                            ..first.clone()
                        },
                    ),
                    first.clone(),
                )
            }
        };
        let mut ty = self.shared(otherwise.at, &first, &second)?;
        ty.is_var |= condition.is_var;
        Ok((Kind::If(Box::new([condition, then, otherwise])), ty))
    }

    fn let_in(&mut self, items: &[LetItem], body: &Expr) -> Result<(Kind, Type)> {
        let (mut locals, mut is_var) = (Vec::new(), false);
        let first = self.scope.locals.len();
        for item in items {
            match item {
                LetItem::Constrain(expr) => {
                    let term = self.condition(expr)?;
                    is_var |= term.is_var;
                    locals.push(Local::Constrain(term));
                }
                LetItem::Declare(declaration) => {
                    let (at, name) = (declaration.at, &declaration.name);
                    if self.scope.locals[first..]
                        .iter()
                        .any(|local| local.0 == *name)
                    {
                        return Err(self.error(at, format!("`{name}` is already declared")));
                    }
                    let (binder, value) = self.definition(declaration)?;
                    match value {
                        None if !binder.ty.is_var => {
                            return Err(self
                                .error(at, format!("the local parameter `{name}` needs a value")));
                        }
                        None if self.role != Role::Model => {
                            return Err(self.free_variable(at, name));
                        }
                        _ => is_var |= binder.ty.is_var,
                    }
                    locals.push(Local::Declare(
                        self.add_local(name, binder.ty.clone()),
                        binder,
                        value,
                    ));
                }
            }
        }
        let (body, mut ty) = self.term(body)?;
        ty.is_var |= is_var && ty.scalar.is_integer();
        Ok((Kind::Let(locals, body.into()), ty))
    }

    fn free_variable(&self, at: Span, name: &str) -> Error {
        let hint = match self.role {
            Role::Rule => {
                "; declare a free choice at the top level of the rule, with one cell for each use"
            }
            _ => "",
        };
        self.error(at, format!("`{name}` needs a definition here{hint}"))
    }
}
