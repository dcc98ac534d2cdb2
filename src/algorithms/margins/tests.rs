use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::family::{Greedy, Order, Score, TieBreak};
use super::search::{Outcome, all_placements, backtracking, highest_pair_with_any_ties};
use super::variants::{diagonal, highest_pair, invariant_only, row_by_row};
use super::*;

type Margins = (Vec<usize>, Vec<usize>);

fn margins_of(board: &BitGrid) -> Margins {
    let (mut rows, mut cols) = (vec![0; board.height()], vec![0; board.width()]);
    for (row, column) in itertools::iproduct!(0..board.height(), 0..board.width()) {
        rows[row] += usize::from(board.get(row, column));
        cols[column] += usize::from(board.get(row, column));
    }
    (rows, cols)
}

/// By brute force: the margins of every board.
fn solvable(height: usize, width: usize) -> BTreeSet<Margins> {
    let boards = BitGrid::every(height, width);
    boards.map(|board| margins_of(&board)).collect()
}

/// All margins whose sums exceed their lines by at most `excess`.
fn instances(height: usize, width: usize, excess: usize) -> impl Iterator<Item = Margins> {
    let lists = |count, most| {
        (0..count)
            .map(move |_| 0..=most + excess)
            .multi_cartesian_product()
    };
    lists(height, width).cartesian_product(lists(width, height))
}

/// Whether there is a board; one with other margins fails the test.
fn solves(board: Option<BitGrid>, margins: &Margins) -> bool {
    board
        .inspect(|board| assert_eq!(&margins_of(board), margins))
        .is_some()
}

fn found(outcome: Outcome) -> Option<BitGrid> {
    match outcome {
        Outcome::Found(board) => Some(board),
        Outcome::Impossible => None,
        Outcome::Stopped => panic!("nobody asked to stop"),
    }
}

#[test]
fn exactly_the_margins_of_some_board_are_realized() {
    for (height, width, excess) in [
        (0, 2, 1),
        (2, 0, 1),
        (1, 1, 2),
        (2, 4, 1),
        (4, 3, 1),
        (4, 4, 0),
    ] {
        let solvable = solvable(height, width);
        for margins in instances(height, width, excess) {
            let (rows, cols) = &margins;
            assert_eq!(
                solves(realize(rows, cols), &margins),
                solvable.contains(&margins)
            );
        }
    }
}

#[test]
fn large_boards_are_rebuilt_from_their_margins() {
    for (height, width) in [(50, 50), (1, 300), (300, 1), (70, 128), (200, 131)] {
        for density in [0.05, 0.5, 0.95] {
            let margins = margins_of(&BitGrid::random(height, width, density, 1));
            assert!(solves(realize(&margins.0, &margins.1), &margins));
        }
    }
}

#[test]
fn sums_that_overflow_have_no_board() {
    for (rows, cols) in [
        ([usize::MAX, 1], [0, 0]),
        ([usize::MAX; 2], [usize::MAX; 2]),
    ] {
        assert_eq!(realize(&rows, &cols), None);
        assert_eq!(highest_pair(&rows, &cols), None);
        assert_eq!(
            found(all_placements(&rows, &cols, &mut || false).outcome),
            None
        );
    }
}

#[test]
fn each_greedy_fails_as_often_as_known() {
    for (n, count, failures) in [
        (2, 15, [1, 2, 1]),
        (3, 328, [98, 140, 64]),
        (4, 16_145, [9_243, 11_517, 5_910]),
    ] {
        let solvable = solvable(n, n);
        assert_eq!(solvable.len(), count);
        let missed = [row_by_row, diagonal, highest_pair].map(|greedy| {
            let fails = |margins: &&Margins| !solves(greedy(&margins.0, &margins.1), margins);
            solvable.iter().filter(fails).count()
        });
        assert_eq!(missed, failures);
    }
}

#[test]
fn the_known_counterexamples_break_their_variants() {
    assert_eq!(row_by_row(&[1, 2], &[1, 2]), None);
    assert_eq!(highest_pair(&[1, 2], &[1, 2]), None);
    assert_eq!(diagonal(&[1, 2], &[2, 1]), None);
    assert_eq!(row_by_row(&[1, 1, 2], &[1, 1, 2]), None);
    assert_eq!(
        diagonal(&[1, 1, 2], &[1, 1, 2]),
        Some(BitGrid::parse("..X/.X./X.X", "X"))
    );
    assert_eq!(diagonal(&[1, 1, 3], &[1, 1, 3]), None);
    assert!(invariant_only(&[1, 3, 3], &[1, 3, 3]));
    assert!(!invariant_only(&[2, 0], &[2, 0]));
    assert!(!is_realizable(&[1, 3, 3], &[1, 3, 3]));
    assert!(!is_realizable(&[3, 3, 3, 1], &[4, 4, 1, 1]));
}

#[test]
fn the_exponential_searches_are_right() {
    for (height, width) in [(0, 1), (1, 1), (2, 2), (2, 4), (3, 3)] {
        let solvable = solvable(height, width);
        for margins in instances(height, width, 1) {
            for search in [backtracking, all_placements] {
                let board = found(search(&margins.0, &margins.1, &mut || false).outcome);
                assert_eq!(solves(board, &margins), solvable.contains(&margins));
            }
        }
    }
}

#[test]
fn searches_count_their_steps_and_stop_on_request() {
    assert_eq!(all_placements(&[2, 0], &[2, 0], &mut || false).steps, 6);
    assert_eq!(backtracking(&[1, 1], &[1, 1], &mut || false).steps, 4);
    let staircase: Vec<usize> = (1..=12).collect();
    for search in [backtracking, all_placements] {
        assert_eq!(
            search(&staircase, &staircase, &mut || true).outcome,
            Outcome::Stopped
        );
    }
}

#[test]
fn the_family_contains_the_named_greedies() {
    let member = |order, score, tie_break| Greedy {
        order,
        score,
        tie_break,
    };
    let by_rows = member(Order::Rows, Score::Constant, TieBreak::First);
    let by_diagonals = member(Order::AnySquare, Score::Constant, TieBreak::Diagonal);
    let least_commitment = member(Order::Rows, Score::HighestPair, TieBreak::First);
    for margins in [(4, 4), (2, 5), (5, 2)]
        .into_iter()
        .flat_map(|(m, n)| solvable(m, n))
    {
        let (rows, cols) = &margins;
        assert_eq!(by_rows.realize(rows, cols), row_by_row(rows, cols));
        assert_eq!(by_diagonals.realize(rows, cols), diagonal(rows, cols));
        assert!(solves(least_commitment.realize(rows, cols), &margins));
    }
}

#[test]
fn the_family_has_over_a_hundred_members_that_behave_differently() {
    let sample = solvable(4, 4).into_iter().step_by(41).collect_vec();
    let behavior = |greedy: Greedy| {
        let boards = sample.iter().map(|margins| {
            let board = greedy.realize(&margins.0, &margins.1);
            solves(board.clone(), margins);
            board
        });
        boards.collect_vec()
    };
    let behaviors: HashSet<_> = Greedy::all().map(behavior).collect();
    assert!(behaviors.len() > 100, "{}", behaviors.len());
    let names = Greedy::all().map(|it| (it.order.name(), it.score.name(), it.tie_break.name()));
    assert_eq!(names.unique().count(), 288);
}

#[test]
fn following_every_tie_finds_a_board_whenever_some_tie_break_does() {
    for margins in solvable(3, 4) {
        let (rows, cols) = &margins;
        let lucky = found(highest_pair_with_any_ties(rows, cols, &mut || false).outcome);
        let some_member_succeeds = TieBreak::ALL.iter().any(|&tie_break| {
            let member = Greedy {
                tie_break,
                ..Greedy::HIGHEST_PAIR
            };
            member.realize(rows, cols).is_some()
        });
        assert!(solves(lucky, &margins) || !some_member_succeeds);
    }
}
