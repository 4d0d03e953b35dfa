//! `expand-printf`: a kernel's `gpu.printf` becomes a record of 32-bit words, which the host
//! formats.
//!
//! ```mlir
//! gpu.printf "...", %x, %n : f32, i64
//! ```
//!
//! The record starts with the block and the thread, so that the host can put the output in order:
//!
//! ```mlir
//! %bits = arith.bitcast %x : f32 to i32
//! %upper = arith.shrui %n, %c32 : i64
//! %low = arith.trunci %n : i64 to i32
//! %high = arith.trunci %upper : i64 to i32
//! gangplank.print "..." [f32, i64](%bz, %by, %bx, %thread, %bits, %low, %high)
//! ```

use gangplank_frontend::dialects::{arith, cf, gangplank, gpu};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::parse::origin;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{
    Attr, Builder, Ir, Mapping, NewOp, Op, OpKind, Result, Traits, Type, TypeKind, Value, Values,
};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-printf",
    "Splits what kernels print into words, for the host to format",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, gpu_module: Op, context: &mut PassContext) -> Result<()> {
    if !context.has_work(ir, gpu_module, |op_set| op_set.has_any(&[gpu::PRINTF])) {
        return Ok(());
    }
    for function in ir.collect(gpu_module, |op| ir.kind(op) == gpu::FUNC) {
        end_output_at_failures(ir, function);
    }
    let prints = ir.collect(gpu_module, |op| ir.kind(op) == gpu::PRINTF);
    let threads_meet = ir.any_inside(gpu_module, |op| ir.has(op, Traits::CONVERGENT));
    for op in prints {
        let mut b = Builder::before(ir, op);
        let block = [Axis::Z, Axis::Y, Axis::X].map(|axis| id(&mut b, gpu::BLOCK_ID, axis));
        let mut words = Values::from_slice(&block);
        // Threads that wait for each other keep the order in which they printed.
        words.push(if threads_meet {
            b.int(0, Type::I32)
        } else {
            thread_number(&mut b)
        });
        let mut types = Vec::new();
        for argument in Values::from(b.operands(op)) {
            let ty = b.ty(argument);
            let value = promote(&mut b, argument)
                .ok_or_else(|| b.op_error(op, format!("can't print {ty} on a device")))?;
            types.push(Attr::Type(b.ty(value)));
            split(&mut b, value, &mut words);
        }
        let format = b.attr(op, "format").expect("it has a format").clone();
        let record = NewOp::new(gangplank::PRINT)
            .operands(&words)
            .attr("format", format);
        b.insert(record.attr("types", Attr::Array(types.into())));
        b.erase(op);
    }
    Ok(())
}

/// A thread goes on after a failed assertion, since others may wait for it. In a kernel that
/// prints, it says which assertion failed and then nothing more, as if it had stopped.
fn end_output_at_failures(ir: &mut Ir, function: Op) {
    let ops = ir.collect(function, |op| {
        matches!(ir.kind(op), gpu::PRINTF | cf::ASSERT)
    });
    if ops.iter().all(|&op| ir.kind(op) == ir.kind(ops[0])) {
        return;
    }
    let first = ir.first_op(ir.body(function)).expect("it holds those ops");
    let mut b = Builder::before(ir, first);
    let flag = b.alloca(Type::memref(&[], Type::I1, None));
    let yes = b.bool(true);
    b.store(yes, flag, &[]);
    for op in ops {
        let mut b = Builder::before(ir, op);
        let running = b.load(flag, &[]);
        if b.kind(op) == gpu::PRINTF {
            b.when(running, |b| _ = b.copy(op, &mut Mapping::default()));
            b.erase(op);
            continue;
        }
        let holds = b.named_operand(op, "arg");
        let broken = b.not(holds);
        let survives = b.and(running, holds);
        let fails = b.and(running, broken);
        b.when(fails, |b| print_failure(b, op));
        b.store(survives, flag, &[]);
    }
}

/// Prints a failed assertion in CUDA's form, which programs written for MLIR's own runner expect.
fn print_failure(b: &mut Builder, assertion: Op) {
    let mut place = String::new();
    if let Some(origin) = origin(b, Ir::loc(b, assertion)) {
        place = format!("{}:{}: ", origin.file, origin.line);
        place.extend(origin.function.map(|name| name + ": "));
    }
    let message = b.attr(assertion, "msg").and_then(Attr::as_str);
    let message = message.expect("it has a message");
    let [place, message] = [&place, message].map(|text| text.replace('%', "%%"));
    let format =
        format!("{place}block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `{message}` failed.\n");
    let mut ids = Values::new();
    for kind in [gpu::BLOCK_ID, gpu::THREAD_ID] {
        ids.extend(Axis::ALL.iter().map(|&axis| id(b, kind, axis)));
    }
    let print = NewOp::new(gpu::PRINTF).operands(&ids);
    b.insert(print.attr("format", Attr::string(&format)));
}

fn id(b: &mut Builder, kind: OpKind, axis: Axis) -> Value {
    let id = b.value(NewOp::new(kind).attr("dimension", axis).result(Type::INDEX));
    b.cast(arith::INDEX_CAST, id, Type::I32)
}

fn thread_number(b: &mut Builder) -> Value {
    let mut number = id(b, gpu::THREAD_ID, Axis::Z);
    for axis in [Axis::Y, Axis::X] {
        let width = id(b, gpu::BLOCK_DIM, axis);
        let inner = id(b, gpu::THREAD_ID, axis);
        let rows = b.mul(number, width);
        number = b.add(rows, inner);
    }
    number
}

/// Extends `value` to 32 or 64 bits, if it is a number that can be printed.
fn promote(b: &mut Builder, value: Value) -> Option<Value> {
    let (kind, ty) = match *b.ty(value).kind() {
        TypeKind::Index => (arith::INDEX_CAST, Type::I64),
        TypeKind::Int(32 | 64, Signedness::Signless) => return Some(value),
        TypeKind::Int(1, Signedness::Signless) => (arith::EXTUI, Type::I32),
        TypeKind::Int(bits @ ..64, Signedness::Signless) => {
            (arith::EXTSI, Type::int(bits.next_multiple_of(32)))
        }
        TypeKind::Int(bits @ ..=64, sign) => {
            let value = b.with_signedness(value, Type::int(bits));
            let extension = if sign == Signedness::Signed {
                arith::EXTSI
            } else {
                arith::EXTUI
            };
            return Some(b.cast(extension, value, Type::int(bits.next_multiple_of(32))));
        }
        TypeKind::Float(kind) if kind.bits() >= 32 => return Some(value),
        TypeKind::Float(_) => (arith::EXTF, Type::F32),
        _ => return None,
    };
    Some(b.cast(kind, value, ty))
}

/// Appends the words of `value`, the low one first.
fn split(b: &mut Builder, value: Value, words: &mut Values) {
    let ty = b.ty(value);
    let integer = Type::int(ty.bits().expect("it was promoted"));
    let bits = b.cast(arith::BITCAST, value, integer);
    if integer == Type::I32 {
        return words.push(bits);
    }
    let high = b.binary_int(arith::SHRUI, bits, 32);
    words.extend([bits, high].map(|half| b.cast(arith::TRUNCI, half, Type::I32)));
}
