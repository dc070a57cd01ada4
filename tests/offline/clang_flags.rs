//! The flags that makefiles pass to clang and llvm-mc.

use crate::command::{Folder, LEGACY, MODERN};

const DESCRIPTOR: &str = "
    .amdhsa_kernel k
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 8
    .end_amdhsa_kernel
";

#[test]
fn each_flag_gives_the_object_of_what_clang_passes_on() {
    let folder = Folder::with(&[("k.s", DESCRIPTOR.as_bytes()), ("empty.s", b"")]);
    let object = |base: &str, flags: &str| {
        let run = folder.run(&format!("asm {base} {flags} -filetype=obj -o -"));
        run.exits(0);
        run.stdout
    };
    let (gfx9, gfx10) = ("k.s -mcpu=gfx906", "k.s -mcpu=gfx1030");
    let empty = "empty.s -mcpu=gfx906";
    for (base, clang, llvm_mc) in [
        (
            empty,
            "-target amdgcn-amd-amdpal",
            "-triple=amdgcn-amd-amdpal",
        ),
        (
            empty,
            "--target=amdgcn-amd-mesa3d",
            "-triple=amdgcn-amd-mesa3d",
        ),
        (
            empty,
            "-mno-code-object-v3",
            "-amdhsa-code-object-version=2",
        ),
        (
            gfx9,
            "-mcode-object-version=4",
            "-amdhsa-code-object-version=4",
        ),
        (
            gfx9,
            "-mcode-object-version=4 -mcode-object-v3",
            "-amdhsa-code-object-version=3",
        ),
        (
            gfx9,
            "-mcode-object-v3 -mcode-object-version=5",
            "-amdhsa-code-object-version=5",
        ),
        (
            gfx9,
            "-mcpu=gfx906:sramecc+:xnack-",
            "-mattr=+sramecc,-xnack",
        ),
        (gfx9, "-mxnack", "-mattr=+xnack"),
        (gfx9, "-mxnack -mno-xnack", "-mattr=-xnack"),
        (gfx9, "-msram-ecc", "-mattr=+sramecc"),
        (gfx9, "-mno-sram-ecc", "-mattr=-sramecc"),
        (gfx10, "-mno-cumode -mcumode", "-mattr=+cumode"),
        (
            gfx10,
            "-mno-wavefrontsize64 -mwavefrontsize64",
            "-mattr=+wavefrontsize64",
        ),
    ] {
        assert!(object(base, clang) == object(base, llvm_mc), "{clang}");
        assert!(object(base, clang) != object(base, ""), "{clang}");
    }
    for no_effect in [
        "-mcumode -mno-cumode",
        "-mwavefrontsize64 -mno-wavefrontsize64",
        "-x assembler",
        "-xassembler-with-cpp",
        "-arch=amdgcn",
    ] {
        assert!(object(gfx10, no_effect) == object(gfx10, ""), "{no_effect}");
    }
}

#[test]
fn symbols_and_folders_reach_the_assembler_and_macros_do_not() {
    let text = "
        .include \"first.inc\"
        .include \"second.inc\"
        .ifdef MACRO
            .error \"-D is for the preprocessor\"
        .endif
        .if A + B + FIRST + SECOND != 1234
            .error \"wrong sum\"
        .endif";
    let folder = Folder::with(&[
        ("k.s", text.as_bytes()),
        ("early/first.inc", b"FIRST = 30"),
        ("late/first.inc", b"FIRST = 0"),
        ("late/second.inc", b"SECOND = 4"),
    ]);
    for flags in [
        "-Wa,-defsym,A=1000 -Wa,--defsym,B=200 -Wa,-I,late -Iearly -DMACRO",
        "-Wa,-defsym=A=1000,--defsym=B=0xc8,-Ilate -I early -D MACRO=1 -U MACRO -UOTHER",
    ] {
        folder
            .run(&format!("asm k.s -mcpu=gfx900 {flags}"))
            .exits(0);
    }
}

#[test]
fn every_source_command_takes_them() {
    let folder = Folder::with(&[("k.s", LEGACY.as_bytes())]);
    let flags = "-x assembler -target amdgcn--amdhsa -mcpu=fiji -mno-code-object-v3 \
                 -Wa,-defsym,A=1 -DB -arch=amdgcn -filetype=asm";
    for command in ["asm", "check", "migrate"] {
        folder.run(&format!("{command} {flags} k.s")).exits(0);
    }
    folder.run("check k.s -filetype=obj").exits(0);
}

#[test]
fn a_refused_flag_is_named_as_it_was_typed() {
    let folder = Folder::with(&[("k.s", MODERN.as_bytes())]);
    for (line, typed) in [
        ("asm k.s -fPIC", "'-fPIC'"),
        ("asm k.s -mcpu=gfx906 -mxnack -mfoo=1", "'-mfoo=1'"),
        ("asm k.s -Wall", "'-Wall'"),
        ("asm k.s -MD", "'-MD'"),
        ("asm k.s -MFk.d", "'-MFk.d'"),
        ("asm k.s -mcpu", "'-mcpu'"),
        ("asm k.s -target", "'-target'"),
        ("asm k.s -D", "'-D'"),
        ("asm k.s -arch=x86", "'-arch=x86'"),
        ("asm k.s -filetype=exe", "'-filetype=exe'"),
        ("asm k.s -x c++", "'-x <LANGUAGE>'"),
        (
            "asm k.s -mcode-object-version=none",
            "'-mcode-object-version=none'",
        ),
        (
            "asm k.s -Wa,-defsym,A=1 -Wa,-defsym,B=x",
            "'-Wa,-defsym,B=x'",
        ),
        ("asm k.s -Wa,-defsym", "'-Wa,-defsym'"),
        ("asm k.s -Wa,-Iinc,--gdwarf-5", "'-Wa,-Iinc,--gdwarf-5'"),
        (
            "asm k.s -mcode-object-version=9",
            "-mcode-object-version=9: ",
        ),
        ("asm k.s -target x86_64", "-target: `x86_64`"),
        ("asm k.s -mcpu=gfx906 -mcpu=gfx9", "-mcpu=gfx9: "),
        ("dump k.s -mxnack", "'-mxnack'"),
        ("fmt k.s -mcpu=gfx906", "'-mcpu=gfx906'"),
    ] {
        folder.run(line).refuses(2, typed);
    }
}

#[test]
fn a_file_after_two_dashes_is_no_flag() {
    let folder = Folder::with(&[("-Demo.s", MODERN.as_bytes())]);
    assert!(folder.run("asm -- -Demo.s").exits(0).starts_with("gfx906"));
}
