//! A draft as commented TOML.

use std::path::{Component, Path, PathBuf};

use ciphers::Model;
use image::Space;
use image::text::printable;
use isa::Device;

use super::Request;
use super::draft::{Draft, Routine};
use super::names::{self, MAX_CANDIDATES};
use crate::harness::Kind;
use crate::harness::config::BLANK;
use crate::program::Loaded;

const WIDTH: usize = 96;

const EDITORS: &str = "\
# For help in an editor, run `present-bench schema > config.schema.json` in this folder,
# and make the first line of this file: #:schema ./config.schema.json
";

const PLACES: &str = r#"# A place is registers ("r0..r7"), SRAM ("0x0060", "state") or a buffer behind a pointer ("*X").
# A routine may also have:
#   output = "*Y"                      where the result is, if not in `block`
#   set    = { r16 = 31, Z = "keys" }  constants that it expects
#   until  = "done"                    where it ends, if it does not return
#   call   = "f(block, key)"           a C function, in place of `entry` and the places
"#;

const CALLS: &str = r#"# In a `call`, a name is a pointer to that buffer, `u8 x` to `u64 x` is a value, `len(x)` is x's
# length, and `u8 x = f()` names the result. A list of calls runs in order. Assembly has, instead:
#   entry  = "f"
#   places = { data = "*Z", "len(data)" = "r22..r23", result = "r24..r25" }
"#;

pub(super) fn config(request: &Request, loaded: &Loaded, device: &Device, draft: &Draft) -> String {
    let mut text = format!("# A bench config for present-bench.\n{EDITORS}\n");
    let has_model = Model::named(&draft.cipher).is_some();
    if !has_model && draft.kind != Kind::Function {
        let models = Model::all().iter().filter(|&&model| Kind::of(model) == draft.kind);
        let models: Vec<&str> = models.map(|model| model.name()).collect();
        text += &comment(&format!("All but {} need [[vectors]].", models.join(", ")));
    }
    text += &top(request, device, draft);
    if draft.api.is_none() {
        text += &format!("\n{}", if draft.kind == Kind::Block { PLACES } else { CALLS });
    }
    text.extend(draft.routines.iter().map(routine));
    if !has_model {
        text += &vectors(draft);
    }
    if draft.api.is_some() {
        return text;
    }
    let entries: Vec<String> = names::other_entries(loaded).into_iter().map(|it| it.text).collect();
    let variables: Vec<String> =
        names::symbols(loaded, Space::Data).map(|it| it.display_name().to_owned()).collect();
    text + "\n" + &list("Routines start at", entries.iter()) + &list("Variables", variables.iter())
}

fn vectors(draft: &Draft) -> String {
    let own: Vec<&str> = draft.operands.iter().map(String::as_str).collect();
    let in_memory = "with the lowest address first";
    let (keys, how): (&[&str], _) = match draft.kind {
        Kind::Block => {
            (&["key", "plaintext", "ciphertext"], "with the most significant byte first")
        }
        Kind::Hash => (&["message", "digest"], in_memory),
        Kind::Stream => (&["key", "nonce", "message", "ciphertext"], in_memory),
        Kind::Aead => (&["key", "nonce", "ad", "message", "ciphertext", "tag"], in_memory),
        Kind::Function => (&own, "for a buffer, and as a number with no quotes for a value"),
    };
    let keys = Vec::from_iter(keys.iter().map(|&key| (key, quoted(BLANK))));
    format!("\n# Known answers, in hex {how}. Give several.\n[[vectors]]\n{}", aligned(&keys))
}

fn top(request: &Request, device: &Device, draft: &Draft) -> String {
    let folder = request.config.parent().unwrap_or(Path::new(""));
    let path =
        |path: &PathBuf| quoted(&relative(folder, path).to_string_lossy().replace('\\', "/"));
    let joined = |items: Vec<String>| items.join(", ");
    let mut keys = Vec::new();
    if draft.kind != Kind::Function {
        keys.push(("cipher", quoted(&draft.cipher)));
    }
    keys.extend([("device", quoted(device.name)), ("program", path(&request.program))]);
    keys.extend(draft.api.map(|api| ("api", quoted(api))));
    if !request.defines.is_empty() {
        // As on a command line, the last of a name wins.
        let last: std::collections::BTreeMap<_, _> = request.defines.iter().cloned().collect();
        let defines = last.iter().map(|(name, value)| {
            let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let name = if is_bare && !name.is_empty() { name.clone() } else { quoted(name) };
            match value {
                None => format!("{name} = false"),
                Some(value) if value.parse::<i64>().is_ok_and(|it| it.to_string() == *value) => {
                    format!("{name} = {value}")
                }
                Some(value) => format!("{name} = {}", quoted(value)),
            }
        });
        keys.push(("defines", format!("{{ {} }}", joined(defines.collect()))));
    }
    if !request.include.is_empty() {
        keys.push(("include", format!("[{}]", joined(request.include.iter().map(path).collect()))));
    }
    if !draft.layout.is_empty() {
        let orders = draft.layout.iter().map(|(name, order)| format!("{name} = {}", quoted(order)));
        keys.push(("layout", format!("{{ {} }}", joined(orders.collect()))));
    }
    keys.extend(draft.state_bytes.map(|bytes| ("scratch", format!("{{ state = {bytes} }}"))));
    match draft.context_bytes {
        Some(bytes) => keys.push(("context_bytes", bytes.to_string())),
        None if draft.has_context() => keys.push(("context_bytes", quoted(BLANK))),
        None => {}
    }
    aligned(&keys)
}

fn routine(routine: &Routine) -> String {
    let mut keys: Vec<_> = routine.keys.iter().map(|(key, value)| (*key, quoted(value))).collect();
    match &routine.calls[..] {
        [] => {}
        [call] => keys.push(("call", quoted(call))),
        calls => {
            let lines = String::from_iter(calls.iter().map(|it| format!("    {},\n", quoted(it))));
            keys.push(("call", format!("[\n{lines}]")));
        }
    }
    if !routine.constants.is_empty() {
        let each = routine.constants.iter().map(|(low, value)| format!("r{low} = {value:#04x}"));
        keys.push(("set", format!("{{ {} }}", Vec::from_iter(each).join(", "))));
    }
    let mut table = format!("[{}]\n{}", routine.phase.name(), aligned(&keys));
    if routine.is_doubtful {
        table = table.lines().map(|line| format!("# {line}\n")).collect();
    }
    let remark = routine.remark.as_deref().map(comment).unwrap_or_default();
    let rivals = list("Other candidates", routine.rivals.iter().map(|rival| &rival.text));
    format!("\n{remark}{rivals}{table}")
}

fn aligned(keys: &[(&str, String)]) -> String {
    let width = keys.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
    keys.iter().map(|(key, value)| format!("{key:<width$} = {value}\n")).collect()
}

fn list<'a>(heading: &str, names: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<String> = names.take(MAX_CANDIDATES).map(|name| quoted(name)).collect();
    if names.is_empty() {
        String::new()
    } else {
        comment(&format!("{heading}: {}", names.join(", ")))
    }
}

fn comment(text: &str) -> String {
    let mut lines = vec![String::from("#")];
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("# {word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// A TOML string on one line, with nothing in it that would command a terminal.
fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c != ' ' && c.is_whitespace() || printable(&c.to_string()) != c.to_string() => {
            format!("\\u{:04X}", u32::from(c))
        }
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// The way from `folder` to `path`, or the whole path if they share nothing but the root.
fn relative(folder: &Path, path: &Path) -> PathBuf {
    let real = |folder: &Path| dunce::canonicalize(Path::new(".").join(folder)).ok();
    // The file itself may be a link, whose own name says what format it is.
    let target = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).map(|parent| parent.join(name)),
        _ => real(path),
    };
    let (Some(folder), Some(target)) = (real(folder), target) else { return path.to_owned() };
    let shared = || folder.components().zip(target.components()).take_while(|(a, b)| a == b);
    let (depth, own) = (shared().count(), folder.components().count());
    if depth < own && !shared().any(|(part, _)| matches!(part, Component::Normal(_))) {
        return target;
    }
    let up = std::iter::repeat_n(Component::ParentDir, own - depth);
    let way: PathBuf = up.chain(target.components().skip(depth)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_stays_text_in_a_value_and_in_a_comment() {
        let mut random = fastrand::Rng::with_seed(1);
        let letters: Vec<char> =
            "a \"'\\#[]=\n\r\t\0\x1b\x7f\u{85}\u{a0}\u{202e}é😀".chars().collect();
        for _ in 0..500 {
            let length = random.usize(..200);
            let name: String = (0..length).filter_map(|_| random.choice(&letters)).collect();
            let text = format!("{}a = {}", list("Names", [&name].into_iter()), quoted(&name));
            let table: toml::Table = text.parse().unwrap();
            assert_eq!((table.len(), table["a"].as_str()), (1, Some(&*name)));
            assert_eq!(printable(&text), text);
        }
    }
}
