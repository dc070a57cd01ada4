//! The integration tests that need no LLVM. They are one binary, which keeps link time down.

mod format;
mod specs;
mod support;
