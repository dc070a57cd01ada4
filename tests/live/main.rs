//! Comparisons with installed LLVM tools, run by `cargo test --test live`. A missing tool fails.

mod hip;
mod migrate;
