//! The keys that a sweep varies, and the combinations of their values.

use mpirage_base::{Diagnostic, Result, closest};
use mpirage_platform::units;
use serde::{Deserialize, Serialize};

use crate::{Job, Order, parse_library, parse_ranks};

const KEYS: [&str; 8] =
    ["bandwidth", "latency", "speed", "platform", "hostfile", "ranks-per-host", "mpi", "ranks"];
const MOST_POINTS: usize = 1_000_000;

/// Points are numbered in the order listed: the last axis varies fastest.
#[derive(Serialize, Deserialize)]
pub struct Grid {
    pub axes: Vec<Axis>,
}

#[derive(Serialize, Deserialize)]
pub struct Axis {
    pub key: String,
    pub values: Vec<String>,
}

impl Grid {
    /// A key that is given twice gathers its values.
    pub fn parse(options: &[String]) -> Result<Self> {
        let mut axes: Vec<Axis> = Vec::new();
        for option in options {
            let axis = Axis::parse(option)?;
            match axes.iter_mut().find(|earlier| earlier.key == axis.key) {
                Some(earlier) => earlier.values.extend(axis.values),
                None => axes.push(axis),
            }
        }
        if axes.is_empty() {
            return Err(Diagnostic::usage("nothing varies").help("add `--vary latency=x1,x2`, say"));
        }
        let grid = Self { axes };
        if grid.varies("hostfile") && grid.varies("ranks-per-host") {
            let cause = "`hostfile` and `ranks-per-host` both say where the ranks go";
            return Err(Diagnostic::usage(cause).help("vary only one of them"));
        }
        if grid.point_count() > MOST_POINTS {
            let cause = format!("this sweep has more points than the limit of {MOST_POINTS}");
            return Err(Diagnostic::usage(cause).help("vary fewer keys at once"));
        }
        Ok(grid)
    }

    pub fn point_count(&self) -> usize {
        self.axes.iter().fold(1, |points, axis| points.saturating_mul(axis.values.len()))
    }

    pub fn varies(&self, key: &str) -> bool {
        self.axes.iter().any(|axis| axis.key == key)
    }

    /// How far apart the points are that differ by one step along this axis.
    pub fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(|later| later.values.len()).product()
    }

    /// The position of a point along an axis.
    pub fn step(&self, point: usize, axis: usize) -> usize {
        point / self.stride(axis) % self.axes[axis].values.len()
    }

    /// Each axis, with its value at this point.
    pub fn at(&self, point: usize) -> impl Iterator<Item = (&Axis, &str)> {
        let axes = self.axes.iter().enumerate();
        axes.map(move |(index, axis)| (axis, axis.values[self.step(point, index)].as_str()))
    }

    /// Gives the job the values of this point.
    pub fn apply(&self, point: usize, job: &mut Job) -> Result<()> {
        self.at(point).try_for_each(|(axis, value)| axis.apply(value, job))
    }

    /// `key=value` for each axis but `except`.
    pub fn label(&self, point: usize, except: Option<&str>) -> String {
        let shown = self.at(point).filter(|(axis, _)| Some(axis.key.as_str()) != except);
        shown.map(|(axis, value)| format!("{}={value}", axis.key)).collect::<Vec<_>>().join(" ")
    }
}

impl Axis {
    fn parse(option: &str) -> Result<Self> {
        let wrong =
            |error: Diagnostic| error.within(format!("in `--vary {option}`")).with_status(2);
        let (key, list) = option.split_once('=').ok_or_else(|| {
            wrong(
                Diagnostic::new("the key has no values")
                    .help("write KEY=A,B, as in `latency=x1,x2`"),
            )
        })?;
        let key = key.trim();
        let own = KEYS.into_iter().find(|own| own.eq_ignore_ascii_case(key));
        let axis = Self { key: own.unwrap_or(key).into(), values: split_values(list) };
        if own.is_none()
            && let Some(near) = closest(key, KEYS)
        {
            let unknown = Diagnostic::new(format!("there is no key `{key}`"));
            return Err(wrong(unknown.help(format!("did you mean `{near}`?"))));
        }
        axis.values.iter().try_for_each(|value| axis.check(value)).map_err(wrong)?;
        Ok(axis)
    }

    fn check(&self, value: &str) -> Result<()> {
        if value.is_empty() {
            return Err(Diagnostic::new("a value is empty").help("remove the spare comma"));
        }
        let mut job = Job::default();
        self.apply(value, &mut job)?;
        job.check()
    }

    fn apply(&self, value: &str, job: &mut Job) -> Result<()> {
        let count = || parse_ranks(value).map_err(Diagnostic::new);
        match self.key.as_str() {
            "bandwidth" => job.changes.bandwidth = Some(value.into()),
            "latency" => job.changes.latency = Some(value.into()),
            "speed" => job.changes.speed = Some(value.into()),
            "platform" => job.platform = Some(value.into()),
            "hostfile" => job.order = Order::Hostfile(value.into()),
            "ranks-per-host" => job.order = Order::InBlocks(count()?),
            "ranks" => job.ranks = count()?,
            "mpi" => job.library = parse_library(value)?,
            key => job.cfg.push((key.into(), value.into())),
        }
        Ok(())
    }

    /// The values as numbers on one scale, if they are that.
    pub fn magnitudes(&self) -> Option<Vec<f64>> {
        let readers: [fn(&str) -> Option<f64>; 6] = [
            |text| text.strip_prefix('x')?.parse().ok(),
            |text| text.parse().ok(),
            |text| Some(units::bandwidth(text).ok()?.0),
            |text| Some(units::time(text).ok()?.0),
            |text| Some(units::speed(text).ok()?.0),
            |text| Some(units::size(text).ok()?.0 as f64),
        ];
        let read_all = |read: fn(&str) -> Option<f64>| {
            self.values
                .iter()
                .map(|value| read(value).filter(|number| number.is_finite()))
                .collect()
        };
        readers.into_iter().find_map(read_all)
    }
}

/// A comma ends a value, except between the options of a one-line platform.
fn split_values(list: &str) -> Vec<String> {
    let is_one_line =
        |value: &str| value.split_once('=').is_some_and(|(head, _)| head.contains(':'));
    let is_option = |piece: &str| {
        let name = piece.split_once('=').map(|(name, _)| name);
        name.is_some_and(|name| !name.contains([':', '/'])) || piece.parse::<u32>().is_ok()
    };
    let mut values: Vec<String> = Vec::new();
    for piece in list.split(',').map(str::trim) {
        match values.last_mut() {
            Some(value) if is_one_line(value) && is_option(piece) => *value += &format!(",{piece}"),
            _ => values.push(piece.into()),
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commas_of_a_one_line_platform_do_not_split_it() {
        let values =
            split_values("a.xml,flat:nodes=8,bw=1Gbps,torus:dims=2x2,lat=1us,runs/n=4.xml");
        let expected = ["a.xml", "flat:nodes=8,bw=1Gbps", "torus:dims=2x2,lat=1us", "runs/n=4.xml"];
        assert_eq!(values, expected);
    }

    #[test]
    fn the_last_key_varies_fastest() {
        let options = ["speed=x1", "mpi=ompi,smpi", "speed=x2"].map(String::from);
        let grid = Grid::parse(&options).unwrap();
        let labels: Vec<_> = (0..grid.point_count()).map(|point| grid.label(point, None)).collect();
        let expected = ["x1 mpi=ompi", "x1 mpi=smpi", "x2 mpi=ompi", "x2 mpi=smpi"];
        assert_eq!(labels, expected.map(|rest| format!("speed={rest}")));
    }
}
