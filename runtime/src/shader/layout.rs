//! Where the numbers of a shader's variable lie in its memory.

use std::ops::Range;

use wgpu::naga::proc::Alignment;
use wgpu::naga::{ArraySize, GlobalVariable, Handle, Module, Scalar, ScalarKind, Type, TypeInner};

/// An element in more pieces than this is given as bytes.
const MAX_RUNS: usize = 1 << 16;
const MAX_FIELDS: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub kind: NumberKind,
    pub bytes: u8,
}

impl Number {
    const BYTE: Self = Self {
        kind: NumberKind::Unsigned,
        bytes: 1,
    };

    pub(super) fn of(scalar: Scalar) -> Self {
        let kind = match scalar.kind {
            ScalarKind::Bool => NumberKind::Bool,
            ScalarKind::Sint | ScalarKind::AbstractInt => NumberKind::Signed,
            ScalarKind::Uint => NumberKind::Unsigned,
            ScalarKind::Float | ScalarKind::AbstractFloat => NumberKind::Float,
        };
        Self {
            kind,
            bytes: scalar.width,
        }
    }
}

/// A member of a variable that is not a struct: an array of elements, or just one.
#[derive(Clone, Debug)]
pub struct Field {
    /// The number of each member that leads to it.
    pub path: Vec<u32>,
    /// The variable's name, and then those members'. One that is unknown is empty.
    pub names: Vec<String>,
    /// Bytes, if an element mixes types.
    pub number: Number,
    /// `None` for an array of any length.
    pub count: Option<u32>,
    offset: usize,
    stride: usize,
    /// The bytes of an element that are not padding.
    runs: Vec<Range<usize>>,
}

impl Field {
    fn element_bytes(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    pub fn numbers_per_element(&self) -> usize {
        self.element_bytes() / usize::from(self.number.bytes)
    }

    pub fn is_padded(&self) -> bool {
        self.element_bytes() != self.stride
    }

    /// The places in the variable of the first `length` bytes of numbers.
    fn places(&self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let (count, dense) = if self.is_padded() {
            (length / self.element_bytes(), 0)
        } else {
            (0, length)
        };
        let starts = (0..count).map(|element| self.offset + element * self.stride);
        let padded = starts.flat_map(|start| {
            self.runs
                .iter()
                .map(move |run| start + run.start..start + run.end)
        });
        padded.chain(std::iter::once(self.offset..self.offset + dense))
    }

    /// Puts the numbers of whole elements into `variable`, which grows to hold them in whole words.
    pub fn store(&self, mut numbers: &[u8], variable: &mut Vec<u8>) {
        let end = self.offset + numbers.len() / self.element_bytes() * self.stride;
        variable.resize(end.max(variable.len()).next_multiple_of(4), 0);
        for place in self.places(numbers.len()) {
            let run = numbers
                .split_off(..place.len())
                .expect("the places add up to the numbers");
            variable[place].copy_from_slice(run);
        }
    }

    /// Takes back as many numbers as were stored.
    pub fn load(&self, variable: &[u8], length: usize) -> Vec<u8> {
        self.places(length)
            .map(|place| &variable[place])
            .collect::<Vec<_>>()
            .concat()
    }
}

/// The least size of a variable, and its fields. An array of any length has only the elements that
/// it is given.
pub(super) fn of(
    module: &Module,
    global: &GlobalVariable,
) -> Result<(u32, Vec<Field>), &'static str> {
    let size = module.types[global.ty]
        .inner
        .try_size(module.to_ctx())
        .ok_or("is too large")?;
    let mut fields = Vec::new();
    let mut pending = vec![(
        global.ty,
        0,
        Vec::new(),
        vec![global.name.clone().unwrap_or_default()],
    )];
    while let Some((ty, offset, path, names)) = pending.pop() {
        if fields.len() + pending.len() > MAX_FIELDS {
            return Err("has too many members to give one by one");
        }
        let (element, count, stride) = match module.types[ty].inner {
            TypeInner::Struct { ref members, .. } => {
                pending.extend(members.iter().enumerate().rev().map(|(number, member)| {
                    let names = [&names[..], &[member.name.clone().unwrap_or_default()]].concat();
                    (
                        member.ty,
                        offset + member.offset as usize,
                        [&path[..], &[number as u32]].concat(),
                        names,
                    )
                }));
                continue;
            }
            TypeInner::Array {
                base,
                size: ArraySize::Constant(count),
                stride,
            } => (base, Some(count.get()), stride),
            TypeInner::Array {
                base,
                size: ArraySize::Dynamic,
                stride,
            } => (base, None, stride),
            TypeInner::BindingArray { .. } => {
                return Err("is an array of buffers, and only single ones can be given");
            }
            ref other => (
                ty,
                Some(1),
                other.try_size(module.to_ctx()).ok_or("is too large")?,
            ),
        };
        let mut runs = Runs::default();
        let stride = stride as usize;
        let (number, runs) = match (runs.add(module, element, 0), runs.number) {
            (Some(()), Some(number)) => (number, runs.runs),
            _ => (Number::BYTE, std::iter::once(0..stride).collect()),
        };
        if stride == 0 || runs.iter().any(|run| run.end > stride) {
            return Err("has an array whose elements overlap");
        }
        fields.push(Field {
            path,
            names,
            number,
            count,
            offset,
            stride,
            runs,
        });
    }
    Ok((size, fields))
}

/// The numbers of one element, if they are all of one type.
#[derive(Default)]
struct Runs {
    number: Option<Number>,
    runs: Vec<Range<usize>>,
}

impl Runs {
    fn add(&mut self, module: &Module, ty: Handle<Type>, at: usize) -> Option<()> {
        match module.types[ty].inner {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => {
                self.add_numbers(scalar, 1, at)
            }
            TypeInner::Vector { size, scalar } => self.add_numbers(scalar, size as usize, at),
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => {
                let stride = (Alignment::from(rows) * u32::from(scalar.width)) as usize;
                (0..columns as usize).try_for_each(|column| {
                    self.add_numbers(scalar, rows as usize, at + column * stride)
                })
            }
            TypeInner::Array {
                base,
                size: ArraySize::Constant(count),
                stride,
            } => (0..count.get() as usize)
                .try_for_each(|index| self.add(module, base, at + index * stride as usize)),
            TypeInner::Struct { ref members, .. } => members
                .iter()
                .try_for_each(|member| self.add(module, member.ty, at + member.offset as usize)),
            _ => None,
        }
    }

    fn add_numbers(&mut self, scalar: Scalar, count: usize, at: usize) -> Option<()> {
        let number = Number::of(scalar);
        let end = at + count * usize::from(scalar.width);
        match self.runs.last_mut() {
            Some(last) if last.end == at => last.end = end,
            _ => self.runs.push(at..end),
        }
        let first = *self.number.get_or_insert(number);
        if first != number || self.runs.len() > MAX_RUNS {
            return None;
        }
        Some(())
    }
}
