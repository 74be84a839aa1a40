//! Building programs: the headers, the wrappers, Fortran, and SimGrid's extensions.

mod builds;
mod cache;
mod extensions;
mod fortran;
mod mpich;
mod wrappers;

use std::env;
use std::path::Path;

use crate::support::{Finished, MPIRAGE, Scratch, repository_file};

impl Scratch {
    /// Copies files from this folder of the tests.
    fn with_sources(names: &[&str]) -> Self {
        let (scratch, folder) = (Self::new(), "crates/mpirage/tests/product/toolchain");
        for name in names {
            scratch.write(name, std::fs::read(repository_file(folder).join(name)).unwrap());
        }
        scratch
    }

    /// Runs a script, with `mpirage` and the folder `prefix/bin` first on its `PATH`.
    #[track_caller]
    fn script(&self, script: &str) -> Finished {
        let (prefix, ours) = (self.path("prefix/bin"), Path::new(MPIRAGE).parent().unwrap());
        let path = format!("{}:{}:{}", prefix.display(), ours.display(), env::var("PATH").unwrap());
        Finished::of(self.command("sh").env("PATH", path).args(["-ec", script]))
    }

    /// The output of a script that must succeed.
    #[track_caller]
    fn output_of(&self, script: &str) -> String {
        self.script(script).success().stdout
    }
}
