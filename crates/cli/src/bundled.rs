//! The assembly and configs that are built into the binary.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use image::MemoryFiles;
use include_dir::{Dir, DirEntry, include_dir};
use workbench::{Error, Published, Templates, Variant};

static FILES: LazyLock<Arc<MemoryFiles>> = LazyLock::new(|| {
    static ASSEMBLY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/asm");
    static CONFIGS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/bench-configs");
    let files = add(MemoryFiles::default(), Path::new("asm"), &ASSEMBLY);
    Arc::new(add(files, Path::new("bench-configs"), &CONFIGS))
});

fn add(files: MemoryFiles, root: &Path, folder: &Dir<'_>) -> MemoryFiles {
    folder.entries().iter().fold(files, |files, entry| match entry {
        DirEntry::Dir(inner) => add(files, root, inner),
        DirEntry::File(file) => files.with(root.join(file.path()), file.contents()),
    })
}

/// The variants that `selectors` name, bundled or on the disk.
pub fn select(selectors: &[String]) -> Result<Vec<Variant>, Error> {
    workbench::select(selectors, &workbench::load_all(&FILES)?)
}

/// The one variant that `selector` names. Of a config with several, that is the top of the file.
pub fn select_one(selector: &str) -> Result<Variant, Error> {
    let mut variants = select(&[selector.to_owned()])?;
    if variants.len() > 1 && !Path::new(selector).is_file() {
        let names: Vec<&str> = variants.iter().map(Variant::name).collect();
        return Err(Error::Usage(format!(
            "`{selector}` matches several variants; choose one of {}",
            names.join(", ")
        )));
    }
    Ok(variants.remove(0))
}

pub fn templates() -> Result<Templates, Error> {
    Templates::load(Path::new("asm/modes"), &**FILES)
}

pub fn published() -> Result<Vec<Published>, Error> {
    Published::load(Path::new("bench-configs/published.csv"), &**FILES)
}
