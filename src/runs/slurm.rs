//! Hands a run's shards to Slurm as a job array, with a merge job that waits for them.
//!
//! What can be refused is refused before any folder is made. The array's indices and the merge's
//! dependency are always ours, whatever the user passes on. The options and the output of
//! `sbatch` are as in sbatch(1).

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
        let options = Options::sort(self.options, self.shards)?;
        let sbatch =
            which::which("sbatch").map_err(|_| Error::input("--slurm needs sbatch on the PATH"))?;
        if !options.names_clusters {
            check_array_size(self.shards)?;
        }
        let failed = |error| Error::io(self.folder, error);
        check_log_path(&std::path::absolute(self.folder).map_err(failed)?)?;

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
        std::fs::create_dir_all(self.folder.join(LOGS)).map_err(failed)?;
        let folder = self.folder.canonicalize().map_err(failed)?;
        check_log_path(&folder)?;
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
        // Of two values for one option, sbatch takes the later.
        let mut array = vec![format!("--cpus-per-task={}", self.cpus)];
        array.extend(options.both.iter().chain(&options.array).cloned());
        array.push(format!("--array=0-{}{}", self.shards - 1, options.throttle));
        let array = submit_script(&sbatch, &folder, ["shard", "shard-%a"], &shard, &array)?;

        // After any ending, so that the merge names an unfinished shard and does not wait for ever.
        let mut after = options.both;
        after.push(format!("--dependency=afterany:{}", array.id));
        after.extend(array.cluster.map(|name| format!("--clusters={name}")));
        let merge = script(format!("merge {out} --out {out} {}", quote(self.merge)?));
        let merge = submit_script(&sbatch, &folder, ["merge", "merge"], &merge, &after);
        let array = array.id;
        let merge = merge.map_err(|error| {
            error.note(format!(
                "the shards were submitted as job {array}; when they end, run: gainsay merge {out}"
            ))
        })?;
        let merge = merge.id;
        Ok(Jobs { array, merge })
    }
}

/// The user's options for `sbatch`, by the job that each is for.
#[derive(Default)]
struct Options {
    both: Vec<String>,
    /// When to start: the merge follows the array in any case.
    array: Vec<String>,
    /// As in `%2`, from `--array`.
    throttle: String,
    names_clusters: bool,
}

impl Options {
    fn sort(typed: &[String], shards: u64) -> Result<Self> {
        let mut options = Self::default();
        let mut words = typed.iter();
        while let Some(word) = words.next() {
            // A value follows `=`, or a short option directly, or is the next word.
            let (name, attached) = match word.starts_with("--") {
                true => word.split_once('=').unwrap_or((word, "")),
                false => word.split_at_checked(2).unwrap_or((word, "")),
            };
            // A long option may be cut short; an ambiguous one is for sbatch to refuse.
            let is = |short: &str, long: &str, least: usize| {
                name == short || (name.len() >= least && long.starts_with(name))
            };
            let mut value = || match attached.is_empty() && !word.ends_with('=') {
                true => words.next().map_or("", String::as_str),
                false => attached,
            };
            if is("-a", "--array", 4) {
                let value = value();
                let (indices, throttle) = value.split_at(value.find('%').unwrap_or(value.len()));
                let all = format!("0-{}", shards - 1);
                if !(indices.is_empty() || indices == all || (shards, indices) == (1, "0")) {
                    return Err(Error::input(format!(
                        "--sbatch=--array={value}: with --slurm {shards} the array is {all}; \
                         to run at most K tasks at once, write --sbatch=--array=%K"
                    )));
                }
                options.throttle = throttle.to_owned();
            } else if is("-d", "--dependency", 5) {
                options.array.push(format!("--dependency={}", value()));
            } else if is("-H", "--hold", 4) {
                options.array.push(word.clone());
            } else if !is("-Q", "--quiet", 4) {
                // With --quiet, sbatch would not tell the job's id.
                options.names_clusters |= is("-M", "--clusters", 9);
                options.both.push(word.clone());
            }
        }
        Ok(options)
    }
}

/// Where `scontrol` cannot tell the limits, `sbatch` has the last word.
fn check_array_size(shards: u64) -> Result<()> {
    let mut scontrol = Command::new("scontrol");
    let shown = scontrol.args(["show", "config"]).stdin(Stdio::null());
    let shown = shown.output().map_or(Vec::new(), |output| output.stdout);
    let config = String::from_utf8_lossy(&shown);
    // The second is one of the SchedulerParameters.
    for name in ["MaxArraySize", "max_array_tasks"] {
        let mut words = config
            .split([' ', '=', ',', '\n'])
            .filter(|word| !word.is_empty());
        let most = words.find(|&word| word == name).and(words.next());
        if let Some(most) = most.and_then(|most| most.parse::<u64>().ok())
            && shards > most
        {
            return Err(Error::input(format!(
                "--slurm {shards}: a job array on this cluster has at most {most} tasks ({name})"
            )));
        }
    }
    Ok(())
}

/// Slurm drops backslashes from a log's path, with no way to keep them.
fn check_log_path(folder: &Path) -> Result<()> {
    let folder = folder.display().to_string();
    match folder.contains('\\') {
        true => Err(Error::input(format!(
            "{folder}: Slurm cannot write logs to a path with a backslash"
        ))),
        false => Ok(()),
    }
}

struct Submitted {
    id: String,
    /// Told only when there was a choice of clusters.
    cluster: Option<String>,
}

impl Submitted {
    /// From the last line that has the form `ID` or `ID;CLUSTER`: a site may print a banner.
    fn find(printed: &str) -> Option<Self> {
        printed.lines().rev().find_map(|line| {
            let (id, cluster) = line.trim().split_once(';').unwrap_or((line.trim(), ""));
            let is_job = id.parse::<u64>().is_ok() && !cluster.contains(' ');
            is_job.then(|| Self {
                id: id.to_owned(),
                cluster: (!cluster.is_empty()).then(|| cluster.to_owned()),
            })
        })
    }
}

fn submit_script(
    sbatch: &Path,
    folder: &Path,
    [name, log]: [&str; 2],
    script: &str,
    options: &[String],
) -> Result<Submitted> {
    let path = folder.join(format!("{name}.sbatch"));
    write_whole(&path, script.as_bytes())?;
    // In a log's path Slurm expands `%`.
    let logs = folder.join(LOGS).display().to_string().replace('%', "%%");
    let output = Command::new(sbatch)
        .args(["--parsable", "--requeue", "--open-mode=append"])
        .arg(format!("--job-name=gainsay-{name}"))
        .arg(format!("--output={logs}/{log}.log"))
        .args(options)
        .arg(&path)
        // It would make an array of the merge too.
        .env_remove("SBATCH_ARRAY_INX")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Error::io(sbatch, error))?;
    let [printed, reason] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let (path, reason) = (path.display(), reason.trim());
    if !output.status.success() {
        return Err(Error::input(format!(
            "sbatch did not take {path}: {reason}"
        )));
    }
    Submitted::find(&printed).ok_or_else(|| {
        Error::input(format!(
            "sbatch gave no job id for {path}; squeue shows whether it took it"
        ))
        .note(format!("{printed}{reason}").trim())
    })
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
