//! Lists of action files. Form feeds part the list from the files `a`, `b` and `c_rank-3`.
#![no_main]

use mpirage_fuzz::{replay_file, write_file};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut parts = text.split(|&byte| byte == b'\x0c');
    let names = parts.next().unwrap_or_default();
    // No name may lead out of the folder.
    if names.contains(&b'/') {
        return;
    }
    let list = write_file("list", names);
    for name in ["a", "b", "c_rank-3"] {
        write_file(name, parts.next().unwrap_or_default());
    }
    replay_file(&list, mpirage_mpi::Library::Smpi);
});
