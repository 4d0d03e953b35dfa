//! Tensors that pass through calls, loops and branches.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::{Builder, Ir, Op, Result, Values};

use super::Bufferizer;
use super::scope::Scope;
use crate::tensors::generate::root;
use crate::tensors::{is_on_device, memory};
use crate::transforms::serialize::{forall_to_parallel, serialize};

/// The most elements in a buffer that one iteration of a kernel's loop has to itself.
const LARGEST_PRIVATE: usize = 1024;

impl Bufferizer<'_> {
    /// Replaces each tensor among the operands by a buffer that `op` owns.
    pub(super) fn take_operands(
        &mut self,
        b: &mut Builder,
        op: Op,
        scope: &mut Scope,
    ) -> Result<()> {
        for number in 0..b.operands(op).len() {
            let operand = b.operand(op, number);
            if self.is_tensor(b, operand) {
                let ty = memory::buffer_type(b, op, b.ty(operand))?;
                let buffer = self.take(b, op, number, scope)?;
                let buffer = memory::cast(b, op, buffer, ty)?;
                b.set_operand(op, number, buffer);
            }
        }
        Ok(())
    }

    fn own_results(&mut self, ir: &mut Ir, op: Op, scope: &mut Scope) -> Result<()> {
        let results: Values = ir.results(op).collect();
        for tensor in self.retype(ir, op, &results)? {
            scope.own(tensor);
        }
        Ok(())
    }

    /// The callee borrows the arguments.
    pub(super) fn call(&mut self, b: &mut Builder, op: Op, scope: &mut Scope) -> Result<()> {
        for number in 0..b.operands(op).len() {
            let operand = b.operand(op, number);
            if self.is_tensor(b, operand) {
                let ty = memory::buffer_type(b, op, b.ty(operand))?;
                let buffer = memory::cast(b, op, self.buffers[&operand], ty)?;
                b.set_operand(op, number, buffer);
            }
        }
        self.own_results(b, op, scope)
    }

    /// Each iteration owns what is carried into it.
    pub(super) fn sequential_loop(
        &mut self,
        b: &mut Builder,
        op: Op,
        scope: &mut Scope,
    ) -> Result<()> {
        self.take_operands(b, op, scope)?;
        for region in b.regions(op) {
            let block = b.blocks(region)[0];
            let arguments = Values::from(b.arguments(block));
            let carried = self.retype(b, op, &arguments)?;
            self.block(b, block, &carried)?;
        }
        self.own_results(b, op, scope)
    }

    /// A tensor that is last used in the branches belongs to the one that runs.
    pub(super) fn branch(&mut self, b: &mut Builder, op: Op, scope: &mut Scope) -> Result<()> {
        let used = b.captures(op).into_iter().map(|value| root(b, value));
        let moved: Values = used.filter(|&tensor| scope.give_up(tensor, op)).collect();
        for region in b.regions(op) {
            let block = b.blocks(region)[0];
            self.block(b, block, &moved)?;
        }
        self.own_results(b, op, scope)
    }

    /// All iterations read and write one buffer for each shared output.
    pub(super) fn forall(&mut self, b: &mut Builder, op: Op, scope: &mut Scope) -> Result<()> {
        let body = b.body(op);
        let outputs = b.operand_range(op, "outputs");
        let first_shared = b.arguments(body).len() - outputs.len();
        let shared = Values::from(&b.arguments(body)[first_shared..]);
        let mut buffers = Values::new();
        for (number, &argument) in outputs.zip(&shared) {
            let buffer = self.take(b, op, number, scope)?;
            self.buffers.insert(argument, buffer);
            buffers.push(buffer);
        }
        self.block(b, body, &[])?;

        for _ in &shared {
            b.remove_argument(body, first_shared);
        }
        for (result, buffer) in b.results(op).zip(buffers) {
            self.buffers.insert(result, buffer);
            self.launched.insert(result);
            scope.own(result);
        }
        b.set_operand_group(op, "outputs", &[]);
        let bounds = Values::from(b.operands(op));
        let forall = b.rebuild(op, &bounds, &[]);
        // Iterations that need much memory, or a varying amount, become launches of their own.
        if !is_on_device(b, forall) && b.any_inside(forall, |inner| needs_host(b, inner)) {
            let fact = "stays on the host, and launches what is inside it: an iteration needs a \
                        tensor that a thread can't have";
            self.note(b, forall, fact);
            let parallel = forall_to_parallel(b, forall)?;
            serialize(b, parallel);
        }
        Ok(())
    }
}

/// Whether `op` makes a buffer that a kernel can't have: a large one, one whose size varies, or one
/// that a loop or a branch passes on.
fn needs_host(ir: &Ir, op: Op) -> bool {
    if ir.kind(op) != memref::ALLOC {
        return false;
    }
    let len = ir.ty(ir.result(op)).static_len();
    let mut around = ir
        .ancestors(op)
        .take_while(|&it| ir.kind(it) != scf::FORALL);
    len.is_none_or(|len| len > LARGEST_PRIVATE)
        || around.any(|outer| ir.results(outer).any(|it| ir.ty(it).is_memref()))
}
