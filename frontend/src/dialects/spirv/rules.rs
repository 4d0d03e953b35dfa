//! The rules of the `spirv` dialect that its rows can't state. Those of Vulkan are left to
//! `spirv-val`.

use ::spirv::{GroupOperation, MemoryAccess, StorageClass};

use crate::dialects::Dialect;
use crate::dialects::spirv::{self, SpirvType};
use crate::verify::Check;
use crate::{Attr, Block, OpKind, Result, Traits, Type};

impl Check<'_> {
    fn agree(&self, what: &str, found: Type, wanted: Option<Type>) -> Result<()> {
        match wanted {
            Some(wanted) if wanted == found => Ok(()),
            Some(wanted) => Err(self.error(format_args!(
                "has {what} of type '{found}' where '{wanted}' is needed"
            ))),
            None => Err(self.error(format_args!("can't have {what} of type '{found}'"))),
        }
    }
}

pub(super) fn check(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    let mut types = ir
        .operands(op)
        .iter()
        .copied()
        .chain(ir.results(op))
        .map(|value| ir.ty(value));
    if let Some(ty) = types.find(|ty| !ty.is_spirv_value()) {
        return Err(c.error(format_args!("uses the type '{ty}', which SPIR-V lacks")));
    }
    let operand = |number| ir.ty(ir.operand(op, number));
    let result = || ir.ty(ir.result(op));
    let attr = |name| ir.attr(op, name).expect("the row requires it");
    match ir.kind(op) {
        spirv::MODULE => c.require(
            ir.children(op)
                .all(|it| ir.kind(it).dialect() == Dialect::Spirv),
            "can only hold spirv ops",
        ),
        spirv::FUNC => c.require(
            ir.function_type(op).results.len() < 2,
            "can't have more than one result",
        ),
        spirv::RETURN | spirv::RETURNVALUE => returns(c),
        spirv::MLIR_SELECTION | spirv::MLIR_LOOP => construct(c),
        spirv::CONSTANT => c.require(
            is_constant_of(attr("value"), result()),
            "has a value that does not fit its type",
        ),
        spirv::VARIABLE => variable(c),
        spirv::ACCESSCHAIN => access_chain(c),
        spirv::LOAD | spirv::STORE => {
            let aligned = ir
                .get(op, "memory_access")
                .is_some_and(|it: MemoryAccess| it.contains(MemoryAccess::ALIGNED));
            c.require(
                aligned == ir.attr(op, "alignment").is_some(),
                "needs an alignment exactly when it is `Aligned`",
            )
        }
        spirv::COMPOSITEEXTRACT => c.agree(
            "a result",
            result(),
            spirv::component_at(operand(0), attr("indices")),
        ),
        spirv::COMPOSITEINSERT => c.agree(
            "an object",
            operand(0),
            spirv::component_at(operand(1), attr("indices")),
        ),
        spirv::COMPOSITECONSTRUCT if let Some(matrix) = result().as_cooperative_matrix() => c
            .require(
                ir.types(ir.operands(op)) == [matrix.element],
                "needs the one value of all of the matrix's elements",
            ),
        spirv::COMPOSITECONSTRUCT => constituents(c),
        spirv::FCONVERT if operand(0).as_spirv().is_some() || result().as_spirv().is_some() => {
            let sizes = |ty: Type| ty.as_cooperative_matrix().map(|it| (it.rows, it.columns));
            c.require(
                sizes(operand(0)) == sizes(result()) && operand(0) != result(),
                "must change only the element of a matrix",
            )
        }
        spirv::IADDCARRY | spirv::ISUBBORROW | spirv::SMULEXTENDED | spirv::UMULEXTENDED => c
            .agree(
                "a result",
                result(),
                Some(SpirvType::tuple(&[operand(0); 2])),
            ),
        spirv::BITCAST => c.require(
            operand(0).spirv_bytes() == result().spirv_bytes(),
            "must keep the number of bits",
        ),
        spirv::SCONVERT | spirv::UCONVERT | spirv::FCONVERT
            if operand(0).element().bits() == result().element().bits() =>
        {
            Err(c.error("must change the width"))
        }
        spirv::SCONVERT
        | spirv::UCONVERT
        | spirv::FCONVERT
        | spirv::CONVERTSTOF
        | spirv::CONVERTUTOF
        | spirv::CONVERTFTOS
        | spirv::CONVERTFTOU => c.require(
            operand(0).spirv_lanes() == result().spirv_lanes(),
            "must keep the number of lanes",
        ),
        spirv::SELECT => c.require(
            [1, result().spirv_lanes()].contains(&operand(0).spirv_lanes()),
            "needs a condition for each lane",
        ),
        spirv::SWITCH => {
            let cases = ir
                .attr(op, "literals")
                .and_then(Attr::ty)
                .map_or(0, Type::spirv_lanes);
            c.require(
                cases as usize + 1 == ir.successors(op).len(),
                "needs one literal for each case",
            )
        }
        _ if ir.get(op, "group_operation") == Some(GroupOperation::ClusteredReduce) => c.require(
            ir.operands(op)
                .get(1)
                .is_some_and(|&size| ir.constant(size).is_some()),
            "needs a constant cluster size",
        ),
        _ if ir.attr(op, "memory_scope").is_some() && !ir.operands(op).is_empty() => atomic(c),
        _ => references(c),
    }
}

fn references(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    let attr = |name| ir.attr(op, name).expect("the row requires it");
    let list = |name| attr(name).as_array().unwrap_or_default().iter();
    let type_of = |symbol| {
        ir.get(symbol, "type")
            .or_else(|| ir.attr(symbol, "default_value")?.ty())
    };
    const CONSTANTS: [OpKind; 2] = [spirv::SPECCONSTANT, spirv::SPECCONSTANTCOMPOSITE];
    match ir.kind(op) {
        spirv::MLIR_ADDRESSOF => c.agree(
            "a result",
            ir.ty(ir.result(op)),
            type_of(c.symbol(attr("variable"), &[spirv::GLOBALVARIABLE])?),
        ),
        spirv::MLIR_REFERENCEOF => c.agree(
            "a result",
            ir.ty(ir.result(op)),
            type_of(c.symbol(attr("spec_const"), &CONSTANTS)?),
        ),
        spirv::SPECCONSTANTCOMPOSITE => {
            let ty = type_of(op).expect("the row requires it");
            c.require(
                ty.component_count() == Some(list("constituents").len()),
                "needs one constituent for each part",
            )?;
            list("constituents").zip(0..).try_for_each(|(part, index)| {
                c.agree(
                    "a constituent",
                    type_of(c.symbol(part, &CONSTANTS)?).unwrap_or(Type::NONE),
                    ty.component(Some(index)),
                )
            })
        }
        spirv::GLOBALVARIABLE => {
            let class = type_of(op)
                .and_then(Type::as_pointer)
                .map(|(_, class)| class);
            c.require(
                class.is_some_and(|class| class != StorageClass::Function),
                "must be a pointer, and not into a function",
            )?;
            let kinds = [CONSTANTS[0], CONSTANTS[1], spirv::GLOBALVARIABLE];
            ir.attr(op, "initializer").map_or(Ok(()), |initializer| {
                c.symbol(initializer, &kinds).map(drop)
            })
        }
        spirv::ENTRYPOINT => {
            c.symbol(attr("fn"), &[spirv::FUNC])?;
            list("interface")
                .try_for_each(|variable| c.symbol(variable, &[spirv::GLOBALVARIABLE]).map(drop))
        }
        spirv::EXECUTIONMODE => c.symbol(attr("fn"), &[spirv::FUNC]).map(drop),
        spirv::FUNCTIONCALL => {
            let callee = c.symbol(attr("callee"), &[spirv::FUNC])?;
            let ty = Type::function(ir.types(ir.operands(op)), ir.result_types(op));
            c.agree("a call", ty, ir.get(callee, "function_type"))
        }
        _ => Ok(()),
    }
}

fn returns(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    let function = ir
        .ancestors(op)
        .find(|&it| ir.has(it, Traits::FUNCTION))
        .ok_or_else(|| c.error("must be in a function"))?;
    c.require(
        ir.types(ir.operands(op)) == ir.function_type(function).results,
        "does not return what its function does",
    )
}

fn is_constant_of(value: &Attr, ty: Type) -> bool {
    match value {
        &Attr::Scalar(_, found) => found == ty,
        &Attr::Dense(found, _) if found.as_vector().is_some() => found == ty,
        Attr::Dense(found, _) => {
            let mut arrays = std::iter::successors(Some(ty), |ty| ty.component(None));
            let scalars = arrays
                .clone()
                .filter_map(Type::component_count)
                .fold(1, usize::saturating_mul);
            let written = found
                .shape()
                .unwrap_or_default()
                .iter()
                .flatten()
                .fold(1, |n: usize, &size| n.saturating_mul(size as usize));
            scalars == written
                && ty.as_spirv().is_some()
                && arrays.any(|part| part == found.element())
        }
        Attr::Array(items) => {
            let fits = |(item, index)| {
                ty.component(Some(index))
                    .is_some_and(|part| is_constant_of(item, part))
            };
            ty.component_count() == Some(items.len()) && items.iter().zip(0..).all(fits)
        }
        _ => false,
    }
}

fn variable(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    let (pointee, class) = ir
        .ty(ir.result(op))
        .as_pointer()
        .expect("the row requires it");
    let in_function = class == StorageClass::Function && ir.get(op, "storage_class") == Some(class);
    c.require(
        in_function,
        "is for the Function storage class; the others take a spirv.GlobalVariable",
    )?;
    let Some(&initializer) = ir.operands(op).first() else {
        return Ok(());
    };
    let source = ir.defining_op(initializer).map(|source| ir.kind(source));
    let is_static = matches!(
        source,
        Some(spirv::CONSTANT | spirv::MLIR_REFERENCEOF | spirv::MLIR_ADDRESSOF)
    );
    c.require(
        is_static,
        "needs a constant or a global variable as its initializer",
    )?;
    c.agree("an initializer", ir.ty(initializer), Some(pointee))
}

fn access_chain(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    let (mut ty, class) = ir
        .ty(ir.operand(op, 0))
        .as_pointer()
        .expect("the row requires it");
    for &index in &ir.operands(op)[1..] {
        let part = ty.component(ir.constant_int(index).map(|index| index as u64));
        ty = part
            .ok_or_else(|| c.error(format_args!("has an index that leads to no part of '{ty}'")))?;
    }
    c.agree(
        "a result",
        ir.ty(ir.result(op)),
        Some(SpirvType::pointer(ty, class)),
    )
}

fn constituents(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    let ty = ir.ty(ir.result(op));
    let parts = ir.types(ir.operands(op));
    if let Some(vector) = ty.as_vector() {
        let lanes: u32 = parts.iter().map(|part| part.spirv_lanes()).sum();
        let fits =
            lanes == ty.spirv_lanes() && parts.iter().all(|part| part.element() == vector.element);
        return c.require(fits, "needs scalars or vectors that add up to its result");
    }
    c.require(
        ty.component_count() == Some(parts.len()),
        "needs one constituent for each part",
    )?;
    parts
        .into_iter()
        .zip(0..)
        .try_for_each(|(part, index)| c.agree("a constituent", part, ty.component(Some(index))))
}

fn atomic(c: &Check) -> Result<()> {
    let ty = c.ty("pointer").pointee().expect("the row requires it");
    let fits = match c.kind() {
        spirv::EXT_ATOMICFADD => ty.is_float(),
        spirv::ATOMICEXCHANGE | spirv::ATOMICLOAD | spirv::ATOMICSTORE => ty.bits().is_some(),
        _ => ty.is_int_or_index(),
    };
    c.require(fits, format_args!("can't work on '{ty}'"))
}

fn construct(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    let blocks = ir.blocks(ir.region(op, 0));
    let Some((&merge, others)) = blocks.split_last() else {
        return c.require(
            ir.results(op).len() == 0,
            "can't have results without a body",
        );
    };
    let merge_of = |block: Block| {
        ir.last_op(block)
            .filter(|&last| ir.kind(last) == spirv::MLIR_MERGE)
    };
    let end = merge_of(merge).filter(|&end| ir.first_op(merge) == Some(end) && !others.is_empty());
    let end = end.ok_or_else(|| {
        c.error("needs a last block that holds only a spirv.mlir.merge, and a block before it")
    })?;
    c.require(
        others.iter().all(|&block| merge_of(block).is_none()),
        "has a spirv.mlir.merge before its last block",
    )?;
    c.require(
        ir.result_types(op) == ir.types(ir.operands(end)),
        "needs a spirv.mlir.merge with a value for each result",
    )?;
    c.require(
        ir.arguments(blocks[0]).is_empty(),
        "can't have arguments in its first block",
    )?;
    if ir.kind(op) == spirv::MLIR_SELECTION {
        return Ok(());
    }
    let &[entry, header, ref body @ .., next_round] = others else {
        return Err(c.error("needs an entry, a header, a continue and a merge block"));
    };
    let successors = |block| {
        ir.last_op(block)
            .map_or(&[][..], |last| ir.successors(last))
    };
    c.require(
        successors(entry) == [header],
        "needs an entry block that only branches to the header",
    )?;
    c.require(
        successors(next_round).contains(&header),
        "needs a continue block, second to last, that branches to the header",
    )?;
    let goes_back = |&block: &Block| successors(block).contains(&header);
    c.require(
        !body.iter().chain([&header]).any(goes_back),
        "can only branch back to its header from its continue block",
    )
}
