//! Choosing variants by name, pattern or path.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{Disk, MemoryFiles};

use crate::Error;
use crate::harness::Variant;
use crate::suggest::did_you_mean;

/// TOML files that belong to other tools, and often lie beside a project's configs.
const OTHER_TOOLS: [&str; 5] =
    ["Cargo.toml", "clippy.toml", "pyproject.toml", "rust-toolchain.toml", "rustfmt.toml"];

fn is_config(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// The variants of every config in `files`, by cipher and then in the files' order.
pub fn load_all(files: &Arc<MemoryFiles>) -> Result<Vec<Variant>, Error> {
    let mut variants = Vec::new();
    let mut paths: Vec<&Path> = files.paths().filter(|path| is_config(path)).collect();
    paths.sort_by_key(|path| path.file_stem());
    for path in paths {
        variants.extend(Variant::load(path, files.clone())?);
    }
    let rank = |variant: &Variant| {
        ciphers::Model::all().iter().position(|&model| Some(model) == variant.model)
    };
    variants.sort_by_key(rank);
    Ok(variants)
}

/// The variants that `selectors` name, each once; all of `bundled` if there are no selectors.
///
/// A selector is an exact name, else a substring or glob of names, else the path of a config or of
/// a folder of configs. `config.toml:name` is one variant of a config.
pub fn select(selectors: &[String], bundled: &[Variant]) -> Result<Vec<Variant>, Error> {
    if selectors.is_empty() {
        return Ok(bundled.to_vec());
    }
    let mut chosen: Vec<Variant> = Vec::new();
    for selector in selectors {
        for variant in matches(selector, bundled)? {
            match chosen.iter().find(|other| other.name() == variant.name()) {
                None => chosen.push(variant),
                Some(other) if is_same_file(other, &variant) => {}
                Some(other) => {
                    let cause = format!(
                        "{} also has a variant `{}`; give this one another `name`",
                        other.path().display(),
                        other.name()
                    );
                    return Err(Error::in_file(variant.path(), cause));
                }
            }
        }
    }
    Ok(chosen)
}

fn is_same_file(a: &Variant, b: &Variant) -> bool {
    let real =
        |variant: &Variant| variant.path().canonicalize().unwrap_or(variant.path().to_owned());
    real(a) == real(b)
}

fn matches(selector: &str, bundled: &[Variant]) -> Result<Vec<Variant>, Error> {
    let wanted = selector.trim().to_lowercase();
    let pattern = glob::Pattern::new(&wanted).ok();
    let named = |test: &dyn Fn(&str) -> bool| -> Vec<Variant> {
        bundled
            .iter()
            .filter(|variant| !wanted.is_empty() && test(&variant.name().to_lowercase()))
            .cloned()
            .collect()
    };
    let exact = named(&|name| name == wanted);
    let partial = named(&|name| {
        name.contains(&wanted) || pattern.as_ref().is_some_and(|pattern| pattern.matches(name))
    });
    if let Some(found) = [exact, partial].into_iter().find(|found| !found.is_empty()) {
        return Ok(found);
    }
    let path = Path::new(selector);
    if path.is_dir() {
        let loaded: Result<Vec<_>, _> =
            configs_in(path)?.iter().map(|path| Variant::load(path, Arc::new(Disk))).collect();
        return Ok(loaded?.concat());
    }
    if let Some((file, name)) =
        selector.rsplit_once(':').filter(|(file, _)| is_config(Path::new(file)))
    {
        let variants = Variant::load(Path::new(file), Arc::new(Disk))?;
        let cause = format!(
            "it has no variant `{name}`{}",
            did_you_mean(name, variants.iter().map(Variant::name))
        );
        let found = variants.into_iter().find(|variant| variant.name() == name);
        return Ok(vec![found.ok_or_else(|| Error::in_file(Path::new(file), cause))?]);
    }
    if is_config(path) {
        return Variant::load(path, Arc::new(Disk));
    }
    if path.exists() {
        return Err(Error::in_file(
            path,
            "this is not a bench config: `present-bench init` writes one for a program",
        ));
    }
    let suggestion = did_you_mean(selector, bundled.iter().map(Variant::name));
    let help = if suggestion.is_empty() { "; `list` shows the variants" } else { &suggestion };
    Err(Error::Usage(format!("no variant or config matches `{selector}`{help}")))
}

fn configs_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|error| Error::unreadable(folder, &error))?;
    let is_ours = |entry: &&std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        !name.starts_with('.') && !OTHER_TOOLS.contains(&name.as_str())
    };
    let mut paths: Vec<PathBuf> = entries
        .iter()
        .filter(is_ours)
        .map(|entry| image::with_slashes(entry.path()))
        .filter(|path| is_config(path))
        .collect();
    paths.sort_by(|a, b| a.file_stem().cmp(&b.file_stem()));
    if paths.is_empty() {
        Err(Error::in_file(folder, "this folder has no .toml bench configs"))
    } else {
        Ok(paths)
    }
}
