//! Inputs, outputs, arrays and atomics. No two units write one element, except by atomics whose
//! order doesn't show.

use super::text::{Value, list};
use super::{Generator, Unit};
use crate::compare::Cell;
use crate::types::Scalar::{self, *};
use crate::types::Type;

/// Where a read of an input table may start. A table has room for the longest vector after that.
const INPUT_STARTS: usize = 32;
const INPUT_LEN: usize = INPUT_STARTS + 8;
pub const INTEGER_COMBINERS: &str = "addi addi muli andi ori xori maxsi maxui minsi minui";

/// Consecutive elements of a memref, all of them initialized.
#[derive(Clone)]
pub struct Array {
    pub memref: String,
    pub ty: String,
    pub element: Scalar,
    pub start: Option<Value>,
    pub len: usize,
    /// Only the unit that owns it may write it.
    pub is_owned: bool,
}

impl Generator<'_> {
    /// A read of the table of edge values, at a place that depends on the unit.
    pub(super) fn input(&mut self, ty: Type) -> Value {
        let element = ty.element;
        let rng = &mut self.rng;
        self.inputs
            .entry(element)
            .or_insert_with(|| (0..INPUT_LEN).map(|_| element.edge(rng)).collect());
        let scale = self.pick(&[1, 1, 3, 5]);
        let offset = self.rng.usize(..INPUT_STARTS);
        let spread = self.linear(self.unit().id, scale, offset);
        let at = self.with_number("andi", spread, (INPUT_STARTS - 1) as f64);
        match ty.lanes {
            None => self.emit(
                ty,
                format!("memref.load %in_{element}[{at}] : !in_{element}"),
            ),
            Some(_) => self.emit(
                ty,
                format!("vector.load %in_{element}[{at}] : !in_{element}, {ty}"),
            ),
        }
    }

    /// Adds cells to an output buffer: `len` for each unit, or for all of them together.
    fn output(&mut self, cell: Cell, len: usize, is_owned: bool) -> Array {
        let element = cell.ty;
        let unit = self.unit();
        let cells = self.outputs.entry(element).or_default();
        let first = cells.len();
        cells.resize(first + len * if is_owned { unit.count } else { 1 }, cell);
        let start = Some(if is_owned {
            self.linear(unit.id, len, first)
        } else {
            self.index(first)
        });
        Array {
            memref: format!("%out_{element}"),
            ty: format!("!out_{element}"),
            element,
            start,
            len,
            is_owned,
        }
    }

    pub(super) fn own_output(&mut self, element: Scalar, len: usize) -> Array {
        self.output(Cell::new(element, self.names + 1), len, true)
    }

    /// Stores a value where the program prints it.
    pub(super) fn observe(&mut self, value: Value, bound: Option<f64>) {
        let number = value.number;
        // In memory, upstream packs a vector of `i1` and not its elements.
        let is_mask = value.ty.element == I1 && value.ty.lanes.is_some();
        let value = if is_mask {
            self.cast("arith.extui", value, I32)
        } else {
            value
        };
        let array = self.output(
            Cell {
                bound,
                ..Cell::new(value.ty.element, number)
            },
            value.ty.len(),
            true,
        );
        self.store(value, &array, None);
    }

    fn place(&mut self, array: &Array, at: Option<Value>) -> String {
        let at = match (array.start, at) {
            (Some(start), Some(at)) => self.arith("addi", start, at),
            (start, at) => start.or(at).unwrap_or_else(|| self.index(0)),
        };
        format!("{}[{at}]", array.memref)
    }

    /// Somewhere with room for `len` elements.
    fn any_place(&mut self, array: &Array, len: usize) -> String {
        let at = self.below(array.len - len + 1);
        self.place(array, Some(at))
    }

    pub(super) fn load(&mut self, array: &Array, at: Option<Value>) -> Value {
        let place = self.place(array, at);
        self.emit(array.element, format!("memref.load {place} : {}", array.ty))
    }

    pub(super) fn store(&mut self, value: Value, array: &Array, at: Option<Value>) {
        let place = self.place(array, at);
        self.line(match value.ty.lanes {
            None => format!("memref.store {value}, {place} : {}", array.ty),
            Some(_) => format!("vector.store {value}, {place} : {}, {}", array.ty, value.ty),
        });
    }

    /// Its caller fills it.
    pub(super) fn private_array(&mut self, element: Scalar, len: usize) -> Array {
        let (size, ty) = match self.mapped_percent.is_some() && self.chance(15) {
            true => (self.index(len).to_string(), format!("memref<?x{element}>")),
            false => (String::new(), format!("memref<{len}x{element}>")),
        };
        let memref = self
            .emit(Index, format!("memref.alloca({size}) : {ty}"))
            .to_string();
        Array {
            memref,
            ty,
            element,
            start: None,
            len,
            is_owned: true,
        }
    }

    fn new_array(&mut self) -> Array {
        let element = self.scalar_type();
        let len = self.pick(&[1, 2, 3, 4, 5, 8]);
        let array = if self.unit().count * len <= 600 && self.chance(50) {
            self.own_output(element, len)
        } else {
            let array = self.private_array(element, len);
            let [start, end, step] = [0, len, 1].map(|number| self.index(number));
            let at = self.name(Index);
            self.line(format!("scf.for {at} = {start} to {end} step {step} {{"));
            let fill = |g: &mut Self| {
                let outer = g.unit();
                let id = g.arith("addi", g.unit().id, at);
                g.scope.unit = Some(Unit { id, ..outer });
                let value = g.input(element.into());
                g.store(value, &array, Some(at));
            };
            self.scoped(fill, |_, ()| {});
            self.line("}");
            array
        };
        self.scope.arrays.push(array.clone());
        array
    }

    pub(super) fn memory_op(&mut self) {
        let known = self
            .rng
            .choice(self.scope.arrays.clone())
            .filter(|_| self.chance(85));
        let array = known.unwrap_or_else(|| self.new_array());
        let takes_vectors = array.element != I1 && self.mapped_percent.is_none();
        let vector = Type::vector(self.rng.usize(1..=array.len.min(4)), array.element);
        if array.is_owned && self.chance(70) {
            if takes_vectors && self.chance(50) {
                self.vector_write(&array, vector);
            } else {
                let value = self.value(array.element);
                let at = self.below(array.len);
                self.store(value, &array, Some(at));
            }
        }
        let read = if takes_vectors && self.chance(50) {
            self.vector_read(&array, vector)
        } else {
            let at = self.below(array.len);
            self.load(&array, Some(at))
        };
        self.keep(read);
    }

    /// Distinct places in the array, since the order of a scatter's writes is open.
    fn offsets(&mut self, array: &Array, lanes: usize) -> Value {
        let mut order: Vec<u64> = (0..array.len as u64).collect();
        self.rng.shuffle(&mut order);
        let element = self.pick(&[I8, I32, I64, Index]);
        self.constant(Type::vector(lanes, element), &order[..lanes])
    }

    /// A transfer may run off the end of a whole memref.
    fn transfer_place(&mut self, array: &Array, ty: Type) -> (String, &'static str) {
        match array.start {
            None => (self.any_place(array, 1), ""),
            Some(_) => (
                self.any_place(array, ty.len()),
                self.pick(&["", "{in_bounds = [true]} "]),
            ),
        }
    }

    fn vector_read(&mut self, array: &Array, ty: Type) -> Value {
        let op = self.pick_word("load maskedload expandload gather transfer_read");
        let memref = &array.ty;
        let operands = match op {
            "load" => format!("{} : {memref}, {ty}", self.any_place(array, ty.len())),
            "transfer_read" => {
                let (place, bounds) = self.transfer_place(array, ty);
                let padding = self.value(ty.element);
                let mask = if self.chance(40) {
                    format!(", {}", self.mask(ty))
                } else {
                    String::new()
                };
                format!("{place}, {padding}{mask} {bounds}: {memref}, {ty}")
            }
            _ => format!(
                "{} into {ty}",
                self.masked_operands(array, ty, op == "gather")
            ),
        };
        self.emit(ty, format!("vector.{op} {operands}"))
    }

    fn vector_write(&mut self, array: &Array, ty: Type) {
        let op = self.pick_word("store maskedstore compressstore scatter transfer_write");
        let memref = &array.ty;
        let operands = match op {
            "store" => format!(
                "{}, {} : {memref}, {ty}",
                self.value(ty),
                self.any_place(array, ty.len())
            ),
            "transfer_write" => {
                let (place, bounds) = self.transfer_place(array, ty);
                let value = self.value(ty);
                let mask = if self.chance(40) {
                    format!(", {}", self.mask(ty))
                } else {
                    String::new()
                };
                format!("{value}, {place}{mask} {bounds}: {ty}, {memref}")
            }
            _ => self.masked_operands(array, ty, op == "scatter"),
        };
        self.line(format!("vector.{op} {operands}"));
    }

    fn masked_operands(&mut self, array: &Array, ty: Type, is_indexed: bool) -> String {
        let mask = self.mask(ty);
        let value = self.value(ty);
        let (place, types) = if is_indexed {
            let offsets = self.offsets(array, ty.len());
            (
                format!("{} [{offsets}]", self.place(array, None)),
                list([offsets.ty, mask.ty, ty]),
            )
        } else {
            (self.any_place(array, ty.len()), list([mask.ty, ty]))
        };
        format!("{place}, {mask}, {value} : {}, {types}", array.ty)
    }

    /// On elements that all units share, or on a unit's own, where the old value is certain too.
    pub(super) fn atomic(&mut self) {
        let element = self
            .scalar_type_where(|ty| ty != I1 && ty != Index)
            .unwrap();
        let is_owned = self.chance(30);
        let kind = match element {
            _ if is_owned && self.chance(20) => "assign",
            F32 | F64 => self.pick_word("addf addf mulf maximumf minimumf maxnumf minnumf"),
            F16 | Bf16 if is_owned => self.pick_word("addf mulf"),
            F16 | Bf16 => self.pick_word("mulf maximumf minimumf maxnumf minnumf"),
            _ => self.pick_word(INTEGER_COMBINERS),
        };
        let value = match kind {
            "addf" => self.small_whole(element.into()),
            "mulf" => {
                let [a, b] = [-1.0, 2.0].map(|factor| self.number(element.into(), factor));
                let which = self.value(I1);
                self.select(which, a, b)
            }
            _ => self.value(element),
        };
        let value = if kind.ends_with("numf") {
            self.without_zero(value)
        } else {
            value
        };
        let initial = if element.is_float() {
            element.encode(3.0)
        } else {
            element.edge(&mut self.rng)
        };
        let len = if is_owned { 1 } else { self.rng.usize(1..=5) };
        let array = self.output(
            Cell {
                initial,
                ..Cell::new(element, value.number)
            },
            len,
            is_owned,
        );
        let place = self.any_place(&array, 1);
        let memref = &array.ty;
        let is_generic = kind != "assign" && self.chance(25);
        let lowers = if element.is_float() {
            !is_generic && matches!(kind, "addf" | "assign")
        } else {
            kind != "muli"
        };
        let old = if self.is_upstream() && !lowers {
            // Upstream runs the units one by one.
            let old = self.emit(element, format!("memref.load {place} : {memref}"));
            let new = self.arith(kind, old, value);
            self.line(format!("memref.store {new}, {place} : {memref}"));
            old
        } else if is_generic {
            let old = self.emit(
                element,
                format!("memref.generic_atomic_rmw {place} : {memref} {{"),
            );
            let current = self.name(element);
            self.line(format!("^bb0({current}: {element}):"));
            let new = self.arith(kind, current, value);
            self.line(format!("memref.atomic_yield {new} : {element} }}"));
            old
        } else {
            let kind = if kind.ends_with("si") || kind.ends_with("ui") {
                &kind[..4]
            } else {
                kind
            };
            self.emit(
                element,
                format!(
                    "memref.atomic_rmw {kind} {value}, {place} : ({element}, {memref}) -> {element}"
                ),
            )
        };
        if is_owned {
            self.keep(old);
        }
    }
}
