//! SPIR-V's types, with their layout in a buffer.
//!
//! The IR gets none of the composites. A value is a list of *scalars*, in the order of its members
//! and elements, and of a matrix's columns.

use std::rc::Rc;

use gangplank_frontend::Type;
use gangplank_spirv_backend::reader::Instruction;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use crate::binary::{Binary, Id, Result};
use crate::interface::{Number, NumberKind};

/// A few declarations could otherwise make a type that takes for ever to walk.
const MAX_PARTS: usize = 20_000;
const MAX_DEPTH: usize = 32;
/// The scalars of a value or of a variable that is not in a buffer.
const MAX_SCALARS: u64 = 1 << 20;

pub type Ty = Rc<Kind>;

#[derive(Debug)]
pub enum Kind {
    Void,
    Scalar(Number),
    /// A vector, a matrix or an array.
    Sequence {
        element: Ty,
        /// `None` for an array of any length.
        count: Option<u32>,
        /// In bytes. It is 0 where the type is not for buffers.
        stride: u32,
        is_array: bool,
    },
    Struct(Vec<Member>),
    Pointer(Ty),
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
}

#[derive(Debug)]
pub struct Member {
    pub name: String,
    pub ty: Ty,
    pub offset: u32,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    /// What a read gives.
    pub component: Number,
    /// From 1 to 3, without the layers.
    pub axes: usize,
    pub has_layers: bool,
    /// `None` where the shader leaves it to the host.
    pub format: Option<Format>,
}

/// How a texel lies in memory.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub number: Number,
    pub channels: u8,
}

impl Kind {
    pub fn scalar_count(&self) -> u64 {
        match self {
            Self::Scalar(_) => 1,
            Self::Sequence { element, count, .. } => {
                (element.scalar_count()).saturating_mul(count.map_or(u64::MAX, u64::from))
            }
            Self::Struct(members) => {
                let counts = members.iter().map(|member| member.ty.scalar_count());
                counts.fold(0, u64::saturating_add)
            }
            _ => 0,
        }
    }

    /// The type of each scalar of a value, and its offset in a buffer.
    pub fn scalars(&self) -> Result<Vec<(Number, u64)>> {
        if self.scalar_count() > MAX_SCALARS {
            return Err(format!("a value may hold {MAX_SCALARS} numbers"));
        }
        let mut scalars = Vec::new();
        self.add_scalars(0, &mut scalars)?;
        Ok(scalars)
    }

    fn add_scalars(&self, at: u64, scalars: &mut Vec<(Number, u64)>) -> Result<()> {
        match self {
            Self::Scalar(number) => scalars.push((*number, at)),
            Self::Sequence {
                element,
                count,
                stride,
                ..
            } => {
                for index in 0..count.map_or(0, u64::from) {
                    element.add_scalars(at + index * u64::from(*stride), scalars)?;
                }
            }
            Self::Struct(members) => {
                for member in members {
                    (member.ty).add_scalars(at + u64::from(member.offset), scalars)?;
                }
            }
            _ => return Err("a value must be made of numbers here".into()),
        }
        Ok(())
    }

    pub fn scalar_types(&self) -> Result<Vec<Type>> {
        Ok(self.scalars()?.iter().map(|it| it.0.ty()).collect())
    }

    /// The type of a composite's part, and the number of the scalar at which that starts.
    pub fn part(&self, index: u32) -> Result<(Ty, u64)> {
        match self {
            Self::Sequence {
                element,
                count: Some(count),
                ..
            } if index < *count => {
                let start = element.scalar_count().saturating_mul(index.into());
                Ok((element.clone(), start))
            }
            Self::Struct(members) if (index as usize) < members.len() => {
                let before = members[..index as usize].iter();
                let counts = before.map(|member| member.ty.scalar_count());
                let start = counts.fold(0, u64::saturating_add);
                Ok((members[index as usize].ty.clone(), start))
            }
            _ => Err(format!("its operand has no part {index}")),
        }
    }

    /// The *leaves* of the type: each scalar member, however deep, with the number of times that
    /// the arrays around it repeat it.
    pub fn leaves(&self) -> Vec<(Number, u64)> {
        match self {
            Self::Scalar(number) => vec![(*number, 1)],
            Self::Sequence { element, count, .. } => {
                let count = count.map_or(1, u64::from);
                let leaves = element.leaves().into_iter();
                leaves
                    .map(|(number, length)| (number, length.saturating_mul(count)))
                    .collect()
            }
            Self::Struct(members) => members.iter().flat_map(|it| it.ty.leaves()).collect(),
            _ => Vec::new(),
        }
    }

    /// The bytes that it spans in a buffer, with one element in an array of any length.
    pub fn extent(&self) -> u64 {
        match self {
            Self::Scalar(number) => number.bytes.into(),
            Self::Sequence {
                element,
                count,
                stride,
                ..
            } => match count {
                Some(count) => {
                    let last = u64::from(count - 1) * u64::from(*stride);
                    last.saturating_add(element.extent())
                }
                None => element.extent().max((*stride).into()),
            },
            Self::Struct(members) => {
                let end = |member: &Member| member.ty.extent().saturating_add(member.offset.into());
                members.iter().map(end).max().unwrap_or(0)
            }
            _ => 0,
        }
    }
}

struct Declared {
    /// A type that we lack is an error only where it is used, since it may be another stage's.
    ty: Result<Ty>,
    parts: usize,
    depth: usize,
}

#[derive(Default)]
pub struct Types(FxHashMap<Id, Declared>);

impl Types {
    pub fn get(&self, id: Id) -> Result<Ty> {
        match self.0.get(&id) {
            Some(declared) => declared.ty.clone(),
            None => Err(format!("%{id} is not a type")),
        }
    }

    /// `constant` gives the value of an array's length.
    pub fn declare(
        &mut self,
        binary: &Binary,
        it: Instruction,
        constant: impl Fn(Id) -> Result<u32>,
    ) {
        let Some((&id, operands)) = it.operands.split_first() else {
            return;
        };
        let inner = match it.opcode {
            Op::TypeStruct => operands,
            Op::TypePointer => operands.get(1..).unwrap_or_default(),
            Op::TypeInt | Op::TypeFloat => &[],
            _ => operands.get(..1).unwrap_or_default(),
        };
        let inner = inner.iter().filter_map(|id| self.0.get(id));
        let (parts, depth) = inner.fold((1usize, 1), |(parts, depth), it| {
            (parts.saturating_add(it.parts), depth.max(it.depth + 1))
        });
        let ty = if parts > MAX_PARTS || depth > MAX_DEPTH {
            Err(format!(
                "a type may have {MAX_PARTS} parts, nested {MAX_DEPTH} deep"
            ))
        } else {
            self.read(binary, it, constant).map(Rc::new)
        };
        self.0.insert(id, Declared { ty, parts, depth });
    }

    fn read(
        &self,
        binary: &Binary,
        it: Instruction,
        constant: impl Fn(Id) -> Result<u32>,
    ) -> Result<Kind> {
        if let Some(number) = Number::declared(&it) {
            return Ok(Kind::Scalar(number));
        }
        let id = it.operands[0];
        let array = |element, count| -> Result<Kind> {
            Ok(Kind::Sequence {
                element: self.get(element)?,
                count,
                stride: binary.decoration(id, Decoration::ArrayStride).unwrap_or(0),
                is_array: true,
            })
        };
        Ok(match (it.opcode, &it.operands[1..]) {
            (Op::TypeVoid, _) => Kind::Void,
            (Op::TypeVector | Op::TypeMatrix, &[element, count @ 2..=4]) => {
                let element = self.get(element)?;
                let stride = u32::try_from(element.extent()).unwrap_or(0);
                small_sequence(element, count, stride)
            }
            (Op::TypeArray, &[element, length]) => match constant(length)? {
                0 => return Err("an array has the length 0, which a constant may have set".into()),
                length => array(element, Some(length))?,
            },
            (Op::TypeRuntimeArray, &[element]) => array(element, None)?,
            (Op::TypeStruct, members @ [_, ..]) => {
                let member = |(number, &ty)| self.member(binary, id, number, ty);
                Kind::Struct((0..).zip(members).map(member).collect::<Result<_>>()?)
            }
            (Op::TypePointer, &[class, pointee]) => match StorageClass::from_u32(class) {
                Some(StorageClass::PhysicalStorageBuffer) | None => {
                    return Err("buffer addresses are not supported".into());
                }
                Some(_) => Kind::Pointer(self.get(pointee)?),
            },
            (Op::TypeImage, operands) => Kind::Image(self.image(operands)?),
            (Op::TypeSampler, _) => Kind::Sampler,
            (Op::TypeSampledImage, &[image]) => match *self.get(image)? {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => return Err(format!("%{image} is not an image")),
            },
            (opcode, _) => return Err(format!("this Op{opcode:?} is not supported")),
        })
    }

    fn member(&self, binary: &Binary, id: Id, number: u32, ty: Id) -> Result<Member> {
        let decoration = |decoration| binary.member_decoration(id, number, decoration);
        let mut ty = self.get(ty)?;
        if let Some(stride) = decoration(Decoration::MatrixStride) {
            ty = lay_out_matrices(&ty, stride, decoration(Decoration::RowMajor).is_some());
        }
        Ok(Member {
            name: binary.name(id, Some(number)).to_owned(),
            ty,
            offset: decoration(Decoration::Offset).unwrap_or(0),
            is_volatile: decoration(Decoration::Volatile).is_some(),
        })
    }

    fn image(&self, operands: &[u32]) -> Result<ImageType> {
        let &[
            component,
            dim,
            _,
            arrayed,
            multisampled,
            sampled,
            format,
            ..,
        ] = operands
        else {
            return Err("an image's type lacks an operand".into());
        };
        let Kind::Scalar(component) = *self.get(component)? else {
            return Err("an image must hold numbers".into());
        };
        let axes = match Dim::from_u32(dim) {
            _ if multisampled != 0 => return Err("multisampled images are not supported".into()),
            Some(Dim::Dim1D | Dim::DimBuffer) => 1,
            Some(Dim::Dim2D) => 2,
            Some(Dim::Dim3D) if arrayed == 0 => 3,
            Some(Dim::DimCube) => return Err("cube maps are not supported".into()),
            _ => return Err("this kind of image is not supported".into()),
        };
        let format = match ImageFormat::from_u32(format) {
            Some(format) if format != ImageFormat::Unknown && sampled != 1 => {
                Some(texel_format(format)?)
            }
            _ => None,
        };
        Ok(ImageType {
            component,
            axes,
            has_layers: arrayed != 0,
            format,
        })
    }
}

/// A vector or a matrix.
fn small_sequence(element: Ty, count: u32, stride: u32) -> Kind {
    Kind::Sequence {
        element,
        count: Some(count),
        stride,
        is_array: false,
    }
}

/// SPIR-V puts the layout of a matrix on the member that holds it. We put it in the type, as the
/// strides of its columns and of their elements.
fn lay_out_matrices(ty: &Ty, matrix_stride: u32, is_row_major: bool) -> Ty {
    let &Kind::Sequence {
        ref element,
        count,
        stride,
        is_array,
    } = &**ty
    else {
        return ty.clone();
    };
    let (element, stride) = match **element {
        _ if is_array => (
            lay_out_matrices(element, matrix_stride, is_row_major),
            stride,
        ),
        Kind::Sequence {
            element: ref scalar,
            count: Some(rows),
            stride: bytes,
            ..
        } if is_row_major => {
            let column = small_sequence(scalar.clone(), rows, matrix_stride);
            (Rc::new(column), bytes)
        }
        _ => (element.clone(), matrix_stride),
    };
    Rc::new(Kind::Sequence {
        element,
        count,
        stride,
        is_array,
    })
}

/// A normalized format holds integers, and its image gives floats.
fn texel_format(format: ImageFormat) -> Result<Format> {
    use ImageFormat::*;
    use NumberKind::{Float, Signed, Unsigned};
    let by_channels = [
        (Float, 4, [R32f, Rg32f, Rgba32f]),
        (Float, 2, [R16f, Rg16f, Rgba16f]),
        (Unsigned, 2, [R16, Rg16, Rgba16]),
        (Unsigned, 1, [R8, Rg8, Rgba8]),
        (Signed, 2, [R16Snorm, Rg16Snorm, Rgba16Snorm]),
        (Signed, 1, [R8Snorm, Rg8Snorm, Rgba8Snorm]),
        (Signed, 4, [R32i, Rg32i, Rgba32i]),
        (Signed, 2, [R16i, Rg16i, Rgba16i]),
        (Signed, 1, [R8i, Rg8i, Rgba8i]),
        (Unsigned, 4, [R32ui, Rg32ui, Rgba32ui]),
        (Unsigned, 2, [R16ui, Rg16ui, Rgba16ui]),
        (Unsigned, 1, [R8ui, Rg8ui, Rgba8ui]),
    ];
    for (kind, bytes, formats) in by_channels {
        if let Some(position) = formats.iter().position(|&it| it == format) {
            return Ok(Format {
                number: Number::new(kind, bytes),
                channels: 1 << position,
            });
        }
    }
    Err(format!("the image format {format:?} is not supported"))
}
