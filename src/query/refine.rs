//! Finds the witnesses that a question about all answers needs. A solver's answer is held against
//! the oracle; if it only lacked a witness, that one joins the list and the solver is asked again.
//! A random walk from there collects more of them, since each round costs a whole query.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::optimum::Optimum;
use super::sat::Found;
use crate::budget::Budget;
use crate::certificate::format::Said;
use crate::engine::Witness;
use crate::error::{Error, Result};
use crate::ir::{Domain, Evaluator, Node, Pin};
use crate::questions::{EVERY_ANSWER, Piece, Questions};

const MAX_WITNESSES: usize = 5000;
/// Past this many, one expression for all answers is tried in their place.
const FEW_WITNESSES: usize = 40;
/// A walk ends after so many steps without a new witness.
const PATIENCE: usize = 300;
/// Where a range is wider than this, the walk stays at its low end.
const WALKED_VALUES: u64 = 1000;

/// Finds values that make [`Questions::required`] true.
pub type Solve<'a> = dyn Fn(&Questions) -> Result<Option<Found>> + 'a;

struct Refinement<'a> {
    piece: &'a Piece,
    questions: Questions,
    known: Vec<Vec<i64>>,
    /// Which of the piece's lists they are shared through.
    list: usize,
    optimum: Optimum,
    /// The model's constraints, key and objective.
    model: Evaluator,
    needs_best: bool,
    needs_agreeing: bool,
    random: ChaCha8Rng,
    budget: Budget,
}

pub fn find(
    piece: &Piece,
    questions: &Questions,
    conditions: &[Node],
    solve: &Solve,
    budget: Budget,
) -> Result<Option<Found>> {
    let matter = |_: &_| questions.needs_witnesses(conditions);
    let Some(witnesses) = questions.witnesses.as_ref().filter(matter) else {
        return solve(questions);
    };
    let list = witnesses.list_for(&questions.graph, conditions);
    let known = piece.witnesses.lock().expect("no query panics")[list].clone();
    let (task, [needs_best, needs_agreeing]) = (&witnesses.model, witnesses.needs());
    let objective = piece.shape.objective.map(|goal| goal.value);
    let mut refinement = Refinement {
        questions: questions.knowing(&known)?,
        optimum: Optimum::new(task.clone()),
        model: Evaluator::new(
            &task.graph,
            task.constraints.iter().copied().chain(objective),
        ),
        random: ChaCha8Rng::seed_from_u64(0),
        piece,
        known,
        list,
        needs_best,
        needs_agreeing,
        budget,
    };
    let mut has_tried_all = false;
    while let Some(found) = solve(&refinement.questions)? {
        let start = (found.instance.cells.clone(), found.choices.clone());
        if let Some(real) = refinement.examine(found, conditions)? {
            return Ok(Some(real));
        }
        refinement.walk(start)?;
        if !has_tried_all && refinement.known.len() >= FEW_WITNESSES {
            has_tried_all = true;
            if let Ok(knowing_all) = questions.knowing(&[EVERY_ANSWER.to_vec()]) {
                (refinement.questions, refinement.known) =
                    (knowing_all, vec![EVERY_ANSWER.to_vec()]);
                piece.witnesses.lock().expect("no query panics")[list]
                    .clone_from(&refinement.known);
            }
        }
    }
    Ok(None)
}

impl Refinement<'_> {
    /// The best answer that agrees with the pins.
    fn best(&mut self, instance: &[i64], pins: &[Pin]) -> Result<Option<Witness>> {
        self.optimum.best(instance, pins, self.budget)
    }

    /// The answer if it is real, and else the witnesses that rule it out are added.
    fn examine(&mut self, mut found: Found, conditions: &[Node]) -> Result<Option<Found>> {
        let cells = &found.instance.cells;
        let pins = self
            .piece
            .pins(&self.piece.evaluate(cells, &found.choices)?);
        let agreeing = match self.needs_agreeing {
            true => self.best(cells, &pins)?,
            false => None,
        };
        let best = self.best(cells, &[])?;
        let Questions {
            graph, witnesses, ..
        } = &self.questions;
        let witnesses = witnesses.as_ref().expect("they matter to the conditions");
        let mut values = Evaluator::new(graph, conditions.iter().copied());
        let mut keys = Evaluator::new(&witnesses.model.graph, witnesses.model.key.clone());
        let rivals = [Some(&found.rival), best.as_ref().map(|best| &best.vars)];
        let real = rivals.into_iter().flatten().find(|rival| {
            let keys = keys.run(cells, rival);
            let key = witnesses.model.key.iter().map(|&node| keys.value(node));
            let [best, agreeing] =
                [&best, &agreeing].map(|own| own.as_ref().map(|own| &own.key[..]));
            let flags = witnesses.truth(best, agreeing, &key.collect_vec());
            let values = values.run(cells, &[&found.choices[..], rival, &flags].concat());
            conditions.iter().all(|&node| values.holds(node))
        });
        if let Some(rival) = real.cloned() {
            found.rival = rival;
            return Ok(Some(found));
        }
        let before = self.known.len();
        let knows_all = self.known.iter().any(|own| own == EVERY_ANSWER);
        for witness in [agreeing, best.filter(|_| self.needs_best)]
            .into_iter()
            .flatten()
        {
            self.add(witness.vars)?;
        }
        match self.known.len() > before && !knows_all {
            true => Ok(None),
            false => Err(Error::contradiction(
                "a solver's answer overlooks a witness",
            )),
        }
    }

    fn add(&mut self, witness: Vec<i64>) -> Result<()> {
        if self.known.contains(&witness) {
            return Ok(());
        }
        if self.known.len() >= MAX_WITNESSES {
            return Err(Error::undecided(format!(
                "more than {MAX_WITNESSES} answers would be needed to bear out what it states; \
                 return the whole answer"
            )));
        }
        self.questions.admit(&witness)?;
        let shared = &mut self.piece.witnesses.lock().expect("no query panics")[self.list];
        if !shared.contains(&witness) {
            shared.push(witness.clone());
        }
        self.known.push(witness);
        Ok(())
    }

    /// Whether a known witness, with the stated cells put in, is an answer that meets the pins.
    fn is_borne(&mut self, cells: &[i64], pins: &[Pin]) -> bool {
        let (stated, shape) = (&self.piece.run.stated, &self.piece.shape);
        let (own, objective) = pins.split_at(stated.len());
        let task = self.questions.witnesses.as_ref().map(|own| &own.model);
        let constraints = task.map_or(&[][..], |task| &task.constraints);
        let fits = |(&var, pin): (&usize, &Pin)| shape.graph.vars()[var].1.contains(pin.1);
        stated.iter().zip(own).all(fits)
            && self.known.iter().rev().any(|witness| {
                let mut vars = witness.clone();
                (stated.iter().zip(own)).for_each(|(&var, pin)| vars[var] = pin.1);
                let values = self.model.run(cells, &vars);
                constraints.iter().all(|&node| values.holds(node))
                    && objective.iter().all(|pin| values.value(pin.0) == pin.1)
            })
    }

    /// At most doubles the list.
    fn walk(&mut self, (mut cells, mut choices): (Vec<i64>, Vec<i64>)) -> Result<()> {
        let (piece, graph) = (self.piece, &self.questions.graph);
        let inputs = graph.input_nodes().into_iter();
        let inputs = inputs
            .map(|(slot, node)| (slot, graph.domain(node)))
            .collect_vec();
        if !self.needs_agreeing || inputs.is_empty() || graph.has_unbounded() {
            return Ok(());
        }
        let (valid, most) = (self.questions.valid, 2 * self.known.len() + 16);
        let mut preconditions = Evaluator::new(graph, [valid]);
        let (mut run, mut idle) = (piece.evaluate(&cells, &choices)?, 0);
        while idle < PATIENCE && self.known.len() < most {
            self.budget.check()?;
            idle += 1;
            let mut next = cells.clone();
            for _ in 0..self.random.random_range(1..=3) {
                let (slot, domain) = &inputs[self.random.random_range(0..inputs.len())];
                next[*slot] = self.draw(domain);
            }
            if !preconditions.run(&next, &[]).holds(valid) {
                continue;
            }
            cells = next;
            for (choice, var) in choices.iter_mut().zip(piece.run.rule.graph.vars()) {
                *choice = self.draw(&var.1);
            }
            run.run(&cells, &choices);
            let pins = piece.pins(&run);
            if matches!(piece.said(&run), Said::Possible(_))
                && !self.is_borne(&cells, &pins)
                && let Some(witness) = self.best(&cells, &pins)?
            {
                self.add(witness.vars)?;
                idle = 0;
            }
        }
        Ok(())
    }

    fn draw(&mut self, domain: &Domain) -> i64 {
        let position = self
            .random
            .random_range(0..domain.size().min(WALKED_VALUES));
        domain.nth(position).unwrap_or_default()
    }
}
