//! A program that stays, and serves one request after another under the limits of a run.
//!
//! Its standard input is a socket: a request goes in, and one line of JSON comes back when the
//! work is done. Its standard output is a file of records, which costs neither side a wake-up. The
//! limit on time starts anew whenever that file has grown.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::sync::LazyLock;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::group::Group;
use super::invocation::Invocation;
use super::process::{self, Capture, Ending, FIRST_PAUSE, LONGEST_PAUSE, Limits};
use super::spawn::Launch;
use super::stopwatch::Stopwatch;
use super::usage::{CORES, INSTALLED_BYTES};
use crate::budget::Budget;

pub struct Server {
    group: Group,
    socket: UnixStream,
    records: File,
    stderr: Capture,
    /// Its CPU time, and that of its children, when it last replied.
    cpu_time: Duration,
    /// What it holds between requests. A forked child shows the same pages again.
    resident_bytes: u64,
}

/// What came of a request.
pub struct Served {
    /// Or how it ended instead, and then the server must be dropped. The key `cpu` has the CPU
    /// seconds that it has used since its start.
    pub reply: Result<Value, Ending>,
    pub records: Vec<u8>,
    pub stderr: String,
    /// Its own time.
    pub time: Duration,
}

impl Server {
    pub fn start(invocation: &Invocation, memory_bytes: u64) -> io::Result<Self> {
        let (socket, child_socket) = UnixStream::pair()?;
        let (stderr, child_stderr) = Capture::open()?;
        let records = process::input_file(&[])?;
        let streams = [
            child_socket.into(),
            records.try_clone()?.into(),
            child_stderr,
        ];
        Ok(Self {
            group: spawn_lasting(invocation.clone(), streams, memory_bytes)?,
            cpu_time: Duration::ZERO,
            resident_bytes: 0,
            socket,
            records,
            stderr,
        })
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.group.exit(), Ok(None))
    }

    /// From now on, the memory that it holds at this moment does not count twice.
    pub fn settle(&mut self) {
        self.resident_bytes = self.group.usage().resident_bytes;
    }

    /// Its own time is passed to `charge` as it goes.
    pub fn serve(
        &mut self,
        request: &[&str],
        limits: &Limits,
        budget: Budget,
        charge: &dyn Fn(Duration),
    ) -> io::Result<Served> {
        self.records.set_len(0)?;
        self.records.rewind()?;
        self.socket.set_nonblocking(false)?;
        // If it has died, the loop below says how.
        let _ = (request.iter()).try_for_each(|part| self.socket.write_all(part.as_bytes()));
        self.socket.set_nonblocking(true)?;

        let (start, mut stopwatch) = (Instant::now(), Stopwatch::start(*CORES as u32));
        let (mut pause, mut next_look, mut charged) = (FIRST_PAUSE, FIRST_PAUSE, Duration::ZERO);
        let (mut line, mut is_open) = (Vec::new(), true);
        // How long the records were, and since when.
        let (mut length, mut since) = (0, Duration::ZERO);
        let reply = loop {
            let socket = is_open.then(|| self.socket.as_fd());
            let waits = [socket, self.stderr.pipe(), self.group.exit_signal()];
            process::wait_for_any(waits, next_look.saturating_sub(start.elapsed()));

            // The usage is read first, so a call that returned in time is never late.
            let wall = start.elapsed();
            let usage = (wall >= next_look).then(|| self.group.usage());
            let exit = self.group.exit()?;
            is_open &= (self.socket.read_to_end(&mut line))
                .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
            self.stderr.read();
            process::keep_both_ends(&mut self.stderr.bytes);

            let reply = line.ends_with(b"\n").then(|| serde_json::from_slice(&line));
            let reply: Option<Value> = reply.transpose()?;
            if let Some(reply) = &reply {
                let total = Duration::try_from_secs_f64(reply["cpu"].as_f64().unwrap_or(0.0));
                let before = std::mem::replace(&mut self.cpu_time, total.unwrap_or_default());
                stopwatch.stop(start.elapsed(), pause, self.cpu_time.saturating_sub(before));
            } else if let Some(mut usage) = usage {
                usage.cpu_time = usage.cpu_time.saturating_sub(self.cpu_time);
                stopwatch.look(wall, pause, usage);
                pause = LONGEST_PAUSE.min(2 * pause);
                next_look = wall + pause;
            }
            let time = stopwatch.time();
            charge(time - std::mem::replace(&mut charged, time));
            let now = self.records.metadata()?.len();
            if std::mem::replace(&mut length, now) != now {
                since = time;
            }

            let most_bytes = limits.memory_bytes + self.resident_bytes;
            if let Some(reply) = reply {
                break Ok(reply);
            } else if let Some(exit) = exit {
                break Err(process::ending_of(exit, limits, budget));
            } else if length > limits.output_bytes as u64 {
                break Err(Ending::Flooded);
            } else if time - since >= limits.time {
                break Err(Ending::TimedOut);
            } else if usage.is_some_and(|usage| usage.resident_bytes > most_bytes) {
                break Err(Ending::OutOfMemory);
            } else if budget.is_spent() {
                break Err(Ending::Stopped);
            }
        };
        let mut records = vec![0; length.min(limits.output_bytes as u64) as usize];
        self.records.read_exact_at(&mut records, 0)?;
        let stderr = std::mem::take(&mut self.stderr.bytes);
        Ok(Served {
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
            time: charged,
            reply,
            records,
        })
    }
}

/// A program dies with the thread that started it, so servers come from one that never ends.
fn spawn_lasting(
    invocation: Invocation,
    streams: [OwnedFd; 3],
    memory_bytes: u64,
) -> io::Result<Group> {
    type Job = Box<dyn FnOnce() + Send>;
    static JOBS: LazyLock<Sender<Job>> = LazyLock::new(|| {
        let (jobs, waiting) = channel::<Job>();
        // Without the thread, sending fails.
        let _ = std::thread::Builder::new().spawn(|| waiting.into_iter().for_each(|job| job()));
        jobs
    });
    let (sender, started) = channel();
    let _ = JOBS.send(Box::new(move || {
        let stack_bytes = memory_bytes.min(*INSTALLED_BYTES / 2);
        let _ = sender.send(Group::spawn(Launch {
            program: &invocation.program,
            arguments: invocation.arguments(memory_bytes, stack_bytes),
            // Else each worker, and each command, would go through a set of strings in its own order.
            variable: Some(("PYTHONHASHSEED", "0")).filter(|own| std::env::var_os(own.0).is_none()),
            cpu_time: Duration::MAX,
            streams,
            stack_bytes,
        }));
    }));
    started.recv().map_err(io::Error::other)?
}
