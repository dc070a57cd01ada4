//! The shapes of the JSON that the command writes.
