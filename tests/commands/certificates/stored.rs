//! Certificates of each released version, which every later Gainsay must still verify. Each holds its own
//! model, so they pin lowering and the reference encoding down to the clause.

use std::fs;

use crate::folder::{Folder, in_checkout};

const MADE_BY: [(&str, &str); 14] = [
    (
        "v1/snake-sweep",
        "audit snake fast --range n=1..2 --exhaustive",
    ),
    (
        "v1/moreblack-sweep",
        "audit moreblack fast --range h=2 --range w=2 --exhaustive",
    ),
    ("v1/margins-cut", "solve margins cut"),
    ("v1/moreblack-components", "solve moreblack board"),
    ("v1/snake-path-and-parity", "solve snake grids"),
    (
        "v1/margins-proof",
        "prove margins least-commitment --range n=2",
    ),
    (
        "v1/intervals-counterexample",
        "prove intervals shortest --range n=3",
    ),
    (
        "v1/makespan-worst",
        "prove makespan lpt --worst --range machines=2 --range n=3 --range length=1..2",
    ),
    ("v2/coins-linear", "solve $MODELS/coins in --with ilp"),
    (
        "v3/makespan-claim",
        "audit makespan lpt --claim 'got = best' --range machines=2 --range n=5",
    ),
    (
        "v3/makespan-theorem",
        "prove makespan lpt --worst --range machines=2 --range n=5 --range length=1..",
    ),
    (
        "v3/makespan-approach",
        "prove makespan turns.py:in_turn --worst --range machines=2 --range n=3 --range length=1..",
    ),
    (
        "v3/shop-function",
        "prove $MODELS/../../commands/theorems/flow-shop greedies.py:johnson --range n=3 --range a=1.. --range b=1..",
    ),
    (
        "v3/snake-function",
        "prove snake greedies.py:is_snake --range n=3",
    ),
];

const CURRENT: &str = "v3/";

/// `GAINSAY_RENEW=1` writes those of the current version anew, which is right only until its release.
#[test]
fn the_pinned_certificates_verify() {
    let folder = Folder::new();
    folder.write("in", "");
    folder.write("cut", "3\n1 3 3\n1 3 3\n");
    folder.write("board", "2 4\n##.#\n#..#\n");
    folder.write("grids", "2\n2\n##\n#.\n3\n.#.\n###\n");
    folder.write("greedies.py", include_str!("../programs/greedies.py"));
    folder.write(
        "turns.py",
        "def in_turn(length):\n    return max(sum(length[::2]), sum(length[1::2]))\n",
    );
    for (name, line) in MADE_BY {
        let stored = in_checkout("tests/certificates").join(name);
        let quoted = shlex::try_quote(stored.to_str().unwrap()).unwrap();
        if std::env::var_os("GAINSAY_RENEW").is_some() && name.starts_with(CURRENT) {
            let run = folder.run(&format!("{line} --certificate {quoted}"));
            assert!(
                matches!(run.code, Some(0 | 1)) && fs::exists(&stored).unwrap(),
                "{run:?}"
            );
        }
        assert_eq!(
            folder.json(&format!("verify {quoted}"), 0)["verdict"],
            "verified"
        );
    }
}
