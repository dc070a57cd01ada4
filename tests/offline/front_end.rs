//! What another front end needs from the library: selections, JSON, error kinds and reports.

use kdasm::query::Selection;
use kdasm::{CodeObject, ErrorKind, NoIncludes, Source, bundle, json, patch};

use crate::command::{Folder, MODERN, code_object};
use crate::dump::library;

fn selection(target: &str, kernel: &str) -> Selection {
    let mut selection = Selection::default();
    selection.targets.push(target.to_owned());
    selection.kernels.push(kernel.parse().unwrap());
    selection
}

#[test]
fn the_library_gives_the_commands_json() {
    let file = library();
    let objects = selection("gfx906", "scale*").map_objects(&file, |entry, object| {
        Ok(json::object_in("<stdin>".as_ref(), object, Some(entry)))
    });
    let mut list = json::List::of_objects();
    let mut document = String::new();
    for object in objects.unwrap() {
        document += &(list.separator() + &object);
    }
    document += list.end();
    let run = Folder::with(&[]).pipe(&file, "dump - --arch gfx906 --kernel scale* --emit json");
    assert_eq!(document, run.exits(0));
}

#[test]
fn the_library_patches_a_file_as_the_command_does() {
    let file = library();
    let line = "patch - --arch gfx906 --kernel scale* --set ieee_mode=0 -o -";
    let expected = Folder::with(&[]).pipe(&file, line).stdout;
    let assignments = ["ieee_mode=0".parse().unwrap()];
    let plans = patch::plan_file(&file, &selection("gfx906", "scale*"), &assignments).unwrap();
    assert!(expected != file);
    let edits = patch::edits(&plans);
    assert!(bundle::repack(&file, &edits).unwrap().to_vec().unwrap() == expected);
}

#[test]
fn a_plan_changes_nothing_in_bytes_that_it_was_not_made_for() {
    let mut elf = code_object(MODERN);
    let assignments = ["ieee_mode=0".parse().unwrap()];
    let plan = patch::plan(&CodeObject::parse(&elf).unwrap(), &assignments).unwrap();
    let (second_block, _) = plan.writes().nth(1).unwrap();
    elf[second_block] ^= 1;
    let before = elf.clone();
    let refusal = plan.apply(&mut elf).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Stale);
    assert_eq!(refusal.offset(), Some(second_block));
    assert!(elf == before);
}

#[test]
fn errors_have_kinds() {
    let whole = library();
    let endless = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &[0xff; 8]].concat();
    for (file, target, kernel, kind) in [
        (&b"text"[..], "gfx906", "*", ErrorKind::Unrecognized),
        (&whole[..whole.len() - 1], "gfx906", "*", ErrorKind::Damaged),
        (b"!<thin>\n", "gfx906", "*", ErrorKind::Unsupported),
        (&endless, "gfx906", "*", ErrorKind::Limit),
        (&whole, "gfx1201", "*", ErrorKind::NotFound),
        (&whole, "gfx906", "absent", ErrorKind::NotFound),
    ] {
        let found = selection(target, kernel).map_objects(file, |_, _| Ok(()));
        assert_eq!(found.unwrap_err().kind(), kind);
    }
    let glob = "[".parse::<kdasm::query::KernelGlob>();
    assert_eq!(glob.unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn json_escapes_what_a_terminal_would_act_on() {
    let hidden = "\u{1b}\u{7f}\u{85}\u{9b}\u{200b}\u{2028}\u{202e}\u{2066}\u{feff}\u{e0041}";
    for character in hidden.chars() {
        let name = format!("é{character}k");
        let elf = code_object(&format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"\n.amdhsa_kernel \"{name}\"\n\
             .amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel"
        ));
        let object = json::object(&CodeObject::parse(&elf).unwrap(), None);

        let file = crate::bundles::plain(&[(&name, b"")]);
        let bundle = bundle::read(&file).next().unwrap().unwrap();
        let entry = json::entry(&bundle.entries().next().unwrap().unwrap(), None);

        let source = Source::new(&name, ".error");
        let refusal = kdasm::assemble(&source, &Default::default(), &NoIncludes).unwrap_err();
        let mut report = json::Report::new(&name, refusal);
        report.entry = Some(name.clone());
        let reports = [report];

        for (text, pointer) in [
            (object, "/kernels/0/name"),
            (entry, "/id"),
            (json::diagnostics(&reports), "/diagnostics/0/file"),
            (
                json::sarif(&reports, true),
                "/runs/0/results/0/message/text",
            ),
        ] {
            assert!(text.contains('é') && !text.contains(character), "{text:?}");
            let document: serde_json::Value = serde_json::from_str(&text).unwrap();
            let value = document.pointer(pointer).unwrap().as_str().unwrap();
            assert!(value.starts_with(&name), "{value:?}");
        }
    }
}

#[test]
fn miette_draws_diagnostics_with_their_lines() {
    let source = Source::new(
        "k.s",
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"\n.bite 1\n",
    );
    let refusal = kdasm::assemble(&source, &Default::default(), &NoIncludes).unwrap_err();
    let mut page = String::new();
    let theme = miette::GraphicalTheme::none();
    let handler = miette::GraphicalReportHandler::new_themed(theme);
    handler.render_report(&mut page, &refusal).unwrap();
    for part in ["unknown-statement", "[k.s:2:1]", "2 | .bite 1", "help: "] {
        assert!(page.contains(part), "no `{part}` in {page}");
    }
    let codes: Vec<_> = refusal.into_iter().map(|one| one.code).collect();
    assert_eq!(codes, ["unknown-statement"]);
}
