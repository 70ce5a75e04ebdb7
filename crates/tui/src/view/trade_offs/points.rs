//! The plot's points, their labels and the legend.

use image::text::printable;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use crate::command::Command;
use crate::rows::Row;
use crate::view::screen::Screen;
use crate::view::text::{LIT, width_of};

/// What a point is to the chosen row. Labels are placed in this order, while there is room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Chosen,
    Front,
    Rival,
    Paper,
    Other,
}

impl Role {
    fn symbol(self) -> Span<'static> {
        match self {
            Self::Chosen => Span::styled("◆", LIT),
            Self::Front => "●".blue(),
            Self::Rival => "○".into(),
            Self::Paper => "□".cyan(),
            Self::Other => "·".into(),
        }
    }

    fn meaning(self, algorithm: &str) -> String {
        match self {
            Self::Chosen => "selected".into(),
            Self::Front => format!("best trade-offs of {}", printable(algorithm)),
            Self::Rival => "beaten on both axes".into(),
            Self::Paper => "published".into(),
            Self::Other => "other algorithms".into(),
        }
    }
}

pub struct Point<'a> {
    pub row: Row<'a>,
    /// In powers of ten.
    pub at: (f64, f64),
    pub role: Role,
}

/// What each symbol in use means, on as many lines as that takes.
pub fn legend(points: &[Point<'_>], algorithm: &str, width: usize) -> Vec<Line<'static>> {
    let mut lines: Vec<Line<'static>> = Vec::new();
    for role in points.chunk_by(|a, b| a.role == b.role).map(|alike| alike[0].role) {
        let entry =
            Line::from(vec![role.symbol(), format!(" {}  ", role.meaning(algorithm)).dim()]);
        match lines.last_mut().filter(|line| line.width() + entry.width() <= width + 2) {
            Some(line) => line.extend(entry),
            None => lines.push(entry),
        }
    }
    lines
}

/// Draws each point at its place. They are in order of role.
pub fn draw(screen: &mut Screen<'_>, field: Rect, points: &[(&Point<'_>, Position)]) {
    let mut put = |place: Rect, text: Option<Span<'_>>, point: &Point<'_>| {
        if let Some(text) = text {
            screen.render(Line::from(text).style(Style::reset()), place);
        }
        if let Some(choice) = point.row.choice() {
            screen.on_click(place, Command::Choose(choice));
        }
    };
    let cell = |at: Position| Rect::new(at.x, at.y, 1, 1);
    let widened = |it: Rect| Rect { x: it.x.saturating_sub(1), width: it.width + 2, ..it };
    // A click just beside a point counts too.
    points.iter().rev().for_each(|&(point, at)| put(widened(cell(at)), None, point));

    let (mut labels, mut named) = (Vec::new(), Vec::new());
    for &(point, at) in points {
        let (name, algorithm) = (point.row.name(), point.row.algorithm().1);
        let short =
            name.strip_prefix(algorithm).and_then(|it| it.strip_prefix('-')).unwrap_or(name);
        let (text, style) = match point.role {
            _ if labels.iter().any(|label: &Rect| label.contains(at)) => continue,
            Role::Chosen => (name, Style::new().bold()),
            Role::Other if named.contains(&algorithm) => continue,
            Role::Other => (algorithm, Style::new().dim()),
            role => (short, role.symbol().style),
        };
        let text = printable(text);
        let width = width_of(&text).min(field.width.into()) as u16;
        // A label may hide points that matter less than its own, but only as a last resort.
        let is_free = |place: &Rect, least: Role| {
            let mut kept = points.iter().filter(|it| it.0.role <= least && it.1 != at);
            // With a point close to each end, it would not be clear whose it is.
            let clearance =
                if point.role <= Role::Front { widened(*place) } else { widened(widened(*place)) };
            field.union(*place) == field
                && !kept.any(|it| clearance.contains(it.1))
                && !labels.iter().any(|&label| widened(*place).intersects(label))
        };
        let resorts: &[Role] = match point.role {
            Role::Chosen => &[Role::Other, Role::Paper, Role::Front, Role::Chosen],
            Role::Front => &[Role::Other, Role::Paper],
            _ => &[Role::Other],
        };
        // Only the points that matter most may have a label on another row.
        let tries = if point.role <= Role::Front { usize::MAX } else { 2 };
        let place = resorts.iter().copied().find_map(|least| {
            places_beside(at, width).take(tries).find(|place| is_free(place, least))
        });
        if let Some(place) = place {
            put(place, Some(Span::styled(text, style)), point);
            labels.push(place);
            named.push(algorithm);
        }
    }
    for &(point, at) in points.iter().rev() {
        if !labels.iter().any(|label| label.contains(at)) {
            put(cell(at), Some(point.role.symbol()), point);
        }
    }
}

/// Where a label could go, the clearest first: on its own row, and then at a corner.
fn places_beside(at: Position, width: u16) -> impl Iterator<Item = Rect> {
    let left = -i32::from(width);
    let offsets = [(2, 0), (left - 1, 0), (1, -1), (left, 1), (1, 1), (left, -1), (left + 1, 1)];
    offsets.into_iter().filter_map(move |(x, y)| {
        let [x, y] = [i32::from(at.x) + x, i32::from(at.y) + y].map(|it| u16::try_from(it).ok());
        Some(Rect::new(x?, y?, width, 1))
    })
}
