//! What the two ways of going through a task's answers have in common.

use super::kernel::{Lane, Mask};
use super::machine::{Machine, lanes_of};
use super::program::Slot;
use crate::ir::Node;

/// A variable, and whether its values are tried from the greatest down.
pub type Step = (Node, bool);

/// The state of the search for the first answer with the least key.
#[derive(Default)]
pub struct Incumbent {
    /// Only an answer whose key begins with at most this is of interest.
    pub limit: i64,
    pub takes_first: bool,
    pub is_found: bool,
    pub is_final: bool,
    pub key: Vec<i64>,
    /// In the order of the steps.
    pub values: Vec<i64>,
}

impl Incumbent {
    /// Takes the key of the best of some complete answers, if that is better, and gives its lane.
    #[inline]
    pub fn improve<T: Lane>(
        &mut self,
        machine: &Machine<T>,
        key: &[Slot],
        first_row: usize,
        answers: Mask,
    ) -> Option<usize> {
        let mut best = None;
        for lane in lanes_of(answers) {
            let own = key.iter().map(|&slot| machine.read(slot, first_row, lane));
            if self.is_found && own.clone().ge(self.key.iter().copied()) {
                continue;
            }
            self.key.clear();
            self.key.extend(own);
            (self.is_found, best) = (true, Some(lane));
            if self.takes_first || key.is_empty() {
                self.is_final = true;
                break;
            }
            // A tie in the first element still counts where there are more.
            self.limit = self.key[0] - i64::from(key.len() == 1);
        }
        best
    }
}

pub trait Walk {
    fn begin(&mut self, instance: &[i64]);

    /// Goes on for about `effort` nanoseconds, or until the incumbent is final.
    fn advance(&mut self, incumbent: &mut Incumbent, effort: usize);
}
