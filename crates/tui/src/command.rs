//! What the user can ask for, by key or by mouse.

use workbench::Motion;

use crate::column::Column;
use crate::state::{Breakdown, Choice, Question, Tab};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Quit,
    Help,
    Escape,
    Enter,
    Show(Tab),
    NextTab(isize),
    NextVariant(isize),
    Vertical(isize),
    Horizontal(isize),
    /// Puts the cursor on a row of the table, which is also a point of the plot.
    Choose(Choice),
    /// Puts it on a row of any other tab's list, or on a peak.
    PickRow(usize),
    PickLine(usize),
    MoveInList(isize),
    MoveInSource(isize),
    /// Lists every variant of this algorithm.
    Unfold(String),
    SortBy(Column),
    List(Breakdown),
    NextRoutine,
    NextScenario,
    TogglePublished,
    ToggleGroups,
    TogglePlot,
    NextAxis,
    Mark,
    Ask(Question),
    NextInput(isize),
    Type(String),
    Erase,
    EraseAll,
    Go(Motion),
    /// On this line, or else on the cursor's.
    ToggleBreakpoint(Option<usize>),
    ToggleLineSteps,
    /// Asks for a new value for this register or address.
    Edit(String),
    ZeroStopwatch,
    NextModel,
    NextOrder,
    ToggleMasks,
}
