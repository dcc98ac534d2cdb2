//! The meaning of each kind of term.

use std::rc::Rc;

use itertools::Itertools;

use super::machine::{Eval, Machine, Mode, Polarity, Stop};
use super::value::{Num, Set, Value};
use crate::ir::Domain;
use crate::lang::program::{Function, Kind, Local, Native, Term};
use crate::lang::syntax::with_stack;

/// How many terms may be under evaluation at once. A recursive call takes a few.
const MAX_DEPTH: u32 = 50_000;

impl Polarity {
    fn flipped(self) -> Self {
        match self {
            Self::Positive => Self::Negative,
            Self::Negative => Self::Positive,
            Self::Mixed => Self::Mixed,
        }
    }
}

impl<'a> Machine<'a> {
    #[inline]
    pub(super) fn value(&mut self, term: &'a Term) -> Eval<Value<'a>> {
        // A `_` is as free as the literal that holds it.
        if term.is_bool && !matches!(term.kind, Kind::Anonymous) {
            self.truth(term, Polarity::Mixed).map(Value::Num)
        } else {
            self.compute(term)
        }
    }

    pub(super) fn integer(&mut self, term: &'a Term) -> Eval<Num> {
        let value = self.value(term)?;
        self.number(&value)
    }

    /// The value of a part that is the value of the whole, such as a branch or a body.
    fn result(&mut self, whole: &Term, part: &'a Term) -> Eval<Value<'a>> {
        if whole.is_bool {
            self.truth(part, self.context.polarity).map(Value::Num)
        } else {
            self.value(part)
        }
    }

    /// A Boolean context: false wherever something within is undefined.
    pub(super) fn truth(&mut self, term: &'a Term, polarity: Polarity) -> Eval<Num> {
        let is_skimmed = self.context.skims && term.is_var;
        let mut truth = Num::FALSE;
        if !is_skimmed || term.asserts {
            let outer = std::mem::replace(&mut self.context.polarity, polarity);
            let result = self.catch(|machine| machine.compute(term));
            self.context.polarity = outer;
            if let (Some(value), defined) = result? {
                truth = self.both(self.number(&value)?, self.num(defined));
            }
        }
        if is_skimmed {
            let unknown = self
                .skimmed
                .get_or_insert_with(|| self.graph.var(Domain::boolean()));
            truth = Num::Open(*unknown);
        }
        Ok(truth)
    }

    #[inline]
    fn compute(&mut self, term: &'a Term) -> Eval<Value<'a>> {
        match term.kind {
            Kind::Int(value) => Ok(Num::Fixed(value).into()),
            Kind::Local(slot) => Ok(self.stack[self.context.base + slot].clone()),
            Kind::Global(id) => self.global(id),
            _ => self.deeper(term, |machine| machine.compound(term)),
        }
    }

    /// One more level of the interpreter's recursion.
    #[inline]
    pub(super) fn deeper<T>(
        &mut self,
        term: &Term,
        work: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<T> {
        self.visit(term.at);
        self.spend(1)?;
        if self.depth >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = if self.depth.is_multiple_of(8) {
            with_stack(|| work(self))
        } else {
            work(self)
        };
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_deep(&self) -> Stop {
        let on_inputs = self
            .context
            .path
            .iter()
            .copied()
            .filter(|&guard| !self.graph.uses_vars(guard));
        self.bind_inputs_of(on_inputs).err().unwrap_or_else(|| {
            self.error(format!("recursion is more than {MAX_DEPTH} levels deep; it must stop on a counter that no variable decides"))
        })
    }

    fn compound(&mut self, term: &'a Term) -> Eval<Value<'a>> {
        match &term.kind {
            Kind::Int(_) | Kind::Local(_) | Kind::Global(_) => self.compute(term),
            Kind::Float(value) => Ok(Value::Float(*value)),
            Kind::Text(text) => {
                self.spend(text.len() / 8)?;
                Ok(Value::Text(Rc::new(text.clone())))
            }
            Kind::Anonymous => self.anonymous(term),
            Kind::Set(items) => {
                self.spend(items.len())?;
                let list = items
                    .iter()
                    .map(|item| Ok((self.integer(item)?, Num::TRUE)));
                Ok(Set::from_list(list.collect::<Eval<_>>()?).into())
            }
            Kind::Array(dims, items) => {
                self.allocate(items.len(), items.len())?;
                Ok(Value::shaped(
                    dims.clone(),
                    items.iter().map(|item| self.value(item)).try_collect()?,
                ))
            }
            Kind::Comprehension(..) => self.list(term),
            Kind::SetComprehension(body, loops) => self.set_comprehension(body, loops),
            Kind::Index(array, indices) => self.index(term, array, indices),
            Kind::Slice(array, subscripts) => self.slice(term, array, subscripts),
            Kind::If(parts) => self.conditional(term, parts),
            Kind::Let(locals, body) => {
                self.declare_locals(locals)?;
                self.result(term, body)
            }
            Kind::Call(id, arguments) => self.call(
                term,
                &self.program.functions[*id],
                arguments,
                |machine, function, body| {
                    let value = machine.result(term, body)?;
                    machine.admit(&function.result, value)
                },
            ),
            Kind::Native(native, operands) => self.operation(term, *native, operands),
            Kind::Show(shown, scalar) => {
                let value = self.value(shown)?;
                self.show(&value, *scalar)
            }
        }
    }

    fn conditional(
        &mut self,
        term: &'a Term,
        [condition, then, otherwise]: &'a [Term; 3],
    ) -> Eval<Value<'a>> {
        let holds = self.truth(condition, Polarity::Mixed)?;
        if let Num::Fixed(holds) = holds {
            return self.result(term, if holds == 0 { otherwise } else { then });
        }
        let fails = self.not(holds);
        let then = self.branch(holds, |machine| machine.result(term, then))?;
        let otherwise = self.branch(fails, |machine| machine.result(term, otherwise))?;
        self.visit(term.at);
        match (then, otherwise) {
            (Some(then), Some(otherwise)) => self.choose(holds, &then, &otherwise),
            (then, otherwise) => then.or(otherwise).ok_or(Stop::Undefined),
        }
    }

    pub(super) fn declare_locals(&mut self, locals: &'a [Local]) -> Eval<()> {
        for local in locals {
            match local {
                Local::Constrain(term) => {
                    let holds = self.truth(term, self.context.polarity)?;
                    self.visit(term.at);
                    self.require(holds, ("a local constraint fails", ""))?;
                }
                Local::Declare(slot, binder, definition) => {
                    let value = match definition {
                        Some(term) => {
                            let value = self.value(term)?;
                            self.admit(binder, value)?
                        }
                        None => self.free_local(binder)?,
                    };
                    self.stack[self.context.base + slot] = value;
                }
            }
        }
        Ok(())
    }

    /// Runs `work` on the function's body, with the arguments in their slots.
    pub(super) fn call<T>(
        &mut self,
        term: &'a Term,
        function: &'a Function,
        arguments: &'a [Term],
        work: impl FnOnce(&mut Self, &'a Function, &'a Term) -> Eval<T>,
    ) -> Eval<T> {
        let (frame, base, skims, mode) = (
            self.stack.len(),
            self.context.base,
            self.context.skims,
            self.context.mode,
        );
        let enter = || {
            for argument in arguments {
                let value = self.value(argument)?;
                self.stack.push(value);
            }
            self.visit(term.at);
            self.spend(function.slots / 4)?;
            self.stack.resize(frame + function.slots, Value::ZERO);
            self.context.base = frame;
            self.context.skims &= term.is_var;
            // The library relies on MiniZinc's semantics; only its result can make a rule crash.
            if function.signature.is_in_library && !function.signature.is_partial {
                self.context.mode = Mode::Model;
            }
            for (slot, parameter) in (frame..).zip(&function.parameters) {
                self.stack[slot] = self.admit(parameter, self.stack[slot].clone())?;
            }
            work(
                self,
                function,
                function.body.as_ref().expect("only a native has no body"),
            )
        };
        let result = { enter }();
        self.stack.truncate(frame);
        (self.context.base, self.context.skims, self.context.mode) = (base, skims, mode);
        if mode != Mode::Rule {
            return result;
        }
        let reason = self.last_undefined.1;
        for condition in std::mem::take(&mut self.context.conditions) {
            self.require(self.num(condition), reason)?;
        }
        match result {
            Err(Stop::Undefined) if function.signature.is_in_library => Err(self.undefined(reason)),
            result => result,
        }
    }

    /// The operations that do not simply evaluate their operands.
    fn operation(
        &mut self,
        term: &'a Term,
        native: Native,
        operands: &'a [Term],
    ) -> Eval<Value<'a>> {
        let same = self.context.polarity;
        let truth = match (native, operands) {
            (Native::Negation, [operand]) => {
                let truth = self.truth(operand, same.flipped())?;
                self.not(truth)
            }
            (Native::Conjunction, [left, right]) => {
                let left = self.truth(left, same)?;
                let right = self.truth_if(left, right, same)?;
                self.both(left, right)
            }
            (Native::Disjunction, [left, right]) => {
                let left = self.truth(left, same)?;
                let undecided = self.not(left);
                let right = self.truth_if(undecided, right, same)?;
                self.either(left, right)
            }
            (Native::Implication, [premise, conclusion])
            | (Native::ReverseImplication, [conclusion, premise]) => {
                let premise = self.truth(premise, same.flipped())?;
                let conclusion = self.truth_if(premise, conclusion, same)?;
                self.implies(premise, conclusion)
            }
            (Native::Forall | Native::Exists, [list]) => {
                self.quantify(list, native == Native::Exists)?
            }
            (Native::Sum | Native::Product | Native::Least | Native::Greatest, [list]) => {
                self.remembered_aggregate(term, native, list)?
            }
            (Native::Assert, [condition, message, rest @ ..]) => {
                self.assert(term, condition, message)?;
                return rest
                    .first()
                    .map_or(Ok(Num::TRUE.into()), |body| self.result(term, body));
            }
            (_, [left, right]) => {
                let values = [self.value(left)?, self.value(right)?];
                self.visit(term.at);
                return self.apply(native, &values);
            }
            _ => {
                let skims = self.context.skims;
                self.context.skims &= term.is_var;
                let values: Eval<Vec<Value>> =
                    operands.iter().map(|operand| self.value(operand)).collect();
                self.context.skims = skims;
                self.visit(term.at);
                return self.apply(native, &values?);
            }
        };
        Ok(truth.into())
    }

    fn remembered_aggregate(
        &mut self,
        term: &'a Term,
        native: Native,
        list: &'a Term,
    ) -> Eval<Num> {
        // The items of a global are already computed, so they add no conditions.
        let key = match list.kind {
            Kind::Global(id) => Some((native, id)),
            _ => None,
        };
        if let Some(&known) = key.and_then(|key| self.aggregates.get(&key)) {
            return Ok(known);
        }
        let value = match native {
            Native::Sum => self.total(list)?,
            _ => self.aggregate(term, native, list)?,
        };
        self.aggregates.extend(key.map(|key| (key, value)));
        Ok(value)
    }

    /// The truth of `term` where `guard` holds, and anything elsewhere.
    fn truth_if(&mut self, guard: Num, term: &'a Term, polarity: Polarity) -> Eval<Num> {
        Ok(self
            .branch(guard, |machine| machine.truth(term, polarity))?
            .unwrap_or(Num::FALSE))
    }
}
