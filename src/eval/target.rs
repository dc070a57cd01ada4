//! What the file says about its target, and whether the target and the release take a directive.

use super::dispatch::Call;
use super::{Evaluator, Purpose, Stop};
use crate::diagnostic::{Error, Fault, Severity, codes};
use crate::edit::Edit;
use crate::source::Extent;
use crate::spec::{Action, Dialect, Os, Releases, Version};
use crate::syntax::literal;
use crate::target::{Claims, Setup, TargetId, Triple};
use crate::text::shown;

const MIGRATE_ADVICE: &str = "`kdasm migrate` ports the file to a current version";

pub(super) fn writes_version(setup: &Setup) -> bool {
    setup.target.os != Os::Amdhsa || setup.release.writes(setup.target.version)
}

impl Evaluator<'_> {
    /// Takes in what the file says, and starts over if that changes the target or the release.
    pub(super) fn learn(&mut self, said: Claims) {
        let before = self.claims.setup();
        self.claims.adopt(said);
        if self.claims.setup() != before {
            self.stop = Some(Stop::Restart);
        }
    }

    pub(super) fn admit(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let directive = call.directive;
        if !directive.is_amdgpu() {
            return Ok(());
        }
        if (self.claims.dialect.is_none() && directive.dialect.is_some())
            || (self.claims.triple.is_none() && directive.os.is_some())
        {
            self.learn(Claims {
                dialect: directive.dialect,
                triple: directive.os.filter(|os| *os != Os::Amdhsa).map(Triple::of),
                ..Claims::default()
            });
        }
        if directive.dialect.is_some() && self.first_dialect_use.is_none() {
            self.first_dialect_use = Some(self.span(call.word));
        }
        if self.is_tracing() {
            let span = self.span(call.word);
            self.usage.records += 1;
            self.trace.directives.push((directive, span));
        }
        if self.stop.is_some() || self.purpose == Purpose::Migrate {
            return Ok(());
        }
        if !self.setup.target.takes(directive) {
            return Err(self.wrong_dialect(call));
        }
        if writes_version(&self.setup) {
            self.require_release(
                call.word,
                || format!("`{}`", directive.name),
                directive.releases,
            )?;
        }
        Ok(())
    }

    fn wrong_dialect(&mut self, call: Call<'_>) -> Fault {
        if std::mem::replace(&mut self.has_wrong_dialect, true) {
            return codes::CONSEQUENCE.about("");
        }
        let (name, target) = (call.directive.name, self.setup.target);
        let at = |message: String| codes::UNAVAILABLE.at(call.word, message);
        match (
            call.directive.os.filter(|os| *os != target.os),
            call.directive.dialect,
        ) {
            (Some(os), _) => at(format!(
                "`{name}` is only for {}, and the triple is {}",
                os.name(),
                self.setup.triple
            )),
            (None, Some(Dialect::Legacy)) => at(format!(
                "`{name}` belongs to code object v2, but this is v{}",
                target.version
            ))
            .help(format!(
                "assemble with `--amdhsa-code-object-version=2`; or {MIGRATE_ADVICE}"
            )),
            _ if target.os != Os::Amdhsa => at(format!(
                "`{name}` is only for amdhsa, and the triple is {}",
                self.setup.triple
            )),
            _ => at(format!(
                "`{name}` belongs to code object v3 and later, but this is v2"
            ))
            .help("one file cannot use the directives of both"),
        }
    }

    /// A chosen release refuses what it lacks. Otherwise what has been dropped draws a warning.
    pub(super) fn require_release(
        &mut self,
        at: Extent,
        what: impl Fn() -> String,
        releases: Releases,
    ) -> Result<(), Fault> {
        match self.setup.release {
            release if releases.contains(release) => {}
            _ if self.setup.is_strict => return Err(self.not_in_release(at, &what(), releases)),
            release if releases.last < release => {
                let message = format!("{} was dropped after LLVM {}", what(), releases.last);
                self.report(codes::DROPPED.at(at, message).help(MIGRATE_ADVICE));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn not_in_release(&self, at: Extent, what: &str, releases: Releases) -> Fault {
        let message = format!("LLVM {} does not have {what}", self.setup.release);
        codes::UNAVAILABLE.at(at, message).help(format!(
            "it is in {releases}; without `--llvm`, kdasm takes it"
        ))
    }

    /// `.amdgcn_target`, or the operand of `.amd_amdgpu_isa`. Returns the target's spelling.
    pub(super) fn target(&mut self, call: Call<'_>) -> Result<String, Fault> {
        let at = self.operands.list[0].at;
        let written = String::from_utf8_lossy(literal::contents(&call.text[at]));
        let mismatch = |error: Error| codes::TARGET_MISMATCH.at(at, error.to_string());
        let (triple, spelling) = Triple::split(&written).map_err(mismatch)?;
        let is_v3_spelling = spelling.contains('+') && !spelling.contains(':');
        let is_v2 =
            matches!(call.directive.action, Action::IsaNameNote) || self.setup.target.version == 2;
        let id = if triple.os != Os::Amdhsa {
            TargetId::parse(spelling)
        } else if is_v3_spelling
            || self.setup.target.version == 3
                && !spelling.contains(':')
                && self.claims.version.is_some()
        {
            TargetId::parse_v3(spelling)
        } else if is_v2 {
            TargetId::parse_v2(spelling)
        } else {
            TargetId::parse(spelling)
                .or_else(|error| TargetId::parse_v2(spelling).map_err(|_| error))
        };
        let id = id
            .map_err(mismatch)
            .inspect_err(|_| self.has_missing_text = true)?;
        let needs_v4 = spelling.contains(':')
            || (!is_v3_spelling && TargetId::parse_v3(spelling).is_ok_and(|v3| v3 != id));
        let implies_v3 =
            is_v3_spelling && self.claims.release.is_none_or(|release| release.writes(3));
        self.name_target(
            at,
            Claims {
                triple: Some(triple.clone()),
                version: implies_v3.then_some(3),
                least_version: needs_v4.then_some(4),
                ..id.into()
            },
        );

        let Some(expected) = self.setup.target.spelling(self.setup.release) else {
            let message = format!("code object v2 has no name for {}", self.setup.target);
            return Err(codes::TARGET_MISMATCH
                .at(at, message)
                .help("use code object v3 or later for this processor"));
        };
        let expected_string = self.setup.triple.join(&expected);
        if triple == self.setup.triple && spelling == expected {
            return Ok(expected_string);
        }
        let is_only_spelling = triple.os == self.setup.triple.os && id == self.setup.target.id();
        let (written, version) = (shown(written.as_bytes()), self.setup.target.version);
        let fault = if is_v3_spelling && version > 3 && id.processor == self.setup.target.processor
        {
            let fault = codes::TARGET_MISMATCH.at(
                at,
                format!("`{written}` is the spelling of code object v3, but this is v{version}"),
            );
            let is_on =
                |setting: Option<bool>, is_possible: bool| setting.or(is_possible.then_some(true));
            let target = self.setup.target;
            let pinned = TargetId {
                xnack: is_on(target.xnack, target.may_xnack()),
                sramecc: is_on(target.sramecc, target.may_sramecc()),
                ..id
            };
            let alternative = if pinned == target.id() {
                String::new()
            } else {
                format!(". That leaves a feature open; `{pinned}` requires it")
            };
            fault.help(format!(
                "from v4 on, write \"{expected_string}\", as `kdasm migrate` does{alternative}"
            ))
        } else {
            let fault = codes::TARGET_MISMATCH.at(
                at,
                format!("the file is for `{written}`, but the target is `{expected_string}`"),
            );
            fault.help("change the directive, or leave out the options that contradict it")
        };
        if self.setup.is_strict || !is_only_spelling {
            return Err(fault);
        }
        if self.purpose != Purpose::Migrate {
            let fix = Edit::replace(self.origin().locate(at), format!("\"{expected_string}\""));
            self.report(
                fault
                    .severity(Severity::Warning)
                    .fix(Some(fix).filter(|_| self.origin().depth() == 0)),
            );
        }
        Ok(expected_string)
    }

    pub(super) fn name_target(&mut self, at: Extent, said: Claims) {
        if self.first_target_use.is_none() {
            self.first_target_use = Some(self.span(at));
        }
        self.learn(said);
    }

    /// The first one starts the assembly over; as in llvm-mc, the last one decides the ELF header.
    pub(super) fn code_object_version(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let number = self.number(call.text, 0)?;
        let version = u8::try_from(number)
            .ok()
            .filter(|number| *number >= 4 && Version::find(*number).is_some());
        let version = version.ok_or_else(|| {
            codes::OUT_OF_RANGE.at(
                call.operands,
                format!("this directive cannot select code object v{number}"),
            )
        })?;
        self.learn(Claims {
            declared_version: Some(version),
            ..Claims::default()
        });
        self.setup.target.version = version;
        Ok(())
    }

    /// Reports what is wrong with the target as a whole, once the file has had its say.
    pub(super) fn check_target(&mut self) {
        let Setup {
            target, release, ..
        } = self.setup;
        let findings = &mut self.findings;
        if !writes_version(&self.setup)
            && self.claims.release.is_some()
            && self.purpose != Purpose::Migrate
        {
            let finding = codes::UNAVAILABLE.about(format!(
                "LLVM {release} does not write code object v{}",
                target.version
            ));
            let is_old = target.version < release.default_version();
            let help = if is_old {
                format!("{MIGRATE_ADVICE}; without `--llvm`, kdasm assembles it as it is")
            } else {
                "leave out `--llvm`".to_owned()
            };
            findings.push(finding.also(self.first_dialect_use, "").help(help));
        }
        let (name, releases) = (target.processor.name, target.processor.releases);
        if self.setup.is_strict && !releases.contains(release) {
            let finding = codes::UNAVAILABLE.about(format!("LLVM {release} does not have {name}"));
            findings.push(
                finding
                    .also(self.first_target_use, "")
                    .help(format!("it is in {releases}")),
            );
        } else if releases.last < release {
            findings.push(
                codes::DROPPED
                    .about(format!("{name} was dropped after LLVM {}", releases.last))
                    .also(self.first_target_use, ""),
            );
        }
        for setting in self.options.idle_features() {
            let message = format!(
                "`-mattr={}` has no bearing on any header or note",
                shown(setting)
            );
            findings.push(codes::IGNORED.about(message));
        }
    }
}
