//! The folder that `--certificate` names, when runs overlap or are killed.

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::folder::{BINARY, Folder};

const QUICK: &str = "prove snake columns --range n=1 --certificate c";

fn drafts(folder: &Folder) -> usize {
    let entries = fs::read_dir(folder.path().join("c")).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name());
    names
        .filter(|name| name.to_string_lossy().starts_with(".draft-"))
        .count()
}

/// A run that has its draft, and far too much to do.
fn start_long_run(folder: &Folder) -> Child {
    let line = "prove margins least-commitment --range n=9 --jobs 1 --time 10m --certificate c";
    let mut command = folder.command(BINARY, line);
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while drafts(folder) == 0 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

#[test]
fn a_second_run_is_refused_and_the_next_clears_up_after_a_killed_one() {
    let folder = Folder::new();
    let mut first = start_long_run(&folder);
    let second = folder.run(QUICK);
    first.kill().unwrap();
    first.wait().unwrap();
    second
        .exits(2)
        .says("another run is writing a certificate to c");
    assert_eq!(drafts(&folder), 1);
    folder.run(QUICK).exits(0);
    assert_eq!(drafts(&folder), 0);
    folder.run("verify c").exits(0);
}
