//! `gainsay new`

use std::path::PathBuf;

use serde_json::json;

use super::output::{Exit, print, print_json};
use crate::error::{Error, Result};
use crate::problem::built_in_names;

const FILES: [(&str, &str); 6] = [
    ("model.mzn", include_str!("template/model.mzn")),
    ("problem.toml", include_str!("template/problem.toml")),
    ("greedy.py", include_str!("template/greedy.py")),
    (
        "rules/lighter-heap.mzn",
        include_str!("template/rules/lighter-heap.mzn"),
    ),
    ("samples/1.in", include_str!("template/samples/1.in")),
    ("samples/1.ans", include_str!("template/samples/1.ans")),
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to create
    name: PathBuf,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let folder = &args.name;
    if folder.exists()
        && !folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
    {
        return Err(Error::input(format!(
            "{}: it already exists, and nothing is overwritten",
            folder.display()
        )));
    }
    for (name, text) in FILES {
        let path = folder.join(name);
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&path, text));
        written.map_err(|error| Error::io(&path, error))?;
    }
    let name = folder.display().to_string();
    if json {
        print_json(&json!({"problem": name, "files": FILES.map(|file| file.0)}))?;
    } else {
        let reference = if built_in_names().contains(&name.as_str()) {
            format!("./{name}")
        } else {
            name.clone()
        };
        let reference = shlex::try_quote(&reference).unwrap_or_default();
        let function = format!("{}:lighter_heap", folder.join("greedy.py").display());
        let function = shlex::try_quote(&function).unwrap_or_default();
        print(&format!(
            "created {name}: edit model.mzn, problem.toml and greedy.py, or first try\n    \
             gainsay audit {reference} {function}\n\
             or, with no Python, the same greedy as a MiniZinc rule\n    \
             gainsay audit {reference} lighter-heap\n"
        ))?;
    }
    Ok(Exit::Success)
}
