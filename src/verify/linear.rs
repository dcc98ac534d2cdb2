//! Checks a linear proof: rebuilds each part's rows, and replays its steps through the checker.

use std::fs::File;
use std::io::{BufRead, BufWriter, Write};

use super::context::Context;
use super::findings::{at, counted};
use super::folder::unreadable;
use crate::certificate::format::{PART, linear_file};
use crate::certificate::{Obligation, Obligations};
use crate::encode::rows::Encoding;
use crate::error::{Error, Result};
use crate::linear::{Checker, Conclusion, Step, System, replay, veripb};

pub fn check(context: &Context, number: u32, obligations: &Obligations) -> Result<()> {
    let name = linear_file(number);
    let lines = context.open(&name)?.lines().zip(1u64..);
    let mut lines = lines.peekable();
    let (mut proved, mut first_allowed) = (0, 0);
    while let Some((line, mut place)) = lines.next() {
        let line = line.map_err(|error| unreadable(&name, error))?;
        let part = line
            .strip_prefix(PART)
            .and_then(|part| part.trim().parse().ok());
        let part = part.filter(|part| (first_allowed..obligations.parts.len()).contains(part));
        let misplaced = || {
            Error::input(format!(
                "{name}:{place}: this is no further part of the instance"
            ))
        };
        let part: usize = part.ok_or_else(misplaced)?;
        let Obligation { task, conclusion } = &obligations.parts[part];
        let system = Encoding::new(task, &[], context.options.budget)?.system()?;

        let (mut checker, mut steps) = (Checker::new(&system), Vec::new());
        while let Some(next) =
            lines.next_if(|next| !next.0.as_ref().is_ok_and(|line| line.starts_with(PART)))
        {
            context.options.budget.check()?;
            place = next.1;
            let line = next.0.map_err(|error| unreadable(&name, error))?;
            let step = take(&mut checker, &line, conclusion);
            let step = step.map_err(|why| at(format_args!("{name}:{place}"), Error::input(why)))?;
            steps.extend(context.options.veripb.map(|_| step));
        }
        if checker.conclusion().as_ref() != Some(conclusion) {
            let why = match checker.depth() > 0 || checker.other_side().is_some() {
                true => "a branch is missing: the proof ends inside a split",
                false => "the proof ends before its conclusion",
            };
            return Err(Error::input(format!("{name}:{place}: {why}")));
        }
        export(context, &format!("{number}-{part}"), &system, &steps)?;
        (proved, first_allowed) = (proved + 1, part + 1);
    }
    match obligations.needed.checked_sub(proved) {
        None | Some(0) => Ok(()),
        Some(lacking) => Err(Error::input(format!(
            "{name} lacks the proof for {} of the instance",
            counted(lacking as u128, "part")
        ))),
    }
}

fn take(checker: &mut Checker, line: &str, due: &Conclusion) -> Result<Step, String> {
    let step: Step = line.parse()?;
    if checker.conclusion().as_ref() == Some(due) {
        return Err("the proof goes on after its conclusion".into());
    }
    if let (Step::Below(stated), Conclusion::KeyAtLeast(key)) = (&step, due)
        && let Some(reached) = key
            .get(checker.settled().len())
            .filter(|&value| value != stated)
    {
        return Err(format!(
            "the bound is {stated}, but the witness has {reached}"
        ));
    }
    replay(checker, &step).map(|()| step)
}

fn export(context: &Context, stem: &str, system: &System, steps: &[Step]) -> Result<()> {
    let Some(folder) = context.options.veripb else {
        return Ok(());
    };
    let write = || {
        std::fs::create_dir_all(folder)?;
        let create = |kind| File::create(folder.join(format!("{stem}.{kind}"))).map(BufWriter::new);
        let (mut formula, mut proof) = (create("opb")?, create("pbp")?);
        veripb::write(system, steps, &mut formula, &mut proof)?;
        formula.flush().and(proof.flush())
    };
    // This is no fault of the certificate's, so it must not read as a rejection.
    context
        .export_fault
        .borrow_mut()
        .extend(write().err().map(|error| Error::io(folder, error)));
    Ok(())
}
