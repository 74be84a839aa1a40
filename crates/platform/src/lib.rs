//! Hosts, links and routes of a simulated cluster.
//!
//! Invariant: a cluster costs the same memory whatever its size. Its hosts and links are runs of
//! consecutive ids, and their names and routes are computed. Nothing here knows the time.

mod adjust;
mod host;
mod link;
mod placement;
mod platform;
mod profile;
mod route;
pub mod units;

pub use adjust::{Adjustment, Quantity};
pub use host::{Disk, Host, HostId};
pub use link::{Link, LinkId, Sharing};
pub use placement::{Hostfile, Placement};
pub use platform::{Platform, Setting, Source};
pub use profile::{Events, Profile, ProfileTarget};
pub use route::Route;
