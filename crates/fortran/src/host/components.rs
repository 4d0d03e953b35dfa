//! Tells the runtime where a derived type has the descriptors of its allocatable and pointer
//! components.

use std::ops::Range;
use std::rc::Rc;

use gangplank_frontend::Type;
use indexmap::IndexSet;

use crate::fir::{FirType, Types};

/// Each descriptor in a value: its bytes, and its type.
pub(super) fn descriptors_in(types: &Types, ty: &FirType) -> Vec<(Range<i64>, FirType)> {
    let size = |ty| types.layout(ty).map_or(0, |(bytes, _)| bytes);
    let shifted = |inner: Vec<(Range<i64>, FirType)>, by: i64| {
        inner
            .into_iter()
            .map(move |(bytes, ty)| (bytes.start + by..bytes.end + by, ty))
    };
    match ty {
        FirType::Box { .. } => vec![(0..size(ty), ty.clone())],
        FirType::Record(name) => {
            let fields = types.fields(name);
            let in_field = |number: usize| {
                let offset = types.field_offset(name, number).unwrap_or(0);
                shifted(descriptors_in(types, &fields[number].ty), offset)
            };
            (0..fields.len()).flat_map(in_field).collect()
        }
        FirType::Array(_, element) => match descriptors_in(types, element) {
            inner if inner.is_empty() => inner,
            inner => {
                let starts = (0..size(ty)).step_by(size(element).max(1) as usize);
                starts
                    .flat_map(|start| shifted(inner.clone(), start))
                    .collect()
            }
        },
        _ => Vec::new(),
    }
}

/// The text of the runtime's `Layout` for the elements of a variable of this type, if they have
/// descriptors.
pub(super) fn layout(types: &Types, ty: Type) -> Option<String> {
    let record = |ty: &FirType| match ty {
        FirType::Record(name)
            if types.layout(ty).is_some() && !descriptors_in(types, ty).is_empty() =>
        {
            Some(name.clone())
        }
        _ => None,
    };
    let mut records: IndexSet<Rc<str>> = [record(types.of(ty).data().element())?].into();
    let mut text = String::new();
    let mut next = 0;
    while let Some(name) = records.get_index(next).cloned() {
        for (bytes, descriptor) in descriptors_in(types, &FirType::Record(name)) {
            let is_allocatable = u8::from(descriptor.is_allocatable());
            let data = descriptor.target().and_then(|data| record(data.element()));
            let number = data.map_or(-1, |name| records.insert_full(name).0 as i64);
            let size = bytes.end - bytes.start;
            text += &format!("{},{size},{is_allocatable},{number} ", bytes.start);
        }
        text.push(';');
        next += 1;
    }
    Some(text)
}
