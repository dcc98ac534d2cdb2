//! What an expression evaluates to. Every value is cheap to clone.

use std::rc::Rc;

use crate::ir::{Domain, Field, IndexRange, Node};

/// An integer, or a Boolean as 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Num {
    Fixed(i64),
    /// Depends on variables or on symbolic inputs.
    Open(Node),
}

impl Num {
    pub const FALSE: Self = Self::Fixed(0);
    pub const TRUE: Self = Self::Fixed(1);

    pub fn fixed(self) -> Option<i64> {
        match self {
            Self::Fixed(value) => Some(value),
            Self::Open(_) => None,
        }
    }

    pub fn open(self) -> Option<Node> {
        match self {
            Self::Fixed(_) => None,
            Self::Open(node) => Some(node),
        }
    }
}

impl From<bool> for Num {
    fn from(truth: bool) -> Self {
        Self::Fixed(truth.into())
    }
}

/// A possible member, and whether it is in.
pub type Member = (i64, Num);

#[derive(Debug)]
pub enum Set {
    Range(Num, Num),
    Fixed(Domain),
    /// In ascending order.
    Flags(Vec<Member>),
    /// Values that may repeat, each with whether it counts.
    Listed(Vec<(Num, Num)>),
}

#[derive(Clone)]
pub enum Items<'a> {
    Values(Rc<Vec<Value<'a>>>),
    /// A bound input, read in place.
    Stored(&'a Field),
    /// A slice of one: its first position, and each dimension's length and stride.
    Window(&'a Field, usize, Vec<(usize, usize)>),
}

pub struct Array<'a> {
    pub dims: Vec<IndexRange>,
    pub items: Items<'a>,
}

#[derive(Clone)]
pub enum Value<'a> {
    Num(Num),
    Float(f64),
    Text(Rc<String>),
    Set(Rc<Set>),
    Array(Rc<Array<'a>>),
}

impl From<Num> for Value<'_> {
    fn from(num: Num) -> Self {
        Self::Num(num)
    }
}

impl From<Set> for Value<'_> {
    fn from(set: Set) -> Self {
        Self::Set(Rc::new(set))
    }
}

impl<'a> From<Array<'a>> for Value<'a> {
    fn from(array: Array<'a>) -> Self {
        Self::Array(Rc::new(array))
    }
}

impl<'a> Value<'a> {
    pub const ZERO: Self = Self::Num(Num::FALSE);

    /// An array, or with no dimensions its one item.
    pub fn shaped(dims: Vec<IndexRange>, mut items: Vec<Self>) -> Self {
        if dims.is_empty() {
            return items.swap_remove(0);
        }
        Array {
            dims,
            items: Items::Values(Rc::new(items)),
        }
        .into()
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::shaped(vec![IndexRange::of_length(items.len())], items)
    }

    pub fn stored(field: &'a Field) -> Self {
        if field.dims.is_empty() {
            return stored_item(field, 0);
        }
        Array {
            dims: field.dims.clone(),
            items: Items::Stored(field),
        }
        .into()
    }

    /// An array's items, or else the value alone.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Self> + '_ {
        let array = match self {
            Self::Array(array) => Some(array),
            _ => None,
        };
        let count = array.map_or(1, |array| array.len());
        (0..count)
            .map(move |position| array.map_or_else(|| self.clone(), |array| array.get(position)))
    }

    pub fn dims(&self) -> &[IndexRange] {
        match self {
            Self::Array(array) => &array.dims,
            _ => &[],
        }
    }

    /// The nodes that keep this from being fixed.
    pub fn open_nodes(&self) -> Vec<Node> {
        match self {
            Self::Num(num) => num.open().into_iter().collect(),
            Self::Set(set) => set.open_nodes(),
            Self::Array(array) => array.iter().flat_map(|item| item.open_nodes()).collect(),
            Self::Float(_) | Self::Text(_) => Vec::new(),
        }
    }
}

impl Set {
    pub fn range(IndexRange { low, high }: IndexRange) -> Self {
        Self::Range(Num::Fixed(low), Num::Fixed(high))
    }

    /// `flags[k]` says whether the k-th value of `universe` is in.
    pub fn from_flags(universe: IndexRange, flags: impl IntoIterator<Item = Num>) -> Self {
        Self::from_members((universe.low..=universe.high).zip(flags).collect())
    }

    pub fn from_members(mut members: Vec<Member>) -> Self {
        members.retain(|member| member.1 != Num::FALSE);
        if members.iter().all(|member| member.1 == Num::TRUE) {
            return Self::Fixed(Domain::from_values(members.iter().map(|member| member.0)));
        }
        Self::Flags(members)
    }

    pub fn from_list(list: Vec<(Num, Num)>) -> Self {
        let fixed = list
            .iter()
            .map(|(value, counts)| value.fixed().filter(|_| *counts == Num::TRUE));
        match fixed.collect::<Option<Vec<i64>>>() {
            Some(values) => Self::Fixed(Domain::from_values(values)),
            None => Self::Listed(list),
        }
    }

    pub fn fixed(&self) -> Option<Domain> {
        match self {
            Self::Range(low, high) => Some(Domain::range(low.fixed()?, high.fixed()?)),
            Self::Fixed(domain) => Some(domain.clone()),
            Self::Flags(_) | Self::Listed(_) => None,
        }
    }

    pub fn open_nodes(&self) -> Vec<Node> {
        match self {
            Self::Range(low, high) => low.open().into_iter().chain(high.open()).collect(),
            Self::Fixed(_) => Vec::new(),
            Self::Flags(members) => members
                .iter()
                .filter_map(|member| member.1.open())
                .collect(),
            Self::Listed(list) => list
                .iter()
                .flat_map(|item| [item.0, item.1])
                .filter_map(Num::open)
                .collect(),
        }
    }

    /// About how many steps an operation on it takes.
    pub fn steps(&self) -> usize {
        match self {
            Self::Range(..) => 1,
            Self::Fixed(domain) => domain.ranges().len(),
            Self::Flags(members) => members.len(),
            Self::Listed(list) => list.len(),
        }
    }
}

impl<'a> Array<'a> {
    pub fn len(&self) -> usize {
        IndexRange::volume(&self.dims)
    }

    #[inline]
    pub fn get(&self, position: usize) -> Value<'a> {
        match &self.items {
            Items::Values(values) => values[position].clone(),
            Items::Stored(field) => stored_item(field, position),
            Items::Window(field, first, axes) => stored_item(field, locate(*first, axes, position)),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'a>> + '_ {
        (0..self.len()).map(|position| self.get(position))
    }
}

/// Where a slice's item lies in the array it was cut from.
pub fn locate(first: usize, axes: &[(usize, usize)], mut position: usize) -> usize {
    axes.iter().rev().fold(first, |at, &(length, stride)| {
        let along = position % length;
        position /= length;
        at + along * stride
    })
}

fn stored_item<'a>(field: &Field, position: usize) -> Value<'a> {
    let Some(universe) = field.universe else {
        return Num::Fixed(field.cells.get(position)).into();
    };
    let members = (universe.low..=universe.high).zip(position * universe.len()..);
    let present = members.filter(|&(_, cell)| field.cells.get(cell) != 0);
    Set::Fixed(Domain::from_values(present.map(|(member, _)| member))).into()
}
