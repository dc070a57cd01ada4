//! The figures of a kernel, from its source and from its object.

use kdasm::{CodeObject, Limiter, NoIncludes, Options, Resources, Source};

/// Of a kernel for gfx906 with these directives, whose metadata has these keys.
fn resources(directives: &str, keys: &str) -> [Resources; 2] {
    let text = format!(
        r#".amdgcn_target "amdgcn-amd-amdhsa--gfx906"
k:
.rodata
.amdhsa_kernel k
{directives}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{ .name: k, .symbol: k.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .max_flat_workgroup_size: 256, {keys} }}
.end_amdgpu_metadata
"#
    );
    let source = Source::new("k.s", text);
    let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes).unwrap();
    let elf = assembly.to_elf();
    [assembly.object(), &CodeObject::parse(&elf).unwrap()].map(|object| {
        let kernel = &object.kernels()[0];
        kernel.resources(object.metadata().kernel(kernel))
    })
}

const PADDED: &str = ".amdhsa_next_free_vgpr 85\n.amdhsa_next_free_sgpr 96";
const FEW: &str = ".vgpr_count: 3, .sgpr_count: 10";

#[test]
fn padding_for_lds_is_allocation_and_lds_is_to_blame() {
    let directives = format!("{PADDED}\n.amdhsa_group_segment_fixed_size 30000");
    let [used, of_binary] = resources(&directives, FEW);
    assert_eq!(used, of_binary);
    assert_eq!((used.vgprs, used.allocated_vgprs), (3, 88));
    assert_eq!((used.sgprs, used.allocated_sgprs), (10, Some(104)));
    assert_eq!((used.occupancy, used.limited_by), (2, Some(Limiter::Lds)));
}

#[test]
fn padding_for_an_attribute_still_limits_the_occupancy() {
    let directives = format!("{PADDED}\n.amdhsa_group_segment_fixed_size 8000");
    let [used, of_binary] = resources(&directives, FEW);
    assert_eq!(used, of_binary);
    assert_eq!((used.vgprs, used.occupancy), (3, 2));
    assert_eq!(used.limited_by, Some(Limiter::Vgprs));
}

#[test]
fn a_count_that_no_padding_explains_is_passed_over() {
    let directives = ".amdhsa_next_free_vgpr 128\n.amdhsa_next_free_sgpr 4";
    for used in resources(directives, FEW) {
        assert_eq!((used.vgprs, used.occupancy), (128, 2));
    }
}

#[test]
fn the_descriptor_or_the_metadata_marks_a_dynamic_stack() {
    let marks = |directive: &str, key: &str| {
        resources(&format!("{PADDED}\n{directive}"), &format!("{FEW}, {key}"))
            .map(|used| used.dynamic_stack)
    };
    assert_eq!(marks("", ".uses_dynamic_stack: false"), [false; 2]);
    assert_eq!(marks("", ".uses_dynamic_stack: true"), [true; 2]);
    assert_eq!(marks(".amdhsa_uses_dynamic_stack 1", ""), [true; 2]);
}
