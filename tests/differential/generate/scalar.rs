//! The ops of `arith`, `math` and `index`, on scalars and on vectors.

use super::text::{Value, list};
use super::{CALL_TO_C, Generator};
use crate::types::Scalar::{self, *};
use crate::types::Type;

const INTEGER_PREDICATES: &str = "eq ne slt sle sgt sge ult ule ugt uge";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";
const FUNCTIONS: &str = "rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos \
    atan sinh cosh tanh asinh acosh atanh erf erfc sincos atan2 powf";

// The bounds of `docs/reference/numerics.md`, in ulps.
const FUNCTION_BOUND: f64 = 4.0;
const DIVISION_BOUND: f64 = 2.5;
const ROOT_BOUND: f64 = 3.0;
const NARROW_BOUND: f64 = 0.51;
/// `math.fpowi` rounds once for each factor, and has no bound that holds for all exponents.
const GREATEST_EXPONENT: f64 = 16.0;

impl Generator<'_> {
    pub(super) fn scalar_op(&mut self) {
        let ty = self.any_type();
        let result = match self.rng.u32(..100) {
            0..8 => self.comparison(ty),
            8..14 => {
                let condition = if self.chance(70) {
                    self.value(ty.of(I1))
                } else {
                    self.value(I1)
                };
                let a = self.value(ty);
                let b = self.value(ty);
                self.select(condition, a, b)
            }
            14..32 => self.conversion(ty),
            32..44 if ty.element.is_float() => return self.inexact_op(ty),
            _ if ty.element.is_float() => self.float_op(ty),
            60.. if ty == Index.into() => self.index_op(),
            _ => self.integer_op(ty),
        };
        self.keep(result);
    }

    pub(super) fn comparison(&mut self, ty: Type) -> Value {
        let predicate = self.pick_word(if ty.element.is_float() {
            FLOAT_PREDICATES
        } else {
            INTEGER_PREDICATES
        });
        let a = self.value(ty);
        let b = self.value(ty);
        self.compare(predicate, a, b)
    }

    fn integer_op(&mut self, ty: Type) -> Value {
        let op = self.pick_word(
            "addi addi subi subi muli muli andi ori xori maxsi maxui minsi minui shli shrsi \
             shrui divsi divui ceildivsi ceildivui floordivsi remsi remui addui_extended \
             mulsi_extended mului_extended subui_extended absi ctlz cttz ctpop ipowi",
        );
        let a = self.value(ty);
        if let "absi" | "ctlz" | "cttz" | "ctpop" = op {
            return self.apply(&format!("math.{op}"), &[a]);
        }
        let b = self.value(ty);
        if op == "ipowi" {
            let a = self.unless(a, 1.0, |g| {
                let is_zero = g.compare_with("eq", a, 0.0);
                let divides = g.compare_with("slt", b, 0.0);
                g.arith("andi", is_zero, divides)
            });
            if self.is_upstream() && ty.element == Index {
                let wide = [a, b].map(|operand| self.bits_of(operand));
                let power = self.apply("math.ipowi", &wide);
                return self.cast("arith.index_cast", power, Index);
            }
            return self.apply("math.ipowi", &[a, b]);
        }
        if op.ends_with("extended") {
            let carries = !op.starts_with("mul");
            if self.is_upstream() && op.starts_with("sub") {
                let difference = self.arith("subi", a, b);
                self.keep(difference);
                return self.compare("ult", a, b);
            }
            if self.is_upstream() && carries && ty.element == Index {
                let sum = self.arith("addi", a, b);
                self.keep(sum);
                return self.compare("ult", sum, a);
            }
            let low = self.name(ty);
            let high = self.name(if carries { ty.of(I1) } else { ty });
            let types = if carries {
                list([ty, high.ty])
            } else {
                ty.to_string()
            };
            self.line(format!("{low}, {high} = arith.{op} {a}, {b} : {types}"));
            self.keep(low);
            return high;
        }
        let [a, b] = self.defined_operands(op, a, b);
        self.arith(op, a, b)
    }

    fn defined_operands(&mut self, op: &str, a: Value, b: Value) -> [Value; 2] {
        match op {
            _ if op.starts_with("sh") => [a, self.shift_amount(b)],
            _ if op.contains("div") || op.contains("rem") => {
                self.divisible(a, b, !op.contains('u'))
            }
            _ => [a, b],
        }
    }

    fn index_op(&mut self) -> Value {
        let op = self.pick_word(
            "add sub mul and or xor maxs maxu mins minu shl shrs shru divs divu ceildivs \
             ceildivu floordivs rems remu \
             cmp constant bool.constant sizeof",
        );
        let literal = Index.edge(&mut self.rng);
        match op {
            "constant" => {
                return self.emit(Index, format!("index.constant {}", Index.literal(literal)));
            }
            "bool.constant" => {
                return self.emit(I1, format!("index.bool.constant {}", I1.literal(literal)));
            }
            "sizeof" => return self.emit(Index, "index.sizeof"),
            _ => {}
        }
        let a = self.value(Index);
        let b = self.value(Index);
        if op == "cmp" {
            let predicate = self.pick_word(INTEGER_PREDICATES);
            return self.emit(I1, format!("index.cmp {predicate}({a}, {b})"));
        }
        let operands = self.defined_operands(op, a, b);
        // Upstream negates the dividend, which may overflow.
        if op == "ceildivs" && self.is_upstream() {
            return self.apply("arith.ceildivsi", &operands);
        }
        self.emit(Index, format!("index.{op} {}", list(operands)))
    }

    /// An op that is correctly rounded.
    fn float_op(&mut self, ty: Type) -> Value {
        let op = self.pick_word(
            "addf addf addf subf subf subf mulf mulf mulf remf negf maximumf minimumf maxnumf \
             minnumf absf ceil floor round roundeven trunc isfinite isinf isnan isnormal \
             copysign fma clampf",
        );
        let a = self.value(ty);
        match op {
            "negf" => return self.apply("arith.negf", &[a]),
            "absf" | "ceil" | "floor" | "round" | "roundeven" | "trunc" => {
                return self.apply(&format!("math.{op}"), &[a]);
            }
            "isinf" | "isnormal" if self.is_upstream() => {
                let size = self.apply("math.absf", &[a]);
                if op == "isinf" {
                    return self.compare_with("oeq", size, f64::INFINITY);
                }
                let is_finite = self.compare_with("olt", size, f64::INFINITY);
                let is_large = self.compare_with("oge", size, ty.element.least_normal());
                return self.arith("andi", is_finite, is_large);
            }
            _ if op.starts_with("is") => {
                return self.emit(ty.of(I1), format!("math.{op} {a} : {ty}"));
            }
            _ => {}
        }
        let b = self.value(ty);
        let result = match op {
            "copysign" => {
                let sign = self.without_nan(b);
                self.apply("math.copysign", &[a, sign])
            }
            "fma" => {
                let c = self.value(ty);
                // Upstream rounds to `f32` first, which can make a tie.
                if self.is_upstream() && ty.element == Bf16 {
                    self.fma_rounded_once([a, b, c])
                } else {
                    self.apply("math.fma", &[a, b, c])
                }
            }
            "clampf" => {
                let c = self.value(ty);
                let low = self.without_nan(b);
                let high = self.without_nan(c);
                let high = self.guard(high, |g| g.arith("maximumf", low, high));
                // Upstream's expansion swaps the two bounds.
                if self.is_upstream() {
                    let capped = self.arith("minimumf", a, high);
                    return self.arith("maximumf", capped, low);
                }
                self.emit(ty, format!("math.clampf {a} to [{low}, {high}] : {ty}"))
            }
            _ => self.arith(op, a, b),
        };
        match op {
            "maxnumf" | "minnumf" => self.unless(result, 1.0, |g| {
                let is_zero = g.compare_with("oeq", a, 0.0);
                let are_equal = g.compare("oeq", a, b);
                g.arith("andi", is_zero, are_equal)
            }),
            "addf" | "subf" | "mulf" | "remf" | "fma" => self.without_subnormal(result),
            _ => result,
        }
    }

    /// Rounds the exact result to the odd one of the `f32`s around it, which keeps its side of any
    /// narrower tie.
    fn fma_rounded_once(&mut self, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands.map(|operand| self.cast("arith.extf", operand, F64));
        let product = self.arith("mulf", a, b);
        let (sum, error) = self.two_sum(product, c);
        let nearest = self.cast("arith.truncf", sum, F32);
        let kept = self.cast("arith.extf", nearest, F64);
        let dropped = self.arith("subf", sum, kept);
        let rest = self.arith("addf", dropped, error);
        let outwards = self.arith("mulf", rest, sum);
        let is_too_large = self.compare_with("olt", outwards, 0.0);
        let is_inexact = self.compare_with("one", rest, 0.0);
        let [excess, sticky] =
            [is_too_large, is_inexact].map(|flag| self.cast("arith.extui", flag, I32));
        let bits = self.bits_of(nearest);
        let truncated = self.arith("subi", bits, excess);
        let odd = self.arith("ori", truncated, sticky);
        let odd = self.cast("arith.bitcast", odd, F32);
        self.cast("arith.truncf", odd, operands[0].ty.element)
    }

    /// The rounded sum, and exactly what it lacks.
    fn two_sum(&mut self, a: Value, b: Value) -> (Value, Value) {
        let sum = self.arith("addf", a, b);
        let from_b = self.arith("subf", sum, a);
        let from_a = self.arith("subf", sum, from_b);
        let lost_of_a = self.arith("subf", a, from_a);
        let lost_of_b = self.arith("subf", b, from_b);
        (sum, self.arith("addf", lost_of_a, lost_of_b))
    }

    /// Its result goes straight to memory, and feeds nothing.
    fn inexact_op(&mut self, ty: Type) {
        // Drivers take up to seconds over one function on emulated `f64`, and that for each lane.
        let is_function = self.chance(if ty.element == F64 { 15 } else { 70 });
        let ty = if is_function && ty.element == F64 {
            F64.into()
        } else {
            ty
        };
        let op = self.pick_word(if is_function {
            FUNCTIONS
        } else {
            "divf divf sqrt sqrt fpowi"
        });
        let mut operands = self.values(&vec![
            ty;
            if matches!(op, "divf" | "atan2" | "powf") {
                2
            } else {
                1
            }
        ]);
        // Upstream would round each step of an expansion to the narrow type.
        let widens = self.is_upstream() && ty.element.bits() == 16;
        if widens {
            operands = operands
                .into_iter()
                .map(|operand| self.cast("arith.extf", operand, F32))
                .collect();
        }
        let mut results = self.function(op, &operands);
        if widens {
            results = results
                .into_iter()
                .map(|result| self.cast("arith.truncf", result, ty.element))
                .collect();
        }
        let bound = match (op, ty.element) {
            ("divf" | "sqrt", F64) => return self.keep(results[0]),
            (_, F16 | Bf16) => NARROW_BOUND,
            ("fpowi", _) => GREATEST_EXPONENT + DIVISION_BOUND,
            ("divf", _) => DIVISION_BOUND,
            ("sqrt", _) => ROOT_BOUND,
            _ => FUNCTION_BOUND,
        };
        results
            .into_iter()
            .for_each(|result| self.observe(result, Some(bound)));
    }

    fn function(&mut self, op: &str, operands: &[Value]) -> Vec<Value> {
        let a = operands[0];
        let ty = operands[0].ty;
        vec![match op {
            "divf" => self.apply("arith.divf", operands),
            "fpowi" => {
                let any = self.value(ty.of(I32));
                let exponent = self.with_number("remsi", any, GREATEST_EXPONENT + 1.0);
                self.emit(
                    ty,
                    format!("math.fpowi {a}, {exponent} : {ty}, {}", exponent.ty),
                )
            }
            "sincos" => {
                let results = self.names(&[ty, ty]);
                self.line(format!("{} = math.sincos {a} : {ty}", list(&results)));
                return results;
            }
            // Upstream makes it `exp(x) - 1`.
            "expm1" if self.is_upstream() => self.through_c(op, a),
            _ => self.apply(&format!("math.{op}"), operands),
        }]
    }

    fn through_c(&mut self, function: &str, value: Value) -> Value {
        let Type { element, lanes } = value.ty;
        if let Some(lanes) = lanes {
            let results: Vec<_> = (0..lanes)
                .map(|lane| {
                    let part = self.lane(value, lane);
                    self.through_c(function, part)
                })
                .collect();
            return self.emit(
                value.ty,
                format!("vector.from_elements {} : {}", list(results), value.ty),
            );
        }
        let wide = if element == F64 {
            value
        } else {
            self.cast("arith.extf", value, F64)
        };
        let result = self.emit(F64, format!("{CALL_TO_C}{function}({wide}) : (f64) -> f64"));
        if element == F64 {
            result
        } else {
            self.cast("arith.truncf", result, element)
        }
    }

    fn conversion(&mut self, ty: Type) -> Value {
        let from = ty.element;
        let converts = |to: Scalar| match (from.is_float(), to.is_float()) {
            _ if from == Index || to == Index => from != to && !from.is_float() && !to.is_float(),
            (true, true) | (false, false) => from.bits() != to.bits(),
            _ => true,
        };
        let to = self.scalar_type_where(converts).unwrap();
        let mut value = self.value(ty);
        let is_signed = self.chance(50);
        let widens = to.bits() > from.bits();
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let op = match (from.is_float(), to.is_float()) {
            _ if from == Index || to == Index => match ty.lanes {
                None if self.chance(40) => by_sign("index.casts", "index.castu"),
                _ => by_sign("arith.index_cast", "arith.index_castui"),
            },
            _ if from.bits() == to.bits() && self.chance(50) => {
                value = self.without_nan(value);
                let result = self.cast("arith.bitcast", value, to);
                return self.reinterpreted(result);
            }
            (false, false) if widens => by_sign("arith.extsi", "arith.extui"),
            (false, false) => "arith.trunci",
            (false, true) => by_sign("arith.sitofp", "arith.uitofp"),
            (true, false) => {
                value = self.convertible(value, to, is_signed);
                by_sign("arith.fptosi", "arith.fptoui")
            }
            (true, true) if widens => "arith.extf",
            (true, true) => "arith.truncf",
        };
        let result = self.cast(op, value, to);
        if op == "arith.truncf" {
            self.without_subnormal(result)
        } else {
            result
        }
    }

    /// Any bits may be a subnormal or a signalling NaN.
    pub(super) fn reinterpreted(&mut self, value: Value) -> Value {
        let quiet = self.without_nan(value);
        self.without_subnormal(quiet)
    }
}
