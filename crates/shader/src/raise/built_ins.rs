//! The ids and sizes that a thread can ask for.
//!
//! A shader that uses subgroups is launched with all the threads of a block in one row, since naga
//! and some drivers get subgroups wrong in any other block.

use gangplank_frontend::dialects::{arith, gpu};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::{Builder, NewOp, OpKind, Type, Value};
use spirv::BuiltIn;

use super::Raiser;
use super::numbers::word;
use super::subgroups::{self, lanes_below};
use crate::binary::Result;

pub fn is_of_subgroups(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    !matches!(
        built_in,
        NumWorkgroups
            | WorkgroupSize
            | WorkgroupId
            | LocalInvocationId
            | GlobalInvocationId
            | LocalInvocationIndex
    )
}

impl Raiser<'_> {
    pub(super) fn read_built_in(&mut self, built_in: BuiltIn) -> Result<Vec<Value>> {
        use BuiltIn::*;
        let b = &mut self.b;
        Ok(match built_in {
            NumWorkgroups => along_axes(b, gpu::GRID_DIM).into(),
            WorkgroupId => along_axes(b, gpu::BLOCK_ID).into(),
            WorkgroupSize => self.block.map(|size| word(b, size)).into(),
            LocalInvocationId => self.thread_ids().into(),
            LocalInvocationIndex => vec![self.thread_number()],
            GlobalInvocationId => {
                let blocks = along_axes(b, gpu::BLOCK_ID);
                let threads = self.thread_ids();
                let global = |axis: usize| {
                    let size = self.block[axis].into();
                    let first = self.b.binary_int(arith::MULI, blocks[axis], size);
                    self.b.add(first, threads[axis])
                };
                (0..3).map(global).collect()
            }
            SubgroupSize => vec![subgroups::id(b, gpu::SUBGROUP_SIZE)],
            NumSubgroups => vec![subgroups::id(b, gpu::NUM_SUBGROUPS)],
            SubgroupId => vec![subgroups::id(b, gpu::SUBGROUP_ID)],
            SubgroupLocalInvocationId => vec![subgroups::id(b, gpu::LANE_ID)],
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                lane_mask(b, built_in)
            }
            _ => return Err(format!("the built-in {built_in:?} is not supported")),
        })
    }

    fn thread_ids(&mut self) -> [Value; 3] {
        let b = &mut self.b;
        let ids = along_axes(b, gpu::THREAD_ID);
        if !self.uses.has_subgroups || matches!(self.block, [_, 1, 1]) {
            return ids;
        }
        let mut rest = ids[0];
        self.block.map(|size| {
            let id = b.binary_int(arith::REMUI, rest, size.into());
            rest = b.binary_int(arith::DIVUI, rest, size.into());
            id
        })
    }

    /// The thread's number in its block, with `x` running fastest.
    pub(super) fn thread_number(&mut self) -> Value {
        let b = &mut self.b;
        let ids = along_axes(b, gpu::THREAD_ID);
        if self.uses.has_subgroups {
            return ids[0];
        }
        let mut number = word(b, 0);
        for (id, size) in ids.into_iter().zip(self.block).rev() {
            if size > 1 {
                let before = b.binary_int(arith::MULI, number, size.into());
                number = b.add(before, id);
            }
        }
        number
    }
}

fn along_axes(b: &mut Builder, kind: OpKind) -> [Value; 3] {
    [Axis::X, Axis::Y, Axis::Z].map(|axis| {
        let id = b.value(NewOp::new(kind).attr("dimension", axis).result(Type::INDEX));
        b.cast(arith::INDEX_CASTUI, id, Type::I32)
    })
}

/// Each mask is a run of lanes.
fn lane_mask(b: &mut Builder, built_in: BuiltIn) -> Vec<Value> {
    let zero = word(b, 0);
    let lane = subgroups::id(b, gpu::LANE_ID);
    let next = b.binary_int(arith::ADDI, lane, 1);
    let size = subgroups::id(b, gpu::SUBGROUP_SIZE);
    let run = match built_in {
        BuiltIn::SubgroupLtMask => [zero, lane],
        BuiltIn::SubgroupLeMask => [zero, next],
        BuiltIn::SubgroupGeMask => [lane, size],
        BuiltIn::SubgroupGtMask => [next, size],
        _ => [lane, next],
    };
    let [start, end] = run.map(|limit| lanes_below(b, limit));
    let words = start.into_iter().zip(end);
    words.map(|(start, end)| b.xor(start, end)).collect()
}
