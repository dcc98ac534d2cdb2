//! A failure as it was seen, and as it is shown.

use std::time::Duration;

use serde_json::Value;

use crate::budget::Budget;
use crate::candidate::{FailingCall, Kind, Recorded, Reply, Setup};
use crate::error::{Decided, Error, Result};
use crate::ir::Ratio;
use crate::judge::{Judge, Judgement};
use crate::source::Source;
use crate::space::{Case, Instance};

const READING_WORK: Duration = Duration::from_millis(300);

/// It carries its own evidence, so that it can be reported when no time is left to replay it.
#[derive(Clone, Debug)]
pub struct Failure {
    /// For a failure of a whole run, its last case.
    pub instance: Instance,
    pub kind: Kind,
    /// All cases of the run, where it has not been seen to fail on one alone.
    pub run: Vec<Instance>,
    pub reason: String,
    pub got: String,
    pub stderr: String,
    pub reply: Reply,
    /// Of a valid answer, where the optimum is known.
    pub ratio: Option<Ratio>,
    /// Where it is not: an answer that beats this one, as printed.
    pub better: Option<String>,
    /// The free choices that led to it: their values, and the same by name.
    pub chosen: Vec<i64>,
    pub choices: Option<Value>,
    pub call: Option<FailingCall>,
    /// It rests on the word of the reference.
    pub is_by_reference: bool,
}

impl Failure {
    /// With no more evidence than its reason.
    pub fn bare(instance: Instance, kind: Kind, reason: String) -> Self {
        Self {
            reply: Reply::Fault(kind, reason.clone()),
            instance,
            kind,
            reason,
            ratio: None,
            better: None,
            run: Vec::new(),
            got: String::new(),
            stderr: String::new(),
            chosen: Vec::new(),
            choices: None,
            call: None,
            is_by_reference: false,
        }
    }

    /// One that needs no other case comes first, and then the earlier instance.
    pub fn rank(&self) -> (bool, &Instance) {
        (!self.run.is_empty(), &self.instance)
    }

    pub fn cases(&self) -> &[Instance] {
        match self.run.is_empty() {
            true => std::slice::from_ref(&self.instance),
            false => &self.run,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub failure: Failure,
    /// Every earlier instance in scope was tried in full, and passed. The ledger sets it.
    pub smallest: bool,
    pub values: Value,
    pub input: String,
    /// `None` when no right answer was found in time.
    pub expected: Option<String>,
    pub cases: usize,
}

impl Counterexample {
    /// `budget` is for finding a right answer to show. The failure does not depend on it.
    pub fn new(
        mut failure: Failure,
        setup: Setup,
        judge: &mut dyn Judge,
        budget: Budget,
    ) -> Result<Self> {
        // A function neither reads nor prints the format.
        let is_text = failure.call.is_none();
        if is_text {
            let fields = failure.instance.fields();
            (failure.reason).extend(setup.problem.unshown_value(setup.format, &fields));
        }
        let expected = judge.right_output(failure.cases(), budget);
        let expected = expected.within_limits()?;
        let was_read = matches!(
            failure.reply,
            Reply::Claim(_) | Reply::Fault(Kind::Malformed, _)
        );
        if let Some(expected) = expected
            .as_ref()
            .filter(|_| is_text && was_read && !failure.is_by_reference)
        {
            read_back(
                setup,
                judge,
                failure.cases(),
                expected,
                budget.within(READING_WORK),
            )?;
        }
        Ok(Self {
            smallest: false,
            values: setup.problem.instance_json(&failure.instance.fields())?,
            input: setup.input(failure.cases())?,
            expected,
            cases: failure.cases().len(),
            failure,
        })
    }
}

/// No output is blamed under a format that cannot say the right answer.
fn read_back(
    setup: Setup,
    judge: &mut dyn Judge,
    instances: &[Instance],
    right: &str,
    budget: Budget,
) -> Result<()> {
    let fields = Vec::from_iter(instances.iter().map(Instance::fields));
    let cases = Vec::from_iter(instances.iter().map(Case::of));
    let read = Recorded::read(setup, &fields, &Source::new("the right answer", right))?;
    judge.begin(cases.len(), false);
    for (index, (_, reply)) in read.0.iter().enumerate().take_while(|_| !budget.is_spent()) {
        if let Judgement::Ruled(ruling) = judge.judge(&cases, index, reply, budget)?
            && ruling.failure.is_some_and(|kind| kind != Kind::Claim)
        {
            return Err(Error::input(format!(
                "`output` of the format `{}` prints the right answer {:.80} so that it is read as a wrong one: {}\n\
                 let the template show every value that an answer can have",
                setup.format.name,
                format!("{right:?}"),
                judge.explain(&cases, index, reply, ruling)
            )));
        }
    }
    Ok(())
}
