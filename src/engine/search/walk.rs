//! What the two ways of going through a task's answers have in common.

use super::kernel::Mask;
use super::machine::{Machine, lanes_of};
use super::program::Slot;
use crate::ir::Lane;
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
    /// Their keys must begin within the limit.
    #[inline]
    pub fn improve<T: Lane>(
        &mut self,
        machine: &Machine<T>,
        key: &[Slot],
        first_row: usize,
        answers: Mask,
    ) -> Option<usize> {
        let mut best = None;
        if let (&[only], false) = (key, self.takes_first) {
            let read = machine.reader(only, first_row);
            let (least, lane) = lanes_of(answers).map(|lane| (read(lane), lane)).min()?;
            self.key.clear();
            self.key.push(least);
            (self.is_found, self.limit) = (true, least - 1);
            return Some(lane);
        }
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
            // A tie in the first element still counts, since there are more.
            self.limit = self.key[0];
        }
        best
    }
}

pub trait Walk {
    fn begin(&mut self, instance: &[i64]);

    /// Goes on for about `effort` nanoseconds, or until the incumbent is final.
    fn advance(&mut self, incumbent: &mut Incumbent, effort: usize);
}
