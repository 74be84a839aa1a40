//! The constants of the network model.

use mpirage_base::{Bytes, Seconds};
use serde::{Deserialize, Serialize};

use crate::FactorTable;

/// Threshold, latency factor and bandwidth factor of the SMPI model.
const SMPI_FACTORS: [(u64, f64, f64); 9] = [
    (0, 2.01467, 0.812084),
    (257, 1.95341, 0.338112),
    (732, 1.9503, 0.341987),
    (1426, 1.61075, 0.608902),
    (3484, 1.88101, 0.77493),
    (5776, 2.18796, 1.08739),
    (9376, 2.59299, 0.58729),
    (15424, 3.48845, 0.697866),
    (65472, 11.6436, 0.940694),
];

/// Each field names the setting that it holds. The default is the SMPI model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// `network/latency-factor`: stretches the wait before a flow's first byte.
    pub latency_factor: FactorTable,
    /// `network/bandwidth-factor`: scales a flow's progress, but not its load on links.
    pub bandwidth_factor: FactorTable,
    /// `network/weight-S`, in bytes: how much slow links lower a flow's claim to a share.
    pub weight_s: f64,
    /// `network/TCP-gamma`, in bytes: the window that limits a flow's rate; 0 for none.
    pub tcp_gamma: f64,
    /// `network/crosstraffic`: whether a flow also puts 5% of its rate on the route back.
    pub crosstraffic: bool,
    /// `precision/timing`: events closer than this happen together.
    pub precision: Seconds,
}

impl Config {
    /// The values of `network/model` that [`Config::model`] knows.
    pub const MODELS: [&str; 4] = ["SMPI", "LV08", "CM02", "raw"];

    /// The preset of that name, in any letter case.
    pub fn model(name: &str) -> Option<Self> {
        let presets = [Self::smpi, Self::lv08, Self::cm02, Self::raw];
        let index = Self::MODELS.iter().position(|model| model.eq_ignore_ascii_case(name))?;
        Some(presets[index]())
    }

    /// Factors that depend on the size, fitted to MPI over TCP.
    pub fn smpi() -> Self {
        Self {
            latency_factor: FactorTable::stepped(SMPI_FACTORS.map(|row| (Bytes(row.0), row.1))),
            bandwidth_factor: FactorTable::stepped(SMPI_FACTORS.map(|row| (Bytes(row.0), row.2))),
            weight_s: 8775.0,
            ..Self::cm02()
        }
    }

    /// Constant factors, fitted to long TCP transfers.
    pub fn lv08() -> Self {
        Self {
            latency_factor: FactorTable::constant(13.01),
            bandwidth_factor: FactorTable::constant(0.97),
            weight_s: 20537.0,
            ..Self::cm02()
        }
    }

    /// No factors, but a TCP window and cross-traffic.
    pub fn cm02() -> Self {
        Self { tcp_gamma: 4_194_304.0, crosstraffic: true, ..Self::raw() }
    }

    /// Latency plus size over the share of bandwidth, and nothing else.
    pub fn raw() -> Self {
        Self {
            latency_factor: FactorTable::constant(1.0),
            bandwidth_factor: FactorTable::constant(1.0),
            weight_s: 0.0,
            tcp_gamma: 0.0,
            crosstraffic: false,
            precision: Seconds(1e-9),
        }
    }

    /// A size, its latency factor, and the bytes that it charges to its links.
    pub(crate) fn factors(&self, size: Bytes) -> (Bytes, f64, f64) {
        (size, self.latency_factor.at(size), size.0 as f64 / self.bandwidth_factor.at(size))
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::smpi()
    }
}
