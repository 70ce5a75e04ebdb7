//! Flash as code, tables, padding and what is never reached.

use image::{Content, Image, Space};
use isa::ByteAddress;

use super::{Usage, Users, reach, user};
use crate::FlashUse;
use crate::bench::Bench;
use crate::config::Phase;

/// What a byte of flash is to the measured routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Code(Users),
    Table(Users),
    Padding,
    Unreached,
    /// Unprogrammed, and not between parts of the program.
    Empty,
}

impl Role {
    pub fn is_counted(&self) -> bool {
        matches!(self, Self::Code(_) | Self::Table(_))
    }
}

pub(super) fn account(image: &Image, roles: &[Role]) -> FlashUse {
    let mut flash =
        FlashUse { padding: padding_without_the_rest(image, roles), ..FlashUse::default() };
    for &role in roles {
        match role {
            Role::Code(_) => flash.code += 1,
            Role::Table(_) => flash.tables += 1,

            Role::Unreached => flash.unreached += 1,
            Role::Padding | Role::Empty => {}
        }
        if let Role::Code(users) | Role::Table(users) = role {
            flash.setup += u32::from(users == user(Phase::Setup));
            flash.transpose += u32::from(users == user(Phase::Transpose));
        }
    }
    flash.total = flash.code + flash.tables + flash.padding;
    flash
}

/// The padding that the counted bytes would need by themselves: unreached ones may fill a gap.
fn padding_without_the_rest(image: &Image, roles: &[Role]) -> u32 {
    let (mut address, mut total) = (0, 0);
    // How far the next byte would move down, and how much of that is in front of the program.
    let (mut freed, mut leading) = (0, None);
    for run in roles.chunk_by(|a, b| a == b) {
        let length = run.len() as u32;
        address += length;
        match run[0] {
            Role::Padding => {
                let sections =
                    image.sections.iter().filter(|section| section.space == Space::Flash);
                let around = sections.filter(|section| {
                    section.range.contains(&address) || section.range.contains(&(address - 1))
                });
                let alignment = around
                    .map(|section| section.alignment)
                    .max()
                    .unwrap_or(1)
                    .min(1 << address.trailing_zeros());
                // A gap that no alignment explains leads to a fixed address.
                let needed = if length < alignment {
                    (length + freed) % alignment
                } else {
                    length + freed.saturating_sub(leading.unwrap_or(0))
                };
                (total, freed) = (total + needed, (freed + length).saturating_sub(needed));
            }
            role if role.is_counted() => _ = leading.get_or_insert(freed),
            _ => freed += length,
        }
    }
    total
}

pub(super) fn roles(bench: &Bench, usage: &Usage) -> Vec<Role> {
    let image = &bench.loaded.image;
    let is_bare = image.spans.is_empty();
    let code = reach::code_users(bench, usage);
    let role_alone = |(index, &users): (usize, &Users)| {
        let address = ByteAddress(index as u32);
        match (image.flash.byte(address), image.span_at(address).map(|span| span.content)) {
            _ if users != 0 => Role::Code(users),
            (_, Some(Content::Data)) | (Some(_), None) => Role::Table(usage.flash_read[index]),
            (_, Some(Content::Code)) => Role::Unreached,
            (None, _) if address >= image.flash.end() => Role::Empty,
            _ => Role::Padding,
        }
    };
    let mut roles: Vec<Role> = code.iter().enumerate().map(role_alone).collect();
    // Whatever is read as data is a table, however it was written.
    for (role, &readers) in roles.iter_mut().zip(&usage.flash_read) {
        if readers != 0 && matches!(role, Role::Unreached | Role::Padding) {
            *role = Role::Table(readers);
        }
    }
    mark_given_tables(bench, &mut roles);
    join_tables(bench, &mut roles, is_bare);
    drop_idle_padding(&mut roles, |index| image.flash.byte(ByteAddress(index as u32)).is_some());
    roles
}

/// The harness reads `.data`'s initial values, and writes contexts into flash, on routines' behalf.
fn mark_given_tables(bench: &Bench, roles: &mut [Role]) {
    let initial_values = bench
        .loaded
        .image
        .data_initialiser
        .iter()
        .map(|data| (data.from, data.to.len(), Phase::Encrypt));
    let context_bytes = bench.variant.context_bytes.unwrap_or(0);
    let contexts = bench
        .plan
        .calls()
        .filter_map(|call| Some((call.flash_context?, context_bytes, call.phase)));
    for (start, length, phase) in initial_values.chain(contexts) {
        roles
            .iter_mut()
            .skip(start.index())
            .take(length)
            .for_each(|role| *role = Role::Table(user(phase)));
    }
}

/// A table runs from one label to the next. Whoever reads any of it uses all of it.
fn join_tables(bench: &Bench, roles: &mut [Role], keep_unread: bool) {
    let mut starts_table = vec![false; roles.len() + 1];
    let labels = || bench.loaded.image.symbols.iter().filter(|symbol| symbol.space == Space::Flash);
    for symbol in labels() {
        starts_table[(symbol.value as usize).min(roles.len())] = true;
    }
    // Labels inside an object of a stated size are only names for its parts.
    for symbol in labels() {
        let inside = starts_table
            .iter_mut()
            .skip(symbol.value as usize)
            .take(symbol.size.unwrap_or(0) as usize)
            .skip(1);
        inside
            .filter(|_| symbol.kind != image::SymbolKind::Function)
            .for_each(|start| *start = false);
    }
    let readers = |role: &Role| if let Role::Table(users) = *role { Some(users) } else { None };
    let mut start = 0;
    while start < roles.len() {
        let continues = |&index: &usize| {
            readers(&roles[index]).is_some() && (index == start || !starts_table[index])
        };
        let length = (start..roles.len()).take_while(continues).count();
        let table = &mut roles[start..start + length];
        let users = table.iter().filter_map(readers).fold(0, |all, users| all | users);
        table.fill(if users != 0 || keep_unread { Role::Table(users) } else { Role::Unreached });
        start += length.max(1);
    }
}

/// Padding counts when it lies between counted bytes and serves the ones after it.
///
/// Before the first of them it only says where the program starts.
fn drop_idle_padding(roles: &mut [Role], is_programmed: impl Fn(usize) -> bool) {
    let first = roles.iter().position(Role::is_counted).unwrap_or(roles.len());
    let mut serves_counted = false;
    for (index, role) in roles.iter_mut().enumerate().rev() {
        match *role {
            Role::Padding if serves_counted && index > first => {}
            Role::Padding => {
                *role = if is_programmed(index) { Role::Unreached } else { Role::Empty }
            }
            other => serves_counted = other.is_counted(),
        }
    }
}
