//! A program and all that it starts: watched together, and ended together.
//!
//! When a `Group` has been dropped, no process of it is left. Memory is watched and not capped,
//! since the JVM and the sanitizers reserve far more address space than they use.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::orphans;
use super::spawn::{Launch, spawn};
use super::usage::{Usage, stack_bytes};

/// How long a program has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(100);

pub struct Group {
    leader: Pid,
    exit_signal: Option<OwnedFd>,
    exit: Option<Exit>,
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub status: ExitStatus,
    /// The leader's, and that of the children that it waited for.
    pub cpu_time: Duration,
    /// The most memory the leader ever held, where that can be told.
    pub peak_bytes: Option<u64>,
}

impl Group {
    pub fn spawn(launch: Launch) -> io::Result<Self> {
        let leader = orphans::adopt_from(|| spawn(launch))?;
        #[cfg(target_os = "linux")]
        let exit_signal =
            rustix::process::pidfd_open(leader, rustix::process::PidfdFlags::empty()).ok();
        #[cfg(not(target_os = "linux"))]
        let exit_signal = None;
        Ok(Self {
            leader,
            exit_signal,
            exit: None,
        })
    }

    /// A descriptor that is readable once the leader has exited, on systems that have one.
    pub fn exit_signal(&self) -> Option<BorrowedFd<'_>> {
        self.exit_signal.as_ref().map(AsFd::as_fd)
    }

    /// How the leader ended, if it has.
    pub fn exit(&mut self) -> io::Result<Option<Exit>> {
        if self.exit.is_none() {
            let (leader, mut status) = (self.leader.as_raw_nonzero().get(), 0);
            // SAFETY: `rusage` is plain integers, and both pointers are to live locals.
            let (reaped, usage) = unsafe {
                let mut usage = std::mem::zeroed();
                let reaped = libc::wait4(leader, &mut status, libc::WNOHANG, &mut usage);
                (reaped, usage)
            };
            if reaped < 0 {
                return Err(io::Error::last_os_error());
            }
            self.exit = (reaped > 0).then(|| Exit {
                status: ExitStatus::from_raw(status),
                cpu_time: duration(usage.ru_utime) + duration(usage.ru_stime),
                peak_bytes: own_peak(&usage),
            });
        }
        Ok(self.exit)
    }

    pub fn usage(&self) -> Usage {
        Usage::of(self.leader)
    }

    /// The leader's, while it runs.
    pub fn stack_bytes(&self) -> Option<u64> {
        self.exit.is_none().then(|| stack_bytes(self.leader))?
    }

    fn leader_is_running(&mut self) -> bool {
        matches!(self.exit(), Ok(None))
    }

    /// Signals the group, and waits so long for its leader to end. A group's number is not
    /// reused while it has a member, nor a leader's before it is reaped.
    fn signal(&mut self, signal: Signal, wait: Duration) {
        // Either call fails when nobody is left to get the signal.
        let _ = kill_process_group(self.leader, signal);
        if self.leader_is_running() {
            // The leader may have left its own group.
            let _ = kill_process(self.leader, signal);
        }
        let start = Instant::now();
        while self.leader_is_running() && start.elapsed() < wait {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.leader_is_running() {
            self.signal(Signal::TERM, GRACE);
        }
        self.signal(Signal::KILL, orphans::KILL_WAIT);
        orphans::end_after(self.leader);
    }
}

fn duration(time: libc::timeval) -> Duration {
    Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
}

/// A child's peak starts at its parent's, so only a clearly higher one is the child's own.
fn own_peak(child: &libc::rusage) -> Option<u64> {
    const COUNTING_ERROR: u64 = 16 << 20;
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    // SAFETY: `rusage` is plain integers, and the pointer is to a live local.
    let parent = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let [child, parent] = [child, &parent].map(|usage| usage.ru_maxrss as u64 * unit);
    (child > parent + COUNTING_ERROR).then_some(child)
}
