//! Chooses among overloads: the user's most specific, else the library's first.

use std::sync::Arc;

use itertools::Itertools;

use super::checker::{Checker, Role};
use super::expression::{OPTIONAL_LIST, Typed, members};
use crate::error::{Error, Result};
use crate::lang::program::{Kind, Native, Signature, Use};
use crate::lang::syntax::{Expr, Span};
use crate::lang::types::{Generics, Scalar, Type};

struct Candidate {
    id: usize,
    signature: Arc<Signature>,
    result: Type,
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        at: Span,
        name: &str,
        arguments: &[Expr],
    ) -> Result<(Kind, Type)> {
        if !self.program.overloads.contains_key(name) {
            let message =
                format!("`{name}` is neither defined here nor a supported function or constraint");
            return Err(self.error(at, message));
        }
        let asserts = self.scope.asserts;
        let check = if name == ".." {
            Self::range_end
        } else {
            Self::term_or_optional
        };
        let mut typed: Vec<Typed> = arguments
            .iter()
            .map(|argument| check(self, argument))
            .try_collect()?;
        let mut chosen = self.choose(at, name, &typed)?;
        if chosen.is_none() {
            let refusal = self.no_overload(at, name, &typed);
            // Sets stand for lists: first the last argument, as in `array1d(S, T)`, then all.
            for first in [typed.len().saturating_sub(1), 0] {
                if chosen.is_none() {
                    let listed = |(index, argument): (usize, Typed)| {
                        if index >= first && argument.1.is_single_set() {
                            members(argument)
                        } else {
                            argument
                        }
                    };
                    typed = typed.into_iter().enumerate().map(listed).collect();
                    chosen = self.choose(at, name, &typed)?;
                }
            }
            if chosen.is_none() {
                return Err(refusal);
            }
        }
        let Some(Candidate {
            id,
            signature,
            mut result,
        }) = chosen
        else {
            unreachable!("a call without an overload was refused")
        };
        result.is_var &= !signature.is_pure || typed.iter().any(|argument| argument.1.is_var);
        result.is_optional &= typed.iter().any(|argument| argument.1.is_optional);
        let shown = typed
            .first()
            .map_or(Scalar::Int, |argument| argument.1.scalar);
        let mut terms = typed.into_iter().map(|argument| argument.0).collect_vec();
        let kind = match signature.native {
            None => {
                self.refer(at, name, Use::Function(id))?;
                self.scope.asserts += usize::from(signature.asserts);
                Kind::Call(id, terms)
            }
            Some(Native::Dropped) => {
                self.scope.asserts = asserts;
                Kind::Int(1)
            }
            Some(Native::Transparent) => terms.remove(terms.len() - 1).kind,
            Some(Native::Show) => Kind::Show(terms.remove(terms.len() - 1).into(), shown),
            Some(Native::Assert) if terms[0].is_var && self.role != Role::Rule => {
                return Err(self.error(
                    at,
                    "an `assert` cannot depend on variables; write a constraint",
                ));
            }
            Some(native) => {
                self.scope.asserts += usize::from(native == Native::Assert && !at.is_in_library());
                Kind::Native(native, terms)
            }
        };
        Ok((kind, result))
    }

    fn choose(&mut self, at: Span, name: &str, arguments: &[Typed]) -> Result<Option<Candidate>> {
        let (mut library, mut users) = (None, Vec::new());
        for &id in &self.program.overloads[name] {
            let signature = self.signature(at, id)?;
            let mut generics = Generics::default();
            let mut pairs = arguments.iter().zip(&signature.parameters);
            if (signature.is_in_library && library.is_some())
                || arguments.len() != signature.parameters.len()
                || !pairs.all(|(argument, parameter)| generics.bind(&argument.1, parameter))
            {
                continue;
            }
            let candidate = Candidate {
                id,
                result: generics.substitute(&signature.result),
                signature,
            };
            if candidate.signature.is_in_library {
                library = Some(candidate);
            } else {
                users.push(candidate);
            }
        }
        let narrower = |a: &Candidate, b: &Candidate| {
            let mut pairs = a.signature.parameters.iter().zip(&b.signature.parameters);
            pairs.all(|(a, b)| a.seen_inside().fits(b))
        };
        let Some(best) = users
            .iter()
            .position(|a| users.iter().all(|b| narrower(a, b)))
        else {
            return match users[..] {
                [] => Ok(library),
                _ => Err(self.error(
                    at,
                    format!("this call fits several definitions of `{name}` equally well"),
                )),
            };
        };
        let best = users.swap_remove(best);
        Ok(Some(
            library
                .filter(|built_in| narrower(built_in, &best) && !narrower(&best, built_in))
                .unwrap_or(best),
        ))
    }

    fn no_overload(&self, at: Span, name: &str, arguments: &[Typed]) -> Error {
        let types = || arguments.iter().map(|argument| &argument.1);
        if types().any(|ty| ty.is_optional) {
            return self.error(at, OPTIONAL_LIST);
        }
        if types().any(|ty| ty.is_var)
            && (name == "/" || types().any(|ty| ty.scalar == Scalar::Float))
        {
            return self.error(
                at,
                "float variables are not supported; use `div`, or multiply both sides",
            );
        }
        let types = types().map(|ty| self.describe(ty)).join(", ");
        self.error(at, format!("type error: `{name}` does not take ({types})"))
    }
}
