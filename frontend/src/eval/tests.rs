use super::{evaluator, evaluator_of_kind};
use crate::dialects::{Dialect, arith, math};
use crate::{Attr, Ir, Loc, NewOp, OpKind, Traits, Type};

fn evaluate(new: NewOp, operands: &[(u64, Type)], result: usize) -> Option<u64> {
    let mut ir = Ir::default();
    let block = ir.create_block();
    let values: Vec<_> = operands
        .iter()
        .map(|&(_, ty)| ir.add_argument(block, ty))
        .collect();
    let op = ir.create(new.operands(&values), Loc::UNKNOWN);
    let bits = |index: usize| operands.get(index).map_or(0, |operand| operand.0);
    evaluator(&ir, op, result, 32)
        .expect("the op has an evaluator")
        .apply(bits(0), bits(1), bits(2))
}

fn same_type(kind: OpKind, ty: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    evaluator_of_kind(kind, ty, 32)
        .expect("the op has an evaluator")
        .apply(a, b, c)
}

fn convert(kind: OpKind, bits: u64, from: Type, to: Type) -> u64 {
    evaluate(NewOp::new(kind).result(to), &[(bits, from)], 0).expect("conversions are total")
}

#[test]
fn every_elementwise_op_has_an_evaluator() {
    for dialect in [Dialect::Arith, Dialect::Math] {
        for row in 0..dialect.ops().len() {
            let kind = OpKind::new(dialect, row as u32);
            let apart = [arith::CMPI, arith::CMPF, math::SINCOS].contains(&kind)
                || kind.name().contains("scaling");
            if kind.has(Traits::ELEMENTWISE) && !apart {
                assert!(evaluator_of_kind(kind, Type::F32, 64).is_some(), "{kind:?}");
            }
        }
    }
}

#[test]
fn eight_bit_division_agrees_with_exact_arithmetic() {
    for (a, b) in (i8::MIN..=i8::MAX).flat_map(|a| (i8::MIN..=i8::MAX).map(move |b| (a, b))) {
        let exact = f64::from(a) / f64::from(b);
        let divisions = [
            (arith::DIVSI, exact.trunc()),
            (arith::FLOORDIVSI, exact.floor()),
            (arith::CEILDIVSI, exact.ceil()),
        ];
        for (kind, rounded) in divisions {
            let expected = (-128.0..128.0)
                .contains(&rounded)
                .then_some(rounded as i8 as u8 as u64);
            assert_eq!(
                same_type(kind, Type::I8, [a as u8 as u64, b as u8 as u64, 0]),
                expected,
                "{kind:?} {a} {b}"
            );
        }
    }
}

#[test]
fn integers_wrap_at_their_own_width() {
    assert_eq!(same_type(arith::ADDI, Type::int(5), [31, 3, 0]), Some(2));
    assert_eq!(same_type(arith::SHRSI, Type::int(5), [16, 2, 0]), Some(28));
    assert_eq!(
        same_type(arith::MULI, Type::INDEX, [1 << 31, 2, 0]),
        Some(0)
    );
    assert_eq!(same_type(math::CTLZ, Type::I16, [1, 0, 0]), Some(15));
    assert_eq!(same_type(math::CTTZ, Type::I16, [0, 0, 0]), Some(16));
    assert_eq!(same_type(math::IPOWI, Type::I8, [255, 253, 0]), Some(255));
    assert_eq!(same_type(math::IPOWI, Type::I8, [0, 255, 0]), None);
    assert_eq!(
        convert(arith::INDEX_CAST, 0xffff_fffe, Type::INDEX, Type::I64),
        -2i64 as u64
    );
}

#[test]
fn extended_ops_give_their_high_parts() {
    let second = |kind, high| {
        evaluate(
            NewOp::new(kind).results(&[Type::I64, high]),
            &[(u64::MAX, Type::I64); 2],
            1,
        )
    };
    assert_eq!(second(arith::ADDUI_EXTENDED, Type::I1), Some(1));
    assert_eq!(second(arith::MULUI_EXTENDED, Type::I64), Some(u64::MAX - 1));
    assert_eq!(second(arith::MULSI_EXTENDED, Type::I64), Some(0));
}

#[test]
fn conversions_round_once() {
    // Each is just above a tie, by less than the intermediate format can see.
    let above_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-50);
    assert_eq!(
        convert(arith::TRUNCF, above_tie.to_bits(), Type::F64, Type::F16),
        0x3c01
    );
    assert_eq!(
        convert(
            arith::UITOFP,
            (1 << 63) + (1 << 55) + 1,
            Type::I64,
            Type::BF16
        ),
        0x5f01
    );
    assert_eq!(
        convert(
            arith::SITOFP,
            (1 << 62) + (1 << 38) + 1,
            Type::I64,
            Type::F32
        ),
        0x5e80_0001
    );
    // 1.5 * (1 + 2^-7) is a tie in bf16, which the tiny addend breaks downwards.
    assert_eq!(
        same_type(math::FMA, Type::BF16, [0x3fc0, 0x3f81, 0x8080]),
        Some(0x3fc1)
    );
}

#[test]
fn truncation_follows_its_rounding_mode() {
    let tie = -(1.0 + 2f32.powi(-11));
    for (mode, expected) in [0xbc00, 0xbc01, 0xbc00, 0xbc00, 0xbc01]
        .into_iter()
        .enumerate()
    {
        let new = NewOp::new(arith::TRUNCF)
            .attr("roundingmode", Attr::int(mode as i64, Type::I32))
            .result(Type::F16);
        assert_eq!(
            evaluate(new, &[(tie.to_bits().into(), Type::F32)], 0),
            Some(expected),
            "mode {mode}"
        );
    }
}

#[test]
fn minima_and_maxima_order_zeros_and_nans() {
    let nan = 0x7fc0_0000;
    let one = 0x3f80_0000;
    let minus_zero = 0x8000_0000;
    assert_eq!(
        same_type(arith::MAXIMUMF, Type::F32, [one, nan, 0]),
        Some(nan)
    );
    assert_eq!(
        same_type(arith::MAXNUMF, Type::F32, [one, nan, 0]),
        Some(one)
    );
    assert_eq!(
        same_type(arith::MINIMUMF, Type::F32, [0, minus_zero, 0]),
        Some(minus_zero)
    );
    assert_eq!(
        same_type(arith::MAXIMUMF, Type::F32, [minus_zero, 0, 0]),
        Some(0)
    );
}
