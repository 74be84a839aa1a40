//! The whole run as a grid: groups of ranks by slices of time.

use enum_map::EnumMap;
use mpirage_base::Seconds;

use super::Span;
use crate::split::{Class, share};

const MOST_ROWS: u32 = 512;
const FEWEST_COLUMNS: usize = 1 << 10;
const MOST_COLUMNS: usize = 1 << 13;
/// Few rows get more columns, up to so many cells.
const SPARE_CELLS: usize = 1 << 17;

/// A span adds to the cells of its two ends only: those in between are filled from `change`.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// Summed over its ranks, as a share of the column.
    cover: EnumMap<Class, f32>,
    /// In the number of spans that cover the whole cell, from the column before.
    change: EnumMap<Class, i32>,
}

pub struct Overview {
    pub ranks_per_row: u32,
    /// Of a column.
    pub width: Seconds,
    ranks: u32,
    rows: usize,
    columns: usize,
    /// Column by column, as spans come in time order.
    cells: Vec<Cell>,
}

impl Overview {
    pub fn new(ranks: u32, until: Seconds) -> Self {
        let ranks_per_row = ranks.div_ceil(MOST_ROWS);
        let rows = ranks.div_ceil(ranks_per_row) as usize;
        let columns = (SPARE_CELLS / rows).clamp(FEWEST_COLUMNS, MOST_COLUMNS) & !1;
        let width = Seconds((until.0 / columns as f64).max(f64::MIN_POSITIVE));
        let cells = vec![Cell::default(); rows * columns];
        Self { ranks_per_row, width, ranks, rows, columns, cells }
    }

    pub fn add(&mut self, span: &Span) {
        while share(span.end, self.width) > self.columns as f64 + 1e-6 {
            self.widen();
        }
        let (row, class) = ((span.rank.0 / self.ranks_per_row) as usize, span.state.class());
        let (start, end) = (share(span.start, self.width), share(span.end, self.width));
        let [first, last] = [start, end].map(|date| (date as usize).min(self.columns - 1));
        let cell = |column: usize| column * self.rows + row;
        if first == last {
            self.cells[cell(first)].cover[class] += (end - start) as f32;
        } else {
            self.cells[cell(first)].cover[class] += ((first + 1) as f64 - start) as f32;
            self.cells[cell(last)].cover[class] += (end - last as f64) as f32;
            self.cells[cell(first + 1)].change[class] += 1;
            self.cells[cell(last)].change[class] -= 1;
        }
    }

    fn fill(&mut self) {
        let mut covering = vec![EnumMap::<Class, i32>::default(); self.rows];
        for column in self.cells.chunks_mut(self.rows) {
            for (cell, covering) in column.iter_mut().zip(&mut covering) {
                for (class, change) in std::mem::take(&mut cell.change) {
                    covering[class] += change;
                    cell.cover[class] += covering[class] as f32;
                }
            }
        }
    }

    #[cold]
    fn widen(&mut self) {
        self.fill();
        for column in 0..self.columns {
            for row in 0..self.rows {
                let half = std::mem::take(&mut self.cells[column * self.rows + row]).cover;
                let whole = self.cells[column / 2 * self.rows + row].cover.values_mut();
                whole.zip(half.values()).for_each(|(whole, half)| *whole += half / 2.0);
            }
        }
        self.width = self.width * 2.0;
    }

    /// The share of each class in each cell up to `end`, column by column.
    pub fn shares(&mut self, end: Seconds) -> impl Iterator<Item = f64> {
        self.fill();
        let Self { ranks_per_row, width, ranks, rows, .. } = *self;
        let columns = ((share(end, width) - 1e-6).ceil() as usize).min(self.columns);
        self.cells.chunks(rows).take(columns).enumerate().flat_map(move |(column, cells)| {
            let duration = width.min(end - width * column as f64);
            cells.iter().zip((0..ranks).step_by(ranks_per_row as usize)).flat_map(
                move |(cell, first)| {
                    let scale =
                        width.0 / (duration.0 * f64::from(ranks_per_row.min(ranks - first)));
                    cell.cover.values().map(move |&cover| f64::from(cover) * scale)
                },
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use mpirage_mpi::WorldRank;

    use super::*;
    use crate::split::State;

    #[test]
    fn cells_hold_the_mean_of_their_ranks_after_the_run_has_outgrown_the_grid() {
        // Two ranks a row, and 1,024 columns of 1 s that end up at 4 s.
        let mut overview = Overview::new(1024, Seconds(1024.0));
        let spans = [(0, 1.0, 10.0, State::Compute), (1, 2.0, 3001.0, State::LateSender)];
        for (rank, start, end, state) in spans {
            let (rank, start, end) = (WorldRank(rank), Seconds(start), Seconds(end));
            overview.add(&Span { rank, start, end, state, ..Span::default() });
        }
        let shares: Vec<_> = overview.shares(Seconds(3002.0)).collect();
        let first_row: Vec<_> = shares.chunks(4).step_by(512).collect();
        assert_eq!(first_row.len(), 751);
        assert_eq!(first_row[0], [3.0 / 8.0, 0.0, 2.0 / 8.0, 0.0]);
        assert_eq!(first_row[2], [2.0 / 8.0, 0.0, 0.5, 0.0]);
        assert_eq!(first_row[400], [0.0, 0.0, 0.5, 0.0]);
        assert_eq!(first_row[750], [0.0, 0.0, 0.25, 0.0]);
    }
}
