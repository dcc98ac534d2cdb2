//! The inner loop: one thread puts cases to a candidate, has the replies judged, and counts them.
//!
//! Every reply in Gainsay is judged here. Each case that is handed in ends up in a count, unless
//! the tally says `unfinished` or an earlier case has failed.

use std::time::Duration;

use itertools::Itertools;

use super::failure::Failure;
use super::source::Allowance;
use super::tally::Tally;
use crate::budget::Budget;
use crate::candidate::{Attempt, Care, Choices, FailingCall, Kind, Reply, Response, Runner, Setup};
use crate::error::{Cause, Error, Result};
use crate::judge::{Deciders, Judge, Judgement, Ruling};
use crate::problem::{Problem, Statement};
use crate::space::Case;

/// Cases share one look at the clock, up to so many, while together they take less than this.
const MAX_STRIDE: usize = 256;
const CHEAP_STRIDE: Duration = Duration::from_micros(500);
const MAX_SPARE_CELLS: usize = 256;
const MAX_QUOTED_CELLS: usize = 10_000;
/// The most bytes of a program's output that are kept.
const MAX_SHOWN: usize = 1 << 20;

/// How some cases are to be tried.
#[derive(Clone, Copy)]
pub struct Terms {
    pub care: Care,
    /// A candidate is not run past its first failure.
    pub stops: bool,
    /// An instance that is too large to lower is an error, since the user asked for it.
    pub is_strict: bool,
    /// Each instance's ratio goes into the tally, for the source to hear.
    pub keeps_ratios: bool,
    pub allowance: Allowance,
    pub budget: Budget,
}

/// One candidate on one list of cases.
pub(super) struct Trial<'t> {
    pub setup: Setup<'t>,
    pub runner: &'t mut dyn Runner,
    pub judge: &'t mut dyn Judge,
    pub cases: &'t [Case<'t>],
    pub terms: Terms,
    pub tally: &'t mut Tally,
    pub unjudged: Vec<(usize, Reply)>,
}

impl Trial<'_> {
    pub fn run(&mut self, packs: bool) -> Result<()> {
        let Terms {
            budget, allowance, ..
        } = self.terms;
        // The responses in hand are those to the cases from `first` on.
        let (mut responses, mut first) = (Vec::new(), 0);
        let (mut next, mut stride) = (0, 1);
        let (started, own_time) = (budget.work(), self.tally.time);
        while next < self.cases.len() && !self.is_stopped() {
            if budget.is_spent() {
                self.tally.gaps.unfinished = true;
                break;
            }
            let (before, end) = (budget.work(), self.cases.len().min(next + stride));
            let spent = before.saturating_sub(started);
            if next == first + responses.len() {
                if spent > allowance.unit
                    || (packs && next > 0 && self.terms.care == Care::Together)
                {
                    self.tally.gaps.skipped += (self.cases.len() - next) as u64;
                    break;
                }
                first = next;
                self.discard(&mut responses);
                let end = if packs { self.cases.len() } else { end };
                self.respond(next..end, &mut responses)?;
                if responses.is_empty() {
                    (first, next, stride) = (next + 1, next + 1, 1);
                    continue;
                }
            }
            // A run that has been paid for is judged for as long again, and its faults always.
            let is_late = spent.saturating_sub(self.tally.time - own_time) > allowance.unit;
            let (limit, start) = (budget.within(allowance.instance), next);
            let end = end.min(first + responses.len());
            (self.judge).foresee(&self.cases[next..end], &responses[next - first..]);
            while next < end && !self.is_stopped() {
                let response = &responses[next - first];
                if is_late && !response.is_fault() {
                    self.tally.gaps.skipped += 1;
                } else {
                    let located = |error| locate(self.setup.problem, error, self.cases[next]);
                    let mut attempt = 0;
                    match self
                        .assess(next, response, limit, &mut attempt)
                        .map_err(located)?
                    {
                        Judgement::Ruled(ruling) => {
                            self.record(next, response, attempt, &ruling)?
                        }
                        // A stride shares one limit. A case that ran into it gets its own.
                        Judgement::Unknown(_) if next > start && limit.is_spent() => break,
                        Judgement::Unknown(why) => {
                            self.unjudged
                                .push((next, response.attempts[attempt].reply.clone()));
                            self.leave_out(next, why, limit)?
                        }
                    }
                }
                next += 1;
            }
            stride = match budget.work().saturating_sub(before) {
                took if took < CHEAP_STRIDE / 4 => MAX_STRIDE.min(4 * stride),
                took if took < CHEAP_STRIDE => stride,
                _ => 1,
            };
        }
        self.discard(&mut responses);
        Ok(())
    }

    /// Hands the answers' memory back, since allocating it anew is a twentieth of a sweep.
    fn discard(&mut self, responses: &mut Vec<Response>) {
        if let Some(spares) = self.runner.spares() {
            for response in responses
                .iter_mut()
                .take(MAX_STRIDE.saturating_sub(spares.len()))
            {
                if let [
                    Attempt {
                        reply: Reply::Answer(cells),
                        ..
                    },
                ] = &mut response.attempts[..]
                    && cells.capacity() <= MAX_SPARE_CELLS
                {
                    spares.push(std::mem::take(cells));
                }
            }
        }
        responses.clear();
    }

    #[inline]
    fn is_stopped(&self) -> bool {
        self.tally.gaps.unfinished || (self.terms.stops && self.tally.failures > 0)
    }

    /// Gets responses to the first of these cases, or else counts that case as left out.
    fn respond(
        &mut self,
        part: std::ops::Range<usize>,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        let (budget, index) = (self.terms.budget, part.start);
        let (before, limit) = (budget.work(), budget.within(self.terms.allowance.instance));
        let ended = (self.runner).respond(&self.cases[part], self.terms.care, limit, responses);
        let took = budget.work().saturating_sub(before);
        self.tally.time += took;
        // A run that we packed is no input that a judge would give.
        if let Some(run) = responses.first().and_then(|response| response.run.as_ref())
            && (run.cases.len() == 1 || self.terms.care == Care::Together)
            && self
                .tally
                .finds
                .slowest
                .as_ref()
                .is_none_or(|slowest| slowest.0 < run.time)
        {
            let shape = run.cases[0].block.describe(&self.setup.problem.model);
            self.tally.finds.slowest = Some((run.time, shape));
        }
        match ended {
            // The case at fault comes first in the next call.
            Err(_) if !responses.is_empty() => Ok(()),
            Err(error) => {
                if self.setup.settings.budget.is_spent() {
                    self.tally.gaps.cut_off = took;
                }
                self.leave_out(index, error, limit)
            }
            Ok(()) => Ok(()),
        }
    }

    /// Counts a case that met a limit. Any other error is passed on.
    fn leave_out(&mut self, index: usize, why: Error, limit: Budget) -> Result<()> {
        let gaps = &mut self.tally.gaps;
        match why {
            error if !error.is_limit() || (error.is_too_large() && self.terms.is_strict) => {
                return Err(locate(self.setup.problem, error, self.cases[index]));
            }
            _ if self.terms.budget.is_spent() => gaps.unfinished = true,
            why => {
                gaps.undecided += 1;
                gaps.refused |= !why.is_too_large() && !limit.is_spent();
                (gaps.limit).get_or_insert_with(|| why.size_as_undecided().to_string());
            }
        }
        Ok(())
    }

    /// The judgement on a response. It sets `about` to the attempt that this is about: the first
    /// that fails or, where ratios are the question, the worst.
    #[inline(always)]
    fn assess(
        &mut self,
        index: usize,
        response: &Response,
        limit: Budget,
        about: &mut usize,
    ) -> Result<Judgement> {
        match &response.attempts[..] {
            [only] if response.choices == Choices::All && self.terms.care != Care::Ratio => {
                self.judge.judge(self.cases, index, &only.reply, limit)
            }
            _ => self.assess_attempts(index, response, limit).map(|found| {
                *about = found.1;
                found.0
            }),
        }
    }

    #[inline(never)]
    fn assess_attempts(
        &mut self,
        index: usize,
        response: &Response,
        limit: Budget,
    ) -> Result<(Judgement, usize)> {
        let mut worst: Option<(Ruling, usize)> = None;
        for (place, attempt) in response.attempts.iter().enumerate() {
            let mut ruling = match self.judge.judge(self.cases, index, &attempt.reply, limit)? {
                Judgement::Ruled(ruling) => ruling,
                unknown => return Ok((unknown, place)),
            };
            if self.terms.care == Care::Ratio && ruling.failure.is_some_and(Kind::is_valid_answer) {
                if ruling.ratio.is_none() {
                    return Ok((Judgement::Unknown(limit.error()), place));
                }
                ruling.failure = None;
            }
            let ratios = worst.and_then(|worst| ruling.ratio.zip(worst.0.ratio));
            if ruling.failure.is_some() || ratios.is_none_or(|(own, old)| own.is_worse_than(old)) {
                worst = Some((ruling, place));
            }
            if ruling.failure.is_some() {
                break;
            }
        }
        match (worst, response.choices) {
            (Some((ruling, _)), Choices::Searched { fails })
                if fails != ruling.failure.is_some() =>
            {
                Err(Error::contradiction(
                    "the query for a failing choice and the rule's own run disagree",
                ))
            }
            (Some((ruling, place)), _) => Ok((Judgement::Ruled(ruling), place)),
            (None, _) => Err(Error::contradiction("a candidate made no attempt")),
        }
    }

    #[inline(always)]
    fn record(
        &mut self,
        index: usize,
        response: &Response,
        attempt: usize,
        ruling: &Ruling,
    ) -> Result<()> {
        let blamed;
        let mut ruling = ruling;
        let case = self.cases[index];
        if ruling.failure.is_some() {
            let failure = self.blame(index, response, attempt, *ruling)?;
            blamed = Ruling { failure, ..*ruling };
            ruling = &blamed;
        } else {
            if ruling.by == Deciders::default() {
                self.unjudged
                    .push((index, response.attempts[attempt].reply.clone()));
            }
            self.tally.gaps.packed += u64::from(!response.is_independent());
            self.tally.gaps.sampled += u64::from(response.choices == Choices::Sample);
            for attempt in &response.attempts {
                if let Reply::Claim(statements) = &attempt.reply {
                    let (gaps, model) = (&mut self.tally.gaps, &self.setup.problem.model);
                    let is_bare = matches!(statements[..], [] | [Statement::Objective(_)]);
                    gaps.lacks_answer |= is_bare && model.has_tie_break();
                    gaps.lacks_objective |= statements.is_empty() && model.sense().is_some();
                }
            }
        }
        let finds = &mut self.tally.finds;
        finds.reach(case.block);
        finds.first.get_or_insert_with(|| case.instance());
        if let Some(ratio) = ruling.ratio {
            if self.terms.care == Care::Ratio || self.setup.settings.worst {
                finds.offer_ratio(ratio, || case.instance());
            }
            if self.terms.keeps_ratios {
                finds.ratios.push((ratio, case.instance()));
            }
        }
        if self.setup.settings.record {
            let reply = response.attempts[attempt].reply.clone();
            finds.log.push((case.instance(), reply, *ruling));
        }
        self.tally.record(ruling, response.counts);
        Ok(())
    }

    /// Keeps the evidence of a failure, and gives its kind. A case that failed beside others is
    /// tried alone, and only if it then passes is it counted as a fault of the sequence.
    #[cold]
    fn blame(
        &mut self,
        index: usize,
        response: &Response,
        attempt: usize,
        ruling: Ruling,
    ) -> Result<Option<Kind>> {
        let (instance, least) = (self.cases[index].instance(), &self.tally.finds.least);
        if response.is_independent()
            && (least.as_ref()).is_some_and(|least| least.rank() <= (false, &instance))
        {
            return Ok(ruling.failure);
        }
        let Some(run) = response.run.as_ref().filter(|_| response.is_packed()) else {
            self.tally.finds.least = Some(self.evidence(index, response, attempt, ruling));
            return Ok(ruling.failure);
        };
        let mut failure = self.evidence(index, response, attempt, ruling);
        let (is_together, mut own_kind) = (self.terms.care == Care::Together, None);
        if !is_together {
            let (mut alone, limit) = (Vec::new(), self.terms.budget);
            let asked =
                (self.runner).respond(&self.cases[index..=index], Care::Alone, limit, &mut alone);
            // The failure stands even if no time is left to try its case alone.
            match asked.and_then(|()| self.assess_attempts(index, &alone[0], limit)) {
                Ok((Judgement::Ruled(own), attempt)) if own.failure.is_some() => {
                    return self.blame(index, &alone[0], attempt, own);
                }
                Ok((Judgement::Ruled(_), _)) => {}
                Err(error) if !error.is_limit() => return Err(error),
                _ if response.is_independent() => {
                    self.tally.finds.offer(failure);
                    return Ok(ruling.failure);
                }
                _ => {
                    own_kind = ruling.failure;
                    failure.reason += "; the case could not be judged in a run of its own";
                }
            }
        } else if !response.is_fault() && failure.kind != Kind::Differs {
            failure.reason = format!("in case {}, {}", index + 1, failure.reason);
        }
        if !is_together || failure.kind != Kind::Timeout {
            failure.kind = Kind::Sequence;
        }
        let (kind, last) = (failure.kind, run.cases[run.cases.len() - 1].clone());
        if let Some(call) = &mut failure.call {
            let calls = run.cases.iter().map(Case::of);
            call.text = calls.filter_map(|case| self.runner.call(case)).join("\n");
        }
        self.tally.finds.offer(Failure {
            call: failure.call,
            got: failure.got,
            stderr: failure.stderr,
            run: run.cases.clone(),
            is_by_reference: failure.is_by_reference,
            ..Failure::bare(last, kind, failure.reason)
        });
        Ok(own_kind.or(Some(kind)))
    }

    fn evidence(
        &mut self,
        index: usize,
        response: &Response,
        attempt: usize,
        ruling: Ruling,
    ) -> Failure {
        let (case, attempt) = (self.cases[index], &response.attempts[attempt]);
        let calls = response.run.as_ref().and_then(|run| run.calls.as_ref());
        let mut details = calls.iter().flat_map(|calls| &calls.details);
        let detail = details.find(|detail| detail.picks == attempt.choices);
        let draws = detail.filter(|detail| !detail.draws.is_empty());
        let (got, stderr) = match &response.run {
            Some(run) if calls.is_some() => {
                (self.judge.print(case, &attempt.reply), run.stderr.clone())
            }
            Some(run) => {
                let end = (0..=MAX_SHOWN)
                    .rfind(|&end| run.output.is_char_boundary(end.min(run.output.len())));
                let end = end.unwrap_or(0).min(run.output.len());
                (run.output[..end].to_owned(), run.stderr.clone())
            }
            None => (self.judge.print(case, &attempt.reply), String::new()),
        };
        Failure {
            instance: case.instance(),
            kind: ruling.failure.unwrap_or(Kind::Invalid),
            run: Vec::new(),
            reason: self
                .judge
                .explain(self.cases, index, &attempt.reply, ruling),
            reply: attempt.reply.clone(),
            ratio: ruling.ratio,
            better: (ruling.failure.filter(|kind| kind.is_valid_answer()))
                .and_then(|_| self.judge.better_output(self.cases, index)),
            chosen: attempt.choices.clone(),
            is_by_reference: ruling.by == Deciders::REFERENCE,
            choices: ((self.runner).describe(case, &attempt.choices, self.terms.budget))
                .or_else(|| Some(draws?.draws.clone().into())),
            call: self.runner.call(case).map(|text| FailingCall {
                text,
                returned: detail.and_then(|detail| detail.returned.clone()),
                traceback: (detail.filter(|_| attempt.reply.fault().is_some()))
                    .and_then(|detail| detail.traceback.clone()),
            }),
            got,
            stderr,
        }
    }
}

/// Adds the instance to an error that it brought out.
fn locate(problem: &Problem, error: Error, case: Case) -> Error {
    match error.cause() {
        Cause::Undecided => error,
        _ if case.cells.len() > MAX_QUOTED_CELLS => {
            let (cells, shape) = (case.cells.len(), case.block.describe(&problem.model));
            error.note(format_args!(
                "on an instance of {cells} values; {shape:.200}"
            ))
        }
        _ => match problem.instance_json(&case.fields()) {
            Ok(values) => error.note(format_args!("on the instance {values}")),
            Err(_) => error,
        },
    }
}
