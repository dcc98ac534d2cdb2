//! A family of greedies for margins: an order, times a score, times a tie-break.
//!
//! A square is *open* while it is empty and its row and its column both have some left. Each
//! round, the order says which open squares compete, and the one with the highest score is
//! filled. Ties go to the tie-break, and then to reading order.
//!
//! Invariant: a closed square never opens again, so a member ends with a right board or is stuck.
//! Cost: O(mn) for each square filled.

use smallvec::{SmallVec, smallvec};

use super::Counts;
use super::partial::Partial;
use crate::algorithms::BitGrid;

/// An enum whose values can be listed and named.
macro_rules! parameter {
    ($(#[$doc:meta])* $kind:ident { $($(#[$value_doc:meta])* $value:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $kind {
            $($(#[$value_doc])* $value,)*
        }

        impl $kind {
            pub(crate) const ALL: &[Self] = &[$(Self::$value),*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $name,)*
                }
            }
        }
    };
}

parameter! {
    /// Which open squares compete in a round.
    Order {
        /// All of them.
        AnySquare = "any-square",
        /// Those in the first row that has one.
        Rows = "rows",
        /// Those in the rows with the most left.
        NeediestRows = "neediest-rows",
        /// Those in the rows with the fewest squares filled, so that rows take turns.
        RowsInTurn = "rows-in-turn",
    }
}

parameter! {
    /// What makes a square attractive.
    Score {
        /// Nothing: the tie-break decides alone.
        Constant = "constant",
        /// What its row has left plus what its column has left.
        HighestPair = "highest-pair",
        /// The product of the two.
        Product = "product",
        /// The smaller of the two.
        Smaller = "smaller",
        /// The larger of the two.
        Larger = "larger",
        /// Few open squares to spare in its row or in its column, whichever has fewer.
        Tightest = "tightest",
    }
}

parameter! {
    /// Which of the squares with the highest score is filled.
    TieBreak {
        /// The first in reading order.
        First = "first",
        /// The last in reading order.
        Last = "last",
        /// The one furthest right.
        Rightmost = "rightmost",
        /// The nearest to the diagonal that rises from the south-west corner; above before below.
        Diagonal = "diagonal",
        /// The one whose row has the most left.
        MostInRow = "most-in-row",
        /// The one whose column has the most left.
        MostInColumn = "most-in-column",
        /// The one whose row and column differ least in what they have left.
        Balanced = "balanced",
        /// The one whose row and column differ most in what they have left.
        Lopsided = "lopsided",
        /// The one with the fewest open squares in its row and column.
        FewestOpen = "fewest-open",
        /// The one with the most open squares in its row and column.
        MostOpen = "most-open",
        /// The one whose row and column had the greatest sums at the start.
        LargestSums = "largest-sums",
        /// One in the row or the column of the square filled last.
        SameLine = "same-line",
    }
}

/// One member of the family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Greedy {
    pub order: Order,
    pub score: Score,
    pub tie_break: TieBreak,
}

type Square = (usize, usize);

impl Greedy {
    pub(super) const HIGHEST_PAIR: Self = Self {
        order: Order::AnySquare,
        score: Score::HighestPair,
        tie_break: TieBreak::First,
    };

    /// Every member. Some coincide: within one row, most scores rank the squares alike.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        itertools::iproduct!(Order::ALL, Score::ALL, TieBreak::ALL).map(
            |(&order, &score, &tie_break)| Self {
                order,
                score,
                tie_break,
            },
        )
    }

    /// The board this member builds, or `None` if it gets stuck.
    #[inline]
    pub(crate) fn realize(self, rows: &[usize], cols: &[usize]) -> Option<BitGrid> {
        Partial::attempt(rows, cols, |partial| self.fill(rows, cols, partial))
    }

    fn fill(self, rows: &[usize], cols: &[usize], partial: &mut Partial) {
        let mut open = SmallVec::<[Square; 36]>::new();
        let mut open_in_row: Counts = smallvec![0; rows.len()];
        let mut open_in_column: Counts = smallvec![0; cols.len()];
        for row in (0..rows.len()).filter(|&row| rows[row] > 0) {
            for column in (0..cols.len()).filter(|&column| cols[column] > 0) {
                open.push((row, column));
                open_in_row[row] += 1;
                open_in_column[column] += 1;
            }
        }
        let (open_in_row, open_in_column) = (&mut open_in_row[..], &mut open_in_column[..]);
        let mut open = open.as_mut_slice();
        let mut latest = None;
        while !open.is_empty() {
            let round = Round {
                sums: (rows, cols),
                left: (&partial.rows_left, &partial.cols_left),
                open: (open_in_row, open_in_column),
                latest,
            };
            let chosen = self.choose(&round, open);
            partial.fill_if_open(chosen.0, chosen.1);
            latest = Some(chosen);

            let (rows_left, cols_left) = (&partial.rows_left[..], &partial.cols_left[..]);
            let mut kept = 0;
            for index in 0..open.len() {
                let (row, column) = open[index];
                open[kept] = (row, column);
                if (row, column) == chosen || rows_left[row] == 0 || cols_left[column] == 0 {
                    open_in_row[row] -= 1;
                    open_in_column[column] -= 1;
                } else {
                    kept += 1;
                }
            }
            open = &mut open[..kept];
        }
    }

    /// `open` is in reading order and not empty.
    fn choose(self, round: &Round, open: &[Square]) -> Square {
        let merit = |square| {
            (
                round.turn(self.order, square),
                round.score(self.score, square),
            )
        };
        let (mut best, mut best_merit) = (open[0], merit(open[0]));
        for &square in &open[1..] {
            let merit = merit(square);
            let wins_tie =
                || round.favor(self.tie_break, square) > round.favor(self.tie_break, best);
            if merit > best_merit || (merit == best_merit && wins_tie()) {
                (best, best_merit) = (square, merit);
            }
        }
        best
    }
}

/// A number for each row, and one for each column.
type Lines<'a> = (&'a [usize], &'a [usize]);

/// What a member may look at. In each of its measures, higher is better.
struct Round<'a> {
    sums: Lines<'a>,
    left: Lines<'a>,
    open: Lines<'a>,
    latest: Option<Square>,
}

#[inline]
fn at(lines: Lines, (row, column): Square) -> (i64, i64) {
    (lines.0[row] as i64, lines.1[column] as i64)
}

impl Round<'_> {
    #[inline]
    fn turn(&self, order: Order, square: Square) -> i64 {
        match order {
            Order::AnySquare => 0,
            Order::Rows => -(square.0 as i64),
            Order::NeediestRows => at(self.left, square).0,
            Order::RowsInTurn => at(self.left, square).0 - at(self.sums, square).0,
        }
    }

    #[inline]
    fn score(&self, score: Score, square: Square) -> i64 {
        let (row_left, column_left) = at(self.left, square);
        match score {
            Score::Constant => 0,
            Score::HighestPair => row_left + column_left,
            Score::Product => row_left * column_left,
            Score::Smaller => row_left.min(column_left),
            Score::Larger => row_left.max(column_left),
            Score::Tightest => {
                let (row_open, column_open) = at(self.open, square);
                (row_left - row_open).max(column_left - column_open)
            }
        }
    }

    #[inline]
    fn favor(&self, tie_break: TieBreak, square: Square) -> i64 {
        let (row, column) = (square.0 as i64, square.1 as i64);
        let both = |(in_row, in_column)| in_row + in_column;
        let gap = |(in_row, in_column): (i64, i64)| (in_row - in_column).abs();
        match tie_break {
            TieBreak::First => 0,
            TieBreak::Last => row * self.sums.1.len() as i64 + column,
            TieBreak::Rightmost => column,
            TieBreak::Diagonal => {
                let below = row + column + 1 - self.sums.0.len() as i64;
                -2 * below.abs() - i64::from(below > 0)
            }
            TieBreak::MostInRow => at(self.left, square).0,
            TieBreak::MostInColumn => at(self.left, square).1,
            TieBreak::Balanced => -gap(at(self.left, square)),
            TieBreak::Lopsided => gap(at(self.left, square)),
            TieBreak::FewestOpen => -both(at(self.open, square)),
            TieBreak::MostOpen => both(at(self.open, square)),
            TieBreak::LargestSums => both(at(self.sums, square)),
            TieBreak::SameLine => {
                let shares_a_line = |latest: Square| latest.0 == square.0 || latest.1 == square.1;
                i64::from(self.latest.is_some_and(shares_a_line))
            }
        }
    }
}
