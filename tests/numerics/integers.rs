//! Every integer op at every kind of width, against the CPU reference.

use crate::engine::{self, Engine};
use crate::format::Random;

#[test]
fn integer_ops_with_i64() {
    check("desktop");
}

#[test]
fn integer_ops_on_pairs() {
    check("webgpu");
}

fn check(target: &str) {
    let engine = Engine::new(target);
    for width in [1, 5, 8, 16, 24, 32, 40, 64] {
        let ops = ops(width);
        let operands = operands(width);
        let program = program(width, &ops, &operands);
        let [got, expected] = [engine.run(&program), engine::reference(&program)];
        assert_eq!(got.len(), ops.len() * operands.len());
        for (number, (got, expected)) in got.iter().zip(&expected).enumerate() {
            assert_eq!(
                got,
                expected,
                "`{}` of {:x?}",
                ops[number % ops.len()],
                operands[number / ops.len()]
            );
        }
    }
}

fn operands(width: u32) -> Vec<[u64; 2]> {
    let top = 1u64 << (width - 1);
    let mut random = Random::default();
    let edges = [
        0,
        1,
        2,
        7,
        u64::MAX,
        u64::MAX - 1,
        top,
        top - 1,
        top + 1,
        0xffff_ffff,
        1 << 32,
        (1 << 53) + 1,
    ];
    let mut operands: Vec<_> = edges.iter().flat_map(|&a| edges.map(|b| [a, b])).collect();
    let mut any = || {
        (random.next() as i64 >> (64 - width + (random.next() % u64::from(width)) as u32)) as u64
    };
    operands.extend((0..200).map(|_| [any(), any()]));
    operands
}

/// Each defines `%r`, an `i64`. `%divisor` and `%count` are `%b` made safe to divide and shift by.
fn ops(width: u32) -> Vec<String> {
    let widen = |op: String, ty: &str| {
        format!(
            "{op}\n%r = arith.{} %x : {ty} to i64",
            if ty == "i64" { "bitcast" } else { "extui" }
        )
    };
    let ty = &format!("i{width}");
    let mut ops = Vec::new();
    let mut family = |names: &str, operands: &str| {
        ops.extend(
            names
                .split(' ')
                .map(|name| widen(format!("%x = {name} {operands} : {ty}"), ty)),
        );
    };
    family(
        "arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori",
        "%a, %b",
    );
    family("arith.minsi arith.maxsi arith.minui arith.maxui", "%a, %b");
    family("arith.divui arith.remui arith.ceildivui", "%a, %divisor");
    family("arith.shli arith.shrui arith.shrsi", "%a, %count");
    family("math.absi math.ctlz math.cttz math.ctpop", "%a");
    if width > 1 {
        family(
            "arith.divsi arith.remsi arith.ceildivsi arith.floordivsi",
            "%a, %divisor",
        );
        family("math.ipowi", "%divisor, %a");
        family("arith.shli arith.shrui arith.shrsi", "%a, %most");
    }
    for name in ["mului_extended", "mulsi_extended"] {
        ops.push(widen(format!("%low, %x = arith.{name} %a, %b : {ty}"), ty));
    }
    ops.push(widen(
        format!("%sum, %x = arith.addui_extended %a, %b : {ty}, i1"),
        "i1",
    ));
    for predicate in "eq ne slt sle sgt sge ult ule ugt uge".split(' ') {
        ops.push(widen(
            format!("%x = arith.cmpi {predicate}, %a, %b : {ty}"),
            "i1",
        ));
    }
    for (float, bits) in [("bf16", "i16"), ("f32", "i32"), ("f64", "i64")] {
        for cast in ["sitofp", "uitofp"] {
            ops.push(widen(
                format!(
                    "%f = arith.{cast} %a : {ty} to {float}\n\
                     %x = arith.bitcast %f : {float} to {bits}"
                ),
                bits,
            ));
        }
        for (there, back) in [("sitofp", "fptosi"), ("uitofp", "fptoui")] {
            let scaled =
                format!("%k = arith.constant 0.75 : {float}\n%g = arith.mulf %f, %k : {float}");
            ops.push(widen(
                format!(
                    "%f = arith.{there} %a : {ty} to {float}\n{scaled}\n\
                     %x = arith.{back} %g : {float} to {ty}"
                ),
                ty,
            ));
        }
    }
    ops
}

fn program(width: u32, ops: &[String], operands: &[[u64; 2]]) -> String {
    let len = operands.len();
    let count = ops.len();
    let ty = format!("i{width}");
    let values: Vec<_> = operands
        .iter()
        .map(|&[a, b]| format!("[{}, {}]", a as i64, b as i64))
        .collect();
    let table = format!("memref<{len}x2xi64>");
    let results = format!("memref<{len}x{count}xi64>");
    let narrow = if width == 64 { "bitcast" } else { "trunci" };
    // A region gives each op's names a scope of their own.
    let body = ops.iter().enumerate().map(|(number, op)| {
        format!(
            "scf.if %true {{
              {op}
              %number = arith.constant {number} : index
              memref.store %r, %results[%i, %number] : {results}
            }}\n"
        )
    });
    format!(
        "memref.global @operands : {table} = dense<[{values}]>
        func.func @main() {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %len = arith.constant {len} : index
          %ops = arith.constant {count} : index
          %operands = memref.get_global @operands : {table}
          %results = memref.alloc() : {results}
          scf.parallel (%i) = (%c0) to (%len) step (%c1) {{
            %true = arith.constant true
            %zero = arith.constant 0 : {ty}
            %one = arith.constant 1 : {ty}
            %most = arith.constant {most} : {ty}
            %wide_a = memref.load %operands[%i, %c0] : {table}
            %wide_b = memref.load %operands[%i, %c1] : {table}
            %a = arith.{narrow} %wide_a : i64 to {ty}
            %b = arith.{narrow} %wide_b : i64 to {ty}
            %width = arith.constant {width} : i64
            %wide_count = arith.remui %wide_b, %width : i64
            %count = arith.{narrow} %wide_count : i64 to {ty}
            %least = arith.shli %one, %most : {ty}
            %b_next = arith.addi %b, %one : {ty}
            %a_distance = arith.xori %a, %least : {ty}
            %overflow = arith.ori %b_next, %a_distance : {ty}
            %risk = arith.minui %overflow, %b : {ty}
            %undefined = arith.cmpi eq, %risk, %zero : {ty}
            %divisor = arith.select %undefined, %one, %b : {ty}
            {body}
          }}
          scf.for %i = %c0 to %len step %c1 {{
            scf.for %op = %c0 to %ops step %c1 {{
              %result = memref.load %results[%i, %op] : {results}
              vector.print %result : i64
            }}
          }}
          return
        }}",
        values = values.join(", "),
        most = width - 1,
        body = body.collect::<String>(),
    )
}
