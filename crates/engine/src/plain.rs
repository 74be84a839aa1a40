//! Weighted max-min from scratch, by progressive filling.

/// A flow loads each of its links with `coefficient × level`, and its level is at most `cap`.
pub(crate) struct Demand {
    pub cap: f64,
    pub terms: Vec<(usize, f64)>,
}

/// The level of each flow.
pub(crate) fn levels(capacities: &[f64], flows: &[&Demand]) -> Vec<f64> {
    let mut levels = vec![0.0; flows.len()];
    let mut spare = capacities.to_vec();
    let mut rising: Vec<usize> = (0..flows.len()).collect();
    while !rising.is_empty() {
        let mut claims = vec![0.0; capacities.len()];
        for &(link, coefficient) in rising.iter().flat_map(|&flow| &flows[flow].terms) {
            claims[link] += coefficient;
        }
        let limit = |flow: usize| {
            let limits = flows[flow].terms.iter().map(|&(link, _)| spare[link] / claims[link]);
            limits.fold(flows[flow].cap, f64::min)
        };
        let level = rising.iter().map(|&flow| limit(flow)).fold(f64::INFINITY, f64::min);
        let (fixed, rest): (Vec<usize>, Vec<usize>) =
            rising.iter().partition(|&&flow| limit(flow) <= level);
        for flow in fixed {
            levels[flow] = level;
            for &(link, coefficient) in &flows[flow].terms {
                spare[link] -= coefficient * level;
            }
        }
        rising = rest;
    }
    levels
}
