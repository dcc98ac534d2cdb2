//! Every template of the random models, posted and negated.
//!
//! MiniZinc cannot negate many globals, so our negation is held to the complement of its solutions.

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::{Wanted, difference, theirs};
use crate::ir::Field;
use crate::lang::tests::random::{INPUTS, VARIABLES, features, grow, instance};
use crate::lang::tests::{lower, parse, solutions};

fn data(instance: &[Field]) -> String {
    let members = instance[2]
        .cells
        .iter()
        .positions(|flag| flag == 1)
        .map(|position| position + 1);
    let (p, w) = (
        instance[0].cells.get(0),
        instance[1].cells.iter().format(", "),
    );
    format!("p = {p}; w = [{w}]; t = {{{}}};", members.format(", "))
}

/// Gecode has no power with a variable exponent; the templates' exponents are 1..3.
const POWER: &str =
    "predicate int_pow(var int: u, var int: e, var int: v) = v = [u, u * u, u * u * u][e];";

/// A disagreement on a random model around `feature`; an error if MiniZinc refuses that model.
fn try_feature(feature: &str, depth: u32, rng: &mut ChaCha8Rng) -> Result<Option<String>, String> {
    let (condition, instance) = (grow(feature, depth, rng), instance(rng));
    let solve = grow("solve maximize x * #I - card(#S);", 0, rng);
    let lowered = |sign: &str| {
        let model = parse(&format!(
            "{INPUTS}{VARIABLES} constraint {sign}({condition}); {solve}"
        ))
        .unwrap();
        let shape = lower(&model, &instance).unwrap_or_else(|error| panic!("{error}"));
        (model, shape)
    };
    let (model, shape) = lowered("");
    let context = format!("constraint {condition}; {}", data(&instance));
    let items = format!("include \"globals.mzn\"; {POWER}\n{INPUTS}{VARIABLES}{context}");
    let posted = theirs(&model, &shape, &items, &solve, Wanted::All)
        .map_err(|why| format!("{context}\n{why}"))?;
    let mut rest = solutions(&lowered("true \\/ ").1, &[]);
    rest.retain(|answer, _| !posted.contains_key(answer));
    let found = difference(&solutions(&shape, &[]), &posted)
        .or_else(|| difference(&solutions(&lowered("not ").1, &[]), &rest));
    Ok(found.map(|found| format!("{context}\n    {found}")))
}

/// MiniZinc refuses some nestings; each feature must be compared in one that it takes.
fn agree(half: usize) {
    let mut problems = Vec::new();
    for (seed, feature) in (0..).zip(features()).skip(half).step_by(2) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut attempt = |depth| try_feature(&feature, depth, &mut rng);
        let outcome = attempt(1).or_else(|_| attempt(1)).or_else(|_| attempt(0));
        problems.extend(outcome.unwrap_or_else(Some));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
#[ignore = "needs MiniZinc"]
fn one_half_of_the_features_has_minizincs_solutions() {
    agree(0);
}

#[test]
#[ignore = "needs MiniZinc"]
fn the_other_half_of_the_features_has_minizincs_solutions() {
    agree(1);
}
