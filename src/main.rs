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
    // Without padding, glibc grows a thread's heap by one system call for each page.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread runs yet, and the setting only sizes later requests to the system.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
    }
    gainsay::main()
}
