//! An ELF file may repeat a name, or leave it empty. Source may not.

use std::fmt::Write;

use super::Printer;
use crate::spec::Predefined;
use crate::text::shown;

impl Printer {
    /// `name` if source can still define it with each of the `suffixes`, else a name like it.
    pub fn claim_name(&mut self, name: &[u8], suffixes: &[&[u8]]) -> Vec<u8> {
        let symbols = |name: &[u8]| {
            suffixes
                .iter()
                .map(|suffix| [name, suffix].concat())
                .collect::<Vec<_>>()
        };
        let mut claimed = name.to_vec();
        while symbols(&claimed)
            .iter()
            .any(|symbol| is_reserved(symbol) || self.names.contains(symbol))
        {
            self.renames += 1;
            claimed = [name, format!("_{}", self.renames).as_bytes()].concat();
        }
        if claimed != name {
            let _ = writeln!(
                self.out,
                "\t; Renamed, because source cannot define `{}` here.",
                shown(name)
            );
        }
        self.names.extend(symbols(&claimed));
        claimed
    }
}

fn is_reserved(name: &[u8]) -> bool {
    matches!(name, [] | [b'.']) || Predefined::named(name).is_some()
}
