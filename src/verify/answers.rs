//! Checks that what is said in each listed case is right.
//!
//! Invariant: a case counts only with a witness, or with evidence that is checked before the pass
//! ends; and an instance counts once, however often it is listed.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::context::Context;
use super::findings::{Findings, at, brief, counted};
use super::linear;
use crate::budget::Budget;
use crate::certificate::format::{Assertion, CASES, Case, Ground, Said};
use crate::certificate::{Lowering, Obligations, Optimum, instance_of};
use crate::error::{Error, Result};
use crate::ir::Ratio;
use crate::lang::ObjectiveClaim;
use crate::problem::Problem;
use crate::space::{Cursor, Instance};

/// How many cases have their dedicated evidence put into words.
const MAX_EXPLAINED: u64 = 5;

/// The state of a pass over cases that are claimed to be right.
struct Pass<'a> {
    context: &'a Context<'a>,
    lowering: Option<Lowering>,
    /// The latest refutation, and the cases so far that rest on it.
    owed: Option<(u32, Vec<Optimum>)>,
    cases: u64,
    bare: u64,
    explained: Vec<String>,
}

/// What came of an instance. If it is listed twice, the greater of the two stands.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Impossible,
    Answered,
    Bare,
    NotCertified(Box<str>),
}

/// `counts` are those that the claim states: of the cases, and of the bare ones.
pub fn check(
    context: &Context,
    candidate: Option<&str>,
    exhaustive: bool,
    counts: (u64, Option<u64>),
    findings: &mut Findings,
) -> Result<()> {
    let mut pass = Pass {
        context,
        lowering: None,
        owed: None,
        cases: 0,
        bare: 0,
        explained: Vec::new(),
    };
    let mut tally = BTreeMap::<Standing, u128>::new();
    let mut count = |standing| *tally.entry(standing).or_default() += 1;
    match exhaustive {
        true => pass.match_scope(&mut count)?,
        false => pass.read_list(counts.0)?.into_values().for_each(count),
    }
    pass.settle()?;
    require_count(pass.cases, counts.0)?;
    require_bare(context.problem, pass.bare, counts.1)?;

    let total: u128 = tally.values().sum();
    let [impossible, answered, bare] = [Standing::Impossible, Standing::Answered, Standing::Bare]
        .map(|standing| tally.remove(&standing).unwrap_or(0));
    let whose = candidate.map_or("the recorded answer".into(), |name| {
        format!("the answer recorded for {name}")
    });
    let (instances, right) = (counted(total, "instance"), impossible + answered + bare);
    let covered = match (right == total, exhaustive) {
        (true, true) => format!("every valid instance in scope ({instances})"),
        (true, false) => format!("the {instances} listed in {CASES}"),
        _ => format!("{right} of the {instances} listed in {CASES}"),
    };
    if right > 0 {
        let is_right = match context.problem.model.claim() {
            Some(claim) => format!("is valid and meets `{}`", claim.text()),
            None => "is right".into(),
        };
        findings.established.push(format!(
            "{whose} {is_right} on {covered}: {} with an answer, {impossible} without",
            answered + bare
        ));
    }
    if bare > 0 {
        let instances = counted(bare, "instance");
        findings.established.push(format!(
            "on {instances} it says only that there is an answer"
        ));
    }
    findings.established.append(&mut pass.explained);
    for (standing, count) in tally {
        if let Standing::NotCertified(why) = standing {
            findings
                .not_certified
                .push(format!("{}: {why}", counted(count, "instance")));
        }
    }
    findings.trusted.extend(
        candidate
            .into_iter()
            .flat_map(|name| context.really_said(name)),
    );
    Ok(())
}

/// Saying less is no way to be right: a bare "yes" counts only where the claim owns to it. Version 1
/// has no such count, and could record one only in a format that shows nothing of an answer.
fn require_bare(problem: &Problem, found: u64, claimed: Option<u64>) -> Result<()> {
    let mut formats = problem
        .format_names()
        .into_iter()
        .flat_map(|name| problem.format(Some(name)));
    let allowed = match formats
        .any(|format| format.shown_variables().is_empty() && !format.shows_objective())
    {
        true => claimed.unwrap_or(found),
        false => claimed.unwrap_or(0),
    };
    (found == allowed).then_some(()).ok_or_else(|| {
        Error::input(format!(
            "{CASES} records no more than a \"yes\" in {}, but the claim has {allowed} such",
            counted(found.into(), "case")
        ))
    })
}

impl Pass<'_> {
    /// By the digest of each instance's values, as Gainsay would write them.
    fn read_list(&mut self, count: u64) -> Result<FxHashMap<[u8; 32], Standing>> {
        let Context { problem, scope, .. } = *self.context;
        // Counting first names a dropped case as such, not as a formula that differs.
        let listed = self
            .context
            .cases()?
            .process_results(|cases| cases.count())?;
        require_count(listed as u64, count)?;
        let mut standings = FxHashMap::default();
        for case in self.context.cases()? {
            let case = case?;
            let instance = instance_of(problem, scope, &case.values);
            let instance =
                instance.map_err(|error| at(format_args!("{CASES}:{}", self.cases + 1), error))?;
            let standing = self.check(&instance, &case)?;
            let digest = Sha256::digest(problem.instance_json(&instance.fields())?.to_string());
            let known = standings
                .entry(digest.into())
                .or_insert(Standing::Impossible);
            *known = standing.max(known.clone());
        }
        Ok(standings)
    }

    /// The cases must be the scope's valid instances, in order.
    fn match_scope(&mut self, count: &mut dyn FnMut(Standing)) -> Result<()> {
        let (context, budget) = (self.context, self.context.options.budget);
        let mut cases = context.cases()?;
        for block in context.whole_scope()?.1 {
            let mut cursor = Cursor::new(&context.problem.model, block.clone(), budget)?;
            cursor.start_stretch(0..block.instance_count());
            while let Some(cells) = cursor.next(budget)? {
                let (block, cells) = (block.clone(), cells.to_vec());
                let instance = Instance { block, cells };
                let values = context.problem.instance_json(&instance.fields())?;
                let Some(case) = cases
                    .next()
                    .transpose()?
                    .filter(|case| case.values == values)
                else {
                    return Err(Error::input(format!(
                        "the scope is not covered: {CASES}:{} should be the instance {}",
                        self.cases + 1,
                        brief(&values)
                    )));
                };
                count(self.check(&instance, &case)?);
            }
        }
        match cases.next() {
            Some(_) => Err(Error::input(format!(
                "{CASES}:{}: this case is not in the scope",
                self.cases + 1
            ))),
            None => Ok(()),
        }
    }

    fn check(&mut self, instance: &Instance, case: &Case) -> Result<Standing> {
        let (context, budget) = (self.context, self.context.options.budget);
        budget.check()?;
        self.cases += 1;
        self.bare += u64::from(case.said.is_bare());
        let line = self.cases;
        let here = |error| at(format_args!("{CASES}:{line}"), error);
        let standing = match &case.said {
            Said::Impossible => Standing::Impossible,
            said if said.is_bare() => Standing::Bare,
            _ => Standing::Answered,
        };
        match &case.ground {
            Some(Ground::NotCertified(why)) => return Ok(Standing::NotCertified(why[..].into())),
            Some(Ground::Dedicated(evidence)) => {
                let reason = context
                    .judge(instance, &case.said, evidence)
                    .map_err(here)?;
                let wrong =
                    |why| here(Error::input(format!("the recorded answer is wrong: {why}")));
                let words = reason.map_err(wrong)?;
                if line <= MAX_EXPLAINED {
                    self.explained.push(format!("case {line}: {words}"));
                }
                return Ok(standing);
            }
            _ => {}
        }

        let is_covered = |lowering: &Lowering| lowering.covers(instance);
        if !self.lowering.as_ref().is_some_and(is_covered) {
            self.settle()?;
            self.lowering = Some(Lowering::new(&context.problem.model, instance, budget)?);
        }
        let lowering = self.lowering.as_mut().expect("it was just made");
        let key = match (context.problem.model.claim(), &case.said) {
            (Some(claim), Said::Possible(said)) => {
                check_claim(claim, lowering, instance, said, case, budget)
            }
            _ => check_witness(lowering, instance, case),
        };
        let key = key.map_err(here)?;
        match case.ground {
            Some(Ground::Refutation(number)) => {
                if self.owed.as_ref().is_some_and(|owed| owed.0 != number) {
                    self.settle()?;
                }
                let (_, rows) = self.owed.get_or_insert((number, Vec::new()));
                rows.push((instance.cells.clone(), key));
            }
            Some(Ground::Linear(number)) => {
                let due =
                    Obligations::new(&lowering.task, &instance.cells, case.witness.as_deref())?;
                linear::check(context, number, &due)?;
            }
            _ if key.is_some_and(|key| key.is_empty()) => {}
            _ => return Err(here(Error::input("this case needs a refutation"))),
        }
        Ok(standing)
    }

    fn settle(&mut self) -> Result<()> {
        let (Some((number, rows)), Some(lowering)) = (self.owed.take(), &self.lowering) else {
            return Ok(());
        };
        let cnf = lowering.some_row_is_beaten(&rows)?;
        self.context.check_refutation(number, &cnf)
    }
}

/// The key of a witness that bears out what is said; `None` when that is "impossible".
fn check_witness(
    lowering: &mut Lowering,
    instance: &Instance,
    case: &Case,
) -> Result<Option<Vec<i64>>> {
    lowering.require_sound(&instance.cells)?;
    let fault = match (&case.said, rank_witness(lowering, instance, case)?) {
        (Said::Impossible, None) => return Ok(None),
        (Said::Possible(said), Some(key)) if lowering.agrees(&lowering.pins(said)?) => {
            return Ok(Some(key));
        }
        (Said::Fault(_), _) => "a fault is no right answer",
        (_, Some(_)) => "the witness does not agree with the recorded answer",
        (_, None) => "the witness is missing",
    };
    Err(Error::input(fault))
}

/// The key of the witness, if the recorded answer is valid and meets the claim with that as `best`.
fn check_claim(
    claim: &ObjectiveClaim,
    lowering: &mut Lowering,
    instance: &Instance,
    said: &[Assertion],
    case: &Case,
    budget: Budget,
) -> Result<Option<Vec<i64>>> {
    lowering.require_sound(&instance.cells)?;
    let pins = lowering.pins(said)?;
    let own = (lowering.spelled_out(&pins)).or_else(|| case.completion.clone());
    let own = own.filter(|_| !case.said.is_bare());
    let own = own.ok_or_else(|| Error::input("the recorded answer is not whole"))?;
    (lowering.rank(&instance.cells, &own))
        .map_err(|fault| Error::input(format!("the recorded answer {fault}")))?;
    let got = lowering.objective().filter(|_| lowering.agrees(&pins));
    let got = got.ok_or_else(|| Error::input("what is recorded is not true of its answer"))?;
    let (key, best) = (rank_witness(lowering, instance, case)?.zip(case.objective))
        .ok_or_else(|| Error::input("the witness is missing"))?;
    match claim.holds(&instance.fields(), Ratio { got, best }, budget)? {
        true => Ok(Some(key)),
        false => Err(Error::input(format!(
            "the claim is false for got = {got} and best = {best}"
        ))),
    }
}

pub fn rank_witness(
    lowering: &mut Lowering,
    instance: &Instance,
    case: &Case,
) -> Result<Option<Vec<i64>>> {
    let Some(witness) = &case.witness else {
        return Ok(None);
    };
    let key = lowering.rank(&instance.cells, witness);
    let key = key.map_err(|fault| Error::input(format!("the witness {fault}")))?;
    if lowering.objective() != case.objective {
        let [found, stated] = [lowering.objective(), case.objective]
            .map(|value| value.map_or("none".into(), |value| value.to_string()));
        return Err(Error::input(format!(
            "the objective is stated as {stated}, but the witness has {found}"
        )));
    }
    Ok(Some(key))
}

pub fn require_count(listed: u64, claimed: u64) -> Result<()> {
    if listed == claimed && listed > 0 {
        return Ok(());
    }
    Err(Error::input(match claimed {
        0 => "the claim is about no instance at all".into(),
        _ => format!(
            "the claim is about {}, but {CASES} has {listed}",
            counted(claimed.into(), "instance")
        ),
    }))
}
