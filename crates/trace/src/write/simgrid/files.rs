//! The list, and the folder of the ranks' files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use mpirage_base::{Diagnostic, Result};

use super::SimgridWriter;
use crate::write::Words;

/// SimGrid's names count from 1.
fn file_name(rank: u32) -> String {
    format!("trace_rank-{}.txt", rank + 1)
}

impl SimgridWriter {
    pub(super) fn write_files(&mut self) -> Result<()> {
        let folder = Self::folder(&self.list.name);
        self.fill(&folder).map_err(|error| Diagnostic::io(&folder, "write this output", &error))?;
        for rank in 0..self.world.size() {
            let list = self.list.buffer();
            list.extend(self.listed_folder.join(file_name(rank)).as_os_str().as_bytes());
            list.text("\n");
        }
        Ok(())
    }

    /// The files of an earlier trace are replaced only once all the new ones are whole.
    fn fill(&mut self, folder: &Path) -> io::Result<()> {
        let beside = folder.parent().unwrap_or(folder);
        let hidden = tempfile::Builder::new().prefix(".mpirage-").tempdir_in(beside)?;
        for rank in 0..self.world.size() {
            let mut file = BufWriter::new(File::create(hidden.path().join(file_name(rank)))?);
            writeln!(file, "{rank} init")?;
            self.draft.copy(rank as usize, |text| file.write_all(text))?;
            writeln!(file, "{rank} finalize")?;
            file.flush()?;
        }
        fs::create_dir_all(folder)?;
        let mut names = (0..self.world.size()).map(file_name);
        names.try_for_each(|name| fs::rename(hidden.path().join(&name), folder.join(&name)))
    }
}
