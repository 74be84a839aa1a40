//! How a team's members are spread over hosts, for the algorithms that treat hosts apart.

#[derive(Default)]
pub(crate) struct Layouts;
