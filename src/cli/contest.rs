//! `gainsay check --as`: the calls and the exit codes that contest systems expect.
//!
//! Only a fault in the output may end with a code that blames the contestant. The calls are those
//! of `registerTestlibCmd` in testlib.h, and of the Kattis problem package format.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use itertools::Itertools;

use super::flags;
use super::output::{Exit, complain, warn};
use crate::audit::{Finding, check};
use crate::candidate::{Candidate, Kind, Recorded, Setup};
use crate::error::{Cause, Error, Result};
use crate::judge::Reference;
use crate::problem::Problem;
use crate::report::text::harmless;
use crate::settings::Settings;
use crate::source::Source;
use crate::space::Scope;

const MAX_INPUT_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Role {
    /// A testlib checker: INPUT OUTPUT ANSWER, then perhaps REPORT and -appes
    Testlib,
    /// A Kattis output validator: INPUT ANSWER FEEDBACK_DIR, then any flags, < OUTPUT
    Kattis,
    /// A Kattis input validator: < INPUT
    KattisInput,
}

/// What contest systems pass beside the three paths.
#[derive(clap::Args)]
pub struct Extras {
    /// For testlib: a report file and -appes. For kattis: the validator's flags, which are ignored
    #[arg(requires = "role", allow_hyphen_values = true, value_name = "MORE")]
    rest: Vec<OsString>,
    /// Take ANSWER as the reference's. That is implied where the problem has a reference or no answers
    #[arg(long, requires = "role")]
    trust_answer: bool,
    // The model judges all groups of tests alike.
    #[arg(long, requires = "role", hide = true, allow_hyphen_values = true)]
    testset: Option<OsString>,
    #[arg(long, requires = "role", hide = true, allow_hyphen_values = true)]
    group: Option<OsString>,
}

impl Extras {
    fn trusts(&self, problem: &Problem) -> bool {
        let has_only_inputs = problem
            .format(None)
            .is_ok_and(|format| format.compares_words());
        self.trust_answer || has_only_inputs || problem.reference().is_some()
    }
}

/// Shows clap's message. Its usual exit code, 2, would tell testlib's caller that the contestant
/// is at fault.
pub fn exit_after(misuse: &clap::Error) -> ExitCode {
    let words = std::env::args_os().collect_vec();
    let is_testlib = words.iter().any(|word| word == "--as=testlib")
        || words.windows(2).any(|pair| pair == ["--as", "testlib"]);
    if !is_testlib || !misuse.use_stderr() {
        misuse.exit();
    }
    ExitCode::from(Outcome::Fail.announce(&misuse.to_string()) as u8)
}

pub fn run(
    role: Role,
    problem: &str,
    files: &[&Path],
    extras: &Extras,
    ranges: &[String],
    settings: &Settings,
) -> Result<Exit> {
    let open = || Problem::open(problem, &[]);
    let usage = |text: &str| Error::input(format!("this role takes {text}"));
    match (role, files) {
        (Role::Testlib, _) => Ok(testlib(problem, files, extras, settings)),
        (Role::Kattis, &[input, answer, feedback]) => {
            let problem = open()?;
            let answer = extras
                .trusts(&problem)
                .then(|| Source::open(answer))
                .transpose()?;
            let fault = judge(
                &problem,
                &Source::open(input)?,
                &Source::stdin()?,
                answer.as_ref(),
                settings,
            )?;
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
    trusted: Option<&Source>,
    settings: &Settings,
) -> Result<Option<(Kind, String)>> {
    let mut settings = settings.clone();
    let (cases, format) = problem.read_input(input, settings.format.as_deref(), settings.budget)?;
    settings.format = Some(format.name.clone());
    let setup = Setup::new(problem, &settings)?;
    let recorded = trusted
        .map(|answer| Recorded::read(setup, &cases, answer))
        .transpose()?;
    let reference = recorded.map(|answer| Reference::new(Candidate::new("answer", answer)));
    match check(setup, &cases, output, reference.as_ref())? {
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

/// What a testlib checker can say.
#[derive(Clone, Copy)]
enum Outcome {
    Accepted,
    WrongAnswer,
    PresentationError,
    /// The jury's fault, or the caller's, or ours; never the contestant's.
    Fail,
}

impl Outcome {
    /// Its exit code, its words on the standard error, and its name in an XML report.
    fn forms(self) -> (Exit, &'static str, &'static str) {
        match self {
            Self::Accepted => (Exit::Success, "ok", "accepted"),
            Self::WrongAnswer => (Exit::Failed, "wrong answer", "wrong-answer"),
            Self::PresentationError => {
                (Exit::BadInput, "wrong output format", "presentation-error")
            }
            Self::Fail => (Exit::Undecided, "FAIL", "fail"),
        }
    }

    fn announce(self, message: &str) -> Exit {
        let (exit, words, _) = self.forms();
        warn(format!("{words} {message}").trim_end());
        exit
    }

    /// testlib declares this encoding, in which ASCII is itself.
    fn xml(self, message: &str) -> String {
        let escape = |c: char| match c {
            '&' | '<' | '>' | '"' | '\u{7f}'.. => format!("&#{};", u32::from(c)),
            _ => c.to_string(),
        };
        let text: String = harmless(message).chars().map(escape).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"windows-1251\"?>\
             <result outcome = \"{}\">{text}</result>\n",
            self.forms().2
        )
    }
}

fn testlib(problem: &str, files: &[&Path], extras: &Extras, settings: &Settings) -> Exit {
    let mut rest = Vec::new();
    let mut words = extras.rest.iter();
    while let Some(word) = words.next() {
        match word == "--testset" || word == "--group" {
            true => drop(words.next()),
            false => rest.push(word.as_os_str()),
        }
    }
    let is_report = |word: &OsStr| !word.as_encoded_bytes().starts_with(b"-");
    let (files, report, is_xml) = match (<[&Path; 3]>::try_from(files), &rest[..]) {
        (Ok(files), []) => (files, None, false),
        (Ok(files), &[report]) if is_report(report) => (files, Some(report), false),
        (Ok(files), &[report, mode])
            if is_report(report) && mode.eq_ignore_ascii_case("-appes") =>
        {
            (files, Some(report), true)
        }
        _ => {
            return Outcome::Fail.announce(
                "this role takes [--testset T] [--group G] INPUT OUTPUT ANSWER [REPORT [-appes]]",
            );
        }
    };
    let (outcome, message) = testlib_outcome(problem, files, extras, settings)
        .unwrap_or_else(|error| (Outcome::Fail, error.to_string()));
    if let Some(path) = report.map(Path::new) {
        let text = match is_xml {
            true => outcome.xml(&message),
            false => harmless(&message),
        };
        if let Err(error) = std::fs::write(path, text) {
            return Outcome::Fail.announce(&Error::io(path, error).to_string());
        }
    }
    outcome.announce(&message)
}

fn testlib_outcome(
    problem: &str,
    [input, output, answer]: [&Path; 3],
    extras: &Extras,
    settings: &Settings,
) -> Result<(Outcome, String)> {
    let problem = Problem::open(problem, &[])?;
    let input = flags::read(Some(input))?;
    let answer = Source::open(answer)?;
    let trusted = extras.trusts(&problem).then_some(&answer);
    if let Some((_, why)) = judge(&problem, &input, &answer, trusted, settings)? {
        return Ok((
            Outcome::Fail,
            format!("the jury's answer is wrong in {why}"),
        ));
    }
    let output = match flags::read(Some(output)) {
        Ok(output) => output,
        // It is the contestant's to write, and to keep within bounds.
        Err(error) => return Ok((Outcome::PresentationError, error.to_string())),
    };
    Ok(match judge(&problem, &input, &output, trusted, settings)? {
        None => (Outcome::Accepted, String::new()),
        Some((Kind::Malformed, why)) => (Outcome::PresentationError, why),
        Some((_, why)) => (Outcome::WrongAnswer, why),
    })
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
    let (cases, _) = problem.read_input(&source, Some(&format.name), settings.budget)?;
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
