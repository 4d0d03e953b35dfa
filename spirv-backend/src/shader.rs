//! The interface of a module that somebody else wrote.

use gangplank_abi::{ArgumentType, BinaryOp, Binding, Expr, Input, Target, Variant, Word};
use gangplank_frontend::dialects::spirv::{self as dialect, Member, SpirvType};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Op, Result, Type};
use spirv::{Decoration, ExecutionMode, StorageClass};

use crate::serialize::serialize_entry_point;

/// The entry point called `name`, as a variant of a kernel with these arguments.
///
/// The buffer arguments are bindings 0, 1, ... of set 0, and the scalars are the members of the
/// push constant block.
pub fn shader_variant(
    ir: &Ir,
    module: Op,
    name: &str,
    arguments: &[ArgumentType],
    target: &Target,
) -> Result<Variant> {
    let entry_point = dialect::entry_point(ir, module, name)
        .ok_or_else(|| ir.op_error(module, "lacks the entry point"))?;
    let numbers = (0..arguments.len() as u32).map(|number| (number, &arguments[number as usize]));
    let (buffers, scalars): (Vec<_>, Vec<_>) =
        numbers.partition(|(_, ty)| matches!(ty, ArgumentType::Buffer(_)));
    let mut variant = Variant {
        name: name.to_owned(),
        guard: guard(buffers.iter().map(|buffer| buffer.0), target),
        block: Some(
            block_size(ir, module, entry_point)
                .ok_or_else(|| ir.op_error(entry_point, "has no LocalSize"))?,
        ),
        bindings: buffers
            .iter()
            .map(|buffer| Binding {
                arguments: vec![buffer.0],
                writable: false,
            })
            .collect(),
        spirv: serialize_entry_point(ir, module, Some(entry_point))?,
        ..Variant::default()
    };
    for variable in used_variables(ir, entry_point) {
        let (pointee, class) = ir
            .get(variable, "type")
            .and_then(Type::as_pointer)
            .expect("it was verified");
        let (members, decorations) = match pointee.as_spirv() {
            Some(SpirvType::Struct {
                members,
                decorations,
                ..
            }) => (&members[..], &decorations[..]),
            _ => Default::default(),
        };
        let is_buffer = class == StorageClass::StorageBuffer
            || decorations.contains(&(Decoration::BufferBlock, None));
        match class {
            StorageClass::Input | StorageClass::Private | StorageClass::Workgroup => {}
            StorageClass::PushConstant => {
                let message =
                    "must have one member for each scalar argument of the kernel, of the same size";
                variant.immediates =
                    immediates(members, &scalars).ok_or_else(|| ir.op_error(variable, message))?;
            }
            _ if is_buffer => {
                let number = match ir.get::<i64>(variable, "descriptor_set") {
                    Some(0) => ir.get::<i64>(variable, "binding"),
                    _ => None,
                };
                let binding = number
                    .and_then(|number| variant.bindings.get_mut(usize::try_from(number).ok()?));
                let message = format!(
                    "must be in set 0, at a binding below {}: one for each buffer argument",
                    buffers.len()
                );
                let read_only = (Decoration::NonWritable, None);
                let is_read_only = |member: &Member| member.decorations.contains(&read_only);
                binding
                    .ok_or_else(|| ir.op_error(variable, message))?
                    .writable |= ir.attr(variable, "non_writable").is_none()
                    && !members.iter().all(is_read_only);
            }
            _ => {
                return Err(ir.op_error(
                    variable,
                    "is neither a storage buffer nor a push constant, so no argument can reach it",
                ));
            }
        }
    }
    Ok(variant)
}

/// The shader knows nothing of offsets into its bindings, nor of a grid that is split.
fn guard(buffers: impl Iterator<Item = u32>, target: &Target) -> Option<Expr> {
    let starts_binding =
        |buffer| Expr::binary(BinaryOp::Eq, Input::Offset(buffer).into(), Expr::Const(0));
    let fits = |axis| {
        let limit = Expr::Const(target.device.max_grid_size.into());
        Expr::binary(BinaryOp::Le, Input::Grid(axis).into(), limit)
    };
    buffers
        .map(starts_binding)
        .chain((0..3).map(fits))
        .reduce(|all, next| Expr::binary(BinaryOp::And, all, next))
}

fn block_size(ir: &Ir, module: Op, entry_point: Op) -> Option<[u32; 3]> {
    let gives_it = |&op: &Op| {
        ir.get(op, "execution_mode") == Some(ExecutionMode::LocalSize)
            && ir.attr(op, "fn") == ir.attr(entry_point, "fn")
    };
    let sizes = ir
        .attr(ir.children(module).find(gives_it)?, "values")?
        .as_array()?;
    let sizes: Option<Vec<u32>> = sizes
        .iter()
        .map(|size| size.as_int()?.try_into().ok())
        .collect();
    sizes?.try_into().ok()
}

/// The global variables that the entry point and the functions that it calls take the address of.
fn used_variables(ir: &Ir, entry_point: Op) -> Vec<Op> {
    let mut symbols = SymbolTable::default();
    let mut reached: Vec<Op> = symbols.resolve(ir, entry_point, "fn").into_iter().collect();
    let mut seen: rustc_hash::FxHashSet<Op> = reached.iter().copied().collect();
    let mut next = 0;
    while let Some(&symbol) = reached.get(next) {
        next += 1;
        ir.walk(symbol, &mut |op| {
            for name in ["callee", "variable"] {
                if ir.attr(op, name).and_then(Attr::as_symbol).is_some()
                    && let Some(found) = symbols.resolve(ir, op, name)
                    && seen.insert(found)
                {
                    reached.push(found);
                }
            }
        });
    }
    reached.retain(|&op| ir.kind(op) == dialect::GLOBALVARIABLE);
    reached
}

fn immediates(members: &[Member], scalars: &[(u32, &ArgumentType)]) -> Option<Vec<Word>> {
    let mut words = Vec::new();
    for (member, &(number, ty)) in members.iter().zip(scalars) {
        let (&ArgumentType::Scalar(ty), Some(bits @ (32 | 64))) = (ty, member.ty.bits()) else {
            return None;
        };
        let start = member.offset? as usize / 4;
        // One word of padding may align a 64-bit member.
        if 8 * ty.bytes() != bits || !(words.len()..=words.len() + 1).contains(&start) {
            return None;
        }
        words.resize(
            start,
            Word {
                value: Expr::Const(0),
                high: false,
            },
        );
        words.extend((0..bits / 32).map(|half| Word {
            value: Input::Argument(number).into(),
            high: half == 1,
        }));
    }
    (members.len() == scalars.len()).then_some(words)
}
