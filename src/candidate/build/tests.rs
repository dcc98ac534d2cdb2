use super::*;

/// Builds a source, and asserts that nothing was written beside it.
fn build(name: &str, text: &str) -> (TempDir, Result<Invocation>) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    let built = Invocation::from_path(&path);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    (folder, built)
}

fn assert_doubles(name: &str, text: &str) {
    let (_folder, built) = build(name, text);
    let limits = Limits {
        memory_bytes: 256 << 20,
        ..COMPILER_LIMITS
    };
    let run = run(&built.unwrap(), b"21\n", &limits, Budget::UNLIMITED).unwrap();
    assert_eq!(
        run.ending,
        Ending::Exited(0),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    assert_eq!(run.stdout, b"42\n");
}

#[test]
fn c_runs_as_on_a_judge_with_a_large_stack() {
    assert_doubles(
        "-my solution.c",
        r#"#include <stdio.h>
        #ifdef ONLINE_JUDGE
        int main(void) {
            volatile int big[8 << 20];
            for (int i = 0; i < 8 << 20; i++) big[i] = 2;
            int n;
            if (scanf("%d", &n) == 1) printf("%d\n", n * big[n]);
        }
        #endif"#,
    );
}

#[test]
#[ignore = "needs g++"]
fn cpp_that_only_an_older_standard_accepts_still_runs() {
    assert_doubles(
        "a b.CPP",
        "#include <iostream>\nint main() { int concept; std::cin >> concept; std::cout << 2 * concept << '\\n'; }",
    );
}

#[test]
fn rust_runs_whatever_its_file_is_called() {
    assert_doubles(
        "-1 a.b.rs",
        r#"fn main() {
            let text = std::io::read_to_string(std::io::stdin()).unwrap();
            println!("{}", 2 * text.trim().parse::<i32>().unwrap());
        }"#,
    );
}

#[test]
#[ignore = "needs Java"]
fn java_runs_whatever_its_class_is_called_and_collects_its_garbage() {
    assert_doubles(
        "-my solution.java",
        "\u{feff}package contest;\r
        public class Doubler {
            static byte[] garbage;
            public static void main(String[] args) {
                for (int i = 0; i < 600; i++) garbage = new byte[1 << 20];
                System.out.println(2 * new java.util.Scanner(System.in).nextInt());
            }
        }",
    );
}

#[test]
#[ignore = "needs Python"]
fn python_runs_as_windows_saves_it() {
    assert_doubles(
        "-my solution.py",
        "\u{feff}n = int(input())\r\nprint(2 * n)\r\n",
    );
}

fn assert_error_at(name: &str, text: &str, place: &str) {
    let error = build(name, text).1.unwrap_err().to_string();
    assert!(
        error.contains("does not compile") && error.contains(place),
        "{error}"
    );
}

#[test]
fn c_errors_name_the_users_file_and_line() {
    assert_error_at("bad.c", "\nint main(void) { return missing; }", "bad.c:2");
}

#[test]
#[ignore = "needs Java and Python"]
fn java_and_python_errors_name_the_users_file_and_line() {
    let java = "\npublic class Other { int x = missing; }";
    assert_error_at("bad.java", java, "bad.java:2");
    assert_error_at("bad.py", "\nprint(", "bad.py\", line 2");
}

#[test]
fn the_build_folder_lives_as_long_as_any_copy_of_the_invocation() {
    let built = build("empty.c", "int main(void) {}").1.unwrap();
    let (copy, program) = (built.clone(), built.program.clone());
    drop(built);
    assert!(program.exists());
    drop(copy);
    assert!(!program.exists());
}

#[test]
fn what_cannot_be_run_is_refused_with_its_reason() {
    let (folder, notes) = build("notes.txt", "");
    let command = |word: &str| Invocation::command(&[word.into()]);
    let source = SourceFile {
        shown: Path::new("a.c"),
        file: Path::new("/a.c"),
    };
    for (refused, reason) in [
        (notes, "neither an executable nor"),
        (Invocation::from_path(folder.path()), "not a file"),
        (
            Invocation::from_path(Path::new("missing.cpp")),
            "missing.cpp: No such file",
        ),
        (Invocation::command(&[]), "the command is empty"),
        (
            command("no-such-command"),
            "no-such-command: no such command on PATH",
        ),
        (command("./no-such-file"), "./no-such-file: No such file"),
        (
            command(folder.path().join("notes.txt").to_str().unwrap()),
            "not executable",
        ),
        (
            source.tool(&["no-such-compiler"]),
            "a.c: this needs no-such-compiler",
        ),
    ] {
        let error = refused.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

fn assert_made_of<const N: usize>(files: [(&str, &str); N]) {
    let folder = TempDir::with_prefix("a folder").unwrap();
    let root = folder.path().canonicalize().unwrap();
    for (name, text) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    fs::write(root.join("unused.py"), "").unwrap();
    let built = Invocation::from_path(&root.join(files[0].0)).unwrap();
    assert_eq!(built.made_of, files.map(|file| root.join(file.0)));
}

#[test]
fn a_program_is_made_of_its_own_headers_and_modules_too() {
    let main = "#include <stdio.h>\n#include \"own.h\"\nint main(void) { return CODE; }";
    assert_made_of([("main.c", main), ("own.h", "#define CODE 0")]);
    assert_made_of([("main.rs", "mod own; fn main() {}"), ("own.rs", "")]);
}

#[test]
#[ignore = "needs Python"]
fn a_python_program_is_made_of_the_neighbors_it_imports() {
    assert_made_of([("main.py", "import json, own"), ("own.py", "")]);
    assert_made_of([
        (
            "main.py",
            "import bare.first\ndef f():\n from late import g",
        ),
        ("bare/first.py", "from . import second"),
        ("late.py", "not ( valid"),
        ("bare/second.py", "from .deep.all import *"),
        ("bare/deep/__init__.py", ""),
        ("bare/deep/all/third.py", "from ...first import x"),
    ]);
}
