//! Lists what differs between two builds of a kernel, and says each thing once.

use super::interface::Interface;
use super::{Change, Kernel, Subject, severity};
use crate::model::Launch;
use crate::query::Profile;
use crate::query::figure::{self, Figure};
use crate::spec::{Field, descriptor, header};

/// Figures that are shown although neither way is worse.
const NEUTRAL: [&Figure; 3] = [
    &figure::ALLOCATED_VGPRS,
    &figure::KERNARG,
    &figure::WAVE_SIZE,
];

/// The fields that a figure is read from. With their counterparts and metadata keys, they are
/// listed only if the figure does not show the change already.
const SOURCES: [(&Figure, &Field); 10] = [
    (
        &figure::ALLOCATED_VGPRS,
        header::GRANULATED_WORKITEM_VGPR_COUNT,
    ),
    (&figure::VGPRS, header::WORKITEM_VGPR_COUNT),
    (&figure::VGPRS, descriptor::ACCUM_OFFSET),
    (&figure::SGPRS, header::GRANULATED_WAVEFRONT_SGPR_COUNT),
    (&figure::SGPRS, header::WAVEFRONT_SGPR_COUNT),
    (&figure::LDS, header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE),
    (&figure::SCRATCH, header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE),
    (&figure::KERNARG, header::KERNARG_SEGMENT_BYTE_SIZE),
    (&figure::DYNAMIC_STACK, header::IS_DYNAMIC_CALLSTACK),
    (&figure::WAVE_SIZE, header::ENABLE_WAVEFRONT_SIZE32),
];

pub(super) fn between(old: &Kernel, new: &Kernel) -> Vec<Change> {
    let profiles = Kernel::comparable(old, new);
    let mut figures = figure_changes(profiles);
    let mut others = format_changes(profiles);
    if let [Some(old), Some(new)] = profiles.map(|profile| profile.launch.as_ref()) {
        others.extend(field_changes([old, new]));
    }
    if old.interface != new.interface {
        others.extend(Interface::argument_changes(&old.interface, &new.interface));
        others.extend(Interface::key_changes(&old.interface, &new.interface));
    }
    others.retain(|change| !figures.iter().any(|figure| repeats(change, figure)));
    // An allocation that only rounds up what is used says nothing more.
    let has_use_changed = figures
        .iter()
        .any(|change| [figure::VGPRS.name, figure::AGPRS.name].contains(&&*change.name));
    if has_use_changed && !profiles.iter().any(|profile| profile.has_padded_vgprs()) {
        figures.retain(|change| change.name != figure::ALLOCATED_VGPRS.name);
    }
    figures.append(&mut others);
    figures
}

/// A figure that one side does not know, such as the code size of source, has not changed.
fn figure_changes([old, new]: [&Profile; 2]) -> Vec<Change> {
    let change = |figure: &Figure| {
        let values = [(figure.read)(old)?, (figure.read)(new)?];
        let values = values.map(|value| Some(i128::from(value)));
        Change::of(Subject::Figure, figure.name, values)
    };
    let figures = severity::ranked_figures().chain(NEUTRAL);
    figures.filter_map(change).collect()
}

fn repeats(change: &Change, figure: &Change) -> bool {
    let is_called = |field: &Field| {
        let mut counterparts = field.counterparts.iter();
        field.name == change.name
            || counterparts.any(|counterpart| counterpart.name == change.name)
            || field.key.is_some_and(|key| key.name == change.name)
    };
    SOURCES
        .iter()
        .any(|(source_of, field)| source_of.name == figure.name && is_called(field))
}

fn format_changes(profiles: [&Profile; 2]) -> Vec<Change> {
    let kind_of = |profile: &Profile| profile.launch.as_ref().map(Launch::kind).or(profile.stage);
    let [old, new] = profiles;
    if old.target().id() == new.target().id() && kind_of(old) == kind_of(new) {
        return Vec::new();
    }
    let targets = profiles.map(|profile| Some(profile.target().id().to_string()));
    let kinds = profiles.map(|profile| kind_of(profile).map(str::to_owned));
    let target = Change::of(Subject::Format, "target", targets);
    let kind = Change::of(Subject::Format, "kind", kinds);
    target.into_iter().chain(kind).collect()
}

fn field_changes(launches: [&Launch; 2]) -> Vec<Change> {
    let [old, new] = launches;
    if old.is_header() != new.is_header() {
        return counterpart_changes(launches);
    }
    let change = |field: &'static Field| {
        let value_in = |launch: &Launch| field.number(launch.value(field));
        let values = launches.map(|launch| launch.has(field).then(|| value_in(launch)));
        Change::of(Subject::Field, field.name, values)
    };
    let is_known = |field: &&Field| !old.is_unknown(field) && !new.is_unknown(field);
    let compared = new.rows().iter().filter(|field| is_compared(field));
    compared.filter(is_known).filter_map(change).collect()
}

/// Between a header and a descriptor, only what both have is compared, under the descriptor's names.
fn counterpart_changes(launches: [&Launch; 2]) -> Vec<Change> {
    let change = |&field: &&'static Field| {
        let values = launches.map(|launch| match launch.is_header() {
            true => launch.counterpart_value(field).map(i128::from),
            false => launch.get(field.name),
        });
        let is_shared = is_compared(field) && !values.contains(&None);
        Change::of(Subject::Field, field.name, values).filter(|_| is_shared)
    };
    let counterparts = header::FIELDS.iter().flat_map(|field| field.counterparts);
    counterparts.filter_map(change).collect()
}

/// The distance to the code follows from the layout of the file.
pub(super) fn is_compared(field: &Field) -> bool {
    field.is_stored()
        && field != header::KERNEL_CODE_ENTRY_BYTE_OFFSET
        && field != descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET
}
