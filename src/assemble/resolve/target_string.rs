//! The operand of `.amdgcn_target` and `.amd_amdgpu_isa`.

use super::Resolver;
use crate::assemble::interrupt::Handled;
use crate::diagnostic::{Error, ErrorKind, Mistake, Severity, codes};
use crate::edit::Edit;
use crate::expand::{Operand, Parsed};
use crate::spec::{Action, Behaviour, Release};
use crate::target::{Claims, Target, TargetId, Triple};
use crate::text::{NEWER_KDASM, shown};

/// A target as the file spells it.
struct Stated<'a> {
    operand: Operand<'a>,
    triple: Triple,
    /// What follows the triple.
    spelling: &'a str,
    id: TargetId,
}

/// Learns the target from the operand, or holds the operand to the target. Returns the target's own string.
pub(crate) fn match_target_string(
    resolver: &mut Resolver,
    operands: Parsed<'_>,
) -> Handled<String> {
    let operand = operands.get(0);
    let written = String::from_utf8_lossy(operand.contents());
    let is_isa_name = matches!(operands.call.directive.action, Action::IsaNameNote);
    let stated = Stated::read(resolver, operand, &written, is_isa_name)?;
    resolver.learn_target(operand.span(), stated.claims(resolver.claims()))?;

    let setup = resolver.setup();
    let Some(spelling) = setup.target.spelling(setup.release) else {
        let message = format!("code object v2 has no name for {}", setup.target);
        let mistake = codes::TARGET_MISMATCH.at(operand.at, message);
        return Err(mistake
            .help("use code object v3 or later for this processor")
            .into());
    };
    let expected = setup.triple.join(&spelling);
    let is_spelled_alike = stated.triple == setup.triple && stated.spelling == spelling;
    let means_the_same = setup.release.has(Behaviour::TripleHasIsa)
        && stated.triple.without_isa() == setup.triple.without_isa()
        && stated.id == setup.target.id();
    if is_spelled_alike || means_the_same {
        return Ok(expected);
    }
    let mistake = stated.mismatch(setup.target, &expected);
    let is_same_target = stated.triple.os == setup.triple.os && stated.id == setup.target.id();
    if setup.is_strict || !is_same_target {
        return Err(mistake.into());
    }
    let text = operand.text;
    let fix = text
        .is_as_written()
        .then(|| Edit::replace(text.locate(operand.at), format!("\"{expected}\"")));
    text.report(mistake.severity(Severity::Warning).fix(fix));
    Ok(expected)
}

impl<'a> Stated<'a> {
    fn read(
        resolver: &Resolver,
        operand: Operand<'a>,
        written: &'a str,
        is_isa_name: bool,
    ) -> Result<Self, Mistake> {
        let mismatch = |error: Error| codes::TARGET_MISMATCH.at(operand.at, error.to_string());
        let (triple, spelling) = Triple::split(written)
            .map_err(mismatch)
            .inspect_err(|_| operand.text.log.note_missing_text())?;
        let version = resolver.setup().target.version;
        let is_v3_chosen = version == 3 && resolver.claims().version.is_some();
        let settled_version = if is_v3_chosen {
            Some(3)
        } else if is_isa_name || version == 2 {
            Some(2)
        } else {
            None
        };
        let implied = triple
            .processor()
            .filter(|_| spelling.is_empty() || spelling.starts_with(':'));
        let whole = format!(
            "{}{spelling}",
            implied.map_or("", |processor| processor.name)
        );
        let id = TargetId::parse_stated(&whole, triple.os, settled_version)
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => mismatch(error).help(NEWER_KDASM),
                _ => mismatch(error),
            })
            .inspect_err(|_| operand.text.log.note_missing_text())?;
        if !triple.covers(id.processor) {
            let message = format!("{triple} is no triple for {}", id.processor.name);
            let own = triple.as_written_by(Release::LATEST, id.processor);
            let mistake = codes::TARGET_MISMATCH.at(operand.at, message);
            return Err(mistake.help(format!("its own is {own}")));
        }
        Ok(Self {
            operand,
            triple,
            spelling,
            id,
        })
    }

    /// The spelling tells something of the code object version too.
    fn claims(&self, known: &Claims) -> Claims {
        let is_v3 = TargetId::is_v3_spelling(self.spelling);
        let differs_in_v3 = TargetId::parse_v3(self.spelling).is_ok_and(|v3| v3 != self.id);
        let needs_v4 = self.spelling.contains(':') || (!is_v3 && differs_in_v3);
        let implies_v3 = is_v3 && known.release.is_none_or(|release| release.writes(3));
        Claims {
            triple: Some(self.triple.clone()),
            least_release: self.triple.least_release(),
            version: implies_v3.then_some(3),
            least_version: needs_v4.then_some(4),
            ..self.id.into()
        }
    }

    fn mismatch(&self, target: Target, expected: &str) -> Mistake {
        let written = shown(String::from_utf8_lossy(self.operand.contents()).as_bytes());
        let refusal = |message: String| codes::TARGET_MISMATCH.at(self.operand.at, message);
        let is_outdated = TargetId::is_v3_spelling(self.spelling) && target.version > 3;
        if !is_outdated || self.id.processor != target.processor {
            return refusal(format!(
                "the file is for `{written}`, but the target is `{expected}`"
            ))
            .help("change the directive, or leave out the options that contradict it");
        }
        let mut help = format!("from v4 on, write \"{expected}\", as `kdasm migrate` does");
        let pinned = TargetId {
            xnack: target.xnack.or(target.may_xnack().then_some(true)),
            sramecc: target.sramecc.or(target.may_sramecc().then_some(true)),
            ..self.id
        };
        if pinned != target.id() {
            help += &format!(". That leaves a feature open; `{pinned}` requires it");
        }
        refusal(format!(
            "`{written}` is the spelling of code object v3, but this is v{}",
            target.version
        ))
        .help(help)
    }
}
