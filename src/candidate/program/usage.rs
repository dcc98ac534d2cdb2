//! What a running program and its descendants use, as Linux shows it in `/proc`; see proc(5).
//!
//! Processes come and go while they are read, so a file that is missing only means that one has
//! ended. Without `/proc` a program always looks asleep: it is then timed by the wall clock, and
//! its memory is known only when it ends.

use std::fs;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::Pid;

static PAGE_BYTES: LazyLock<u64> = LazyLock::new(|| configured(libc::_SC_PAGESIZE));
static TICKS_PER_SECOND: LazyLock<u64> = LazyLock::new(|| configured(libc::_SC_CLK_TCK));
pub static CORES: LazyLock<u64> = LazyLock::new(|| configured(libc::_SC_NPROCESSORS_ONLN));
pub static INSTALLED_BYTES: LazyLock<u64> =
    LazyLock::new(|| configured(libc::_SC_PHYS_PAGES) * *PAGE_BYTES);

fn configured(name: libc::c_int) -> u64 {
    // SAFETY: the call takes no pointers.
    unsafe { libc::sysconf(name) }.max(1) as u64
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub resident_bytes: u64,
    /// Since the start, that of the descendants that have ended included.
    pub cpu_time: Duration,
    /// How many threads are running, or are waiting for a core.
    pub runnable: u32,
}

impl Usage {
    pub fn of(leader: Pid) -> Self {
        let (mut usage, mut ticks) = (Self::default(), 0);
        let mut waiting = vec![leader];
        while let Some(pid) = waiting.pop() {
            let folder = format!("/proc/{}", pid.as_raw_nonzero());
            let stat = Stat::read(&folder);
            ticks += CPU_TICKS.map(|field| stat.number(field)).sum::<u64>();
            usage.resident_bytes += stat.number(RESIDENT_PAGES) * *PAGE_BYTES;
            if stat.number(THREADS) <= 1 {
                usage.runnable += u32::from(stat.is_runnable());
                waiting.extend(children(pid, pid));
                continue;
            }
            let threads = fs::read_dir(format!("{folder}/task")).into_iter().flatten();
            for thread in threads.flatten() {
                let name = thread.file_name();
                let name = name.to_string_lossy();
                let stat = Stat::read(&format!("{folder}/task/{name}"));
                usage.runnable += u32::from(stat.is_runnable());
                waiting.extend(parse_pid(&name).map_or(Vec::new(), |id| children(pid, id)));
            }
        }
        usage.cpu_time = Duration::from_millis(ticks * 1000 / *TICKS_PER_SECOND);
        usage
    }
}

/// How far the stack of a process's first thread has grown.
pub fn stack_bytes(process: Pid) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.as_raw_nonzero())).ok()?;
    let kibibytes = status.split_once("VmStk:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// Whether a process only waits to be reaped.
pub fn has_ended(process: Pid) -> bool {
    Stat::read(&format!("/proc/{}", process.as_raw_nonzero())).field(STATE) == "Z"
}

/// Whether a process was started with this environment variable.
pub fn has_variable(process: Pid, (name, value): (&str, &str)) -> bool {
    let all = fs::read(format!("/proc/{}/environ", process.as_raw_nonzero())).unwrap_or_default();
    let wanted = format!("{name}={value}");
    all.split(|&byte| byte == 0)
        .any(|entry| entry == wanted.as_bytes())
}

/// The children of one thread of a process.
pub fn children(process: Pid, thread: Pid) -> Vec<Pid> {
    let (process, thread) = (process.as_raw_nonzero(), thread.as_raw_nonzero());
    let list = fs::read_to_string(format!("/proc/{process}/task/{thread}/children"));
    let list = list.unwrap_or_default();
    list.split_whitespace().filter_map(parse_pid).collect()
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

// Fields of `stat`, by their numbers in proc(5).
const STATE: usize = 3;
const CPU_TICKS: std::ops::RangeInclusive<usize> = 14..=17;
const THREADS: usize = 20;
const RESIDENT_PAGES: usize = 24;

/// The fields from the state on. The name before them may hold any character.
struct Stat(String);

impl Stat {
    fn read(folder: &str) -> Self {
        let bytes = fs::read(format!("{folder}/stat")).unwrap_or_default();
        let fields = bytes.rsplit(|&byte| byte == b')').next().unwrap_or(&[]);
        Self(String::from_utf8_lossy(fields).into_owned())
    }

    fn field(&self, number: usize) -> &str {
        let mut fields = self.0.split_ascii_whitespace();
        fields.nth(number - STATE).unwrap_or_default()
    }

    fn number(&self, field: usize) -> u64 {
        self.field(field).parse().unwrap_or(0)
    }

    fn is_runnable(&self) -> bool {
        self.field(STATE) == "R"
    }
}
