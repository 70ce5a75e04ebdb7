//! Noticing when a file is saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// Watches files through their folders, because many editors save by replacing the file.
pub struct FileWatch {
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    files: BTreeSet<PathBuf>,
}

impl FileWatch {
    /// Calls `on_change` with each path that changes in a watched folder.
    pub fn new(on_change: impl Fn(PathBuf) + Send + 'static) -> notify::Result<Self> {
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let changes =
                event.into_iter().filter(|event| !matches!(event.kind, EventKind::Access(_)));
            changes.flat_map(|event| event.paths).for_each(&on_change);
        })?;
        Ok(Self { watcher, folders: BTreeSet::new(), files: BTreeSet::new() })
    }

    /// Watches `file` too, whether or not it exists, and what it links to.
    pub fn add(&mut self, file: &Path) -> notify::Result<()> {
        let folder =
            file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let by_name = folder
            .canonicalize()
            .ok()
            .zip(file.file_name())
            .map(|(folder, name)| folder.join(name));
        for path in by_name.into_iter().chain(file.canonicalize()) {
            if let Some(folder) =
                path.parent().filter(|&folder| self.folders.insert(folder.to_owned()))
            {
                self.watcher.watch(folder, RecursiveMode::NonRecursive)?;
            }
            self.files.insert(path);
        }
        Ok(())
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.files.contains(path)
    }
}
