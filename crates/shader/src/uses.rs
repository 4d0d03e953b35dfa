//! Which variables an entry point uses and writes, whatever its constants and inputs are.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::binary::{Binary, Id};

#[derive(Default)]
pub struct Uses {
    /// The pointers and images that something is done with.
    used: FxHashSet<Id>,
    /// The pointers and images that something is written through, other than by `stored`.
    written: FxHashSet<Id>,
    /// The values that are stored to each pointer itself.
    stored: FxHashMap<Id, Vec<Id>>,
    /// What each pointer or image was made from.
    sources: FxHashMap<Id, Vec<Id>>,
    /// Whether there is an instruction of subgroups.
    pub has_subgroups: bool,
}

impl Uses {
    pub fn of(binary: &Binary, entry: Id) -> Self {
        let mut uses = Self::default();
        let mut seen = FxHashSet::from_iter([entry]);
        let mut pending = vec![entry];
        while let Some(id) = pending.pop() {
            let function = binary.functions.get(&id).into_iter();
            for it in function.flat_map(|it| it.blocks.values()).flatten() {
                if let (Op::FunctionCall, &[_, _, callee, ref arguments @ ..]) =
                    (it.opcode, it.operands)
                {
                    pending.extend(seen.insert(callee).then_some(callee));
                    let function = binary.functions.get(&callee).into_iter();
                    let parameters = function.flat_map(|it| &it.parameters);
                    for (&parameter, &argument) in parameters.zip(arguments) {
                        uses.derive(parameter, argument);
                    }
                } else {
                    uses.note(it.opcode, it.operands);
                }
            }
        }
        uses.spread_writes();
        uses
    }

    fn note(&mut self, opcode: Op, operands: &[u32]) {
        use Op::*;
        match (opcode, operands) {
            (Store, &[pointer, value, ..]) => {
                self.used.insert(pointer);
                self.stored.entry(pointer).or_default().push(value);
            }
            (CopyMemory, &[target, source, ..]) => {
                self.used.insert(source);
                self.write(target);
            }
            (AtomicStore | ImageWrite, &[target, ..]) => self.write(target),
            (ArrayLength | AtomicLoad, &[_, _, pointer, ..]) => _ = self.used.insert(pointer),
            (
                Load | AccessChain | InBoundsAccessChain | CopyObject | ImageTexelPointer,
                &[_, result, source, ..],
            ) => self.derive(result, source),
            (ExtInst, &[_, _, _, number, _, pointer]) if writes_operand(number) => {
                self.write(pointer)
            }
            (_, &[_, _, pointer, ..]) if is_atomic(opcode) => self.write(pointer),
            _ => self.has_subgroups |= is_of_subgroups(opcode),
        }
    }

    fn derive(&mut self, result: Id, source: Id) {
        self.used.insert(source);
        self.sources.entry(result).or_default().push(source);
    }

    fn write(&mut self, target: Id) {
        self.used.insert(target);
        self.written.insert(target);
    }

    /// A write through a pointer is one through all that it was made from.
    fn spread_writes(&mut self) {
        let targets = self.written.iter().chain(self.stored.keys());
        let mut pending: Vec<Id> = targets.copied().collect();
        while let Some(target) = pending.pop() {
            for &source in self.sources.get(&target).into_iter().flatten() {
                if self.written.insert(source) {
                    pending.push(source);
                }
            }
        }
    }

    pub fn is_used(&self, variable: Id) -> bool {
        self.used.contains(&variable)
    }

    pub fn is_written(&self, variable: Id) -> bool {
        self.written.contains(&variable) || self.stored.contains_key(&variable)
    }

    /// The value that `variable` is given, if that is the only write to it.
    pub fn only_value(&self, variable: Id) -> Option<Id> {
        match self.stored.get(&variable)?[..] {
            [value] if !self.written.contains(&variable) => Some(value),
            _ => None,
        }
    }
}

fn writes_operand(glsl_instruction: u32) -> bool {
    use spirv::GlslStd450Op::{Frexp, Modf};
    [Modf as u32, Frexp as u32].contains(&glsl_instruction)
}

/// Whether it is an atomic instruction with a result.
pub fn is_atomic(opcode: Op) -> bool {
    let integers = Op::AtomicLoad as u32..=Op::AtomicXor as u32;
    let floats = [Op::AtomicFAddEXT, Op::AtomicFMinEXT, Op::AtomicFMaxEXT];
    opcode != Op::AtomicStore && (integers.contains(&(opcode as u32)) || floats.contains(&opcode))
}

pub fn is_of_subgroups(opcode: Op) -> bool {
    let core = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    core.contains(&(opcode as u32)) || opcode == Op::GroupNonUniformRotateKHR
}
