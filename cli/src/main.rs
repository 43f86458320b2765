//! The `albumhook` command.

/// Under load, `serve` delivers about a tenth more with it than with glibc's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    albumhook::main()
}
