//! The lines of `.amd_kernel_code_t`, and the header that they make.

use super::lines::{Reading, unknown_field};
use crate::assemble::builder::Builder;
use crate::assemble::interrupt::Handled;
use crate::diagnostic::{Finding, Mistake, Severity, codes};
use crate::expand::{Call, Following, Operand};
use crate::model::Launch;
use crate::model::origin::Setting;
use crate::source::Extent;
use crate::spec::{Behaviour, Field, Kind, Release, Releases, Shape, header};
use crate::syntax::operands::Operands;
use crate::syntax::statement::{PlainAssignment, Statement, leading_name};
use crate::target::Setup;
use crate::text::shown;

pub(super) struct HeaderLines<'a> {
    pub call: Call<'a>,
    pub reading: &'a mut Reading,
    pub buffer: &'a mut Operands,
}

impl HeaderLines<'_> {
    /// Reads `field = value`, or several of those with commas between them.
    #[inline(always)]
    pub fn read(
        &mut self,
        builder: &mut Builder<'_>,
        code: Extent,
        following: &Following<'_>,
    ) -> Handled {
        let text = self.call.text;
        // Most lines are this plain, which is too little work for the parser.
        if let Some(plain) = PlainAssignment::read(text.bytes, code)
            && let Some(field) = settable(&text[plain.name])
        {
            if is_stored(builder, self.call, field, plain.name)? {
                let (name, digits) = (text.span(plain.name), text.span(plain.digits));
                self.reading.add_number(field, name, digits, plain.number);
            }
            return Ok(());
        }
        let (name, value) = match Statement::read(text.bytes, code) {
            Statement::Assignment { name, value } => (name, Some(value)),
            _ => (leading_name(text.bytes, code), None),
        };
        // As in llvm-mc, the rest of an ignored field's line is not even read.
        let Some(field) = field(builder, self.call, name, code, following)? else {
            return Ok(());
        };
        if let Some(value) = value
            && let Ok(expression) = Operand::expression(text, value, self.buffer)
        {
            return self.reading.add(builder, field, name, expression);
        }
        self.read_several(builder, code, following)
    }

    #[cold]
    fn read_several(
        &mut self,
        builder: &mut Builder<'_>,
        code: Extent,
        following: &Following<'_>,
    ) -> Handled {
        let text = self.call.text;
        self.buffer.parse(Shape::HeaderEntries, text.bytes, code)?;
        for index in (0..self.buffer.list.len()).step_by(2) {
            let name = self.buffer.list[index].at;
            if let Some(field) = field(builder, self.call, name, name, following)? {
                let expression = Operand::in_buffer(text, self.buffer, index + 1);
                self.reading.add(builder, field, name, expression)?;
            }
        }
        Ok(())
    }
}

/// The field that `code` starts with. `None` for one that this release accepts and ignores.
#[inline(always)]
fn field(
    builder: &Builder<'_>,
    call: Call<'_>,
    name: Extent,
    code: Extent,
    following: &Following<'_>,
) -> Result<Option<&'static Field>, Mistake> {
    let Some(field) = settable(&call.text[name]) else {
        let directives = header::FIELDS
            .iter()
            .filter(|field| field.kind == Kind::Directive);
        return Err(unknown_field(
            call,
            code,
            following,
            "",
            directives.flat_map(Field::names),
        ));
    };
    Ok(is_stored(builder, call, field, name)?.then_some(field))
}

#[inline(always)]
fn settable(name: &[u8]) -> Option<&'static Field> {
    header::find(name).filter(|field| field.is_settable())
}

/// Whether this release stores the field, or ignores it. One that it refuses is a mistake.
#[inline(always)]
fn is_stored(
    builder: &Builder<'_>,
    call: Call<'_>,
    field: &Field,
    name: Extent,
) -> Result<bool, Mistake> {
    let spelling = &call.text[name];
    let release = builder.setup().release;
    if let Some(minor) = field.last_version
        && !field.releases.contains(release)
    {
        call.text.report(ignored(field, minor, name));
        return Ok(false);
    }
    let is_name_too_new =
        !release.has(Behaviour::CurrentFieldNames) && field.name_in(release).as_bytes() != spelling;
    let releases = if is_name_too_new {
        Releases {
            last: Release::LATEST,
            ..Behaviour::CurrentFieldNames.releases()
        }
    } else {
        field.releases
    };
    let what = || format!("`{}`", shown(spelling));
    builder
        .target
        .require_release(call.text, name, what, releases)?;
    Ok(true)
}

fn ignored(field: &Field, last_minor: u64, name: Extent) -> Mistake {
    let message = format!(
        "`{}` is ignored: its bytes are reserved after header version 1.{last_minor}",
        field.name
    );
    let help = format!(
        "remove the line, or pass `--llvm {}` to store it",
        field.releases.last
    );
    codes::IGNORED.at(name, message).help(help)
}

#[derive(Default)]
pub(super) struct HeaderEncoder {
    /// The same for every header of a run.
    defaults: Option<Launch>,
}

impl HeaderEncoder {
    /// A setting that is refused or cut is reported, and stored all the same.
    pub fn encode(&mut self, builder: &Builder<'_>, settings: &[Setting]) -> Launch {
        let Setup {
            target, release, ..
        } = *builder.setup();
        let defaults = self
            .defaults
            .get_or_insert_with(|| Launch::default_header(target, release));
        let mut launch = defaults.clone();
        let ors_repeats = release.has(Behaviour::RepeatedFieldsOr);
        for setting in settings {
            let field = setting.field;
            let mut bits = setting.value as u64 & field.mask();
            if let Some(finding) = objection(builder, setting, bits) {
                builder.log.record(finding);
            }
            if ors_repeats && is_part_of_resource_registers(field) {
                bits |= launch.value(field);
            }
            launch.write(field, bits);
        }
        launch
    }
}

fn is_part_of_resource_registers(field: &Field) -> bool {
    let registers = header::COMPUTE_PGM_RESOURCE_REGISTERS;
    field.width < registers.width && registers.bytes().contains(&field.bytes().start)
}

#[inline]
fn objection(builder: &Builder<'_>, setting: &Setting, bits: u64) -> Option<Box<Finding>> {
    let field = setting.field;
    if !field.is_on(builder.setup().target.processor) && bits != 0 {
        return Some(unavailable(builder, setting));
    }
    if let Some(lanes) = lanes_asked_for(field, bits)
        && let Some(conflict) = wave_size_conflict(builder, setting, lanes)
    {
        return Some(conflict);
    }
    if !field.fits(setting.value) {
        return Some(too_wide(builder.setup(), setting, bits));
    }
    None
}

fn unavailable(builder: &Builder<'_>, setting: &Setting) -> Box<Finding> {
    let (field, setup) = (setting.field, builder.setup());
    let message = format!(
        "{} has no `{}`, so it must be 0",
        setup.target.processor.name, field.name
    );
    let finding = codes::UNAVAILABLE
        .at(setting.span(), message)
        .help(format!("it is for {}", field.processors_in_words()));
    let is_old_name =
        field.old_name.map(str::as_bytes) == Some(builder.log.map().text(setting.name.written));
    if is_old_name && !setup.release.has(Behaviour::FinalHeaderChecked) {
        return finding.severity(Severity::Warning);
    }
    finding
}

fn lanes_asked_for(field: &Field, bits: u64) -> Option<u64> {
    if field == header::ENABLE_WAVEFRONT_SIZE32 {
        return Some(if bits == 1 { 32 } else { 64 });
    }
    if field == header::WAVEFRONT_SIZE && matches!(bits, 5 | 6) {
        return Some(1 << bits);
    }
    None
}

fn wave_size_conflict(
    builder: &Builder<'_>,
    setting: &Setting,
    lanes: u64,
) -> Option<Box<Finding>> {
    let Setup {
        target,
        release,
        is_strict,
        ..
    } = *builder.setup();
    let is_on = if lanes == 32 {
        target.wave32
    } else {
        target.wave64
    };
    if is_on || !release.has(Behaviour::WaveSizeChecked) {
        return None;
    }
    let claims = builder.target.claims();
    let is_chosen = is_strict || claims.names_wave_size();
    let help = match (target.processor.is_rdna(), is_chosen) {
        (true, false) => return None,
        (true, true) => format!("pass `-mattr=+wavefrontsize{lanes}`"),
        (false, _) => "only gfx10 and later have waves of 32".to_owned(),
    };
    let message = format!(
        "this asks for waves of {lanes} lanes, but the target has {}",
        target.wave_size()
    );
    let severity = if is_chosen {
        Severity::Error
    } else {
        Severity::Warning
    };
    Some(
        codes::CONFLICT
            .at(setting.span(), message)
            .help(help)
            .severity(severity),
    )
}

fn too_wide(setup: &Setup, setting: &Setting, bits: u64) -> Box<Finding> {
    let Setting {
        field,
        value,
        expression,
        ..
    } = *setting;
    let (name, most) = (field.name, field.mask());
    if field.checked && setup.is_strict && setup.release.has(Behaviour::HeaderRangesChecked) {
        return codes::OUT_OF_RANGE.at(
            expression,
            format!("`{name}` takes 0 to {most}, not {value}"),
        );
    }
    let unit = if field.width == 1 { "bit" } else { "bits" };
    codes::TRUNCATED_VALUE
        .at(
            expression,
            format!(
                "{value} does not fit in `{name}`, so {} is stored",
                field.number(bits)
            ),
        )
        .help(format!(
            "the field has {} {unit}, and holds at most {most}",
            field.width
        ))
}
