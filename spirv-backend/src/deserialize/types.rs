//! Type declarations.

use gangplank_frontend::dialects::spirv::{self as dialect, Decorations, Member, SpirvType};
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Type, TypeKind};
use spirv::{Decoration, StorageClass};

use super::{Id, Result, Scope, case, unsupported_decoration};
use crate::reader::Instruction;

/// Text spells a type out wherever it is used, so a few declarations could otherwise fill all
/// memory.
const MAX_TYPE_PARTS: usize = 20_000;
const MAX_TYPE_DEPTH: usize = 32;

#[derive(Clone, Copy)]
pub struct Declared {
    /// [`Type::NONE`] for void.
    ty: Type,
    parts: usize,
    depth: usize,
}

impl Scope<'_> {
    /// `None` for void.
    pub(super) fn result_type(&self, id: Id) -> Result<Option<Type>> {
        let declared = self
            .types
            .get(&id)
            .ok_or_else(|| format!("%{id} is not a type"))?;
        Ok(Some(declared.ty).filter(|&ty| ty != Type::NONE))
    }

    pub(super) fn ty(&self, id: Id) -> Result<Type> {
        self.result_type(id)?
            .ok_or_else(|| "no value has the type void".to_owned())
    }

    pub(super) fn declare_type(&mut self, mut it: Instruction) -> Result<()> {
        use spirv::Op::*;
        let id = it.word()?;
        let inner = match it.opcode {
            TypeVector | TypeMatrix | TypeArray | TypeRuntimeArray => it.operands.get(..1),
            TypePointer => it.operands.get(1..),
            TypeStruct | TypeFunction => Some(it.operands),
            _ => None,
        };
        let inner = inner
            .unwrap_or_default()
            .iter()
            .filter_map(|id| self.types.get(id));
        let (parts, depth) = inner.fold((1, 1), |(parts, depth), it| {
            (parts + it.parts, depth.max(it.depth + 1))
        });
        if parts > MAX_TYPE_PARTS || depth > MAX_TYPE_DEPTH {
            return Err(format!(
                "a type may have {MAX_TYPE_PARTS} parts, nested {MAX_TYPE_DEPTH} deep"
            ));
        }
        let ty = self.read_type(id, it)?;
        self.types.insert(id, Declared { ty, parts, depth });
        Ok(())
    }

    fn read_type(&self, id: Id, it: Instruction) -> Result<Type> {
        use spirv::Op::*;
        let stride = self.literal_of(id, None, Decoration::ArrayStride);
        let ty: Type = match (it.opcode, it.operands) {
            (TypeVoid, _) => Type::NONE,
            (TypeBool, _) => Type::I1,
            (TypeInt, &[bits @ (8 | 16 | 32 | 64), 0]) => Type::int(bits),
            (TypeInt, &[bits @ (8 | 16 | 32 | 64), 1]) => {
                Type::new(TypeKind::Int(bits, Signedness::Signed))
            }
            (TypeFloat, [16]) => Type::F16,
            (TypeFloat, [32]) => Type::F32,
            (TypeFloat, [64]) => Type::F64,
            (TypeVector, &[element, lanes @ 2..=4]) if self.ty(element)?.bits().is_some() => {
                Type::vector(lanes as usize, self.ty(element)?)
            }
            (TypeMatrix, &[column, columns]) => SpirvType::Matrix {
                column: self.ty(column)?,
                columns,
            }
            .into(),
            (TypeArray, &[element, len]) => SpirvType::Array {
                element: self.ty(element)?,
                len: self.constant_word(len)?,
                stride,
            }
            .into(),
            (TypeRuntimeArray, &[element]) => SpirvType::RuntimeArray {
                element: self.ty(element)?,
                stride,
            }
            .into(),
            (TypeStruct, members) => self.read_struct(id, members)?.into(),
            (TypePointer, &[class, pointee]) => {
                case(&dialect::STORAGE_CLASS, class)?;
                let class = StorageClass::from_u32(class).expect("it is a known case");
                SpirvType::pointer(self.ty(pointee)?, class)
            }
            (TypeFunction, &[result, ref inputs @ ..]) => {
                let inputs = inputs.iter().map(|&input| self.ty(input));
                let inputs = inputs.collect::<Result<_>>()?;
                Type::function(inputs, self.result_type(result)?.into_iter().collect())
            }
            _ => {
                let cause = "the type is not supported: only those of buffers and plain values are";
                return Err(cause.to_owned());
            }
        };
        ty.as_spirv().map_or(Ok(()), SpirvType::check)?;
        Ok(ty)
    }

    fn read_struct(&self, id: Id, members: &[Id]) -> Result<SpirvType> {
        let decorations = |member| -> Result<Decorations> {
            let others = self
                .decorations(id, member)
                .iter()
                .filter(|it| it.0 != Decoration::Offset);
            let known = |it: &(Decoration, _)| {
                case(&dialect::DECORATION, it.0 as u32).map_err(|_| unsupported_decoration(it.0))
            };
            others.map(|it| known(it).map(|_| *it)).collect()
        };
        let member = |(&ty, number)| {
            Ok(Member {
                ty: self.ty(ty)?,
                offset: self.literal_of(id, Some(number), Decoration::Offset),
                decorations: decorations(Some(number))?,
            })
        };
        let members = members.iter().zip(0..).map(member).collect::<Result<_>>()?;
        Ok(SpirvType::Struct {
            name: None,
            members,
            decorations: decorations(None)?,
        })
    }
}
