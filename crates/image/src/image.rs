//! What is known about a program beyond its bytes.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use isa::{ByteAddress, Reg};

use crate::demangle::{Demangled, demangle, search_key};
use crate::flash::Flash;

/// Far more than any AVR has room for. The rest stay mangled.
const MAX_DEMANGLED: usize = 1 << 16;

/// A program's flash contents and all that its file says about them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Image {
    /// What would be flashed.
    pub flash: Flash,
    /// What would be programmed into EEPROM.
    pub eeprom: Flash,
    /// Labels and constants, in order of definition.
    pub symbols: Vec<Symbol>,
    /// What each part of flash holds, sorted and disjoint. A bare HEX file has none.
    pub spans: Vec<Span>,
    /// The pieces that the linker placed, in order of space and address.
    pub sections: Vec<Section>,
    /// The files that the program was built from, included ones too.
    pub sources: Vec<SourceFile>,
    /// The SRAM that static variables take, sorted and disjoint. Gaps are alignment.
    pub static_data: Vec<Range<u16>>,
    /// The initial values of its variables, if it has any.
    pub data_initialiser: Option<DataInitialiser>,
    /// The names that the source gives to registers.
    pub register_names: Vec<(String, Reg)>,
    /// Whether its source is AVRASM2, where names ignore letter case and flash counts words.
    pub is_avrasm2: bool,
    /// Whether it came linked, so that `spans` are inferred: their code may hold tables too.
    pub is_inferred: bool,
    /// Why a file that could have source lines has none, and how to get them.
    pub why_no_lines: Option<&'static str>,
}

impl Image {
    /// An image that is only bytes.
    pub fn new(flash: Flash) -> Self {
        Self { flash, ..Self::default() }
    }

    /// The symbol called `name`; a global one wins over local ones. If none is called that, it is
    /// the only one of its [overloads](Self::overloads).
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        let is_called =
            |own: &str| own == name || self.is_avrasm2 && own.eq_ignore_ascii_case(name);
        self.symbols
            .iter()
            .filter(|symbol| is_called(&symbol.name))
            .min_by_key(|symbol| !symbol.global)
            .or_else(|| <[_; 1]>::try_from(self.overloads(name)).ok().map(|[only]| only))
    }

    /// The sections that are [mapped](Section::mapped_at) into the data space.
    pub fn mapped_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.mapped_at.is_some())
    }

    /// The span that holds `address`.
    pub fn span_at(&self, address: ByteAddress) -> Option<&Span> {
        let index = self.spans.partition_point(|span| span.range.end <= address);
        self.spans.get(index).filter(|span| span.range.contains(&address))
    }

    /// `file:line` for the source of the byte at `address`.
    pub fn source_position(&self, address: ByteAddress) -> Option<String> {
        let line = self.span_at(address)?.line?;
        Some(format!("{}:{}", self.sources.get(line.file)?.path.display(), line.number))
    }

    /// `symbol` or `symbol+offset`, from the nearest flash label at or before `address`.
    pub fn symbolic_address(&self, address: ByteAddress) -> Option<String> {
        let symbol = self
            .symbols
            .iter()
            .filter(|symbol| symbol.space == Space::Flash && symbol.value <= address.0)
            .max_by_key(|symbol| (symbol.value, symbol.global))?;
        Some(match address.0 - symbol.value {
            0 => symbol.display_name().to_owned(),
            offset => format!("{}+{offset}", symbol.display_name()),
        })
    }

    /// Works out the source's names of its C++ and Rust symbols. [`Symbol::name`] stays mangled.
    pub fn demangle(&mut self) {
        let is_mangled = |name: &str| name.starts_with("_Z") || name.starts_with("_R");
        let mangled = self.symbols.iter_mut().filter(|symbol| is_mangled(&symbol.name));
        let mut has_any = false;
        for symbol in mangled.take(MAX_DEMANGLED) {
            symbol.demangled = demangle(&symbol.name).map(Box::new);
            has_any = true;
        }
        if !has_any {
            return;
        }
        // A path has an address while all that bear it agree.
        let mut addresses = HashMap::new();
        for symbol in &self.symbols {
            let address = Some((symbol.space as u8, symbol.value));
            let known = addresses.entry(symbol.display_name().to_owned()).or_insert(address);
            *known = known.filter(|_| *known == address);
        }
        for name in self.symbols.iter_mut().filter_map(|symbol| symbol.demangled.as_mut()) {
            name.is_overloaded = addresses[&name.path].is_none();
        }
    }

    /// The C++ and Rust symbols that `name` could mean, one for each address. It is a path, with
    /// or without parameters or a hash, and its spaces do not matter.
    pub fn overloads(&self, name: &str) -> Vec<&Symbol> {
        let wanted = search_key(name);
        let mut found: Vec<&Symbol> = self
            .symbols
            .iter()
            .filter(|it| it.demangled.as_ref().is_some_and(|own| own.matches(&wanted)))
            .collect();
        found.sort_by_key(|symbol| (symbol.space as u8, symbol.value));
        found.dedup_by_key(|symbol| (symbol.space, symbol.value));
        found
    }
}

/// A name for an address or a number.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// The name as the assembler and the linker spell it, which is mangled for C++ and Rust.
    pub name: String,
    /// What `value` is an address in.
    pub space: Space,
    /// A byte address from the start of its space, or the constant's low 32 bits.
    pub value: u32,
    /// Its size in bytes, where the source states one.
    pub size: Option<u32>,
    /// Its type, where the source states one.
    pub kind: SymbolKind,
    /// Whether other source files can see it.
    pub global: bool,
    /// The data address that code has for it, if it is in a [mapped section](Section::mapped_at).
    pub mapped_at: Option<u16>,
    pub(crate) demangled: Option<Box<Demangled>>,
}

impl Symbol {
    /// A local symbol with no stated size or type.
    pub fn new(name: impl Into<String>, space: Space, value: u32) -> Self {
        let (name, kind) = (name.into(), SymbolKind::Unstated);
        Self {
            name,
            space,
            value,
            size: None,
            kind,
            global: false,
            mapped_at: None,
            demangled: None,
        }
    }

    /// The name to show. After [`Image::demangle`] that of a C++ or Rust symbol is its path, such
    /// as `Box::mix`, with its parameters or hash if other symbols have that path.
    pub fn display_name(&self) -> &str {
        match &self.demangled {
            Some(name) if name.is_overloaded => &name.full,
            Some(name) => &name.path,
            None => &self.name,
        }
    }
}

/// The memory that a symbol points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// Program memory.
    Flash,
    /// Registers, I/O and SRAM.
    Data,
    /// EEPROM.
    Eeprom,
    /// None: the symbol is a number.
    Constant,
}

/// What `.type` says of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolKind {
    /// The start of a routine.
    Function,
    /// The start of a table or variable.
    Object,
    /// Nothing was said.
    Unstated,
}

/// The part of flash that one statement filled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// Its addresses.
    pub range: Range<ByteAddress>,
    /// What it holds.
    pub content: Content,
    /// The line where the statement is written: inside the macro, if a macro made it.
    pub line: Option<SourceLine>,
    /// The line that called the outermost macro, if a macro made it.
    pub macro_call: Option<SourceLine>,
}

impl Span {
    /// A span with no source line.
    pub fn new(range: Range<ByteAddress>, content: Content) -> Self {
        Self { range, content, line: None, macro_call: None }
    }
}

/// What a part of flash holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// Instructions.
    Code,
    /// Constants, or the initial values of variables.
    Data,
    /// Filler, from alignment or `.org`.
    Padding,
}

/// A piece of a program that a linker moves as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// Its name, such as `.text.encrypt`.
    pub name: String,
    /// The memory that it is in.
    pub space: Space,
    /// Its addresses there.
    pub range: Range<u32>,
    /// Its start is a multiple of this.
    pub alignment: u32,
    /// The data address of its start, if it stays in flash and is linked for `ld` to read there.
    pub mapped_at: Option<u16>,
}

impl Section {
    /// The section called `name`.
    pub fn new(name: impl Into<String>, space: Space, range: Range<u32>, alignment: u32) -> Self {
        Self { name: name.into(), space, range, alignment, mapped_at: None }
    }
}

/// A line of one of an image's sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    /// An index into [`Image::sources`].
    pub file: usize,
    /// The line's number, from 1.
    pub number: u32,
}

/// A source file of an image.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFile {
    /// Where it was read from.
    pub path: PathBuf,
    /// Its text, as [`text::decode`](crate::text::decode) gives it.
    pub text: String,
}

impl SourceFile {
    /// The file at `path`, which holds `text`.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: crate::with_slashes(path.into()), text: text.into() }
    }
}

/// The copy from flash to SRAM that start-up code would make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataInitialiser {
    /// Where the initial values are in flash.
    pub from: ByteAddress,
    /// The variables' addresses in SRAM.
    pub to: Range<u16>,
}
