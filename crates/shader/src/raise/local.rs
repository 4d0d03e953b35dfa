//! The variables of a thread or a block, whose layout is ours to choose.
//!
//! Each [leaf](Kind::leaves) of a variable is a flat memref of its own, so an array of structs
//! becomes a struct of arrays. `mem2reg` turns those that only constants index into values. All of
//! them start as zeros.

use gangplank_frontend::dialects::{arith, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, NewOp, Position, Type, Value, Values};

use super::memory::{Cell, Place, Pointer, as_index, when};
use super::numbers::word;
use super::{Item, Operation, Raiser};
use crate::binary::{Id, Result};
use crate::types::{Kind, Member, Ty};

/// An array of more elements is cleared by a loop. `mem2reg` would not promote it anyway.
const MAX_UNROLLED: u64 = 256;
/// A constant of more scalars stays in memory.
const MAX_COPIED: usize = 16;

/// A part of a variable.
#[derive(Clone)]
pub struct Local {
    /// One for each of the part's leaves.
    arrays: Vec<Value>,
    /// Which of the repeats of the part this is, as an `i32`.
    repeat: Value,
    /// Whether the variable is a constant in memory.
    pub is_table: bool,
}

impl Local {
    pub fn enter_member(&mut self, members: &[Member], number: usize) {
        let leaves = |member: &Member| member.ty.leaves().len();
        let start = members[..number].iter().map(leaves).sum();
        self.arrays = self.arrays[start..start + leaves(&members[number])].to_vec();
    }

    pub fn enter_element(&mut self, b: &mut Builder, index: Value, count: u32) {
        let first = b.binary_int(arith::MULI, self.repeat, count.into());
        self.repeat = b.add(first, index);
    }

    /// Where each scalar of the part is.
    pub fn cells(&self, b: &mut Builder, ty: &Kind) -> Vec<Cell> {
        let leaves = ty.leaves();
        let exists = b.bool(true);
        let cell = |(leaf, position): (usize, u64)| {
            let first = b.binary_int(arith::MULI, self.repeat, leaves[leaf].1 as i64);
            let index = b.binary_int(arith::ADDI, first, position as i64);
            Cell {
                memref: self.arrays[leaf],
                indices: vec![as_index(b, index)],
                exists,
            }
        };
        positions(ty).into_iter().map(cell).collect()
    }

    pub fn load(&self, b: &mut Builder, ty: &Kind) -> Vec<Value> {
        let cells = self.cells(b, ty).into_iter();
        cells.map(|it| b.load(it.memref, &it.indices)).collect()
    }

    pub fn store(&self, b: &mut Builder, ty: &Kind, scalars: &[Value]) {
        for (cell, &scalar) in self.cells(b, ty).into_iter().zip(scalars) {
            b.store(scalar, cell.memref, &cell.indices);
        }
    }
}

/// For each scalar of a value, its leaf and its position among that leaf's scalars.
fn positions(ty: &Kind) -> Vec<(usize, u64)> {
    let mut all = Vec::new();
    match ty {
        Kind::Sequence { element, count, .. } => {
            let leaves = element.leaves();
            let inner = positions(element);
            for index in 0..count.map_or(0, u64::from) {
                let moved = |&(leaf, at): &(usize, u64)| (leaf, index * leaves[leaf].1 + at);
                all.extend(inner.iter().map(moved));
            }
        }
        Kind::Struct(members) => {
            let mut first_leaf = 0;
            for member in members {
                let inner = positions(&member.ty).into_iter();
                all.extend(inner.map(|(leaf, at)| (first_leaf + leaf, at)));
                first_leaf += member.ty.leaves().len();
            }
        }
        _ => all.push((0, 0)),
    }
    all
}

impl Raiser<'_> {
    pub(super) fn function_variable(&mut self, op: &Operation) -> Result<Item> {
        let Kind::Pointer(pointee) = &*op.ty else {
            return Err("a variable's type must be a pointer".into());
        };
        self.private_variable(op.id, pointee.clone(), op.operands.get(1).copied())
    }

    pub(super) fn private_variable(
        &mut self,
        id: Id,
        ty: Ty,
        initializer: Option<Id>,
    ) -> Result<Item> {
        // glslang copies a constant array to a variable wherever a shader indexes it.
        let only_value = match initializer {
            Some(_) if self.uses.is_written(id) => None,
            Some(_) => initializer,
            None => self.uses.only_value(id),
        };
        if let Some(table) = only_value.and_then(|value| self.table(&ty, value)) {
            return Ok(table);
        }
        if let Some(initializer) = initializer {
            let scalars = self.scalars(initializer)?;
            let is_zero = |&it: &Value| matches!(self.b.constant(it), Some(Attr::Scalar(0, _)));
            if !scalars.iter().all(is_zero) {
                return self.variable_holding(ty, &scalars);
            }
        }
        let arrays = self.allocate(&ty, private_array)?;
        for (&array, (_, length)) in arrays.iter().zip(ty.leaves()) {
            clear(&mut self.b, array, length);
        }
        Ok(Item::Pointer(self.whole(ty, arrays, false)))
    }

    pub(super) fn variable_holding(&mut self, ty: Ty, scalars: &[Value]) -> Result<Item> {
        let arrays = self.allocate(&ty, private_array)?;
        let pointer = self.whole(ty, arrays, false);
        self.store(&pointer, scalars)?;
        Ok(Item::Pointer(pointer))
    }

    /// The threads clear it together, so a barrier must follow.
    pub(super) fn workgroup_variable(&mut self, ty: Ty) -> Result<Item> {
        let arrays = self.allocate(&ty, |b, length, element| b.workgroup_array(length, element))?;
        let thread = self.thread_number();
        let threads = self.block.map(u64::from).into_iter().product();
        let b = &mut self.b;
        for (&array, (number, length)) in arrays.iter().zip(ty.leaves()) {
            let zero = b.bits(0, number.ty());
            let bounds = [0, length, threads].map(|bound| word(b, bound as u32));
            b.for_loop(bounds, &[], |b, first, _| {
                let index = b.add(first, thread);
                let exists = b.cmpi(IntPredicate::Ult, index, bounds[1]);
                let index = as_index(b, index);
                when(b, exists, |b| _ = b.store(zero, array, &[index]));
                Values::new()
            });
        }
        Ok(Item::Pointer(self.whole(ty, arrays, false)))
    }

    /// An array for each leaf, in the prologue.
    fn allocate(
        &mut self,
        ty: &Kind,
        array: fn(&mut Builder, i64, Type) -> Value,
    ) -> Result<Vec<Value>> {
        self.count(ty.scalars()?.len())?;
        let b = &mut self.b.at_end(self.prologue);
        let leaves = ty.leaves().into_iter();
        let arrays = leaves.map(|(number, length)| array(b, length as i64, number.ty()));
        Ok(arrays.collect())
    }

    fn whole(&mut self, pointee: Ty, arrays: Vec<Value>, is_table: bool) -> Pointer {
        let place = Place::Local(Local {
            arrays,
            repeat: word(&mut self.b.at_end(self.prologue), 0),
            is_table,
        });
        Pointer { pointee, place }
    }

    /// A variable that only ever holds `value`, as constant globals, if that is a large constant.
    fn table(&mut self, ty: &Ty, value: Id) -> Option<Item> {
        let scalars = self.scalars(value).ok()?;
        if scalars.len() <= MAX_COPIED || self.b.types(&scalars) != ty.scalar_types().ok()? {
            return None;
        }
        let leaves = ty.leaves();
        let mut contents = vec![Vec::new(); leaves.len()];
        for (&scalar, (leaf, _)) in scalars.iter().zip(positions(ty)) {
            // What a function computes may differ from one of its calls to the next.
            let is_global = self.b.defining_block(scalar) == Some(self.prologue);
            match self.b.constant(scalar) {
                Some(&Attr::Scalar(bits, _)) if is_global => contents[leaf].push(bits),
                _ => return None,
            }
        }
        let mut arrays = Vec::new();
        for (leaf, ((number, _), bits)) in leaves.into_iter().zip(contents).enumerate() {
            arrays.push(self.constant_global(&format!("table.{value}.{leaf}"), number.ty(), bits));
        }
        Some(Item::Pointer(self.whole(ty.clone(), arrays, true)))
    }

    /// The global of this name, which is added if it is new.
    fn constant_global(&mut self, name: &str, element: Type, bits: Vec<u64>) -> Value {
        let b = &mut self.b;
        let shape = [Some(bits.len() as i64)];
        let ty = Type::memref(&shape, element, None);
        let module = b.parent_op(self.kernel).expect("a kernel is in a module");
        // Stand-ins may share their module.
        let name = &*format!(
            "{}.{name}",
            b.symbol_name(self.kernel).expect("it is a symbol")
        );
        if !b.children(module).any(|op| b.symbol_name(op) == Some(name)) {
            let global = NewOp::new(memref::GLOBAL)
                .attr("sym_name", Attr::string(name))
                .attr("type", Attr::Type(ty))
                .attr(
                    "initial_value",
                    Attr::dense(Type::tensor(&shape, element), bits),
                )
                .attr("constant", Attr::Unit);
            b.at(Position::Before(self.kernel)).insert(global);
        }
        let address = NewOp::new(memref::GET_GLOBAL).attr("name", Attr::symbol(&[name]));
        b.at_end(self.prologue).value(address.result(ty))
    }
}

fn private_array(b: &mut Builder, length: i64, element: Type) -> Value {
    b.alloca(Type::memref(&[Some(length)], element, None))
}

fn clear(b: &mut Builder, array: Value, length: u64) {
    let element = b.ty(array).element();
    let zero = b.bits(0, element);
    if length <= MAX_UNROLLED {
        for index in 0..length {
            let index = b.index(index as i64);
            b.store(zero, array, &[index]);
        }
        return;
    }
    let bounds = [0, length as i64, 1].map(|bound| b.index(bound));
    b.for_loop(bounds, &[], |b, index, _| {
        b.store(zero, array, &[index]);
        Values::new()
    });
}
