//! Imports run one way, down the layers of docs/architecture.md.

use std::path::{Path, PathBuf};

/// The rows of the table, from the top.
fn layers() -> Vec<Vec<String>> {
    let page = include_str!("../docs/architecture.md");
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with("Layers"))
        .unwrap();
    let cells = section
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split(" | ").next());
    let name = |cell: &str| {
        cell.trim_matches(['`', '/'])
            .trim_end_matches(".rs")
            .to_owned()
    };
    cells
        .map(|cell| cell.split(", ").map(name).collect())
        .collect()
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        _ if path.file_stem().is_some_and(|stem| stem == "tests") => Vec::new(),
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(
            [path.with_extension("rs")]
                .into_iter()
                .filter(|file| file.exists()),
        ),
    }
}

#[test]
fn no_layer_imports_from_its_own_row_or_above() {
    let layers = layers();
    let bottom = layers.len() - 1;
    for (row, module) in layers
        .iter()
        .enumerate()
        .flat_map(|(row, modules)| modules.iter().map(move |module| (row, module)))
    {
        let files = sources(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("src")
                .join(module),
        );
        assert!(!files.is_empty(), "there is no src/{module}");
        for file in files {
            let text = std::fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for path in code.split("crate::").skip(1) {
                let imported = path
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap();
                let place = layers
                    .iter()
                    .position(|modules| modules.iter().any(|name| name == imported));
                let is_allowed =
                    imported == module || place.is_some_and(|place| place > row || place == bottom);
                assert!(is_allowed, "{} imports `{imported}`", file.display());
            }
        }
    }
}
