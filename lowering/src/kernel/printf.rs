//! `expand-printf`: a kernel's `gpu.printf` becomes a record of 32-bit words, which the host
//! formats.

use gangplank_frontend::dialects::{arith, cf, gangplank, gpu};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::parse::{Origin, origin};
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{
    Attr, Builder, Ir, NewOp, Op, OpKind, Result, Traits, Type, TypeKind, Value, Values,
};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-printf",
    "Splits what kernels print into words, for the host to format",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, gpu_module: Op, _: &mut PassContext) -> Result<()> {
    if ir
        .find(gpu_module, &mut |op| ir.kind(op) == gpu::PRINTF)
        .is_none()
    {
        return Ok(());
    }
    for function in ir.collect(gpu_module, |op| ir.kind(op) == gpu::FUNC) {
        end_output_at_failures(ir, function);
    }
    let prints = ir.collect(gpu_module, |op| ir.kind(op) == gpu::PRINTF);
    let threads_meet = ir
        .find(gpu_module, &mut |op| ir.has(op, Traits::CONVERGENT))
        .is_some();
    for op in prints {
        let mut b = Builder::before(ir, op);
        let mut words: Values = Axis::ALL
            .iter()
            .rev()
            .map(|&axis| id(&mut b, gpu::BLOCK_ID, axis))
            .collect();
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
        b.insert(
            NewOp::new(gangplank::PRINT)
                .operands(&words)
                .attr("format", format)
                .attr("types", Attr::Array(types.into())),
        );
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
            let arguments = Values::from(b.operands(op));
            let format = b.attr(op, "format").cloned();
            b.when(running, |b| {
                print(b, format.expect("it has a format"), &arguments)
            });
            b.erase(op);
            continue;
        }
        let holds = b.operand(op, 0);
        let broken = b.not(holds);
        let survives = b.binary(arith::ANDI, running, holds);
        let fails = b.binary(arith::ANDI, running, broken);
        b.when(fails, |b| print_failure(b, op));
        b.store(survives, flag, &[]);
    }
}

fn print(b: &mut Builder, format: Attr, arguments: &[Value]) {
    b.insert(
        NewOp::new(gpu::PRINTF)
            .operands(arguments)
            .attr("format", format),
    );
}

/// In CUDA's form, which programs written for MLIR's own runner expect.
fn print_failure(b: &mut Builder, assertion: Op) {
    let literal = |text: &str| text.replace('%', "%%");
    let place = origin(b, Ir::loc(b, assertion)).map_or_else(
        String::new,
        |Origin {
             file,
             line,
             function,
             ..
         }| {
            literal(&format!(
                "{file}:{line}: {}",
                function.map_or_else(String::new, |name| name + ": ")
            ))
        },
    );
    let message = literal(
        b.attr(assertion, "msg")
            .and_then(Attr::as_str)
            .expect("it has a message"),
    );
    let format =
        format!("{place}block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `{message}` failed.\n");
    let ids = [gpu::BLOCK_ID, gpu::THREAD_ID]
        .map(|kind| Axis::ALL.iter().map(|&axis| id(b, kind, axis)).collect());
    print(b, Attr::string(&format), &<[Vec<Value>]>::concat(&ids));
}

fn id(b: &mut Builder, kind: OpKind, axis: Axis) -> Value {
    let id = b.value(NewOp::new(kind).attr("dimension", axis).result(Type::INDEX));
    b.cast(arith::INDEX_CAST, id, Type::I32)
}

fn thread_number(b: &mut Builder) -> Value {
    let outermost = id(b, gpu::THREAD_ID, Axis::Z);
    [Axis::Y, Axis::X]
        .into_iter()
        .fold(outermost, |outer, axis| {
            let width = id(b, gpu::BLOCK_DIM, axis);
            let inner = id(b, gpu::THREAD_ID, axis);
            let rows = b.mul(outer, width);
            b.add(rows, inner)
        })
}

/// The same number in 32 or 64 bits.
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
    let bits = if ty.is_float() {
        b.cast(arith::BITCAST, value, integer)
    } else {
        value
    };
    if integer == Type::I32 {
        return words.push(bits);
    }
    let high = b.binary_int(arith::SHRUI, bits, 32);
    words.extend([bits, high].map(|half| b.cast(arith::TRUNCI, half, Type::I32)));
}
