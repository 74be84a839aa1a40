//! Our own traces. The frame is given, so that most inputs get as far as a replay.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let end = b"\n0 nothing\n1 nothing\n2 nothing\nend\n";
    mpirage_fuzz::replay(&[b"mpirage-trace 1\nranks 3\n", text, end].concat());
});
