//! Ends what a program leaves behind, even a child that has left its session with `setsid`.
//!
//! On Linux both we and each program are subreapers; see `PR_SET_CHILD_SUBREAPER` in prctl(2).
//! An orphan goes to the nearest living one, so it comes to us only when its program has ended.
//! Hence any child of ours is an orphan to end, unless it is a running program or, like every
//! other tool that we start, in our own process group.
//!
//! A shell that `exec`s us hands over its background jobs, and their orphans then come to us too.
//! Those are not ours to end, so in that case an orphan must also have a program's environment.

use std::io;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpgid, getpgrp, getpid, kill_process, waitpid};

use super::spawn::ON_A_JUDGE;
use super::usage::{children, has_ended, has_variable};

/// Only a process that is stuck in the kernel outlasts SIGKILL by this long.
pub const KILL_WAIT: Duration = Duration::from_secs(5);

/// The children that we had before the first program, which is when we become a subreaper.
static INHERITED: LazyLock<Vec<Pid>> = LazyLock::new(|| {
    // Where this is refused, a program's process group is still ended.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
    children(getpid(), getpid())
});
static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
/// Held for reading from a program's start until it is listed, and for writing to end orphans.
static STARTING: RwLock<()> = RwLock::new(());

fn running() -> MutexGuard<'static, Vec<Pid>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a program, which is safe from [`end_after`] until that is called for it.
pub fn adopt_from(start: impl FnOnce() -> io::Result<Pid>) -> io::Result<Pid> {
    LazyLock::force(&INHERITED);
    let _starting = STARTING.read().unwrap_or_else(PoisonError::into_inner);
    let program = start()?;
    running().push(program);
    Ok(program)
}

/// Once this program has ended, kills and reaps all orphans, and theirs in turn.
pub fn end_after(program: Pid) {
    let mut listed = running();
    if let Some(place) = listed.iter().position(|&other| other == program) {
        listed.swap_remove(place);
    }
    drop(listed);
    // One that is dying shows no environment any more, so it must be remembered.
    let (start, mut killed) = (Instant::now(), Vec::new());
    while !orphans(&killed).is_empty() && start.elapsed() < KILL_WAIT {
        // Now no program is unlisted, and no other thread reaps an orphan and frees its number.
        let alone = STARTING.write().unwrap_or_else(PoisonError::into_inner);
        for orphan in orphans(&killed) {
            killed.push(orphan);
            let _ = kill_process(orphan, Signal::KILL);
            let _ = waitpid(Some(orphan), WaitOptions::NOHANG);
        }
        drop(alone);
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// The kernel gives orphans to a process's first thread.
fn orphans(killed: &[Pid]) -> Vec<Pid> {
    let mut found = children(getpid(), getpid());
    found.retain(|&child| {
        !running().contains(&child)
            && getpgid(Some(child)).is_ok_and(|group| group != getpgrp())
            && !INHERITED.contains(&child)
            && (INHERITED.is_empty()
                || killed.contains(&child)
                || has_ended(child)
                || has_variable(child, ON_A_JUDGE))
    });
    found
}
