//! Run folders: resuming, locking, shards and `gainsay merge`.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::folder::{BINARY, Folder, Run, in_checkout};

pub const SWEEP: &str =
    "audit margins row-by-row --range n=4 --exhaustive --keep-going --no-save --json";
const SMALL: &str = "audit margins row-by-row --range n=3 --exhaustive --keep-going --json";

/// What must not depend on how a run was divided.
pub fn essence(row: &Value) -> Value {
    let keys = [
        "verdict",
        "exhaustive",
        "checked",
        "solvable",
        "failures",
        "kinds",
        "counterexample",
    ];
    keys.iter().map(|&key| (key, row[key].clone())).collect()
}

pub fn in_one_piece() -> Value {
    let run = Folder::new().run(SWEEP);
    let counts =
        json!({"checked": 390_625, "solvable": 16145, "failures": 9243, "exhaustive": true});
    run.exits(1)
        .reports(&[counts])
        .reports(&[json!({"counterexample": {"smallest": true}})]);
    essence(&run.row())
}

fn shards(folder: &Folder, command: &str, count: usize) -> Vec<Value> {
    let shard = |index| {
        folder
            .run(&format!(
                "{command} --shard {index}/{count} --out parts/{index}"
            ))
            .row()
    };
    (0..count).map(shard).collect()
}

#[test]
fn seven_even_shards_merge_into_the_run_in_one_piece() {
    let folder = Folder::new();
    for (index, shard) in shards(&folder, SWEEP, 7).iter().enumerate() {
        assert!(shard["checked"].as_u64().unwrap().abs_diff(390_625 / 7) <= 7);
        assert_eq!(
            (&shard["exhaustive"], &shard["shard"]),
            (&json!(false), &json!(format!("{index}/7")))
        );
    }
    assert_eq!(
        essence(&folder.run("merge parts --json").exits(1).row()),
        in_one_piece()
    );
}

#[test]
fn only_the_merged_shards_of_a_right_algorithm_are_exhaustive() {
    let folder = Folder::new();
    let parts = shards(
        &folder,
        "audit margins fast --range n=1..3 --exhaustive --json",
        3,
    );
    assert!(parts.iter().all(|part| part["exhaustive"] == false));
    let merged = json!({"verdict": "passed", "exhaustive": true, "checked": 4 + 81 + 4096});
    folder
        .run("merge parts/2 parts/0 parts/1 --json")
        .exits(0)
        .reports(&[merged]);
}

#[test]
fn shards_that_stop_at_a_failure_still_find_the_smallest() {
    let folder = Folder::new();
    shards(
        &folder,
        "audit margins diagonal --range n=1..4 --exhaustive --json",
        3,
    );
    let found = json!({"exhaustive": false, "counterexample": {"input": "2\n1 2\n2 1\n", "smallest": true}});
    folder.run("merge parts --json").exits(1).reports(&[found]);
}

#[test]
fn random_audits_and_surveys_do_not_depend_on_their_shards() {
    for command in [
        "audit margins row-by-row --range n=2..5 --random 300 --keep-going --no-save --json",
        "survey margins row-by-row --range n=2..4 --random 1200 --seed 5 --json",
    ] {
        let folder = Folder::new();
        shards(&folder, command, 3);
        let [whole, merged] =
            [command, "merge parts --json"].map(|command| folder.run(command).exits(1).row());
        assert_eq!(essence(&merged), essence(&whole));
        assert_eq!(
            merged["sizes"][2]["failure_rate"],
            whole["sizes"][2]["failure_rate"]
        );
    }
}

#[test]
fn merge_names_each_shard_that_is_amiss() {
    let folder = Folder::new();
    shards(&folder, SMALL, 3);
    folder
        .run(&format!("{SMALL} --shard 2/3 --out seeded --seed 9"))
        .exits(1);
    folder
        .run(&format!("{SMALL} --shard 1/2 --out half"))
        .exits(1);
    folder
        .run(&format!("{SMALL} --shard 2/3 --out stopped --time 0s"))
        .exits(3);
    for (last, reason) in [
        ("", "shard 2/3 is missing"),
        (
            "parts/2 parts/1",
            "shard 1/3 is repeated, in parts/1 and in parts/1",
        ),
        (
            "seeded",
            "seeded is from another run: it differs in the seed (9 in it, 0 in parts/0)",
        ),
        (
            "half",
            "half is from another run: it differs in the number of shards",
        ),
        ("stopped", "shard 2/3 in stopped is unfinished"),
        (".gainsay", ".gainsay: No such file"),
    ] {
        folder
            .run(&format!("merge parts/0 parts/1 {last}"))
            .exits(2)
            .says(reason);
    }
}

#[test]
fn a_full_disk_loses_nothing() {
    let folder = Folder::new();
    let command = format!("{SWEEP} --out run");
    // Past the limit on a file's size, a write is cut short and the next one fails.
    for blocks in [7, 13, 19] {
        let mut shell = folder.command("sh", "-c");
        shell.arg(format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {command}"
        ));
        Run::of(shell.arg(BINARY))
            .exits(2)
            .says("run/journal")
            .says("the same command resumes");
        assert_eq!(folder.read("run/journal").len(), blocks * 512);
    }
    assert_eq!(
        essence(&folder.run(&command).exits(1).row()),
        in_one_piece()
    );
    assert_eq!(
        essence(&serde_json::from_str(&folder.read("run/report.json")).unwrap()),
        in_one_piece()
    );
}

/// Says "impossible" to everything, and first runs the script named after the number of its call.
/// Those signal the parent, so an orphan, whose parent is init, runs none.
const SCRIPTED: &str = "echo >> calls; step=step$(wc -l < calls)
[ $PPID -gt 1 ] && [ -f $step ] && . ./$step; echo -1\n";
const OF_SCRIPTED: &str = "audit margins --range n=2 --exhaustive --keep-going --jobs 1 --timeout 60s --json --out run -- sh program.sh";

#[test]
fn a_run_resumes_after_three_kills_and_an_interrupt_without_starting_over() {
    let folder = Folder::new();
    folder.write("program.sh", SCRIPTED);
    for call in [20, 40, 60] {
        folder.write(&format!("step{call}"), "kill -KILL $PPID; exit");
    }
    folder.write("step85", "kill -INT $PPID; sleep 30");
    for _ in 0..3 {
        assert_eq!(folder.run(OF_SCRIPTED).code, None);
    }
    folder.run(OF_SCRIPTED).says("the run is unfinished");
    let counts = json!({"checked": 81, "solvable": 15, "failures": 15, "exhaustive": true});
    folder.run(OF_SCRIPTED).exits(1).reports(&[counts]);
    assert!(folder.read("calls").len() < 140);
}

#[test]
fn a_program_that_dies_with_its_job_is_not_blamed() {
    let folder = Folder::new();
    // The 14th call is the last of the first piece.
    folder
        .write("program.sh", SCRIPTED)
        .write("step14", "kill -TERM $PPID $$");
    folder.run(OF_SCRIPTED).says("the run is unfinished");
    assert_eq!(
        folder.run(OF_SCRIPTED).exits(1).row()["kinds"],
        json!({"missed": 15})
    );
}

#[test]
fn a_second_writer_is_refused_while_the_first_is_at_work() {
    let folder = Folder::new();
    let second = format!(
        "{} {OF_SCRIPTED} 2> second",
        shlex::try_quote(BINARY).unwrap()
    );
    folder.write("program.sh", SCRIPTED).write("step20", second);
    folder
        .run(OF_SCRIPTED)
        .exits(1)
        .reports(&[json!({"checked": 81})]);
    assert!(
        folder
            .read("second")
            .contains("run: another run is writing to it")
    );

    folder.write("program.sh", "echo -1\n");
    folder
        .run(OF_SCRIPTED)
        .exits(2)
        .says("differs in the content of the candidate sh program.sh");
}

#[test]
fn another_command_is_refused_by_what_differs() {
    let folder = Folder::new();
    let command = format!("{SMALL} --out run");
    let first = folder.run(&command).exits(1).row();
    for (old, new, reason) in [
        ("n=3", "n=2", "the range (n=3..3 there, n=2..2 here)"),
        (
            "row-by-row",
            "diagonal",
            "the candidates (row-by-row there, diagonal here)",
        ),
        (
            "--exhaustive",
            "--random 5",
            "the coverage (--exhaustive there, --random 5 here)",
        ),
        ("--json", "--shard 0/2", "the shard (0/1 there, 0/2 here)"),
        ("--exhaustive", "", "add --exhaustive or --random N"),
        ("--out run", "--out .", "not a run folder"),
    ] {
        folder.run(&command.replace(old, new)).exits(2).says(reason);
    }
    assert_eq!(
        folder.run(&format!("{command} --jobs 1 --time 1h")).row(),
        first
    );

    let header = folder.read("run/run.json");
    folder.write(
        "run/run.json",
        header.replacen("\"format\": 2", "\"format\": 3", 1),
    );
    folder.run(&command).exits(2).says("its format is 3");
}

#[test]
fn merge_needs_neither_the_model_nor_the_rule() {
    let folder = Folder::new();
    let model = "1..9: n;\nvar 0..9: x;\nconstraint 2 * x = n;\nsolve satisfy;\n";
    folder
        .write("half.mzn", model)
        .write("guess.mzn", "var int: rule_x = n div 2;\n");
    let command = "survey half.mzn guess.mzn --json";
    shards(&folder, command, 2);
    folder.write("half.mzn", model.replace("2 *", "3 *"));
    let again = format!("{command} --shard 0/2 --out parts/0");
    folder
        .run(&again)
        .exits(2)
        .says("differs in the text of model.mzn");

    for name in ["half.mzn", "guess.mzn"] {
        std::fs::remove_file(folder.path().join(name)).unwrap();
    }
    let merged = json!({"checked": 9, "failures": 5, "counterexample": {"values": {"n": 1}, "smallest": true}});
    folder
        .run("merge parts --json --out all")
        .exits(1)
        .reports(&[merged]);
    let written = folder.path().join("all").read_dir().unwrap();
    let names = written
        .map(|entry| entry.unwrap().file_name())
        .sorted()
        .collect_vec();
    assert_eq!(
        names,
        ["report.csv", "report.html", "report.json", "report.txt"]
    );
}

#[test]
fn stored_run_folders_of_version_1_still_merge() {
    let mut merge = Folder::new().command(BINARY, "merge --json");
    let stored = in_checkout("tests/commands/runs/v1");
    let smallest = json!({"values": {"n": 2, "rows": [1, 2], "cols": [1, 2]}, "smallest": true});
    Run::of(merge.current_dir(stored).args(["0", "1"]))
        .exits(1)
        .reports(&[json!({"checked": 4177, "failures": 99, "counterexample": smallest})]);
}

/// With a run folder of version 1 whose journal holds the first two units.
fn unfinished(name: &str) -> Folder {
    let (folder, stored) = (
        Folder::new(),
        in_checkout("tests/commands/runs/v1-unfinished"),
    );
    for file in ["run.json", "journal"] {
        folder.write(
            &format!("run/{file}"),
            std::fs::read(stored.join(name).join(file)).unwrap(),
        );
    }
    folder
}

#[test]
fn an_unfinished_random_audit_of_version_1_is_kept_since_its_draws_differ() {
    let folder = unfinished("audit");
    let journal = folder.read("run/journal");
    let command = "audit margins row-by-row --range n=3..5 --random 300 --keep-going --out run";
    folder.refuses(command, "the folder is kept as it is");
    assert_eq!(folder.read("run/journal"), journal);
}

/// The counts are those of a whole run of version 1.
#[test]
fn unfinished_run_folders_of_version_1_resume_on_the_same_draws() {
    for (name, command, solvable, failures) in [
        (
            "survey",
            "survey makespan lpt --range n=6 --range machines=2 --range length=1..20 --random 1200",
            1200,
            406,
        ),
        (
            "mixed",
            "survey margins diagonal --range n=5 --random 200 --distribution mixed",
            113,
            57,
        ),
    ] {
        unfinished(name)
            .run(&format!("{command} --out run --json"))
            .exits(1)
            .reports(&[json!({"solvable": solvable, "failures": failures})]);
    }
}

#[test]
fn stored_run_folders_of_version_2_still_merge() {
    let mut merge = Folder::new().command(BINARY, "merge --json");
    let stored = in_checkout("tests/commands/runs/v2");
    let smallest = json!({"values": {"length": [2, 2, 2, 3, 3]}, "smallest": true});
    Run::of(merge.current_dir(stored).args(["0", "1"]))
        .exits(1)
        .reports(&[json!({"checked": 243, "failures": 10, "counterexample": smallest})]);
}
