//! Lowers a rule: every definition is evaluated, and whatever could go wrong becomes a check.

use super::machine::{Eval, Lowered, Machine, Mode, Slot};
use super::value::{Num, Set, Value};
use crate::error::Result;
use crate::ir::{IndexRange, Node, RuleShape};
use crate::lang::program::RuleOutline;

impl<'a> Machine<'a> {
    pub fn lower_rule(
        &mut self,
        outline: &RuleOutline,
        parameters: &[i64],
    ) -> Result<Lowered<RuleShape>> {
        self.first_rule_global = outline.first_global;
        for (&id, &value) in outline.parameters.iter().zip(parameters) {
            self.globals[id] = Slot::Ready(Num::Fixed(value).into());
        }
        let shape = self.rule_shape(outline);
        self.conclude(shape)
    }

    /// `None` when it is undefined, which has been recorded as a crash.
    fn rule_value(&mut self, id: usize) -> Eval<Option<Value<'a>>> {
        Ok(self.catch(|machine| machine.global(id))?.0)
    }

    fn rule_shape(&mut self, outline: &RuleOutline) -> Eval<RuleShape> {
        let own = outline.first_global..self.program.globals.len();
        let mut choices = Vec::new();
        for id in own.clone().filter(|&id| self.program.globals[id].is_free()) {
            choices.push(self.output(id)?);
        }
        if let Some(&(_, at, name)) = self.unbounded.first() {
            self.visit(at);
            return Err(self.error(format!("the choice `{name}` needs a finite domain")));
        }
        for id in own {
            self.rule_value(id)?;
        }
        let impossible = outline
            .impossible
            .map(|id| self.rule_value(id))
            .transpose()?
            .flatten();
        let impossible = self.number(&impossible.unwrap_or(Value::ZERO))?;
        let mut answer = Vec::new();
        for &(variable, definition) in &outline.answers {
            answer.extend(self.answer(variable, definition, impossible)?);
        }
        self.make_room(0)?;
        self.refuse_overflow()?;
        Ok(RuleShape {
            graph: std::mem::take(&mut self.graph),
            choices,
            soundness: std::mem::take(&mut self.soundness),
            impossible: Self::flag(impossible),
            answer,
        })
    }

    fn answer(&mut self, variable: usize, definition: usize, impossible: Num) -> Eval<Vec<Node>> {
        let (dims, universe) = self.layout(variable)?;
        let value = self.rule_value(definition)?;
        let binder = &self.program.globals[definition].binder;
        self.visit(binder.at);
        if let Some(value) = &value {
            self.match_dims(&dims, value.dims(), format_args!("`{}`", binder.name))?;
            if let Some(universe) = universe {
                self.require_within(value, universe, impossible, &binder.name)?;
            }
        }
        self.lay_out(value.as_ref(), &dims, universe)
    }

    /// An answer's cells cannot hold a member outside the universe, so one must not go unseen.
    fn require_within(
        &mut self,
        sets: &Value<'a>,
        universe: IndexRange,
        impossible: Num,
        name: &str,
    ) -> Eval<()> {
        self.apart(Mode::Rule, 0, |machine| {
            for set in sets.cells() {
                let fits = machine.subset(&*machine.as_set(&set)?, &Set::range(universe))?;
                let holds = machine.either(impossible, fits);
                machine.crash_unless(Self::flag(holds), |_| {
                    format!("`{name}` has a member outside the answer's universe")
                });
            }
            Ok(())
        })
    }
}
