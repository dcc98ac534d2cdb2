//! Checks that the black cells of a 2×n grid form a snake, or that they do not.
//!
//! Why it is a proof: a path shows itself, and none can cross a boundary that no step crosses.
//! Take two columns with a single black cell each and only full columns between. One step leads
//! from each cell into that block, and nothing else does, so a path through everything covers the
//! block in one stretch from the one cell to the other. That stretch has an even number of cells
//! and changes checkerboard color at each step, so the two cells cannot have the same color.

use serde_json::Value;

use super::checker::{
    Dedicated, Reason, Shown, cell_name, grid, ordinal, read, require_same_answer,
};
use crate::algorithms::BitGrid;
use crate::algorithms::snake::evidence::Evidence;
use crate::ir::Field;
use crate::verify::findings::counted;

pub static SNAKE: Dedicated = Dedicated {
    fingerprints: &["bc22ecdd073945b1cf62dc9a765f861f86ac45349db61d8c5758dee3f0edfe55"],
    variable: "next",
    has_objective: false,
    judge,
};

fn judge(instance: &[Field], shown: Option<Shown>, evidence: &Value) -> Result<Reason, String> {
    let (black, evidence) = (grid(&instance[1]), read(evidence)?);
    let solvable = matches!(evidence, Evidence::Path(_));
    let truth = check(&black, solvable, &evidence)?;
    Ok(match shown.and_then(|shown| shown.cells) {
        _ if solvable != shown.is_some() => Err(truth),
        Some(cells) => check_successors(&black, cells),
        None => Ok(truth),
    })
}

/// `next` numbers the cells from 1, column by column, and its last entry is the path's start.
fn check_successors(black: &BitGrid, next: &[i64]) -> Reason {
    let outside = 2 * black.width();
    let is_node = |&number: &i64| (1..=outside as i64 + 1).contains(&number);
    if next.len() != outside + 1 || !next.iter().all(is_node) {
        return Err("the successors are not those of this grid".into());
    }
    let after = |node: usize| next[node] as usize - 1;
    if (0..outside).any(|cell| !black.get(cell % 2, cell / 2) && after(cell) != cell) {
        return Err("a white cell has a successor".into());
    }
    let walk = std::iter::successors(Some(after(outside)), |&node| Some(after(node)));
    let path = walk.take_while(|&node| node != outside).take(outside + 1);
    let path = path.map(|cell| (cell % 2, cell / 2)).collect();
    check(black, true, &Evidence::Path(path))
}

/// To check a particular path, pass it as `Evidence::Path`.
fn check(black: &BitGrid, is_snake: bool, evidence: &Evidence) -> Reason {
    if black.height() != 2 {
        return Err("the grid does not have two rows".into());
    }
    require_same_answer(is_snake, matches!(evidence, Evidence::Path(_)))?;
    match *evidence {
        Evidence::Path(ref cells) => check_path(black, cells),
        Evidence::NoBlackCell => match first_black(black, 0..black.width()) {
            None => Ok("the grid has no black cell".into()),
            Some(cell) => Err(format!("{cell} is black")),
        },
        Evidence::Disconnected { after } => check_break(black, after),
        Evidence::Parity { left, right } => check_parity(black, left, right),
    }
}

/// The name of the first black cell in these columns.
fn first_black(black: &BitGrid, columns: std::ops::Range<usize>) -> Option<String> {
    itertools::iproduct!(columns, 0..2)
        .find(|&(column, row)| black.get(row, column))
        .map(|(column, row)| cell_name(row, column))
}

fn check_path(black: &BitGrid, cells: &[(usize, usize)]) -> Reason {
    let mut unvisited = black.clone();
    let mut previous: Option<(usize, usize)> = None;
    for &(row, column) in cells {
        let fault = if row >= 2 || column >= black.width() || !black.get(row, column) {
            "is not a black cell"
        } else if !unvisited.get(row, column) {
            "is visited twice"
        } else if previous.is_some_and(|(r, c)| r.abs_diff(row) + c.abs_diff(column) != 1) {
            "shares no side with the cell before it"
        } else {
            unvisited.set(row, column, false);
            previous = Some((row, column));
            continue;
        };
        return Err(format!("{} {fault}", cell_name(row, column)));
    }
    if let Some(cell) = first_black(&unvisited, 0..black.width()) {
        return Err(format!("the path misses {cell}"));
    }
    if cells.is_empty() {
        return Err("the path is empty".into());
    }
    let length = counted(cells.len() as u128, "cell");
    Ok(format!(
        "this path of {length} visits every black cell once"
    ))
}

fn check_break(black: &BitGrid, after: usize) -> Reason {
    let boundary = format!("from column {} to the next", ordinal(after));
    if after >= black.width().saturating_sub(1) {
        return Err(format!("there is no boundary {boundary}"));
    }
    if (0..2).any(|row| black.get(row, after) && black.get(row, after + 1)) {
        return Err(format!("a step leads {boundary}"));
    }
    let sides = [0..after + 1, after + 1..black.width()];
    if sides
        .into_iter()
        .any(|side| first_black(black, side).is_none())
    {
        return Err(format!(
            "no black cell is cut off by the boundary {boundary}"
        ));
    }
    Ok(format!(
        "no step leads {boundary}, and there are black cells on both sides"
    ))
}

fn check_parity(black: &BitGrid, left: usize, right: usize) -> Reason {
    let pair = format!("columns {} and {}", ordinal(left), ordinal(right));
    if left >= right || right >= black.width() {
        return Err(format!("{pair} are not two columns from left to right"));
    }
    if [left, right]
        .iter()
        .any(|&end| black.get(0, end) == black.get(1, end))
    {
        return Err(format!("{pair} do not have a single black cell each"));
    }
    if let Some(column) = (left + 1..right).find(|&c| !black.get(0, c) || !black.get(1, c)) {
        return Err(format!("column {} is not full", ordinal(column)));
    }
    let color = |column: usize| (usize::from(black.get(1, column)) + column) % 2;
    if color(left) != color(right) {
        return Err(format!("a path can zigzag between {pair}"));
    }
    let (rows, needed) = if black.get(0, left) == black.get(0, right) {
        ("the same row", "even")
    } else {
        ("different rows", "odd")
    };
    Ok(format!(
        "{pair} have their only black cells in {rows}, so a path needs an {needed} number of \
         full columns between them, not {}",
        right - left - 1
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algorithms::snake::{evidence::produce, is_snake};

    #[test]
    fn every_small_grid_gets_evidence_that_holds() {
        for black in (0..=7).flat_map(|width| BitGrid::every(2, width)) {
            check(&black, is_snake(&black), &produce(&black)).unwrap();
        }
    }

    #[test]
    fn no_obstruction_is_accepted_for_a_snake() {
        for black in BitGrid::every(2, 6).filter(is_snake) {
            for (left, right) in itertools::iproduct!(0..8, 0..8) {
                assert!(check(&black, false, &Evidence::Parity { left, right }).is_err());
                assert!(check(&black, false, &Evidence::Disconnected { after: left }).is_err());
            }
        }
    }

    #[test]
    fn a_parity_pair_is_stored_and_explained() {
        let black = BitGrid::parse(".#./###", "#");
        let stored = serde_json::to_string(&produce(&black)).unwrap();
        assert_eq!(stored, r#"{"parity":{"left":0,"right":2}}"#);
        assert_eq!(
            check(&black, false, &serde_json::from_str(&stored).unwrap()).unwrap(),
            "columns 1 and 3 have their only black cells in the same row, so a path needs an \
             even number of full columns between them, not 1"
        );
    }

    #[test]
    fn altered_evidence_is_rejected_with_its_reason() {
        let black = BitGrid::parse("##../.##.", "#");
        let path = |cells: &[(usize, usize)]| Evidence::Path(cells.to_vec());
        let parity = |left, right| Evidence::Parity { left, right };
        for (answer, evidence, reason) in [
            (
                true,
                parity(0, 2),
                "the answer is yes, but the evidence is for no",
            ),
            (true, path(&[(usize::MAX, 0)]), "is not a black cell"),
            (true, path(&[(1, 0)]), "is not a black cell"),
            (true, path(&[(0, 0), (0, 1), (0, 0)]), "visited twice"),
            (true, path(&[(0, 0), (1, 1)]), "shares no side"),
            (
                true,
                path(&[(0, 0), (0, 1), (1, 1)]),
                "misses row 2, column 3",
            ),
            (false, Evidence::NoBlackCell, "row 1, column 1 is black"),
            (false, Evidence::Disconnected { after: 1 }, "a step leads"),
            (
                false,
                Evidence::Disconnected { after: 2 },
                "no black cell is cut off",
            ),
            (
                false,
                Evidence::Disconnected { after: usize::MAX },
                "no boundary",
            ),
            (false, parity(2, 0), "from left to right"),
            (false, parity(0, 1), "a single black cell each"),
            (false, parity(0, 2), "can zigzag"),
        ] {
            let rejection = check(&black, answer, &evidence).unwrap_err();
            assert!(rejection.contains(reason), "{rejection}");
        }
    }
}
