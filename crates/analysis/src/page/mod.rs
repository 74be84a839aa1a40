//! The report: a frame that reads without any script, and the data that the script draws.
//!
//! Invariant: names from the user's files reach the page escaped, or as JSON that the script sets
//! as text. The page refers to nothing outside itself.

mod drawings;
mod opening;
mod tables;

use enum_map::EnumMap;
use mpirage_base::Seconds;
use serde::Serialize;

use self::drawings::Drawings;
use self::tables::Tables;
use crate::Explanation;
use crate::html::{Axis, Series, document, escape, plot};
use crate::path::Cost;

const STYLE: &str = include_str!("../../web/report.css");
const SECTIONS: &str = include_str!("../../web/sections.html");
/// Each after those that it imports.
const MODULES: [&str; 10] = [
    include_str!("../../web/format.js"),
    include_str!("../../web/dom.js"),
    include_str!("../../web/run.js"),
    include_str!("../../web/view.js"),
    include_str!("../../web/bands.js"),
    include_str!("../../web/overlays.js"),
    include_str!("../../web/timeline.js"),
    include_str!("../../web/matrix.js"),
    include_str!("../../web/tables.js"),
    include_str!("../../web/main.js"),
];

#[derive(Serialize)]
struct Data {
    #[serde(flatten)]
    drawings: Drawings,
    tables: Tables,
}

impl Explanation {
    /// `subject` names what ran, and `circumstances` say on what.
    pub fn into_page(mut self, subject: &str, circumstances: &str) -> String {
        let data = Data { drawings: Drawings::new(&mut self), tables: Tables::new(&self) };
        let json = serde_json::to_string(&data).expect("it has no map with other keys than text");
        let body = format!(
            "<style>\n{STYLE}</style>\n<p class=\"note\">{}</p>\n{}{}\
             <script type=\"application/json\" id=\"data\">{}</script>\n\
             <script type=\"module\">\n{}</script>\n",
            escape(circumstances),
            opening::render(&self),
            SECTIONS.replace("<!-- what if -->", &self.what_if().unwrap_or_default()),
            // Nothing but a `<` can end a script early.
            json.replace('<', "\\u003c"),
            MODULES.map(without_imports).concat(),
        );
        document(&format!("{subject}: simulated time {}", self.duration), &body)
    }

    fn what_if(&self) -> Option<String> {
        let labels = EnumMap::from_fn(|cost| match cost {
            Cost::Mpi => "MPI calls that cost nothing",
            Cost::Network => "An instant network",
            Cost::Compute => "Infinitely fast cores",
            Cost::Latency => "No latency",
            Cost::Bandwidth => "Unlimited bandwidth",
            Cost::Contention => "No contention",
            Cost::Overhead => "No MPI overhead",
            Cost::Storage => "Instant file access",
        });
        let is_more = |gain, than| gain - than > self.duration * 1e-3;
        let matters = |&(cost, gain): &(Cost, _)| match cost {
            Cost::Overhead | Cost::Storage => is_more(gain, Seconds::ZERO),
            Cost::Mpi => is_more(gain, self.gains[Cost::Network]),
            _ => true,
        };
        let mut gains: Vec<_> = self.gains.into_iter().filter(matters).collect();
        gains.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
        let changed =
            gains.iter().map(|&(cost, _)| (labels[cost].into(), Some(self.time_without(cost))));
        let (values, times): (Vec<_>, _) =
            [("This machine".into(), Some(self.duration))].into_iter().chain(changed).unzip();
        let axis = Axis { key: "machine", values: &values, magnitudes: None };
        plot(
            "The run's time on a better machine",
            &axis,
            [Series { label: String::new(), times }],
            1,
        )
    }
}

/// The modules become one, in which every name that they import is already in scope.
fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";\n").map_or(module, |(_, rest)| rest)
}
