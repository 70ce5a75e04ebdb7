//! The event loop on a real terminal. It sleeps until a key, a save or a reply wakes it.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event};
use ratatui::crossterm::execute;
use workbench::Error;

use crate::job::{Job, Reply};
use crate::state::App;
use crate::watch::FileWatch;
use crate::{Project, command, view};

/// One save is several events, and the file is whole only after the last.
const SETTLING_TIME: Duration = Duration::from_millis(60);

enum Message {
    Input(io::Result<Event>),
    Changed(PathBuf),
    Finished(u64, Reply),
}

/// Runs the profiler until the user quits. The terminal is restored however that comes about.
pub fn run(project: Project) -> io::Result<()> {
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
    _ = execute!(io::stdout(), DisableMouseCapture);
    ratatui::restore();
    outcome
}

fn serve(terminal: &mut DefaultTerminal, mut app: App) -> io::Result<()> {
    let (sender, messages) = mpsc::channel();
    let keys = sender.clone();
    thread::spawn(move || while keys.send(Message::Input(event::read())).is_ok() {});
    let changes = sender.clone();
    let mut watch = FileWatch::new(move |path| _ = changes.send(Message::Changed(path)));

    let mut jobs = vec![app.rebuild()];
    let mut rebuild_at = None;
    let mut is_stale = true;
    while !app.is_done {
        jobs.drain(..).for_each(|job| start(job, app.generation, &sender));
        // Keys that are already waiting come before drawing, so a held key never lags.
        let waiting = messages.try_recv().ok();
        if waiting.is_none() && std::mem::take(&mut is_stale) {
            terminal.draw(|frame| view::draw(frame, &app))?;
        }
        match waiting.or_else(|| wait(&messages, rebuild_at)) {
            None => (jobs, rebuild_at) = (vec![app.rebuild()], None),
            Some(Message::Changed(path)) => {
                if watch.as_ref().is_ok_and(|watch| watch.covers(&path)) {
                    rebuild_at = Some(Instant::now() + SETTLING_TIME);
                }
                continue;
            }
            Some(Message::Input(event)) => {
                let event = event?;
                match command::interpret(&event, &app) {
                    Some(command) => jobs = app.obey(command),
                    None if matches!(event, Event::Resize(..)) => {}
                    None => continue,
                }
            }
            Some(Message::Finished(generation, reply)) => {
                let files = files_of(&reply);
                jobs = app.receive(generation, reply);
                let watched = files.iter().try_for_each(|file| {
                    watch
                        .as_mut()
                        .map_err(|error| error.to_string())?
                        .add(file)
                        .map_err(|error| error.to_string())
                });
                app.notice = watched
                    .err()
                    .map(|cause| format!("Saves will not be noticed: {cause}"))
                    .or(app.notice.take());
            }
        }
        is_stale = true;
    }
    Ok(())
}

fn start(job: Job, generation: u64, replies: &Sender<Message>) {
    let replies = replies.clone();
    thread::spawn(move || _ = replies.send(Message::Finished(generation, job.run())));
}

/// The next message, or nothing once `deadline` has passed.
fn wait(messages: &Receiver<Message>, deadline: Option<Instant>) -> Option<Message> {
    match deadline {
        Some(deadline) => messages.recv_timeout(deadline.saturating_duration_since(Instant::now())),
        None => messages.recv().map_err(RecvTimeoutError::from),
    }
    .ok()
}

fn files_of(reply: &Reply) -> Vec<PathBuf> {
    match reply {
        Reply::Built(Ok(entries)) => entries.iter().flat_map(|entry| entry.files.clone()).collect(),
        Reply::Built(Err(error)) => match &**error {
            Error::File { path, .. } => vec![path.clone()],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
