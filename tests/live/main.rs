//! Comparisons with installed LLVM tools, run by `cargo test --test live`. A missing tool fails.

mod assemble;
mod build;
mod editing;
mod hip;
mod lift;
mod migrate;
mod neovim;
mod occupancy;
mod pal;
mod patch;
#[path = "../recorded/mod.rs"]
mod recorded;
mod repack;
mod runtime;
mod spellings;
mod tools;
mod triton;
