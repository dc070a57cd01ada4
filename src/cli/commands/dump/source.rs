//! `dump --emit asm`.

use kdasm::bundle::Entry;
use kdasm::{CodeObject, Decoder, Diagnostics, Encoder, Error, Severity, printable};

use super::Dump;
use crate::binary::Binary;
use crate::commands::asm::print_options;
use crate::console::{Console, Outcome, origin};
use crate::toolchain::{Disassembler, Toolchain};

impl Dump {
    /// Several objects are printed as a text bundle, as by `clang -S`. Its markers are comments.
    pub(super) fn source(&self, console: &mut Console) -> Outcome {
        let tools = self.code.then(|| self.tools(console)).flatten();
        let print = |binary: &Binary, entry: &Entry, object: &CodeObject| {
            let mut printed = self.text_of(object, tools.as_ref());
            let is_alone = entry.place().is_none() && binary.is_all_of(&self.paths);
            if !is_alone && let Ok((text, _)) = &mut printed {
                let id = printable(entry.id().as_bytes());
                let marker = |edge: &str| format!("\n# __CLANG_OFFLOAD_BUNDLE____{edge}__ {id}\n");
                *text = format!("{}{text}{}", marker("START"), marker("END"));
            }
            (origin(binary.name, entry.place().as_deref()), printed)
        };
        let mut count = 0;
        self.visit(console, print, |console, (origin, printed)| match printed {
            Ok((text, diagnostics)) => {
                count += 1;
                console.diagnostics(&origin, &diagnostics);
                console.print(text)
            }
            Err(error) => {
                console.error(format_args!("{origin}: {error}"));
                Ok(())
            }
        })?;
        if count > 1 {
            let advice = "choose one with --arch, or split the text with `kdasm bundle extract`";
            console.say(
                Severity::Note,
                format!("these {count} code objects assemble one at a time; {advice}"),
            );
        }
        Ok(())
    }

    /// If one is missing, a note says where it was looked for.
    fn tools(&self, console: &Console) -> Option<(Disassembler, Toolchain)> {
        let disassembler = self.toolchain.find_disassembler();
        let both = disassembler.and_then(|disassembler| Ok((disassembler, self.toolchain.find()?)));
        both.inspect_err(|lack| console.say(Severity::Note, lack))
            .ok()
    }

    fn text_of(
        &self,
        object: &CodeObject,
        tools: Option<&(Disassembler, Toolchain)>,
    ) -> Result<(String, Diagnostics), Error> {
        let options = print_options(self.compact, self.llvm);
        if self.code {
            let tools =
                tools.map(|(decoder, encoder)| (decoder as &dyn Decoder, encoder as &dyn Encoder));
            let lifted = kdasm::lift(object, &options, tools)?;
            return Ok((lifted.text, lifted.diagnostics));
        }
        let mut object = object.clone();
        if self.filter.names_kernels() || self.conditions.has_filter() {
            object.trim_metadata();
        }
        Ok((object.to_asm(&options), Diagnostics::default()))
    }
}
