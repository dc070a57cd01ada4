//! One kernel as the assignments leave it, with its block and its metadata kept in step.

use super::assignment::{Assignment, Expression, Value};
use super::notes::Notes;
use super::{name, repeated};
use crate::diagnostic::{Error, ErrorKind};
use crate::metadata::{Setting, Slot};
use crate::model::{Kernel, KernelMetadata, Launch};
use crate::query::{Profile, Undecided, figure};
use crate::spec::{Content, Field, Key, descriptor};
use crate::text::shown;

pub(super) struct Draft<'d, 'a> {
    original: &'d Kernel,
    /// As it was before the patch. It makes figures such as `agprs` exact.
    metadata: Option<KernelMetadata<'d>>,
    launch: Launch,
    /// `None` if the metadata is to stay as it is.
    notes: Option<&'d mut Notes<'a>>,
    keys: Vec<SetKey>,
}

/// A key that has been set, perhaps to the value that it had.
pub(super) struct SetKey {
    pub slot: Slot,
    pub old: Option<Setting>,
    pub new: Setting,
}

impl<'d, 'a> Draft<'d, 'a> {
    pub fn new(
        original: &'d Kernel,
        metadata: Option<KernelMetadata<'d>>,
        notes: Option<&'d mut Notes<'a>>,
    ) -> Self {
        Self {
            original,
            metadata,
            launch: original.launch().clone(),
            notes,
            keys: Vec::new(),
        }
    }

    /// Fields may contradict each other on the way, but not at the end.
    pub fn with(mut self, assignments: &[Assignment]) -> Result<(Launch, Vec<SetKey>), Error> {
        for Assignment { name, value } in assignments {
            let before = self.launch.clone();
            match (name::slot(name), value) {
                (Some(slot), _) => self.assign_key(slot?, value)?,
                (None, Value::Expression(expression)) => self.assign_field(name, expression)?,
                (None, _) => return Err(ErrorKind::Invalid.about("a field takes a number")),
            }
            self.keep_vgprs(&before)?;
        }
        self.refuse_new_conflicts()?;
        Ok((self.launch, self.keys))
    }

    fn assign_field(&mut self, name: &str, expression: &Expression) -> Result<(), Error> {
        let value = self.evaluate(expression)?;
        let field = self.field(name)?;
        let before = self.launch.clone();
        self.launch.set(name, value)?;
        for (key, number) in repeated::keys_after(field, &before, &self.launch)? {
            if self.follows(key, number) {
                self.set_key(key.into(), Setting::Number(number))?;
            }
        }
        Ok(())
    }

    /// A descriptor's VGPRs are stored in granules, whose size goes by that of the wave.
    fn keep_vgprs(&mut self, before: &Launch) -> Result<(), Error> {
        if before.is_header() || before.vgpr_granule() == self.launch.vgpr_granule() {
            return Ok(());
        }
        let count = descriptor::NEXT_FREE_VGPR;
        self.launch.set(count.name, before.value(count) as i64)
    }

    /// Whether the metadata is to repeat a field. A key that it may well lack is not added.
    fn follows(&self, key: &'static Key, number: u64) -> bool {
        let kernel = self.original.name();
        let Some(notes) = &self.notes else {
            return false;
        };
        let has_place = notes
            .schema(kernel)
            .is_some_and(|schema| key.name_in(schema).is_some());
        let is_missed =
            number != 0 && (key.required_from_v3 || matches!(key.content, Content::Bool));
        has_place && (is_missed || notes.get(kernel, key.into()).is_some())
    }

    fn assign_key(&mut self, slot: Slot, value: &Value) -> Result<(), Error> {
        name::require_settable(slot.key)?;
        let setting = value.setting(slot.key, |expression| self.evaluate(expression))?;
        if let Setting::Number(number) = setting {
            repeated::set_fields(&mut self.launch, slot.key, number)?;
        }
        self.set_key(slot, setting)
    }

    fn set_key(&mut self, slot: Slot, new: Setting) -> Result<(), Error> {
        let kernel = self.original.name();
        let notes = self.notes.as_mut().ok_or_else(|| out_of_reach(slot))?;
        let old = notes.get(kernel, slot);
        notes.set(kernel, slot, &new)?;
        match self.keys.iter_mut().find(|set| set.slot == slot) {
            Some(earlier) => earlier.new = new,
            None => self.keys.push(SetKey { slot, old, new }),
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Result<&'static Field, Error> {
        self.launch.find(name).map_err(|error| {
            match name::slot(&format!(".{name}")).filter(|_| error.kind() == ErrorKind::NotFound) {
                Some(Ok(slot)) => ErrorKind::NotFound.about(format!(
                    "a {} has no field `{}`; the metadata's key is `{slot}`",
                    self.launch.kind(),
                    shown(name)
                )),
                _ => error,
            }
        })
    }

    fn evaluate(&self, expression: &Expression) -> Result<i64, Error> {
        // A wrong name is refused even where `&&` or `||` would not need its value.
        for name in expression.names() {
            self.value_of(name)?;
        }
        let processor = self.launch.target.processor;
        let value = expression.value(processor, |name| self.value_of(name).ok()?);
        value.map_err(|reason| match reason {
            Undecided::DivisionByZero => {
                ErrorKind::Invalid.about(format!("`{}` divides by zero", shown(&expression.text)))
            }
            Undecided::NoValue(_) => ErrorKind::NotFound.about(reason.to_string()),
        })
    }

    /// `None` for a known name that has no number in this kernel.
    fn value_of(&self, name: &str) -> Result<Option<i64>, Error> {
        if let Ok(truth) = name.parse::<bool>() {
            return Ok(Some(truth.into()));
        }
        if let Some(figure) = figure::ALL.iter().find(|figure| figure.name == name) {
            let kernel = Kernel {
                launch: self.launch.clone(),
                ..self.original.clone()
            };
            let value = (figure.read)(&Profile::new(&kernel, self.metadata, None));
            return Ok(value.map(|value| value as i64));
        }
        let Some(slot) = name::slot(name).transpose()? else {
            let field = self.field(name)?;
            return Ok(Some(field.number(self.launch.value(field)) as i64));
        };
        let notes = self.notes.as_ref().ok_or_else(|| out_of_reach(slot))?;
        Ok(match notes.get(self.original.name(), slot) {
            Some(Setting::Number(number)) => Some(number as i64),
            _ => None,
        })
    }

    /// What was wrong before is no reason to refuse a change elsewhere.
    fn refuse_new_conflicts(&self) -> Result<(), Error> {
        let known = self.original.launch().conflicts();
        let mut conflicts = self.launch.conflicts().into_iter();
        let Some(conflict) =
            conflicts.find(|new| known.iter().all(|old| old.message != new.message))
        else {
            return Ok(());
        };
        Err(ErrorKind::Invalid.about(format!(
            "llvm-mc would refuse the `{}{}` of this descriptor: {}",
            descriptor::PREFIX,
            conflict.field.name,
            conflict.message
        )))
    }
}

fn out_of_reach(slot: Slot) -> Error {
    let message = format!(
        "`{slot}` is in the metadata, which `patch::plan` leaves alone; use `patch::plan_file`"
    );
    ErrorKind::Unsupported.about(message)
}
