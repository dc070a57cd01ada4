//! Prints as data what no directive can say.

use std::fmt::{self, Write};

use super::Printer;
use crate::model::{Launch, Note};
use crate::spec::{Field, Kind, Os, descriptor};
use crate::syntax::literal;

impl Printer {
    /// A block as words, each under the fields that start in it. `entry` is a descriptor's relocation.
    pub fn raw_block(&mut self, launch: &Launch, entry: Option<&str>) -> fmt::Result {
        writeln!(
            self.out,
            "\t; As data, because no directives of LLVM {} give these bytes.",
            self.setup.release
        )?;
        let mut rows: Vec<&'static Field> = launch
            .rows()
            .iter()
            .filter(|field| field.is_stored() && launch.has(field))
            .collect();
        rows.sort_by_key(|field| field.first_bit);
        let mut unowned = launch.encode().to_vec();
        rows.iter().for_each(|field| field.write(&mut unowned, 0));

        let relocated = descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET.bytes();
        let words = launch
            .encode()
            .as_chunks()
            .0
            .iter()
            .zip(unowned.as_chunks().0);
        for (offset, (word, unowned)) in (0..).step_by(4).zip(words) {
            for field in rows
                .iter()
                .filter(|field| field.first_bit / 32 == offset / 4)
            {
                let remark = if field.kind == Kind::Unnamed {
                    " (no directive)"
                } else {
                    ""
                };
                writeln!(
                    self.out,
                    "\t; {} = {}{remark}",
                    field.name,
                    field.number(launch.value(field))
                )?;
            }
            self.unowned_bits(launch, offset, u32::from_le_bytes(*unowned))?;
            match entry {
                Some(entry) if offset == relocated.start => writeln!(self.out, "\t.quad\t{entry}")?,
                Some(_) if relocated.contains(&offset) => {}
                _ => writeln!(self.out, "\t.long\t{:#010x}", u32::from_le_bytes(*word))?,
            }
        }
        Ok(())
    }

    /// Names the set bits of a word that belong to no field here, by the row that has them elsewhere.
    fn unowned_bits(&mut self, launch: &Launch, offset: usize, mut bits: u32) -> fmt::Result {
        while bits != 0 {
            let first = 8 * offset + bits.trailing_zeros() as usize;
            let holds = |field: &&Field| {
                field.kind != Kind::Input
                    && (field.first_bit..field.first_bit + field.width).contains(&first)
            };
            let Some(field) = launch.rows().iter().find(holds) else {
                break;
            };
            let low = field.first_bit.saturating_sub(8 * offset);
            let high = (field.first_bit + field.width - 1 - 8 * offset).min(31);
            let mask = u32::MAX >> (31 - high) & u32::MAX << low;
            let (kind, name) = match field.kind {
                Kind::Reserved => ("reserved ", String::new()),
                Kind::Unnamed if field.width > 64 => ("", format!(" (part of {})", field.name)),
                _ => ("reserved ", format!(" ({} elsewhere)", field.name)),
            };
            writeln!(
                self.out,
                "\t; {kind}bits {high}:{low} at offset {offset} = {}{name}",
                (bits & mask) >> low
            )?;
            bits &= !mask;
        }
        Ok(())
    }

    pub(super) fn raw_note(&mut self, note: &Note<'_>) -> fmt::Result {
        let flags = if self.setup.target.os == Os::Amdhsa {
            "a"
        } else {
            ""
        };
        writeln!(
            self.out,
            "\t.pushsection .note,\"{flags}\",@note ; {}, as data\n\t.p2align\t2",
            note.description()
        )?;
        writeln!(
            self.out,
            "\t.long\t{}, {}, {}",
            note.owner.len() + 1,
            note.payload.len(),
            note.kind
        )?;
        writeln!(
            self.out,
            "\t.asciz\t{}\n\t.p2align\t2",
            literal::quoted(&note.owner)
        )?;
        for line in note
            .payload
            .split_inclusive(|&byte| byte == b'\n')
            .flat_map(|line| line.chunks(96))
        {
            writeln!(self.out, "\t.ascii\t{}", literal::quoted(line))?;
        }
        writeln!(self.out, "\t.p2align\t2\n\t.popsection")
    }
}
