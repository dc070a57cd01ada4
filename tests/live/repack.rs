//! Edited host files, judged by the linkers and by what a loaded library hands to the runtime.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::tools::{KDASM, run};

const COMPILE: &str = "-x hip -O2 -nogpulib -nogpuinc -c --offload-arch=gfx90a unit.hip";
const OTHER: &str = "--offload-arch=gfx1030";
const KEPT: &str = "hipv4-amdgcn-amd-amdhsa--gfx90a";
const WINDOWS: &str = "--target=x86_64-pc-windows-msvc";

/// A folder with `a.o` and `b.o`, and in `large.hsaco` the kernel of `a.o` with more code.
fn units(options: &str) -> TempDir {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    fs::write(folder.join("unit.hip"), include_str!("../inputs/unit.hip")).unwrap();
    for name in ["a", "b"] {
        let unit = format!("{COMPILE} {OTHER} {options} -DNAME={name} -DNOPS=0 -o {name}.o");
        run(folder, "clang-22", &unit);
    }
    let device = "--cuda-device-only --no-gpu-bundle-output -DNAME=a -DNOPS=3200";
    run(
        folder,
        "clang-22",
        &format!("{COMPILE} {device} -o large.hsaco"),
    );
    scratch
}

/// The device entries of each bundle that a library registers when it is loaded.
pub fn registered(folder: &Path, library: &str) -> Vec<Vec<(String, Vec<u8>)>> {
    if !folder.join("loader").exists() {
        fs::write(folder.join("loader.c"), include_str!("../inputs/loader.c")).unwrap();
        run(folder, "clang-22", "-rdynamic loader.c -o loader");
    }
    let entries_of = |bundle: &str| {
        let bundler = |action: &str| {
            let arguments = format!("-type=o -input={bundle} {action}");
            run(folder, "clang-offload-bundler-22", &arguments)
        };
        let listed = bundler("-list");
        let mut ids: Vec<_> = listed
            .lines()
            .filter(|id| !id.starts_with("host"))
            .collect();
        ids.sort_unstable();
        let entry = |id: &str| {
            bundler(&format!("-unbundle -targets={id} -output=entry"));
            (id.to_owned(), fs::read(folder.join("entry")).unwrap())
        };
        ids.into_iter().map(entry).collect()
    };
    let loader = folder.join("loader");
    let saved = run(folder, loader.to_str().unwrap(), &format!("./{library}"));
    saved.lines().map(entries_of).collect()
}

/// Prunes `file`, and puts `large.hsaco` into its first bundle.
fn edit(folder: &Path, file: &str, scope: &str) {
    run(
        folder,
        KDASM,
        &format!("bundle prune {file} --keep gfx90a --in-place"),
    );
    let replace = format!("bundle replace {file} {scope} gfx90a=large.hsaco --in-place");
    run(folder, KDASM, &replace);
}

/// What is to be registered after [`edit`].
fn expected(folder: &Path) -> Vec<Vec<(String, Vec<u8>)>> {
    run(folder, "clang-22", "-shared a.o b.o -o plain.so");
    let mut bundles = registered(folder, "plain.so");
    keep_and_replace(folder, &mut bundles);
    bundles
}

fn keep_and_replace(folder: &Path, bundles: &mut [Vec<(String, Vec<u8>)>]) {
    for bundle in &mut *bundles {
        bundle.retain(|(id, _)| id == KEPT);
    }
    assert_eq!(bundles.len(), 2);
    bundles[0][0].1 = fs::read(folder.join("large.hsaco")).unwrap();
}

fn start_of_last_bundle(folder: &Path) -> usize {
    let library = fs::read(folder.join("lib.so")).unwrap();
    let last = kdasm::bundle::read(&library).last().unwrap();
    last.unwrap().range().start
}

#[test]
fn a_library_registers_the_edited_bundles_however_it_was_linked() {
    for compression in ["", "--offload-compress"] {
        let scratch = units(&format!("-fPIC {compression}"));
        let folder = scratch.path();
        let expected = expected(folder);
        for linker in [
            "-fuse-ld=bfd",
            "-fuse-ld=lld",
            "-fuse-ld=lld -Wl,-z,pack-relative-relocs",
            "-fuse-ld=lld -Wl,--apply-dynamic-relocs -s",
        ] {
            run(
                folder,
                "clang-22",
                &format!("-shared {linker} a.o b.o -o lib.so"),
            );
            let old_start = start_of_last_bundle(folder);
            edit(folder, "lib.so", "--bundle 0");
            let has_moved = start_of_last_bundle(folder) != old_start;
            assert_eq!(has_moved, compression.is_empty(), "{linker}");
            assert!(registered(folder, "lib.so") == expected, "{linker}");
        }
    }
}

#[test]
fn a_library_built_for_address_sanitizer_is_edited() {
    let scratch = units("-fPIC -Xarch_host -fsanitize=address");
    let folder = scratch.path();
    // The sanitizer's runtime need not be installed, since no kernel is launched.
    let stubs = "init version_mismatch_check_v8 register_elf_globals unregister_elf_globals \
                 before_dynamic_init after_dynamic_init";
    let mut source = "int __asan_option_detect_stack_use_after_return;\n".to_owned();
    source.extend(
        stubs
            .split(' ')
            .map(|name| format!("void __asan_{name}(void) {{}}\n")),
    );
    fs::write(folder.join("asan.c"), source).unwrap();
    run(folder, "clang-22", "-shared -fPIC a.o b.o asan.c -o lib.so");
    let mut expected = registered(folder, "lib.so");
    keep_and_replace(folder, &mut expected);
    edit(folder, "lib.so", "--bundle 0");
    assert!(registered(folder, "lib.so") == expected);
    run(folder, KDASM, "check lib.so");
}

#[test]
fn relocatable_device_code_links_after_a_partial_link_and_a_prune() {
    let driver = "-fgpu-rdc --no-offload-new-driver";
    let scratch = units(&format!("-fPIC {driver}"));
    let folder = scratch.path();
    run(folder, "ld.bfd", "-r a.o -o partial.o");
    run(
        folder,
        KDASM,
        "bundle prune partial.o --keep gfx90a --in-place",
    );
    for linker in ["bfd", "lld"] {
        let link = format!("-shared --hip-link -no-hip-rt {driver} -fuse-ld={linker}");
        run(
            folder,
            "clang-22",
            &format!("{link} --offload-arch=gfx90a partial.o b.o -o lib.so"),
        );
        let code = &registered(folder, "lib.so")[0][0].1;
        assert_eq!(kdasm::CodeObject::parse(code).unwrap().kernels().len(), 2);
    }
}

#[test]
fn edited_objects_and_archives_link() {
    let scratch = units("-fPIC");
    let folder = scratch.path();
    let expected = expected(folder);
    let require_links = |input: &str, linker: &str| {
        // The members are found through the archive's index.
        let link = format!("-shared -fuse-ld={linker} -Wl,-u,a,-u,b {input} -o lib.so");
        run(folder, "clang-22", &link);
        let mut bundles = registered(folder, "lib.so");
        bundles.sort_by_key(|bundle| std::cmp::Reverse(bundle[0].1.len()));
        assert!(bundles == expected, "{input} {linker}");
    };
    run(folder, "ld.lld-22", "-r a.o b.o -o both.o");
    edit(folder, "both.o", "--bundle 0");
    require_links("both.o", "bfd");
    for (format, linker) in [("gnu", "bfd"), ("bsd", "lld"), ("coff", "lld")] {
        let archive = format!("{format}.a");
        run(
            folder,
            "llvm-ar-22",
            &format!("rcs --format={format} {archive} a.o b.o"),
        );
        edit(folder, &archive, "--member a.o");
        require_links(&archive, linker);
    }
}

#[test]
fn edited_windows_files_link() {
    let scratch = units(WINDOWS);
    let folder = scratch.path();
    let link = |input: &str, output: &str| {
        let options = "/dll /noentry /force:unresolved /include:a /include:b";
        run(
            folder,
            "lld-link-22",
            &format!("{options} {input} /out:{output}"),
        );
    };
    run(folder, "lld-link-22", "/lib a.o b.o /out:both.lib");
    link("both.lib", "early.dll");
    edit(folder, "both.lib", "--member a.o");
    link("both.lib", "late.dll");
    run(
        folder,
        KDASM,
        "bundle prune early.dll --keep gfx90a --in-place",
    );
    for dll in ["early.dll", "late.dll"] {
        let extracted = run(
            folder,
            KDASM,
            &format!("bundle extract {dll} --arch hip -o out"),
        );
        let paths: Vec<_> = extracted.lines().collect();
        assert!(paths.len() == 2 && paths.iter().all(|path| path.ends_with(KEPT)));
        let large = fs::read(folder.join("large.hsaco")).unwrap();
        let has_large = paths
            .iter()
            .any(|path| fs::read(folder.join(path)).unwrap() == large);
        assert_eq!(has_large, dll == "late.dll");
    }
}

#[test]
fn pruned_relocatable_device_code_is_what_llvm_reads() {
    for (driver, program, arguments) in [
        (
            "--no-offload-new-driver",
            "clang-offload-bundler-22",
            "-type=o -list -input=a.o",
        ),
        (
            "--offload-new-driver",
            "llvm-objdump-22",
            "--offloading a.o",
        ),
    ] {
        for host in ["", WINDOWS] {
            let scratch = units(&format!("-fgpu-rdc {driver} {host}"));
            let folder = scratch.path();
            let size = || fs::metadata(folder.join("a.o")).unwrap().len();
            let old_size = size();
            run(folder, KDASM, "bundle prune a.o --keep gfx90a --in-place");
            let listed = run(folder, program, arguments);
            assert!(
                listed.contains("gfx90a") && !listed.contains("gfx1030"),
                "{listed}"
            );
            assert!(size() < old_size);
        }
    }
}
