//! Callgrind's format, which KCachegrind and `callgrind_annotate` read.

use std::fmt::Write;

use isa::ByteAddress;
use workbench::Profile;

use crate::Cell;

/// Cycles by function, instruction and source line, with the calls between functions.
pub fn callgrind(profile: &Profile) -> String {
    // A name that starts with `(` would be read as a reference to an earlier one.
    let name = |text: &str| Cell::from(text).to_string().trim_start_matches('(').to_owned();
    let place = |address: ByteAddress| {
        let source = profile.at(address).and_then(|cost| cost.source.as_deref()?.rsplit_once(':'));
        source.map_or(("???".to_owned(), "0"), |(file, line)| (name(file), line))
    };
    let mut text = format!(
        "# callgrind format\nversion: 1\ncreator: present-bench {}\ncmd: {} {}\npositions: instr line\nevents: Cycles\nsummary: {}\n",
        crate::VERSION,
        name(&profile.variant),
        profile.routine.name(),
        profile.cycles
    );
    for function in &profile.functions {
        let (mut file, _) = place(function.address);
        _ = writeln!(text, "\nfl={file}\nfn={}", name(&function.name));
        let mut position = |text: &mut String, address| {
            let (own_file, line) = place(address);
            if own_file != file {
                _ = writeln!(text, "fi={own_file}");
                file = own_file;
            }
            format!("{address} {line}")
        };
        for (&address, cycles) in &function.by_address {
            let position = position(&mut text, address);
            _ = writeln!(text, "{position} {cycles}");
        }
        for call in profile.calls.iter().filter(|call| call.caller == function.name) {
            let Some(callee) = profile.functions.iter().find(|callee| callee.name == call.callee)
            else {
                continue;
            };
            let (position, (file, line)) =
                (position(&mut text, call.address), place(callee.address));
            _ = writeln!(
                text,
                "cfi={file}\ncfn={}\ncalls={} {} {line}",
                name(&callee.name),
                call.count,
                callee.address
            );
            _ = writeln!(text, "{position} {}", call.cycles);
        }
    }
    text
}
