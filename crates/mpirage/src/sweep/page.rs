//! The HTML page of a sweep: one file with no script, which works offline.

use mpirage_analysis::html::{Axis, Series, document, escape, plot};
use mpirage_base::Seconds;

use super::table::{Table, speed_up};

/// A longer table is left to the CSV.
const MOST_ROWS: usize = 5_000;

pub fn render(table: &Table) -> String {
    let (findings, rows) = (findings(table), rows(table));
    let plots: String =
        (0..table.grid.axes.len()).filter_map(|axis| plot_along(table, axis)).collect();
    let body = format!("{findings}<div class=\"columns\">\n{plots}</div>\n{rows}");
    document(&format!("Sweep of {}", table.subject), &body)
}

/// Each series holds the points that differ only along that axis.
fn plot_along(table: &Table, index: usize) -> Option<String> {
    let (grid, varied) = (table.grid, &table.grid.axes[index]);
    let series = |start| Series {
        label: grid.label(start, Some(&varied.key)),
        times: (0..varied.values.len())
            .map(|step| table.time(start + step * grid.stride(index)))
            .collect(),
    };
    let starts = (0..grid.point_count()).filter(|&point| grid.step(point, index) == 0);
    let axis = Axis { key: &varied.key, values: &varied.values, magnitudes: varied.magnitudes() };
    let title = format!("Simulated time by {}", axis.key);
    plot(&title, &axis, starts.map(series), grid.point_count() / axis.values.len())
}

fn findings(table: &Table) -> String {
    let by_time = |one: &(usize, Seconds), other: &(usize, Seconds)| one.1.0.total_cmp(&other.1.0);
    let label = |point| format!("<code>{}</code>", escape(&table.grid.label(point, None)));
    let mut text = match table.times().min_by(by_time).zip(table.times().max_by(by_time)) {
        None => String::new(),
        Some(((_, least), (_, most))) if least == most => format!("The time is always {least}. "),
        Some(((fastest, least), (slowest, most))) => format!(
            "The fastest point is {}, at <b>{least}</b>. The slowest, {}, takes {most}: {} times \
             as long. ",
            label(fastest),
            label(slowest),
            speed_up(most, least)
        ),
    };
    let (points, failed) = (table.outcomes.len(), table.outcomes.len() - table.times().count());
    if failed > 0 {
        text += &format!("<span class=\"failed\">{failed} of {points} points failed.</span>");
    }
    format!("<p>{text}</p>\n")
}

fn rows(table: &Table) -> String {
    let keys = table.grid.axes.len();
    let cells = |tag: &str, row: &[String]| -> String {
        let class = |column| if column < keys { "" } else { " class=\"figure\"" };
        let cell = |(column, text)| format!("<{tag}{}>{}</{tag}>", class(column), escape(text));
        row.iter().enumerate().map(cell).collect()
    };
    let row = |(row, outcome): (Vec<String>, &Result<_, String>)| match outcome {
        Ok(_) => format!("<tr>{}</tr>\n", cells("td", &row)),
        Err(cause) => format!(
            "<tr>{}<td class=\"failed\" colspan=\"{}\">failed: {}</td></tr>\n",
            cells("td", &row[..keys]),
            table.headings().len() - keys,
            escape(cause)
        ),
    };
    let body: String = table.rows().zip(&table.outcomes).take(MOST_ROWS).map(row).collect();
    let heading = match table.outcomes.len() {
        points if points > MOST_ROWS => format!("The first {MOST_ROWS} of {points} points"),
        _ => "Every point".into(),
    };
    format!(
        "<h2>{heading}</h2>\n<table>\n<tr>{}</tr>\n{body}</table>\n<p class=\"note\">The speed-up \
         is over the first point with a result. Compute and MPI time are means over the ranks.</p>\n",
        cells("th", &table.headings())
    )
}
