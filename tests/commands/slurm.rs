//! `--slurm`, against the real cluster that `.ci/slurm` starts, and against scripts in its place.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::folder::{BINARY, Folder, Run};
use crate::long_runs::{SWEEP, essence, in_one_piece};

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("gave up waiting until {what}");
}

fn slurm(folder: &Folder, program: &str, arguments: &str) -> String {
    Run::of(&mut folder.command(program, arguments))
        .exits(0)
        .stdout
        .clone()
}

/// These tests are for a throwaway cluster, never for one that the machine happens to belong to.
fn folder_on_the_test_cluster() -> Folder {
    let path = std::env::var("SLURM_CONF").expect("run this test under .ci/slurm");
    assert!(
        std::fs::read_to_string(path)
            .unwrap()
            .contains("ClusterName=gainsay")
    );
    Folder::new()
}

fn merged(folder: &Folder, jobs: &Value) -> Value {
    let [job, out] = ["merge_job", "out"].map(|key| jobs[key].as_str().unwrap());
    let query = format!("--noheader --jobs {job}");
    wait_until("the merge ends", || {
        slurm(folder, "squeue", &query).is_empty()
    });
    let log = folder.read(&format!("{out}/logs/merge.log"));
    assert!(log.contains("margins"), "{log}");
    serde_json::from_str(&folder.read(&format!("{out}/report.json"))).unwrap()
}

#[test]
#[ignore = "needs Slurm; run it under .ci/slurm"]
fn a_job_array_gives_what_one_piece_gives() {
    let folder = folder_on_the_test_cluster();
    let command = format!(
        "{SWEEP} --assume 'n > 0' --slurm 7 --sbatch=--time=10 --sbatch=--array=0-6%2 --sbatch=--dependency=singleton --out \"it's 100%a $HOME\""
    );
    let jobs = folder.run(&command).exits(0).row();
    assert_eq!(essence(&merged(&folder, &jobs)), in_one_piece());
    folder
        .run(
            &command
                .replace("--slurm 7", "--slurm 3")
                .replace("0-6", "0-2"),
        )
        .exits(2)
        .says("the shard (0/7 there, 0/3 here)");
    folder.refuses(
        &format!("{SWEEP} --slurm 1002 --out big"),
        "at most 1001 tasks",
    );
    assert!(!folder.path().join("big").exists());
}

#[test]
#[ignore = "needs Slurm; run it under .ci/slurm"]
fn a_requeued_task_resumes() {
    let folder = folder_on_the_test_cluster();
    let program = "echo >> calls; [ $(wc -l < calls) = 60 ] && touch stuck && sleep 600; echo -1\n";
    folder.write("program.sh", program);
    let command = "survey margins --range n=2 --timeout 10m --json --slurm 1 --out run --html page.html -- sh program.sh";
    let jobs = folder.run(command).exits(0).row();
    wait_until("the task is stuck", || folder.path().join("stuck").exists());
    let task = format!("{}_0", jobs["array_job"].as_str().unwrap());
    slurm(&folder, "scontrol", &format!("requeue {task}"));
    // Slurm would hold the task back for two minutes, and refuses it within the same second.
    let state = format!("--noheader --format %T --jobs {task}");
    wait_until("the task is pending", || {
        slurm(&folder, "squeue", &state).trim() == "PENDING"
    });
    slurm(
        &folder,
        "scontrol",
        &format!("update JobId={task} StartTime=now+3"),
    );

    let row = merged(&folder, &jobs);
    assert_eq!(
        json!([row["checked"], row["failures"], row["exhaustive"]]),
        json!([81, 15, true])
    );
    assert!(folder.read("calls").len() < 110);
    assert!(folder.read("page.html").contains("<svg"));
}

#[test]
fn without_sbatch_the_message_says_so() {
    let folder = Folder::new();
    let mut command = folder.command(BINARY, &format!("{SWEEP} --slurm 2 --out run"));
    Run::of(command.env("PATH", folder.path()))
        .exits(2)
        .says("--slurm needs sbatch on the PATH");
}

/// Submits to a site that prints a banner, allows 8 tasks, and writes down each call of sbatch.
fn submit_to_a_mock(flags: &str) -> (Folder, Run) {
    let folder = Folder::new();
    for (name, script) in [
        (
            "sbatch",
            "echo \"$*\" >> calls; printf 'Welcome!\\n2026\\n41;west\\nBye\\n'",
        ),
        (
            "scontrol",
            "printf 'MaxArraySize            = 8\\nMaxJobCount = 3\\n'",
        ),
    ] {
        folder.write(name, format!("#!/bin/sh\n{script}\n"));
        let executable = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(folder.path().join(name), executable).unwrap();
    }
    let mut command = folder.command(BINARY, &format!("{SWEEP} --out run {flags}"));
    let run = Run::of(command.env("PATH", folder.path()));
    (folder, run)
}

#[test]
fn the_users_array_and_dependency_do_not_reach_the_merge() {
    for options in [
        "--sbatch=--array=0-7%2 --sbatch=--dependency=afterok:5",
        "--sbatch=-a%2 --sbatch=-d --sbatch=afterok:5 --sbatch=-Q",
        "--sbatch=--arr --sbatch=%2 --sbatch=--depend=afterok:5",
    ] {
        let (folder, run) = submit_to_a_mock(&format!("--slurm 8 --sbatch=--mem=1G {options}"));
        run.exits(0).reports(&[json!({"array_job": "41"})]);
        let calls = folder.read("calls");
        let options = calls.lines().map(|call| {
            let after_the_log = call.split_once(".log ").unwrap().1;
            after_the_log.split_once(" /").unwrap().0
        });
        assert_eq!(
            options.collect::<Vec<_>>(),
            [
                "--cpus-per-task=1 --mem=1G --dependency=afterok:5 --array=0-7%2",
                "--mem=1G --dependency=afterany:41 --clusters=west"
            ]
        );
    }
}

#[test]
fn an_array_that_cannot_run_is_refused_before_any_folder_is_made() {
    for (flags, reason) in [
        ("--slurm 9", "at most 8 tasks (MaxArraySize)"),
        ("--slurm 8 --sbatch=--array=0-3", "the array is 0-7"),
    ] {
        let (folder, run) = submit_to_a_mock(flags);
        run.exits(2).says(reason);
        assert!(!folder.path().join("run").exists());
    }
}
