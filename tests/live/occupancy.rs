//! Occupancy against the figure that clang 22 writes in its comments.

use std::fmt::Write;
use std::fs;

use kdasm::{CodeObject, Limiter, NoIncludes, Options, Resources, Source};

use crate::tools::{output_of, run};

/// VGPRs, SGPRs, bytes of LDS and an attribute for the work-group size.
const KERNELS: [(u32, u32, u32, &str); 12] = [
    (1, 1, 4, ""),
    (29, 1, 4, ""),
    (61, 1, 4, ""),
    (85, 1, 4, ""),
    (130, 1, 4, ""),
    (250, 1, 4, ""),
    (1, 90, 4, ""),
    (1, 1, 5000, "reqd_work_group_size(64, 1, 1)"),
    (1, 1, 30000, "amdgpu_flat_work_group_size(1, 192)"),
    (1, 1, 4, "reqd_work_group_size(448, 1, 1)"),
    (1, 1, 4, "reqd_work_group_size(1024, 1, 1)"),
    (40, 1, 20000, "amdgpu_flat_work_group_size(1, 1024)"),
];

fn opencl(agprs: &str) -> String {
    let mut text = String::new();
    for (index, (vgprs, sgprs, lds, attribute)) in KERNELS.into_iter().enumerate() {
        let registers = format!(
            r#"__asm volatile("" ::: "v{}", "s{}" {agprs});"#,
            vgprs - 1,
            sgprs - 1
        );
        let memory = format!("volatile local char tile[{lds}]; tile[0] = 1;");
        writeln!(
            text,
            "kernel __attribute__(({attribute})) void k{index}() {{ {registers} {memory} }}"
        )
        .unwrap();
    }
    text
}

#[test]
fn occupancy_is_that_of_clang() {
    let folder = tempfile::tempdir().unwrap();
    for (target, agprs) in [
        ("gfx701", ""),
        ("gfx803", ""),
        ("gfx908", r#", "a49""#),
        ("gfx90a", ""),
        ("gfx90a", r#", "a49""#),
        ("gfx950", r#", "a20""#),
        ("gfx1010", ""),
        ("gfx1030 -mwavefrontsize64", ""),
        ("gfx1030 -mcumode", ""),
        ("gfx1100", ""),
        ("gfx1102 -mwavefrontsize64", ""),
        ("gfx12-generic", ""),
        ("gfx1250", ""),
    ] {
        fs::write(folder.path().join("k.cl"), opencl(agprs)).unwrap();
        let options =
            format!("-nogpulib --target=amdgcn-amd-amdhsa -O1 -S -o - k.cl -mcpu={target}");
        let text = run(folder.path(), "clang-22", &options);
        let figures = text
            .lines()
            .filter_map(|line| line.strip_prefix("; Occupancy: "));
        let theirs: Vec<u32> = figures.map(|figure| figure.parse().unwrap()).collect();
        assert_eq!(theirs.len(), KERNELS.len());

        let assembly =
            kdasm::assemble(&Source::new("k.s", text), &Options::default(), &NoIncludes).unwrap();
        let ours = resources(assembly.object());
        let occupancies: Vec<u32> = ours.iter().map(|used| used.occupancy).collect();
        assert_eq!(occupancies, theirs, "{target}{agprs}");

        let binary = output_of(folder.path(), "clang-22", &options.replace("-S", "-c"));
        let of_binary = resources(&CodeObject::parse(&binary).unwrap());
        assert_eq!(of_binary, ours, "{target}{agprs}");
        let with_most_lds = ours[8];
        assert!(with_most_lds.vgprs <= 50, "{target}{agprs}");
        assert_eq!(with_most_lds.limited_by, Some(Limiter::Lds), "{target}");
    }
}

pub fn resources(object: &CodeObject<'_>) -> Vec<Resources> {
    let metadata = object.metadata();
    let kernels = object.kernels().iter();
    kernels
        .map(|kernel| kernel.resources(metadata.kernel(kernel)))
        .collect()
}
