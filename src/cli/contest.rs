//! `gainsay check --as`: the calls and the exit codes that contest systems expect.

use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use super::flags;
use super::output::{Exit, complain, warn};
use crate::audit::{Finding, Settings, check};
use crate::budget::Budget;
use crate::candidate::Kind;
use crate::error::{Cause, Error, Result};
use crate::problem::Problem;
use crate::source::Source;
use crate::space::Scope;

/// testlib's exit codes 2 and 3.
const MALFORMED: Exit = Exit::BadInput;
const JURY_FAULT: Exit = Exit::Undecided;
const MAX_INPUT_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Role {
    /// A testlib checker: INPUT OUTPUT ANSWER
    Testlib,
    /// A Kattis output validator: INPUT ANSWER FEEDBACK_DIR < OUTPUT
    Kattis,
    /// A Kattis input validator: < INPUT
    KattisInput,
}

pub fn run(
    role: Role,
    problem: &str,
    files: &[&Path],
    ranges: &[String],
    settings: &Settings,
) -> Result<Exit> {
    let open = || Problem::open(problem, &[]);
    let usage = |text: &str| Error::input(format!("this role takes {text}"));
    match (role, files) {
        (Role::Testlib, &[input, output, answer]) => {
            let ended =
                open().and_then(|problem| testlib(&problem, [input, output, answer], settings));
            Ok(ended.unwrap_or_else(|error| {
                complain(&error);
                JURY_FAULT
            }))
        }
        (Role::Testlib, _) => {
            complain(&usage("INPUT OUTPUT ANSWER"));
            Ok(JURY_FAULT)
        }
        (Role::Kattis, &[input, _, feedback]) => {
            let fault = judge(&open()?, &Source::open(input)?, &Source::stdin()?, settings)?;
            let path = feedback.join("judgemessage.txt");
            let message = fault.as_ref().map_or("right", |fault| &fault.1);
            std::fs::write(&path, format!("{message}\n"))
                .map_err(|error| Error::io(&path, error))?;
            Ok(if fault.is_some() {
                Exit::Rejected
            } else {
                Exit::Accepted
            })
        }
        (Role::Kattis, _) => Err(usage(
            "INPUT ANSWER FEEDBACK_DIR, and the output on standard input",
        )),
        (Role::KattisInput, []) => match validate(&Scope::new(&open()?, ranges)?, settings) {
            Ok(()) => Ok(Exit::Accepted),
            Err(error) if error.cause() == Cause::Input => {
                complain(&error);
                Ok(Exit::Rejected)
            }
            Err(error) => Err(error),
        },
        (Role::KattisInput, _) => Err(usage("no file, and the input on standard input")),
    }
}

/// How and why the output is wrong, if it is.
fn judge(
    problem: &Problem,
    input: &Source,
    output: &Source,
    settings: &Settings,
) -> Result<Option<(Kind, String)>> {
    let mut settings = settings.clone();
    let (cases, format) = flags::cases_in_time(problem, input, &mut settings)?;
    settings.format = Some(format.name.clone());
    match check(problem, &cases, output, &settings)? {
        Finding::Right => Ok(None),
        Finding::Wrong {
            case, kind, reason, ..
        } => Ok(Some((
            kind,
            format!("case {case} ({}): {reason}", kind.name()),
        ))),
        Finding::Undecided(why) => Err(Error::undecided(why)),
    }
}

fn testlib(
    problem: &Problem,
    [input, output, answer]: [&Path; 3],
    settings: &Settings,
) -> Result<Exit> {
    let input = flags::read(Some(input))?;
    if let Some((_, why)) = judge(problem, &input, &Source::open(answer)?, settings)? {
        warn(format_args!("FAIL the jury's answer is wrong in {why}"));
        return Ok(JURY_FAULT);
    }
    let (message, exit) = match judge(problem, &input, &flags::read(Some(output))?, settings)? {
        None => ("ok".to_owned(), Exit::Success),
        Some((Kind::Malformed, why)) => (format!("wrong output format {why}"), MALFORMED),
        Some((_, why)) => (format!("wrong answer {why}"), Exit::Failed),
    };
    warn(message);
    Ok(exit)
}

/// Contestants' programs may rely on every byte, so a test must be just as Gainsay prints it.
fn validate(scope: &Scope, settings: &Settings) -> Result<()> {
    let (problem, mut bytes) = (scope.problem, Vec::new());
    let read = std::io::stdin()
        .take(MAX_INPUT_BYTES)
        .read_to_end(&mut bytes);
    read.map_err(|error| Error::io(Path::new("<stdin>"), error))?;
    let source = Source::decode("<stdin>", bytes.clone());
    let format = problem.format(settings.format.as_deref())?;
    let (cases, _) = problem.read_input(&source, Some(&format.name), Budget::ambient())?;
    let most = format.cases.unwrap_or(1);
    if !(1..=most).contains(&cases.len()) {
        return Err(source.error_at(0, format_args!("the number of cases must be in 1..{most}")));
    }
    for (number, case) in (1..).zip(&cases) {
        if scope.locate(case)?.is_none() {
            let ranges = crate::report::audit::scope(&scope.statement);
            return Err(Error::input(format!(
                "<stdin>: case {number} is outside {ranges}"
            )));
        }
    }
    let printed = problem.write_input(format, &cases.iter().map(Vec::as_slice).collect_vec())?;
    if printed.as_bytes() != bytes {
        let same = printed
            .bytes()
            .zip(&bytes)
            .take_while(|(a, b)| a == *b)
            .count();
        return Err(source.error_at(
            same,
            "the spacing, the spelling or the line ends differ from the format's own",
        ));
    }
    Ok(())
}
