//! One run of a program, under limits of time, memory and output. It is not a sandbox.
//!
//! A single `poll` loop feeds the input, collects both outputs and watches the limits, so no pipe
//! can block us and no thread is needed. The run ends when the program exits, whoever still holds
//! its pipes, and its whole process group ends with it.

use std::fmt;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use super::build::Invocation;
use super::group::{Exit, Group};
use crate::budget::Budget;
use crate::error::{Error, Result};

#[cfg(test)]
mod tests;

/// How often memory and the budget are looked at.
const TICK: Duration = Duration::from_millis(10);

/// How much is kept of each end of the standard error.
const STDERR_END_BYTES: usize = 32 << 10;

/// The most that a pipe holds, unless the system was told otherwise.
const PIPE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// By the wall clock.
    pub time: Duration,
    /// Resident memory, the program's children included.
    pub memory_bytes: u64,
    /// For the standard output. Debugging text on the standard error is no fault.
    pub output_bytes: usize,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    /// Of a long text, the start and the end.
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signaled(i32),
    TimedOut,
    Flooded,
    OutOfMemory,
    /// The caller's budget expired, or Ctrl-C: not the program's fault.
    Stopped,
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
/// could not be run at all.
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
    let (mut feed, child_stdin) = Feed::open(input)?;
    let (mut stdout, child_stdout) = Capture::open()?;
    let (mut stderr, child_stderr) = Capture::open()?;
    let mut command = invocation.to_command(limits.memory_bytes);
    command
        .stdin(child_stdin)
        .stdout(child_stdout)
        .stderr(child_stderr);
    let mut group = Group::spawn(command, limits.time)?;

    let start = Instant::now();
    let mut next_memory_check = TICK;
    let ending = loop {
        let waits = [
            (feed.descriptor(), libc::POLLOUT),
            (stdout.descriptor(), libc::POLLIN),
            (stderr.descriptor(), libc::POLLIN),
            (group.exit_signal(), libc::POLLIN),
        ];
        wait_for_any(
            waits,
            if group.exit_signal().is_some() {
                TICK
            } else {
                TICK / 10
            },
        );

        // The clock is read before the exit and the pipes after it, so a program that finished
        // in time is never late, and none of its output is lost.
        let elapsed = start.elapsed();
        let exit = group.exit()?;
        feed.write();
        stdout.read();
        stderr.read();
        keep_both_ends(&mut stderr.bytes);

        if stdout.bytes.len() > limits.output_bytes {
            stdout.bytes.truncate(limits.output_bytes);
            break Ending::Flooded;
        } else if let Some(exit) = exit {
            break ending_of(exit, limits, budget);
        } else if elapsed >= limits.time {
            break Ending::TimedOut;
        } else if budget.is_spent() {
            break Ending::Stopped;
        } else if elapsed >= next_memory_check {
            next_memory_check = elapsed + TICK;
            if group.resident_bytes() > limits.memory_bytes {
                break Ending::OutOfMemory;
            }
        }
    };
    Ok(Run {
        ending,
        stdout: stdout.bytes,
        stderr: stderr.bytes,
    })
}

fn ending_of(exit: Exit, limits: &Limits, budget: Budget) -> Ending {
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
        Some(code) => Ending::Exited(code),
        None => Ending::Signaled(exit.status.signal().unwrap_or_default()),
    }
}

/// A compiler's first errors are at the start, and a crash's report is at the end.
fn keep_both_ends(text: &mut Vec<u8>) {
    const GAP: &[u8] = b"\n[...]\n";
    if text.len() > 2 * STDERR_END_BYTES + GAP.len() {
        text.splice(
            STDERR_END_BYTES..text.len() - STDERR_END_BYTES,
            GAP.iter().copied(),
        );
    }
}

/// May return early; the caller looks at everything again in any case.
fn wait_for_any(waits: [(Option<RawFd>, libc::c_short); 4], patience: Duration) {
    let mut waits = waits.map(|(descriptor, events)| libc::pollfd {
        fd: descriptor.unwrap_or(-1),
        events,
        revents: 0,
    });
    // SAFETY: the pointer and the length describe a live array.
    unsafe {
        libc::poll(
            waits.as_mut_ptr(),
            waits.len() as _,
            patience.as_millis() as _,
        )
    };
}

fn never_block(pipe: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the call takes no pointers.
    match unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// The input that the program has yet to be given.
struct Feed<'a> {
    rest: &'a [u8],
    pipe: Option<PipeWriter>,
    /// Holding the other end too means that a write can never raise SIGPIPE.
    _reader: Option<PipeReader>,
}

impl<'a> Feed<'a> {
    /// A short input is in the pipe, and the pipe closed, before the program starts.
    fn open(input: &'a [u8]) -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        never_block(&writer)?;
        let mut feed = Self {
            rest: input,
            pipe: Some(writer),
            _reader: None,
        };
        feed.write();
        if feed.pipe.is_some() {
            feed._reader = Some(reader.try_clone()?);
        }
        Ok((feed, reader))
    }

    fn descriptor(&self) -> Option<RawFd> {
        self.pipe.as_ref().map(AsRawFd::as_raw_fd)
    }

    fn write(&mut self) {
        if let Some(pipe) = &mut self.pipe {
            // With a reader at hand, a write fails only because the pipe is full for now.
            self.rest = &self.rest[pipe.write(self.rest).unwrap_or(0)..];
            self.pipe.take_if(|_| self.rest.is_empty());
        }
    }
}

/// One of the program's outputs so far.
struct Capture {
    bytes: Vec<u8>,
    pipe: Option<PipeReader>,
}

impl Capture {
    fn open() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        never_block(&reader)?;
        Ok((
            Self {
                bytes: Vec::new(),
                pipe: Some(reader),
            },
            writer,
        ))
    }

    fn descriptor(&self) -> Option<RawFd> {
        self.pipe.as_ref().map(AsRawFd::as_raw_fd)
    }

    /// Takes all that the pipe holds, but returns even if a writer keeps refilling it.
    fn read(&mut self) {
        self.pipe.take_if(
            |pipe| match pipe.take(PIPE_BYTES).read_to_end(&mut self.bytes) {
                Ok(count) => (count as u64) < PIPE_BYTES,
                Err(error) => error.kind() != ErrorKind::WouldBlock,
            },
        );
    }
}
