//! Instances that are already there.

use super::unit::Unit;
use crate::space::{Batch, Instance};

/// Units of up to `length` of these, in order.
pub fn listed(instances: &[Instance], length: usize) -> impl Iterator<Item = Unit> + Send + '_ {
    (instances.chunks(length.max(1))).map(|part| Unit::of(Batch::group(part.iter().cloned())))
}
