//! The event loop on a real terminal. It sleeps until a key, a save or a reply wakes it.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event};
use ratatui::crossterm::execute;
use ratatui::style::Color;

use crate::build::News;
use crate::job::{Job, Reply};
use crate::project::Project;
use crate::state::App;
use crate::view::Drawn;
use crate::watch::Watch;
use crate::{input, view};

enum Message {
    Input(io::Result<Event>),
    /// The build with this number no longer matches the disk.
    Outdated(u64),
    Replied(u64, Box<Reply>),
}

/// Runs the profiler until the user quits. The terminal is restored however that comes about.
pub fn run(project: Project) -> io::Result<()> {
    #[cfg(unix)]
    restore_at_signals()?;
    let mut terminal = ratatui::try_init()?;
    let restore_and_report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        _ = execute!(io::stdout(), DisableMouseCapture, ratatui::crossterm::cursor::Show);
        restore_and_report(panic);
        // After a panic in a job, the screen must not be drawn over the report.
        std::process::exit(101);
    }));
    let outcome = execute!(io::stdout(), EnableMouseCapture)
        .and_then(|()| serve(&mut terminal, App::new(project)));
    restore();
    outcome
}

fn restore() {
    _ = execute!(io::stdout(), DisableMouseCapture, ratatui::crossterm::cursor::Show);
    ratatui::restore();
}

/// A signal to end still ends the process, once the terminal is as it was.
#[cfg(unix)]
fn restore_at_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGQUIT])?;
    thread::spawn(move || {
        for signal in &mut signals {
            // The lock keeps any more from being drawn.
            let _screen = io::stdout().lock();
            restore();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

fn serve(terminal: &mut DefaultTerminal, mut app: App) -> io::Result<()> {
    let (sender, messages) = mpsc::channel();
    let keys = sender.clone();
    thread::spawn(move || while keys.send(Message::Input(event::read())).is_ok() {});

    let mut jobs = vec![app.rebuild()];
    let (mut is_stale, mut drawn) = (true, Drawn::default());
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    while !app.is_done {
        jobs.drain(..).for_each(|job| start(job, app.generation, &sender));
        // Keys that are already waiting come before drawing, so a held key never lags.
        let waiting = messages.try_recv().ok();
        if waiting.is_none() && std::mem::take(&mut is_stale) {
            terminal.draw(|frame| {
                view::draw(frame.buffer_mut(), &app, &mut drawn);
                // Crossterm would send a reset in place of each colour, and so lose reverse video.
                if is_plain {
                    frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
                }
            })?;
        }
        match waiting.or_else(|| messages.recv().ok()) {
            Some(Message::Outdated(generation)) if generation == app.generation => {
                jobs = vec![app.rebuild()];
            }
            Some(Message::Outdated(_)) | None => continue,
            Some(Message::Input(event)) => {
                let event = event?;
                match input::interpret(&event, &app, &drawn.targets) {
                    Some(command) => jobs = app.handle(command),
                    None if matches!(event, Event::Resize(..)) => {}
                    None => continue,
                }
            }
            Some(Message::Replied(generation, reply)) => {
                let reply = *reply;
                if let Reply::Building(News::Finished(build)) = &reply {
                    let (watch, news) = (Arc::downgrade(&build.watch), sender.clone());
                    thread::spawn(move || {
                        Watch::wait(&watch)
                            .map(|()| news.send(Message::Outdated(generation)).is_ok())
                    });
                }
                jobs = app.receive(generation, reply);
            }
        }
        is_stale = true;
    }
    Ok(())
}

fn start(job: Job, generation: u64, replies: &Sender<Message>) {
    let replies = replies.clone();
    thread::spawn(move || job.run(&|it| _ = replies.send(Message::Replied(generation, it.into()))));
}
