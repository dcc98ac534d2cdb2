//! The Rust algorithms of the built-in problems, fitted to their models' inputs and answers.

use crate::algorithms::margins::family::Greedy;
use crate::algorithms::margins::search::{self, Outcome, Search};
use crate::algorithms::{
    BitGrid, Refusal, coin_change, intervals, knapsack, margins, moreblack, snake, sort,
};
use crate::candidate::algorithm::{Algorithm, Call, Found};
use crate::error::{Error, Result};
use crate::ir::Cells;

/// The most cells in a board that is built from its margins.
const MAX_BOARD: usize = 400_000_000;
/// The most cells or keys for an algorithm whose time grows with their square.
const MAX_QUADRATIC: usize = 50_000;

pub fn square_boards() -> Vec<Algorithm> {
    boards(1)
}

pub fn oblong_boards() -> Vec<Algorithm> {
    let check = |call: &mut Call| {
        Ok(verdict(
            call.with_sizes(2, margins::variants::invariant_only),
        ))
    };
    let about = "yes when the totals agree and no sum exceeds the lines that are open to it";
    boards(2)
        .into_iter()
        .chain([algorithm("invariant-only", about, check)])
        .collect()
}

pub fn sorters() -> Vec<Algorithm> {
    vec![
        sorter(
            "selection",
            "swap the first least remaining key to the front",
            sort::selection,
        ),
        sorter(
            "bubble",
            "swap neighbors that are out of order",
            sort::bubble,
        ),
    ]
}

pub fn coins() -> Vec<Algorithm> {
    vec![algorithm(
        "fast",
        "dynamic programming over the amounts",
        |call| {
            let counts =
                coin_change::fewest_coins(&call.ints(1), call.ints(2)[0]).map_err(refused)?;
            Ok(counts.map_or(Found::Impossible, |counts| Found::Answer {
                objective: Some(counts.iter().sum()),
                cells: Cells::Ints(counts),
            }))
        },
    )]
}

pub fn loads() -> Vec<Algorithm> {
    vec![algorithm(
        "fast",
        "keep the loads that no lighter, more valuable one beats",
        |call| {
            let values = call.ints(3);
            let take =
                knapsack::best_load(&call.ints(2), &values, call.ints(1)[0]).map_err(refused)?;
            Ok(selection(take, |item| values[item]))
        },
    )]
}

pub fn schedules() -> Vec<Algorithm> {
    vec![algorithm(
        "fast",
        "take intervals by earliest finish",
        |call| {
            Ok(selection(
                intervals::most_disjoint(&call.ints(1), &call.ints(2)),
                |_| 1,
            ))
        },
    )]
}

fn algorithm(
    name: &'static str,
    about: &'static str,
    run: impl Fn(&mut Call) -> Result<Found> + Send + Sync + 'static,
) -> Algorithm {
    Algorithm {
        name,
        about,
        parameters: Vec::new(),
        counters: &[],
        run: Box::new(run),
    }
}

fn refused(refusal: Refusal) -> Error {
    Error::undecided(refusal.to_string())
}

fn within(size: usize, limit: usize) -> Result<()> {
    let refusal = || {
        Error::input(format!(
            "this algorithm handles at most {limit} cells, and the instance needs {size}"
        ))
    };
    (size <= limit).then_some(()).ok_or_else(refusal)
}

fn verdict(possible: bool) -> Found {
    if possible {
        Found::Possible
    } else {
        Found::Impossible
    }
}

fn selection(take: Vec<bool>, worth: impl Fn(usize) -> i64) -> Found {
    let objective = Some((0..take.len()).filter(|&item| take[item]).map(worth).sum());
    Found::Answer {
        cells: Cells::Bytes(take.into_iter().map(u8::from).collect()),
        objective,
    }
}

pub fn coloring() -> Vec<Algorithm> {
    let painter = |name, about, color: fn(&BitGrid) -> BitGrid| {
        algorithm(name, about, move |call| {
            let black = color(&call.grid(2));
            // The model's colors are Hole = 1, Black = 2 and White = 3.
            let paint = |square: u8, black| 1 + 2 * square - (u8::from(black) & square);
            let mut cells = call.cells(2);
            match &mut cells {
                Cells::Bytes(cells) => {
                    black.apply(cells, |cell, black| *cell = paint(*cell, black))
                }
                Cells::Ints(cells) => black.apply(cells, |cell, black| {
                    *cell = paint(*cell as u8, black).into()
                }),
            }
            Ok(Found::Answer {
                cells,
                objective: Some(black.count_ones() as i64),
            })
        })
    };
    vec![
        painter(
            "fast",
            "each component's larger class is black; on a tie, that of its first square",
            moreblack::color,
        ),
        painter(
            "checkerboard",
            "the better of the two checkerboards",
            moreblack::variants::checkerboard,
        ),
        painter(
            "first-black",
            "each component's first square is black",
            moreblack::variants::first_black,
        ),
        painter(
            "last-on-tie",
            "the larger class is black; on a tie, that of the last square",
            moreblack::variants::last_on_tie,
        ),
    ]
}

fn board(board: Option<BitGrid>) -> Found {
    board.map_or(Found::Impossible, |board| Found::Answer {
        cells: Cells::Bytes(board.to_bytes()),
        objective: None,
    })
}

/// The row sums are the input at `rows`, and the column sums the next.
fn boards(rows: usize) -> Vec<Algorithm> {
    type Searcher = fn(&[usize], &[usize], &mut dyn FnMut() -> bool) -> Search;
    fn filler(
        name: &'static str,
        about: &'static str,
        (rows, limit): (usize, usize),
        fill: impl Fn(&[usize], &[usize]) -> Option<BitGrid> + Send + Sync + 'static,
    ) -> Algorithm {
        algorithm(name, about, move |call| {
            call.with_sizes(rows, |rows, cols| {
                within(rows.len().saturating_mul(cols.len()), limit)?;
                Ok(board(fill(rows, cols)))
            })
        })
    }
    let searcher = |name, about, search: Searcher| Algorithm {
        counters: &["steps"],
        ..algorithm(name, about, move |call| {
            let Search { outcome, steps } = call.with_sizes(rows, |rows, cols| {
                within(rows.len().saturating_mul(cols.len()), MAX_QUADRATIC)?;
                Ok::<_, Error>(search(rows, cols, &mut || call.budget.is_spent()))
            })?;
            call.counts[0] = steps;
            match outcome {
                Outcome::Found(found) => Ok(board(Some(found))),
                Outcome::Impossible => Ok(Found::Impossible),
                Outcome::Stopped => Err(call.budget.error()),
            }
        })
    };
    let fast = algorithm(
        "fast",
        "least commitment: give each row to the columns with the most left",
        move |call| {
            call.with_sizes(rows, |rows, cols| {
                let cells = rows.len().saturating_mul(cols.len());
                if !call.wants_answer || (cells > MAX_BOARD && !margins::is_realizable(rows, cols))
                {
                    return Ok(verdict(margins::is_realizable(rows, cols)));
                }
                within(cells, MAX_BOARD)?;
                Ok(board(margins::realize(rows, cols)))
            })
        },
    );
    let (linear, quadratic) = ((rows, MAX_BOARD), (rows, MAX_QUADRATIC));
    let family = Greedy::all().map(|greedy| Algorithm {
        parameters: vec![
            ("order", greedy.order.name()),
            ("score", greedy.score.name()),
            ("tie-break", greedy.tie_break.name()),
        ],
        ..filler(
            "greedy",
            "a family: fill the best square by an order, a score and a tie-break",
            quadratic,
            move |rows, cols| greedy.realize(rows, cols),
        )
    });
    let named = [
        fast,
        filler(
            "row-by-row",
            "in reading order, fill a square when its row and column have some left",
            linear,
            margins::variants::row_by_row,
        ),
        filler(
            "diagonal",
            "the same test, from the rising diagonal outward",
            linear,
            margins::variants::diagonal,
        ),
        filler(
            "highest-pair",
            "fill the square with the most left in its row and column",
            quadratic,
            margins::variants::highest_pair,
        ),
        searcher(
            "highest-pair-any-ties",
            "highest-pair, trying every way to break its ties; exponential",
            search::highest_pair_with_any_ties,
        ),
        searcher(
            "backtracking",
            "row-by-row, undoing the latest choice at a dead end; exponential",
            search::backtracking,
        ),
        searcher(
            "all-placements",
            "try every choice of squares; exponential",
            search::all_placements,
        ),
    ];
    named.into_iter().chain(family).collect()
}

pub fn snakes() -> Vec<Algorithm> {
    /// The model's `next`: cells are numbered column by column, and one more node closes the path.
    fn successors(grid: &BitGrid, path: Option<Vec<(usize, usize)>>) -> Found {
        let Some(path) = path else {
            return Found::Impossible;
        };
        let outside = 2 * grid.width();
        let mut next: Vec<i64> = (1..=outside as i64 + 1).collect();
        let mut from = outside;
        for to in path
            .into_iter()
            .map(|(row, column)| 2 * column + row)
            .chain([outside])
        {
            next[std::mem::replace(&mut from, to)] = to as i64 + 1;
        }
        Found::Answer {
            cells: Cells::Ints(next),
            objective: None,
        }
    }
    vec![
        algorithm(
            "fast",
            "connected, with the right parity of full columns between single cells",
            |call| {
                let grid = call.grid(1);
                Ok(if call.wants_answer {
                    successors(&grid, snake::path(&grid))
                } else {
                    verdict(snake::is_snake(&grid))
                })
            },
        ),
        algorithm(
            "connected-only",
            "yes when the black cells are connected",
            |call| Ok(verdict(snake::variants::connected_only(&call.grid(1)))),
        ),
        algorithm(
            "parity-only",
            "the parity test without the connectivity test",
            |call| Ok(verdict(snake::variants::parity_only(&call.grid(1)))),
        ),
        algorithm(
            "top-first-walk",
            "start at the first top cell; step vertically if possible, else right",
            |call| {
                let grid = call.grid(1);
                Ok(successors(&grid, snake::variants::top_first_walk(&grid)))
            },
        ),
    ]
}

fn sorter(name: &'static str, about: &'static str, sort: fn(&[i64]) -> sort::Sorted) -> Algorithm {
    let run = move |call: &mut Call| {
        let keys = call.ints(1);
        within(keys.len(), MAX_QUADRATIC)?;
        let sorted = sort(&keys);
        call.counts = [sorted.comparisons, sorted.swaps];
        Ok(Found::Answer {
            cells: Cells::Ints(
                sorted
                    .order
                    .iter()
                    .map(|&position| position as i64 + 1)
                    .collect(),
            ),
            objective: None,
        })
    };
    Algorithm {
        counters: &["comparisons", "swaps"],
        ..algorithm(name, about, run)
    }
}
