//! The most pairwise disjoint intervals, by earliest finish.
//!
//! Invariant: no k disjoint intervals end sooner than the first k chosen. Cost: O(n log n).

/// Which of the half-open intervals `start[i]..finish[i]` form a largest pairwise disjoint set.
/// An empty interval overlaps nothing, so it is always chosen.
///
/// # Panics
/// If `start` and `finish` differ in length.
pub fn most_disjoint(start: &[i64], finish: &[i64]) -> Vec<bool> {
    assert_eq!(start.len(), finish.len(), "each interval has two ends");
    let mut order: smallvec::SmallVec<[usize; 16]> = (0..start.len()).collect();
    order.sort_unstable_by_key(|&index| (finish[index], index));
    let mut chosen = vec![false; start.len()];
    let mut free_from = i64::MIN;
    for index in order {
        if start[index] >= finish[index] {
            chosen[index] = true;
        } else if start[index] >= free_from {
            chosen[index] = true;
            free_from = finish[index];
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn small_instances_match_brute_force() {
        let ends = (0..5).flat_map(|start| (start..5).map(move |finish| (start, finish)));
        for intervals in ends.combinations_with_replacement(4) {
            let (start, finish): (Vec<i64>, Vec<i64>) = intervals.into_iter().unzip();
            let disjoint =
                |set: &Vec<usize>| set.iter().flat_map(|&i| start[i]..finish[i]).all_unique();
            let best = (0..4)
                .powerset()
                .filter(disjoint)
                .map(|set| set.len())
                .max();
            let chosen = most_disjoint(&start, &finish)
                .into_iter()
                .positions(|it| it)
                .collect();
            assert!(disjoint(&chosen));
            assert_eq!(Some(chosen.len()), best);
        }
    }

    #[test]
    fn it_finds_four_among_the_nine_that_defeat_fewest_conflicts() {
        let chosen = most_disjoint(&[0, 0, 0, 3, 4, 6, 7, 8, 8], &[1, 1, 4, 6, 7, 8, 9, 9, 9]);
        assert_eq!(
            chosen.into_iter().positions(|it| it).collect_vec(),
            [0, 3, 5, 7]
        );
    }
}
