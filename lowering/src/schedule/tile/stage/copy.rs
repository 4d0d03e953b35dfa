//! How the threads of a block copy a strip of one operand, and how they read it back.
//!
//! An element of the strip has five [coordinates](Coordinate), each of which takes a power of two
//! of values. Written one after another they make its number, and the threads take the numbers in
//! turn, a *piece* of a few elements at a time. So the order of the coordinates decides which
//! elements a thread moves in one access, and which lie side by side in neighbouring threads.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Loc, Mapping, Type, Value, Values};

use super::contraction::Operand;
use super::plan::{Side, Thread, scaled_sum};
use super::tier::{Layout, lanes};
use crate::schedule::storage::{allocate_tile, load_wide, store_wide};
use crate::schedule::tile::space::Space;

/// The wide loads that fill a sector.
const SECTOR_GRANULES: i64 = 2;

/// The first three say whose iteration an element belongs to, and the others which step.
#[derive(Clone, Copy)]
enum Coordinate {
    Owner,
    Run,
    Lane,
    Granule,
    StepInGranule,
}

/// One operand's part of workgroup memory, and the elements that this thread copies there.
pub(super) struct Strip<'a> {
    thread: &'a Thread<'a>,
    operand: &'a Operand,
    steps: &'a Space,
    memory: Value,
    layout: Layout,
    pieces: Vec<Vec<Element>>,
    /// Whether the elements of a piece lie side by side in `memory`.
    has_whole_pieces: bool,
    /// The condition that the thread has a piece, if there are too few for all.
    has_piece: Option<Value>,
}

struct Element {
    /// The induction variables of the side.
    iteration: Values,
    granule: Value,
    step_in_granule: Value,
    /// Where it goes in workgroup memory.
    index: Value,
}

impl<'a> Strip<'a> {
    /// Works out here, before the loop over strips, all that is the same for each.
    pub(super) fn new(
        b: &mut Builder,
        thread: &'a Thread,
        operand: &'a Operand,
        steps: &'a Space,
    ) -> Self {
        let plan = thread.plan;
        let layout = plan.tier.layout(b, plan.contraction, operand);
        let element = stored_type(b.ty(operand.value));
        let mut strip = Self {
            thread,
            operand,
            steps,
            memory: allocate_tile(b, layout.len, element, true),
            layout,
            pieces: Vec::new(),
            has_whole_pieces: false,
            has_piece: None,
        };
        let order = strip.order();
        let (first, piece) = order[0];
        strip.has_whole_pieces = match first {
            Coordinate::Lane => layout.slot_stride == 1,
            _ => layout.step_stride == 1,
        };
        let threads = plan.tier.all_threads();
        let pieces = plan.tier.strip * plan.tier.extent(operand.side) / piece;
        let id = scaled_sum(b, thread.ids[1], plan.tier.threads[0], thread.ids[0]);
        if pieces < threads {
            strip.has_piece = Some(b.cmpi_int(IntPredicate::Slt, id, pieces));
        }
        for round in 0..(pieces / threads).max(1) {
            let element = |at| {
                let number = Number {
                    id,
                    ids: piece..piece * threads,
                    rest: round * threads * piece + at,
                };
                let (varying, constant) = number.coordinates(b, &order);
                strip.element(b, varying, constant)
            };
            let elements = (0..piece).map(element).collect();
            strip.pieces.push(elements);
        }
        strip
    }

    fn side(&self) -> &'a Side {
        &self.thread.plan.sides[self.operand.side]
    }

    /// The coordinates with the number of values of each, the fastest first. The first makes a
    /// piece. One that comes twice has its low digits in the first place.
    fn order(&self) -> Vec<(Coordinate, i64)> {
        let plan = self.thread.plan;
        let side = self.side();
        let granules = plan.tier.strip / self.steps.granule;
        let owner = (Coordinate::Owner, side.threads);
        let run = (Coordinate::Run, side.runs);
        let lane = (Coordinate::Lane, side.lanes);
        let granule = (Coordinate::Granule, granules);
        let step = (Coordinate::StepInGranule, self.steps.granule);
        let is_product = plan.contraction.is_product();
        if is_product && (self.operand.along_side || !self.operand.along_steps) {
            vec![lane, owner, run, step, granule]
        } else if !plan.is_wide || self.operand.lanes == 1 || self.steps.granule == 1 {
            vec![lane, step, granule, owner, run]
        } else if is_product {
            // The lanes of a load go to different steps in workgroup memory. More neighbours than
            // fill a sector would meet in its banks.
            let low = (Coordinate::Granule, SECTOR_GRANULES);
            let high = (Coordinate::Granule, granules / SECTOR_GRANULES);
            vec![step, low, lane, owner, run, high]
        } else {
            vec![step, granule, lane, owner, run]
        }
    }

    fn element(&self, b: &mut Builder, varying: [Value; 5], constant: [i64; 5]) -> Element {
        let constant = constant.map(|it| b.index(it));
        // The constant comes last, so that the machine code can have it as an offset.
        let [start, offset] = [varying, constant].map(|[owner, run, lane, granule, step]| {
            let slot = self.side().slot(b, [owner, run, lane]);
            let step = scaled_sum(b, granule, self.steps.granule, step);
            self.index(b, step, slot)
        });
        let [owner, run, lane, granule, step_in_granule] =
            std::array::from_fn(|at| b.add(varying[at], constant[at]));
        let block = self.thread.blocks[self.operand.side];
        Element {
            iteration: self.side().iteration(b, block, [owner, run, lane]).values,
            granule,
            step_in_granule,
            index: b.add(start, offset),
        }
    }

    fn index(&self, b: &mut Builder, step: Value, slot: Value) -> Value {
        let start = b.binary_int(arith::MULI, slot, self.layout.slot_stride);
        scaled_sum(b, step, self.layout.step_stride, start)
    }

    /// The induction variables of `element`, in the strip whose first granule is `first`.
    fn variables(&self, b: &mut Builder, element: &Element, first: Value) -> Mapping {
        let mut number = b.add(first, element.granule);
        if !self
            .steps
            .fills(b, self.thread.plan.tier.strip / self.steps.granule)
        {
            number = self.steps.clamp(b, number);
        }
        let step = self.steps.point(b, number, element.step_in_granule);
        let mut mapping = self.thread.shared.clone();
        mapping.extend(self.steps.variables.iter().copied(), step);
        let side = self.side().variables().iter().copied();
        mapping.extend(side, element.iteration.iter().copied());
        mapping
    }

    pub(super) fn loaded_types(&self, ir: &Ir) -> Vec<Type> {
        let elements = self.pieces.iter().map(Vec::len).sum();
        ir.types(&self.operand.loaded).repeat(elements)
    }

    /// Loads what the thread's elements are made from. The arithmetic on that is left to
    /// [`Self::store`], since it would wait for the loads.
    pub(super) fn load(&self, b: &mut Builder, first: Value) -> Values {
        let mut loaded = Values::new();
        for element in self.pieces.iter().flatten() {
            let mut mapping = self.variables(b, element, first);
            for &op in &self.operand.slice {
                b.copy(op, &mut mapping);
            }
            loaded.extend(mapping.get_all(&self.operand.loaded));
        }
        loaded
    }

    /// Makes the thread's elements from what was `loaded`, and stores them.
    pub(super) fn store(
        &self,
        b: &mut Builder,
        first: Value,
        loaded: &mut impl Iterator<Item = Value>,
    ) {
        for piece in &self.pieces {
            let mut values = Values::new();
            for element in piece {
                let mut mapping = self.variables(b, element, first);
                let own: Values = loaded.take(self.operand.loaded.len()).collect();
                for &op in &self.operand.slice {
                    // The copies of the loads go unused, and are then removed.
                    b.copy(op, &mut mapping);
                    mapping.extend(self.operand.loaded.iter().copied(), own.iter().copied());
                }
                values.push(to_stored(b, mapping.get(self.operand.value)));
            }
            b.loc = self.loc(b);
            match self.has_piece {
                Some(has_piece) => b.when(has_piece, |b| self.store_piece(b, piece, &values)),
                None => self.store_piece(b, piece, &values),
            }
        }
    }

    fn loc(&self, ir: &Ir) -> Loc {
        let op = ir.defining_op(self.operand.loaded[0]);
        ir.loc(op.expect("an op loads it"))
    }

    fn store_piece(&self, b: &mut Builder, piece: &[Element], values: &[Value]) {
        let lanes = lanes(b.ty(self.operand.value)) as usize;
        if self.has_whole_pieces && piece.len() >= lanes {
            for (elements, values) in piece.chunks(lanes).zip(values.chunks(lanes)) {
                store_wide(b, values, self.memory, &[elements[0].index]);
            }
        } else {
            for (element, &value) in piece.iter().zip(values) {
                b.store(value, self.memory, &[element.index]);
            }
        }
    }

    /// For each of `count` steps from `step` on, the operand in each of the thread's iterations.
    pub(super) fn read(&self, b: &mut Builder, step: Value, count: i64) -> Vec<Values> {
        b.loc = self.loc(b);
        let side = self.side();
        let mut values = vec![Values::new(); count as usize];
        let zero = b.index(0);
        let slot = side.slot(b, [self.thread.ids[self.operand.side], zero, zero]);
        let first = self.index(b, step, slot);
        for run in 0..side.runs {
            let slots = run * side.threads * side.lanes;
            let start = b.binary_int(arith::ADDI, first, slots * self.layout.slot_stride);
            if self.layout.slot_stride == 1 {
                for (later, values) in (0..).zip(&mut values) {
                    let start = b.binary_int(arith::ADDI, start, later * self.layout.step_stride);
                    values.extend(self.read_neighbours(b, start, side.lanes));
                }
            } else {
                for (values, value) in values.iter_mut().zip(self.read_neighbours(b, start, count))
                {
                    values.push(value);
                }
            }
        }
        values
    }

    /// `count` elements from `start` on, which is a multiple of it or of a whole access.
    fn read_neighbours(&self, b: &mut Builder, start: Value, count: i64) -> Values {
        let ty = b.ty(self.operand.value);
        let width = if count >= lanes(ty) { lanes(ty) } else { 1 };
        let mut values = Values::new();
        for offset in (0..count).step_by(width as usize) {
            let index = b.binary_int(arith::ADDI, start, offset);
            if width == 1 {
                values.push(b.load(self.memory, &[index]));
            } else {
                values.extend(load_wide(b, self.memory, &[index], width as usize).1);
            }
        }
        values
            .into_iter()
            .map(|it| from_stored(b, it, ty))
            .collect()
    }
}

/// The number of an element: some of its bits are the thread's `id`, and the others are constant.
struct Number {
    id: Value,
    /// The place values of the bits that the id takes.
    ids: std::ops::Range<i64>,
    rest: i64,
}

impl Number {
    /// Each coordinate is the sum of a part that comes from the id and a constant.
    fn coordinates(&self, b: &mut Builder, order: &[(Coordinate, i64)]) -> ([Value; 5], [i64; 5]) {
        let mut varying = [b.index(0); 5];
        let mut constant = [0; 5];
        let mut scales = [1; 5];
        let mut place = 1;
        for &(coordinate, radix) in order {
            let at = coordinate as usize;
            let start = place.max(self.ids.start);
            let end = (place * radix).min(self.ids.end);
            if start < end {
                let shifted = b.binary_int(arith::DIVUI, self.id, start / self.ids.start);
                let digit = b.binary_int(arith::REMUI, shifted, end / start);
                varying[at] = scaled_sum(b, digit, scales[at] * start / place, varying[at]);
            }
            constant[at] += self.rest / place % radix * scales[at];
            scales[at] *= radix;
            place *= radix;
        }
        (varying, constant)
    }
}

/// A narrow value takes a whole word. Storing part of one would need atomics.
fn stored_type(ty: Type) -> Type {
    if ty.bits() < Some(32) { Type::I32 } else { ty }
}

fn same_width_integer(ty: Type) -> Type {
    Type::int(ty.bits().expect("an operand is a number"))
}

fn to_stored(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    if stored_type(ty) == ty {
        return value;
    }
    let bits = b.cast(arith::BITCAST, value, same_width_integer(ty));
    b.cast(arith::EXTUI, bits, Type::I32)
}

fn from_stored(b: &mut Builder, stored: Value, ty: Type) -> Value {
    if stored_type(ty) == ty {
        return stored;
    }
    let bits = b.cast(arith::TRUNCI, stored, same_width_integer(ty));
    b.cast(arith::BITCAST, bits, ty)
}
