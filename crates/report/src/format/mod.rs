//! The output formats of a [`Table`](crate::Table). In each, a user's text stays text.

mod csv;
pub(crate) mod json;
mod latex;
mod markdown;
mod terminal;

pub use self::csv::csv;
pub use self::latex::latex;
pub use self::markdown::markdown;
pub use self::terminal::terminal;
#[cfg(feature = "avr")]
pub(crate) use self::terminal::{WIDTH as TERMINAL_WIDTH, width as terminal_width};
