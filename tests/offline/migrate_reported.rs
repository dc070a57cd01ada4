//! Ports that were once certified although they differed from their originals, or did not build.

use kdasm::{Assembly, CheckOptions, Diagnostics, NoIncludes, Options, Source};

use crate::porting::{GFX803, migrated, refusal_at};
use crate::support::for_processor;

const GFX900: &str = ".hsa_code_object_isa 9, 0, 0, \"AMD\", \"AMDGPU\"\n";

/// `before` comes ahead of the kernel `k`.
fn kernel(before: &str, fields: &str, code: &str) -> String {
    format!(
        "{before}.p2align 8\n.amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n{fields}\n\
         .end_amd_kernel_code_t\n{code}\ns_endpgm\n"
    )
}

fn port_with(text: &str, options: &Options) -> Result<String, Diagnostics> {
    Ok(migrated(text, options)?.0)
}

#[track_caller]
fn port(text: &str) -> String {
    port_with(text, &Options::default()).unwrap_or_else(|refusal| panic!("{refusal}"))
}

#[track_caller]
fn assert_refused_at(text: &str, line: &str) {
    refusal_at(text, &Options::default(), line);
}

/// As the latest release assembles it.
fn assembled(text: &str) -> Assembly {
    let mut options = Options::default();
    options.llvm = "22".parse().ok();
    kdasm::assemble(&Source::new("k.s", text), &options, &NoIncludes).unwrap()
}

fn findings(text: &str) -> Vec<&'static str> {
    let (source, rules) = (Source::new("k.s", text), CheckOptions::default());
    let found = kdasm::check(&source, &Options::default(), &NoIncludes, &rules);
    found.iter().map(|diagnostic| diagnostic.code).collect()
}

#[track_caller]
fn assert_no_new_finding(original: &str, ported: &str) {
    let before = findings(original);
    let mut new = findings(ported);
    new.retain(|code| !before.contains(code));
    assert!(new.is_empty(), "{new:?} in {ported}");
}

fn version_3(target: &str, alignment: u32) -> String {
    format!(
        "{target}\n.globl k\n.p2align {alignment}\nk: s_endpgm\n.rodata\n.p2align 6\n\
         .amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n\
         .amdgpu_metadata\namdhsa.version: [ 1, 0 ]\namdhsa.kernels:\n\
         - {{ .name: k, .symbol: k.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8,\n\
         .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,\n\
         .sgpr_count: 14, .vgpr_count: 4, .max_flat_workgroup_size: 64 }}\n.end_amdgpu_metadata\n"
    )
}

#[test]
fn what_depends_on_the_label_of_a_kernel_is_refused_at_its_line() {
    for line in [
        ".Lpc: s_sub_u32 s0, s0, .Lpc - k",
        "s_mov_b32 s0, k@abs32@lo",
        ".long . - k",
        ".org 512",
        ".if . - k == 256",
    ] {
        let closer = if line.starts_with(".if") {
            "\n.endif"
        } else {
            ""
        };
        assert_refused_at(&kernel(GFX900, "", &format!("{line}{closer}")), line);
    }
    let derived = "size = .Lend - k\ns_mov_b32 s0, size\n.Lend:";
    assert_refused_at(&kernel(GFX900, "", derived), "s_mov_b32 s0, size");
    let untaken = ".if 0\ns_mov_b32 s0, . - k\n.endif";
    assert_refused_at(&kernel(GFX900, "", untaken), "s_mov_b32 s0, . - k");
}

#[test]
fn what_only_other_values_would_break_is_refused_at_its_line() {
    let measure = ".macro measure from\ns_mov_b32 s0, .Lend - \\from\n.endm\n";
    let default = ".macro default name\n.ifndef \\name\ns_nop 1\n.endif\n.endm\n";
    let other_kernel = kernel("", "", ".Lother:").replace(" k\nk:", " j\nj:");
    for (before, line, closer) in [
        (measure, "measure k", ""),
        (&other_kernel, "s_mov_b32 s0, .Lend - .Lother", ""),
        ("", "s_mov_b32 s0, .Lend - .Lstart", ""),
        ("", ".org 512", ""),
        (default, "default .amdgcn.gfx_generation_number", ""),
        ("", ".ifdef UC_VERSION_GFX7", ".endif"),
        ("", ".ifdef k.kd", ".endif"),
        ("", ".set .kernel.vgpr_count, 3", ""),
        ("", ".irpc digit, \"12\"", ".endr"),
        ("", ".long late", ""),
        ("", ".amdgpu_hsa_kernel as_data", "as_data: .zero 256"),
    ] {
        let code = format!(".if 0\n{line}\n{closer}\n.endif\n.Lend:\nlate = 1\nlate = 2");
        let text =
            kernel(&format!("{GFX900}{before}"), "", &code).replace("\nk:", "\n.Lstart:\nk:");
        assert_refused_at(&text, line);
    }
    for line in ["s_nop .option.machine_version_\\part", ".ascii \"\\+\""] {
        let before = format!("{GFX900}.macro unused part\n{line}\n.endm\n");
        assert_refused_at(&kernel(&before, "", ""), line);
    }
}

#[test]
fn what_the_port_would_give_another_value_is_refused_at_its_line() {
    for line in [".set other, k", ".amdgcn.next_free_vgpr = 3"] {
        assert_refused_at(&kernel(GFX900, "", &format!(".globl other\n{line}")), line);
    }
    let line = "s_mov_b32 s0, \\@";
    let before = format!("{GFX900}.macro count\n{line}\n.endm\nlds = 4\n");
    assert_refused_at(
        &kernel(&before, "workgroup_group_segment_byte_size = lds", ""),
        line,
    );
}

#[test]
fn a_macro_that_is_called_by_a_built_name_is_protected_from_altmacro() {
    let code = ".macro add_a x\ns_mov_b32 s0, x + \\x\n.endm\n.macro call end\nadd_\\end 1\n.endm\n\
                .altmacro\n.if 0\ncall a\n.endif";
    assert!(port(&kernel(GFX803, "", code)).contains("x + \\x_"));
}

#[test]
fn an_instruction_that_is_misread_is_mended_for_every_processor_that_the_source_allows() {
    let mut options = for_processor("gfx803");
    options.llvm = "5".parse().ok();
    let ported = port_with(&kernel("", "", "v_mad_f16 v0, v1, v2, v3"), &options).unwrap();
    let for_each = ".if .amdgcn.gfx_generation_number < 9\n    v_mad_f16 v0, v1, v2, v3\n\
                    .else\n    v_mad_legacy_f16 v0, v1, v2, v3\n.endif\n";
    assert!(ported.contains(for_each), "{ported}");
    let passed = ".irp op, v_mad_f16";
    refusal_at(
        &kernel("", "", &format!("{passed}\n\\op v0, v1, v2, v3\n.endr")),
        &options,
        passed,
    );
}

#[test]
fn the_size_in_the_metadata_covers_the_hidden_arguments_that_v2_left_out() {
    let metadata = ".amd_amdgpu_hsa_metadata\nVersion: [ 1, 0 ]\nKernels:\n- Name: k\n  SymbolName: k\n  Args:\n\
        \x20 - { Size: 4, Align: 4, ValueKind: ByValue }\n\
        \x20 - { Size: 8, Align: 8, ValueKind: HiddenGlobalOffsetX }\n.end_amd_amdgpu_hsa_metadata";
    let ported = port(&kernel(GFX803, "kernarg_segment_byte_size = 4", metadata));
    assert!(
        ported.contains(".amdhsa_kernarg_size 4") && ported.contains(".kernarg_segment_size: 16"),
        "{ported}"
    );
}

#[test]
fn a_distance_within_the_code_is_kept() {
    let code = ".Lstart: s_mov_b32 s0, .Lend - .Lstart\n.Lend:\n.size k, .Lend - k";
    assert!(port(&kernel(GFX900, "", code)).contains(code));
}

#[test]
fn a_test_for_the_other_dialect_is_refused_at_its_line() {
    let test = ".ifdef .amdgcn.gfx_generation_number";
    let before = format!("{GFX803}{test}\nLDS = 128\n.else\nLDS = 4096\n.endif\n");
    assert_refused_at(
        &kernel(&before, "workgroup_group_segment_byte_size = LDS", ""),
        test,
    );
}

#[test]
fn a_parameter_that_is_named_like_a_mnemonic_is_renamed() {
    let code = ".altmacro\n.irp v_add_f32, v_add_f16\nv_add_f32 v0, v0, v0\n.endr\n.noaltmacro";
    let ported = Source::new("k.s", port(&kernel(GFX803, "", code)));
    let flat = kdasm::lower(&ported, &Options::default(), &NoIncludes, None).unwrap();
    assert!(
        String::from_utf8(flat.text)
            .unwrap()
            .contains("v_add_f32 v0, v0, v0")
    );
}

#[test]
fn an_ampersand_after_a_parameter_stays_an_operator() {
    let code = ".altmacro\n.macro low value\ns_mov_b32 s0, \\value&3\n.endm\nlow 6";
    assert!(port(&kernel(GFX803, "", code)).contains("\\value &3"));
}

#[test]
fn the_descriptor_of_a_hidden_or_local_kernel_is_exported() {
    let hidden = port(&kernel(&format!("{GFX803}.globl k\n.hidden k\n"), "", ""));
    assert!(hidden.contains(".protected k.kd"), "{hidden}");
    let by_macro = format!("{GFX803}.macro hide name\n.hidden \\name\n.endm\nhide k\n");
    assert!(port(&kernel(&by_macro, "", "")).contains(".protected k.kd"));
    let local = port(&kernel(&format!("{GFX803}.local k\n"), "", ""));
    assert!(
        local.contains(".globl k") && !local.contains(".local"),
        "{local}"
    );
}

#[test]
fn a_plain_target_with_the_metadata_of_v3_keeps_its_64_lanes() {
    let ported = port(&version_3(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1010\"",
        8,
    ));
    let assembly = assembled(&ported);
    assert_eq!(assembly.object().kernels()[0].resources(None).wave_size, 64);
    assert_eq!(assembly.object().target().to_string(), "gfx1010:xnack-");
}

#[test]
fn the_entry_of_a_v3_kernel_is_aligned() {
    let ported = port_with(&version_3("", 6), &for_processor("gfx906")).unwrap();
    assert!(ported.contains(".p2align 8\nk:"), "{ported}");
}

#[test]
fn features_are_not_widened_to_any() {
    let fields = "granulated_wavefront_sgpr_count = 1\nwavefront_sgpr_count = 16";
    for (stepping, target) in [(6, "gfx906:sramecc-:xnack-"), (7, "gfx906:sramecc-:xnack+")] {
        let isa = format!(".hsa_code_object_isa 9, 0, {stepping}, \"AMD\", \"AMDGPU\"\n");
        let code = if stepping == 6 {
            "s_mov_b32 s15, 0"
        } else {
            ""
        };
        let original = kernel(&isa, fields, code);
        let ported = port_with(&original, &for_processor("gfx906")).unwrap();
        assert_eq!(assembled(&ported).object().target().to_string(), target);
        assert_no_new_finding(&original, &ported);
    }
}

#[test]
fn a_processor_that_only_early_releases_took_for_v2_is_ported() {
    let isa = ".hsa_code_object_isa 9, 0, 8, \"AMD\", \"AMDGPU\"\n";
    let ported = port(&kernel(
        isa,
        "",
        ".amd_amdgpu_isa \"amdgcn-amd-amdhsa--gfx908\"",
    ));
    assert_eq!(assembled(&ported).object().target().processor(), "gfx908");
}

#[test]
fn old_instructions_are_rewritten_in_every_branch() {
    let load = "global_load_dword v0, v[2:3], s[0:1]";
    let ported = port(&kernel(
        GFX900,
        "",
        &format!("{load}\n.if 0\n{load}\n.endif"),
    ));
    assert_eq!(
        ported.matches("global_load_dword v0, v2, s[0:1]").count(),
        2
    );
}

#[test]
fn an_instruction_that_cannot_be_rewritten_is_refused_at_its_line() {
    let passed = "global_load_dword v0, \\address, s[0:1]";
    let code = format!(".macro load address\n{passed}\n.endm\nload v[2:3]");
    assert_refused_at(&kernel(GFX900, "", &code), passed);
    assert_refused_at(
        &kernel(GFX900, "", "s_mov_fed_b32 s0, s1"),
        "s_mov_fed_b32 s0, s1",
    );
    let of_llvm_5 = "v_mad_f16 v0, v1, v2, v3";
    let code = format!("v_add_i32 v0, vcc, v1, v2\n{of_llvm_5}");
    assert_refused_at(&kernel(GFX900, "", &code), of_llvm_5);
}

#[test]
fn gfx9_gets_its_sgprs_in_blocks_of_16() {
    let fields = "granulated_wavefront_sgpr_count = 2\nwavefront_sgpr_count = 32";
    let original = kernel(GFX900, fields, "s_mov_b32 s27, 0");
    let migration = kdasm::migrate(
        &Source::new("k.s", &*original),
        &Options::default(),
        &NoIncludes,
        4,
    );
    assert!(!migration.unwrap().diagnostics.to_string().contains("24"));
    let ported = port(&original);
    assert!(ported.contains(".sgpr_count: 32"), "{ported}");
    assert_no_new_finding(&original, &ported);
}

#[test]
fn gfx9_keeps_its_granules_where_only_the_extras_reach_past_them() {
    let code = "s_mov_b32 s21, 0\ns_mov_b32 flat_scratch_lo, 0";
    let assembly = assembled(&port(&kernel(
        GFX900,
        "granulated_wavefront_sgpr_count = 2",
        code,
    )));
    let launch = assembly.object().kernels()[0].launch();
    assert_eq!(launch.get("granulated_wavefront_sgpr_count"), Some(2));
}

#[test]
fn a_port_that_names_no_processor_does_not_assemble_with_other_granules() {
    let original = kernel(".hsa_code_object_isa\n", "compute_pgm_rsrc1_vgprs = 3", "");
    let ported = Source::new(
        "k.s",
        port_with(&original, &for_processor("gfx803")).unwrap(),
    );
    let assembles = |name| kdasm::assemble(&ported, &for_processor(name), &NoIncludes).is_ok();
    assert!(assembles("gfx906") && !assembles("gfx1010"));
}

#[test]
fn a_source_for_the_c_preprocessor_is_refused_at_its_first_directive() {
    let fields =
        "#ifdef BIG\ncompute_pgm_rsrc1_vgprs = 15\n#else\ncompute_pgm_rsrc1_vgprs = 1\n#endif";
    assert_refused_at(&kernel(GFX900, fields, ""), "#ifdef BIG");
}

#[test]
fn a_header_on_a_function_does_not_become_a_kernel() {
    let marked = kernel(GFX900, "", "");
    let unmarked = marked.replace(".amdgpu_hsa_kernel k\n", "");
    assert_refused_at(&unmarked, ".amd_kernel_code_t");
    let at_times = marked.replace(
        ".amdgpu_hsa_kernel k\n",
        ".ifndef F\n.amdgpu_hsa_kernel k\n.endif\n",
    );
    assert_refused_at(&at_times, ".amd_kernel_code_t");
}

#[test]
fn a_descriptor_keeps_out_of_a_table_of_constants() {
    let before = format!("{GFX900}.rodata\ntable: .long 1\n.text\n");
    let ported = port(&kernel(&before, "", ".rodata\n.long 2\n.text"));
    assert!(ported.contains(".pushsection .rodata.kd"), "{ported}");
}

#[test]
fn a_comparison_that_early_releases_made_1_is_refused_even_where_it_is_false() {
    let mut options = Options::default();
    options.llvm = "5".parse().ok();
    let line = "lds = 256 * (2 > 3)";
    let text = kernel(
        &format!("{GFX803}{line}\n"),
        "workgroup_group_segment_byte_size = lds",
        "",
    );
    refusal_at(&text, &options, line);
    assert!(port_with(&text.replace("(2 > 3)", "!!(2 > 3)"), &options).is_ok());
}

#[test]
fn generated_metadata_lets_hip_pass_the_arguments_and_launch_all_that_fits() {
    for (granules, largest) in [(0, 1024), (15, 1024), (16, 768), (31, 512), (63, 256)] {
        let fields =
            format!("kernarg_segment_byte_size = 24\ncompute_pgm_rsrc1_vgprs = {granules}");
        let assembly = assembled(&port(&kernel(GFX803, &fields, "")));
        let metadata = assembly.object().metadata();
        let kernel = metadata.kernel(&assembly.object().kernels()[0]).unwrap();
        let arguments: Vec<_> = kernel
            .arguments()
            .map(|it| (it.offset(), it.size()))
            .collect();
        assert_eq!(arguments, [(Some(0), Some(24))]);
        assert_eq!(kernel.number(".max_flat_workgroup_size"), Some(largest));
    }
}

#[test]
fn an_alignment_pads_code_with_what_it_did() {
    for (old, new) in [
        (".p2align 4, 0", ".p2align 4"),
        (".balign 16,0x0,12 // why", ".balign 16, , 12 // why"),
        (".p2align 4, ZERO", ".p2align 4"),
        (".balignl 16", ".balignl 16, 0"),
        (".p2alignw 4,, 12", ".p2alignw 4, 0, 12"),
        (".p2align 4, 1", ".p2align 4, 1"),
        (".p2alignl 4, 0", ".p2alignl 4, 0"),
    ] {
        let code = format!("ZERO = 0\n.if ZERO\n{old}\n.endif");
        let ported = port(&kernel(GFX900, "", &code));
        assert!(ported.contains(&format!("\n{new}\n")), "{ported}");
    }
    let passed = ".macro pad fill\n.p2align 4, \\fill\n.endm\npad 0";
    assert_refused_at(&kernel(GFX900, "", passed), ".p2align 4, \\fill");
}

#[test]
fn a_symbol_that_can_get_several_values_after_its_use_is_refused() {
    for (user, values) in [
        ("Y = Z * 4", "Z = 1\nZ = 1"),
        (".set Y, Z", "Z = 1\n.if 0\nZ = 2\n.endif"),
        ("Y = Z", "Z = 1\n.macro bump\nZ = Z + 1\n.endm"),
        (".long Z", "Z = 1\n.if 0\nZ = 2\n.endif"),
        (".long Z", ".irp value, 1\nZ = \\value\n.endr"),
    ] {
        assert_refused_at(&kernel(GFX900, "", &format!("{user}\n{values}")), user);
    }
    let one_value = ".long Z\n.if 0\nZ = 1\n.elseif 0\nZ = 2\n.else\nZ = 3\n.endif";
    let by_macro = ".macro new name\n\\name = 1\n.endm\nnew Z\n.long Z\nZ = 2\nZ = 3";
    for code in [one_value, by_macro] {
        assert!(port(&kernel(GFX900, "", code)).contains(code));
    }
    let another = format!("{by_macro}\nY = X\nX = 1\nX = 1");
    assert_refused_at(&kernel(GFX900, "", &another), "Y = X");
}

#[test]
fn a_port_with_no_isa_directive_does_not_assemble_with_other_granules() {
    for version in ["", ".hsa_code_object_version 2, 1\n"] {
        let original = kernel(version, "compute_pgm_rsrc1_vgprs = 3", "");
        let ported = port_with(&original, &for_processor("gfx803")).unwrap();
        let ported = Source::new("k.s", ported);
        let assembles = |name| kdasm::assemble(&ported, &for_processor(name), &NoIncludes).is_ok();
        assert!(assembles("gfx906") && !assembles("gfx1010"));
    }
}

#[test]
fn a_string_of_the_metadata_is_kept_or_the_port_is_refused() {
    let with = |printf: &str, type_name: &str| {
        let metadata = format!(
            ".amd_amdgpu_hsa_metadata\nVersion: [ 1, 0 ]\n{printf}\nKernels:\n- Name: k\n  \
             SymbolName: x\n  Args:\n  - Size: 4\n    Align: 4\n    ValueKind: ByValue\n\
             {type_name}\n.end_amd_amdgpu_hsa_metadata\n"
        );
        // The size of LDS puts the metadata of the port in a macro.
        let fields = "workgroup_group_segment_byte_size = lds";
        kernel(&format!("{GFX900}lds = 64\n"), fields, "") + &metadata
    };
    for printf in [r"Printf: [ '1:0:\@' ]", r"Printf: [ '1:0:a\+b' ]"] {
        assert_refused_at(&with(printf, ""), printf);
    }
    let type_name = r"    TypeName: 'a\()b'";
    assert_refused_at(&with("", type_name), type_name);
    for kept in [r"'1:0:%d\n'", r#""1:0:\x5C@""#] {
        assert!(port(&with(&format!("Printf: [ {kept} ]"), "")).contains(kept));
    }
}

#[test]
fn a_block_comment_of_several_lines_stays_a_comment_when_its_field_goes() {
    let original = kernel(GFX900, "is_ptr64 = 1 /* one\n two */", "");
    for line_break in ["\n", "\r\n"] {
        let ported = port(&original.replace('\n', line_break));
        let comment = ["// is_ptr64 = 1 /* one", "// two */"].join(line_break);
        assert!(ported.contains(&comment), "{ported}");
    }
}
