//! One assembly from start to end, with its restarts.

use super::builder::{Builder, Unknowns};
use super::code_sizes::CodeSizes;
use super::contents::Definition;
use super::dispatch::{Dispatcher, Handlers};
use super::finish;
use super::interrupt::{Restart, Stop};
use super::observer::{Event, Observer};
use super::resolve::Resolver;
use crate::binary::Image;
use crate::diagnostic::{Code, Finding, Findings, codes};
use crate::expand::{Expander, Includes, Log};
use crate::model::CodeObject;
use crate::source::{Loader, Source, SourceMap, Span};
use crate::syntax::operands::Operands;
use crate::syntax::{preprocessor, require_text};
use crate::target::{Claims, Options};
use crate::text::shown;

/// Without a processor, any other finding may only come from the one that stood in.
const MAY_HIDE_PROCESSOR: [&Code; 4] = [
    &codes::UNREADABLE_FILE,
    &codes::TARGET_MISMATCH,
    &codes::ENCODING,
    &codes::NO_PROCESSOR,
];

/// Everything that the meaning of a source depends on.
#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    pub loader: &'a dyn Loader,
    /// What is known of the target, in place of what the options say.
    pub claims: Option<Claims>,
    /// Whether to read instructions for their registers even if no count is asked for.
    pub reads_operands: bool,
    /// Without them, a distance across an instruction is unknown.
    pub code_sizes: Option<&'a CodeSizes>,
    pub unknowns: Unknowns,
}

pub(crate) struct Outcome {
    pub map: SourceMap,
    pub findings: Findings,
    /// With errors, it has what was sound. `None` if there is no target, or a limit was passed.
    pub product: Option<Product>,
}

pub(crate) struct Product {
    pub object: CodeObject<'static>,
    pub image: Image,
    pub has_instructions: bool,
    /// Whether text was left out that may have defined any name.
    pub has_missing_text: bool,
}

impl<'a> Request<'a> {
    pub fn new(source: &'a Source, options: &'a Options, loader: &'a dyn Loader) -> Self {
        Self {
            source,
            options,
            loader,
            claims: None,
            reads_operands: false,
            code_sizes: None,
            unknowns: Unknowns::Refuse,
        }
    }

    pub fn run(mut self) -> Outcome {
        loop {
            match self.attempt(None) {
                Ok(outcome) => return outcome,
                Err(restart) => self.heed(restart),
            }
        }
    }

    /// Each attempt gets a new observer, and the last one is returned.
    pub fn observe<O: Observer>(mut self, new_observer: impl Fn() -> O) -> (Outcome, O) {
        loop {
            let mut observer = new_observer();
            match self.attempt(Some(&mut observer)) {
                Ok(outcome) => return (outcome, observer),
                Err(restart) => self.heed(restart),
            }
        }
    }

    /// Each fact is learned once, so there are a few restarts at most, mostly in the first lines.
    fn heed(&mut self, restart: Restart) {
        match restart {
            Restart::Claiming(claims) => self.claims = Some(*claims),
            Restart::ReadingOperands => self.reads_operands = true,
        }
    }

    fn attempt(&self, observer: Option<&mut dyn Observer>) -> Result<Outcome, Restart> {
        let log = Log::new(self.source);
        let product = match self.starting_claims() {
            Ok(claims) => {
                let target = Resolver::new(claims);
                let observer = observer.map(|observer| -> &mut dyn Observer { observer });
                let handlers = self.expand(Builder::new(&log, target, self.unknowns, observer))?;
                self.finish(handlers)
            }
            Err(finding) => {
                log.record(finding);
                None
            }
        };
        let (map, mut findings) = log.into_parts();
        report_preprocessor_lines(&map, &mut findings);
        repeat_preprocessor_warnings(&map, &mut findings);
        Ok(Outcome {
            map,
            findings,
            product,
        })
    }

    fn starting_claims(&self) -> Result<Claims, Box<Finding>> {
        let claims = match &self.claims {
            Some(claims) => claims.clone(),
            None => self
                .options
                .claims()
                .map_err(|error| codes::BAD_OPTION.about(error.to_string()))?,
        };
        require_text(self.source, 0)?;
        Ok(claims)
    }

    fn expand<'b>(&'b self, builder: Builder<'b>) -> Result<Handlers<'b>, Restart> {
        let (log, setup) = (builder.log, builder.setup().clone());
        let mut handlers = Handlers::new(builder, self.reads_operands, self.code_sizes);
        let symbols = &mut handlers.builder.symbols;
        for (name, value) in &self.options.defsyms {
            let id = symbols.intern(name.replace('\0', "").as_bytes());
            symbols.define(id, Definition::Constant(*value));
            symbols[id].is_fixed = true;
        }
        let mut dispatcher = Dispatcher {
            handlers,
            buffer: Operands::default(),
        };
        let includes = Includes::new(self.loader, &self.options.include_dirs);
        match Expander::new(&mut dispatcher, &setup, includes).run(self.source, log) {
            Ok(()) | Err(Stop::End) => Ok(dispatcher.handlers),
            Err(Stop::Restart(restart)) => Err(restart),
        }
    }

    fn finish(&self, handlers: Handlers<'_>) -> Option<Product> {
        let Handlers {
            mut builder,
            blocks,
            notes,
            findings_at_end,
            ..
        } = handlers;
        let log = builder.log;
        if log.is_past_limit() {
            self.report_on_target(&builder);
            return None;
        }
        if let Err(mistake) = notes.finish(&mut builder) {
            log.record(mistake.relocate(Span::from));
        }
        finish::settle_symbols(&mut builder);
        let mut blocks = blocks.finish(&mut builder);
        let mut references = finish::settle_deferred(&mut builder);
        if log.is_past_limit() {
            self.report_on_target(&builder);
            return None;
        }
        let has_run_past_end = findings_at_end.is_some();
        if let Some(findings) = findings_at_end {
            log.replace_findings(findings);
        }
        if !builder.target.claims().has_processor() {
            report_no_processor(&builder);
            return None;
        }
        self.report_on_target(&builder);
        if has_run_past_end {
            return None;
        }

        references.extend(finish::entry_references(&blocks));
        finish::name_blocks(&mut builder, &mut blocks);
        builder.tell(Event::Finished(&blocks));
        let object = finish::code_object(&builder, blocks);
        let image = finish::image(
            &object.target(),
            builder.sections,
            &builder.symbols,
            references,
        );
        Some(Product {
            object,
            image,
            has_instructions: builder.has_instructions,
            has_missing_text: log.has_missing_text(),
        })
    }

    /// What is wrong with the target as a whole, once the file has had its say.
    fn report_on_target(&self, builder: &Builder<'_>) {
        let findings = [
            builder.target.version_finding(),
            builder.target.processor_finding(),
        ];
        for finding in findings.into_iter().flatten() {
            builder.log.record(finding);
        }
        for setting in self.options.idle_features() {
            let message = format!(
                "`-mattr={}` has no bearing on any header or note",
                shown(setting)
            );
            builder.log.record(codes::IGNORED.about(message));
        }
    }
}

/// One warning for each file is enough.
fn report_preprocessor_lines(map: &SourceMap, findings: &mut Findings) {
    for (start, source) in map.files() {
        if let Some(line) = preprocessor::first_plain_line(source) {
            let message =
                "this is meant for the C preprocessor, but the assembler reads it as a comment";
            let help = "clang runs the preprocessor on a `.S` file and with `-x assembler-with-cpp`, \
                        but never on a file that `.include` names";
            let finding = codes::PREPROCESSOR.at(Span::from(line.shifted(*start)), message);
            findings.push(finding.help(help));
        }
    }
}

fn repeat_preprocessor_warnings(map: &SourceMap, findings: &mut Findings) {
    for (start, source) in map.files() {
        for warning in source.preprocessor_warnings() {
            let place = warning.at.map(|at| Span::from(at.shifted(*start)));
            let finding = codes::PREPROCESSOR_WARNING.about(warning.message.clone());
            findings.push(finding.also(place, ""));
        }
    }
}

fn report_no_processor(builder: &Builder<'_>) {
    let mut findings = builder.log.replace_findings(Findings::default());
    findings.retain(|finding| {
        MAY_HIDE_PROCESSOR
            .iter()
            .any(|code| code.name == finding.code)
    });
    if !findings.has_errors() {
        findings.push(builder.target.no_processor());
    }
    builder.log.replace_findings(findings);
}
