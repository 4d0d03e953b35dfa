//! What the source calls the subscripts of an access, for the message about one that is out of
//! bounds.

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Op, Value, Values};

use super::Translator;
use super::value::{Column, Pointer, View, components};
use crate::fir::FirType;

impl Translator<'_> {
    /// The first bounds that an array is seen with are those of its own name. Later ones may be a
    /// dummy argument's.
    pub(super) fn note_lower_bounds(&mut self, array: &Pointer, lower: &[Value]) {
        let Pointer::View(view) = array else { return };
        for (axis, &lower) in view.axes.iter().zip(lower) {
            let is_whole = self.e.constant(axis.step) == Some(1)
                && self.e.constant(view.first[axis.dimension]) == Some(0);
            if is_whole && self.e.is_known(lower) {
                self.storage
                    .lower_bounds
                    .entry((view.column.clone(), axis.dimension))
                    .or_insert(lower);
            }
        }
    }

    /// For each of the `rank` dimensions of a column, the subscript of its first element.
    pub(super) fn origins(&mut self, column: &Column, rank: usize) -> Values {
        let one = self.e.index(1);
        let noted = |dimension, length| {
            let outer = Column {
                root: column.root,
                path: column.path[..length].into(),
            };
            self.storage.lower_bounds.get(&(outer, dimension)).copied()
        };
        (0..rank)
            .map(|at| {
                (0..=column.path.len())
                    .find_map(|length| noted(at, length))
                    .unwrap_or(one)
            })
            .collect()
    }

    /// `access` is a load, a store or a view of the first element of `view`.
    pub(super) fn name_subscripts(&mut self, access: Op, view: &View) {
        if view.first.is_empty() {
            return;
        }
        let root = self.root(view.column.root);
        let mut ty = root.element.clone();
        let mut ranks = vec![root.sizes.len()];
        let mut name = self
            .name_of(view.column.root)
            .as_str()
            .unwrap_or_default()
            .to_owned();
        for &number in &view.column.path {
            if let FirType::Record(record) = &ty {
                name += &format!("%{}", self.types.fields(record)[number].name);
            }
            let component = components(self.types, &ty)
                .unwrap_or_default()
                .swap_remove(number);
            ranks.push(component.extents().len());
            ty = component.element().clone();
        }
        // Fortran counts the dimensions of each array from the innermost.
        let dimensions =
            Attr::i64_array(ranks.into_iter().flat_map(|rank| (1..=rank as i64).rev()));
        let skipped = self
            .shadow(view)
            .map(|shadow| shadow.first.clone())
            .unwrap_or_default();
        let origins = self
            .origins(&view.column, view.first.len())
            .into_iter()
            .enumerate()
            .map(|(at, origin)| {
                self.e.constant(origin).unwrap_or(1)
                    + skipped
                        .get(at)
                        .and_then(|&first| self.e.constant(first))
                        .unwrap_or(0)
            });
        let fields = [
            ("dimensions", dimensions),
            ("name", Attr::string(&name)),
            ("origins", Attr::i64_array(origins)),
        ];
        self.e
            .ir
            .set_attr(access, gangplank::ARRAY, Attr::Dictionary(fields.into()));
    }
}
