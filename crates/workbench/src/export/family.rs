//! The groups of chips that a library is checked for, and that a preprocessor can tell apart.

use isa::{Core, Device};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Classic,
    /// AVRxt with all of its flash in the data space.
    SmallAvrxt,
    /// XMEGA and the larger AVRxt, which share their values of `__AVR_ARCH__`.
    Xmega,
}

impl Family {
    pub const ALL: [Self; 3] = [Self::Classic, Self::SmallAvrxt, Self::Xmega];

    pub fn of(device: &Device) -> Self {
        match (device.core, device.architecture) {
            (Core::Avre, _) => Self::Classic,
            (_, 103) => Self::SmallAvrxt,
            _ => Self::Xmega,
        }
    }

    /// Devices with room to spare, that between them have each length of return address and each
    /// place for flash in the data space.
    pub fn samples(self) -> impl Iterator<Item = &'static Device> {
        let names = match self {
            Self::Classic => ["atmega128", "atmega2560"],
            Self::SmallAvrxt => ["atmega4809", "attiny3217"],
            Self::Xmega => ["atxmega128d4", "avr128db48"],
        };
        names.into_iter().flat_map(Device::named)
    }

    /// Holds in a build for any of `families`, which are in order and not all of them.
    pub fn condition(families: &[Self]) -> &'static str {
        match families {
            [Self::Classic] => "__AVR_ARCH__ < 100",
            [Self::SmallAvrxt] => "__AVR_ARCH__ == 103",
            [Self::Xmega] => "__AVR_ARCH__ >= 100 && __AVR_ARCH__ != 103",
            [Self::Classic, Self::SmallAvrxt] => "__AVR_ARCH__ < 100 || __AVR_ARCH__ == 103",
            [Self::Classic, Self::Xmega] => "__AVR_ARCH__ != 103",
            _ => "__AVR_ARCH__ >= 100",
        }
    }

    /// The same in words.
    pub fn title(families: &[Self]) -> String {
        let title = |family: &Self| match family {
            Self::Classic => "the classic core",
            Self::SmallAvrxt => "AVRxt of up to 48 KB",
            Self::Xmega => "XMEGA or AVRxt of over 48 KB",
        };
        match families {
            [Self::SmallAvrxt, Self::Xmega] => "XMEGA, tinyAVR 0/1/2, megaAVR 0 or AVR Dx".into(),
            _ => Vec::from_iter(families.iter().map(title)).join(" or "),
        }
    }
}

/// Each different value, with the families that have it.
pub(super) fn grouped<T: PartialEq>(
    values: impl IntoIterator<Item = (Family, T)>,
) -> Vec<(Vec<Family>, T)> {
    let mut groups: Vec<(Vec<Family>, T)> = Vec::new();
    for (family, value) in values {
        match groups.iter_mut().find(|group| group.1 == value) {
            Some(group) => group.0.push(family),
            None => groups.push((vec![family], value)),
        }
    }
    groups
}

/// Source that gives each family its own text.
pub(super) fn chosen<'a>(texts: impl IntoIterator<Item = (Family, &'a str)>) -> String {
    let groups = grouped(texts);
    if let [(_, only)] = groups[..] {
        return only.into();
    }
    let branch = |(index, (families, text)): (usize, &(Vec<Family>, &str))| {
        let directive = if index == 0 { "if" } else { "elif" };
        format!("#{directive} {}\n{text}", Family::condition(families))
    };
    groups.iter().enumerate().map(branch).collect::<String>() + "#endif\n"
}

/// The devices that run whatever `own` does, if it fits: they differ only in their sizes.
pub(super) fn like(own: &'static Device) -> impl Iterator<Item = &'static Device> {
    Device::catalog().filter(move |it| {
        (it.core, it.mapped_flash) == (own.core, own.mapped_flash)
            && it.whole_mapped_flash() == own.whole_mapped_flash()
            && own.features.iter().all(|&feature| it.has(feature))
    })
}

/// Devices of the same core with more flash, one of each size, from the smallest.
pub(crate) fn larger_than(own: &'static Device) -> Vec<&'static Device> {
    let mut larger: Vec<_> =
        if own.core == Core::Avre { Device::all().iter().collect() } else { like(own).collect() };
    larger.retain(|it| it.flash_bytes > own.flash_bytes);
    if own.core != Core::Avre {
        larger.sort_by_key(|it| (it.flash_bytes, u16::MAX - it.sram_bytes()));
        larger.dedup_by_key(|it| it.flash_bytes);
    }
    larger
}

/// A device like `own` with room to spare, and return addresses that are no longer.
pub(crate) fn roomy(own: &'static Device) -> &'static Device {
    let found = match own.core {
        Core::Avre => Device::all().iter().rfind(|it| it.return_address_bytes() == 2),
        _ => (larger_than(own).into_iter())
            .rfind(|it| it.return_address_bytes() == own.return_address_bytes()),
    };
    found.unwrap_or(own)
}
