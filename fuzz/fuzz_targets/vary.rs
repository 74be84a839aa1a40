//! The grid of a sweep, with the text of one `--vary` on each line.
#![no_main]

use mpirage_simulation::{Grid, Job};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if mpirage_fuzz::settings_may_read_a_file(text) {
        return;
    }
    let options: Vec<_> = text.split('\n').map(String::from).collect();
    let Ok(grid) = Grid::parse(&options) else { return };
    for axis in &grid.axes {
        assert!(axis.magnitudes().is_none_or(|numbers| numbers.len() == axis.values.len()));
    }
    let last = grid.point_count() - 1;
    for point in [0, last / 2, last] {
        grid.label(point, None);
        let mut job = Job::default();
        grid.apply(point, &mut job).unwrap();
        job.check().unwrap();
    }
});
