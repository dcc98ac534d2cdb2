//! Which plots a survey has, and the short names that its candidates go by in them.

use itertools::Itertools;

use super::plot::{Plot, Point, Scale, Series};
use super::table;
use crate::survey::{Entry, Findings, Rate, Row};

const LONGEST_NAME: usize = 36;

/// Each plot, with a name for its file.
pub fn plots(findings: &Findings) -> Vec<(String, Plot)> {
    let (ranked, names) = (findings.ranked(), short_names(findings));
    let (x_title, places) = table::size_axis(findings);
    let mut plots = Vec::new();
    let mut add = |file: &str, title: &str, scale, point: &dyn Fn(&Row) -> Option<Point>| {
        let series = |(entry, name): (&&Entry, &String)| Series {
            name: name.clone(),
            points: entry.rows.iter().map(point).collect(),
        };
        let plot = Plot {
            x_title: x_title.clone(),
            places: places.clone(),
            y_title: title.to_owned(),
            series: ranked.iter().zip(&names).map(series).collect(),
            scale,
        };
        plots.push((file.to_owned(), plot));
    };
    let exact = |value| Point {
        value,
        interval: None,
    };
    let percent = |rate: Rate| Point {
        value: 100.0 * rate.value,
        interval: rate.interval.map(|(low, high)| (100.0 * low, 100.0 * high)),
    };
    let (from_zero, from_one) = (Scale::From(0.0), Scale::From(1.0));

    add("wrong", "wrong (% of all instances)", from_zero, &|row| {
        row.failure_rate.map(percent)
    });
    if findings.rows().any(|row| row.solvable != row.checked) {
        add(
            "wrong-of-solvable",
            "wrong (% of solvable instances)",
            from_zero,
            &|row| row.failure_rate_on_solvable.map(percent),
        );
    }
    add(
        "mean-ratio",
        "mean ratio to the optimum",
        from_one,
        &|row| {
            let interval = row.mean_ratio_interval;
            row.mean_ratio.map(|value| Point { value, interval })
        },
    );
    let worst = match findings.rows().all(Row::is_exact) {
        true => "worst ratio to the optimum",
        false => "worst ratio seen",
    };
    add("worst-ratio", worst, from_one, &|row| {
        row.worst_ratio.map(exact)
    });
    for name in table::measures(findings) {
        let file = format!(
            "mean-{}",
            name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
        );
        add(&file, &format!("mean {name}"), from_zero, &|row| {
            row.mean(name).map(exact)
        });
    }
    add(
        "time",
        "µs per instance (log scale)",
        Scale::Logarithmic,
        &|row| row.microseconds_each().map(exact),
    );
    plots
}

/// In the order of the ranking. No two are the same.
pub fn short_names(findings: &Findings) -> Vec<String> {
    shorten(
        &findings
            .ranked()
            .iter()
            .map(|entry| entry.name())
            .collect_vec(),
    )
}

/// Of a family's member: the family, and its parameters' values.
fn settings(name: &str) -> Option<(&str, &str)> {
    name.split_once(':').filter(|parts| parts.1.contains('='))
}

fn shorten(names: &[&str]) -> Vec<String> {
    let families = names
        .iter()
        .map(|&name| settings(name).map(|parts| parts.0));
    let is_one_family = names.len() > 1 && families.clone().all_equal();
    let briefest = |&name: &&str| match settings(name) {
        Some((family, own)) => {
            let members = names.iter().filter_map(|&name| settings(name));
            let members = members.filter(|other| other.0 == family).collect_vec();
            let varies = |setting: &&str| {
                !members
                    .iter()
                    .all(|other| other.1.split(',').contains(setting))
            };
            let values =
                own.split(',')
                    .filter(varies)
                    .map(|setting| match setting.split_once('=') {
                        Some((_, value)) if value.starts_with(char::is_alphabetic) => value,
                        _ => setting,
                    });
            let family = (!is_one_family).then(|| without_folders(family));
            family
                .into_iter()
                .chain(values.map(String::from))
                .join(", ")
        }
        None => match without_folders(name) {
            file if file.contains(' ') => file,
            file => file.rsplit(':').next().unwrap_or_default().to_owned(),
        },
    };
    let brief = names.iter().map(briefest).collect_vec();
    let is_shared = |all: &[String], own: &String| all.iter().filter(|&one| one == own).count() > 1;
    let cut = names.iter().zip(&brief).map(|(&name, own)| {
        let name = if is_shared(&brief, own) { name } else { own };
        let characters = name.chars().collect_vec();
        let half = LONGEST_NAME / 2 - 1;
        match characters.len() > LONGEST_NAME {
            true => (characters[..half].iter().chain(&['.'; 3]))
                .chain(&characters[characters.len() - half..])
                .collect(),
            false => name.to_owned(),
        }
    });
    let cut = cut.collect_vec();
    let numbered = (1..)
        .zip(&cut)
        .map(|(rank, own)| match is_shared(&cut, own) {
            true => format!("{own} ({rank})"),
            false => own.clone(),
        });
    numbered.collect()
}

fn without_folders(command: &str) -> String {
    let words = command.split(' ');
    words.filter_map(|word| word.rsplit('/').next()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_keep_what_tells_candidates_apart() {
        let members = ["g:order=rows,k=1,tie=first", "g:order=any,k=2,tie=first"];
        assert_eq!(shorten(&members), ["rows, k=1", "any, k=2"]);
        assert_eq!(shorten(&[members[0], "lpt"]), ["g", "lpt"]);
        assert_eq!(
            shorten(&["a/b/mine.py:lpt", "../x.cpp", "java -cp a/b Main"]),
            ["lpt", "x.cpp", "java -cp b Main"]
        );
        assert_eq!(shorten(&["old/a.c", "new/a.c"]), ["old/a.c", "new/a.c"]);
        let long = ["1", "2"].map(|middle| format!("{0}{middle}{0}", "x".repeat(40)));
        assert!(shorten(&[&long[0], &long[1]])[1].ends_with("x (2)"));
    }
}
