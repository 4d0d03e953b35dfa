//! Arithmetic, conversions, and values that have parts.

use gangplank_abi::entry::table;
use gangplank_frontend::dialects::{arith, complex, math};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Attr, NewOp, Op, OpKind, Result, Type, TypeKind, Value, Values};

use super::Translator;
use super::value::{Address, Meaning, Pointer, Variable};
use crate::fir::{self, FirType, components, scalar};

impl Translator<'_> {
    /// An op of `arith`, `math` or `complex`, which means the same on the device.
    pub(super) fn arithmetic(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let kind = ir.kind(op);
        let operands = ir.operands(op);
        if let (arith::SELECT, &[condition, then, otherwise]) = (kind, operands) {
            return Ok(vec![match super::idioms::min_or_max(ir, op) {
                Some(combiner) => self.apply(op, combiner.op(), &[then, otherwise])?,
                None => self.choose(condition, then, otherwise)?,
            }]);
        }
        let types = ir
            .results(op)
            .map(|result| self.number_type(result))
            .collect::<Result<Vec<_>>>()?;
        let values = self.numbers(operands)?;
        let results = match types[..] {
            [ty] if kind == complex::POWI => {
                Values::from_elem(self.complex_power(values[0], values[1], ty), 1)
            }
            [ty] => Values::from_elem(self.e.pure(kind, &values, ir.attrs(op), ty), 1),
            _ => {
                let new = NewOp::new(kind).operands(&values).attrs(ir.attrs(op));
                let new = self.e.b().insert(new.results(&types));
                self.e.ir.results(new).collect()
            }
        };
        Ok(results.iter().map(|&it| self.take_apart(it)).collect())
    }

    fn choose(&mut self, condition: Value, then: Value, otherwise: Value) -> Result<Meaning> {
        let condition = self.number(condition)?;
        if let Some(holds) = self.e.constant(condition) {
            return self.meaning(if holds != 0 { then } else { otherwise });
        }
        match (self.meaning(then)?, self.meaning(otherwise)?) {
            (Meaning::Data(a), Meaning::Data(b)) => Ok(self.select_data(condition, a, b)),
            (then, otherwise) => {
                let selector = self.convert_scalar(condition, Type::I32, [true; 2]);
                Ok(Meaning::Choice(selector, vec![(1, then), (0, otherwise)]))
            }
        }
    }

    pub(super) fn select_data(&mut self, holds: Value, then: Values, other: Values) -> Meaning {
        let select = |(then, other)| self.e.compute(|b| b.select(holds, then, other));
        Meaning::Data(then.into_iter().zip(other).map(select).collect())
    }

    /// By multiplying, which is exact where a logarithm would not be, and right for zero.
    fn complex_power(&mut self, base: Value, exponent: Value, ty: Type) -> Value {
        let TypeKind::Complex(part) = *ty.kind() else {
            return base;
        };
        let mut b = self.e.b();
        let unit = [b.float(1.0, part), b.float(0.0, part)];
        let unit = b.op(complex::CREATE, &unit, ty);
        let bits = b.unary(math::ABSI, exponent);
        let power = b.do_while(&[unit, base, bits], |b, state| {
            let low = b.binary_int(arith::ANDI, state[2], 1);
            let rest = b.binary_int(arith::SHRUI, state[2], 1);
            let [is_odd, goes_on] = [low, rest].map(|bits| b.cmpi_int(IntPredicate::Ne, bits, 0));
            let product = b.binary(complex::MUL, state[0], state[1]);
            let square = b.binary(complex::MUL, state[1], state[1]);
            let power = b.select(is_odd, product, state[0]);
            (goes_on, Values::from_slice(&[power, square, rest]))
        })[0];
        let is_negative = b.cmpi_int(IntPredicate::Slt, exponent, 0);
        let inverse = b.binary(complex::DIV, unit, power);
        b.select(is_negative, inverse, power)
    }

    pub(super) fn number_type(&self, value: Value) -> Result<Type> {
        match self.type_of(value) {
            FirType::Number(ty) => Ok(ty),
            other => scalar(&other).ok_or_else(|| self.unsupported_type(&other)),
        }
    }

    /// A value as one operand, even if it is complex.
    pub(super) fn number(&mut self, value: Value) -> Result<Value> {
        let ty = self.number_type(value)?;
        let parts = self.data(value)?;
        Ok(if parts.len() == 1 {
            parts[0]
        } else {
            self.e.b().op(complex::CREATE, &parts, ty)
        })
    }

    pub(super) fn index(&mut self, value: Value) -> Result<Value> {
        self.number(value).map(|value| self.e.as_index(value))
    }

    fn numbers(&mut self, values: &[Value]) -> Result<Values> {
        values.iter().map(|&value| self.number(value)).collect()
    }

    pub(super) fn indices(&mut self, values: &[Value]) -> Result<Values> {
        values.iter().map(|&value| self.index(value)).collect()
    }

    pub(super) fn take_apart(&mut self, number: Value) -> Meaning {
        Meaning::Data(match *self.e.ir.ty(number).kind() {
            TypeKind::Complex(part) => [complex::RE, complex::IM]
                .into_iter()
                .map(|kind| self.e.b().op(kind, &[number], part))
                .collect(),
            _ => Values::from_elem(number, 1),
        })
    }

    /// An op of this kind on the operands of `op`.
    pub(super) fn apply(&mut self, op: Op, kind: OpKind, operands: &[Value]) -> Result<Meaning> {
        let ty = self.number_type(self.fir().result(op))?;
        let values = self.numbers(operands)?;
        let result = self.e.pure(kind, &values, &[], ty);
        Ok(self.take_apart(result))
    }

    pub(super) fn convert(&mut self, op: Op) -> Result<Meaning> {
        let ir = self.fir();
        let operand = ir.named_operand(op, "value");
        let result = ir.result(op);
        let from = self.type_of(operand);
        let to = self.type_of(result);
        let parts = match self.meaning(operand)? {
            Meaning::Data(parts) => parts,
            Meaning::Pointer(pointer) if scalar(&to).is_some() => {
                Values::from_elem(self.address_as_integer(pointer, result)?, 1)
            }
            // The op that uses a pointer says what it takes it for.
            other => return Ok(other),
        };
        match (&from, &to) {
            (_, FirType::Ref(_) | FirType::Heap(_) | FirType::Ptr(_)) => {
                let value = self.e.as_index(parts[0]);
                if !self.e.is_known(value) {
                    return Err(self.refusal("device code can't make a pointer from a number"));
                }
                let variable = Variable {
                    is_whole: false,
                    may_alias: true,
                    ..Variable::new("an address")
                };
                let address = Address::new(value, variable);
                Ok(Meaning::Pointer(Pointer::Host(address)))
            }
            (FirType::Record(_), _) => Ok(Meaning::Data(parts)),
            _ => {
                let is_logical = |ty: &FirType| matches!(ty, FirType::Logical(_));
                let is_unsigned = [operand, result].map(|value| {
                    matches!(ir.ty(value).kind(), TypeKind::Int(_, Signedness::Unsigned))
                });
                let types = self.scalars_of(&to)?;
                let convert = |(mut part, ty)| {
                    if is_logical(&from) || is_logical(&to) {
                        part = self.e.is_nonzero(part);
                    }
                    self.convert_scalar(part, ty, is_unsigned)
                };
                Ok(Meaning::Data(
                    parts.into_iter().zip(types).map(convert).collect(),
                ))
            }
        }
    }

    /// `allocated`, `associated` and `present` compare an address with zero, which is all that can
    /// be done with one.
    fn address_as_integer(&mut self, pointer: Pointer, result: Value) -> Result<Value> {
        let ir = self.fir();
        let is_zero = |&other: &Value| ir.constant_int(other) == Some(0);
        let compares_with_zero =
            |user| ir.kind(user) == arith::CMPI && ir.operands(user).iter().any(is_zero);
        if !ir.users(result).all(compares_with_zero) {
            return Err(self.refusal("device code can't take the address of a variable"));
        }
        Ok(self.base_address(&pointer))
    }

    /// Zero if and only if there is nothing at `pointer`.
    pub(super) fn base_address(&mut self, pointer: &Pointer) -> Value {
        match pointer {
            Pointer::Null => self.e.index(0),
            Pointer::Host(address) => address.value,
            Pointer::View(view) if self.table_of(view.column.root).is_some() => {
                self.e.offset(view.first[0], -i64::from(table::NULL))
            }
            Pointer::View(view) => match self.host_memory(view.column.root) {
                Some(host) => host.address,
                None => self.e.index(1),
            },
        }
    }

    /// `is_unsigned` is about the operand, and then the result.
    pub(super) fn convert_scalar(
        &mut self,
        value: Value,
        to: Type,
        is_unsigned: [bool; 2],
    ) -> Value {
        let from = self.e.ir.ty(value);
        let widens = from.bits().unwrap_or(64) < to.bits().unwrap_or(64);
        let has_no_sign = is_unsigned[0] || from == Type::I1;
        let kind = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            (false, false) if to == Type::INDEX && !has_no_sign => return self.e.as_index(value),
            (false, false) if from == Type::INDEX => arith::INDEX_CAST,
            _ if from == Type::INDEX || to == Type::INDEX => {
                let wide = self.convert_scalar(value, Type::I64, is_unsigned);
                return self.convert_scalar(wide, to, [false; 2]);
            }
            (true, true) if from.bits() == to.bits() => {
                let wide = self.convert_scalar(value, Type::F32, is_unsigned);
                return self.convert_scalar(wide, to, is_unsigned);
            }
            (true, true) if widens => arith::EXTF,
            (true, true) => arith::TRUNCF,
            (true, false) if is_unsigned[1] => arith::FPTOUI,
            (true, false) => arith::FPTOSI,
            (false, true) if has_no_sign => arith::UITOFP,
            (false, true) => arith::SITOFP,
            (false, false) if !widens => arith::TRUNCI,
            (false, false) if has_no_sign => arith::EXTUI,
            (false, false) => arith::EXTSI,
        };
        self.e.pure(kind, &[value], &[], to)
    }

    /// `fir.extract_value` and `fir.insert_value`.
    pub(super) fn part_of_value(&mut self, op: Op) -> Result<Meaning> {
        let ir = self.fir();
        let aggregate = ir.named_operand(op, "adt");
        let mut whole = self.data(aggregate)?;
        let ty = self.type_of(aggregate);
        let path = fir::list(ir, op, "coor");
        let (start, part) = self
            .position_in(ty.clone(), path)
            .ok_or_else(|| self.unsupported_type(&ty))?;
        let range = start..start + self.scalars_of(&part)?.len();
        let &[_, inserted] = ir.operands(op) else {
            return Ok(Meaning::Data(whole[range].into()));
        };
        whole[range].copy_from_slice(&self.data(inserted)?);
        Ok(Meaning::Data(whole))
    }

    /// How many scalars come before the part that `path` names, and its type.
    fn position_in(&self, mut ty: FirType, path: &[Attr]) -> Option<(usize, FirType)> {
        let count = |ty: &FirType| self.scalars_of(ty).ok().map(|all| all.len());
        let mut steps = path.iter().filter(|step| step.as_type().is_none());
        let mut start = 0;
        while scalar(&ty).is_none()
            && let Some(step) = steps.next()
        {
            if let FirType::Array(extents, element) = &ty {
                let mut stride = count(element)?;
                for (extent, index) in extents.iter().zip(std::iter::once(step).chain(&mut steps)) {
                    start += stride * index.as_int()? as usize;
                    stride *= (*extent)? as usize;
                }
                ty = (**element).clone();
                continue;
            }
            let parts = components(self.types, &ty)?;
            let number = step.as_int().map(|number| number as usize);
            if let FirType::Character { .. } = ty {
                return Some((start + number?, parts[0].element().clone()));
            }
            let number = match (number, &ty) {
                (None, FirType::Record(record)) => self.field_number(record, step)?,
                _ => number?,
            };
            for earlier in parts.get(..number)? {
                start += count(earlier)?;
            }
            ty = parts.get(number)?.clone();
        }
        Some((start, ty))
    }
}
