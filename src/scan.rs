//! What a file's text tells without assembling it, for a search through folders.

use std::path::PathBuf;

use bstr::ByteSlice;

use crate::expand::search_path;
use crate::source::{Extent, Source};
use crate::spec::{Action, Directive, is_mnemonic};
use crate::syntax::line::{Line, lines};
use crate::syntax::registers::mentions;
use crate::syntax::statement::Statement;
use crate::syntax::token::{Token, tokens};
use crate::syntax::{is_utf16, literal, preprocessor};

/// The instructions that tell AMDGPU assembly by their name alone.
const WITHOUT_REGISTERS: [&[u8]; 4] = [b"s_endpgm", b"s_nop", b"s_barrier", b"s_waitcnt"];

/// What [`scan`] finds. It reads every branch of a conditional, and macros as they are written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scan {
    /// Whether it has a directive or an instruction that only AMDGPU assembly has.
    pub is_amdgpu: bool,
    /// The names in `.include "name"` and `#include "name"`, apart from those with a macro's parameter.
    pub includes: Vec<PathBuf>,
    path: PathBuf,
}

impl Scan {
    /// The folders in which the assembler looks for the includes, in order.
    pub fn search_path(&self, include_dirs: &[PathBuf]) -> Vec<PathBuf> {
        let folders = search_path(include_dirs, &self.path);
        folders.into_iter().map(PathBuf::from).collect()
    }
}

/// Tells AMDGPU assembly from other text, and finds the files that it includes.
///
/// ```
/// use kdasm::Source;
///
/// let kernel = kdasm::scan(&Source::new("k.s", ".include \"common.inc\"\nv_mov_b32 v0, 1\n"));
/// assert!(kernel.is_amdgpu);
/// assert_eq!(kernel.includes[0].to_str(), Some("common.inc"));
/// assert!(!kdasm::scan(&Source::new("host.s", "movq %rsp, %rbp\n")).is_amdgpu);
/// ```
pub fn scan(source: &Source) -> Scan {
    // A kernel that was saved as UTF-16 has to be found, so that it can be refused for that.
    if is_utf16(source.text()) {
        let is_ascii = |byte: &u8| (1..=127).contains(byte);
        let narrow: Vec<u8> = source.text().iter().copied().filter(is_ascii).collect();
        return scan(&Source::new(source.path(), narrow));
    }
    let text = source.text();
    let mut commands = lines(text, source.text_start()).filter_map(|line| command_in(text, line));
    let assembler_includes = lines_with_quotes(source).filter_map(|line| included_by(text, line));
    let includes = assembler_includes.chain(preprocessor::includes(source).map(<[u8]>::to_vec));
    Scan {
        is_amdgpu: commands.any(|(word, operands)| is_amdgpu(text, word, operands)),
        includes: includes.map(|name| name.to_path_lossy().into()).collect(),
        path: source.path().to_owned(),
    }
}

/// The word and the operands, after any labels.
fn command_in(text: &[u8], line: Line) -> Option<(Extent, Extent)> {
    let mut code = line.code;
    loop {
        match Statement::read(text, code) {
            Statement::Label { rest, .. } => code = rest,
            Statement::Command { word, operands } => return Some((word, operands)),
            _ => return None,
        }
    }
}

fn is_amdgpu(text: &[u8], word: Extent, operands: Extent) -> bool {
    if let Some(directive) = Directive::find(&text[word]) {
        return directive.is_amdgpu();
    }
    if !is_mnemonic(&text[word]) {
        return false;
    }
    if WITHOUT_REGISTERS.contains(&&text[word]) {
        return true;
    }
    // Other languages have names that start like a mnemonic, such as a macro `v_add` for Arm.
    // A real one ends in a type as well.
    let has_type = text[word].split_str("_").count() >= 3;
    has_type && mentions(text, operands).next().is_some()
}

/// Few lines have a quote, so a large file is passed over quickly.
fn lines_with_quotes(source: &Source) -> impl Iterator<Item = Line> {
    let text = source.text();
    let mut from = source.text_start();
    std::iter::from_fn(move || {
        let quote = from + memchr::memchr(b'"', &text[from..])?;
        let line_break = memchr::memrchr2(b'\n', b'\r', &text[from..quote]);
        let line = Line::at(text, line_break.map_or(from, |at| from + at + 1));
        from = line.next;
        Some(line)
    })
}

fn included_by(text: &[u8], line: Line) -> Option<Vec<u8>> {
    let (word, operands) = command_in(text, line)?;
    if !matches!(Directive::find(&text[word])?.action, Action::Include) {
        return None;
    }
    match tokens(text, operands).next()? {
        (Token::String, name) if !text[name].contains(&b'\\') => {
            Some(literal::contents(&text[name]).to_vec())
        }
        _ => None,
    }
}
