//! Barriers in loops and branches.
//!
//! FXC wants proof that all threads reach a barrier together (errors X3663 and X4026), and trusts
//! no condition that comes from a writable buffer, not even from one address. It does trust a word
//! of workgroup memory that is read between two barriers. So one thread puts the condition there,
//! and all read it back.
//!
//! That changes nothing, since `lower-collectives` has already turned the conditions on which
//! threads may really differ into predicates.

use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Traits, Type, Value};
use rustc_hash::FxHashSet;

use super::{convert, thread_bits, workgroup_memref};
use crate::analysis::target::TargetInfo;

/// An `scf.for` has the most operands that steer it: two bounds and a step.
const MAILBOX_WORDS: i64 = 3;
/// How many parameters later passes may add: the opaque zero, and the two of `check-loop-cap`.
const LATER_PARAMETERS: usize = 3;

pub fn make_control_uniform(ir: &mut Ir, kernel: Op, target: &TargetInfo) {
    let barriers = ir.collect(kernel, |op| ir.kind(op) == gpu::BARRIER);
    let holders: FxHashSet<Op> = barriers
        .into_iter()
        .flat_map(|barrier| ir.ancestors(barrier).take_while(|&op| op != kernel))
        .collect();
    // Where workgroup memory is full, the kernel must still compile for the target's other devices.
    let needed = workgroup_bytes(ir, kernel) + 4 * MAILBOX_WORDS;
    if holders.is_empty() || !target.has_workgroup_bytes(needed) {
        return;
    }
    // Parameters that spill are read from a writable buffer.
    let parameters = ir.collect(kernel, |op| ir.kind(op) == gangplank::PARAMETER);
    let parameters = parameters.len() + LATER_PARAMETERS;
    let trusts_parameters =
        target.ask(|it| 4 * parameters <= it.device.max_immediate_bytes as usize);

    let mut prover = Prover {
        kernel,
        trusts_parameters,
        trusted: FxHashSet::default(),
        mailbox: None,
    };
    for op in ir.collect(kernel, |_| true) {
        match ir.kind(op) {
            scf::IF if holders.contains(&op) => prover.broadcast_operands(ir, op, 1),
            scf::FOR if holders.contains(&op) => {
                prover.broadcast_operands(ir, op, scf::For::FIRST_INITIAL);
                prover.trusted.insert(scf::For(op).induction_variable(ir));
            }
            scf::CONDITION if ir.parent_op(op).is_some_and(|it| holders.contains(&it)) => {
                prover.broadcast_operands(ir, op, 1);
            }
            _ if prover.is_trusted(ir, op) => prover.trusted.extend(ir.results(op)),
            _ => {}
        }
    }
}

fn workgroup_bytes(ir: &Ir, kernel: Op) -> i64 {
    let bytes = |op: Op| {
        let ty = workgroup_memref(ir, ir.result(op))?;
        ty.static_len()?
            .checked_mul(ty.element.spirv_bytes() as i64)
    };
    ir.collect(kernel, |op| ir.kind(op) == memref::ALLOCA)
        .into_iter()
        .filter_map(bytes)
        .fold(0, i64::saturating_add)
}

struct Prover {
    kernel: Op,
    trusts_parameters: bool,
    /// The values that FXC is sure to see as the same in all threads.
    trusted: FxHashSet<Value>,
    mailbox: Option<Value>,
}

impl Prover {
    fn is_trusted(&self, ir: &Ir, op: Op) -> bool {
        match ir.kind(op) {
            arith::CONSTANT | gpu::BLOCK_ID => true,
            gangplank::PARAMETER => self.trusts_parameters,
            // Float arithmetic will read the opaque zero, which is a parameter.
            _ => {
                let is_trusted_integer = |&value: &Value| {
                    self.trusted.contains(&value) && ir.ty(value).is_int_or_index()
                };
                ir.has(op, Traits::PURE)
                    && ir.regions(op).len() == 0
                    && !ir.operands(op).is_empty()
                    && ir.operands(op).iter().all(is_trusted_integer)
            }
        }
    }

    /// Replaces those of the first `count` operands that FXC may doubt by the first thread's
    /// values.
    fn broadcast_operands(&mut self, ir: &mut Ir, op: Op, count: usize) {
        let doubted: Vec<usize> = (0..count)
            .filter(|&number| !self.trusted.contains(&ir.operand(op, number)))
            .collect();
        if doubted.is_empty() {
            return;
        }
        let b = &mut Builder::before(ir, op);
        let top = b.start(b.body(self.kernel));
        let mailbox = *self
            .mailbox
            .get_or_insert_with(|| b.at(top).workgroup_array(MAILBOX_WORDS, Type::I32));
        let thread = thread_bits(b);
        // In a block of one thread, FXC would fold a comparison with 0 and then forward the doubted
        // value to the load.
        let first = b.opaque_zero(Type::INDEX);
        let is_first = b.cmpi(IntPredicate::Eq, thread, first);
        b.when(is_first, |b| {
            for &number in &doubted {
                let value = b.operand(op, number);
                let slot = b.index(number as i64);
                let word = convert(b, value, Type::I32);
                b.store(word, mailbox, &[slot]);
            }
        });
        b.statement(gpu::BARRIER, &[]);
        for number in doubted {
            let ty = b.ty(b.operand(op, number));
            let slot = b.index(number as i64);
            let word = b.load(mailbox, &[slot]);
            let value = convert(b, word, ty);
            b.set_operand(op, number, value);
            self.trusted.insert(value);
        }
        b.statement(gpu::BARRIER, &[]);
    }
}
