//! How far an objective is from the best one, in either sense.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A candidate's objective, and the optimum. Their gap is the larger over the smaller: 1 when
/// they are equal, infinite when only one is zero, and undefined when one is negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio {
    pub got: i64,
    pub best: i64,
}

impl Ratio {
    pub const ONE: Self = Self { got: 1, best: 1 };
    /// Gaps are summed as multiples of one over this, so that the order does not matter.
    pub const SCALE: u128 = 1_000_000_000;

    fn gap(self) -> (i64, i64) {
        match self.got == self.best {
            true => (1, 1),
            false => (self.got.max(self.best), self.got.min(self.best)),
        }
    }

    pub fn is_defined(self) -> bool {
        self.gap().1 >= 0
    }

    /// The gap times [`Self::SCALE`], where it is finite.
    #[inline]
    pub fn scaled(self) -> Option<u128> {
        match self.gap() {
            (1, 1) => Some(Self::SCALE),
            (high, low) => (low > 0).then(|| high as u128 * Self::SCALE / low as u128),
        }
    }

    /// By the gap. An undefined one comes last, so that a search for the worst cannot miss it.
    pub fn compare(self, other: Self) -> Ordering {
        let [own, theirs] = [self.gap(), other.gap()].map(|gap| (gap.0 as i128, gap.1 as i128));
        match (self.is_defined(), other.is_defined()) {
            (true, true) => (own.0 * theirs.1).cmp(&(theirs.0 * own.1)),
            (own, theirs) => theirs.cmp(&own),
        }
    }

    pub fn is_worse_than(self, other: Self) -> bool {
        self.compare(other).is_gt()
    }

    /// The gap in lowest terms.
    pub fn reduced(self) -> (i64, i64) {
        let (high, low) = self.gap();
        let (mut divisor, mut rest) = (high, low);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (high / divisor, low / divisor)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reduced() {
            (high, low) if self.got >= self.best => write!(f, "{high}/{low}"),
            (high, low) => write!(f, "{low}/{high}"),
        }
    }
}
