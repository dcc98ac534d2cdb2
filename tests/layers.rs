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

/// A file's code, without its comments and its tests.
fn code(file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    let lines = text
        .split("#[cfg(test)]\nmod tests {")
        .next()
        .unwrap()
        .lines();
    Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n")
}

/// Every path with `::` in this code, with its braces spelled out.
fn paths(code: &str) -> Vec<Vec<&str>> {
    let (mut all, mut path, mut open) = (Vec::new(), Vec::new(), Vec::new());
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let (name, after) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
        if name.is_empty() {
            if first == '}' {
                open.pop();
            }
            path = open.last().cloned().unwrap_or_default();
            rest = &rest[first.len_utf8()..];
            continue;
        }
        path.push(name);
        rest = after.strip_prefix("::").unwrap_or(after);
        if after.starts_with("::{") {
            open.push(path.clone());
        } else if !after.starts_with("::") && path.len() > 1 {
            all.push(path.clone());
        }
    }
    all
}

/// The file that defines what `path` names in `from`, if it is ours.
fn resolve(from: &Path, path: &[&str]) -> Option<PathBuf> {
    let file = |module: &Path| {
        let files = [module.with_extension("rs"), module.join("mod.rs")];
        files.into_iter().find(|file| file.is_file())
    };
    let own = from.with_extension("");
    let mut module = if own.ends_with("mod") {
        own.parent()?.to_owned()
    } else {
        own
    };
    for &name in path {
        match name {
            "crate" => module = Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
            "super" => drop(module.pop()),
            _ if file(&module.join(name)).is_some() => module.push(name),
            _ => {
                let (home, text) = file(&module).map(|home| (home.clone(), code(&home)))?;
                let exports = text.split(';').filter(|item| is_export(item));
                let export = exports
                    .flat_map(paths)
                    .find(|path| path.last() == Some(&name));
                return export.map_or(Some(home.clone()), |path| resolve(&home, &path));
            }
        }
    }
    file(&module)
}

fn is_export(item: &str) -> bool {
    item.lines()
        .any(|line| line.starts_with("pub") && line.contains(" use "))
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let imports = |file: &PathBuf| {
        let text = code(file);
        let items = text.split(';').filter(|item| !is_export(item));
        let is_ours = |path: &Vec<&str>| {
            let child = file.with_file_name(path[0]);
            ["crate", "super"].contains(&path[0])
                || file.ends_with("mod.rs")
                    && (child.is_dir() || child.with_extension("rs").is_file())
        };
        let targets = items.flat_map(paths).filter(is_ours);
        let targets = targets.filter_map(|path| resolve(file, &path));
        (
            file.clone(),
            Vec::from_iter(targets.filter(|target| target != file)),
        )
    };
    let mut left: Vec<(PathBuf, Vec<PathBuf>)> = files.iter().map(imports).collect();
    assert!(left.iter().map(|file| file.1.len()).sum::<usize>() > 1000);
    // A file that imports none of the rest, or that none imports, is in no circle.
    while let Some(free) = left.iter().position(|(file, imports)| {
        !left.iter().any(|other| imports.contains(&other.0))
            || !left.iter().any(|other| other.1.contains(file))
    }) {
        left.swap_remove(free);
    }
    let circles = Vec::from_iter(left.iter().map(|file| file.0.display().to_string()));
    assert!(circles.is_empty(), "in or between circles: {circles:#?}");
}
