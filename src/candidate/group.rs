//! A child and its process group: started together, watched together, killed together.
//!
//! Nothing runs between fork and exec, so the standard library can use `posix_spawn`. Limits are
//! therefore inherited or set afterwards, and memory is watched, not capped: the JVM and the
//! sanitizers reserve far more address space than they use.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::Once;
use std::time::{Duration, Instant};

/// What contest judges commonly give.
pub const STACK_BYTES: u64 = 256 << 20;

const GRACE: Duration = Duration::from_millis(100);

/// Dropping it ends the whole group.
pub struct Group {
    leader: libc::pid_t,
    exit_signal: Option<OwnedFd>,
    exit: Option<Exit>,
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub status: ExitStatus,
    /// The most memory the leader ever held, where that can be told.
    pub peak_bytes: Option<u64>,
}

impl Group {
    pub fn spawn(mut command: Command, time: Duration) -> io::Result<Self> {
        static INHERITED_LIMITS: Once = Once::new();
        INHERITED_LIMITS.call_once(set_inherited_limits);
        let leader = command.process_group(0).spawn()?.id() as libc::pid_t;
        system::limit_orphan(leader, time);
        Ok(Self {
            leader,
            exit_signal: system::exit_signal(leader),
            exit: None,
        })
    }

    /// A descriptor that is readable once the leader has exited, on systems that have one.
    pub fn exit_signal(&self) -> Option<RawFd> {
        self.exit_signal.as_ref().map(AsRawFd::as_raw_fd)
    }

    /// How the leader ended, if it has.
    pub fn exit(&mut self) -> io::Result<Option<Exit>> {
        if self.exit.is_none() {
            let mut status = 0;
            // SAFETY: `rusage` is plain integers, and both pointers are to live locals.
            let (reaped, usage) = unsafe {
                let mut usage = std::mem::zeroed();
                (
                    libc::wait4(self.leader, &mut status, libc::WNOHANG, &mut usage),
                    usage,
                )
            };
            if reaped < 0 {
                return Err(io::Error::last_os_error());
            }
            self.exit = (reaped > 0).then(|| Exit {
                status: ExitStatus::from_raw(status),
                peak_bytes: own_peak(&usage),
            });
        }
        Ok(self.exit)
    }

    /// The memory that the leader and its descendants hold now.
    pub fn resident_bytes(&self) -> u64 {
        system::resident_bytes(self.leader)
    }

    fn leader_is_running(&mut self) -> bool {
        matches!(self.exit(), Ok(None))
    }

    /// Whether anyone was there to get the signal. A group's number is not reused while it has
    /// a member, nor a leader's before it is reaped.
    fn signal(&mut self, signal: libc::c_int) -> bool {
        // SAFETY: `kill` takes no pointers.
        let send = |target| unsafe { libc::kill(target, signal) } == 0;
        let running = self.leader_is_running();
        // The leader may have left its own group.
        send(-self.leader) | (running && send(self.leader))
    }

    fn is_gone_within(&mut self, patience: Duration) -> bool {
        let start = Instant::now();
        while self.signal(0) {
            if start.elapsed() > patience {
                return false;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        true
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.signal(libc::SIGTERM) && !self.is_gone_within(GRACE) {
            self.signal(libc::SIGKILL);
            // Orphans may stay zombies for good, so only the leader is worth a long wait.
            for _ in 0..50 {
                if self.is_gone_within(GRACE) || !self.leader_is_running() {
                    break;
                }
            }
        }
    }
}

/// A large stack, which is laid out at exec and so cannot be set later, and no core files.
fn set_inherited_limits() {
    for (resource, wanted) in [(libc::RLIMIT_STACK, STACK_BYTES), (libc::RLIMIT_CORE, 0)] {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: both calls get a pointer to a live local.
        unsafe {
            if libc::getrlimit(resource, &mut limit) == 0 {
                limit.rlim_cur = limit.rlim_max.min(wanted as libc::rlim_t);
                libc::setrlimit(resource, &limit);
            }
        }
    }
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

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::os::fd::{FromRawFd, OwnedFd, RawFd};
    use std::sync::LazyLock;
    use std::time::Duration;

    pub fn exit_signal(pid: libc::pid_t) -> Option<OwnedFd> {
        // SAFETY: the call takes no pointers, and a descriptor it returns is new and ours.
        unsafe {
            let descriptor = libc::syscall(libc::SYS_pidfd_open, pid, 0);
            (descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor as RawFd))
        }
    }

    /// Ends a spinning program even if we are killed outright. It cannot use this much processor
    /// time within its own limit.
    pub fn limit_orphan(pid: libc::pid_t, time: Duration) {
        // SAFETY: `sysconf` takes no pointers.
        static CORES: LazyLock<u64> =
            LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as u64);
        // The kernel counts in nanoseconds, where a larger limit would wrap around.
        let Ok(seconds) = u32::try_from(time.as_secs().saturating_add(2).saturating_mul(*CORES))
        else {
            return;
        };
        let limit = libc::rlimit {
            rlim_cur: seconds.into(),
            rlim_max: seconds.into(),
        };
        // SAFETY: the new limit is a live local, and the old one may be null.
        unsafe { libc::prlimit(pid, libc::RLIMIT_CPU, &limit, std::ptr::null_mut()) };
    }

    pub fn resident_bytes(leader: libc::pid_t) -> u64 {
        let mut pages = 0;
        let mut waiting = vec![leader.to_string()];
        while let Some(pid) = waiting.pop() {
            // A process that has just ended holds nothing.
            let sizes = fs::read_to_string(format!("/proc/{pid}/statm")).unwrap_or_default();
            pages += sizes
                .split(' ')
                .nth(1)
                .and_then(|field| field.parse().ok())
                .unwrap_or(0);
            for thread in fs::read_dir(format!("/proc/{pid}/task"))
                .into_iter()
                .flatten()
                .flatten()
            {
                let children =
                    fs::read_to_string(thread.path().join("children")).unwrap_or_default();
                waiting.extend(children.split_whitespace().map(String::from));
            }
        }
        // SAFETY: `sysconf` takes no pointers.
        pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn exit_signal(_: libc::pid_t) -> Option<std::os::fd::OwnedFd> {
        None
    }

    /// Only Linux can set another process's limits.
    pub fn limit_orphan(_: libc::pid_t, _: std::time::Duration) {}

    /// The leader's alone.
    #[cfg(target_os = "macos")]
    pub fn resident_bytes(leader: libc::pid_t) -> u64 {
        // SAFETY: the structure is plain integers, and the call is told its size.
        unsafe {
            let mut info: libc::proc_taskinfo = std::mem::zeroed();
            let size = size_of_val(&info) as libc::c_int;
            libc::proc_pidinfo(
                leader,
                libc::PROC_PIDTASKINFO,
                0,
                (&raw mut info).cast(),
                size,
            );
            info.pti_resident_size
        }
    }

    /// Elsewhere only the peak is known, after the exit.
    #[cfg(not(target_os = "macos"))]
    pub fn resident_bytes(_: libc::pid_t) -> u64 {
        0
    }
}
