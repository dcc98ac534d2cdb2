//! The quantities of an instance that can be limited one by one: each input's magnitude, and each
//! length that the model leaves open.

use crate::ir::Domain;
use crate::space::{Block, Scope};

#[derive(Clone, Debug)]
pub struct Quantity {
    /// As `--range` names it: `n`, or `length(a)`.
    pub name: String,
    pub input: usize,
    pub is_length: bool,
    /// It decides how many cells, variables or vertices there are.
    pub is_size: bool,
    /// The magnitudes that its range spans.
    pub least: u64,
    pub greatest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// In magnitude. Where a range begins near or above this, half so many of its first values.
    AtMost(u64),
    Exactly(u64),
}

/// The least and the greatest magnitude in a domain.
pub fn magnitudes(domain: &Domain) -> Option<(u64, u64)> {
    let (low, high) = domain.hull()?;
    Some((
        domain.nearest(0)?.unsigned_abs(),
        low.unsigned_abs().max(high.unsigned_abs()),
    ))
}

impl Limit {
    pub const NONE: Self = Self::AtMost(u64::MAX);

    /// The part of the domain that is within the limit.
    pub fn narrow(self, domain: &Domain) -> Domain {
        let signed = |magnitude: u64| magnitude.min(i64::MAX as u64) as i64;
        domain.intersection(&match self {
            Self::Exactly(value) => Domain::from_values([-signed(value), signed(value)]),
            Self::AtMost(cap) => {
                let least = magnitudes(domain).map_or(0, |span| span.0);
                let reach = signed(cap.max(least.saturating_add(cap / 2)));
                Domain::range(-reach, reach)
            }
        })
    }
}

impl Quantity {
    /// First one for each input, in their order, then the lengths. Nothing is known of them yet.
    pub fn all(scope: &Scope) -> Vec<Self> {
        let inputs = || scope.problem.model.inputs().iter().enumerate();
        let quantity = |name, input, is_length| Self {
            name,
            input,
            is_length,
            is_size: is_length,
            least: u64::MAX,
            greatest: 0,
        };
        let values =
            inputs().map(|(input, declared)| quantity(declared.name.clone(), input, false));
        let lengths = inputs()
            .map(|(input, declared)| quantity(format!("length({})", declared.name), input, true));
        let is_open = |length: &Self| scope.statement.range.contains_key(&length.name);
        values.chain(lengths.filter(is_open)).collect()
    }

    pub fn measure(&self, block: &Block, cells: &[i64]) -> u64 {
        let input = &block.inputs[self.input];
        let most = match self.is_length {
            true => input.dims.iter().map(|dim| dim.len() as u64).max(),
            false => cells[input.cells.clone()]
                .iter()
                .map(|cell| cell.unsigned_abs())
                .max(),
        };
        most.unwrap_or(0)
    }
}
