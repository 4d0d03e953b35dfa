//! The bytes past the end of memory that host and device share.
//!
//! To go past the end of a memref is undefined, but CUDA rounds such an allocation up, so a program that does can pass
//! for right: LLVM's own `alloc-host-shared.mlir` keeps its value at index 1 of a `memref<1xi32>`. On a device we run it
//! as CUDA does, with a warning. The CPU reference is there to find such mistakes: it has no slack, and stops at the line.

use std::ops::Range;

use gangplank_frontend::{Diagnostic, Loc};
use gangplank_runtime::internal::{BufferId, Memory, Place};
use rustc_hash::FxHashMap;

use crate::MemRef;
use crate::context::Outcome;

/// What the device's copy of a buffer is rounded up to anyway.
const GRANULE: u64 = 16;

#[derive(Default)]
pub struct Slack {
    /// Of each buffer that has any, with the place where it was allocated.
    spare: FxHashMap<BufferId, (Range<u64>, Loc)>,
    overrun: Vec<Loc>,
}

impl Slack {
    /// Rounds up a memref that was just allocated.
    pub fn add_to(&mut self, memref: &mut MemRef, loc: Loc, memory: &mut Memory) -> Outcome {
        let size = memory.size(memref.buffer)?;
        if memory.device().is_some() && size % GRANULE != 0 {
            memory.free(memref.buffer)?;
            memref.buffer = memory.allocate(size.next_multiple_of(GRANULE), Place::Host)?;
            self.spare.insert(memref.buffer, (size..size.next_multiple_of(GRANULE), loc));
        }
        Ok(())
    }

    pub fn forget(&mut self, buffer: BufferId) {
        self.spare.remove(&buffer);
    }

    /// Whether an access that is out of bounds may go ahead at this byte.
    pub fn admits(&mut self, buffer: BufferId, at: u64) -> bool {
        let Some(&(_, loc)) = self.spare.get(&buffer).filter(|(spare, _)| spare.contains(&at)) else { return false };
        if !self.overrun.contains(&loc) {
            self.overrun.push(loc);
        }
        true
    }

    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.overrun.iter().map(|&loc| {
            Diagnostic::new(loc, "the host accesses this memory past its end, in the bytes to which it was rounded up")
                .with_help("`--device cpu` finds the access")
        })
    }
}
