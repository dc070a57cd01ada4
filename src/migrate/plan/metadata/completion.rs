//! Fills in what v3 requires and v2 did not, and what HIP needs to launch the kernel.

use super::catalog::{Catalog, Place, default_of};
use crate::diagnostic::{Findings, codes};
use crate::metadata::string_scalar;
use crate::migrate::expression::Expression;
use crate::migrate::names::KernelName;
use crate::migrate::print::{Entry, Mapping, Scalar};
use crate::model::{DESCRIPTOR_SUFFIX, Launch};
use crate::source::Extent;
use crate::spec::{Key, MAX_WORKGROUP_SIZE, ValueKind, header};
use crate::syntax::expression::Binary;
use crate::target::Target;

/// For these, 0 means that the author gave none.
const OTHERS: [&Key; 4] = [
    Key::KERNARG_SEGMENT_ALIGN,
    Key::WAVEFRONT_SIZE,
    Key::SGPR_COUNT,
    Key::VGPR_COUNT,
];

/// The lanes that a processor's count of VGPRs is given for.
const LANES: u64 = 64;

const LIMIT_REMARK: &str =
    "The most that the VGPRs leave room for. Lower it to the largest size that you launch.";
const ARGUMENTS_REMARK: &str =
    "All arguments as one value. To pass them one by one, give each its offset, size and kind.";

pub(super) struct Completion<'c, 'a> {
    pub catalog: &'c mut Catalog<'a>,
    pub name: &'c KernelName,
    pub place: Place<'c>,
    pub target: Target,
    /// What findings point at.
    pub at: Extent,
}

impl Completion<'_, '_> {
    /// The entry of a kernel that has none.
    pub fn generate(mut self, findings: &mut Findings) -> Entry {
        let (name, symbol) = match self.name.has_parameter() {
            true => (
                format!("!str {}", self.name.symbol()),
                self.name.descriptor_symbol(),
            ),
            false => (
                string_scalar(&self.name.0),
                string_scalar(&[&self.name.0, DESCRIPTOR_SUFFIX].concat()),
            ),
        };
        let mut entry = Entry::default();
        entry.keys.set(Key::NAME, Scalar::Text(name));
        entry.keys.set(Key::SYMBOL, Scalar::Text(symbol));
        self.fill(&mut entry);
        let message = format!(
            "`{}` has no metadata, so the port writes it from the header",
            crate::text::shown(&self.name.0)
        );
        let finding = codes::METADATA_GENERATED.at(self.at.into(), message);
        findings.push(
            finding.help("it passes the arguments as one value; its comments say what to refine"),
        );
        entry
    }

    pub fn complete(mut self, entry: &mut Entry, findings: &mut Findings) {
        if self.catalog.headers(self.name).is_empty() {
            let message = "no header goes with this entry, so what it lacks is made up";
            findings.push(codes::METADATA_DISAGREES.at(self.at.into(), message));
        }
        self.fill(entry);
        for (key, _) in &entry.remarks {
            let message = format!("this entry has nothing for `{key}`, so the port makes it up");
            let finding = codes::METADATA_GENERATED.at(self.at.into(), message);
            findings.push(finding.help("a comment in the port says what to refine"));
        }
    }

    fn fill(&mut self, entry: &mut Entry) {
        // HIP goes by the metadata for these, so they must cover what the header has.
        for key in header::SEGMENT_SIZES.iter().filter_map(|field| field.key) {
            let own = self.header_value(key);
            let size = match given(&entry.keys, key) {
                Some(stated) if own.number() == Some(0) || own.is_same_as(&stated) => continue,
                Some(stated) => stated.at_least(&own),
                None => own,
            };
            entry.keys.set(key, Scalar::Number(size));
        }
        for key in OTHERS {
            if given(&entry.keys, key).is_none() {
                entry.keys.set(key, Scalar::Number(self.header_value(key)));
            }
        }
        cover_arguments(entry);
        self.limit_workgroup(entry);
        let size = given(&entry.keys, Key::KERNARG_SEGMENT_SIZE);
        if size.is_some_and(|size| self.catalog.constant(&size) != Some(0)) {
            describe_arguments(entry);
        }
    }

    fn header_value(&mut self, key: &'static Key) -> Expression {
        let value = self.catalog.value(self.name, key, self.place);
        value.unwrap_or_else(|| default_of(key))
    }

    fn limit_workgroup(&mut self, entry: &mut Entry) {
        let key = Key::MAX_FLAT_WORKGROUP_SIZE;
        if given(&entry.keys, key).is_some() {
            return;
        }
        let limit = required_size(&entry.keys).map(Scalar::from_yaml);
        let limit = limit.unwrap_or_else(|| {
            entry.remarks.push((key, LIMIT_REMARK));
            Scalar::Number(self.largest_workgroup())
        });
        entry.keys.set(key, limit);
    }

    /// All waves of a work-group share the VGPRs of one unit.
    fn largest_workgroup(&mut self) -> Expression {
        let processor = self.target.processor;
        let file = u64::from(processor.vgprs);
        let lanes = Launch::header(self.target).unit().simds() * LANES;
        let most_for_largest = file * lanes / MAX_WORKGROUP_SIZE;
        let vgprs = self
            .header_value(Key::VGPR_COUNT)
            .rounded_up_to(&u64::from(processor.vgpr_block).into());
        let waves = Expression::from(file)
            .combined(Binary::Divide, &vgprs.at_least(&most_for_largest.into()));
        waves.with(Binary::Multiply, lanes)
    }
}

/// The value of a key, unless it is missing or 0.
fn given(keys: &Mapping, key: &Key) -> Option<Expression> {
    keys.number(key).filter(|value| value.number() != Some(0))
}

fn required_size(keys: &Mapping) -> Option<Expression> {
    let Scalar::List(sizes) = keys.get(Key::REQD_WORKGROUP_SIZE)? else {
        return None;
    };
    let factors = sizes.iter().map(|size| Expression::read(size.as_bytes()));
    let product = factors
        .filter(|size| size.number() != Some(1))
        .reduce(|product, size| product.combined(Binary::Multiply, &size));
    Some(product.unwrap_or(1.into())).filter(|size| size.number() != Some(0))
}

/// v2's size could leave out the hidden arguments, which the runtime writes all the same.
/// With a size of 0, HIP would copy no argument at all.
fn cover_arguments(entry: &mut Entry) {
    let Some(last) = entry.arguments.last() else {
        return;
    };
    let kind = last.get(Key::ARG_VALUE_KIND);
    let is_hidden = matches!(kind, Some(Scalar::Text(kind)) if kind.starts_with("hidden_"));
    if let (Some(offset), Some(size)) = (last.number(Key::ARG_OFFSET), last.number(Key::ARG_SIZE))
        && let Some(stated) = entry.keys.number(Key::KERNARG_SEGMENT_SIZE)
        && (is_hidden || stated.number() == Some(0))
    {
        let end = offset.combined(Binary::Add, &size);
        entry.keys.set(
            Key::KERNARG_SEGMENT_SIZE,
            Scalar::Number(stated.at_least(&end)),
        );
    }
}

/// HIP copies only the bytes that `.args` describes.
fn describe_arguments(entry: &mut Entry) {
    let size = entry.keys.get(Key::KERNARG_SEGMENT_SIZE).cloned();
    let (Some(size), true) = (size, entry.arguments.is_empty()) else {
        return;
    };
    let mut all = Mapping::default();
    all.set(Key::ARG_OFFSET, Scalar::Number(0.into()));
    all.set(Key::ARG_SIZE, size);
    all.set(
        Key::ARG_VALUE_KIND,
        Scalar::Text(ValueKind::ByValue.name().to_owned()),
    );
    entry.arguments.push(all);
    entry.remarks.push((Key::ARGS, ARGUMENTS_REMARK));
}
