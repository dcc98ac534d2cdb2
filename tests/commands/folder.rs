//! A temporary folder to run the binary in, and assertions on how a run ended.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_gainsay");

/// A file of the repository.
pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs in a folder of its own.
pub fn gainsay(arguments: &str) -> Run {
    Folder::new().run(arguments)
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// The arguments are split as a shell would. `$MODELS` is the folder of the tests' own problems.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        let models = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/certificates/models");
        let words = shlex::split(arguments).unwrap();
        command.args(words.iter().map(|word| word.replace("$MODELS", models)));
        command.current_dir(self.path()).stdin(Stdio::null());
        // Builds are cached beside cargo's own, and not in the home folder of whoever tests.
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(BINARY, arguments))
    }

    /// The one object that the command prints, once it is seen to end with this code.
    #[track_caller]
    pub fn json(&self, arguments: &str, code: i32) -> Value {
        self.run(&format!("--json {arguments}")).exits(code).row()
    }

    #[track_caller]
    pub fn refuses(&self, arguments: &str, reason: &str) {
        let run = self.run(arguments);
        run.exits(2).require(run.stderr.contains(reason), reason);
    }

    /// Runs with this standard input.
    pub fn feed(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let file = fs::File::open(self.write("stdin", input).path().join("stdin")).unwrap();
        Run::of(self.command(BINARY, arguments).stdin(file))
    }
}

#[derive(Debug)]
pub struct Run {
    command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Self::ended(command, &output)
    }

    pub fn ended(command: &Command, output: &Output) -> Self {
        Self {
            command: format!("{command:?}"),
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout.clone()).unwrap(),
            stderr: String::from_utf8(output.stderr.clone()).unwrap(),
        }
    }

    #[track_caller]
    fn require(&self, holds: bool, expected: &str) -> &Self {
        let Self {
            command,
            code,
            stdout,
            stderr,
        } = self;
        assert!(
            holds,
            "expected {expected} from {command}\nexit code {code:?}\n{stdout}{stderr}"
        );
        self
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        self.require(self.code == Some(code), &format!("exit code {code}"))
    }

    /// On either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        self.require(
            self.stdout.contains(text) || self.stderr.contains(text),
            &format!("{text:?}"),
        )
    }

    /// Success, with exactly this output.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        self.exits(0)
            .require(self.stdout == text, &format!("exactly {text:?}"))
    }

    /// Each line of a run with `--json`.
    pub fn rows(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The only line of a run with `--json`.
    #[track_caller]
    pub fn row(&self) -> Value {
        self.require(self.stdout.lines().count() == 1, "one line")
            .rows()
            .remove(0)
    }

    /// The lines match these, which may leave out keys at any depth.
    #[track_caller]
    pub fn reports(&self, rows: &[Value]) -> &Self {
        let own = self.rows();
        let agree =
            own.len() == rows.len() && own.iter().zip(rows).all(|(own, row)| includes(own, row));
        self.require(agree, &Value::from(rows).to_string())
    }
}

fn includes(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(keys) => keys.iter().all(|(key, value)| includes(&whole[key], value)),
        _ => whole == part,
    }
}
