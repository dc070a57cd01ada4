//! Works out the target from the options and the file, and says what that target takes.
//!
//! A run has one [`Setup`]. A statement that would change it gets a [`Restart`] back.

mod target_string;

use super::interrupt::{Handled, Restart};
use crate::diagnostic::{Finding, Mistake, codes};
use crate::expand::{Call, Text};
use crate::source::{Extent, Span};
use crate::spec::{Dialect, Os, Predefined, Release, Releases, Version, first_version_with};
use crate::target::{Claims, Setup, Triple};

pub(super) use target_string::match_target_string;

const MIGRATE_ADVICE: &str = "`kdasm migrate` ports the file to a current version";

pub(crate) struct Resolver {
    claims: Claims,
    setup: Setup,
    /// The first directive that belongs to one dialect, and the first that names the processor.
    first_dialect_use: Option<Span>,
    first_target_use: Option<Span>,
    /// After one directive of the wrong dialect, the others are only consequences.
    has_wrong_dialect: bool,
}

impl Resolver {
    pub(super) fn new(claims: Claims) -> Self {
        let mut setup = claims.setup();
        // A release that cannot write this version gets one error for that, not one for each line.
        if !writes_version(&setup) {
            setup.is_strict = false;
        }
        Self {
            claims,
            setup,
            first_dialect_use: None,
            first_target_use: None,
            has_wrong_dialect: false,
        }
    }

    pub(super) fn setup(&self) -> &Setup {
        &self.setup
    }

    pub(super) fn claims(&self) -> &Claims {
        &self.claims
    }

    /// Takes in what the file says, unless that changes the target or the release.
    pub(super) fn learn(&mut self, stated: Claims) -> Result<(), Restart> {
        self.claims = self.claims_with(stated)?;
        Ok(())
    }

    fn claims_with(&self, stated: Claims) -> Result<Claims, Restart> {
        let mut claims = self.claims.clone();
        claims.adopt(stated);
        if claims.setup() != self.claims.setup() {
            return Err(Restart::Claiming(Box::new(claims)));
        }
        Ok(claims)
    }

    pub(super) fn learn_target(&mut self, at: Span, stated: Claims) -> Result<(), Restart> {
        self.first_target_use.get_or_insert(at);
        self.learn(stated)
    }

    /// Syntax that the usual release lacks tells which release the file is for.
    pub(super) fn learn_release(&mut self, having: Releases) -> Result<(), Restart> {
        if having.first <= self.setup.release.max(Release::USUAL) || self.setup.is_strict {
            return Ok(());
        }
        self.learn(Claims {
            least_release: Some(having.first),
            ..Claims::default()
        })
    }

    /// A file whose only sign of its age is one of v2's predefined symbols is a v2 file.
    pub(super) fn restart_for_undefined(&self, name: &[u8]) -> Option<Restart> {
        if self.claims.dialect.is_some() {
            return None;
        }
        Predefined::in_other_dialect(name)?;
        let legacy = Claims {
            dialect: Some(Dialect::Legacy),
            ..Claims::default()
        };
        self.claims_with(legacy).err()
    }

    /// The first one starts the run over; as in llvm-mc, the last one decides the ELF header.
    pub(super) fn declare_version(&mut self, number: i64, at: Extent) -> Handled {
        let is_declarable = |version: &u8| {
            *version >= first_version_with::VERSION_DIRECTIVE && Version::find(*version).is_some()
        };
        let Some(version) = u8::try_from(number).ok().filter(is_declarable) else {
            let message = format!("this directive cannot select code object v{number}");
            return Err(codes::OUT_OF_RANGE.at(at, message).into());
        };
        self.learn(Claims {
            declared_version: Some(version),
            ..Claims::default()
        })?;
        self.setup.target.version = version;
        Ok(())
    }

    /// Learns the dialect and OS that an AMDGPU directive implies, and refuses one of another.
    pub(super) fn admit(&mut self, call: Call<'_>) -> Handled {
        let directive = call.directive;
        let tells_dialect = directive.dialect.is_some() && self.claims.dialect.is_none();
        let tells_os = directive.os.is_some() && self.claims.triple.is_none();
        if tells_dialect || tells_os {
            let other_os = directive.os.filter(|os| *os != Os::Amdhsa);
            self.learn(Claims {
                dialect: directive.dialect,
                triple: other_os.map(Triple::of),
                ..Claims::default()
            })?;
        }
        self.learn_release(directive.releases)?;
        if directive.dialect.is_some() {
            self.first_dialect_use
                .get_or_insert_with(|| call.text.span(call.word));
        }
        if !self.setup.target.takes(directive) {
            let mistake = if self.has_wrong_dialect {
                codes::CONSEQUENCE.about("")
            } else {
                self.wrong_dialect(call)
            };
            self.has_wrong_dialect = true;
            return Err(mistake.into());
        }
        if writes_version(&self.setup) {
            let what = || format!("`{}`", directive.name);
            self.require_release(call.text, call.word, what, directive.releases)?;
        }
        Ok(())
    }

    fn wrong_dialect(&self, call: Call<'_>) -> Mistake {
        let Setup { target, triple, .. } = &self.setup;
        let name = call.directive.name;
        let refusal = |message: String| codes::UNAVAILABLE.at(call.word, message);
        let only_for = |os: Os| {
            refusal(format!(
                "`{name}` is only for {}, and the triple is {triple}",
                os.name()
            ))
        };
        match (call.directive.os, call.directive.dialect) {
            (Some(os), _) if os != target.os => only_for(os),
            (_, Some(Dialect::Legacy)) => refusal(format!(
                "`{name}` belongs to code object v2, but this is v{}",
                target.version
            ))
            .help(format!(
                "assemble with `--amdhsa-code-object-version=2`; or {MIGRATE_ADVICE}"
            )),
            _ if target.os != Os::Amdhsa => only_for(Os::Amdhsa),
            _ => refusal(format!(
                "`{name}` belongs to code object v3 and later, but this is v2"
            ))
            .help("one file cannot use the directives of both"),
        }
    }

    /// A chosen release refuses what it lacks. Otherwise what has been dropped draws a warning.
    #[inline(always)]
    pub(super) fn require_release(
        &self,
        text: &Text<'_>,
        at: Extent,
        what: impl Fn() -> String,
        releases: Releases,
    ) -> Result<(), Mistake> {
        if releases.contains(self.setup.release) {
            return Ok(());
        }
        self.admit_from_other_release(text, at, what, releases)
    }

    #[cold]
    fn admit_from_other_release(
        &self,
        text: &Text<'_>,
        at: Extent,
        what: impl Fn() -> String,
        releases: Releases,
    ) -> Result<(), Mistake> {
        if self.setup.is_strict {
            return Err(self.not_in_release(at, &what(), releases));
        }
        if releases.last < self.setup.release {
            let message = format!("{} was dropped after LLVM {}", what(), releases.last);
            text.report(codes::DROPPED.at(at, message).help(MIGRATE_ADVICE));
        }
        Ok(())
    }

    pub(super) fn not_in_release(&self, at: Extent, what: &str, releases: Releases) -> Mistake {
        codes::UNAVAILABLE
            .at(
                at,
                format!("LLVM {} does not have {what}", self.setup.release),
            )
            .help(format!(
                "it is in {releases}; without `--llvm`, kdasm takes it"
            ))
    }

    /// For a run in which neither the file nor the options named a processor.
    pub(super) fn no_processor(&self) -> Box<Finding> {
        codes::NO_PROCESSOR
            .about("the file names no processor")
            .also(self.first_dialect_use, "")
            .help("pass one with `--mcpu`, as in `--mcpu=gfx906`")
    }

    /// Whether the chosen release writes this code object version, once the file has had its say.
    pub(super) fn version_finding(&self) -> Option<Box<Finding>> {
        let Setup {
            target, release, ..
        } = self.setup;
        if self.claims.release.is_none() || writes_version(&self.setup) {
            return None;
        }
        let help = if target.version < release.default_version() {
            format!("{MIGRATE_ADVICE}; without `--llvm`, kdasm assembles it as it is")
        } else {
            "leave out `--llvm`".to_owned()
        };
        let message = format!(
            "LLVM {release} does not write code object v{}",
            target.version
        );
        Some(
            codes::UNAVAILABLE
                .about(message)
                .also(self.first_dialect_use, "")
                .help(help),
        )
    }

    /// Whether the release has this processor and this triple.
    pub(super) fn processor_finding(&self) -> Option<Box<Finding>> {
        let Setup {
            target,
            release,
            is_strict,
            ..
        } = self.setup;
        let (name, releases) = (target.processor.name, target.processor.releases);
        let finding = if is_strict && !releases.contains(release) {
            codes::UNAVAILABLE
                .about(format!("LLVM {release} does not have {name}"))
                .help(format!("it is in {releases}"))
        } else if is_strict && self.setup.triple.least_release() > Some(release) {
            let old = self.setup.triple.without_isa();
            codes::UNAVAILABLE
                .about(format!(
                    "LLVM {release} does not have the triple {}",
                    self.setup.triple
                ))
                .help(format!(
                    "it calls it {old}; without `--llvm`, kdasm takes both"
                ))
        } else if releases.last < release {
            codes::DROPPED.about(format!("{name} was dropped after LLVM {}", releases.last))
        } else {
            return None;
        };
        Some(finding.also(self.first_target_use, ""))
    }
}

fn writes_version(setup: &Setup) -> bool {
    setup.target.os != Os::Amdhsa || setup.release.writes(setup.target.version)
}
