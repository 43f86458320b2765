//! The `albumhook` command. Cargo builds only a package's own binaries for its tests, so this one has a copy.

fn main() -> std::process::ExitCode {
    albumhook::main()
}
