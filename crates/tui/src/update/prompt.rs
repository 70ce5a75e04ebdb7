//! Lines of typed text.

use workbench::Error;
use workbench::program::address;

use super::cycled;
use crate::command::Command;
use crate::state::{App, Prompt, Question};

/// Why an answer was not taken.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("the debugger is busy")]
    Busy,
    #[error("write a place, `=` and a value")]
    NoValue,
    #[error(transparent)]
    Unreadable(#[from] address::Error),
    #[error(transparent)]
    Unusable(#[from] Error),
}

impl App {
    pub(super) fn ask(&mut self, question: Question) {
        let limit = |limit: Option<u64>| limit.map(|bytes| bytes.to_string()).unwrap_or_default();
        let text = match (question, self.current_debugging().map(|debugging| &debugging.debugger)) {
            (Question::Search, _) => self.filters.search.clone(),
            (Question::MaxFlash, _) => limit(self.filters.max_flash),
            (Question::MaxSram, _) => limit(self.filters.max_sram),
            (Question::Traces, _) => self.leakage.settings.traces.to_string(),
            (_, None) => return,
            (Question::Key, Some(debugger)) => hex::encode(debugger.key()),
            (Question::Block, Some(debugger)) => hex::encode(debugger.input()),
            (Question::Input(index), Some(debugger)) => {
                let Some((_, value)) = debugger.inputs().into_iter().nth(index) else { return };
                value
            }
            (Question::Edit | Question::Watch | Question::Address, Some(_)) => String::new(),
        };
        self.prompt = Some(Prompt { question, text, error: None });
    }

    pub(super) fn ask_for_value_of(&mut self, place: &str) {
        self.ask(Question::Edit);
        self.prompt.iter_mut().for_each(|prompt| prompt.text = format!("{place} = "));
    }

    pub(super) fn edit_prompt(&mut self, command: Command) {
        let Some(mut prompt) = self.prompt.take() else { return };
        prompt.error = None;
        let mut stays_open = true;
        match command {
            Command::Type(text) => prompt.text += &text,
            Command::Erase => _ = prompt.text.pop(),
            Command::EraseAll => prompt.text.clear(),
            Command::Escape => (prompt.text, stays_open) = (String::new(), false),
            Command::NextInput(by) => {
                if let Question::Input(index) = prompt.question {
                    match self.answer(prompt.question, prompt.text.trim()) {
                        Ok(()) => return self.ask_next_input(index, by),
                        Err(refusal) => prompt.error = Some(refusal.to_string()),
                    }
                }
            }
            Command::Enter => {
                prompt.error =
                    self.answer(prompt.question, prompt.text.trim()).err().map(|it| it.to_string());
                stays_open = prompt.error.is_some();
            }
            _ => {}
        }
        if prompt.question == Question::Search {
            self.filters.search = prompt.text.trim().to_owned();
        }
        self.prompt = stays_open.then_some(prompt);
    }

    fn ask_next_input(&mut self, index: usize, by: isize) {
        let count = self.current_debugging().map_or(0, |it| it.debugger.inputs().len());
        self.ask(Question::Input(cycled(&Vec::from_iter(0..count), index, by)));
    }

    fn answer(&mut self, question: Question, text: &str) -> Result<(), Refusal> {
        let limit = || (!text.is_empty()).then(|| address::number(text)).transpose();
        match question {
            Question::Search => {}
            Question::MaxFlash => self.filters.max_flash = limit()?,
            Question::MaxSram => self.filters.max_sram = limit()?,
            Question::Traces => {
                let mut settings = self.leakage.settings.clone();
                settings.traces = address::number(text)?;
                settings.validate()?;
                (self.leakage.settings, self.source_cursor) = (settings, None);
            }
            _ => self.answer_for_debugger(question, text)?,
        }
        Ok(())
    }

    fn answer_for_debugger(&mut self, question: Question, text: &str) -> Result<(), Refusal> {
        let it = self.idle_debugging().ok_or(Refusal::Busy)?;
        let debugger = &mut it.debugger;
        match question {
            Question::Address => it.first_address = debugger.locate(text, 1)?,
            Question::Watch if text.is_empty() => debugger.watched.clear(),
            Question::Watch => {
                let address = debugger.locate(text, 1)?;
                if !debugger.watched.remove(&address) {
                    debugger.watched.insert(address);
                }
            }
            Question::Edit => {
                let (place, value) = text.rsplit_once('=').ok_or(Refusal::NoValue)?;
                let mut edited = debugger.clone();
                edited.set(place.trim(), value)?;
                it.follow(edited);
            }
            Question::Input(index) => {
                let input = debugger.inputs().into_iter().nth(index);
                if let Some((name, _)) = input.filter(|(_, value)| value != text) {
                    let fresh = debugger.with_named_inputs(&[(name, text.to_owned())])?;
                    it.first_address = fresh.first_data_address();
                    it.restart(fresh);
                    it.has_typed_inputs = true;
                }
            }
            _ => {
                let (typed, key, input) =
                    (address::hex_bytes(text)?, debugger.key().to_vec(), debugger.input().to_vec());
                let fresh = if question == Question::Key {
                    debugger.with_inputs(typed, input)
                } else {
                    debugger.with_inputs(key, typed)
                };
                it.restart(fresh?);
                it.has_typed_inputs = true;
            }
        }
        Ok(())
    }
}
