//! The log-log plot, with the Pareto front of the chosen row's algorithm.
//!
//! A function has no cycles a byte, so while one is chosen the plot is of functions' cycles.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::widgets::canvas::{self, Canvas};
use workbench::Kind;

use super::axis::Axis;
use super::points::{self, Point, Role};
use crate::column::Column;
use crate::rows::Row;
use crate::state::{App, Cost};
use crate::view::screen::Screen;

const TICK_COLUMNS: u16 = 5;

pub fn draw(
    screen: &mut Screen<'_>,
    area: Rect,
    app: &App,
    rows: &[Row<'_>],
    chosen: Option<Row<'_>>,
) {
    let Some(algorithm) = chosen.map(Row::algorithm) else { return };
    let of_functions = algorithm.0 == Kind::Function;
    let (speed, speed_name) =
        if of_functions { (Column::Cycles, "Cycles") } else { (Column::PerByte, "Cycles/byte") };
    let cost_name = match app.filters.cost {
        Cost::Flash => "flash",
        Cost::Latency => "cycles a call",
        Cost::Sram => "SRAM",
    };
    let inside = screen.pane(area, format!("{speed_name} against {cost_name}; lower left is best"));

    let point = |&row: &Row<'_>| {
        let cost = match (app.filters.cost, row) {
            (Cost::Flash, _) => app.figure(row, Column::Flash)?,
            (Cost::Sram, _) => app.figure(row, Column::Sram)?.max(1.0),
            (Cost::Latency, Row::Paper(_, paper)) => paper.encrypt? as f64,
            (Cost::Latency, _) => {
                row.measurement()?.cycles.of(row.algorithm().0.main_routine())?.0 as f64
            }
        };
        let at = (cost.log10(), app.figure(row, speed)?.log10());
        let role = match row {
            // Cycles a byte fall as a message grows, so only equal lengths compare.
            Row::Paper(_, paper) => {
                let mut ours = rows.iter().filter_map(|it| it.measurement());
                ours.any(|it| it.cipher == paper.cipher && paper.has_length_of(it))
                    .then_some(Role::Paper)?
            }
            _ if row.algorithm() == algorithm => Role::Rival,
            _ => Role::Other,
        };
        let is_alike = (row.algorithm().0 == Kind::Function) == of_functions;
        (is_alike && at.0.is_finite() && at.1.is_finite()).then_some((at, role))
    };
    let mut points = Vec::from_iter(
        rows.iter().filter_map(|row| point(row).map(|(at, role)| Point { row: *row, at, role })),
    );
    points.sort_by(|a, b| a.role.cmp(&b.role).then(a.at.1.total_cmp(&b.at.1)));
    let rivals = points.iter().take_while(|it| it.role == Role::Rival);
    let front = report::plot::front(&Vec::from_iter(rivals.map(|it| (it.at.0, -it.at.1))));
    front.iter().for_each(|&index| points[index].role = Role::Front);
    let front = Vec::from_iter(front.into_iter().map(|index| points[index].at));
    if let Some(point) = points.iter_mut().find(|it| it.row.choice() == app.choice()) {
        point.role = Role::Chosen;
    }
    points.sort_by_key(|point| point.role);

    let legend = points::legend(&points, algorithm.1, inside.width.into());
    let [upper, x_ticks, legend_area] =
        Layout::vertical([Fill(1), Length(1), Length(legend.len() as u16)]).areas(inside);
    let [y_ticks, field] = Layout::horizontal([Length(TICK_COLUMNS), Fill(1)]).areas(upper);
    if points.is_empty() || field.width < 8 || field.height < 3 {
        return;
    }
    screen.lines(legend_area, legend);
    let x = Axis::over(points.iter().map(|point| point.at.0));
    let y = Axis::over(points.iter().map(|point| point.at.1));
    for (row, label) in y.ticks(field.height, 2) {
        let place = Rect { y: field.bottom() - 1 - row, height: 1, ..y_ticks };
        screen.render(format!("{label:>4}").dim(), place);
    }
    for (column, label) in x.ticks(field.width, 6) {
        let width = label.len() as u16;
        let start =
            (field.x + column).saturating_sub(width / 2).min(field.right().saturating_sub(width));
        screen.render(label.dim(), Rect { x: start, width, ..x_ticks });
    }

    let cell = |at: (f64, f64)| [x.cell(at.0, field.width), y.cell(at.1, field.height)];
    let canvas = Canvas::default()
        .x_bounds([0.0, field.width.into()])
        .y_bounds([0.0, field.height.into()])
        .paint(|canvas| {
            for pair in front.windows(2) {
                // The line joins the middles of the cells that the points are drawn in.
                let [[x1, y1], [x2, y2]] =
                    [pair[0], pair[1]].map(|at| cell(at).map(|it| f64::from(it) + 0.5));
                canvas.draw(&canvas::Line::new(x1, y1, x2, y2, Color::Blue));
            }
        });
    screen.render(canvas, field);
    let places = points.iter().map(|point| cell(point.at));
    let places = places.map(|[x, y]| Position::new(field.x + x, field.bottom() - 1 - y));
    points::draw(screen, field, &Vec::from_iter(points.iter().zip(places)));
}
