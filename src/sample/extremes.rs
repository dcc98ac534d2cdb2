//! The extremes of a scope: its largest sizes with each pattern of values and each family of graphs.
//!
//! They are listed by name and built one at a time, since each may take megabytes.

use std::sync::Arc;

use itertools::Itertools;

use super::chance::{Random, any_value, ranked};
use super::generator::Generator;
use super::graph::{Family, GraphSite};
use super::hints::Hints;
use super::sizing::{Sizer, Sizes, last_where};
use super::structure::{Column, Structure};
use crate::error::Result;
use crate::ir::INFINITY;
use crate::space::{Input, Instance};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pattern {
    Largest,
    Smallest,
    Equal,
    Sorted,
    Reversed,
    Random,
    Alternating,
    /// The arrays are largest, and the scalars beside them smallest.
    SmallScalars,
    /// The arrays are random, and the scalars beside them largest.
    LargeScalars,
    /// The two ends of each interval are as far apart as they can be.
    Widest,
}

impl Pattern {
    fn name(self) -> &'static str {
        match self {
            Self::Largest => "the largest values",
            Self::Smallest => "the smallest values",
            Self::Equal => "equal values",
            Self::Sorted => "sorted values",
            Self::Reversed => "values in descending order",
            Self::Random => "random values",
            Self::Alternating => "the smallest and the largest values in turn",
            Self::SmallScalars => "the largest values in arrays, and the smallest scalars",
            Self::LargeScalars => "random values in arrays, and the largest scalars",
            Self::Widest => "the widest intervals",
        }
    }

    fn fill(self, random: &mut Random, input: &Input, cells: &mut [i64]) {
        let [least, greatest] = [0, u64::MAX].map(|rank| ranked(&input.domain, rank));
        match (self, input.base_weight() == 0) {
            (Self::Smallest, _) | (Self::SmallScalars, true) => cells.fill(least),
            (Self::Largest | Self::SmallScalars, _) | (Self::LargeScalars, true) => {
                cells.fill(greatest)
            }
            (Self::Equal, _) => cells.fill(any_value(random, &input.domain)),
            (Self::Alternating, _) => {
                let row = input.dims.last().map_or(1, |row| row.len());
                for (position, cell) in cells.iter_mut().enumerate() {
                    *cell = [greatest, least][(position / row + position % row) % 2];
                }
            }
            _ => cells.fill_with(|| any_value(random, &input.domain)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Extreme {
    /// Such as `n = 200000, with sorted values`.
    pub name: String,
    wishes: Vec<i64>,
    pattern: Pattern,
    family: Family,
    shuffled: bool,
}

struct List<'a> {
    sizer: Sizer<'a>,
    extremes: Vec<Extreme>,
}

/// The lower and the upper ends of what may be intervals. What the asserts demand comes last.
fn intervals(hints: &Hints) -> impl Iterator<Item = [Column; 2]> {
    let demanded = hints
        .structures
        .iter()
        .filter_map(|structure| match *structure {
            Structure::Below { low, high, .. } if !hints.is_in_graph(low.input) => {
                Some([low, high])
            }
            _ => None,
        });
    hints.likely_intervals.iter().copied().chain(demanded)
}

/// Those that most often show a fault come first.
pub fn list(sizer: Sizer) -> Vec<Extreme> {
    use Pattern::{
        Alternating, Equal, LargeScalars, Largest, Random, Reversed, SmallScalars, Smallest,
        Sorted, Widest,
    };
    let mut list = List {
        sizer,
        extremes: Vec::new(),
    };
    let mut largest = sizer.least_wishes();
    sizer.raise_all(&mut largest);
    let Ok(Some(sizes)) = sizer.near(&largest) else {
        return Vec::new();
    };
    let values = sizes.block.inputs.iter().enumerate();
    let values = values.filter(|&(index, input)| {
        input.domain.size() > 1
            && !sizer.quantities[index].is_size
            && !sizer.hints.is_in_graph(index)
    });
    let (scalars, arrays): (Vec<_>, Vec<_>) =
        values.partition(|(_, input)| input.base_weight() == 0);
    let mut patterns = vec![Largest];
    if !(scalars.is_empty() && arrays.is_empty()) {
        patterns.extend([Random, Smallest]);
    }
    if !arrays.is_empty() {
        patterns.extend([Equal, Sorted, Reversed, Alternating]);
        patterns.extend(
            [SmallScalars, LargeScalars]
                .into_iter()
                .filter(|_| !scalars.is_empty()),
        );
        patterns.extend(intervals(sizer.hints).next().map(|_| Widest));
    }
    let graph = sizer.hints.graphs.first();
    let family = match graph {
        Some(graph) if graph.class.forest => Family::RandomTree,
        _ => Family::Random,
    };
    let has_values = patterns.len() > 1;
    for &pattern in &patterns {
        list.add(&largest, pattern, has_values, family, true);
        if let Some(graph) = graph.filter(|_| pattern == Largest) {
            list.add_families(graph, &largest, &sizes, has_values);
        }
    }
    // One size may be largest only at the cost of the others, and a thin grid differs from a square.
    for size in sizer
        .quantities
        .iter()
        .positions(|quantity| quantity.is_size)
    {
        let mut wishes = sizer.least_wishes();
        sizer.raise(&mut wishes, &[size]);
        let alone = wishes.clone();
        sizer.raise_all(&mut wishes);
        for wishes in [wishes, alone] {
            if sizer
                .near(&wishes)
                .is_ok_and(|own| own.is_some_and(|own| own.values[size] >= sizes.values[size]))
            {
                patterns
                    .iter()
                    .take(2)
                    .for_each(|&pattern| list.add(&wishes, pattern, has_values, family, true));
            }
        }
    }
    list.add(&sizer.least_wishes(), Largest, has_values, family, true);
    list.extremes
}

impl List<'_> {
    fn add(
        &mut self,
        wishes: &[i64],
        pattern: Pattern,
        has_values: bool,
        family: Family,
        shuffled: bool,
    ) {
        let Ok(Some(sizes)) = self.sizer.near(wishes) else {
            return;
        };
        let values = self
            .sizer
            .quantities
            .iter()
            .zip(&sizes.values)
            .filter(|size| size.0.is_size);
        let sizes =
            values.filter_map(|(size, value)| Some(format!("{} = {}", size.name, (*value)?)));
        let order = if shuffled { "" } else { " in order" };
        let model = &self.sizer.scope.problem.model;
        let graphs = self
            .sizer
            .hints
            .graphs
            .iter()
            .map(|graph| graph.name(model))
            .join(" and ");
        let graphs = (!graphs.is_empty()).then(|| format!("{graphs} as {}{order}", family.name()));
        let values = has_values.then(|| format!("with {}", pattern.name()));
        let name = sizes.chain(graphs).chain(values).join(", ");
        if self.extremes.iter().all(|extreme| extreme.name != name) {
            let wishes = wishes.to_vec();
            self.extremes.push(Extreme {
                name,
                wishes,
                pattern,
                family,
                shuffled,
            });
        }
    }

    fn add_families(
        &mut self,
        graph: &GraphSite,
        largest: &[i64],
        sizes: &Sizes,
        has_values: bool,
    ) {
        let counts = graph.vertex_input.zip(graph.edge_input);
        let vertices = graph.vertex_input.and_then(|input| sizes.values[input]);
        // A tree or a cycle has no more edges than it needs.
        let with_edges = |beyond_vertices: i64| {
            let mut wishes = largest.to_vec();
            if let (Some((_, (edges, shift))), Some(vertices)) = (counts, vertices) {
                wishes[edges] = wishes[edges].min(vertices + beyond_vertices + shift);
            }
            wishes
        };
        self.add(
            &with_edges(-1),
            Pattern::Largest,
            has_values,
            Family::Path,
            false,
        );
        for family in Family::TREES {
            self.add(&with_edges(-1), Pattern::Random, has_values, family, true);
        }
        self.add(
            &with_edges(-1),
            Pattern::Largest,
            has_values,
            Family::Star,
            false,
        );
        if graph.class.forest {
            return;
        }
        self.add(
            &with_edges(0),
            Pattern::Random,
            has_values,
            Family::Cycle,
            true,
        );
        let Some(((vertex_input, (edges, _)), vertices)) = counts.zip(vertices) else {
            return;
        };
        let with_vertices = |count: i64| {
            let mut wishes = largest.to_vec();
            wishes[vertex_input] = count;
            wishes
        };
        let most_edges = sizes.values[edges].unwrap_or(INFINITY);
        for (family, per_vertex) in [(Family::Cactus, 1.25), (Family::Grid, 2.0)] {
            let count = vertices.min((most_edges as f64 / per_vertex) as i64);
            let mut wishes = with_vertices(count);
            wishes[edges] = most_edges.min((count as f64 * per_vertex) as i64);
            self.add(&wishes, Pattern::Random, has_values, family, true);
        }
        // The fewest vertices that have room for all the edges, even if edges may repeat.
        let lacks_room = |count: i64| {
            let sizes = self.sizer.near(&with_vertices(count)).ok().flatten();
            count.saturating_mul(count - 1) / 2 < most_edges
                || sizes.is_none_or(|sizes| sizes.values[edges] < Some(most_edges))
        };
        let dense = with_vertices(last_where(0, vertices, lacks_room) + 1);
        self.add(&dense, Pattern::Random, has_values, Family::Random, true);
    }
}

impl Extreme {
    /// `None` when no valid instance is found that is like this.
    pub fn build(&self, sizer: Sizer, random: &mut Random) -> Result<Option<Instance>> {
        let mut wishes = self.wishes.clone();
        for (wish, quantity) in wishes
            .iter_mut()
            .zip(sizer.quantities)
            .filter(|one| !one.1.is_size)
        {
            if matches!(self.pattern, Pattern::Smallest | Pattern::SmallScalars)
                && !quantity.is_length
            {
                *wish = -INFINITY;
            }
        }
        let sizes = sizer.near(&wishes).ok().flatten();
        let Some(Sizes { block, part, .. }) =
            sizes.map_or_else(|| sizer.near(&self.wishes), |sizes| Ok(Some(sizes)))?
        else {
            return Ok(None);
        };
        let (part, hints) = (Arc::new(part), sizer.hints);
        let mut cells = part.first();
        let mut generator = Generator::new(
            &sizer.scope.problem.model,
            hints,
            part.clone(),
            &cells,
            1,
            sizer.budget,
        )?;
        let free = part
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, input)| input.fixed.is_none() && !input.cells.is_empty());
        for (_, input) in free.clone() {
            self.pattern
                .fill(random, input, &mut cells[input.cells.clone()]);
        }
        if matches!(self.pattern, Pattern::Sorted | Pattern::Reversed) {
            generator.impose(random, &mut cells);
            for (_, input) in free.filter(|&(index, _)| !hints.is_in_graph(index)) {
                cells[input.cells.clone()].sort_unstable();
                if self.pattern == Pattern::Reversed {
                    cells[input.cells.clone()].reverse();
                }
            }
        }
        for [low, high] in intervals(hints).filter(|_| self.pattern == Pattern::Widest) {
            for (column, rank) in [(low, 0), (high, u64::MAX)] {
                let value = ranked(&part.inputs[column.input].domain, rank);
                column.cells(&part).for_each(|cell| cells[cell] = value);
            }
        }
        for index in 0..hints.graphs.len() {
            generator.draw_graph(random, index, self.family, self.shuffled, &mut cells);
        }
        generator.impose(random, &mut cells);
        let is_valid = generator.admits(&cells)? || generator.mend(random, &mut cells)?;
        Ok(is_valid.then_some(Instance { block, cells }))
    }
}
