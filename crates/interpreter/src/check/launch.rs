//! What the host's code hands over about a launch, so that it can be judged.

use gangplank_frontend::Loc;
use gangplank_runtime::raw::host::Outcome;
use gangplank_runtime::raw::{BufferId, Memory};

use super::Finding;
use crate::{MemRef, Value};

/// The bytes of each buffer of a launch, and then of each result.
pub type Contents = Vec<Vec<u8>>;

/// A running program holds its judge, which runs programs itself. With this trait between them,
/// only the judge needs to know how.
pub trait Judge: Send {
    /// Judges the launch of the offload `name` that was just made, and that gave `results`.
    fn judge(
        &mut self,
        name: &str,
        loc: Loc,
        inputs: &Inputs,
        results: &[u64],
        memory: &mut Memory,
    ) -> Outcome;

    fn take_findings(&mut self) -> Vec<Finding>;
}

/// What a launch was given.
pub struct Inputs {
    pub arguments: Vec<Value>,
    pub buffers: Vec<BufferId>,
    /// In step with `buffers`.
    pub contents: Contents,
}

impl Inputs {
    /// Also has each buffer uploaded whole, so that bytes which nothing has written are the same on
    /// both sides.
    pub fn take(arguments: Vec<Value>, memory: &mut Memory) -> Outcome<Self> {
        let mut buffers = Vec::new();
        let mut contents = Vec::new();
        for argument in &arguments {
            if let Value::MemRef(MemRef { buffer, .. }) = *argument
                && !buffers.contains(&buffer)
            {
                contents.push(memory.modify(buffer, 0, memory.size(buffer)?)?.to_vec());
                buffers.push(buffer);
            }
        }
        Ok(Self {
            arguments,
            buffers,
            contents,
        })
    }

    pub fn part_of(&self, memref: &MemRef) -> usize {
        self.buffers
            .iter()
            .position(|&buffer| buffer == memref.buffer)
            .expect("every argument's buffer was taken")
    }
}
