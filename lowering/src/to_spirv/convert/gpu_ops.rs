//! The gpu dialect's ops inside a kernel: ids, barriers and subgroup operations.

use gangplank_frontend::dialects::gpu;
use gangplank_frontend::dialects::spirv::{self, interface};
use gangplank_frontend::enums::{AllReduceOperation, Axis, ShuffleMode};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Position, Result, Type, Value};

use ::spirv::{BuiltIn, GroupOperation, MemorySemantics, Scope, StorageClass};

use super::Converter;
use crate::analysis::target::TargetInfo;
use crate::to_spirv::rewrite::unsupported;

/// The kernel's `LocalSize`. One that the code relies on is recorded on `module`.
pub fn block_size(ir: &mut Ir, kernel: Op, module: Op, target: &TargetInfo) -> Result<[u32; 3]> {
    let known = ir.attr(kernel, gpu::KNOWN_BLOCK_SIZE).cloned();
    let sizes = known.as_ref().and_then(Attr::as_dense_array);
    let sizes = sizes.or_else(|| spirv::declared_block_size(ir, kernel));
    let sizes = [0, 1, 2].map(|axis| *sizes.and_then(|sizes| sizes.get(axis)).unwrap_or(&1));
    let refuse = |what: String| {
        let error = ir.op_error(kernel, what);
        Err(error.with_help("launch it with a smaller block"))
    };
    for &axis in Axis::ALL {
        let size = sizes[axis as usize];
        if size < 1 || target.block_width_up_to(axis as usize, size) < size {
            let limit = target.block_width_up_to(axis as usize, i64::MAX);
            return refuse(format!(
                "has blocks of {size} threads along {}, and the target allows 1 to {limit}",
                axis.name()
            ));
        }
    }
    let threads = sizes.into_iter().fold(1, i64::saturating_mul);
    let limit = target.block_threads_up_to(threads);
    if threads > limit {
        return refuse(format!(
            "has blocks of {threads} threads, and the target allows {limit}"
        ));
    }
    if let Some(known) = known {
        ir.set_attr(module, interface::REQUIRED_BLOCK, known);
    }
    Ok(sizes.map(|size| size as u32))
}

impl Converter<'_> {
    pub fn gpu(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let value = match b.kind(op) {
            gpu::THREAD_ID => self.coordinate(b, op, BuiltIn::LocalInvocationId),
            gpu::BLOCK_ID => self.coordinate(b, op, BuiltIn::WorkgroupId),
            gpu::GLOBAL_ID => self.coordinate(b, op, BuiltIn::GlobalInvocationId),
            gpu::LANE_ID => self.built_in(b, BuiltIn::SubgroupLocalInvocationId, Type::I32),
            gpu::SUBGROUP_ID => self.built_in(b, BuiltIn::SubgroupId, Type::I32),
            gpu::NUM_SUBGROUPS => self.built_in(b, BuiltIn::NumSubgroups, Type::I32),
            gpu::SUBGROUP_SIZE => self.built_in(b, BuiltIn::SubgroupSize, Type::I32),
            gpu::SUBGROUP_REDUCE => subgroup_reduce(b, op)?,
            gpu::SHUFFLE => return self.shuffle(b, op),
            gpu::BARRIER => return self.barrier(b, op),
            _ => return Err(unsupported(b, op)),
        };
        b.replace(op, &[value]);
        Ok(())
    }

    fn coordinate(&mut self, b: &mut Builder, op: Op, built_in: BuiltIn) -> Value {
        let axis: Axis = b.get(op, "dimension").expect("an id has a dimension");
        let all = self.built_in(b, built_in, Type::vector(3, Type::I32));
        b.spirv_extract(all, axis as u32)
    }

    fn built_in(&mut self, b: &mut Builder, built_in: BuiltIn, ty: Type) -> Value {
        let known = self.built_ins.iter().find(|known| known.0 == built_in);
        let variable = known.map(|known| known.1).unwrap_or_else(|| {
            let name =
                spirv::built_in_name(built_in).expect("the dialect knows the built-ins of kernels");
            let variable =
                b.at(Position::Before(self.main))
                    .spirv_global(name, ty, StorageClass::Input);
            b.set_attr(variable, "built_in", Attr::string(name));
            self.built_ins.push((built_in, variable));
            variable
        });
        let pointer = b.spirv_address(variable);
        b.spirv_load(pointer)
    }

    fn barrier(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        if self.resources.orders_buffers && !self.resources.light_barriers.contains(&op) {
            semantics |= MemorySemantics::UNIFORM_MEMORY;
        }
        let barrier = NewOp::new(spirv::CONTROLBARRIER)
            .attr("execution_scope", Scope::Workgroup)
            .attr("memory_scope", Scope::Workgroup);
        b.insert(barrier.attr("memory_semantics", semantics));
        b.erase(op);
        Ok(())
    }

    /// A lane whose source lies outside `width` keeps its own value.
    fn shuffle(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let &[value, offset, width] = b.operands(op) else {
            unreachable!("the op was verified")
        };
        check_subgroup_type(b, op, b.ty(value))?;
        let lane = self.built_in(b, BuiltIn::SubgroupLocalInvocationId, Type::I32);
        let source = match b.get(op, "mode").expect("a shuffle has a mode") {
            ShuffleMode::Idx => offset,
            ShuffleMode::Xor => b.op(spirv::BITWISEXOR, &[lane, offset], Type::I32),
            ShuffleMode::Up => b.op(spirv::ISUB, &[lane, offset], Type::I32),
            ShuffleMode::Down => b.op(spirv::IADD, &[lane, offset], Type::I32),
        };
        let valid = b.op(spirv::ULESSTHAN, &[source, width], Type::I1);
        let source = b.op(spirv::SELECT, &[valid, source, lane], Type::I32);
        let shuffle = in_subgroup(spirv::GROUPNONUNIFORMSHUFFLE)
            .operands(&[value, source])
            .result(b.ty(value));
        let shuffled = b.value(shuffle);
        b.replace(op, &[shuffled, valid]);
        Ok(())
    }
}

fn in_subgroup(kind: OpKind) -> NewOp {
    NewOp::new(kind).attr("execution_scope", Scope::Subgroup)
}

/// Other types need Vulkan's extended subgroup types, which wgpu never turns on.
fn check_subgroup_type(ir: &Ir, op: Op, ty: Type) -> Result<()> {
    if [Type::I32, Type::F32, Type::F64, Type::I1].contains(&ty.element()) {
        Ok(())
    } else {
        Err(unsupported(ir, op))
    }
}

fn subgroup_reduce(b: &mut Builder, op: Op) -> Result<Value> {
    use AllReduceOperation::*;
    let value = b.operand(op, 0);
    let ty = b.ty(value);
    check_subgroup_type(b, op, ty)?;
    let is_float = ty.element().is_float();
    let is_bool = ty.element() == Type::I1;
    let kind = match b.get(op, "op").expect("a reduction has a kind") {
        And | Mul | MinUi | MaxSi if is_bool => spirv::GROUPNONUNIFORMLOGICALAND,
        Or | MaxUi | MinSi if is_bool => spirv::GROUPNONUNIFORMLOGICALOR,
        Xor | Add if is_bool => spirv::GROUPNONUNIFORMLOGICALXOR,
        Add if is_float => spirv::GROUPNONUNIFORMFADD,
        Mul if is_float => spirv::GROUPNONUNIFORMFMUL,
        Add => spirv::GROUPNONUNIFORMIADD,
        Mul => spirv::GROUPNONUNIFORMIMUL,
        And => spirv::GROUPNONUNIFORMBITWISEAND,
        Or => spirv::GROUPNONUNIFORMBITWISEOR,
        Xor => spirv::GROUPNONUNIFORMBITWISEXOR,
        MinSi => spirv::GROUPNONUNIFORMSMIN,
        MinUi => spirv::GROUPNONUNIFORMUMIN,
        MaxSi => spirv::GROUPNONUNIFORMSMAX,
        MaxUi => spirv::GROUPNONUNIFORMUMAX,
        MinNumF => spirv::GROUPNONUNIFORMFMIN,
        MaxNumF => spirv::GROUPNONUNIFORMFMAX,
        MinimumF | MaximumF => {
            return Err(unsupported(b, op).with_help("run lower-collectives first"));
        }
    };
    if b.attr(op, "cluster_size").is_some() {
        return Err(b
            .op_error(op, "is clustered, which wgpu does not promise")
            .with_help("run lower-collectives first"));
    }
    let reduction = in_subgroup(kind).attr("group_operation", GroupOperation::Reduce);
    Ok(b.value(reduction.operands(&[value]).result(ty)))
}
