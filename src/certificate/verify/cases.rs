//! Checks the listed cases: that what is said in each is right, or in a counterexample wrong.

use std::collections::BTreeMap;
use std::io::BufRead;

use itertools::Itertools;

use super::{Context, Findings, at, brief};
use crate::certificate::dedicated::{Dedicated, Finding, counted};
use crate::certificate::folder::unreadable;
use crate::certificate::format::{CASES, Case, Ground, RULE, Run, Said};
use crate::certificate::{Lowering, Row, RuleUnderTest, instance_of};
use crate::error::{Error, Result};
use crate::space::{Cursor, Instance};

/// How many cases have their dedicated evidence put into words.
const MAX_EXPLAINED: u64 = 5;

/// The state of a pass over cases that are claimed to be right.
struct Pass<'a> {
    context: &'a Context<'a>,
    dedicated: Option<Dedicated>,
    lowering: Option<Lowering>,
    /// The latest refutation, and the cases so far that rest on it.
    owed: Option<(u32, Vec<Row>)>,
    cases: u64,
    impossible: u64,
    explained: Vec<String>,
    not_certified: BTreeMap<String, u64>,
}

impl Context<'_> {
    fn cases(&self) -> Result<impl Iterator<Item = Result<Case>>> {
        let lines = self.open(CASES)?.lines().zip(1..);
        Ok(lines.map(|(line, number): (_, u64)| {
            let line = line.map_err(|error| unreadable(CASES, error))?;
            serde_json::from_str(&line).map_err(|error| {
                Error::input(format!(
                    "{CASES}:{number}: the line is cut short or malformed: {error}"
                ))
            })
        }))
    }

    pub(super) fn check_answers(
        &self,
        candidate: Option<&str>,
        exhaustive: bool,
        count: u64,
        findings: &mut Findings,
    ) -> Result<()> {
        let mut pass = Pass {
            context: self,
            dedicated: Dedicated::of(self.problem),
            lowering: None,
            owed: None,
            cases: 0,
            impossible: 0,
            explained: Vec::new(),
            not_certified: BTreeMap::new(),
        };
        let mut cases = self.cases()?;
        if exhaustive {
            self.match_scope(&mut cases, &mut pass)?;
        } else {
            // Counting first names a dropped case as such, not as a formula that differs.
            let listed = self
                .cases()?
                .process_results(|cases| cases.count() as u64)?;
            require_count(listed, count)?;
            for case in cases {
                let case = case?;
                let instance = instance_of(self.problem, self.scope, &case.values);
                let place = format_args!("{CASES}:{}", pass.cases + 1);
                pass.check(&instance.map_err(|error| at(place, error))?, &case)?;
            }
        }
        pass.settle()?;
        require_count(pass.cases, count)?;

        let open: u64 = pass.not_certified.values().sum();
        let whose = candidate.map_or("the recorded answer".into(), |name| {
            format!("the answer recorded for {name}")
        });
        let (instances, impossible) = (counted(count.into(), "instance"), pass.impossible);
        let covered = match (open, exhaustive) {
            (0, true) => format!("every valid instance in scope ({instances})"),
            (0, false) => format!("the {instances} listed in {CASES}"),
            _ => format!("{} of the {instances} listed in {CASES}", count - open),
        };
        if open < count {
            findings.established.push(format!(
                "{whose} is right on {covered}: {} with an answer, {impossible} without",
                count - open - impossible
            ));
        }
        findings.established.append(&mut pass.explained);
        let unproved = pass.not_certified.iter();
        findings.not_certified.extend(
            unproved.map(|(why, &count)| format!("{}: {why}", counted(count.into(), "instance"))),
        );
        findings.trusted.extend(candidate.map(really_said));
        Ok(())
    }

    /// The cases must be the scope's valid instances, in order.
    fn match_scope(
        &self,
        cases: &mut impl Iterator<Item = Result<Case>>,
        pass: &mut Pass,
    ) -> Result<()> {
        for block in self.whole_scope()?.1 {
            let mut cursor = Cursor::new(&self.problem.model, block.clone(), self.budget)?;
            cursor.start_stretch(0..block.size());
            while let Some(cells) = cursor.next(self.budget)? {
                let (block, cells) = (block.clone(), cells.to_vec());
                let instance = Instance { block, cells };
                let values = self.problem.instance_json(&instance.fields())?;
                let Some(case) = cases
                    .next()
                    .transpose()?
                    .filter(|case| case.values == values)
                else {
                    return Err(Error::input(format!(
                        "the scope is not covered: {CASES}:{} should be the instance {}",
                        pass.cases + 1,
                        brief(&values)
                    )));
                };
                pass.check(&instance, &case)?;
            }
        }
        match cases.next() {
            Some(_) => Err(Error::input(format!(
                "{CASES}:{}: this case is not in the scope",
                pass.cases + 1
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn check_counterexample(
        &self,
        candidate: Option<&str>,
        run: Option<&Run>,
        findings: &mut Findings,
    ) -> Result<()> {
        let cases: Vec<Case> = self.cases()?.take(2).try_collect()?;
        require_count(cases.len() as u64, 1)?;
        let (case, model) = (&cases[0], &self.problem.model);
        let instance = self.instance_in_scope(&case.values)?;
        if let Some(Run {
            parameters,
            choices,
        }) = run
        {
            let rule = &self.rule(candidate.unwrap_or_default(), parameters)?;
            findings
                .trusted
                .push(format!("that {RULE} states the algorithm you mean"));
            let subject = RuleUnderTest {
                model,
                rule,
                parameters,
            };
            match (subject.alone(&instance)?.run(choices)?, &case.said) {
                (Said::Fault(_), Said::Fault(_)) => {}
                (said, recorded) if said == *recorded => {}
                _ => return Err(Error::input("the rule does not give the recorded answer")),
            }
        } else {
            findings.trusted.extend(candidate.map(really_said));
        }
        let (name, values) = (candidate.unwrap_or("the output"), brief(&case.values));
        match self
            .why_wrong(&instance, case)
            .map_err(|error| at(CASES, error))?
        {
            Ok(why) => findings.established.push(format!(
                "{name} is wrong on the valid instance {values}: {why}"
            )),
            Err(why) => findings
                .not_certified
                .push(format!("that {name} is wrong on {values}: {why}")),
        }
        Ok(())
    }

    /// The instance, in a block of its own.
    pub(super) fn instance_in_scope(&self, values: &serde_json::Value) -> Result<Instance> {
        let fields = self.problem.instance_from_json(values)?;
        match self.scope.map(|scope| scope.locate(&fields)).transpose()? {
            Some(None) => Err(Error::input(format!(
                "{} is not in the scope",
                brief(values)
            ))),
            _ => Ok(Instance::alone(&self.problem.model, &fields)),
        }
    }

    /// The inner error is why that is not certified.
    fn why_wrong(&self, instance: &Instance, case: &Case) -> Result<Finding> {
        let is_right = || Error::input("nothing shows the recorded answer to be wrong");
        let assertions = match (&case.said, &case.ground) {
            (Said::Fault(fault), _) => {
                return Ok(Ok(format!("it is recorded as failing ({fault})")));
            }
            (_, Some(Ground::NotCertified(why))) => return Ok(Err(why.clone())),
            (_, Some(Ground::Dedicated(evidence))) => {
                let finding = judge(Dedicated::of(self.problem), instance, &case.said, evidence)?;
                return finding.err().map(Ok).ok_or_else(is_right);
            }
            (Said::Impossible, _) => None,
            (Said::Possible(assertions), _) => Some(assertions),
        };
        let mut lowering = Lowering::new(&self.problem.model, instance, self.budget)?;
        lowering.require_sound(&instance.cells)?;
        let rival = rank_witness(&mut lowering, instance, case)?;
        let Some(assertions) = assertions else {
            rival.ok_or_else(is_right)?;
            return Ok(Ok("it says impossible, but the witness is an answer".into()));
        };
        let pins = lowering.pins(assertions)?;
        if let Some(Ground::Refutation(number)) = case.ground {
            self.check_refutation(
                number,
                &lowering.some_answer_agrees(&pins, rival.as_deref())?,
            )?;
            return Ok(Ok(match rival {
                Some(_) => "no answer that agrees with it is as good as the witness".into(),
                None => "no answer agrees with it".into(),
            }));
        }
        let answer = lowering.spelled_out(&pins).ok_or_else(is_right)?;
        Ok(Ok(match lowering.rank(&instance.cells, &answer) {
            Err(fault) => format!("its answer {fault}"),
            Ok(_) if !lowering.agrees(&pins) => "what it says is not true of its answer".into(),
            Ok(key) if rival.is_none_or(|rival| rival >= key) => return Err(is_right()),
            Ok(_) => match lowering.objective().zip(case.objective) {
                Some((got, better)) if got != better => {
                    format!("its objective is {got}, and the witness reaches {better}")
                }
                _ => "the witness comes earlier in the tie-break".into(),
            },
        }))
    }
}

impl Pass<'_> {
    fn check(&mut self, instance: &Instance, case: &Case) -> Result<()> {
        self.context.budget.check()?;
        self.cases += 1;
        let line = self.cases;
        let here = |error| at(format_args!("{CASES}:{line}"), error);
        if let Some(Ground::NotCertified(why)) = &case.ground {
            *self.not_certified.entry(why.clone()).or_default() += 1;
            return Ok(());
        }
        self.impossible += u64::from(case.said == Said::Impossible);
        if let Some(Ground::Dedicated(evidence)) = &case.ground {
            let finding = judge(self.dedicated, instance, &case.said, evidence).map_err(here)?;
            let wrong = |why| here(Error::input(format!("the recorded answer is wrong: {why}")));
            let words = finding.map_err(wrong)?;
            if line <= MAX_EXPLAINED {
                self.explained.push(format!("case {line}: {words}"));
            }
            return Ok(());
        }

        let is_covered = |lowering: &Lowering| lowering.covers(instance);
        if !self.lowering.as_ref().is_some_and(is_covered) {
            self.settle()?;
            self.lowering = Some(Lowering::new(
                &self.context.problem.model,
                instance,
                self.context.budget,
            )?);
        }
        let lowering = self.lowering.as_mut().expect("it was just made");
        let key = check_witness(lowering, instance, case).map_err(here)?;
        match case.ground {
            Some(Ground::Refutation(number)) => {
                if self.owed.as_ref().is_some_and(|owed| owed.0 != number) {
                    self.settle()?;
                }
                let (_, rows) = self.owed.get_or_insert((number, Vec::new()));
                rows.push((instance.cells.clone(), key));
                Ok(())
            }
            _ if key.is_some_and(|key| key.is_empty()) => Ok(()),
            _ => Err(here(Error::input("this case needs a refutation"))),
        }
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

fn rank_witness(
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

fn judge(
    dedicated: Option<Dedicated>,
    instance: &Instance,
    said: &Said,
    evidence: &serde_json::Value,
) -> Result<Finding> {
    let foreign =
        || Error::input("the evidence is for a built-in model, and the stored model differs");
    let judged = dedicated
        .ok_or_else(foreign)?
        .judge(&instance.fields(), said, evidence);
    judged.map_err(|why| Error::input(format!("the evidence does not hold: {why}")))
}

fn require_count(listed: u64, claimed: u64) -> Result<()> {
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

fn really_said(candidate: &str) -> String {
    format!("that {candidate} really gave what {CASES} records")
}
