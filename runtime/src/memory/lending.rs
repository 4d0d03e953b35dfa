//! Moving buffers between two memories of one device.
//!
//! Each program that an application loads has a memory of its own, so its host code can name no
//! buffer but those that a call lends it.

use super::{BufferId, Memory, Place};
use crate::error::{Error, Result};

impl Memory {
    /// Only one of the two has the device at a time.
    pub(crate) fn swap_device(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.device, &mut other.device);
    }

    /// Moves a buffer here from `other`, where its name then stands for an empty one.
    pub(crate) fn take_from(&mut self, other: &mut Self, theirs: BufferId) -> Result<BufferId> {
        let ours = self.allocate(0, Place::Device)?;
        self.exchange(ours, other, theirs).map(|()| ours)
    }

    /// Has each of the two names stand for the other's buffer.
    pub(crate) fn exchange(
        &mut self,
        ours: BufferId,
        other: &mut Self,
        theirs: BufferId,
    ) -> Result<()> {
        let ours = self.slots.get_mut(ours).ok_or(Error::Freed)?;
        let theirs = other.slots.get_mut(theirs).ok_or(Error::Freed)?;
        std::mem::swap(ours, theirs);
        Ok(())
    }

    /// Makes the device's copy the only one that counts, as it is for an application's buffer.
    pub(crate) fn settle_on_device(&mut self, id: BufferId) -> Result<()> {
        self.slots.get_mut(id).ok_or(Error::Freed)?.place = Place::Device;
        self.lend(id, 0..self.size(id)?, true).map(drop)
    }

    /// Frees every buffer.
    pub(crate) fn clear(&mut self) {
        let device = std::mem::take(self).into_device();
        self.device = device;
    }
}
