//! What a program's output claims.

use super::*;
use crate::problem::{Answer, Statement};

fn possible(statements: &[Statement]) -> Result<Claim> {
    Ok(Claim::Possible(statements.to_vec()))
}

fn values(cells: &[i64]) -> Statement {
    Statement::Cells {
        variable: 0,
        cells: cells.to_vec(),
    }
}

const IMPOSSIBLE: Result<Claim> = Ok(Claim::Impossible);
const THREE_SNAKES: &str = "3\n1\n#\n#\n1\n#\n#\n1\n#\n#\n";

#[test]
fn words_match_in_any_case_but_only_whole() {
    let snake = built_in("snake");
    for output in [
        "yes\nno\nno\n",
        "YES No nO",
        "\n\n Yes \r\n\r\nno\t\nNO\u{1a}",
    ] {
        assert_eq!(
            claims(&snake, None, THREE_SNAKES, output),
            [possible(&[]), IMPOSSIBLE, IMPOSSIBLE]
        );
    }
    for (output, count, reason) in [
        (
            "yes\nnot\nno",
            2,
            "out:2:1: expected \"yes\" or \"no\", found \"not\"",
        ),
        (
            "yesno\nno",
            1,
            "out:1:1: expected \"yes\" or \"no\", found \"yesno\"",
        ),
        ("yes\nno\n", 3, "found the end of the text"),
        (
            "yes\nno\nno\nno",
            3,
            "out:4:1: expected the end of the text",
        ),
    ] {
        let mut found = claims(&snake, None, THREE_SNAKES, output);
        assert_eq!(found.len(), count, "{output:?}");
        assert_refused(found.pop().unwrap(), reason);
    }
}

#[test]
fn a_board_may_have_spaces_and_the_other_letter_case() {
    let claim = |output| claims(&built_in("margins"), None, "2\n1 1\n1 1", output).remove(0);
    for output in ["X.\n.X\n", "x .\n. x", "X. .X"] {
        assert_eq!(claim(output), possible(&[values(&[1, 0, 0, 1])]));
    }
    assert_eq!(claim(" -1 "), IMPOSSIBLE);
    assert_refused(claim("-10"), "out:1:1: stray character '-'");
    assert_refused(
        claim("X\n..X"),
        "out:1:2: row 1 of `board` has 1 character, expected 2",
    );
}

#[test]
fn the_impossible_text_may_begin_an_answer() {
    let model = "int: n; array[1..n] of var -10..9: x; solve satisfy;";
    let problem = with_format(
        model,
        "cases = 9\ninput = '{n}'\noutput = '{x}'\nimpossible = '-1'",
    );
    let read = |output| claims(&problem, None, "2\n2\n2", output);
    assert_eq!(
        read("-1 2\n-1"),
        [possible(&[values(&[-1, 2])]), IMPOSSIBLE]
    );
    assert_eq!(
        read("-1\n-10 -1"),
        [IMPOSSIBLE, possible(&[values(&[-10, -1])])]
    );
    assert_eq!(
        read("-1\n2\n3\n4"),
        [possible(&[values(&[-1, 2])]), possible(&[values(&[3, 4])])]
    );
    assert_eq!(read("-1 -1"), [IMPOSSIBLE, IMPOSSIBLE]);
}

#[test]
fn an_answer_that_prints_as_impossible_is_refused() {
    let model = "int: n; var 0..n: x; solve minimize x;";
    let problem = with_format(
        model,
        "input = '{n}'\noutput = '{objective}'\nimpossible = '0'",
    );
    let write = |objective| {
        let answer = Answer {
            variables: vec![None],
            objective: Some(objective),
        };
        problem.write_output(problem.format(None)?, &read(&problem, "20"), Some(&answer))
    };
    assert_eq!(write(10).unwrap(), "10\n");
    assert_refused(write(0), "is ambiguous");
}

#[test]
fn a_value_outside_its_domain_is_left_to_the_judge() {
    assert_eq!(
        claims(&built_in("sort"), None, "2\n5 5", "0\n7"),
        [possible(&[values(&[0, 7])])]
    );
}

#[test]
fn a_list_of_indices_may_be_empty_or_run_over_lines() {
    let claim =
        |output| claims(&built_in("knapsack"), None, "3 9\n1 1\n1 1\n1 1", output).remove(0);
    assert_eq!(
        claim("0"),
        possible(&[values(&[0, 0, 0]), Statement::Objective(0)])
    );
    for output in ["2\n1 3\n", "2 3 1", "2\n\n1\n3\n"] {
        assert_eq!(
            claim(output),
            possible(&[values(&[1, 0, 1]), Statement::Objective(2)])
        );
    }
    assert_refused(claim("2\n1 1"), "out:2:3: take[1] is listed twice");
    assert_refused(
        claim("2\n0 1"),
        "out:2:1: 0 is not an index of `take`, which has 1..3",
    );
}

#[test]
fn a_count_alone_is_a_claim() {
    let problem = with_format("var set of 1..4: s; solve satisfy;", "output = '{count s}'");
    assert_eq!(
        claims(&problem, None, "", "3"),
        [possible(&[Statement::Count {
            variable: 0,
            count: 3
        }])]
    );
}

#[test]
fn minizincs_own_output_is_read() {
    let claim = |format, output| {
        claims(&built_in("coin-change"), Some(format), "2 2\n1 2", output).remove(0)
    };
    let improving = "count = [2, 0];\n----------\n% time: 0\ncount = [0, 1];\n_objective = 1;\n----------\n==========\n";
    let best = possible(&[values(&[0, 1]), Statement::Objective(1)]);
    assert_eq!(claim("dzn", improving), best);
    assert_eq!(
        claim(
            "json",
            "{\n \"count\" : [0, 1],\n \"_objective\" : 1\n}\n----------\n"
        ),
        best
    );
    for format in ["dzn", "json"] {
        assert_eq!(claim(format, "=====UNSATISFIABLE=====\n"), IMPOSSIBLE);
        assert_eq!(claim(format, "Impossible"), IMPOSSIBLE);
        assert_refused(claim(format, "=====UNKNOWN====="), "out:1:1:");
    }
    assert_refused(claim("dzn", ""), "no value is given for `count`");
}
