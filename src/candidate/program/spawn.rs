//! Starts a program with limits of its own, and leaves ours as they are.
//!
//! The stack's limit must be set between the new process's birth and its `exec`. `posix_spawn`
//! cannot do that, and `fork` copies our page tables, which takes longer than a small program
//! runs. So on Linux the child borrows our memory until its `exec`, as in the C library's own
//! `posix_spawn`; see `CLONE_VM` and `CLONE_VFORK` in clone(2).

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

/// Many programs read a file in place of their standard input unless this is set.
pub const ON_A_JUDGE: (&str, &str) = ("ONLINE_JUDGE", "true");

pub struct Launch<'a> {
    pub program: &'a Path,
    pub arguments: Vec<OsString>,
    /// A variable of the environment that ours does not have.
    pub variable: Option<(&'static str, &'static str)>,
    /// The standard input, output and error.
    pub streams: [OwnedFd; 3],
    pub stack_bytes: u64,
    /// Ends what still spins after we were killed outright.
    pub cpu_time: Duration,
}

/// The soft limits that a child sets for itself, each within the hard limit that it inherits.
#[derive(Clone, Copy)]
struct ChildLimits([(Resource, Rlimit); 3]);

impl ChildLimits {
    fn of(launch: &Launch) -> Self {
        // The kernel counts in nanoseconds, where a larger limit would wrap around.
        let seconds = launch.cpu_time.as_secs().min(u32::MAX.into());
        let wanted = [
            (Resource::Stack, launch.stack_bytes),
            (Resource::Core, 0),
            (Resource::Cpu, seconds),
        ];
        Self(wanted.map(|(resource, value)| {
            let maximum = getrlimit(resource).maximum;
            let current = Some(value.min(maximum.unwrap_or(u64::MAX)));
            (resource, Rlimit { current, maximum })
        }))
    }

    fn apply(self) -> rustix::io::Result<()> {
        (self.0.into_iter()).try_for_each(|(resource, limit)| setrlimit(resource, limit))
    }
}

/// Gives the child, which leads a new process group.
pub fn spawn(launch: Launch) -> io::Result<Pid> {
    system::spawn(launch)
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{CString, OsStr, c_char, c_int, c_void};
    use std::mem::MaybeUninit;
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicI32, Ordering};
    use std::{io, ptr};

    use rustix::process::{self, Pid, Signal, WaitOptions};

    use super::{ChildLimits, Launch, ON_A_JUDGE};

    const CHILD_STACK_BYTES: usize = 64 << 10;

    static ENVIRONMENT: LazyLock<Vec<CString>> = LazyLock::new(|| {
        let own = std::env::vars_os().filter(|(name, _)| name != ON_A_JUDGE.0);
        own.chain([(ON_A_JUDGE.0.into(), ON_A_JUDGE.1.into())])
            .flat_map(|(name, value)| CString::new([name.as_bytes(), value.as_bytes()].join(&b'=')))
            .collect()
    });

    /// All that the child needs, made beforehand, since it may neither allocate nor take a lock.
    struct Plan {
        arguments: Vec<*const c_char>,
        environment: Vec<*const c_char>,
        streams: [c_int; 3],
        limits: ChildLimits,
        /// The child's `errno`, if it could not become the program.
        error: AtomicI32,
    }

    pub fn spawn(launch: Launch) -> io::Result<Pid> {
        let words = launch.arguments.iter().map(OsStr::new);
        let mut arguments = Vec::new();
        for word in [launch.program.as_os_str()].into_iter().chain(words) {
            arguments.push(CString::new(word.as_bytes())?);
        }
        let variable = launch
            .variable
            .map(|(name, value)| CString::new(format!("{name}={value}")));
        let variable = variable.transpose()?;
        let pointers = |texts: &[CString], last: Option<&CString>| {
            let pointers = texts.iter().chain(last).map(|text| text.as_ptr());
            pointers.chain([ptr::null()]).collect()
        };
        let plan = Plan {
            arguments: pointers(&arguments, None),
            environment: pointers(&ENVIRONMENT, variable.as_ref()),
            // Rust keeps 0, 1 and 2 open, so these are all higher and none replaces another.
            streams: launch.streams.each_ref().map(AsRawFd::as_raw_fd),
            limits: ChildLimits::of(&launch),
            error: AtomicI32::new(0),
        };
        let mut stack = [MaybeUninit::<u128>::uninit(); CHILD_STACK_BYTES / size_of::<u128>()];

        // SAFETY: this thread sleeps until the child has called `exec` or has exited, so the plan
        // and the stack outlive their use. All signals are blocked meanwhile, so that no handler
        // of ours runs in the child.
        let (pid, error) = unsafe {
            let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
            let pid = libc::clone(
                child,
                stack.as_mut_ptr_range().end.cast(),
                libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD,
                (&raw const plan).cast_mut().cast(),
            );
            let error = io::Error::last_os_error();
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
            (pid, error)
        };
        let pid = Pid::from_raw(pid.max(0)).ok_or(error)?;
        match plan.error.load(Ordering::Acquire) {
            0 => Ok(pid),
            code => {
                // The error to report is the child's, whoever reaps it.
                let _ = process::waitpid(Some(pid), WaitOptions::empty());
                Err(io::Error::from_raw_os_error(code))
            }
        }
    }

    extern "C" fn child(plan: *mut c_void) -> c_int {
        // SAFETY: `spawn` passes its plan, which it keeps alive.
        let plan = unsafe { &*plan.cast::<Plan>() };
        let Err(error) = become_program(plan);
        let code = error.raw_os_error().unwrap_or(libc::EINVAL);
        plan.error.store(code, Ordering::Release);
        127
    }

    /// Makes system calls and nothing else.
    fn become_program(plan: &Plan) -> io::Result<std::convert::Infallible> {
        process::setpgid(None, None)?;
        plan.limits.apply()?;
        // The program dies with us, and keeps its own orphans for as long as it lives. A sandbox
        // may refuse these, and the program then still runs.
        let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
        let _ = process::set_child_subreaper(Some(Pid::INIT));
        // SAFETY: every pointer is to a live local or into the plan, whose lists end in null.
        unsafe {
            for (target, source) in (0..).zip(plan.streams) {
                if libc::dup2(source, target) < 0 {
                    return Err(io::Error::last_os_error());
                }
            }
            // The signals that we catch, and the one that Rust ignores.
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGPIPE] {
                let before = libc::signal(signal, libc::SIG_DFL);
                if before == libc::SIG_IGN && signal != libc::SIGPIPE {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
            let (arguments, environment) = (plan.arguments.as_ptr(), plan.environment.as_ptr());
            libc::execve(*arguments, arguments, environment);
        }
        Err(io::Error::last_os_error())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use rustix::process::Pid;

    use super::{ChildLimits, Launch, ON_A_JUDGE};

    pub fn spawn(launch: Launch) -> io::Result<Pid> {
        let limits = ChildLimits::of(&launch);
        let [input, output, error] = launch.streams;
        let mut command = Command::new(launch.program);
        command
            .args(launch.arguments)
            .envs([ON_A_JUDGE])
            .envs(launch.variable);
        command.stdin(input).stdout(output).stderr(error);
        // SAFETY: the closure makes system calls and nothing else.
        unsafe { command.pre_exec(move || Ok(limits.apply()?)) };
        Ok(Pid::from_child(&command.process_group(0).spawn()?))
    }
}
