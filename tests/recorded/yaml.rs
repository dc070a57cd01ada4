//! The last lines of a metadata block, and whether llvm-mc-22 takes them.

pub const CASES: [(&[u8], bool); 27] = [
    (b"x:\n  a: 1\n\t b: 2\n", false),
    (b"x:\n  a: 1\n \tb: 2\n", false),
    (b"x:\n  - 1\n\t - 2\n", false),
    (b"x: a\n\t; remark\nz: 1\n", false),
    (b"x:\n  z: [a\n \t]\n", false),
    (b"x: 1\n\t", false),
    (b"x:\n\ta: 1\n", true),
    (b"x:\n  a: \"1\"\n\t b: 2\n", true),
    (b"x: [a,\n\tb]\n", true),
    (b"x:\n  z: [a\n   \t]\n", true),
    (b"x: 1\n \t", true),
    (b"x: caf\xe9\n", false),
    (b"x: 'caf\xe9'\n", false),
    (b"x: 1 # caf\xe9\n", false),
    (b"x: a\x01b\n", false),
    (b"x: \"caf\xe9\"\n", true),
    (b"x: 1 ; caf\xe9\n", true),
    (b"x: caf\xc3\xa9\n", true),
    (b"x: it's\n", false),
    (b"x: 'ab'\n", false),
    (b"x: a\"b\nz: 1\n", false),
    (b"x: 1 # a\"b\n", false),
    (b"x: it's ok\n", true),
    (b"x: 'a'\n", true),
    (b"x: a'\nz: 1\n", true),
    (b"x: \"it's\"\n", true),
    (b"x: [a, !str , &b , c]\n", true),
];

pub fn block(last_lines: &[u8]) -> Vec<u8> {
    let start = b".amdgpu_metadata\namdhsa.version: [1, 0]\namdhsa.kernels: []\n";
    [start, last_lines, b".end_amdgpu_metadata\n"].concat()
}
