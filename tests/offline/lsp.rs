//! `kdasm lsp`, through the protocol.

use std::collections::HashMap;
use std::fs;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use lsp_types::Url;
use serde_json::{Value, json};

use crate::command::KDASM;
use crate::support::for_processor;

const KERNEL: &str = r#".include "registers.inc"
.globl add
.p2align 8
add:
  s_load_dword s4, s[s_args:s_args+1], 0
  clear 3
  v_mov_b32 v1, s2
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel add
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 4
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: add
    .symbol: add.kd
    .args:
      - .size: 4
        .offset: 0
        .value_kind: by_value
      - { .size: 0, .offset: 4, .value_kind: by_value }
    .kernarg_segment_size: 4
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 4
    .max_flat_workgroup_size: 64
.end_amdgpu_metadata
"#;
const REGISTERS: &str = "s_args = BASE\n.macro clear n\n  v_mov_b32 v\\n, 0\n.endm\n";
const CONFIG: &str = "mcpu = \"gfx900\"\ndefsym = { BASE = 0 }\n";

struct Editor {
    folder: tempfile::TempDir,
    server: Child,
    output: BufReader<ChildStdout>,
    buffers: HashMap<String, String>,
    published: HashMap<String, Value>,
}

impl Editor {
    fn start() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("my kérnels")
            .tempdir()
            .unwrap();
        for (name, text) in [
            ("add.s", KERNEL),
            ("registers.inc", REGISTERS),
            ("kdasm.toml", CONFIG),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut server = Command::new(KDASM)
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut editor = Self {
            output: BufReader::new(server.stdout.take().unwrap()),
            folder,
            server,
            buffers: HashMap::new(),
            published: HashMap::new(),
        };
        editor
            .request("initialize", json!({"capabilities": {}}))
            .unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn with(text: &str) -> Self {
        let mut editor = Self::start();
        editor.edit("add.s", text);
        editor
    }

    fn uri(&self, name: &str) -> String {
        let path = self.folder.path().canonicalize().unwrap().join(name);
        Url::from_file_path(path).unwrap().into()
    }

    fn notify(&mut self, method: &str, params: Value) {
        let message = Message::from(Notification::new(method.into(), params));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let message = Message::from(Request::new(1.into(), method.into(), params));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            match Message::read(&mut self.output).unwrap().unwrap() {
                Message::Response(reply) => return reply.response_result.map_err(|it| it.message),
                Message::Notification(Notification { params, .. }) => {
                    let uri = params["uri"].as_str().unwrap().to_owned();
                    self.published.insert(uri, params["diagnostics"].clone());
                }
                Message::Request(request) => panic!("{request:?}"),
            }
        }
    }

    fn edit(&mut self, name: &str, text: &str) {
        let document =
            json!({"uri": self.uri(name), "languageId": "asm", "version": 1, "text": text});
        let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        match self.buffers.insert(name.into(), text.into()) {
            None => self.notify("textDocument/didOpen", params),
            Some(_) => self.notify("textDocument/didChange", params),
        }
    }

    /// Each as its code, line and column. A reply comes after the diagnostics of all earlier edits.
    fn diagnostics(&mut self, name: &str) -> Vec<String> {
        self.request("unknown", json!({})).unwrap_err();
        let describe = |found: &Value| {
            let (code, start) = (found["code"].as_str(), &found["range"]["start"]);
            format!(
                "{} {}:{}",
                code.unwrap_or("-"),
                start["line"],
                start["character"]
            )
        };
        let published = self.published[&self.uri(name)].as_array().unwrap();
        published.iter().map(describe).collect()
    }

    /// Asks about the place of the `^` in `marked`, which is a piece of the buffer.
    fn ask(&mut self, method: &str, name: &str, marked: &str) -> Value {
        let text = &self.buffers[name];
        let offset = text.find(&marked.replace('^', "")).unwrap() + marked.find('^').unwrap();
        let before = text[..offset].rsplit('\n').next().unwrap();
        let position = json!({
            "line": text[..offset].matches('\n').count(),
            "character": before.encode_utf16().count(),
        });
        let params = json!({
            "textDocument": {"uri": self.uri(name)},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"diagnostics": [], "triggerKind": 1},
            "options": {"tabSize": 8, "insertSpaces": true},
        });
        self.request(&format!("textDocument/{method}"), params)
            .unwrap()
    }

    fn hover(&mut self, marked: &str) -> String {
        let hover = self.ask("hover", "add.s", marked);
        hover["contents"]["value"].as_str().unwrap_or("").to_owned()
    }

    fn completes(&mut self, marked: &str, name: &str) -> bool {
        let items = self.ask("completion", "add.s", marked);
        items
            .as_array()
            .unwrap()
            .iter()
            .any(|item| item["label"] == name)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

const NONE: [&str; 0] = [];

#[test]
fn diagnostics_follow_the_buffer_and_count_utf16_units() {
    let mut editor = Editor::with(KERNEL);
    assert_eq!(editor.diagnostics("add.s"), NONE);
    let edited = KERNEL.replace("v_mov_b32 v1, s2", "/* 𝄞é */ v_mov_b32 v1, s3");
    editor.edit("add.s", &edited.replace('\n', "\r\n"));
    assert_eq!(editor.diagnostics("add.s"), ["unset-register 6:26"]);
    assert!(editor.hover("v1, ^s3").contains("`s3` is not set"));
    editor.edit("add.s", KERNEL);
    assert_eq!(editor.diagnostics("add.s"), NONE);
}

#[test]
fn an_unsaved_include_is_seen_by_its_source_until_it_is_closed() {
    let mut editor = Editor::with(KERNEL);
    editor.edit("registers.inc", &format!("{REGISTERS}.long 1 +\n"));
    assert_eq!(editor.diagnostics("registers.inc"), ["syntax 4:9"]);
    assert_eq!(editor.diagnostics("add.s"), ["syntax 0:0"]);
    assert_eq!(
        editor.hover("s[^s_args").lines().next(),
        Some("`s_args` = 0 (0x0)")
    );
    let closed = json!({"textDocument": {"uri": editor.uri("registers.inc")}});
    editor.notify("textDocument/didClose", closed);
    assert_eq!(editor.diagnostics("registers.inc"), NONE);
    assert_eq!(editor.diagnostics("add.s"), NONE);
}

#[test]
fn an_include_that_is_opened_alone_is_checked_through_its_source() {
    let mut editor = Editor::start();
    editor.edit("registers.inc", &REGISTERS.replace("v\\n, 0", "v\\n, v2"));
    assert_eq!(editor.diagnostics("registers.inc"), ["unset-register 2:17"]);
    let hover = editor.ask("hover", "registers.inc", "^s_args");
    assert_eq!(hover["contents"]["value"], "`s_args` = 0 (0x0)");
}

#[test]
fn a_mistake_in_the_configuration_is_shown_until_it_is_mended() {
    let mut editor = Editor::with(KERNEL);
    editor.edit("kdasm.toml", "mcpu = 3\n");
    assert_eq!(editor.diagnostics("kdasm.toml"), ["bad-config 0:7"]);
    assert_eq!(editor.diagnostics("add.s"), ["- 0:0"]);
    editor.edit("kdasm.toml", CONFIG);
    assert_eq!(editor.diagnostics("add.s"), NONE);
}

#[test]
fn a_fix_is_a_code_action_on_any_line_that_its_finding_shows() {
    let mut editor = Editor::with(&KERNEL.replace("v1, s2", "v21, s2"));
    for marked in ["^v21", "^.amdhsa_next_free_vgpr"] {
        let actions = editor.ask("codeAction", "add.s", marked);
        let edit = &actions[0]["edit"]["changes"][editor.uri("add.s")][0];
        assert_eq!(edit["newText"], "22");
        assert_eq!(edit["range"]["start"], json!({"line": 13, "character": 25}));
    }
    assert_eq!(editor.ask("codeAction", "add.s", "^s_endpgm"), json!([]));
}

#[test]
fn hover_explains_what_is_under_the_cursor_despite_an_error() {
    let mut editor = Editor::with(&KERNEL.replace(".rodata", ".long ( ; s_args\n.rodata"));
    for (marked, expected) in [
        (
            "^s[s_args",
            "At the launch of `add`, `s[0:1]` holds the kernarg pointer.",
        ),
        ("v1, s^2", "`s2` holds the work-group id X"),
        ("cl^ear", "macro `clear n`"),
        (
            "\n^add:",
            "kernel `add`: 4 VGPRs, 14 SGPRs, 10 of 10 waves per SIMD",
        ),
        (".amdhsa_ker^narg_size", "descriptor field"),
        ("^.p2align 8", "directive"),
        ("^.wavefront_size", "metadata key"),
    ] {
        let hover = editor.hover(marked);
        assert!(hover.contains(expected), "{marked}: {hover}");
    }
    assert_eq!(editor.hover("; ^s_args"), "");
}

#[test]
fn a_symbol_has_the_value_that_it_was_last_given_above() {
    let mut editor =
        Editor::with("n = 1\n.long n\nn = 2\n.byte n\n.rept 2\nn = n + 1\n.short n\n.endr\n");
    assert_eq!(editor.hover(".long ^n"), "`n` = 1 (0x1)");
    assert_eq!(editor.hover(".byte ^n"), "`n` = 2 (0x2)");
    assert_eq!(
        editor.hover(".short ^n"),
        "`n` has several values; the last is 4"
    );
}

#[test]
fn a_symbol_has_the_value_that_macros_and_includes_gave_it() {
    let mut editor = Editor::start();
    editor.edit("registers.inc", "n = 7\n");
    editor.edit(
        "add.s",
        ".macro set\nn = 5\n.endm\nn = 1\nset\n.long n\n.include \"registers.inc\"\n.byte n\n\
         .macro use\n.short n\n.endm\nn = 9\nuse\n.ascii \" n\"\n",
    );
    assert_eq!(editor.hover(".long ^n"), "`n` = 5 (0x5)");
    assert_eq!(editor.hover(".byte ^n"), "`n` = 7 (0x7)");
    assert_eq!(editor.hover(".short ^n"), "`n` = 9 (0x9)");
    assert_eq!(editor.hover("\" ^n\""), "");
}

#[test]
fn a_register_of_another_function_is_not_given_a_kernel_s_launch() {
    let helper = ".type helper,@function\nhelper:\n  s_mov_b32 s9, s0\n.rodata";
    let mut editor = Editor::with(&KERNEL.replace(".rodata", helper));
    assert_eq!(editor.hover("s9, ^s0"), "`s0`");
}

#[test]
fn with_several_combinations_a_fix_suits_them_all() {
    let mut editor = Editor::with(&KERNEL.replace("v1, s2", "v[LAST], s2"));
    let config = "mcpu = \"gfx900\"\ndefsym = { BASE = 0, LAST = [9, 21] }\n";
    editor.edit("kdasm.toml", config);
    let actions = editor.ask("codeAction", "add.s", "^v[LAST]");
    assert_eq!(actions.as_array().unwrap().len(), 1);
    let text = &actions[0]["edit"]["changes"][editor.uri("add.s")][0]["newText"];
    editor.edit("add.s", text.as_str().unwrap());
    let left = editor.diagnostics("add.s");
    assert!(
        !left.iter().any(|found| found.contains("overflow")),
        "{left:?}"
    );
    assert_eq!(editor.ask("formatting", "kdasm.toml", "^mcpu"), Value::Null);
}

#[test]
fn other_assembly_and_an_include_with_no_source_draw_nothing() {
    let mut editor = Editor::start();
    for (name, text) in [
        ("host.s", "main:\n  movq %rsp, %rbp\n  .code64\n"),
        ("lone.inc", "v_mov_b32 v0, 0\n.if UNSET\n.endif\n"),
    ] {
        fs::write(editor.folder.path().join(name), text).unwrap();
        editor.edit(name, text);
        assert_eq!(editor.diagnostics(name), NONE);
    }
    let source = format!(".include \"lone.inc\"\n{KERNEL}");
    fs::write(editor.folder.path().join("add.s"), source).unwrap();
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert!(editor.diagnostics("lone.inc")[0].ends_with(" 1:4"));
}

#[cfg(unix)]
#[test]
fn a_link_has_the_options_and_includes_of_its_own_folder() {
    let mut editor = Editor::start();
    let elsewhere = tempfile::tempdir().unwrap();
    let target = elsewhere.path().join("real.s");
    fs::write(&target, KERNEL).unwrap();
    std::os::unix::fs::symlink(target, editor.folder.path().join("link.s")).unwrap();
    editor.edit("link.s", &KERNEL.replace("v1, s2", "v1, s3"));
    assert_eq!(editor.diagnostics("link.s"), ["unset-register 6:16"]);
}

#[test]
fn a_byte_order_mark_in_a_buffer_counts_as_a_character() {
    let mut editor = Editor::with(&format!("\u{feff}.long 1 +\n{KERNEL}"));
    assert_eq!(editor.diagnostics("add.s"), ["syntax 0:10"]);
}

#[test]
fn symbols_macros_and_includes_lead_to_their_definitions() {
    let mut editor = Editor::with(KERNEL);
    for (marked, name, line) in [
        ("s[^s_args", "registers.inc", 0),
        ("^clear", "registers.inc", 1),
        ("regis^ters.inc", "registers.inc", 0),
        (".globl ^add", "add.s", 3),
        ("^add.kd", "add.s", 10),
    ] {
        let found = editor.ask("definition", "add.s", marked);
        assert_eq!(found[0]["uri"], editor.uri(name), "{marked}");
        assert_eq!(found[0]["range"]["start"]["line"], line, "{marked}");
    }
}

#[test]
fn completion_offers_what_the_target_and_the_place_have() {
    let typing = KERNEL.replace("  .amdhsa_kernarg_size 4", "  .amdhsa_x");
    let mut editor = Editor::with(&typing);
    assert!(editor.completes(".amdhsa_x^", ".amdhsa_kernarg_size"));
    assert!(!editor.completes(".amdhsa_x^", ".amdhsa_accum_offset"));
    assert!(editor.completes("^.offset: 0", ".address_space"));
    assert!(editor.completes("0, ^.offset: 4", ".address_space"));
    assert!(!editor.completes("^.kernarg_segment_size", ".address_space"));
    assert!(editor.completes("^.kernarg_segment_size", ".vgpr_spill_count"));
    assert!(editor.completes("^amdhsa.kernels", "amdhsa.target"));
    assert!(editor.completes(".ro^data", ".amdhsa_kernel"));
    assert!(editor.completes(".amdhsa_x^", ".end_amdhsa_kernel"));
    assert!(!editor.completes("^.kernarg_segment_size", ".agpr_count"));
    editor.edit("kdasm.toml", &CONFIG.replace("gfx900", "gfx90a"));
    assert!(editor.completes(".amdhsa_x^", ".amdhsa_accum_offset"));
    assert!(editor.completes("^.kernarg_segment_size", ".agpr_count"));
}

#[test]
fn a_lens_stands_above_each_kernel_and_formatting_replaces_the_text() {
    let mut editor = Editor::with("n=1\n");
    let edits = editor.ask("formatting", "add.s", "^n");
    assert_eq!(edits[0]["newText"], "n = 1\n");
    assert_eq!(edits[0]["range"]["end"], json!({"line": 1, "character": 0}));
    editor.edit("add.s", KERNEL);
    let lenses = editor.ask("codeLens", "add.s", "^add");
    assert_eq!(lenses[0]["range"]["start"]["line"], 3);
    assert_eq!(
        lenses[0]["command"]["title"],
        "add: 4 VGPRs, 14 SGPRs, 10 of 10 waves per SIMD"
    );
}

#[test]
fn the_server_ends_well_when_it_is_asked_to() {
    let mut editor = Editor::with(KERNEL);
    assert!(editor.request("textDocument/hover", json!({})).is_err());
    editor.request("shutdown", Value::Null).unwrap();
    editor.notify("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn every_offset_of_every_prefix_of_a_source_has_an_answer() {
    let options = for_processor("gfx900");
    let text = format!("\u{feff}BASE = 0\r\n{REGISTERS}{KERNEL}");
    let mut answers = 0;
    for length in (0..text.len()).step_by(97) {
        let source = kdasm::Source::new("k.s", &text.as_bytes()[..length]);
        let analysis = kdasm::analyze(&source, &options, &kdasm::NoIncludes, &Default::default());
        for offset in (0..4).chain(length.saturating_sub(12)..length + 2) {
            answers += usize::from(analysis.hover(&source, offset).is_some());
            answers += analysis.definitions(&source, offset).len();
            answers += analysis.completions(&source, offset).len();
        }
    }
    assert!(answers > 100);
}
