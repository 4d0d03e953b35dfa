//! The ops that change part of a tensor, and those that go between tensors and the program's own
//! memrefs.

use gangplank_frontend::dialects::{bufferization, cf, memref, scf, tensor, vector};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Result, Traits, Value, Values};

use super::Bufferizer;
use super::scope::Scope;
use crate::tensors::generate::{Generate, Slice, for_all, root};
use crate::tensors::{is_on_device, memory};

impl Bufferizer<'_> {
    /// Finds the generated tensors that are only inserted somewhere, and so may never need a
    /// buffer.
    pub(super) fn defer_sources(&mut self, ir: &mut Ir, function: Op) {
        for generate in Generate::all_inside(ir, function) {
            let results = ir.results(generate.0);
            let [found] = results.flat_map(|it| ir.uses(it)).collect::<Vec<_>>()[..] else {
                continue;
            };
            let is_pure = |op| ir.kind(op) == cf::ASSERT || ir.own_effects(op).is_pure();
            let can_wait = found.index == 0
                && ir.results(generate.0).len() == 1
                && !ir.any_inside(generate.0, |op| !is_pure(op));
            let is_deferred = can_wait
                && match ir.kind(found.op) {
                    tensor::INSERT_SLICE | bufferization::MATERIALIZE_IN_DESTINATION => {
                        ir.parent_block(found.op) == ir.parent_block(generate.0)
                    }
                    tensor::PARALLEL_INSERT_SLICE => self.spoils_nothing(ir, generate, found.op),
                    _ => false,
                };
            if is_deferred {
                self.deferred.insert(generate);
            }
        }
    }

    /// Whether the source of an insertion into a shared output can be computed while all such
    /// insertions are being made.
    fn spoils_nothing(&mut self, ir: &mut Ir, source: Generate, insertion: Op) -> bool {
        let terminator = ir.parent_op(insertion).expect("the row names its parent");
        if ir.parent_block(terminator) != ir.parent_block(source.0) {
            return false;
        }
        let slice = Slice::of(&mut Builder::before(ir, source.0), insertion);
        let read = source.sources(ir);
        ir.children(terminator).all(|other| {
            let dest = ir.operand(other, 1);
            !read.contains(&dest)
                || other == insertion && self.reads_in_place(ir, source, dest, Some(&slice))
        })
    }

    fn deferred_source(&self, ir: &Ir, op: Op) -> Option<Generate> {
        let source = Generate::defining(ir, ir.operand(op, 0));
        source.filter(|source| self.deferred.contains(source))
    }

    /// Stores the first operand of `op` in `target`, or in a `slice` of it. A deferred source goes
    /// through a buffer of its own only if it `conflicts`: if it reads what it would overwrite.
    fn store_source(
        &mut self,
        b: &mut Builder,
        op: Op,
        target: Value,
        slice: Option<&Slice>,
        conflicts: bool,
    ) -> Result<()> {
        let copy = |b: &mut Builder, source: Value| {
            let Some(slice) = slice else {
                return memory::copy(b, op, source, target);
            };
            for_all(b, op, &slice.sizes, |b, position| {
                let element = b.load(source, position);
                let subscripts = slice.subscripts(b, position);
                b.store(element, target, &subscripts);
            });
        };
        let Some(source) = self.deferred_source(b, op) else {
            copy(b, self.buffers[&b.operand(op, 0)]);
            return Ok(());
        };
        self.replaced.push(source.0);
        if !conflicts {
            return self.fill(b, source, &[target], slice);
        }
        let sizes = Values::from(source.sizes(b));
        let element = b.ty(target).element();
        let temporary = memory::allocate(b, &sizes, element);
        self.fill(b, source, &[temporary], None)?;
        copy(b, temporary);
        b.statement(memref::DEALLOC, &[temporary]);
        Ok(())
    }

    pub(super) fn insert_slice(
        &mut self,
        b: &mut Builder,
        op: Op,
        scope: &mut Scope,
    ) -> Result<()> {
        let &[source, dest, ..] = b.operands(op) else {
            unreachable!("the row has both")
        };
        let slice = Slice::of(b, op);
        if let Some(materialize) = self.writes_back(b, op) {
            self.replaced.push(op);
            return self.write_to_memref(b, op, materialize, Some(&slice));
        }
        let target = if root(b, source) == root(b, dest) {
            memory::duplicate(b, op, self.buffers[&dest])?
        } else {
            self.take(b, op, 1, scope)?
        };
        let conflicts = target == self.buffers[&dest]
            && self
                .deferred_source(b, op)
                .is_some_and(|source| !self.reads_in_place(b, source, dest, Some(&slice)));
        // However small the source is, it is made where the destination is.
        if self.launched.contains(&root(b, dest)) {
            self.launched.insert(source);
        }
        self.store_source(b, op, target, Some(&slice), conflicts)?;
        if self.launched.contains(&root(b, source)) {
            self.launched.insert(b.result(op));
        }
        self.bind_owned(b, op, &[target], scope);
        Ok(())
    }

    /// The insertions that end an iteration of an `scf.forall`.
    pub(super) fn insert_in_parallel(&mut self, b: &mut Builder, terminator: Op) -> Result<()> {
        for op in b.children(terminator).collect::<Vec<_>>() {
            if b.kind(op) != tensor::PARALLEL_INSERT_SLICE {
                return Err(b.op_error(op, "can't be in the terminator of an 'scf.forall'"));
            }
            let slice = Slice::of(b, op);
            let target = self.buffers[&b.named_operand(op, "dest")];
            self.store_source(b, op, target, Some(&slice), false)?;
            b.erase(op);
        }
        Ok(())
    }

    /// A `tensor.insert`, or an op of `vector` that writes a tensor as it would a memref.
    pub(super) fn update_elements(
        &mut self,
        b: &mut Builder,
        op: Op,
        scope: &mut Scope,
    ) -> Result<()> {
        let (kind, number) = match b.kind(op) {
            tensor::INSERT => (memref::STORE, 1),
            vector::SCATTER => (vector::SCATTER, 0),
            kind => (kind, 1),
        };
        if b.parent_op(op)
            .is_some_and(|parent| b.kind(parent) == vector::MASK)
        {
            return Err(b.op_error(op, "is not supported on tensors under a 'vector.mask'"));
        }
        let mut operands = Values::from(b.operands(op));
        operands[number] = self.take(b, op, number, scope)?;
        let write = NewOp::new(kind).operands(&operands).attrs(b.attrs(op));
        b.insert(write);
        self.bind_owned(b, op, &[operands[number]], scope);
        Ok(())
    }

    /// A `bufferization.to_tensor`. The tensor can use the memref itself, if no memory is written
    /// while it lives.
    pub(super) fn lend_or_copy(
        &mut self,
        b: &mut Builder,
        op: Op,
        scope: &mut Scope,
    ) -> Result<()> {
        let memref = b.operand(op, 0);
        let tensor = b.result(op);
        if self.handed_back.contains(&op) {
            if b.users(memref).any(|user| is_on_device(b, user)) {
                self.launched.insert(tensor);
            }
            self.bind_owned(b, op, &[memref], scope);
            return Ok(());
        }
        let last = scope.last_user(tensor).unwrap_or(op);
        let writes = |op: Op| {
            let is_write =
                |op| b.kind(op) != cf::ASSERT && b.own_effects(op).contains(Effects::WRITES);
            is_write(op) || b.any_inside(op, is_write)
        };
        let is_spoiled = last != op
            && (b.ops_after(op).take_while(|&it| it != last).any(writes)
                || b.kind(last) != bufferization::MATERIALIZE_IN_DESTINATION && writes(last));
        let ty = b.ty(memref).as_memref();
        if !is_spoiled && ty.is_some_and(|ty| ty.layout.is_none() && ty.space.is_none()) {
            self.lent.insert(tensor);
            self.bind(b, op, &[memref]);
        } else {
            let copy = memory::duplicate(b, op, memref)?;
            self.bind_owned(b, op, &[copy], scope);
        }
        Ok(())
    }

    /// A `bufferization.to_buffer`. The buffer is freed with its block, unless the program may free
    /// it or keep it.
    pub(super) fn hand_over(&mut self, b: &mut Builder, op: Op, scope: &mut Scope) -> Result<()> {
        let memref = b.result(op);
        let buffer = self.take(b, op, 0, scope)?;
        let buffer = memory::cast(b, op, buffer, b.ty(memref))?;
        // The cast keeps the memref apart from a tensor that was its own buffer.
        let handed = b.op(memref::CAST, &[buffer], b.ty(memref));
        if !escapes(b, memref) {
            let is_plain = b
                .ty(memref)
                .as_memref()
                .is_some_and(|ty| ty.layout.is_none())
                && !b.users(memref).any(|user| b.has(user, Traits::VIEW))
                && b.users(memref)
                    .filter(|&user| b.kind(user) == bufferization::TO_TENSOR)
                    .count()
                    == 1;
            match scope.last_user(memref) {
                Some(last) if is_plain && b.kind(last) == bufferization::TO_TENSOR => {
                    self.handed_back.insert(last);
                }
                _ => scope.own_to_the_end(handed),
            }
        }
        b.replace(op, &[handed]);
        Ok(())
    }

    /// The op after an insertion, if that writes the result to the memref that lent the
    /// destination, and nothing else uses the result. Only the slice has to be written then.
    fn writes_back(&self, ir: &Ir, insertion: Op) -> Option<Op> {
        let dest = ir.named_operand(insertion, "dest");
        ir.next_op(insertion).filter(|&next| {
            ir.kind(next) == bufferization::MATERIALIZE_IN_DESTINATION
                && ir.users(ir.result(insertion)).eq([next])
                && self.lent.contains(&dest)
                && self.buffers[&dest] == ir.named_operand(next, "dest")
                && self.deferred_source(ir, insertion).is_some()
        })
    }

    /// A `bufferization.materialize_in_destination` into a memref.
    pub(super) fn materialize(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let source = b.named_operand(op, "source");
        let is_written = b.defined_by(source, tensor::INSERT_SLICE).is_some()
            && !self.buffers.contains_key(&source);
        if !is_written {
            self.write_to_memref(b, op, op, None)?;
        }
        self.replaced.push(op);
        Ok(())
    }

    /// Stores the first operand of `op` in the memref of `materialize`, or in a `slice` of it.
    fn write_to_memref(
        &mut self,
        b: &mut Builder,
        op: Op,
        materialize: Op,
        slice: Option<&Slice>,
    ) -> Result<()> {
        let source = b.operand(op, 0);
        let target = b.named_operand(materialize, "dest");
        let deferred = self.deferred_source(b, op);
        let read = deferred.map_or(vec![root(b, source)], |it| it.sources(b));
        let mut conflicts = false;
        for tensor in read {
            if self.lent.contains(&tensor) && !is_apart(b, tensor, materialize) {
                let is_in_place = self.buffers[&tensor] == target
                    && deferred.is_some_and(|it| self.reads_in_place(b, it, tensor, slice));
                conflicts |= !is_in_place;
            }
        }
        if !conflicts || deferred.is_some() {
            return self.store_source(b, op, target, slice, conflicts);
        }
        let temporary = memory::duplicate(b, op, self.buffers[&source])?;
        memory::copy(b, op, temporary, target);
        b.statement(memref::DEALLOC, &[temporary]);
        Ok(())
    }
}

/// Whether the program promises that the memref behind a lent `tensor` is not the destination of
/// `materialize`. `restrict` says that no other op turns the same memory into a tensor or fills it.
fn is_apart(ir: &Ir, tensor: Value, materialize: Op) -> bool {
    let is_restricted = |op| ir.attr(op, "restrict").is_some();
    let lender = ir.defining_op(tensor).expect("it is a result");
    let target = ir.named_operand(materialize, "dest");
    is_restricted(lender)
        && ir.users(target).any(is_restricted)
        && ir.view_root(ir.operand(lender, 0)) != ir.view_root(target)
}

/// Whether anything but loads, stores and calls may happen to `memref`.
fn escapes(ir: &Ir, memref: Value) -> bool {
    ir.uses(memref).any(|found| {
        let op = found.op;
        if ir.has(op, Traits::VIEW) {
            return escapes(ir, ir.result(op));
        }
        let is_stored = ir.kind(op) == memref::STORE && found.index == 0;
        is_stored
            || matches!(ir.kind(op), memref::DEALLOC | memref::REALLOC | scf::WHILE)
            || ir.has(op, Traits::TERMINATOR)
            || ir.results(op).any(|result| ir.ty(result).is_memref())
    })
}
