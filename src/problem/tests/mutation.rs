//! Damaged texts are read or refused with their place, and never cause a panic.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::round_trip::{KINDS, manifest, random_instance};
use super::*;
use crate::budget::Budget;
use crate::problem::built_in_names;

const PIECES: [&str; 30] = [
    " ",
    "\n",
    "\n\n",
    "0",
    "1",
    "-1",
    "9",
    "4000000000",
    "9223372036854775807",
    "-9223372036854775808",
    "#",
    ".",
    "X",
    "{",
    "}",
    "[",
    "]",
    "\"",
    ",",
    ":",
    ";",
    "=",
    "|",
    "..",
    "é",
    "\u{a0}",
    "\0",
    "no",
    "count ",
    "which ",
];

pub fn mutate(random: &mut ChaCha8Rng, text: &str) -> String {
    let mut text = text.chars().collect_vec();
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=text.len());
        let end = (start + random.random_range(0..4)).min(text.len());
        let replacement = match random.random_range(0..4) {
            0 => Vec::new(),
            1 => text[start..end].repeat(2),
            _ => PIECES.choose(random).unwrap().chars().collect(),
        };
        text.splice(start..end, replacement);
    }
    text.into_iter().collect()
}

/// Whatever is accepted must print again, and read back the same.
fn read_damaged(problem: &Problem, text: &str) {
    match problem.read_input(&Source::new("in", text), None, Budget::UNLIMITED) {
        Err(error) => assert!(
            error.to_string().contains("in:") || error.to_string().contains(".mzn:"),
            "{error}"
        ),
        Ok((cases, format)) => {
            let printed =
                problem.write_input(format, &cases.iter().map(Vec::as_slice).collect_vec());
            if let Ok(printed) = printed {
                let again = problem.read_input(
                    &Source::new("in", &printed),
                    Some(&format.name),
                    Budget::UNLIMITED,
                );
                assert_eq!(
                    again.map(|(cases, _)| cases),
                    Ok(cases),
                    "{text:?} printed as {printed:?}"
                );
            }
        }
    }
}

#[test]
fn damaged_instances_of_every_kind_cause_no_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for (declarations, templates) in KINDS {
        for template in templates {
            let problem = try_problem(
                &format!("{declarations} solve satisfy;"),
                &manifest(template, ""),
            )
            .unwrap();
            for (format, _) in problem.formats.iter().cartesian_product(0..100) {
                let instance = random_instance(&mut random, &problem);
                let text = problem
                    .write_input(format, &[&instance])
                    .unwrap_or_default();
                read_damaged(&problem, &mutate(&mut random, &text));
            }
        }
    }
}

#[test]
fn damaged_samples_cause_no_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    for problem in built_in_names().into_iter().map(built_in) {
        for ((input, answer), _) in problem.samples().into_iter().cartesian_product(0..100) {
            read_damaged(&problem, &mutate(&mut random, &input.text));
            let cases = try_read(&problem, &input.text).unwrap();
            let cases = cases.iter().map(Vec::as_slice).collect_vec();
            let output = Source::new("out", mutate(&mut random, &answer.unwrap().text));
            for format in &problem.formats {
                let claims = problem
                    .read_output(format, &cases, &output, Budget::UNLIMITED)
                    .unwrap();
                assert!(claims.iter().rev().skip(1).all(Result::is_ok) && !claims.is_empty());
            }
        }
    }
}

#[test]
fn damaged_manifests_cause_no_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    for problem in built_in_names().into_iter().map(built_in) {
        for _ in 0..150 {
            let manifest = mutate(&mut random, &problem.files[MANIFEST].text);
            match try_problem(&problem.files[MODEL].text, &manifest) {
                Ok(damaged) => read_damaged(&damaged, &problem.samples()[0].0.text),
                Err(error) => assert!(error.to_string().starts_with("problem.toml:"), "{error}"),
            }
        }
    }
}
