//! Affine expressions, maps and sets as text.

use std::fmt::{self, Display, Formatter};

use super::List;
use crate::affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};

/// An expression with the given text for its dimensions and symbols, or `d0` and `s0` where there
/// is none.
#[derive(Clone, Copy)]
pub(crate) struct Substituted<'a> {
    pub(crate) expr: &'a AffineExpr,
    pub(crate) dims: &'a [String],
    pub(crate) symbols: &'a [String],
}

/// What `expr` is the negation of.
fn negated(expr: &AffineExpr) -> Option<&AffineExpr> {
    match expr {
        AffineExpr::Binary(AffineOp::Mul, sides) if sides[1] == AffineExpr::Const(-1) => {
            Some(&sides[0])
        }
        _ => None,
    }
}

impl Substituted<'_> {
    fn write(&self, f: &mut Formatter<'_>, expr: &AffineExpr, parenthesized: bool) -> fmt::Result {
        let variable = |f: &mut Formatter<'_>, names: &[String], letter, position: u32| match names
            .get(position as usize)
        {
            Some(name) => f.write_str(name),
            None => write!(f, "{letter}{position}"),
        };
        match expr {
            // The magnitude of the least integer is out of range, so it can't be a literal.
            AffineExpr::Const(i64::MIN) => write!(f, "({} - 1)", i64::MIN + 1),
            AffineExpr::Const(value) => write!(f, "{value}"),
            &AffineExpr::Dim(position) => variable(f, self.dims, 'd', position),
            &AffineExpr::Symbol(position) => variable(f, self.symbols, 's', position),
            AffineExpr::Binary(..) if parenthesized => {
                write!(f, "({})", Substituted { expr, ..*self })
            }
            AffineExpr::Binary(AffineOp::Add, sides) => self.sum(f, &sides[0], &sides[1]),
            AffineExpr::Binary(op, sides) => {
                let negation = negated(expr).is_some();
                f.write_str(if negation { "-" } else { "" })?;
                self.write(f, &sides[0], true)?;
                if negation {
                    Ok(())
                } else {
                    write!(f, " {} ", op.token()).and_then(|()| self.write(f, &sides[1], true))
                }
            }
        }
    }

    fn sum(&self, f: &mut Formatter<'_>, left: &AffineExpr, right: &AffineExpr) -> fmt::Result {
        self.write(f, left, false)?;
        if let &AffineExpr::Const(value @ -0x7fff_ffff_ffff_ffff..0) = right {
            return write!(f, " - {}", -value);
        }
        let (sign, term) = negated(right).map_or((" + ", right), |term| (" - ", term));
        f.write_str(sign)?;
        self.write(
            f,
            term,
            matches!(term, AffineExpr::Binary(AffineOp::Add, _)),
        )
    }
}

impl Display for Substituted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, self.expr, false)
    }
}

impl Display for AffineExpr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Substituted {
            expr: self,
            dims: &[],
            symbols: &[],
        }
        .fmt(f)
    }
}

fn variables(f: &mut Formatter<'_>, dims: u32, symbols: u32) -> fmt::Result {
    write!(f, "({})", List((0..dims).map(AffineExpr::Dim)))?;
    if symbols > 0 {
        write!(f, "[{}]", List((0..symbols).map(AffineExpr::Symbol)))
    } else {
        Ok(())
    }
}

impl Display for AffineMap {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        variables(f, self.dims, self.symbols)?;
        write!(f, " -> ({})", List(&self.results))
    }
}

impl Display for IntegerSet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        variables(f, self.dims, self.symbols)?;
        let constraints = self
            .constraints
            .iter()
            .map(|it| format!("{} {} 0", it.expr, if it.equality { "==" } else { ">=" }));
        write!(f, " : ({})", List(constraints))
    }
}
