//! Platform XML, with its radicals, topologies and units.
#![no_main]

use mpirage_platform::Platform;

libfuzzer_sys::fuzz_target!(|xml: &str| {
    // A profile's file is whatever the input names, and `profile` covers its content.
    if !xml.to_lowercase().contains("file")
        && let Ok(platform) = Platform::from_xml(xml, "fuzz.xml")
    {
        mpirage_fuzz::exercise(&platform);
    }
});
