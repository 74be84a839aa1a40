//! What timelines show.

use super::Shown;

/// Each field names the `--cfg` key that sets it. Perfetto heeds the first three.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimelineOptions {
    /// `tracing/smpi/internals`: the messages inside collectives.
    pub internals: bool,
    /// `tracing/smpi/computing`. Without it the format decides.
    pub computing: Option<bool>,
    /// `tracing/smpi/sleeping`. Without it the format decides.
    pub sleeping: Option<bool>,
    /// `tracing/smpi/display-sizes`.
    pub sizes: bool,
    /// `tracing/smpi/group`: ranks lie inside their hosts.
    pub grouped: bool,
    /// `smpi/trace-call-location`.
    pub call_sites: bool,
    /// `smpi/trace-call-use-absolute-path`.
    pub absolute_paths: bool,
    /// `tracing/platform`: every host and link.
    pub platform: bool,
    /// `tracing/uncategorized`: the platform, and its use over time.
    pub resource_use: bool,
    /// `tracing/platform/topology`.
    pub topology: bool,
    /// `tracing/precision`: the decimals of dates, at most [`Self::MOST_DECIMALS`].
    pub decimals: u32,
    /// `tracing/basic`: the field names of Paje's first version.
    pub basic: bool,
    /// `tracing/comment` and `tracing/comment-file`.
    pub comment: String,
    /// `tracing/disable-destroy`.
    pub keeps_containers: bool,
    /// `tracing/disable_link`.
    pub hides_link_variables: bool,
    /// `tracing/disable_power`.
    pub hides_host_variables: bool,
}

impl Default for TimelineOptions {
    fn default() -> Self {
        Self {
            internals: false,
            computing: None,
            sleeping: None,
            sizes: false,
            grouped: false,
            call_sites: false,
            absolute_paths: false,
            platform: false,
            resource_use: false,
            topology: true,
            decimals: 6,
            basic: false,
            comment: String::new(),
            keeps_containers: false,
            hides_link_variables: false,
            hides_host_variables: false,
        }
    }
}

impl TimelineOptions {
    pub const MOST_DECIMALS: u32 = 19;

    pub(super) fn shown(&self, otherwise: bool) -> Shown {
        let [computing, sleeping] =
            [self.computing, self.sleeping].map(|it| it.unwrap_or(otherwise));
        Shown { internals: self.internals, computing, sleeping }
    }

    pub(super) fn shows_platform(&self) -> bool {
        self.platform || self.resource_use
    }
}
