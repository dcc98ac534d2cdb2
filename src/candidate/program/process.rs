//! One run of a program, under limits of time, memory and output. It is not a sandbox.
//!
//! The input is a file, as on a judge, so a program may map it or ask for its size. A single
//! `poll` loop collects both outputs and watches the limits, so no pipe can block us and no thread
//! is needed. The run ends when the program exits, whoever still holds its pipes, and all that it
//! started ends with it.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::group::{Exit, Group};
use super::invocation::Invocation;
use super::spawn::Launch;
use super::stopwatch::Stopwatch;
use super::usage::{CORES, INSTALLED_BYTES};
use crate::budget::Budget;
use crate::candidate::reply::Kind;
use crate::error::{Error, Result};

#[cfg(test)]
mod tests;

/// The pause between two looks at a program doubles from the first to the last of these. Most
/// runs end before the first look, and so cost none.
pub const FIRST_PAUSE: Duration = Duration::from_millis(2);
pub const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// How much is kept of each end of the standard error.
const STDERR_END_BYTES: usize = 32 << 10;

/// The most that a pipe holds, unless the system was told otherwise.
const PIPE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// On the program's own time, which leaves out its wait for a core.
    pub time: Duration,
    /// Resident memory, the program's children included. The stack may take all of it.
    pub memory_bytes: u64,
    /// For the standard output. Debugging text on the standard error is no fault.
    pub output_bytes: usize,
}

impl Limits {
    /// Those that contest judges commonly set.
    pub fn of_a_run(time: Duration) -> Self {
        Self {
            time,
            memory_bytes: 2 << 30,
            output_bytes: 64 << 20,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    /// Of a long text, the start and the end.
    pub stderr: Vec<u8>,
    /// The program's own time.
    pub time: Duration,
    /// The size of its stack, if it had to be ended.
    pub stack_bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signaled(i32),
    TimedOut,
    Flooded,
    OutOfMemory,
    /// The caller's budget was spent: not the program's fault.
    Stopped,
}

impl Ending {
    pub fn of(status: ExitStatus) -> Self {
        let signaled = Self::Signaled(status.signal().unwrap_or_default());
        status.code().map_or(signaled, Self::Exited)
    }

    /// The kind of fault that it is, where the work was not done.
    pub fn kind(self) -> Kind {
        match self {
            Self::TimedOut => Kind::Timeout,
            Self::Flooded => Kind::Malformed,
            _ => Kind::Crash,
        }
    }

    /// Completes "the program ...", and names the limit that it passed.
    pub fn under(self, limits: &Limits) -> String {
        match self {
            Self::TimedOut => {
                let time = humantime::format_duration(limits.time);
                format!("{self} of {time}, which --timeout sets")
            }
            Self::OutOfMemory => format!("{self} of {} MiB", limits.memory_bytes >> 20),
            Self::Flooded => format!("{self} of {} MiB", limits.output_bytes >> 20),
            _ => self.to_string(),
        }
    }
}

/// Completes "the program ...".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signaled(signal) => {
                let name = signal_hook::low_level::signal_name(signal);
                let name = name.map_or_else(|| format!("signal {signal}"), String::from);
                let meaning = match signal {
                    libc::SIGSEGV | libc::SIGBUS => " (a bad memory access or a stack overflow)",
                    libc::SIGABRT => " (a failed assertion or an uncaught exception)",
                    libc::SIGFPE => " (an arithmetic error, such as division by zero)",
                    _ => "",
                };
                write!(f, "was killed by {name}{meaning}")
            }
            Self::TimedOut => f.write_str("ran past its time limit"),
            Self::Flooded => f.write_str("printed more than its output limit"),
            Self::OutOfMemory => f.write_str("used more than its memory limit"),
            Self::Stopped => f.write_str("was stopped before it could finish"),
        }
    }
}

/// Runs the program on `input`. Whatever the program does is an `Ending`; an error means that it
/// could not be run at all. Its time is charged to the budget as it goes.
pub fn run(command: &Invocation, input: &[u8], limits: &Limits, budget: Budget) -> Result<Run> {
    supervise(command, input, limits, budget).map_err(|error| {
        let program = command.program.display();
        let failure = Error::input(format!("cannot run {program}: {error}"));
        if error.raw_os_error() == Some(libc::ENOEXEC) {
            failure.note("it is not built for this machine, or it is a script with no #! line")
        } else if error.kind() == ErrorKind::NotFound && command.program.exists() {
            failure.note("its interpreter is missing, or its #! line ends in a carriage return")
        } else {
            failure
        }
    })
}

fn supervise(
    invocation: &Invocation,
    input: &[u8],
    limits: &Limits,
    budget: Budget,
) -> io::Result<Run> {
    let (mut stdout, child_stdout) = Capture::open()?;
    let (mut stderr, child_stderr) = Capture::open()?;
    // Each of a program's threads reserves this much too, and Linux refuses more than it has.
    let stack_bytes = limits.memory_bytes.min(*INSTALLED_BYTES / 2);
    let cores = *CORES as u32;
    let launch = Launch {
        program: &invocation.program,
        arguments: invocation.arguments(limits.memory_bytes, stack_bytes),
        variable: None,
        streams: [input_file(input)?.into(), child_stdout, child_stderr],
        stack_bytes,
        // More than it can use within its limit.
        cpu_time: (limits.time.saturating_add(Duration::from_secs(2))).saturating_mul(cores),
    };
    let start = Instant::now();
    let mut group = Group::spawn(launch)?;

    let mut stopwatch = Stopwatch::start(cores);
    let (mut pause, mut next_look, mut charged) = (FIRST_PAUSE, FIRST_PAUSE, Duration::ZERO);
    let ending = loop {
        let until_look = next_look.saturating_sub(start.elapsed());
        let wait = group
            .exit_signal()
            .map_or(Duration::from_millis(1), |_| until_look);
        wait_for_any([stdout.pipe(), stderr.pipe(), group.exit_signal()], wait);

        // The usage is read before the exit and the pipes after it, so a program that finished
        // in time is never late, and none of its output is lost.
        let wall = start.elapsed();
        let usage = (wall >= next_look).then(|| group.usage());
        let exit = group.exit()?;
        stdout.read();
        stderr.read();
        keep_both_ends(&mut stderr.bytes);

        if let Some(exit) = exit {
            stopwatch.stop(start.elapsed(), pause, exit.cpu_time);
        } else if let Some(usage) = usage {
            stopwatch.look(wall, pause, usage);
            pause = LONGEST_PAUSE.min(2 * pause);
            next_look = wall + pause;
        }
        let time = stopwatch.time();
        budget.charge(time - std::mem::replace(&mut charged, time));

        if stdout.bytes.len() > limits.output_bytes {
            stdout.bytes.truncate(limits.output_bytes);
            break Ending::Flooded;
        } else if let Some(exit) = exit {
            break ending_of(exit, limits, budget);
        } else if time >= limits.time {
            break Ending::TimedOut;
        } else if usage.is_some_and(|usage| usage.resident_bytes > limits.memory_bytes) {
            break Ending::OutOfMemory;
        } else if budget.is_spent() {
            break Ending::Stopped;
        }
    };
    Ok(Run {
        ending,
        stdout: stdout.bytes,
        stderr: stderr.bytes,
        time: charged,
        stack_bytes: group.stack_bytes(),
    })
}

/// A file with no name, which on Linux never touches a disk.
pub fn input_file(input: &[u8]) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    let file = File::from(rustix::fs::memfd_create(
        "input",
        rustix::fs::MemfdFlags::CLOEXEC,
    )?);
    #[cfg(not(target_os = "linux"))]
    let file = tempfile::tempfile()?;
    file.write_all_at(input, 0)?;
    Ok(file)
}

pub fn ending_of(exit: Exit, limits: &Limits, budget: Budget) -> Ending {
    match exit.status.code() {
        _ if exit
            .peak_bytes
            .is_some_and(|peak| peak > limits.memory_bytes) =>
        {
            Ending::OutOfMemory
        }
        Some(0) => Ending::Exited(0),
        // A batch system sends its signal to the program as well as to us.
        _ if budget.is_interrupted() => Ending::Stopped,
        _ => Ending::of(exit.status),
    }
}

/// A compiler's first errors are at the start, and a crash's report is at the end.
pub fn keep_both_ends(text: &mut Vec<u8>) {
    const GAP: &[u8] = b"\n[...]\n";
    if text.len() > 2 * STDERR_END_BYTES + GAP.len() {
        text.splice(
            STDERR_END_BYTES..text.len() - STDERR_END_BYTES,
            GAP.iter().copied(),
        );
    }
}

pub fn wait_for_any(descriptors: [Option<BorrowedFd>; 3], longest: Duration) {
    let open = descriptors.into_iter().flatten();
    let mut waits: Vec<_> = open
        .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
        .collect();
    // A signal ends the wait early; the caller looks at everything again in any case.
    let _ = poll(
        &mut waits,
        Some(&Timespec::try_from(longest).unwrap_or_default()),
    );
}

/// One of the program's outputs so far.
pub struct Capture {
    pub bytes: Vec<u8>,
    pipe: Option<PipeReader>,
}

impl Capture {
    /// Also gives the end that the program writes to.
    pub fn open() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        let capture = Self {
            bytes: Vec::new(),
            pipe: Some(reader),
        };
        Ok((capture, writer.into()))
    }

    pub fn pipe(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(AsFd::as_fd)
    }

    /// Takes all that the pipe holds, but returns even if a writer keeps refilling it.
    pub fn read(&mut self) {
        self.pipe.take_if(
            |pipe| match pipe.take(PIPE_BYTES).read_to_end(&mut self.bytes) {
                Ok(count) => (count as u64) < PIPE_BYTES,
                Err(error) => error.kind() != ErrorKind::WouldBlock,
            },
        );
    }
}
