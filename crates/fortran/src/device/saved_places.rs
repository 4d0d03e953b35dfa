//! Where the left side of a `forall` or of an assignment with vector subscripts may depend on what
//! is assigned, flang first puts the place of each element on a stack. Here that is an array of
//! their indices.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::{Diagnostic, Op, Position, Result, Type, Value, Values};

use super::Translator;
use super::value::{Descriptor, Meaning, Pointer, View};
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
            .filter(|&user| fir::symbol(ir, user, "callee") == Some("_FortranAPushDescriptor"));
        let [push] = pushes.collect::<Vec<_>>()[..] else {
            return Err(self.overlapping_sides());
        };
        let around: Vec<Op> = ir
            .ancestors(push)
            .take_while(|&outer| !ir.is_inside(op, outer))
            .collect();
        let mut capacity = self.e.index(1);
        for &outer in around
            .iter()
            .filter(|&&outer| ir.kind(outer) == fir::DO_LOOP)
        {
            let bounds = [0, 1, 2].map(|at| ir.operand(outer, at));
            if bounds
                .iter()
                .any(|&bound| ir.is_defined_inside(bound, around[around.len() - 1]))
            {
                return Err(self.overlapping_sides());
            }
            let bounds = [
                self.index(bounds[0])?,
                self.index(bounds[1])?,
                self.index(bounds[2])?,
            ];
            let trips = self.e.trip_count(bounds);
            capacity = self.e.mul(capacity, trips);
        }
        let zero = self.e.index(0);
        let count = self.e.cell(self.e.position, zero);
        let start = self.e.mark();
        self.saved_places.insert(
            ir.result(op),
            SavedPlaces {
                capacity,
                count,
                start,
                places: None,
            },
        );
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
        let places = self
            .saved_places
            .get(&stack)
            .and_then(|saved| saved.places.clone());
        let (mut view, indices) = places.ok_or_else(|| self.overlapping_sides())?;
        let number = self.index(number)?;
        for (dimension, index) in (0..).zip(&mut view.first) {
            let dimension = self.e.index(dimension);
            *index = self.e.b().load(indices, &[number, dimension]);
        }
        let ty = view.element.clone();
        let holder = self.pointer(holder)?;
        self.store(
            Meaning::Descriptor(Descriptor {
                pointer: Pointer::View(view),
                lower: Values::new(),
            }),
            holder,
            &ty,
        )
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
