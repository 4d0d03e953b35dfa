//! The little that the runtime reads and changes in a SPIR-V module.

use gangplank_abi::{Capability, SpirvVersion, Target};
use spirv::{Decoration, ExecutionMode, Op};

const HEADER_WORDS: usize = 5;

/// Each instruction's words, up to the first that is cut short.
fn instructions(module: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = Some(*rest.first()? as usize >> 16).filter(|&length| length > 0)?;
        rest.split_off(..length)
    })
}

fn opcode(instruction: &[u32]) -> Option<Op> {
    Op::from_u32(instruction[0] & 0xffff)
}

/// Whether it is a header and whole instructions.
pub(super) fn is_well_framed(module: &[u32]) -> bool {
    module.first() == Some(&spirv::MAGIC_NUMBER)
        && HEADER_WORDS + instructions(module).map(<[u32]>::len).sum::<usize>() == module.len()
}

/// The first thing that a well-framed module declares and `target` lacks.
pub(super) fn unmet_requirement(module: &[u32], target: &Target) -> Option<String> {
    let [_, minor, major, _] = module[1].to_le_bytes();
    if SpirvVersion::new(major, minor) > target.env.version {
        return Some(format!("SPIR-V {major}.{minor}"));
    }
    instructions(module).find_map(|instruction| match (opcode(instruction)?, &instruction[1..]) {
        (Op::Capability, &[number]) => match Capability::from_u32(number) {
            Some(capability) => (!target.has(capability)).then(|| format!("the capability {capability:?}")),
            None => Some(format!("the capability numbered {number}")),
        },
        (Op::Extension, words) => {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
            let name: String = bytes.map(char::from).collect();
            (!target.env.extensions.contains(&name)).then(|| format!("the extension {name}"))
        }
        _ => None,
    })
}

/// The module for one block size. If `aliased`, every binding is read-write and may share memory with the others.
pub(super) fn specialize(module: &[u32], block: [u32; 3], aliased: bool) -> Vec<u32> {
    const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
    const NON_WRITABLE: u32 = Decoration::NonWritable as u32;
    const ALIASED: u32 = Decoration::Aliased as u32;
    const BINDING: u32 = Decoration::Binding as u32;

    let mut patched = module[..HEADER_WORDS].to_vec();
    for instruction in instructions(module) {
        match (opcode(instruction), &instruction[1..]) {
            (Some(Op::ExecutionMode), [_, LOCAL_SIZE, _, _, _]) => {
                patched.extend(instruction[..3].iter().chain(&block))
            }
            (Some(Op::Decorate), [_, NON_WRITABLE | ALIASED]) | (Some(Op::MemberDecorate), [_, _, NON_WRITABLE])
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
