//! Programs that rely on how a judge runs them, and must not be blamed for it.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::folder::{BINARY, Folder, Run};

/// A problem whose answer is its input.
fn echo() -> Folder {
    let folder = Folder::new();
    let manifest = "[format.default]\ninput = '{n}'\noutput = '{objective}'\n";
    folder.write("echo/model.mzn", "1..2: n; var 0..n: x; solve maximize x;");
    folder.write("echo/problem.toml", manifest);
    folder
}

fn audit(name: &str, source: &str) -> Run {
    let command = format!("audit echo {name} --exhaustive --timeout 2m --json");
    echo().write(name, source).run(&command)
}

fn assert_passes(name: &str, source: &str) {
    let passed = json!({"verdict": "passed", "checked": 2});
    audit(name, source).exits(0).reports(&[passed]);
}

#[test]
fn c_may_map_its_input_and_fill_its_memory_with_stack() {
    assert_passes(
        "mapped.c",
        "#include <stdio.h>\n#include <sys/mman.h>\n#include <sys/stat.h>
        int main(void) {
            volatile char table[300 << 20];
            table[0] = table[sizeof table - 1] = 0;
            struct stat file;
            fstat(0, &file);
            char *text = mmap(0, file.st_size, PROT_READ, MAP_PRIVATE, 0, 0);
            fwrite(text + table[0], 1, file.st_size, stdout);
        }",
    );
}

#[test]
fn rust_sees_online_judge_in_every_way() {
    assert_passes(
        "judged.rs",
        r#"fn main() {
            assert!(cfg!(ONLINE_JUDGE) && option_env!("ONLINE_JUDGE").is_some());
            std::env::var("ONLINE_JUDGE").unwrap();
            std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap();
        }"#,
    );
}

#[test]
#[ignore = "needs a g++ with C++23"]
fn cpp_has_the_newest_standard() {
    assert_passes(
        "new.cpp",
        "#include <iostream>\n#include <string>
        int main() { std::string s; std::cin >> s; if (!s.contains('x')) std::cout << s << '\\n'; }",
    );
}

#[test]
#[ignore = "needs Python"]
fn python_may_ask_for_its_inputs_size_and_for_online_judge() {
    assert_passes(
        "sized.py",
        "import os\nos.environ['ONLINE_JUDGE']\nos.write(1, os.read(0, os.fstat(0).st_size))\n",
    );
}

#[test]
#[ignore = "needs Python"]
fn python_2_gets_a_hint_and_no_counterexample() {
    let run = audit("old.py", "print(raw_input())\n");
    run.exits(2)
        .says("old.py looks like Python 2")
        .says("line 1");
    assert_eq!(run.stdout, "");
    let both = "import sys\nif sys.version_info[0] < 3:\n    input = raw_input\nprint(input())\n";
    assert_passes("both.py", both);
}

#[test]
fn a_sleeper_times_out_and_is_told_the_limit() {
    echo()
        .run("audit echo --range n=1 --exhaustive --timeout 100ms -- sleep 600")
        .exits(1)
        .says("its time limit of 100ms, which --timeout sets");
}

#[test]
#[cfg(target_os = "linux")]
fn a_timeout_with_a_huge_stack_hints_at_recursion() {
    let source = "#include <unistd.h>
        int main(void) { volatile char frames[200 << 20]; frames[0] = 1; pause(); return frames[0]; }";
    echo()
        .write("deep.c", source)
        .run("audit echo deep.c --range n=1 --exhaustive --timeout 200ms")
        .exits(1)
        .says("as in endless recursion");
}

#[test]
#[ignore = "keeps a core busy for seconds; needs taskset"]
fn a_program_is_not_charged_for_waiting_for_a_core() {
    // Twelve rivals share its core, so its 0.2 s of work take some 2.6 s.
    let folder = echo();
    folder.write(
        "work.c",
        "#include <stdio.h>\n#include <time.h>
        int main(void) { while (clock() < CLOCKS_PER_SEC / 5) {} puts(\"1\"); }",
    );
    let script = "cc work.c -o work
        core=$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')
        for _ in $(seq 12); do taskset -c $core timeout 60 sh -c 'while :; do :; done' & rivals=\"$rivals $!\"; done
        \"$1\" audit echo --range n=1 --exhaustive --timeout 600ms -- taskset -c $core sh -c './work; true'
        status=$?; kill $rivals; exit $status";
    folder.write("busy.sh", script);
    Run::of(folder.command("sh", "busy.sh").arg(BINARY)).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_programs_daemon_is_ended_but_not_a_job_of_the_shell_that_became_us() {
    let folder = echo();
    let daemon = |file| format!("setsid sleep 600 >/dev/null 2>&1 & echo $! > {file}");
    // It answers only once both have left their process groups.
    let is_apart =
        |file| format!("until grep -q sleep /proc/$(cat {file})/comm; do sleep 0.01; done");
    let program = [
        daemon("daemon"),
        is_apart("daemon"),
        is_apart("job"),
        "cat".into(),
    ];
    folder.write("program.sh", program.join("\n"));
    let audit = "exec \"$1\" audit echo --range n=1 --exhaustive --timeout 2m -- sh program.sh";
    folder.write("shell.sh", format!("{}\n{audit}", daemon("job")));
    let run = Run::of(folder.command("sh", "shell.sh").arg(BINARY));
    let was_alive = ["job", "daemon"].map(|file| {
        let pid = Pid::from_raw(folder.read(file).trim().parse().unwrap()).unwrap();
        kill_process(pid, Signal::KILL).is_ok()
    });
    run.exits(0);
    assert_eq!(was_alive, [true, false]);
}

#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let folder = echo();
    folder.write(
        "wait.sh",
        ": > started; until [ -e go ]; do sleep 0.01; done; cat",
    );
    let mut command = folder.command("nohup", "");
    let arguments = "audit echo --exhaustive --timeout 10m -- sh wait.sh";
    command.arg(BINARY).args(arguments.split(' '));
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut audit = piped.spawn().unwrap();
    while !folder.path().join("started").exists() && audit.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&audit), Signal::HUP).unwrap();
    folder.write("go", "");
    Run::ended(&command, &audit.wait_with_output().unwrap()).exits(0);
}
