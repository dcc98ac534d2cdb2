//! Line plots as inline SVG, whose colors the page's style sheet decides.

use std::fmt::Write;

use itertools::Itertools;
use plotters::prelude::*;

/// How many lines get a color of their own; the others are grey.
pub const COLORS: usize = 8;
const SIZE: (u32, u32) = (420, 280);
/// How many characters of labels fit along the horizontal axis.
const AXIS_CHARACTERS: usize = 44;

pub struct Point {
    pub value: f64,
    pub interval: Option<(f64, f64)>,
}

/// A point, or none, for each place on the horizontal axis.
pub type Line = Vec<Option<Point>>;

/// The drawing is made in stand-ins, each then replaced by a CSS variable.
fn stand_in(index: usize) -> RGBColor {
    RGBColor(1, 2, index as u8)
}

const OTHERS: usize = COLORS;
const INK: usize = COLORS + 1;
const RULE: usize = COLORS + 2;

/// `None` when there is no point to draw. The vertical axis starts at `floor` or below.
pub fn plot(
    places: &[String],
    lines: &[Line],
    floor: f64,
    label: &dyn Fn(f64) -> String,
) -> Option<String> {
    let points = lines.iter().flatten().flatten();
    let tops = points.map(|point| point.interval.map_or(point.value, |interval| interval.1));
    let (low, high) = tops.filter(|top| top.is_finite()).minmax().into_option()?;
    let low = low.min(floor);
    let span = if high > low { high - low } else { 1.0 };
    let mut svg = String::new();
    let heights = low - span * 0.02..low + span * 1.05;
    draw(&mut svg, places, lines, heights, label)?;

    let mut start = "<svg role=\"img\" ".to_owned();
    write!(start, "viewBox=\"0 0 {} {}\">", SIZE.0, SIZE.1).ok()?;
    let mut svg = start + svg.split_once('>')?.1;
    for index in 0..=RULE {
        let variable = match index {
            OTHERS => "others".into(),
            INK => "muted".into(),
            RULE => "rule".into(),
            _ => format!("series{index}"),
        };
        svg = svg.replace(
            &format!("\"#0102{index:02X}\""),
            &format!("\"var(--{variable})\""),
        );
    }
    Some(svg)
}

fn draw(
    svg: &mut String,
    places: &[String],
    lines: &[Line],
    heights: std::ops::Range<f64>,
    label: &dyn Fn(f64) -> String,
) -> Option<()> {
    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(8)
        .x_label_area_size(26)
        .y_label_area_size(58)
        .build_cartesian_2d(-0.5..places.len() as f64 - 0.5, heights)
        .ok()?;
    let longest = places.iter().map(|place| place.chars().count()).max()?;
    let place = |x: &f64| {
        let found = places.get(x.round() as usize);
        let whole = (x - x.round()).abs() < 1e-6;
        found.filter(|_| whole).cloned().unwrap_or_default()
    };
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .set_all_tick_mark_size(4)
        .bold_line_style(stand_in(RULE))
        .axis_style(stand_in(RULE))
        .label_style(("sans-serif", 16).into_font().color(&stand_in(INK)))
        .x_labels((AXIS_CHARACTERS / (longest + 1)).clamp(2, places.len().max(2)))
        .x_label_formatter(&place)
        .y_labels(6)
        .y_label_formatter(&|&y| label(y))
        .draw()
        .ok()?;

    // Backwards, so that the first lines lie on top.
    for (index, line) in lines.iter().enumerate().rev() {
        let color = stand_in(index.min(OTHERS));
        let points = line.iter().enumerate().filter_map(|(x, point)| {
            let point = point.as_ref().filter(|point| point.value.is_finite())?;
            Some((x as f64, point))
        });
        let points = points.collect_vec();
        let centers = points.iter().map(|(x, point)| (*x, point.value));
        let width = if index < COLORS { 2 } else { 1 };
        let path = LineSeries::new(centers.clone(), color.stroke_width(width));
        chart.draw_series(path).ok()?;
        if index < COLORS || points.len() == 1 {
            let dots = centers.map(|center| Circle::new(center, 3, color.filled()));
            chart.draw_series(dots).ok()?;
            let bars = points.iter().filter_map(|(x, point)| {
                let (low, high) = point.interval?;
                Some(ErrorBar::new_vertical(*x, low, point.value, high, color, 6))
            });
            chart.draw_series(bars).ok()?;
        }
    }
    area.present().ok()
}
