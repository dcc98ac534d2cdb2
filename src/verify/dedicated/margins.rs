//! Checks that a board with given row and column sums exists, or that none does.
//!
//! Why it is a proof: a board shows itself. Rows and columns count the same squares, so their
//! totals must agree. And a column has one square in each row, so it gives k rows at most k
//! squares, and at most its sum; rows that need more than all the columns give cannot be filled.

use serde_json::Value;

use super::checker::{Dedicated, Reason, Shown, ordinal, read, require_same_answer, sums};
use crate::algorithms::margins::evidence::Evidence;
use crate::ir::Field;
use crate::verify::findings::counted;

pub static MARGINS: Dedicated = Dedicated {
    fingerprints: &["0140726d679f46827b5329fb774d63a766d07de077cbdef467834c433451f976"],
    variable: "board",
    has_objective: false,
    judge,
};

fn judge(instance: &[Field], shown: Option<Shown>, evidence: &Value) -> Result<Reason, String> {
    let (rows, cols, evidence) = (sums(&instance[1]), sums(&instance[2]), read(evidence)?);
    let solvable = matches!(evidence, Evidence::Board(_));
    let truth = check(&rows, &cols, solvable, &evidence)?;
    Ok(match shown.and_then(|shown| shown.cells) {
        _ if solvable != shown.is_some() => Err(truth),
        Some(cells) => check_cells(&rows, &cols, cells),
        None => Ok(truth),
    })
}

fn check_cells(rows: &[usize], cols: &[usize], cells: &[i64]) -> Reason {
    let letter = |cell: &i64| match cell {
        0 => '.',
        1 => 'X',
        _ => '?',
    };
    let lines = cells.chunks(cols.len().max(1));
    let board = lines
        .map(|line| line.iter().map(letter).collect())
        .collect();
    check(rows, cols, true, &Evidence::Board(board))
}

/// To check a particular board, pass it as `Evidence::board`.
fn check(rows: &[usize], cols: &[usize], solvable: bool, evidence: &Evidence) -> Reason {
    require_same_answer(solvable, matches!(evidence, Evidence::Board(_)))?;
    match evidence {
        Evidence::Board(board) => check_board(rows, cols, board),
        Evidence::UnequalTotals => check_totals(rows, cols),
        Evidence::Cut { rows: cut } => check_cut(rows, cols, cut),
    }
}

fn check_board(rows: &[usize], cols: &[usize], board: &[String]) -> Reason {
    let (height, width) = (rows.len(), cols.len());
    if board.len() != height || board.iter().any(|line| line.len() != width) {
        return Err(format!("the board is not {height} by {width}"));
    }
    let (mut in_rows, mut in_cols) = (vec![0; height], vec![0; width]);
    for (row, line) in board.iter().enumerate() {
        for (column, cell) in line.bytes().enumerate() {
            if cell != b'X' && cell != b'.' {
                return Err(format!(
                    "row {} has a cell that is neither X nor .",
                    ordinal(row)
                ));
            }
            in_rows[row] += usize::from(cell == b'X');
            in_cols[column] += usize::from(cell == b'X');
        }
    }
    for (line, found, wanted) in [("row", in_rows, rows), ("column", in_cols, cols)] {
        if let Some(index) = (0..wanted.len()).find(|&index| found[index] != wanted[index]) {
            let has = counted(found[index] as u128, "square");
            return Err(format!(
                "{line} {} has {has}, not {}",
                ordinal(index),
                wanted[index]
            ));
        }
    }
    Ok(format!(
        "this {height} by {width} board has every row sum and every column sum"
    ))
}

fn check_totals(rows: &[usize], cols: &[usize]) -> Reason {
    let [in_rows, in_cols] = [rows, cols].map(|sums| sums.iter().map(|&sum| sum as u128).sum());
    let squares = counted(in_rows, "square");
    if in_rows == in_cols {
        return Err(format!("the rows and the columns both total {squares}"));
    }
    Ok(format!(
        "the rows total {squares}, but the columns total {in_cols}"
    ))
}

fn check_cut(rows: &[usize], cols: &[usize], cut: &[usize]) -> Reason {
    let mut in_cut = vec![false; rows.len()];
    let mut needed = 0;
    for &row in cut {
        match in_cut.get_mut(row) {
            None => return Err(format!("there is no row {}", ordinal(row))),
            Some(true) => return Err(format!("row {} is in the cut twice", ordinal(row))),
            Some(listed) => *listed = true,
        }
        needed += rows[row] as u128;
    }
    let available: u128 = cols.iter().map(|&sum| sum.min(cut.len()) as u128).sum();
    let squares = counted(needed, "square");
    let comparison = match cut {
        [row] => format!(
            "row {} needs {squares}; the columns can give it {available}",
            ordinal(*row)
        ),
        _ => format!(
            "these {} rows need {squares}; the columns can give them {available}",
            cut.len()
        ),
    };
    if needed > available {
        Ok(comparison)
    } else {
        Err(format!("{comparison}, which is enough"))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::algorithms::margins::{evidence::produce, is_realizable};

    #[test]
    fn every_small_instance_gets_evidence_that_holds() {
        for sums in (0..7).map(|_| 0..=4).multi_cartesian_product() {
            let (rows, cols) = sums.split_at(4);
            check(rows, cols, is_realizable(rows, cols), &produce(rows, cols)).unwrap();
        }
    }

    #[test]
    fn a_cut_is_stored_and_explained() {
        let sums = [1, 3, 3];
        let stored = serde_json::to_string(&produce(&sums, &sums)).unwrap();
        assert_eq!(stored, r#"{"cut":{"rows":[1,2]}}"#);
        let finding = check(&sums, &sums, false, &serde_json::from_str(&stored).unwrap());
        assert_eq!(
            finding.unwrap(),
            "these 2 rows need 6 squares; the columns can give them 5"
        );
    }

    #[test]
    fn a_staircase_of_a_thousand_with_one_square_moved_has_a_cut() {
        let cols = (1..=1000).collect_vec();
        let mut rows = cols.clone();
        (rows[10], rows[500]) = (rows[10] - 1, rows[500] + 1);
        let finding = check(&rows, &cols, false, &produce(&rows, &cols)).unwrap();
        assert!(finding.starts_with("these 500 rows need"), "{finding}");
    }

    #[test]
    fn altered_evidence_is_rejected_with_its_reason() {
        let board = |text: &str| Evidence::Board(text.split('/').map(String::from).collect());
        let cut = |rows: &[usize]| Evidence::Cut {
            rows: rows.to_vec(),
        };
        for (solvable, evidence, reason) in [
            (
                false,
                board(".X/XX"),
                "the answer is no, but the evidence is for yes",
            ),
            (true, board(".X"), "not 2 by 2"),
            (true, board("é/XX"), "neither X nor ."),
            (true, board("XX/XX"), "row 1 has 2 squares, not 1"),
            (true, board("X./XX"), "column 1 has 2 squares, not 1"),
            (false, Evidence::UnequalTotals, "both total 3"),
            (false, cut(&[]), "enough"),
            (false, cut(&[1]), "enough"),
            (false, cut(&[1, 1]), "twice"),
            (false, cut(&[usize::MAX]), "there is no row"),
        ] {
            let rejection = check(&[1, 2], &[1, 2], solvable, &evidence).unwrap_err();
            assert!(rejection.contains(reason), "{rejection}");
        }
    }
}
