//! Profiles of speed, bandwidth, latency and state.
#![no_main]

use mpirage_platform::Platform;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    let xml = format!(
        r#"<platform><host id="a" speed="1f"/><trace id="t">{text}</trace>
           <trace_connect kind="HOST_AVAIL" trace="t" element="a"/></platform>"#
    );
    if let Ok(platform) = Platform::from_xml(&xml, "fuzz.xml") {
        mpirage_fuzz::exercise(&platform);
    }
});
