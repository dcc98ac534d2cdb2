//! From ledgers to outcomes: confirms each failure, shrinks it, and then walks up to it, so that
//! the ledger may call it the smallest. A step that runs out of time leaves the failure as it was.

use std::time::Duration;

use itertools::Itertools;

use super::sequence::shorten;
use super::solver::Solver;
use super::worst::worst_seen;
use crate::budget::Budget;
use crate::candidate::{Care, Kind};
use crate::error::{Decided, Error, Result};
use crate::pipeline::source::{ByWeight, Origin};
use crate::pipeline::{Counterexample, Failure, Ledger, Outcome, Pipeline, Stage, Worker};
use crate::sample::shrink;
use crate::space::Scope;

/// How often a program must fail again for the failure not to count as flaky.
const CONFIRMATIONS: usize = 5;
/// Unless `--time` ends first, a failure found as the budget ends still gets this much work.
pub(super) const LEAST_WORK: Duration = Duration::from_secs(4);

/// `budget` is the one that the hunt had.
pub fn conclude(
    pipeline: Pipeline,
    mut ledgers: Vec<Ledger>,
    budget: Budget,
) -> Result<Vec<Outcome>> {
    let settings = pipeline.setup.settings;
    let left = budget.remaining().unwrap_or(Duration::MAX);
    let budget = (settings.budget.share(0.8)).within(left.min(settings.work()).max(LEAST_WORK));
    let mut worker = pipeline.worker();
    let mut failing = ledgers
        .iter()
        .filter(|ledger| ledger.least().is_some())
        .count();
    let mut found = Vec::new();
    for (place, ledger) in ledgers.iter().enumerate() {
        let mut failure = ledger.least().cloned();
        if let Some(failure) = &mut failure {
            let mut minimizer = Minimizer::new(pipeline, &mut worker, place);
            minimizer.minimize(failure, ledger, budget.share(0.7 / failing as f64))?;
            failing -= 1;
        }
        found.push(failure);
    }

    let is_open = |(found, ledger): (&Option<Failure>, &Ledger)| {
        (found.as_ref()).is_some_and(|found| stands_alone(found) && !ledger.is_smallest(found))
    };
    let open = found.iter().zip(&ledgers).positions(is_open).collect_vec();
    let last = open
        .iter()
        .filter_map(|&place| Some(&found[place].as_ref()?.instance))
        .max();
    let per_run = pipeline.cases_per_run().map(|_| 1);
    let mut source = ByWeight::new(pipeline.scope, per_run).up_to(last.cloned());
    let solver = |place| Solver::new(pipeline, place, !settings.worst).ok();
    let has_solver = open.iter().any(|&place| solver(place).is_some());
    let walking = budget.share(if has_solver { 0.25 } else { 1.0 });
    let passes = pipeline.run(
        &mut source,
        &open,
        Stage::new(Origin::Walk, Care::Alone, walking),
    )?;
    for (&place, pass) in open.iter().zip(passes) {
        if let (Some(found), Some(first)) = (&mut found[place], &pass.tally.finds.least)
            && first.instance <= found.instance
        {
            if first.instance < found.instance {
                *found = first.clone();
                Minimizer::new(pipeline, &mut worker, place).confirm(found)?;
            }
            ledgers[place].enter_probe(pass, settings.keep_going);
        }
    }

    for (done, &place) in open.iter().enumerate() {
        let (ledger, share) = (&mut ledgers[place], 1.0 / (open.len() - done) as f64);
        if let (Some(found), Some(solver)) = (&mut found[place], solver(place))
            && !ledger.is_smallest(found)
            && !found.is_by_reference
            && found.kind != Kind::Timeout
            && solver.descend(&mut worker, found, budget.share(share))?
        {
            ledger.enter_descent(found.instance.clone());
        }
    }

    let shown = |failure: Option<Failure>| failure.map(|own| pipeline.show(&mut worker, own));
    let found: Vec<_> = found
        .into_iter()
        .map(shown)
        .map(Option::transpose)
        .try_collect()?;
    let worst = worst_seen(pipeline, &ledgers.iter().enumerate().collect_vec(), budget)?;
    let all = itertools::izip!(ledgers, pipeline.candidates, found, worst);
    let closed = all.map(|(ledger, candidate, found, worst)| {
        close(pipeline, ledger, &candidate.name, found).with_worst(worst)
    });
    Ok(closed.collect())
}

/// Nothing stands on the word of a reference that has proved wrong. So no ledger may be closed
/// while a reply is still to be judged, since any reply can show that.
pub fn close(
    pipeline: Pipeline,
    mut ledger: Ledger,
    name: &str,
    mut found: Option<Counterexample>,
) -> Outcome {
    if pipeline
        .reference
        .is_some_and(|reference| !reference.is_trusted())
    {
        found.take_if(|found| found.failure.is_by_reference);
        ledger.distrust_reference();
        let own = ledger.least().filter(|_| found.is_none()).cloned();
        found = found.or_else(|| pipeline.show(&mut pipeline.worker(), own?).ok());
    }
    ledger.close(pipeline.scope, name, found, pipeline.setup.settings)
}

fn stands_alone(failure: &Failure) -> bool {
    failure.run.is_empty() && failure.kind != Kind::Flaky
}

/// Works on the failures of one candidate.
pub struct Minimizer<'m, 'a> {
    pipeline: Pipeline<'a>,
    worker: &'m mut Worker<'a>,
    place: usize,
}

impl<'m, 'a> Minimizer<'m, 'a> {
    pub fn new(pipeline: Pipeline<'a>, worker: &'m mut Worker<'a>, place: usize) -> Self {
        Self {
            pipeline,
            worker,
            place,
        }
    }

    fn minimize(&mut self, failure: &mut Failure, ledger: &Ledger, budget: Budget) -> Result<()> {
        if failure.kind == Kind::Sequence {
            shorten(
                self.pipeline.scope,
                self.worker,
                self.place,
                failure,
                budget,
            )?;
        }
        self.confirm(failure)?;
        if !ledger.is_smallest(failure) {
            self.shrink(self.pipeline.scope, failure, budget)?;
        }
        Ok(())
    }

    pub fn shrink(&mut self, scope: &Scope, failure: &mut Failure, budget: Budget) -> Result<()> {
        let (start, work) = (
            failure.instance.clone(),
            budget.remaining().unwrap_or_default(),
        );
        // To show that no choice makes a rule fail is slow, so samples of them go first.
        let stages: &[_] = match failure.chosen.is_empty() {
            _ if !stands_alone(failure) => &[],
            true => &[(Care::Alone, 1.0, work / 4)],
            false => &[(Care::Quick, 0.5, work / 4), (Care::Alone, 1.0, work / 16)],
        };
        for &(care, share, patience) in stages {
            let budget = budget.share(share);
            shrink(scope, failure.instance.clone(), budget, &mut |instance| {
                let cases = std::slice::from_ref(instance);
                let found = self
                    .worker
                    .fails(self.place, cases, care, budget.within(patience));
                Ok(found
                    .decided()?
                    .flatten()
                    .map(|found| *failure = found)
                    .is_some())
            })?;
        }
        match failure.instance == start {
            true => Ok(()),
            false => self.confirm(failure),
        }
    }

    /// Replays a failure. A candidate that does not fail every time is flaky.
    pub fn confirm(&mut self, failure: &mut Failure) -> Result<()> {
        let candidate = &self.pipeline.candidates[self.place];
        let settings = self.pipeline.setup.settings;
        let budget = settings
            .budget
            .share(0.5)
            .within(settings.instance_limit().max(LEAST_WORK));
        let enough = budget.within(settings.timeout);
        let cares: &[_] = match (candidate.subject.can_vary(), failure.run.is_empty()) {
            // It has come back once already.
            _ if failure.kind == Kind::Timeout => &[],
            (true, true) => &[Care::Alone; CONFIRMATIONS],
            (true, false) => &[Care::Together; CONFIRMATIONS],
            // A failure of sampled choices comes back at once with the same sample.
            (false, _) => &[Care::Quick, Care::Alone],
        };
        for &care in cares {
            let (worker, place) = (&mut *self.worker, self.place);
            // A solver may have found choices that no sample has.
            let again = match failure.chosen.is_empty() || care != Care::Alone {
                true => worker.fails(place, failure.cases(), care, budget),
                false => worker.fails_with(place, &failure.instance, &failure.chosen, budget),
            };
            match again.decided()? {
                Some(None)
                    if failure.is_by_reference
                        && self.pipeline.reference.is_some_and(|own| !own.is_trusted()) =>
                {
                    break;
                }
                Some(None) if care == Care::Quick => {}
                Some(None) if candidate.subject.can_vary() => {
                    let reason = &failure.reason;
                    failure.reason =
                        format!("it is right on this input in some runs; in others, {reason}");
                    failure.kind = Kind::Flaky;
                    break;
                }
                Some(None) => {
                    return Err(Error::contradiction(format!(
                        "a failure of {} did not come back when it was replayed",
                        candidate.name
                    )));
                }
                Some(Some(again)) => {
                    // One from a journal has no evidence yet.
                    if failure.got.is_empty() && failure.run.is_empty() {
                        *failure = again;
                    }
                    if !candidate.subject.can_vary() || enough.is_spent() {
                        break;
                    }
                }
                None => break,
            }
        }
        Ok(())
    }
}
