//! The integer types in which many values are computed side by side. No operation fails.

use std::ops::BitAnd;

/// An integer type that lanes can have.
pub trait Lane:
    Copy + Ord + Default + From<bool> + Into<i64> + BitAnd<Output = Self> + 'static
{
    const MAX: i64;
    fn wrap(value: i64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn quotient(self, other: Self) -> Self;
    fn remainder(self, other: Self) -> Self;
    fn shifted(self, by: Self) -> Self;
}

macro_rules! lane {
    ($($integer:ty),*) => {$(
        impl Lane for $integer {
            const MAX: i64 = <$integer>::MAX as i64;
            #[inline(always)]
            fn wrap(value: i64) -> Self { value as Self }
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)]
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            #[inline(always)]
            fn quotient(self, other: Self) -> Self { self.checked_div(other).unwrap_or(0) }
            #[inline(always)]
            fn remainder(self, other: Self) -> Self { self.checked_rem(other).unwrap_or(self) }
            #[inline(always)]
            fn shifted(self, by: Self) -> Self { self.wrapping_shl(by as u32) }
        }
    )*};
}

lane!(i16, i32, i64);
