//! Line plots as SVG. Each stands alone, with its axes' titles and its legend, and its lines differ
//! by marker and dash too, so that it can be printed in gray.

use itertools::Itertools;

use super::markup::escape;

/// The lines that are told apart: a color in print, a dash, and a marker around the origin.
const STYLES: [(&str, &str, &str); 8] = [
    (
        "#0072b2",
        "none",
        "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z",
    ),
    ("#d55e00", "7 3", "M-3-3h6v6h-6z"),
    ("#009e73", "2 2.5", "M0-4l4 7h-8z"),
    ("#b8599a", "8 2.5 2 2.5", "M0-4.5l4 4.5-4 4.5-4-4.5z"),
    ("#b88600", "12 3", "M0 4l4-7h-8z"),
    ("#3aa0d8", "4 4", "M-3.5-3.5l7 7m0-7l-7 7"),
    ("#6f42c1", "2 2 2 2 7 2", "M-4.5 0h9M0-4.5v9"),
    ("#444c56", "1.5 5", "M4 0l-7 4v-8z"),
];
/// How many lines get a style of their own; the others are gray.
pub const NAMED: usize = STYLES.len();

const WIDTH: f64 = 420.0;
/// The edges of the area inside the axes.
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 10.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 230.0;
const LEGEND_TOP: f64 = BOTTOM + 60.0;
const LEGEND_ROW: f64 = 18.0;
/// A generous guess at the width of a character.
const CHARACTER: f64 = 7.0;

pub struct Point {
    pub value: f64,
    pub interval: Option<(f64, f64)>,
}

pub struct Series {
    pub name: String,
    /// A point, or none, for each place on the horizontal axis.
    pub points: Vec<Option<Point>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// It starts at this value or below.
    From(f64),
    Logarithmic,
}

pub struct Plot {
    pub x_title: String,
    pub places: Vec<String>,
    pub y_title: String,
    pub scale: Scale,
    pub series: Vec<Series>,
}

/// Where a plot is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    /// The page's style sheet decides the colors.
    Page,
    File,
}

impl Medium {
    fn color(self, variable: &str, in_print: &str) -> String {
        match self {
            Self::Page => format!("var(--{variable})"),
            Self::File => in_print.to_owned(),
        }
    }
}

/// Round values, in ascending order, from `low` or less to `high` or more.
fn ticks(scale: Scale, low: f64, high: f64) -> Vec<f64> {
    let Scale::From(floor) = scale else {
        let first = low.log10().floor() as i32;
        let last = (high.log10().ceil() as i32).max(first + 1);
        let steps: &[f64] = if last - first > 2 {
            &[1.0]
        } else {
            &[1.0, 2.0, 5.0]
        };
        let all =
            (first..last).flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
        return all.chain([10f64.powi(last)]).collect();
    };
    let low = low.min(floor);
    let span = if high > low { high - low } else { 1.0 };
    let unit = 10f64.powf((span / 5.0).log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|times| times * unit);
    let step = steps
        .find(|step| span / step < 6.0 + 1e-9)
        .unwrap_or(10.0 * unit);
    let first = (low / step + 1e-9).floor() as i64;
    let last = ((low + span) / step - 1e-9).ceil() as i64;
    (first..=last).map(|index| index as f64 * step).collect()
}

fn tick_label(value: f64) -> String {
    // Twelve digits hide the noise in the axis's steps.
    let rounded = format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
    match rounded != 0.0 && !(1e-4..1e6).contains(&f64::abs(rounded)) {
        true => format!("{rounded:e}"),
        false => rounded.to_string(),
    }
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    let content = escape(content);
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{content}</text>\n")
}

/// A line through these places, in the style of the series with this index.
fn line(index: usize, medium: Medium, through: &[(f64, f64)], marks: &[(f64, f64)]) -> String {
    let points = through
        .iter()
        .map(|(x, y)| format!("{x:.1},{y:.1}"))
        .join(" ");
    let (color, dash, marker, width) = match STYLES.get(index) {
        Some(&(color, dash, marker)) => (
            medium.color(&format!("series{index}"), color),
            dash,
            marker,
            1.6,
        ),
        None => (medium.color("others", "#c2c9d1"), "none", "M-2 0h4", 1.0),
    };
    // Hollow, so that markers in one place all show.
    let mark = |(x, y): &(f64, f64)| {
        format!("<path transform=\"translate({x:.1} {y:.1})\" d=\"{marker}\"/>")
    };
    format!(
        "<g fill=\"none\" stroke=\"{color}\" stroke-width=\"{width}\">\
         <polyline stroke-dasharray=\"{dash}\" points=\"{points}\"/>{}</g>\n",
        marks.iter().map(mark).join("")
    )
}

impl Plot {
    fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (self.scale != Scale::Logarithmic || value > 0.0)
    }

    fn x(&self, place: usize) -> f64 {
        LEFT + (RIGHT - LEFT) * (place as f64 + 0.5) / self.places.len() as f64
    }

    /// `None` when there is no point to draw.
    pub fn svg(&self, medium: Medium) -> Option<String> {
        let points = self
            .series
            .iter()
            .flat_map(|series| series.points.iter().flatten());
        let ends = points.flat_map(|point| {
            let (low, high) = point.interval.unwrap_or((point.value, point.value));
            [low, high]
        });
        let (low, high) = ends
            .filter(|&end| self.can_show(end))
            .minmax()
            .into_option()?;
        let ticks = ticks(self.scale, low, high);
        let level = |value: f64| match self.scale {
            Scale::Logarithmic => value.log10(),
            Scale::From(_) => value,
        };
        let (least, most) = (level(*ticks.first()?), level(*ticks.last()?));
        let y =
            |value| BOTTOM - 6.0 - (BOTTOM - 6.0 - TOP) * (level(value) - least) / (most - least);

        let (legend, height) = self.legend(medium);
        let (ink, title) = (medium.color("ink", "#000"), escape(&self.y_title));
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" aria-label=\"{title}\" \
             width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"{ink}\">\n"
        );
        for &tick in &ticks {
            let (y, rule) = (y(tick), medium.color("rule", "#d8dee4"));
            svg += &format!("<path stroke=\"{rule}\" d=\"M{LEFT} {y:.1}H{RIGHT}\"/>");
            svg += &text(LEFT - 5.0, y + 4.5, "end", &tick_label(tick));
        }
        svg += &self.axes(&ink);
        // Backwards, so that the first lines lie on top.
        for index in (0..self.series.len()).rev() {
            svg += &self.draw(index, medium, &y);
        }
        Some(svg + &legend + "</svg>\n")
    }

    fn axes(&self, ink: &str) -> String {
        let mut path = format!("M{LEFT} {TOP}V{BOTTOM}H{RIGHT}");
        let longest = self.places.iter().map(|place| place.chars().count()).max();
        let room = (RIGHT - LEFT) / (CHARACTER * (longest.unwrap_or(0) + 1) as f64);
        let stride = self.places.len().div_ceil((room as usize).max(1));
        let mut labels = String::new();
        for (place, label) in self.places.iter().enumerate().step_by(stride.max(1)) {
            path += &format!("M{:.1} {BOTTOM}v4", self.x(place));
            labels += &text(self.x(place), BOTTOM + 18.0, "middle", label);
        }
        format!(
            "<path fill=\"none\" stroke=\"{ink}\" d=\"{path}\"/>\n{labels}{}\
             <g transform=\"rotate(-90)\">{}</g>\n",
            text(LEFT.midpoint(RIGHT), BOTTOM + 36.0, "middle", &self.x_title),
            text(-TOP.midpoint(BOTTOM), 13.0, "middle", &self.y_title),
        )
    }

    fn draw(&self, index: usize, medium: Medium, y: &dyn Fn(f64) -> f64) -> String {
        let points = self.series[index].points.iter().enumerate();
        let points = points.filter_map(|(place, point)| Some((self.x(place), point.as_ref()?)));
        let points = points
            .filter(|point| self.can_show(point.1.value))
            .collect_vec();
        let centers = points
            .iter()
            .map(|(x, point)| (*x, y(point.value)))
            .collect_vec();
        let Some((color, ..)) = STYLES.get(index) else {
            let marks = if centers.len() == 1 {
                &centers[..]
            } else {
                &[]
            };
            return line(index, medium, &centers, marks);
        };
        let bar = |(x, point): &(f64, &Point)| {
            let (low, high) = point.interval.map(|ends| (y(ends.0), y(ends.1)))?;
            Some(format!("M{:.1} {low:.1}h6m-3 0V{high:.1}m-3 0h6", x - 3.0))
        };
        let color = medium.color(&format!("series{index}"), color);
        let bars = match points.iter().filter_map(bar).join("") {
            none if none.is_empty() => none,
            path => format!("<path fill=\"none\" stroke=\"{color}\" d=\"{path}\"/>\n"),
        };
        bars + &line(index, medium, &centers, &centers)
    }

    /// It stands in columns below the axes. The number is the height of the whole plot.
    fn legend(&self, medium: Medium) -> (String, f64) {
        let others = self
            .series
            .len()
            .checked_sub(NAMED)
            .filter(|&count| count > 0);
        let names = self
            .series
            .iter()
            .take(NAMED)
            .map(|series| series.name.clone());
        let names = names.chain(others.map(|count| format!("the other {count}")));
        let longest = names.clone().map(|name| name.chars().count()).max();
        let width = 48.0 + CHARACTER * longest.unwrap_or(0) as f64;
        let (mut svg, mut x, mut y) = (String::new(), LEFT, LEGEND_TOP);
        for (index, name) in names.enumerate() {
            if x > LEFT && x + width > WIDTH {
                (x, y) = (LEFT, y + LEGEND_ROW);
            }
            let sample = [0.0, 32.0, 16.0].map(|along| (x + along, y - 4.5));
            svg += &line(index, medium, &sample[..2], &sample[2..]);
            svg += &text(x + 37.0, y, "start", &name);
            x += width;
        }
        (svg, y + 8.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_round_ticks_that_span_its_values() {
        let labels = |scale, low, high| {
            ticks(scale, low, high)
                .into_iter()
                .map(tick_label)
                .join(" ")
        };
        assert_eq!(
            labels(Scale::From(1.0), 1.01, 1.22),
            "1 1.05 1.1 1.15 1.2 1.25"
        );
        assert_eq!(labels(Scale::From(0.0), 0.0, 0.0), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(labels(Scale::From(0.0), 3.0, 100.0), "0 20 40 60 80 100");
        assert_eq!(
            labels(Scale::Logarithmic, 0.3, 2000.0),
            "0.1 1 10 100 1000 10000"
        );
        assert_eq!(labels(Scale::Logarithmic, 10.0, 10.0), "10 20 50 100");
    }
}
