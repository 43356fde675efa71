//! The `iamcheck` binary.

fn main() -> std::process::ExitCode {
    iamcheck::main()
}
