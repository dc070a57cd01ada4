//! Keeps what an alignment pads code with, which later releases choose by another rule.

use super::Plan;
use super::survey::Survey;
use crate::diagnostic::{Finding, codes};
use crate::edit::Edit;
use crate::migrate::expression::Expression;
use crate::migrate::program::Item;
use crate::source::Extent;
use crate::spec::{Action, Behaviour};

/// Each new spelling means the same as the old one in a section of data too.
pub(super) fn port(survey: &Survey<'_>, plan: &mut Plan) {
    let mut releases = survey.releases();
    if !releases.any(|release| release.has(Behaviour::ZeroFillIsNop)) {
        return;
    }
    for item in &survey.program.items {
        let Some(Action::Align(_, unit)) = item.action() else {
            continue;
        };
        let mut operands: Vec<&[u8]> = survey.program.listed_names(item).collect();
        operands.resize(operands.len().max(2), b"");
        match (unit, operands[1]) {
            (1, []) => continue,
            (1, fill) => match survey.constant(&Expression::read(fill), item) {
                Some(0) => operands[1] = b"",
                Some(_) => continue,
                None => {
                    plan.findings.push(unknown_fill(item));
                    continue;
                }
            },
            (_, []) => operands[1] = b"0",
            _ => continue,
        }
        operands.pop_if(|last| last.is_empty());
        plan.edits.push(respelled(item.operands(), &operands));
    }
}

/// The first operand is left as it is, since another edit may rename a symbol in it.
fn respelled(written: Extent, operands: &[&[u8]]) -> Edit {
    let rest = Extent::new(written.start() + operands[0].len(), written.end());
    let others = operands[1..].iter().flat_map(|it| [b", ", *it].concat());
    Edit::replace(rest, others.collect::<Vec<u8>>())
}

fn unknown_fill(item: &Item) -> Box<Finding> {
    let message = format!(
        "where this fill is 0, {} pad code with `s_nop 0`, and later releases with zeros",
        Behaviour::ZeroFillIsNop.releases()
    );
    codes::CANNOT_MIGRATE
        .at(item.code.into(), message)
        .help("write the fill as a number, or leave it out")
}
