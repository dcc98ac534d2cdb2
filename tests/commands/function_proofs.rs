//! `prove` on Python functions, and the solver's part in an audit.

use serde_json::{Value, json};

use crate::folder::{Folder, Run, in_checkout};

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("greedies.py", include_str!("programs/greedies.py"));
    folder.write("t.py", include_str!("programs/traps.py"));
    folder.write("small.mzn", "array[1..3] of -1..2: a; 0..3: k;");
    folder.write("wide.mzn", "1..1000000: x; 1..1000000: y;");
    folder.write("paging.mzn", "int: n; array[1..n] of 1..5: page;");
    folder
}

#[track_caller]
fn proved(folder: &Folder, line: &str, route: &str) -> Value {
    let proof = folder.json(&format!("prove {line}"), 0);
    let last = proof["shapes"].as_array().unwrap().last().unwrap();
    assert_eq!(
        (&proof["about"], &last["by"]),
        (&json!("function"), &json!(route))
    );
    proof
}

#[track_caller]
fn refuted(folder: &Folder, line: &str, kind: &str, values: Value) {
    let found = &folder.json(&format!("prove {line}"), 1)["counterexample"];
    let seen = [&found["kind"], &found["values"], &found["smallest"]];
    assert_eq!(seen, [&json!(kind), &values, &json!(true)], "{line}");
}

#[test]
#[ignore = "needs Python"]
fn random_functions_agree_with_cpython() {
    let script = in_checkout("tests/translation/agree.py");
    let script = shlex::try_quote(script.to_str().unwrap()).unwrap();
    let mut command = Folder::new().command("python3", &format!("-B {script} 0 400"));
    Run::of(command.current_dir("/"))
        .exits(0)
        .says("400 agreed");
}

#[test]
#[ignore = "needs Python"]
fn the_right_greedies_are_proved_with_certificates() {
    let folder = folder();
    for (number, line) in [
        "intervals greedies.py:earliest_finish --range n=5",
        "margins greedies.py:least_commitment --range n=3",
        "snake greedies.py:is_snake --range n=14",
        "knapsack t.py:best_value --range n=3 --range capacity=0..5 --range weight=1..4 --range value=1..4",
        "coin-change t.py:fewest_coins --range n=2 --range coins=1..4 --range amount=0..6",
    ]
    .iter()
    .enumerate()
    {
        let proof = folder.json(&format!("prove {line} --certificate {number}"), 0);
        assert_ne!(proof["shapes"][0]["by"], "enumeration", "{line}");
        let verified = folder.run(&format!("verify {number}"));
        verified.exits(0).says("the translation: that translations.jsonl computes");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_proof_and_an_audit_name_the_same_counterexample() {
    let folder = folder();
    for line in [
        "makespan greedies.py:lpt --range machines=2 --range n=5",
        "bin-packing greedies.py:first_fit_decreasing --range n=6",
        "coin-change greedies.py:largest_first --range amount=0..20",
        "knapsack greedies.py:density",
        "snake t.py:connected --range n=12",
    ] {
        let [proof, audit] = ["prove", "audit --no-save"]
            .map(|command| folder.json(&format!("{command} {line}"), 1)["counterexample"].take());
        assert_eq!(proof["smallest"], true, "{line}");
        for key in ["kind", "values", "smallest"] {
            assert_eq!(proof[key], audit[key], "{line}");
        }
    }
    let values = json!({"n": 12, "page": [1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5]});
    let line = "paging.mzn greedies.py:more_frames_never_hurt --range n=12";
    refuted(&folder, line, "crash", values);
}

#[test]
#[ignore = "needs Python"]
fn values_behave_as_in_python() {
    let folder = folder();
    proved(&folder, "small.mzn t.py:stable_when_reversed", "sat");
    proved(&folder, "small.mzn t.py:sums_a_set", "sat");
    for (name, a, k) in [
        ("aliased_rows", [-1, 0, 0], 0),
        ("floors", [-1, 0, 0], 0),
        ("indexes_past_the_end", [0, 0, 0], 3),
        ("heap_is_not_sorted", [0, 1, 0], 0),
        ("stale_cache", [0, 0, 0], 0),
        ("one_draw_in_many", [0, 0, 0], 0),
    ] {
        let line = format!("small.mzn t.py:{name}");
        refuted(&folder, &line, "crash", json!({"a": a, "k": k}));
    }
    let rounds = folder.json(
        "prove wide.mzn t.py:quotients_that_round_alike --time 5s",
        1,
    );
    assert!(rounds["counterexample"]["values"]["x"].as_i64().unwrap() >= 8192);
}

#[test]
#[ignore = "needs Python"]
fn a_corner_of_python_is_translated_right_or_refused() {
    let (folder, source) = (folder(), include_str!("programs/corners.py"));
    folder.write("corners.py", source);
    // A wrong translation would differ from CPython on the samples, which is exit code 4.
    folder.write("one.mzn", "77777770..77777780: x;");
    let names = source
        .lines()
        .filter_map(|line| line.strip_prefix("def ")?.strip_suffix("(x):"));
    for name in names {
        let proof = folder.json(&format!("prove one.mzn corners.py:{name}"), 1);
        assert_eq!(proof["counterexample"]["values"]["x"], 77777777, "{name}");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bare_yes_meets_no_claim() {
    let folder = folder();
    folder.write("yes.py", "def yes():\n    return True\n");
    let line = "prove makespan yes.py:yes --range n=3 --range machines=2 --claim 'got < best'";
    folder.refuses(line, "need the candidate's objective");
}

#[test]
#[ignore = "needs Python"]
fn a_fault_that_no_draw_meets_is_found_by_a_proof_and_by_an_audit() {
    let folder = folder();
    let needle = json!({"x": 314159, "y": 271828});
    refuted(&folder, "wide.mzn t.py:needle", "crash", needle.clone());
    let audit = folder.json("audit wide.mzn t.py:needle --time 4s --no-save", 1);
    assert_eq!(audit["counterexample"]["values"], needle);
    let audit = folder.json(
        "audit small.mzn t.py:one_draw_in_many --time 4s --no-save",
        1,
    );
    assert_eq!(audit["counterexample"]["kind"], "crash");
}

#[test]
#[ignore = "needs Python"]
fn a_loop_goes_as_far_as_any_instance_takes_it() {
    let folder = folder();
    let far = json!({"x": 1000000, "y": 7});
    refuted(&folder, "wide.mzn t.py:long_loop", "crash", far);
    let endless = json!({"a": [2, -1, 2], "k": 3});
    refuted(
        &folder,
        "small.mzn t.py:hangs --timeout 200ms",
        "timeout",
        endless,
    );
}

#[test]
#[ignore = "needs Python"]
fn what_is_not_translated_is_named_and_then_enumerated() {
    let folder = folder();
    let proof = proved(&folder, "small.mzn t.py:uses_a_library", "enumeration");
    let why = "t.py:58: `statistics.median` is not translated";
    assert_eq!(proof["shapes"][0]["no_formula"], why);
    let proof = proved(
        &folder,
        "small.mzn t.py:keeps_state --range a=0..0",
        "enumeration",
    );
    let why = "t.py:53: a change to what outlives the call is not translated";
    assert_eq!(proof["shapes"][0]["no_formula"], why);
    proved(&folder, "small.mzn t.py:library_on_a_dead_path", "sat");
    let values = json!({"x": 1, "y": 4});
    refuted(
        &folder,
        "wide.mzn t.py:wrong_with_a_library",
        "crash",
        values,
    );
    let run = folder.run("prove wide.mzn t.py:right_with_a_library");
    run.exits(3)
        .says("t.py:72: `statistics.mean` is not translated");
}

#[test]
#[ignore = "needs Python"]
fn the_order_of_a_set_is_neither_assumed_nor_blamed() {
    let run = folder().run("prove small.mzn t.py:relies_on_the_order_of_a_set");
    run.exits(3).says("t.py:76: the order of a set matters");
    let folder = folder();
    folder.write("m.mzn", "1..5: a; var 0..1: x; solve minimize 1 + a * x;");
    folder.write("f.py", "def f():\n    return {'x': next(iter({0, 1}))}\n");
    let run = folder.run("prove m.mzn f.py:f --worst");
    run.exits(3).says("the order of a set matters");
}

#[test]
#[ignore = "needs Python"]
fn a_stated_objective_must_be_one_that_an_answer_has() {
    let folder = folder();
    let values = json!({"n": 2, "machines": 1, "length": [2, 3]});
    let line = "makespan t.py:one_short --range machines=1 --range n=2";
    refuted(&folder, line, "invalid", values);
    let values = json!({"n": 2, "machines": 2, "length": [3, 3]});
    let line = "makespan t.py:between_two_answers --range machines=2 --range n=2";
    refuted(
        &folder,
        &format!("{line} --claim 'got <= 2 * best'"),
        "invalid",
        values.clone(),
    );
    refuted(&folder, &format!("{line} --worst"), "invalid", values);
}

#[test]
#[ignore = "needs Python"]
fn a_translation_that_differs_from_python_is_our_fault() {
    let folder = folder();
    // Python runs this definition, and the translation reads the one in the file.
    folder.write(
        "swapped.py",
        "def f(k):\n    return True\n\n\n\
         f.__code__ = f.__code__.replace(co_consts=(None, False))\n",
    );
    let run = folder.run("prove small.mzn swapped.py:f");
    run.exits(4).says("differs from Python");
    // No sample reaches this branch.
    folder.write(
        "rare.py",
        "def f(x):\n    if x == 654321:\n        return True\n\n\n\
         own = tuple(False if part is True else part for part in f.__code__.co_consts)\n\
         f.__code__ = f.__code__.replace(co_consts=own)\n",
    );
    let run = folder.run("prove wide.mzn rare.py:f");
    run.exits(4).says("differs from Python on {\"x\":654321");
}

#[test]
#[ignore = "needs Python"]
fn a_certificate_needs_its_translations_and_its_witnesses() {
    let folder = folder();
    let line = "prove makespan greedies.py:lpt --range machines=2 --range n=3 --range length=1..4";
    type Edit = fn(String) -> String;
    let edits: [(&str, Edit, &str); 3] = [
        (
            "translations.jsonl",
            |_| String::new(),
            "has nothing for the shape",
        ),
        (
            "translations.jsonl",
            |text| text.replace("\"max\"", "\"min\""),
            "is not the formula",
        ),
        (
            "translations.jsonl",
            |text| text.replace("{\"input\":2}", "{\"input\":99}"),
            "is malformed",
        ),
    ];
    for (number, (file, edit, why)) in edits.into_iter().enumerate() {
        folder.json(&format!("{line} --certificate {number}"), 0);
        let path = format!("{number}/{file}");
        folder.write(&path, edit(folder.read(&path)));
        folder.run(&format!("verify {number}")).exits(1).says(why);
    }
    folder.json(&format!("{line} --certificate c"), 0);
    let mut manifest: Value = serde_json::from_str(&folder.read("c/certificate.json")).unwrap();
    let steps = manifest["claim"]["proof"]["steps"].as_array_mut().unwrap();
    let listed = steps.iter_mut().find_map(|step| step.get_mut("witnesses"));
    listed.unwrap().as_array_mut().unwrap().pop();
    folder.write("c/certificate.json", manifest.to_string());
    folder.run("verify c").exits(1).says("is not the formula");
}
