//! Programs that others built against MPICH: Debian's NetPIPE, and Python with the mpi4py wheel.

use crate::support::{Finished, MPIRAGE, Scratch, assert_close, python, repository_file};

#[test]
fn netpipe_measures_the_platform() {
    let scratch = Scratch::new();
    let platform = "flat:nodes=2,cores=1,bw=1GBps,lat=10us";
    let netpipe = "NPmpich2 -l 1 -u 1048576 -p 0 -n 3 -o curve";
    scratch.mpirage(&format!("run -n 2 --compute off --platform {platform} {netpipe}")).success();
    let number = |word: &str| word.parse::<f64>().unwrap();
    let curve = scratch.read("curve");
    let rows: Vec<Vec<_>> =
        curve.lines().map(|row| row.split_whitespace().map(number).collect()).collect();
    assert_eq!(rows.last().unwrap()[0], 1_048_576.0);
    // Each row holds a size, a rate and the time of one way, which crosses two links.
    for row in rows {
        assert_close(row[2], 20e-6 + row[0] / 1e9, 0.01);
    }
}

#[test]
fn python_runs_with_mpi4py_and_numpy() {
    let scratch = Scratch::new();
    let mut run = scratch.command(MPIRAGE);
    run.args(["run", "-n", "4"]).arg(python());
    run.arg(repository_file("crates/mpirage/tests/product/mpi/objects_and_arrays.py"));
    assert_eq!(Finished::of(&mut run).success().stdout, "ok\n");
}
