//! Runs a routine on all its lanes.
//!
//! The loops are plain Rust over fixed blocks, written so that the compiler makes vector
//! instructions of them. They are compiled once more for each wider instruction set, which is
//! chosen when the program runs. Lanes past the last one in use hold leftovers, so no operation
//! may fail on any value.

use std::ops::RangeInclusive;

use super::program::{BLOCK, BLOCKS, Code, LANES, Place, Routine, Slot};
use crate::ir::Lane;

pub type Block<T> = [T; BLOCK];
/// A bit for each lane.
pub type Mask = [u32; BLOCKS];

/// A list that is looked up in has a length that is a power of two, and at least this.
pub const SHORTEST_LIST: usize = 64;
/// A byte for each lane, and room to write eight at once.
pub type Bytes = [u8; LANES + 8];

/// Where the lanes of a batch come from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// For each lane, the lane of the stage before that it continues. They never fall.
    pub parents: &'a Bytes,
    /// A variable to set, in each lane to a first value plus a step times that lane's count.
    pub counted: Option<(Slot, [i64; 2], &'a Bytes)>,
}

impl Origin<'_> {
    pub const NONE: Self = Self {
        parents: &[0; LANES + 8],
        counted: None,
    };
}

/// One run of a routine.
pub struct Run<'a, T> {
    pub routine: &'a Routine,
    pub places: &'a [Place],
    /// Each with the place of its last item.
    pub lists: &'a [(Vec<T>, usize)],
    pub origin: Origin<'a>,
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

    /// The items at these places of a list. Only the places that lie in `range` matter.
    #[inline(always)]
    fn look_up<T: Lane>(
        self,
        list: &[T],
        places: &Block<T>,
        range: RangeInclusive<usize>,
    ) -> Block<T> {
        match self.0 {
            // SAFETY: a `Processor` names only features that were detected.
            #[cfg(target_arch = "x86_64")]
            Extension::Avx512 => unsafe { permute(list, places, range) },
            _ => gather(list, places),
        }
    }

    /// The lanes that pass.
    #[inline]
    pub fn run<T: Lane>(self, memory: &mut [Block<T>], run: &Run<T>) -> Mask {
        match self.0 {
            Extension::None => portable(memory, run),
            // SAFETY: a `Processor` names only features that were detected.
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
    execute(memory, run, Processor(Extension::None))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2<T: Lane>(memory: &mut [Block<T>], run: &Run<T>) -> Mask {
    execute(memory, run, Processor(Extension::None))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn with_avx512<T: Lane>(memory: &mut [Block<T>], run: &Run<T>) -> Mask {
    execute(memory, run, Processor(Extension::Avx512))
}

/// The items at these places of a list whose length is a power of two.
#[inline(always)]
fn gather<T: Lane>(list: &[T], places: &Block<T>) -> Block<T> {
    let last = list.len().checked_sub(1).expect("a list has items");
    let mut items = [T::default(); BLOCK];
    for lane in 0..BLOCK {
        items[lane] = list[places[lane].into() as usize & last];
    }
    items
}

/// The same for the places that lie in `range`. One instruction looks up a vector of places in
/// two vectors of items, so a short range takes a few of those in place of a load for each lane.
///
/// # Safety
///
/// The processor must have AVX-512 F and BW.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn permute<T: Lane>(
    list: &[T],
    places: &Block<T>,
    range: RangeInclusive<usize>,
) -> Block<T> {
    use std::arch::x86_64::*;
    let width = size_of::<__m512i>() / size_of::<T>();
    let (first, last) = (range.start() / (2 * width), range.end() / (2 * width));
    if last - first >= width / 2 {
        return gather(list, places);
    }
    let mut items = [T::default(); BLOCK];
    for (items, places) in items
        .chunks_exact_mut(width)
        .zip(places.chunks_exact(width))
    {
        // SAFETY: the caller vouches for the instructions. Each slice is cut to the size of a
        // vector, which may lie at any address, and any bits make a lane.
        unsafe {
            let places = _mm512_loadu_si512(places.as_ptr().cast());
            let mut found = _mm512_setzero_si512();
            for start in (first..last + 1).map(|pair| 2 * width * pair) {
                let (low, high) = list[start..][..2 * width].split_at(width);
                let low = _mm512_loadu_si512(low.as_ptr().cast());
                let high = _mm512_loadu_si512(high.as_ptr().cast());
                found = match size_of::<T>() {
                    2 => _mm512_mask_mov_epi16(
                        found,
                        _mm512_cmpge_epi16_mask(places, _mm512_set1_epi16(start as i16)),
                        _mm512_permutex2var_epi16(low, places, high),
                    ),
                    4 => _mm512_mask_mov_epi32(
                        found,
                        _mm512_cmpge_epi32_mask(places, _mm512_set1_epi32(start as i32)),
                        _mm512_permutex2var_epi32(low, places, high),
                    ),
                    _ => _mm512_mask_mov_epi64(
                        found,
                        _mm512_cmpge_epi64_mask(places, _mm512_set1_epi64(start as i64)),
                        _mm512_permutex2var_epi64(low, places, high),
                    ),
                };
            }
            _mm512_storeu_si512(items.as_mut_ptr().cast(), found);
        }
    }
    items
}

#[inline(always)]
fn widen<T: Lane>(bytes: &Bytes, block: usize) -> Block<T> {
    let bytes = &bytes.as_chunks::<BLOCK>().0[block];
    let mut lanes = [T::default(); BLOCK];
    for lane in 0..BLOCK {
        lanes[lane] = T::wrap(bytes[lane].into());
    }
    lanes
}

#[inline(always)]
fn execute<T: Lane>(memory: &mut [Block<T>], run: &Run<T>, processor: Processor) -> Mask {
    let (blocks, zero) = (run.lanes.div_ceil(BLOCK), T::default());
    let locate = |slot: Slot| {
        let Place { at, step, moves } = run.places[slot as usize];
        (
            at as usize + usize::from(moves) * run.offset,
            usize::from(step),
        )
    };
    if let Some((var, [first, step], counts)) = run.origin.counted {
        for block in 0..blocks {
            let mut values = widen::<T>(counts, block);
            for value in &mut values {
                *value = T::wrap(first).plus(T::wrap(step).times(*value));
            }
            memory[locate(var).0 + block] = values;
        }
    }
    for block in 0..blocks * usize::from(!run.routine.carried.is_empty()) {
        let (parents, lanes) = (run.origin.parents, run.lanes.min(BLOCK * (block + 1)));
        let (first, last) = (parents[BLOCK * block].into(), parents[lanes - 1].into());
        let parents = widen::<T>(parents, block);
        for &(from, to) in &run.routine.carried {
            let source = memory[locate(from).0..][..BLOCKS].as_flattened();
            memory[locate(to).0 + block] = processor.look_up(source, &parents, first..=last);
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
                let (list, last) = &run.lists[list as usize];
                let greatest = T::wrap(T::MAX.min(*last as i64));
                for block in 0..blocks {
                    let mut places = memory[a.0 + a.1 * block];
                    for place in &mut places {
                        *place = zero.max(*place).min(greatest);
                    }
                    memory[result + block] = processor.look_up(list, &places, 0..=*last);
                }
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
