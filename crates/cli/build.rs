//! Rebuilds the binary when a folder that it embeds changes, and sizes its stack on Windows.

fn main() {
    println!("cargo::rerun-if-changed=asm");
    println!("cargo::rerun-if-changed=bench-configs");
    // Microsoft's linker gives the main thread 1 MiB. This is the 8 MiB that it has on Linux.
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
}
