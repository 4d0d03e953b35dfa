//! The text of an [`Expr`], as it stands in the IR and in manifests.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{BinaryOp, Expr, Input};
use crate::Interval;

const MAX_DEPTH: usize = 512;

impl BinaryOp {
    fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::Div => "div",
            Self::CeilDiv => "ceildiv",
            Self::FloorDiv => "floordiv",
            Self::Rem => "rem",
            Self::Min => "min",
            Self::Max => "max",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
            Self::Shl => "shl",
            Self::Shr => "shr",
            Self::Eq => "eq",
            Self::Lt => "lt",
            Self::Le => "le",
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(argument) => write!(f, "argument({argument})"),
            Self::Offset(argument) => write!(f, "offset({argument})"),
            Self::Size(argument, dimension) => write!(f, "size({argument}, {dimension})"),
            Self::Stride(argument, dimension) => write!(f, "stride({argument}, {dimension})"),
            Self::FirstValid(argument, dimension) => {
                write!(f, "first_valid({argument}, {dimension})")
            }
            Self::EndValid(argument, dimension) => write!(f, "end_valid({argument}, {dimension})"),
            Self::Origin(argument, dimension) => write!(f, "origin({argument}, {dimension})"),
            Self::Overlap(one, other) => write!(f, "overlap({one}, {other})"),
            Self::Grid(axis) => write!(f, "grid({axis})"),
            Self::Block(axis) => write!(f, "block({axis})"),
            Self::FirstBlock(axis) => write!(f, "first_block({axis})"),
        }
    }
}

impl fmt::Display for Expr {
    /// Plans are mostly expressions, and formatting each call with `write!` is slow.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Const(value) => return write!(f, "{value}"),
            Self::Input(input) => return input.fmt(f),
            Self::Binary(op, _) => op.name(),
            Self::Select(_) => "select",
            Self::Between(_) => "between",
            Self::Within(..) => "within",
        };
        f.write_str(name)?;
        let mut separator = "(";
        for operand in self.operands() {
            f.write_str(separator)?;
            operand.fmt(f)?;
            separator = ", ";
        }
        if let Self::Within(_, interval) = self {
            write!(f, ", {}, {}", interval.low, interval.high)?;
        }
        f.write_str(")")
    }
}

impl FromStr for Expr {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut rest = text;
        match parse(&mut rest, 0) {
            Some(expr) if rest.trim().is_empty() => Ok(expr),
            _ => Err(format!("malformed expression `{text}`")),
        }
    }
}

fn parse(rest: &mut &str, depth: usize) -> Option<Expr> {
    let (word, after) = rest.split_at(rest.find(['(', ')', ',']).unwrap_or(rest.len()));
    *rest = after;
    if !eat(rest, '(') {
        return word.trim().parse().ok().map(Expr::Const);
    }
    if depth == MAX_DEPTH {
        return None;
    }
    let mut operands = vec![parse(rest, depth + 1)?];
    while eat(rest, ',') {
        operands.push(parse(rest, depth + 1)?);
    }
    eat(rest, ')').then(|| call(word.trim(), &operands))?
}

fn eat(rest: &mut &str, punctuation: char) -> bool {
    rest.trim_start()
        .strip_prefix(punctuation)
        .map(|after| *rest = after)
        .is_some()
}

fn call(name: &str, operands: &[Expr]) -> Option<Expr> {
    let number = |expr: &Expr| {
        if let Expr::Const(value) = *expr {
            u32::try_from(value).ok()
        } else {
            None
        }
    };
    Some(match (name, operands) {
        ("argument", [argument]) => Input::Argument(number(argument)?).into(),
        ("offset", [argument]) => Input::Offset(number(argument)?).into(),
        ("size", [argument, dimension]) => {
            Input::Size(number(argument)?, number(dimension)?).into()
        }
        ("stride", [argument, dimension]) => {
            Input::Stride(number(argument)?, number(dimension)?).into()
        }
        ("first_valid", [argument, dimension]) => {
            Input::FirstValid(number(argument)?, number(dimension)?).into()
        }
        ("end_valid", [argument, dimension]) => {
            Input::EndValid(number(argument)?, number(dimension)?).into()
        }
        ("origin", [argument, dimension]) => {
            Input::Origin(number(argument)?, number(dimension)?).into()
        }
        ("overlap", [one, other]) => Input::Overlap(number(one)?, number(other)?).into(),
        ("grid", [axis]) => Input::Grid(number(axis)?).into(),
        ("block", [axis]) => Input::Block(number(axis)?).into(),
        ("first_block", [axis]) => Input::FirstBlock(number(axis)?).into(),
        ("select", [condition, then, otherwise]) => {
            Expr::select(condition.clone(), then.clone(), otherwise.clone())
        }
        ("between", [a, b]) => Expr::between(a.clone(), b.clone()),
        ("within", [value, Expr::Const(low), Expr::Const(high)]) => {
            value.clone().within(Interval::new(*low, *high))
        }
        (_, [a, b]) => Expr::binary(
            BinaryOp::ALL.into_iter().find(|op| op.name() == name)?,
            a.clone(),
            b.clone(),
        ),
        _ => return None,
    })
}

impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // In one piece, which is escaped much faster than many small ones.
        let mut text = String::with_capacity(256);
        write!(text, "{self}").expect("a string takes any text");
        serializer.serialize_str(&text)
    }
}

impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips_and_evaluates() {
        let text = "select(within(mul(between(0, grid(0)), size(1, 2)), 0, 99), \
                    ceildiv(argument(0), 4), -1)";
        let expr: Expr = text.parse().unwrap();
        assert_eq!(expr.to_string(), text);
        assert_eq!(expr.evaluate(&|_| Some(9)), Some(3));
        assert_eq!(expr.evaluate(&|_| Some(10)), Some(-1));
    }

    #[test]
    fn malformed_text_is_refused() {
        for text in [
            "",
            "add(1)",
            "grid(-1)",
            "add(1, 2) 3",
            "pow(1, 2)",
            &"add(1, ".repeat(100_000),
        ] {
            assert!(text.parse::<Expr>().is_err(), "{text}");
        }
    }
}
