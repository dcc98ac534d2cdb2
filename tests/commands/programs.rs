//! Outside programs: languages, packed runs, misbehavior, and the children they leave.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::folder::{BINARY, Folder, Run, gainsay};

/// Generous enough that a busy machine does not make a timeout.
const PATIENT: &str = "--timeout 2m --json";

fn snake(flaw: &str) -> Folder {
    let folder = Folder::new();
    folder.write(
        "snake.c",
        format!("#define {flaw}\n{}", include_str!("programs/snake.c")),
    );
    folder
}

fn failure(counterexample: Value) -> [Value; 1] {
    [json!({"verdict": "failed", "counterexample": counterexample})]
}

#[test]
fn a_right_snake_program_passes() {
    let folder = snake("RIGHT");
    folder
        .run(&format!(
            "audit snake snake.c --range n=1..6 --exhaustive {PATIENT}"
        ))
        .exits(0)
        .reports(&[json!({"checked": 5454, "solvable": 820, "exhaustive": true, "packed": true})]);
    folder
        .run(&format!(
            "audit snake snake.c --range n=1..60 --random 100 {PATIENT}"
        ))
        .exits(0)
        .reports(&[json!({"checked": 100})]);
}

fn assert_shrunk_to_width_41(flags: &str) {
    snake("WIDE")
        .run(&format!("audit snake snake.c {flags} {PATIENT}"))
        .exits(1)
        .reports(&failure(json!({"kind": "missed", "values": {"n": 41}})));
}

#[test]
fn a_program_that_is_wrong_only_on_wide_snakes_is_shrunk_to_width_41() {
    assert_shrunk_to_width_41("--range n=1..100 --random 500");
}

#[test]
#[ignore = "needs an idle machine, for the default budget"]
fn the_default_audit_catches_a_program_that_is_wrong_only_on_wide_snakes() {
    assert_shrunk_to_width_41("");
}

#[test]
fn a_forgotten_flag_is_a_sequence_of_two_cases_that_replays() {
    let folder = snake("FORGETFUL");
    let run = folder.run(&format!(
        "audit snake snake.c --range n=1..5 --exhaustive {PATIENT}"
    ));
    run.exits(1).reports(&failure(
        json!({"kind": "sequence", "cases": 2, "smallest": false}),
    ));
    let replay = run.row()["counterexample"]["replay"]
        .as_str()
        .unwrap()
        .replacen("gainsay", "", 1);
    folder.run(&replay).exits(1).says("FAILED (sequence)");
}

#[test]
fn a_crash_in_a_packed_run_is_traced_to_its_case() {
    // Far past the lightest cases, which also run alone.
    snake("CRASHES")
        .run(&format!(
            "audit snake snake.c --range n=1..5 --exhaustive {PATIENT}"
        ))
        .exits(1)
        .reports(&failure(
            json!({"kind": "crash", "input": "1\n5\n#####\n.####\n"}),
        ));
}

/// A problem whose answer is twice its input, with the objective alone as its output.
fn doubling() -> Folder {
    let folder = Folder::new();
    folder.write(
        "double/model.mzn",
        "1..4: n; var 0..2 * n: x; solve maximize x;",
    );
    folder.write(
        "double/problem.toml",
        "[format.default]\ninput = '{n}'\noutput = '{objective}'\n",
    );
    folder
}

/// The source prints the square, which is too little for 1 and right only for 2.
fn assert_language_runs(name: &str, source: &str) {
    doubling()
        .write(name, source)
        .run(&format!(
            "audit double {name} --exhaustive --keep-going {PATIENT}"
        ))
        .exits(1)
        .reports(&[json!({
            "checked": 4, "kinds": {"suboptimal": 1, "invalid": 2},
            "counterexample": {"input": "1\n", "got": "1\n", "expected": "2\n", "smallest": true},
        })]);
}

#[test]
fn a_c_source_is_compiled_and_judged() {
    assert_language_runs(
        "square.c",
        "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", n * n); }",
    );
}

#[test]
fn a_rust_source_is_compiled_and_judged() {
    assert_language_runs(
        "square.rs",
        r#"fn main() { println!("{}", std::io::read_to_string(std::io::stdin()).unwrap().trim().parse::<i32>().unwrap().pow(2)); }"#,
    );
}

#[test]
#[ignore = "needs g++"]
fn a_cpp_source_is_compiled_and_judged() {
    assert_language_runs(
        "square.cpp",
        "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << n * n << '\\n'; }",
    );
}

#[test]
#[ignore = "needs Java"]
fn a_java_source_is_compiled_and_judged() {
    assert_language_runs(
        "Main.java",
        "public class Main { public static void main(String[] args) {
            int n = new java.util.Scanner(System.in).nextInt(); System.out.println(n * n); } }",
    );
}

#[test]
#[ignore = "needs Python"]
fn a_python_source_is_judged() {
    assert_language_runs("square.py", "print(int(input()) ** 2)\n");
}

#[test]
fn what_cannot_run_is_bad_input() {
    Folder::new()
        .write("bad.c", "\nint main(void) { return missing; }")
        .run("audit snake bad.c")
        .exits(2)
        .says("does not compile")
        .says("bad.c:2");
    gainsay("audit snake ./missing")
        .exits(2)
        .says("./missing: No such file");
    gainsay("audit snake -- no-such-command")
        .exits(2)
        .says("no such command on PATH");
}

/// Leaves a grandchild that ignores SIGTERM, and writes down both process ids.
const LEAVES_A_CHILD: &str = "trap '' TERM; sleep 600 & echo $$ $! >> pids";

/// Doubles, but does `misdeed` when the input is 3.
fn misbehaving(misdeed: &str) -> Folder {
    let folder = doubling();
    folder.write(
        "bad.sh",
        format!("read n\nif [ $n = 3 ]; then {LEAVES_A_CHILD}; {misdeed}; fi\necho $((2 * n))\n"),
    );
    folder
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        holds() || {
            sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(held, "gave up waiting until {what}");
}

fn assert_no_child_is_left(folder: &Folder) {
    for pid in folder.read("pids").split_whitespace() {
        // An orphan stays a zombie until init reaps it, which a container's may never do.
        wait_until(&format!("process {pid} has ended"), || {
            let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"));
            // SAFETY: signal 0 only asks whether the process exists.
            let exists = unsafe { libc::kill(pid.parse().unwrap(), 0) } == 0;
            !exists || stat.is_ok_and(|stat| stat.contains(") Z "))
        });
    }
}

fn assert_misdeed(misdeed: &str, flags: &str, kind: &str, reason: &str) -> Run {
    let folder = misbehaving(misdeed);
    let run = folder.run(&format!("audit double --exhaustive {flags} -- sh bad.sh"));
    run.exits(1)
        .reports(&failure(json!({"kind": kind, "input": "3\n"})))
        .says(reason);
    assert_no_child_is_left(&folder);
    run
}

#[test]
fn a_crash_is_reported_with_its_standard_error() {
    assert_misdeed(
        "echo out of luck >&2; exit 7",
        PATIENT,
        "crash",
        "exited with code 7",
    )
    .says("out of luck");
    assert_misdeed("kill -SEGV $$", PATIENT, "crash", "SIGSEGV");
}

#[test]
fn a_hang_is_a_timeout() {
    assert_misdeed("wait", "--range n=3 --timeout 1s --json", "timeout", "time");
}

#[test]
fn a_flood_is_cut_off() {
    assert_misdeed("yes 6", PATIENT, "malformed", "output");
}

#[test]
fn garbage_is_malformed() {
    assert_misdeed("printf 'six \\377\\n'", PATIENT, "malformed", "output:1:1");
}

#[test]
fn a_program_that_fails_only_now_and_then_is_flaky() {
    let every_other_run = "if [ -e seen ]; then rm seen; else : > seen; n=0; fi";
    assert_misdeed(
        every_other_run,
        &format!("--jobs 1 {PATIENT}"),
        "flaky",
        "in some runs",
    );
}

#[test]
fn ctrl_c_is_undecided_and_leaves_no_child() {
    let folder = misbehaving("wait");
    let mut command = folder.command(
        BINARY,
        "audit double --exhaustive --timeout 10m -- sh bad.sh",
    );
    let audit = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let pids = folder.path().join("pids");
    wait_until("the program hangs", || {
        pids.metadata().is_ok_and(|file| file.len() > 0)
    });
    // SAFETY: the process is our child, and has not been waited for.
    assert_eq!(unsafe { libc::kill(audit.id() as i32, libc::SIGINT) }, 0);
    Run::ended(&command, &audit.wait_with_output().unwrap())
        .exits(3)
        .says("interrupted");
    assert_no_child_is_left(&folder);
}
