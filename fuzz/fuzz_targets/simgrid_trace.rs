//! SimGrid's action files, in every dialect.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| mpirage_fuzz::replay(text));
