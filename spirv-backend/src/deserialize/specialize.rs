//! Reading a binary to run it: its specialization constants get their values, and its names are
//! kept for the user.

use gangplank_frontend::attr::{sign_extend, truncate};
use gangplank_frontend::{Attr, Module, Type};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use super::constants::Global;
use super::reader::Instruction;
use super::{Id, Result, Scope};

pub struct SpecConstant {
    pub id: u32,
    /// Empty if the binary has none.
    pub name: String,
    pub ty: Type,
}

/// What a binary says of itself that its `spirv.module` no longer does.
#[derive(Default)]
pub struct Interface {
    /// By id.
    pub constants: Vec<SpecConstant>,
    /// The name and type of the variable at each set and binding. `None` is the push constants.
    variables: FxHashMap<Option<(u32, u32)>, (String, Id)>,
    /// The name and type of each member of each struct.
    members: FxHashMap<(Id, u32), (String, Id)>,
}

impl Interface {
    /// The variable's name, and then that of each member along `path`. One that is unknown is
    /// empty.
    pub fn names(&self, binding: Option<(u32, u32)>, path: &[u32]) -> Vec<String> {
        let mut place = self.variables.get(&binding);
        let mut names = vec![place.map(|it| it.0.clone()).unwrap_or_default()];
        for &member in path {
            place = place.and_then(|&(_, ty)| self.members.get(&(ty, member)));
            names.push(place.map(|it| it.0.clone()).unwrap_or_default());
        }
        names
    }
}

/// Like [`deserialize`](super::deserialize), but each specialization constant becomes a plain one,
/// with the bits that `values` has for its id, or else its default.
pub fn specialize(bytes: &[u8], values: &[(u32, u64)]) -> Result<(Module, Interface)> {
    let mut interface = Interface::default();
    let module = super::read(bytes, Some(values), |scope, declarations| {
        interface = scope.interface(declarations)
    })?;
    Ok((module, interface))
}

impl<'a> Scope<'a> {
    fn interface(&self, declarations: &[Instruction]) -> Interface {
        let mut interface = Interface::default();
        let mut pointees = FxHashMap::default();
        let name = |id| self.names.get(&id).cloned().unwrap_or_default();
        for &(mut it) in declarations {
            match (it.opcode, it.operands) {
                (Op::MemberName, &[ty, member, ref rest @ ..]) => {
                    it.operands = rest;
                    interface.members.entry((ty, member)).or_default().0 =
                        it.string().unwrap_or_default();
                }
                (Op::TypeStruct, &[ty, ref members @ ..]) => {
                    for (number, &id) in (0..).zip(members) {
                        interface.members.entry((ty, number)).or_default().1 = id;
                    }
                }
                (Op::TypePointer, &[pointer, _, pointee]) => _ = pointees.insert(pointer, pointee),
                (Op::Variable, &[pointer, id, class, ..]) => {
                    let binding = self
                        .literal_of(id, None, Decoration::DescriptorSet)
                        .zip(self.literal_of(id, None, Decoration::Binding));
                    if binding.is_some() || class == StorageClass::PushConstant as u32 {
                        let ty = pointees.get(&pointer).copied().unwrap_or(0);
                        interface.variables.insert(binding, (name(id), ty));
                    }
                }
                (
                    Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse,
                    &[ty, result, ..],
                ) => {
                    if let Some(id) = self.literal_of(result, None, Decoration::SpecId)
                        && let Ok(ty) = self.ty(ty)
                    {
                        let name = name(result);
                        interface.constants.push(SpecConstant { id, name, ty });
                    }
                }
                _ => {}
            }
        }
        // Several constants may share an id, as a block size and a named constant often do.
        interface
            .constants
            .sort_by_key(|constant| (constant.id, constant.name.is_empty()));
        interface.constants.dedup_by_key(|constant| constant.id);
        interface
    }

    /// The value of the specialization constant `id`.
    pub(super) fn specialized(&self, id: Id, default: Attr, ty: Type) -> Global<'a> {
        let number = self.literal_of(id, None, Decoration::SpecId);
        let mut given = self.specialization.into_iter().flatten();
        let value = match given.find(|value| Some(value.0) == number) {
            Some(&(_, bits)) => Attr::Scalar(truncate(bits, ty.bits().unwrap_or(64)), ty),
            None => default,
        };
        Global::Constant(value, ty)
    }

    /// The value of an `OpSpecConstantOp`, if it is integer arithmetic such as sizes an array or a
    /// block.
    pub(super) fn fold(&self, ty: Type, operands: &[u32]) -> Option<Global<'a>> {
        let (&opcode, operands) = operands.split_first()?;
        let constant = |number: usize| match self.globals.get(operands.get(number)?)? {
            Global::Constant(value, ty) => Some((value, *ty)),
            _ => None,
        };
        let unsigned = |number| match constant(number)? {
            (&Attr::Scalar(bits, _), _) => Some(bits),
            _ => None,
        };
        let signed = |number| Some(sign_extend(unsigned(number)?, constant(number)?.1.bits()?));
        let bits = match Op::from_u32(opcode)? {
            Op::CompositeExtract => match (constant(0)?.0, &operands[1..]) {
                (vector @ Attr::Dense(..), &[lane]) => {
                    vector.dense_elements().nth(lane as usize)?
                }
                _ => return None,
            },
            Op::Select => unsigned(if unsigned(0)? != 0 { 1 } else { 2 })?,
            Op::UConvert => unsigned(0)?,
            Op::SConvert => signed(0)? as u64,
            Op::SNegate => unsigned(0)?.wrapping_neg(),
            Op::Not | Op::LogicalNot => !unsigned(0)?,
            Op::IAdd => unsigned(0)?.wrapping_add(unsigned(1)?),
            Op::ISub => unsigned(0)?.wrapping_sub(unsigned(1)?),
            Op::IMul => unsigned(0)?.wrapping_mul(unsigned(1)?),
            Op::UDiv => unsigned(0)?.checked_div(unsigned(1)?)?,
            Op::UMod => unsigned(0)?.checked_rem(unsigned(1)?)?,
            Op::SDiv => signed(0)?.checked_div(signed(1)?)? as u64,
            Op::SRem => signed(0)?.checked_rem(signed(1)?)? as u64,
            Op::SMod if signed(1)? > 0 => signed(0)?.rem_euclid(signed(1)?) as u64,
            Op::ShiftLeftLogical => unsigned(0)?.checked_shl(unsigned(1)?.try_into().ok()?)?,
            Op::ShiftRightLogical => unsigned(0)?.checked_shr(unsigned(1)?.try_into().ok()?)?,
            Op::ShiftRightArithmetic => {
                signed(0)?.checked_shr(unsigned(1)?.try_into().ok()?)? as u64
            }
            Op::BitwiseAnd | Op::LogicalAnd => unsigned(0)? & unsigned(1)?,
            Op::BitwiseOr | Op::LogicalOr => unsigned(0)? | unsigned(1)?,
            Op::BitwiseXor => unsigned(0)? ^ unsigned(1)?,
            Op::IEqual | Op::LogicalEqual => (unsigned(0)? == unsigned(1)?).into(),
            Op::INotEqual | Op::LogicalNotEqual => (unsigned(0)? != unsigned(1)?).into(),
            Op::ULessThan => (unsigned(0)? < unsigned(1)?).into(),
            Op::ULessThanEqual => (unsigned(0)? <= unsigned(1)?).into(),
            Op::UGreaterThan => (unsigned(0)? > unsigned(1)?).into(),
            Op::UGreaterThanEqual => (unsigned(0)? >= unsigned(1)?).into(),
            Op::SLessThan => (signed(0)? < signed(1)?).into(),
            Op::SLessThanEqual => (signed(0)? <= signed(1)?).into(),
            Op::SGreaterThan => (signed(0)? > signed(1)?).into(),
            Op::SGreaterThanEqual => (signed(0)? >= signed(1)?).into(),
            _ => return None,
        };
        let value = Attr::Scalar(truncate(bits, ty.bits()?), ty);
        Some(Global::Constant(value, ty))
    }
}
