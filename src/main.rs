//! The `gainsay` command.

fn main() -> std::process::ExitCode {
    // A release build does not unwind, so nothing could catch a panic and give its exit code.
    if cfg!(panic = "abort") {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            eprintln!("Gainsay contradicts itself, which is a bug: internal error");
            std::process::exit(4);
        }));
    }
    gainsay::main()
}
