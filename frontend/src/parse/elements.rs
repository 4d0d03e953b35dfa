//! Numbers, `array<..>` and `dense<..>`.

use super::Parser;
use super::lexer::Number;
use crate::attr::{sign_extend, truncate};
use crate::types::Signedness;
use crate::{Attr, Diagnostic, Result, Type, TypeKind};

/// Whether the values of `ty` are held as bits.
fn is_computable(ty: Type) -> bool {
    ty == Type::INDEX || ty.bits().is_some_and(|bits| bits <= 64)
}

/// The bits of a literal of a type that [`is_computable`].
fn encode(number: Number, ty: Type) -> Result<u64> {
    let error = |message: String| Diagnostic::new(number.loc, message);
    let width = ty.bits().unwrap_or(64);
    if let Some(kind) = ty.as_float() {
        if let (true, Ok(value)) = (number.is_float(), number.digits.parse::<f64>()) {
            return Ok(kind.encode(if number.negative { -value } else { value }));
        }
        if !number.digits.starts_with("0x") {
            let help = format!("write {}.0", number.digits);
            return Err(error(format!(
                "unexpected decimal integer literal for a value of type '{ty}'"
            ))
            .with_help(help));
        }
        let bits = number
            .magnitude()
            .filter(|bits| !number.negative && bits >> width == 0);
        return bits
            .map(|bits| bits as u64)
            .ok_or_else(|| error(format!("these are not the bits of an '{ty}'")));
    }
    if number.is_float() {
        return Err(error(format!(
            "a floating-point value is not valid for type '{ty}'"
        )));
    }
    let half = (1i128 << width) / 2;
    let whole = 1i128 << width;
    let range = match ty.kind() {
        TypeKind::Int(_, Signedness::Signless) => -half..whole,
        TypeKind::Int(_, Signedness::Unsigned) => 0..whole,
        _ => -half..half.max(1),
    };
    let value = number.value().filter(|value| range.contains(value));
    value
        .map(|value| truncate(value as u64, width))
        .ok_or_else(|| error(format!("integer constant out of range for '{ty}'")))
}

impl Parser<'_> {
    pub(super) fn typed_number(&mut self) -> Result<Attr> {
        let number = self.number()?;
        let written = self.since(number.loc);
        let default = if number.is_float() {
            Type::F64
        } else {
            Type::I64
        };
        let ty = if self.eat(":") { self.ty()? } else { default };
        if is_computable(ty) {
            return Ok(Attr::Scalar(encode(number, ty)?, ty));
        }
        match ty.kind() {
            TypeKind::Int(..) if !number.is_float() => Ok(Attr::Verbatim(written.into(), ty)),
            TypeKind::RareFloat(..) => Ok(Attr::Verbatim(written.into(), ty)),
            _ => Err(Diagnostic::new(
                number.loc,
                format!("this number is not valid for type '{ty}'"),
            )),
        }
    }

    /// A literal of a type that is already known.
    pub(crate) fn scalar(&mut self, ty: Type) -> Result<u64> {
        if ty.bits() == Some(1) && (self.at("true") || self.at("false")) {
            return Ok((self.keyword()? == "true").into());
        }
        encode(self.number()?, ty)
    }

    pub(super) fn array_element(&mut self, ty: Type) -> Result<i64> {
        let bits = self.scalar(ty)?;
        Ok(if ty.is_float() || ty == Type::I1 {
            bits as i64
        } else {
            sign_extend(bits, ty.bits().unwrap_or(64))
        })
    }

    pub(super) fn dense_array(&mut self) -> Result<Attr> {
        let loc = self.loc();
        let ty = self.ty()?;
        if !is_computable(ty) || ty == Type::INDEX {
            return Err(Diagnostic::new(
                loc,
                "expected an integer or float type of at most 64 bits",
            ));
        }
        let values = if self.eat(":") {
            self.separated(|p| p.array_element(ty))?
        } else {
            Vec::new()
        };
        Ok(Attr::DenseArray(ty, values.into()))
    }

    /// `dense<..>` or its kin, where the type is known and so not written.
    pub(crate) fn elements_of_type(&mut self, ty: Type) -> Result<Attr> {
        match self.peek_keyword() {
            "dense" | "sparse" | "dense_resource" => self.elements(Some(ty)),
            _ => self.attr(),
        }
    }

    /// The type comes last, so the values are skipped first and read afterwards.
    pub(super) fn elements(&mut self, known_type: Option<Type>) -> Result<Attr> {
        let start = self.loc();
        let keyword = self.keyword()?;
        if keyword == "dense_resource" {
            let name = self.within("<>", |p| p.keyword_or_string())?;
            let (ty, _) = self.elements_type(known_type)?;
            return Ok(Attr::Resource(ty, self.resource(&name)));
        }
        let at_values = self.lexer;
        self.expect("<")?;
        while !self.eat(">") {
            match self.peek() {
                b'"' => drop(self.string_bytes()?),
                b'[' | b']' | b'(' | b')' | b',' => drop(self.advance(1)),
                _ if self.keyword_if_any().is_some() => {}
                _ => drop(self.number()?),
            }
        }
        let written = self.since(start);
        let (ty, shape) = self.elements_type(known_type)?;
        let scalar = match *ty.element().kind() {
            TypeKind::Complex(part) if part.bits() > Some(1) => part,
            _ => ty.element(),
        };
        if keyword != "dense" || !is_computable(scalar) {
            return Ok(Attr::Verbatim(written.into(), ty));
        }
        let end = std::mem::replace(&mut self.lexer, at_values);
        let values = self.within("<>", |p| p.element_values(&shape, ty))?;
        self.lexer = end;
        Ok(Attr::dense(ty, values))
    }

    /// The type that follows some elements unless it is known, and its sizes.
    fn elements_type(&mut self, known_type: Option<Type>) -> Result<(Type, Vec<i64>)> {
        let loc = self.loc();
        let ty = known_type.map_or_else(|| self.colon_type(), Ok)?;
        match ty
            .static_len()
            .and_then(|_| ty.shape()?.into_iter().collect())
        {
            Some(shape) => Ok((ty, shape)),
            None => Err(Diagnostic::new(loc, "elements need a type of static shape")),
        }
    }

    fn element_values(&mut self, shape: &[i64], ty: Type) -> Result<Vec<u64>> {
        let len = ty.static_len().unwrap_or(0);
        let mut values = Vec::new();
        match self.peek() {
            b'>' if len == 0 => {}
            b'"' => values = self.hex_elements(len, ty.element())?,
            b'[' => self.element_rows(shape, ty, &mut values)?,
            _ => self.dense_element(ty.element(), &mut values)?,
        }
        Ok(values)
    }

    /// A number, or the `(real, imaginary)` of a complex one.
    fn dense_element(&mut self, ty: Type, values: &mut Vec<u64>) -> Result<()> {
        let TypeKind::Complex(part) = *ty.kind() else {
            values.push(self.scalar(ty)?);
            return Ok(());
        };
        self.within("()", |p| {
            values.push(p.scalar(part)?);
            p.expect(",")?;
            values.push(p.scalar(part)?);
            Ok(())
        })
    }

    fn element_rows(&mut self, shape: &[i64], ty: Type, values: &mut Vec<u64>) -> Result<()> {
        let loc = self.loc();
        let fits = match (shape.split_first(), self.at("[")) {
            (None, false) => return self.dense_element(ty.element(), values),
            (Some((&size, inner)), true) => {
                self.delimited("[]", |p| p.element_rows(inner, ty, values))?
                    .len() as i64
                    == size
            }
            _ => false,
        };
        if fits {
            Ok(())
        } else {
            Err(Diagnostic::new(
                loc,
                format!("the shape of these elements does not match '{ty}'"),
            ))
        }
    }

    /// `"0x.."`: little-endian bytes, of all elements or of one. Booleans take a bit each.
    fn hex_elements(&mut self, len: usize, element: Type) -> Result<Vec<u64>> {
        let loc = self.loc();
        let bytes = self.hex_string()?;
        let (scalar, parts) = element.parts();
        let width = scalar.bits().unwrap_or(64);
        let size = width.div_ceil(8).max(1) as usize;
        match bytes[..] {
            [splat @ (0 | 0xff)] if width == 1 => Ok(vec![u64::from(splat & 1)]),
            _ if width == 1 && bytes.len() == len.div_ceil(8) => Ok((0..len)
                .map(|bit| u64::from(bytes[bit / 8] >> (bit % 8) & 1))
                .collect()),
            _ if width != 1
                && (bytes.len() == size * parts
                    || Some(bytes.len()) == len.checked_mul(size * parts)) =>
            {
                let value = |bytes: &[u8]| {
                    bytes
                        .iter()
                        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
                };
                Ok(bytes
                    .chunks(size)
                    .map(|bytes| truncate(value(bytes), width))
                    .collect())
            }
            _ => Err(Diagnostic::new(
                loc,
                "the hex data has the wrong size for its type",
            )),
        }
    }
}
