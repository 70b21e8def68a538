//! Quantile and scatter plots, in SVG.

use super::comparison::Comparison;
use super::html::escape;
use super::listing::describe;

/// The plotting area is a square, with margins for the labels.
const SIDE: f64 = 380.0;
const LEFT: f64 = 70.0;
const BOTTOM: f64 = SIDE + 15.0;
/// Where on a time axis the limit lies. Unsolved tasks go beyond it, at 1.
const LIMIT_POSITION: f64 = 0.88;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#000000"];
const WRONG_COLOUR: &str = "#d01c1c";

/// Positions run from 0 to 1.
struct Axis {
    title: String,
    ticks: Vec<(f64, String)>,
}

/// Logarithmic, from a power of ten up to the limit.
struct TimeScale {
    lowest_exponent: i32,
    limit_seconds: f64,
}

impl TimeScale {
    fn new(comparison: &Comparison) -> Self {
        let times = comparison.rows.iter().flat_map(|row| &row.runs).map(|run| run.cpu_seconds);
        let lowest_exponent = times.fold(0.1, f64::min).max(0.001).log10().floor() as i32;
        Self { lowest_exponent, limit_seconds: comparison.header.limits.cpu_seconds.max(1).into() }
    }

    fn position(&self, seconds: f64) -> f64 {
        let decades = |seconds: f64| seconds.log10() - f64::from(self.lowest_exponent);
        LIMIT_POSITION
            * (decades(seconds.max(f64::MIN_POSITIVE)) / decades(self.limit_seconds)).clamp(0.0, 1.0)
    }

    fn axis(&self, title: String) -> Axis {
        // A power of ten just below the limit would run into its label.
        let powers = (self.lowest_exponent..)
            .map(|exponent| (10f64.powi(exponent), exponent.min(0).unsigned_abs() as usize));
        let powers = powers.take_while(|power| self.position(power.0) < LIMIT_POSITION - 0.06);
        let ticks = powers
            .chain([(self.limit_seconds, 0)])
            .map(|(seconds, digits)| (self.position(seconds), format!("{seconds:.digits$}")));
        Axis { title, ticks: ticks.collect() }
    }
}

pub fn quantiles(comparison: &Comparison) -> String {
    let scale = TimeScale::new(comparison);
    let total = comparison.rows.len().max(1);
    let step = (0..)
        .flat_map(|exponent| [1, 2, 5].map(|digit| digit * 10usize.pow(exponent)))
        .find(|step| total / step < 8);
    let ticks = (0..=total)
        .step_by(step.unwrap_or(total))
        .map(|count| (count as f64 / total as f64, count.to_string()));
    let mut svg = frame(
        &Axis { title: "tasks solved".to_owned(), ticks: ticks.collect() },
        &scale.axis("CPU seconds".to_owned()),
    );
    for (arm, name) in comparison.arms() {
        let solved = comparison.rows.iter().filter(|row| row.is_solved(arm));
        let mut times: Vec<f64> = solved.map(|row| row.runs[arm].cpu_seconds).collect();
        times.sort_by(f64::total_cmp);
        let mut points = String::new();
        for (index, &seconds) in times.iter().enumerate() {
            for count in [index, index + 1] {
                points +=
                    &format!("{:.1},{:.1} ", x(count as f64 / total as f64), y(scale.position(seconds)));
            }
        }
        let (colour, legend_y) = (COLOURS[arm % COLOURS.len()], y(1.0) + 18.0 * (arm + 1) as f64);
        let stroke = format!(
            r#"fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="8 {}""#,
            3 * (arm / COLOURS.len())
        );
        svg += &format!(
            "<polyline points=\"{points}\" {stroke}/>\n<path d=\"M{} {}h24\" {stroke}/>\n",
            LEFT + 10.0,
            legend_y - 4.0
        );
        svg += &label(LEFT + 40.0, legend_y, "start", &format!("{name} ({})", times.len()));
    }
    svg + "</svg>\n"
}

/// An arm against the first.
pub fn scatter(comparison: &Comparison, arm: usize) -> String {
    let scale = TimeScale::new(comparison);
    let [across, up] = [0, arm].map(|arm| {
        let mut axis = scale.axis(format!("{}, CPU seconds", comparison.header.arms[arm].name));
        axis.ticks.push((1.0, "unsolved".to_owned()));
        axis
    });
    let mut svg = frame(&across, &up) + &line((0.0, 0.0), (1.0, 1.0), "#888");
    for row in &comparison.rows {
        let [before, after] = [0, arm]
            .map(|arm| if row.is_solved(arm) { scale.position(row.runs[arm].cpu_seconds) } else { 1.0 });
        let colour =
            if row.outcome(0).is_wrong() || row.outcome(arm).is_wrong() { WRONG_COLOUR } else { COLOURS[0] };
        let title = format!(
            "{} ({}): {}, then {}",
            row.task.name,
            row.task.suite,
            describe(row.runs[0]),
            describe(row.runs[arm])
        );
        svg += &format!(
            "<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"3.5\" fill=\"{colour}\" fill-opacity=\"0.55\"><title>{}</title></circle>\n",
            x(before),
            y(after),
            escape(&title)
        );
    }
    svg + "</svg>\n"
}

/// Opens the picture, and draws its grid and labels.
fn frame(across: &Axis, up: &Axis) -> String {
    let (width, height) = (LEFT + SIDE + 30.0, BOTTOM + 45.0);
    let mut svg = format!(
        "<svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{}\" font-family=\"sans-serif\" font-size=\"12\">\n",
        escape(&format!("{} against {}", up.title, across.title))
    );
    for &(position, ref text) in &across.ticks {
        svg += &(line((position, 0.0), (position, 1.0), "#e4e4e4")
            + &label(x(position), BOTTOM + 17.0, "middle", text));
    }
    for &(position, ref text) in &up.ticks {
        svg += &(line((0.0, position), (1.0, position), "#e4e4e4")
            + &label(LEFT - 7.0, y(position) + 4.0, "end", text));
    }
    svg += &(line((0.0, 0.0), (1.0, 0.0), "#444") + &line((0.0, 0.0), (0.0, 1.0), "#444"));
    svg += &label(x(0.5), BOTTOM + 37.0, "middle", &across.title);
    svg + &format!("<g transform=\"rotate(-90)\">{}</g>\n", label(-y(0.5), 20.0, "middle", &up.title))
}

fn x(position: f64) -> f64 {
    LEFT + SIDE * position
}

fn y(position: f64) -> f64 {
    BOTTOM - SIDE * position
}

fn line(from: (f64, f64), to: (f64, f64), colour: &str) -> String {
    format!(
        "<path d=\"M{:.1} {:.1}L{:.1} {:.1}\" stroke=\"{colour}\"/>\n",
        x(from.0),
        y(from.1),
        x(to.0),
        y(to.1)
    )
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n", escape(text))
}
