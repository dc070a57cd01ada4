//! `kdasm show`, and the budgets behind it.

use kdasm::{CodeObject, Limiter};
use proptest::prelude::*;
use proptest::sample::select;

use crate::command::{Folder, LEGACY, code_object};
use crate::dump::library;
use crate::support::{seeded, snapshot};

const PRELOADING: &str = include_str!("../inputs/preloading.s");

fn folder() -> Folder {
    let padded = Needs {
        vgprs: 3,
        padded_vgprs: 97,
        sgprs: 8,
        lds: 16384,
        size: 256,
    };
    Folder::with(&[
        ("k.s", PRELOADING.as_bytes()),
        ("k.co", &code_object(PRELOADING)),
        ("v2.s", LEGACY.as_bytes()),
        ("lib.so", &library()),
        ("padded.co", &padded.object("gfx942")),
    ])
}

#[test]
fn a_kernel_is_shown_in_full() {
    let folder = folder();
    let lines = [
        "show k.s",
        "show k.s --emit json",
        "show lib.so --arch fiji",
        "show padded.co",
        "dump padded.co k.co --sort scratch",
    ];
    let transcript = lines.map(|line| format!("$ kdasm {line}\n{}", folder.run(line).exits(0)));
    snapshot("cli_show", &transcript.join("\n"));
}

#[test]
fn a_source_and_its_binary_show_the_same() {
    let folder = folder();
    let [source, binary] = ["show k.s", "show k.co"].map(|line| folder.run(line).exits(0));
    assert_eq!(source.replace("k.s", "k.co"), binary);
}

#[test]
fn a_source_takes_the_options_and_the_filters() {
    let folder = folder();
    let bare =
        b".amdhsa_kernel k\n.amdhsa_next_free_vgpr N\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel";
    let line = "show - -arch=amdgcn -mcpu=gfx1030 --defsym N=40 --arch gfx1030 --emit json";
    let kernel = &folder.pipe(bare, line).json(0)["kernels"][0];
    assert_eq!(kernel["budgets"][0]["used"], 40);
    assert_eq!(kernel["budgets"][0]["limit"], 256);
    assert_eq!(kernel["scratch_limit"], 8191 * 1024 / 32);
    folder
        .run("show k.s --arch gfx90a")
        .refuses(1, "it has gfx942");
    folder
        .run("show k.s --kernel add")
        .refuses(1, "no kernel matches `add`");
    folder
        .pipe(b"s_endpgm", "show - -mcpu=gfx900")
        .refuses(1, "it has no kernel");
    folder
        .pipe(bare, "show - -mcpu=gfx900")
        .refuses(1, "undefined-symbol");
}

#[test]
fn a_count_that_is_only_rounded_up_is_not_past_the_limit() {
    let object = code_object(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"
         .amdhsa_kernel k
           .amdhsa_next_free_vgpr 8
           .amdhsa_next_free_sgpr 102
           .amdhsa_group_segment_fixed_size 65540
           .amdhsa_private_segment_fixed_size 131060
         .end_amdhsa_kernel",
    );
    let text = folder().pipe(&object, "show -").exits(0);
    let row = |resource| text.lines().find(|row| row.starts_with(resource)).unwrap();
    assert!(row("SGPRs").ends_with("rounded up"), "{text}");
    assert!(row("scratch").contains(" 131056 "), "{text}");
    assert!(row("scratch").ends_with("past the limit"), "{text}");
    assert!(row("LDS").ends_with("past the limit"), "{text}");
}

#[derive(Clone, Copy, Debug)]
struct Needs {
    vgprs: u64,
    /// The least that is allocated.
    padded_vgprs: u64,
    /// With the extras, of which there are at most 6.
    sgprs: u64,
    lds: u64,
    size: u64,
}

impl Needs {
    fn object(self, processor: &str) -> Vec<u8> {
        let Self {
            vgprs,
            sgprs,
            lds,
            size,
            ..
        } = self;
        let allocated = vgprs.max(self.padded_vgprs);
        let accum_offset = if processor == "gfx942" {
            ".amdhsa_accum_offset 4"
        } else {
            ""
        };
        code_object(&format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"
             .amdhsa_kernel k
               .amdhsa_next_free_vgpr {allocated}
               .amdhsa_next_free_sgpr {sgprs} - 6
               .amdhsa_group_segment_fixed_size {lds}
               {accum_offset}
             .end_amdhsa_kernel
             .amdgpu_metadata
             {{ amdhsa.version: [1, 2], amdhsa.kernels: [{{ .name: k, .symbol: k.kd,
               .kernarg_segment_size: 0, .kernarg_segment_align: 4, .wavefront_size: 64,
               .group_segment_fixed_size: {lds}, .private_segment_fixed_size: 0,
               .vgpr_count: {vgprs}, .agpr_count: 0, .sgpr_count: {sgprs},
               .max_flat_workgroup_size: {size}, .reqd_workgroup_size: [{size}, 1, 1] }}] }}
             .end_amdgpu_metadata"
        ))
    }

    fn measure(self, processor: &str) -> (u32, Vec<kdasm::Budget>) {
        let elf = self.object(processor);
        let object = CodeObject::parse(&elf).unwrap();
        let (kernel, metadata) = (&object.kernels()[0], object.metadata());
        let metadata = metadata.kernel(kernel);
        (
            kernel.resources(metadata).occupancy,
            kernel.budgets(metadata),
        )
    }

    fn with(self, resource: Limiter, amount: u64) -> Self {
        match resource {
            Limiter::Vgprs => Self {
                vgprs: amount,
                ..self
            },
            Limiter::Sgprs => Self {
                sgprs: amount,
                ..self
            },
            Limiter::Lds => Self {
                lds: amount,
                ..self
            },
            _ => Self {
                size: amount,
                ..self
            },
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_advice_gains_a_wave_and_asks_for_no_more_than_that_takes(
        processor in select(&["gfx803", "gfx906", "gfx942", "gfx1030", "gfx1100"][..]),
        vgprs in prop_oneof![1..=40u64, 1..=256u64],
        sgprs in 8..=102u64,
        lds in prop_oneof![Just(0), 0..=65536u64],
        size in 1..=1024u64,
    ) {
        let needs = Needs {
            vgprs,
            padded_vgprs: 0,
            sgprs,
            lds,
            size,
        };
        let (occupancy, budgets) = needs.measure(processor);
        prop_assert_eq!(
            budgets.iter().map(|budget| budget.waves).min(),
            Some(occupancy.into())
        );

        let step = |budget: &kdasm::Budget| Some((budget.resource, budget.for_more_waves?));
        let steps: Vec<_> = budgets.iter().filter_map(step).collect();
        let most = Needs {
            vgprs: 1,
            padded_vgprs: 0,
            sgprs: 8,
            lds: 0,
            size: 256,
        }
        .measure(processor)
        .0;
        prop_assert_eq!(steps.is_empty(), occupancy == most);

        let reduced = steps.iter().fold(needs, |needs, &(resource, amount)| {
            needs.with(resource, amount)
        });
        prop_assert!(steps.is_empty() || reduced.measure(processor).0 > occupancy);
        for (resource, amount) in steps {
            prop_assert!(reduced.with(resource, amount + 1).measure(processor).0 <= occupancy);
        }
    }
}
