//! One plot of figures over the measured time, as inline SVG with a legend.

use std::error::Error;

use maud::{Markup, PreEscaped, html};
use plotters::prelude::{
    ChartBuilder, Circle, Color, DashedLineSeries, IntoDrawingArea, LineSeries, RGBColor,
    SVGBackend, TRANSPARENT,
};

/// Twice the size that it is shown at, because plotters rounds to whole pixels.
const SIZE: (u32, u32) = (1080, 400);
/// A longer run has several seconds in each point.
const MAX_POINTS: usize = 300;
/// A line in more pieces than this is easier to read as dots.
const MAX_STRETCHES: usize = 5;
const COLOURS: [RGBColor; 3] =
    [RGBColor(37, 99, 235), RGBColor(234, 88, 12), RGBColor(13, 148, 136)];
const LIMIT_COLOUR: RGBColor = RGBColor(100, 116, 139);
const GRID_COLOUR: RGBColor = RGBColor(226, 232, 240);

/// How several seconds become one point.
#[derive(Clone, Copy)]
pub(super) enum Merge {
    Mean,
    /// Keeps spikes.
    Highest,
    /// Keeps dips.
    Lowest,
}

pub(super) struct Line {
    pub name: &'static str,
    pub merge: Merge,
    /// One for each second; `None` where it is not known.
    pub values: Vec<Option<f64>>,
}

pub(super) struct Plot {
    pub title: &'static str,
    pub unit: &'static str,
    pub lines: Vec<Line>,
    /// A named level to compare with. It is drawn unless it would flatten the lines.
    pub level: Option<(&'static str, f64)>,
}

pub(super) fn seconds_per_point(seconds: usize) -> usize {
    seconds.div_ceil(MAX_POINTS).max(1)
}

impl Line {
    /// Unbroken stretches of points, each at the middle of its seconds.
    fn stretches(&self) -> Vec<Vec<(f64, f64)>> {
        let width = seconds_per_point(self.values.len());
        let point = |(index, seconds): (usize, &[Option<f64>])| {
            let known = seconds.iter().flatten().copied();
            let value = match self.merge {
                Merge::Mean => {
                    known.clone().reduce(|sum, value| sum + value)? / known.count() as f64
                }
                Merge::Highest => known.reduce(f64::max)?,
                Merge::Lowest => known.reduce(f64::min)?,
            };
            Some(((index * width) as f64 + seconds.len() as f64 / 2.0, value))
        };
        let points: Vec<_> = self.values.chunks(width).enumerate().map(point).collect();
        points
            .split(Option::is_none)
            .filter(|stretch| !stretch.is_empty())
            .map(|stretch| stretch.iter().flatten().copied().collect())
            .collect()
    }
}

impl Plot {
    /// `None` if no value is known.
    pub(super) fn figure(&self) -> Option<Markup> {
        let stretches: Vec<_> = self.lines.iter().map(Line::stretches).collect();
        let highest = stretches.iter().flatten().flatten().map(|point| point.1).reduce(f64::max)?;
        let level = self.level.map(|level| level.1).filter(|level| *level <= 4.0 * highest);
        let top = if highest > 0.0 { 1.15 * highest.max(level.unwrap_or(0.0)) } else { 1.0 };
        let svg = self.svg(&stretches, top, level).expect("drawing into a string does not fail");
        let label = format!("{} over time, in {}", self.title, self.unit);
        Some(html! {
            figure {
                figcaption {
                    h3 { (self.title) " " small { (self.unit) } }
                    @for (line, RGBColor(red, green, blue)) in self.lines.iter().zip(COLOURS) {
                        span { i style=(format!("color: rgb({red} {green} {blue})")) {} (line.name) }
                    }
                    @if let Some((name, value)) = self.level {
                        span {
                            @if level.is_some() { i.level {} }
                            (name) " " (number(value))
                        }
                    }
                }
                div role="img" aria-label=(label) { (PreEscaped(svg)) }
            }
        })
    }

    fn svg(
        &self,
        lines: &[Vec<Vec<(f64, f64)>>],
        top: f64,
        level: Option<f64>,
    ) -> Result<String, Box<dyn Error>> {
        let seconds = self.lines.iter().map(|line| line.values.len()).max().unwrap_or(1) as f64;
        let (span, unit) = if seconds > 300.0 { (60.0, "min") } else { (1.0, "s") };
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
            let mut chart = ChartBuilder::on(&area)
                .margin_top(16)
                .margin_right(44)
                .x_label_area_size(44)
                .y_label_area_size(84)
                .build_cartesian_2d(0.0..seconds / span, 0.0..top)?;
            chart
                .configure_mesh()
                .disable_x_mesh()
                .max_light_lines(0)
                .bold_line_style(GRID_COLOUR.stroke_width(2))
                .axis_style(TRANSPARENT)
                .label_style(("sans-serif", 28))
                .x_labels(8)
                .y_labels(6)
                .x_label_formatter(&|time| format!("{} {unit}", number(*time)))
                .y_label_formatter(&|value| number(*value))
                .draw()?;
            if let Some(level) = level {
                let ends = [(0.0, level), (seconds / span, level)];
                let style = LIMIT_COLOUR.stroke_width(2);
                chart.draw_series(DashedLineSeries::new(ends, 12, 10, style))?;
            }
            for (stretches, colour) in lines.iter().zip(COLOURS) {
                for stretch in stretches {
                    let points = stretch.iter().map(|(second, value)| (second / span, *value));
                    if stretch.len() == 1 || stretches.len() > MAX_STRETCHES {
                        chart.draw_series(points.map(|at| Circle::new(at, 5, colour.filled())))?;
                    } else {
                        chart.draw_series(LineSeries::new(points, colour.stroke_width(3)))?;
                    }
                }
            }
            area.present()?;
        }
        Ok(svg)
    }
}

/// To about three digits, without trailing zeros.
pub(super) fn number(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0);
    let scale = 10_f64.powf(decimals);
    ((value * scale).round() / scale).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_thinned_and_keeps_its_spike_and_its_gap() {
        let mut values = vec![Some(1.0); 1800];
        values[1000] = Some(70.0);
        values[600..612].fill(None);
        let stretches = Line { name: "max", merge: Merge::Highest, values }.stretches();
        assert_eq!(stretches.iter().map(Vec::len).collect::<Vec<_>>(), [100, 198]);
        assert!(stretches[1].contains(&(999.0, 70.0)));
    }
}
