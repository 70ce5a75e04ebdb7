//! The log-log plot, with the Pareto front of the selected row's algorithm.
//!
//! A function has no throughput, so while one is selected the plot is of functions' cycles.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Span;
use ratatui::widgets::canvas::{Canvas, Line};
use workbench::{Kind, Measurement, Published, Results};

use super::widgets::{LIT, pane};
use crate::state::App;

const LABEL_COLUMNS: u16 = 4;

/// An axis, in powers of ten.
struct Axis([f64; 2]);

impl Axis {
    fn over(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        let margin = ((high - low) * 0.04).max(0.05);
        Self([low - margin, high + margin])
    }

    /// Round values, each with its place among `cells` cells, at least `spacing` apart.
    fn ticks(&self, cells: u16, spacing: u16) -> Vec<(u16, String)> {
        let [low, high] = self.0;
        let mut ticks: Vec<(u16, String)> = Vec::new();
        // Powers of ten get their places first.
        for mantissa in [1.0, 3.0, 2.0, 5.0] {
            for value in
                (low.floor() as i32..=high.floor() as i32).map(|power| mantissa * 10f64.powi(power))
            {
                let share = (value.log10() - low) / (high - low);
                let cell = (share * f64::from(cells.saturating_sub(1))).round() as u16;
                if (0.0..=1.0).contains(&share)
                    && ticks.iter().all(|tick| tick.0.abs_diff(cell) >= spacing)
                {
                    let (scale, unit) = [(1e6, "M"), (1e3, "k")]
                        .into_iter()
                        .find(|&(scale, _)| value >= scale)
                        .unwrap_or((1.0, ""));
                    ticks.push((cell, format!("{}{unit}", (value / scale * 1e3).round() / 1e3)));
                }
            }
        }
        ticks
    }
}

pub fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    app: &App,
    results: &Results,
    published: &[Published],
) {
    let by_latency = app.filters.plots_latency;
    let of_functions = app.kind() == Some(Kind::Function);
    let title = match (of_functions, by_latency) {
        (true, true) => "Cycles against SRAM",
        (true, false) => "Cycles against flash",
        (false, true) => "kbit/s against cycles",
        (false, false) => "kbit/s against flash",
    };
    let inside = pane(frame, area, title);
    let logs = |x: f64, y: f64| {
        Some((x.log10(), y.log10())).filter(|it| it.0.is_finite() && it.1.is_finite())
    };
    let point = |flash: Option<u32>, cycles: Option<u64>, bps: Option<f64>| {
        let cost = if by_latency { cycles? as f64 } else { flash?.into() };
        logs(cost, bps? / 1e3).filter(|_| !of_functions)
    };
    let placed = |row: &Measurement| {
        let cycles = row.cycles.of(row.kind.main_routine()).map(|cycles| cycles.0);
        if of_functions && row.kind == Kind::Function {
            let bytes = if by_latency { row.sram.total } else { row.flash.total };
            return logs(bytes.into(), cycles? as f64);
        }
        point(Some(row.flash.total), cycles, row.throughput_bps)
    };
    let ours: Vec<_> = results.measurements().filter_map(|row| Some((placed(row)?, row))).collect();
    let papers: Vec<_> = published
        .iter()
        .filter(|it| ours.iter().any(|(_, row)| row.cipher == it.cipher && it.has_length_of(row)))
        .filter_map(|it| point(it.flash, it.encrypt, it.throughput_bps(results.clock_hz)))
        .collect();
    if ours.is_empty() || inside.width <= LABEL_COLUMNS + 2 || inside.height < 4 {
        return;
    }
    let selected = ours.iter().find(|(_, row)| Some(&row.variant) == app.selected.as_ref());
    let cipher = &selected.unwrap_or(&ours[0]).1.cipher;
    let rivals: Vec<_> =
        ours.iter().filter(|(_, row)| row.cipher == *cipher).map(|&(point, _)| point).collect();
    let gains = Vec::from_iter(rivals.iter().map(|&(x, y)| (x, if of_functions { -y } else { y })));
    let front: Vec<_> =
        report::plot::front(&gains).into_iter().map(|index| rivals[index]).collect();
    let all = || ours.iter().map(|&(point, _)| point).chain(papers.iter().copied());
    let (x, y) = (Axis::over(all().map(|point| point.0)), Axis::over(all().map(|point| point.1)));

    let [upper, x_labels, legend] = Layout::vertical([Fill(1), Length(1), Length(1)]).areas(inside);
    let [y_labels, field] = Layout::horizontal([Length(LABEL_COLUMNS), Fill(1)]).areas(upper);
    let cell = |axis: &Axis, value: f64, cells: u16| {
        ((value - axis.0[0]) / (axis.0[1] - axis.0[0]) * f64::from(cells - 1)).round() as u16
    };
    // The line joins the middles of the cells that the points are drawn in.
    let middle = |point: (f64, f64)| {
        [cell(&x, point.0, field.width), cell(&y, point.1, field.height)]
            .map(|cell| f64::from(cell) + 0.5)
    };
    let canvas = Canvas::default()
        .x_bounds([0.0, field.width.into()])
        .y_bounds([0.0, field.height.into()])
        .paint(|canvas| {
            for pair in front.windows(2) {
                let ([x1, y1], [x2, y2]) = (middle(pair[0]), middle(pair[1]));
                canvas.draw(&Line::new(x1, y1, x2, y2, Color::Blue));
            }
        });
    frame.render_widget(canvas, field);

    let buffer = frame.buffer_mut();
    let mut put = |point: (f64, f64), symbol: &str, style: Style| {
        let place = (
            field.x + cell(&x, point.0, field.width),
            field.bottom() - 1 - cell(&y, point.1, field.height),
        );
        buffer[place].set_symbol(symbol).set_style(Style::reset().patch(style));
    };
    papers.iter().for_each(|&point| put(point, "p", Style::new().cyan()));
    ours.iter().for_each(|&(point, _)| put(point, "·", Style::new()));
    rivals.iter().for_each(|&point| put(point, "o", Style::new()));
    front.iter().for_each(|&point| put(point, "●", Style::new().blue()));
    selected.inspect(|&&(point, _)| put(point, "◆", LIT));

    for (row, label) in y.ticks(field.height, 2) {
        buffer.set_stringn(
            y_labels.x,
            field.bottom() - 1 - row,
            format!("{label:>3}"),
            LABEL_COLUMNS.into(),
            Style::new().dim(),
        );
    }
    for (column, label) in x.ticks(field.width, 6) {
        let start = (field.x + column)
            .saturating_sub(label.len() as u16 / 2)
            .min(x_labels.right().saturating_sub(label.len() as u16));
        buffer.set_stringn(start, x_labels.y, &label, label.len(), Style::new().dim());
    }
    let others = match ours.iter().all(|(_, row)| row.kind == Kind::Block) {
        _ if rivals.len() == ours.len() => "",
        true => "  · other ciphers",
        false => "  · others",
    };
    let text = format!("● front  o {}", image::text::printable(cipher));
    let fits = text.chars().count() + others.len() <= legend.width.into();
    frame.render_widget(Span::from(text + if fits { others } else { "" }).dim(), legend);
}
