//! Pieces of hand-written syntax that several dialects use.

use crate::attr::DYNAMIC;
use crate::parse::{Argument, Parser};
use crate::print::{List, Printer};
use crate::{Attr, Result, Type, Value};

/// `[%x, 4]`: constants go in the attribute, with [`DYNAMIC`] in the place of each operand.
pub(super) fn parse_mixed(
    p: &mut Parser,
    brackets: &str,
    operands: &str,
    constants: &'static str,
) -> Result<()> {
    let item = |p: &mut Parser| {
        if p.at_operand() {
            p.read_operand(operands).map(|()| DYNAMIC)
        } else {
            p.integer()
        }
    };
    p.delimited(brackets, item)
        .map(|values| p.set(constants, Attr::i64_array(values)))
}

pub(super) fn print_mixed(
    p: &mut Printer,
    brackets: &str,
    operands: &str,
    constants: &'static str,
) {
    let mut values = p.group(operands).iter();
    let constants = p.take_ints(constants);
    p.delimited(brackets, constants, |p, &constant| {
        match (constant == DYNAMIC).then(|| values.next()).flatten() {
            Some(&value) => p.value(value),
            None => p.item(constant),
        }
    });
}

/// `(%argument = %operand, ..)`. The arguments are indices until they are given types.
pub(super) fn parse_assignments<'a, 'f>(
    p: &mut Parser<'a>,
    mut field: impl FnMut() -> &'f str,
) -> Result<Vec<Argument<'a>>> {
    p.delimited("()", |p| {
        let argument = p.argument(Type::INDEX)?;
        p.expect("=")?;
        p.read_operand(field()).map(|()| argument)
    })
}

pub(super) fn print_assignments(p: &mut Printer, arguments: &[Value], operands: &[Value]) {
    p.delimited(
        "()",
        arguments.iter().zip(operands),
        |p, (&argument, &operand)| {
            p.value(argument);
            p.token("=");
            p.value(operand);
        },
    );
}

/// Gives `types` to the operands in `field`, and to the `arguments` that they are assigned to.
pub(super) fn add_assigned<'a>(
    p: &mut Parser<'a>,
    field: &str,
    arguments: Vec<Argument<'a>>,
    types: &[Type],
) -> Result<()> {
    if arguments.len() != types.len() {
        return Err(p.op_error(format_args!(
            "assigns {} value(s) but gives {} type(s)",
            arguments.len(),
            types.len()
        )));
    }
    p.add_types(field, types);
    for (argument, &ty) in arguments.into_iter().zip(types) {
        p.add_argument(argument.with_type(ty));
    }
    Ok(())
}

/// An optional `-> types`, for the field `results`.
pub(super) fn parse_results(p: &mut Parser) -> Result<Vec<Type>> {
    let types = if p.eat("->") {
        p.result_types()?
    } else {
        Vec::new()
    };
    p.add_types("results", &types);
    Ok(types)
}

pub(super) fn print_results(p: &mut Printer) {
    let ir = p.ir;
    if ir.results(p.op).len() != 0 {
        p.item(format_args!(
            "-> ({})",
            List(ir.results(p.op).map(|result| ir.ty(result)))
        ));
    }
}

/// An optional `keyword(%argument = %initial, ..) -> (types)`: what a loop carries.
pub(super) fn parse_carried<'a>(
    p: &mut Parser<'a>,
    keyword: &str,
    field: &str,
) -> Result<(Vec<Argument<'a>>, Vec<Type>)> {
    if p.eat(keyword) {
        Ok((parse_assignments(p, || field)?, parse_results(p)?))
    } else {
        Ok(Default::default())
    }
}

pub(super) fn print_carried(p: &mut Printer, keyword: &str, field: &str) {
    let arguments = body_arguments(p);
    let initial = p.group(field);
    if !initial.is_empty() {
        p.token(keyword);
        print_assignments(p, &arguments[arguments.len() - initial.len()..], initial);
        print_results(p);
    }
}

/// `(%i, %j)`, the first arguments of a loop's body. Gives how many.
pub(super) fn parse_induction_variables(p: &mut Parser) -> Result<usize> {
    p.delimited("()", |p| {
        p.argument(Type::INDEX)
            .map(|argument| p.add_argument(argument))
    })
    .map(|all| all.len())
}

pub(super) fn body_arguments<'a>(p: &Printer<'a>) -> &'a [Value] {
    p.ir.arguments(p.ir.body(p.op))
}

/// `keyword (%a, %b)`.
pub(super) fn print_tuple(p: &mut Printer, keyword: &str, values: &[Value]) {
    p.token(keyword);
    p.space();
    p.values_in("()", values);
}

/// `(%a, %b : type, type)`, if there is a parenthesis. Gives how many.
pub(super) fn parse_optional_operands(p: &mut Parser, field: &str) -> Result<usize> {
    if p.at("(") {
        p.within("()", |p| {
            if p.at(")") {
                Ok(0)
            } else {
                p.read_operands_and_types(field)
            }
        })
    } else {
        Ok(0)
    }
}

pub(super) fn print_optional_operands(p: &mut Printer, values: &[Value]) {
    if !values.is_empty() {
        p.token("(");
        p.values_and_types(values);
        p.token(")");
    }
}
