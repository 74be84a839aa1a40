//! Prints the Rust functions that serve the MPI functions whose names or chapters hold a word.

fn main() {
    let word = std::env::args().nth(1).unwrap_or_default().to_lowercase();
    for function in mpirage_abi::functions() {
        let name = format!("MPI_{} ({})", function.name, function.chapter);
        if name.to_lowercase().contains(&word)
            && let Some(signature) = mpirage_abi::rust::signature(&function)
        {
            println!("{signature} // {name}");
        }
    }
}
