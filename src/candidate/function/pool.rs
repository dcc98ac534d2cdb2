//! A function, and the workers that have imported it. `python/worker.py` is the other side.
//!
//! A worker goes back into the pool only after it has replied, so a hang costs that one worker.
//! The import is like a compilation: it is charged neither to a budget nor to a call.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::records::{Record, parse};
use super::translator::Translations;
use crate::budget::Budget;
use crate::candidate::program::{self, Ending, Invocation, Limits, Server};
use crate::error::{Error, Result};
use crate::lang::Model;
use crate::python;
use crate::source::Source;

const IMPORT_TIME: Duration = Duration::from_secs(120);

pub struct Function {
    /// As the user wrote them.
    pub file: String,
    pub name: String,
    /// The interpreter, and the files that the function is made of.
    pub(super) python: Invocation,
    /// What `Worker` in `worker.py` is made from.
    setting: String,
    pub(super) signature: Signature,
    idle: Mutex<Vec<Server>>,
    /// The file, as a certificate stores it.
    pub source: Source,
    pub translations: Translations,
}

#[derive(Default, Deserialize)]
pub(super) struct Signature {
    /// The inputs that it takes. So many of the first cannot be passed by name.
    pub parameters: Vec<String>,
    pub positional_only: usize,
    /// Each call gets a new object of its class.
    pub is_method: bool,
    /// The import starts threads, which a fork would lose. So each run imports the file anew.
    has_threads: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Loaded {
    Ready(Signature),
    Unfit(String),
    Raised(String),
}

/// What came of a request that a worker forked for.
pub(super) struct Forked {
    pub records: Vec<Record>,
    /// `None` if the work was finished.
    pub ending: Option<Ending>,
    pub prints: String,
    pub time: Duration,
}

impl Function {
    /// Imports the file, and checks that the function takes only the model's inputs.
    pub fn load(model: &Model, file: &str, name: &str, budget: Budget) -> Result<Self> {
        let mut python = program::build_module(Path::new(file), budget)?;
        python.args = ["-B", "-c", python::BOOT].map(Into::into).to_vec();
        let sets = model.inputs().iter().filter(|input| input.is_set);
        let setting = json!({
            "file": python.made_of[0].to_string_lossy(), "name": name,
            "inputs": model.inputs().iter().map(|input| &input.name).collect_vec(),
            "set_depths": Map::from_iter(sets.map(|set| (set.name.clone(), set.rank.into()))),
        });
        let mut function = Self {
            file: file.to_owned(),
            name: name.to_owned(),
            setting: format!("{setting}\n"),
            signature: Signature::default(),
            idle: Mutex::default(),
            source: Source::open(Path::new(file))?,
            translations: Translations::default(),
            python,
        };
        let mut worker = function.start(budget)?;
        function.signature = function.import(&mut worker, budget)?;
        if !function.signature.has_threads {
            function.release(worker);
        }
        Ok(function)
    }

    /// The result of `translate.translate(target, question)`, called in a fork of a worker.
    pub(super) fn ask(&self, question: &Value, budget: Budget) -> Result<Value> {
        let limits = Limits {
            output_bytes: 1 << 30,
            ..Limits::of_a_run(Duration::MAX)
        };
        let request = json!({"ask": question, "bytes": 0});
        let forked = self.fork(&request, "", &limits, budget)?;
        let answer = forked.records.into_iter().find_map(|record| match record {
            Record::Answer(answer) => Some(answer),
            _ => None,
        });
        answer.ok_or_else(|| match forked.ending {
            Some(Ending::Stopped) | None => budget.error(),
            Some(ending) => Error::undecided(format!("reading `{}`, Python {ending}", self.name)),
        })
    }

    /// Has a worker fork for a request. The fork's time is charged to the budget.
    pub(super) fn fork(
        &self,
        request: &Value,
        body: &str,
        limits: &Limits,
        budget: Budget,
    ) -> Result<Forked> {
        let mut worker = self.take(budget.renewed())?;
        let charge = |time| budget.charge(time);
        let served = worker.serve(&[&format!("{request}\n"), body], limits, budget, &charge);
        let served = served.map_err(|error| self.cannot_run(error))?;
        let records = parse(&served.records)?;
        let status =
            |reply: &Value| ExitStatus::from_raw(reply["status"].as_i64().unwrap_or(0) as _);
        let ending = match served.reply.as_ref().map(status) {
            _ if matches!(records.last(), Some(Record::Finished)) => None,
            // A batch system sends its signal to the workers as well as to us.
            _ if budget.is_interrupted() => Some(Ending::Stopped),
            Ok(status) => Some(Ending::of(status)),
            Err(ending) => Some(*ending),
        };
        let imported = records
            .iter()
            .rev()
            .take(2)
            .find_map(|record| match record {
                Record::Imported(modules) => Some(json!({"import": modules, "bytes": 0})),
                _ => None,
            });
        let mut prepare = |request| self.prepare(&mut worker, &request, budget.renewed());
        if served.reply.is_ok() && imported.is_none_or(|request| prepare(request).is_ok()) {
            self.release(worker);
        }
        Ok(Forked {
            prints: served.stderr,
            time: served.time,
            records,
            ending,
        })
    }

    fn release(&self, worker: Server) {
        (self.idle.lock().unwrap_or_else(PoisonError::into_inner)).push(worker);
    }

    fn take(&self, budget: Budget) -> Result<Server> {
        let idle = (self.idle.lock().unwrap_or_else(PoisonError::into_inner)).pop();
        if let Some(mut worker) = idle
            && worker.is_running()
        {
            return Ok(worker);
        }
        let mut worker = self.start(budget)?;
        if !self.signature.has_threads {
            self.import(&mut worker, budget)?;
        }
        Ok(worker)
    }

    fn start(&self, budget: Budget) -> Result<Server> {
        let worker = Server::start(&self.python, Limits::of_a_run(IMPORT_TIME).memory_bytes);
        let mut worker = worker.map_err(|error| self.cannot_run(error))?;
        let nothing = json!({"import": [], "bytes": 0});
        let greeting = format!("{}{}{nothing}", python::sources(), self.setting);
        self.prepare(&mut worker, &greeting, budget)?;
        Ok(worker)
    }

    fn import(&self, worker: &mut Server, budget: Budget) -> Result<Signature> {
        let mut reply = self.prepare(worker, &json!({"bytes": 0}), budget)?;
        let file = &self.file;
        match serde_json::from_value(reply["loaded"].take()) {
            Ok(Loaded::Ready(signature)) => Ok(signature),
            Ok(Loaded::Unfit(why)) => Err(Error::input(format!("{file}: {why}"))),
            Ok(Loaded::Raised(traceback)) => {
                let python = self.python.program.display();
                let error = Error::input(format!("{file} cannot be imported by {python}"));
                let error = error.note(traceback.trim_end());
                Err(match traceback.contains("ModuleNotFoundError") {
                    true => error.note("activate the virtual environment that has the module"),
                    false => error.note(
                        "code that is not to run on import goes under `if __name__ == \"__main__\":`",
                    ),
                })
            }
            Err(error) => Err(Error::contradiction(format!("a worker's reply: {error}"))),
        }
    }

    /// A request that the worker serves itself, and that may import.
    fn prepare(
        &self,
        worker: &mut Server,
        request: &dyn std::fmt::Display,
        budget: Budget,
    ) -> Result<Value> {
        let limits = Limits::of_a_run(IMPORT_TIME);
        let served = worker.serve(&[&format!("{request}\n")], &limits, budget, &|_| {});
        let served = served.map_err(|error| self.cannot_run(error))?;
        worker.settle();
        served.reply.map_err(|ending| match ending {
            Ending::Stopped => {
                Error::undecided(format!("{} while importing {}", budget.error(), self.file))
            }
            _ => {
                let (file, python) = (&self.file, self.python.program.display());
                Error::input(format!("{file} cannot be imported: {python} {ending}"))
                    .note(served.stderr.trim_end())
            }
        })
    }

    fn cannot_run(&self, error: std::io::Error) -> Error {
        let python = self.python.program.display();
        Error::input(format!("cannot run {python}: {error}"))
    }
}
