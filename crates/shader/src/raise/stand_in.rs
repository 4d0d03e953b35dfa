//! A shader that *stands in* for a kernel of an MLIR program. The kernel keeps its arguments and
//! its launches, and gets the shader as its body.

use gangplank_frontend::dialects::{arith, gpu};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, Loc, Module, Op, Position, Type, Value};

use super::{Extent, Origin, Raiser};
use crate::binary::{Binary, EntryPoint, Result};
use crate::interface::Slot;

pub fn stand_in(
    module: &mut Module,
    kernel: Op,
    binary: &Binary,
    entry: &EntryPoint,
    loc: Loc,
) -> gangplank_frontend::Result<()> {
    let Module { ir, root } = module;
    let region = ir.region(kernel, 0);
    let arguments = ir.types(ir.arguments(ir.body(kernel)));
    for block in ir.take_blocks(region) {
        ir.clear_block(block);
    }
    let body = ir.add_block(region, &arguments);
    let b = Builder::new(ir, Position::End(body), loc);
    let mut raiser = Raiser::new(b, kernel, binary, entry, Origin::Binary);
    raiser.has_arguments = true;
    let raised = raiser.run(entry, &[], Extent::Whole);
    raised.map_err(|cause| raiser.diagnose(cause))?;
    let stated = raiser.block;
    let launched = raiser.launched_block();
    ir.set_attr(kernel, gpu::KNOWN_BLOCK_SIZE, Attr::i32_array(launched));

    let mut symbols = SymbolTable::default();
    for launch in ir.collect(*root, |op| ir.kind(op) == gpu::LAUNCH_FUNC) {
        if symbols.resolve(ir, launch, "kernel") == Some(kernel) {
            fit_launch(&mut Builder::before(ir, launch), launch, stated, launched);
        }
    }
    Ok(())
}

/// Checks that `launch` asks for the block that the shader has `stated`, and gives it the one in
/// which the kernel runs.
fn fit_launch(b: &mut Builder, launch: Op, stated: [u32; 3], launched: [i64; 3]) {
    let asked = gpu::LaunchFunc(launch).block(b);
    let mut agrees = b.bool(true);
    for axis in 0..3 {
        let is_equal = b.cmpi_int(IntPredicate::Eq, asked[axis], stated[axis].into());
        agrees = b.and(agrees, is_equal);
        let size = b.int_like(launched[axis], asked[axis]);
        b.set_operand_group(launch, gpu::SIZE_FIELDS[3 + axis], &[size]);
    }
    if b.constant_int(agrees).is_none_or(|agrees| agrees == 0) {
        let message = format!("the block must be the shader's LocalSize, which is {stated:?}");
        b.assert_that(agrees, &message);
    }
}

impl Raiser<'_> {
    /// The memref arguments are the bindings of set 0, in order. Gives one as a flat memref.
    pub(super) fn given_buffer(&mut self, slot: Slot) -> Result<Value> {
        let memrefs = self.given(true);
        let found = match slot {
            Slot::Binding { set: 0, binding } => memrefs.get(binding as usize),
            _ => None,
        };
        let count = memrefs.len();
        let &memref = found.ok_or_else(|| {
            format!("it must be in set 0, at a binding below {count}: one for each memref argument")
        })?;
        let element = self.b.ty(memref).element();
        if !is_plain_number(element) {
            return Err(format!(
                "its argument must hold floats or signless integers of whole bytes, not `{element}`"
            ));
        }
        Ok(self.b.as_line(memref).0)
    }

    /// The scalar arguments, as push constants of these types.
    pub(super) fn given_scalars(&mut self, types: &[Type]) -> Result<Vec<Value>> {
        let mismatch = "there must be one for each scalar argument, of the same size";
        let scalars = self.given(false);
        if scalars.len() != types.len() {
            return Err(mismatch.into());
        }
        let b = &mut self.b;
        let mut converted = Vec::new();
        for (mut scalar, &ty) in scalars.into_iter().zip(types) {
            let bits = ty.bits().expect("it is a number");
            if b.ty(scalar) == Type::INDEX {
                scalar = b.cast(arith::INDEX_CAST, scalar, Type::int(bits));
            }
            if !is_plain_number(b.ty(scalar)) || b.ty(scalar).bits() != Some(bits) {
                return Err(mismatch.into());
            }
            converted.push(b.cast(arith::BITCAST, scalar, ty));
        }
        Ok(converted)
    }

    /// The kernel's arguments that are memrefs, or else the others.
    fn given(&self, memrefs: bool) -> Vec<Value> {
        let count = self.b.function_type(self.kernel).inputs.len();
        let arguments = self.b.arguments(self.prologue)[..count].iter().copied();
        let is_wanted = |&argument: &Value| self.b.ty(argument).as_memref().is_some() == memrefs;
        arguments.filter(is_wanted).collect()
    }
}

fn is_plain_number(ty: Type) -> bool {
    let is_integer = [8, 16, 32, 64].map(Type::int).contains(&ty);
    is_integer || ty.is_float() && ty.bits() >= Some(16)
}
