//! One test for each kind of failure that the targets in `.ci/fuzz` have found.

use bstr::ByteSlice;
use kdasm::CodeObject;

use crate::command::code_object;

const V2: &str = ".hsa_code_object_isa 8,0,3,\"AMD\",\"AMDGPU\"\n";

fn headers(names: &[&str]) -> Vec<u8> {
    let header = |name| {
        format!(".amdgpu_hsa_kernel {name}\n{name}:\n.amd_kernel_code_t\n.end_amd_kernel_code_t\n")
    };
    code_object(&format!(
        "{V2}{}",
        names.iter().map(header).collect::<String>()
    ))
}

/// The object's directives, and the object that they give.
fn reassembled(elf: &[u8]) -> (String, Vec<u8>) {
    let text = CodeObject::parse(elf).unwrap().to_asm(&Default::default());
    let elf = code_object(&text);
    (text, elf)
}

#[test]
fn a_name_that_source_cannot_define_is_replaced() {
    let elf = headers(&["twin", "copy", "none", "a_predefined_name_"]);
    let elf = elf
        .replace("copy", "twin")
        .replace("none", "\0one")
        .replace("a_predefined_name_", ".kernel.vgpr_count");
    let (text, elf) = reassembled(&elf);
    let object = CodeObject::parse(&elf).unwrap();
    let names: Vec<_> = object
        .kernels()
        .iter()
        .map(|kernel| kernel.name().as_bstr())
        .collect();
    assert_eq!(names, ["twin", "twin_1", "_2", ".kernel.vgpr_count_3"]);
    assert!(text.contains("; Renamed, because source cannot define `twin` here."));
}

#[test]
fn an_impossible_lds_variable_is_printed_as_a_comment() {
    let elf = code_object(&format!("{V2}.amdgpu_lds tile, 12345, 4096"));
    for (sound, broken, line) in [
        (4096u64, 3u64, "tile, 12345, 3"),
        (12345, 1 << 20, "tile, 1048576, 4096"),
    ] {
        let (text, _) = reassembled(&elf.replace(sound.to_le_bytes(), broken.to_le_bytes()));
        assert!(
            text.contains(&format!("\t; .amdgpu_lds {line}\n")),
            "{text}"
        );
    }
}

#[test]
fn a_header_in_a_later_version_is_refused() {
    let mut elf = headers(&["old"]);
    let abi_version = 8;
    elf[abi_version] = 1;
    let refusal = CodeObject::parse(&elf).unwrap_err().to_string();
    assert!(
        refusal.ends_with("`old` is a v2 kernel, but the code object is v3"),
        "{refusal}"
    );
}
