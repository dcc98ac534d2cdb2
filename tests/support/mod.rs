//! Runs the binary in a scratch folder.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Scratch(TempDir);

#[derive(Debug)]
pub struct Run {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// `$MODELS` stands for the folder of the tests' own problems.
    pub fn run(&self, line: &str) -> Run {
        let models = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/certificates/models");
        let words = shlex::split(line).unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_gainsay"))
            .args(words.iter().map(|word| word.replace("$MODELS", models)))
            .current_dir(self.0.path())
            .output()
            .unwrap();
        Run {
            exit: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The one object that the command prints, once it is seen to end with this code.
    #[track_caller]
    pub fn json(&self, line: &str, exit: i32) -> Value {
        let run = self.run(&format!("--json {line}"));
        assert_eq!(run.exit, exit, "{line}\n{}{}", run.stdout, run.stderr);
        serde_json::from_str(&run.stdout).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, reason: &str) {
        let run = self.run(line);
        assert!(run.exit == 2 && run.stderr.contains(reason), "{run:?}");
    }
}
