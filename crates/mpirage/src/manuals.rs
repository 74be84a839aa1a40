//! Manual pages and shell completions, laid out as under `/usr/share`.

use std::path::Path;
use std::{fs, io};

use clap::CommandFactory;
use clap_complete::Shell;
use mpirage_base::{Diagnostic, Result};

use crate::cli::Cli;

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/mpirage"),
    (Shell::Zsh, "zsh/vendor-completions/_mpirage"),
    (Shell::Fish, "fish/vendor_completions.d/mpirage.fish"),
];

pub fn write(share: &Path) -> Result<()> {
    write_all(share).map_err(|error| Diagnostic::io(share, "write the manuals", &error))
}

fn write_all(share: &Path) -> io::Result<()> {
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(Cli::command(), pages)?;
    for (shell, name) in COMPLETIONS {
        let (mut script, path) = (Vec::new(), share.join(name));
        clap_complete::generate(shell, &mut Cli::command(), "mpirage", &mut script);
        fs::create_dir_all(path.parent().unwrap_or(share))?;
        fs::write(path, script)?;
    }
    Ok(())
}
