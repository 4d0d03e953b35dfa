//! Types, constants, execution modes, and the variables that the host has no part in.

use gangplank_frontend::attr::truncate;
use gangplank_frontend::dialects::gpu;
use gangplank_spirv_backend::reader::Instruction;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

use super::{Item, Operation, Raiser, unsupported};
use crate::binary::{Id, Result};
use crate::types::{Kind, Ty};

/// More threads than any device has in a block.
const MAX_THREADS: u64 = 1 << 20;

/// A variable outside functions.
pub(super) struct Global {
    pub id: Id,
    pub class: StorageClass,
    /// What it points to.
    pub ty: Result<Ty>,
    pub initializer: Option<Id>,
}

impl<'a> Raiser<'a> {
    /// Constants are built in the prologue. The builder folds them, and so an array's length is
    /// known even where `specialized`, the values of constants by id, go into it.
    pub(super) fn declare_types_and_constants(
        &mut self,
        specialized: &[(u32, u64)],
    ) -> Vec<Global> {
        let mut globals = Vec::new();
        for &it in &self.binary.declarations {
            match *it.operands {
                _ if it.opcode.is_type() => {
                    let mut types = std::mem::take(&mut self.types);
                    types.declare(self.binary, it, |id| self.constant(id));
                    self.types = types;
                }
                [ty, id, class, ref initializer @ ..] if it.opcode == Op::Variable => {
                    let ty = self.types.get(ty).and_then(|ty| match &*ty {
                        Kind::Pointer(pointee) => Ok(pointee.clone()),
                        _ => Err("a variable's type must be a pointer".into()),
                    });
                    globals.push(Global {
                        id,
                        class: StorageClass::from_u32(class).unwrap_or(StorageClass::Generic),
                        ty,
                        initializer: initializer.first().copied(),
                    });
                }
                [_, id, ..] => {
                    let item = self.declare_constant(it, specialized);
                    self.items.insert(id, item);
                }
                _ => {}
            }
        }
        globals
    }

    fn declare_constant(
        &mut self,
        mut it: Instruction<'a>,
        specialized: &[(u32, u64)],
    ) -> Result<Item> {
        let ty = self.types.get(it.word()?)?;
        let id = it.word()?;
        let opcode = match it.opcode {
            Op::ConstantComposite | Op::SpecConstantComposite => Op::CompositeConstruct,
            Op::ConstantNull => Op::Undef,
            Op::SpecConstantOp => it.decode(Op::from_u32)?,
            opcode => opcode,
        };
        let op = Operation {
            opcode,
            ty,
            id,
            operands: it.operands,
        };
        let width = op.scalar_type()?.bits().expect("it is a number");
        let default = match opcode {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse => 0,
            Op::Constant | Op::SpecConstant => it.literal(width)?,
            _ => {
                let scalars = self.compute(&op)?;
                return self.checked(op.ty, scalars);
            }
        };
        let spec_id = self.binary.decoration(id, Decoration::SpecId);
        let given = specialized.iter().find(|value| Some(value.0) == spec_id);
        let bits = truncate(given.map_or(default, |value| value.1), width);
        let value = self.b.bits(bits, op.scalar_type()?);
        self.checked(op.ty, vec![value])
    }

    pub(super) fn read_execution_modes(&mut self, function: Id) -> Result<()> {
        use ExecutionMode::*;
        for &it in &self.binary.execution_modes {
            let &[subject, mode, ref operands @ ..] = it.operands else {
                continue;
            };
            if subject != function {
                continue;
            }
            self.current = Some(it);
            match (
                ExecutionMode::from_u32(mode).ok_or_else(unsupported)?,
                operands,
            ) {
                (LocalSize, &[x, y, z]) => self.block = [x, y, z],
                (LocalSizeId, &[x, y, z]) => {
                    self.block = [self.constant(x)?, self.constant(y)?, self.constant(z)?];
                }
                (SignedZeroInfNanPreserve | ContractionOff, _) => self.is_strict = true,
                // Every kernel has these.
                (RoundingModeRTE | DenormPreserve, [16 | 64]) | (RoundingModeRTE, _) => {}
                (SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR, _) => {}
                (mode, _) => return Err(format!("the mode {mode:?} is not supported")),
            }
        }
        self.current = None;
        // A constant that is decorated as the size overrides the mode.
        for it in &self.binary.declarations {
            if let (true, &[_, id, x, y, z]) = (it.opcode.is_constant(), it.operands)
                && self.built_in(id) == Some(BuiltIn::WorkgroupSize)
            {
                self.block = [self.constant(x)?, self.constant(y)?, self.constant(z)?];
            }
        }
        let threads = self
            .block
            .map(u64::from)
            .into_iter()
            .fold(1, u64::saturating_mul);
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(format!("no device has blocks of {:?} threads", self.block));
        }
        Ok(())
    }

    pub(super) fn built_in(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.binary.decoration(id, Decoration::BuiltIn)?)
    }

    /// Declares the built-ins, the private variables and workgroup memory.
    pub(super) fn declare_own_variables(&mut self, globals: &[Global]) -> Result<()> {
        let used: Vec<&Global> = globals
            .iter()
            .filter(|it| self.uses.is_used(it.id))
            .collect();
        let mut built_ins = used.iter().filter_map(|global| self.built_in(global.id));
        self.uses.has_subgroups |= built_ins.any(super::built_ins::is_of_subgroups);
        for global in &used {
            let item = match global.class {
                StorageClass::Private => {
                    self.private_variable(global.id, global.ty.clone()?, global.initializer)?
                }
                StorageClass::Workgroup => self.workgroup_variable(global.ty.clone()?)?,
                StorageClass::Input => {
                    let built_in = self.built_in(global.id);
                    let scalars = self.read_built_in(built_in.ok_or("an input is no built-in")?)?;
                    self.variable_holding(global.ty.clone()?, &scalars)?
                }
                _ => continue,
            };
            self.items.insert(global.id, Ok(item));
        }
        if used.iter().any(|it| it.class == StorageClass::Workgroup) {
            self.b.statement(gpu::BARRIER, &[]);
        }
        Ok(())
    }
}
