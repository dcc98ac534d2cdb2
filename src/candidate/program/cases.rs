//! One run of an outside program on some cases, and what it claims about each.

use std::time::Duration;

use itertools::Itertools;

use super::hints;
use super::invocation::Invocation;
use super::process::{self, Ending, Limits};
use crate::budget::Budget;
use crate::candidate::reply::{Kind, Reply};
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::problem::{Format, Problem};
use crate::source::Source;

/// More than recursion over the largest inputs of a contest takes.
const DEEP_STACK: u64 = 128 << 20;

/// What a run printed, and what that amounts to.
pub struct Transcript {
    pub output: String,
    pub stderr: String,
    /// The program's own time: its wall time, less its wait for a core.
    pub time: Duration,
    /// One per case, or none if the output can only be compared with another.
    /// When the run as a whole went wrong, just the fault.
    pub replies: Result<Vec<Reply>, (Kind, String)>,
}

/// `timeout` limits the program's own time, which is charged to the budget. `reading` is the work
/// for the formulas that its output is held to.
pub fn run_cases(
    problem: &Problem,
    format: &Format,
    program: &Invocation,
    cases: &[Vec<Field>],
    timeout: Duration,
    reading: Duration,
    budget: Budget,
) -> Result<Transcript> {
    let cases = cases.iter().map(Vec::as_slice).collect_vec();
    let input = problem.write_input(format, &cases)?;
    let limits = Limits::of_a_run(timeout);
    let run = process::run(program, input.as_bytes(), &limits, budget)?;
    let stderr = String::from_utf8_lossy(&run.stderr).into_owned();
    let output = Source::decode("output", run.stdout);
    let replies = match run.ending {
        Ending::Stopped => return Err(budget.error()),
        Ending::Exited(0) if format.compares_words() => Ok(Vec::new()),
        Ending::Exited(0) => {
            match problem.read_output(format, &cases, &output, budget.renewed().within(reading)) {
                Err(error) if error.is_limit() => Ok(Vec::new()),
                claims => (claims?.into_iter().map_ok(Reply::from).try_collect())
                    .map_err(|error: Error| (Kind::Malformed, error.to_string())),
            }
        }
        Ending::Exited(1) if hints::is_python_2(&stderr) => {
            return Err(hints::python_2_refusal(program, &stderr));
        }
        ending => Err((ending.kind(), describe(ending, run.stack_bytes, &limits))),
    };
    Ok(Transcript {
        output: output.text,
        stderr,
        time: run.time,
        replies,
    })
}

/// Names the limit that a run passed. With so large a stack, endless recursion meets the limit
/// on time or on memory before it crashes, so that is pointed out.
fn describe(ending: Ending, stack_bytes: Option<u64>, limits: &Limits) -> String {
    let hint = match stack_bytes > Some(DEEP_STACK) {
        true => format!(
            "; its stack had grown past {} MiB, as in endless recursion",
            DEEP_STACK >> 20
        ),
        false => String::new(),
    };
    format!("the program {}{hint}", ending.under(limits))
}
