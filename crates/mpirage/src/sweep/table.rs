//! The results of a sweep, as text and as CSV.

use mpirage_base::{Diagnostic, Result, Seconds};
use mpirage_simulation::Grid;

use super::plan::Plan;
use super::state::Outcome;

const FIGURES: [&str; 4] = ["simulated time", "speed-up", "compute", "in MPI"];
const CSV_FIGURES: [&str; 6] =
    ["simulated_time", "compute_time", "mpi_time", "messages", "bytes", "error"];
/// The failures that are spelt out on stderr.
const FAILURES_SHOWN: usize = 10;

pub struct Table<'a> {
    pub subject: String,
    pub grid: &'a Grid,
    /// One for each point.
    pub outcomes: Vec<Outcome>,
}

impl<'a> Table<'a> {
    pub fn new(plan: &'a Plan, outcomes: Vec<Outcome>) -> Self {
        Self { subject: plan.title.clone(), grid: &plan.grid, outcomes }
    }

    pub fn time(&self, point: usize) -> Option<Seconds> {
        self.outcomes[point].as_ref().ok().map(|figures| figures.simulated_time)
    }

    /// The points that succeeded.
    pub fn times(&self) -> impl Iterator<Item = (usize, Seconds)> {
        (0..self.outcomes.len()).filter_map(|point| Some((point, self.time(point)?)))
    }

    pub fn varies_unused_links(&self) -> bool {
        let most_hosts = self.outcomes.iter().flatten().map(|figures| figures.hosts).max();
        most_hosts == Some(1) && (self.grid.varies("bandwidth") || self.grid.varies("latency"))
    }

    pub fn headings(&self) -> Vec<String> {
        self.keys().chain(FIGURES).map(String::from).collect()
    }

    /// The cells of each point, for people. A speed-up is over the first point that succeeded.
    pub fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let first = self.times().next().map_or(Seconds::ZERO, |(_, time)| time);
        self.outcomes.iter().enumerate().map(move |(point, outcome)| {
            let figures = match outcome {
                Err(_) => vec!["failed".into()],
                Ok(figures) => vec![
                    figures.simulated_time.to_string(),
                    speed_up(first, figures.simulated_time),
                    figures.compute_time.to_string(),
                    figures.mpi_time.to_string(),
                ],
            };
            self.values(point).map(String::from).chain(figures).collect()
        })
    }

    pub fn text(&self) -> String {
        let rows: Vec<_> = [self.headings()].into_iter().chain(self.rows()).collect();
        let width = |column| {
            let cells = rows.iter().filter_map(|row: &Vec<String>| row.get(column));
            cells.map(|cell: &String| cell.chars().count()).max().unwrap_or_default()
        };
        let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
        let cell = |(column, cell): (usize, &String)| match column < self.grid.axes.len() {
            true => format!("{cell:<0$}", widths[column]),
            false => format!("{cell:>0$}", widths[column]),
        };
        let line = |row: &Vec<_>| row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ");
        rows.iter().map(|row| line(row) + "\n").collect()
    }

    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        let written = self.write_csv(csv::Writer::from_writer(&mut text));
        written.map_err(|error| Diagnostic::new(format!("cannot write the CSV: {error}")))?;
        Ok(text)
    }

    fn write_csv(&self, mut writer: csv::Writer<&mut Vec<u8>>) -> csv::Result<()> {
        writer.write_record(self.keys().chain(CSV_FIGURES))?;
        for (point, outcome) in self.outcomes.iter().enumerate() {
            let values: Vec<_> = self.values(point).map(never_a_formula).collect();
            let run = outcome.as_ref().ok();
            writer.serialize((
                values,
                run.map(|run| run.simulated_time),
                run.map(|run| run.compute_time),
                run.map(|run| run.mpi_time),
                run.map(|run| run.messages),
                run.map(|run| run.bytes),
                outcome.as_ref().err().map(|cause| never_a_formula(cause)),
            ))?;
        }
        Ok(writer.flush()?)
    }

    /// `None` if every point succeeded.
    pub fn failures(&self) -> Option<String> {
        let outcomes = self.outcomes.iter().enumerate();
        let failed = outcomes.filter_map(|(point, outcome)| Some((point, outcome.as_ref().err()?)));
        let count = failed.clone().count();
        let line = |(point, cause)| format!("\n  {}: {cause}", self.grid.label(point, None));
        let mut lines: String = failed.take(FAILURES_SHOWN).map(line).collect();
        if count > FAILURES_SHOWN {
            lines += &format!("\n  and {} more", count - FAILURES_SHOWN);
        }
        (count > 0).then(|| format!("{count} of {} points failed:{lines}", self.outcomes.len()))
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        self.grid.axes.iter().map(|axis| axis.key.as_str())
    }

    fn values(&self, point: usize) -> impl Iterator<Item = &str> {
        self.grid.at(point).map(|(_, value)| value)
    }
}

pub fn speed_up(before: Seconds, after: Seconds) -> String {
    if after > Seconds::ZERO { format!("{:.2}", before.0 / after.0) } else { "-".into() }
}

/// A spreadsheet would run a cell that starts like a formula; a quote before it keeps it text.
fn never_a_formula(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell.into() }
}
