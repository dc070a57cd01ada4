//! Ports random kernels under one set of options, and compares them under others.

use kdasm::{Assembly, Kernel, KernelMetadata, Options, Source};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::seeded;

const PROCESSORS: [&str; 5] = ["gfx600", "gfx701", "gfx803", "gfx900", "gfx906"];

/// With `U` for the granule. `N` is from 1 to 80.
const GRANULES: [&str; 7] = [
    "N / U",
    "(N - 1) / U",
    "(N + 5) / U",
    "(N + U - 1) / U - 1",
    "N % 3",
    "derived",
    "2",
];
const FLAGS: [&str; 6] = ["0", "1", "N > 20", "N", "N & 1", "is_large"];
const SIZES: [&str; 5] = ["0", "64", "N * 8", "8 << (N & 3)", "changing * 8"];

/// A field of a header, and the directive that has its value.
const SAME: [(&str, &str); 7] = [
    (
        "granulated_workitem_vgpr_count",
        "granulated_workitem_vgpr_count",
    ),
    ("enable_ieee_mode", "ieee_mode"),
    ("enable_sgpr_workgroup_id_x", "system_sgpr_workgroup_id_x"),
    ("enable_sgpr_dispatch_ptr", "user_sgpr_dispatch_ptr"),
    (
        "workgroup_group_segment_byte_size",
        "group_segment_fixed_size",
    ),
    ("kernarg_segment_byte_size", "kernarg_size"),
    (
        "granulated_wavefront_sgpr_count",
        "granulated_wavefront_sgpr_count",
    ),
];

/// Where a kernel's header stands.
#[derive(Clone, Copy, Debug)]
enum Layout {
    Plain,
    Conditional,
    TwoBranches,
    InMacro,
    HeaderInMacro,
    Included,
}

#[derive(Clone, Debug)]
struct Shape {
    header: String,
    layout: Layout,
    /// The LDS size in its metadata, if it has any.
    stated_lds: Option<u32>,
}

prop_compose! {
    fn shape()(
        granules in [select(&GRANULES[..]), select(&GRANULES[..])],
        flags in [select(&FLAGS[..]), select(&FLAGS[..]), select(&FLAGS[..])],
        sizes in [select(&SIZES[..]), select(&SIZES[..])],
        plain in select(&["0", "N", "N + 6", "17"][..]),
        mode in select(&["192", "N * 3"][..]),
        layout in select(vec![
            Layout::Plain, Layout::Conditional, Layout::TwoBranches,
            Layout::InMacro, Layout::HeaderInMacro, Layout::Included,
        ]),
        stated_lds in select(vec![None, Some(0), Some(100)]),
    ) -> Shape {
        let (vgprs, sgprs) = (granules[0].replace('U', "4"), granules[1].replace('U', "8"));
        let values = [&vgprs, flags[0], flags[1], flags[2], sizes[0], sizes[1], &sgprs];
        let mut header = ".amd_kernel_code_t\n".to_owned();
        for ((field, _), value) in SAME.iter().zip(values) {
            header += &format!("{field} = {value}\n");
        }
        header += &format!(
            "user_sgpr_count = 2\nfloat_mode = {mode}\nworkitem_vgpr_count = {plain}\n\
             wavefront_sgpr_count = {plain}\n.end_amd_kernel_code_t\n"
        );
        Shape { header, layout, stated_lds }
    }
}

impl Shape {
    fn text(&self, name: &str) -> String {
        let header = &self.header;
        let entry = |name: &str| format!(".p2align 8\n.amdgpu_hsa_kernel {name}\n{name}:\n");
        let label = entry(name);
        let other = ".amd_kernel_code_t\ncompute_pgm_rsrc1_vgprs = 9\nuser_sgpr_count = 2\n.end_amd_kernel_code_t\n";
        let kernel = match self.layout {
            Layout::Plain => format!("{label}{header}"),
            Layout::Conditional => format!(".if N % 2\n{label}{header}.endif\n"),
            Layout::TwoBranches => format!("{label}.if N % 3\n{header}.else\n{other}.endif\n"),
            Layout::InMacro => format!(
                ".macro make_{name} name\n{}{header}.endm\nmake_{name} {name}\n",
                entry("\\name")
            ),
            Layout::HeaderInMacro => {
                format!(".macro header_{name}\n{header}.endm\n{label}header_{name}\n")
            }
            Layout::Included => format!("{label}.include \"{name}.inc\"\n"),
        };
        format!("{kernel}s_endpgm\nchanging = changing + 1\n")
    }

    fn metadata(&self, name: &str) -> Option<String> {
        Some(format!(
            "- {{ Name: {name}, SymbolName: x, CodeProps: {{ KernargSegmentSize: 0, GroupSegmentFixedSize: {},\n\
             PrivateSegmentFixedSize: 0, KernargSegmentAlign: 8, WavefrontSize: 64 }} }}\n",
            self.stated_lds?
        ))
    }
}

fn files_of(shapes: &[Shape], is_alternate: bool) -> Vec<Source> {
    let mut text =
        ".hsa_code_object_isa\nderived = N / 9\nis_large = N > 40\nchanging = N\n".to_owned();
    if is_alternate {
        text += ".altmacro\n";
    }
    let (mut files, mut entries) = (Vec::new(), String::new());
    for (name, shape) in ["a", "b", "c"].into_iter().zip(shapes) {
        text += &shape.text(name);
        entries.extend(shape.metadata(name));
        files.push(Source::new(format!("{name}.inc"), &*shape.header));
    }
    if !entries.is_empty() {
        text += &format!(
            ".amd_amdgpu_hsa_metadata\nVersion: [ 1, 0 ]\nKernels:\n{entries}.end_amd_amdgpu_hsa_metadata\n"
        );
    }
    files.insert(0, Source::new("k.s", text));
    files
}

fn options(processor: &str, value: i64, release: &str) -> Options {
    let mut options = Options::default();
    options.mcpu = Some(processor.to_owned());
    options.defsyms = vec![("N".to_owned(), value)];
    options.llvm = release.parse().ok();
    options
}

fn loader(files: &[Source]) -> impl kdasm::Loader {
    move |path: &std::path::Path| {
        let found = files.iter().find(|file| path.ends_with(file.path()));
        found.cloned().ok_or(std::io::ErrorKind::NotFound.into())
    }
}

fn assemble(files: &[Source], options: &Options) -> Assembly {
    let text = String::from_utf8_lossy(files[0].text());
    kdasm::assemble(&files[0], options, &loader(files))
        .unwrap_or_else(|errors| panic!("{errors}{text}"))
}

fn assert_same(old: &Kernel, new: &Kernel, metadata: KernelMetadata<'_>, stated_lds: Option<u32>) {
    let before = |name| old.launch().get(name).unwrap();
    let after = |name: &str| new.launch().get(name).unwrap();
    for (field, directive) in SAME {
        assert_eq!(before(field), after(directive), "{field}");
    }
    let modes = [
        "denorm_mode_16_64",
        "denorm_mode_32",
        "round_mode_16_64",
        "round_mode_32",
    ];
    let float_mode = modes
        .iter()
        .fold(0, |high, mode| high << 2 | after(&format!("float_{mode}")));
    assert_eq!(
        (before("float_mode"), 2),
        (float_mode, after("user_sgpr_count"))
    );
    let said = |key| i128::from(metadata.number(key).unwrap());
    let lds = before("workgroup_group_segment_byte_size");
    assert_eq!(
        said(".group_segment_fixed_size"),
        lds.max(stated_lds.unwrap_or(0).into())
    );
    assert_eq!(
        said(".kernarg_segment_size"),
        before("kernarg_segment_byte_size")
    );
    assert_eq!(
        (said(".vgpr_count") - 1) / 4,
        before("granulated_workitem_vgpr_count")
    );
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_port_is_exact_for_other_values_and_processors(
        shapes in prop::collection::vec(shape(), 1..=3),
        is_alternate: bool,
        runs in prop::collection::vec((select(&PROCESSORS[..]), 1..=80i64), 5),
    ) {
        let files = files_of(&shapes, is_alternate);
        let (processor, value) = runs[0];
        let migration = kdasm::migrate(
            &files[0],
            &options(processor, value, "14"),
            &loader(&files),
            4,
        );
        let rewrites = migration
            .unwrap_or_else(|refusal| panic!("{refusal}"))
            .rewrites;
        let ported: Vec<Source> = rewrites
            .iter()
            .map(|rewrite| rewrite.after.clone())
            .collect();
        for (processor, value) in runs {
            let mut old_options = options(processor, value, "14");
            old_options.code_object_version = Some(2);
            let old = assemble(&files, &old_options);
            let new = assemble(&ported, &options(processor, value, "22"));
            let (old, new) = (old.object(), new.object());
            let metadata = new.metadata();
            prop_assert_eq!(old.kernels().len(), new.kernels().len());
            let payloads = new
                .notes()
                .iter()
                .map(|note| String::from_utf8_lossy(note.payload()));
            let described: usize = payloads
                .map(|payload| payload.matches(".symbol").count())
                .sum();
            prop_assert_eq!(described, old.kernels().len());
            for (old, new) in old.kernels().iter().zip(new.kernels()) {
                prop_assert_eq!(old.name(), new.name());
                let shape = &shapes[usize::from(old.name()[0] - b'a')];
                assert_same(old, new, metadata.kernel(new).unwrap(), shape.stated_lds);
            }
        }
    }
}
