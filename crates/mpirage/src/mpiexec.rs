//! `mpiexec` and `mpirun`, as a translation of their flags into those of `mpirage run`.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use clap::Args;
use mpirage_base::{Diagnostic, Result};

use crate::cli;
use crate::commands::{self, print};
use crate::flags::Flags;

const USAGE: &str = "\
Usage: mpiexec [FLAGS] PROGRAM [ARGUMENTS]

  -n N, -np N                          The number of ranks
  -f F, -hostfile F, -machinefile F    The host of each rank, by its name in the platform
  -ppn N, -npernode N                  At most this many ranks a host
  -wdir DIR                            The folder to run in
  -env NAME VALUE, -genv NAME VALUE, -x NAME=VALUE   An environment variable
  -version, -help

Flags about binding, oversubscribing and passing the environment on are accepted, with no effect.
Every option of `mpirage run` works too, here or in the variable MPIRAGE_OPTIONS.
";

/// Lets a build system's `mpiexec -n 4 ./test` be given a platform or an output.
const OPTIONS_VARIABLE: &str = "MPIRAGE_OPTIONS";

pub fn run(arguments: Vec<OsString>) -> Result<()> {
    let mut run = Command::new(commands::own_path()?);
    run.arg("run").args(options_from_environment()?);
    let mut flags = Flags::new(arguments);
    while let Some(flag) = flags.next_flag() {
        match flag.as_str() {
            "h" | "help" => return print(USAGE),
            "V" | "version" | "info" => return print(&commands::version()),
            _ => translate(&flag, &mut flags, &mut run)?,
        }
    }
    let command = flags.rest();
    if command.iter().any(|word| word == ":") {
        return Err(Diagnostic::usage("several programs, joined by `:`, are not supported")
            .help("start one script that picks the program by the variable PMI_RANK"));
    }
    let error = run.arg("--").args(command).exec();
    Err(Diagnostic::new(format!("cannot start the run: {error}")))
}

fn translate(flag: &str, flags: &mut Flags, run: &mut Command) -> Result<()> {
    match flag {
        "n" | "np" | "c" => run.arg("-n").arg(flags.ranks()?.to_string()),
        "f" | "hostfile" | "machinefile" => run.arg("--hostfile").arg(flags.value()?),
        "ppn" | "npernode" | "N" => run.arg("--ranks-per-host").arg(flags.value()?),
        "wdir" | "wd" => run.current_dir(flags.value()?),
        "env" | "genv" | "x" => {
            let name = flags.text()?;
            match name.split_once('=') {
                Some((name, value)) => run.env(name, value),
                None if flag == "x" => run,
                None => run.env(name, flags.value()?),
            }
        }
        "bind-to" | "envlist" | "genvlist" | "launcher" => flags.value().map(|_| run)?,
        "oversubscribe" | "allow-run-as-root" | "use-hwthread-cpus" | "envall" | "genvall" => run,
        "host" | "hosts" | "H" | "map-by" | "rank-by" | "rankfile" => {
            return Err(flags.unsupported("place the ranks with `-ppn` or `-hostfile`"));
        }
        "mca" => return Err(flags.unsupported("choose the model with `--mpi` and `--cfg`")),
        _ => match takes_value(flag).ok_or_else(|| flags.unknown("mpiexec", USAGE))? {
            true => run.arg(format!("--{flag}")).arg(flags.value()?),
            false => run.arg(format!("--{flag}")),
        },
    };
    Ok(())
}

/// `None` unless this is an option of `mpirage run`.
fn takes_value(flag: &str) -> Option<bool> {
    let run = cli::Run::augment_args(clap::Command::new("run"));
    let option = run.get_arguments().find(|option| option.get_long() == Some(flag))?;
    Some(option.get_action().takes_values())
}

fn options_from_environment() -> Result<Vec<String>> {
    let options = env::var_os(OPTIONS_VARIABLE).unwrap_or_default();
    shlex::split(&options.to_string_lossy())
        .ok_or_else(|| Diagnostic::usage(format!("{OPTIONS_VARIABLE} has an unclosed quote")))
}
