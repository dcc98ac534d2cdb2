use crate::budget::Budget;
use std::process::Command;

use rustix::process::{Pid, Resource, getrlimit, test_kill_process};

use super::*;

const ROOMY: Limits = Limits {
    time: Duration::from_secs(60),
    memory_bytes: 1 << 30,
    output_bytes: 4 << 20,
};

const BRIEF: Limits = Limits {
    time: Duration::from_millis(300),
    ..ROOMY
};

fn shell(script: &str) -> Invocation {
    Invocation::command(&["sh", "-c", script].map(String::from)).unwrap()
}

/// Runs a script, and asserts that no process of its group is left.
fn run_until(script: &str, input: &[u8], limits: &Limits, budget: Budget) -> Run {
    let mut run = run(
        &shell(&format!("echo $$ >&2; {script}")),
        input,
        limits,
        budget,
    )
    .unwrap();
    let first_line = run.stderr.iter().position(|&byte| byte == b'\n').unwrap();
    let group = String::from_utf8(run.stderr.drain(..=first_line).collect()).unwrap();

    let processes = Command::new("ps")
        .args(["-A", "-o", "pgid=,stat=,pid="])
        .output()
        .unwrap();
    assert!(processes.status.success());
    for line in String::from_utf8(processes.stdout).unwrap().lines() {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let is_orphan_zombie = fields[1].starts_with('Z') && fields[2] != fields[0];
        assert!(
            fields[0] != group.trim() || is_orphan_zombie,
            "left behind: {line}"
        );
    }
    run
}

fn run_script(script: &str, input: &[u8], limits: &Limits) -> Run {
    run_until(script, input, limits, Budget::UNLIMITED)
}

#[test]
fn a_long_input_comes_back_whole() {
    for length in [0, 5, 3 << 20] {
        let input: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
        let run = run_script(
            "cat",
            &input,
            &Limits {
                output_bytes: length,
                ..ROOMY
            },
        );
        assert_eq!(run.ending, Ending::Exited(0));
        assert!(run.stdout == input);
    }
}

#[test]
fn a_crash_keeps_its_signal_or_code_and_its_last_words() {
    let run = run_script("echo oops >&2; kill -SEGV $$", b"", &ROOMY);
    assert_eq!(run.ending, Ending::Signaled(libc::SIGSEGV));
    assert!(run.ending.to_string().starts_with("was killed by SIGSEGV"));
    assert_eq!(run.stderr, b"oops\n");
    assert_eq!(run_script("exit 3", b"", &ROOMY).ending, Ending::Exited(3));
}

#[test]
fn a_hang_times_out_however_it_resists() {
    for script in [
        "sleep 600",
        "exec >&- 2>&-; sleep 600",
        "kill -STOP $$",
        "trap '' TERM; sleep 600 & sleep 600",
        "(trap '' TERM; sleep 600) & wait",
    ] {
        assert_eq!(
            run_script(script, b"", &BRIEF).ending,
            Ending::TimedOut,
            "{script}"
        );
    }
}

#[test]
fn a_grandchild_that_keeps_the_pipes_does_not_outlive_the_program() {
    let run = run_script("trap '' TERM; sleep 600 & echo done", b"", &ROOMY);
    assert_eq!(
        (run.ending, &run.stdout[..]),
        (Ending::Exited(0), &b"done\n"[..])
    );
}

#[test]
fn a_program_need_not_read_its_input() {
    let input = vec![b'x'; 3 << 20];
    assert_eq!(
        run_script("exec <&-; sleep 0.05; echo no", &input, &ROOMY).stdout,
        b"no\n"
    );
    assert_eq!(
        run_script("sleep 600", &input, &BRIEF).ending,
        Ending::TimedOut
    );
}

#[test]
fn a_flood_is_cut_at_the_limit() {
    let run = run_script("yes", b"", &ROOMY);
    assert_eq!(
        (run.ending, run.stdout.len()),
        (Ending::Flooded, ROOMY.output_bytes)
    );
}

#[test]
fn a_long_standard_error_keeps_both_ends() {
    let run = run_script(
        "(echo first; yes | head -n 2000000; echo last) >&2",
        b"",
        &ROOMY,
    );
    assert_eq!(run.ending, Ending::Exited(0));
    assert!(run.stderr.starts_with(b"first\n") && run.stderr.ends_with(b"last\n"));
    assert!(run.stderr.len() < 3 * STDERR_END_BYTES);
    assert_eq!(run_script("yes >&2", b"", &BRIEF).ending, Ending::TimedOut);
}

#[test]
fn a_memory_hog_is_caught_also_as_a_grandchild() {
    let hog = r#"awk 'BEGIN { s = "x"; for (i = 0; i < 27; i++) s = s s; system("sleep 600") }'"#;
    let limits = Limits {
        memory_bytes: 32 << 20,
        ..ROOMY
    };
    assert_eq!(
        run_script(&format!("exec {hog}"), b"", &limits).ending,
        Ending::OutOfMemory
    );
    if cfg!(target_os = "linux") {
        assert_eq!(
            run_script(&format!("{hog}; true"), b"", &limits).ending,
            Ending::OutOfMemory
        );
    }
}

#[test]
fn the_callers_deadline_is_not_the_programs_fault() {
    let run = run_until(
        "sleep 600",
        b"",
        &ROOMY,
        Budget::UNLIMITED.timed(Some(BRIEF.time)),
    );
    assert_eq!(run.ending, Ending::Stopped);
}

#[test]
fn concurrent_runs_keep_their_own_pipes() {
    let cat = Invocation::command(&["cat".into()]).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let cat = &cat;
            scope.spawn(move || {
                for input in (0..50).map(|round| format!("{thread} {round}").into_bytes()) {
                    assert_eq!(
                        run(cat, &input, &ROOMY, Budget::UNLIMITED).unwrap().stdout,
                        input
                    );
                }
            });
        }
    });
}

#[test]
fn an_executable_that_has_vanished_is_an_error() {
    let mut vanished = shell("true");
    vanished.program = "/no/such/program".into();
    let error = run(&vanished, b"", &ROOMY, Budget::UNLIMITED)
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("cannot run /no/such/program: No such file"),
        "{error}"
    );
}

#[test]
fn the_input_is_a_file_and_the_limits_are_the_programs_alone() {
    let own = || [Resource::Stack, Resource::Core, Resource::Cpu].map(getrlimit);
    let before = own();
    let limits = Limits {
        memory_bytes: 40 << 20,
        ..ROOMY
    };
    let script = "test -f /dev/stdin && echo $ONLINE_JUDGE $(ulimit -s) $(ulimit -c)";
    let stack = before[0].maximum.unwrap_or(u64::MAX).min(40 << 20) >> 10;
    let printed = run_script(script, b"1\n", &limits).stdout;
    assert_eq!(
        String::from_utf8(printed).unwrap(),
        format!("true {stack} 0\n")
    );
    assert_eq!(own(), before);
    assert_ne!(before[0].current, Some(40 << 20));
}

#[test]
fn a_sleeping_programs_time_is_charged_to_the_budget() {
    let budget = Budget::on(crate::clock::TestClock::leak());
    let run = run_until("sleep 600", b"", &BRIEF, budget);
    assert_eq!(run.ending, Ending::TimedOut);
    assert!(run.time >= BRIEF.time);
    assert_eq!(budget.work(), run.time);
}

/// Prints the id of a process in a session of its own, whose parent has ended, and which holds
/// none of our pipes.
#[cfg(target_os = "linux")]
const DAEMON: &str = "pid=$(setsid sh -c 'sleep 600 >/dev/null 2>&1 & echo $!'); echo $pid";

#[test]
#[cfg(target_os = "linux")]
fn a_child_in_a_new_session_ends_with_the_program() {
    let run = run_script(DAEMON, b"", &ROOMY);
    let pid = String::from_utf8(run.stdout).unwrap().trim().parse();
    assert!(test_kill_process(Pid::from_raw(pid.unwrap()).unwrap()).is_err());
}

#[test]
#[cfg(target_os = "linux")]
fn the_end_of_one_run_spares_the_daemon_of_another() {
    let folder = tempfile::tempdir().unwrap();
    let [started, ended] = ["started", "ended"].map(|name| folder.path().join(name));
    let wait_for = |path| format!("until [ -e {path:?} ]; do sleep 0.01; done");
    let script = format!(
        "{DAEMON}; touch {started:?}; {}; kill -0 $pid",
        wait_for(&ended)
    );
    std::thread::scope(|scope| {
        let long = scope.spawn(|| run_script(&script, b"", &ROOMY));
        run_script(&format!("{}; {DAEMON}", wait_for(&started)), b"", &ROOMY);
        std::fs::write(&ended, "").unwrap();
        assert_eq!(long.join().unwrap().ending, Ending::Exited(0));
    });
}
