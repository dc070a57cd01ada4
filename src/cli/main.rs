//! The `kdasm` command.

fn main() {}
