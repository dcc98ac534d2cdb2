//! Evaluates and lowers a claim about the objective. As in a rule, each undefined value on a
//! branch that is taken becomes a check.

use super::machine::{Eval, Lowered, Machine, Mode, Polarity, Slot};
use super::value::Num;
use crate::error::{Error, Result};
use crate::ir::{Check, Domain, Graph, Node, Ratio};
use crate::lang::program::Unit;

pub struct LoweredClaim {
    /// Its variables are `got` and `best`, in that order.
    pub graph: Graph,
    pub holds: Node,
    /// Where one of these fails, the claim is undefined and `holds` means nothing.
    pub defined: Vec<Check>,
}

impl<'a> Machine<'a> {
    /// `objectives` are the values of the program's last two globals.
    fn claim(&mut self, unit: &'a Unit, objectives: [Num; 2]) -> Eval<Node> {
        let first = self.globals.len() - objectives.len();
        for (slot, value) in self.globals[first..].iter_mut().zip(objectives) {
            *slot = Slot::Ready(value.into());
        }
        let truth = self.apart(Mode::Rule, unit.slots, |machine| {
            machine.truth(&unit.term, Polarity::Mixed)
        });
        truth.map(Self::flag)
    }

    pub fn decide_claim(&mut self, unit: &'a Unit, Ratio { got, best }: Ratio) -> Result<bool> {
        let holds = self.claim(unit, [got, best].map(Num::Fixed));
        let holds = self.conclude_bound(holds)?;
        match self.soundness.first() {
            None => Ok(holds == Node::TRUE),
            Some(check) => Err(Error::input(format!(
                "the claim is undefined for got = {got} and best = {best}: {}",
                check.label
            ))),
        }
    }

    pub fn lower_claim(
        &mut self,
        unit: &'a Unit,
        domains: [&Domain; 2],
    ) -> Result<Lowered<LoweredClaim>> {
        let objectives = domains.map(|domain| self.graph.var(domain.clone()));
        let objectives = objectives.map(|node| self.num(node));
        let lowered = self.claim(unit, objectives).and_then(|holds| {
            self.refuse_overflow()?;
            Ok(LoweredClaim {
                graph: std::mem::take(&mut self.graph),
                defined: std::mem::take(&mut self.soundness),
                holds,
            })
        });
        self.conclude(lowered)
    }
}
