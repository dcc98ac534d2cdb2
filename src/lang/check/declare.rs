//! Declarations: globals, enums, functions and their parameters.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::value::{Error as NameError, StrDeserializer};

use super::checker::{Checker, Lazy};
use crate::error::Result;
use crate::lang::program::{
    Binder, Function, Global, Kind, MAX_RANK, Meaning, Native, Signature, Term,
};
use crate::lang::syntax::{Decl, Expr, Form, FunctionDecl, Sort, Span, TypeInst};
use crate::lang::types::{Scalar, Type};

impl Checker<'_> {
    pub(super) fn global_type(&mut self, at: Span, id: usize) -> Result<Type> {
        let Some(new) = id.checked_sub(self.program.globals.len()) else {
            return Ok(self.program.globals[id].binder.ty.clone());
        };
        let declaration = self.globals[new].0;
        match &self.globals[new].1 {
            Lazy::Known(ty) => return Ok(ty.clone()),
            Lazy::Busy => {
                return Err(self.error(
                    at,
                    format!("`{}` is declared in terms of itself", declaration.name),
                ));
            }
            Lazy::Unknown => self.globals[new].1 = Lazy::Busy,
        }
        let (ty, _) = self.in_new_scope(|checker| match declaration.written.cell {
            _ if declaration.is_enum => Ok(Type {
                is_set: true,
                ..Type::par(Scalar::Enum(id))
            }),
            Sort::Inferred => Ok(checker.definition(declaration)?.0.ty),
            _ => Ok(checker
                .binder(declaration.at, &declaration.name, &declaration.written)?
                .ty),
        })?;
        self.globals[new].1 = Lazy::Known(ty.clone());
        Ok(ty)
    }

    pub(super) fn global(&mut self, declaration: &Decl) -> Result<Global> {
        let Decl {
            at, name, written, ..
        } = declaration;
        let (_, header) = self.in_new_scope(|checker| match written.cell {
            Sort::Inferred => Ok(()),
            _ => checker.binder(*at, name, written).map(drop),
        })?;
        let mut members = None;
        let ((binder, value), scope) = self.in_new_scope(|checker| {
            let (true, Some(&Meaning::Global(id))) =
                (declaration.is_enum, checker.program.names.get(name))
            else {
                return checker.definition(declaration);
            };
            let binder = Binder {
                ty: checker.global_type(*at, id)?,
                ..checker.binder(*at, name, written)?
            };
            let names = members.insert(Vec::new());
            let value = declaration
                .value
                .as_ref()
                .map(|value| checker.enum_members(value, names));
            Ok((binder, value.transpose()?))
        })?;
        if value.is_none() && !binder.ty.scalar.is_integer() {
            let message = format!(
                "inputs of type `{}` are not supported",
                self.describe(&binder.ty)
            );
            return Err(self.error(*at, message));
        }
        Ok(Global {
            binder,
            value,
            slots: scope.slots,
            members,
            input: None,
            asserts: scope.asserts > 0,
            header_uses: header.uses,
            uses: scope.uses,
        })
    }

    /// The set of an enum's numbers.
    fn enum_members(&mut self, value: &Expr, names: &mut Vec<String>) -> Result<Term> {
        let (at, int) = (value.at, Type::par(Scalar::Int));
        let size = match &value.form {
            Form::Set(members) => {
                names.extend(members.iter().filter_map(|member| match &member.form {
                    Form::Name(name) => Some(name.clone()),
                    _ => None,
                }));
                Term::new(Kind::Int(members.len() as i64), at, &int)
            }
            Form::Call(name, arguments) if name == "anon_enum" && arguments.len() == 1 => {
                self.term_of(&arguments[0], &int)?
            }
            Form::Call(name, arguments) if name == "_" && arguments.len() == 1 => {
                let set = self.term_of(
                    &arguments[0],
                    &Type {
                        is_set: true,
                        ..int.clone()
                    },
                )?;
                Term::new(Kind::Native(Native::Cardinality, vec![set]), at, &int)
            }
            _ => {
                return Err(self.error(
                    at,
                    "enum constructors are not supported; list the members, or use `anon_enum`",
                ));
            }
        };
        let ends = vec![Term::new(Kind::Int(1), at, &int), size];
        Ok(Term::new(Kind::Native(Native::Range, ends), at, &int))
    }

    /// A declaration with its value, if it has one.
    pub(super) fn definition(&mut self, declaration: &Decl) -> Result<(Binder, Option<Term>)> {
        let Decl {
            at,
            name,
            written,
            value,
            ..
        } = declaration;
        if let (Sort::Inferred, Some(value), []) = (&written.cell, value, &written.dims[..]) {
            let (term, ty) = self.term(value)?;
            let dims = ty.dims.iter().map(|_| None).collect();
            return Ok((
                Binder {
                    name: name.clone(),
                    at: *at,
                    ty,
                    dims,
                    is_list: false,
                    domain: None,
                },
                Some(term),
            ));
        }
        let mut binder = self.binder(*at, name, written)?;
        binder.ty = binder.ty.seen_inside();
        let value = value
            .as_ref()
            .map(|value| self.term_of(value, &binder.ty))
            .transpose()?;
        if value.is_none() && binder.ty.is_var {
            if binder.dims.iter().any(Option::is_none) {
                return Err(self.error(
                    *at,
                    format!("the variable `{name}` needs its index sets, such as `1..n`"),
                ));
            }
            if binder.ty.is_set && binder.domain.is_none() && binder.ty.scalar != Scalar::Bool {
                return Err(self.error(
                    *at,
                    format!("the set variable `{name}` needs a finite universe, such as `1..n`"),
                ));
            }
        }
        Ok((binder, value))
    }

    fn binder(&mut self, at: Span, name: &str, written: &TypeInst) -> Result<Binder> {
        if written.dims.len() > MAX_RANK {
            return Err(self.error(
                written.at,
                format!("an array has at most {MAX_RANK} dimensions"),
            ));
        }
        let (mut indices, mut dims) = (Vec::new(), Vec::new());
        for dim in &written.dims {
            let (index, set) = self.sort(written.at, dim)?;
            indices.push(match index {
                Scalar::Variable => Scalar::AnyRank,
                Scalar::Bool | Scalar::Float | Scalar::Text => {
                    return Err(
                        self.error(written.at, "an index set must be of integers or an enum")
                    );
                }
                index => index,
            });
            dims.push(set);
        }
        let (scalar, domain) = self.sort(written.at, &written.cell)?;
        let TypeInst {
            is_var,
            is_set,
            is_optional,
            ..
        } = *written;
        let ty = self.supported(
            written.at,
            Type {
                scalar,
                is_var,
                is_set,
                is_optional,
                dims: indices,
            },
        )?;
        Ok(Binder {
            name: name.to_owned(),
            at,
            ty,
            dims,
            is_list: written.is_list,
            domain,
        })
    }

    /// Refuses the types that only a solver for floats could handle.
    pub(super) fn supported(&self, at: Span, ty: Type) -> Result<Type> {
        let what = match ty.scalar {
            Scalar::Float if ty.is_var => "float variables",
            Scalar::Text if ty.is_var => "strings that depend on variables",
            Scalar::Float | Scalar::Text if ty.is_set => "sets of floats or strings",
            _ => return Ok(ty),
        };
        Err(self.error(at, format!("{what} are not supported")))
    }

    fn sort(&mut self, at: Span, sort: &Sort) -> Result<(Scalar, Option<Term>)> {
        let scalar = match sort {
            Sort::Bool => Scalar::Bool,
            Sort::Int => Scalar::Int,
            Sort::Float => Scalar::Float,
            Sort::Text => Scalar::Text,
            Sort::Annotation => {
                return Err(self.error(at, "annotations as values are not supported"));
            }
            Sort::Inferred => {
                return Err(self.error(at, "`any` stands for a whole type, and needs a definition"));
            }
            Sort::Generic(name) if name.starts_with("$$") => {
                let generics = &mut self.scope.generics;
                let known = generics
                    .iter()
                    .position(|other| other == name && name != "$$_");
                generics.push(name.clone());
                Scalar::EnumVariable(known.unwrap_or(generics.len() - 1))
            }
            Sort::Generic(_) if at.is_in_library() => Scalar::Variable,
            Sort::Generic(name) => {
                return Err(self.error(
                    at,
                    format!("generic types such as `{name}` are not supported"),
                ));
            }
            Sort::Within(set) => {
                let (term, ty) = self.term(set)?;
                if !ty.is_single_set() || ty.is_var {
                    return Err(self.mismatch(set.at, "a type or a fixed set", &ty));
                }
                let scalar = if ty.scalar == Scalar::Nothing {
                    Scalar::Int
                } else {
                    ty.scalar
                };
                return Ok((scalar, Some(term)));
            }
        };
        Ok((scalar, None))
    }

    /// Brings a function's parameters into scope, and gives them and its result.
    fn header(&mut self, written: &FunctionDecl) -> Result<(Vec<Binder>, Binder)> {
        let mut parameters: Vec<Binder> = Vec::new();
        // The arguments fill their slots before any domain is evaluated.
        for _ in &written.parameters {
            self.add_local("_", Type::par(Scalar::Nothing));
        }
        for Decl {
            at, name, written, ..
        } in &written.parameters
        {
            if name != "_" && parameters.iter().any(|earlier| earlier.name == *name) {
                return Err(self.error(*at, format!("`{name}` is already declared")));
            }
            let parameter = self.binder(*at, name, written)?;
            self.scope.locals[parameters.len()] = (name.clone(), parameter.ty.seen_inside());
            parameters.push(parameter);
        }
        Ok((
            parameters,
            self.binder(written.at, &written.name, &written.result)?,
        ))
    }

    pub(super) fn signature(&mut self, at: Span, id: usize) -> Result<Arc<Signature>> {
        let Some(new) = id.checked_sub(self.program.functions.len()) else {
            return Ok(Arc::clone(&self.program.functions[id].signature));
        };
        let written = self.functions[new].written;
        match &self.functions[new].signature {
            Lazy::Known(signature) => return Ok(Arc::clone(signature)),
            Lazy::Busy => {
                return Err(self.error(
                    at,
                    format!("`{}` is declared in terms of itself", written.name),
                ));
            }
            Lazy::Unknown => self.functions[new].signature = Lazy::Busy,
        }
        let ((parameters, result), _) = self.in_new_scope(|checker| checker.header(written))?;
        let is_in_library = written.at.is_in_library();
        let annotation = written.annotations.first().filter(|_| is_in_library);
        let native = annotation.filter(|_| written.body.is_none());
        let native =
            native.map(|name| Native::deserialize(StrDeserializer::<NameError>::new(name)));
        let signature = Arc::new(Signature {
            parameters: parameters
                .into_iter()
                .map(|parameter| parameter.ty)
                .collect(),
            result: result.ty,
            native: native.transpose().map_err(|error| self.error(at, error))?,
            is_in_library,
            is_partial: annotation.is_some_and(|name| name == "partial"),
            is_pure: self.functions[new].is_pure,
            asserts: self.functions[new].asserts,
        });
        self.functions[new].signature = Lazy::Known(Arc::clone(&signature));
        Ok(signature)
    }

    pub(super) fn function(&mut self, id: usize, written: &FunctionDecl) -> Result<Function> {
        let FunctionDecl { at, name, .. } = written;
        let signature = self.signature(*at, id)?;
        for &other in self.program.overloads[name]
            .iter()
            .take_while(|&&other| other < id)
        {
            let other = self.signature(*at, other)?;
            if !other.is_in_library && other.parameters == signature.parameters {
                return Err(self.error(*at, format!("`{name}` is already defined for these types")));
            }
        }
        if written.body.is_none() && signature.native.is_none() {
            return Err(self.error(
                *at,
                format!("`{name}` has no body; solver-defined predicates are not supported"),
            ));
        }
        let ((parameters, result, body), scope) = self.in_new_scope(|checker| {
            let (parameters, result) = checker.header(written)?;
            let body = written
                .body
                .as_ref()
                .map(|body| checker.term_of(body, &result.ty.seen_inside()));
            Ok((parameters, result, body.transpose()?))
        })?;
        Ok(Function {
            signature,
            parameters,
            result,
            body,
            slots: scope.slots,
            uses: scope.uses,
        })
    }
}
