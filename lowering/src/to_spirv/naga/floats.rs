//! Floats. naga drops `NoContraction`, reads unordered comparisons as ordered ones, and hands its
//! output to compilers that assume there is no NaN.

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::{Builder, Ir, Op, OpKind, Result, Type, Value, Values};

use crate::to_spirv::interface::Parameters;
use crate::to_spirv::opaque::{NO_NANS, OPAQUE_ZERO, Role, any_lane, compare_word, hide};
use crate::to_spirv::rewrite::wrap_result;

const F32_INFINITY: u32 = f32::INFINITY.to_bits();

/// A zero that comes from the runtime, loaded once at the start of a function.
pub struct OpaqueZero {
    module: Op,
    function: Op,
    value: Option<Value>,
}

impl OpaqueZero {
    pub fn new(module: Op, function: Op) -> Self {
        Self {
            module,
            function,
            value: None,
        }
    }

    pub fn get(&mut self, b: &mut Builder, user: Op) -> Result<Value> {
        if let Some(value) = self.value {
            return Ok(value);
        }
        let Some((parameters, number)) = Parameters::find(b, self.module, &OPAQUE_ZERO) else {
            let error = b.op_error(user, "is marked no_contraction, which naga would drop");
            return Err(error
                .with_help("remove the mark, or choose a target that does not go through naga"));
        };
        let start = b.start(b.body(self.function));
        Ok(*self.value.insert(parameters.load(&mut b.at(start), number)))
    }
}

pub fn legalize(b: &mut Builder, op: Op, zero: &mut OpaqueZero) -> Result<()> {
    let kind = b.kind(op);
    if b.remove_attr(op, spirv::NO_CONTRACTION).is_some() {
        if b.results(op)
            .any(|result| b.ty(result).element().is_float() && b.ty(result).as_spirv().is_none())
        {
            let zero = zero.get(b, op)?;
            if may_cancel(b, op) {
                let last = b.operands(op).len() - 1;
                let operand = b.operand(op, last);
                let hidden = hide(b, operand, zero, Role::Operand(last));
                b.set_operand(op, last, hidden);
            }
            wrap_result(b, op, |b, result| hide(b, result, zero, Role::Result));
        }
    } else if let Some((ordered, if_nan)) = comparison(kind) {
        b.set_kind(op, ordered);
        if b.remove_attr(op, NO_NANS).is_none() {
            decide_nans(b, op, if_nan);
        }
    } else if let (spirv::ISNAN, &[operand]) = (kind, b.operands(op)) {
        let answer = is_nan(b, operand);
        b.replace(op, &[answer]);
    } else if let (spirv::ISINF, &[operand]) = (kind, b.operands(op)) {
        let answer = is_infinite(b, operand);
        b.replace(op, &[answer]);
    } else if let (spirv::GL_NMIN | spirv::GL_NMAX, &[lhs, rhs]) = (kind, b.operands(op)) {
        let operands = [(lhs, rhs), (rhs, lhs)].map(|(value, other)| {
            let nan = is_nan(b, value);
            let ty = b.ty(value);
            b.op(spirv::SELECT, &[nan, other, value], ty)
        });
        b.set_operands(op, &operands);
    }
    Ok(())
}

/// Whether a driver could bring `op` to `x - x` or `x / x`, which it folds even if `x` is infinite.
/// It may find two values equal where we don't, such as loads on either side of a store.
fn may_cancel(ir: &Ir, op: Op) -> bool {
    let operands = ir.operands(op);
    let is_one = |&factor: &Value| {
        let kind = ir.ty(factor).element().as_float();
        kind.is_some_and(|kind| any_lane(ir, factor, |bits| kind.decode(bits).abs() == 1.0))
    };
    let is_variable = |&operand: &Value| ir.constant(operand).is_none();
    match ir.kind(op) {
        spirv::FSUB | spirv::FDIV => operands.iter().all(is_variable),
        spirv::FADD => operands
            .iter()
            .any(|&operand| ir.defined_by(operand, spirv::FNEGATE).is_some()),
        spirv::GL_FMA => operands[..2].iter().any(is_one) && is_variable(&operands[2]),
        _ => false,
    }
}

/// The ordered form of a comparison, and its answer when an operand is NaN.
fn comparison(kind: OpKind) -> Option<(OpKind, bool)> {
    const PAIRS: [(OpKind, OpKind); 6] = [
        (spirv::FORDEQUAL, spirv::FUNORDEQUAL),
        (spirv::FORDNOTEQUAL, spirv::FUNORDNOTEQUAL),
        (spirv::FORDLESSTHAN, spirv::FUNORDLESSTHAN),
        (spirv::FORDLESSTHANEQUAL, spirv::FUNORDLESSTHANEQUAL),
        (spirv::FORDGREATERTHAN, spirv::FUNORDGREATERTHAN),
        (spirv::FORDGREATERTHANEQUAL, spirv::FUNORDGREATERTHANEQUAL),
    ];
    PAIRS
        .into_iter()
        .find(|pair| pair.0 == kind || pair.1 == kind)
        .map(|pair| (pair.0, pair.1 == kind))
}

/// Ordered comparisons need this too, since fast math turns `!(a < b)` into `a >= b`.
fn decide_nans(b: &mut Builder, op: Op, if_nan: bool) {
    let mut operands = Values::from(b.operands(op));
    let Some(kind) = b.ty(operands[0]).element().as_float() else {
        return;
    };
    operands.dedup();
    let (test, combine) = if if_nan {
        (spirv::UGREATERTHAN, spirv::LOGICALOR)
    } else {
        (spirv::ULESSTHANEQUAL, spirv::LOGICALAND)
    };
    wrap_result(b, op, |b, mut answer| {
        for operand in operands {
            if b.constant(operand).is_none()
                || any_lane(b, operand, |bits| kind.decode(bits).is_nan())
            {
                let tested = compare_to_infinity(b, test, operand);
                answer = b.binary(combine, answer, tested);
            }
        }
        answer
    });
}

fn is_nan(b: &mut Builder, value: Value) -> Value {
    compare_to_infinity(b, spirv::UGREATERTHAN, value)
}

fn is_infinite(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let as_single = compare_to_infinity(b, spirv::IEQUAL, value);
    if ty.element() != Type::F64 {
        return as_single;
    }
    // A large finite double is infinite as a single too.
    let magnitude = b.op(spirv::GL_FABS, &[value], ty);
    let greatest = b.spirv_constant(f64::MAX.to_bits(), ty);
    let bools = ty.with_element(Type::I1);
    let beyond = b.op(spirv::FORDGREATERTHAN, &[magnitude, greatest], bools);
    b.binary(spirv::LOGICALAND, as_single, beyond)
}

/// Compares the bits of a float's magnitude, as an `f32`, with those of infinity.
fn compare_to_infinity(b: &mut Builder, test: OpKind, mut value: Value) -> Value {
    let ty = b.ty(value);
    if ty.element() != Type::F32 {
        value = b.op(spirv::FCONVERT, &[value], ty.with_element(Type::F32));
    }
    let bits = b.op(spirv::BITCAST, &[value], ty.with_element(Type::I32));
    let magnitude = b.spirv_binary_word(spirv::BITWISEAND, bits, u32::MAX >> 1);
    compare_word(b, test, magnitude, F32_INFINITY)
}
