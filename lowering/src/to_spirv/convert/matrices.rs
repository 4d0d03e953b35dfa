//! Cooperative matrices, and the Vulkan memory model that a module must follow to have them.

use gangplank_frontend::dialects::spirv::{self, MatrixLayout};
use gangplank_frontend::dialects::{arith, gpu, memref};
use gangplank_frontend::enums::MmaElementwise;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result};

use ::spirv::{MemoryAccess, MemoryModel, MemorySemantics, Scope, StorageClass};

use super::Converter;
use crate::to_spirv::rewrite::{convert_in_place, unsupported};

impl Converter<'_> {
    /// Converts an op that takes or gives a matrix, other than control flow.
    pub fn matrix(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let kind = match b.kind(op) {
            kind if gpu::is_matrix_access(kind) => return self.matrix_access(b, op),
            arith::SELECT => return self.select_matrix(b, op),
            gpu::SUBGROUP_MMA_COMPUTE => spirv::KHR_COOPERATIVEMATRIXMULADD,
            gpu::SUBGROUP_MMA_CONSTANT_MATRIX => spirv::COMPOSITECONSTRUCT,
            _ => match b.get(op, "opType") {
                Some(MmaElementwise::Addf) => spirv::FADD,
                Some(MmaElementwise::Subf) => spirv::FSUB,
                Some(MmaElementwise::Mulf) => spirv::FMUL,
                Some(MmaElementwise::Negatef) => spirv::FNEGATE,
                Some(MmaElementwise::Extf) => spirv::FCONVERT,
                _ => return Err(unsupported(b, op)),
            },
        };
        convert_in_place(b, op, kind);
        if matches!(kind, spirv::FADD | spirv::FSUB | spirv::FMUL) {
            b.set_attr(op, spirv::NO_CONTRACTION, Attr::Unit);
        }
        Ok(())
    }

    /// The array may hold integers of the elements' width, which SPIR-V allows.
    fn matrix_access(&self, b: &mut Builder, op: Op) -> Result<()> {
        let pointer = self.element_pointer(b, op);
        let lead: i64 = b.get(op, "leadDimension").expect("the row requires it");
        let stride = b.spirv_word(lead as u32);
        let layout = match b.attr(op, "transpose") {
            Some(_) => MatrixLayout::ColumnMajor,
            None => MatrixLayout::RowMajor,
        };
        let new = match memref::Access(op).stored(b) {
            Some(matrix) => {
                NewOp::new(spirv::KHR_COOPERATIVEMATRIXSTORE).operands(&[pointer, matrix, stride])
            }
            None => NewOp::new(spirv::KHR_COOPERATIVEMATRIXLOAD).operands(&[pointer, stride]),
        };
        let new = new.results(&b.result_types(op));
        let new = b.insert(new.attr("matrix_layout", layout));
        let results: Vec<_> = b.results(new).collect();
        b.replace(op, &results);
        Ok(())
    }

    /// `OpSelect` takes no matrices.
    fn select_matrix(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let &[condition, then, otherwise] = b.operands(op) else {
            unreachable!("the op was verified")
        };
        let ty = b.ty(then);
        let chosen = b.if_value(condition, ty, |_| then, |_| otherwise);
        b.replace(op, &[chosen]);
        let branch = b.defining_op(chosen).expect("it was just built");
        b.position = Position::Before(branch);
        self.selection(b, branch)
    }
}

/// Restates in the Vulkan memory model what `module` says in that of GLSL.
///
/// There, an access is private to its thread unless it says otherwise, and a barrier must say that
/// it makes writes available and visible. `shares_buffers` is whether any barrier orders buffers.
pub fn adopt_vulkan_memory_model(ir: &mut Ir, module: Op, shares_buffers: bool) {
    ir.set_attr(module, "memory_model", MemoryModel::Vulkan);
    for op in ir.collect(module, |_| true) {
        ir.remove_attr(op, "coherent");
        // For one queue this is the same, and it needs no further capability.
        if ir.get(op, "memory_scope") == Some(Scope::Device) {
            ir.set_attr(op, "memory_scope", Scope::QueueFamily);
        }
        for name in ["memory_semantics", "semantics"] {
            if let Some(semantics) = ir.get(op, name) {
                ir.set_attr(op, name, with_visibility(semantics));
            }
        }
        let name = match ir.kind(op) {
            spirv::LOAD | spirv::STORE => "memory_access",
            spirv::KHR_COOPERATIVEMATRIXLOAD | spirv::KHR_COOPERATIVEMATRIXSTORE => {
                "memory_operand"
            }
            _ => continue,
        };
        let is_shared = match ir.ty(ir.operand(op, 0)).as_pointer() {
            Some((_, StorageClass::StorageBuffer)) => shares_buffers,
            pointer => matches!(pointer, Some((_, StorageClass::Workgroup))),
        };
        if is_shared {
            ir.set_attr(op, name, MemoryAccess::NON_PRIVATE_POINTER);
        }
    }
}

fn with_visibility(mut semantics: MemorySemantics) -> MemorySemantics {
    let both = MemorySemantics::ACQUIRE_RELEASE;
    if semantics.intersects(both | MemorySemantics::RELEASE) {
        semantics |= MemorySemantics::MAKE_AVAILABLE;
    }
    if semantics.intersects(both | MemorySemantics::ACQUIRE) {
        semantics |= MemorySemantics::MAKE_VISIBLE;
    }
    semantics
}
