//! Has a shader find out whether its driver cut its loops short, as `check-loop-cap` does for our
//! own kernels.
//!
//! Once a thread's budget of iterations is spent, every loop runs once. So a last loop of two
//! rounds tells.

use wgpu::naga::{
    AddressSpace, ArraySize, BinaryOperator, Block, Expression, Function, GlobalVariable, Handle,
    Literal, LocalVariable, Module, Scalar, Span, Statement, StorageAccess, Type, TypeInner,
};

use super::Slot;
use super::amend::spare_binding;

/// What the probe's buffer starts as, and stays unless a loop was cut: the rounds to count, and a
/// flag.
pub const UNCUT: [u8; 8] = [2, 0, 0, 0, 0, 0, 0, 0];

const NOWHERE: Span = Span::UNDEFINED;

/// Adds a probe after the only entry point, if there are loops, and gives the slot of its buffer.
pub fn add_probe(module: &mut Module) -> Option<Slot> {
    let functions = module.functions.iter().map(|(_, function)| function);
    if !functions
        .chain([&module.entry_points[0].function])
        .any(|function| has_loop(&function.body))
    {
        return None;
    }
    let binding = spare_binding(module);
    let word = module.types.insert(
        Type {
            name: None,
            inner: TypeInner::Scalar(Scalar::U32),
        },
        NOWHERE,
    );
    let words = TypeInner::Array {
        base: word,
        size: ArraySize::Dynamic,
        stride: 4,
    };
    let status = GlobalVariable {
        name: None,
        space: AddressSpace::Storage {
            access: StorageAccess::LOAD | StorageAccess::STORE,
        },
        binding: Some(binding),
        ty: module.types.insert(
            Type {
                name: None,
                inner: words,
            },
            NOWHERE,
        ),
        init: None,
        memory_decorations: Default::default(),
    };
    let status = module.global_variables.append(status, NOWHERE);

    // The entry point becomes a function, so that the probe follows each of its returns.
    let mut original = std::mem::take(&mut module.entry_points[0].function);
    let mut entry = Function {
        name: original.name.take(),
        arguments: original.arguments.clone(),
        ..Function::default()
    };
    for argument in &mut original.arguments {
        argument.binding = None;
    }
    let argument = |number| {
        entry
            .expressions
            .append(Expression::FunctionArgument(number), NOWHERE)
    };
    let arguments = (0..original.arguments.len() as u32).map(argument).collect();
    let function = module.functions.append(original, NOWHERE);
    entry.body.push(
        Statement::Call {
            function,
            arguments,
            result: None,
        },
        NOWHERE,
    );
    probe(&mut entry, status, word);
    module.entry_points[0].function = entry;
    Some(Slot::Storage {
        group: binding.group,
        binding: binding.binding,
        is_writable: true,
    })
}

fn has_loop(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Loop { .. } => true,
        Statement::Block(inner) => has_loop(inner),
        Statement::If { accept, reject, .. } => has_loop(accept) || has_loop(reject),
        Statement::Switch { cases, .. } => cases.iter().any(|case| has_loop(&case.body)),
        _ => false,
    })
}

/// `count = 0; while count < status[0] { count += 1 }; if count != status[0] { status[1] = 1 }`.
fn probe(function: &mut Function, status: Handle<GlobalVariable>, word: Handle<Type>) {
    let Function {
        expressions,
        local_variables,
        body,
        ..
    } = function;
    let counter = local_variables.append(
        LocalVariable {
            name: None,
            ty: word,
            init: None,
        },
        NOWHERE,
    );
    let leaves = [
        Expression::GlobalVariable(status),
        Expression::LocalVariable(counter),
        Expression::Literal(Literal::U32(1)),
    ];
    let [status, counter, one] = leaves.map(|leaf| expressions.append(leaf, NOWHERE));
    let mut emit = |block: &mut Block, expression| {
        let start = expressions.len();
        let value = expressions.append(expression, NOWHERE);
        block.push(Statement::Emit(expressions.range_from(start)), NOWHERE);
        value
    };
    let unless = |condition, statement| Statement::If {
        condition,
        accept: Block::new(),
        reject: Block::from_vec(vec![statement]),
    };

    let [rounds, flag] = [0, 1].map(|index| {
        emit(
            body,
            Expression::AccessIndex {
                base: status,
                index,
            },
        )
    });
    let rounds = emit(body, Expression::Load { pointer: rounds });
    let mut round = Block::new();
    let count = emit(&mut round, Expression::Load { pointer: counter });
    let goes_on = emit(
        &mut round,
        Expression::Binary {
            op: BinaryOperator::Less,
            left: count,
            right: rounds,
        },
    );
    round.push(unless(goes_on, Statement::Break), NOWHERE);
    let next = emit(
        &mut round,
        Expression::Binary {
            op: BinaryOperator::Add,
            left: count,
            right: one,
        },
    );
    round.push(
        Statement::Store {
            pointer: counter,
            value: next,
        },
        NOWHERE,
    );
    body.push(
        Statement::Loop {
            body: round,
            continuing: Block::new(),
            break_if: None,
        },
        NOWHERE,
    );

    let count = emit(body, Expression::Load { pointer: counter });
    let is_whole = emit(
        body,
        Expression::Binary {
            op: BinaryOperator::Equal,
            left: count,
            right: rounds,
        },
    );
    body.push(
        unless(
            is_whole,
            Statement::Store {
                pointer: flag,
                value: one,
            },
        ),
        NOWHERE,
    );
}
