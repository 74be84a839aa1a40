//! Where the XML of a platform comes from.

use std::path::{Path, PathBuf};

use mpirage_base::Result;

use crate::{Platform, generate, text, xml};

/// The XML text of a platform, wherever it came from.
#[derive(Clone, Debug)]
pub struct Source {
    xml: String,
    path: PathBuf,
    generated: bool,
}

impl Source {
    /// What `--platform` calls the default cluster.
    pub const BUILT_IN: &str = "built-in";

    /// What `--platform` takes: a file name, or one line such as `flat:nodes=8`.
    pub fn open(argument: impl AsRef<Path>) -> Result<Self> {
        let path = argument.as_ref();
        match path.to_str().filter(|line| generate::is_one_line(line) && !path.exists()) {
            Some(line) => Self::one_line(line),
            None => {
                let xml = text::read(path, "platform")?;
                Ok(Self { xml, path: path.into(), generated: false })
            }
        }
    }

    /// A platform such as `fattree:nodes=512,cores=32`.
    pub fn one_line(line: &str) -> Result<Self> {
        let xml = generate::one_line(line).map_err(|error| error.with_status(2))?;
        Ok(Self { xml, path: line.into(), generated: true })
    }

    /// The default cluster, with a core for each rank.
    pub fn built_in(ranks: u32) -> Self {
        Self::built_in_hosts(ranks.div_ceil(generate::CORES))
    }

    /// The default cluster, with at least this many hosts.
    pub fn built_in_hosts(hosts: u32) -> Self {
        Self { xml: generate::built_in(hosts), path: Self::BUILT_IN.into(), generated: true }
    }

    pub fn xml(&self) -> &str {
        &self.xml
    }

    /// Whether the XML is ours rather than a user's file.
    pub fn is_generated(&self) -> bool {
        self.generated
    }

    /// For messages: the file name, or the one-line form.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn load(&self) -> Result<Platform> {
        self.load_searching(None)
    }

    /// Also looks for profiles in `folder`.
    pub fn load_searching(&self, folder: Option<&Path>) -> Result<Platform> {
        xml::load(&self.xml, &self.path, folder)
    }
}
