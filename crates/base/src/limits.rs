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
/// Bytes in a platform, hostfile or profile.
pub const PLATFORM_BYTES: u64 = 1 << 28;
/// Bytes in a platform, hostfile or profile that comes from a pipe, whose size is not known ahead.
pub const PLATFORM_PIPE_BYTES: u64 = 1 << 25;
/// Bytes in the name of a host, link or zone.
pub const NAME_BYTES: usize = 255;
/// Entities that one XML file declares.
pub const XML_ENTITIES: usize = 256;
/// Bytes that the entities of one XML file may expand to.
pub const XML_ENTITY_BYTES: usize = 1 << 24;
