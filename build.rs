//! Turns `grammar/` into Rust: the parser, and the tables that the specs describe.

#[path = "grammar/compiler/mod.rs"]
mod compiler;

use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=grammar");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let read = |name: &str| std::fs::read_to_string(Path::new("grammar").join(name));
    for table in compiler::compile(&read)? {
        std::fs::write(out.join(table.file_name), table.rust)?;
    }
    lalrpop::Configuration::new()
        .set_in_dir("grammar")
        .set_out_dir(out)
        .process()
}
