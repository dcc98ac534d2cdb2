//! Python functions as candidates: what they may return, and all that they can do wrong.

use serde_json::{Value, json};

use crate::folder::{BINARY, Folder, Run, in_checkout};

const SCOPE: &str = "--range n=1..2 --range capacity=0..3 --range weight=1..2 --range value=1..2 \
    --exhaustive --no-save --json";
const INSTANCES: u64 = 80;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("k.py", include_str!("programs/knapsacks.py"));
    folder.write("greedies.py", include_str!("programs/greedies.py"));
    folder
}

/// Audits some functions of `knapsacks.py`.
fn audit(folder: &Folder, names: &[&str], flags: &str) -> Run {
    let names = Vec::from_iter(names.iter().map(|name| format!("k.py:{name}"))).join(" ");
    folder.run(&format!("audit knapsack {names} {SCOPE} {flags}"))
}

fn failed(counterexample: Value) -> Value {
    json!({"verdict": "failed", "counterexample": counterexample})
}

/// The first instance with the weights 2 and 1, on which the faults of `knapsacks.py` lie.
fn failed_first(kind: &str) -> Value {
    let values = json!({"capacity": 0, "weight": [2, 1], "value": [1, 1]});
    failed(json!({"kind": kind, "smallest": true, "values": values}))
}

fn theorem(name: &str) -> String {
    let folder = in_checkout("tests/commands/theorems").join(name);
    shlex::try_quote(folder.to_str().unwrap()).unwrap().into()
}

#[test]
#[ignore = "needs Python"]
fn right_functions_are_certified_whatever_their_habits() {
    let names = [
        "best",
        "chosen",
        "by_name",
        "as_float",
        "noisy",
        "consumes_its_arguments",
        "Solution.solve",
        "Solution.static",
    ];
    let passed =
        json!({"verdict": "passed", "checked": INSTANCES, "exhaustive": true, "packed": false});
    (audit(&folder(), &names, "").exits(0)).reports(&names.map(|_| passed.clone()));
}

#[test]
#[ignore = "needs Python"]
fn a_bare_yes_is_not_certified_as_optimal() {
    let folder = Folder::new();
    let run = audit(folder.write("k.py", "def yes(): return True"), &["yes"], "");
    run.exits(0)
        .says("optimality was not judged")
        .reports(&[json!({"properties": ["feasibility"]})]);
}

#[test]
#[ignore = "needs Python"]
fn a_fault_is_pinned_on_its_instance_and_shows_its_call() {
    let names = [
        "segfaults",
        "exits",
        "asserts",
        "too_long",
        "Solution.off_by_one",
    ];
    let run = audit(&folder(), &names, "");
    let kinds = ["crash", "crash", "crash", "malformed", "invalid"];
    let rows = run.exits(1).reports(&kinds.map(failed_first)).rows();
    let shown = |row: usize, key: &str| rows[row]["counterexample"][key].as_str().unwrap();
    assert!(shown(0, "reason").contains("SIGSEGV"));
    assert_eq!(shown(0, "stderr"), "last words\n");
    assert_eq!(shown(1, "reason"), "the function exited with code 0");
    assert_eq!(shown(2, "reason"), "an assertion failed: out of order");
    assert!(shown(2, "traceback").contains("File \"k.py\", line "));
    assert!(shown(2, "traceback").contains("heaviest = 2\n"));
    assert!(!shown(2, "traceback").contains("gainsay"));
    assert!(shown(3, "reason").contains("length 2 for `take`, found one of length 3"));
    assert_eq!(
        shown(4, "call"),
        "Solution().off_by_one(0, weight=[2, 1], value=[1, 1])"
    );
    assert_eq!(shown(4, "returned"), "1");
}

#[test]
#[ignore = "needs Python"]
fn a_long_call_can_be_pasted() {
    let folder = Folder::new();
    folder.write("m.mzn", "array[1..200] of 77..77: a;");
    folder.write("f.py", "def f(a): return False");
    let run = folder.run("audit m.mzn f.py:f --exhaustive");
    let call = run.exits(1).stdout.split_once("the call\n").unwrap().1;
    let call = call.split_once("# returned").unwrap().0.trim();
    folder.write("pasted.py", format!("def f(a): print(sum(a))\n{call}"));
    Run::of(&mut folder.command("python3", "pasted.py")).prints("15400\n");
}

#[test]
#[ignore = "needs Python"]
fn a_timeout_counts_only_if_it_comes_back() {
    audit(
        &folder(),
        &["hangs", "hangs_once"],
        "--timeout 200ms --jobs 1",
    )
    .exits(1)
    .reports(&[
        failed_first("timeout"),
        json!({"verdict": "passed", "checked": INSTANCES}),
    ]);
}

#[test]
#[ignore = "needs Python"]
fn state_between_calls_is_a_sequence_and_hides_no_fault() {
    let names = [
        "mutable_default",
        "Remembers.solve",
        "cache_on_globals",
        "wrong_only_at_first",
    ];
    let sequence = || failed(json!({"kind": "sequence", "cases": 2, "smallest": false}));
    let expected = [sequence(), sequence(), sequence(), failed_first("invalid")];
    let rows = audit(&folder(), &names, "")
        .exits(1)
        .reports(&expected)
        .rows();
    assert_eq!(
        rows[0]["counterexample"]["call"]
            .as_str()
            .unwrap()
            .lines()
            .count(),
        2
    );
}

#[test]
#[ignore = "needs Python"]
fn a_change_that_equality_misses_is_state_and_a_bad_draw_is_a_crash() {
    let source = "import random
ORDER, FLAGS = {1: 1, 2: 2}, [1]

def reorders(a):
    first = next(iter(ORDER))
    ORDER[1] = ORDER.pop(1)
    return a != 3 or first != 1

def retypes(a):
    was, FLAGS[0] = FLAGS[0], True
    return a != 3 or was is True

def samples_a_dict(a):
    return a != 3 or len(random.sample({0: 5, 1: 6}, 1)) == 1
";
    let folder = Folder::new();
    folder.write("m.mzn", "0..5: a;").write("f.py", source);
    for (name, kind) in [
        ("reorders", "invalid"),
        ("retypes", "invalid"),
        ("samples_a_dict", "crash"),
    ] {
        let run = folder.run(&format!(
            "audit m.mzn f.py:{name} --exhaustive --no-save --json"
        ));
        run.exits(1)
            .reports(&[failed(json!({"kind": kind, "values": {"a": 3}}))]);
    }
}

#[test]
#[ignore = "needs Python"]
fn every_free_choice_is_tried_and_other_randomness_is_never_certified() {
    let names = ["unlucky", "uses_a_float_draw", "draws_until_it_succeeds"];
    let sampled = || json!({"verdict": "undecided", "exhaustive": false, "checked": INSTANCES});
    let run = audit(&folder(), &names, "");
    let rows = run
        .reports(&[failed_first("invalid"), sampled(), sampled()])
        .rows();
    let draws = rows[0]["counterexample"]["choices"].as_object().unwrap();
    assert_eq!(
        Vec::from_iter(draws.values()),
        [&json!([3, 1, 2]), &json!(8)]
    );
}

#[test]
#[ignore = "needs Python"]
fn each_outcome_of_a_draw_meets_the_same_state() {
    let source = "import functools, random
ORDER, SEEN, FLIPS = [0, 1, 2], set(), iter(range(99))

@functools.cache
def coin():
    return random.randrange(2)

@functools.cache
def twice(a):
    return 2 * a

def cached(a):
    return a == 0 and coin() == 0

def default(a, memo={}):
    return memo.setdefault(a, random.randrange(2)) == 0

def shuffles(a):
    random.shuffle(ORDER)
    return ORDER != [1, 0, 2]

def first_call(a):
    is_new = not SEEN
    SEEN.add(a)
    return not (random.randrange(2) and is_new)

def iterates(a):
    return next(FLIPS) + 1 != random.randrange(2)

def right(a):
    return twice(a + random.randrange(2)) % 2 == 0
";
    let folder = Folder::new();
    folder.write("m.mzn", "0..1: a;").write("f.py", source);
    for command in ["prove", "audit --exhaustive --no-save"] {
        let run = |name| folder.run(&format!("{command} m.mzn f.py:{name} --json"));
        for name in ["cached", "default", "shuffles", "first_call"] {
            let found = json!({"kind": "invalid", "values": {"a": 0}, "smallest": true});
            run(name)
                .exits(1)
                .reports(&[json!({"counterexample": found})]);
        }
        run("iterates").exits(3);
        run("right").exits(0);
    }
}

#[test]
#[ignore = "needs Python"]
fn putting_state_back_neither_blames_nor_hides() {
    let source = "import random
TABLE, MEMO, SEEN = [], {}, []

class Lazy:
    is_ready = False
    def solve(self, a):
        if not Lazy.is_ready:
            TABLE.extend(range(10))
            Lazy.is_ready = Lazy.was_filled = True
        return TABLE[random.randrange(3)] < 3

def memoized(a):
    return MEMO.setdefault(a, random.randrange(3) < 2 or a != 290)

def first_outcome_leaks(a):
    was_clean = not SEEN or SEEN[-1] == a
    if random.randrange(2) == 0:
        SEEN.append(a)
    return was_clean
";
    let folder = Folder::new();
    folder.write("m.mzn", "1..300: a;").write("f.py", source);
    let audit = "audit m.mzn --exhaustive --no-save --jobs 1 --json";
    let run = |name| folder.run(&format!("{audit} f.py:{name}"));
    run("Lazy.solve").exits(0);
    let found = json!({"kind": "invalid", "values": {"a": 290}});
    run("memoized")
        .exits(1)
        .reports(&[json!({"counterexample": found})]);
    run("first_outcome_leaks")
        .exits(1)
        .reports(&[json!({"counterexample": {"kind": "sequence"}})]);
}

#[test]
#[ignore = "needs Python"]
fn strings_hash_alike_in_every_worker() {
    let source = "import sys\n\ndef f(a):\n    return not sys.flags.hash_randomization\n";
    let folder = Folder::new();
    folder.write("m.mzn", "0..1: a;").write("f.py", source);
    folder.run("audit m.mzn f.py:f --exhaustive").exits(0);
}

#[test]
#[ignore = "needs Python"]
fn a_file_whose_import_starts_threads_is_not_blamed() {
    let folder = folder();
    let run = folder
        .write("threads", "")
        .run("audit knapsack k.py:in_a_thread --range capacity=5 --random 4 --json");
    run.exits(0).reports(&[json!({"checked": 4})]);
}

#[test]
#[ignore = "needs Python"]
fn a_library_is_imported_once_for_each_worker() {
    let folder = folder();
    for module in ["early", "late"] {
        let note = format!("open('{module}.log', 'a').write('.')\n");
        folder.write(&format!("lib/{module}.py"), note);
    }
    folder.write(
        "lib/f.py",
        "import early\ndef f(keys):\n    import late\n    return True\n",
    );
    folder.write("keys.mzn", "array[1..3] of 1..20: keys;");
    folder
        .run("audit keys.mzn lib/f.py:f --exhaustive --jobs 1")
        .exits(0);
    // The first run imports the late one, and then its worker does.
    assert_eq!(
        [folder.read("early.log"), folder.read("late.log")],
        [".", ".."]
    );
}

#[test]
#[ignore = "needs Python"]
fn what_cannot_be_called_is_refused_with_the_reason() {
    let folder = folder();
    folder
        .write("syntax.py", "def f(:\n")
        .write("reads.py", "n = input()\n");
    folder.write("typo.py", "LIMIT = 3\ndef f(capcity): pass\n");
    for (name, reason) in [
        ("none.py:f", "none.py: No such file"),
        ("syntax.py:f", "line 1"),
        ("reads.py:f", "EOFError"),
        (
            "typo.py:f",
            "`capcity`, which is no input of the model; the inputs are n, capacity",
        ),
        ("typo.py:g", "has no `g`; it has f"),
        ("typo.py:LIMIT", "not a function"),
        ("typo.py", "write typo.py:NAME"),
        ("k.py:Solution", "Solution.solve, Solution.static"),
    ] {
        folder.refuses(&format!("audit knapsack {name}"), reason);
    }
}

#[test]
#[ignore = "needs Python"]
fn sets_enums_and_grids_arrive_and_return_in_pythons_forms() {
    let folder = Folder::new();
    folder.write(
        "m.mzn",
        "enum Color = {red, green}; set of 2..3: marked; array[0..1, 1..2] of Color: grid; bool: flip;
         var set of 1..3: rest; array[1..2] of var Color: row;
         constraint rest = 1..3 diff marked /\\ forall(j in 1..2)(row[j] = grid[bool2int(flip), j]);",
    );
    folder.write(
        "pack/f.py",
        "from .other import ALL
def f(marked, grid, flip):
    assert type(flip) is bool
    return {'rest': ALL - marked, 'row': tuple(grid[flip])}
def g(marked, grid, flip):
    return {'rest': ALL, 'row': grid[flip]}",
    );
    folder
        .write("pack/other.py", "ALL = {1, 2, 3}")
        .write("pack/__init__.py", "");
    let call = r#"g(marked={3}, grid=[["red", "red"], ["red", "red"]], flip=False)"#;
    (folder.run("audit m.mzn pack/f.py:f pack/f.py:g --exhaustive --json")).reports(&[
        json!({"verdict": "passed", "checked": 128}),
        failed(json!({"call": call})),
    ]);
}

#[test]
#[ignore = "needs Python"]
fn a_function_serves_in_the_other_commands() {
    let folder = folder();
    let input = "3 4\n3 5\n2 3\n2 3\n";
    (folder.feed("solve knapsack --with k.py:chosen", input)).prints("6\n2 3\n");
    (folder.feed(
        "solve knapsack --with greedies.py:density --format value",
        input,
    ))
    .prints("5\n");

    let small = "--range n=2 --range capacity=1..3 --range weight=1..3 --range value=1..3";
    let density = format!("knapsack greedies.py:density {small}");
    for shard in ["0/2", "1/2"] {
        let out = &shard[..1];
        folder
            .run(&format!("survey {density} --shard {shard} --out {out}"))
            .exits(1);
    }
    let counts = |run: Run| {
        let row = run.rows().remove(0);
        [row["checked"].clone(), row["failures"].clone()]
    };
    let whole = counts(folder.run(&format!("audit {density} --exhaustive --keep-going --json")));
    assert!(whole[0] == 243 && whole[1].as_u64() > Some(0));
    assert_eq!(counts(folder.run("merge 0 1 --json")), whole);
    folder
        .run(&format!("suite {density} --exhaustive --out tests"))
        .exits(0);

    for (name, code) in [("greedies.py:density", 1), ("k.py:chosen", 0)] {
        let audit = format!("audit knapsack {name} {small} --exhaustive --certificate c{code}");
        folder.run(&audit).exits(code);
        folder
            .run(&format!("verify c{code}"))
            .exits(0)
            .says("digest");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_property_fails_by_returning_false_and_a_reference_compares_values() {
    let folder = Folder::new();
    folder.write("m.mzn", "array[1..2] of 0..4: a;").write(
        "p.py",
        "def holds(a): return sorted(a)[0] == min(a)
def asserts(a): assert sum(a) >= 0
def breaks(a): return sum(a) != 5
def ordered(a): return sorted(a)
def swapped(a): return min(a), max(a)
def kept(a): return a",
    );
    folder.write(
        "sort.py",
        "import re\nprint(*sorted(re.findall(r'\\d', input())[-2:]))",
    );
    let audit =
        |arguments: &str| folder.run(&format!("audit m.mzn --exhaustive --json {arguments}"));
    let passed = || json!({"verdict": "passed", "checked": 25});
    let held = || json!({"verdict": "passed", "properties": ["the property"], "warnings": []});
    audit("p.py:holds p.py:asserts p.py:breaks").reports(&[
        held(),
        held(),
        failed(json!({"values": {"a": [1, 4]}, "smallest": true, "reason": "it returned False"})),
    ]);
    folder.write("p.sh", "! grep -q '4, 2'");
    audit("-- sh p.sh").reports(&[failed(json!({"kind": "crash", "values": {"a": [4, 2]}}))]);
    let differs = failed(json!({"kind": "differs", "values": {"a": [1, 0]}, "expected": "0 1\n"}));
    audit("p.py:swapped p.py:kept sort.py --reference p.py:ordered").reports(&[
        passed(),
        differs.clone(),
        passed(),
    ]);
    audit("p.py:kept --reference sort.py").reports(&[differs]);
}

#[test]
#[ignore = "needs Python"]
fn a_default_audit_runs_a_function_on_the_extremes() {
    let folder = Folder::new();
    folder.write("m.mzn", "int: n; array[1..n] of 1..9: a;");
    folder.write("f.py", "def f(n, a):\n    assert n < 50000 or min(a) < 9\n");
    let found = folder.json(
        "audit m.mzn f.py:f --range n=1..50000 --time 4s --no-save",
        1,
    );
    assert_eq!(found["counterexample"]["values"]["n"], 50000);
}

#[test]
#[ignore = "needs Python"]
fn the_greedies_get_their_verdicts() {
    let folder = folder();
    let audit = |problem: &str, rest: &str| {
        let mut command = folder.command(BINARY, &format!("audit {problem} greedies.py:{rest}"));
        Run::of(command.args(["--exhaustive", "--no-save", "--json"]))
    };
    for (problem, rest) in [
        (
            "intervals",
            "earliest_finish --range n=1..3 --range start=0..3 --range finish=1..4",
        ),
        ("margins", "least_commitment --range n=1..3"),
        ("snake", "is_snake --range n=1..6"),
        (
            &theorem("flow-shop"),
            "johnson --range n=1..3 --range a=1..3 --range b=1..3",
        ),
        (&theorem("paging"), "more_frames_never_hurt --range n=1..5"),
    ] {
        audit(problem, rest)
            .exits(0)
            .reports(&[json!({"exhaustive": true})]);
    }
    for (problem, rest, values) in [
        (
            "makespan",
            "lpt --range n=5 --range machines=2 --range length=1..4",
            json!({"length": [2, 2, 2, 3, 3]}),
        ),
        (
            "bin-packing",
            "first_fit_decreasing --range n=6 --range capacity=1..7 --range size=1..3",
            json!({"capacity": 7, "size": [2, 2, 2, 2, 3, 3]}),
        ),
    ] {
        audit(problem, rest).reports(&[failed(json!({"smallest": true, "values": values}))]);
    }
}
