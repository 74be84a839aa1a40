//! How many processes this machine lets a run start.

use std::fs;

use rustix::process::{Resource, geteuid, getrlimit};

/// Of memory, with the kernel's records and page tables, for a program that does next to nothing.
const LEAST_BYTES_EACH: u64 = 200 << 10;
/// So few are started without asking: a refusal comes as quickly.
const FEW: u32 = 64;

pub struct Room {
    pub count: u64,
    /// What sets it.
    pub limit: &'static str,
}

/// `None` if there is room for `ranks`.
pub fn lack_of_room(ranks: u32) -> Option<Room> {
    if ranks <= FEW {
        return None;
    }
    let in_use = word_of("/proc/loadavg", "/").unwrap_or(0);
    let left = |path| Some(word_of(path, "")?.saturating_sub(in_use));
    let memory = word_of("/proc/meminfo", "MemAvailable:").map(|kilobytes| kilobytes << 10);
    let limits = [
        (getrlimit(Resource::Nproc).current.filter(|_| !geteuid().is_root()), "`ulimit -u`"),
        (left("/proc/sys/kernel/pid_max"), "kernel.pid_max"),
        (left("/proc/sys/kernel/threads-max"), "kernel.threads-max"),
        (word_of("/sys/fs/cgroup/pids.max", ""), "the control group's pids.max"),
        (memory.map(|bytes| bytes / LEAST_BYTES_EACH), "free memory"),
    ];
    let known = limits.into_iter().filter_map(|(count, limit)| Some(Room { count: count?, limit }));
    known.min_by_key(|room| room.count).filter(|room| room.count < ranks.into())
}

/// The number that follows `label` in a file.
fn word_of(path: &str, label: &str) -> Option<u64> {
    fs::read_to_string(path).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}
