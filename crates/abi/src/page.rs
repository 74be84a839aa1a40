//! `docs/functions.md`: every function, with its status and its forms.

use crate::fortran::Binding;
use crate::{Function, functions};

pub fn page() -> String {
    let all: Vec<_> = functions().collect();
    let chapters = all.chunk_by(|one, next| one.chapter == next.chapter).map(|chapter| {
        let rows: String = chapter.iter().map(row).collect();
        let head = "| Function | Status | C | `mpif.h`, `use mpi` | `use mpi_f08` |";
        format!("\n## {}\n\n{head}\n|---|---|---|---|---|\n{rows}", chapter[0].chapter)
    });
    let count = |wanted| all.iter().filter(|&function| status(function) == wanted).count();
    include_str!("../templates/functions.md")
        .replace("@WORKS@", &count(WORKS).to_string())
        .replace("@EMPTY@", &count(EMPTY).to_string())
        .replace("@REFUSED@", &count(REFUSED).to_string())
        + &chapters.collect::<String>()
}

const WORKS: &str = "works";
const EMPTY: &str = "empty";
const REFUSED: &str = "**refused**";

fn status(function: &Function) -> &'static str {
    match (function.refused, function.is_tool()) {
        (true, _) => REFUSED,
        (_, true) => EMPTY,
        _ => WORKS,
    }
}

fn row(function: &Function) -> String {
    let fortran = |binding| function.fortran_forms(binding);
    let forms = [function.forms(), fortran(Binding::Classic), fortran(Binding::F08)];
    let forms = forms.map(|forms| ["no", "yes", "yes, large"][forms.len()]).join(" | ");
    format!("| `MPI_{}` | {} | {forms} |\n", function.name, status(function))
}
