//! What flang leaves to its runtime library, to the C library and to LLVM.

use gangplank_frontend::dialects::{arith, complex, math};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Op, OpKind, Result, Type, TypeKind, Value, Values,
};

use super::address::Association;
use super::emit::bytes_of;
use super::value::{Descriptor, Meaning, Pointer, scalar};
use super::{Translator, reals};
use crate::fir::{self, FirType};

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
            "memmove" | "memcpy" => return self.move_bytes(operands).map(|()| None),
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
                let (real, kind) = match is("csinh") {
                    true => (parts[0], complex::SIN),
                    false => (self.e.b().unary(arith::NEGF, parts[0]), complex::COS),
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
                Meaning::Data(Values::from_elem(
                    self.convert_scalar(rounded, ty, [false; 2]),
                    1,
                ))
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
                Meaning::Data(Values::from_elem(
                    self.e.b().op(complex::ABS, &[point], ty),
                    1,
                ))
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
            .map(|x| Meaning::Data(Values::from_elem(work(&mut self.e.b(), x), 1)))
    }

    fn complex(&mut self, parts: &[Value]) -> Value {
        let ty = Type::new(TypeKind::Complex(self.e.ir.ty(parts[0])));
        self.e.b().op(complex::CREATE, parts, ty)
    }

    fn runtime_routine(&mut self, op: Op, name: &str) -> Result<Option<Meaning>> {
        let operands = self.fir().operands(op);
        let value = match name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_') {
            "ModReal" => return self.apply(op, arith::REMF, &operands[..2]).map(Some),
            "ModuloReal" => self
                .all_data(&operands[..2])
                .map(|pair| reals::modulo(&mut self.e.b(), pair[0], pair[1]))?,
            "Exponent" => self
                .number(operands[0])
                .map(|x| reals::exponent(&mut self.e.b(), x))?,
            "Fraction" => return self.of_real(operands[0], reals::fraction).map(Some),
            "Spacing" => return self.of_real(operands[0], reals::spacing).map(Some),
            "RRSpacing" => return self.of_real(operands[0], reals::rrspacing).map(Some),
            name @ ("Scale" | "SetExponent") => {
                let given = self.all_data(operands)?;
                let b = &mut self.e.b();
                let x = if name == "Scale" {
                    given[0]
                } else {
                    reals::fraction(b, given[0])
                };
                reals::scale(b, x, given[1])
            }
            // A device has no flags for exceptions.
            "MapException" => self.e.zero(Type::I32),
            "feraiseexcept" => return Ok(None),
            "Size" => {
                let array = self.pointer(operands[0])?;
                let one = self.e.index(1);
                array
                    .axes()
                    .iter()
                    .fold(one, |size, axis| self.e.mul(size, axis.extent))
            }
            name @ ("SizeDim" | "LboundDim") => {
                let wanted = self
                    .index(operands[1])
                    .map(|number| self.e.offset(number, -1))?;
                self.lower_and_extent(operands[0], wanted)?[usize::from(name == "SizeDim")]
            }
            name @ ("Lbound" | "Ubound") => {
                return self.all_bounds(operands, name == "Ubound").map(|()| None);
            }
            "Spread" => return self.spread(operands).map(|()| None),
            name @ ("Findloc" | "FindlocDim") => {
                return self.findloc(operands, name == "FindlocDim").map(|()| None);
            }
            "InitArrayConstructorVector" => return self.start_constructor(operands).map(|()| None),
            "PushArrayConstructorValue" | "PushArrayConstructorSimpleScalar" => {
                return self.extend_constructor(operands).map(|()| None);
            }
            "CreateDescriptorStack" => {
                return self.create_stack(op).map(|()| Some(Meaning::Nothing));
            }
            "PushDescriptor" => return self.push_place(operands[0], operands[1]).map(|()| None),
            "DescriptorAt" => {
                return self
                    .recall_place(operands[0], operands[1], operands[2])
                    .map(|()| None);
            }
            "DestroyDescriptorStack" => return Ok(None),
            "CreateValueStack" => return Err(self.overlapping_sides()),
            "Norm" => self.norm(operands[0])?,
            "IsContiguous" => self.answer_contiguity(op)?,
            "Assign" | "AssignTemporary" => {
                return self.assign(operands[0], operands[1]).map(|()| None);
            }
            "Transfer" => return self.transfer(operands).map(|()| None),
            // flang goes on to assign every component of a structure constructor's value.
            "Initialize" if self.is_constructor_temporary(operands[0]) => return Ok(None),
            "Initialize" => {
                let variable = self.pointer(operands[0])?;
                let ty = self.original_type(operands[0]);
                return self
                    .initialize(variable, ty.target().unwrap_or(&ty).element())
                    .map(|()| None);
            }
            "StopStatement" | "StopStatementText" | "ReportFatalUserError" | "Abort" | "Exit" => {
                let text = operands.first().and_then(|&text| self.literal_text(text));
                let reason = text.map_or_else(String::new, |text| {
                    format!(": {}", text.trim_end_matches('\0'))
                });
                let never = self.e.int(0, Type::I1);
                self.assert(
                    never,
                    &format!("the program stopped in device code{reason}"),
                );
                return Ok(None);
            }
            _ if name.starts_with("io") => return self.output(op, &name[2..]).map(Some),
            _ => return Err(self.lacks_intrinsic(name)),
        };
        let value =
            self.convert_scalar(value, self.number_type(self.fir().result(op))?, [false; 2]);
        Ok(Some(Meaning::Data(Values::from_elem(value, 1))))
    }

    fn lacks_intrinsic(&self, routine: &str) -> Diagnostic {
        self.refusal(match INTRINSICS.iter().find(|known| routine.starts_with(known.0)) {
            Some((_, intrinsic)) => format!("device code can't use {intrinsic}"),
            None => format!("this needs `{routine}` from flang's runtime library, which device code can't call"),
        })
    }

    /// flang asks so as to copy an actual argument. An inlined routine takes one with strides as it
    /// is.
    fn answer_contiguity(&mut self, op: Op) -> Result<Value> {
        let ir = self.fir();
        let guards_a_copy = |user| {
            ir.kind(user) == fir::IF && ir.results(user).any(|result| self.type_of(result).is_box())
        };
        match ir.users(ir.result(op)).any(guards_a_copy) {
            true => Ok(self.e.int(1, Type::I1)),
            false => self
                .view_of(ir.operand(op, 0))
                .and_then(|view| self.is_contiguous(&view)),
        }
    }

    /// The type that `value` had before it was converted for the runtime.
    pub(super) fn original_type(&self, value: Value) -> FirType {
        let ir = self.fir();
        let source = |&value: &Value| {
            ir.defined_by(value, fir::CONVERT)
                .map(|op| ir.operand(op, 0))
        };
        self.type_of(
            std::iter::successors(Some(value), source)
                .last()
                .unwrap_or(value),
        )
    }

    fn is_constructor_temporary(&self, value: Value) -> bool {
        let ir = self.fir();
        let mut sources = std::iter::successors(ir.defining_op(value), |&op| {
            ir.defining_op(*ir.operands(op).first()?)
        });
        sources.any(|op| ir.attr(op, "uniq_name").and_then(Attr::as_str) == Some("ctor.temp"))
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
        let mut from = self.descriptor(value)?;
        let mut to = self.load_descriptor(holder.clone(), described)?;
        if self.original_type(value).target().map(FirType::element) != Some(element) {
            return Err(self.refusal(
                "an assignment between strings of different lengths, or of a polymorphic value, is not supported here",
            ));
        }
        let is_local =
            matches!(&holder, Pointer::View(view) if self.variable(view.column.root).is_none());
        // The host can run the loop instead, which a directive would rule out.
        if self.is_concurrent && !is_local {
            return Err(self.refusal(
                "this assignment may have to allocate its variable, which device code can't; assign to a section, as in `w(:) =`",
            ));
        }
        let extents: Values = from.pointer.axes().iter().map(|axis| axis.extent).collect();
        if matches!(to.pointer, Pointer::Null) {
            to = Descriptor {
                pointer: Pointer::View(self.local_root(element, &extents)?),
                lower: from.lower.clone(),
            };
            self.store(Meaning::Descriptor(to.clone()), holder, described)?;
        }
        for (axis, &extent) in to.pointer.axes().iter().zip(&extents) {
            let agrees = self.e.compare(IntPredicate::Eq, axis.extent, extent);
            self.assert(
                agrees,
                "the two sides of an assignment differ in shape, and device code can't allocate the variable again",
            );
        }
        if self.may_overlap(&from.pointer, &to.pointer) {
            let temporary = Pointer::View(self.local_root(element, &extents)?);
            self.copy(
                std::mem::replace(&mut from.pointer, temporary.clone()),
                temporary,
                element,
            )?;
        }
        self.copy(from.pointer, to.pointer, element)
    }

    fn may_overlap(&self, one: &Pointer, other: &Pointer) -> bool {
        let (Pointer::View(one), Pointer::View(other)) = (one, other) else {
            return false;
        };
        let roots = [one.column.root, other.column.root];
        roots[0] == roots[1]
            || roots.iter().all(|&root| {
                self.variable(root)
                    .is_some_and(|variable| variable.may_alias)
            })
    }

    /// `transfer` between two scalars of one size.
    fn transfer(&mut self, operands: &[Value]) -> Result<()> {
        let [from, to] = [1, 2].map(|at| self.original_type(operands[at]).target().cloned());
        let scalars = from
            .as_ref()
            .and_then(scalar)
            .zip(to.as_ref().and_then(scalar));
        let (Some(from), Some(to), Some((_, ty))) = (
            from,
            to,
            scalars.filter(|&(from, to)| bytes_of(from) == bytes_of(to)),
        ) else {
            return Err(self
                .refusal("device code can only `transfer` a scalar to another of the same size"));
        };
        let bits = self
            .pointer(operands[1])
            .and_then(|source| self.load_number(source, &from))?;
        let value = self.e.b().cast(arith::BITCAST, bits, ty);
        let result = self.new_result(operands[0], &to, &[])?;
        self.store_scalar(value, &result)
    }

    /// `memmove`, which flang uses for strings and for whole derived types.
    fn move_bytes(&mut self, operands: &[Value]) -> Result<()> {
        let ty = self.original_type(operands[0]);
        let element = match ty
            .target()
            .map(FirType::element)
            .ok_or_else(|| self.unsupported_type(&ty))?
        {
            &FirType::Character { bytes, .. } => FirType::Character {
                bytes,
                length: Some(1),
            },
            other => other.clone(),
        };
        let bytes = self.index(operands[2])?;
        let each = self.size_of(&element)?;
        let each = self.e.index(each);
        let count = self.e.binary(arith::DIVSI, bytes, each);
        let extents = if self.e.constant(count) == Some(1) {
            &[][..]
        } else {
            &[count]
        };
        let mut side = |operand| {
            self.pointer(operand)
                .and_then(|pointer| self.shaped(pointer, &element, extents, Association::Sequence))
        };
        let to = side(operands[0])?;
        let mut from = side(operands[1])?;
        if self.may_overlap(&from, &to) {
            let temporary = Pointer::View(self.local_root(&element, extents)?);
            self.copy(
                std::mem::replace(&mut from, temporary.clone()),
                temporary,
                &element,
            )?;
        }
        self.copy(from, to, &element)
    }
}
