//! Runs `mpirage` in a scratch folder.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const MPIRAGE: &str = env!("CARGO_BIN_EXE_mpirage");
pub const HOSTINGS: [&str; 2] = ["coroutines", "processes"];

/// A file of the repository, by its path from the root.
pub fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The file and the line that a source under `tests/product` ends with the comment `mark`.
pub fn marked_line(source: &str, mark: &str) -> String {
    let path = repository_file("crates/mpirage/tests/product").join(source);
    let (text, mark) = (fs::read_to_string(&path).unwrap(), format!("/* {mark} */"));
    let line = text.lines().position(|line| line.ends_with(&mark)).unwrap() + 1;
    format!("{}:{line}", path.file_name().unwrap().display())
}

/// The folder of inputs that the repository may not hold, such as SimGrid's examples.
pub fn extra_inputs() -> Option<PathBuf> {
    let folder = std::env::var_os("MPIRAGE_EXTRA_INPUTS").map(PathBuf::from);
    if folder.is_none() {
        eprintln!("MPIRAGE_EXTRA_INPUTS is not set: this test has no inputs");
    }
    folder
}

/// A Python that has the packages of `scripts/requirements.txt`.
pub fn python() -> OsString {
    std::env::var_os("MPIRAGE_PYTHON").expect("scripts/test sets MPIRAGE_PYTHON")
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let error = (actual - expected).abs();
    assert!(error <= tolerance * expected.abs(), "{actual:e} is not {expected:e} ± {tolerance:e}");
}

/// The working directory of one test.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Another process writes it. A child that a parallel test was starting would hold our
    /// descriptor for a moment, and Linux refuses to run a file that is open for writing.
    #[track_caller]
    pub fn write_executable(&self, name: &str, text: &str) {
        let write = r#"printf %s "$1" >"$0" && chmod 755 "$0""#;
        Finished::of(self.command("sh").args(["-c", write, name, text])).success();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Any program, run in this folder, with a cache that is not the user's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    /// `arguments` are split on blanks.
    pub fn mpirage(&self, arguments: &str) -> Finished {
        Finished::of(self.command(MPIRAGE).args(arguments.split_whitespace()))
    }

    /// The simulated time of a `run` or a `replay` that must succeed.
    #[track_caller]
    pub fn time(&self, subcommand: &str, arguments: &str) -> f64 {
        self.mpirage(&format!("{subcommand} --summary summary.json {arguments}")).success();
        self.json("summary.json")["simulated_time"].as_f64().unwrap()
    }

    /// Builds `./program` from a source file under `tests/product`.
    #[track_caller]
    pub fn compile(&self, source: &str) -> &Self {
        let source = repository_file("crates/mpirage/tests/product").join(source);
        let compiler = match source.extension().and_then(OsStr::to_str) {
            Some("c") => "cc",
            Some("cpp") => "c++",
            _ => "fort",
        };
        let flags = ["-g", "-o", "program", "-lm"];
        Finished::of(self.command(MPIRAGE).arg(compiler).arg(source).args(flags)).success();
        self
    }

    /// Runs with compute off under both hostings, which must succeed and agree. Gives the output
    /// and the simulated time.
    #[track_caller]
    pub fn run_everywhere(&self, arguments: &str) -> (String, f64) {
        let [coroutines, processes] = HOSTINGS.map(|hosting| {
            let options = format!("--hosting {hosting} --compute off --summary summary.json");
            let output = self.mpirage(&format!("run {options} {arguments}")).success().stdout;
            (output, self.json("summary.json")["simulated_time"].as_f64().unwrap())
        });
        assert_eq!(coroutines, processes, "the hostings disagree");
        coroutines
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.fails_with(0, &[])
    }

    /// Checks the exit status, and that stderr holds every phrase.
    #[track_caller]
    pub fn fails_with(self, status: i32, phrases: &[&str]) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert_eq!(self.status, Some(status), "stdout:\n{stdout}\nstderr:\n{stderr}");
        for phrase in phrases {
            assert!(stderr.contains(phrase), "no `{phrase}` in:\n{stderr}");
        }
        self
    }
}
