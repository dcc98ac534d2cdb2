//! `gainsay survey`, and its reports.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::folder::{Folder, gainsay};

/// One figure, size by size.
fn by_size(row: &Value, key: &str) -> Value {
    let sizes = row["sizes"].as_array().unwrap().iter();
    sizes.map(|size| size[key].clone()).collect()
}

fn records(text: &str) -> Vec<BTreeMap<String, String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn the_margins_greedies_fail_as_often_as_separate_programs_counted() {
    let rows = gainsay("survey margins row-by-row diagonal highest-pair --range n=2..4 --json")
        .exits(1)
        .rows();
    let wrong = [[1, 98, 9243], [2, 140, 11517], [1, 64, 5910]];
    let smallest = ["2\n1 2\n1 2\n", "2\n1 2\n2 1\n", "2\n1 2\n1 2\n"];
    for (row, (wrong, smallest)) in rows.iter().zip_eq(wrong.iter().zip(smallest)) {
        assert_eq!(by_size(row, "checked"), json!([81, 4096, 390_625]));
        assert_eq!(by_size(row, "solvable"), json!([15, 328, 16145]));
        assert_eq!(by_size(row, "failures"), json!(wrong));
        assert_eq!(by_size(row, "failures_on_solvable"), json!(wrong));
        assert_eq!(
            row["sizes"][1]["failure_rate"],
            json!({"value": f64::from(wrong[1]) / 4096.0})
        );
        assert_eq!(row["counterexample"]["input"], smallest);
        assert_eq!(
            [&row["counterexample"]["smallest"], &row["exhaustive"]],
            [true, true]
        );
    }
}

#[test]
fn a_sample_brackets_the_exact_rate_and_depends_on_the_seed_alone() {
    let size = |flags: &str| {
        let command = format!("survey margins row-by-row --random 5000 --json {flags}");
        let row = gainsay(&command).exits(1).row();
        assert_eq!(row["exhaustive"], false);
        let mut size = row["sizes"].as_array().unwrap().last().unwrap().clone();
        size["seconds"].take();
        size
    };
    let sampled = size("--range n=4 --jobs 1");
    assert_eq!(
        (&sampled["method"], &sampled["checked"]),
        (&json!("uniform"), &json!(5000))
    );
    let end = |end: usize| sampled["failure_rate"]["interval"][end].as_f64().unwrap();
    assert!((end(0)..end(1)).contains(&(9243.0 / 390_625.0)) && end(1) - end(0) < 0.01);
    assert_eq!(size("--range n=2..4 --jobs 3"), sampled);
    assert_ne!(size("--range n=4 --seed 1"), sampled);
}

#[test]
fn mixed_draws_get_no_interval() {
    let command = "survey margins row-by-row --range n=5 --random 200 --distribution mixed";
    gainsay(command)
        .exits(1)
        .says("not independent, so there is no interval");
    let row = gainsay(&format!("{command} --json")).row();
    let size = &row["sizes"][0];
    assert_eq!(
        (&size["checked"], &size["failure_rate"]["interval"]),
        (&json!(200), &Value::Null)
    );
    assert!(size["solvable"].as_u64() > Some(50));
}

#[test]
fn the_worst_ratio_of_lpt_on_two_machines_is_grahams_bound() {
    let command =
        "survey makespan lpt --range n=4..5 --range machines=2 --range length=1..3 --json";
    let row = gainsay(command).exits(1).row();
    let ratio = |size: usize, key: &str| row["sizes"][size][key].as_f64().unwrap();
    assert_eq!(
        [ratio(0, "worst_ratio"), ratio(0, "mean_ratio")],
        [1.0, 1.0]
    );
    assert!((ratio(1, "worst_ratio") - 7.0 / 6.0).abs() < 1e-8);
    // Only the 10 orders of 3 3 2 2 2 go wrong.
    assert!((ratio(1, "mean_ratio") - (1.0 + 10.0 / 6.0 / 243.0)).abs() < 1e-8);
}

#[test]
fn costs_weigh_swaps_against_comparisons() {
    let command = "survey sort selection bubble --range n=4 --range keys=0..3 --json --cost";
    let rows = gainsay(&format!("{command} swaps=1,8")).exits(0).rows();
    let mean = |row: usize, key: &str| rows[row]["sizes"][0]["means"][key].as_f64().unwrap();
    assert_eq!(mean(0, "comparisons"), 6.0);
    // Each of the 6 pairs is an inversion for 6 of its 16 pairs of keys.
    assert_eq!(mean(1, "swaps"), 2.25);
    assert_eq!(mean(1, "cost at 8"), mean(1, "comparisons") + 18.0);
    gainsay(&format!("{command} moves=1"))
        .exits(2)
        .says("they count comparisons and swaps");
}

#[test]
fn a_family_is_compared_by_each_parameter() {
    let folder = Folder::new();
    let command =
        "survey margins greedy:score=highest-pair --range n=3 --csv out.csv --html out.html";
    folder
        .run(command)
        .exits(1)
        .says("parameter")
        .says("neediest-rows");
    let records = records(&folder.read("out.csv"));
    assert_eq!(records.len(), 48);
    let first = ["parameter_order", "failures", "missed"].map(|key| &records[0][key]);
    assert_eq!(first, ["any-square", "64", "64"]);
    let page = folder.read("out.html");
    assert!(page.contains("the other 40") && page.contains("var(--series7)"));
    assert!(
        page.contains("<table class=\"grid\">")
            && !page.contains("src=")
            && !page.contains("href=")
    );
}

#[test]
fn a_sampled_mean_ratio_has_an_interval_and_a_sampled_maximum_is_only_the_worst_seen() {
    let folder = Folder::new();
    // The ratio is n, whose mean is 5.5 and whose variance is 8.25.
    folder
        .write(
            "m.mzn",
            "1..10: n; 1..1000: noise; var 1..10: x; solve minimize x;",
        )
        .write("r.mzn", "var int: rule_x = n;");
    let survey = "survey m.mzn r.mzn --figures paper";
    let size = &folder.json(&format!("{survey} --random 900"), 1)["sizes"][0];
    let [low, high] = [0, 1].map(|end| size["mean_ratio_interval"][end].as_f64().unwrap());
    let expected_width = 2.0 * 1.96 * (8.25f64 / 900.0).sqrt();
    assert!(low < 5.5 && 5.5 < high && ((high - low) / expected_width - 1.0).abs() < 0.05);
    assert!(folder.read("paper/table.tex").contains("& worst seen &"));
    assert!(
        folder
            .read("paper/worst-ratio.svg")
            .contains("worst ratio seen")
    );

    let size = &folder.json(&format!("{survey} --exhaustive"), 1)["sizes"][0];
    assert!(size["mean_ratio"] == 5.5 && size["mean_ratio_interval"].is_null());
    assert!(folder.read("paper/table.tex").contains("& worst ratio &"));
}

#[test]
fn figures_stand_alone_and_keep_names_as_text() {
    let folder = Folder::new();
    let name = "rules/[a]_50%&<b>#$~{x}.mzn";
    folder.write(name, include_str!("../../models/makespan/rules/lpt.mzn"));
    let line =
        format!("survey makespan lpt '{name}' --range n=4..5 --range machines=2 --figures paper");
    folder.run(&line).exits(1);
    let table = folder.read("paper/table.tex");
    assert!(table.contains("candidate & n & checked & "), "{table}");
    let escaped = r"{[}a]\_50\%\&\textless{}b\textgreater{}\#\$\textasciitilde{}\{x\}.mzn &";
    assert!(
        table.lines().any(|line| line.starts_with(escaped)),
        "{table}"
    );
    for plot in ["wrong", "mean-ratio", "worst-ratio", "time"] {
        let svg = folder.read(&format!("paper/{plot}.svg"));
        assert!(svg.starts_with("<svg xmlns=") && !svg.contains("var(--"));
        assert!(
            svg.contains(">[a]_50%&amp;&lt;b&gt;#$~{x}.mzn<") && svg.contains("dasharray=\"7 3\"")
        );
    }
    folder.refuses(
        "survey margins fast --figures paper/table.tex/x",
        "needs a folder",
    );
}

#[test]
fn a_candidates_name_stays_text_in_the_page_and_in_the_csv() {
    let folder = Folder::new();
    for name in ["<b>=1+1.py", "=1+1.py"] {
        folder.write(name, "print('<script>')\n");
    }
    let command = "survey margins '<b>=1+1.py' =1+1.py --range n=1 --csv out.csv --html out.html";
    folder.run(command).exits(1);
    let page = folder.read("out.html");
    assert!(
        page.contains("<summary>&lt;b&gt;=1+1.py</summary>") && page.contains("&lt;script&gt;")
    );
    assert!(!page.contains("<b>") && !page.contains("<script"));
    let records = records(&folder.read("out.csv"));
    assert_eq!(
        [0, 1].map(|row| &records[row]["candidate"]),
        ["<b>=1+1.py", "'=1+1.py"]
    );
    let mut cells = records.iter().flat_map(BTreeMap::values);
    assert!(!cells.any(|cell| cell.starts_with(['=', '+', '-', '@'])));
}

#[test]
fn a_survey_that_runs_out_of_time_is_undecided() {
    let run = gainsay("survey margins fast --range n=6 --exhaustive --time 50ms --json");
    let row = run.exits(3).says("the run is unfinished").row();
    assert_eq!(
        [&row["exhaustive"], &row["sizes"][0]["complete"]],
        [false, false]
    );
}

#[test]
fn a_survey_that_cannot_be_done_is_refused_before_it_starts() {
    gainsay("survey margins fast --exhaustive")
        .exits(2)
        .says("too large to cover");
    gainsay("survey margins fast --range n=1..9999")
        .exits(2)
        .says("narrow it with --range");
    gainsay("survey margins fast --html no/page.html")
        .exits(2)
        .says("a folder that exists");
}

/// Only a floor, far below the work of trying every tie-break, so a slow machine cannot fail it.
#[test]
fn a_rules_time_includes_running_it() {
    let row = gainsay("survey margins rule:least-commitment --range n=3 --json")
        .exits(0)
        .row();
    let each = row["sizes"][0]["seconds"].as_f64().unwrap() / 4096.0;
    assert!(each > 5e-7, "{each}");
}
