//! What flang leaves to its runtime library, to the C library and to LLVM.

use gangplank_frontend::dialects::{arith, complex, math};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Diagnostic, Op, OpKind, Result, Type, TypeKind, Value};

use super::address::Association;
use super::emit::bytes_of;
use super::value::{Descriptor, Meaning, Pointer};
use super::{Translator, reals};
use crate::fir::{self, FirType, scalar};

/// The functions that are one op, by the name of their `double` version.
const OPS: [(&str, OpKind); 18] = [
    ("cabs", complex::ABS),
    ("cexp", complex::EXP),
    ("clog", complex::LOG),
    ("csqrt", complex::SQRT),
    ("csin", complex::SIN),
    ("ccos", complex::COS),
    ("ctan", complex::TAN),
    ("ctanh", complex::TANH),
    ("cpow", complex::POW),
    ("acos", math::ACOS),
    ("asin", math::ASIN),
    ("acosh", math::ACOSH),
    ("asinh", math::ASINH),
    ("atanh", math::ATANH),
    ("sinh", math::SINH),
    ("erfc", math::ERFC),
    ("pow", math::POWF),
    ("fmod", arith::REMF),
];

/// What the source has, by how the names of the runtime's routines start.
const INTRINSICS: [(&str, &str); 10] = [
    (
        "Destroy",
        "a local variable whose type has allocatable components or a final procedure",
    ),
    ("Pack", "`pack`"),
    ("Unpack", "`unpack`"),
    ("Random", "`random_number` or `random_seed`"),
    ("Maxloc", "`maxloc` with `back`, or of strings"),
    ("Minloc", "`minloc` with `back`, or of strings"),
    ("PointerIsAssociatedWith", "`associated` with a target"),
    ("Index", "`index`"),
    ("SystemClock", "`system_clock`"),
    ("CpuTime", "`cpu_time`"),
];

/// The bits of `llvm.is.fpclass` for NaNs, for infinities, and for all that is finite.
const FLOAT_CLASSES: [(i64, OpKind); 3] = [
    (0x3, math::ISNAN),
    (0x204, math::ISINF),
    (0x1f8, math::ISFINITE),
];

impl Translator<'_> {
    /// `op` is a call of `name`, or an op of the `llvm` dialect.
    pub(super) fn intrinsic(&mut self, op: Op, name: &str) -> Result<Option<Meaning>> {
        let operands = self.fir().operands(op);
        if let Some(routine) = name.strip_prefix("_FortranA") {
            return self.runtime_routine(op, routine);
        }
        let base = name.strip_prefix("llvm.").map_or(name, |rest| {
            rest.trim_start_matches("intr.")
                .split('.')
                .next()
                .unwrap_or(rest)
        });
        let is = |double: &str| base == double || base.strip_suffix('f') == Some(double);
        let result = match base {
            "stacksave" | "stackrestore" | "lifetime" | "assume" => {
                return Ok(self.fir().results(op).next().map(|_| Meaning::Nothing));
            }
            "memmove" | "memcpy" => {
                let sides_and_bytes = *operands.first_chunk().expect("LLVM takes these");
                return self.move_bytes(sides_and_bytes).map(|()| None);
            }
            "trunc" => self.apply(op, math::TRUNC, operands)?,
            "round" => self.apply(op, math::ROUND, operands)?,
            "fma" | "fmuladd" => self.apply(op, math::FMA, operands)?,
            "maxnum" => self.apply(op, arith::MAXNUMF, operands)?,
            "minnum" => self.apply(op, arith::MINNUMF, operands)?,
            "is" => {
                let bits = self.fir().attr(op, "bit").and_then(Attr::as_int);
                match FLOAT_CLASSES.iter().find(|class| Some(class.0) == bits) {
                    Some(class) => self.apply(op, class.1, operands)?,
                    None => self.of_real(operands[0], |b, x| {
                        reals::is_in_classes(b, x, bits.unwrap_or(0))
                    })?,
                }
            }
            _ if is("tgamma") || is("lgamma") => {
                self.of_real(operands[0], |b, x| reals::gamma(b, x, is("lgamma")))?
            }
            _ if is("csinh") || is("ccosh") => {
                // With the parts swapped, they are `sin`, and `cos` but for a sign.
                let parts = self.data(operands[0])?;
                let (real, kind) = if is("csinh") {
                    (parts[0], complex::SIN)
                } else {
                    (self.e.b().unary(arith::NEGF, parts[0]), complex::COS)
                };
                let turned = self.complex(&[parts[1], real]);
                let value = self.e.b().unary(kind, turned);
                match self.take_apart(value) {
                    Meaning::Data(parts) if is("csinh") => {
                        Meaning::Data(parts.into_iter().rev().collect())
                    }
                    other => other,
                }
            }
            "lround" | "llround" => {
                let value = self.number(operands[0])?;
                let ty = self.number_type(self.fir().result(op))?;
                let rounded = self.e.b().unary(math::ROUND, value);
                Meaning::scalar(self.convert_scalar(rounded, ty, [false; 2]))
            }
            "__divsc3" | "__divdc3" => {
                let parts = self.all_data(operands)?;
                let [dividend, divisor] = [0, 2].map(|at| self.complex(&parts[at..at + 2]));
                let quotient = self.e.b().binary(complex::DIV, dividend, divisor);
                self.take_apart(quotient)
            }
            _ if is("hypot") => {
                let sides = self.all_data(operands)?;
                let point = self.complex(&sides);
                let ty = self.e.ir.ty(sides[0]);
                Meaning::scalar(self.e.b().op(complex::ABS, &[point], ty))
            }
            _ => match OPS.iter().find(|known| is(known.0)) {
                Some(&(_, kind)) => self.apply(op, kind, operands)?,
                None => {
                    return Err(self.refusal(format!(
                        "the intrinsic that flang calls `{name}` is not supported in device code"
                    )));
                }
            },
        };
        Ok(Some(result))
    }

    fn of_real(
        &mut self,
        operand: Value,
        work: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Result<Meaning> {
        self.number(operand)
            .map(|x| Meaning::scalar(work(&mut self.e.b(), x)))
    }

    fn complex(&mut self, parts: &[Value]) -> Value {
        let ty = Type::new(TypeKind::Complex(self.e.ir.ty(parts[0])));
        self.e.b().op(complex::CREATE, parts, ty)
    }

    fn runtime_routine(&mut self, op: Op, name: &str) -> Result<Option<Meaning>> {
        let operands = self.fir().operands(op);
        let routine = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_');
        let value = match (routine, operands) {
            ("ModReal", _) => return self.apply(op, arith::REMF, &operands[..2]).map(Some),
            ("ModuloReal", &[x, period, ..]) => {
                let [x, period] = [self.number(x)?, self.number(period)?];
                reals::modulo(&mut self.e.b(), x, period)
            }
            ("Exponent", &[x]) => {
                let x = self.number(x)?;
                reals::exponent(&mut self.e.b(), x)
            }
            ("Fraction", &[x]) => return self.of_real(x, reals::fraction).map(Some),
            ("Spacing", &[x]) => return self.of_real(x, reals::spacing).map(Some),
            ("RRSpacing", &[x]) => return self.of_real(x, reals::rrspacing).map(Some),
            ("Scale" | "SetExponent", &[x, power]) => {
                let [mut x, power] = [self.number(x)?, self.number(power)?];
                if routine == "SetExponent" {
                    x = reals::fraction(&mut self.e.b(), x);
                }
                reals::scale(&mut self.e.b(), x, power)
            }
            // A device has no flags for exceptions.
            ("MapException", _) => self.e.zero(Type::I32),
            ("Size", &[array, ..]) => {
                let extents = self.pointer(array)?.extents();
                self.e.compute(|b| b.product(extents))
            }
            ("SizeDim" | "LboundDim", &[array, dim, ..]) => {
                let wanted = self.index(dim).map(|number| self.e.offset(number, -1))?;
                let [lower, extent] = self.lower_and_extent(array, wanted)?;
                if routine == "SizeDim" { extent } else { lower }
            }
            ("Norm", &[array, ..]) => self.norm(array)?,
            ("IsContiguous", &[array]) => self.answer_contiguity(op, array)?,
            ("CreateDescriptorStack", _) => {
                return self.create_stack(op).map(|()| Some(Meaning::Nothing));
            }
            _ if name.starts_with("io") => return self.output(op, &name[2..]).map(Some),
            _ => {
                return self
                    .runtime_subroutine(routine, operands, name)
                    .map(|()| None);
            }
        };
        let ty = self.number_type(self.fir().result(op))?;
        let value = self.convert_scalar(value, ty, [false; 2]);
        Ok(Some(Meaning::scalar(value)))
    }

    /// `routine` is `name` without the kinds at its end.
    fn runtime_subroutine(&mut self, routine: &str, operands: &[Value], name: &str) -> Result<()> {
        match (routine, operands) {
            ("feraiseexcept" | "DestroyDescriptorStack", _) => Ok(()),
            ("Lbound", &[result, array, ..]) => self.all_bounds(result, array, false),
            ("Ubound", &[result, array, ..]) => self.all_bounds(result, array, true),
            ("Spread", &[result, source, dim, copies, ..]) => {
                self.spread([result, source, dim, copies])
            }
            ("Findloc" | "FindlocDim", _) => self.findloc(operands, routine == "FindlocDim"),
            ("InitArrayConstructorVector", &[state, to, ..]) => self.start_constructor(state, to),
            (
                "PushArrayConstructorValue" | "PushArrayConstructorSimpleScalar",
                &[state, values, ..],
            ) => self.extend_constructor(state, values),
            ("PushDescriptor", &[stack, element]) => self.push_place(stack, element),
            ("DescriptorAt", &[stack, number, holder]) => self.recall_place(stack, number, holder),
            ("CreateValueStack", _) => Err(self.overlapping_sides()),
            ("Assign" | "AssignTemporary", &[variable, value, ..]) => self.assign(variable, value),
            ("Transfer", &[result, source, mold, ..]) => self.transfer(result, source, mold),
            // flang goes on to assign every component of a structure constructor's value.
            ("Initialize", &[variable, ..]) if self.is_constructor_temporary(variable) => Ok(()),
            ("Initialize", &[variable, ..]) => {
                let pointer = self.pointer(variable)?;
                self.initialize(pointer, &self.element_type(variable))
            }
            (
                "StopStatement" | "StopStatementText" | "ReportFatalUserError" | "Abort" | "Exit",
                _,
            ) => {
                let mut message = "the program stopped in device code".to_owned();
                if let Some(text) = operands.first().and_then(|&text| self.literal_text(text)) {
                    message += &format!(": {}", text.trim_end_matches('\0'));
                }
                let never = self.e.int(0, Type::I1);
                self.assert(never, &message);
                Ok(())
            }
            _ => Err(self.lacks_intrinsic(name)),
        }
    }

    fn lacks_intrinsic(&self, routine: &str) -> Diagnostic {
        let known = INTRINSICS.iter().find(|it| routine.starts_with(it.0));
        self.refusal(match known {
            Some((_, intrinsic)) => format!("device code can't use {intrinsic}"),
            None => format!(
                "this needs `{routine}` from flang's runtime library, which device code can't call"
            ),
        })
    }

    /// flang asks so as to copy an actual argument. An inlined routine takes one with strides as it
    /// is.
    fn answer_contiguity(&mut self, op: Op, array: Value) -> Result<Value> {
        let ir = self.fir();
        let guards_a_copy = |user| {
            ir.kind(user) == fir::IF && ir.results(user).any(|result| self.type_of(result).is_box())
        };
        if ir.users(ir.result(op)).any(guards_a_copy) {
            return Ok(self.e.int(1, Type::I1));
        }
        let view = self.view_of(array)?;
        self.is_contiguous(&view)
    }

    /// The type that `value` had before it was converted for the runtime.
    pub(super) fn original_type(&self, value: Value) -> FirType {
        match fir::made_from(self.fir(), value, fir::CONVERT) {
            Some(source) => self.original_type(source),
            None => self.type_of(value),
        }
    }

    fn is_constructor_temporary(&self, value: Value) -> bool {
        let ir = self.fir();
        let mut sources = std::iter::successors(ir.defining_op(value), |&op| {
            ir.defining_op(*ir.operands(op).first()?)
        });
        sources.any(|op| fir::text(ir, op, "uniq_name") == "ctor.temp")
    }

    /// An assignment that may allocate its variable, and whose two sides may overlap.
    fn assign(&mut self, variable: Value, value: Value) -> Result<()> {
        let holder = self.pointer(variable)?;
        let ty = self.original_type(variable);
        let described = ty.target().ok_or_else(|| self.unsupported_type(&ty))?;
        let element = described
            .target()
            .ok_or_else(|| self.unsupported_type(&ty))?
            .element();
        let from = self.descriptor(value)?;
        let mut to = self.load_descriptor(holder.clone(), described)?;
        if self.original_type(value).target().map(FirType::element) != Some(element) {
            return Err(self.refusal(
                "an assignment between strings of different lengths, or of a polymorphic value, \
                 is not supported here",
            ));
        }
        let is_local =
            matches!(&holder, Pointer::View(view) if self.variable(view.column.root).is_none());
        // The host can run the loop instead, which a directive would rule out.
        if self.is_concurrent && !is_local {
            return Err(self.refusal(
                "this assignment may have to allocate its variable, which device code can't; \
                 assign to a section, as in `w(:) =`",
            ));
        }
        let extents = from.pointer.extents();
        if matches!(to.pointer, Pointer::Null) {
            to = Descriptor {
                pointer: Pointer::View(self.local_root(element, &extents)?),
                lower: from.lower.clone(),
            };
            self.store_descriptor(to.clone(), holder)?;
        }
        for (axis, &extent) in to.pointer.axes().iter().zip(&extents) {
            let agrees = self
                .e
                .compute(|b| b.cmpi(IntPredicate::Eq, axis.extent, extent));
            self.assert(
                agrees,
                "the two sides of an assignment differ in shape, and device code can't allocate \
                 the variable again",
            );
        }
        self.copy_overlapping(from.pointer, to.pointer, element, &extents)
    }

    /// Copies by way of a temporary if the two sides may overlap.
    fn copy_overlapping(
        &mut self,
        from: Pointer,
        to: Pointer,
        element: &FirType,
        extents: &[Value],
    ) -> Result<()> {
        if !self.may_overlap(&from, &to) {
            return self.copy(from, to, element);
        }
        let temporary = Pointer::View(self.local_root(element, extents)?);
        self.copy(from, temporary.clone(), element)?;
        self.copy(temporary, to, element)
    }

    fn may_overlap(&self, one: &Pointer, other: &Pointer) -> bool {
        let (Pointer::View(one), Pointer::View(other)) = (one, other) else {
            return false;
        };
        let roots = [one.column.root, other.column.root];
        let may_alias = |root| self.variable(root).is_some_and(|it| it.may_alias);
        roots[0] == roots[1] || roots.into_iter().all(may_alias)
    }

    /// `transfer` between two scalars of one size.
    fn transfer(&mut self, result: Value, source: Value, mold: Value) -> Result<()> {
        let [from, to] = [source, mold].map(|operand| {
            let ty = self.original_type(operand).target()?.clone();
            Some((scalar(&ty)?, ty))
        });
        let sides = from
            .zip(to)
            .filter(|(from, to)| bytes_of(from.0) == bytes_of(to.0));
        let Some(((_, from), (ty, to))) = sides else {
            let message = "device code can only `transfer` a scalar to another of the same size";
            return Err(self.refusal(message));
        };
        let source = self.pointer(source)?;
        let bits = self.load_number(source, &from)?;
        let value = self.e.b().cast(arith::BITCAST, bits, ty);
        let result = self.new_result(result, &to, &[])?;
        self.store_scalar(value, &result)
    }

    /// `memmove`, which flang uses for strings and for whole derived types.
    fn move_bytes(&mut self, [to, from, bytes]: [Value; 3]) -> Result<()> {
        let ty = self.original_type(to);
        let target = ty.target().ok_or_else(|| self.unsupported_type(&ty))?;
        let element = match target.element() {
            &FirType::Character { bytes, .. } => FirType::letter(bytes),
            other => other.clone(),
        };
        let bytes = self.index(bytes)?;
        let each = self.size_of(&element)?;
        let each = self.e.index(each);
        let count = self.e.compute(|b| b.binary(arith::DIVSI, bytes, each));
        let extents = if self.e.constant(count) == Some(1) {
            &[][..]
        } else {
            &[count]
        };
        let mut side = |operand| {
            self.pointer(operand)
                .and_then(|pointer| self.shaped(pointer, &element, extents, Association::Sequence))
        };
        let to = side(to)?;
        let from = side(from)?;
        self.copy_overlapping(from, to, &element, extents)
    }
}
