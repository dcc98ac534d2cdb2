//! The embedded sources.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde_json::{Map, Value};

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/python");

/// The script that a worker starts with.
pub const BOOT: &str = include_str!("boot.py");

/// A line of JSON with the text of each module, by its path.
pub fn sources() -> &'static str {
    static LINE: LazyLock<String> = LazyLock::new(|| {
        let (mut sources, mut folders) = (Map::new(), vec![&FOLDER]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                let path = file.path().to_string_lossy();
                if let Some(text) = file.contents_utf8().filter(|_| path.ends_with(".py")) {
                    sources.insert(path.into_owned(), text.into());
                }
            }
        }
        format!("{}\n", Value::Object(sources))
    });
    &LINE
}
