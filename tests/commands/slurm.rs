//! `--slurm`, against the real cluster that `.ci/slurm` starts.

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
    let command =
        format!("{SWEEP} --assume 'n > 0' --slurm 7 --sbatch=--time=10 --out \"it's 100%a $HOME\"");
    let jobs = folder.run(&command).exits(0).row();
    assert_eq!(essence(&merged(&folder, &jobs)), in_one_piece());
    folder
        .run(&command.replace("--slurm 7", "--slurm 3"))
        .exits(2)
        .says("the shard (0/7 there, 0/3 here)");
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
