//! A port is made with one value of `N` or for one processor, and then assembled with another.

use kdasm::{NoIncludes, Options, Source};

use crate::porting::{GFX803, migrated, refusal_at};

const OTHER_GENERATION: &str = "ported for other generations";

fn header(fields: &str) -> String {
    format!(".amd_kernel_code_t\n{fields}\n.end_amd_kernel_code_t\n")
}

fn label(name: &str) -> String {
    format!(".p2align 8\n.amdgpu_hsa_kernel {name}\n{name}:\n")
}

fn kernel(name: &str, lds: &str) -> String {
    let header = header(&format!("workgroup_group_segment_byte_size = {lds}"));
    format!("{}{header}s_endpgm\n", label(name))
}

fn metadata(name: &str) -> String {
    format!(
        ".amd_amdgpu_hsa_metadata\nVersion: [ 1, 0 ]\nKernels:\n\
         - {{ Name: {name}, SymbolName: x }}\n.end_amd_amdgpu_hsa_metadata\n"
    )
}

fn kernel_macro() -> String {
    format!(
        ".macro kern name, lds\n{}.endm\n",
        kernel("\\name", "\\lds")
    )
}

fn version_3(before: &str, vgprs: &str) -> String {
    format!(
        "{before}.globl k\n.p2align 8\nk: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
         .amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"
    )
}

fn target(processor: &str) -> String {
    format!(".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\n")
}

fn with(n: i64) -> Options {
    let mut options = Options::default();
    options.defsyms = vec![("N".to_owned(), n)];
    options
}

fn on(processor: &str, mut options: Options) -> Options {
    options.mcpu = Some(processor.to_owned());
    options
}

fn by(release: &str, mut options: Options) -> Options {
    options.llvm = release.parse().ok();
    options
}

fn as_v3(mut options: Options) -> Options {
    options.code_object_version = Some(3);
    by("14", options)
}

#[track_caller]
fn port(text: &str, options: &Options) -> String {
    let ported = migrated(text, options);
    ported.unwrap_or_else(|refusal| panic!("{refusal}")).0
}

#[track_caller]
fn assert_stops(ported: &str, options: Options, message: &str) {
    let assembly = kdasm::assemble(&Source::new("k.s", ported), &by("22", options), &NoIncludes);
    let errors = assembly.unwrap_err().to_string();
    assert!(errors.contains(message), "{errors}");
}

/// The LDS size in the metadata of each kernel.
#[track_caller]
fn lds_sizes(ported: &str, n: i64) -> Vec<Option<u64>> {
    let source = Source::new("k.s", ported);
    let assembly = kdasm::assemble(&source, &by("22", with(n)), &NoIncludes).unwrap();
    let (kernels, metadata) = (assembly.object().kernels(), assembly.object().metadata());
    let size = |kernel| metadata.kernel(kernel)?.number(".group_segment_fixed_size");
    kernels.iter().map(size).collect()
}

/// The fields of a descriptor whose defaults or granules have changed.
#[track_caller]
fn launch_state(text: &str, options: &Options) -> [Option<i128>; 3] {
    let assembly = kdasm::assemble(&Source::new("k.s", text), options, &NoIncludes).unwrap();
    let launch = assembly.object().kernels()[0].launch();
    [
        "granulated_workitem_vgpr_count",
        "wavefront_size32",
        "forward_progress",
    ]
    .map(|field| launch.get(field))
}

#[test]
fn a_v3_kernel_with_no_wave_size_keeps_its_vgpr_granules() {
    let original = version_3(&target("gfx1030"), "N");
    let (ported, said) = migrated(&original, &as_v3(with(4))).unwrap();
    assert!(said.contains("VGPRs counted for 32"), "{said}");
    // The granules are those of llvm-mc 14.
    for (n, granules) in [(0, 0), (8, 0), (9, 1), (64, 7), (256, 31)] {
        let expected = [Some(granules), Some(0), Some(0)];
        assert_eq!(launch_state(&ported, &by("22", with(n))), expected);
    }
    let mut wave64 = as_v3(with(64));
    wave64.mattr = vec!["-wavefrontsize32".to_owned(), "+wavefrontsize64".to_owned()];
    assert!(port(&original, &wave64).contains(".amdhsa_next_free_vgpr N\n"));
}

#[test]
fn a_v3_source_that_chooses_its_processor_is_ported_for_each() {
    let choice = format!(
        ".if N\n{}.else\n{}.endif\n",
        target("gfx1030"),
        target("gfx900")
    );
    let original = version_3(&choice, "24");
    for made_with in [0, 1] {
        let ported = port(&original, &as_v3(with(made_with)));
        for n in [0, 1] {
            let before = launch_state(&original, &as_v3(with(n)));
            assert_eq!(launch_state(&ported, &by("22", with(n))), before);
        }
        let from_crlf = port(&original.replace('\n', "\r\n"), &as_v3(with(made_with)));
        assert_eq!(from_crlf, ported.replace('\n', "\r\n"));
    }
}

#[test]
fn a_v3_source_that_names_no_processor_stops_where_the_defaults_differ() {
    let original = version_3("", "4");
    for (made_for, like, unlike) in [
        ("gfx900", "gfx803", "gfx1030"),
        ("gfx1030", "gfx1031", "gfx900"),
    ] {
        let ported = port(&original, &as_v3(on(made_for, with(0))));
        let before = launch_state(&original, &as_v3(on(like, with(0))));
        assert_eq!(launch_state(&ported, &by("22", on(like, with(0)))), before);
        assert_stops(&ported, on(unlike, with(0)), OTHER_GENERATION);
    }
}

#[test]
fn a_v3_descriptor_for_gfx10_alone_gets_its_defaults_unselected() {
    let block = version_3("", "4\n.amdhsa_wavefront_size32 1");
    let original = format!(".if .amdgcn.gfx_generation_number >= 10\n{block}.endif\n");
    let ported = port(&original, &as_v3(on("gfx900", with(0))));
    let state = launch_state(&ported, &by("22", on("gfx1030", with(0))));
    assert_eq!(state, [Some(0), Some(1), Some(0)]);
}

#[test]
fn a_v2_source_stops_in_the_branch_of_a_processor_with_other_granules() {
    let isa = |numbers| format!(".hsa_code_object_isa {numbers}, \"AMD\", \"AMDGPU\"\n");
    let source =
        |first: &str| format!(".if N\n{first}.else\n{GFX803}.endif\n{}", kernel("k", "64"));
    assert_stops(
        &port(&source(&isa("10, 1, 0")), &with(0)),
        with(1),
        "not ported for gfx1010",
    );
    assert_eq!(
        lds_sizes(&port(&source(&isa("9, 0, 0")), &with(0)), 1),
        [Some(64)]
    );
    let bare = port(&source(".hsa_code_object_isa\n"), &with(0));
    assert_stops(&bare, on("gfx1010", with(1)), "gfx9 and earlier");
}

#[test]
fn the_metadata_has_the_lds_size_of_the_header_that_is_assembled() {
    let (small, large, entry) = (kernel("k", "128"), kernel("k", "4096"), metadata("k"));
    let by_macro = format!(
        "{}.if N\nkern k, 4096\n.else\n{small}.endif\n{entry}",
        kernel_macro()
    );
    let in_each_arm = format!(".if N\n{large}{entry}.else\n{small}{entry}.endif\n");
    for body in [by_macro, in_each_arm] {
        for made_with in [0, 1] {
            let ported = port(&format!("{GFX803}{body}"), &with(made_with));
            assert_eq!(lds_sizes(&ported, 0), [Some(128)]);
            assert_eq!(lds_sizes(&ported, 1), [Some(4096)]);
        }
    }
}

#[test]
fn a_later_assignment_does_not_reach_the_metadata_however_it_is_spelled() {
    let by_bare_name = ".altmacro\n.irp name, L\nname = 128\n.endr\n.noaltmacro";
    for assignment in [".equ \"L\", 128", "\"L\" = 128", by_bare_name] {
        let original = format!(
            "{GFX803}L = 4096\n{}.if N\n{assignment}\n.endif\n",
            kernel("k", "L")
        );
        assert_eq!(
            lds_sizes(&port(&original, &with(0)), 1),
            [Some(4096)],
            "{assignment}"
        );
    }
}

#[test]
fn a_macro_argument_reaches_the_metadata_as_its_value() {
    for call in [
        "kern b, 4*8",
        "kern b, L",
        ".irp size, L\nkern b, \\size\n.endr",
    ] {
        let original = format!(
            "{GFX803}L = 32\n{}kern a, 64\n.if N\n{call}\n.endif\n",
            kernel_macro()
        );
        for made_with in [0, 1] {
            let ported = port(&original, &with(made_with));
            assert_eq!(lds_sizes(&ported, 1), [Some(64), Some(32)], "{call}");
        }
    }
}

#[test]
fn the_metadata_lists_a_kernel_only_where_it_is_assembled() {
    let (plain, kern) = (kernel("k1", "64"), kernel_macro());
    let leaving = kern.replacen('\n', "\n.if N == 0\n.exitm\n.endif\n", 1);
    let entry = metadata("k1");
    for body in [
        format!(".rept N\n{plain}.endr\n{entry}"),
        format!("{leaving}kern k1, 64\n{entry}"),
        format!(".macro plain\n{plain}.endm\n.if N\nplain\n.endif\n{entry}"),
        format!(
            "{kern}.macro nth i\nkern k\\i, 64\n.endm\n.altmacro\nnth %N\n.noaltmacro\n{entry}"
        ),
        format!("{kern}{entry}.if N\nkern k1, 64\n.endif\n"),
    ] {
        for made_with in [0, 1] {
            let ported = port(&format!("{GFX803}{body}"), &with(made_with));
            assert_eq!(lds_sizes(&ported, 1), [Some(64)], "{ported}");
            let source = Source::new("k.s", &*ported);
            let lists_it = |n| {
                let flat = kdasm::lower(&source, &by("22", with(n)), &NoIncludes, None).unwrap();
                String::from_utf8(flat.text).unwrap().contains("k1.kd")
            };
            assert!(lists_it(1) && !lists_it(0), "{ported}");
        }
    }
}

#[test]
fn a_header_on_a_function_in_another_branch_does_not_become_a_kernel() {
    let macros = format!(
        ".macro hdr\n{}.endm\n.macro outer\nhdr\n.endm\n",
        header("")
    );
    for call in ["f: hdr", "f: outer"] {
        let original = format!("{GFX803}{macros}{}hdr\n.if N\n{call}\n.endif\n", label("k"));
        refusal_at(&original, &with(0), call);
    }
    let original = format!(
        "{GFX803}.macro kern name, marked\n.amdgpu_hsa_kernel \\marked\n\\name:\n{}.endm\n\
         kern a, a\n.if N\nkern f, a\n.endif\n",
        header("")
    );
    assert_stops(
        &port(&original, &with(0)),
        with(1),
        "this label is no kernel",
    );
}

#[test]
fn an_old_mnemonic_that_arguments_make_is_refused_in_any_branch() {
    let operands = "v0, vcc, v1, v2";
    let macros = format!(
        ".macro whole op=v_add_i32\n\\op {operands}\n.endm\n\
         .macro part op\nv_\\op\\()_i32 {operands}\n.endm\n\
         .macro outer unused, name\npart \\name\n.endm\n"
    );
    let source = |code: &str| {
        format!(
            "{GFX803}{macros}{}.if N\n{code}\n.endif\n",
            kernel("k", "0")
        )
    };
    let options = by("5", with(0));
    for call in [
        "whole v_sub_i32",
        "whole",
        "part add",
        "part op=sub",
        "outer 1, add",
    ] {
        refusal_at(&source(call), &options, call);
    }
    let list = ".irp op, v_addc_u32, v_sub_i32";
    refusal_at(
        &source(&format!("{list}\n\\op {operands}\n.endr")),
        &options,
        list,
    );
    assert!(migrated(&source("outer add, min"), &options).is_ok());
}

#[test]
fn a_mnemonic_that_only_other_generations_have_renamed_gets_a_warning() {
    let original = format!(
        ".hsa_code_object_isa\n{}v_add_i32 v0, vcc, v1, v2\n",
        kernel("k", "0")
    );
    let (_, said) = migrated(&original, &by("5", on("gfx700", with(0)))).unwrap();
    assert!(said.contains("other generations refuse today"), "{said}");
}

#[test]
fn a_user_sgpr_count_is_not_raised_without_a_warning() {
    let fields = "enable_sgpr_kernarg_segment_ptr = 1\nuser_sgpr_count = N";
    let original = format!("{GFX803}{}{}", label("k"), header(fields));
    assert_stops(&port(&original, &with(2)), with(0), "user_sgpr_count");
    let (_, said) = migrated(&original, &with(0)).unwrap();
    assert!(said.contains("the port raises it"), "{said}");
}

#[test]
fn a_header_for_a_unified_register_file_is_refused() {
    let original = format!(".hsa_code_object_isa\n{}", kernel("k", "0"));
    refusal_at(&original, &on("gfx90a", with(0)), ".amd_kernel_code_t");
}

#[test]
fn a_capped_sgpr_count_is_explained_and_an_empty_kernarg_segment_has_no_argument() {
    let fields = "granulated_wavefront_sgpr_count = (N - 1) / 8\nkernarg_segment_byte_size = size";
    let original = format!(
        ".hsa_code_object_isa\nsize = 0\n{}{}",
        label("k"),
        header(fields)
    );
    let ported = port(&original, &on("gfx803", with(16)));
    assert!(
        ported.contains("that is allowed:\n    .amdhsa_next_free_sgpr"),
        "{ported}"
    );
    assert!(ported.contains("kernel_metadata %size, %N\n"), "{ported}");
    assert!(!ported.contains(".args"), "{ported}");
}
