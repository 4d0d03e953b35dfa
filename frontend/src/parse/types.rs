//! Types.

use super::Parser;
use crate::types::{Extents, MemRefType, Signedness, VectorType};
use crate::{Attr, Diagnostic, Loc, Result, Type, TypeKind, syntax};

/// The most dimensions that a shaped type may have.
const MAX_RANK: usize = 32;
const MAX_INT_WIDTH: u32 = (1 << 24) - 1;

const RARE_FLOATS: &[(&str, u32)] = &[
    ("f80", 80),
    ("f128", 128),
    ("tf32", 19),
    ("f4E2M1FN", 4),
    ("f6E2M3FN", 6),
    ("f6E3M2FN", 6),
    ("f8E3M4", 8),
    ("f8E4M3", 8),
    ("f8E4M3FN", 8),
    ("f8E4M3FNUZ", 8),
    ("f8E4M3B11FNUZ", 8),
    ("f8E5M2", 8),
    ("f8E5M2FNUZ", 8),
    ("f8E8M0FNU", 8),
];

fn scalar_named(name: &str) -> Option<Type> {
    Some(match name {
        "index" => Type::INDEX,
        "f32" => Type::F32,
        "i32" => Type::I32,
        "i1" => Type::I1,
        "i64" => Type::I64,
        "f64" => Type::F64,
        "f16" => Type::F16,
        "bf16" => Type::BF16,
        "none" => Type::NONE,
        _ => Type::new(match name.split_once('i') {
            Some((sign @ ("" | "s" | "u"), width)) => {
                let signedness = match sign {
                    "s" => Signedness::Signed,
                    "u" => Signedness::Unsigned,
                    _ => Signedness::Signless,
                };
                TypeKind::Int(
                    width.parse().ok().filter(|&width| width <= MAX_INT_WIDTH)?,
                    signedness,
                )
            }
            _ => RARE_FLOATS
                .iter()
                .find(|rare| rare.0 == name)
                .map(|&(name, bits)| TypeKind::RareFloat(name, bits))?,
        }),
    })
}

impl<'a> Parser<'a> {
    pub fn at_type(&self) -> bool {
        let name = self.peek_keyword();
        matches!(self.peek(), b'(' | b'!')
            || matches!(name, "memref" | "vector" | "tensor" | "complex" | "tuple")
            || scalar_named(name).is_some()
    }

    pub fn ty(&mut self) -> Result<Type> {
        let name = self.peek_keyword();
        match (name, self.peek()) {
            ("memref" | "vector" | "tensor" | "complex" | "tuple", _) => self.cached_type(),
            (_, b'(') => self.nested(Self::function_type),
            (_, b'!') => self.nested(Self::dialect_type),
            ("", _) => Err(self.expected("a type")),
            _ => {
                let ty = scalar_named(name)
                    .ok_or_else(|| self.expected(format_args!("a type, but found '{name}'")))?;
                self.advance(name.len());
                Ok(ty)
            }
        }
    }

    /// What follows `->`: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.at("(") {
            self.delimited("()", Self::ty)
        } else {
            Ok(vec![self.ty()?])
        }
    }

    /// `(inputs) -> results`.
    pub(super) fn inputs_and_results(&mut self) -> Result<(Vec<Type>, Vec<Type>)> {
        if self.at("!") {
            let loc = self.loc();
            let function = self.ty()?.as_function();
            let function =
                function.ok_or_else(|| Diagnostic::new(loc, "expected a function type"))?;
            return Ok((function.inputs.clone(), function.results.clone()));
        }
        let inputs = self.delimited("()", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    fn function_type(&mut self) -> Result<Type> {
        self.inputs_and_results()
            .map(|(inputs, results)| Type::function(inputs, results))
    }

    fn cached_type(&mut self) -> Result<Type> {
        let likely_text = self.up_to_closing_angle();
        if let Some(&ty) = self.types.get(likely_text) {
            self.advance(likely_text.len());
            return Ok(ty);
        }
        let start = self.loc();
        let ty = self.nested(Self::container_type)?;
        if self.since(start).len() == likely_text.len() {
            self.types.insert(likely_text, ty);
        }
        Ok(ty)
    }

    /// A guess at the text of the next type. One with an alias in it is never cached, so that the
    /// limits see each use.
    fn up_to_closing_angle(&self) -> &'a str {
        let rest = self.rest();
        let mut open = 0;
        for (at, byte) in rest.bytes().take(160).enumerate() {
            match byte {
                b'<' => open += 1,
                b'>' if open == 1 => return &rest[..=at],
                b'>' => open -= 1,
                b'!' | b'#' if !self.aliases.is_empty() => break,
                _ => {}
            }
        }
        ""
    }

    fn container_type(&mut self) -> Result<Type> {
        let name = self.keyword()?;
        if name == "tuple" {
            return Ok(Type::new(TypeKind::Tuple(self.delimited("<>", Self::ty)?)));
        }
        let kind = self.within("<>", |p| match name {
            "memref" => p.memref(),
            "vector" => p.vector(),
            "tensor" => {
                let shape = p.shape()?;
                let element = p.ty()?;
                Ok(TypeKind::Tensor {
                    shape,
                    element,
                    encoding: p.eat(",").then(|| p.attr()).transpose()?,
                })
            }
            _ => p
                .element("complex", |ty| ty.any_bits().is_some())
                .map(TypeKind::Complex),
        })?;
        Ok(Type::new(kind))
    }

    fn element(&mut self, container: &str, allowed: fn(Type) -> bool) -> Result<Type> {
        let loc = self.loc();
        let ty = self.ty()?;
        if allowed(ty) {
            Ok(ty)
        } else {
            Err(Diagnostic::new(
                loc,
                format!("invalid {container} element type '{ty}'"),
            ))
        }
    }

    fn check_rank(&self, rank: usize) -> Result<()> {
        if rank < MAX_RANK {
            Ok(())
        } else {
            Err(self.error(format!("the rank is over the limit of {MAX_RANK}")))
        }
    }

    /// `None` for `*x`.
    fn shape(&mut self) -> Result<Option<Extents>> {
        if self.eat("*") {
            return self.times().map(|()| None);
        }
        let mut shape = Extents::new();
        while matches!(self.peek(), b'?' | b'0'..=b'9') {
            self.check_rank(shape.len())?;
            shape.push(if self.eat("?") {
                None
            } else {
                Some(self.dimension()?)
            });
            self.times()?;
        }
        Ok(Some(shape))
    }

    fn vector(&mut self) -> Result<TypeKind> {
        let mut vector = VectorType {
            shape: Default::default(),
            element: Type::NONE,
            scalable: 0,
        };
        while matches!(self.peek(), b'[' | b'0'..=b'9') {
            self.check_rank(vector.shape.len())?;
            let loc = self.loc();
            let scalable = self.at("[");
            let size = if scalable {
                self.within("[]", |p| p.dimension())?
            } else {
                self.dimension()?
            };
            vector.scalable |= u32::from(scalable) << vector.shape.len();
            vector.shape.push(size);
            if size == 0 || vector.lanes() > u32::MAX as usize {
                return Err(Diagnostic::new(
                    loc,
                    "vector types must have positive sizes, and fewer than 2^32 elements",
                ));
            }
            self.times()?;
        }
        let scalar = |ty: Type| {
            ty.any_bits().is_some() || matches!(ty.kind(), TypeKind::Index | TypeKind::Opaque(_))
        };
        vector.element = self.element("vector", scalar)?;
        Ok(TypeKind::Vector(vector))
    }

    fn memref(&mut self) -> Result<TypeKind> {
        use TypeKind::{AsyncToken, Function, Tensor, Tuple};
        let shape = self.shape()?;
        let storable = |ty: Type| {
            ty != Type::NONE
                && !matches!(
                    ty.kind(),
                    Function(_) | Tensor { .. } | Tuple(_) | AsyncToken
                )
        };
        let element = self.element("memref", storable)?;
        let mut layout = None;
        let mut space = None;
        while self.eat(",") {
            let loc = self.loc();
            let attr = self.attr()?;
            let layout_rank = match &attr {
                Attr::Strided(layout) => Some(layout.strides.len()),
                Attr::AffineMap(map) => Some(map.dims as usize),
                _ => None,
            };
            match layout_rank {
                _ if space.is_some() => {
                    return Err(Diagnostic::new(
                        loc,
                        "the memory space must come last in a memref type",
                    ));
                }
                None => space = Some(attr),
                Some(_) if layout.is_none() && layout_rank == shape.as_ref().map(Extents::len) => {
                    layout = Some(attr)
                }
                Some(_) => {
                    return Err(Diagnostic::new(
                        loc,
                        "a memref takes one layout, of the same rank as its shape",
                    ));
                }
            }
        }
        let layout =
            layout.filter(|layout| !layout.as_affine_map().is_some_and(|map| map.is_identity()));
        let space = space.filter(|space| space.as_int() != Some(0));
        Ok(match shape {
            Some(shape) => TypeKind::MemRef(MemRefType {
                shape,
                element,
                layout,
                space,
            }),
            None => TypeKind::UnrankedMemRef { element, space },
        })
    }

    fn dialect_type(&mut self) -> Result<Type> {
        let start = self.loc();
        let token = self.prefixed(b'!', "a type")?;
        let name = &token[1..];
        if !name.contains('.') && !self.at_body() {
            return Ok(self
                .alias(token, start)?
                .as_type()
                .expect("a `!` alias holds a type"));
        }
        for dialect in syntax::dialects() {
            if let Some(ty) = (dialect.parse_type)(self, name)? {
                return Ok(ty);
            }
        }
        Ok(Type::new(TypeKind::Opaque(
            self.opaque("type", name, start)?.into(),
        )))
    }

    /// Whether a dialect's type or attribute goes on with `<`.
    pub fn at_body(&self) -> bool {
        self.at("<") && self.is_adjacent()
    }

    /// The whole text of a type or attribute whose `name` has been read, unless we know that there
    /// is no such thing.
    pub(super) fn opaque(&mut self, what: &str, name: &str, start: Loc) -> Result<&'a str> {
        let prefix = name.split('.').next().unwrap_or(name);
        let known = syntax::dialects().any(|dialect| dialect.prefixes.contains(&prefix));
        if known && !syntax::dialects().any(|dialect| dialect.carried.contains(&name)) {
            return Err(Diagnostic::new(
                start,
                format!("unknown {what} '{name}' in dialect '{prefix}'"),
            ));
        }
        if self.at_body() {
            self.skip_brackets()?;
        }
        Ok(self.since(start))
    }
}
