//! Replays a trace, with every output that can be written to one file.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use mpirage_base::{Diagnostic, Seconds};
use mpirage_engine::Config;
use mpirage_mpi::{Detail, Event, Library, Model, Observer, World};
use mpirage_platform::{Placement, Platform};
use mpirage_trace::{Output, ReadOptions, Sink, TimelineOptions, Trace, TraceWriter};
use tempfile::TempDir;

const CLUSTER: &str = r#"<platform>
    <cluster id="c" prefix="n" suffix="" radical="0-1" core="2" speed="1Gf" bw="1GBps" lat="1us"/>
    </platform>"#;
/// A few bytes can rightly ask for hours of polling, so a replay is stopped after so many reports
/// of progress.
const MOST_REPORTS: u32 = 20;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

pub fn write_file(name: &str, content: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    std::fs::remove_file(&path).ok();
    std::fs::write(&path, content).unwrap();
    path
}

pub fn replay(text: &[u8]) {
    let library = [Library::Smpi, Library::Mpich, Library::Ompi][text.len() % 3];
    replay_file(&write_file("trace", text), library);
}

pub fn replay_file(path: &Path, library: Library) {
    let Ok(trace) = Trace::open(path, ReadOptions::default()) else { return };
    let platform = Platform::from_xml(CLUSTER, "fuzz.xml").unwrap();
    let hosts = Placement::ByCore.place(&platform, trace.ranks());
    let world = World::new(Rc::new(platform), Config::raw(), Model::of(library), hosts).unwrap();
    let sink = || Sink::new(Box::new(std::io::sink()), Path::new("out"), FOLDER.path());
    let options = TimelineOptions { sizes: true, call_sites: true, ..TimelineOptions::default() };
    let outputs: Vec<Box<dyn Output>> = vec![
        Box::new(TraceWriter::new(sink(), &world)),
        Box::new(mpirage_trace::paje(sink(), &world, &options)),
        Box::new(mpirage_trace::perfetto(sink(), &world, &options)),
    ];
    let watchers = Rc::new(RefCell::new(Watchers(outputs)));
    world.observe(watchers.clone());
    trace.spawn(&world);
    run_briefly(&world);
    // They hold the world, which holds them.
    for mut output in watchers.take().0 {
        output.finish(world.now()).unwrap();
    }
}

fn run_briefly(world: &World) {
    let mut reports = 0;
    let mut stop_in_time = |_: &_| {
        reports += 1;
        if reports == MOST_REPORTS {
            // Unlike a panic, this does not tell the fuzzer.
            resume_unwind(Box::new(()));
        }
    };
    if catch_unwind(AssertUnwindSafe(|| world.run(&mut stop_in_time))).is_err() {
        // A run that fails frees its ranks.
        world.spawn(|_| async { Err(Diagnostic::new("stopped")) });
        world.run(&mut |_| {}).ok();
    }
}

#[derive(Default)]
struct Watchers(Vec<Box<dyn Output>>);

impl Observer for Watchers {
    fn observe(&mut self, now: Seconds, event: &Event<'_>) {
        self.0.iter_mut().for_each(|output| output.observe(now, event));
    }

    fn detail(&self) -> Detail {
        Detail::Messages
    }
}
