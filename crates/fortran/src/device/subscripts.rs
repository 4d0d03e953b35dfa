//! What the source calls the subscripts of an access, for the message about one that is out of
//! bounds.

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Op, Value, Values};

use super::Translator;
use super::value::{Column, Pointer, View};
use crate::fir::components;

impl Translator<'_> {
    /// The first bounds that an array is seen with are those of its own name. Later ones may be a
    /// dummy argument's.
    pub(super) fn note_lower_bounds(&mut self, array: &Pointer, lower: &[Value]) {
        let Pointer::View(view) = array else { return };
        for (axis, &lower) in view.axes.iter().zip(lower) {
            let is_whole = self.e.constant(axis.step) == Some(1)
                && self.e.constant(view.first[axis.dimension]) == Some(0);
            if is_whole && self.e.is_known(lower) {
                let key = (view.column.clone(), axis.dimension);
                self.storage.lower_bounds.entry(key).or_insert(lower);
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
        let origin = |at| (0..=column.path.len()).find_map(|length| noted(at, length));
        (0..rank).map(|at| origin(at).unwrap_or(one)).collect()
    }

    /// `access` is a load, a store or a view of the first element of `view`.
    pub(super) fn name_subscripts(&mut self, access: Op, view: &View) {
        if view.first.is_empty() && !self.names_scalars {
            return;
        }
        let root = self.root(view.column.root);
        let mut ty = root.element.clone();
        let mut ranks = vec![root.sizes.len()];
        let name = self.column_name(&view.column);
        for &number in &view.column.path {
            let component = &components(self.types, &ty).expect("the path is valid")[number];
            ranks.push(component.extents().len());
            ty = component.element().clone();
        }
        // Fortran counts the dimensions of each array from the innermost.
        let dimensions =
            Attr::i64_array(ranks.into_iter().flat_map(|rank| (1..=rank as i64).rev()));
        let origins = self.origins(&view.column, view.first.len());
        let skipped = self.shadow(view).map_or(&[][..], |shadow| &shadow.first);
        let origins = origins.into_iter().enumerate().map(|(at, origin)| {
            let skipped = skipped.get(at).and_then(|&first| self.e.constant(first));
            self.e.constant(origin).unwrap_or(1) + skipped.unwrap_or(0)
        });
        let fields = [
            ("dimensions", dimensions),
            ("name", Attr::string(&name)),
            ("origins", Attr::i64_array(origins)),
        ];
        let about = Attr::Dictionary(fields.into());
        self.e.ir.set_attr(access, gangplank::ARRAY, about);
    }
}
