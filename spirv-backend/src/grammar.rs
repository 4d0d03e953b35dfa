//! rspirv's grammar, indexed once because its own look-up is a linear scan.

use std::sync::LazyLock;

use gangplank_frontend::OpKind;
use rspirv::grammar::{INSTRUCTION_TABLE, Instruction};
use rustc_hash::FxHashMap;

pub const GLSL_INSTRUCTIONS: &str = "GLSL.std.450";

pub fn class(opcode: spirv::Op) -> &'static Instruction<'static> {
    static CLASSES: LazyLock<FxHashMap<spirv::Op, &Instruction>> = LazyLock::new(|| {
        INSTRUCTION_TABLE
            .iter()
            .map(|class| (class.opcode, class))
            .collect()
    });
    CLASSES[&opcode]
}

/// The names of an op's attributes, in the order in which its instruction has them.
pub fn attr_names(kind: OpKind) -> impl Iterator<Item = &'static str> {
    kind.signature().attrs.iter().map(|field| field.name)
}
