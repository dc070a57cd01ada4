//! The integration tests that need no LLVM. They are one binary, which keeps link time down.

mod bundles;
mod explain;
mod format;
mod layers;
mod specs;
mod support;
