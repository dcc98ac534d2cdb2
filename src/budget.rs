//! When to stop. A budget is handed to everything that can take long.
//!
//! It has two limits. `--time` is a promise to the user, so it is kept on the wall clock. Every
//! limit that Gainsay chooses itself is an amount of work, so that a busy machine makes a run
//! slower but does not change what it finds. Ctrl-C spends every budget of a command, so all
//! work stops by the same path.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::clock::{Clock, SystemClock};
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Budget {
    clock: &'static dyn Clock,
    wall_end: End,
    work_end: End,
}

/// A reading of a clock, in nanoseconds, which keeps a budget small enough to hand around.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct End(u64);

impl End {
    const NEVER: Self = Self(u64::MAX);

    fn after(now: Duration, time: Duration) -> Self {
        u64::try_from(now.saturating_add(time).as_nanos()).map_or(Self::NEVER, Self)
    }

    /// `None` when it never comes. The clock is read only if it does.
    fn left(self, now: impl FnOnce() -> Duration) -> Option<Duration> {
        (self != Self::NEVER).then(|| Duration::from_nanos(self.0).saturating_sub(now()))
    }

    /// The end of this share of what is left.
    fn cut(self, share: f64, now: Duration) -> Self {
        let left = self.left(|| now);
        left.map_or(self, |left| Self::after(now, left.mul_f64(share)).min(self))
    }
}

fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: `sigaction` is plain data, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

impl Budget {
    /// Not even Ctrl-C stops this one.
    pub const UNLIMITED: Self = Self::on(&SystemClock { interrupt: None });

    pub const fn on(clock: &'static dyn Clock) -> Self {
        Self {
            clock,
            wall_end: End::NEVER,
            work_end: End::NEVER,
        }
    }

    /// The budget of a command, without limits so far.
    pub fn for_command() -> Self {
        let interrupt = Some(Arc::default());
        Self::on(Box::leak(Box::new(SystemClock { interrupt })))
    }

    /// From here on SIGINT, SIGTERM and SIGHUP spend the command's budgets, and no longer kill it.
    /// Under `nohup`, SIGHUP stays ignored.
    pub fn catch_signals(self) -> Result<()> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let Some(flag) = self.clock.interrupt() else {
            return Ok(());
        };
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            if signal == SIGHUP && is_ignored(signal) {
                continue;
            }
            signal_hook::flag::register(signal, Arc::clone(flag))
                .map_err(|error| Error::input(format!("cannot handle signals: {error}")))?;
        }
        Ok(())
    }

    /// This budget, ending after `time` on the wall clock at the latest.
    pub fn timed(self, time: Option<Duration>) -> Self {
        let end = time.map_or(End::NEVER, |time| End::after(self.clock.now(), time));
        Self {
            wall_end: self.wall_end.min(end),
            ..self
        }
    }

    /// This budget, ending after so much more work at the latest.
    pub fn within(self, work: Duration) -> Self {
        Self {
            work_end: self.work_end.min(End::after(self.work(), work)),
            ..self
        }
    }

    /// This share of what is left.
    pub fn share(self, share: f64) -> Self {
        Self {
            clock: self.clock,
            wall_end: self.wall_end.cut(share, self.clock.now()),
            work_end: self.work_end.cut(share, self.work()),
        }
    }

    /// Without the limit on work. The wall clock's stays.
    pub fn renewed(self) -> Self {
        Self {
            work_end: End::NEVER,
            ..self
        }
    }

    pub fn is_interrupted(self) -> bool {
        (self.clock.interrupt()).is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn is_spent(self) -> bool {
        self.is_interrupted() || self.remaining() == Some(Duration::ZERO)
    }

    /// Fails once the budget is spent.
    #[inline]
    pub fn check(self) -> Result<()> {
        match self.is_spent() {
            true => Err(self.error()),
            false => Ok(()),
        }
    }

    /// What work that this budget stopped ends with.
    pub fn error(self) -> Error {
        Error::undecided(match self.is_interrupted() {
            true => "interrupted",
            false => "the time limit was reached",
        })
    }

    /// How long the budget lasts at least; `None` when it has no limit.
    pub fn remaining(self) -> Option<Duration> {
        let wall = self.wall_end.left(|| self.clock.now());
        wall.into_iter()
            .chain(self.work_end.left(|| self.work()))
            .min()
    }

    /// The calling thread's work so far. The difference of two readings is what lay between cost.
    pub fn work(self) -> Duration {
        self.clock.work()
    }

    /// Counts the work of a program, or of another thread, that this thread has waited for.
    pub fn charge(self, work: Duration) {
        self.clock.charge(work);
    }

    /// Moves this thread's work up to another thread's reading. A new thread does so with that
    /// of its parent, so that their budgets agree, and the parent with its last one.
    pub fn catch_up(self, work: Duration) {
        self.charge(work.saturating_sub(self.work()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::TestClock;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn waiting_spends_the_users_time_but_no_work() {
        let clock = TestClock::leak();
        let timed = Budget::on(clock).timed(Some(10 * SECOND));
        let slice = timed.within(SECOND);
        clock.wait(8 * SECOND);
        assert!(!slice.is_spent());
        slice.charge(SECOND);
        assert!(slice.is_spent() && !timed.is_spent());
        clock.wait(SECOND);
        assert!(timed.is_spent());
    }

    #[test]
    fn a_share_is_of_what_is_left_and_an_interrupt_spends_all() {
        let clock = TestClock::leak();
        let budget = Budget::on(clock).within(10 * SECOND);
        budget.charge(2 * SECOND);
        assert_eq!(budget.share(0.25).remaining(), Some(2 * SECOND));
        clock.press_ctrl_c();
        assert_eq!(budget.check().unwrap_err().to_string(), "interrupted");
    }
}
