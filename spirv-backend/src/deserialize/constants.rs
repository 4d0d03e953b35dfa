//! Constants and global variables.

use gangplank_frontend::dialects::spirv::{self as dialect, MAX_CONSTANT_PARTS, SpirvType};
use gangplank_frontend::{Attr, Builder, NewOp, Type};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::{Id, Result, Scope};
use crate::reader::Instruction;

/// The scalars in one constant, counted with repeats.
const MAX_CONSTANT_SCALARS: u64 = 1 << 20;

/// A value declared outside functions. Each function that uses it makes an op for it.
#[derive(Clone)]
pub enum Global<'a> {
    Constant(Attr, Type),
    Undefined(Type),
    Variable(Type),
    SpecConstant(Type),
    /// What the dialect has no constant for: this instruction, as if it were in the function.
    Computed(Instruction<'a>),
    /// A struct of zeros, or a composite around one.
    Null(Type),
}

impl<'a> Scope<'a> {
    pub(super) fn constant_word(&self, id: Id) -> Result<u32> {
        match self.globals.get(&id) {
            Some(&Global::Constant(Attr::Scalar(bits, _), ty)) if !ty.is_float() => {
                u32::try_from(bits).map_err(|_| format!("{bits} is too large"))
            }
            _ => Err(format!(
                "%{id} must be a plain integer constant; `spirv-opt --freeze-spec-const` makes one"
            )),
        }
    }

    pub(super) fn constant_words(&self, ids: &[Id]) -> Result<Vec<u32>> {
        ids.iter().map(|&id| self.constant_word(id)).collect()
    }

    pub(super) fn declare_global(&mut self, b: &mut Builder, whole: Instruction<'a>) -> Result<()> {
        use spirv::Op::*;
        let mut it = whole;
        if !it.opcode.is_constant() && !matches!(it.opcode, Variable | Undef) {
            return Err("the instruction is not supported outside a function".to_owned());
        }
        let ty = self.ty(it.word()?)?;
        let id = it.word()?;
        let global = match it.opcode {
            Undef => Global::Undefined(ty),
            Variable => self.declare_variable(b, id, ty, it)?,
            ConstantTrue | ConstantFalse | Constant => Global::Constant(scalar(it, ty)?, ty),
            ConstantNull => {
                check_size(ty)?;
                zero(ty).map_or(Global::Null(ty), |value| Global::Constant(value, ty))
            }
            ConstantComposite => self
                .composite(id, ty, it.operands)?
                .unwrap_or(Global::Computed(whole)),
            SpecConstantTrue | SpecConstantFalse | SpecConstant => {
                self.declare_spec_constant(b, id, scalar(it, ty)?)?;
                Global::SpecConstant(ty)
            }
            SpecConstantComposite => self
                .declare_spec_composite(b, id, ty, it.operands)?
                .unwrap_or(Global::Computed(whole)),
            SpecConstantOp => Global::Computed(whole),
            _ => return Err("the instruction is not supported".to_owned()),
        };
        self.globals.insert(id, global);
        Ok(())
    }

    fn declare_symbol(&mut self, b: &mut Builder, id: Id, op: NewOp) -> Result<()> {
        let stem = if op.kind == dialect::GLOBALVARIABLE {
            "variable"
        } else {
            "constant"
        };
        let name = Attr::String(self.symbol(id, stem));
        b.insert(self.decorated(op.attr("sym_name", name), id)?);
        Ok(())
    }

    fn declare_spec_constant(&mut self, b: &mut Builder, id: Id, default: Attr) -> Result<()> {
        let op = NewOp::new(dialect::SPECCONSTANT).attr("default_value", default);
        self.declare_symbol(b, id, op)
    }

    fn declare_variable(
        &mut self,
        b: &mut Builder,
        id: Id,
        ty: Type,
        it: Instruction,
    ) -> Result<Global<'a>> {
        match (it.operands, ty.as_pointer()) {
            ([_], Some(_)) => {}
            (&[_, initializer], Some((_, StorageClass::Private))) => {
                self.initializers.push((id, initializer))
            }
            _ => {
                let message = "a global variable is a pointer, and only a private one may have an \
                               initializer";
                return Err(message.to_owned());
            }
        }
        let op = NewOp::new(dialect::GLOBALVARIABLE).attr("type", Attr::Type(ty));
        self.declare_symbol(b, id, op)?;
        Ok(Global::Variable(ty))
    }

    fn is_block_size(&self, id: Id) -> bool {
        self.decorations(id, None)
            .contains(&(Decoration::BuiltIn, Some(BuiltIn::WorkgroupSize as u32)))
    }

    fn composite(&mut self, id: Id, ty: Type, parts: &[Id]) -> Result<Option<Global<'a>>> {
        check_size(ty)?;
        if self.is_block_size(id) {
            self.block_size = Some(self.constant_words(parts)?);
            self.decorations.remove(&(id, None));
        }
        if ty.component_count() != Some(parts.len()) {
            return Ok(None);
        }
        let part = |part| match self.globals.get(part) {
            Some(Global::Constant(value, found)) if ty.component(None) == Some(*found) => {
                Some(value.clone())
            }
            _ => None,
        };
        let values = parts.iter().map(part).collect::<Option<_>>();
        let value = values.and_then(|values| aggregate(ty, values));
        Ok(value.map(|value| Global::Constant(value, ty)))
    }

    /// Only the block size must stay a declaration. Its plain parts become specialization constants
    /// without an id.
    fn declare_spec_composite(
        &mut self,
        b: &mut Builder,
        id: Id,
        ty: Type,
        parts: &[Id],
    ) -> Result<Option<Global<'a>>> {
        let is_symbol = |part| matches!(self.globals.get(part), Some(Global::SpecConstant(_)));
        if !self.is_block_size(id) && !parts.iter().all(is_symbol) {
            return Ok(None);
        }
        for &part in parts {
            if !self.symbols.contains_key(&part)
                && let Some(Global::Constant(value, _)) = self.globals.get(&part)
            {
                self.declare_spec_constant(b, part, value.clone())?;
            }
        }
        let constituents = parts.iter().map(|&part| self.reference(part, "constant"));
        let constituents = Attr::Array(constituents.collect());
        let op = NewOp::new(dialect::SPECCONSTANTCOMPOSITE).attr("type", Attr::Type(ty));
        self.declare_symbol(b, id, op.attr("constituents", constituents))?;
        Ok(Some(Global::SpecConstant(ty)))
    }
}

fn scalar(mut it: Instruction, ty: Type) -> Result<Attr> {
    use spirv::Op::*;
    let bits = match (it.opcode, ty.bits()) {
        (ConstantTrue | SpecConstantTrue, Some(1)) => 1,
        (ConstantFalse | SpecConstantFalse, Some(1)) => 0,
        (Constant | SpecConstant, Some(bits @ 8..)) => it.literal(bits)?,
        _ => return Err(format!("it can't have the type {ty}")),
    };
    Ok(Attr::Scalar(bits, ty))
}

fn check_size(ty: Type) -> Result<()> {
    fn scalars(ty: Type) -> u64 {
        let count = ty.component_count().unwrap_or(0) as u64;
        match ty.component(None) {
            Some(part) => scalars(part).saturating_mul(count),
            None => (0..count)
                .filter_map(|index| ty.component(Some(index)))
                .map(scalars)
                .fold(1, u64::saturating_add),
        }
    }
    if scalars(ty) > MAX_CONSTANT_SCALARS {
        return Err(format!(
            "a constant may hold {MAX_CONSTANT_SCALARS} scalars"
        ));
    }
    Ok(())
}

/// The constant made of these parts, for the composites that the dialect has constants of.
fn aggregate(ty: Type, parts: Vec<Attr>) -> Option<Attr> {
    if ty.as_vector().is_some() {
        let bits = |part| match part {
            Attr::Scalar(bits, _) => Some(bits),
            _ => None,
        };
        let lanes: Vec<u64> = parts.into_iter().map(bits).collect::<Option<_>>()?;
        let is_splat = lanes.iter().all(|&lane| lane == lanes[0]);
        let listed = if is_splat { &lanes[..1] } else { &lanes };
        return Some(Attr::Dense(ty, listed.into()));
    }
    matches!(ty.as_spirv()?, SpirvType::Array { .. }).then(|| Attr::Array(parts.into()))
}

pub fn zero(ty: Type) -> Option<Attr> {
    if ty.bits().is_some() {
        return Some(Attr::Scalar(0, ty));
    }
    let part = zero(ty.component(None)?)?;
    let count = ty.component_count().filter(|&n| n <= MAX_CONSTANT_PARTS)?;
    aggregate(ty, vec![part; count])
}
