//! What a command leaves behind: its text, its progress bar and its exit code.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::error::{Cause, Error, Result};
use crate::pipeline::Verdict;
use crate::report::text::{harmless, number};
use crate::settings::{Coverage, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    BadInput = 2,
    Undecided = 3,
    Contradiction = 4,
    /// What a Kattis validator says.
    Accepted = 42,
    Rejected = 43,
}

impl Exit {
    /// The exit code for several results.
    pub fn gravest(exits: impl IntoIterator<Item = Self>) -> Self {
        let order = [
            Self::Success,
            Self::Undecided,
            Self::Failed,
            Self::BadInput,
            Self::Contradiction,
        ];
        exits
            .into_iter()
            .max_by_key(|exit| order.iter().position(|other| other == exit))
            .unwrap_or(Self::Success)
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Success,
            Verdict::Failed => Self::Failed,
            Verdict::Undecided => Self::Undecided,
        }
    }
}

/// Shows an error, and gives its exit code.
pub fn complain(error: &Error) -> Exit {
    let (label, exit) = match error.cause() {
        Cause::Input => ("error", Exit::BadInput),
        Cause::Undecided => ("undecided", Exit::Undecided),
        Cause::Contradiction => (
            "Gainsay contradicts itself, which is a bug",
            Exit::Contradiction,
        ),
    };
    warn(format_args!("{label}: {error}"));
    exit
}

/// With `json`, a limit that ends the work early still leaves its line.
pub fn report_limit<T>(result: Result<T>, problem: &str, json: bool) -> Result<T> {
    if let Err(error) = &result
        && json
        && error.cause() == Cause::Undecided
    {
        let reason = error.to_string();
        print_json(&json!({"problem": problem, "verdict": "undecided", "reason": reason}))?;
    }
    result
}

pub fn warn(text: impl Display) {
    // There is nowhere left to report a failure to.
    drop(writeln!(io::stderr(), "{}", harmless(&text.to_string())));
}

pub fn print(text: &str) -> Result<()> {
    stream(|out| out.write_all(text.as_bytes()))
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(&format!("{value}\n"))
}

/// A reader that has seen enough, as `head` has, is no error.
pub fn stream(
    write: impl FnOnce(&mut io::BufWriter<io::StdoutLock>) -> io::Result<()>,
) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::input(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Does `work` under a progress bar, if the standard error is a terminal.
pub fn with_progress<T>(label: &str, settings: &Settings, work: impl FnOnce(&Settings) -> T) -> T {
    const STEPS: u64 = 1000;
    if !io::stderr().is_terminal() {
        return work(settings);
    }
    let style = ProgressStyle::with_template("{prefix} {bar:30} {elapsed} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(STEPS)
        .with_style(style)
        .with_prefix(harmless(label));
    bar.enable_steady_tick(Duration::from_millis(250));
    let (shown, budget) = (
        bar.clone(),
        settings
            .budget
            .remaining()
            .or((settings.coverage == Coverage::Default).then(|| settings.work())),
    );
    let progress = move |checked: u64, share: Option<f64>| {
        let share = share
            .or(budget.map(|budget| shown.elapsed().div_duration_f64(budget)))
            .unwrap_or(0.0);
        shown.set_position((share * STEPS as f64) as u64);
        shown.set_message(format!("{} instances", number(checked)));
    };
    let result = work(&Settings {
        progress: Some(Arc::new(progress)),
        ..settings.clone()
    });
    bar.finish_and_clear();
    result
}

#[cfg(test)]
mod tests {
    use super::Exit::{self, *};

    #[test]
    fn the_gravest_result_gives_the_exit_code() {
        let order = [Contradiction, BadInput, Failed, Undecided, Success];
        (0..order.len()).for_each(|start| {
            assert_eq!(Exit::gravest(order[start..].iter().copied()), order[start])
        });
    }
}
