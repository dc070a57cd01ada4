//! The set-up of docs/editors.md, in Neovim itself.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::tools::KDASM;

const SESSION: &str = r#"
local function wait_for(count)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end), "no diagnostics")
end
local function ask(method, params)
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000)[1].result
end
wait_for(1)
print(vim.diagnostic.get(0)[1].code)
vim.fn.search("s\\[0:1\\]")
local here = vim.lsp.util.make_position_params()
print(ask("hover", here).contents.value)
print(ask("codeLens", here)[1].command.title)
vim.cmd("%s/s\\[0:1\\], 64/s[0:1], 0/ | %s/dwordx4 s\\[4:7\\]/dword s4/")
wait_for(0)
print("mended")
"#;

#[test]
fn neovim_shows_diagnostics_hover_and_lenses() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let (_, page) = include_str!("../../docs/editors.md")
        .split_once("```lua\n")
        .unwrap();
    write("init.lua", page.split_once("```").unwrap().0);
    write("session.lua", SESSION);
    write(
        "k.s",
        include_str!("../inputs/checks/load-past-arguments.s"),
    );
    let programs = Path::new(KDASM).parent().unwrap();
    let output = Command::new("nvim")
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "k.s"])
        .args(["-c", "luafile session.lua", "-c", "qa!"])
        .env(
            "PATH",
            format!("{}:{}", programs.display(), env::var("PATH").unwrap()),
        )
        .env("XDG_CACHE_HOME", folder.path())
        .current_dir(folder.path())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    for expected in [
        "load-past-arguments",
        "holds the kernarg pointer",
        "k: 8 VGPRs",
        "mended",
    ] {
        assert!(printed.contains(expected), "{printed}");
    }
}
