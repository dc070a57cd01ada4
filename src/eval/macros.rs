//! Macros, repetitions, includes and the source's own messages.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::dispatch::Call;
use super::{Evaluator, Purpose, Stop};
use crate::diagnostic::{Fault, Severity, codes};
use crate::expand::{Arguments, Evaluate, Origin, Signature, Substitution, Template};
use crate::limits;
use crate::source::{Extent, Source, Span, Via};
use crate::spec::{Behaviour, Repeat};
use crate::syntax::literal;
use crate::text::{listed, shown};

/// llvm-mc refuses a macro call inside this many others.
const LLVM_MACRO_DEPTH: usize = 20;

pub(super) struct Macro {
    signature: Signature,
    template: Rc<Template>,
    name: Span,
    expansions: Cell<usize>,
}

impl Macro {
    /// About as many symbols would take the same memory.
    fn records(&self) -> usize {
        8 + self.signature.parameter_count() + self.template.piece_count() / 4
    }
}

impl Evaluator<'_> {
    pub(super) fn define_macro(&mut self, call: Call<'_>, next: &mut usize) -> Result<(), Fault> {
        let body = call.body(next);
        let (name, signature) = Signature::of_macro(call.text, call.operands)
            .inspect_err(|_| self.has_missing_text = true)?;
        let template = self.template(call, body?, &signature)?;
        let definition = Macro {
            signature,
            template,
            name: self.span(name),
            expansions: Cell::new(0),
        };
        self.usage.records += definition.records();
        if let Some(first) = self.macros.get(&call.text[name]) {
            let message = format!("the macro `{}` is defined twice", shown(&call.text[name]));
            let finding = codes::REDEFINED
                .at(definition.name, message)
                .also(first.name, "first defined here");
            self.record(finding.help(
                "forget the first one with `.purgem`, or guard the definition with `.ifndef`",
            ));
            return Ok(());
        }
        self.macros
            .insert(call.text[name].into(), Rc::new(definition));
        Ok(())
    }

    fn template(
        &mut self,
        call: Call<'_>,
        body: Extent,
        signature: &Signature,
    ) -> Result<Rc<Template>, Fault> {
        self.usage.expanded_bytes += body.end() - body.start();
        if self.origin().depth() > limits::NESTING.most {
            return Err(limits::NESTING.exceeded_at(call.word));
        }
        Ok(Template::new(
            call.text,
            body,
            self.origin().clone(),
            signature,
            self.setup.release.has(Behaviour::ExtendedMacros),
        ))
    }

    pub(super) fn purge_macro(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let name = &call.text[call.operands];
        let purged = self.macros.remove(name).ok_or_else(|| {
            codes::UNKNOWN_STATEMENT.at(
                call.operands,
                format!("no macro is called `{}`", shown(name)),
            )
        })?;
        self.usage.records -= purged.records();
        Ok(())
    }

    pub(super) fn call_macro(
        &mut self,
        definition: Rc<Macro>,
        text: &[u8],
        word: Extent,
        operands: Extent,
    ) -> Result<(), Fault> {
        if self.setup.is_strict
            && self.frames.len() > LLVM_MACRO_DEPTH
            && self.body_depth() == LLVM_MACRO_DEPTH
        {
            let message = format!("llvm-mc does not nest macros more than {LLVM_MACRO_DEPTH} deep");
            return Err(codes::LIMIT
                .at(word, message)
                .help("if the depth is meant, leave out `--llvm`"));
        }
        self.usage.steps += definition.signature.parameter_count() + text[operands].len() / 8;
        let arguments = self.with_evaluator(text, |evaluate| {
            definition.signature.bind(text, word, operands, evaluate)
        });
        let arguments = arguments.inspect_err(|_| self.has_missing_text = true)?;
        let repeats = definition
            .expansions
            .replace(definition.expansions.get() + 1);
        let with = Substitution {
            arguments: &arguments,
            is_alternate: self.is_alternate,
            calls: Some(self.macro_calls),
            repeats,
        };
        self.macro_calls += 1;
        if self.is_alternate && self.purpose == Purpose::Migrate {
            self.trace
                .alternate_macros
                .insert(definition.name.written.start());
        }
        self.expand(Via::Macro, word, &definition.template, &with)?;
        self.stop.take_if(|stop| *stop == Stop::ExitBody);
        Ok(())
    }

    /// Lends out the evaluation of `%expression`, if `.altmacro` is on.
    fn with_evaluator<T>(&mut self, text: &[u8], read: impl FnOnce(Evaluate<'_>) -> T) -> T {
        let is_alternate = self.is_alternate;
        let mut evaluate = |expression| self.parse_number(text, expression);
        read(is_alternate.then_some(&mut evaluate))
    }

    fn expand(
        &mut self,
        via: Via,
        site: Extent,
        template: &Rc<Template>,
        with: &Substitution<'_>,
    ) -> Result<(), Fault> {
        self.usage.steps += template.piece_count() / 4;
        let room = limits::EXPANDED_BYTES
            .most
            .saturating_sub(self.usage.expanded_bytes);
        let (text, origin) = template
            .expand(with, room)
            .ok_or_else(|| limits::EXPANDED_BYTES.exceeded_at(site))?;
        self.enter(via, site, origin, &text, 0)
    }

    pub(super) fn exit_body(&mut self, call: Call<'_>) -> Result<(), Fault> {
        if self.body_depth() == 0 {
            return Err(codes::UNBALANCED.at(
                call.word,
                format!("`{}` is outside any macro", shown(&call.text[call.word])),
            ));
        }
        self.stop = Some(Stop::ExitBody);
        Ok(())
    }

    pub(super) fn repeat(
        &mut self,
        call: Call<'_>,
        repeat: Repeat,
        next: &mut usize,
    ) -> Result<(), Fault> {
        let body = call.body(next)?;
        // Finding the end is work too, and nested bodies are searched again at each level.
        self.usage.expanded_bytes += body.end() - body.start();
        match repeat {
            Repeat::Count => self.repeat_counted(call, body)?,
            Repeat::Values | Repeat::Characters => self.repeat_with_values(call, repeat, body)?,
        }
        self.stop.take_if(|stop| *stop == Stop::ExitBody);
        Ok(())
    }

    fn repeat_counted(&mut self, call: Call<'_>, body: Extent) -> Result<(), Fault> {
        let count = self.number(call.text, 0)?;
        let count = usize::try_from(count).map_err(|_| {
            codes::OUT_OF_RANGE.at(
                call.operands,
                format!("the count is {count}, which is negative"),
            )
        })?;
        if count > limits::STEPS.most {
            return Err(limits::STEPS.exceeded_at(call.extent()));
        }
        let is_plain = !call.text[body].contains(&b'\\');
        let template = if is_plain {
            None
        } else {
            Some(self.template(call, body, &Signature::default())?)
        };
        let arguments = Arguments::default();
        for repeats in 0..count {
            match &template {
                _ if self.stop.is_some() => break,
                None => self.enter(
                    Via::Repetition,
                    call.extent(),
                    self.origin().clone(),
                    &call.text[..body.end()],
                    body.start(),
                )?,
                Some(template) => {
                    let with = Substitution {
                        arguments: &arguments,
                        is_alternate: false,
                        calls: None,
                        repeats,
                    };
                    self.expand(Via::Repetition, call.extent(), template, &with)?;
                }
            }
        }
        Ok(())
    }

    fn repeat_with_values(
        &mut self,
        call: Call<'_>,
        repeat: Repeat,
        body: Extent,
    ) -> Result<(), Fault> {
        let (signature, values) = self.with_evaluator(call.text, |evaluate| {
            Signature::of_repetition(call.text, call.operands, evaluate)
        })?;
        let template = self.template(call, body, &signature)?;
        let is_quoted = call.text[call.operands].ends_with(b"\"")
            && !self.setup.allows(Behaviour::IrpcUnquotes);
        let characters = if is_quoted {
            [b"\"", values.get(0), b"\""].concat()
        } else {
            values.get(0).to_vec()
        };
        let values: Box<dyn Iterator<Item = &[u8]>> = match repeat {
            Repeat::Characters if values.iter().len() != 1 => {
                return Err(codes::SYNTAX.at(call.operands, "`.irpc` takes one word"));
            }
            Repeat::Characters => Box::new(characters.chunks(1)),
            _ => Box::new(values.iter()),
        };
        // llvm-mc fills in every copy before it runs the first.
        let (is_alternate, calls) = (self.is_alternate, Some(self.macro_calls));
        for (repeats, value) in values.enumerate() {
            if self.stop.is_some() {
                break;
            }
            let with = Substitution {
                arguments: &Arguments::single(value),
                is_alternate,
                calls,
                repeats,
            };
            self.expand(Via::Repetition, call.extent(), &template, &with)?;
        }
        Ok(())
    }

    pub(super) fn include(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let source = self
            .load(call)
            .inspect_err(|_| self.has_missing_text = true)?;
        self.usage.steps += self.map.files().len() / 8;
        let start = self.map.add(&source);
        if let Err(finding) = crate::syntax::require_text(&source, start) {
            self.has_missing_text = true;
            let name = self.span(call.operands);
            self.record(finding.also(name, ""));
            return Ok(());
        }
        self.enter(
            Via::Include,
            call.extent(),
            Origin::File(start),
            source.text(),
            source.text_start(),
        )
    }

    /// The file that the first operand names.
    pub(super) fn load(&mut self, call: Call<'_>) -> Result<Source, Fault> {
        let (name, at) = (self.string(call.text, 0)?, self.operands.list[0].at);
        let written = self.origin().locate(at);
        let (including, within) = self.map.resolve(written);
        let key = (written.start() - within.start(), name);
        if let Some(source) = self.includes.get(&key) {
            return Ok(source.clone());
        }
        let name = key.1.to_path_lossy();
        let beside = including.path().parent().unwrap_or(Path::new(""));
        let given = self.options.include_dirs.iter().map(PathBuf::as_path);
        let folders: IndexSet<&Path, FxBuildHasher> = [Path::new("")]
            .into_iter()
            .chain(given)
            .chain([beside])
            .collect();
        self.usage.steps += 100 * folders.len();
        for folder in &folders {
            match self.loader.load(&folder.join(&name)) {
                Ok(source) => {
                    self.usage.records += 1;
                    self.includes.insert(key.clone(), source.clone());
                    return Ok(source);
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    return Err(codes::UNREADABLE_FILE.at(
                        at,
                        format!(
                            "cannot read `{}`: {}",
                            shown(&key.1),
                            shown(error.to_string())
                        ),
                    ));
                }
            }
        }
        let folders = folders
            .iter()
            .map(|folder| match folder.as_os_str().as_encoded_bytes() {
                [] => "the working folder".to_owned(),
                path => format!("`{}`", shown(path)),
            });
        let fault = codes::UNREADABLE_FILE.at(at, format!("cannot find `{}`", shown(&key.1)));
        Err(fault.help(format!(
            "kdasm looked in {}; add its folder with `-I`",
            listed(folders)
        )))
    }

    pub(super) fn message(&mut self, call: Call<'_>, severity: Severity) -> Result<(), Fault> {
        let said = self
            .operands
            .list
            .first()
            .map(|operand| shown(literal::contents(&call.text[operand.at])));
        let message =
            said.unwrap_or_else(|| format!("`{}` was reached", shown(&call.text[call.word])));
        Err(codes::SOURCE_MESSAGE
            .at(call.extent(), message)
            .severity(severity))
    }
}
