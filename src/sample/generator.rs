//! Valid instances of one block. Cells are filled freely, given the structure that the hints ask
//! for, and checked. Only those that still break a precondition are mended by search.

use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::chance::{Random, any_value, clamp, log_uniform, ranked};
use super::graph::{Family, PlacedGraph};
use super::hints::Hints;
use super::notable::NotableValues;
use super::repair::Mender;
use super::sizing::last_where;
use super::structure::Structure;
use super::style::fill_instance;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Domain, Field};
use crate::lang::Model;
use crate::space::{Block, Input};

/// Up to this many cells, a check is cheap enough to spend on an instance that may well fail it.
const NARROW: usize = 64;
/// Compiling the preconditions pays from so many instances on, up to so many cells.
const COMPILED_COUNT: usize = 32;
const COMPILED_WIDTH: usize = 512;
/// Rejection keeps draws uniform, so a narrow instance is drawn so often before it is mended.
const REJECTIONS: usize = 3;
const SCALAR_TRIES: usize = 64;

pub struct Generator<'a> {
    model: &'a Model,
    hints: &'a Hints,
    /// Its domains may be narrower than those of the scope's block.
    pub block: Arc<Block>,
    /// Per graph of the hints.
    graphs: Vec<Option<PlacedGraph>>,
    /// Built on first need; `Some(None)` when the block plainly has no valid instance.
    mender: Option<Option<Mender<'a>>>,
    budget: Budget,
}

fn free_inputs(block: &Block) -> impl Iterator<Item = &Input> {
    block
        .inputs
        .iter()
        .filter(|input| input.fixed.is_none() && !input.cells.is_empty())
}

impl<'a> Generator<'a> {
    /// `cells` gives the sizes that the block leaves free, and `count` is how many instances are to come.
    pub fn new(
        model: &'a Model,
        hints: &'a Hints,
        block: Arc<Block>,
        cells: &[i64],
        count: usize,
        budget: Budget,
    ) -> Result<Self> {
        let graphs = hints
            .graphs
            .iter()
            .map(|site| site.place(model, &block, cells))
            .collect();
        let mut generator = Self {
            model,
            hints,
            block,
            graphs,
            mender: None,
            budget,
        };
        let has_declared_graph = !hints.graphs.is_empty() && !hints.is_inferred;
        if count >= COMPILED_COUNT
            && generator.block.cell_count() <= COMPILED_WIDTH
            && !has_declared_graph
        {
            generator.mender()?;
        }
        Ok(generator)
    }

    fn mender(&mut self) -> Result<Option<&mut Mender<'a>>> {
        if self.mender.is_none() {
            self.mender = Some(Mender::new(self.model, self.block.clone(), self.budget)?);
        }
        Ok(self.mender.as_mut().and_then(Option::as_mut))
    }

    /// Whether it has turned out that the block has no valid instance.
    pub fn is_hopeless(&self) -> bool {
        let lacks_room = |graph: &PlacedGraph| {
            let (fewest, most) = graph.class.edge_counts(graph.vertices.len());
            !(fewest..=most).contains(&graph.edge_count())
        };
        matches!(self.mender, Some(None)) || self.graphs.iter().flatten().any(lacks_room)
    }

    #[inline]
    pub fn admits(&mut self, cells: &[i64]) -> Result<bool> {
        match &mut self.mender {
            Some(Some(mender)) => mender.admits(cells, self.budget),
            Some(None) => Ok(false),
            None => {
                let fields = self.block.fields(cells);
                Ok(self
                    .model
                    .violated_precondition(&fields, self.budget)?
                    .is_none())
            }
        }
    }

    /// Makes `cells` a random valid instance, and says whether that worked. Nearly half are uniform.
    pub fn draw(
        &mut self,
        random: &mut Random,
        notable: &NotableValues,
        cells: &mut [i64],
    ) -> Result<bool> {
        let (kind, is_narrow) = (random.random_range(0..100), cells.len() <= NARROW);
        for _ in 0..if is_narrow { REJECTIONS } else { 1 } {
            match kind {
                0..48 => self.fill_uniformly(random, cells),
                48..85 => fill_instance(random, &self.block, cells),
                _ => self.fill_notably(random, notable, cells),
            }
            // What is only inferred must not keep a valid instance from ever being drawn.
            if is_narrow
                && self.hints.is_inferred
                && random.random_ratio(1, 4)
                && self.admits(cells)?
            {
                return Ok(true);
            }
            for index in 0..self.graphs.len() {
                let class = self.hints.graphs[index].class;
                let family = match random.random() {
                    true => Family::any(random, class.forest),
                    false if class.forest => Family::RandomTree,
                    false => Family::Random,
                };
                let shuffled = random.random_ratio(7, 8);
                self.draw_graph(random, index, family, shuffled, cells);
            }
            self.impose(random, cells);
            if self.admits(cells)? {
                return Ok(true);
            }
        }
        self.mend(random, cells)
    }

    pub fn fill_uniformly(&self, random: &mut Random, cells: &mut [i64]) {
        for input in free_inputs(&self.block) {
            let cells = &mut cells[input.cells.clone()];
            match *input.domain.ranges() {
                [(low, high)] => cells.fill_with(|| random.random_range(low..=high)),
                _ => cells.fill_with(|| any_value(random, &input.domain)),
            }
        }
    }

    /// A few notable values among random ones, or hardly any others.
    fn fill_notably(&self, random: &mut Random, notable: &NotableValues, cells: &mut [i64]) {
        self.fill_uniformly(random, cells);
        for input in free_inputs(&self.block) {
            let palette = [(); 3].map(|()| notable.pick(random, &input.domain));
            let colors = random.random_range(1..=palette.len() + 1);
            let share = match random.random() {
                true => 1.0,
                false => {
                    log_uniform(random, input.cells.len() as u64) as f64 / input.cells.len() as f64
                }
            };
            for cell in &mut cells[input.cells.clone()] {
                if random.random_bool(share) {
                    *cell = match palette.get(..colors) {
                        Some(palette) => palette[random.random_range(0..colors)],
                        None => notable.pick(random, &input.domain),
                    };
                }
            }
        }
    }

    pub fn draw_graph(
        &self,
        random: &mut Random,
        index: usize,
        family: Family,
        shuffled: bool,
        cells: &mut [i64],
    ) {
        let graph = self.graphs[index].as_ref();
        let edges = graph.and_then(|graph| graph.draw(random, family, shuffled));
        self.write_graph(index, edges, cells);
    }

    fn write_graph(&self, index: usize, edges: Option<Vec<[usize; 2]>>, cells: &mut [i64]) {
        let (Some(graph), Some(edges)) = (&self.graphs[index], edges) else {
            return;
        };
        let arrays = self.hints.graphs[index].edges.inputs();
        let parents_first = self.hints.structures.iter().any(|structure| {
            matches!(structure, Structure::BelowIndex { column, .. } if arrays.contains(&column.input))
        });
        graph.write(&edges, parents_first, cells);
        for input in arrays.into_iter().map(|input| &self.block.inputs[input]) {
            let all = Domain::range(graph.vertices.low, graph.vertices.high);
            if !all.is_subset(&input.domain) {
                cells[input.cells.clone()]
                    .iter_mut()
                    .for_each(|cell| *cell = clamp(&input.domain, *cell));
            }
        }
    }

    /// Gives the cells every structure but the graphs.
    pub fn impose(&self, random: &mut Random, cells: &mut [i64]) {
        let structures = &self.hints.structures;
        // A later one may disturb an earlier one, mostly in a way that a second round settles.
        for _ in 0..structures.len().min(2) {
            structures
                .iter()
                .for_each(|structure| structure.impose(random, &self.block, cells));
        }
    }

    /// Makes any cells within their domains a valid instance close to them, if it can.
    pub fn repair(&mut self, random: &mut Random, cells: &mut [i64]) -> Result<bool> {
        if self.admits(cells)? {
            return Ok(true);
        }
        for (index, graph) in self.graphs.iter().enumerate() {
            let edges = graph.as_ref().and_then(|graph| graph.repair(random, cells));
            self.write_graph(index, edges, cells);
        }
        self.impose(random, cells);
        let has_hints = !(self.graphs.is_empty() && self.hints.structures.is_empty());
        Ok((has_hints && self.admits(cells)?) || self.mend(random, cells)?)
    }

    /// For cells that have their structure, but are not valid.
    pub fn mend(&mut self, random: &mut Random, cells: &mut [i64]) -> Result<bool> {
        if self.is_hopeless() {
            return Ok(false);
        }
        if cells.len() > NARROW && self.order_intervals(random, cells)? {
            return Ok(true);
        }
        let is_wide = cells.len() > COMPILED_WIDTH;
        if is_wide && (self.redraw_scalars(random, cells)? || self.scale_down(random, cells)?) {
            return Ok(true);
        }
        let budget = self.budget;
        match self.mender()? {
            Some(mender) => mender.mend(random, cells, budget),
            None => Ok(false),
        }
    }

    /// Meets an assert such as `l[i] <= r[i]` that only some kinds of item have.
    fn order_intervals(&mut self, random: &mut Random, cells: &mut [i64]) -> Result<bool> {
        for (&[low, high], gap) in self.hints.likely_intervals.iter().cartesian_product([0, 1]) {
            let mut ordered = cells.to_vec();
            Structure::Below { low, high, gap }.impose(random, &self.block, &mut ordered);
            if ordered != cells && self.admits(&ordered)? {
                cells.copy_from_slice(&ordered);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Meets asserts on the scalars alone, such as `k <= n`, without a look at the arrays.
    fn redraw_scalars(&mut self, random: &mut Random, cells: &mut [i64]) -> Result<bool> {
        let block = self.block.clone();
        let is_scalar = |input: &&Input| input.base_weight() == 0 && input.cells.len() == 1;
        let free = free_inputs(&block).filter(is_scalar).collect_vec();
        for attempt in 0..SCALAR_TRIES {
            let value = |input| is_scalar(&input).then(|| Field::scalar(cells[input.cells.start]));
            let scalars = block.inputs.iter().map(value).collect_vec();
            if !self
                .model
                .refutes(&scalars.iter().map(Option::as_ref).collect_vec())
            {
                return Ok(attempt > 0 && self.admits(cells)?);
            }
            let (Some(input), Some(other)) = (free.choose(random), scalars.choose(random)) else {
                break;
            };
            cells[input.cells.start] = match other {
                Some(other) => clamp(
                    &input.domain,
                    other.cells.get(0) - random.random_range(0..2),
                ),
                None => ranked(&input.domain, log_uniform(random, input.domain.size()) - 1),
            };
        }
        Ok(false)
    }

    /// Meets a bound on a sum, by dividing the values of an array by as little as will do.
    fn scale_down(&mut self, random: &mut Random, cells: &mut [i64]) -> Result<bool> {
        let block = self.block.clone();
        for (index, input) in block.inputs.iter().enumerate() {
            let bits = i64::from(input.domain.size().max(1).ilog2()) + 1;
            if input.fixed.is_some() || input.base_weight() == 0 || self.hints.is_in_graph(index) {
                continue;
            }
            let (lightest, mut best, mut failure) = (clamp(&input.domain, 0), None, None);
            let mut works = |kept_bits: i64| {
                let mut scaled = cells.to_vec();
                for cell in &mut scaled[input.cells.clone()] {
                    *cell = clamp(
                        &input.domain,
                        lightest + ((*cell - lightest) >> (bits - kept_bits).min(63)),
                    );
                }
                self.impose(random, &mut scaled);
                let is_valid =
                    self.admits(&scaled).map_err(|error| failure = Some(error)) == Ok(true);
                best = if is_valid { Some(scaled) } else { best.take() };
                is_valid
            };
            // Values that are all the same would meet nearly any assert, and show nothing.
            if bits > 2 && works(2) {
                last_where(2, bits, works);
            }
            failure.map_or(Ok(()), Err)?;
            if let Some(best) = best {
                cells.copy_from_slice(&best);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
