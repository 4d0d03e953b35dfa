//! What a row asks of the type of an operand or result. The verifier checks it, and the parser
//! infers from it the types that custom syntax leaves out.

use std::fmt;

use crate::dialects::fir;
use crate::types::Signedness;
use crate::{Type, TypeKind, syntax};

#[derive(Debug)]
pub enum Constraint {
    Any,
    /// A class with one member, such as `index`.
    Exactly(Type),
    /// Classes such as `int|float`. The suffix `-vector` asks for a vector of them, and `-like` for
    /// a scalar, vector or tensor.
    OneOf(&'static str, Vec<(Class, Container)>),
    /// `same(x)` and its kin, with the slot of `x`.
    Derived(Derivation, usize),
    /// `each(x)`: one for each value in the slot `x`, of the same type.
    Each(usize),
    /// `typeof(x)`: the type of the attribute `x`.
    TypeOfAttr(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    /// `same(x)`.
    Same,
    /// `element(x)`.
    Element,
    /// `bool(x)`: `i1`s in the shape of `x`.
    Bool,
    /// `part(x)`: the real part of a complex number.
    Part,
    /// `pointee(x)`: what a dialect's pointer points to.
    Pointee,
}

#[derive(Clone, Copy, Debug)]
pub enum Class {
    One(Type),
    Where(fn(Type) -> bool),
}

#[derive(Clone, Copy, Debug)]
pub enum Container {
    None,
    Vector,
    Like,
}

impl Derivation {
    pub fn apply(self, ty: Type) -> Type {
        match (self, ty.kind()) {
            (Self::Element, _) => ty.element(),
            (Self::Bool, _) => ty.with_element(Type::I1),
            (Self::Part, &TypeKind::Complex(part)) => part,
            (Self::Pointee, _) => syntax::dialects()
                .find_map(|dialect| (dialect.pointee)(ty))
                .unwrap_or(ty),
            (Self::Same | Self::Part, _) => ty,
        }
    }
}

impl Constraint {
    pub(super) fn compile(text: &'static str, slot: impl Fn(&str) -> usize) -> Self {
        if let Some((function, argument)) =
            text.strip_suffix(')').and_then(|call| call.split_once('('))
        {
            return match function {
                "same" => Self::Derived(Derivation::Same, slot(argument)),
                "element" => Self::Derived(Derivation::Element, slot(argument)),
                "bool" => Self::Derived(Derivation::Bool, slot(argument)),
                "part" => Self::Derived(Derivation::Part, slot(argument)),
                "pointee" => Self::Derived(Derivation::Pointee, slot(argument)),
                "each" => Self::Each(slot(argument)),
                "typeof" => Self::TypeOfAttr(argument),
                _ => panic!("unknown constraint `{text}`"),
            };
        }
        if text == "any" {
            return Self::Any;
        }
        let alternative =
            |name: &'static str| match (name.strip_suffix("-like"), name.strip_suffix("-vector")) {
                (Some(element), _) => (Class::named(element), Container::Like),
                (_, Some(element)) => (Class::named(element), Container::Vector),
                _ => (Class::named(name), Container::None),
            };
        let alternatives: Vec<_> = text.split('|').map(alternative).collect();
        match alternatives[..] {
            [(Class::One(ty), Container::None)] => Self::Exactly(ty),
            _ => Self::OneOf(text, alternatives),
        }
    }

    /// Whether `ty` fits, as far as that doesn't depend on the op's other parts.
    pub fn admits(&self, ty: Type) -> bool {
        match self {
            Self::Exactly(only) => ty == *only,
            Self::OneOf(_, alternatives) => {
                alternatives
                    .iter()
                    .any(|&(class, container)| match container {
                        Container::None => class.contains(ty),
                        Container::Vector => {
                            ty.as_vector().is_some() && class.contains(ty.element())
                        }
                        Container::Like => !ty.is_memref() && class.contains(ty.element()),
                    })
            }
            _ => true,
        }
    }
}

/// Reads on from "must be".
impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(ty) => write!(f, "'{ty}'"),
            Self::OneOf(text, _) => {
                let words = |name: &'static str| match name {
                    "any-memref" => "memref".into(),
                    "memref" => "ranked memref".into(),
                    "any-tensor" => "tensor".into(),
                    "tensor" => "ranked tensor".into(),
                    "int" => "signless integer".into(),
                    _ => name
                        .replace("any-int", "int")
                        .replace("int", "integer")
                        .replace("-vector", " vector"),
                };
                f.write_str(
                    &text
                        .split('|')
                        .map(words)
                        .collect::<Vec<String>>()
                        .join(" or "),
                )
            }
            _ => f.write_str("any type"),
        }
    }
}

impl Class {
    fn named(name: &str) -> Self {
        let opaque = |text: &str| Self::One(Type::new(TypeKind::Opaque(text.into())));
        match name {
            "index" => Self::One(Type::INDEX),
            "i1" => Self::One(Type::I1),
            "i32" => Self::One(Type::I32),
            "f64" => Self::One(Type::F64),
            "i64" => Self::One(Type::I64),
            "token" => Self::One(Type::ASYNC_TOKEN),
            "int" => Self::Where(|ty| matches!(ty.kind(), TypeKind::Int(_, Signedness::Signless))),
            "any-int" => Self::Where(|ty| matches!(ty.kind(), TypeKind::Int(..))),
            "float" => Self::Where(Type::is_any_float),
            "complex" => Self::Where(
                |ty| matches!(ty.kind(), TypeKind::Complex(part) if part.is_any_float()),
            ),
            "vector" => Self::Where(|ty| ty.as_vector().is_some()),
            "memref" => Self::Where(|ty| ty.as_memref().is_some()),
            "any-memref" => Self::Where(Type::is_memref),
            "any-tensor" => Self::Where(Type::is_tensor),
            "tensor" => {
                Self::Where(|ty| matches!(ty.kind(), TypeKind::Tensor { shape: Some(_), .. }))
            }
            "function" => Self::Where(|ty| ty.as_function().is_some()),
            "pointer" => {
                Self::Where(|ty| ty.is_memref() || matches!(ty.kind(), TypeKind::Opaque(_)))
            }
            "fir-address" => Self::Where(fir::is_address),
            "fir-box" => Self::Where(fir::is_box),
            "fir-shape" => Self::Where(fir::is_shape),
            "sparse-matrix" => opaque("!gpu.sparse.spmat_handle"),
            "dense-tensor" => opaque("!gpu.sparse.dntensor_handle"),
            "spgemm" => opaque("!gpu.sparse.spgemmop_handle"),
            "acc-bounds" => opaque("!acc.data_bounds_ty"),
            "acc-token" => opaque("!acc.declare_token"),
            "omp-bounds" => opaque("!omp.map_bounds_ty"),
            "omp-loop" => opaque("!omp.cli"),
            _ => match syntax::dialects()
                .flat_map(|dialect| dialect.type_classes)
                .find(|class| class.0 == name)
            {
                Some(class) => Self::Where(class.1),
                None => panic!("unknown class of types `{name}`"),
            },
        }
    }

    fn contains(self, ty: Type) -> bool {
        match self {
            Self::One(only) => ty == only,
            Self::Where(test) => test(ty),
        }
    }
}
