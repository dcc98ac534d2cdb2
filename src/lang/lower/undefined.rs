//! Undefined values: conditions for the nearest Boolean context, or in a rule its crashes.

use super::machine::{Context, Eval, LABEL_STEPS, Machine, Mode, Reason, Stop};
use super::value::Num;
use crate::ir::{Check, Node};

impl<'a> Machine<'a> {
    /// That the current branch is taken.
    pub(super) fn path_condition(&mut self) -> Node {
        let Context {
            path,
            path_prefixes,
            ..
        } = &mut self.context;
        for &guard in &path[path_prefixes.len()..] {
            let before = path_prefixes.last().copied().unwrap_or(Node::TRUE);
            path_prefixes.push(self.graph.and([before, guard]));
        }
        path_prefixes.last().copied().unwrap_or(Node::TRUE)
    }

    /// Makes a rule crash unless `holds` on the current branch.
    pub(super) fn crash_unless(&mut self, holds: Node, why: impl FnOnce(&mut Self) -> String) {
        let taken = self.path_condition();
        let holds = self.graph.implies(taken, holds);
        if holds != Node::TRUE && self.recorded.insert(holds) {
            self.steps += LABEL_STEPS as u64;
            let place = self.program.place(self.at);
            let label = format!("{} ({place}){}", why(self), self.indices());
            self.soundness.push(Check { holds, label });
        }
    }

    pub(super) fn undefined(&mut self, reason: Reason<'a>) -> Stop {
        self.last_undefined = (self.at, reason);
        if self.context.mode == Mode::Rule {
            self.crash_unless(Node::FALSE, |_| reason.0.replace("{}", reason.1));
        }
        Stop::Undefined
    }

    /// The value being computed is defined only if `holds`.
    #[inline]
    pub(super) fn require(&mut self, holds: Num, reason: Reason<'a>) -> Eval<()> {
        match holds {
            Num::Fixed(0) => return Err(self.undefined(reason)),
            Num::Fixed(_) => {}
            Num::Open(node) if self.context.mode == Mode::Rule => {
                self.crash_unless(node, |_| reason.0.replace("{}", reason.1));
            }
            Num::Open(node) => {
                self.last_undefined = (self.at, reason);
                self.context.conditions.push(node);
            }
        }
        Ok(())
    }

    /// Runs `work`, and gives the condition for its result to be defined. `None` never is.
    #[inline]
    pub(super) fn catch<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<(Option<T>, Node)> {
        let mark = self.context.conditions.len();
        let result = work(self);
        match result {
            Ok(done) if self.context.conditions.len() == mark => Ok((Some(done), Node::TRUE)),
            Ok(done) => Ok((
                Some(done),
                self.graph.and(self.context.conditions.drain(mark..)),
            )),
            Err(stop) => {
                self.context.conditions.truncate(mark);
                match stop {
                    Stop::Undefined => Ok((None, Node::FALSE)),
                    failed => Err(failed),
                }
            }
        }
    }

    /// Runs `work` as a branch that is taken when `guard` holds. `None` if it has no value.
    #[inline]
    pub(super) fn branch<T>(
        &mut self,
        guard: Num,
        work: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<Option<T>> {
        let guard = match guard {
            Num::Fixed(0) => return Ok(None),
            Num::Fixed(_) => return work(self).map(Some),
            Num::Open(node) => node,
        };
        self.context.path.push(guard);
        let result = self.catch(work);
        self.context.path.pop();
        self.context.path_prefixes.truncate(self.context.path.len());
        let (done, defined) = result?;
        if defined != Node::TRUE && self.context.mode != Mode::Rule {
            self.context
                .conditions
                .push(self.graph.implies(guard, defined));
        }
        Ok(done)
    }
}
