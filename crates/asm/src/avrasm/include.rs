//! Finds included files by the paths that Windows users write.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Unit;
use super::cursor::Cursor;
use crate::preprocess::token::spell;
use crate::report::Problem;

pub struct Includes {
    /// The file that the program starts in. Its folder is Atmel Studio's working folder.
    main: usize,
    /// What each name meant in each file. Finding out can take a look through folders.
    found: HashMap<(usize, String), Option<usize>>,
}

impl Includes {
    pub fn new(main: usize) -> Self {
        Self { main, found: HashMap::new() }
    }
}

impl Unit<'_, '_> {
    pub(super) fn include(&mut self, cursor: &mut Cursor) -> Result<(), Problem> {
        let written = file_name(cursor)?;
        let key = (self.origin.line.file, written.clone());
        let path = written.trim().replace('\\', "/");
        let file = match self.includes.found.get(&key) {
            Some(&file) => file,
            None => self.find(&path)?,
        };
        self.includes.found.insert(key, file);
        if let Some(file) = file {
            return self.push_file(file);
        }
        if self.include_device(path.rsplit('/').next().unwrap_or_default()) {
            return Ok(());
        }
        let help = "name its folder with -I, or with `include` in a bench config";
        Err(Problem::new(format!("cannot find `{written}`")).at(&written).help(help).fatal())
    }

    fn find(&mut self, name: &str) -> Result<Option<usize>, Problem> {
        let sources = &mut self.build.sources;
        let own = [self.origin.line.file, self.includes.main];
        let own = own.map(|file| sources.files()[file].path.parent().map(Path::to_owned));
        for folder in own.iter().flatten().chain(&self.build.options.include_dirs) {
            let path = match sources.is_disk() {
                true => as_on_disk(folder, name)?,
                false => folder.join(name),
            };
            if let Some(file) = sources.open_if_present(&path)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }
}

fn file_name(cursor: &mut Cursor) -> Result<String, Problem> {
    let name = cursor.string().or_else(|| {
        let text = spell(cursor.take_rest());
        Some(text.strip_prefix('<')?.strip_suffix('>')?.to_owned())
    });
    cursor.finish()?;
    name.filter(|name| !name.trim().is_empty())
        .ok_or_else(|| Problem::new("a file's name is needed, as \"name\" or <name>"))
}

/// `name` inside `folder`, with each part in the letter case that it has on disk.
fn as_on_disk(folder: &Path, name: &str) -> Result<PathBuf, Problem> {
    let mut path = folder.to_owned();
    for part in Path::new(name) {
        if path.join(part).exists() {
            path.push(part);
            continue;
        }
        let wanted = part.to_string_lossy().to_lowercase();
        let entries = fs::read_dir(Path::new(".").join(&path)).into_iter().flatten().flatten();
        let mut alike: Vec<_> = entries
            .map(|entry| entry.file_name())
            .filter(|own| own.to_string_lossy().to_lowercase() == wanted)
            .collect();
        alike.sort();
        match &alike[..] {
            [] => return Ok(folder.join(name)),
            [only] => path.push(only),
            [one, other, ..] => {
                let (one, other) = (one.display(), other.display());
                let problem = Problem::new(format!("`{name}` could mean `{one}` or `{other}`"));
                return Err(problem
                    .help("write it in the letter case that it has on disk")
                    .fatal());
            }
        }
    }
    Ok(path)
}
