//! The state of checking one text against a program, and the words for what is wrong with it.

use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::lang::program::{Program, Signature, Unit, Use};
use crate::lang::syntax::{Decl, Expr, FunctionDecl, Span};
use crate::lang::types::{Scalar, Type};

/// What kind of text is being checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Model,
    /// Sees the model but not its variables, and may assert anything.
    Rule,
    /// An expression about an instance alone.
    Instance,
}

/// Declarations may come in any order, so the type of each is found when it is first needed.
pub(super) enum Lazy<T> {
    Unknown,
    Busy,
    Known(T),
}

/// The state of checking one declaration, function or item.
#[derive(Default)]
pub(super) struct Scope {
    /// A local's slot is its position here.
    pub locals: Vec<(String, Type)>,
    pub slots: usize,
    pub uses: Vec<Use>,
    pub asserts: usize,
    pub generics: Vec<String>,
}

pub(super) struct NewFunction<'s> {
    pub written: &'s FunctionDecl,
    pub is_pure: bool,
    pub asserts: bool,
    pub signature: Lazy<Arc<Signature>>,
}

pub(super) struct Checker<'s> {
    /// Its names include the new declarations, which are numbered after its own.
    pub program: &'s Program,
    pub role: Role,
    pub globals: Vec<(&'s Decl, Lazy<Type>)>,
    pub functions: Vec<NewFunction<'s>>,
    pub scope: Scope,
}

/// An expression checked in the scope of a finished program.
pub struct Checked {
    pub unit: Unit,
    pub ty: Type,
    pub uses: Vec<Use>,
}

/// Checks `expr`, whose type must satisfy `is_right`; `wanted` says that in words.
pub fn check_expression(
    program: &Program,
    role: Role,
    expr: &Expr,
    wanted: &str,
    is_right: impl Fn(&Type) -> bool,
) -> Result<Checked> {
    let mut checker = Checker::new(program, role);
    let (term, ty) = checker.term(expr)?;
    if !is_right(&ty) {
        return Err(checker.mismatch(expr.at, wanted, &ty));
    }
    let Scope { slots, uses, .. } = checker.scope;
    Ok(Checked {
        unit: Unit { term, slots },
        ty,
        uses,
    })
}

impl<'s> Checker<'s> {
    pub(super) fn new(program: &'s Program, role: Role) -> Self {
        Self {
            program,
            role,
            globals: Vec::new(),
            functions: Vec::new(),
            scope: Scope::default(),
        }
    }

    /// Runs `check` with no locals in sight, and gives what it gathered.
    pub(super) fn in_new_scope<T>(
        &mut self,
        check: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Scope)> {
        let outer = std::mem::take(&mut self.scope);
        let result = check(self);
        let scope = std::mem::replace(&mut self.scope, outer);
        Ok((result?, scope))
    }

    pub(super) fn add_local(&mut self, name: &str, ty: Type) -> usize {
        let scope = &mut self.scope;
        scope.locals.push((name.to_owned(), ty));
        scope.slots = scope.slots.max(scope.locals.len());
        scope.locals.len() - 1
    }

    /// Notes a reference to `name`, and refuses one that leads to a variable that is out of sight.
    pub(super) fn refer(&mut self, at: Span, name: &str, used: Use) -> Result<()> {
        self.scope.uses.push(used);
        let is_from_model = match used {
            Use::Global(id) => id < self.program.globals.len(),
            Use::Function(id) => id < self.program.functions.len(),
        };
        if self.role == Role::Model || !is_from_model {
            return Ok(());
        }
        let Some(variable) = self.program.variable_behind(&[used]) else {
            return Ok(());
        };
        let viewer = if self.role == Role::Rule {
            "a rule"
        } else {
            "this expression"
        };
        let cause = match used {
            Use::Global(id) if self.program.globals[id].binder.ty.is_var => {
                format!("`{name}` is one")
            }
            _ => format!("`{name}` uses `{variable}`"),
        };
        Err(self.error(
            at,
            format!("{viewer} cannot see the model's variables, and {cause}"),
        ))
    }

    pub(super) fn error(&self, at: Span, message: impl Display) -> Error {
        self.program.error(at, message)
    }

    pub(super) fn mismatch(&self, at: Span, wanted: impl Display, found: &Type) -> Error {
        self.error(
            at,
            format!(
                "type error: expected {wanted}, found `{}`",
                self.describe(found)
            ),
        )
    }

    pub(super) fn describe(&self, ty: &Type) -> String {
        let name = |scalar: Scalar| match scalar {
            Scalar::Bool => "bool",
            Scalar::Float => "float",
            Scalar::Text => "string",
            Scalar::Enum(id) => match id.checked_sub(self.program.globals.len()) {
                Some(new) => &self.globals[new].0.name,
                None => self.program.globals[id].binder.name.as_str(),
            },
            Scalar::Variable | Scalar::Nothing => "$T",
            Scalar::AnyRank => "$X",
            Scalar::Int | Scalar::SomeEnum | Scalar::EnumVariable(_) => "int",
        };
        let mut text = String::new();
        if !ty.dims.is_empty() {
            text = format!(
                "array[{}] of ",
                ty.dims.iter().map(|&dim| name(dim)).join(", ")
            );
        }
        for (applies, word) in [
            (ty.is_var, "var "),
            (ty.is_optional, "opt "),
            (ty.is_set, "set of "),
        ] {
            if applies {
                text += word;
            }
        }
        text + name(ty.scalar)
    }
}
