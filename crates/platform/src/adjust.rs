use crate::units;
use mpirage_base::{Diagnostic, Result};
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Bandwidth,
    Latency,
    Speed,
}
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adjustment {
    pub(crate) quantity: Quantity,
    pub(crate) scale: bool,
    pub(crate) value: f64,
}
impl Adjustment {
    /// Reads a factor such as `x2`, or a value such as `100Gbps`.
    pub fn parse(quantity: Quantity, text: &str) -> Result<Self> {
        let value = match (text.strip_prefix('x'), quantity) {
            (Some(factor), _) => factor.parse().map_err(|_| Diagnostic::new("bad factor"))?,
            (_, Quantity::Bandwidth) => units::bandwidth(text)?.0,
            (_, Quantity::Latency) => units::time(text)?.0,
            (_, Quantity::Speed) => units::speed(text)?.0,
        };
        Ok(Self { quantity, scale: text.starts_with('x'), value })
    }
}
