//! What testlib's callers and Kattis's problemtools expect of a checker and of a package.

use std::fs::File;

use crate::folder::{BINARY, Folder, Run};

fn margins() -> Folder {
    let folder = Folder::new();
    folder
        .write("in", "2\n1 1\n1 1\n")
        .write("jury", "X.\n.X\n");
    folder.write("wrong", "XX\n..\n").write("junk", "<é>\n");
    folder
}

#[test]
fn a_testlib_checker_blames_the_contestant_only_for_the_output() {
    let folder = margins();
    for (arguments, code, message) in [
        ("--testset tests --group 1 in jury jury", 0, "ok"),
        ("in jury jury report --group ''", 0, "ok"),
        ("in absent jury", 2, "wrong output format absent"),
        ("in jury absent", 3, "FAIL absent"),
        ("absent jury jury", 3, "FAIL absent"),
        ("in jury jury report -other", 3, "[REPORT [-appes]]"),
        ("in jury jury report -appes more", 3, "[REPORT [-appes]]"),
        ("in jury jury --unknown", 3, "FAIL"),
        ("--unknown in jury jury", 3, "FAIL"),
        ("--time never in jury jury", 3, "FAIL"),
        ("in jury jury no/folder", 3, "FAIL no/folder"),
    ] {
        let run = folder.run(&format!("check margins --as testlib {arguments}"));
        run.exits(code).says(message);
    }
    folder.run("check margins in jury jury").exits(2);
    folder.run("check margins --as testlib --help").exits(0);
}

#[test]
fn a_testlib_checker_writes_its_report() {
    let folder = margins();
    let report = |arguments: &str, code| {
        let run = folder.run(&format!("check margins --as testlib in {arguments}"));
        run.exits(code);
        folder.read("report")
    };
    assert!(report("wrong jury report", 1).starts_with("case 1 (invalid)"));
    let start = r#"<?xml version="1.0" encoding="windows-1251"?><result outcome = "#;
    for (files, code, outcome) in [
        ("jury jury", 0, "accepted"),
        ("wrong jury", 1, "wrong-answer"),
        ("junk jury", 2, "presentation-error"),
        ("jury junk", 3, "fail"),
    ] {
        let xml = report(&format!("{files} report -appes"), code);
        let text = xml.strip_prefix(&format!("{start}\"{outcome}\">")).unwrap();
        let text = text.strip_suffix("</result>\n").unwrap();
        assert!(text.is_ascii() && !text.contains('<'), "{text}");
    }
}

#[test]
fn a_kattis_validator_takes_any_flags() {
    for flags in ["case_sensitive float_tolerance 1e-6", "--strict -n 3"] {
        let command = format!("check margins --as kattis in jury ./ {flags}");
        margins().feed(&command, ".X\nX.\n").exits(42);
    }
}

/// The answer is twice the input, and the sample is 4.
fn doubling() -> Folder {
    let folder = Folder::new();
    let model = "% it's \"é\" ??/ 100%\n1..4: n; var 0..2 * n: x; solve maximize x;";
    let manifest = "[format.default]\ninput = '{n}'\noutput = '{objective}'\n";
    folder
        .write("double/model.mzn", model)
        .write("double/problem.toml", manifest);
    folder
        .write("double/samples/1.in", "4\n")
        .write("double/samples/1.ans", "8\n");
    // Wrong on 1, and it crashes on the sample alone.
    let main = "#include <stdio.h>\n#include \"../my lib/square.c\"\n\
        int main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", square(n)); return n == 4; }";
    folder.write("src/my try.c", main);
    folder.write("my lib/square.c", "int square(int n) { return n * n; }\n");
    folder
}

#[test]
fn a_submission_is_filed_under_its_worst_verdict_with_its_headers() {
    let folder = doubling();
    folder
        .run("suite double 'src/my try.c' --timeout 2m --out p")
        .exits(0);
    let output = |sources: &str| {
        let compile = format!("-c 'cc -Wall -Wno-unused-result -Werror p/submissions/{sources}'");
        Run::of(&mut folder.command("sh", &compile)).exits(0);
        let input = File::open(folder.write("input", "3\n").path().join("input")).unwrap();
        Run::of(
            folder
                .command("./a.out", "")
                .env("GAINSAY", BINARY)
                .stdin(input),
        )
    };
    output("run_time_error/1-my_try-c/*.c").prints("9\n");
    output("accepted/model.c").prints("6\n");
}

#[test]
#[ignore = "needs Java, Python and verifyproblem, from Kattis's problemtools"]
fn problemtools_builds_every_submission_and_agrees_with_its_folder() {
    let folder = doubling();
    let java = "public static void main(String[] a) { System.out.println(1); } }";
    folder
        .write("sol.java", format!("\u{feff}public class Main {{ {java}"))
        .write("other.java", format!("package a.b; class Other {{ {java}"))
        .write("sol.py", "import helper\nprint(helper.ONE)\n")
        .write("helper.py", "ONE = 1\n")
        .write(
            "sol.rs",
            "mod own; fn main() { println!(\"{}\", own::ONE); }",
        )
        .write("own.rs", "pub const ONE: u8 = 1;");
    let programs = "'src/my try.c' sol.java other.java sol.py sol.rs";
    folder
        .run(&format!(
            "suite double {programs} --range n=1 --timeout 2m --out p"
        ))
        .exits(0);
    // Its own commands are for PyPy and Java 21, which need not be installed.
    folder.write(
        "config/problemtools/languages.yaml",
        "python3: {compile: 'python3 -m py_compile {files}', run: 'python3 {mainfile}'}\n\
         java: {compile: 'javac -d {path} {files}', run: 'java -cp {path} {mainclass}'}\n",
    );
    let mut verify = folder.command(
        "verifyproblem",
        "p -t 20 -p config data validators submissions",
    );
    verify
        .env("GAINSAY", BINARY)
        .env("XDG_CONFIG_HOME", folder.path().join("config"));
    Run::of(&mut verify)
        .exits(0)
        .says("Checking 6 submissions")
        .says("0 errors");
}
