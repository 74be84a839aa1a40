//! The command line. It parses and translates; libraries do the work.

mod cli;
mod commands;
mod flags;
mod launch;
mod manuals;
mod mpiexec;
mod smpirun;
mod sweep;
mod toolchain;

use std::process::ExitCode;

use mpirage_base::say;

fn main() -> ExitCode {
    match commands::execute(cli::Cli::read(std::env::args_os().collect()).command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(&format!("{error}\n"));
            ExitCode::from(error.status())
        }
    }
}
