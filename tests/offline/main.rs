//! The integration tests that need no LLVM. They are one binary, which keeps link time down.

mod specs;
mod support;
