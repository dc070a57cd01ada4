//! The row that times `kdasm lsp`, from an edit to its diagnostics.

use std::io::BufReader;
use std::process::{Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use lsp_types::Url;
use serde_json::{Value, json};

use crate::{Bench, Result, inputs, program};

const ROW: &str = "lsp-edit";
const LINES: usize = 20_000;
const EDITS: usize = 41;

pub fn run(bench: &Bench) -> Result<()> {
    if !bench.wants(ROW) {
        return Ok(());
    }
    let mut server = Command::new(program())
        .args(["lsp", "--mcpu=gfx900"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = server.stdin.take().ok_or("no pipe")?;
    let mut output = BufReader::new(server.stdout.take().ok_or("no pipe")?);
    let mut send = |message: Message| message.write(&mut input);
    let notice = |method: &str, params: Value| Notification::new(method.into(), params).into();

    send(Request::new(1.into(), "initialize".into(), json!({"capabilities": {}})).into())?;
    Message::read(&mut output)?;
    send(notice("initialized", json!({})))?;
    let uri = Url::from_file_path(bench.folder.join("edited.s")).map_err(|()| "no URI")?;
    let text = inputs::modern_kernel(LINES);
    let opened = json!({"uri": uri, "languageId": "asm", "version": 0, "text": text});
    send(notice(
        "textDocument/didOpen",
        json!({"textDocument": opened}),
    ))?;
    Message::read(&mut output)?;

    let mut times = Vec::new();
    for version in 1..=EDITS {
        let register = format!("v{}", 200 + version);
        let edited = text.replacen("s_endpgm", &format!("v_mov_b32 {register}, 0\ns_endpgm"), 1);
        let document = json!({"uri": uri, "version": version});
        let change = json!({"textDocument": document, "contentChanges": [{"text": edited}]});
        let start = Instant::now();
        send(notice("textDocument/didChange", change))?;
        let answer = Message::read(&mut output)?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
        if !format!("{answer:?}").contains(&format!("needs {} VGPRs", 201 + version)) {
            return Err(format!("{ROW}: the answer does not report {register}").into());
        }
    }
    server.kill()?;
    server.wait()?;
    times.sort_by(f64::total_cmp);
    let (median, slowest) = (times[EDITS / 2], times[EDITS - 1]);
    println!(
        "{ROW:<18}{median:.1} ms for an edit in {LINES} lines; the slowest took {slowest:.1} ms"
    );
    Ok(())
}
