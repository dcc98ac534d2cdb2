//! Audits a Rust closure from inside a test.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::audit::audit;
use crate::candidate::{Candidate, Closure, Kind, Reply};
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::pipeline::{Outcome, Pipeline, Verdict};
use crate::problem::{Problem, Statement};
use crate::settings::{Coverage, Settings};
use crate::source::Source;
use crate::space::Scope;

/// An audit of a closure against a model.
///
/// ```
/// use gainsay::{Answer, Audit};
///
/// let model = "int: n; array[1..n] of int: a; var 1..n: i; solve maximize a[i];";
/// let audit = Audit::of_model(model).range("n=1..3").range("a=-2..2").exhaustive();
///
/// let right = audit.run(|input| Answer::new().objective(input.ints("a").into_iter().max().unwrap()))?;
/// right.assert_passed();
///
/// let wrong = audit.run(|input| Answer::new().objective(input.ints("a").into_iter().fold(0, i64::max)))?;
/// assert_eq!(wrong.counterexample(), Some("n = 1;\na = [-1];\n"));
/// # Ok::<(), gainsay::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Audit {
    problem: String,
    is_model_text: bool,
    ranges: Vec<String>,
    assumptions: Vec<String>,
    settings: Settings,
}

impl Audit {
    /// For a built-in problem's name, a problem folder or a `.mzn` file.
    pub fn new(problem: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            is_model_text: false,
            ranges: Vec::new(),
            assumptions: Vec::new(),
            settings: Settings::default(),
        }
    }

    /// For the text of a MiniZinc model.
    pub fn of_model(text: impl Into<String>) -> Self {
        Self {
            is_model_text: true,
            ..Self::new(text)
        }
    }

    /// Sets an input's range, as in `n=1..4`.
    pub fn range(mut self, range: impl Into<String>) -> Self {
        self.ranges.push(range.into());
        self
    }

    /// Adds a precondition, in MiniZinc.
    pub fn assume(mut self, condition: impl Into<String>) -> Self {
        self.assumptions.push(condition.into());
        self
    }

    /// Covers every valid instance in range.
    pub fn exhaustive(mut self) -> Self {
        self.settings.coverage = Coverage::Exhaustive;
        self
    }

    /// Covers `count` random instances, the same ones for the same `seed`.
    pub fn random(mut self, count: u64, seed: u64) -> Self {
        (self.settings.coverage, self.settings.seed) = (Coverage::Random(count), seed);
        self
    }

    /// Sets the budget. Without a coverage, an audit uses all of it: ten seconds unless set.
    pub fn time(mut self, budget: Duration) -> Self {
        self.settings.time = Some(budget);
        self
    }

    /// Runs the audit, calling `candidate` from several threads. A panic in it is a counterexample.
    ///
    /// # Errors
    /// A bad model, range or assumption.
    pub fn run(
        &self,
        candidate: impl Fn(&Input) -> Answer + Send + Sync + 'static,
    ) -> Result<Report, Error> {
        let problem = match self.is_model_text {
            true => Problem::from_files(
                "model",
                [(
                    "model.mzn".to_owned(),
                    Source::new("model.mzn", &self.problem),
                )]
                .into(),
                &self.assumptions,
            )?,
            false => Problem::open(&self.problem, &self.assumptions)?,
        };
        let [inputs, variables] = [problem.model.inputs(), problem.model.variables()]
            .map(|all| all.iter().map(|one| one.name.clone()).collect::<Vec<_>>());
        let closure = move |fields: &[Field]| match catch_unwind(AssertUnwindSafe(|| {
            candidate(&Input {
                names: &inputs,
                fields,
            })
        })) {
            Ok(answer) => answer.into_reply(&variables),
            Err(panic) => {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Reply::Fault(
                    Kind::Crash,
                    format!("it panicked: {}", message.unwrap_or("without a message")),
                )
            }
        };
        let candidates = [Candidate::new("closure", Closure(Box::new(closure)))];
        let scope = Scope::new(&problem, &self.ranges)?;
        let settings = Settings {
            budget: self.settings.budget.timed(self.settings.time),
            ..self.settings.clone()
        };
        Ok(Report(
            audit(Pipeline::new(&scope, &candidates, &settings)?)?.remove(0),
        ))
    }
}

/// One instance. False is 0, true is 1, an enum counts from 1, and a set is a flag per possible member.
pub struct Input<'a> {
    names: &'a [String],
    fields: &'a [Field],
}

impl Input<'_> {
    /// A scalar input.
    ///
    /// # Panics
    /// If the model has no such input, or it is not a scalar.
    pub fn int(&self, name: &str) -> i64 {
        assert!(
            self.field(name).dims.is_empty() && self.field(name).universe.is_none(),
            "the input `{name}` is not a scalar"
        );
        self.field(name).cells.get(0)
    }

    /// The cells of an input, row by row.
    ///
    /// # Panics
    /// If the model has no such input.
    pub fn ints(&self, name: &str) -> Vec<i64> {
        self.field(name).cells.iter().collect()
    }

    fn field(&self, name: &str) -> &Field {
        let place = self.names.iter().position(|own| own == name);
        &self.fields[place.unwrap_or_else(|| panic!("the model has no input `{name}`"))]
    }
}

/// A claim about an instance. It is right when some best answer agrees with it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Answer {
    impossible: bool,
    variables: Vec<(String, Vec<i64>)>,
    objective: Option<i64>,
}

impl Answer {
    /// Claims that there is an answer.
    pub fn new() -> Self {
        Self::default()
    }

    /// Claims that there is none.
    pub fn impossible() -> Self {
        Self {
            impossible: true,
            ..Self::default()
        }
    }

    /// Claims the cells of a variable, numbered and laid out as in [`Input`].
    pub fn with(mut self, variable: &str, cells: impl IntoIterator<Item = impl Into<i64>>) -> Self {
        self.variables.push((
            variable.to_owned(),
            cells.into_iter().map(Into::into).collect(),
        ));
        self
    }

    /// Claims the optimum.
    pub fn objective(mut self, value: i64) -> Self {
        self.objective = Some(value);
        self
    }

    fn into_reply(self, names: &[String]) -> Reply {
        let statements = self.variables.into_iter().map(|(name, cells)| {
            match names.iter().position(|own| *own == name) {
                Some(variable) => Ok(Statement::Cells { variable, cells }),
                None => Err(Reply::Fault(
                    Kind::Malformed,
                    format!("the model has no variable `{name}`"),
                )),
            }
        });
        match statements
            .chain(self.objective.map(|value| Ok(Statement::Objective(value))))
            .collect()
        {
            _ if self.impossible => Reply::Impossible,
            Ok(statements) => Reply::Claim(statements),
            Err(fault) => fault,
        }
    }
}

/// The result of an [`Audit`]. It displays as the command's report does.
#[derive(Debug)]
#[must_use]
pub struct Report(Outcome);

impl Report {
    /// False both for a failure and for a run that a limit left undecided.
    pub fn passed(&self) -> bool {
        self.0.verdict == Verdict::Passed
    }

    /// The input that the closure fails on, in the problem's default format.
    pub fn counterexample(&self) -> Option<&str> {
        self.0
            .counterexample
            .as_ref()
            .map(|found| found.input.as_str())
    }

    /// # Panics
    /// With the whole report, unless the audit passed.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::report::audit::text(&self.0, None))
    }
}
