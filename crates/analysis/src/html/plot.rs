//! Times against the values of one key: curves if those are numbers, and bars otherwise.

use mpirage_base::Seconds;

use super::escape;

/// One for each series that a plot can hold. They differ for colour-blind readers too.
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f5fc4", "#8a8a8a"];
const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 300.0;
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 28.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 28.0;
const LETTER_WIDTH: f64 = 7.5;
/// Values that span this ratio get a logarithmic scale.
const LOGARITHMIC_FROM: f64 = 8.0;

pub struct Axis<'a> {
    pub key: &'a str,
    pub values: &'a [String],
    /// The values as numbers, if they all are.
    pub magnitudes: Option<Vec<f64>>,
}

pub struct Series {
    /// May be empty if it is the only one.
    pub label: String,
    /// One for each value of the axis; `None` where a run failed.
    pub times: Vec<Option<Seconds>>,
}

/// Draws the first few of `count` series. `None` if there is nothing to compare.
pub fn plot(
    title: &str,
    axis: &Axis<'_>,
    series: impl IntoIterator<Item = Series>,
    count: usize,
) -> Option<String> {
    let series: Vec<_> = series.into_iter().take(COLOURS.len()).collect();
    let times = series.iter().flat_map(|series| series.times.iter().flatten().copied());
    let longest =
        times.reduce(Seconds::max).filter(|time| time.0 > 0.0 && axis.values.len() > 1)?;
    let (drawing, scale) = match axis.magnitudes.as_deref().and_then(positions) {
        Some((xs, scale)) => (curves(axis, &xs, &series, longest), scale),
        None => (bars(axis, &series, longest), ""),
    };
    let (title, legend) = (escape(title), legend(&series, count));
    Some(format!(
        "<section class=\"plot\">\n<h2>{title}{scale}</h2>\n{drawing}{legend}</section>\n"
    ))
}

/// Where each number lies across the plot, and a remark on the scale.
fn positions(numbers: &[f64]) -> Option<(Vec<f64>, &'static str)> {
    let least = numbers.iter().copied().reduce(f64::min)?;
    let most = numbers.iter().copied().reduce(f64::max).filter(|&most| most > least)?;
    let (scale, remark): (fn(f64) -> f64, _) = match least > 0.0 && most >= least * LOGARITHMIC_FROM
    {
        true => (f64::ln, " <span class=\"note\">(on a logarithmic axis)</span>"),
        false => (std::convert::identity, ""),
    };
    let share = |number| (scale(number) - scale(least)) / (scale(most) - scale(least));
    Some((numbers.iter().map(|&number| LEFT + share(number) * (RIGHT - LEFT)).collect(), remark))
}

fn curves(axis: &Axis<'_>, xs: &[f64], series: &[Series], longest: Seconds) -> String {
    let step = round_step(longest.0 / 5.0);
    let ticks = (longest.0 / step).ceil();
    let y_of = |time: Seconds| BOTTOM - time.0 / (step * ticks) * (BOTTOM - TOP);
    let mut rightwards: Vec<_> = (0..xs.len()).collect();
    rightwards.sort_by(|&one, &other| xs[one].total_cmp(&xs[other]));

    let mut svg = format!("<svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\">\n");
    for time in (0..=ticks as u32).map(|tick| Seconds(step * f64::from(tick))) {
        let (y, end) = (y_of(time), LEFT - 10.0);
        svg += &format!(
            "<line x1=\"{LEFT}\" x2=\"{RIGHT}\" y1=\"{y:.1}\" y2=\"{y:.1}\"/>\
             <text x=\"{end}\" y=\"{y:.1}\" dy=\"4\" text-anchor=\"end\">{time}</text>\n"
        );
    }
    svg += &value_labels(rightwards.iter().map(|&step| (xs[step], axis.values[step].as_str())));
    for (Series { label, times }, colour) in series.iter().zip(COLOURS) {
        let (mut line, mut dots) = (String::new(), String::new());
        for (step, time) in rightwards.iter().filter_map(|&step| Some((step, times[step]?))) {
            let (x, y) = (xs[step], y_of(time));
            let hint = format!("{}={} {label}: {time}", axis.key, axis.values[step]);
            line += &format!("{x:.1},{y:.1} ");
            dots += &format!(
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4\"><title>{}</title></circle>",
                escape(&hint)
            );
        }
        svg += &format!("<g color=\"{colour}\"><polyline points=\"{line}\"/>{dots}</g>\n");
    }
    svg + "</svg>\n"
}

/// Leaves out each label that would touch the one before.
fn value_labels<'a>(values: impl Iterator<Item = (f64, &'a str)>) -> String {
    let (mut labels, mut free_from) = (String::new(), f64::MIN);
    for (x, value) in values {
        let half_width = (value.chars().count() + 1) as f64 * LETTER_WIDTH / 2.0;
        if x - half_width >= free_from {
            free_from = x + half_width;
            labels += &format!(
                "<text x=\"{x:.1}\" y=\"{BOTTOM}\" dy=\"20\" text-anchor=\"middle\">{}</text>\n",
                escape(value)
            );
        }
    }
    labels
}

/// The least of 1, 2 and 5 times a power of ten that is at least `rough`.
fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|digit| digit * power)
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * power)
}

fn bars(axis: &Axis<'_>, series: &[Series], longest: Seconds) -> String {
    let bar = |series: &Series, colour: &str, step: usize| {
        let time = series.times[step];
        let width = time.map_or(0.0, |time| 78.0 * time.0 / longest.0);
        let text = time.map_or("failed".into(), |time| time.to_string());
        format!(
            "<div class=\"bar\" style=\"color:{colour}\">\
             <i style=\"width:{width:.1}%\"></i><span>{text}</span></div>"
        )
    };
    let group = |(step, value): (usize, &String)| {
        let bars: String =
            series.iter().zip(COLOURS).map(|(series, colour)| bar(series, colour, step)).collect();
        format!("<span>{}</span><div>{bars}</div>\n", escape(value))
    };
    let groups: String = axis.values.iter().enumerate().map(group).collect();
    format!("<div class=\"bars\">\n{groups}</div>\n")
}

/// `combinations` counts the series that exist, drawn or not.
fn legend(series: &[Series], combinations: usize) -> String {
    let entry = |(Series { label, .. }, colour): (&Series, &str)| {
        format!("<span><i style=\"color:{colour}\"></i>{}</span>", escape(label))
    };
    let mut entries: String =
        series.iter().zip(COLOURS).filter(|(one, _)| !one.label.is_empty()).map(entry).collect();
    if combinations > series.len() {
        let shown = series.len();
        entries += &format!("<span>(the first {shown} of {combinations} combinations)</span>");
    }
    format!("<div class=\"legend\">{entries}</div>\n")
}
