//! A program's own time: how long it would have run so far on an idle machine.
//!
//! That is its wall time less its wait for a core. The kernel forgets the wait of a process that
//! has ended, so the time is added up from the other side, between one look and the next: the CPU
//! time, shared among the threads that could have run side by side, and the time for which all
//! threads slept. It never exceeds the wall time, so no program is charged for more than it took.

use std::time::Duration;

use super::usage::Usage;

pub struct Stopwatch {
    cores: u32,
    total: Duration,
    /// The wall time and the usage at the latest look.
    wall: Duration,
    usage: Usage,
}

impl Stopwatch {
    pub fn start(cores: u32) -> Self {
        let usage = Usage {
            runnable: 1,
            ..Usage::default()
        };
        Self {
            cores,
            total: Duration::ZERO,
            wall: Duration::ZERO,
            usage,
        }
    }

    pub fn time(&self) -> Duration {
        self.total.min(self.wall)
    }

    /// Takes in how the program stood `wall` after its start. `planned` is how long after the
    /// latest look this one was due: we too may have had to wait for a core.
    pub fn look(&mut self, wall: Duration, planned: Duration, mut usage: Usage) {
        let interval = wall.saturating_sub(self.wall);
        self.total += match (self.usage.runnable, usage.runnable) {
            (0, 0) => interval,
            (0, _) | (_, 0) => interval.min(planned) / 2,
            _ => Duration::ZERO,
        };
        // A child's CPU time is in no count for a moment, as it passes to its parent's.
        usage.cpu_time = usage.cpu_time.max(self.usage.cpu_time);
        let side_by_side = usage.runnable.max(self.usage.runnable).clamp(1, self.cores);
        self.total += (usage.cpu_time - self.usage.cpu_time) / side_by_side;
        (self.wall, self.usage) = (wall, usage);
    }

    /// The last look, with the exact CPU time of a program that has ended.
    pub fn stop(&mut self, wall: Duration, planned: Duration, cpu_time: Duration) {
        let usage = Usage {
            cpu_time,
            runnable: 1,
            ..Usage::default()
        };
        self.look(wall, planned, usage);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time in ms after a second on two cores, given each look's CPU time and runnable threads.
    fn after_a_second(state: impl Fn(u64) -> (u64, u32)) -> u128 {
        let mut stopwatch = Stopwatch::start(2);
        for wall in (10..=1000).step_by(10) {
            let (cpu, runnable) = state(wall);
            let usage = Usage {
                cpu_time: Duration::from_millis(cpu),
                runnable,
                resident_bytes: 0,
            };
            let [wall, planned] = [wall, 10].map(Duration::from_millis);
            stopwatch.look(wall, planned, usage);
        }
        stopwatch.time().as_millis()
    }

    #[test]
    fn working_and_sleeping_count_but_waiting_for_a_core_does_not() {
        assert_eq!(after_a_second(|wall| (wall, 1)), 1000);
        assert_eq!(after_a_second(|wall| (wall / 10, 1)), 100);
        assert_eq!(after_a_second(|_| (0, 0)), 995);
        let starved_then_asleep = |wall: u64| (wall.min(500) / 10, u32::from(wall <= 500));
        assert_eq!(after_a_second(starved_then_asleep), 545);
    }

    #[test]
    fn threads_are_timed_as_if_they_had_the_machine_to_themselves() {
        assert_eq!(after_a_second(|wall| (2 * wall, 2)), 1000);
        assert_eq!(after_a_second(|wall| (wall / 5, 2)), 100);
        assert_eq!(after_a_second(|wall| (wall / 5, 8)), 100);
    }

    #[test]
    fn our_own_lateness_is_not_the_programs_time() {
        let mut stopwatch = Stopwatch::start(2);
        let ms = Duration::from_millis;
        stopwatch.look(ms(2), ms(2), Usage::default());
        stopwatch.stop(ms(5000), ms(4), ms(1));
        assert_eq!(stopwatch.time(), ms(4));
    }
}
