//! Launches kept with their data, to be made again with other code.

use gangplank_abi::{ArgumentType, Offload, ScalarType};

use super::{Argument, Executable, OffloadId, View};
use crate::error::{Error, Result};
use crate::memory::{BufferId, Memory, Place};

/// One launch of an offload, and all that its buffers held before it.
pub struct Recording {
    offload: String,
    /// How many elements its arguments show.
    elements: u64,
    arguments: Vec<Recorded>,
    buffers: Vec<Contents>,
    results: Vec<ScalarType>,
}

enum Recorded {
    Scalar(u64),
    /// `buffer` counts in [`Recording::buffers`], so arguments that aliased still do.
    View {
        buffer: usize,
        offset: i64,
        sizes: Vec<i64>,
        strides: Vec<i64>,
    },
}

struct Contents {
    numbers: Numbers,
    is_section: bool,
}

/// A buffer or a result.
#[derive(Clone)]
pub struct Numbers {
    pub ty: ScalarType,
    pub bytes: Vec<u8>,
}

impl Executable {
    /// From now on, keeps the largest launch of each offload. That waits for the device, and copies
    /// the buffers.
    pub fn record_launches(&mut self) {
        self.recordings = Some(self.offloads.iter().map(|_| None).collect());
    }

    /// Ends [`Executable::record_launches`].
    pub fn take_recordings(&mut self) -> Vec<Recording> {
        self.recordings
            .take()
            .into_iter()
            .flatten()
            .flatten()
            .collect()
    }

    /// `arguments` have been checked.
    pub(super) fn record(
        &mut self,
        id: OffloadId,
        arguments: &[Argument],
        memory: &mut Memory,
    ) -> Result<()> {
        let Some(recordings) = &mut self.recordings else {
            return Ok(());
        };
        let shown = |argument: &Argument| match argument {
            Argument::Buffer(view) => view
                .sizes
                .iter()
                .fold(1u64, |count, &size| count.saturating_mul(size as u64)),
            Argument::Scalar(_) => 0,
        };
        let elements = arguments.iter().map(shown).fold(0, u64::saturating_add);
        if recordings[id.0]
            .as_ref()
            .is_none_or(|earlier| earlier.elements < elements)
        {
            recordings[id.0] = Some(Recording::new(
                &self.offloads[id.0].1,
                arguments,
                elements,
                memory,
            )?);
        }
        Ok(())
    }
}

impl Recording {
    fn new(
        offload: &Offload,
        given: &[Argument],
        elements: u64,
        memory: &mut Memory,
    ) -> Result<Self> {
        let mut ids = Vec::new();
        let mut buffers = Vec::new();
        let mut arguments = Vec::new();
        for (argument, ty) in given.iter().zip(&offload.arguments) {
            arguments.push(match (*argument, ty) {
                (
                    Argument::Buffer(View {
                        buffer: id,
                        offset,
                        sizes,
                        strides,
                        ..
                    }),
                    ArgumentType::Buffer(ty),
                ) => {
                    let buffer = ids
                        .iter()
                        .position(|&known| known == id)
                        .unwrap_or(ids.len());
                    if buffer == ids.len() {
                        let numbers = Numbers {
                            ty: ty.element,
                            bytes: read(memory, id)?,
                        };
                        ids.push(id);
                        buffers.push(Contents {
                            numbers,
                            is_section: memory.present(id).is_some(),
                        });
                    }
                    Recorded::View {
                        buffer,
                        offset,
                        sizes: sizes.into(),
                        strides: strides.into(),
                    }
                }
                (Argument::Scalar(bits), _) => Recorded::Scalar(bits),
                (Argument::Buffer(_), _) => {
                    unreachable!("arguments were checked against their types")
                }
            });
        }
        let results = offload
            .results
            .iter()
            .map(|&scratch| offload.scratch[scratch as usize].element)
            .collect();
        Ok(Self {
            offload: offload.name.clone(),
            elements,
            arguments,
            buffers,
            results,
        })
    }

    pub fn offload(&self) -> &str {
        &self.offload
    }

    /// Launches the offload of the same name on fresh copies of the buffers, and waits for it. If
    /// `keeps_outcome`, gives its results and then those buffers.
    pub fn replay(
        &self,
        executable: &mut Executable,
        memory: &mut Memory,
        keeps_outcome: bool,
    ) -> Result<Vec<Numbers>> {
        let mut ids = Vec::new();
        let outcome = self
            .launch(executable, memory, &mut ids)
            .and_then(|mut outcome| {
                if !keeps_outcome {
                    return Ok(Vec::new());
                }
                for (&id, contents) in ids.iter().zip(&self.buffers) {
                    let bytes = read(memory, id)?;
                    let ty = contents.numbers.ty;
                    outcome.push(Numbers { ty, bytes });
                }
                Ok(outcome)
            });
        memory.take_printed();
        ids.into_iter()
            .rev()
            .try_for_each(|id| memory.free(id))
            .and(outcome)
    }

    fn launch(
        &self,
        executable: &mut Executable,
        memory: &mut Memory,
        ids: &mut Vec<BufferId>,
    ) -> Result<Vec<Numbers>> {
        let missing = || Error::Argument(format!("the program has no offload `{}`", self.offload));
        let offload = executable.offload(&self.offload).ok_or_else(missing)?;
        for Contents {
            numbers: Numbers { bytes, .. },
            is_section,
        } in &self.buffers
        {
            let size = bytes.len() as u64;
            let id = if *is_section {
                memory.allocate_section(size)
            } else {
                memory.allocate(size, Place::Host)
            }?;
            ids.push(id);
            memory.write(id, 0, bytes)?;
        }
        let arguments = self.arguments.iter().map(|argument| match argument {
            Recorded::Scalar(bits) => Argument::Scalar(*bits),
            Recorded::View {
                buffer,
                offset,
                sizes,
                strides,
            } => Argument::Buffer(View {
                buffer: ids[*buffer],
                offset: *offset,
                sizes,
                strides,
                origins: &[],
            }),
        });
        let launched = executable.launch(memory, offload, arguments);
        let results = memory.wait().and(launched)?;
        let numbers = |(bits, &ty): (u64, &ScalarType)| Numbers {
            ty,
            bytes: bits.to_le_bytes()[..ty.bytes() as usize].into(),
        };
        Ok(results
            .into_iter()
            .zip(&self.results)
            .map(numbers)
            .collect())
    }
}

fn read(memory: &mut Memory, id: BufferId) -> Result<Vec<u8>> {
    Ok(memory.read(id, 0, memory.size(id)?)?.to_vec())
}
