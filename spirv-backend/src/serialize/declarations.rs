//! Types and constants, each declared where it is first needed.

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::spirv::{self as dialect, Decorations, Member, SpirvType};
use gangplank_frontend::types::{FloatKind, Signedness};
use gangplank_frontend::{Attr, Op, Result, Type, TypeKind};
use spirv::Decoration;

use super::{Id, Section, Serializer, Words};

impl Serializer<'_> {
    /// The id of the one declaration with this opcode, type and operands.
    pub(super) fn unique(&mut self, opcode: spirv::Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let mut key = Words::from_slice(&[opcode as u32, ty.unwrap_or(0)]);
        key.extend_from_slice(operands);
        if let Some(&id) = self.unique.get(&key) {
            return id;
        }
        let id = self.declaration(opcode, ty, operands);
        self.unique.insert(key, id);
        id
    }

    fn declaration(&mut self, opcode: spirv::Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        let mut words = Words::from_slice(ty.as_slice());
        words.push(id);
        words.extend_from_slice(operands);
        self.emit(Section::Declarations, opcode, &words);
        id
    }

    pub(super) fn type_id(&mut self, ty: Type) -> Result<Id> {
        if let Some(&id) = self.types.get(&ty) {
            return Ok(id);
        }
        let (opcode, operands): (_, &[u32]) = match ty.kind() {
            TypeKind::Int(1, _) => (spirv::Op::TypeBool, &[]),
            &TypeKind::Int(bits @ (8 | 16 | 32 | 64), sign) => (
                spirv::Op::TypeInt,
                &[bits, (sign == Signedness::Signed).into()],
            ),
            &TypeKind::Float(kind) if kind != FloatKind::BF16 => {
                (spirv::Op::TypeFloat, &[kind.bits()])
            }
            TypeKind::Vector(vector) if matches!(vector.shape[..], [2..=4 | 8 | 16]) => (
                spirv::Op::TypeVector,
                &[self.type_id(vector.element)?, vector.lanes() as u32],
            ),
            TypeKind::Function(function) if function.results.len() < 2 => {
                let mut operands =
                    Words::from_slice(&[self.result_type_id(function.results.first().copied())?]);
                for &input in &function.inputs {
                    operands.push(self.type_id(input)?);
                }
                return Ok(self.unique(spirv::Op::TypeFunction, None, &operands));
            }
            TypeKind::Spirv(own) => {
                let id = self.spirv_type(own)?;
                self.types.insert(ty, id);
                return Ok(id);
            }
            _ => return Err(self.error(format!("uses the type {ty}, which SPIR-V lacks"))),
        };
        let id = self.unique(opcode, None, operands);
        self.types.insert(ty, id);
        Ok(id)
    }

    pub(super) fn result_type_id(&mut self, ty: Option<Type>) -> Result<Id> {
        match ty {
            Some(ty) => self.type_id(ty),
            None => Ok(self.unique(spirv::Op::TypeVoid, None, &[])),
        }
    }

    fn spirv_type(&mut self, ty: &SpirvType) -> Result<Id> {
        Ok(match *ty {
            SpirvType::Pointer { pointee, class } => {
                let operands = [class as u32, self.type_id(pointee)?];
                self.unique(spirv::Op::TypePointer, None, &operands)
            }
            SpirvType::Matrix { column, columns } => {
                let operands = [self.type_id(column)?, columns];
                self.unique(spirv::Op::TypeMatrix, None, &operands)
            }
            SpirvType::CooperativeMatrix(matrix) => {
                let mut operands = Words::from_slice(&[self.type_id(matrix.element)?]);
                let scope = spirv::Scope::Subgroup as u32;
                for number in [scope, matrix.rows, matrix.columns, matrix.role as u32] {
                    operands.push(self.word_constant(number)?);
                }
                self.unique(spirv::Op::TypeCooperativeMatrixKHR, None, &operands)
            }
            SpirvType::Array {
                element,
                len,
                stride,
            } => {
                let operands = [self.type_id(element)?, self.word_constant(len)?];
                self.array_type(spirv::Op::TypeArray, &operands, stride)
            }
            SpirvType::RuntimeArray { element, stride } => {
                let operands = [self.type_id(element)?];
                self.array_type(spirv::Op::TypeRuntimeArray, &operands, stride)
            }
            SpirvType::Struct {
                ref name,
                ref members,
                ref decorations,
            } => self.struct_type(name.as_deref(), members, decorations)?,
        })
    }

    fn array_type(&mut self, opcode: spirv::Op, operands: &[u32], stride: Option<u32>) -> Id {
        let id = self.declaration(opcode, None, operands);
        if stride.is_some() {
            self.decoration(id, Decoration::ArrayStride, stride);
        }
        id
    }

    fn struct_type(
        &mut self,
        name: Option<&str>,
        members: &[Member],
        decorations: &Decorations,
    ) -> Result<Id> {
        let operands: Words = members
            .iter()
            .map(|member| self.type_id(member.ty))
            .collect::<Result<_>>()?;
        let id = self.declaration(spirv::Op::TypeStruct, None, &operands);
        if let Some(name) = name {
            self.emit_with_text(Section::Names, spirv::Op::Name, &[id], name, &[]);
        }
        for &(decoration, literal) in decorations {
            self.decoration(id, decoration, literal);
        }
        for (member, number) in members.iter().zip(0..) {
            let offset = member
                .offset
                .map(|offset| (Decoration::Offset, Some(offset)));
            for (decoration, literal) in
                offset.into_iter().chain(member.decorations.iter().copied())
            {
                let mut words = Words::from_slice(&[id, number, decoration as u32]);
                words.extend(literal);
                self.emit(Section::Decorations, spirv::Op::MemberDecorate, &words);
            }
        }
        Ok(id)
    }

    pub(super) fn word_constant(&mut self, value: u32) -> Result<Id> {
        self.constant(&Attr::Scalar(value.into(), Type::I32), Type::I32)
    }

    pub(super) fn constant(&mut self, value: &Attr, ty: Type) -> Result<Id> {
        let type_id = Some(self.type_id(ty)?);
        Ok(match *value {
            Attr::Scalar(0, found) if found == ty && ty.bits() == Some(1) => {
                self.unique(spirv::Op::ConstantFalse, type_id, &[])
            }
            Attr::Scalar(_, found) if found == ty && ty.bits() == Some(1) => {
                self.unique(spirv::Op::ConstantTrue, type_id, &[])
            }
            Attr::Scalar(bits, found) if found == ty => {
                self.unique(spirv::Op::Constant, type_id, &literal(bits, ty))
            }
            Attr::Dense(_, ref bits) if **bits == [0] && ty.as_spirv().is_some() => {
                self.unique(spirv::Op::ConstantNull, type_id, &[])
            }
            _ => {
                let parts = dialect::constant_parts(value, ty);
                let parts = parts.ok_or_else(|| {
                    self.error(format!("has a value that is no constant of type {ty}"))
                })?;
                let mut ids = Words::new();
                // A run of equal parts is written once, so that a splat of nested arrays takes
                // linear time.
                for run in parts.chunk_by(|a, b| a == b) {
                    let id = self.constant(&run[0].0, run[0].1)?;
                    ids.extend(std::iter::repeat_n(id, run.len()));
                }
                self.unique(spirv::Op::ConstantComposite, type_id, &ids)
            }
        })
    }

    pub(super) fn spec_constant(&mut self, op: Op, id: Id) -> Result<()> {
        let Some(&Attr::Scalar(bits, ty)) = self.ir.attr(op, "default_value") else {
            return Err(self.error("has a default value that is no scalar"));
        };
        let mut words = Words::from_slice(&[self.type_id(ty)?, id]);
        let opcode = match (ty.bits(), bits) {
            (Some(1), 0) => spirv::Op::SpecConstantFalse,
            (Some(1), _) => spirv::Op::SpecConstantTrue,
            _ => {
                words.extend(literal(bits, ty));
                spirv::Op::SpecConstant
            }
        };
        self.emit(Section::Declarations, opcode, &words);
        Ok(())
    }
}

/// The words of a number. A narrow signed integer fills its word with its sign.
pub(super) fn literal(bits: u64, ty: Type) -> Words {
    match *ty.kind() {
        _ if ty.bits() == Some(64) => Words::from_slice(&[bits as u32, (bits >> 32) as u32]),
        TypeKind::Int(width, Signedness::Signed) => {
            Words::from_slice(&[sign_extend(bits, width) as u32])
        }
        _ => Words::from_slice(&[bits as u32]),
    }
}
