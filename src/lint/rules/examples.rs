//! Builds the rules' examples, which are whole sources, from the parts that differ.

/// The first argument, or the default after the `;` if there is none.
macro_rules! or {
    (; $default:literal) => {
        $default
    };
    ($given:literal; $default:literal) => {
        $given
    };
}

/// Kernel `k` with a descriptor.
macro_rules! with_descriptor {
    ($(cpu: $cpu:literal,)? $(code: $code:literal,)? $(vgprs: $vgprs:literal,)? $(sgprs: $sgprs:literal,)? [$($line:literal),*]) => {
        concat!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--", or!($($cpu)?; "gfx900"), "\"\n",
            ".p2align 8\n",
            "k:\n",
            $("  ", $code, "\n",)?
            "  s_endpgm\n",
            ".p2align 6\n",
            ".amdhsa_kernel k\n",
            "  .amdhsa_next_free_vgpr ", or!($($vgprs)?; 4), "\n",
            "  .amdhsa_next_free_sgpr ", or!($($sgprs)?; 8), "\n",
            $("  ", $line, "\n",)*
            ".end_amdhsa_kernel\n",
        )
    };
}

/// Kernel `k` with a header.
macro_rules! with_header {
    ($($line:literal),*) => {
        concat!(
            ".hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n",
            ".p2align 8\n",
            ".amdgpu_hsa_kernel k\n",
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
        $kernel:expr $(, symbol: $symbol:literal)? $(, kernarg: $kernarg:literal)? $(, lds: $lds:literal)?
        $(, scratch: $scratch:literal)? $(, lanes: $lanes:literal)? $(, vgprs: $vgprs:literal)?
        $(, workgroup: $workgroup:literal)? $(, arguments: [$($argument:literal),*])?
    ) => {
        concat!(
            $kernel,
            ".amdgpu_metadata\n",
            "amdhsa.version: [1, 1]\n",
            "amdhsa.kernels:\n",
            "  - .name: k\n",
            "    .symbol: ", or!($($symbol)?; "k.kd"), "\n",
            "    .kernarg_segment_size: ", or!($($kernarg)?; 0), "\n",
            "    .kernarg_segment_align: 8\n",
            "    .group_segment_fixed_size: ", or!($($lds)?; 0), "\n",
            "    .private_segment_fixed_size: ", or!($($scratch)?; 0), "\n",
            "    .wavefront_size: ", or!($($lanes)?; 64), "\n",
            "    .sgpr_count: 14\n",
            "    .vgpr_count: ", or!($($vgprs)?; 4), "\n",
            "    .max_flat_workgroup_size: ", or!($($workgroup)?; 64), "\n",
            $("    .args:\n", $("      - { ", $argument, " }\n",)*)?
            ".end_amdgpu_metadata\n",
        )
    };
}
