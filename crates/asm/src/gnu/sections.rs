//! Where the next byte goes: sections, alignment, `.org` and common variables.

use std::collections::HashMap;
use std::rc::Rc;

use image::{Content, SymbolKind};

use super::Unit;
use super::cursor::Cursor;
use crate::limits;
use crate::program::{Base, Binding, Common, Expr, FragmentId, Program, SectionId, Value};
use crate::report::Problem;
use crate::sources::Origin;

#[derive(Clone, Copy)]
struct Place {
    section: SectionId,
    subsection: i64,
    fragment: FragmentId,
}

pub struct Sections {
    by_name: HashMap<Rc<str>, SectionId>,
    /// The fragment that each section and subsection is being filled at.
    ends: HashMap<(usize, i64), FragmentId>,
    text: SectionId,
    current: Place,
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
            current: Place { section: text, subsection: 0, fragment },
            previous: None,
            pushed: Vec::new(),
        }
    }

    pub fn fragment(&self) -> FragmentId {
        self.current.fragment
    }

    fn named(&mut self, name: &str, origin: Origin, program: &mut Program) -> SectionId {
        let entry = self.by_name.entry(name.into());
        *entry.or_insert_with_key(|name| program.add_section(name.clone(), Some(origin)))
    }

    fn go_to(&mut self, section: SectionId, subsection: i64, program: &mut Program) {
        let end = self.ends.entry((section.0, subsection));
        let fragment = *end.or_insert_with(|| program.add_fragment(section, subsection, 1));
        self.current = Place { section, subsection, fragment };
    }

    fn return_to(&mut self, place: Place, program: &mut Program) {
        self.go_to(place.section, place.subsection, program);
    }

    /// A later subsection's offset is not known yet, so the linker has to do its aligning.
    fn start_aligned_fragment(&mut self, alignment: usize, program: &mut Program) {
        let Place { section, subsection, .. } = self.current;
        self.current.fragment = program.add_fragment(section, subsection, alignment);
        self.ends.insert((section.0, subsection), self.current.fragment);
    }
}

impl Unit<'_, '_> {
    pub(super) fn here(&self, ahead: usize) -> Value {
        self.build.program.end_of(self.sections.fragment(), ahead)
    }

    pub(super) fn end_piece(&mut self, content: Content) {
        self.build.program.end_piece(self.sections.fragment(), content, Some(self.origin));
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
        self.switch_to(place.section, place.subsection);
        Ok(())
    }

    /// `.balign`, or `.p2align` and `.align`, which give a power of two.
    pub(super) fn align(&mut self, cursor: &mut Cursor, is_power: bool) -> Result<(), Problem> {
        let given = if cursor.is_at_end() { 0 } else { self.constant(cursor)? };
        let power = || 1_i64.checked_shl(given.try_into().ok()?);
        let alignment = checked_alignment(if is_power { power().unwrap_or(-1) } else { given })
            .map_err(|problem| match is_power {
                true => problem.help("this directive takes the exponent; `.balign` takes bytes"),
                false => problem,
            })?;
        let fill = self.fill_byte(cursor)?;
        let most = if cursor.eat(",") { self.size(cursor)? } else { 0 };
        self.align_to(alignment, fill, most)
    }

    /// Pads, unless that takes more than `most` bytes and `most` is not 0.
    fn align_to(&mut self, alignment: usize, fill: u8, most: usize) -> Result<(), Problem> {
        let Place { section, subsection, fragment } = self.sections.current;
        let program = &mut self.build.program;
        if subsection != 0 {
            if fill != 0 || most != 0 {
                return Err(Problem::new(
                    "in a subsection, alignment cannot have a fill or a limit",
                ));
            }
            if alignment > 1 {
                self.sections.start_aligned_fragment(alignment, program);
            }
            return Ok(());
        }
        let section = &mut program.sections[section.0];
        section.alignment = section.alignment.max(alignment);
        let size = program.size_of(fragment);
        let gap = size.next_multiple_of(alignment) - size;
        if most == 0 || gap <= most {
            program.fill(fragment, &[fill], gap)?;
            self.end_piece(Content::Padding);
        }
        Ok(())
    }

    pub(super) fn org(&mut self, cursor: &mut Cursor) -> Result<(), Problem> {
        let target = self.expression(cursor)?;
        let fill = self.fill_byte(cursor)?;
        self.move_to(&target, fill)
    }

    pub(super) fn move_to(&mut self, target: &Expr, fill: u8) -> Result<(), Problem> {
        let (here, program) = (self.here(0), &mut self.build.program);
        let target = program.symbols.evaluate(target).map_err(|it| program.symbols.explain(it))?;
        let is_from_start = target.base == Base::None && self.sections.current.subsection == 0;
        if !is_from_start && target.base != here.base {
            return Err(Problem::new("`.org` needs a place in the present section and subsection"));
        }
        if target.number < here.number {
            let (from, to) = (here.number, target.number);
            return Err(Problem::new(format!("`.org` cannot move back, from {from} to {to}"))
                .help("it counts bytes from the start of this file's part of the section"));
        }
        let gap = usize::try_from(target.number - here.number).unwrap_or(usize::MAX);
        program.fill(self.sections.fragment(), &[fill], gap)?;
        self.end_piece(Content::Padding);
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
        let outcome = self.align_to(alignment.unwrap_or(1), 0, 0).and_then(|()| {
            self.label(name)?;
            self.build.program.fill(self.sections.fragment(), &[0], size)
        });
        self.end_piece(Content::Data);
        self.sections.return_to(back, &mut self.build.program);
        outcome
    }
}

fn checked_alignment(bytes: i64) -> Result<usize, Problem> {
    let most = limits::OUTPUT_BYTES;
    let alignment = usize::try_from(bytes).map(|bytes| bytes.max(1)).ok();
    alignment.filter(|&bytes| bytes.is_power_of_two() && bytes <= most).ok_or_else(|| {
        Problem::new(format!("an alignment must be a power of two, up to {} MiB", most >> 20))
    })
}
