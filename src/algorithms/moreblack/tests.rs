use super::variants::{checkerboard, first_black, last_on_tie};
use super::*;

/// Tries every set of black squares, the lexicographically first one last.
fn brute_force(board: &BitGrid) -> BitGrid {
    let (height, width) = (board.height(), board.width());
    let bit = |row: usize, column: usize| 1_u32 << (height * width - 1 - row * width - column);
    let (mut squares, mut sides) = (0, Vec::new());
    for (row, column) in itertools::iproduct!(0..height, 0..width) {
        if board.get(row, column) {
            squares |= bit(row, column);
            if row > 0 && board.get(row - 1, column) {
                sides.push(bit(row, column) | bit(row - 1, column));
            }
            if column > 0 && board.get(row, column - 1) {
                sides.push(bit(row, column) | bit(row, column - 1));
            }
        }
    }
    let best = (0..=squares)
        .filter(|black| black & !squares == 0)
        .filter(|black| sides.iter().all(|side| (black & side).count_ones() == 1))
        .max_by_key(|black| black.count_ones())
        .unwrap();
    BitGrid::from_fn(height, width, |row, column| best & bit(row, column) != 0)
}

#[test]
fn the_samples_get_their_colorings() {
    for answer in [
        ".b./bwb/.b.",
        "b.b.b./.b.b.b/b.b.b./.b.b.b/b.b.b./.b.b.b",
        "bwbwbw",
        ".w./.b./bwb/.b.",
        "../..",
    ] {
        let board = BitGrid::parse(answer, "bw");
        assert_eq!(color(&board), BitGrid::parse(answer, "b"));
    }
}

#[test]
fn small_boards_match_brute_force() {
    for (height, width) in [(0, 2), (2, 0), (1, 7), (7, 1), (2, 5), (3, 3), (4, 3)] {
        for board in BitGrid::every(height, width) {
            assert_eq!(color(&board), brute_force(&board), "{board:?}");
        }
    }
}

#[test]
fn black_squares_over_all_boards_have_the_known_totals() {
    for (side, total) in [(3, 1_503), (4, 330_376)] {
        let counts = BitGrid::every(side, side).map(|board| color(&board).count_ones());
        assert_eq!(counts.sum::<usize>(), total);
    }
}

#[test]
fn a_full_board_of_the_largest_size_is_a_checkerboard() {
    let expected = BitGrid::from_fn(50, 50, |row, column| (row + column) % 2 == 0);
    assert_eq!(color(&BitGrid::from_fn(50, 50, |_, _| true)), expected);
}

#[test]
fn each_variant_fails_as_often_as_known() {
    let assert_fails = |variant: fn(&BitGrid) -> BitGrid, smallest: &str, failures: usize| {
        let is_wrong = |board: &BitGrid| variant(board) != color(board);
        assert!(is_wrong(&BitGrid::parse(smallest, "#")));
        assert_eq!(BitGrid::every(4, 4).filter(is_wrong).count(), failures);
    };
    assert_fails(checkerboard, "#..#", 29_853);
    assert_fails(first_black, "##/#.", 11_651);
    assert_fails(last_on_tie, "##", 30_102);
}
