//! How a value is made of parts, down to the scalars that a kernel can hold.

use std::rc::Rc;

use gangplank_frontend::{Type, TypeKind};

use super::types::{FirType, Types};

/// How a kernel holds a value of this type, if it is one number.
pub fn scalar(ty: &FirType) -> Option<Type> {
    match *ty {
        FirType::Number(number) if !matches!(number.kind(), TypeKind::Complex(_)) => Some(number),
        FirType::Logical(bytes)
        | FirType::Character {
            bytes,
            length: Some(1),
        } => Some(Type::int(8 * bytes)),
        _ => None,
    }
}

/// The components of a derived type. A complex number has its two parts, and a string the array of
/// its characters.
pub fn components(types: &Types, ty: &FirType) -> Option<Vec<FirType>> {
    match *ty {
        FirType::Record(ref name) => {
            let fields = types.fields(name);
            Some(fields.iter().map(|field| field.ty.clone()).collect())
        }
        FirType::Number(number) => match *number.kind() {
            TypeKind::Complex(part) => Some(vec![FirType::Number(part); 2]),
            _ => None,
        },
        FirType::Character {
            bytes,
            length: length @ Some(0 | 2..),
        } => {
            let letter = Rc::new(FirType::letter(bytes));
            Some(vec![FirType::Array(vec![length], letter)])
        }
        _ => None,
    }
}

pub fn component_offset(types: &Types, ty: &FirType, number: usize) -> Option<i64> {
    match ty {
        FirType::Record(name) => types.field_offset(name, number),
        _ => Some(number as i64 * types.layout(ty)?.0 / 2),
    }
}

/// The type of every scalar of a value, in the order of memory, unless a kernel can't hold it.
pub fn scalars(types: &Types, ty: &FirType) -> Option<Vec<Type>> {
    const MAX_SCALARS: usize = 4096;
    let all = match ty {
        FirType::Array(extents, element) => {
            let count = extents
                .iter()
                .try_fold(1usize, |count, &extent| count.checked_mul(extent? as usize))?;
            scalars(types, element)?.repeat(Some(count).filter(|&count| count <= MAX_SCALARS)?)
        }
        _ => match scalar(ty) {
            Some(scalar) => vec![scalar],
            None => components(types, ty)?
                .iter()
                .map(|part| scalars(types, part))
                .collect::<Option<Vec<_>>>()?
                .concat(),
        },
    };
    (all.len() <= MAX_SCALARS).then_some(all)
}
