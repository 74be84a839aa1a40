//! Platforms, hostfiles and units: their routes, their times, and their faults.

mod broken;
mod features;
mod limits;
mod ordinary;
mod placement;
mod routes;

use mpirage_platform::{HostId, Platform, Route};

const DOCTYPE: &str = r#"<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">"#;

/// A whole file, in which `body` starts on line 3.
fn document(body: &str) -> String {
    format!("{DOCTYPE}\n<platform version=\"4.1\">\n{body}\n</platform>\n")
}

#[track_caller]
fn load(body: &str) -> Platform {
    Platform::from_xml(&document(body), "test.xml").unwrap_or_else(|error| panic!("{error}"))
}

fn hosts(platform: &Platform) -> impl Iterator<Item = HostId> + Clone + use<> {
    (0..platform.host_count() as u32).map(HostId)
}

/// The names of the links of a route, and its latency.
fn named_route(platform: &Platform, from: HostId, to: HostId) -> Option<(Vec<String>, f64)> {
    let mut route = Route::default();
    platform.route(from, to, &mut route).ok()?;
    Some((route.links.iter().map(|&link| platform.link_name(link)).collect(), route.latency.0))
}
