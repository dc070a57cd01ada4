//! Builds a complete object from source, with a toolchain for the instructions.

use crate::binary::undefined_symbols;
use crate::diagnostic::{Diagnostics, Findings, codes};
use crate::lower::{Encoder, Recorded, Toolchain};
use crate::migrate::{Linker, port_in_memory};
use crate::source::{Loader, Source};
use crate::target::Options;
use crate::text::shown;

/// A source as a complete object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// A relocatable ELF file, with its code.
    pub object: Vec<u8>,
    /// The warnings and notes, the toolchain's too.
    pub diagnostics: Diagnostics,
    undefined: Vec<(Vec<u8>, Diagnostics)>,
}

impl Built {
    /// The error to show if the linker misses this symbol, which the source uses and does not define.
    pub fn undefined_symbol(&self, name: &[u8]) -> Option<&Diagnostics> {
        let (_, error) = self.undefined.iter().find(|(known, _)| known == name)?;
        Some(error)
    }
}

/// Builds the object that the source's own release of LLVM makes, with any release as the `encoder`.
///
/// If all its kernels have waves of 64 and the options choose no wave size or release, instructions
/// that are written for that size are taken too.
pub fn build(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    encoder: &dyn Encoder,
) -> Result<Built, Diagnostics> {
    let (recorded, mut findings) = Recorded::of(source, options, loader, Some(encoder))?;
    let toolchain = Toolchain {
        encoder,
        recorded: &recorded,
    };
    let object = toolchain.object(&mut findings).unwrap_or_else(|failure| {
        findings.push(failure);
        None
    });
    let diagnostics = findings.resolve(&recorded.map);
    let Some(object) = object else {
        let Some(options) = with_wave_size_of_kernels(&recorded) else {
            return Err(diagnostics);
        };
        return build(source, &options, loader, encoder).map_err(|others| {
            std::cmp::min_by_key(diagnostics, others, |errors| errors.iter().len())
        });
    };
    Ok(Built {
        undefined: errors_for_undefined(&object, &recorded),
        object,
        diagnostics,
    })
}

/// Ports the source to code object version `to`, and builds the port.
///
/// The port is verified with the toolchain, as by [`Port::verify`](crate::Port::verify).
pub fn build_ported(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    toolchain: &dyn Linker,
    to: u8,
) -> Result<Built, Diagnostics> {
    // The original goes first, so that a mistake in it is shown at the line that the user has.
    let original = build(source, options, loader, toolchain)?;
    let port = port_in_memory(source, options, loader, toolchain, to)?;
    let ported = build(&port.source, &port.options, &port.loader, toolchain)?;
    Ok(Built {
        object: ported.object,
        diagnostics: port.diagnostics,
        undefined: original.undefined,
    })
}

/// `None` if the options would be no different, or the user has chosen.
fn with_wave_size_of_kernels(recorded: &Recorded<'_>) -> Option<Options> {
    let claims = recorded.options.claims().ok()?;
    let is_chosen = recorded.setup().is_strict || claims.names_wave_size();
    let kernels = recorded.kernels();
    let are_wide = !kernels.is_empty() && kernels.iter().all(|kernel| !kernel.launch.is_wave32());
    if is_chosen || !are_wide || recorded.setup().target.wave_size() == 64 {
        return None;
    }
    let mut options = recorded.options.clone();
    options.mattr.push("+wavefrontsize64".to_owned());
    Some(options)
}

fn errors_for_undefined(object: &[u8], recorded: &Recorded<'_>) -> Vec<(Vec<u8>, Diagnostics)> {
    let error_for = |name: &[u8]| {
        let message = format!(
            "`{}` is not defined in this file, and the linker cannot supply it",
            shown(name)
        );
        let help = "give it a value or a label; \
            one from another file must be `.hidden` or `.protected`";
        let finding = codes::UNDEFINED_SYMBOL
            .at(recorded.first_early_use(name)?, message)
            .help(help);
        Some((
            name.to_vec(),
            Findings::from(finding).resolve(&recorded.map),
        ))
    };
    let names = undefined_symbols(object).unwrap_or_default();
    names.into_iter().filter_map(error_for).collect()
}
