//! What a pass may know of its target: the answers to the questions that it asks.
//!
//! One run of a pass can serve several targets. The first of them *leads*, and gives the answers.
//! A target that would have answered otherwise *parts* from the run, and the
//! [manager](crate::manager) runs the pass again for it. The others get exactly the code that they
//! would have got alone.
//!
//! So a pass should ask late, and for no more than it needs. `bytes <= limit` has one answer for
//! most targets, where `limit` has one for each.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use gangplank_abi::{Capability, Target, Workarounds};
use smallvec::SmallVec;

/// Some of a list of targets, by their positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TargetSet(u128);

impl TargetSet {
    /// The length of the longest list.
    pub const CAPACITY: usize = u128::BITS as usize;

    pub fn insert(&mut self, position: usize) {
        self.0 |= 1 << position;
    }

    pub fn contains(self, position: usize) -> bool {
        self.0 & (1 << position) != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has_several(self) -> bool {
        self.0.count_ones() > 1
    }

    pub fn positions(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = rest.trailing_zeros() as usize;
            rest &= rest.checked_sub(1)?;
            Some(lowest)
        })
    }
}

impl FromIterator<usize> for TargetSet {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        let mut set = Self::default();
        for position in positions {
            set.insert(position);
        }
        set
    }
}

pub struct TargetInfo {
    all: Arc<[Target]>,
    /// Those that have agreed with every answer so far. The leader is always among them.
    served: Cell<TargetSet>,
    /// The others, by the question at which they parted.
    parted: RefCell<Vec<TargetSet>>,
    /// The capabilities that were asked for, since some passes ask at each op.
    capabilities: RefCell<SmallVec<[(Capability, bool); 8]>>,
}

impl TargetInfo {
    pub(crate) fn of_one(target: &Target) -> Self {
        Self::of_some([target.clone()].into(), TargetSet::from_iter([0]))
    }

    pub(crate) fn of_some(all: Arc<[Target]>, served: TargetSet) -> Self {
        Self {
            all,
            served: Cell::new(served),
            parted: RefCell::default(),
            capabilities: RefCell::default(),
        }
    }

    pub(crate) fn served(&self) -> TargetSet {
        self.served.get()
    }

    /// Every target of the compilation, whether this run serves it or not.
    pub(crate) fn all(&self) -> &Arc<[Target]> {
        &self.all
    }

    /// Groups of the targets that have parted. No two groups would have given the same answers.
    pub(crate) fn into_parted(self) -> Vec<TargetSet> {
        self.parted.into_inner()
    }

    /// The leader's answer. `question` is put to every target, and so must change nothing.
    pub fn ask<'a, T: PartialEq>(&'a self, question: impl Fn(&'a Target) -> T) -> T {
        self.ask_by_position(|position| question(&self.all[position]))
    }

    /// Which of `groups` the leader is in. Together they hold [`all`](Self::all).
    pub(crate) fn ask_which(&self, groups: impl Iterator<Item = TargetSet> + Clone) -> usize {
        let found = self.ask_by_position(|at| groups.clone().position(|group| group.contains(at)));
        found.expect("every target is in a group")
    }

    fn ask_by_position<T: PartialEq>(&self, question: impl Fn(usize) -> T) -> T {
        let served = self.served();
        let mut positions = served.positions();
        let answer = question(positions.next().expect("a run has a leader"));
        let differs = |&position: &usize| question(position) != answer;
        let parted: TargetSet = positions.filter(differs).collect();
        if parted != TargetSet::default() {
            self.served.set(TargetSet(served.0 & !parted.0));
            self.parted.borrow_mut().push(parted);
        }
        answer
    }

    /// Whether `condition` holds for none of the targets. None parts over this, so it may only spare
    /// a pass the analysis that leads up to a question.
    pub fn rules_out(&self, condition: impl Fn(&Target) -> bool) -> bool {
        let mut positions = self.served().positions();
        !positions.any(|position| condition(&self.all[position]))
    }

    pub fn has(&self, capability: Capability) -> bool {
        let mut asked = self.capabilities.borrow_mut();
        if let Some(&(_, answer)) = asked.iter().find(|it| it.0 == capability) {
            return answer;
        }
        let answer = self.ask(|target| target.has(capability));
        asked.push((capability, answer));
        answer
    }

    pub fn works_around(&self, bug: Workarounds) -> bool {
        self.ask(|target| target.works_around(bug))
    }

    pub fn through_naga(&self) -> bool {
        self.ask(|target| target.device.through_naga)
    }

    pub fn loop_cap(&self) -> Option<u32> {
        self.ask(|target| target.device.loop_cap)
    }

    /// `wanted`, or the most threads that a block may have if those are fewer.
    pub fn block_threads_up_to(&self, wanted: i64) -> i64 {
        self.ask(|it| wanted.min(it.env.limits.max_compute_workgroup_invocations.into()))
    }

    /// The same for one axis of a block.
    pub fn block_width_up_to(&self, axis: usize, wanted: i64) -> i64 {
        self.ask(|it| wanted.min(it.env.limits.max_compute_workgroup_size[axis].into()))
    }

    /// The same for a block whose threads all lie along `axis`.
    pub fn block_row_up_to(&self, axis: usize, wanted: i64) -> i64 {
        self.block_width_up_to(axis, self.block_threads_up_to(wanted))
    }

    /// `wanted`, or the bytes of workgroup memory if those are fewer.
    pub fn workgroup_bytes_up_to(&self, wanted: i64) -> i64 {
        self.ask(|it| wanted.min(it.env.limits.max_compute_shared_memory_size.into()))
    }

    pub fn has_workgroup_bytes(&self, wanted: i64) -> bool {
        self.ask(|it| wanted <= it.env.limits.max_compute_shared_memory_size.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_part_only_over_answers_that_differ() {
        let presets = Target::PRESETS.map(|name| Target::preset(name).unwrap());
        let target = TargetInfo::of_some(presets.into(), (0..5).collect());
        let names = |set: TargetSet| Vec::from_iter(set.positions().map(|at| Target::PRESETS[at]));

        assert_eq!(target.block_row_up_to(0, 256), 256);
        assert!(!target.rules_out(|it| it.device.through_naga));
        assert_eq!(names(target.served()), Target::PRESETS);

        assert_eq!(target.block_row_up_to(0, 512), 512);
        assert!(!target.through_naga());
        assert_eq!(names(target.served()), ["desktop"]);
        let parted = Vec::from_iter(target.into_parted().into_iter().map(names));
        assert_eq!(parted, [["vulkan1.1", "webgpu"], ["metal", "dx12"]]);
    }
}
