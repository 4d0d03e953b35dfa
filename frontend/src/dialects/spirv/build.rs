//! Shorthands for creating the dialect's ops.

use ::spirv::{LoopControl, SelectionControl, StorageClass};

use super::SpirvType;
use crate::attr::truncate;
use crate::dialects::spirv;
use crate::{Attr, Block, Builder, NewOp, Op, OpKind, Type, Value};

impl Builder<'_> {
    /// A scalar with these bits, or a vector with them in every lane.
    pub fn spirv_constant(&mut self, bits: u64, ty: Type) -> Value {
        let bits = truncate(bits, ty.element().bits().unwrap_or(64));
        let value = if ty.as_vector().is_some() {
            Attr::Dense(ty, [bits].into())
        } else {
            Attr::Scalar(bits, ty)
        };
        self.value(NewOp::new(spirv::CONSTANT).attr("value", value).result(ty))
    }

    pub fn spirv_word(&mut self, value: u32) -> Value {
        self.spirv_constant(value.into(), Type::I32)
    }

    /// An op whose second operand is a constant, and whose three types are the same.
    pub fn spirv_binary_word(&mut self, kind: OpKind, lhs: Value, rhs: u32) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.spirv_constant(rhs.into(), ty);
        self.op(kind, &[lhs, rhs], ty)
    }

    pub fn spirv_extract(&mut self, composite: Value, index: u32) -> Value {
        let ty = self
            .ty(composite)
            .component(Some(index.into()))
            .expect("the composite has this part");
        let extract =
            NewOp::new(spirv::COMPOSITEEXTRACT).attr("indices", spirv::literals(&[index]));
        self.value(extract.operands(&[composite]).result(ty))
    }

    pub fn spirv_global(&mut self, name: &str, pointee: Type, class: StorageClass) -> Op {
        let ty = Attr::Type(SpirvType::pointer(pointee, class));
        self.insert(
            NewOp::new(spirv::GLOBALVARIABLE)
                .attr("sym_name", Attr::string(name))
                .attr("type", ty),
        )
    }

    pub fn spirv_address(&mut self, global: Op) -> Value {
        let (Some(Attr::String(name)), Some(ty)) =
            (self.attr(global, "sym_name"), self.get(global, "type"))
        else {
            unreachable!("a global variable has a name and a type")
        };
        let variable = Attr::Symbol([name.clone()].into());
        self.value(
            NewOp::new(spirv::MLIR_ADDRESSOF)
                .attr("variable", variable)
                .result(ty),
        )
    }

    pub fn spirv_variable(&mut self, pointee: Type, initializer: Option<Value>) -> Value {
        let variable = NewOp::new(spirv::VARIABLE).attr("storage_class", StorageClass::Function);
        self.value(
            variable
                .operands(initializer.as_slice())
                .result(SpirvType::pointer(pointee, StorageClass::Function)),
        )
    }

    /// A pointer to the `pointee` that `indices` lead to.
    pub fn spirv_access(&mut self, base: Value, indices: &[Value], pointee: Type) -> Value {
        let (_, class) = self.ty(base).as_pointer().expect("the base is a pointer");
        let chain = NewOp::new(spirv::ACCESSCHAIN)
            .operands(&[base])
            .operands(indices);
        self.value(chain.result(SpirvType::pointer(pointee, class)))
    }

    pub fn spirv_load(&mut self, pointer: Value) -> Value {
        let ty = self.ty(pointer).pointee().expect("it is a pointer");
        self.op(spirv::LOAD, &[pointer], ty)
    }

    pub fn spirv_store(&mut self, pointer: Value, value: Value) -> Op {
        self.statement(spirv::STORE, &[pointer, value])
    }

    pub fn spirv_branch(&mut self, target: Block) -> Op {
        self.insert(NewOp::new(spirv::BRANCH).successors(&[target]))
    }

    pub fn spirv_branch_if(&mut self, condition: Value, then: Block, otherwise: Block) -> Op {
        let branch = NewOp::new(spirv::BRANCHCONDITIONAL).groups(&[("condition", &[condition])]);
        self.insert(branch.successors(&[then, otherwise]))
    }

    /// A selection between two blocks, either of which may be missing. Gives the merge block, where
    /// both must end.
    pub fn spirv_selection(&mut self, condition: Value, arms: [Option<Block>; 2]) -> Block {
        let op = self.insert(
            NewOp::new(spirv::MLIR_SELECTION)
                .attr("selection_control", SelectionControl::NONE)
                .regions(1),
        );
        let region = self.region(op, 0);
        let header = self.create_block();
        let merge = self.create_block();
        for block in [Some(header), arms[0], arms[1], Some(merge)]
            .into_iter()
            .flatten()
        {
            self.append_block(region, block);
        }
        self.at_end(header).spirv_branch_if(
            condition,
            arms[0].unwrap_or(merge),
            arms[1].unwrap_or(merge),
        );
        self.at_end(merge).statement(spirv::MLIR_MERGE, &[]);
        merge
    }

    /// A loop of these two blocks. Gives its continue block, which only branches back, and its
    /// merge block.
    pub fn spirv_loop(&mut self, header: Block, body: Block) -> [Block; 2] {
        let op = self.insert(
            NewOp::new(spirv::MLIR_LOOP)
                .attr("loop_control", LoopControl::NONE)
                .regions(1),
        );
        let [entry, next_round, merge] = std::array::from_fn(|_| self.create_block());
        let region = self.region(op, 0);
        for block in [entry, header, body, next_round, merge] {
            self.append_block(region, block);
        }
        self.at_end(entry).spirv_branch(header);
        self.at_end(next_round).spirv_branch(header);
        self.at_end(merge).statement(spirv::MLIR_MERGE, &[]);
        [next_round, merge]
    }
}
