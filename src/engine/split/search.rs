//! The depth-first search through the cases.
//!
//! Invariant: the linear program has the rows of the current case, in their order. A solution is
//! evaluated before it is returned, and a refutation can be written out for the checker.

use std::io::Write;

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;

use super::guide::Guide;
use crate::budget::Budget;
use crate::engine::lp::{self, Lp};
use crate::error::{Cause, Error, Result};
use crate::ir::{INFINITY, Node, Op};
use crate::linear::Row;
use crate::split::{Case, Formula, Split, Step, Trend, along, with_stack};

/// In a case that has rational solutions, how many splits may seek an integer one, one below the
/// other, before the point is scaled, and before the case is given up.
const ROUNDINGS_BEFORE_SCALING: usize = 12;
const MAX_ROUNDINGS: usize = 200;
const MAX_GUESSED: i64 = 1 << 20;

/// A solution: a value for each input, by its slot, and for each variable.
pub struct Point {
    pub inputs: Vec<Trend>,
    pub vars: Vec<Trend>,
}

pub struct Search<'a> {
    formula: &'a Formula,
    case: Case<'a>,
    guide: Guide<'a>,
    lp: Lp,
    /// How many rows of the case the linear program has.
    rows: usize,
    /// A sum of nodes to make large. Where it has no limit, the solution is a ray.
    gain: Vec<(i64, Node)>,
    proof: Option<&'a mut dyn Write>,
    budget: Budget,
    is_given_up: bool,
    stop: &'a dyn Fn(f64) -> bool,
    /// How many cases were closed, and their share of the tree.
    closed: u64,
    share: f64,
}

/// Where in the tree a case is.
#[derive(Clone, Copy)]
struct Place {
    share: f64,
    is_fresh: bool,
    roundings: usize,
}

impl<'a> Search<'a> {
    /// The first `choices` variables steer the computation, and the others are tried last.
    pub fn new(formula: &'a Formula, choices: usize, budget: Budget) -> Self {
        Self {
            formula,
            case: Case::new(formula),
            guide: Guide::new(formula, choices),
            lp: Lp::new(formula.columns.len()),
            rows: 0,
            gain: Vec::new(),
            proof: None,
            budget,
            is_given_up: false,
            stop: &|_| false,
            closed: 0,
            share: 0.0,
        }
    }

    pub fn gaining(self, gain: &[(i64, Node)]) -> Self {
        let copy =
            |&(weight, node): &(i64, Node)| Some((weight, *self.formula.copies.get(node.index())?));
        let gain = gain.iter().filter_map(copy).collect();
        Self { gain, ..self }
    }

    /// The nodes from this position on are lemmas, which are looked at only where they are broken.
    pub fn with_lemmas_from(mut self, position: usize) -> Self {
        let stated = self.formula.copies.iter().take(position).max();
        self.guide.first_lemma = stated.map_or(0, |node| node.index() + 1);
        self
    }

    /// `stop` is told the share of the tree that is done, with the cases of a split counted as equal.
    pub fn until(self, stop: &'a dyn Fn(f64) -> bool) -> Self {
        Self { stop, ..self }
    }

    /// As [`Self::run`]. What it writes is a proof if there is no solution.
    pub fn write_to(self, proof: &mut dyn Write) -> Result<Option<Point>> {
        let proof: Option<&mut dyn Write> = Some(proof);
        Search { proof, ..self }.run()
    }

    /// `None` when there is no solution.
    pub fn run(&mut self) -> Result<Option<Point>> {
        let root = Place {
            share: 1.0,
            is_fresh: true,
            roundings: 0,
        };
        let found = self.visit(root).map_err(|error| match error.cause() {
            Cause::Undecided if self.budget.is_spent() && !self.budget.is_interrupted() => {
                Error::undecided(format!(
                    "{error} after {} cases, roughly {:.0}% of one case split",
                    self.closed,
                    (100.0 * self.share).min(99.0)
                ))
            }
            _ => error,
        });
        let Some(point) = found? else {
            return match self.is_given_up {
                true => Err(Error::undecided(
                    "a case has fractional solutions, and no integer one was found or ruled out",
                )),
                false => Ok(None),
            };
        };
        let start = |trends: &[Trend]| {
            trends
                .iter()
                .map(|trend| Trend::constant(trend.start))
                .collect_vec()
        };
        let (graph, goal) = (&self.formula.graph, [self.formula.goal]);
        match along(graph, &goal, &start(&point.inputs), &start(&point.vars)).as_deref() {
            Some([truth]) if truth.start == 1 => Ok(Some(point)),
            Some(_) => Err(Error::contradiction(
                "the case split gave an instance that the evaluator rejects",
            )),
            None => Err(too_large()),
        }
    }

    fn write(&mut self, step: impl FnOnce(&Self) -> Step) -> Result<()> {
        let line = self.proof.is_some().then(|| step(self));
        match line
            .zip(self.proof.as_mut())
            .map(|(step, out)| writeln!(out, "{step}"))
        {
            Some(Err(error)) => Err(Error::input(format!(
                "the proof cannot be written: {error}"
            ))),
            _ => Ok(()),
        }
    }

    fn close(&mut self, place: Place, step: impl FnOnce(&Self) -> Step) -> Result<Option<Point>> {
        (self.closed, self.share) = (self.closed + 1, self.share + place.share);
        if self.closed.is_multiple_of(64) && (self.budget.is_spent() || (self.stop)(self.share)) {
            return Err(self.budget.error());
        }
        self.write(step).map(|()| None)
    }

    fn visit(&mut self, mut place: Place) -> Result<Option<Point>> {
        if self.case.is_false() {
            return self.close(place, |_| Step::False);
        }
        for row in &self.case.rows()[self.rows..] {
            self.lp.push(row, false);
        }
        let rows = self.case.rows().len();
        let has_new_rows = std::mem::replace(&mut self.rows, rows) < rows;
        if let Some(broken) = self.lp.repair(self.budget)? {
            return self.close(place, |search| Step::Sum(search.lp.multipliers(broken)));
        }
        self.lp.estimate(&mut self.guide.point);
        self.guide.observe();
        let (split, first) = match self.case.unmet() {
            [] if place.roundings == MAX_ROUNDINGS => {
                self.is_given_up = true;
                return Ok(None);
            }
            [] => match self.round(place.roundings)? {
                Ok(point) => return Ok(Some(point)),
                Err(row) => {
                    place.roundings += 1;
                    self.guide.compare(row)
                }
            },
            _ => match self.guide.split(&mut self.case, place.is_fresh) {
                Some(split) => split?,
                // A split on nothing has the case evaluated again.
                None if has_new_rows => (Split::Compare(Row::default()), 0),
                None => return Err(Error::undecided("a number in a case split is past 64 bits")),
            },
        };
        if std::mem::take(&mut self.guide.looks_met)
            && self.gain.is_empty()
            && let Some(point) = self.guess()
        {
            return Ok(Some(point));
        }
        let mut branches = self.case.branches(&split).map_err(Error::contradiction)?;
        branches.rotate_left(first);
        place.share /= branches.len() as f64;
        place.is_fresh &= matches!(split, Split::Either(_));
        self.write(|_| Step::Split(split, first))?;
        for branch in &branches {
            self.case.enter(branch);
            if let Some(point) = with_stack(|| self.visit(place))? {
                return Ok(Some(point));
            }
            self.case.leave();
            (rows..self.rows).for_each(|_| self.lp.pop());
            self.rows = rows;
        }
        Ok(None)
    }

    /// A column that no row mentions is 0, whatever earlier cases have left in it.
    fn point(&self) -> lp::Point {
        let mut point = self.lp.point();
        let terms = || self.case.rows().iter().flat_map(|row| &row.terms);
        for (column, value) in point.numerators.iter_mut().enumerate() {
            if terms().all(|term| term.0 != column) {
                *value = BigInt::ZERO;
            }
        }
        point
    }

    /// The point times its denominator, if that is a solution. It spares a split on every lemma.
    fn guess(&mut self) -> Option<Point> {
        let scaled = scaled(&self.point())?;
        let point = self.solution(&scaled, &vec![0; scaled.len()]);
        let (graph, goal) = (&self.formula.graph, [self.formula.goal]);
        let truth = along(graph, &goal, &point.inputs, &point.vars)?[0];
        (truth.start == 1 && scaled.iter().all(|value| value.abs() < MAX_GUESSED)).then_some(point)
    }

    /// Where the rows are all that is left: an integer solution, or a row that cuts off the point.
    fn round(&mut self, depth: usize) -> Result<Result<Point, Row>> {
        self.budget.check()?;
        let columns = self.formula.columns.len();
        let mut gain = vec![0; columns + 1];
        let mut terms = self.gain.iter();
        let is_known =
            terms.try_for_each(|term| self.case.values.add_node(&mut gain, term.0, term.1));
        let has_gain = is_known.is_some() && gain[..columns].iter().any(|&weight| weight != 0);
        let ray = match has_gain {
            true => self.lp.maximize(&gain[..columns], self.budget)?,
            false => None,
        };
        if !has_gain || ray.is_some() {
            let toward_zero = (0..columns).map(|column| {
                let bounds = self.formula.column_bounds(column);
                i64::from(bounds.high <= 0) - i64::from(bounds.low >= 0)
            });
            self.lp.maximize(&toward_zero.collect_vec(), self.budget)?;
        }
        self.lp.estimate(&mut self.guide.point);
        let point = self.point();
        let (scaled, numerators, denominator) =
            (scaled(&point), point.numerators, point.denominator);
        let fractional =
            (0..columns).filter(|&column| !numerators[column].is_multiple_of(&denominator));
        let fractional = fractional.collect_vec();
        let holds = |point: &Vec<i64>| {
            (self.case.rows().iter()).all(|row| row.excess(point).is_some_and(|excess| excess <= 0))
        };
        let may_scale = fractional.is_empty() || depth >= ROUNDINGS_BEFORE_SCALING;
        if let Some(point) = scaled.filter(|point| may_scale && holds(point)) {
            let ray = ray.unwrap_or_else(|| vec![BigInt::ZERO; columns]);
            let ray: Option<Vec<i64>> = ray.iter().map(small).collect();
            return Ok(Ok(self.solution(&point, &ray.ok_or_else(too_large)?)));
        }
        let column = *fractional
            .get(depth / 2 % fractional.len().max(1))
            .ok_or_else(too_large)?;
        let floor = numerators[column].div_floor(&denominator);
        let plain = small(&floor).map(|floor| Row::at_most(column, floor));
        // Splits on single columns can run along an unbounded strip for ever.
        let cut = (depth % 2 == 1).then(|| self.cut(column, floor)).flatten();
        Ok(Err(cut.or(plain).ok_or_else(too_large)?))
    }

    /// Gomory's cut: the column less the whole part of what each tight row's slack adds to it.
    fn cut(&self, column: usize, mut bound: BigInt) -> Option<Row> {
        let mut weights = vec![BigInt::ZERO; self.formula.columns.len()];
        weights[column] = 1.into();
        for (row, times) in self.lp.whole_parts(column) {
            let row = &self.case.rows()[row];
            for &(column, weight) in &row.terms {
                weights[column] += &times * weight;
            }
            bound += times * row.bound;
        }
        let moderate = |weight: &BigInt| i16::try_from(weight).ok().map(i128::from);
        let weights: Vec<i128> = weights.iter().map(moderate).collect::<Option<_>>()?;
        Row::new(weights.into_iter().enumerate(), small(&bound)?.into())
    }

    fn solution(&mut self, point: &[i64], ray: &[i64]) -> Point {
        let (formula, graph) = (self.formula, &self.formula.graph);
        let mut trend = |node: Node| match formula.column(node) {
            Some(column) => Trend {
                slope: ray[column].into(),
                start: point[column].into(),
            },
            None => {
                let left = formula
                    .is_chosen(node)
                    .then(|| self.case.values.options(node));
                let left = left.and_then(|left| left.first().copied());
                let chosen = self
                    .case
                    .values
                    .number(node)
                    .filter(|_| matches!(graph.op(node), Op::Var(_)));
                Trend::constant(
                    chosen
                        .or(left)
                        .or(graph.domain(node).nearest(0))
                        .unwrap_or(0),
                )
            }
        };
        let vars = graph.vars().iter().map(|var| trend(var.0)).collect();
        let mut inputs = Vec::new();
        for (slot, node) in graph.input_nodes() {
            inputs.resize(slot, Trend::default());
            inputs.push(trend(node));
        }
        Point { inputs, vars }
    }
}

fn scaled(point: &lp::Point) -> Option<Vec<i64>> {
    let common =
        (point.numerators.iter()).fold(point.denominator.clone(), |all, next| all.gcd(next));
    point
        .numerators
        .iter()
        .map(|value| small(&(value / &common)))
        .collect()
}

fn small(value: &BigInt) -> Option<i64> {
    i64::try_from(value)
        .ok()
        .filter(|value| value.unsigned_abs() < INFINITY as u64)
}

fn too_large() -> Error {
    Error::undecided("the case split found a solution whose numbers are past ±2^62")
}
