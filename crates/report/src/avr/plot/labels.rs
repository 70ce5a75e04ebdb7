//! Finding each point's label a place that is clear of every marker and every other label.
//!
//! Each label takes its cheapest free place. Then small groups of neighbours are lifted and put
//! back in another order, and the change is kept if it is cheaper.

use plotters::style::text_anchor::HPos;

use super::geometry::{Position, Rect, Segment, distance};

pub(super) const FONT_SIZE: f64 = 12.0;
const HEIGHT: f64 = 14.0;
/// Places are tried on a grid of this pitch, and this many steps each way.
const STEP: f64 = HEIGHT / 2.0;
const REACH: f64 = 22.0;
const ROUNDS_PER_LABEL: usize = 40;
/// Improvement stops after this many pairs of labels are compared, which only a crowd reaches.
const MOST_COMPARISONS: usize = 20_000_000;
const LARGEST_GROUP: usize = 6;

// Costs, as the pixels of leader that are worth spending to avoid each.
const LEADER_THROUGH_LABEL: f64 = 600.0;
const LINE_THROUGH_LABEL: f64 = 200.0;
const LEADERS_CROSS: f64 = 70.0;
const LEADER_THROUGH_MARKER: f64 = 45.0;
const LABEL_BY_OTHER_MARKER: f64 = 45.0;
const UNCLEAR_OWNER: f64 = 600.0;
const LEADER_CROSSES_LINE: f64 = 8.0;
const CENTRED: f64 = 4.0;

/// A marker, and the room that its label needs.
pub(super) struct Target {
    pub centre: Position,
    pub radius: f64,
    pub label_width: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Label {
    /// On the side nearest the marker, so that a narrower font leaves no gap there.
    pub anchor: Position,
    pub align: HPos,
    pub leader: Option<Segment>,
    bounds: Rect,
    /// What it costs whatever the other labels do.
    cost: f64,
}

/// A label in `frame` for each of the first `count` markers, off `lines` where it can be; or none
/// if they do not fit.
pub(super) fn place(
    markers: &[Target],
    count: usize,
    lines: &[Segment],
    frame: Rect,
    zoom: f64,
) -> Option<Vec<Label>> {
    let (scene, targets) = (Scene { targets: markers, lines, frame }, &markers[..count]);
    let reach = (REACH * zoom) as i32;
    let choices: Vec<_> = targets.iter().map(|target| scene.choices(target, reach)).collect();
    let mut placed = vec![None; targets.len()];
    let mut search = Search { choices, comparisons: 0 };
    search.put_back(&(0..targets.len()).collect::<Vec<_>>(), &mut placed)?;

    let mut random = fastrand::Rng::with_seed(1);
    // Drawn as `u32`, which unlike `usize` gives the same numbers on every platform.
    let mut below = |limit: usize| random.u32(..limit as u32) as usize;
    for round in 0..ROUNDS_PER_LABEL * targets.len() {
        if search.comparisons > MOST_COMPARISONS {
            break;
        }
        let mut nearest = nearest_to(targets, round % targets.len(), 2 * LARGEST_GROUP);
        let size = 1 + below(LARGEST_GROUP.min(nearest.len()));
        let group: Vec<_> = (0..size).map(|_| nearest.remove(below(nearest.len()))).collect();
        let mut trial = placed.clone();
        let saved = lift(&group, &mut trial);
        if search.put_back(&group, &mut trial).is_some_and(|spent| spent <= saved) {
            placed = trial;
        }
    }
    placed.into_iter().collect()
}

fn nearest_to(targets: &[Target], index: usize, count: usize) -> Vec<usize> {
    let away = |other: usize| distance(targets[index].centre, targets[other].centre);
    let mut nearest: Vec<usize> = (0..targets.len()).collect();
    nearest.sort_by(|&a, &b| away(a).total_cmp(&away(b)));
    nearest.truncate(count);
    nearest
}

/// Takes away the labels of `group`, and returns what they cost.
fn lift(group: &[usize], placed: &mut [Option<Label>]) -> f64 {
    let mut saved = 0.0;
    for &index in group {
        saved += placed[index].take().and_then(|label| label.cost_among(placed)).unwrap_or(0.0);
    }
    saved
}

struct Search {
    /// For each label, its places, cheapest first.
    choices: Vec<Vec<Label>>,
    comparisons: usize,
}

impl Search {
    /// Gives each of `group` in turn its cheapest free place, and returns what they cost.
    fn put_back(&mut self, group: &[usize], placed: &mut [Option<Label>]) -> Option<f64> {
        let mut spent = 0.0;
        for &index in group {
            let (mut best, mut least) = (None, f64::INFINITY);
            for label in &self.choices[index] {
                if label.cost >= least {
                    break;
                }
                self.comparisons += placed.len();
                if let Some(cost) = label.cost_among(placed).filter(|&cost| cost < least) {
                    (best, least) = (Some(*label), cost);
                }
            }
            placed[index] = Some(best?);
            spent += least;
        }
        Some(spent)
    }
}

impl Label {
    /// Its whole cost, or none if it overlaps one of `others`.
    fn cost_among(&self, others: &[Option<Label>]) -> Option<f64> {
        // A word's space between labels on one line, so that they do not read as one.
        let spaced =
            Rect { left: self.bounds.left - 8.0, right: self.bounds.right + 8.0, ..self.bounds };
        if others.iter().flatten().any(|other| spaced.overlaps(&other.bounds)) {
            return None;
        }
        let mut cost = self.cost;
        for other in others.iter().flatten() {
            for (leader, bounds) in [(self.leader, &other.bounds), (other.leader, &self.bounds)] {
                if leader.is_some_and(|leader| leader.enters(&bounds.grown(1.5))) {
                    cost += LEADER_THROUGH_LABEL;
                }
            }
            if self.leader.zip(other.leader).is_some_and(|(ours, theirs)| ours.crosses(&theirs)) {
                cost += LEADERS_CROSS;
            }
        }
        Some(cost)
    }
}

/// What stays put while the labels move.
struct Scene<'a> {
    targets: &'a [Target],
    lines: &'a [Segment],
    frame: Rect,
}

impl Scene<'_> {
    /// The places open to `target`'s label, cheapest first.
    fn choices(&self, target: &Target, reach: i32) -> Vec<Label> {
        let mut choices: Vec<Label> = (-reach..=reach)
            .flat_map(|across| (-reach..=reach).map(move |down| (across, down)))
            .filter_map(|steps| self.label_at(target, steps))
            .collect();
        choices.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        choices
    }

    fn label_at(&self, target: &Target, (across, down): (i32, i32)) -> Option<Label> {
        let Target { centre, radius, label_width } = *target;
        let side = f64::from(across.signum());
        let x = centre.0 + f64::from(across) * STEP + side * (radius - 4.0);
        // Rows are shared by all labels, so that those of a crowd stack tightly.
        let y = ((centre.1 / STEP).round() + f64::from(down)) * STEP;
        let y = if (across.abs(), down) == (1, 0) { centre.1 } else { y };
        let (align, left, tip) = match across {
            ..0 => (HPos::Right, x - label_width, (x + 2.0, y)),
            0 => {
                let edge = y - f64::from(down.signum()) * HEIGHT / 2.0;
                (HPos::Center, x - label_width / 2.0, (x, edge))
            }
            1.. => (HPos::Left, x, (x - 2.0, y)),
        };
        let (top, bottom) = (y - HEIGHT / 2.0, y + HEIGHT / 2.0);
        let bounds = Rect { left, top, right: left + label_width, bottom };
        let covers =
            |bounds: Rect, it: &Target| bounds.overlaps(&Rect::around(it.centre, it.radius));
        if !self.frame.contains(&bounds) || self.targets.iter().any(|it| covers(bounds, it)) {
            return None;
        }

        let others = || self.targets.iter().filter(|other| !std::ptr::eq(*other, target));
        let leader = Segment(centre, tip);
        let rivals = others().filter(|other| covers(bounds.grown(6.0), other)).count();
        // Too close for a leader to show, so it must be plain whose label it is.
        let is_adjacent = leader.length() < radius + 6.0;
        let mut cost = leader.length() + LABEL_BY_OTHER_MARKER * rivals as f64;
        if is_adjacent && rivals > 0 {
            cost += UNCLEAR_OWNER;
        }
        if across == 0 {
            cost += CENTRED;
        }
        // A steep leader runs past the end of its label instead of pointing at it.
        if across != 0 {
            cost += 0.3 * (y - centre.1).abs();
        }
        for line in self.lines {
            if line.enters(&bounds.grown(1.5)) {
                cost += LINE_THROUGH_LABEL;
            }
            if line.crosses(&leader) {
                cost += LEADER_CROSSES_LINE;
            }
        }
        let is_passed = |other: &&Target| {
            distance(other.centre, centre) > 3.0
                && leader.enters(&Rect::around(other.centre, other.radius * 0.8))
        };
        cost += LEADER_THROUGH_MARKER * others().filter(is_passed).count() as f64;
        let leader = (!is_adjacent).then_some(leader);
        Some(Label { anchor: (x, y), align, leader, bounds, cost })
    }
}
