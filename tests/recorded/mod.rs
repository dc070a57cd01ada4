//! Sources whose objects are recorded from llvm-mc, for the offline and the live tests.
//!
//! `NAME.s` starts with a comment that gives the llvm-mc command, and `NAME.txt` lists what that
//! command wrote. `KDASM_RECORD=1 cargo test --test live recorded` writes the lists.

pub mod yaml;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use kdasm::{Assembly, Options, Source};
use object::LittleEndian as Le;
use object::elf::{FileHeader64, SHT_RELA, SHT_STRTAB, SHT_SYMTAB, STT_SECTION};
use object::read::elf::{FileHeader, Rela, SectionHeader, Sym};
use object::{SectionIndex, SymbolIndex};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded");
/// Cases keep their instructions in this section, which listings leave out.
const INSTRUCTIONS: &str = ".instructions";

pub struct Case {
    pub path: PathBuf,
    pub text: String,
}

pub fn cases() -> Vec<Case> {
    let paths = fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths
        .filter(|path| path.extension() == Some("s".as_ref()))
        .collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
        .into_iter()
        .map(|path| Case {
            text: fs::read_to_string(&path).unwrap(),
            path,
        })
        .collect()
}

impl Case {
    /// The program and its options. The triple is amdhsa unless they give another.
    pub fn command(&self) -> (&str, &str) {
        self.text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("; ")?.split_once(' '))
            .unwrap()
    }

    pub fn options(&self) -> Options {
        let (program, words) = self.command();
        let mut options = Options::default();
        options.llvm = Some(program.strip_prefix("llvm-mc-").unwrap().parse().unwrap());
        for (name, value) in words.split(' ').map(|word| word.split_once('=').unwrap()) {
            match (name, value.split_once('=')) {
                ("-triple", _) => options.triple = Some(value.into()),
                ("-mcpu", _) => options.mcpu = Some(value.into()),
                ("-mattr", _) => options.mattr.push(value.into()),
                ("--amdhsa-code-object-version", _) => {
                    options.code_object_version = value.parse().ok()
                }
                ("--defsym", Some((symbol, number))) => options
                    .defsyms
                    .push((symbol.into(), number.parse().unwrap())),
                _ => panic!("{}: unknown option {name}", self.path.display()),
            }
        }
        options
    }

    #[track_caller]
    pub fn assemble(&self, text: impl Into<Vec<u8>>, options: &Options) -> Assembly {
        let load = |path: &Path| -> io::Result<Source> { Ok(Source::new(path, fs::read(path)?)) };
        kdasm::assemble(&Source::new(&self.path, text), options, &load)
            .unwrap_or_else(|errors| panic!("{errors}"))
    }

    pub fn record(&self) -> PathBuf {
        self.path.with_extension("txt")
    }
}

/// An object's identity, sections, symbols and relocations, without the choices of its writer.
pub fn listing(bytes: &[u8]) -> String {
    let file = FileHeader64::<Le>::parse(bytes).unwrap();
    let sections = file.sections(Le, bytes).unwrap();
    let symbols = sections.symbols(Le, bytes, SHT_SYMTAB).unwrap();
    let section_name = |index: usize| match sections.section(SectionIndex(index)) {
        Ok(section) => sections
            .section_name(Le, section)
            .unwrap()
            .escape_ascii()
            .to_string(),
        Err(_) => format!("{index:#x}"),
    };
    let symbol_name = |index: SymbolIndex| match symbols.symbol(index).unwrap() {
        symbol if symbol.st_type() == STT_SECTION => section_name(symbol.st_shndx(Le).0.into()),
        symbol => symbols
            .symbol_name(Le, symbol)
            .unwrap()
            .escape_ascii()
            .to_string(),
    };

    let mut items = Vec::new();
    for (index, section) in sections.enumerate().skip(1) {
        let (name, kind, size) = (
            section_name(index.0),
            section.sh_type(Le),
            section.sh_size(Le),
        );
        for entry in section
            .rela(Le, bytes)
            .unwrap()
            .map_or(&[][..], |(entries, _)| entries)
        {
            let (offset, kind) = (entry.r_offset(Le), entry.r_type(Le, false).0);
            let symbol = symbol_name(entry.symbol(Le, false).unwrap());
            items.push(format!(
                "{name} {offset:04x}: type {kind}, {symbol} + {}\n",
                entry.r_addend(Le)
            ));
        }
        if size > 0 && name != INSTRUCTIONS && ![SHT_RELA, SHT_STRTAB, SHT_SYMTAB].contains(&kind) {
            let (kind, flags, alignment) =
                (kind.0, section.sh_flags(Le).0, section.sh_addralign(Le));
            let rows = hex_rows(section.data(Le, bytes).unwrap());
            items.push(format!(
                "{name}: type {kind}, flags {flags:#x}, alignment {alignment}, size {size}\n{rows}"
            ));
        }
    }
    for (index, symbol) in symbols
        .enumerate()
        .skip(1)
        .filter(|(_, symbol)| symbol.st_type() != STT_SECTION)
    {
        items.push(format!(
            "symbol {}: {} + {}, size {}, info {:#04x}, other {}\n",
            symbol_name(index),
            section_name(symbol.st_shndx(Le).0.into()),
            symbol.st_value(Le).cast_signed(),
            symbol.st_size(Le),
            symbol.st_info().0,
            symbol.st_other().0
        ));
    }
    items.sort();
    let (ident, flags) = (file.e_ident(), file.e_flags(Le).0);
    format!(
        "OS ABI {}, ABI version {}, flags {flags:#x}\n{}",
        ident.os_abi.0,
        ident.abi_version,
        items.concat()
    )
}

/// Rows of zeros are left out.
fn hex_rows(bytes: &[u8]) -> String {
    let mut rows = String::new();
    for (offset, row) in (0..)
        .step_by(16)
        .zip(bytes.chunks(16))
        .filter(|(_, row)| row.iter().any(|byte| *byte != 0))
    {
        let hex: String = row.iter().map(|byte| format!(" {byte:02x}")).collect();
        let text: String = row
            .iter()
            .map(|&byte| {
                if byte.is_ascii_graphic() {
                    byte.into()
                } else {
                    '.'
                }
            })
            .collect();
        writeln!(rows, "  {offset:04x}{hex:48}  {text}").unwrap();
    }
    rows
}
