//! When elimination stops early. It gives up as soon as its pace shows that it cannot finish.

/// The most effort for one run. A unit is about one row looked at.
const MAX_EFFORT: u64 = 1 << 30;
/// The pace is taken over this much effort.
const WINDOW: u64 = 1 << 22;
/// The effort between two looks at the budget.
const POLL: u64 = 1 << 13;
/// What it costs to keep a number until the end, so that the effort bounds the memory too.
pub const KEPT: u64 = 12;

/// Why there is no answer to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The task has none.
    NoAnswer,
    /// The tables would be too large.
    TooWide,
    /// The budget is spent.
    Stopped,
}

pub struct Pace<'a> {
    is_spent: &'a dyn Fn() -> bool,
    effort: u64,
    next_poll: u64,
    pub steps_left: usize,
    /// The effort and the steps left when the window began.
    window: (u64, usize),
}

impl<'a> Pace<'a> {
    pub fn new(steps: usize, is_spent: &'a dyn Fn() -> bool) -> Self {
        Self {
            is_spent,
            effort: 0,
            next_poll: POLL,
            steps_left: steps,
            window: (0, steps),
        }
    }

    #[inline]
    pub fn spend(&mut self, effort: u64) -> Result<(), Halt> {
        self.effort += effort;
        if self.effort < self.next_poll {
            Ok(())
        } else {
            self.poll()
        }
    }

    #[cold]
    fn poll(&mut self) -> Result<(), Halt> {
        self.next_poll = self.effort + POLL;
        if (self.is_spent)() {
            return Err(Halt::Stopped);
        }
        let effort = self.effort - self.window.0;
        if effort >= WINDOW {
            let steps = (self.window.1 - self.steps_left).max(1) as u64;
            if self.effort + effort * self.steps_left as u64 / steps > MAX_EFFORT {
                return Err(Halt::TooWide);
            }
            self.window = (self.effort, self.steps_left);
        }
        Ok(())
    }
}
