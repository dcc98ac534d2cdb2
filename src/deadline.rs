//! Time limits. Ctrl-C makes every deadline expire, so all work stops by the same path.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

thread_local! {
    static AMBIENT: Cell<Deadline> = const { Cell::new(Deadline::NEVER) };
}

/// Turns SIGINT, SIGTERM and SIGHUP into an orderly stop.
pub fn catch_interrupts() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED))?;
    }
    Ok(())
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

#[derive(Clone, Copy, Debug)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Self = Self(None);

    pub fn after(duration: Duration) -> Self {
        Self(Instant::now().checked_add(duration))
    }

    pub fn from_limit(limit: Option<Duration>) -> Self {
        limit.map_or(Self::NEVER, Self::after)
    }

    /// Makes this the thread's ambient deadline during `work`. Lowering is reached from too many
    /// places to be handed one, and heeds that.
    pub fn enforce<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = AMBIENT.replace(self);
        let result = work();
        AMBIENT.set(outer);
        result
    }

    pub fn ambient() -> Self {
        AMBIENT.get()
    }

    pub fn expired(self) -> bool {
        interrupted() || self.0.is_some_and(|end| Instant::now() >= end)
    }

    /// `None` when there is no limit.
    pub fn remaining(self) -> Option<Duration> {
        self.0
            .map(|end| end.saturating_duration_since(Instant::now()))
    }

    /// This deadline, or `duration` from now if that is sooner.
    pub fn within(self, duration: Duration) -> Self {
        Self(self.0.into_iter().chain(Self::after(duration).0).min())
    }

    /// A deadline after this share of the remaining time.
    pub fn share(self, share: f64) -> Self {
        Self::from_limit(self.remaining().map(|left| left.mul_f64(share)))
    }
}
