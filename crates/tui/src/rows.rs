//! The table's rows: filtered, grouped by algorithm, sorted and folded.

use workbench::{Kind, Measurement, Phase, Published};

use crate::build::{Entry, NoFigures};
use crate::column::Column;
use crate::state::{App, Choice};

/// With more variants than this, the table starts with only the best of each algorithm.
const MOST_UNFOLDED: usize = 20;

#[derive(Clone, Copy)]
pub enum Row<'a> {
    /// Stands over the rows of this variant's algorithm.
    Heading(&'a Entry),
    Variant(&'a Entry),
    /// One of the project's published rows, with its index.
    Paper(usize, &'a Published),
    /// Stands for so many variants of this one's algorithm.
    More(&'a Entry, usize),
}

impl<'a> Row<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Heading(entry) | Self::More(entry, _) => entry.variant.cipher(),
            Self::Variant(entry) => entry.variant.name(),
            Self::Paper(_, paper) => &paper.name,
        }
    }

    pub fn algorithm(self) -> (Kind, &'a str) {
        match self {
            Self::Heading(entry) | Self::Variant(entry) | Self::More(entry, _) => entry.algorithm(),
            Self::Paper(_, paper) => (paper.kind(), &paper.cipher),
        }
    }

    pub fn measurement(self) -> Option<&'a Measurement> {
        if let Self::Variant(entry) = self { entry.measurement() } else { None }
    }

    pub fn choice(self) -> Option<Choice> {
        match self {
            Self::Heading(_) => None,
            Self::Variant(entry) => Some(Choice::Variant(entry.variant.name().to_owned())),
            Self::More(..) => Some(Choice::More(self.name().to_owned())),
            Self::Paper(index, _) => Some(Choice::Paper(index)),
        }
    }
}

impl App {
    /// Every row, as if none were folded.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let entries = Vec::from_iter(self.entries.iter().filter(|it| self.is_shown(it)));
        let mut firsts: Vec<&Entry> = Vec::new();
        for entry in &entries {
            if firsts.iter().all(|first| first.algorithm() != entry.algorithm()) {
                firsts.push(entry);
            }
        }
        // The order of groups does not depend on figures, so they stay put as those come in.
        firsts.sort_by_key(|first| first.variant.kind());
        let papers = self.project.published.iter().enumerate().filter(|(_, paper)| {
            self.filters.shows_published
                && paper.scenario == self.project.settings.scenario.name()
                && firsts.iter().any(|first| first.algorithm() == (paper.kind(), &paper.cipher))
        });
        let mut rows = Vec::from_iter(entries.iter().copied().map(Row::Variant));
        rows.extend(papers.map(|(index, paper)| Row::Paper(index, paper)));
        self.sort(&mut rows);
        if self.filters.is_one_list {
            return rows;
        }
        let mut grouped = Vec::new();
        for first in firsts {
            grouped.push(Row::Heading(first));
            grouped.extend(rows.iter().filter(|row| row.algorithm() == first.algorithm()));
        }
        grouped
    }

    pub fn is_folding(&self) -> bool {
        let is_mixed = self.entries.windows(2).any(|it| it[0].algorithm() != it[1].algorithm());
        let is_narrowed = self.filters.is_one_list || !self.filters.search.is_empty();
        self.entries.len() > MOST_UNFOLDED && is_mixed && !is_narrowed
    }

    /// The rows that the table lists. Of a folded algorithm those are the first variant, the
    /// smallest, and any that the user has picked or should know of.
    pub fn folded_rows(&self) -> Vec<Row<'_>> {
        let rows = self.rows();
        if !self.is_folding() {
            return rows;
        }
        let mut folded = Vec::new();
        for group in rows.chunk_by(|_, next| !matches!(next, Row::Heading(_))) {
            let variants = || group.iter().filter(|row| matches!(row, Row::Variant(_)));
            let smallest =
                variants().filter_map(|it| it.measurement()).min_by_key(|it| it.flash.total);
            let kept = [
                variants().next().map(|it| it.name()),
                smallest.map(|it| it.variant.as_str()),
                self.selected.as_deref(),
                self.marked.as_deref(),
            ];
            let is_kept = |row: &&Row<'_>| match row {
                Row::Variant(it) => kept.contains(&Some(row.name())) || it.is_failing(),
                _ => true,
            };
            match (group[0], group.iter().filter(|row| !is_kept(row)).count()) {
                (Row::Heading(first), hidden @ 2..)
                    if !self.filters.unfolded.contains(group[0].name()) =>
                {
                    folded.extend(group.iter().filter(is_kept));
                    folded.push(Row::More(first, hidden));
                }
                _ => folded.extend(group),
            }
        }
        folded
    }

    /// Whether it passes the search. It may still be left out, by the scenario or a limit.
    pub fn is_searched_for(&self, entry: &Entry) -> bool {
        let (variant, search) = (&entry.variant, self.filters.search.to_lowercase());
        let texts = [Some(variant.name()), variant.label(), Some(variant.cipher())];
        texts.into_iter().flatten().any(|text| text.to_lowercase().contains(&search))
    }

    fn is_shown(&self, entry: &Entry) -> bool {
        let fits = |bytes: u32, most: Option<u64>| most.is_none_or(|most| most >= bytes.into());
        let is_within_limits = entry.measurement().is_none_or(|it| {
            fits(it.flash.total, self.filters.max_flash)
                && fits(it.sram.total, self.filters.max_sram)
        });
        let is_skipped = matches!(entry.outcome, Err(NoFigures::Skipped(_)));
        self.is_searched_for(entry) && is_within_limits && !is_skipped
    }

    /// The best first, and last those that lack the figure.
    fn sort(&self, rows: &mut [Row<'_>]) {
        let cost = |row: Row<'_>, column: Column| {
            let sign = if column == Column::Throughput { -1.0 } else { 1.0 };
            self.figure(row, column).map_or(f64::INFINITY, |figure| sign * figure)
        };
        let by = |column, a, b| cost(a, column).total_cmp(&cost(b, column));
        match self.sorted_by() {
            Column::Variant => rows.sort_by_key(|row| row.name()),
            column => rows.sort_by(|&a, &b| by(column, a, b).then(by(Column::Cycles, a, b))),
        }
    }

    pub fn figure(&self, row: Row<'_>, column: Column) -> Option<f64> {
        match row {
            Row::Paper(_, paper) => column.of_paper(paper, self.project.settings.clock_hz),
            _ => column.of(row.measurement()?),
        }
    }

    /// The columns that some variant can have a figure in.
    pub fn columns(&self) -> Vec<Column> {
        let any = |test: &dyn Fn(&Entry) -> bool| self.entries.iter().any(test);
        let has = |phase: Phase| {
            any(&|entry| {
                entry.variant.routine_names().contains(&phase.name())
                    || entry.measurement().is_some_and(|it| it.cycles.of(phase).is_some())
            })
        };
        let is_used = |column: &Column| match column {
            Column::Decrypt => has(Phase::Decrypt),
            Column::Setup => has(Phase::Setup),
            Column::Total => has(Phase::Decrypt) || has(Phase::Setup),
            Column::PerByte | Column::Throughput => any(&|it| it.variant.kind() != Kind::Function),
            _ => true,
        };
        Column::ALL.into_iter().filter(is_used).collect()
    }

    pub fn sorted_by(&self) -> Column {
        Some(self.filters.sort).filter(|it| self.columns().contains(it)).unwrap_or(Column::Cycles)
    }

    /// What the table's cursor is on.
    pub fn choice(&self) -> Option<Choice> {
        self.aside.clone().or(self.selected.clone().map(Choice::Variant))
    }

    pub fn visible_names(&self) -> Vec<String> {
        let variants = self.rows().into_iter().filter(|row| matches!(row, Row::Variant(_)));
        variants.map(|row| row.name().to_owned()).collect()
    }

    /// The marked variant; or else, so that there is something to see, a neighbour of the selected.
    pub fn other_entry(&self) -> Option<&Entry> {
        self.entry(self.marked.as_deref()).or_else(|| {
            let (names, selected) = (self.visible_names(), self.selected_entry()?);
            let row = names.iter().position(|name| name == selected.variant.name())?;
            let neighbours = [row.checked_sub(1), Some(row + 1)].into_iter().flatten();
            let neighbours = neighbours.filter_map(|row| self.entry(Some(names.get(row)?)));
            neighbours.min_by_key(|it| it.algorithm() != selected.algorithm())
        })
    }
}
