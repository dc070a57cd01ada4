//! The integration tests that need no LLVM. They are one binary, which keeps link time down.

mod bundles;
mod check;
mod cli;
mod cli_check;
mod command;
mod dump;
mod explain;
mod format;
mod layers;
mod migrate;
mod patch;
mod specs;
mod support;
