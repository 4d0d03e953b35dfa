//! Where the left side of a `forall` or of an assignment with vector subscripts may depend on what
//! is assigned, flang first puts the place of each element on a stack. Here that is an array of
//! their indices.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::{Diagnostic, Op, Position, Result, Type, Value};

use super::Translator;
use super::value::{Pointer, View};
use crate::fir;

pub struct SavedPlaces {
    capacity: Value,
    count: Value,
    /// Where the indices are allocated, once the rank is known.
    start: Position,
    /// Any of the places, and the indices of all.
    places: Option<(View, Value)>,
}

impl Translator<'_> {
    pub(super) fn create_stack(&mut self, op: Op) -> Result<()> {
        let ir = self.fir();
        let pushes = ir
            .users(ir.result(op))
            .filter(|&user| fir::callee(ir, user) == Some("_FortranAPushDescriptor"));
        let [push] = pushes.collect::<Vec<_>>()[..] else {
            return Err(self.overlapping_sides());
        };
        let around: Vec<Op> = ir
            .ancestors(push)
            .take_while(|&outer| !ir.is_inside(op, outer))
            .collect();
        let mut capacity = self.e.index(1);
        for &outer in around.iter().filter(|&&op| ir.kind(op) == fir::DO_LOOP) {
            let bounds @ [first, last, step] = fir::loop_bounds(ir, outer);
            let varies = |&bound: &Value| ir.is_defined_inside(bound, around[around.len() - 1]);
            if bounds.iter().any(varies) {
                return Err(self.overlapping_sides());
            }
            let bounds = [self.index(first)?, self.index(last)?, self.index(step)?];
            let trips = self.e.trip_count(bounds);
            capacity = self.e.compute(|b| b.mul(capacity, trips));
        }
        let zero = self.e.index(0);
        let saved = SavedPlaces {
            capacity,
            count: self.e.cell(self.e.position, zero),
            start: self.e.mark(),
            places: None,
        };
        self.saved_places.insert(ir.result(op), saved);
        Ok(())
    }

    pub(super) fn push_place(&mut self, stack: Value, element: Value) -> Result<()> {
        let view = self.single_element(element)?;
        let refused = self.overlapping_sides();
        let saved = self.saved_places.get_mut(&stack).ok_or(refused)?;
        let rank = self.e.index(view.first.len() as i64);
        let indices = self
            .e
            .alloca(saved.start, &[saved.capacity, rank], Type::INDEX);
        let b = &mut self.e.b();
        let number = b.load(saved.count, &[]);
        for (dimension, &index) in (0..).zip(&view.first) {
            let dimension = b.index(dimension);
            b.store(index, indices, &[number, dimension]);
        }
        let next = b.binary_int(arith::ADDI, number, 1);
        b.store(next, saved.count, &[]);
        saved.places = Some((view, indices));
        Ok(())
    }

    /// Has the descriptor at `holder` describe the place with this number.
    pub(super) fn recall_place(
        &mut self,
        stack: Value,
        number: Value,
        holder: Value,
    ) -> Result<()> {
        let saved = self.saved_places.get(&stack);
        let places = saved.and_then(|saved| saved.places.clone());
        let (mut view, indices) = places.ok_or_else(|| self.overlapping_sides())?;
        let number = self.index(number)?;
        for (dimension, index) in (0..).zip(&mut view.first) {
            let dimension = self.e.index(dimension);
            *index = self.e.b().load(indices, &[number, dimension]);
        }
        let holder = self.pointer(holder)?;
        self.store_descriptor(Pointer::View(view).into(), holder)
    }

    fn single_element(&mut self, element: Value) -> Result<View> {
        match self.pointer(element)? {
            Pointer::View(view) if view.axes.is_empty() => Ok(View {
                taken_from: Vec::new(),
                ..view
            }),
            _ => Err(self.overlapping_sides()),
        }
    }

    pub(super) fn overlapping_sides(&self) -> Diagnostic {
        self.refusal(
            "device code can't do this `forall` or assignment, whose two sides may overlap",
        )
        .with_help("write it as a loop")
    }
}
