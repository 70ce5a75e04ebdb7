//! From names to addresses in a loaded program, and back.

use image::{Image, Space};
use isa::ByteAddress;

use super::Loaded;
use crate::address;

/// The indices of an image's flash labels, by address. The last at an address names it.
pub(super) fn label_order(image: &Image) -> Vec<usize> {
    let symbols = &image.symbols;
    let mut order: Vec<usize> =
        (0..symbols.len()).filter(|&index| symbols[index].space == Space::Flash).collect();
    order.sort_by_key(|&index| (symbols[index].value, symbols[index].global));
    order
}

impl Loaded {
    /// As [`address::instruction`], with advice on what a compiler may have left out.
    pub fn instruction(&self, text: &str) -> Result<ByteAddress, String> {
        address::instruction(text, &self.image, self.device())
            .map_err(|cause| self.advise(text, cause))
    }

    /// As [`address::last_instruction`], with that advice.
    pub fn last_instruction(&self, text: &str) -> Result<ByteAddress, String> {
        address::last_instruction(text, &self.image, self.device())
            .map_err(|cause| self.advise(text, cause))
    }

    fn advise(&self, text: &str, cause: String) -> String {
        let name = text.split(['+', '-']).next().unwrap_or_default().trim();
        let is_missing = self.image.is_inferred
            && !self.image.symbols.is_empty()
            && name.starts_with(|first: char| !first.is_ascii_digit())
            && self.image.symbol(name).is_none();
        let is_mangled = |own: &str| own.starts_with(&format!("_Z{}{name}", name.len()));
        let advice = if text.contains(':') {
            self.image.why_no_lines
        } else if !is_missing {
            None
        } else if self.image.symbols.iter().any(|symbol| is_mangled(&symbol.name)) {
            Some("C++ has changed its name; declare it extern \"C\"")
        } else {
            Some(
                "if it was inlined or dropped, give it __attribute__((used, noinline, noclone)) and call it from main",
            )
        };
        advice.map_or(cause.clone(), |advice| format!("{cause}\n  help: {advice}"))
    }

    /// As [`Image::symbolic_address`], by a search that suits a whole listing.
    pub(crate) fn symbolic_address(&self, address: ByteAddress) -> Option<String> {
        let label = |index: usize| self.image.symbols.get(index);
        let is_before = |&index: &usize| label(index).is_some_and(|it| it.value <= address.0);
        let symbol = label(*self.labels[..self.labels.partition_point(is_before)].last()?)?;
        Some(match address.0.checked_sub(symbol.value)? {
            0 => symbol.name.clone(),
            offset => format!("{}+{offset}", symbol.name),
        })
    }
}
