//! Turning keys and clicks into commands.

use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};

use crate::bindings::{SIDEWAYS, bindings};
use crate::command::Command;
use crate::state::{App, Tab};

const PAGE_ROWS: isize = 10;

/// The command for a turn of the wheel by so many rows.
pub type Scroll = fn(isize) -> Command;

/// What the mouse does in each part of the screen. Where parts overlap, the later counts.
#[derive(Clone, Default)]
pub struct Targets {
    pub clicks: Vec<(Rect, Command)>,
    pub wheels: Vec<(Rect, Scroll)>,
}

fn under<T: Clone>(targets: &[(Rect, T)], mouse: MouseEvent) -> Option<T> {
    let pointer = Position::new(mouse.column, mouse.row);
    targets.iter().rfind(|(area, _)| area.contains(pointer)).map(|(_, target)| target.clone())
}

pub fn interpret(event: &Event, app: &App, targets: &Targets) -> Option<Command> {
    match *event {
        Event::Key(key) if key.kind != KeyEventKind::Release => of_key(key, app),
        Event::Mouse(mouse) if app.prompt.is_none() => {
            let scroll = || under(&targets.wheels, mouse).unwrap_or(Command::Vertical);
            match mouse.kind {
                MouseEventKind::ScrollUp => Some(scroll()(-1)),
                MouseEventKind::ScrollDown => Some(scroll()(1)),
                MouseEventKind::Down(MouseButton::Left) => under(&targets.clicks, mouse),
                _ => None,
            }
        }
        _ => None,
    }
}

fn of_key(key: KeyEvent, app: &App) -> Option<Command> {
    let is_typing = app.prompt.is_some();
    Some(match key.code {
        KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => match letter {
            'c' => Command::Quit,
            'u' if is_typing => Command::EraseAll,
            'h' if is_typing => Command::Erase,
            'u' | 'b' => Command::Vertical(-PAGE_ROWS),
            'd' | 'f' => Command::Vertical(PAGE_ROWS),
            _ => return None,
        },
        KeyCode::Esc => Command::Escape,
        KeyCode::Enter => Command::Enter,
        KeyCode::Char(letter) if is_typing => Command::Type(letter.to_string()),
        KeyCode::Backspace => Command::Erase,
        KeyCode::Tab if is_typing => Command::NextInput(1),
        KeyCode::BackTab if is_typing => Command::NextInput(-1),
        _ if is_typing => return None,
        KeyCode::Char('q') => Command::Quit,
        KeyCode::Char('?') | KeyCode::F(1) => Command::Help,
        KeyCode::Up | KeyCode::Char('k') => Command::Vertical(-1),
        KeyCode::Down | KeyCode::Char('j') => Command::Vertical(1),
        KeyCode::PageUp => Command::Vertical(-PAGE_ROWS),
        KeyCode::PageDown => Command::Vertical(PAGE_ROWS),
        KeyCode::Home | KeyCode::Char('g') => Command::Vertical(isize::MIN),
        KeyCode::End | KeyCode::Char('G') => Command::Vertical(isize::MAX),
        _ if app.help.is_some() => return None,
        KeyCode::Left | KeyCode::Char('h') => Command::Horizontal(-1),
        KeyCode::Right | KeyCode::Char('l') => Command::Horizontal(1),
        KeyCode::Tab => Command::NextTab(1),
        KeyCode::BackTab => Command::NextTab(-1),
        KeyCode::Char('[') => Command::NextVariant(-1),
        KeyCode::Char(']') => Command::NextVariant(1),
        KeyCode::Char(digit @ '1'..='9') => {
            Command::Show(*app.tabs().get(digit as usize - '1' as usize)?)
        }
        KeyCode::Char('s') if app.tab == Tab::TradeOffs => Command::Horizontal(1),
        KeyCode::Char(letter) if letter != SIDEWAYS => {
            bindings(app).into_iter().find(|binding| binding.key == letter)?.command
        }
        _ => return None,
    })
}
