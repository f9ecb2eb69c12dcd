//! Makes each page of the manual a doc comment, so that `cargo test` runs its Rust examples.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

#[path = "src/pages.rs"]
mod pages;

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let mut modules = String::new();
    for page in pages::all(&root)? {
        let name = page
            .to_string_lossy()
            .replace(|character: char| !character.is_ascii_alphanumeric(), "_")
            .to_lowercase();
        let path = root.join(page);
        writeln!(modules, "#[doc = include_str!({path:?})] mod {name} {{}}")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("pages.rs"), modules)?;
    println!("cargo::rerun-if-changed=../README.md");
    println!("cargo::rerun-if-changed=../docs");
    Ok(())
}
