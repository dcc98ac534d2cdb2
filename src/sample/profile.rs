//! What a sampler finds out about a scope before it draws: which inputs are sizes and how far they
//! reach, what structure the asserts demand, and whether random instances tend to have an answer.
//!
//! It all follows from the scope, so every thread finds the same.

use std::sync::Arc;

use itertools::Itertools;

use super::chance::{Purpose, stream};
use super::generator::Generator;
use super::hints::Hints;
use super::notable::NotableValues;
use super::plant::is_easily_solved;
use super::quantity::{Limit, Quantity};
use super::sizing::{Sizer, Sizes};
use super::structure::Structure;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Cells, Field, INFINITY};
use crate::lang::{Frame, Model};
use crate::space::{Block, Instance, Scope};

/// The limits on sizes and on values under which examples are drawn, in turn.
const EXAMPLE_LIMITS: [(u64, u64); 6] = [(4, 3), (5, u64::MAX), (6, 10), (7, 3), (8, 100), (5, 30)];
const EXAMPLE_BLOCKS: usize = 24;
const EXAMPLES_PER_BLOCK: usize = 8;
const MAX_EXAMPLE_WIDTH: usize = 160;
/// Ranges of sizes that begin above this are widened for the examples.
const SMALL_SIZE: u64 = 8;
/// So many examples are solved, to learn how many lack an answer.
const SOLVED_EXAMPLES: usize = 8;

/// The scope's quantities, and whether any case stays within the default format's totals.
pub struct Ranges {
    pub quantities: Vec<Quantity>,
    heeds_totals: bool,
}

pub struct Profile {
    pub hints: Hints,
    /// The share of small random instances that lack an answer.
    unsolved: f64,
}

impl Ranges {
    pub fn of(scope: &Scope) -> Result<Self> {
        let (model, hints) = (&scope.problem.model, Hints::declared(scope.problem));
        let mut ranges = Self {
            quantities: Quantity::all(scope),
            heeds_totals: false,
        };
        // Only this block's errors are reported: any other may just be too large.
        let sizer = ranges.sizer(scope, &hints, Budget::UNLIMITED);
        let at_level = |level| sizer.near(&vec![level; sizer.quantities.len()]);
        let least = at_level(1)?;
        let small = (1..24).find_map(|bits| at_level(1 << bits).ok().flatten());
        if let Some(Sizes { part, .. }) = small.or(least) {
            let mut fields = part.fields(&part.first());
            for (input, quantity) in ranges.quantities.iter_mut().enumerate().take(fields.len()) {
                quantity.is_size = decides_a_size(model, &mut fields, input)
                    || hints
                        .graphs
                        .iter()
                        .any(|graph| graph.vertex_input == Some(input));
            }
        }
        ranges.heeds_totals = true;
        let sizer = ranges.sizer(scope, &hints, Budget::UNLIMITED);
        let mut largest = sizer.least_wishes();
        sizer.raise_all(&mut largest);
        ranges.heeds_totals = matches!(sizer.near(&largest), Ok(Some(_)));

        let sizer = ranges.sizer(scope, &hints, Budget::UNLIMITED);
        let levels = [0, 2, INFINITY].map(|level| vec![level; largest.len()]);
        let probes = [largest, sizer.least_wishes()].into_iter().chain(levels);
        let offers = probes.map(|wishes| sizer.offered(&wishes)).collect_vec();
        for (index, quantity) in ranges.quantities.iter_mut().enumerate() {
            let spans = || offers.iter().filter_map(|offer| offer[index]);
            quantity.least = spans().map(|span| span.0).min().unwrap_or(0);
            quantity.greatest = spans().map(|span| span.1).max().unwrap_or(0);
        }
        Ok(ranges)
    }

    pub fn sizer<'a>(&'a self, scope: &'a Scope, hints: &'a Hints, budget: Budget) -> Sizer<'a> {
        Sizer {
            scope,
            quantities: &self.quantities,
            hints,
            heeds_totals: self.heeds_totals,
            budget,
        }
    }
}

/// Whether greater values of the input change the index sets of some input or variable.
fn decides_a_size(model: &Model, fields: &mut [Field], input: usize) -> bool {
    let layouts = |fields: &[Field]| {
        let known = fields.iter().map(Some).collect_vec();
        let inputs = model
            .inputs()
            .iter()
            .enumerate()
            .map(|(index, one)| (one, index, true));
        let variables = model
            .variables()
            .iter()
            .enumerate()
            .map(|(index, one)| (one, index, false));
        let users = inputs
            .chain(variables)
            .filter(|user| user.0.needs.contains(&input));
        let layouts = users.map(|(declared, index, is_input)| {
            let frame = match is_input {
                true => model.input_frame(index, &known),
                false => model.variable_frame(index, &known),
            };
            let Frame { dims, domain } = frame.ok()?;
            Some((dims, domain.filter(|_| declared.is_set)))
        });
        layouts.collect_vec()
    };
    let before = layouts(fields);
    let greater = Cells::Ints(fields[input].cells.iter().map(|cell| cell + 2).collect());
    let own = std::mem::replace(&mut fields[input].cells, greater);
    let after = layouts(fields);
    fields[input].cells = own;
    before != after || model.inputs()[input].is_enum
}

/// The part of the sizes' block whose values are within the limits; `None` when that is empty.
///
/// A limit does not apply to vertices, and it leaves room for values that must be distinct.
pub fn within_limits(sizes: &Sizes, limits: &[Limit], hints: &Hints) -> Option<Arc<Block>> {
    let mut part = sizes.part.clone();
    for (index, input) in part.inputs.iter_mut().enumerate() {
        if sizes.values[index].is_some() || input.fixed.is_some() || input.cells.is_empty() {
            continue;
        }
        let needed = |structure: &Structure| match structure {
            Structure::Distinct(_) | Structure::DistinctRows(_) => 2 * input.cells.len() as u64 + 2,
            Structure::BelowIndex { .. } => u64::MAX,
            _ => 0,
        };
        let structures = hints
            .structures
            .iter()
            .filter(|one| one.inputs().contains(&index));
        let limit = match limits[index] {
            _ if hints.is_in_graph(index) || input.universe.is_some() => Limit::NONE,
            Limit::AtMost(cap) => Limit::AtMost(structures.map(needed).fold(cap, u64::max)),
            exact => exact,
        };
        input.domain = Some(limit.narrow(&input.domain)).filter(|domain| !domain.is_empty())?;
    }
    Some(Arc::new(part))
}

impl Profile {
    pub fn of(scope: &Scope, ranges: &Ranges, budget: Budget) -> Result<Self> {
        let mut statement = scope.statement.clone();
        for quantity in ranges
            .quantities
            .iter()
            .filter(|one| one.is_size && one.least > SMALL_SIZE)
        {
            statement
                .range
                .insert(quantity.name.clone(), format!("1..{SMALL_SIZE}"));
        }
        let widened = (statement != scope.statement)
            .then(|| Scope::from_statement(scope.problem, &statement));
        let widened = widened.and_then(Result::ok);
        let (model, mut hints) = (&scope.problem.model, Hints::declared(scope.problem));
        let mut examples =
            examples(ranges.sizer(widened.as_ref().unwrap_or(scope), &hints, budget))?;
        hints.learn(model, &examples);

        examples.retain(|example| example.cells.iter().all(|cell| cell.abs() <= 100));
        let has_answers = model.variables().iter().any(|variable| variable.is_answer);
        let step = (examples.len() / SOLVED_EXAMPLES).max(1);
        let (mut tried, mut unsolved) = (0, 0);
        for Instance { block, cells } in examples.iter().step_by(step).filter(|_| has_answers) {
            unsolved += usize::from(!is_easily_solved(model, block, cells, budget)?);
            tried += 1;
        }
        let unsolved = unsolved as f64 / f64::from(tried.max(1));
        Ok(Self { hints, unsolved })
    }

    /// The share of batches of so many cells that get planted instances. Planting is slow, but
    /// where some small instances lack an answer, nearly all wide ones may.
    pub fn planting(&self, cells: usize) -> f64 {
        match self.unsolved {
            0.0 => 0.0,
            ..0.5 if cells <= MAX_EXAMPLE_WIDTH / 4 => 0.125,
            _ => 0.875,
        }
    }
}

/// Small valid instances, found with no hints but the declared ones.
fn examples(sizer: Sizer) -> Result<Vec<Instance>> {
    let (random, notable) = (&mut stream(Purpose::Probe, 0, 2), NotableValues::default());
    let (model, mut examples) = (&sizer.scope.problem.model, Vec::new());
    for &(size, value) in EXAMPLE_LIMITS.iter().cycle().take(EXAMPLE_BLOCKS) {
        let limit = |one: &Quantity| Limit::AtMost(if one.is_size { size } else { value });
        let limits = sizer.quantities.iter().map(limit).collect_vec();
        let Ok(Some(sizes)) = sizer.random(random, &limits, &notable) else {
            continue;
        };
        // A vertex or a position may be as great as a size.
        let limits = vec![Limit::AtMost(value.max(2 * size)); limits.len()];
        let Some(part) = within_limits(&sizes, &limits, sizer.hints)
            .filter(|part| part.cell_count() <= MAX_EXAMPLE_WIDTH)
        else {
            continue;
        };
        let mut cells = part.first();
        let mut generator = Generator::new(model, sizer.hints, part, &cells, 1, sizer.budget)?;
        for _ in 0..EXAMPLES_PER_BLOCK {
            if !generator.draw(random, &notable, &mut cells)? {
                break;
            }
            let (block, cells) = (sizes.block.clone(), cells.clone());
            examples.push(Instance { block, cells });
        }
    }
    Ok(examples)
}
