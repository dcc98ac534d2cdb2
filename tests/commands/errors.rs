//! Bad input and limits: each gives its exit code and names its cause.

use crate::folder::{Folder, gainsay};

#[test]
fn a_time_limit_is_undecided() {
    gainsay("audit margins --range n=7 --exhaustive --time 100ms")
        .exits(3)
        .says("time limit");
    let pigeons = "int: n; array[0..n] of var 1..n: hole; constraint forall(i, j in 0..n where i < j)(hole[i] != hole[j]);";
    Folder::new()
        .write("pigeons.mzn", pigeons)
        .feed("solve pigeons.mzn --with brute --time 100ms", "n = 30;")
        .exits(3)
        .says("time");
}

#[test]
fn a_scope_without_a_valid_instance_is_undecided() {
    gainsay("audit margins --range n=2 --assume false --exhaustive")
        .exits(3)
        .says("no instance in range is valid");
}

#[test]
fn bad_arguments_name_their_cause() {
    for (arguments, cause) in [
        ("audit margins --range n=4..2", "the range 4..2 is empty"),
        ("audit margins --range n=1-12", "write 1..12"),
        ("audit margins --range size=3", "size"),
        ("audit margins no-such-rule", "row-by-row"),
        (
            "audit margins --oracle cplex",
            "the engines are sat, ilp, search, elimination and brute",
        ),
        ("audit margins --time soon", "such as 30s"),
        (
            "audit margins --exhaustive --random 5",
            "cannot be used with",
        ),
        ("audit margins --format xml", "xml"),
        ("solve no-such-problem", "no-such-problem"),
        ("solve margins missing.in", "missing.in"),
        (
            "export margins --as lp --bound 3",
            "--bound goes with --as cnf",
        ),
    ] {
        gainsay(arguments).exits(2).says(cause);
    }
}

#[test]
fn a_malformed_instance_is_named_with_its_place() {
    for (problem, input, place, cause) in [
        ("margins", "2\n1 2\n1\n", "in:3:2", "cols[2]"),
        ("margins", "2\n1 3\n1 2\n", "in:", "rows[2]"),
        ("moreblack", "2 3\n###\n##\n", "in:3:", "3"),
        (
            "moreblack",
            "2 3\n###\n#?#\n",
            "in:3:2",
            "stray character '?'",
        ),
        ("moreblack", "1000000 1000000\n#\n", "in:", "limit"),
        (
            "snake",
            "1\n2\n..\n..\n",
            "in:",
            "at least one cell is black",
        ),
    ] {
        Folder::new()
            .write("in", input)
            .run(&format!("solve {problem} in"))
            .exits(2)
            .says(place)
            .says(cause);
    }
}

#[test]
fn a_faulty_model_is_shown_with_its_line() {
    for (line, cause) in [
        ("constraint x + {1} = n;", "set of int"),
        ("constraint y = n;", "`y`"),
        ("var float: f;", "float"),
    ] {
        Folder::new()
            .write("bad.mzn", format!("int: n;\nvar 1..3: x;\n{line}\n"))
            .feed("solve bad.mzn", "n = 1;")
            .exits(2)
            .says("bad.mzn:3:")
            .says(line)
            .says(cause);
    }
}

#[test]
fn an_input_without_bounds_is_told_the_range_to_add() {
    Folder::new()
        .write("open.mzn", "int: n; var 0..n: x;")
        .run("audit open.mzn")
        .exits(2)
        .says("--range n=");
}

#[test]
fn a_name_that_is_built_in_and_local_is_refused() {
    let folder = Folder::new();
    folder
        .run("new snake")
        .exits(0)
        .says("gainsay audit ./snake");
    folder
        .run("list snake")
        .exits(2)
        .says("builtin:snake")
        .says("./snake");
}

#[test]
fn a_model_that_rejects_its_sample_is_blamed_before_the_candidate() {
    let folder = Folder::new();
    folder.run("new heaps").exits(0);
    folder.write("heaps/samples/1.ans", "6\n");
    folder
        .run("audit heaps lighter-heap --random 10 --time 1h")
        .exits(2)
        .says("the model rejects this sample's answer");
}

#[test]
fn a_misnamed_file_in_a_problem_is_pointed_out() {
    for (name, naming) in [
        ("samples/1.ans.txt", "a sample is NAME.in"),
        ("samples/2.ans", "a sample is NAME.in"),
        ("rules/idea.mzn.txt", "a rule is NAME.mzn"),
        ("Problem.toml.txt", "the manifest is named"),
    ] {
        let folder = Folder::new();
        for plain in ["p/samples/1.in", "p/samples/README.md", "p/rules/.keep"] {
            folder.write(plain, "");
        }
        folder
            .write("p/model.mzn", "var bool: x;")
            .write(&format!("p/{name}"), "")
            .run("audit p --exhaustive")
            .exits(0)
            .says(&format!("warning: p/{name} is not read; {naming}"));
    }
}

#[test]
fn habits_from_other_languages_get_the_spelling_to_use() {
    let folder = Folder::new();
    folder.refuses("audit margins --assume n>1&&n<3", r"`and` as /\");
    folder.refuses("audit margins --range n=1..1e9", "write 10^9");
    folder.refuses("survey margins fast --csv x --html x", "the same file");
    folder.write("wide.c", b"\xff\xfei\0n\0t\0");
    folder.refuses("audit margins wide.c", "save it as UTF-8");
}

#[test]
fn a_sample_that_does_not_fit_the_format_is_not_blamed_on_the_model() {
    let folder = Folder::new();
    folder
        .write("p/model.mzn", "1..3: n; var 1..3: x;")
        .write("p/problem.toml", "format.default.input = '{n}'")
        .write("p/samples/1.in", "2")
        .write("p/samples/1.ans", "2");
    folder.refuses("audit p", "does not fit `output` of the format `default`");
}
