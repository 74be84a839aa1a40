//! The text of `--cfg`, with its tables of factors and overheads.
#![no_main]

use mpirage_mpi::Library;
use mpirage_simulation::Settings;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !mpirage_fuzz::settings_may_read_a_file(text) {
        Settings::split(text).and_then(|cfg| Settings::check(Library::Smpi, &cfg)).ok();
    }
});
