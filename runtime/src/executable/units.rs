//! Loading a bundle's offloads one by one, as they are first asked for.

use std::collections::BTreeSet;

use gangplank_abi::bundle::Units;

use super::{Executable, OffloadId};
use crate::device::Device;
use crate::error::Result;

impl Executable {
    /// Has [`Executable::find`] look in `units` for an offload that isn't loaded.
    pub(crate) fn draw_on(&mut self, units: Units) {
        self.units = Some(units);
    }

    /// The offload of this name, which is loaded if it isn't yet.
    pub fn find(&mut self, name: &str, device: &Device) -> Result<Option<OffloadId>> {
        if let Some(&offload) = self.numbers.get(name) {
            return Ok(Some(offload));
        }
        let Some(units) = &self.units else {
            return Ok(None);
        };
        let number = units.offloads().find(|it| it.1 == name).map(|it| it.0);
        let program = units.unpack(number)?;
        self.add(program, device)?;
        Ok(self.numbers.get(name).copied())
    }

    /// The numbers of the arguments that an offload may write.
    pub fn written(&self, offload: OffloadId) -> BTreeSet<u32> {
        let variants = |number: usize| self.kernels[number].variants().collect();
        self.plan(offload).written(variants)
    }

    /// Of all offloads, loaded or not.
    pub fn names(&self) -> Vec<&str> {
        match &self.units {
            Some(units) => units.offloads().map(|(_, name)| name).collect(),
            None => self.offloads.iter().map(|(name, _)| &**name).collect(),
        }
    }
}
