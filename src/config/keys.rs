//! The keys of the file, and what each takes.

use std::ops::Range;

use indexmap::IndexSet;
use toml::de::{DeTable, DeValue};

use super::reader::{Reader, Value, mistake};
use super::{Config, FileGroup, Pattern, Setting};
use crate::diagnostic::ErrorKind;
use crate::lint::CheckOptions;
use crate::target::Options;
use crate::text::{closest, listed, shown};

const FORMAT_VERSION: i64 = 1;

/// A key, and the function that reads its value. That gives no setting for a wrong value.
type Key = (&'static str, fn(&mut Reader, &Value) -> Vec<Setting>);

/// The keys that are for all files at the top, and for some in `[[files]]`.
const FILE_KEYS: &[Key] = &[
    ("mcpu", processors),
    ("triple", triple),
    ("mattr", features),
    ("code-object-version", code_object_version),
    ("llvm", release),
    ("include", include),
    ("defsym", symbols),
    ("allow", allow),
    ("format", format),
];

const FORMAT_KEYS: &[Key] = &[
    ("indent", indent),
    ("flush-instructions", flush_instructions),
    ("rename", rename),
];

const ONLY_AT_TOP: &[&str] = &["version", "exclude", "files"];
const ONLY_IN_FILES: &[&str] = &["paths"];

pub(super) fn config(reader: &mut Reader, document: &DeTable) -> Config {
    let mut config = Config::default();
    // The keys of another version would only give misleading errors.
    if let Some(version) = document.get("version")
        && known_version(reader, version).is_none()
    {
        return config;
    }
    if let Some(exclude) = document.get("exclude") {
        config.exclude = reader.list(exclude, pattern);
    }
    if let Some(files) = document.get("files") {
        config.groups = reader.list(files, file_group);
    }
    config.for_all = settings(reader, document, FILE_KEYS, ONLY_AT_TOP);
    config
}

fn known_version(reader: &mut Reader, value: &Value) -> Option<()> {
    let version = reader.integer(value)?;
    if version == FORMAT_VERSION {
        return Some(());
    }
    let message = format!("this kdasm reads format version {FORMAT_VERSION}, not {version}");
    reader.report(mistake(value.span(), message));
    None
}

fn file_group(reader: &mut Reader, value: &Value) -> Option<FileGroup> {
    let table = reader.table(value)?;
    let settings = settings(reader, table, FILE_KEYS, ONLY_IN_FILES);
    let Some(paths) = table.get("paths") else {
        let finding = mistake(
            value.span(),
            "this table does not say which files it is for",
        );
        reader.report(finding.help("add a line such as `paths = [\"rdna/*.s\"]`"));
        return None;
    };
    let paths = reader.filled_list(paths, pattern);
    Some(FileGroup { paths, settings })
}

/// Reads the `keys` of a table. The caller reads the `others`, and any further key is a mistake.
fn settings(reader: &mut Reader, table: &DeTable, keys: &[Key], others: &[&str]) -> Vec<Setting> {
    let mut settings = Vec::new();
    for (key, value) in table {
        let name: &str = key.get_ref();
        if let Some((_, read)) = keys.iter().find(|(known, _)| *known == name) {
            settings.extend(read(reader, value));
        } else if !others.contains(&name) {
            let known = [&names(keys), others].concat();
            report_unknown_key(reader, name, key.span(), &known);
        }
    }
    settings
}

fn names(keys: &[Key]) -> Vec<&'static str> {
    keys.iter().map(|(name, _)| *name).collect()
}

fn report_unknown_key(reader: &mut Reader, name: &str, at: Range<usize>, known: &[&str]) {
    let help = if ONLY_AT_TOP.contains(&name) || names(FILE_KEYS).contains(&name) {
        "move it to the top of the file, above the first `[table]`".to_owned()
    } else if ONLY_IN_FILES.contains(&name) {
        "put it below a line `[[files]]`".to_owned()
    } else if names(FORMAT_KEYS).contains(&name) {
        "put it below a line `[format]`".to_owned()
    } else if let Some(likely) = closest(name.as_bytes(), known.iter().copied()) {
        format!("did you mean `{likely}`?")
    } else {
        let quoted = known.iter().map(|name| format!("`{name}`"));
        format!("the keys here are {}", listed(quoted))
    };
    let message = format!("there is no key `{}` here", shown(name));
    reader.report(mistake(at, message).help(help));
}

fn pattern(reader: &mut Reader, value: &Value) -> Option<Pattern> {
    let text = reader.string(value)?;
    reader.accept(value, text.parse())
}

/// A string that `set` makes a valid option of.
fn option(reader: &mut Reader, value: &Value, set: fn(&mut Options, String)) -> Option<String> {
    let text = reader.string(value)?.to_owned();
    let mut options = Options::default();
    set(&mut options, text.clone());
    reader.accept(value, options.validate())?;
    Some(text)
}

fn without_repeats<T: std::hash::Hash + Eq>(items: Vec<T>) -> Vec<T> {
    IndexSet::<T>::from_iter(items).into_iter().collect()
}

fn processors(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let ids = reader.filled_list(value, |reader, item| {
        option(reader, item, |options, id| options.mcpu = Some(id))
    });
    vec![Setting::Processors(without_repeats(ids))]
}

fn triple(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let triple = option(reader, value, |options, text| options.triple = Some(text));
    Vec::from_iter(triple.map(Setting::Triple))
}

fn features(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let lists = reader.list(value, |reader, item| {
        option(reader, item, |options, list| options.mattr.push(list))
    });
    let features = lists.iter().flat_map(|list| list.split(','));
    vec![Setting::Features(features.map(str::to_owned).collect())]
}

fn code_object_version(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let options = Options {
        code_object_version: reader.byte(value),
        ..Options::default()
    };
    reader.accept(value, options.validate());
    Vec::from_iter(options.code_object_version.map(Setting::CodeObjectVersion))
}

fn release(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let release = match value.get_ref() {
        DeValue::Integer(number) => number.to_string().parse(),
        DeValue::Float(number) => number.as_str().parse(),
        DeValue::String(text) => text.parse(),
        _ => Err(ErrorKind::Invalid.about("expected an LLVM release, such as 14")),
    };
    Vec::from_iter(reader.accept(value, release).map(Setting::Release))
}

fn include(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let folders = reader.list(value, Reader::folder);
    vec![Setting::Include(folders)]
}

fn symbols(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let mut settings = Vec::new();
    for (name, values) in reader.table(value).into_iter().flatten() {
        if name.get_ref().is_empty() {
            reader.report(mistake(name.span(), "a symbol needs a name"));
        }
        let values = without_repeats(reader.filled_list(values, Reader::integer));
        settings.push(Setting::Symbol(name.get_ref().to_string(), values));
    }
    settings
}

fn allow(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let rules = reader.list(value, |reader, item| {
        let name = reader.string(item)?.to_owned();
        let options = CheckOptions {
            allow: vec![name.clone()],
        };
        reader.accept(item, options.validate())?;
        Some(name)
    });
    vec![Setting::Allow(rules)]
}

fn format(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    match reader.table(value) {
        Some(table) => settings(reader, table, FORMAT_KEYS, &[]),
        None => Vec::new(),
    }
}

fn indent(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    let indent = match value.get_ref() {
        DeValue::Integer(number) => number.to_string().parse(),
        DeValue::String(text) => text.parse(),
        _ => Err(ErrorKind::Invalid.about("expected a number of spaces, or \"tab\"")),
    };
    Vec::from_iter(reader.accept(value, indent).map(Setting::Indent))
}

fn flush_instructions(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    Vec::from_iter(reader.boolean(value).map(Setting::FlushInstructions))
}

fn rename(reader: &mut Reader, value: &Value) -> Vec<Setting> {
    Vec::from_iter(reader.boolean(value).map(Setting::Rename))
}
