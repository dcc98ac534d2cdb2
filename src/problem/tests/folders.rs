//! Folders, manifests and the templates in them.

use std::fs;

use super::*;

const KEYS: &str = "int: n; array[1..n] of int: a; array[1..n] of var bool: x; solve satisfy;";

#[test]
fn no_break_spaces_in_a_manifest_are_spaces() {
    let problem = try_problem(KEYS, "title\u{a0}=\u{a0}'a\u{a0}b'").unwrap();
    assert_eq!(problem.title.as_deref(), Some("a b"));
}

#[test]
fn a_broken_manifest_is_named_with_its_line() {
    for (manifest, reason) in [
        (
            "title = 'a'\ntitel = 'b'",
            "problem.toml:2:1: unknown key `titel`",
        ),
        (
            "[format.default]\n\nimposible = 'no'",
            "problem.toml:3:1: unknown key `imposible`",
        ),
        ("[range]\nn = 1..12", "a range needs quotes"),
        (
            "version = 2\nnovelty = 1",
            "problem.toml:1:11: manifest version 2 needs a newer Gainsay",
        ),
        (
            "[range]\nn = [1, 2]",
            "problem.toml:2:5: a range is a string",
        ),
        ("\ntie_break = 'y'", "problem.toml:2:14:"),
        ("[format.json]", "every problem has this format"),
        (
            "[format.a]\ncases = 0",
            "problem.toml:2:9: `cases` must be in 1..",
        ),
        (
            "[format.a]\ncases = 5\ninput = '{a}'",
            "`cases` needs an `input` and an `output`",
        ),
        ("[format.a]\nimpossible = ' '", "must not be blank"),
        (
            "[format.a]\noutput = 'No'\nimpossible = 'no'",
            "reads the same as `impossible`",
        ),
        (
            "[format.a]\ninput = \"\"\"\n{n}\n{b}\n\"\"\"",
            "problem.toml:4:1: the model has no input `b`; it has n, a",
        ),
        (
            "[format.a]\ninput = '{n}'",
            "the template lacks the input `a`",
        ),
        (
            "[format.a]\ninput = '{a} {n}'",
            "nothing says where this list ends",
        ),
        (
            "[format.a]\ninput = '{n}{a}'",
            "would run into what follows",
        ),
        (
            "[format.a]\ninput = '{n} {a'",
            "problem.toml:2:14: this `{` is not closed",
        ),
        (
            "[format.a]\ninput = '{which a}'",
            "neither an array of Booleans nor a set",
        ),
        (
            "[format.a]\noutput = '{objective}'",
            "the model has no objective",
        ),
        ("[format.a]\noutput = '{x:..}'", "stands for two values"),
        ("[format.a]\noutput = '{sum x}'", "is not a placeholder"),
    ] {
        assert_refused(try_problem(KEYS, manifest), reason);
    }
}

#[test]
fn ranges_keep_their_order_and_their_lines() {
    let problem = try_problem(KEYS, "version = 1\n[range]\nn = 4\na = '1..n'").unwrap();
    let expected = [
        ("n", "problem.toml:3", "4"),
        ("a", "problem.toml:4", "1..n"),
    ];
    assert_eq!(
        problem.ranges,
        expected.map(|(key, name, text)| (key.to_owned(), Source::new(name, text)))
    );
    assert_eq!(problem.format(None).unwrap().name, "dzn");
}

#[test]
fn a_folder_is_read_whole_and_rebuilt_from_its_files() {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("shared/sizes.mzn", "include \"more.mzn\"; int: n;"),
        ("shared/more.mzn", "int: k;"),
        (
            "mine/model.mzn",
            "include \"../shared/sizes.mzn\"; var 0..n: x; solve satisfy;",
        ),
        ("mine/other.mzn", "int: z; solve satisfy;"),
        ("mine/problem.toml", "\u{feff}title = 'Mine'\r\n"),
        ("mine/rules/zero.mzn", "var int: rule_x = 0;"),
        ("mine/samples/a.in", "n = 1; k = 1;"),
        ("mine/samples/._a.in", ""),
    ] {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let open = |path: &str| {
        Problem::open(
            root.path().join(path).to_str().unwrap(),
            &["n > 0".to_owned()],
        )
    };
    for path in ["mine", "mine/", "mine/model.mzn"] {
        let problem = open(path).unwrap();
        assert_eq!(
            (problem.name.as_str(), problem.title.as_deref()),
            ("mine", Some("Mine"))
        );
        assert_eq!(
            (problem.rule_names(), problem.samples().len()),
            (vec!["zero"], 1)
        );
        assert!(
            problem
                .files
                .keys()
                .all(|key| key.split('/').all(|part| part != ".."))
        );
        assert_refused(try_read(&problem, "n = 0; k = 1;"), "n > 0");
        let rebuilt = Problem::from_files("mine", problem.files, &[]).unwrap();
        assert_eq!(rebuilt.model.inputs().len(), 2);
    }
    let bare = Problem::open(root.path().join("mine/other.mzn").to_str().unwrap(), &[]).unwrap();
    assert_eq!((bare.name.as_str(), bare.files.len()), ("other", 1));
    assert_refused(open("shared"), "needs a model.mzn");
    assert_refused(
        open("mine/problem.toml"),
        "a built-in name, a folder or a .mzn file",
    );
    assert_refused(
        open("absent"),
        "the built-in problems are bin-packing, coin-change",
    );
}

fn open_files(files: &[(&str, &str)]) -> Problem {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Problem::open(root.path().to_str().unwrap(), &[]).unwrap()
}

#[test]
fn an_include_is_the_neighbor_of_the_file_that_names_it() {
    let main = r#"include "own.mzn"; include "../rules/./both.mzn";"#;
    let problem = open_files(&[
        (
            "model.mzn",
            r#"include "a/main.mzn"; include "b/main.mzn";"#,
        ),
        ("own.mzn", "int: hidden;"),
        ("a/main.mzn", main),
        ("a/own.mzn", "int: a;"),
        ("b/main.mzn", main),
        ("b/own.mzn", "int: b;"),
        ("rules/both.mzn", "int: both;"),
        ("rules/unused.mzn", ""),
    ]);
    let stored = problem.defining_files();
    let stored = stored.map(|(path, text)| (path.to_owned(), Source::new(path, text)));
    let rebuilt = Problem::from_files("rebuilt", stored.collect(), &[]).unwrap();
    assert_eq!(rebuilt.files.len(), 6);
    for problem in [problem, rebuilt] {
        let inputs = problem.model.inputs().iter();
        assert!(inputs.map(|input| &input.name).eq(["a", "both", "b"]));
    }
}

#[test]
fn a_samples_answer_may_end_in_out_and_a_lone_format_have_any_name() {
    let problem = open_files(&[
        ("model.mzn", KEYS),
        ("problem.toml", "[format.contest]\ninput = '{n} {a}'"),
        ("samples/1.in", "1 5"),
        ("samples/1.out", "x = [true];"),
    ]);
    assert_eq!(problem.samples()[0].1.unwrap().text, "x = [true];");
    assert_eq!(problem.format(None).unwrap().name, "contest");
}

#[test]
fn an_include_that_a_link_sends_elsewhere_is_refused() {
    let open_with = |link: &str, target: &str, model: &str| {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("mine/model.mzn", model),
            ("mine/k.mzn", "int: k = 0;"),
            ("shared/k.mzn", "int: k = 1;"),
            ("shared/beside.mzn", r#"include "k.mzn";"#),
            ("shared/lib/above.mzn", r#"include "../k.mzn";"#),
            ("shared/lib/plain.mzn", "int: k = 2;"),
        ] {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let mine = root.path().join("mine");
        std::os::unix::fs::symlink(target, mine.join(link)).unwrap();
        Problem::open(mine.to_str().unwrap(), &[])
    };
    for (link, target, written) in [
        ("lib", "../shared/lib", "lib/above.mzn"),
        ("lib", "../shared/lib", "lib/../k.mzn"),
        ("own.mzn", "../shared/beside.mzn", "own.mzn"),
    ] {
        let opened = open_with(link, target, &format!("include \"{written}\";"));
        let error = opened.err().unwrap().to_string();
        assert!(error.contains(".mzn:1:"), "{error}");
        assert!(error.contains("shared/k.mzn; name the linked"), "{error}");
    }
    assert!(open_with("lib", "../shared/lib", r#"include "lib/plain.mzn";"#).is_ok());
}
