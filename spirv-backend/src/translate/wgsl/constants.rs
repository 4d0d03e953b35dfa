//! WGSL works out what it can while it compiles, and refuses an infinity, a NaN, a division by 0 or
//! too long a shift, even in code that never runs. The result of a call is no constant to it. So a
//! constant that could be refused passes through a function that returns its argument.

use naga::{
    Arena, BinaryOperator, Block, Expression, Function, FunctionArgument, FunctionResult, Handle,
    Literal, Module, Span, Statement, Type,
};

use super::blocks_mut;

pub fn hide(module: &mut Module) {
    let functions = module.functions.iter();
    let risky: Vec<_> = functions
        .map(|(_, it)| risky_constants(module, it))
        .collect();

    // A function must come before its callers, so all the old ones move up.
    let mut functions = Arena::new();
    let mut identities: Vec<(Handle<Type>, Handle<Function>)> = Vec::new();
    for &(_, ty) in risky.iter().flatten() {
        if identities.iter().all(|known| known.0 != ty) {
            identities.push((ty, functions.append(identity(ty), Span::UNDEFINED)));
        }
    }
    let mut moved = Vec::new();
    for ((_, mut function, span), risky) in module.functions.drain().zip(risky) {
        renumber_calls(&mut function.body, &mut function.expressions, &moved);
        for (result, ty) in risky {
            let found = identities.iter().find(|known| known.0 == ty);
            pass_through(&mut function, result, found.expect("each type has one").1);
        }
        moved.push(functions.append(function, span));
    }
    for entry in &mut module.entry_points {
        let Function {
            body, expressions, ..
        } = &mut entry.function;
        renumber_calls(body, expressions, &moved);
    }
    module.functions = functions;
}

/// Each with its type.
fn risky_constants(
    module: &Module,
    function: &Function,
) -> Vec<(Handle<Expression>, Handle<Type>)> {
    // The constant that a value is, or is a conversion of, and its bits if it is an integer.
    let constant = |mut value: Handle<Expression>| loop {
        match function.expressions[value] {
            Expression::As { expr, .. } | Expression::Bitcast { expr, .. } => value = expr,
            Expression::Constant(constant) => {
                let constant = &module.constants[constant];
                let bits = match module.global_expressions[constant.init] {
                    Expression::Literal(Literal::U32(bits)) => Some(bits),
                    Expression::Literal(Literal::I32(number)) => Some(number as u32),
                    _ => None,
                };
                return Some(((value, constant.ty), bits));
            }
            _ => return None,
        }
    };
    let mut risky = Vec::new();
    for (_, expression) in function.expressions.iter() {
        let (operand, is_risky): (_, &dyn Fn(Option<u32>) -> bool) = match *expression {
            Expression::Bitcast { expr, ty } => {
                if module.types[ty].inner.scalar_kind() != Some(naga::ScalarKind::Float) {
                    continue;
                }
                (expr, &|bits| {
                    bits.is_none_or(|it| !f32::from_bits(it).is_finite())
                })
            }
            // The passes have folded all that is safe to fold.
            Expression::Binary { left, right, .. }
                if constant(left).is_some() && constant(right).is_some() =>
            {
                (right, &|_| true)
            }
            Expression::Math {
                arg, arg1, arg2, ..
            } if [Some(arg), arg1, arg2]
                .into_iter()
                .flatten()
                .all(|it| constant(it).is_some()) =>
            {
                (arg, &|_| true)
            }
            Expression::Binary { op, right, .. } => match op {
                BinaryOperator::Divide | BinaryOperator::Modulo => (right, &|bits| bits == Some(0)),
                BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight => {
                    (right, &|bits| bits >= Some(u32::BITS))
                }
                _ => continue,
            },
            _ => continue,
        };
        if let Some((found, bits)) = constant(operand)
            && is_risky(bits)
            && !risky.contains(&found)
        {
            risky.push(found);
        }
    }
    risky
}

fn identity(ty: Handle<Type>) -> Function {
    let mut function = Function {
        name: Some("at_run_time".into()),
        arguments: vec![FunctionArgument {
            name: Some("value".into()),
            ty,
            binding: None,
        }],
        result: Some(FunctionResult { ty, binding: None }),
        ..Function::default()
    };
    let argument = Expression::FunctionArgument(0);
    let value = Some(function.expressions.append(argument, Span::UNDEFINED));
    function
        .body
        .push(Statement::Return { value }, Span::UNDEFINED);
    function
}

/// Makes `result`, which was a constant, the result of a call at the start of the function.
fn pass_through(function: &mut Function, result: Handle<Expression>, identity: Handle<Function>) {
    let call = Expression::CallResult(identity);
    let constant = std::mem::replace(&mut function.expressions[result], call);
    let constant = function.expressions.append(constant, Span::UNDEFINED);
    for (_, local) in function.local_variables.iter_mut() {
        if local.init == Some(result) {
            local.init = Some(constant);
        }
    }
    let call = Statement::Call {
        function: identity,
        arguments: vec![constant],
        result: Some(result),
    };
    function.body.splice(0..0, vec![call].into());
}

/// `moved` has the new handle of each function, by its old number.
fn renumber_calls(
    block: &mut Block,
    expressions: &mut Arena<Expression>,
    moved: &[Handle<Function>],
) {
    for statement in block.iter_mut() {
        if let Statement::Call {
            function, result, ..
        } = statement
        {
            *function = moved[function.index()];
            if let Some(result) = *result {
                expressions[result] = Expression::CallResult(*function);
            }
        }
        for inner in blocks_mut(statement) {
            renumber_calls(inner, expressions, moved);
        }
    }
}
