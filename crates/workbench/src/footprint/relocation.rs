//! A linker keeps whole sections, and the padding that it adds depends on what it has put in front.

use image::{Content, Image, Section, Space};
use isa::ByteAddress;

use super::flash::Role;
use crate::footprint::FlashUse;

/// `flash`, with all of the sections in use, and the most padding that they can get.
pub(super) fn worst_case(image: &Image, roles: &[Role], mut flash: FlashUse) -> FlashUse {
    let is_counted = |address: u32| roles[address as usize].is_counted();
    let is_linked =
        |section: &&Section| section.space == Space::Flash && section.range.clone().any(is_counted);
    let sections: Vec<&Section> = image.sections.iter().filter(is_linked).collect();

    let is_filler = |&address: &u32| {
        let span = image.span_at(ByteAddress(address));
        span.is_some_and(|span| span.content == Content::Padding) && !is_counted(address)
    };
    let inside =
        sections.iter().flat_map(|section| section.range.clone()).filter(is_filler).count();

    let is_code = |section: &Section| section.name.starts_with(".text");
    for section in &sections {
        let unused = section.range.clone().filter(|at| !is_counted(*at) && !is_filler(at));
        let bytes = unused.count() as u32;
        *if is_code(section) { &mut flash.code } else { &mut flash.tables } += bytes;
        flash.unreached = flash.unreached.saturating_sub(bytes);
    }
    // Tables follow other files' tables, and code their code, so each can start anywhere.
    let between = sections.chunk_by(|a, b| is_code(a) == is_code(b)).map(|group| {
        let period = group.iter().map(|section| section.alignment).max().unwrap_or(1);
        let starts = (0..period).step_by(if is_code(group[0]) { 2 } else { 1 });
        starts.map(|start| padding_from(start, group)).max().unwrap_or(0)
    });
    flash.padding = inside as u32 + between.sum::<u32>();
    flash.total = flash.code + flash.tables + flash.padding;
    flash
}

fn padding_from(start: u32, sections: &[&Section]) -> u32 {
    let size = |section: &&Section| section.range.len() as u32;
    let end = sections.iter().fold(start, |address, section| {
        address.next_multiple_of(section.alignment) + size(section)
    });
    end - start - sections.iter().map(size).sum::<u32>()
}
