//! Hostfiles.
#![no_main]

use std::sync::LazyLock;

use mpirage_platform::{Hostfile, Placement, Platform};

static PLATFORM: LazyLock<Platform> = LazyLock::new(|| {
    let xml = r#"<platform>
        <cluster id="c" prefix="n" suffix=".x" radical="0-120,900" speed="1f" bw="1" lat="0"/>
        <host id="a" speed="1f"/><host id="Été 1:2" speed="1f"/></platform>"#;
    Platform::from_xml(xml, "fuzz.xml").unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(file) = Hostfile::parse(text, "hosts".as_ref(), &PLATFORM) {
        let placement = Placement::Hostfile(file);
        assert!(placement.slots(&PLATFORM) > 0);
        assert_eq!(placement.place(&PLATFORM, 40).len(), 40);
    }
});
