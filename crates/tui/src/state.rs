//! All that the screen is drawn from.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use isa::ByteAddress;
use workbench::program::Loaded;
use workbench::{Kind, Listing, Measurement, Motion, Phase, Profile};

use crate::build::{Entry, Origin};
use crate::column::Column;
use crate::debugging::Debugging;
use crate::leakage::{LeakageTab, Outcome, Request};
use crate::project::Project;
use crate::watch::Watch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    TradeOffs,
    Profile,
    Debugger,
    Memory,
    Compare,
    Leakage,
}

impl Tab {
    pub const ALL: [Self; 6] = [
        Self::TradeOffs,
        Self::Profile,
        Self::Debugger,
        Self::Memory,
        Self::Compare,
        Self::Leakage,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::TradeOffs => "Trade-offs",
            Self::Profile => "Profile",
            Self::Debugger => "Debugger",
            Self::Memory => "Memory",
            Self::Compare => "Compare",
            Self::Leakage => "Leakage",
        }
    }
}

/// What the profile tab lists beside the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Breakdown {
    #[default]
    Functions,
    Labels,
    Branches,
    Mix,
    Interrupts,
}

impl Breakdown {
    /// Where each of its rows is in the program.
    pub fn addresses(self, profile: &Profile) -> Vec<ByteAddress> {
        match self {
            Self::Functions => profile.functions.iter().map(|function| function.address).collect(),
            Self::Labels => profile.labels.iter().map(|share| share.address).collect(),
            Self::Branches => profile.branches().iter().map(|(cost, _)| cost.address).collect(),
            Self::Mix => profile.mix.iter().map(|share| share.address).collect(),
            Self::Interrupts => {
                profile.run.iter().flat_map(|run| &run.interrupts).map(|it| it.handler).collect()
            }
        }
    }
}

/// A row of the table, and a point of the plot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Variant(String),
    /// An index into the project's published rows.
    Paper(usize),
    /// The row that stands for this algorithm's folded variants.
    More(String),
}

/// What the plot sets speed against.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Cost {
    #[default]
    Flash,
    Latency,
    Sram,
}

/// What takes too long to work out for every variant up front.
pub struct Details {
    pub profiles: Vec<Profile>,
    pub listing: Listing,
    pub loaded: Loaded,
}

impl Details {
    pub fn profile(&self, routine: Phase) -> Option<&Profile> {
        self.profiles.iter().find(|profile| profile.routine == routine)
    }
}

#[derive(Default)]
pub struct Filters {
    pub sort: Column,
    pub search: String,
    pub max_flash: Option<u64>,
    pub max_sram: Option<u64>,
    pub shows_published: bool,
    /// Whether all algorithms are ranked together.
    pub is_one_list: bool,
    /// The algorithms that the user has asked to see every variant of.
    pub unfolded: HashSet<String>,
    pub shows_only_plot: bool,
    pub cost: Cost,
}

/// What a line of typed text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Search,
    MaxFlash,
    MaxSram,
    Key,
    Block,
    /// The value of one of [`workbench::Debugger::inputs`].
    Input(usize),
    /// A new value for a register or for memory.
    Edit,
    Watch,
    Address,
    Traces,
}

pub struct Prompt {
    pub question: Question,
    pub text: String,
    pub error: Option<String>,
}

pub struct App {
    pub project: Project,
    pub tab: Tab,
    pub entries: Vec<Entry>,
    /// Counts builds, so that the late answer to an old one is dropped.
    pub generation: u64,
    /// While a build is under way, the flag that stops it.
    pub building: Option<Arc<AtomicBool>>,
    /// Whether there has been a build in this scenario, so that the next is a rebuild.
    pub has_built: bool,
    /// What the entries were built from.
    pub watch: Option<Arc<Watch>>,
    /// Each ELF or HEX file, with its sources as they were when it was first seen.
    pub origins: HashMap<PathBuf, Origin>,
    /// Each variant's last figures, which outlive a broken save.
    pub last_good: HashMap<String, Measurement>,
    pub filters: Filters,
    pub selected: Option<String>,
    /// What the table's cursor is on, if that is not the selected variant.
    pub aside: Option<Choice>,
    /// Whether the user has done nothing yet.
    pub is_untouched: bool,
    /// The other side of a comparison.
    pub marked: Option<String>,
    pub routine: Phase,
    pub details: HashMap<String, Arc<Details>>,
    pub requested: HashSet<String>,
    pub breakdown: Breakdown,
    /// The row of the list in the profile, memory or compare tab.
    pub cursor: usize,
    /// The source line, while the keys move that in place of the list.
    pub source_cursor: Option<usize>,
    pub debugging: Option<Debugging>,
    /// The variant, routine and build that a debugger was last asked for, and why there is none.
    pub debugger_request: Option<((String, Phase, u64), Option<String>)>,
    /// Motions asked for while the debugger was loading or running.
    pub queued: std::collections::VecDeque<Motion>,
    pub leakage: LeakageTab,
    pub prompt: Option<Prompt>,
    /// The first line shown, while the help is open.
    pub help: Option<usize>,
    /// What the last save changed.
    pub notice: Option<String>,
    /// What is wrong with the last save, until it is dismissed or mended.
    pub problem: Option<String>,
    pub is_done: bool,
}

impl App {
    pub fn new(project: Project) -> Self {
        let program = project.program.as_ref().map(|(name, _)| name.clone());
        Self {
            project,
            tab: if program.is_some() { Tab::Profile } else { Tab::default() },
            entries: Vec::new(),
            generation: 0,
            building: None,
            has_built: false,
            watch: None,
            origins: HashMap::new(),
            last_good: HashMap::new(),
            filters: Filters::default(),
            aside: None,
            is_untouched: true,
            marked: None,
            routine: if program.is_some() { Phase::Program } else { Phase::Encrypt },
            selected: program,
            details: HashMap::new(),
            requested: HashSet::new(),
            breakdown: Breakdown::default(),
            cursor: 0,
            source_cursor: None,
            debugging: None,
            debugger_request: None,
            queued: Default::default(),
            leakage: LeakageTab::new(),
            prompt: None,
            help: None,
            notice: None,
            problem: None,
            is_done: false,
        }
    }

    pub fn is_building(&self) -> bool {
        self.building.is_some()
    }

    /// Whether the problem pane is showing `error`, so that nothing else need.
    pub fn is_problem(&self, error: &str) -> bool {
        let first_line = error.lines().next().unwrap_or_default();
        self.problem.as_ref().is_some_and(|problem| problem.contains(first_line))
    }

    pub fn entry(&self, name: Option<&str>) -> Option<&Entry> {
        self.entries.iter().find(|entry| Some(entry.variant.name()) == name)
    }

    pub fn selected_entry(&self) -> Option<&Entry> {
        self.entry(self.selected.as_deref())
    }

    /// The selected variant's kind, which decides the words and the keys. A program has none.
    pub fn kind(&self) -> Option<Kind> {
        let kind = self.selected_entry().map_or(Kind::Block, |entry| entry.variant.kind());
        self.project.program.is_none().then_some(kind)
    }

    pub fn tabs(&self) -> &'static [Tab] {
        if self.kind().is_some() { &Tab::ALL } else { &[Tab::Profile, Tab::Debugger] }
    }

    pub fn breakdowns(&self) -> &'static [Breakdown] {
        use Breakdown::{Branches, Functions, Interrupts, Labels, Mix};
        match self.kind() {
            Some(_) => &[Functions, Labels, Branches, Mix],
            None => &[Functions, Interrupts, Labels, Branches, Mix],
        }
    }

    pub fn details_of(&self, entry: &Entry) -> Option<&Details> {
        self.details.get(entry.variant.name()).map(Arc::as_ref)
    }

    /// Those of the selected variant, or of the program.
    pub fn selected_details(&self) -> Option<&Details> {
        self.details.get(self.selected.as_ref()?).map(Arc::as_ref)
    }

    /// The source line of the row that the profile's list is on.
    pub fn profile_line(&self) -> Option<usize> {
        let details = self.selected_details()?;
        details
            .listing
            .line_of(*self.breakdown.addresses(details.profile(self.routine)?).get(self.cursor)?)
    }

    /// The test that the screen should show, if it is on the leakage tab.
    pub fn wanted_leak_test(&self) -> Option<Request> {
        let entry = self.selected_entry().filter(|_| self.tab == Tab::Leakage)?;
        let mut settings = self.leakage.settings.clone();
        settings.routine = Some(self.routine);
        Some(Request { variant: entry.variant.name().to_owned(), settings })
    }

    pub fn leak_outcome(&self) -> Option<&Outcome> {
        let (request, outcome) = self.leakage.last.as_ref()?;
        (*request == self.wanted_leak_test()?).then_some(outcome)
    }

    /// The debugger, if it is on the selected variant's chosen routine.
    pub fn current_debugging(&self) -> Option<&Debugging> {
        self.debugging.as_ref().filter(|it| {
            Some(&it.variant) == self.selected.as_ref()
                && it.debugger.routine() == self.routine
                && it.generation == self.generation
        })
    }
}
