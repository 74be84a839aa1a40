//! Every command in the examples' README works.

use std::fs;

use crate::support::{Scratch, repository_file};

#[test]
fn every_example_runs_as_its_readme_says() {
    let scratch = Scratch::new();
    for entry in fs::read_dir(repository_file("examples")).unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            fs::copy(entry.path(), scratch.path(".").join(entry.file_name())).unwrap();
        }
    }
    let readme = scratch.read("README.md");
    let commands = readme.split('`').filter_map(|code| code.strip_prefix("mpirage "));
    let output: String =
        commands.map(|command| scratch.mpirage(command).success().stdout).collect();
    let expected = [
        "the token passed 1000 ranks and holds 499500",
        "the token passed 4 ranks and holds 6",
        "the plate holds 1000.000",
        "320000 keys are in order",
        "pi is about 3.14159265",
    ];
    for line in expected {
        assert!(output.contains(line), "no `{line}` in:\n{output}");
    }
}
