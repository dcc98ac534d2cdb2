//! An audit on given instances alone, as when a saved counterexample is tried again.

use std::time::Duration;

use itertools::Itertools;

use super::minimize::{Minimizer, close};
use super::sequence::shorten;
use super::worst::worst_seen;
use crate::candidate::{Care, Kind};
use crate::error::Result;
use crate::ir::Field;
use crate::pipeline::source::{Origin, listed};
use crate::pipeline::{Aim, Counterexample, Failure, Ledger, Outcome, Pipeline, Stage};
use crate::space::{Instance, Scope};

/// An input of at most so many bytes is shrunk with so much work.
const SHORT_INPUT: usize = 500;
const SHORT_WORK: Duration = Duration::from_secs(1);

/// Tries the candidates at `places` on each case alone and, for a program whose format allows it,
/// on all in one run. With `shrinks`, a failure is then made smaller.
pub fn replay(
    pipeline: Pipeline,
    places: &[usize],
    cases: &[Vec<Field>],
    shrinks: bool,
) -> Result<Vec<Outcome>> {
    let (setup, budget) = (pipeline.setup, pipeline.setup.settings.budget);
    let alone = |fields: &Vec<Field>| Instance::alone(&setup.problem.model, fields);
    let cases = cases.iter().map(alone).collect_vec();
    let mut stage = Stage::new(Origin::Given, Care::Alone, budget.share(0.8));
    stage.stops = false;
    let mut ledgers = Vec::new();
    for pass in pipeline.run(&mut listed(&cases, 16), places, stage)? {
        let mut ledger = Ledger::new(Aim::Count(cases.len() as u64));
        ledger.enter(pass);
        ledgers.push(ledger);
    }

    let is_wanted = |(place, ledger): &(usize, &mut Ledger)| {
        let can_share = pipeline.candidates[*place].shares_runs(setup.format);
        can_share && cases.len() > 1 && ledger.least().is_none()
    };
    let placed = places.iter().copied().zip(&mut ledgers);
    let (programs, theirs): (Vec<_>, Vec<_>) = placed.filter(is_wanted).unzip();
    let stage = Stage::new(Origin::Given, Care::Together, stage.budget);
    let passes = pipeline.run(&mut listed(&cases, cases.len()), &programs, stage)?;
    for (ledger, pass) in theirs.into_iter().zip(passes) {
        if !pass.tally.gaps.is_thorough() || !pass.is_complete() {
            ledger.leave_out("the time limit ended the run of all cases together");
        }
        ledger.enter_probe(pass, true);
    }

    let placed = places.iter().copied().zip(&ledgers).collect_vec();
    let worst = worst_seen(pipeline, &placed, budget)?;
    let mut examples = Vec::new();
    for &(place, ledger) in &placed {
        let failure = ledger.least().cloned();
        let example = failure.map(|failure| present(pipeline, place, failure, shrinks));
        examples.push(example.transpose()?.unzip());
    }
    let all = itertools::izip!(places, ledgers, examples, worst);
    let closed = all.map(|(&place, ledger, (found, given), worst)| {
        let mut outcome = close(pipeline, ledger, &pipeline.candidates[place].name, found);
        outcome.given = given.flatten().filter(|_| outcome.counterexample.is_some());
        outcome.with_worst(worst)
    });
    Ok(closed.collect())
}

/// The counterexample to show and, if it was shrunk, the one that the user gave.
pub(super) fn present(
    pipeline: Pipeline,
    place: usize,
    mut failure: Failure,
    shrinks: bool,
) -> Result<(Counterexample, Option<Counterexample>)> {
    let (setup, settings) = (pipeline.setup, pipeline.setup.settings);
    let mut worker = pipeline.worker();
    Minimizer::new(pipeline, &mut worker, place).confirm(&mut failure)?;
    let given = pipeline.show(&mut worker, failure.clone())?;

    // Trying a saved counterexample again should stay quick.
    let is_short = given.input.len() <= SHORT_INPUT && settings.time.is_none();
    let work = if is_short {
        SHORT_WORK
    } else {
        settings.work()
    };
    let budget = settings.budget.share(0.7).within(work);
    let fields = failure.cases().iter().map(Instance::fields).collect_vec();
    if let Some((scope, mut located)) = shrinks.then(|| around(pipeline.scope, &fields)).flatten() {
        if failure.kind == Kind::Sequence {
            failure.run = located;
            shorten(&scope, &mut worker, place, &mut failure, budget)?;
        } else if failure.run.is_empty() {
            failure.instance = located.remove(0);
        }
        Minimizer::new(pipeline, &mut worker, place).shrink(&scope, &mut failure, budget)?;
    }
    Ok(match setup.input(failure.cases())? == given.input {
        true => (given, None),
        false => (pipeline.show(&mut worker, failure)?, Some(given)),
    })
}

/// A scope that holds these cases, and each of them in it. That is the problem's own if it can
/// be, and else the same with its ranges stretched as far as the cases go.
fn around<'p>(own: &Scope<'p>, cases: &[Vec<Field>]) -> Option<(Scope<'p>, Vec<Instance>)> {
    let within = |scope: Scope<'p>| {
        let located = cases.iter().map(|fields| scope.locate(fields).ok()?);
        let located: Option<Vec<_>> = located.collect();
        Some((scope, located?))
    };
    let mut statement = own.statement.clone();
    if let Some(found) = within(Scope::from_statement(own.problem, &statement).ok()?) {
        return Some(found);
    }
    for (input, declared) in own.problem.model.inputs().iter().enumerate() {
        let fields = || cases.iter().map(|case| &case[input]);
        let mut stretch = |name: String, values: Vec<i64>, floor: i64| {
            let (low, high) = values.into_iter().minmax().into_option()?;
            let range = match statement.range.get(&name) {
                Some(range) if range.contains(char::is_alphabetic) => return None,
                Some(range) => format!("min(min({range}), {low})..max(max({range}), {high})"),
                None => format!("{}..{high}", low.min(floor)),
            };
            statement.range.insert(name, range)
        };
        if !declared.is_set {
            let floor = if declared.rank == 0 { 1 } else { i64::MAX };
            stretch(
                declared.name.clone(),
                fields().flat_map(|field| field.cells.iter()).collect(),
                floor,
            );
        }
        let known = cases[0].iter().map(Some).collect_vec();
        if own
            .problem
            .model
            .input_frame(input, &known)
            .ok()?
            .dims
            .contains(&None)
        {
            let lengths = fields()
                .flat_map(|field| &field.dims)
                .map(|dim| dim.len() as i64);
            stretch(format!("length({})", declared.name), lengths.collect(), 1);
        }
    }
    within(Scope::from_statement(own.problem, &statement).ok()?)
}
