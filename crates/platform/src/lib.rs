//! Hosts, links and routes of a simulated cluster.
//!
//! Invariant: a cluster costs the same memory whatever its size. Its hosts and links are runs of
//! consecutive ids, and their names and routes are computed. Nothing here knows the time.

mod adjust;
mod cluster;
mod describe;
mod generate;
mod host;
mod hostfile;
mod link;
mod names;
mod placement;
mod platform;
mod profile;
mod radical;
mod route;
mod source;
mod text;
pub mod units;
mod xml;
mod zone;

pub use adjust::{Adjustment, Quantity};
pub use host::{Disk, Host, HostId};
pub use hostfile::Hostfile;
pub use link::{Link, LinkId, Sharing};
pub use placement::Placement;
pub use platform::{Platform, Setting};
pub use profile::{Events, Profile, ProfileTarget};
pub use route::Route;
pub use source::Source;
pub use text::read as read_text;
