//! The 0/1 knapsack by Pareto lists (Nemhauser and Ullmann, 1969).
//!
//! Invariant: the list holds the loads of the items so far that no other load beats in both
//! weight and value, lightest first. Cost: O(items × list), where the list is no longer than
//! the capacity, the total value or 2^items allows, so large numbers alone cost nothing.

use super::Refusal;

const MOST_LOADS: usize = 1 << 21;
const MOST_CHOICES: usize = 1 << 24;
const MOST_STEPS: usize = 1 << 29;

#[derive(Clone, Copy)]
struct Load {
    weight: i64,
    value: i64,
    /// The choice that added its last item.
    latest: Option<u32>,
}

/// Which items make the most valuable load that weighs at most `capacity`.
///
/// # Errors
/// If a weight or the capacity is negative, a load's value overflows, or the lists of loads
/// outgrow a few hundred megabytes or a few seconds.
///
/// # Panics
/// If `weights` and `values` differ in length.
pub fn best_load(weights: &[i64], values: &[i64], capacity: i64) -> Result<Vec<bool>, Refusal> {
    assert_eq!(
        weights.len(),
        values.len(),
        "each item has a weight and a value"
    );
    if capacity < 0 || weights.iter().any(|&weight| weight < 0) {
        return Err(Refusal::Negative);
    }
    let mut loads = vec![Load {
        weight: 0,
        value: 0,
        latest: None,
    }];
    let mut merged = Vec::<Load>::new();
    // Each choice is an item and the choice before it.
    let mut choices = Vec::<(usize, Option<u32>)>::new();
    let mut steps = 0;
    for (item, (&weight, &value)) in weights.iter().zip(values).enumerate() {
        steps += loads.len();
        if loads.len() > MOST_LOADS || choices.len() > MOST_CHOICES || steps > MOST_STEPS {
            return Err(Refusal::TooLarge);
        }
        let mut without = loads.iter().copied().peekable();
        for base in loads
            .iter()
            .take_while(|load| load.weight <= capacity - weight)
        {
            let with = Load {
                weight: base.weight + weight,
                value: base.value.checked_add(value).ok_or(Refusal::Overflow)?,
                latest: Some(choices.len() as u32),
            };
            while let Some(load) = without.next_if(|load| load.weight <= with.weight) {
                keep_if_better(&mut merged, load);
            }
            if keep_if_better(&mut merged, with) {
                choices.push((item, base.latest));
            }
        }
        for load in without {
            keep_if_better(&mut merged, load);
        }
        std::mem::swap(&mut loads, &mut merged);
        merged.clear();
    }

    let mut taken = vec![false; weights.len()];
    let mut latest = loads.last().and_then(|best| best.latest);
    while let Some(choice) = latest {
        let (item, earlier) = choices[choice as usize];
        taken[item] = true;
        latest = earlier;
    }
    Ok(taken)
}

/// Appends a load that is no lighter than any in the list, unless it is worth no more.
fn keep_if_better(loads: &mut Vec<Load>, load: Load) -> bool {
    if loads.last().is_some_and(|last| last.value >= load.value) {
        return false;
    }
    loads.pop_if(|last| last.weight == load.weight);
    loads.push(load);
    true
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn small_and_huge_numbers_match_brute_force() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for (most, length, _) in itertools::iproduct!([4, 30, 1_000_000_000], 0..9, 0..40) {
            let weights = (0..length)
                .map(|_| rng.random_range(0..=most))
                .collect_vec();
            let values = (0..length)
                .map(|_| rng.random_range(-1..=most))
                .collect_vec();
            let capacity = rng.random_range(0..=3 * most);
            let total = |of: &[i64], items: &[usize]| items.iter().map(|&i| of[i]).sum::<i64>();
            let fitting = (0..length)
                .powerset()
                .filter(|items| total(&weights, items) <= capacity);
            let best = fitting.map(|items| total(&values, &items)).max();

            let taken = best_load(&weights, &values, capacity).unwrap();
            let items = taken.into_iter().positions(|taken| taken).collect_vec();
            assert!(total(&weights, &items) <= capacity);
            assert_eq!(Some(total(&values, &items)), best);
        }
    }

    #[test]
    fn each_refusal_has_its_reason() {
        assert_eq!(best_load(&[-1], &[1], 1), Err(Refusal::Negative));
        assert_eq!(
            best_load(&[1, 1], &[i64::MAX, 1], 2),
            Err(Refusal::Overflow)
        );
        let powers = (0..40).map(|exponent| 1 << exponent).collect_vec();
        assert_eq!(best_load(&powers, &powers, 1 << 39), Err(Refusal::TooLarge));
    }
}
