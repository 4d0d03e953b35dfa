//! Fitting a SPIR-V module to one pipeline.

use gangplank_abi::module::{HEADER_WORDS, instructions, opcode};
use rustc_hash::FxHashSet;
use spirv::{Decoration, ExecutionMode, Op, StorageClass};

use crate::device::Interface;

const BINDING: u32 = Decoration::Binding as u32;

/// Whether the interface has all that the module's code takes the address of. A driver would not
/// check.
pub(super) fn suits(module: &[u32], interface: &Interface) -> bool {
    const PUSH_CONSTANT: u32 = StorageClass::PushConstant as u32;
    let bindings = interface.writable.len() + usize::from(interface.auxiliary);
    let unbound = |instruction: &[u32]| match (opcode(instruction)?, &instruction[1..]) {
        (Op::Decorate, &[variable, BINDING, number]) if number as usize >= bindings => {
            Some(variable)
        }
        (Op::Variable, &[_, variable, PUSH_CONSTANT]) if interface.immediate_words == 0 => {
            Some(variable)
        }
        _ => None,
    };
    let unbound: FxHashSet<u32> = instructions(module).filter_map(unbound).collect();
    !instructions(module).any(
        |instruction| match (opcode(instruction), &instruction[1..]) {
            (Some(Op::AccessChain | Op::InBoundsAccessChain), [_, _, base, ..]) => {
                unbound.contains(base)
            }
            _ => false,
        },
    )
}

/// The module for one block size. If `aliased`, every binding is read-write and may share memory
/// with the others.
pub(crate) fn specialize(module: &[u32], block: [u32; 3], aliased: bool) -> Vec<u32> {
    const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
    const NON_WRITABLE: u32 = Decoration::NonWritable as u32;
    const ALIASED: u32 = Decoration::Aliased as u32;

    let mut patched = module[..HEADER_WORDS].to_vec();
    for instruction in instructions(module) {
        match (opcode(instruction), &instruction[1..]) {
            (Some(Op::ExecutionMode), [_, LOCAL_SIZE, _, _, _]) => {
                patched.extend(instruction[..3].iter().chain(&block))
            }
            (Some(Op::Decorate), [_, NON_WRITABLE | ALIASED])
            | (Some(Op::MemberDecorate), [_, _, NON_WRITABLE])
                if aliased => {}
            (Some(Op::Decorate), &[variable, BINDING, _]) if aliased => {
                patched.extend(instruction);
                patched.extend([3 << 16 | Op::Decorate as u32, variable, ALIASED]);
            }
            _ => patched.extend(instruction),
        }
    }
    patched
}
