//! The first screen: the findings, and the run's time split three ways.

use mpirage_base::Seconds;

use crate::explanation::Efficiency;
use crate::findings::percent;
use crate::html::escape;
use crate::path::Part;
use crate::split::{Class, share};
use crate::{Explanation, Finding};

/// POP takes a lower efficiency as worth looking into.
const ACCEPTABLE: f64 = 0.8;

pub fn render(run: &Explanation) -> String {
    let findings = run.findings();
    let item = |finding: &Finding| {
        format!("<dt>{}</dt><dd>{}</dd>\n", finding.topic, escape(&finding.text))
    };
    let (limit, others) = (escape(&findings[0].text), findings[1..].iter().map(item));
    let total = run.total_split();
    let states = total
        .iter()
        .map(|(state, &time)| (state.label(), state.class().name(), run.per_rank(time)));
    let done = run.duration - run.per_rank(total.values().copied().sum());
    let mean_rank = stack(states.chain([("finished early", "faint", done)]), run.duration);
    let parts = run.parts.iter().map(|(part, &time)| (part.label(), part_colour(part), time));
    format!(
        "<div class=\"opening uneven\">\n<section>\n<p class=\"limit\">{limit}</p>\n\
         <dl class=\"findings\">\n{}</dl>\n</section>\n<section>\n\
         <h2>The mean rank</h2>\n{mean_rank}<h2>The critical path</h2>\n{}\
         <h2>POP efficiencies</h2>\n{}</section>\n</div>\n",
        others.collect::<String>(),
        stack(parts, run.duration),
        efficiencies(run.ladder().efficiency()),
    )
}

fn part_colour(part: Part) -> &'static str {
    match part {
        Part::Compute => Class::Compute.name(),
        Part::Latency => "latency",
        Part::Bandwidth => Class::Transfer.name(),
        Part::Contention => "contention",
        Part::Overhead | Part::Storage | Part::Sleep => Class::Other.name(),
    }
}

/// Each piece has a label, the name of a colour, and its time.
fn stack(
    pieces: impl Iterator<Item = (&'static str, &'static str, Seconds)>,
    whole: Seconds,
) -> String {
    let (mut bar, mut legend) = (String::new(), String::new());
    for (label, colour, time) in pieces.filter(|&(.., time)| share(time, whole) >= 0.0005) {
        let (share, colour) = (share(time, whole), format!("color:var(--{colour})"));
        let (width, hint) = (100.0 * share, format!("title=\"{label}: {time}\""));
        bar += &format!("<i style=\"{colour};width:{width:.2}%\" {hint}></i>");
        legend +=
            &format!("<span {hint}><i style=\"{colour}\"></i>{} {label}</span>", percent(share));
    }
    format!("<div class=\"stack\">{bar}</div>\n<div class=\"legend\">{legend}</div>\n")
}

fn efficiencies(efficiency: Efficiency) -> String {
    let Efficiency { parallel, load_balance, serialisation, transfer, .. } = efficiency;
    let figures = [
        (
            parallel,
            "parallel",
            "The product of the other three: the mean useful time over the run's",
        ),
        (load_balance, "load balance", "The mean useful time over the longest"),
        (
            serialisation,
            "serialisation",
            "The longest useful time over the run's on an ideal network",
        ),
        (transfer, "transfer", "The run's time on an ideal network over its time on this one"),
    ];
    let figure = |(value, name, hint): (f64, &str, &str)| {
        let class = if value < ACCEPTABLE { " class=\"poor\"" } else { "" };
        format!("<div{class} title=\"{hint}\"><b>{}</b>{name}</div>", percent(value))
    };
    format!("<div class=\"efficiencies\">{}</div>\n", figures.map(figure).concat())
}
