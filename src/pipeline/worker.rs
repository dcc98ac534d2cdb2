//! What one thread tries candidates with: a runner for each of them, and a judge.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::failure::Failure;
use super::source::Allowance;
use super::tally::{Dispute, Tally};
use super::trial::{Terms, Trial};
use crate::budget::Budget;
use crate::candidate::{Candidate, Care, Reply, Runner, Setup};
use crate::error::{Error, Result};
use crate::judge::Judge;
use crate::space::{Case, Instance};

pub struct Worker<'a> {
    setup: Setup<'a>,
    candidates: &'a [Candidate],
    runners: Vec<Option<Box<dyn Runner + 'a>>>,
    pub judge: Box<dyn Judge + 'a>,
    /// Since the last look for disputes: each reply that nothing could judge, with its
    /// candidate's place and its case's index.
    unjudged: Vec<(usize, usize, Reply)>,
}

impl<'a> Worker<'a> {
    pub fn new(setup: Setup<'a>, candidates: &'a [Candidate], judge: Box<dyn Judge + 'a>) -> Self {
        Self {
            runners: candidates.iter().map(|_| None).collect(),
            setup,
            candidates,
            judge,
            unjudged: Vec::new(),
        }
    }

    /// Adds to the tally of the candidate at `place`. The judge must have begun on these cases.
    pub(super) fn examine(
        &mut self,
        place: usize,
        cases: &[Case],
        terms: Terms,
        tally: &mut Tally,
    ) -> Result<()> {
        let (setup, candidate) = (self.setup, &self.candidates[place]);
        let runner = self.runners[place].get_or_insert_with(|| candidate.subject.start(setup));
        let mut trial = Trial {
            runner: &mut **runner,
            judge: &mut *self.judge,
            setup,
            cases,
            terms,
            tally,
            unjudged: Vec::new(),
        };
        trial.run(candidate.is_outside())?;
        let unjudged = trial.unjudged.into_iter();
        self.unjudged
            .extend(unjudged.map(|(index, reply)| (place, index, reply)));
        Ok(())
    }

    /// Notes in both tallies where two candidates disagree on a case that nothing could judge.
    pub(super) fn find_disputes(&mut self, cases: &[Case], tallies: &mut [(usize, Tally)]) {
        let mut first = FxHashMap::default();
        for (place, index, reply) in &self.unjudged {
            let (earlier, theirs) = *first.entry(index).or_insert((place, reply));
            let Some(why) = (earlier != place)
                .then(|| self.judge.conflict(theirs, reply))
                .flatten()
            else {
                continue;
            };
            let run = match reply {
                Reply::Words(run) => run.cases.clone(),
                _ => vec![cases[*index].instance()],
            };
            let [one, other] = [earlier, place].map(|&place| &self.candidates[place].name);
            let why =
                format!("{one} and {other} disagree on an input that nothing could judge: {why}");
            for (_, tally) in tallies
                .iter_mut()
                .filter(|tally| [earlier, place].contains(&&tally.0))
            {
                let (run, why) = (run.clone(), why.clone());
                tally.gaps.offer_dispute(Some(Dispute { why, run }));
            }
            break;
        }
        self.unjudged.clear();
    }

    /// How the candidate at `place` fails on these cases, if it does. An error if that is not known.
    pub fn fails(
        &mut self,
        place: usize,
        cases: &[Instance],
        care: Care,
        budget: Budget,
    ) -> Result<Option<Failure>> {
        let terms = Terms {
            stops: true,
            is_strict: false,
            keeps_ratios: false,
            allowance: Allowance::each(Duration::MAX),
            care,
            budget,
        };
        let (cases, mut tally) = (Vec::from_iter(cases.iter().map(Case::of)), Tally::default());
        self.judge.begin(cases.len(), false);
        self.examine(place, &cases, terms, &mut tally)?;
        self.unjudged.clear();
        match (tally.finds.least, tally.gaps.limit) {
            (None, Some(limit)) => Err(Error::undecided(limit)),
            (None, _) if tally.gaps.unfinished => Err(budget.error()),
            (least, _) => Ok(least),
        }
    }

    /// The same for one run whose free choices are `picks`, and then the least.
    pub fn fails_with(
        &mut self,
        place: usize,
        instance: &Instance,
        picks: &[i64],
        budget: Budget,
    ) -> Result<Option<Failure>> {
        let (setup, subject) = (self.setup, &self.candidates[place].subject);
        (self.runners[place].get_or_insert_with(|| subject.start(setup))).pick(picks);
        let found = self.fails(place, std::slice::from_ref(instance), Care::Least, budget);
        (self.runners[place].iter_mut()).for_each(|runner| runner.pick(&[]));
        found
    }
}
