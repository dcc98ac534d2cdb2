//! Hands a run's shards to Slurm as a job array, with a merge job that waits for them.

use std::path::Path;
use std::process::{Command, Stdio};

use super::folder::{Folder, Header, SHARD_PREFIX, is_run, write_whole};
use super::shard::Shard;
use crate::error::{Error, Result};

const LOGS: &str = "logs";
/// Finding a counterexample is a job well done.
const EPILOGUE: &str = "status=$?\n[ \"$status\" -le 1 ] || exit \"$status\"\n";

pub struct Submission<'a> {
    /// It must be visible to every node, as must this program and the current folder.
    pub folder: &'a Path,
    pub shards: u64,
    /// The subcommand and its arguments, without `--out`, `--shard` and `--jobs`.
    pub command: &'a [String],
    /// Further arguments to `merge`.
    pub merge: &'a [String],
    pub cpus: usize,
    /// Further arguments to `sbatch`.
    pub options: &'a [String],
}

pub struct Jobs {
    pub array: String,
    pub merge: String,
}

impl Submission<'_> {
    pub fn submit(&self, header: &Header) -> Result<Jobs> {
        if is_run(self.folder) {
            let folder = self.folder.display();
            return Err(Error::input(format!(
                "{folder}: it holds a run that was not split for Slurm"
            )));
        }
        // Another run's folder is refused now, and a file edited during the wait is refused later.
        for index in 0..self.shards {
            let shard = Shard {
                index,
                count: self.shards,
            };
            let path = self.folder.join(format!("{SHARD_PREFIX}{index}"));
            Folder::open(
                &path,
                &Header {
                    shard,
                    ..header.clone()
                },
            )?;
        }
        let failed = |error| Error::io(self.folder, error);
        std::fs::create_dir_all(self.folder.join(LOGS)).map_err(failed)?;
        let folder = self.folder.canonicalize().map_err(failed)?;
        let program = std::env::current_exe().map_err(failed)?;
        let current = std::env::current_dir().map_err(failed)?;
        let [out, program, current] = [&folder, &program, &current].map(|path| quote_path(path));
        let (out, program, current) = (out?, program?, current?);
        let script = |arguments: String| {
            format!("#!/bin/sh\ncd {current} || exit 2\n{program} {arguments}\n{EPILOGUE}")
        };

        let (subcommand, rest) = self.command.split_at(1);
        let shard = script(format!(
            "{} --out {out}/{SHARD_PREFIX}\"$SLURM_ARRAY_TASK_ID\" \
             --shard \"$SLURM_ARRAY_TASK_ID\"/{} --jobs \"${{SLURM_CPUS_PER_TASK:-1}}\" {}",
            quote(subcommand)?,
            self.shards,
            quote(rest)?
        ));
        let array = [
            format!("--array=0-{}", self.shards - 1),
            format!("--cpus-per-task={}", self.cpus),
        ];
        let array = self.sbatch(&folder, "shard", "shard-%a", &shard, &array)?;

        // After any ending, so that the merge names an unfinished shard and does not wait for ever.
        let dependency = [format!("--dependency=afterany:{array}")];
        let merge = script(format!("merge {out} --out {out} {}", quote(self.merge)?));
        let merge = self.sbatch(&folder, "merge", "merge", &merge, &dependency);
        let merge = merge.map_err(|error| {
            error.note(format!(
                "the shards were submitted as job {array}; when they end, run: gainsay merge {out}"
            ))
        })?;
        Ok(Jobs { array, merge })
    }

    /// Submits a script, and gives its job's id.
    fn sbatch(
        &self,
        folder: &Path,
        name: &str,
        log: &str,
        script: &str,
        options: &[String],
    ) -> Result<String> {
        let path = folder.join(format!("{name}.sbatch"));
        write_whole(&path, script.as_bytes())?;
        // In a log's path Slurm expands `%`, and drops backslashes with no way to keep them.
        let logs = folder.join(LOGS).display().to_string().replace('%', "%%");
        if logs.contains('\\') {
            let folder = folder.display();
            return Err(Error::input(format!(
                "{folder}: Slurm cannot write logs to a path with a backslash"
            )));
        }
        let output = Command::new("sbatch")
            .args(["--parsable", "--requeue", "--open-mode=append"])
            .arg(format!("--job-name=gainsay-{name}"))
            .arg(format!("--output={logs}/{log}.log"))
            .args(options)
            .args(self.options)
            .arg(&path)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| Error::input(format!("--slurm needs sbatch on the PATH: {error}")))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let id = printed.trim().split(';').next().unwrap_or_default();
        if !output.status.success() || id.parse::<u64>().is_err() {
            let reason = String::from_utf8_lossy(&output.stderr);
            return Err(Error::input(format!(
                "sbatch did not take {}: {}",
                path.display(),
                reason.trim()
            )));
        }
        Ok(id.to_owned())
    }
}

/// The words as a shell reads them back.
pub fn quote(words: &[String]) -> Result<String> {
    shlex::try_join(words.iter().map(String::as_str))
        .map_err(|error| Error::input(format!("the command cannot be quoted: {error}")))
}

fn quote_path(path: &Path) -> Result<String> {
    let text = path.to_str();
    let text = text.ok_or_else(|| Error::input(format!("{}: not UTF-8", path.display())))?;
    quote(&[text.to_owned()])
}
