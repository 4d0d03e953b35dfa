//! Allocatables that `acc declare` names. Assignment, `move_alloc` and a procedure that knows
//! nothing of the directive can all give one other memory, so each directive first looks at their
//! descriptors.

use std::ops::Range;

use gangplank_abi::DataActions;
use gangplank_runtime::raw::Section;

use super::Devices;
use crate::clauses::{Array, Clauses};
use crate::descriptor::Descriptor;
use crate::device::Action;
use crate::failure::{Label, Result};

pub(super) struct Followed {
    descriptor: Descriptor,
    actions: DataActions,
    label: Label,
    /// The descriptor when it was last looked at, and the device that was current then.
    seen: (Vec<u8>, usize),
    /// The memory that was mapped then, unless that has since been freed or handed on.
    data: Range<u64>,
}

impl Followed {
    fn current_data(&self) -> Range<u64> {
        Array::described(self.descriptor).section().span()
    }
}

impl Devices {
    pub fn follow(&mut self, descriptor: Descriptor, actions: DataActions, label: Label) {
        self.followed.push(Followed {
            descriptor,
            actions,
            label,
            seen: Default::default(),
            data: 0..0,
        });
    }

    pub(super) fn follows_any(&self) -> bool {
        !self.followed.is_empty()
    }

    pub fn unfollow(&mut self, descriptor: Descriptor) {
        self.followed.retain(|it| it.descriptor.0 != descriptor.0);
    }

    /// This memory is about to leave its variable, whose next change then says nothing about it.
    pub fn disown(&mut self, host: &Range<u64>) {
        for followed in self
            .followed
            .iter_mut()
            .filter(|it| host.contains(&it.data.start))
        {
            followed.seen.0.clear();
            followed.data = 0..0;
        }
    }

    /// OpenACC's current device with all that is declared on it, or `None` for the host.
    pub fn acc_device_with_data(&mut self) -> Result<Option<usize>> {
        let Some(number) = self.acc_device()? else {
            return Ok(None);
        };
        let mut left = Vec::new();
        let mut clauses = Clauses::default();
        for followed in self
            .followed
            .iter_mut()
            .filter(|it| it.seen.0 != it.descriptor.bytes() || it.seen.1 != number)
        {
            let data = followed.current_data();
            clauses.push(
                Section::contiguous(data.clone()),
                followed.actions,
                followed.label,
            );
            followed.seen = (followed.descriptor.bytes().into(), number);
            left.push(std::mem::replace(&mut followed.data, data));
        }
        if left.is_empty() {
            return Ok(Some(number));
        }
        // What none of them has now was freed without notice.
        left.retain(|old| !old.is_empty() && self.followed.iter().all(|it| it.data != *old));
        left.into_iter().try_for_each(|old| self.unmap(old))?;
        self.get(number)?
            .act(Action::Enter, &clauses)
            .map(|()| Some(number))
    }
}
