use super::variants::{connected_only, parity_only, top_first_walk};
use super::*;

fn brute_force(black: &BitGrid) -> bool {
    fn covers(left: &mut BitGrid, row: usize, column: usize) -> bool {
        if column >= left.width() || !left.get(row, column) {
            return false;
        }
        left.set(row, column, false);
        let found = left.count_ones() == 0
            || covers(left, 1 - row, column)
            || covers(left, row, column + 1)
            || covers(left, row, column.wrapping_sub(1));
        left.set(row, column, true);
        found
    }
    itertools::iproduct!(0..2, 0..black.width())
        .any(|(row, column)| covers(&mut black.clone(), row, column))
}

#[test]
fn the_samples_get_their_answers() {
    for (text, expected) in [
        ("##/..", true),
        ("##/.#", true),
        ("#./.#", false),
        ("#.###../#######", false),
        ("##.#../.###..", true),
        ("##.##/.#.#.", false),
    ] {
        assert_eq!(is_snake(&BitGrid::parse(text, "#")), expected, "{text}");
    }
}

#[test]
fn small_grids_match_brute_force_wherever_they_lie_in_a_word() {
    for black in BitGrid::every(2, 6) {
        let expected = brute_force(&black);
        assert_eq!(is_snake(&black), expected, "{black:?}");
        for offset in 58..65 {
            let shifted = BitGrid::from_fn(2, offset + 6, |row, column| {
                column >= offset && black.get(row, column - offset)
            });
            assert_eq!(is_snake(&shifted), expected, "{shifted:?}");
        }
    }
}

#[test]
fn snakes_are_as_many_as_known() {
    let counts = (1..=10).map(|n| BitGrid::every(2, n).filter(is_snake).count());
    let known = [3, 13, 38, 94, 213, 459, 960, 1_972, 4_007, 8_089];
    assert_eq!(counts.collect::<Vec<_>>(), known);
}

#[test]
fn parity_carries_across_a_grid_of_the_largest_size() {
    let mut black = BitGrid::from_fn(2, 500, |_, _| true);
    black.set(1, 0, false);
    black.set(1, 499, false);
    assert_eq!(path(&black).map(|cells| cells.len()), Some(998));
    black.set(1, 499, true);
    black.set(0, 499, false);
    assert_eq!(path(&black), None);
}

#[test]
fn each_variant_fails_as_often_as_known() {
    let assert_fails = |variant: fn(&BitGrid) -> bool, smallest: &str, failures: usize| {
        let is_wrong = |black: &BitGrid| variant(black) != is_snake(black);
        assert!(is_wrong(&BitGrid::parse(smallest, "#")));
        let with_a_black_cell = BitGrid::every(2, 8).skip(1);
        assert_eq!(with_a_black_cell.filter(is_wrong).count(), failures);
    };
    assert_fails(connected_only, ".#./###", 2_068);
    assert_fails(parity_only, ".../#.#", 20_315);
    assert_fails(|black| top_first_walk(black).is_some(), "##/#.", 466);
}
