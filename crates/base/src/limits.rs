//! The largest inputs that mpirage takes. Anything past one is refused before it costs memory.

/// Ranks in one run.
pub const RANKS: u32 = 1 << 24;
/// Hosts in one platform.
pub const HOSTS: u32 = 1 << 24;
/// Links in one platform.
pub const LINKS: u32 = 1 << 27;
/// Zones inside one another.
pub const ZONE_NESTING: usize = 64;
/// Bytes in one line of a trace, list or hostfile, after decompression.
pub const LINE_BYTES: usize = 1 << 25;
