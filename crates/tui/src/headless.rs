//! The profiler with no terminal and no threads.

use std::sync::mpsc;

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{
    Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Rect;

use crate::input::{self, Targets};
use crate::job::{Job, Reply};
use crate::project::Project;
use crate::state::App;
use crate::view::Drawn;
use crate::{picture, view};

/// The profiler, driven by calls. Each returns once its work is done.
pub struct Headless {
    app: App,
    /// As of the last click, so that looking at the screen changes nothing.
    drawn: Drawn,
}

impl Headless {
    /// Builds the project, and is at the first screen.
    pub fn new(project: Project) -> Self {
        let mut headless = Self { app: App::new(project), drawn: Drawn::default() };
        headless.rebuild();
        headless
    }

    /// Does what a save does.
    pub fn rebuild(&mut self) {
        let job = self.app.rebuild();
        self.finish(vec![job]);
    }

    /// Looks at the disk once, as the terminal does all the time, and rebuilds if it has changed.
    pub fn notice_saves(&mut self) -> bool {
        let is_outdated = self.app.watch.as_ref().is_some_and(|watch| watch.is_outdated());
        if is_outdated {
            self.rebuild();
        }
        is_outdated
    }

    /// Presses each character's key. `\n`, `\t`, `\x08` and `\x1b` are Enter, Tab, Backspace and Esc.
    pub fn press(&mut self, keys: &str) {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x08' => KeyCode::Backspace,
                '\x1b' => KeyCode::Esc,
                other => KeyCode::Char(other),
            };
            self.send(&Event::Key(code.into()), &Targets::default());
        }
    }

    /// Clicks on a column and a row, both from 0, of a window of `size` columns and rows.
    pub fn click(&mut self, size: (u16, u16), column: u16, row: u16) {
        self.drawn = self.draw(size.0, size.1).1;
        let (kind, modifiers) = (MouseEventKind::Down(MouseButton::Left), KeyModifiers::NONE);
        let click = Event::Mouse(MouseEvent { kind, column, row, modifiers });
        self.send(&click, &self.drawn.targets.clone());
    }

    /// The screen as text, in a window of this size.
    pub fn text(&self, columns: u16, rows: u16) -> String {
        let (buffer, _) = self.draw(columns, rows);
        let lines = buffer
            .content
            .chunks(columns.max(1).into())
            .map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>());
        lines.map(|line| line.trim_end().to_owned() + "\n").collect()
    }

    /// The screen as an SVG picture.
    pub fn svg(&self, columns: u16, rows: u16) -> String {
        picture::svg(&self.draw(columns, rows).0)
    }

    fn draw(&self, columns: u16, rows: u16) -> (Buffer, Drawn) {
        let (mut buffer, mut drawn) =
            (Buffer::empty(Rect::new(0, 0, columns, rows)), self.drawn.clone());
        view::draw(&mut buffer, &self.app, &mut drawn);
        (buffer, drawn)
    }

    fn send(&mut self, event: &Event, targets: &Targets) {
        let jobs = input::interpret(event, &self.app, targets).map(|it| self.app.handle(it));
        self.finish(jobs.unwrap_or_default());
    }

    fn finish(&mut self, mut jobs: Vec<Job>) {
        while let Some(job) = jobs.pop() {
            let generation = self.app.generation;
            jobs.extend(replies(job).flat_map(|reply| self.app.receive(generation, reply)));
        }
    }
}

fn replies(job: Job) -> impl Iterator<Item = Reply> {
    let (sender, replies) = mpsc::channel();
    job.run(&|reply| _ = sender.send(reply));
    replies.into_iter()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use workbench::{Settings, Variant};

    use super::*;

    const CONFIG: &str = "cipher = 'xor'\ndevice = 'attiny45'\nprogram = 'xor.S'\n\
        encrypt = { entry = 'encrypt', key = 'r0', block = 'r24' }\n\
        vectors = [{ key = '0f', plaintext = '35', ciphertext = '3a' }]\n\
        [[variant]]\nname = 'twin'";

    #[test]
    fn the_table_is_up_throughout_a_build_and_a_measured_row_can_be_profiled() {
        let files = image::MemoryFiles::default().with("xor.toml", CONFIG);
        let files = Arc::new(files.with("xor.S", "encrypt: eor r24, r0 \n ret"));
        let load = move || Variant::load("xor.toml".as_ref(), files.clone());
        let app = App::new(Project::new(load, Settings::default(), Vec::new()));
        let mut screen = Headless { app, drawn: Drawn::default() };
        for has_old_figures in [false, true] {
            let mut news = replies(screen.app.rebuild());
            let mut take_next = |screen: &mut Headless| {
                screen.app.receive(screen.app.generation, news.next().unwrap());
                screen.text(80, 24)
            };
            let listed = take_next(&mut screen);
            let twin = listed.lines().find(|line| line.starts_with("  twin")).unwrap();
            assert!(listed.contains("0 of 2 measured") && twin.contains("measuring…"), "{listed}");
            assert_eq!(twin.contains(" 5.0 "), has_old_figures, "{listed}");
            assert!(take_next(&mut screen).contains("1 of 2 measured"));

            let measured = screen.app.entries.iter().find(|entry| !entry.is_outdated);
            screen.app.selected = measured.map(|entry| entry.variant.name().to_owned());
            screen.press("2");
            assert!(screen.text(80, 24).contains("encrypt takes 5 cycles"));
            screen.press("1");
            take_next(&mut screen);
            assert!(!take_next(&mut screen).contains("measur"));
        }
    }
}
