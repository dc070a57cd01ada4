//! The structure of source as written.
