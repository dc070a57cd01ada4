//! A HIP program from clang 22, read as LLVM's own tools read it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::tools::{KDASM, run};

const COMPILE: &str =
    "-x hip -O2 -nogpulib -nogpuinc --offload-arch=gfx1100 --offload-arch=gfx1101 vadd.hip";
const LINK: &str = "-no-hip-rt -Wl,--unresolved-symbols=ignore-all";
const GFX1100: &str = "hipv4-amdgcn-amd-amdhsa--gfx1100";

fn compiled(options: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("vadd.hip"),
        include_str!("../inputs/vadd.hip"),
    )
    .unwrap();
    run(
        folder.path(),
        "clang-22",
        &format!("{COMPILE} {options} -o app"),
    );
    folder
}

fn kdasm_json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&run(folder, KDASM, &format!("{arguments} --emit json"))).unwrap()
}

/// Each device entry's target and content, sorted.
fn device_entries(folder: &Path) -> Vec<String> {
    let listed = kdasm_json(folder, "bundle list app --arch hip");
    let describe =
        |entry: &Value| format!("{} {}", entry["target"], entry["content"]).replace('"', "");
    let mut entries: Vec<String> = listed["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect();
    entries.sort();
    entries
}

#[test]
fn vector_add_is_listed_extracted_and_dumped() {
    for compression in ["", "--offload-compress"] {
        let folder = compiled(&format!("{LINK} {compression}"));
        let folder = folder.path();
        assert_eq!(
            device_entries(folder),
            ["gfx1100 code-object", "gfx1101 code-object"]
        );

        let extracted = run(
            folder,
            KDASM,
            "bundle extract app -o out --arch-name=gfx1100",
        );
        assert_eq!(extracted, format!("out/app.0.{GFX1100}\n"));
        // llvm-objdump extracts the wrong bytes from a compressed bundle, so the bundler is the oracle.
        run(
            folder,
            "llvm-objcopy-22",
            "--dump-section .hip_fatbin=bundle app copy",
        );
        let unbundle = format!("-type=o -unbundle -input=bundle -targets={GFX1100} -output=theirs");
        run(folder, "clang-offload-bundler-22", &unbundle);
        assert!(
            fs::read(folder.join(extracted.trim())).unwrap()
                == fs::read(folder.join("theirs")).unwrap()
        );

        let objects = &kdasm_json(folder, "dump app --arch gfx1100")["objects"];
        assert_eq!(objects.as_array().unwrap().len(), 1);
        assert_eq!(objects[0]["kernels"][0]["name"], "vadd");
        assert_eq!(objects[0]["kernels"][0]["resources"]["wave_size"], 32);
        assert_eq!(
            objects[0]["kernels"][0]["metadata"][".args"][2][".offset"],
            16
        );
    }
}

#[test]
fn the_other_containers_of_clang_are_read() {
    for (options, content) in [
        ("-c -fgpu-rdc", "bitcode"),
        ("-c -fgpu-rdc --offload-new-driver", "bitcode"),
        ("-S --cuda-device-only --gpu-bundle-output", "text"),
    ] {
        assert_eq!(
            device_entries(compiled(options).path()),
            ["gfx1100", "gfx1101"].map(|target| format!("{target} {content}"))
        );
    }
}

#[test]
fn windows_objects_libraries_and_dlls_are_read() {
    let expected = |content| ["gfx1100", "gfx1101"].map(|target| format!("{target} {content}"));
    let windows = "-c --target=x86_64-pc-windows-msvc";
    for driver in ["--offload-new-driver", "--no-offload-new-driver"] {
        let folder = compiled(&format!("{windows} -fgpu-rdc {driver}"));
        assert_eq!(device_entries(folder.path()), expected("bitcode"));
    }
    for (compression, link) in [
        ("", "/lib"),
        ("", "/dll /noentry /force:unresolved"),
        ("--offload-compress", "/dll /noentry /force:unresolved"),
    ] {
        let folder = compiled(&format!("{windows} {compression}"));
        let folder = folder.path();
        assert_eq!(device_entries(folder), expected("code-object"));
        run(folder, "lld-link-22", &format!("{link} app /out:linked"));
        fs::rename(folder.join("linked"), folder.join("app")).unwrap();
        assert_eq!(device_entries(folder), expected("code-object"));
    }
}

#[test]
fn the_bundler_reads_a_compressed_bundle_of_ours() {
    let folder = compiled("-c");
    let folder = folder.path();
    run(
        folder,
        KDASM,
        &format!("bundle create -o bundle --compress {GFX1100}=app"),
    );
    run(
        folder,
        "clang-offload-bundler-22",
        &format!("-type=bc -unbundle -input=bundle -targets={GFX1100} -output=theirs"),
    );
    assert!(fs::read(folder.join("app")).unwrap() == fs::read(folder.join("theirs")).unwrap());
}

#[test]
fn compiled_code_draws_no_finding_until_its_descriptor_is_cut_down() {
    for cpu in [
        "gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1250",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::write(folder.join("k.hip"), include_str!("../inputs/vadd.hip")).unwrap();
        let compile = format!(
            "-x hip -O2 -nogpulib -nogpuinc --offload-arch={cpu} --cuda-device-only \
             --no-gpu-bundle-output k.hip"
        );
        let preloading = format!("{compile} -mllvm -amdgpu-kernarg-preload-count=4");
        run(folder, "clang-22", &format!("{preloading} -S -o preload.s"));
        run(
            folder,
            "clang-22",
            &format!("{preloading} -c -o preload.hsaco"),
        );
        run(folder, "clang-22", &format!("{compile} -c -o k.hsaco"));
        let check = "--toolchain /usr/lib/llvm-22/bin --emit json";
        run(folder, KDASM, &format!("check . --deny-warnings {check}"));

        let cut = "patch k.hsaco --kernel * --set user_sgpr_kernarg_segment_ptr=0 \
                   --set system_sgpr_workgroup_id_x=0 -o cut.hsaco";
        run(folder, KDASM, cut);
        let output = Command::new(KDASM)
            .current_dir(folder)
            .args(format!("check cut.hsaco {check}").split(' '))
            .output();
        let report = String::from_utf8(output.unwrap().stdout).unwrap();
        let names_instruction = report.contains("which nothing has set")
            || report.contains("kernarg pointer, in `s_load");
        assert!(names_instruction, "{cpu}: {report}");
    }
}
