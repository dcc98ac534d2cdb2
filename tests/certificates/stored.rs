//! Certificates of version 1, which every later Gainsay must still verify. Each holds its own
//! model, so they pin lowering and the reference encoding down to the clause.

use std::fs;
use std::path::Path;

use crate::support::Scratch;

const MADE_BY: [(&str, &str); 8] = [
    (
        "snake-sweep",
        "audit snake fast --range n=1..2 --exhaustive",
    ),
    (
        "moreblack-sweep",
        "audit moreblack fast --range h=2 --range w=2 --exhaustive",
    ),
    ("margins-cut", "solve margins cut"),
    ("moreblack-components", "solve moreblack board"),
    ("snake-path-and-parity", "solve snake grids"),
    (
        "margins-proof",
        "prove margins least-commitment --range n=2",
    ),
    (
        "intervals-counterexample",
        "prove intervals shortest --range n=3",
    ),
    (
        "makespan-worst",
        "prove makespan lpt --worst --range machines=2 --range n=3 --range length=1..2",
    ),
];

/// `GAINSAY_RENEW=1` writes them anew, which is right only for a version that was never released.
#[test]
fn the_pinned_certificates_verify() {
    let scratch = Scratch::new();
    scratch.write("cut", "3\n1 3 3\n1 3 3\n");
    scratch.write("board", "2 4\n##.#\n#..#\n");
    scratch.write("grids", "2\n2\n##\n#.\n3\n.#.\n###\n");
    for (name, line) in MADE_BY {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/certificates/v1")
            .join(name);
        let quoted = shlex::try_quote(folder.to_str().unwrap()).unwrap();
        if std::env::var_os("GAINSAY_RENEW").is_some() {
            let run = scratch.run(&format!("{line} --certificate {quoted}"));
            assert!(run.exit <= 1 && fs::exists(&folder).unwrap(), "{run:?}");
        }
        assert_eq!(
            scratch.json(&format!("verify {quoted}"), 0)["verdict"],
            "verified"
        );
    }
}
