//! Builds the rules' examples, which are whole sources, from the parts that differ.

/// The first argument, or the default after the `;` if there is none.
macro_rules! or {
    (; $default:expr) => {
        $default
    };
    ($given:literal; $default:expr) => {
        $given
    };
}

/// Kernel `k` with a descriptor.
macro_rules! with_descriptor {
    (
        $(name: $name:literal,)? $(binding: $binding:literal,)? $(cpu: $cpu:literal,)? $(code: $code:literal,)?
        $(vgprs: $vgprs:literal,)? $(sgprs: $sgprs:literal,)? [$($line:expr),*]
    ) => {
        concat!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--", or!($($cpu)?; "gfx900"), "\"\n",
            or!($($binding)?; concat!(".globl ", or!($($name)?; "k"), "\n")),
            ".p2align 8\n",
            or!($($name)?; "k"), ":\n",
            $("  ", $code, "\n",)?
            "  s_endpgm\n",
            ".p2align 6\n",
            ".amdhsa_kernel ", or!($($name)?; "k"), "\n",
            "  .amdhsa_next_free_vgpr ", or!($($vgprs)?; 4), "\n",
            "  .amdhsa_next_free_sgpr ", or!($($sgprs)?; 8), "\n",
            $("  ", $line, "\n",)*
            ".end_amdhsa_kernel\n",
        )
    };
}

/// Kernel `k` with a descriptor, and a pointer to so many bytes of arguments.
macro_rules! with_arguments {
    ($bytes:literal) => {
        with_descriptor!([
            ".amdhsa_user_sgpr_kernarg_segment_ptr 1",
            concat!(".amdhsa_kernarg_size ", $bytes)
        ])
    };
}

/// Kernel `k` with a header. The lines come after a `;` if anything else is given.
macro_rules! with_header {
    ($($line:literal),*) => {
        with_header!(; $($line),*)
    };
    ($(version: $version:literal)? $(isa: $isa:literal)? $(marker: $marker:literal)?; $($line:literal),*) => {
        concat!(
            or!($($version)?; ".hsa_code_object_version 2, 1\n"),
            ".hsa_code_object_isa ", or!($($isa)?; "8, 0, 3"), ", \"AMD\", \"AMDGPU\"\n",
            ".p2align 8\n",
            or!($($marker)?; ".amdgpu_hsa_kernel k\n"),
            "k:\n",
            ".amd_kernel_code_t\n",
            $("  ", $line, "\n",)*
            ".end_amd_kernel_code_t\n",
            "  s_endpgm\n",
        )
    };
}

/// A kernel from `with_descriptor!`, and its metadata.
macro_rules! with_metadata {
    (
        $kernel:expr $(, name: $name:literal)? $(, version: $version:literal)? $(, target: $target:literal)?
        $(, symbol: $symbol:literal)? $(, kernarg: $kernarg:literal)? $(, lds: $lds:literal)?
        $(, scratch: $scratch:literal)? $(, lanes: $lanes:literal)? $(, vgprs: $vgprs:literal)?
        $(, workgroup: $workgroup:literal)? $(, extra: $extra:literal)? $(, arguments: [$($argument:literal),*])?
    ) => {
        concat!(
            $kernel,
            ".amdgpu_metadata\n",
            "amdhsa.version: ", or!($($version)?; "[1, 1]"), "\n",
            $("amdhsa.target: amdgcn-amd-amdhsa--", $target, "\n",)?
            "amdhsa.kernels:\n",
            "  - .name: ", or!($($name)?; "k"), "\n",
            "    .symbol: ", or!($($symbol)?; concat!(or!($($name)?; "k"), ".kd")), "\n",
            "    .kernarg_segment_size: ", or!($($kernarg)?; 0), "\n",
            "    .kernarg_segment_align: 8\n",
            "    .group_segment_fixed_size: ", or!($($lds)?; 0), "\n",
            "    .private_segment_fixed_size: ", or!($($scratch)?; 0), "\n",
            "    .wavefront_size: ", or!($($lanes)?; 64), "\n",
            "    .sgpr_count: 14\n",
            "    .vgpr_count: ", or!($($vgprs)?; 4), "\n",
            "    .max_flat_workgroup_size: ", or!($($workgroup)?; 64), "\n",
            $("    ", $extra, "\n",)?
            $("    .args:\n", $("      - { ", $argument, " }\n",)*)?
            ".end_amdgpu_metadata\n",
        )
    };
}
