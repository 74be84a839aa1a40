//! Prints `docs/functions.md`.

fn main() {
    print!("{}", mpirage_abi::page());
}
