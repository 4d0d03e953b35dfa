//! The `spirv` dialect, for all that compute shaders use.

mod build;
mod enums;
pub mod interface;
mod rules;
mod table;
mod types;

pub use self::enums::*;
pub use self::table::*;
pub use self::types::{Decorations, Member, SpirvType};
use crate::{Attr, Ir, Op, OpKind, Type};

/// On float arithmetic: the decoration that forbids fusing and reordering.
pub const NO_CONTRACTION: &str = "no_contraction";

/// The instruction of an op of this dialect.
pub fn instruction(kind: OpKind) -> Option<Instruction> {
    INSTRUCTIONS
        .get(kind.row())
        .filter(|row| row.0 == kind)
        .map(|row| row.1)
}

/// Literal operands, as the dialect stores them.
pub fn literals(values: &[u32]) -> Attr {
    Attr::Array(
        values
            .iter()
            .map(|&value| Attr::Scalar(value.into(), Type::I32))
            .collect(),
    )
}

/// The `workgroup_size` in a function's `spirv.entry_point_abi`.
pub fn declared_block_size(ir: &Ir, function: Op) -> Option<&[i64]> {
    ir.attr(function, "spirv.entry_point_abi")?
        .field("workgroup_size")?
        .as_dense_array()
}

/// The most parts that one instruction has room for.
pub const MAX_CONSTANT_PARTS: usize = 65_532;

/// The value and type of each part of a composite constant. `None` if `value` does not fit `ty`.
pub fn constant_parts(value: &Attr, ty: Type) -> Option<Vec<(Attr, Type)>> {
    let count = ty
        .component_count()
        .filter(|count| (1..=MAX_CONSTANT_PARTS).contains(count))?;
    let part = |index: usize| {
        let part_type = ty.component(Some(index as u64))?;
        let part = match value {
            Attr::Array(items) if items.len() == count => items[index].clone(),
            Attr::Dense(shaped, bits) if bits.len() == 1 || bits.len() % count == 0 => {
                let each = bits.len().div_ceil(count);
                match *bits.get(index * each % bits.len().max(1)..)?.get(..each)? {
                    [only] if part_type == shaped.element() => Attr::Scalar(only, part_type),
                    ref run if part_type.as_vector().is_some() => {
                        Attr::Dense(part_type, run.into())
                    }
                    ref run => Attr::Dense(*shaped, run.into()),
                }
            }
            _ => return None,
        };
        Some((part, part_type))
    };
    (0..count).map(part).collect()
}

/// The type of the part that an op's literal `indices` lead to.
pub fn component_at(composite: Type, indices: &Attr) -> Option<Type> {
    indices
        .as_array()
        .filter(|indices| !indices.is_empty())?
        .iter()
        .try_fold(composite, |ty, index| {
            let index = u64::try_from(index.as_int()?).ok()?;
            let count = ty.component_count()? as u64;
            if index < count {
                ty.component(Some(index))
            } else {
                None
            }
        })
}

/// The `spirv.EntryPoint` of `module` for the function called `name`.
pub fn entry_point(ir: &Ir, module: Op, name: &str) -> Option<Op> {
    let names_it = |op| {
        ir.attr(op, "fn")
            .and_then(Attr::as_symbol)
            .is_some_and(|path| &*path[0] == name)
    };
    ir.children(module)
        .find(|&op| ir.kind(op) == ENTRYPOINT && names_it(op))
}
