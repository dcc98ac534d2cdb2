//! Finds evidence for what no witness can show: SAT and the ILP take turns, ever longer ones.
//!
//! SAT goes first, since one refutation serves many instances. The ILP proves them one by one.

use std::io::Write;
use std::time::Duration;

use itertools::Itertools;

use super::writer::{Writer, excuse};
use crate::budget::Budget;
use crate::certificate::Obligations;
use crate::certificate::format::{Ground, PART, linear_file};
use crate::encode::cnf::Cnf;
use crate::engine::prove_linear;
use crate::error::{Decided, Error, Result};
use crate::linear::Step;
use crate::order::Order;

/// Each engine's work on one statement, round by round.
const TURNS: [Duration; 4] = [
    Duration::from_millis(200),
    Duration::from_secs(2),
    Duration::from_secs(12),
    PATIENCE,
];
pub const PATIENCE: Duration = Duration::from_secs(60);
/// SAT's turn is this many times shorter for each further statement than for the first.
const SHARING: u32 = 20;
/// SAT's only turn where dedicated evidence can stand in.
const SHORT_PATIENCE: Duration = Duration::from_secs(3);

/// Some statements, by number: the one formula that denies several, and each one's linear form.
pub struct Statements<'a> {
    pub count: usize,
    pub formula: &'a dyn Fn(&[usize]) -> Result<Cnf>,
    pub obligations: &'a dyn Fn(usize) -> Result<Obligations>,
}

pub struct Grounds<'a> {
    writer: &'a Writer<'a>,
    /// How many of each kind are stored.
    refutations: u32,
    linear: u32,
}

impl<'a> Grounds<'a> {
    pub fn new(writer: &'a Writer<'a>) -> Self {
        Self {
            writer,
            refutations: 0,
            linear: 0,
        }
    }

    /// A ground for each statement. With `briefly`, SAT alone has one short try.
    pub fn find(&mut self, statements: &Statements, briefly: bool) -> Result<Vec<Ground>> {
        let (budget, mut open) = (self.writer.budget, (0..statements.count).collect_vec());
        if briefly {
            let ground = self.refute(statements, &open, budget.within(SHORT_PATIENCE))?;
            return Ok(vec![ground; open.len()]);
        }
        let in_time = "neither SAT nor the ILP found a proof in time";
        let mut grounds = vec![Ground::NotCertified(in_time.into()); open.len()];
        let mut sat_refuses = false;
        for turn in TURNS {
            let shared = (turn + turn * open.len() as u32 / SHARING).min(PATIENCE);
            if !open.is_empty() && !sat_refuses {
                let slice = budget.within(shared);
                match self.refute(statements, &open, slice)? {
                    Ground::NotCertified(_) => sat_refuses = !slice.is_spent(),
                    ground => open
                        .drain(..)
                        .for_each(|index| grounds[index] = ground.clone()),
                }
            }
            // The statements that the ILP fails on may cost as much as SAT's turn, and no more.
            let mut wasted = Duration::ZERO;
            for &index in open.iter().take_while(|_| !budget.is_spent()) {
                let (start, slice) = (budget.work(), budget.within(turn));
                match (statements.obligations)(index).and_then(|due| self.prove(&due, slice)) {
                    Ok(ground) => grounds[index] = ground,
                    Err(error) => {
                        let missing = excuse(error)?;
                        if !slice.is_spent() {
                            grounds[index] = missing;
                        }
                        wasted += budget.work().saturating_sub(start);
                    }
                }
                if wasted >= shared {
                    break;
                }
            }
            open.retain(|&index| matches!(grounds[index], Ground::NotCertified(_)));
        }
        Ok(grounds)
    }

    fn refute(
        &mut self,
        statements: &Statements,
        open: &[usize],
        budget: Budget,
    ) -> Result<Ground> {
        let formula = || Ok(((statements.formula)(open)?, Vec::new()));
        let ground = self.writer.refute(self.refutations + 1, formula, budget)?;
        self.refutations += u32::from(matches!(ground, Ground::Refutation(_)));
        Ok(ground)
    }

    fn prove(&mut self, obligations: &Obligations, budget: Budget) -> Result<Ground> {
        let mut proofs = part_proofs(obligations, budget)?;
        proofs.order_by_key(|proof| proof.0);
        self.linear += 1;
        self.writer.store(&linear_file(self.linear), |out| {
            proofs.iter().try_for_each(|(part, steps)| {
                writeln!(out, "{PART}{part}")?;
                steps.iter().try_for_each(|step| writeln!(out, "{step}"))
            })
        })?;
        Ok(Ground::Linear(self.linear))
    }
}

/// Where one part will do, the parts share the time, so that a hard one cannot hide an easy one.
fn part_proofs(obligations: &Obligations, budget: Budget) -> Result<Vec<(usize, Vec<Step>)>> {
    let Obligations { parts, needed } = obligations;
    let (mut proofs, mut is_false) = (Vec::new(), true);
    for (place, part) in parts.iter().enumerate() {
        if proofs.len() == *needed {
            break;
        }
        let attempt = |budget| prove_linear(part, budget);
        let steps = match *needed < parts.len() {
            true => {
                attempt(budget.share(if place + 1 < parts.len() { 0.5 } else { 1.0 })).decided()?
            }
            false => Some(attempt(budget)?),
        };
        is_false &= steps.is_some();
        proofs.extend(steps.flatten().map(|steps| (place, steps)));
    }
    match proofs.len() == *needed {
        true => Ok(proofs),
        false if is_false => Err(Error::contradiction(
            "the linear rows have a solution where the verdict says that there is none",
        )),
        false => Err(budget.error()),
    }
}
