//! Where the next byte goes: sections, structures and common variables.

use std::collections::HashMap;
use std::rc::Rc;

use image::{Content, SymbolKind};

use super::Unit;
use super::cursor::Cursor;
use super::position::checked_alignment;
use crate::program::{Base, Binding, Common, Expr, FragmentId, Program, SectionId, Value};
use crate::report::Problem;
use crate::sources::Origin;

#[derive(Clone, Copy)]
pub struct Place {
    pub section: SectionId,
    pub subsection: i64,
    fragment: FragmentId,
    /// The location counter inside a `.struct`, which sets the section aside.
    pub offset: Option<i64>,
}

pub struct Sections {
    by_name: HashMap<Rc<str>, SectionId>,
    /// The fragment that each section and subsection is being filled at.
    ends: HashMap<(usize, i64), FragmentId>,
    text: SectionId,
    pub current: Place,
    previous: Option<Place>,
    pushed: Vec<(Place, Option<Place>)>,
}

impl Sections {
    pub fn new(program: &mut Program) -> Self {
        let text = program.add_section(".text".into(), None);
        let fragment = program.add_fragment(text, 0, 1);
        Self {
            by_name: HashMap::from([(".text".into(), text)]),
            ends: HashMap::from([((text.0, 0), fragment)]),
            text,
            current: Place { section: text, subsection: 0, fragment, offset: None },
            previous: None,
            pushed: Vec::new(),
        }
    }

    /// Where bytes go.
    pub fn fragment(&self) -> Result<FragmentId, Problem> {
        match self.current.offset {
            None => Ok(self.current.fragment),
            Some(_) => Err(Problem::new("a `.struct` or `.offset` cannot hold values or code")
                .help(
                    "reserve room in it with `.skip`, and end it with a section, such as `.text`",
                )),
        }
    }

    fn named(&mut self, name: &str, origin: Origin, program: &mut Program) -> SectionId {
        let entry = self.by_name.entry(name.into());
        *entry.or_insert_with_key(|name| program.add_section(name.clone(), Some(origin)))
    }

    fn go_to(&mut self, section: SectionId, subsection: i64, program: &mut Program) {
        let end = self.ends.entry((section.0, subsection));
        let fragment = *end.or_insert_with(|| program.add_fragment(section, subsection, 1));
        self.current = Place { section, subsection, fragment, offset: None };
    }

    fn return_to(&mut self, place: Place, program: &mut Program) {
        self.go_to(place.section, place.subsection, program);
        self.current.offset = place.offset;
    }

    /// A later subsection's offset is not known yet, so the linker has to do its aligning.
    pub fn start_aligned_fragment(&mut self, alignment: usize, program: &mut Program) {
        let Place { section, subsection, .. } = self.current;
        self.current.fragment = program.add_fragment(section, subsection, alignment);
        self.ends.insert((section.0, subsection), self.current.fragment);
    }
}

impl Unit<'_, '_> {
    pub(super) fn here(&self, ahead: usize) -> Value {
        match self.sections.current.offset {
            Some(number) => Value { base: Base::None, number },
            None => self.build.program.end_of(self.sections.current.fragment, ahead),
        }
    }

    pub(super) fn end_piece(&mut self, content: Content) {
        self.build.program.end_piece(self.sections.current.fragment, content, Some(self.origin));
    }

    pub(super) fn is_in_debug_section(&self) -> bool {
        self.build.program.sections[self.sections.current.section.0].name.starts_with(".debug")
    }

    fn switch_to(&mut self, section: SectionId, subsection: i64) {
        self.sections.previous = Some(self.sections.current);
        self.sections.go_to(section, subsection, &mut self.build.program);
    }

    /// `.text`, `.data` and `.bss`, or `.subsection` if there is no name.
    pub(super) fn subsection(
        &mut self,
        name: Option<&str>,
        cursor: &mut Cursor,
    ) -> Result<(), Problem> {
        let subsection = if cursor.is_at_end() { 0 } else { self.size(cursor)? as i64 };
        let section = match name {
            Some(name) => self.sections.named(name, self.origin, &mut self.build.program),
            None => self.sections.current.section,
        };
        self.switch_to(section, subsection);
        Ok(())
    }

    pub(super) fn section(&mut self, cursor: &mut Cursor, push: bool) -> Result<(), Problem> {
        let name = if cursor.rest().starts_with('"') {
            cursor.quoted()?
        } else {
            cursor.take_while(|character| !matches!(character, ',' | ' '))
        };
        if name.is_empty() {
            return Err(cursor.expected("a section's name"));
        }
        let (mut subsection, mut has_more) = (0, cursor.eat(","));
        if push && has_more && !cursor.rest().starts_with('"') {
            subsection = self.size(cursor)? as i64;
            has_more = cursor.eat(",");
        }
        let flags = if has_more { cursor.quoted()? } else { "" };
        if let Some(flag) = flags.chars().find(|&flag| !"awxMS".contains(flag)) {
            return Err(Problem::new(format!("the section flag `{flag}` is not supported")));
        }
        // The type and the entry size change nothing: the name decides where a section goes.
        if cursor.eat(",") {
            cursor.take_rest();
        }
        if push {
            self.sections.pushed.push((self.sections.current, self.sections.previous));
        }
        let id = self.sections.named(name, self.origin, &mut self.build.program);
        let section = &mut self.build.program.sections[id.0];
        section.allocated |= flags.contains('a') || matches!(name, ".init" | ".fini");
        section.mergeable |= flags.contains('M');
        self.switch_to(id, subsection);
        Ok(())
    }

    pub(super) fn pop_section(&mut self) -> Result<(), Problem> {
        let stray = || Problem::new("`.popsection` has no `.pushsection` before it");
        let (place, previous) = self.sections.pushed.pop().ok_or_else(stray)?;
        self.sections.return_to(place, &mut self.build.program);
        self.sections.previous = previous;
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Result<(), Problem> {
        let stray = || Problem::new("`.previous` has no change of section before it");
        let place = self.sections.previous.ok_or_else(stray)?;
        self.sections.previous = Some(self.sections.current);
        self.sections.return_to(place, &mut self.build.program);
        Ok(())
    }

    /// `.struct` and `.offset`: until the next section, labels are numbers and nothing is stored.
    pub(super) fn begin_structure(&mut self, cursor: &mut Cursor) -> Result<(), Problem> {
        let offset = if cursor.is_at_end() { 0 } else { self.constant(cursor)? };
        self.sections.previous = Some(self.sections.current);
        self.sections.current.offset = Some(offset);
        Ok(())
    }

    /// `.comm` and `.lcomm`.
    pub(super) fn common(&mut self, cursor: &mut Cursor, is_local: bool) -> Result<(), Problem> {
        let name = cursor.name()?;
        cursor.eat(",");
        let size = self.size(cursor)?;
        let alignment = match cursor.eat(",") {
            true => Some(checked_alignment(self.constant(cursor)?)?),
            false => None,
        };
        let id = self.symbol(name);
        let symbol = &mut self.build.program.symbols[id];
        if symbol.definition.is_some() {
            return Err(self.already_defined(name));
        }
        if !is_local && symbol.binding != Binding::Local {
            const LARGEST_IMPLIED: usize = 16;
            let alignment = alignment.unwrap_or(size.min(LARGEST_IMPLIED).next_power_of_two());
            symbol.common.get_or_insert(Common { size, alignment, unit: self.sections.text.0 });
            symbol.defined_at = Some(self.origin);
            return Ok(());
        }
        symbol.kind = SymbolKind::Object;
        symbol.size = Some((Expr::constant(size as i64), self.origin));
        // avr-as keeps these after everything else in `.bss`.
        let (program, back) = (&mut self.build.program, self.sections.current);
        let bss = self.sections.named(".bss", self.origin, program);
        self.sections.go_to(bss, 1, program);
        let outcome = self.align_to(alignment.unwrap_or(1), &[0], 0).and_then(|()| {
            self.label(name)?;
            self.emit(&[0], size)
        });
        self.end_piece(Content::Data);
        self.sections.return_to(back, &mut self.build.program);
        outcome
    }
}
