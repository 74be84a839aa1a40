//! What the targets do with an input that was accepted, since a fault may only show later.

mod trace;

pub use trace::{replay, replay_file, write_file};

use mpirage_platform::{HostId, Placement, Platform, Route};

/// One key reads whatever file the input names, as soon as it is checked.
pub fn settings_may_read_a_file(text: &str) -> bool {
    text.to_lowercase().replace('_', "-").contains("comment-file")
}

/// Asks a platform everything that a run would.
pub fn exercise(platform: &Platform) {
    platform.describe();
    let last = platform.host_count() as u32 - 1;
    let mut hosts = [0, last / 3, last / 2, last].map(HostId).to_vec();
    for placement in [Placement::ByCore, Placement::ByName] {
        hosts.extend(placement.place(platform, 2));
    }
    hosts.sort();
    hosts.dedup();
    for &from in &hosts {
        assert!(platform.find_host(&platform.host_name(from)).is_some());
        hosts.iter().for_each(|&to| check_route(platform, from, to));
    }
    for profile in platform.profiles() {
        let events: Vec<_> = profile.events().take(50).collect();
        assert!(events.is_sorted_by_key(|(date, _)| *date));
        assert!(events.iter().all(|(_, value)| value.is_finite() && *value >= 0.0));
    }
}

fn check_route(platform: &Platform, from: HostId, to: HostId) {
    let mut route = Route::default();
    if platform.route(from, to, &mut route).is_err() {
        return;
    }
    assert!(route.latency.0 >= 0.0);
    for &link in route.links.iter().take(20) {
        assert!(link.index() < platform.link_count());
        assert!(platform.link(link).bandwidth.0 > 0.0);
        platform.link_name(link);
    }
}
