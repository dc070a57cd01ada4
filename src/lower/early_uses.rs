//! Symbols that are used, then defined, and then assigned again. Releases differ on what the use means.

use rustc_hash::FxHashMap;

use super::recording::{Piece, Recording};
use crate::diagnostic::{Findings, codes};
use crate::spec::{Behaviour, Release};
use crate::text::shown;

/// The first and the last value of a symbol. `None` is an expression.
struct Values {
    first: Option<i64>,
    last: Option<i64>,
    is_reassigned: bool,
}

/// For each such symbol, the value to give it before its first, so that `reader` binds the use as
/// `writer` does. What cannot be mended so is reported.
pub(super) fn values_to_set_first<'a>(
    recording: &'a Recording,
    writer: Release,
    reader: Release,
    findings: &mut Findings,
) -> FxHashMap<&'a [u8], i64> {
    let binds_next = |release: Release| release.has(Behaviour::NextDefinitionBinds);
    let mut to_set = FxHashMap::default();
    if binds_next(writer) == binds_next(reader) {
        return to_set;
    }
    for (name, values) in values_of_early_symbols(recording) {
        let is_settled = values.first.is_some() && values.first == values.last;
        if !values.is_reassigned || is_settled {
            continue;
        }
        if let Some(last) = values.last
            && binds_next(reader)
        {
            to_set.insert(name, last);
            continue;
        }
        let message = format!(
            "`{}` is used before it is defined and then assigned twice, \
             which LLVM {reader} reads differently than LLVM {writer}",
            shown(name)
        );
        let passages = &recording.passages;
        let finding = codes::TOOLCHAIN.at(passages.span(passages.early_uses[name]), message);
        findings
            .push(finding.help("define it above this line, or give the later value its own name"));
    }
    to_set
}

fn values_of_early_symbols(recording: &Recording) -> FxHashMap<&[u8], Values> {
    let mut all: FxHashMap<&[u8], Values> = FxHashMap::default();
    for piece in &recording.pieces {
        let (name, value) = match *piece {
            Piece::Constant { name, value } => (name, Some(value)),
            Piece::Formula { name, .. } => (name, None),
            _ => continue,
        };
        let name = recording.passages.name(name);
        if let Some(values) = all.get_mut(name) {
            values.last = value;
            values.is_reassigned = true;
        } else if recording.passages.early_uses.contains_key(name) {
            let values = Values {
                first: value,
                last: value,
                is_reassigned: false,
            };
            all.insert(name, values);
        }
    }
    all
}
