//! The report: a frame that reads without any script, and the data that the script draws.
//!
//! Invariant: names from the user's files reach the page escaped, or as JSON that the script sets
//! as text. The page refers to nothing outside itself.

mod drawings;
mod opening;
mod tables;

use std::io::{self, BufWriter, Write};

use enum_map::EnumMap;
use mpirage_base::Seconds;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use self::drawings::Drawings;
use self::tables::Tables;
use crate::Explanation;
use crate::html::{Axis, Series, escape, head, plot};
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

/// JSON for a `<script>` element, which nothing but a `<` can end early.
struct Embedded;

impl Formatter for Embedded {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        to.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}

impl Explanation {
    /// `subject` names what ran, and `circumstances` say on what.
    pub fn write_page(
        mut self,
        subject: &str,
        circumstances: &str,
        file: impl Write,
    ) -> io::Result<()> {
        let mut page = BufWriter::with_capacity(1 << 16, file);
        write!(
            page,
            "{}<style>\n{STYLE}</style>\n<p class=\"note\">{}</p>\n{}{}\
             <script type=\"application/json\" id=\"data\">",
            head(&format!("{subject}: simulated time {}", self.duration)),
            escape(circumstances),
            opening::render(&self),
            SECTIONS.replace("<!-- what if -->", &self.what_if().unwrap_or_default()),
        )?;
        let data = Data { drawings: Drawings::new(&mut self), tables: Tables::new(&self) };
        data.serialize(&mut Serializer::with_formatter(&mut page, Embedded))?;
        let script = MODULES.map(without_imports).concat();
        write!(page, "</script>\n<script type=\"module\">\n{script}</script>\n</html>\n")?;
        page.flush()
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
