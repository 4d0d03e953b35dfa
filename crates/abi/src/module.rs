//! The little that is read of a SPIR-V binary outside the compiler.

use std::fmt;

use spirv::{Op, StorageClass};

use crate::{Capability, SpirvVersion, Target};

pub const HEADER_WORDS: usize = 5;

/// The `SpecId` of a boolean that a runtime may set if the driver's division and square root are
/// correctly rounded. The kernel then leaves out its own correction. It is far from the numbers
/// that a shader's author would pick.
pub const EXACT_DIVISION_ID: u32 = 0x6770_0000;

/// Each instruction's words, up to the first that is cut short.
pub fn instructions(module: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = Some(*rest.first()? as usize >> 16).filter(|&length| length > 0)?;
        rest.split_off(..length)
    })
}

pub fn opcode(instruction: &[u32]) -> Option<Op> {
    Op::from_u32(instruction[0] & 0xffff)
}

/// Whether it is a header and whole instructions.
pub fn is_well_framed(module: &[u32]) -> bool {
    module.first() == Some(&spirv::MAGIC_NUMBER)
        && HEADER_WORDS + instructions(module).map(<[u32]>::len).sum::<usize>() == module.len()
}

pub fn has_workgroup_memory(module: &[u32]) -> bool {
    const WORKGROUP: u32 = StorageClass::Workgroup as u32;
    instructions(module).any(|it| {
        matches!(
            (opcode(it), it),
            (Some(Op::Variable), [_, _, _, WORKGROUP, ..])
        )
    })
}

/// Something that a module declares, and that a device must have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requirement {
    Version(SpirvVersion),
    Capability(Capability),
    UnknownCapability(u32),
    Extension(String),
}

/// The version, and then the declarations with which every module starts.
pub fn requirements(module: &[u32]) -> impl Iterator<Item = Requirement> {
    let version = module
        .get(1)
        .map(|word| word.to_le_bytes())
        .map(|[_, minor, major, _]| SpirvVersion::new(major, minor));
    let declared = |instruction: &[u32]| match (opcode(instruction)?, &instruction[1..]) {
        (Op::Capability, &[number]) => Some(Capability::from_u32(number).map_or(
            Requirement::UnknownCapability(number),
            Requirement::Capability,
        )),
        (Op::Extension, words) => {
            let bytes = words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .take_while(|&byte| byte != 0);
            Some(Requirement::Extension(bytes.map(char::from).collect()))
        }
        _ => None,
    };
    version
        .map(Requirement::Version)
        .into_iter()
        .chain(instructions(module).map_while(declared))
}

impl Requirement {
    pub fn is_met_by(&self, target: &Target) -> bool {
        match self {
            Self::Version(version) => *version <= target.env.version,
            Self::Capability(capability) => target.has(*capability),
            Self::UnknownCapability(_) => false,
            Self::Extension(name) => target.env.extensions.contains(name),
        }
    }

    pub fn is_of_subgroups(&self) -> bool {
        let Self::Capability(capability) = *self else {
            return false;
        };
        capability == Capability::CooperativeMatrixKHR
            || crate::with_implied(capability).any(|it| it == Capability::GroupNonUniform)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(SpirvVersion { major, minor }) => write!(f, "SPIR-V {major}.{minor}"),
            Self::Capability(capability) => write!(f, "the capability {capability:?}"),
            Self::UnknownCapability(number) => write!(f, "the capability numbered {number}"),
            Self::Extension(name) => write!(f, "the extension {}", name.escape_debug()),
        }
    }
}
