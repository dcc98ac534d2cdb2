//! Runs a routine on all its lanes.
//!
//! The loops are plain Rust over fixed blocks, written so that the compiler makes vector
//! instructions of them. They are compiled once more for each wider instruction set, which is
//! chosen when the program runs. Lanes past the last one in use hold leftovers, so no operation
//! may fail on any value.

use std::ops::BitAnd;

use super::program::{BLOCK, BLOCKS, Code, LANES, Place, Routine, Slot};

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

pub type Block<T> = [T; BLOCK];
/// A bit for each lane.
pub type Mask = [u32; BLOCKS];

/// One run of a routine.
pub struct Run<'a, T> {
    pub routine: &'a Routine,
    pub places: &'a [Place],
    pub lists: &'a [Vec<T>],
    /// For each lane, the lane of the stage before that it continues.
    pub parents: &'a [u8; LANES],
    pub lanes: usize,
    /// The block of the columns at which the lanes begin.
    pub offset: usize,
    /// A lane passes if `check` holds and `bound` is at most `limit`.
    pub check: Slot,
    pub bound: Slot,
    pub limit: T,
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Processor(Extension);

#[derive(Clone, Copy, Debug)]
enum Extension {
    None,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Processor {
    /// From the narrowest to the widest.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [
            (Extension::None, true),
            #[cfg(target_arch = "x86_64")]
            (Extension::Avx2, is_x86_feature_detected!("avx2")),
            #[cfg(target_arch = "x86_64")]
            (
                Extension::Avx512,
                is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("avx512dq")
                    && is_x86_feature_detected!("avx512vl"),
            ),
        ];
        all.into_iter().filter(|one| one.1).map(|one| Self(one.0))
    }

    pub fn widest() -> Self {
        Self::available().last().unwrap_or(Self(Extension::None))
    }

    /// The lanes that pass.
    #[inline]
    pub fn run<T: Lane>(self, memory: &mut [Block<T>], run: &Run<T>) -> Mask {
        match self.0 {
            Extension::None => portable(memory, run),
            // SAFETY: only `available` makes a `Processor`, after it has detected these features.
            #[cfg(target_arch = "x86_64")]
            Extension::Avx2 => unsafe { with_avx2(memory, run) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Extension::Avx512 => unsafe { with_avx512(memory, run) },
        }
    }
}

#[inline(never)]
fn portable<T: Lane>(memory: &mut [Block<T>], run: &Run<T>) -> Mask {
    execute(memory, run)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2<T: Lane>(memory: &mut [Block<T>], run: &Run<T>) -> Mask {
    execute(memory, run)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn with_avx512<T: Lane>(memory: &mut [Block<T>], run: &Run<T>) -> Mask {
    execute(memory, run)
}

#[inline(always)]
fn execute<T: Lane>(memory: &mut [Block<T>], run: &Run<T>) -> Mask {
    let (blocks, zero) = (run.lanes.div_ceil(BLOCK), T::default());
    let locate = |slot: Slot| {
        let Place { at, step, moves } = run.places[slot as usize];
        (
            at as usize + usize::from(moves) * run.offset,
            usize::from(step),
        )
    };
    for &(from, to) in &run.routine.carried {
        let (before, own) = memory.split_at_mut(locate(to).0);
        let source = before[locate(from).0..][..BLOCKS].as_flattened();
        let source: &[T; LANES] = source.try_into().expect("a register has that many lanes");
        let targets = own[..blocks].as_flattened_mut().as_chunks_mut::<8>().0;
        let parents = &run.parents.as_chunks::<8>().0[..run.lanes.div_ceil(8)];
        for (target, parents) in targets.iter_mut().zip(parents) {
            for lane in 0..8 {
                target[lane] = source[usize::from(parents[lane])];
            }
        }
    }
    for instruction in &run.routine.code {
        let result = locate(instruction.result).0;
        let [a, b, c] = instruction.operands;
        let (a, b) = (locate(a), locate(b));
        // Each arm needs its own loop, or the choice of the operation would be made in every lane.
        macro_rules! lanes {
            (|$($name:ident),*| $value:expr) => {
                for block in 0..blocks {
                    $(let $name = &memory[$name.0 + $name.1 * block];)*
                    let mut values = [zero; BLOCK];
                    for lane in 0..BLOCK {
                        $(let $name = $name[lane];)*
                        values[lane] = $value;
                    }
                    memory[result + block] = values;
                }
            };
        }
        let c = locate(c);
        match instruction.code {
            Code::Add => lanes!(|a, b| a.plus(b)),
            Code::Subtract => lanes!(|a, b| a.minus(b)),
            Code::Multiply => lanes!(|a, b| a.times(b)),
            Code::Divide => lanes!(|a, b| a.quotient(b)),
            Code::Remainder => lanes!(|a, b| a.remainder(b)),
            Code::Min => lanes!(|a, b| a.min(b)),
            Code::Max => lanes!(|a, b| a.max(b)),
            Code::AtMost => lanes!(|a, b| (a <= b).into()),
            Code::Above => lanes!(|a, b| (a > b).into()),
            Code::Equal => lanes!(|a, b| (a == b).into()),
            Code::Unequal => lanes!(|a, b| (a != b).into()),
            Code::Shift => lanes!(|a, b| a.shifted(b)),
            Code::AddProduct => lanes!(|a, b, c| a.plus(b.times(c))),
            Code::AddIf => lanes!(|a, b, c| a.plus(zero.minus(b) & c)),
            Code::SubtractIf => lanes!(|a, b, c| a.minus(zero.minus(b) & c)),
            Code::Select => lanes!(|a, b, c| if a != zero { b } else { c }),
            Code::SelectFrom(least) => {
                let least = T::wrap(least.into());
                lanes!(|a, b, c| if a >= least { b } else { c })
            }
            Code::LookUp(list) => {
                let list = &run.lists[list as usize][..];
                let last = list.len().checked_sub(1).expect("a list has items");
                lanes!(|a| list[(a.max(zero).into() as usize).min(last)])
            }
        }
    }
    let (check, bound) = (locate(run.check), locate(run.bound));
    let mut passing = [0; BLOCKS];
    for (block, passing) in passing.iter_mut().enumerate().take(blocks) {
        let checks = &memory[check.0 + check.1 * block];
        let bounds = &memory[bound.0 + bound.1 * block];
        for lane in 0..BLOCK {
            *passing |= u32::from((checks[lane] != zero) & (bounds[lane] <= run.limit)) << lane;
        }
        *passing &= u32::MAX >> (BLOCK * (block + 1)).saturating_sub(run.lanes);
    }
    passing
}
