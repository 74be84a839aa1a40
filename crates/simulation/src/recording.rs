//! The outputs that watch a run.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mpirage_base::{Result, Seconds};
use mpirage_mpi::World;
use mpirage_trace::{Output, SimgridWriter, Sink, TimelineOptions, TraceWriter};

use crate::{OutputFile, Outputs};

pub(crate) struct Recording {
    writer: Rc<RefCell<dyn Output>>,
    file: OutputFile,
    /// A timeline is valid up to any date; a trace of a failed run could not be replayed.
    is_timeline: bool,
}

impl Recording {
    pub fn start_all(
        outputs: &Outputs,
        options: &TimelineOptions,
        world: &World,
    ) -> Result<Vec<Self>> {
        let Outputs { trace, simgrid_trace, paje, perfetto, .. } = outputs;
        let recordings = [
            Self::start(trace, false, world, |sink| TraceWriter::new(sink, world))?,
            Self::start(simgrid_trace, false, world, |sink| SimgridWriter::new(sink, world))?,
            Self::start(paje, true, world, |sink| mpirage_trace::paje(sink, world, options))?,
            Self::start(perfetto, true, world, |sink| {
                mpirage_trace::perfetto(sink, world, options)
            })?,
        ];
        Ok(recordings.into_iter().flatten().collect())
    }

    fn start<W: Output + 'static>(
        name: &Option<PathBuf>,
        is_timeline: bool,
        world: &World,
        writer: impl FnOnce(Sink) -> W,
    ) -> Result<Option<Self>> {
        let Some(name) = name else { return Ok(None) };
        let file = OutputFile::create(name)?;
        let sink = Sink::new(Box::new(file.writer()?), name, &file.scratch_folder());
        let writer = Rc::new(RefCell::new(writer(sink)));
        world.observe(writer.clone());
        Ok(Some(Self { writer, file, is_timeline }))
    }

    pub fn close(self, now: Seconds, run_succeeded: bool) -> Result<()> {
        if !run_succeeded && !self.is_timeline {
            return Ok(());
        }
        self.writer.borrow_mut().finish(now)?;
        self.file.commit()
    }
}

impl Outputs {
    /// Every file and folder that would be written.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let folder = self.simgrid_trace.as_deref().map(|list: &Path| SimgridWriter::folder(list));
        self.clone().named_mut().map(std::mem::take).chain(folder).collect()
    }

    pub(crate) fn named_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let Self { trace, simgrid_trace, paje, perfetto, report, summary } = self;
        [trace, simgrid_trace, paje, perfetto, report, summary].into_iter().flatten()
    }
}
