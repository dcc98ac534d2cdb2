//! The search for a bad ratio: `audit --worst`, its share in `--claim` and `prove`, and failures
//! that need no optimum.

use itertools::Itertools;
use serde_json::json;

use crate::folder::Folder;

/// Longest processing time first, for any number of cases. It prints only the finish.
const LPT: &str = r#"#include <stdio.h>
#include <stdlib.h>
static int down(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }
int main(void) {
  int cases, n, m, length[99];
  for (scanf("%d", &cases); cases--;) {
    int load[9] = {0};
    scanf("%d %d", &n, &m);
    for (int j = 0; j < n; j++) scanf("%d", length + j);
    qsort(length, n, sizeof(int), down);
    for (int j = 0; j < n; j++) load[m - 1] += length[j], qsort(load, m, sizeof(int), down);
    printf("%d\n", load[0]);
  }
}"#;
const WIDE: &str = "--range machines=3 --range n=7 --range length=1..100";

fn with_lpt() -> Folder {
    let folder = Folder::new();
    let manifest = "format.default = { input = '{n} {machines} {length}', output = '{objective}', cases = 200 }";
    folder
        .write(
            "jobs/model.mzn",
            include_str!("../../models/makespan/model.mzn"),
        )
        .write("jobs/problem.toml", manifest)
        .write("lpt.c", LPT);
    folder
}

#[test]
fn the_climb_finds_the_worst_case_of_a_program_and_calls_it_no_proof() {
    let run = with_lpt().run(&format!("audit jobs lpt.c --worst {WIDE} --jobs 1"));
    run.exits(0)
        .says("worst ratio seen: 11/9")
        .says("not a proof")
        .says("it gets 11, and the best is 9")
        .says("7 3 3 3 3 4 4 5 5");
    assert!(!run.stdout.contains("optimality") && !run.stdout.contains("certified"));
}

#[test]
fn the_climb_breaks_a_claim_that_few_instances_break() {
    // Only lengths in the proportions 3 3 3 4 4 5 5 do, and only with the factors 17 to 20.
    let line = "audit jobs lpt.c --range machines=3 --range n=7 --range length=50..100 \
                --claim '9 * got < 11 * best'";
    let outcome = with_lpt().json(line, 1);
    assert_eq!(outcome["counterexample"]["kind"], "claim");
}

#[test]
fn a_ratio_is_rated_in_either_sense_and_for_the_worst_choice() {
    let folder = Folder::new();
    folder.write("r.mzn", "var 2..3: pick; var int: rule_x = pick * n;");
    for (goal, ratio, pick) in [("minimize", "3/1", 3), ("maximize", "1/2", 2)] {
        folder.write(
            "m.mzn",
            format!("1..9: n; var n..4 * n: x; solve {goal} x;"),
        );
        let outcome = folder.json("audit m.mzn r.mzn --worst", 0);
        assert_eq!(outcome["properties"], json!(["feasibility"]));
        let worst = &outcome["worst_seen"];
        assert_eq!(
            [&worst["ratio"], &worst["values"]["n"]],
            [&json!(ratio), &json!(1)]
        );
        assert_eq!(worst["choices"]["pick"], pick);
    }
    folder.write("m.mzn", "1..9: n; var -n..4 * n: x; solve minimize x;");
    folder.refuses("audit m.mzn r.mzn --worst", "not negative");
    folder.refuses("audit snake fast --worst", "the model has none");
    folder.refuses("audit makespan --worst", "needs a candidate");
}

#[test]
fn a_failure_under_worst_is_shrunk_as_a_failure_and_not_as_a_bad_ratio() {
    let folder = Folder::new();
    let line = "audit coin-change largest-first --worst --range n=2..3 --range coins=1..5 --range amount=0..9";
    let outcome = folder.json(line, 1);
    assert_eq!(outcome["counterexample"]["kind"], "missed");
    assert!(outcome["worst_seen"].is_null());
}

#[test]
fn given_instances_are_rated_as_they_are() {
    let folder = Folder::new();
    folder.write("in", "5 2\n30 20 20 30 20\n");
    let worst = &folder.json("audit makespan lpt --worst --input in", 0)["worst_seen"];
    assert_eq!([&worst["got"], &worst["best"]], [70, 60]);
}

#[test]
fn a_better_answer_refutes_where_the_optimum_is_out_of_reach() {
    // No engine shows in time that 41 pigeons do not fit in 40 holes, so x = 2 stays open.
    let folder = Folder::new();
    let model = "40..40: n; var 0..2: x; array[0..n] of var 1..n: hole;
        constraint x = 2 -> forall(i, j in 0..n where i < j)((hole[i] * 7) mod 43 != (hole[j] * 7) mod 43);
        solve maximize x;";
    let formats = "format.default = { input = '{n}', output = '{x} {hole}' }
        format.value.output = '{objective}'";
    folder
        .write("p/model.mzn", model)
        .write("p/problem.toml", formats);
    let whole = format!("-- echo 0 {}", ["1"; 41].join(" "));
    for candidate in [whole.as_str(), "--format value -- echo 0"] {
        let run = folder.run(&format!("audit p --time 3s {candidate}"));
        run.exits(1)
            .says("FAILED (suboptimal)")
            .says("a better answer (not shown to be the best)")
            .says("the objective 1; the optimum is not known");
        assert!(!run.stdout.contains("a right answer"));
    }
}

#[test]
fn a_tight_packing_refutes_first_fit_decreasing() {
    let sizes = [(23, 4), (13, 4), (12, 4), (9, 8)].map(|(size, count)| vec![size; count]);
    let folder = Folder::new();
    folder.write(
        "in",
        format!("20 44\n{}\n", sizes.concat().iter().join(" ")),
    );
    let outcome = folder.json("audit bin-packing first-fit-decreasing --input in", 1);
    assert_eq!(outcome["given"]["kind"], "suboptimal");
}

const MULTIFIT: &str = "
function array[int] of var int: ffd(int: j, var int: cap, array[int] of var int: load) =
  if j > n then [] else let {
    var int: b = min([if load[i] + length[j] <= cap then i else machines + 1 endif | i in 1..machines]) }
  in [b] ++ ffd(j + 1, cap, [load[i] + length[j] * (i = b) | i in 1..machines]) endif;
function array[int] of var int: pack(var int: cap) = ffd(1, cap, [0 | i in 1..machines]);
function var int: bisect(int: k, var int: lo, var int: hi) =
  if k = 0 then hi else let { var int: mid = (lo + hi) div 2; var bool: ok = max(pack(mid)) <= machines }
  in bisect(k - 1, if ok then lo else mid endif, if ok then mid else hi endif) endif;
array[1..n] of var int: rule_machine = pack(bisect(7, 0, sum(length)));";

#[test]
fn a_worst_ratio_that_is_hard_for_sat_is_proved_or_else_bounded_from_below() {
    let folder = Folder::new();
    folder.write("multifit.mzn", MULTIFIT);
    let line = "prove makespan multifit.mzn --worst --range machines=3 --range n=8 \
                --assume 'decreasing(length)'";
    let proof = folder.json(&format!("{line} --range length=1..8"), 0);
    assert_eq!(proof["worst"]["ratio"], "8/7");
    let attempt = folder.json(&format!("{line} --range length=1..100 --time 4s"), 3);
    let [got, best] = ["got", "best"].map(|key| attempt["worst_so_far"][key].as_i64().unwrap());
    assert!(10 * got > 11 * best, "{attempt}");
}

#[test]
fn a_proof_falls_back_on_enumerating_the_few_valid_instances() {
    let model = "int: n; array[1..n] of 0..n - 1: deg; var bool: graphic;
        constraint assert(decreasing(deg), \"sorted\");
        constraint graphic <-> sum(deg) mod 2 = 0 /\\ forall(k in 1..n)(
          sum(deg[1..k]) <= k * (k - 1) + sum(i in k + 1..n)(min(deg[i], k)));";
    let rule = "function var bool: hh(array[int] of var int: d) = let { int: k = length(d) } in
        if k = 1 then d[1] = 0
        else d[1] < k /\\ d[k] >= 0 /\\ hh(reverse(sort([d[i] - (i - 1 <= d[1]) | i in 2..k]))) endif;
        var bool: rule_graphic = hh(deg);";
    let folder = Folder::new();
    folder.write("m.mzn", model).write("r.mzn", rule);
    let proof = folder.json("prove m.mzn r.mzn --range n=10", 0);
    assert_eq!(proof["shapes"][0]["by"], "enumeration");
}
