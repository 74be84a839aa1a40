//! The text of `--cfg`, with its tables of factors and overheads.
#![no_main]

use mpirage_mpi::Library;
use mpirage_simulation::Settings;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // This key would read whatever file the input names.
    if !text.to_lowercase().replace('_', "-").contains("comment-file") {
        Settings::split(text).and_then(|cfg| Settings::check(Library::Smpi, &cfg)).ok();
    }
});
