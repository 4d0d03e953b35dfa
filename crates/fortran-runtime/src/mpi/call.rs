//! One call of an MPI routine that has a buffer on the device. Arguments are named by their
//! positions, from 0.

use std::ffi::CStr;

use super::datatypes::Datatype;
use super::library::{Arguments, PROC_NULL, integer, is_in_place, symbol};
use super::staging::{Block, Stage};
use crate::address::is_on_device;
use crate::failure::Result;
use crate::process::routine;

/// The arguments that say how a buffer is divided into blocks.
#[derive(Clone, Copy)]
pub enum Shape {
    /// One block: a count and a datatype.
    One(usize, usize),
    /// A block for each rank, all alike: a count and a datatype.
    Even(usize, usize),
    /// A block for each rank, end to end: counts and a datatype.
    Packed(usize, usize),
    /// A block for each rank: counts, displacements in elements, and a datatype.
    Varied(usize, usize, usize),
    /// A block for each rank: counts, displacements in bytes, and datatypes.
    Typed(usize, usize, usize),
}

pub struct Call {
    name: &'static CStr,
    pub arguments: Arguments,
    /// The position of each buffer that is on the device, with the blocks that are read and those
    /// that are written.
    buffers: Vec<(usize, [Vec<Block>; 2])>,
    /// The position of the status, if the call receives a message. One that doesn't block has its
    /// request there.
    pub status: Option<usize>,
    /// This process's rank in the communicator of a collective, and how many there are.
    pub rank: usize,
    ranks: usize,
}

impl Call {
    pub fn new(name: &'static CStr, arguments: Arguments) -> Self {
        Self {
            name,
            arguments,
            buffers: Vec::new(),
            status: None,
            rank: 0,
            ranks: 0,
        }
    }

    pub fn integer(&self, position: usize) -> i32 {
        integer(self.arguments[position], 0)
    }

    pub fn is_in_place(&self, buffer: usize) -> bool {
        is_in_place(self.arguments[buffer])
    }

    /// Whether the source or destination at this position is a process.
    pub fn has_peer(&self, position: usize) -> bool {
        self.integer(position) != PROC_NULL
    }

    pub fn is_root(&self, position: usize) -> bool {
        self.integer(position) == self.rank as i32
    }

    /// The call is a collective of the communicator at this position.
    pub fn among(&mut self, position: usize) -> Result {
        let communicator = self.integer(position);
        if symbol!("mpi_comm_test_inter_").query(communicator)? != 0 {
            return Err("a collective of an intercommunicator can't take device addresses".into());
        }
        self.rank = symbol!("mpi_comm_rank_").query(communicator)? as usize;
        self.ranks = symbol!("mpi_comm_size_").query(communicator)? as usize;
        Ok(())
    }

    fn blocks(&self, shape: Shape) -> Result<Vec<Block>> {
        let item = |position: usize, rank| integer(self.arguments[position], rank);
        let count = if let Shape::One(..) = shape {
            1
        } else {
            self.ranks
        };
        let mut blocks = Vec::new();
        let mut end = 0;
        for rank in 0..count {
            let (count, handle) = match shape {
                Shape::One(count, ty) | Shape::Even(count, ty) => (item(count, 0), item(ty, 0)),
                Shape::Packed(counts, ty) | Shape::Varied(counts, _, ty) => {
                    (item(counts, rank), item(ty, 0))
                }
                Shape::Typed(counts, _, types) => (item(counts, rank), item(types, rank)),
            };
            let datatype = Datatype::of(handle)?;
            let offset = match shape {
                Shape::Varied(_, places, _) => i64::from(item(places, rank)) * datatype.extent,
                Shape::Typed(_, places, _) => item(places, rank).into(),
                _ => end,
            };
            end = offset + i64::from(count) * datatype.extent;
            blocks.push(Block {
                offset,
                count: count.max(0) as u64,
                datatype,
            });
        }
        Ok(blocks)
    }

    pub fn reads(&mut self, buffer: usize, shape: Shape) -> Result {
        self.uses(buffer, shape, |blocks| [blocks, Vec::new()])
    }

    pub fn writes(&mut self, buffer: usize, shape: Shape) -> Result {
        self.uses(buffer, shape, |blocks| [Vec::new(), blocks])
    }

    pub fn updates(&mut self, buffer: usize, shape: Shape) -> Result {
        self.uses(buffer, shape, |blocks| [blocks.clone(), blocks])
    }

    /// `divide` says which of the buffer's blocks are read, and which are written.
    pub fn uses(
        &mut self,
        buffer: usize,
        shape: Shape,
        divide: impl FnOnce(Vec<Block>) -> [Vec<Block>; 2],
    ) -> Result {
        if is_on_device(self.arguments[buffer]) {
            self.buffers.push((buffer, divide(self.blocks(shape)?)));
        }
        Ok(())
    }

    /// Gives each buffer that the routine uses a stage, whose address takes its place.
    pub fn stage(&mut self) -> Vec<Stage> {
        routine(self.name, |runtime| {
            let mut stages = Vec::new();
            for (position, blocks) in self.buffers.drain(..) {
                let buffer = &mut self.arguments[position];
                let mut stage = Stage::new(&mut runtime.devices, *buffer, blocks)?;
                stage.may_be_short = self.status.is_some();
                *buffer = stage.address();
                stages.push(stage);
            }
            Ok(stages)
        })
    }
}
