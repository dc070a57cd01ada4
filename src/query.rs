//! Picks code objects and kernels out of a file.
