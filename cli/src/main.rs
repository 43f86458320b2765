//! The `albumhook` command.

fn main() -> std::process::ExitCode {
    albumhook::main()
}
