//! The integration tests that need no LLVM. They are one binary, which keeps link time down.

mod analysis;
mod assemble;
mod build;
mod bundles;
mod check;
mod clang_flags;
mod cli;
mod cli_check;
mod command;
mod diff;
mod dump;
mod explain;
mod files;
mod format;
mod front_end;
mod fuzzed;
mod layers;
mod limits;
mod many_binaries;
mod migrate;
mod migrate_labels;
mod migrate_other_values;
mod migrate_projects;
mod migrate_random;
mod migrate_reported;
mod mistakes;
mod patch;
mod preprocessor;
mod query;
#[path = "../recorded/mod.rs"]
mod recorded;
mod repository;
mod resources;
mod round_trips;
mod specs;
mod support;
