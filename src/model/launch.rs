//! A header or descriptor, read and written through the rows of its spec.

use super::descriptor::{Conflict, Settings, bits_of, range};
use super::registers::Registers;
use crate::diagnostic::{Error, ErrorKind};
use crate::spec::{Field, Kind, MAX_WAVE_SCRATCH_BYTES, Release, descriptor, header};
use crate::target::Target;
use crate::text::{shown, suggestion};

/// The block that a kernel is launched from: an `amd_kernel_code_t` header, or a descriptor.
///
/// ```
/// use kdasm::{Launch, Target};
///
/// let target = Target::new("gfx90a", 5)?;
/// let mut descriptor = Launch::descriptor(target);
/// descriptor.set("next_free_vgpr", 40)?;
/// descriptor.set(".amdhsa_kernarg_size", 24)?;
///
/// let decoded = Launch::decode(descriptor.encode(), target)?;
/// assert_eq!(decoded.get("granulated_workitem_vgpr_count"), Some(4));
/// assert_eq!(decoded.get("kernarg_size"), Some(24));
/// assert_eq!(decoded, descriptor);
/// # Ok::<(), kdasm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) target: Target,
    block: Block,
    /// A bit for each row whose value depends on the size of code. Its bytes only stand in.
    unknown: u128,
}

const _: () = assert!(header::COUNT <= 128 && descriptor::COUNT <= 128);

#[derive(Clone, Debug)]
enum Block {
    Header(Box<[u8; header::SIZE]>),
    /// With the counts that source declared, if it came from source.
    Descriptor([u8; descriptor::SIZE], Option<Registers>),
}

/// Two are equal if they have the same bytes and the same target id, so a block from source equals
/// the one read back from its binary. Register counts that round up alike make no difference.
impl PartialEq for Launch {
    fn eq(&self, other: &Self) -> bool {
        self.target.id() == other.target.id() && self.encode() == other.encode()
    }
}

impl Eq for Launch {}

impl Launch {
    /// The header of an empty `.amd_kernel_code_t` block.
    pub fn header(target: Target) -> Self {
        Self::default_header(target, target.usual_release())
    }

    /// A descriptor with every default, and the fewest registers.
    pub fn descriptor(target: Target) -> Self {
        let blank = |_| Self::of_descriptor([0; descriptor::SIZE], None, target);
        Settings::default()
            .encode(&target, target.usual_release())
            .unwrap_or_else(blank)
    }

    /// Takes the 256 bytes of a header or the 64 of a descriptor. Every bit is kept.
    pub fn decode(bytes: &[u8], target: Target) -> Result<Self, Error> {
        match (<[u8; header::SIZE]>::try_from(bytes), bytes.try_into()) {
            (Ok(header), _) => Ok(Self {
                target,
                block: Block::Header(Box::new(header)),
                unknown: 0,
            }),
            (_, Ok(descriptor)) => Ok(Self::of_descriptor(descriptor, None, target)),
            _ => Err(ErrorKind::Invalid.about(format!(
                "a header has {} bytes and a descriptor {}, not {}",
                header::SIZE,
                descriptor::SIZE,
                bytes.len()
            ))),
        }
    }

    /// The bytes, as a code object holds them.
    pub fn encode(&self) -> &[u8] {
        match &self.block {
            Block::Header(bytes) => &bytes[..],
            Block::Descriptor(bytes, _) => bytes,
        }
    }

    /// Whether it is a header rather than a descriptor.
    pub fn is_header(&self) -> bool {
        matches!(self.block, Block::Header(_))
    }

    /// `header` or `descriptor`.
    pub fn kind(&self) -> &'static str {
        if self.is_header() {
            "header"
        } else {
            "descriptor"
        }
    }

    /// Each field's name and value, in print order. A descriptor's names have no `.amdhsa_`.
    ///
    /// Bits that no directive sets are listed only if they are set, and
    /// [unknown fields](Self::unknown_fields) not at all.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, i128)> {
        let registers = self.registers();
        let values = self
            .rows()
            .iter()
            .filter(|field| self.has(field) && field.kind != Kind::Overlay)
            .filter(|field| !self.is_unknown(field));
        let values =
            values.map(move |field| (field, field.number(self.value_given(field, registers))));
        values
            .filter(|(field, value)| field.kind != Kind::Unnamed || *value != 0)
            .map(|(field, value)| (field.name, value))
    }

    /// The fields to which the source gives a value that depends on the size of instructions.
    pub fn unknown_fields(&self) -> impl Iterator<Item = &'static str> {
        let rows = self.rows().iter();
        rows.filter(|field| {
            self.is_unknown(field) && self.has(field) && field.kind != Kind::Overlay
        })
        .map(|field| field.name)
    }

    /// The value of a field, under any of its names. `None` if it has none, or an unknown one.
    pub fn get(&self, name: &str) -> Option<i128> {
        self.find(name)
            .ok()
            .filter(|field| !self.is_unknown(field))
            .map(|field| field.number(self.value(field)))
    }

    /// Sets a field, and refuses a value that does not fit.
    ///
    /// Other bits stay as they are, except that a descriptor's register directives set its granules.
    pub fn set(&mut self, name: &str, value: i64) -> Result<(), Error> {
        let field = self.find(name)?;
        let is_c_integer = self.is_header() || field.signed;
        let bits = if is_c_integer {
            field.fits(value).then_some(value as u64)
        } else {
            bits_of(field, value)
        };
        let bits = bits.ok_or_else(|| {
            let (least, most) = range(field);
            let step = field
                .unit
                .map(|unit| format!(", in steps of {unit}"))
                .unwrap_or_default();
            ErrorKind::Invalid.about(format!(
                "`{}` takes {least} to {most}{step}, not {value}",
                field.name
            ))
        })?;
        self.unknown &= !(1 << field.index);
        if field.kind == Kind::Input {
            return self.set_input(field, bits);
        }
        self.write(field, bits);
        Ok(())
    }

    fn set_input(&mut self, field: &'static Field, value: u64) -> Result<(), Error> {
        let mut settings = self.register_settings(self.registers());
        settings.set(field, value);
        let refusal = |conflicts: Vec<Conflict>| {
            ErrorKind::Invalid.about(
                conflicts
                    .into_iter()
                    .map(|conflict| conflict.message)
                    .collect::<Vec<_>>()
                    .join("; "),
            )
        };
        let encoded = settings
            .encode(&self.target, Release::USUAL)
            .map_err(refusal)?;
        if let Block::Descriptor(bytes, declared) = &mut self.block {
            *declared = encoded.declared_registers();
            if let Some(granules) = descriptor::granules_of(field)
                && granules.is_on(self.target.processor)
            {
                granules.write(bytes, granules.read(encoded.encode()));
            }
        }
        Ok(())
    }

    pub(crate) fn find(&self, name: &str) -> Result<&'static Field, Error> {
        let bare = name
            .strip_prefix(descriptor::PREFIX)
            .unwrap_or(name)
            .as_bytes();
        let field = if self.is_header() {
            header::find(bare)
        } else {
            descriptor::find(bare)
        };
        let Some(field) = field.filter(|field| field.width <= 64) else {
            let rows = self.rows().iter().filter(|field| self.has(field));
            let hint = suggestion(bare, rows.flat_map(Field::names));
            let kind = self.kind();
            return Err(
                ErrorKind::NotFound.about(format!("a {kind} has no field `{}`{hint}", shown(name)))
            );
        };
        self.on_processor(field)
            .filter(|row| self.has(row))
            .ok_or_else(|| match field.last_version {
                Some(minor) => ErrorKind::Unsupported.about(format!(
                    "`{}` is reserved after header version 1.{minor}",
                    field.name
                )),
                None => ErrorKind::Unsupported.about(format!(
                    "`{}` is only for {}",
                    field.name,
                    field.processors_in_words()
                )),
            })
    }

    pub(crate) fn default_header(target: Target, release: Release) -> Self {
        let mut bytes = Box::new([0; header::SIZE]);
        for field in header::FIELDS
            .iter()
            .filter(|field| field.kind == Kind::Directive)
        {
            field.write(&mut bytes[..], target.default_of(field, release));
        }
        Self {
            target,
            block: Block::Header(bytes),
            unknown: 0,
        }
    }

    pub(crate) fn of_descriptor(
        bytes: [u8; descriptor::SIZE],
        declared: Option<Registers>,
        target: Target,
    ) -> Self {
        Self {
            target,
            block: Block::Descriptor(bytes, declared),
            unknown: 0,
        }
    }

    /// Stores the low bits of `bits`. Declared counts go when the granules change under them.
    pub(crate) fn write(&mut self, field: &Field, bits: u64) {
        match &mut self.block {
            Block::Header(bytes) => field.write(&mut bytes[..], bits),
            Block::Descriptor(bytes, declared) => {
                field.write(bytes, bits);
                if field.kind == Kind::Derived || field == descriptor::WAVEFRONT_SIZE32 {
                    *declared = None;
                }
            }
        }
    }

    /// Marks a row, with those that share its bits or follow from it.
    pub(crate) fn mark_unknown(&mut self, field: &'static Field) {
        let stored = descriptor::granules_of(field).unwrap_or(field);
        let shares_bits = |row: &&Field| {
            row.kind != Kind::Input
                && row.first_bit < stored.first_bit + stored.width
                && stored.first_bit < row.first_bit + row.width
        };
        for row in self.rows().iter().filter(shares_bits).chain([field]) {
            self.unknown |= 1 << row.index;
        }
    }

    /// For a row of this block's spec.
    pub(crate) fn is_unknown(&self, field: &Field) -> bool {
        self.unknown >> field.index & 1 == 1
    }

    pub(crate) fn rows(&self) -> &'static [Field] {
        if self.is_header() {
            &header::FIELDS
        } else {
            &descriptor::FIELDS
        }
    }

    /// Whether the row is a number in this block: a header's version and a descriptor's processor decide.
    pub(crate) fn has(&self, field: &Field) -> bool {
        let is_current = match &self.block {
            Block::Header(bytes) => field
                .last_version
                .is_none_or(|last| header::AMD_CODE_VERSION_MINOR.read(&bytes[..]) <= last),
            Block::Descriptor(..) => field.is_on(self.target.processor),
        };
        is_current && field.kind != Kind::Reserved && field.width <= 64
    }

    /// The value of a row of this block's spec, as a directive gives it. 0 if the processor lacks it.
    pub(crate) fn value(&self, field: &'static Field) -> u64 {
        match self.on_processor(field) {
            None => 0,
            Some(row) if row.kind == Kind::Input => self.value_given(row, self.registers()),
            Some(row) => self.stored_value(row),
        }
    }

    /// A descriptor's field may have other bits on this processor, or none.
    fn on_processor(&self, field: &'static Field) -> Option<&'static Field> {
        if self.is_header() {
            return Some(field);
        }
        descriptor::on(field, self.target.processor)
    }

    fn value_given(&self, field: &Field, registers: Option<Registers>) -> u64 {
        match (field.gives, registers) {
            (Some(input), Some(registers)) => registers.get(input, &self.target),
            _ => self.stored_value(field),
        }
    }

    fn stored_value(&self, field: &Field) -> u64 {
        let bits = field.read(self.encode());
        field.unit.map_or(bits, |unit| (bits + 1) * unit)
    }

    /// The row of this block's spec for a header field: the field itself, or its counterpart.
    pub(crate) fn row_for(&self, header_field: &'static Field) -> &'static Field {
        match header_field.counterparts.first() {
            Some(counterpart) if !self.is_header() => counterpart,
            _ => header_field,
        }
    }

    /// The value of a header field that has one counterpart, whichever kind of block this is.
    pub(crate) fn shared(&self, header_field: &'static Field) -> u64 {
        self.value(self.row_for(header_field))
    }

    /// The bits of this header that a descriptor would store in `wanted`.
    pub(crate) fn counterpart_value(&self, wanted: &Field) -> Option<u64> {
        let mut fields = header::FIELDS.iter();
        let field = fields.find(|field| field.counterparts.contains(&wanted))?;
        let lower = field.counterparts.iter().take_while(|&&row| row != wanted);
        let first_bit: usize = lower.map(|row| row.width).sum();
        let is_known = wanted.is_stored() && !self.is_unknown(field);
        is_known.then(|| self.value(field) >> first_bit & wanted.mask())
    }

    /// The most bytes of scratch memory that a work-item can have. `None` on an unknown processor.
    pub fn scratch_limit(&self) -> Option<u64> {
        let most = MAX_WAVE_SCRATCH_BYTES / self.unit().wave_size();
        self.target.is_known().then_some(most)
    }

    pub(crate) fn declared_registers(&self) -> Option<Registers> {
        match self.block {
            Block::Header(_) => None,
            Block::Descriptor(_, declared) => declared,
        }
    }

    /// As a binary holds it. What is unknown stays so.
    pub(crate) fn without_declared_registers(&self) -> Self {
        let mut launch = self.clone();
        if let Block::Descriptor(_, declared) = &mut launch.block {
            *declared = None;
        }
        launch
    }

    /// The counts that give this allocation and waste none of it.
    pub(crate) fn filling_registers(&self) -> Registers {
        Registers::filling(
            &self.target,
            self.allocated_vgprs(),
            self.allocated_sgprs().unwrap_or(0),
        )
    }

    /// The counts that were declared, or else those that fill the allocation. `None` for a header.
    pub(crate) fn registers(&self) -> Option<Registers> {
        if self.is_header() {
            return None;
        }
        let declared = self.declared_registers();
        Some(declared.unwrap_or_else(|| self.filling_registers()))
    }

    /// The directives that decide the granules.
    pub(crate) fn register_settings(&self, registers: Option<Registers>) -> Settings {
        let mut settings = Settings::default();
        let decides =
            |field: &&Field| field.kind == Kind::Input || *field == descriptor::WAVEFRONT_SIZE32;
        for field in descriptor::FIELDS
            .iter()
            .filter(decides)
            .filter(|field| self.has(field))
        {
            settings.set(field, self.value_given(field, registers));
        }
        settings
    }

    /// Why llvm-mc would refuse the directives that give this descriptor. A header has no conflicts.
    pub(crate) fn conflicts(&self) -> Vec<Conflict> {
        if self.is_header() {
            return Vec::new();
        }
        let registers = self.registers();
        let mut settings = Settings::default();
        for field in self.rows() {
            if field.is_settable() && self.has(field) {
                settings.set(field, self.value_given(field, registers));
            }
        }
        let encoded = settings.encode(&self.target, Release::USUAL);
        encoded.err().unwrap_or_default()
    }
}
