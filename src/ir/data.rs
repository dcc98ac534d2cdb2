//! Concrete values of a model's inputs and variables.

/// An index set `low..high`; it is empty when `high < low`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IndexRange {
    pub low: i64,
    pub high: i64,
}

impl IndexRange {
    /// `1..length`
    pub fn of_length(length: usize) -> Self {
        Self {
            low: 1,
            high: length as i64,
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        if self.high < self.low {
            0
        } else {
            (self.high.abs_diff(self.low) as usize).saturating_add(1)
        }
    }

    /// The indices of the cell at this position in row-major order.
    pub fn indices(dims: &[Self], mut position: usize) -> Vec<i64> {
        let mut indices = vec![0; dims.len()];
        for (index, dim) in indices.iter_mut().zip(dims).rev() {
            *index = dim.low + (position % dim.len().max(1)) as i64;
            position /= dim.len().max(1);
        }
        indices
    }

    /// How many cells an array with these index sets has, saturating.
    #[inline]
    pub fn volume(dims: &[Self]) -> usize {
        dims.iter()
            .fold(1, |cells, dim| cells.saturating_mul(dim.len()))
    }
}

/// Values in row-major order: false is 0, true is 1, and an enum counts from 1.
#[derive(Clone, Debug)]
pub enum Cells {
    Ints(Vec<i64>),
    /// A byte per value, which keeps a grid no larger than its text.
    Bytes(Vec<u8>),
}

impl Cells {
    pub fn len(&self) -> usize {
        match self {
            Self::Ints(ints) => ints.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> i64 {
        match self {
            Self::Ints(ints) => ints[index],
            Self::Bytes(bytes) => bytes[index].into(),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = i64> + Clone + '_ {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl PartialEq for Cells {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

/// The value of one input or variable: a scalar, a set, or an array of either.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Empty for a scalar or a single set.
    pub dims: Vec<IndexRange>,
    /// For sets: each is stored as one membership flag per value of this range.
    pub universe: Option<IndexRange>,
    pub cells: Cells,
    /// For an enum that the data defines: its names, if it gave any. The one cell is their count.
    pub names: Vec<String>,
}

impl Field {
    pub fn scalar(value: i64) -> Self {
        Self::array(Vec::new(), Cells::Ints(vec![value]))
    }

    pub fn array(dims: Vec<IndexRange>, cells: Cells) -> Self {
        Self {
            dims,
            universe: None,
            cells,
            names: Vec::new(),
        }
    }
}
