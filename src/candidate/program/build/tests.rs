use tempfile::TempDir;

use super::*;

/// With a cache in `cache`, which the result needs for as long as it is run.
fn build_with(cache: &TempDir, path: &Path) -> Result<Invocation> {
    build_in(|| Cache::at(cache.path().into()), path, Budget::UNLIMITED)
}

fn output_of(program: &Invocation) -> Vec<u8> {
    let run = run(program, b"", &COMPILER_LIMITS, Budget::UNLIMITED);
    run.unwrap().stdout
}

/// Builds a source, and asserts that nothing was written beside it.
fn build(name: &str, text: &str) -> ([TempDir; 2], Result<Invocation>) {
    let [folder, cache] = [(); 2].map(|()| TempDir::new().unwrap());
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    let built = build_with(&cache, &path);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    ([folder, cache], built)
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
fn a_build_is_reused_until_its_text_or_a_header_changes() {
    let [cache, first, second] = [(); 3].map(|()| TempDir::new().unwrap());
    let build = |folder: &TempDir, word: &str| {
        let main = "#include <stdio.h>\n#include \"own.h\"\nint main(void) { printf(WORD); }";
        fs::write(folder.path().join("main.c"), main).unwrap();
        fs::write(
            folder.path().join("own.h"),
            format!("#define WORD {word:?}"),
        )
        .unwrap();
        build_with(&cache, &folder.path().join("main.c")).unwrap()
    };
    let [original, copy, edited] = [(&first, "old"), (&second, "old"), (&first, "new")]
        .map(|(folder, word)| build(folder, word));
    assert_eq!(copy.program, original.program);
    assert_eq!(copy.made_of[1], second.path().join("own.h"));
    assert_eq!([&copy, &edited].map(output_of), [b"old", b"new"]);
}

#[test]
fn builds_of_one_file_at_the_same_time_all_work() {
    let [cache, folder] = [(); 2].map(|()| TempDir::new().unwrap());
    let path = folder.path().join("main.c");
    fs::write(&path, "#include <stdio.h>\nint main(void) { puts(\"x\"); }").unwrap();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(output_of(&build_with(&cache, &path).unwrap()), b"x\n"));
        }
    });
    assert_eq!(cache.path().read_dir().unwrap().count(), 1);
}

fn assert_hint(name: &str, text: &str, hint: &str) {
    let error = build(name, text).1.unwrap_err().to_string();
    assert!(error.contains(hint), "{error}");
}

#[test]
fn a_missing_main_and_a_windows_header_get_hints() {
    assert_hint("a.c", "int solve(int n) { return n; }", "has no `main`");
    assert_hint("a.rs", "fn solve() {}", "has no `main`");
    let windows = "#include <Windows.h>\nint main(void) {}";
    assert_hint("a.c", windows, "only Windows has windows.h");
}

#[test]
#[ignore = "needs g++, Java and Python"]
fn other_languages_get_their_hints_too() {
    for (name, text, hint) in [
        ("a.cpp", "class Solution {};", "has no `main`"),
        (
            "a.cpp",
            "#include \"stdafx.h\"\n",
            "only Windows has stdafx.h",
        ),
        ("a.java", "class Solution {}", "has no `main`"),
        ("a.py", "def main():\n    print(1)\n", "has no `main`"),
        ("a.py", "print 'yes'\n", "looks like Python 2"),
        (
            "a.py",
            "#!/usr/bin/python2\nprint(1 / 2)\n",
            "looks like Python 2",
        ),
    ] {
        assert_hint(name, text, hint);
    }
    assert_doubles("a.py", "@lambda f: f()\ndef main():\n    print(42)\n");
}

#[test]
fn a_program_has_a_digest_and_constants() {
    let text = "int a[100000 + 5]; int main(void) {}";
    let (_folders, built) = build("a.c", text);
    let built = built.unwrap();
    assert_eq!(built.constants(), [5, 100_000, 100_005]);
    let hashed = [text.as_bytes(), &(text.len() as u64).to_le_bytes()].concat();
    assert_eq!(
        built.digest().unwrap(),
        format!("{:x}", Sha256::digest(hashed))
    );
}

#[test]
fn what_cannot_be_run_is_refused_with_its_reason() {
    let ([folder, cache], notes) = build("notes.txt", "");
    let command = |word: &str| Invocation::command(&[word.into()]);
    let source = SourceFile {
        shown: Path::new("a.c"),
        file: Path::new("/a.c"),
        language: Language::C,
        budget: Budget::UNLIMITED,
    };
    for (refused, reason) in [
        (notes, "neither an executable nor"),
        (build_with(&cache, folder.path()), "not a file"),
        (
            build_with(&cache, Path::new("missing.cpp")),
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
    let built = build_with(&TempDir::new().unwrap(), &root.join(files[0].0)).unwrap();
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
