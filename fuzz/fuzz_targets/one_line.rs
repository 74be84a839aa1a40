//! A one-line platform, then a line for each of its changes; both are full of units.
#![no_main]

use mpirage_platform::{Adjustment, Quantity, Source};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.split('\n');
    let source = Source::one_line(lines.next().unwrap_or_default());
    let Ok(mut platform) = source.and_then(|source| source.load()) else { return };
    for (line, quantity) in lines.zip([Quantity::Bandwidth, Quantity::Latency, Quantity::Speed]) {
        if Adjustment::parse(quantity, line).and_then(|change| platform.adjust(change)).is_err() {
            return;
        }
    }
    mpirage_fuzz::exercise(&platform);
});
