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
        let is_owner = |it: &&mut Followed| host.contains(&it.data.start);
        for followed in self.followed.iter_mut().filter(is_owner) {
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
        for followed in &mut self.followed {
            if followed.seen.0 == followed.descriptor.bytes() && followed.seen.1 == number {
                continue;
            }
            let data = Array::described(followed.descriptor).section().span();
            let section = Section::contiguous(data.clone());
            clauses.push(section, followed.actions, followed.label);
            followed.seen = (followed.descriptor.bytes().into(), number);
            left.push(std::mem::replace(&mut followed.data, data));
        }
        if left.is_empty() {
            return Ok(Some(number));
        }
        // What none of them has now was freed without notice.
        left.retain(|old| !old.is_empty() && self.followed.iter().all(|it| it.data != *old));
        left.into_iter().try_for_each(|old| self.unmap(old))?;
        self.get(number)?.act(Action::Enter, &clauses)?;
        Ok(Some(number))
    }
}
