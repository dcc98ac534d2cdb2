//! What was covered for one candidate, and what was left out.
//!
//! No other code says passed, exhaustive or smallest. It says so only from the passes and proofs
//! that were entered, so a limit anywhere shows up here as a gap.

use super::failure::{Counterexample, Failure};
use super::outcome::{Covered, Outcome, Reached, Verdict};
use super::pass::Pass;
use super::source::Origin;
use super::tally::{Gaps, Tally};
use crate::candidate::Kind;
use crate::settings::{Coverage, Settings};
use crate::space::{Instance, Scope};

const FEW_RANDOM: u64 = 100;
const WRONG_REFERENCE: &str = "the reference that judged some instances is itself wrong";
const RAN_OUT: &str = "the time limit ended the run before the scope was covered";

/// What must be done for a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// As much as the budget allows.
    Budget,
    /// Every valid instance in scope.
    Scope,
    /// So many instances.
    Count(u64),
    /// A fixed part of the scope: a shard, or a survey's samples.
    Part,
}

impl From<Coverage> for Aim {
    fn from(coverage: Coverage) -> Self {
        match coverage {
            Coverage::Default => Self::Budget,
            Coverage::Exhaustive => Self::Scope,
            Coverage::Random(count) => Self::Count(count),
        }
    }
}

pub struct Ledger {
    aim: Aim,
    tally: Tally,
    covered: Covered,
    /// Every valid instance in scope was handed in, or proved.
    is_whole: bool,
    /// How many shapes that hold a valid instance were proved as a whole.
    proved: u64,
    /// Every one of the lightest instances that ran alone passed, and they were all.
    is_all_alone: bool,
    /// No instance before this one fails.
    cleared: Option<Instance>,
    /// Why there can be no pass, whatever the counts say.
    gap: Option<String>,
    notes: Vec<String>,
    /// The inputs whose ranges go further than could be judged, in words.
    obstacles: Vec<String>,
}

impl Ledger {
    pub fn new(aim: Aim) -> Self {
        Self {
            aim,
            tally: Tally::default(),
            covered: Covered::default(),
            is_whole: false,
            proved: 0,
            is_all_alone: false,
            cleared: None,
            gap: None,
            notes: Vec::new(),
            obstacles: Vec::new(),
        }
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Whether more instances could tell anything new.
    pub fn is_open(&self, keep_going: bool) -> bool {
        !self.is_whole && (keep_going || self.least().is_none())
    }

    pub fn least(&self) -> Option<&Failure> {
        self.tally.finds.least.as_ref()
    }

    pub fn enter(&mut self, pass: Pass) {
        let (checked, covered) = (pass.tally.checked, &mut self.covered);
        match pass.origin {
            Origin::Walk => {
                covered.by_weight = checked;
                covered.below_weight = pass.frontier.as_ref().map(Instance::weight);
            }
            Origin::Sweep => {}
            Origin::Sample | Origin::Random => covered.random += checked,
            Origin::Extreme => (covered.extreme, covered.ran_extremes) = (checked, true),
            Origin::Given => covered.given = true,
        }
        let covers = matches!(pass.origin, Origin::Walk | Origin::Sweep);
        self.is_whole |= covers && pass.is_complete() && self.aim != Aim::Part;
        if !pass.is_complete() && matches!(self.aim, Aim::Part | Aim::Count(_)) {
            self.tally.gaps.unfinished = true;
        }
        self.cleared = pass.cleared.or(self.cleared.take());
        self.tally.merge(pass.tally);
    }

    /// Enters a quick look at instances that are covered again later. Only a failure counts.
    pub fn enter_probe(&mut self, mut pass: Pass, keep_going: bool) {
        let cut_off = &mut self.tally.gaps.cut_off;
        *cut_off = pass.tally.gaps.cut_off.max(*cut_off);
        self.cleared = pass.cleared.or(self.cleared.take());
        (self.tally.gaps).offer_dispute(pass.tally.gaps.disputed.take());
        match pass.tally.finds.least.take() {
            None => {}
            Some(failure) if keep_going => self.offer(failure),
            least => {
                // The counts then read the same whatever led to the failure first.
                (pass.tally.gaps.unfinished, self.is_whole) = (false, false);
                let earlier = std::mem::replace(&mut self.tally, pass.tally).finds.least;
                least
                    .into_iter()
                    .chain(earlier)
                    .for_each(|least| self.offer(least));
            }
        }
    }

    /// The same, for a walk in which a program got each instance in a run of its own.
    pub fn enter_alone(&mut self, pass: Pass, keep_going: bool) {
        self.note_alone(pass.tally.checked);
        self.is_all_alone = pass.is_complete() && pass.tally.gaps.is_thorough();
        self.enter_probe(pass, keep_going);
    }

    pub fn note_alone(&mut self, count: u64) {
        self.covered.alone = count;
    }

    pub fn note(&mut self, note: &str) {
        self.notes.push(note.to_owned());
    }

    pub fn note_obstacles(&mut self, obstacles: Vec<String>) {
        self.obstacles = obstacles;
    }

    /// Keeps a failure that was found outside any pass.
    pub fn offer(&mut self, failure: Failure) {
        self.tally.finds.offer(failure);
    }

    /// Enters a proof that no instance of some shapes fails. `valid` of them hold an instance,
    /// and `are_all` says that the scope has no others.
    pub fn enter_proof(&mut self, valid: u64, are_all: bool) {
        self.proved += valid;
        self.is_whole |= are_all;
    }

    /// Enters a proof that no instance before this one fails.
    pub fn enter_descent(&mut self, to: Instance) {
        self.cleared = Some(to);
    }

    pub fn is_cleared_up_to(&self, instance: &Instance) -> bool {
        self.cleared.as_ref() == Some(instance)
    }

    /// Takes back all that rests on the reference, which has given a wrong answer.
    pub fn distrust_reference(&mut self) {
        if self.least().is_some_and(|least| least.is_by_reference) {
            (self.tally.finds.least, self.tally.failures) = (None, 0);
            self.tally.kinds.clear();
            self.leave_out(WRONG_REFERENCE);
        }
        if self.tally.rests_on_reference() {
            self.tally.finds.worst = None;
            (self.cleared, self.is_whole) = (None, false);
            self.leave_out(WRONG_REFERENCE);
        }
    }

    pub fn leave_out(&mut self, why: impl ToString) {
        self.gap.get_or_insert_with(|| why.to_string());
    }

    fn is_exhaustive(&self) -> bool {
        self.is_whole && self.tally.gaps.is_thorough() && self.tally.checked + self.proved > 0
    }

    pub fn is_smallest(&self, failure: &Failure) -> bool {
        let is_swept = self.is_exhaustive() && self.tally.gaps.packed == 0;
        let least = self
            .least()
            .filter(|least| is_swept && least.run.is_empty());
        let mut bounds = self
            .cleared
            .iter()
            .chain(least.map(|least| &least.instance));
        failure.run.is_empty()
            && !matches!(failure.kind, Kind::Flaky | Kind::Sequence)
            && bounds.any(|bound| *bound == failure.instance)
    }

    /// Why there can be no pass.
    fn limit(&self, settings: &Settings) -> Option<String> {
        let Tally {
            checked,
            gaps,
            time,
            ..
        } = &self.tally;
        let usual = time
            .saturating_sub(gaps.cut_off)
            .div_f64(*checked.max(&1) as f64);
        let may_hang = gaps.cut_off > (settings.work() / 4).max(10 * usual);
        let undecided = || {
            let limit = gaps.limit.as_deref().unwrap_or_default();
            format!("{} instances could not be judged: {limit}", gaps.undecided)
        };
        let is_empty = checked + self.proved == 0;
        Some(match self.aim {
            _ if settings.budget.is_interrupted() => "interrupted".into(),
            _ if gaps.disputed.is_some() => gaps.disputed.clone()?.why,
            _ if self.gap.is_some() => return self.gap.clone(),
            _ if is_empty && gaps.is_thorough() && self.is_whole => {
                "no instance in range is valid".into()
            }
            Aim::Budget if may_hang && !self.is_whole => format!(
                "the time limit stopped a run of the program after {:.1} s, before its timeout; \
                 raise --time or lower --timeout",
                gaps.cut_off.as_secs_f64()
            ),
            Aim::Budget if gaps.refused && !settings.oracles.is_empty() => undecided(),
            Aim::Budget if gaps.undecided > 0 && *checked <= gaps.undecided => undecided(),
            Aim::Budget if is_empty => "no valid instance was judged within the time limit".into(),
            Aim::Budget if !self.is_whole && self.covered.random == 0 => {
                "only the lightest instances were judged, and no random one; \
                 raise --time or narrow --range"
                    .into()
            }
            Aim::Budget => return None,
            Aim::Scope if !self.is_whole => RAN_OUT.into(),
            _ if gaps.undecided > 0 => undecided(),
            _ if gaps.unfinished || gaps.skipped > 0 => RAN_OUT.into(),
            Aim::Scope | Aim::Part if gaps.sampled > 0 => {
                "it has too many choices to try them all, or draws what is no free choice".into()
            }
            _ if is_empty && self.covered.given => "the input has no case".into(),
            Aim::Count(count) if *checked < count => {
                format!("only {checked} of {count} valid instances were found")
            }
            _ if is_empty => "this part of the scope gave no valid instance".into(),
            _ => return None,
        })
    }

    /// `found` is what became of the least failure.
    pub fn close(
        mut self,
        scope: &Scope,
        candidate: &str,
        mut found: Option<Counterexample>,
        settings: &Settings,
    ) -> Outcome {
        if let Some(found) = &mut found {
            found.smallest = self.is_smallest(&found.failure);
            self.tally.failures = self.tally.failures.max(1);
        }
        let has_failed = self.tally.failures > 0 || self.least().is_some();
        let mut limit = self.limit(settings);
        let counts_all = settings.keep_going && self.aim != Aim::Budget;
        let undercount = limit.take_if(|_| has_failed).filter(|_| counts_all);
        let verdict = match &limit {
            _ if has_failed => Verdict::Failed,
            Some(_) => Verdict::Undecided,
            None => Verdict::Passed,
        };
        let is_sample = !self.is_whole && !has_failed && self.covered.random > 0;
        let is_partial = is_sample || (self.aim == Aim::Budget && !self.is_whole && !has_failed);
        let largest = self.tally.finds.largest.clone().filter(|_| is_partial);
        let model = &scope.problem.model;
        let format = scope.problem.format(settings.format.as_deref());
        let has_only_inputs = format.is_ok_and(|format| format.compares_words());
        let is_judged = self.tally.deciders().next().is_some();
        if has_only_inputs && verdict == Verdict::Passed && !is_judged {
            self.note(
                "no output was judged, since the format describes none and there is no --reference",
            );
        }
        let Gaps {
            lacks_answer,
            lacks_objective,
            ..
        } = self.tally.gaps;
        if lacks_objective {
            self.note("it only says that there is an answer, so optimality was not judged");
        } else if lacks_answer {
            self.note("it shows no answer, so the tie-break was not judged");
        }
        let asks_for_best = settings.asks_for_best(model) && !lacks_objective;
        let properties = [
            Some(match has_only_inputs {
                true if self.tally.rests_on_reference() => "the reference's output",
                true if is_judged => "the property",
                true => "no crash and no timeout",
                false => "feasibility",
            }),
            model.claim().map(|_| "the claim"),
            (asks_for_best && model.sense().is_some()).then_some("optimality"),
            (asks_for_best && model.has_tie_break() && !lacks_answer)
                .then_some("lexicographic order"),
        ];
        Outcome {
            problem: scope.problem.name.clone(),
            candidate: candidate.to_owned(),
            cross_check: settings.cross_check,
            scope: scope.statement.clone(),
            exhaustive: self.is_exhaustive(),
            is_certified: verdict == Verdict::Passed
                && self.is_exhaustive()
                && !has_only_inputs
                && !self.tally.rests_on_reference(),
            packed: self.tally.gaps.packed > 0 && !self.is_all_alone,
            is_thin: verdict == Verdict::Passed
                && self.aim == Aim::Budget
                && is_partial
                && self.covered.random < FEW_RANDOM,
            largest: largest.and_then(|block| Reached::of(scope, &block)),
            properties: properties.into_iter().flatten().collect(),
            seed: settings.seed,
            tally: self.tally,
            covered: self.covered,
            counterexample: found,
            given: None,
            worst: None,
            is_reference: false,
            has_only_inputs,
            notes: self.notes,
            obstacles: self.obstacles,
            timeout: settings.timeout,
            verdict,
            limit,
            undercount,
        }
    }
}
