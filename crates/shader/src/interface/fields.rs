//! The members of a buffer that a user gives one by one, and where their numbers lie.

use std::ops::Range;

use super::{Number, Slot};
use crate::binary::Result;
use crate::types::Kind;

const MAX_FIELDS: usize = 1 << 12;

/// A member of a variable that is not a struct: an array of elements, or just one.
#[derive(Clone, Debug)]
pub struct Field {
    /// What a user may call it, the fullest name first.
    pub names: Vec<String>,
    /// Bytes, if an element mixes types.
    pub number: Number,
    /// `None` for an array of any length.
    pub count: Option<u32>,
    /// If an element is a matrix, its two sizes in the order of memory.
    pub matrix: Option<[u32; 2]>,
    pub(crate) offset: usize,
    pub(crate) stride: usize,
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

    /// Puts the numbers of whole elements into `variable`, which grows to hold them.
    pub fn store(&self, mut numbers: &[u8], variable: &mut Vec<u8>) {
        let end = self.offset + numbers.len() / self.element_bytes() * self.stride;
        variable.resize(end.max(variable.len()), 0);
        for place in self.places(numbers.len()) {
            let run = numbers
                .split_off(..place.len())
                .expect("the places add up to the numbers");
            variable[place].copy_from_slice(run);
        }
    }

    /// Takes back as many bytes of numbers as were stored.
    pub fn load(&self, variable: &[u8], length: usize) -> Vec<u8> {
        let runs: Vec<&[u8]> = self.places(length).map(|place| &variable[place]).collect();
        runs.concat()
    }
}

/// The way from a variable to one of its members.
#[derive(Clone)]
pub(crate) struct Names {
    pub slot: Slot,
    /// The variable's name, and then those of the members. One that is unknown is empty.
    pub declared: Vec<String>,
    /// The number of each member.
    pub path: Vec<usize>,
}

impl Names {
    pub fn of_variable(slot: Slot, name: &str) -> Self {
        Self {
            slot,
            declared: vec![name.to_owned()],
            path: Vec::new(),
        }
    }

    /// All that a user may write. The only field of a variable also has that one's names.
    pub fn spellings(&self, is_alone: bool) -> Vec<String> {
        let mut names = Vec::new();
        if self.declared.last().is_some_and(|name| !name.is_empty()) {
            let declared = self.declared.iter().map(String::as_str);
            let known: Vec<&str> = declared.filter(|name| !name.is_empty()).collect();
            names.extend((0..known.len()).map(|first| known[first..].join(".")));
        }
        let mut numbered = self.slot.numbered();
        if !is_alone {
            numbered.extend(self.path.iter().map(|member| format!(".{member}")));
        } else if !self.declared[0].is_empty() && !self.path.is_empty() {
            names.push(self.declared[0].clone());
        }
        names.push(numbered);
        names
    }
}

/// The fields of a variable of type `ty`, in order.
pub(crate) fn fields(ty: &Kind, names: Names) -> Result<Vec<Field>> {
    let mut found = Vec::new();
    let mut pending = vec![(ty, 0, names)];
    while let Some((ty, offset, names)) = pending.pop() {
        if found.len() + pending.len() > MAX_FIELDS {
            return Err("it has too many members to give one by one".into());
        }
        let Kind::Struct(members) = ty else {
            found.push((field(ty, offset)?, names));
            continue;
        };
        for (number, member) in members.iter().enumerate().rev() {
            let mut names = names.clone();
            names.declared.push(member.name.clone());
            names.path.push(number);
            pending.push((&member.ty, offset + member.offset as usize, names));
        }
    }
    let is_alone = found.len() == 1;
    let named = |(field, names): (Field, Names)| Field {
        names: names.spellings(is_alone),
        ..field
    };
    Ok(found.into_iter().map(named).collect())
}

/// A field without its names.
fn field(ty: &Kind, offset: usize) -> Result<Field> {
    let (element, count, stride) = match *ty {
        Kind::Sequence {
            ref element,
            count,
            stride,
            is_array: true,
        } => (&**element, count, stride as usize),
        _ => (ty, Some(1), ty.extent() as usize),
    };
    if element.extent() > stride as u64 {
        return Err("it has an array whose elements overlap".into());
    }
    let as_bytes = || (Number::BYTE, std::iter::once(0..stride).collect());
    let (number, runs) = runs(element).unwrap_or_else(as_bytes);
    Ok(Field {
        names: Vec::new(),
        number,
        count,
        matrix: matrix_sizes(element),
        offset,
        stride,
        runs,
    })
}

fn matrix_sizes(ty: &Kind) -> Option<[u32; 2]> {
    let level = |ty: &Kind| match *ty {
        Kind::Sequence {
            ref element,
            count: Some(count),
            stride,
            is_array: false,
        } => Some((element.clone(), count, stride)),
        _ => None,
    };
    let (column, columns, column_stride) = level(ty)?;
    let (_, rows, row_stride) = level(&column)?;
    Some(if column_stride > row_stride {
        [columns, rows]
    } else {
        [rows, columns]
    })
}

/// The numbers of one element in the order of memory, if they are all of one type.
fn runs(element: &Kind) -> Option<(Number, Vec<Range<usize>>)> {
    let mut scalars = element.scalars().ok()?;
    scalars.sort_by_key(|&(_, offset)| offset);
    let number = scalars.first()?.0;
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (other, offset) in scalars {
        let start = offset as usize;
        let end = start + usize::from(number.bytes);
        match runs.last_mut() {
            _ if other != number => return None,
            Some(last) if last.end > start => return None,
            Some(last) if last.end == start => last.end = end,
            _ => runs.push(start..end),
        }
    }
    Some((number, runs))
}
