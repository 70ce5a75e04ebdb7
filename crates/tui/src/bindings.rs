//! Each tab's keys. The hints and the help are drawn from these.

use workbench::{Kind, Motion};

use crate::command::Command::{self, Ask, Go};
use crate::state::{App, Question, Tab};

/// Stands for both ← and →.
pub const SIDEWAYS: char = '→';

pub struct Binding {
    pub key: char,
    pub command: Command,
    /// A word or two, for the bottom line.
    pub hint: &'static str,
    pub help: &'static str,
}

impl Binding {
    pub fn key_name(&self) -> String {
        match self.key {
            ' ' => "Space".into(),
            '\n' => "Enter".into(),
            SIDEWAYS => "←→".into(),
            other => other.into(),
        }
    }
}

fn bind(key: char, command: Command, hint: &'static str, help: &'static str) -> Binding {
    Binding { key, command, hint, help }
}

fn sideways(hint: &'static str, help: &'static str) -> Binding {
    bind(SIDEWAYS, Command::Horizontal(1), hint, help)
}

/// The keys of the tab that is shown, the most useful first.
pub fn bindings(app: &App) -> Vec<Binding> {
    let mut keys = match app.tab {
        Tab::TradeOffs => return trade_offs(),
        Tab::Profile => vec![
            sideways("list", "list the cycles another way"),
            bind('\n', Command::Enter, "list/source", "move in the source, or back in the list"),
        ],
        Tab::Debugger => debugger(app),
        Tab::Memory => Vec::new(),
        Tab::Compare => vec![
            sideways("choose B", "compare A with another variant"),
            bind(' ', Command::Mark, "keep B as A", "keep B as the one to compare with"),
        ],
        Tab::Leakage => vec![
            sideways("peak", "go through the peaks in time; ↑↓ go by height"),
            bind('\n', Command::Enter, "source", "move in the source, or back to the curve"),
            bind('m', Command::NextModel, "model", "test under the next leakage model"),
            bind('o', Command::NextOrder, "order", "test at first or second order"),
            bind('t', Ask(Question::Traces), "traces", "set the number of traces"),
            bind('z', Command::ToggleMasks, "zero randomness", "make every random byte zero"),
        ],
    };
    if app.kind().is_some() {
        let routine =
            bind('r', Command::NextRoutine, "routine", "go to the variant's next routine");
        keys.extend((app.tab != Tab::Memory).then_some(routine));
        keys.push(bind(']', Command::NextVariant(1), "next variant", "go to the next variant"));
    }
    keys
}

fn trade_offs() -> Vec<Binding> {
    vec![
        bind(
            '\n',
            Command::Enter,
            "open",
            "profile the variant, or list those that are folded; Esc folds",
        ),
        bind('v', Command::TogglePlot, "plot", "give the plot the whole screen, or go back"),
        sideways("sort", "sort by another column; s does too"),
        bind('/', Ask(Question::Search), "search", "show only the variants that match"),
        bind('f', Ask(Question::MaxFlash), "max flash", "show only what fits in so much flash"),
        bind('m', Ask(Question::MaxSram), "max SRAM", "show only what fits in so much SRAM"),
        bind('p', Command::TogglePublished, "published", "add the figures that others published"),
        bind('c', Command::NextScenario, "scenario", "measure again, in the next scenario"),
        bind('x', Command::NextAxis, "axis", "plot against flash, the cycles of a call, or SRAM"),
        bind('a', Command::ToggleGroups, "one list", "rank all algorithms together, or apart"),
        bind(' ', Command::Mark, "mark to compare", "make this variant A in the Compare tab"),
    ]
}

fn debugger(app: &App) -> Vec<Binding> {
    let mut keys = vec![
        bind('s', Go(Motion::Step), "step", "run one instruction, or one line of C"),
        bind('n', Go(Motion::Over), "over", "step, and run through any call"),
        bind('o', Go(Motion::Out), "out", "run until this function returns"),
        bind('b', Go(Motion::Back), "back", "step backwards, which also undoes edits"),
        bind('c', Go(Motion::Continue), "run", "run to a breakpoint or the end; Esc pauses"),
        bind(' ', Command::ToggleBreakpoint(None), "breakpoint", "set or clear a breakpoint"),
        bind('e', Ask(Question::Edit), "edit", "change a register or memory"),
    ];
    if app.current_debugging().is_some_and(|it| it.has_compiled_source()) {
        let help = "step through C by instruction, or by line again";
        keys.push(bind('L', Command::ToggleLineSteps, "line/instruction", help));
    }
    keys.extend([
        bind('w', Ask(Question::Watch), "watch", "stop at writes to a register or an address"),
        bind('R', Go(Motion::Restart), "restart", "go back to the start"),
        bind('z', Command::ZeroStopwatch, "zero stopwatch", "count cycles from here"),
    ]);
    match app.kind() {
        Some(Kind::Block) => keys.extend([
            bind('K', Ask(Question::Key), "edit key", "start again with another key"),
            bind('B', Ask(Question::Block), "edit block", "start again with another block"),
        ]),
        Some(_) => {
            keys.push(bind('i', Ask(Question::Input(0)), "inputs", "start again with other inputs"))
        }
        None => {}
    }
    keys.push(bind('a', Ask(Question::Address), "go to SRAM", "show SRAM from a name or address"));
    keys.push(sideways("scroll SRAM", "scroll SRAM"));
    keys
}
