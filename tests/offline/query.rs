//! How `kdasm dump` chooses kernels, and the forms in which it lists them.

use kdasm::query::{KernelGlob, demangle};

use crate::command::{Folder, MODERN, Run, code_object};
use crate::dump::{kernel_names, library};
use crate::support::snapshot;

fn folder() -> Folder {
    Folder::with(&[
        ("build/lib.so", &library()),
        ("build/k.co", &code_object(MODERN)),
        ("build/notes.txt", b"no code"),
    ])
}

/// `line` is split at spaces, and `last` is one more argument.
pub fn run_with(folder: &Folder, line: &str, last: &str) -> Run {
    folder.command(line).arg(last).output().unwrap().into()
}

/// A code object with one kernel of any name.
pub fn kernel_called(name: &str) -> Vec<u8> {
    let placeholder = "x".repeat(name.len());
    let mut object = code_object(&format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"
         .amdhsa_kernel {placeholder}
           .amdhsa_next_free_vgpr 8
           .amdhsa_next_free_sgpr 8
         .end_amdhsa_kernel"
    ));
    let symbol = format!("{placeholder}.kd");
    let start = object
        .windows(symbol.len())
        .position(|bytes| bytes == symbol.as_bytes());
    object[start.unwrap()..][..name.len()].copy_from_slice(name.as_bytes());
    object
}

#[test]
fn a_kernel_goes_by_every_name_that_tools_print() {
    let symbol = b"_Z4fillILj256ELln3E3BoxIfEEvPT1_RA3_i";
    let gnu = "void fill<256u, -3l, Box<float> >(Box<float>*, int (&) [3])";
    assert_eq!(demangle(symbol).unwrap(), gnu);
    let matches = |text: &str| text.parse::<KernelGlob>().unwrap().matches(symbol);
    for name in [
        gnu,
        &format!("{gnu} [clone .kd]"),
        "void fill<256u, -3l, Box<float>>(Box<float>*, int (&) [3]) (.kd)",
        "fill<(unsigned int)256, (long)-3, Box<float> >",
        "fill<256u,*",
        "_Z4fillILj256ELln3E3BoxIfEEvPT1_RA3_i.kd",
        "_Z4fill*.kd",
    ] {
        assert!(matches(name), "{name}");
    }
    for name in ["fill<25u,*", "fill", "_Z4fill.kd"] {
        assert!(!matches(name), "{name}");
    }
}

/// The signatures are c++filt's.
#[test]
fn lambdas_and_member_types_are_spelled_as_by_cxxfilt() {
    for (symbol, signature) in [
        (
            "_Z4eachIZ6launchIfEiPT_EUliE_EvS1_",
            "void each<launch<float>(float*)::{lambda(int)#1}>(launch<float>(float*)::{lambda(int)#1})",
        ),
        (
            "_Z4initI5StateIiEEvPNT_10value_typeE",
            "void init<State<int> >(State<int>::value_type*)",
        ),
    ] {
        assert_eq!(demangle(symbol.as_bytes()).unwrap(), signature);
        assert!(
            signature
                .parse::<KernelGlob>()
                .unwrap()
                .matches(symbol.as_bytes())
        );
    }
}

#[test]
fn each_kernel_option_counts_and_an_idle_one_is_named() {
    let line = "dump build/lib.so --kernel add.kd --kernel copy --kernel mul --emit json";
    let run = folder().run(line);
    assert_eq!(kernel_names(&run.json(0)), ["add", "copy", "add"]);
    run.refuses(0, "warning: build/lib.so: no kernel matches `mul`");
}

#[test]
fn patch_takes_each_kernel_option() {
    let line = "patch build/k.co --kernel add --kernel scale* --set ieee_mode=0 --dry-run";
    assert_eq!(folder().run(line).exits(0).matches("ieee_mode").count(), 2);
}

#[test]
fn directives_for_one_kernel_have_only_its_metadata() {
    let header = |name: &str| {
        format!(".amdgpu_hsa_kernel {name}\n{name}:\n.amd_kernel_code_t\n.end_amd_kernel_code_t\n")
    };
    let legacy = |directive: &str, yaml: &str| {
        let isa = ".hsa_code_object_isa 8,0,3,\"AMD\",\"AMDGPU\"";
        let headers = header("alpha") + &header("second");
        format!("{isa}\n{headers}.{directive}\n{yaml}\n.end_{directive}\n")
    };
    let forms = [
        legacy(
            "amd_amdgpu_hsa_metadata",
            "Version: [1, 0]\nKernels:\n- { Name: alpha, SymbolName: alpha@kd }\n\
             - { Name: second, SymbolName: second@kd, Args: [{Size: 4, Align: 4, ValueKind: ByValue}] }",
        ),
        legacy(
            "amdgpu_code_object_metadata",
            "Version: [1, 0]\nKernels:\n- { Name: alpha }\n\
             - { Name: second, Args: [{Size: 4, Align: 4, ValueKind: ByValue}] }",
        ),
        legacy(
            "amdgpu_runtime_metadata",
            "{ amd.MDVersion: [2, 0], amd.Kernels: [{ amd.KernelName: alpha },\n\
             { amd.KernelName: second, amd.Args: [{amd.ArgSize: 4, amd.ArgAlign: 4, amd.ArgKind: 0}] }] }",
        ),
    ];
    let legacy = forms.iter().map(|source| (&**source, "second", "alpha"));
    for (source, kept, dropped) in legacy.chain([(MODERN, "_Z5scaleIfEvPT_", "add")]) {
        let folder = Folder::with(&[("k.co", &code_object(source))]);
        let dump = |emit: &str| folder.run(&format!("dump k.co --kernel {kept} --emit {emit}"));
        let text = dump("asm").exits(0);
        assert!(!text.contains(dropped) && !text.contains(".byte"), "{text}");
        let again = folder
            .pipe(&code_object(&text), "dump - --emit json")
            .json(0);
        let [again, whole] = [again, dump("json").json(0)]
            .map(|document| document["objects"][0]["kernels"][0]["metadata"].clone());
        assert!(whole.is_object());
        assert_eq!(again, whole);
    }
}

#[test]
fn rows_from_many_paths_say_where_they_came_from() {
    let folder = folder();
    let lines = [
        "dump build --where spills>0||kernarg>0",
        "dump build/k.co build/lib.so --sort vgprs --kernel scale*",
        "dump build --arch gfx803",
        "dump build --arch gfx906 --emit csv --sort occupancy",
    ];
    let transcript = lines.map(|line| format!("$ kdasm {line}\n{}", folder.run(line).exits(0)));
    snapshot("cli_dump_many", &transcript.join("\n"));
}

#[test]
fn conditions_take_figures_fields_and_functions() {
    let folder = folder();
    let scale = "_Z5scaleIfEvPT_";
    for (condition, names) in [
        ("vgprs > 64 && lds == 512", &[scale][..]),
        ("max(vgprs, sgprs) == 16", &["add"]),
        (".amdhsa_group_segment_fixed_size", &[scale]),
        ("!dynamic_stack && ieee_mode", &["add", scale]),
        ("spills || accum_offset", &[scale]),
        ("scratch", &[]),
    ] {
        let run = run_with(&folder, "dump build/k.co --emit json --where", condition);
        assert_eq!(kernel_names(&run.json(0)), names, "{condition}");
    }
}

#[test]
fn a_condition_that_cannot_be_answered_says_so() {
    let folder = folder();
    for (condition, status, words) in [
        ("spils > 0", 2, "did you mean `spills`?"),
        ("spills >", 2, "--fail-if"),
        ("spills > 0; scratch > 0", 2, "--fail-if"),
        ("", 2, "--fail-if"),
        ("vgprs > sgprs * 1.1", 2, "`1.1` is not an integer"),
        ("lds > 1e3", 2, "`1e3` is not an integer"),
        ("lds > 0x1e3", 1, "holds for 1 kernel"),
        ("8 < vgprs < 64", 2, "join comparisons with `&&`"),
        ("(lds > 0) == 1", 2, "join comparisons with `&&`"),
        ("(lds > 0) == (spills > 0)", 1, "holds for 2 kernels"),
        ("least(1, 2)", 2, "no function is called `least`"),
        (
            "accum_offset > 4",
            0,
            "2 kernels, where `accum_offset` has no value",
        ),
        ("1 / lds", 0, "1 kernel, where it divides by zero"),
    ] {
        run_with(&folder, "dump build/k.co --fail-if", condition).refuses(status, words);
    }
}

#[test]
fn a_gate_names_the_kernels_that_fail_it() {
    let folder = folder();
    let run = folder.run("dump build/k.co --fail-if spills --fail-if scratch");
    assert_eq!(run.exits(1), folder.run("dump build/k.co").exits(0));
    assert_eq!(
        run.stderr,
        "error: `spills` holds for 1 kernel:\n  gfx906  void scale<float>(float*)\n"
    );
    folder
        .run("dump build --where lds==0 --fail-if spills")
        .exits(0);
}

#[test]
fn a_gate_decides_even_if_nobody_reads_the_table() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = folder();
    let mut command = folder.command("dump build --fail-if kernarg");
    Run::from(command.stdout(writer).output().unwrap()).refuses(1, "gfx803  copy");
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    for (name, cell) in [
        ("=1+2", r#""'=1+2""#),
        ("@a", r#""'@a""#),
        ("1e5", r#""'1e5""#),
        ("NaN", r#""'NaN""#),
        ("True", r#""'True""#),
        ("a;=b,\"c\"", r#""a;=b,""c""""#),
        ("\t=a\n", r#""\t=a\n""#),
    ] {
        let run = Folder::with(&[]).pipe(&kernel_called(name), "dump - --emit csv");
        let text = run.exits(0);
        assert_eq!(text.lines().count(), 2, "{text}");
        assert!(text.contains(&format!(",{cell},{cell},")), "{text}");
    }
}

#[test]
fn json_gives_the_file_the_signature_and_the_code() {
    let code = ".p2align 8\n_Z5scaleIfEvPT_: .long 1, 0xbf810000\n.rodata\n";
    let object = code_object(&format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"\n{code}.amdhsa_kernel _Z5scaleIfEvPT_
         .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel"
    ));
    let file = crate::bundles::plain(&[("hip-amdgcn-amd-amdhsa--gfx906", &object)]);
    let document = Folder::with(&[("app", &file)])
        .run("dump app --emit json")
        .json(0);
    assert_eq!(document["objects"][0]["file"], "app");
    let kernel = &document["objects"][0]["kernels"][0];
    assert_eq!(kernel["demangled"], "void scale<float>(float*)");
    let [offset, size] =
        ["code_offset", "code_size"].map(|key| kernel[key].as_u64().unwrap() as usize);
    assert_eq!(file[offset..][..size], [1, 0, 0, 0, 0, 0, 0x81, 0xbf]);
}
