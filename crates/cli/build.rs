//! Rebuilds the binary when a folder that it embeds changes.

fn main() {
    println!("cargo::rerun-if-changed=asm");
    println!("cargo::rerun-if-changed=bench-configs");
}
