//! `private`, `firstprivate` and `reduction`. An item becomes one for each column of its variable.

use gangplank_frontend::attr::NamedAttr;
use gangplank_frontend::dialects::{Dialect, acc};
use gangplank_frontend::enums::ReductionOperator as Operator;
use gangplank_frontend::{Attr, NewOp, Op, OpKind, Result, Traits, Value, Values};

use super::Translator;
use super::address::Subscript;
use super::storage::{Shadow, Sharing};
use super::value::{Axis, Descriptor, Meaning, Pointer, View};
use crate::fir::{self, FirType, scalar};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    Private,
    Firstprivate,
    Reduction,
}

impl Purpose {
    pub fn openacc_field(self) -> &'static str {
        match self {
            Self::Private => "privateOperands",
            Self::Firstprivate => "firstprivateOperands",
            Self::Reduction => "reductionOperands",
        }
    }

    fn openacc_op(self) -> OpKind {
        [acc::PRIVATE, acc::FIRSTPRIVATE, acc::REDUCTION][self as usize]
    }
}

/// What the new op gets for the items of the old one.
#[derive(Default)]
pub struct Clauses {
    pub groups: Vec<(&'static str, Values)>,
    pub attrs: Vec<NamedAttr>,
    /// The operands for which OpenMP gives the region an argument.
    pub stand_ins: Values,
    /// Each with the number of the argument that is its memref, unless it has that already.
    shadows: Vec<(Shadow, Option<usize>)>,
}

impl Clauses {
    fn add(&mut self, field: &'static str, operand: Value) {
        match self.groups.iter_mut().find(|group| group.0 == field) {
            Some(group) => group.1.push(operand),
            None => self.groups.push((field, Values::from_elem(operand, 1))),
        }
    }

    /// Gives the number of the argument.
    fn add_openmp(&mut self, purpose: Purpose, operand: Value, recipe: Attr) -> usize {
        let [field, list] = if purpose == Purpose::Reduction {
            ["reduction_vars", "reduction_syms"]
        } else {
            ["private_vars", "private_syms"]
        };
        self.add(field, operand);
        let earlier = self.attrs.extract_if(.., |attr| attr.0 == list).next();
        let recipes = earlier
            .iter()
            .flat_map(|attr| attr.1.as_array().unwrap_or_default())
            .cloned()
            .chain([recipe]);
        self.attrs.push((list, Attr::Array(recipes.collect())));
        self.stand_ins.push(operand);
        self.stand_ins.len() - 1
    }
}

impl Translator<'_> {
    pub(super) fn enter_scope(&mut self, clauses: Clauses, arguments: &[Value]) {
        let resolve = |(shadow, argument): (Shadow, Option<usize>)| Shadow {
            memref: argument.map_or(shadow.memref, |at| arguments[at]),
            ..shadow
        };
        self.storage
            .shadows
            .extend(clauses.shadows.into_iter().map(resolve));
    }

    /// The data that a clause on `variable` is about, which for an allocatable is behind its
    /// descriptor.
    pub(super) fn data_of(&mut self, variable: Value) -> Result<(Pointer, FirType)> {
        let pointer = self.pointer(variable)?;
        let ty = self.type_of(variable);
        match ty.target() {
            Some(described) if described.is_box() => {
                let target = described.target().unwrap_or(described).clone();
                Ok((self.load_descriptor(pointer, described)?.pointer, target))
            }
            Some(target) if target.extents().is_empty() => Ok((pointer, target.clone())),
            Some(target) => Ok((self.as_typed(pointer, target)?, target.clone())),
            None => Err(self.unsupported_type(&ty)),
        }
    }

    pub(super) fn share(&mut self, variable: Value, sharing: Sharing) -> Result<()> {
        let (pointer, ty) = self.data_of(variable)?;
        for view in self.columns(pointer, ty.element())? {
            if let Some(variable) = self.variable(view.column.root) {
                self.storage.sharing.insert(variable.key.clone(), sharing);
            }
        }
        Ok(())
    }

    /// Adds one item of `owner` to `clauses`, and gives what its region means by the variable.
    pub(super) fn clause(
        &mut self,
        owner: Op,
        purpose: Purpose,
        variable: Value,
        bounds: &[Value],
        recipe: Op,
        clauses: &mut Clauses,
    ) -> Result<Meaning> {
        let ir = self.fir();
        let is_openmp = ir.kind(owner).dialect() == Dialect::Omp;
        let is_outermost = ir.has(owner, Traits::LAUNCH);
        let meaning = self.meaning(variable)?;
        let ty = self.type_of(variable);
        if let Some(described) = ty.target().filter(|it| it.is_pointer())
            && purpose != Purpose::Reduction
        {
            let cell =
                self.private_pointer(variable, described, purpose == Purpose::Firstprivate)?;
            self.cells.unplaced.push(cell.column.root);
            return Ok(Meaning::Pointer(Pointer::View(cell)));
        }
        let has_defaults = purpose == Purpose::Private && self.has_default_values(recipe);
        if has_defaults && is_outermost {
            let error =
                self.refusal("a type with default values can't be private on the `target` itself");
            return Err(error.with_help("declare the variable in a `block` inside the region"));
        }
        if is_outermost && (purpose == Purpose::Firstprivate || is_openmp) {
            // The first value is the host's, whether or not the variable is present.
            self.share(variable, Sharing::Firstprivate)?;
        }
        let (pointer, data) = self.data_of(variable)?;
        let pointer = self.bounded(pointer, bounds)?;
        // OpenMP code may use the original beside its copy, as for `lastprivate`. OpenACC code
        // means the copy by both.
        let has_own_name = is_openmp && !is_outermost && purpose != Purpose::Reduction;
        self.storage.copies += u32::from(has_own_name);
        let copy = has_own_name.then_some(self.storage.copies);
        let extents = pointer.extents();
        let columns = self.columns(pointer, data.element())?;
        let (purpose, defaults) = if has_defaults {
            (
                Purpose::Firstprivate,
                self.default_columns(&extents, data.element())?,
            )
        } else {
            (purpose, Vec::new())
        };
        for (number, view) in columns.iter().enumerate() {
            if is_outermost
                && (is_openmp || purpose == Purpose::Firstprivate && view.first.is_empty())
            {
                continue;
            }
            let (original, sizes) = self.item(defaults.get(number).unwrap_or(view), purpose)?;
            let recipe =
                self.declare_recipe(recipe, purpose, self.e.ir.ty(original), data.element())?;
            let mut shadow = Shadow::new(view, original, sizes);
            shadow.copy = copy.unwrap_or(view.copy);
            let mut argument = None;
            if is_openmp {
                argument = Some(clauses.add_openmp(purpose, original, recipe));
            } else {
                shadow.memref = self.openacc_item(purpose, view, original, recipe);
                clauses.add(purpose.openacc_field(), shadow.memref);
            }
            // The passes see to the copies of a reduction.
            if purpose == Purpose::Reduction {
                shadow.memref = original;
                argument = None;
            }
            clauses.shadows.push((shadow, argument));
        }
        Ok(match (meaning, copy) {
            (Meaning::Pointer(pointer), Some(copy)) => Meaning::Pointer(pointer.in_copy(copy)),
            (Meaning::Descriptor(Descriptor { pointer, lower }), Some(copy)) => {
                let pointer = pointer.in_copy(copy);
                Meaning::Descriptor(Descriptor { pointer, lower })
            }
            (meaning, _) => meaning,
        })
    }

    /// Adds an item that has only an operator, as those of `reduce` have.
    pub(super) fn reduction(
        &mut self,
        variable: Value,
        operator: Operator,
        clauses: &mut Clauses,
    ) -> Result<()> {
        let (pointer, data) = self.data_of(variable)?;
        for view in self.columns(pointer, data.element())? {
            let (memref, sizes) = self.item(&view, Purpose::Reduction)?;
            let recipe = self.declare_reduction(operator, self.e.ir.ty(memref), data.element())?;
            let item = self.openacc_item(Purpose::Reduction, &view, memref, recipe);
            clauses.add(Purpose::Reduction.openacc_field(), item);
            let shadow = Shadow::new(&view, memref, sizes);
            clauses.shadows.push((shadow, None));
        }
        Ok(())
    }

    fn openacc_item(
        &mut self,
        purpose: Purpose,
        view: &View,
        original: Value,
        recipe: Attr,
    ) -> Value {
        let ty = self.e.ir.ty(original);
        let name = self.name_of(view.column.root);
        let item = NewOp::new(purpose.openacc_op()).groups(&[("var", &[original])]);
        let item = item
            .attr("varType", Attr::Type(ty.element()))
            .attr("recipe", recipe)
            .attr("name", name);
        self.e.b().value(item.result(ty))
    }

    pub(super) fn has_default_values(&self, recipe: Op) -> bool {
        let ir = self.fir();
        let mut initializes = |op| fir::callee(ir, op) == Some("_FortranAInitialize");
        ir.find(recipe, &mut initializes).is_some()
    }

    /// A new variable with its default values, for private copies to start from.
    fn default_columns(&mut self, extents: &[Value], element: &FirType) -> Result<Vec<View>> {
        let variable = Pointer::View(self.local_root(element, extents)?);
        self.initialize(variable.clone(), element)?;
        self.columns(variable, element)
    }

    /// Only the association is private, not the target.
    pub(super) fn private_pointer(
        &mut self,
        variable: Value,
        ty: &FirType,
        is_copied: bool,
    ) -> Result<View> {
        let cell = self.local_root(ty, &[])?;
        if is_copied {
            let holder = self.pointer(variable)?;
            let association = self.load(holder, ty)?;
            self.store(association, Pointer::View(cell.clone()), ty)?;
        }
        Ok(cell)
    }

    fn bounded(&mut self, pointer: Pointer, bounds: &[Value]) -> Result<Pointer> {
        let ir = self.fir();
        let mut subscripts = Vec::new();
        let ops = bounds.iter().map(|&it| ir.defined_by(it, acc::BOUNDS));
        for op in ops.flatten() {
            let mut limit = |name| {
                fir::clause(ir, op, name)
                    .map(|it| self.index(it))
                    .transpose()
            };
            let first = limit("lowerbound")?;
            let last = limit("upperbound")?;
            let extent = limit("extent")?;
            let first = first.unwrap_or_else(|| self.e.index(0));
            let one = self.e.index(1);
            let extent = last
                .map(|last| self.e.trip_count([first, last, one]))
                .or(extent);
            subscripts.push(Subscript {
                first,
                range: extent.map(|extent| [extent, one]),
            });
        }
        self.section(pointer, &subscripts)
    }

    /// The memref that a clause takes for `view`, and its sizes. A copy without a
    /// first value only needs one of the right shape.
    fn item(&mut self, view: &View, purpose: Purpose) -> Result<(Value, Values)> {
        let ty = scalar(&view.element).expect("columns hold scalars");
        let mut sizes = Values::from_elem(self.e.index(1), view.first.len());
        for axis in &view.axes {
            sizes[axis.dimension] = axis.extent;
        }
        let has_stride = |axis: &Axis| self.e.constant(axis.step) != Some(1);
        if view.overruns || view.axes.iter().any(has_stride) {
            return Err(self.refusal("a section with strides can't be private or reduced"));
        }
        if purpose == Purpose::Private {
            let mold = self.e.alloca(self.e.position, &sizes, ty);
            return Ok((self.e.name(mold, self.name_of(view.column.root)), sizes));
        }
        if purpose == Purpose::Reduction {
            self.note_write(view, true);
        } else if let Some(value) = self.as_argument(view, ty) {
            return Ok((self.e.cell(self.e.position, value), Values::new()));
        }
        let (memref, first) = self.locate(view)?;
        let whole = match self.shadow(view) {
            Some(shadow) => shadow.sizes.clone(),
            None => self.geometry(&view.column)?.0,
        };
        let is_whole = sizes == whole
            && !self.is_open_ended(view.column.root)
            && first.iter().all(|&index| self.e.constant(index) == Some(0));
        if is_whole {
            return Ok((memref, sizes));
        }
        let section = self.e.subview(memref, &first, &sizes);
        self.name_subscripts(self.e.ir.defining_op(section).expect("it is a view"), view);
        Ok((section, sizes))
    }
}
