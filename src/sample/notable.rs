//! Values that break programs: those around powers of two and ten, common moduli, and the
//! constants in a program's own source.

use std::sync::LazyLock;

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::chance::Random;
use crate::ir::Domain;

const MODULI: [i64; 8] = [
    10_007,
    100_003,
    1_000_003,
    998_244_353,
    1_000_000_007,
    1_000_000_009,
    // What `memset` with 0x3f leaves, a common stand-in for infinity.
    0x3f3f_3f3f,
    (1 << 61) - 1,
];
/// The least numbers whose squares overflow 32 and 64 signed bits.
const ROOTS: [i64; 2] = [46_341, 3_037_000_500];

static COMMON: LazyLock<Vec<i64>> = LazyLock::new(|| {
    let powers = (0..63)
        .map(|k| 1 << k)
        .chain((1..19).map(|k| 10_i64.pow(k)));
    neighborhoods(powers.chain(MODULI).chain(ROOTS))
});

/// The centers, their negatives and the neighbors of both, in ascending order.
fn neighborhoods(centers: impl Iterator<Item = i64>) -> Vec<i64> {
    let signed = centers.flat_map(|center| [center, center.saturating_neg()]);
    let near = signed.flat_map(|center| [-1, 0, 1].map(|step| center.saturating_add(step)));
    let mut values = near.collect_vec();
    values.sort_unstable();
    values.dedup();
    values
}

fn within<'a>(values: &'a [i64], domain: &Domain) -> &'a [i64] {
    let (low, high) = domain.hull().unwrap_or((1, 0));
    let values = &values[values.partition_point(|&value| value < low)..];
    &values[..values.partition_point(|&value| value <= high)]
}

#[derive(Default)]
pub struct NotableValues {
    from_source: Vec<i64>,
}

impl NotableValues {
    pub fn with_constants(constants: &[i64]) -> Self {
        Self {
            from_source: neighborhoods(constants.iter().copied()),
        }
    }

    /// Those in the domain: the source's first, then the others, each in ascending order.
    pub fn all_in<'a>(&'a self, domain: &'a Domain) -> impl Iterator<Item = i64> + 'a {
        let values = [&self.from_source, &*COMMON].map(|values| within(values, domain));
        let values = values.into_iter().flatten().copied().unique();
        values.filter(|&value| domain.contains(value))
    }

    /// One of them, or an end of the domain, which must not be empty.
    pub fn pick(&self, random: &mut Random, domain: &Domain) -> i64 {
        let (low, high) = domain.hull().expect("a cell has a value");
        let ends = [low, low.saturating_add(1), high.saturating_sub(1), high];
        let own = within(&self.from_source, domain);
        let values = match random.random_range(0..8) {
            0 => &ends,
            1..5 if !own.is_empty() => own,
            _ => within(&COMMON, domain),
        };
        let value = *values.choose(random).unwrap_or(&high);
        domain.nearest(value).unwrap_or(value)
    }
}
