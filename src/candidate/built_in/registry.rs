//! One line for each built-in problem that has Rust algorithms, or evidence of its own.

use super::adapters;
use super::evidence::{self, Evidence};
use crate::candidate::algorithm::Algorithm;
use crate::problem::Problem;
use crate::verify::dedicated::Dedicated;

type Entry = (&'static str, fn() -> Vec<Algorithm>, Option<Evidence>);

static REGISTRY: [Entry; 9] = [
    ("coin-change", adapters::coins, None),
    ("intervals", adapters::schedules, None),
    ("knapsack", adapters::loads, None),
    ("margins", adapters::square_boards, Some(evidence::MARGINS)),
    ("moreblack", adapters::coloring, Some(evidence::MOREBLACK)),
    ("snake", adapters::snakes, Some(evidence::SNAKE)),
    ("sort", adapters::sorters, None),
    ("stable-sort", adapters::sorters, None),
    ("tomography", adapters::oblong_boards, None),
];

/// A problem has them when its model and manifest are a built-in problem's, to the letter.
pub fn algorithms(problem: &Problem) -> Vec<Algorithm> {
    let name = problem.built_in();
    let entry = REGISTRY.iter().find(|entry| Some(entry.0) == name);
    entry.map_or(Vec::new(), |entry| entry.1())
}

pub fn checkers() -> Vec<&'static Dedicated> {
    REGISTRY
        .iter()
        .filter_map(|entry| Some(entry.2?.checker))
        .collect()
}

/// A problem has it when it means what the evidence's checker was written for.
pub fn evidence(problem: &Problem) -> Option<Evidence> {
    let checker = Dedicated::among(&checkers(), problem)?;
    let mut all = REGISTRY.iter().filter_map(|entry| entry.2);
    all.find(|evidence| evidence.checker.fingerprints == checker.fingerprints)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::fingerprint;

    /// After a change to a model that keeps its meaning, add its new fingerprint to its checker.
    #[test]
    fn each_checker_knows_its_built_in_model() {
        let unknown = REGISTRY.iter().filter_map(|(name, _, own)| {
            let problem = Problem::open(&format!("builtin:{name}"), &[]).unwrap();
            (evidence(&problem).is_some() != own.is_some()).then(|| (name, fingerprint(&problem)))
        });
        assert_eq!(unknown.collect::<Vec<_>>(), []);
    }
}
