//! Checks that a coloring has the most black squares, and is the first such in reading order.
//!
//! Why it is a proof: the evidence splits the squares into components, and lists each square
//! after a neighbor, so one square's color fixes its whole component. Any other proper coloring
//! therefore inverts some components. Inverting one with more black than white loses black
//! squares; inverting a balanced one whose first square is black comes later in reading order.

use serde_json::Value;

use super::checker::{Dedicated, Reason, Shown, cell_name, grid, ordinal, read};
use crate::algorithms::BitGrid;
use crate::algorithms::moreblack::evidence::Evidence;
use crate::ir::Field;
use crate::verify::findings::counted;

pub static MOREBLACK: Dedicated = Dedicated {
    fingerprints: &["88bec92d02ae6cf7f3f52032a86c14aa222531186204f1f3eb75b7f2ac940235"],
    variable: "color",
    has_objective: true,
    judge,
};

/// The values of the model's `Color`.
const HOLE: i64 = 1;
const BLACK: i64 = 2;
const WHITE: i64 = 3;

/// The evidence is the best coloring and the components that show it to be. No other is right.
fn judge(instance: &[Field], shown: Option<Shown>, evidence: &Value) -> Result<Reason, String> {
    let board = grid(&instance[2]);
    let black: Vec<usize> = read(&evidence["black"])?;
    let mut best: Vec<i64> = (board.to_bytes().iter())
        .map(|&square| if square == 1 { WHITE } else { HOLE })
        .collect();
    for cell in black {
        *best
            .get_mut(cell)
            .ok_or("a black square is off the board")? = BLACK;
    }
    let flags: Vec<u8> = best.iter().map(|&color| (color == BLACK).into()).collect();
    let black = BitGrid::from_bytes(board.height(), board.width(), &flags);
    let truth = check(&board, &black, &read(&evidence["connected"])?)?;
    let count = black.count_ones() as i64;
    let Some(Shown { cells, objective }) = shown else {
        return Ok(Err(truth));
    };
    Ok(match (cells, objective) {
        (_, Some(value)) if value != count => Err(format!("the objective is not {value}: {truth}")),
        (Some(cells), _) if cells != best => Err(format!("another coloring is best: {truth}")),
        _ => Ok(truth),
    })
}

/// `black` is the answer: the squares of `board` that are colored black.
fn check(board: &BitGrid, black: &BitGrid, evidence: &Evidence) -> Reason {
    let (height, width) = (board.height(), board.width());
    if (black.height(), black.width()) != (height, width) {
        return Err(format!("the coloring is not {height} by {width}"));
    }
    let component_of = label(board, &evidence.components)?;

    // For each component: its black squares, and whether its first square is one.
    let mut tallies = vec![(0, None); evidence.components.len()];
    for (row, column) in itertools::iproduct!(0..height, 0..width) {
        let is_black = black.get(row, column);
        let reject = |fault| Err(format!("{} {fault}", cell_name(row, column)));
        let component = match component_of[row * width + column] {
            Some(component) => component,
            None if board.get(row, column) => return reject("is in no component"),
            None if is_black => return reject("is a hole, but is colored"),
            None => continue,
        };
        for (r, c) in neighbors(board, row, column) {
            if black.get(r, c) == is_black {
                return reject("has the color of a neighbor");
            }
            if component_of[r * width + c].is_some_and(|other| other != component) {
                return reject("touches another component");
            }
        }
        let (count, first_is_black) = &mut tallies[component];
        *count += usize::from(is_black);
        first_is_black.get_or_insert(is_black);
    }

    let mut total = 0;
    for (index, (count, first_is_black)) in tallies.into_iter().enumerate() {
        let white = evidence.components[index].len() - count;
        let reject = |fault: &str| Err(format!("component {} {fault}", ordinal(index)));
        match first_is_black {
            None => return reject("is empty"),
            _ if count < white => return reject(&format!("has {count} black and {white} white")),
            Some(false) if count == white => return reject("is balanced, but starts with white"),
            _ => total += count as u128,
        }
    }
    Ok(format!(
        "the board has {}, and in each the larger class is black, or on a tie the class of the \
         first square; so no coloring has more than {}, and none with as many comes earlier",
        counted(evidence.components.len() as u128, "component"),
        counted(total, "black square"),
    ))
}

/// Each cell's component, once the lists are seen to be disjoint, connected sets of squares.
fn label(board: &BitGrid, components: &[Vec<usize>]) -> Result<Vec<Option<usize>>, String> {
    let width = board.width();
    let mut component_of = vec![None; board.height() * width];
    for (component, squares) in components.iter().enumerate() {
        for (place, &square) in squares.iter().enumerate() {
            if square >= component_of.len() {
                return Err(format!("cell {square} is outside the board"));
            }
            let (row, column) = (square / width, square % width);
            let reject = |fault| Err(format!("{} {fault}", cell_name(row, column)));
            if !board.get(row, column) {
                return reject("is a hole, but is in a component");
            }
            if component_of[square].replace(component).is_some() {
                return reject("is listed twice");
            }
            let is_listed = |(r, c)| component_of[r * width + c] == Some(component);
            if place > 0 && !neighbors(board, row, column).any(is_listed) {
                return reject("touches no earlier square of its component");
            }
        }
    }
    Ok(component_of)
}

/// The squares that share a side with this one.
fn neighbors(board: &BitGrid, row: usize, column: usize) -> impl Iterator<Item = (usize, usize)> {
    let (above, left) = (row.wrapping_sub(1), column.wrapping_sub(1));
    [
        (above, column),
        (row, left),
        (row, column + 1),
        (row + 1, column),
    ]
    .into_iter()
    .filter(|&(r, c)| r < board.height() && c < board.width() && board.get(r, c))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algorithms::moreblack::{color, evidence::produce};

    #[test]
    fn only_the_best_coloring_is_accepted() {
        for board in BitGrid::every(2, 4) {
            let evidence = produce(&board);
            let accepted = BitGrid::every(2, 4).filter(|it| check(&board, it, &evidence).is_ok());
            assert_eq!(accepted.collect::<Vec<_>>(), [color(&board)]);
        }
    }

    #[test]
    fn colorings_of_boards_many_words_wide_are_certified() {
        let widths = [1, 50, 63, 64, 65, 128, 333];
        for (width, density) in itertools::iproduct!(widths, [0.3, 0.6, 0.8, 0.995]) {
            for (height, seed) in itertools::iproduct!([1, 2, 50], 0..4) {
                let board = BitGrid::random(height, width, density, seed);
                check(&board, &color(&board), &produce(&board)).unwrap();
            }
        }
    }

    #[test]
    fn altered_evidence_is_rejected_with_its_reason() {
        let board = BitGrid::parse("###.##", "#");
        for (coloring, components, reason) in [
            ("bwb.b", "[[0,1,2],[4,5]]", "not 1 by 6"),
            ("bwbbbw", "[[0,1,2],[4,5]]", "is a hole, but is colored"),
            ("bbw.bw", "[[0,1,2],[4,5]]", "the color of a neighbor"),
            ("wbw.bw", "[[0,1,2],[4,5]]", "1 black and 2 white"),
            ("bwb.wb", "[[0,1,2],[5,4]]", "starts with white"),
            ("bwb.wb", "[[0,1,2,4,5]]", "touches no earlier square"),
            (
                "bwb.wb",
                "[[0,1,2,3,4,5]]",
                "is a hole, but is in a component",
            ),
            ("bwb.wb", "[[0,1,2]]", "is in no component"),
            ("bwb.bw", "[[0,1],[2],[4,5]]", "touches another component"),
            ("bwb.bw", "[[0,1,2,1],[4,5]]", "listed twice"),
            ("bwb.bw", "[[0,1,2],[4,5,6]]", "outside the board"),
            ("bwb.bw", "[[0,1,2],[4,5],[]]", "is empty"),
        ] {
            let evidence = serde_json::from_str(&format!(r#"{{"components":{components}}}"#));
            let finding = check(&board, &BitGrid::parse(coloring, "b"), &evidence.unwrap());
            let rejection = finding.unwrap_err();
            assert!(rejection.contains(reason), "{rejection}");
        }
    }
}
