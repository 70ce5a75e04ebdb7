//! Assembling Atmel's syntax with avra.

use std::fs;

use tempfile::TempDir;

use crate::{Tool, ToolError};

const AVRA: Tool = Tool { program: "avra", packages: "avra" };

/// The flash of `source` as Intel HEX. It can include the `*def.inc` files that avra comes with.
pub fn avra(source: impl AsRef<[u8]>) -> Result<String, ToolError> {
    let folder = TempDir::new().expect("a temporary folder");
    fs::write(folder.path().join("main.asm"), source).expect("a new file");
    let output = AVRA.run(|command| command.current_dir(&folder).arg("main.asm"))?;
    // After some errors it leaves no file, but still exits with 0.
    fs::read_to_string(folder.path().join("main.hex"))
        .map_err(|_| ToolError { program: AVRA.program, output })
}
