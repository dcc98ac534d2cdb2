//! An integer of any size that allocates nothing while it fits a machine word.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};

/// A number that fits `Small` is never `Big`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Small(i64),
    Big(Box<BigInt>),
}

impl From<i128> for Entry {
    fn from(value: i128) -> Self {
        i64::try_from(value).map_or_else(|_| Self::Big(Box::new(value.into())), Self::Small)
    }
}

impl From<BigInt> for Entry {
    fn from(value: BigInt) -> Self {
        i64::try_from(&value).map_or_else(|_| Self::Big(Box::new(value)), Self::Small)
    }
}

impl Entry {
    pub const ZERO: Self = Self::Small(0);

    pub fn big(&self) -> BigInt {
        match self {
            Self::Small(value) => (*value).into(),
            Self::Big(value) => (**value).clone(),
        }
    }

    pub fn estimate(&self) -> f64 {
        match self {
            Self::Small(value) => *value as f64,
            Self::Big(value) => {
                let (sign, digits) = value.to_u32_digits();
                let size = (digits.iter().rev())
                    .fold(0.0, |size, &digit| size * 2f64.powi(32) + f64::from(digit));
                if sign == Sign::Minus { -size } else { size }
            }
        }
    }

    pub fn sign(&self) -> Ordering {
        match self {
            Self::Small(value) => value.cmp(&0),
            Self::Big(value) if value.sign() == Sign::Minus => Ordering::Less,
            Self::Big(_) => Ordering::Greater,
        }
    }

    /// `self + factor * other`
    pub fn plus(&self, factor: i64, other: &Self) -> Self {
        match (self, other) {
            (&Self::Small(a), &Self::Small(b)) => {
                (i128::from(a) + i128::from(factor) * i128::from(b)).into()
            }
            _ => (self.big() + other.big() * factor).into(),
        }
    }

    pub fn negated(&self) -> Self {
        Self::ZERO.plus(-1, self)
    }

    /// `(a * b - c * d) / divisor`, where the divisor is positive and leaves no remainder.
    pub fn cross([a, b, c, d]: [&Self; 4], divisor: &Self) -> Self {
        use Entry::Small;
        let (&Small(a), &Small(b), &Small(c), &Small(d), &Small(divisor)) = (a, b, c, d, divisor)
        else {
            return ((a.big() * b.big() - c.big() * d.big()) / divisor.big()).into();
        };
        let difference = i128::from(a) * i128::from(b) - i128::from(c) * i128::from(d);
        match i64::try_from(difference) {
            Ok(small) if divisor == 1 || small == 0 => Small(small),
            Ok(small) => Small(small / divisor),
            Err(_) => (difference / i128::from(divisor)).into(),
        }
    }
}
