//! Translates the flags of llvm-mc and clang, which have one dash, into options that clap can read.

use std::ffi::{OsStr, OsString};

use clap::error::{ContextKind, ContextValue};

/// Flags that are a long option but for the second dash. The `-M` family is for writing depfiles.
const LONG_OPTIONS: &[&str] = &[
    "-amdhsa-code-object-version",
    "-arch",
    "-defsym",
    "-filetype",
    "-mattr",
    "-mcode-object-version",
    "-mcpu",
    "-mno-wavefrontsize64",
    "-mwavefrontsize64",
    "-target",
    "-triple",
    "-MD",
    "-MMD",
    "-MP",
];

/// Those of them that clap knows as an alias, and reports under the option's own name.
const ALIASES: &[(&str, &str)] = &[
    ("--filetype", "--emit"),
    ("--mcode-object-version", "--amdhsa-code-object-version"),
    ("--target", "--triple"),
];

/// Flags that stand for an option with a fixed value.
const SHORTHANDS: &[(&str, &str)] = &[
    ("-mcode-object-v3", "--amdhsa-code-object-version=3"),
    ("-mno-code-object-v3", "--amdhsa-code-object-version=2"),
    ("-mcumode", "--mattr=+cumode"),
    ("-mno-cumode", "--mattr=-cumode"),
    ("-msram-ecc", "--mattr=+sramecc"),
    ("-mno-sram-ecc", "--mattr=-sramecc"),
    ("-mtgsplit", "--mattr=+tgsplit"),
    ("-mno-tgsplit", "--mattr=-tgsplit"),
    ("-mxnack", "--mattr=+xnack"),
    ("-mno-xnack", "--mattr=-xnack"),
];

/// Flags whose value is the rest of the word or the next word, and what goes before that value.
///
/// `-D` and `-U` become one option, because their order matters.
const JOINED_OR_SEPARATE: &[(&str, &str)] = &[
    ("-D", "--preprocessor-macro=-D"),
    ("-U", "--preprocessor-macro=-U"),
    ("-MF", "--MF="),
    ("-MT", "--MT="),
];

/// The same for the flags inside `-Wa,`. Of two that start alike, the longer comes first.
const ASSEMBLER_FLAGS: &[(&str, &str)] = &[
    ("-defsym=", "--defsym="),
    ("-defsym", "--defsym="),
    ("--defsym=", "--defsym="),
    ("--defsym", "--defsym="),
    ("-I", "--assembler-include="),
];

/// The arguments of the process.
#[derive(Default)]
pub struct CommandLine(Vec<Argument>);

struct Argument {
    typed: OsString,
    translated: OsString,
}

impl CommandLine {
    pub fn translate(mut words: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let mut line = Self::default();
        while let Some(word) = words.next() {
            match word.to_str() {
                Some("--") => {
                    line.push(&word, &word);
                    words.by_ref().for_each(|rest| line.push(&rest, &rest));
                }
                Some(text) => line.push_word(text, &mut words)?,
                None => line.push(&word, &word),
            }
        }
        line.require_one_language()?;
        Ok(line)
    }

    /// clang lets each `-x` hold for the files after it. Here it holds for all.
    fn require_one_language(&self) -> Result<(), String> {
        let mut languages = Vec::new();
        let mut words = self
            .0
            .iter()
            .map(|argument| argument.translated.as_encoded_bytes());
        while let Some(word) = words.next() {
            match word {
                b"--" => break,
                b"-x" => languages.extend(words.next()),
                [b'-', b'x', language @ ..] => languages.push(language),
                _ => {}
            }
        }
        languages.dedup();
        if languages.len() > 1 {
            return Err(
                "-x holds for every file, so it can name only one language; \
                        build the files of the other with -c first"
                    .into(),
            );
        }
        Ok(())
    }

    /// Ends the process on wrong usage, and after printing the help or the version.
    pub fn parse<Options: clap::Parser>(&self) -> Options {
        let words = self.0.iter().map(|argument| &argument.translated);
        Options::try_parse_from(words).unwrap_or_else(|error| self.as_typed(error).exit())
    }

    /// How a long option was typed, the last time that it was given.
    pub fn spelling_of(&self, option: &str) -> String {
        let gives_it =
            |argument: &&Argument| gives_option(&argument.translated.to_string_lossy(), option);
        match self.0.iter().rfind(gives_it) {
            Some(argument) => kdasm::printable(argument.typed.as_encoded_bytes()),
            None => option.to_owned(),
        }
    }

    fn push(&mut self, typed: impl Into<OsString>, translated: impl Into<OsString>) {
        self.0.push(Argument {
            typed: typed.into(),
            translated: translated.into(),
        });
    }

    fn push_word(
        &mut self,
        word: &str,
        rest: &mut impl Iterator<Item = OsString>,
    ) -> Result<(), String> {
        if LONG_OPTIONS.contains(&name_in(word)) {
            self.push(word, format!("-{word}"));
        } else if let Some((_, option)) = SHORTHANDS.iter().find(|(flag, _)| *flag == word) {
            self.push(word, option);
        } else if let Some(list) = word.strip_prefix("-Wa,") {
            self.push_assembler_flags(word, list)?;
        } else if let Some((start, joined)) = split_flag(JOINED_OR_SEPARATE, word) {
            self.push_valued(word, start, joined, rest)?;
        } else {
            self.push(word, word);
        }
        Ok(())
    }

    fn push_assembler_flags(&mut self, word: &str, list: &str) -> Result<(), String> {
        let mut flags = list.split(',').filter(|flag| !flag.is_empty());
        while let Some(flag) = flags.next() {
            let Some((start, joined)) = split_flag(ASSEMBLER_FLAGS, flag) else {
                let [flag, word] = [flag, word].map(|text| kdasm::printable(text.as_bytes()));
                return Err(format!(
                    "unexpected '{flag}' in '{word}'; -Wa, takes -defsym and -I"
                ));
            };
            self.push_valued(word, start, joined, &mut flags)?;
        }
        Ok(())
    }

    /// The value is `joined` or, if that is empty, the next of `rest`.
    fn push_valued(
        &mut self,
        word: &str,
        start: &str,
        joined: &str,
        rest: &mut impl Iterator<Item = impl AsRef<OsStr>>,
    ) -> Result<(), String> {
        let mut option = OsString::from([start, joined].concat());
        if joined.is_empty() {
            option.push(rest.next().ok_or_else(|| lacks_value(word))?);
        }
        self.push(word, option);
        Ok(())
    }

    /// Makes an error name the flag that was typed, and not its translation or its first letter.
    fn as_typed(&self, mut error: clap::Error) -> clap::Error {
        let Some(argument) = self.culprit(&error) else {
            return error;
        };
        let is_unknown = error.kind() == clap::error::ErrorKind::UnknownArgument;
        let is_long = argument.typed.as_encoded_bytes().starts_with(b"--");
        if is_long || (!is_unknown && argument.typed == argument.translated) {
            return error;
        }
        let typed = kdasm::printable(argument.typed.as_encoded_bytes());
        error.insert(ContextKind::InvalidArg, ContextValue::String(typed));
        // These are about the translation.
        error.remove(ContextKind::Suggested);
        error.remove(ContextKind::SuggestedArg);
        error
    }

    fn culprit(&self, error: &clap::Error) -> Option<&Argument> {
        let context = |kind| match error.get(kind) {
            Some(ContextValue::String(text)) => Some(text.as_str()),
            _ => None,
        };
        // clap gives the option as `--name <VALUE>`.
        let option = context(ContextKind::InvalidArg)?.split(' ').next()?;
        let value = context(ContextKind::InvalidValue).unwrap_or_default();
        let mut arguments = self.0.iter().enumerate();
        let (_, culprit) = arguments.find(|(index, argument)| {
            let word = argument.translated.to_string_lossy();
            let next = self.0.get(index + 1).map(|next| &next.translated);
            let has_value = word.ends_with(value) || next.is_some_and(|next| next == value);
            gives_option(&word, option) && has_value
        })?;
        Some(culprit)
    }
}

/// Whether `word` gives the option that clap calls `option`.
fn gives_option(word: &str, option: &str) -> bool {
    let name = name_in(word);
    let is_short = option.starts_with('-') && !option.starts_with("--");
    name == option || ALIASES.contains(&(name, option)) || (is_short && word.starts_with(option))
}

fn name_in(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

/// The translation of the flag of `table` that `word` starts with, and the rest of the word.
fn split_flag<'a>(table: &[(&str, &'a str)], word: &'a str) -> Option<(&'a str, &'a str)> {
    table
        .iter()
        .find_map(|(flag, start)| Some((*start, word.strip_prefix(flag)?)))
}

fn lacks_value(word: &str) -> String {
    let word = kdasm::printable(word.as_bytes());
    format!("a value is required for '{word}'")
}
