//! The analysis of a run, and the page that it ends in.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use mpirage_analysis::Analysis;
use mpirage_base::Result;
use mpirage_mpi::World;

use crate::OutputFile;
use crate::summary::Summary;

pub(crate) struct Report {
    analysis: Rc<RefCell<Analysis>>,
    file: OutputFile,
    subject: String,
}

impl Report {
    pub fn start(name: &Path, subject: &str, world: &World) -> Result<Self> {
        let file = OutputFile::create(name)?;
        let analysis = Rc::new(RefCell::new(Analysis::new(world)));
        world.observe(analysis.clone());
        Ok(Self { analysis, file, subject: subject.into() })
    }

    /// The summary gets the findings even if the page cannot be written.
    pub fn write(self, summary: &mut Summary, world: &World) -> Result<()> {
        world.forget_observers();
        let analysis = Rc::into_inner(self.analysis).expect("only the world shared it");
        let explanation = analysis.into_inner().finish(world);
        summary.analysis = Some(explanation.figures());
        self.file.commit_by(|file| explanation.write_page(&self.subject, &summary.setting(), file))
    }
}
