//! Follows the program counter through the additions that make another address of it.

use super::addresses::Part;
use super::instruction::{Pair, number};
use super::plan::Plan;
use super::relocations::is_through_slot;
use super::site::Site;
use crate::binary::{Place, Referent, elf};
use crate::spec::{Address, Flow, Role};

const DATA_IN_CODE: &str =
    "this may be the address of data in a code section, whose words can be taken for branches";

impl Plan<'_> {
    /// `None` unless all of the distance that is added to the address from `counter` has a name.
    pub fn name_sum(&mut self, counter: &Site<'_>) -> Option<()> {
        let pair = Pair::of(counter.result()?);
        let following = self.following(counter);
        let end = following.iter().position(|site| !site.goes_on());
        let path = &following[..end.map_or(following.len(), |last| last + 1)];
        let mut uses = path
            .iter()
            .filter(|site| pair.is_used_by(&site.instruction) && !site.is(Address::Extend));

        let first = uses.next()?;
        let Some(literal) = first.literal() else {
            let before = path.partition_point(|site| site.place < first.place);
            return self.name_distance_in_register(counter, &path[..before], first, &pair);
        };
        if first.changes(Address::Subtract, &pair.low).is_some() {
            return self.name_distance_back(counter, first, uses.next()?, &pair);
        }
        let distance = if first.changes(Address::AddWide, &pair.whole).is_some() {
            self.name_part(first, Part::Whole, counter, literal)?;
            literal
        } else {
            self.name_halves(counter, first, uses.next()?, &pair)?
        };
        if uses.next().is_some_and(may_read_memory)
            && let Some(target) = self.target_of_sum(counter, first, distance)
            && self.is_unnamed_code(target)
        {
            self.warn(counter.place, DATA_IN_CODE);
        }
        Some(())
    }

    /// The form of today's compilers. Returns the distance.
    fn name_halves(
        &mut self,
        counter: &Site<'_>,
        add: &Site<'_>,
        carry: &Site<'_>,
        pair: &Pair,
    ) -> Option<i64> {
        add.changes(Address::Add, &pair.low)?;
        let added_to_high = carry.changes(Address::Carry, &pair.high)?;
        let high = carry.literal().or_else(|| number(added_to_high))?;
        let distance = high << 32 | i64::from(add.literal()? as u32);
        self.name_part(add, Part::Low, counter, distance)?;
        if carry.literal().is_some() {
            self.name_part(carry, Part::High, counter, distance)?;
            return Some(distance);
        }
        // A constant high half holds while the sign does, which only one section can promise.
        let target = self.target_of_sum(counter, add, distance)?;
        (target.section == counter.place.section).then_some(distance)
    }

    /// Older compilers subtract the length of a long branch that leads back.
    fn name_distance_back(
        &mut self,
        counter: &Site<'_>,
        subtraction: &Site<'_>,
        borrow: &Site<'_>,
        pair: &Pair,
    ) -> Option<()> {
        let taken_from_high = borrow.changes(Address::Borrow, &pair.high)?;
        if number(taken_from_high) != Some(0) || self.is_relocated(subtraction) {
            return None;
        }
        let length = i64::from(subtraction.literal()? as u32);
        let target = self.target_in_section(counter, -length)?;
        let difference = self.difference(target, counter, 0)?;
        self.name_literal(subtraction.place, &format!("0-({difference})"))
    }

    /// Generators write `s_add_i32 s2, label, 4`, and then add `s2` or subtract its magnitude.
    fn name_distance_in_register(
        &mut self,
        counter: &Site<'_>,
        between: &[Site<'_>],
        user: &Site<'_>,
        pair: &Pair,
    ) -> Option<()> {
        let subtracted = user.changes(Address::Subtract, &pair.low);
        let register = subtracted.or_else(|| user.changes(Address::Add, &pair.low))?;
        let writes_it = |site: &&Site<'_>| site.result() == Some(register);
        let writers: Vec<_> = between.iter().filter(writes_it).collect();
        let sum = match (&writers[..], subtracted) {
            ([sum], None) => sum,
            ([sum, last], Some(_)) if is_magnitude_of(last, register) => sum,
            _ => return None,
        };
        if !sum.is(Address::Add) || sum.has_wide_literal() || self.is_relocated(sum) {
            return None;
        }
        let constant = constant_beside_literal(sum)?;
        let distance = sum.literal()? + constant;
        // Code that goes either way tests the sign, and branches past the subtraction.
        let branches = |site: &Site<'_>| site.instruction.kind.flow == Flow::Branches;
        if subtracted.is_some() && distance > 0 && !between.iter().any(branches) {
            return None;
        }
        let target = self.target_in_section(counter, distance)?;
        let difference = self.difference(target, counter, constant)?;
        self.name_literal(sum.place, &difference)
    }

    /// Whether a jump through registers follows an addition that no counter accounts for.
    ///
    /// That is how a table of distances is used, which looks like any other numbers.
    pub fn is_computed(&self, jump: &Site<'_>) -> bool {
        let Some(pair) = jump.instruction.operands().last().copied().map(Pair::of) else {
            return false;
        };
        let preceding = self.preceding(jump);
        let path = preceding
            .iter()
            .take_while(|site| site.instruction.kind.flow != Flow::Leaves);
        let mut writers = path.filter(|site| site.result().is_some_and(|it| pair.has_low_in(it)));
        let Some(last) = writers.next() else {
            return false;
        };
        let additions = [Address::Add, Address::Subtract, Address::AddWide];
        if !additions.into_iter().any(|part| last.is(part)) {
            return false;
        }
        let follows_counter = writers.next().is_some_and(|site| site.is(Address::Counter));
        !follows_counter && !self.adds_named_distance(last, &pair)
    }

    /// The forward half of code that goes either way.
    fn adds_named_distance(&self, addition: &Site<'_>, pair: &Pair) -> bool {
        let Some(register) = addition.changes(Address::Add, &pair.low) else {
            return false;
        };
        let preceding = self.preceding(addition);
        let mut writers = preceding
            .iter()
            .filter(|site| site.result() == Some(register));
        writers
            .next()
            .is_some_and(|last| is_magnitude_of(last, register))
            && writers
                .next()
                .is_some_and(|sum| sum.instruction.is_symbolic)
    }

    fn target_in_section(&self, counter: &Site<'_>, distance: i64) -> Option<Place> {
        let target = self.target(counter, distance)?;
        (target.section == counter.place.section).then_some(target)
    }

    fn target_of_sum(&self, counter: &Site<'_>, add: &Site<'_>, distance: i64) -> Option<Place> {
        let Some(fixup) = self.contents.relocations.get(&add.literal_place()) else {
            return self.target(counter, distance);
        };
        match fixup.referent {
            Referent::Place(place) if !is_through_slot(fixup.kind) => {
                Some(place.minus(add.literal_place().offset - counter.end().offset))
            }
            _ => None,
        }
    }

    /// Whether a place is in a code section, and no symbol says what it holds.
    fn is_unnamed_code(&self, place: Place) -> bool {
        let section = self.sections.get(&place.section);
        let is_in_code = section.is_some_and(|section| section.is_code);
        let is_function = self
            .symbols_at(place)
            .any(|symbol| symbol.named.kind == elf::STT_FUNC);
        is_in_code && !is_function && self.variable_over(place).is_none()
    }
}

fn may_read_memory(user: &Site<'_>) -> bool {
    !user.is(Address::Registers) && user.instruction.kind.role != Some(Role::Copy)
}

fn is_magnitude_of(site: &Site<'_>, register: &str) -> bool {
    site.is(Address::Magnitude) && site.instruction.operands() == [register, register]
}

/// The 4 of `s_add_i32 s2, 0x1234, 4`.
fn constant_beside_literal(sum: &Site<'_>) -> Option<i64> {
    let [_, left, right] = sum.instruction.operands()[..] else {
        return None;
    };
    let is_left_literal = sum.instruction.literal_operand()? == 1;
    let constant = number(if is_left_literal { right } else { left })?;
    Some((constant as i32).into())
}
