//! Stands in for the parts of the trace crate that are not written yet.
#![allow(unused, clippy::all)]
use mpirage_base::*;
use mpirage_mpi::*;
use std::path::{Path, PathBuf};
fn missing<T>() -> Result<T> {
    Err(Diagnostic::new("traces and timelines are not written yet"))
}
#[derive(Clone, Debug, Default)]
pub struct PajeOptions {
    pub call_sites: bool,
    pub absolute_paths: bool,
    pub comment: String,
    pub shown: u8,
}
impl PajeOptions {
    pub const KEYS: [&str; 0] = [];
    pub fn set(&mut self, _: &str, _: &str) -> Result<()> {
        missing()
    }
}
pub struct Sink;
impl Sink {
    pub fn new(_: Box<dyn std::io::Write>, _: &Path) -> Self {
        Self
    }
}
pub trait Output: Observer {
    fn finish(&mut self, _: Seconds) -> Result<()> {
        missing()
    }
}
pub struct Missing;
impl Observer for Missing {
    fn observe(&mut self, _: Seconds, _: &Event<'_>) {}
    fn detail(&self) -> Detail {
        Detail::Calls
    }
}
impl Output for Missing {}
pub struct TraceWriter;
impl TraceWriter {
    pub fn new(_: Sink, _: &World) -> Missing {
        Missing
    }
    pub fn folder(list: &Path) -> PathBuf {
        list.with_extension("files")
    }
}
pub type SimgridWriter = TraceWriter;
pub struct Paje;
impl Paje {
    pub fn new<T>(_: Sink, _: &World, _: T) -> Missing {
        Missing
    }
}
pub type Perfetto = Paje;
