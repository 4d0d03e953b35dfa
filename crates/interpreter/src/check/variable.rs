//! What a Fortran program calls the memory that an access reaches.

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::{Attr, Ir, Op};

pub struct Variable {
    name: String,
    /// For each dimension of the memref, its number in the source. Each array on the way to a
    /// component counts down to 1.
    dimensions: Vec<i64>,
    /// The lower bounds, as far as they are constants.
    origins: Vec<i64>,
}

impl Variable {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            dimensions: Vec::new(),
            origins: Vec::new(),
        }
    }

    /// The one that the access `op` names, if it is from Fortran.
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        // An atomic takes a view of its one element, and then the view names the array.
        let of_view = || {
            let view = ir.defining_op(Access::of_any(ir, op)?.memref(ir))?;
            ir.attr(view, gangplank::ARRAY)
        };
        let about = ir.attr(op, gangplank::ARRAY).or_else(of_view)?;
        let list = |name| {
            let numbers = about.field(name).and_then(Attr::as_dense_array);
            numbers.map_or(Vec::new(), <[i64]>::to_vec)
        };
        Some(Self {
            name: about.field("name")?.as_str()?.into(),
            dimensions: list("dimensions"),
            origins: list("origins"),
        })
    }

    /// Such as "`a(3, 1)`", for a memref's `indices`. `origins` are its lower bounds, if the launch
    /// has given them.
    pub fn element(&self, indices: &[i64], origins: Option<&[i64]>) -> String {
        let name = &self.name;
        if self.dimensions.is_empty() {
            return format!("`{name}`");
        }
        if indices.len() != self.dimensions.len() {
            return format!("an element of `{name}`");
        }
        let mut text = String::new();
        let mut subscripts = Vec::new();
        let origins = origins.unwrap_or(&self.origins);
        for ((index, origin), &dimension) in indices.iter().zip(origins).zip(&self.dimensions) {
            subscripts.insert(0, index.wrapping_add(*origin).to_string());
            if dimension == 1 {
                text += &format!("({})", std::mem::take(&mut subscripts).join(", "));
            }
        }
        if name.contains('%') {
            format!("element {text} of `{name}`")
        } else {
            format!("`{name}{text}`")
        }
    }
}
