//! Evidence that answers are right, or that one is wrong.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use super::writer::{Writer, excuse};
use crate::algorithms::{margins, moreblack, snake};
use crate::budget::Budget;
use crate::candidate::Reply;
use crate::certificate::dedicated::{Dedicated, grid, sums};
use crate::certificate::format::{CASES, Case, Claim, Ground, Run, Said};
use crate::certificate::{Lowering, Row, instance_of};
use crate::engine::{Goal, Oracle, Query};
use crate::error::{Error, Result};
use crate::ir::Pin;
use crate::problem::Problem;
use crate::space::{Instance, Scope};

/// How many cases share a refutation, and how many cells they may have in all.
const MAX_ROWS: usize = 2048;
const MAX_CELLS: usize = 1 << 17;
/// For one refutation, so that a hard one leaves time for the others.
const PATIENCE: Duration = Duration::from_secs(60);
/// The same where dedicated evidence can stand in.
const SHORT_PATIENCE: Duration = Duration::from_secs(3);

/// A certificate that every added answer is right.
pub struct Answers<'a> {
    writer: &'a Writer<'a>,
    scope: Option<&'a Scope<'a>>,
    exhaustive: bool,
    dedicated: Option<Dedicated>,
    shape: Option<(Lowering, Oracle)>,
    /// The cases since the last refutation, and the rows of those that need the next.
    waiting: Vec<(Case, Option<Instance>)>,
    rows: Vec<Row>,
    out: BufWriter<File>,
    refutations: u32,
    cases: u64,
    not_certified: u64,
}

impl<'a> Answers<'a> {
    /// With `exhaustive`, the scope's valid instances must be added block by block, in order.
    pub fn new(
        writer: &'a Writer<'a>,
        scope: Option<&'a Scope<'a>>,
        exhaustive: bool,
    ) -> Result<Self> {
        Ok(Self {
            out: writer.stream(CASES)?,
            dedicated: Dedicated::of(writer.problem),
            writer,
            scope,
            exhaustive,
            shape: None,
            waiting: Vec::new(),
            rows: Vec::new(),
            refutations: 0,
            cases: 0,
            not_certified: 0,
        })
    }

    pub fn add(&mut self, instance: &Instance, reply: Reply, prefer_dedicated: bool) -> Result<()> {
        if self.writer.budget.is_interrupted() {
            return Err(self.writer.budget.error());
        }
        let mut case = bare_case(self.writer, instance, said(self.writer.problem, reply))?;
        let mut owing = None;
        if prefer_dedicated {
            case.ground = dedicated_ground(self.dedicated, instance, &case.said, true)?;
        }
        if case.ground.is_none() {
            // The checker has only the values, and must arrive at the same block.
            let instance = match self.exhaustive {
                true => instance.clone(),
                false => instance_of(self.writer.problem, self.scope, &case.values)?,
            };
            match self.add_witness(&instance, &mut case) {
                Ok(Some(key)) if key.is_empty() => {}
                Ok(key) => {
                    self.rows.push((instance.cells.clone(), key));
                    owing = Some(instance);
                }
                Err(error) => {
                    case.ground = Some(self.stand_in(&instance, &case, excuse(error)?)?)
                }
            }
        }
        self.waiting.push((case, owing));
        let cells = self.rows.len() * instance.cells.len();
        if self.rows.is_empty() || self.rows.len() >= MAX_ROWS || cells >= MAX_CELLS {
            self.flush()?;
        }
        Ok(())
    }

    /// The witness's key; `None` when it is said that there is no answer.
    fn add_witness(&mut self, instance: &Instance, case: &mut Case) -> Result<Option<Vec<i64>>> {
        if !self
            .shape
            .as_ref()
            .is_some_and(|shape| shape.0.covers(instance))
        {
            self.flush()?;
            self.writer.budget.check()?;
            let lowering = Lowering::new(&self.writer.problem.model, instance, self.writer.budget)?;
            let oracle = Oracle::new(lowering.task.clone(), false);
            self.shape = Some((lowering, oracle));
        }
        let (lowering, oracle) = self.shape.as_mut().expect("it was just made");
        let Said::Possible(assertions) = &case.said else {
            return Ok(None);
        };
        let pins = lowering.pins(assertions)?;
        case.witness = match lowering.spelled_out(&pins) {
            None => best(oracle, instance, &pins, self.writer.budget.within(PATIENCE))?,
            spelled => spelled,
        };
        let witness = case.witness.as_ref();
        let key = witness.and_then(|witness| lowering.rank(&instance.cells, witness).ok());
        let key = key.filter(|_| lowering.agrees(&pins));
        case.objective = lowering.objective();
        key.map(Some).ok_or_else(|| disagreement(true))
    }

    fn stand_in(&self, instance: &Instance, case: &Case, missing: Ground) -> Result<Ground> {
        Ok(dedicated_ground(self.dedicated, instance, &case.said, true)?.unwrap_or(missing))
    }

    fn flush(&mut self) -> Result<()> {
        let mut ground = None;
        if let (Some((lowering, _)), [_, ..]) = (&self.shape, &self.rows[..]) {
            let budget = self.writer.budget.within(patience(self.dedicated));
            let formula = || Ok((lowering.some_row_is_beaten(&self.rows)?, Vec::new()));
            ground = Some(self.writer.refute(self.refutations + 1, formula, budget)?);
            self.refutations += u32::from(matches!(ground, Some(Ground::Refutation(_))));
            self.rows.clear();
        }
        for (mut case, owing) in std::mem::take(&mut self.waiting) {
            if let Some((instance, ground)) = owing.zip(ground.clone()) {
                case.ground = Some(match ground {
                    Ground::NotCertified(_) => self.stand_in(&instance, &case, ground)?,
                    refutation => refutation,
                });
            }
            self.cases += 1;
            self.not_certified += u64::from(matches!(case.ground, Some(Ground::NotCertified(_))));
            write_case(&mut self.out, case).map_err(|error| self.writer.failed(error))?;
        }
        Ok(())
    }

    /// How many cases are not certified.
    pub fn finish(mut self, candidate: Option<&str>) -> Result<u64> {
        self.flush()?;
        self.out
            .flush()
            .map_err(|error| self.writer.failed(error))?;
        let claim = Claim::Answers {
            candidate: candidate.map(String::from),
            exhaustive: self.exhaustive,
            cases: self.cases,
        };
        self.writer.finish(self.scope, claim)?;
        Ok(self.not_certified)
    }
}

impl Writer<'_> {
    /// Certifies that `said` is wrong. Returns 1 if that comes without evidence, else 0.
    pub fn counterexample(
        &self,
        scope: Option<&Scope>,
        instance: &Instance,
        said: Said,
        candidate: Option<&str>,
        run: Option<Run>,
    ) -> Result<u64> {
        let mut case = bare_case(self, instance, said)?;
        if !matches!(case.said, Said::Fault(_)) {
            let dedicated = Dedicated::of(self.problem);
            case.ground = dedicated_ground(dedicated, instance, &case.said, false)?;
            if case.ground.is_none() {
                let exposed = self.expose(&mut case);
                case.ground = exposed.or_else(|error| excuse(error).map(Some))?;
            }
        }
        let not_certified = matches!(case.ground, Some(Ground::NotCertified(_)));
        self.store(CASES, |out| write_case(out, case))?;
        let candidate = candidate.map(String::from);
        self.finish(scope, Claim::Counterexample { candidate, run })?;
        Ok(not_certified.into())
    }

    /// Adds a best answer where that is needed, and refutes a claim that leaves variables open.
    fn expose(&self, case: &mut Case) -> Result<Option<Ground>> {
        let instance = instance_of(self.problem, None, &case.values)?;
        let mut lowering = Lowering::new(&self.problem.model, &instance, self.budget)?;
        let pins = match &case.said {
            Said::Possible(assertions) => Some(lowering.pins(assertions)?),
            _ => None,
        };
        let own = pins.as_ref().and_then(|pins| lowering.spelled_out(pins));
        let own = own.map(|answer| lowering.rank(&instance.cells, &answer));
        if own.as_ref().is_some_and(|own| {
            own.is_err() || !lowering.agrees(pins.as_deref().unwrap_or_default())
        }) {
            return Ok(None);
        }
        let mut oracle = Oracle::new(lowering.task.clone(), false);
        case.witness = best(&mut oracle, &instance, &[], self.budget)?;
        let witness = case.witness.as_ref();
        let key = witness.and_then(|witness| lowering.rank(&instance.cells, witness).ok());
        case.objective = key.as_ref().and(lowering.objective());
        match (pins, own, key) {
            (None, _, Some(_)) => Ok(None),
            (_, Some(Ok(own)), Some(key)) if key < own => Ok(None),
            (Some(pins), None, key) => {
                let formula = || {
                    Ok((
                        lowering.some_answer_agrees(&pins, key.as_deref())?,
                        Vec::new(),
                    ))
                };
                self.refute(1, formula, self.budget.within(PATIENCE))
                    .map(Some)
            }
            _ => Err(disagreement(false)),
        }
    }
}

/// Whether the problem has a checker of its own, and that finds each reply right. It lowers nothing.
pub fn is_plainly_right(problem: &Problem, cases: &[(Instance, Reply)]) -> bool {
    let dedicated = Dedicated::of(problem);
    cases.iter().all(|(instance, reply)| {
        let said = said(problem, reply.clone());
        matches!(
            dedicated_ground(dedicated, instance, &said, true),
            Ok(Some(_))
        )
    })
}

pub(super) fn said(problem: &Problem, reply: Reply) -> Said {
    match reply {
        Reply::Impossible => Said::Impossible,
        Reply::Answer(cells) => Said::answer(cells),
        Reply::Claim(statements) => Said::statements(&problem.model, statements),
        Reply::Fault(kind, why) => Said::Fault(format!("{}: {why}", kind.name())),
    }
}

fn patience(dedicated: Option<Dedicated>) -> Duration {
    dedicated.map_or(PATIENCE, |_| SHORT_PATIENCE)
}

fn bare_case(writer: &Writer, instance: &Instance, said: Said) -> Result<Case> {
    Ok(Case {
        values: writer.problem.instance_json(&instance.fields())?,
        said,
        witness: None,
        objective: None,
        ground: None,
    })
}

/// A witness is left out where the checker would not look at it.
fn write_case(out: &mut impl Write, mut case: Case) -> std::io::Result<()> {
    if matches!(
        case.ground,
        Some(Ground::Dedicated(_) | Ground::NotCertified(_))
    ) {
        (case.witness, case.objective) = (None, None);
    }
    serde_json::to_writer(&mut *out, &case)?;
    writeln!(out)
}

fn best(
    oracle: &mut Oracle,
    instance: &Instance,
    pins: &[Pin],
    budget: Budget,
) -> Result<Option<Vec<i64>>> {
    let query = Query {
        instance: &instance.cells,
        pins,
        goal: Goal::Best,
    };
    Ok(oracle.ask(&query, budget)?.answer.map(|answer| answer.vars))
}

fn disagreement(judged_right: bool) -> Error {
    let verdict = if judged_right { "right" } else { "wrong" };
    Error::contradiction(format!(
        "an answer was judged {verdict}, but the evidence for its certificate says otherwise"
    ))
}

/// `None` when the problem has no checker of its own, or that cannot judge what is said.
fn dedicated_ground(
    dedicated: Option<Dedicated>,
    instance: &Instance,
    said: &Said,
    right: bool,
) -> Result<Option<Ground>> {
    let Some(dedicated) = dedicated else {
        return Ok(None);
    };
    let fields = instance.fields();
    let evidence: Value = match dedicated {
        Dedicated::Margins => json!(margins::evidence::produce(
            &sums(&fields[1]),
            &sums(&fields[2])
        )),
        Dedicated::Snake => json!(snake::evidence::produce(&grid(&fields[1]))),
        Dedicated::MoreBlack => {
            let board = grid(&fields[2]);
            let black = moreblack::color(&board).to_bytes();
            let black = black.iter().positions(|&cell| cell == 1).collect_vec();
            json!({"black": black, "connected": moreblack::evidence::produce(&board)})
        }
    };
    match dedicated.judge(&fields, said, &evidence) {
        Ok(finding) if finding.is_ok() == right => Ok(Some(Ground::Dedicated(evidence))),
        Ok(_) => Err(disagreement(right)),
        Err(_) => Ok(None),
    }
}
