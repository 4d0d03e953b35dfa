//! Affine maps and sets, with named dimensions or with values in their place.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Operand, Parser};
use crate::affine::{AffineExpr, AffineMap, AffineOp, Constraint, IntegerSet};
use crate::{Diagnostic, Result};

/// The most operators in one expression. A long sum is as deep as it is long.
const MAX_OPERATORS: usize = 500;

/// The values in an expression such as `%i + symbol(%n)`, in order of appearance.
#[derive(Default)]
pub(crate) struct OperandScope<'a> {
    dims: IndexMap<(&'a str, u32), Operand<'a>, FxBuildHasher>,
    symbols: IndexMap<(&'a str, u32), Operand<'a>, FxBuildHasher>,
}

impl<'a> OperandScope<'a> {
    pub(crate) fn into_map(
        self,
        results: Vec<AffineExpr>,
    ) -> (AffineMap, impl Iterator<Item = Operand<'a>>) {
        let map = AffineMap {
            dims: self.dims.len() as u32,
            symbols: self.symbols.len() as u32,
            results,
        };
        (
            map,
            self.dims.into_values().chain(self.symbols.into_values()),
        )
    }
}

type NamedScope<'a> = FxHashMap<&'a str, AffineExpr>;

struct Reader<'r, 'a> {
    variable: &'r mut dyn FnMut(&mut Parser<'a>) -> Result<AffineExpr>,
    operators: usize,
}

fn negated(expr: AffineExpr) -> AffineExpr {
    match expr {
        AffineExpr::Const(value) => AffineExpr::Const(value.wrapping_neg()),
        _ => AffineExpr::Binary(AffineOp::Mul, [expr, AffineExpr::Const(-1)].into()),
    }
}

impl<'a> Reader<'_, 'a> {
    fn eat_operator(&mut self, p: &mut Parser<'a>, token: &str) -> Result<bool> {
        let found = p.eat(token);
        self.operators += usize::from(found);
        if self.operators > MAX_OPERATORS {
            return Err(p.error(format!(
                "this affine expression is over the limit of {MAX_OPERATORS} operators"
            )));
        }
        Ok(found)
    }

    fn sum(&mut self, p: &mut Parser<'a>) -> Result<AffineExpr> {
        let mut sum = self.product(p)?;
        loop {
            let term = if self.eat_operator(p, "+")? {
                self.product(p)?
            } else if self.eat_operator(p, "-")? {
                negated(self.product(p)?)
            } else {
                return Ok(sum);
            };
            sum = AffineExpr::Binary(AffineOp::Add, [sum, term].into());
        }
    }

    fn product(&mut self, p: &mut Parser<'a>) -> Result<AffineExpr> {
        let mut left = self.factor(p)?;
        while let Some(op) = AffineOp::PRODUCTS.into_iter().find(|op| p.at(op.token())) {
            let loc = p.loc();
            self.eat_operator(p, op.token())?;
            let mut right = self.factor(p)?;
            if op == AffineOp::Mul && (right.has_dims() || matches!(left, AffineExpr::Const(_))) {
                std::mem::swap(&mut left, &mut right);
            }
            if right.has_dims() {
                let message = format!(
                    "non-affine expression: '{}' needs a constant or symbolic operand",
                    op.token()
                );
                return Err(Diagnostic::new(loc, message));
            }
            left = AffineExpr::Binary(op, [left, right].into());
        }
        Ok(left)
    }

    fn factor(&mut self, p: &mut Parser<'a>) -> Result<AffineExpr> {
        if p.at("(") {
            p.nested(|p| p.within("()", |p| self.sum(p)))
        } else if self.eat_operator(p, "-")? {
            p.nested(|p| self.factor(p)).map(negated)
        } else if p.at_integer() {
            p.integer().map(AffineExpr::Const)
        } else {
            (self.variable)(p)
        }
    }
}

impl<'a> Parser<'a> {
    /// `(dims)[symbols]`, and how many there are of each.
    fn affine_names(&mut self) -> Result<(NamedScope<'a>, u32, u32)> {
        let mut scope = NamedScope::default();
        let mut declare = |p: &mut Self, brackets, variable: fn(u32) -> AffineExpr| {
            let first = scope.len();
            let names = p.delimited(brackets, |p| {
                let loc = p.loc();
                let name = p.keyword()?;
                let old = scope.insert(name, variable((scope.len() - first) as u32));
                old.map_or(Ok(()), |_| {
                    Err(Diagnostic::new(
                        loc,
                        format!("redefinition of identifier '{name}'"),
                    ))
                })
            });
            names.map(|names| names.len() as u32)
        };
        let dims = declare(self, "()", AffineExpr::Dim)?;
        let symbols = if self.at("[") {
            declare(self, "[]", AffineExpr::Symbol)?
        } else {
            0
        };
        Ok((scope, dims, symbols))
    }

    fn named_expr(&mut self, scope: &NamedScope) -> Result<AffineExpr> {
        let variable = &mut |p: &mut Self| {
            let loc = p.loc();
            let name = p
                .keyword()
                .map_err(|_| p.expected("an affine expression"))?;
            scope.get(name).cloned().ok_or_else(|| {
                Diagnostic::new(loc, format!("use of undeclared identifier '{name}'"))
            })
        };
        Reader {
            variable,
            operators: 0,
        }
        .sum(self)
    }

    /// `(d0)[s0] -> (..)`.
    pub(crate) fn affine_map(&mut self) -> Result<AffineMap> {
        let (scope, dims, symbols) = self.affine_names()?;
        self.expect("->")?;
        Ok(AffineMap {
            dims,
            symbols,
            results: self.delimited("()", |p| p.named_expr(&scope))?,
        })
    }

    pub(super) fn integer_set(&mut self) -> Result<IntegerSet> {
        let (scope, dims, symbols) = self.affine_names()?;
        self.expect(":")?;
        let constraints = self.delimited("()", |p| {
            let left = p.named_expr(&scope)?;
            let relation = [">=", "<=", "=="]
                .into_iter()
                .find(|relation| p.eat(relation));
            let relation = relation.ok_or_else(|| p.expected("'>=', '<=' or '=='"))?;
            let right = p.named_expr(&scope)?;
            let expr = match if relation == "<=" {
                (right, left)
            } else {
                (left, right)
            } {
                (larger, AffineExpr::Const(0)) => larger,
                (larger, smaller) => {
                    AffineExpr::Binary(AffineOp::Add, [larger, negated(smaller)].into())
                }
            };
            Ok(Constraint {
                expr,
                equality: relation == "==",
            })
        })?;
        Ok(IntegerSet {
            dims,
            symbols,
            constraints,
        })
    }

    /// An expression over values, which are added to `scope`.
    pub(crate) fn operand_expr(&mut self, scope: &mut OperandScope<'a>) -> Result<AffineExpr> {
        let variable = &mut |p: &mut Self| {
            let is_symbol = p.eat("symbol");
            let operand = if is_symbol {
                p.within("()", Self::operand)?
            } else {
                p.operand()?
            };
            let key = (operand.name, operand.index);
            Ok(
                match (
                    scope.dims.get_index_of(&key),
                    scope.symbols.get_index_of(&key),
                ) {
                    (Some(dim), _) => AffineExpr::Dim(dim as u32),
                    (_, Some(symbol)) => AffineExpr::Symbol(symbol as u32),
                    _ if is_symbol => {
                        AffineExpr::Symbol(scope.symbols.insert_full(key, operand).0 as u32)
                    }
                    _ => AffineExpr::Dim(scope.dims.insert_full(key, operand).0 as u32),
                },
            )
        };
        Reader {
            variable,
            operators: 0,
        }
        .sum(self)
    }
}
