//! Where to split: reliability branching (Achterberg, Koch and Martin, 2005).
//!
//! A column is judged by how much splitting on it has raised the objective, and is tried out while
//! nothing is known. Where the objective says nothing, its part in recent refutations decides.

use super::relaxation::Relaxation;
use crate::ir::Bounds;
use crate::linear::Row;
use crate::order::Order;

/// A value this close to an integer is taken for it.
pub const WHOLE: f64 = 1e-6;
const MAX_PROBES: usize = 8;
const PROBE_PIVOTS: usize = 20;
/// A smaller rise of the objective may be the perturbation's.
const LEAST_GAIN: f64 = 0.01;
const DECAY: f64 = 0.98;

/// One side of a split between `floor` and the next integer.
#[derive(Clone, Copy)]
pub struct Side {
    pub column: usize,
    pub floor: i64,
    pub is_up: bool,
    /// How far above `floor` the relaxation had the column, and its objective there.
    pub fraction: f64,
    pub objective: Option<f64>,
}

impl Side {
    /// A split that the floating-point relaxation had no part in.
    pub fn blind(column: usize, floor: i64, is_up: bool) -> Self {
        Self {
            column,
            floor,
            is_up,
            fraction: 0.5,
            objective: None,
        }
    }

    pub fn other(self) -> Self {
        Self {
            is_up: !self.is_up,
            ..self
        }
    }

    pub fn row(self) -> Row {
        match self.is_up {
            true => Row::at_least(self.column, self.floor + 1),
            false => Row::at_most(self.column, self.floor),
        }
    }

    fn distance(self) -> f64 {
        if self.is_up {
            1.0 - self.fraction
        } else {
            self.fraction
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Mean {
    total: f64,
    count: f64,
}

impl Mean {
    fn or(self, otherwise: f64) -> f64 {
        if self.count > 0.0 {
            self.total / self.count
        } else {
            otherwise
        }
    }
}

pub struct Branching {
    /// The rise of the objective per unit, down and up: for each column, and last for all.
    gains: Vec<[Mean; 2]>,
    activity: Vec<f64>,
    bump: f64,
}

impl Branching {
    pub fn new(columns: usize) -> Self {
        Self {
            gains: vec![Default::default(); columns + 1],
            activity: vec![0.0; columns],
            bump: 1.0,
        }
    }

    /// Learns that the objective rose by this much on this side.
    pub fn observe(&mut self, side: Side, gain: f64) {
        for column in [side.column, self.activity.len()] {
            let mean = &mut self.gains[column][usize::from(side.is_up)];
            mean.total += gain.max(0.0) / side.distance().max(0.01);
            mean.count += 1.0;
        }
    }

    /// Learns that this sum refuted a side of a split on `column`.
    pub fn blame(&mut self, column: usize, sum: &[(usize, i128)]) {
        let share = self.bump / sum.len() as f64;
        sum.iter().for_each(|term| self.activity[term.0] += share);
        self.activity[column] += self.bump;
        self.bump /= DECAY;
        if self.bump > 1e100 {
            self.activity
                .iter_mut()
                .for_each(|activity| *activity /= self.bump);
            self.bump = 1.0;
        }
    }

    fn gain(&self, side: Side) -> f64 {
        let [own, all] = [side.column, self.activity.len()]
            .map(|column| self.gains[column][usize::from(side.is_up)]);
        own.or(all.or(0.0)) * side.distance()
    }

    fn score(&self, side: Side, gains: [f64; 2]) -> f64 {
        let activity = self.activity[side.column] / self.bump;
        let fractionality = side.fraction.min(1.0 - side.fraction);
        let by_objective: f64 = gains.iter().map(|gain| gain.max(LEAST_GAIN)).product();
        by_objective * (1.0 + 0.1 * (activity + 0.1 * fractionality).min(10.0).sqrt())
    }

    /// The side to take first; `None` when the relaxation's solution looks whole. Columns that are
    /// whole once the others are, `implied`, come last. A search that `dives` for a first solution
    /// rounds up what is nearest to that.
    pub fn choose(
        &mut self,
        relaxation: &mut Relaxation,
        bounds: &[Bounds],
        implied: &[bool],
        cutoff: Option<i128>,
        dives: bool,
    ) -> Option<Side> {
        let objective = Some(relaxation.objective()).filter(|_| relaxation.has_objective());
        let fractional = relaxation.basic_columns().filter_map(|(_, column)| {
            let (whole, rest) = relaxation.value(column);
            let floor = whole.saturating_sub((rest < 0.0).into());
            let (is_inside, fraction) = (
                (bounds[column].low..bounds[column].high).contains(&floor),
                rest.rem_euclid(1.0),
            );
            (rest.abs() > WHOLE && is_inside).then_some(Side {
                column,
                floor,
                // Setting a flag decides more than clearing it.
                is_up: fraction > 0.3,
                fraction,
                objective,
            })
        });
        let estimate = |side: Side| {
            (
                self.score(side, [side, side.other()].map(|side| self.gain(side))),
                side,
            )
        };
        let mut ranked: Vec<_> = fractional.map(estimate).collect();
        if ranked.iter().any(|each| !implied[each.1.column]) {
            ranked.retain(|each| !implied[each.1.column]);
        }
        if dives {
            let sides = ranked.into_iter().map(|each| each.1);
            let side = sides.max_by(|a, b| a.fraction.total_cmp(&b.fraction))?;
            return Some(Side {
                is_up: true,
                ..side
            });
        }
        ranked.order_by(|a, b| b.0.total_cmp(&a.0));
        let is_unknown = |side: &Side| self.gains[side.column].iter().any(|mean| mean.count == 0.0);
        let unknown = ranked
            .iter()
            .enumerate()
            .filter(|each| is_unknown(&each.1.1));
        let probes = if objective.is_some() && ranked.len() > 1 {
            MAX_PROBES
        } else {
            0
        };
        for place in unknown.map(|each| each.0).take(probes).collect::<Vec<_>>() {
            let (side, mut gains) = (ranked[place].1, [0.0; 2]);
            for (side, gain) in [side, side.other()].into_iter().zip(&mut gains) {
                let mut narrowed = bounds[side.column];
                match side.is_up {
                    true => narrowed.low = side.floor + 1,
                    false => narrowed.high = side.floor,
                }
                *gain = relaxation.probe(side.column, narrowed, cutoff, PROBE_PIVOTS);
                if !gain.is_finite() {
                    return Some(side);
                }
                self.observe(side, *gain);
            }
            ranked[place].0 = self.score(side, gains);
        }
        let best = ranked.into_iter().min_by(|a, b| b.0.total_cmp(&a.0));
        best.map(|best| best.1)
    }
}
