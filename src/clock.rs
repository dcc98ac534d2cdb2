//! Where a budget reads the time, the work done, and whether the user has asked to stop.
//!
//! *Work* is a thread's CPU time, plus what was charged to it for the programs and threads that
//! it waited for. It stands still while the thread waits for a core, so it does not depend on
//! the machine's load.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// The CPU clock costs a system call, so for this long after a reading the wall clock stands in.
const FRESH: Duration = Duration::from_micros(500);

pub trait Clock: Sync {
    /// The wall time since some fixed moment.
    fn now(&self) -> Duration;
    /// The calling thread's work.
    fn work(&self) -> Duration;
    fn charge(&self, work: Duration);
    /// The flag that asks all work to stop, if there is one.
    fn interrupt(&self) -> Option<&Arc<AtomicBool>>;
}

/// The machine's own clocks.
pub struct SystemClock {
    pub interrupt: Option<Arc<AtomicBool>>,
}

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

thread_local! {
    static CHARGED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    /// The wall time and the CPU time of the latest reading.
    static READING: Cell<Option<(Duration, Duration)>> = const { Cell::new(None) };
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a live `timespec`, and every thread has this clock.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        START.elapsed()
    }

    fn work(&self) -> Duration {
        let now = self.now();
        let fresh = READING.get().filter(|reading| now < reading.0 + FRESH);
        let (then, cpu) = fresh.unwrap_or_else(|| (now, cpu_time()));
        READING.set(Some((then, cpu)));
        cpu + (now - then) + CHARGED.get()
    }

    fn charge(&self, work: Duration) {
        // The thread has waited, so the wall clock says nothing about its CPU time.
        READING.set(None);
        CHARGED.set(CHARGED.get().saturating_add(work));
    }

    fn interrupt(&self) -> Option<&Arc<AtomicBool>> {
        self.interrupt.as_ref()
    }
}

/// A clock that moves only when a test moves it. Work that is charged takes as long on the wall.
#[cfg(test)]
#[derive(Default)]
pub struct TestClock {
    /// The wall time and the work.
    times: std::sync::Mutex<(Duration, Duration)>,
    interrupted: Arc<AtomicBool>,
}

#[cfg(test)]
impl TestClock {
    pub fn leak() -> &'static Self {
        Box::leak(Box::default())
    }

    /// Time passes and no work is done, as on a busy machine.
    pub fn wait(&self, time: Duration) {
        self.times.lock().unwrap().0 += time;
    }

    pub fn press_ctrl_c(&self) {
        self.interrupted
            .store(true, std::sync::atomic::Ordering::Relaxed);
    }
}

#[cfg(test)]
impl Clock for TestClock {
    fn now(&self) -> Duration {
        self.times.lock().unwrap().0
    }

    fn work(&self) -> Duration {
        self.times.lock().unwrap().1
    }

    fn charge(&self, work: Duration) {
        self.wait(work);
        self.times.lock().unwrap().1 += work;
    }

    fn interrupt(&self) -> Option<&Arc<AtomicBool>> {
        Some(&self.interrupted)
    }
}
