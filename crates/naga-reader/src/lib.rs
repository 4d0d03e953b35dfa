//! Reads SPIR-V into naga's IR, and mends what no SPIR-V could have made it read rightly. The
//! runtime and the MSL and HLSL writers both start here.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

use naga::front::spv;
use naga::{
    Arena, AtomicFunction, BinaryOperator, Block, Expression, Handle, MemoryDecorations, Module,
    Statement,
};

pub fn read(words: &[u32]) -> Result<Module, spv::Error> {
    let options = spv::Options {
        adjust_coordinate_space: false,
        ..spv::Options::default()
    };
    let mut module = spv::Frontend::new(words.iter().copied(), &options).parse()?;
    for (_, function) in module.functions.iter_mut() {
        let mut exchanges = Vec::new();
        find_exchanges(&function.body, &mut exchanges);
        ask_whether_exchanged(&mut function.expressions, &exchanges);
    }
    Ok(module)
}

/// Whether the module's blocks pass data to each other by plain stores and fences. WGSL has no
/// means for that, and in MSL naga writes a fence as a barrier, which orders only its own block.
pub fn has_coherent_buffers(module: &Module) -> bool {
    let mut variables = module.global_variables.iter();
    variables.any(|(_, it)| it.memory_decorations.contains(MemoryDecorations::COHERENT))
}

/// Why a module with coherent buffers is refused.
pub const NO_COHERENCE: &str = "its blocks pass data to each other through a coherent buffer, which \
    Metal and WebGPU can't do; pass it by atomics, or in a second launch";

/// A compare-exchange. Its result is a pair: the value that it found, and whether it stored.
struct Exchange {
    result: Handle<Expression>,
    expected: Handle<Expression>,
}

fn find_exchanges(block: &Block, found: &mut Vec<Exchange>) {
    for statement in block {
        match statement {
            &Statement::Atomic {
                fun:
                    AtomicFunction::Exchange {
                        compare: Some(expected),
                    },
                result: Some(result),
                ..
            } => {
                found.push(Exchange { result, expected });
            }
            Statement::Block(inner) => find_exchanges(inner, found),
            Statement::If {
                accept: first,
                reject: second,
                ..
            }
            | Statement::Loop {
                body: first,
                continuing: second,
                ..
            } => {
                find_exchanges(first, found);
                find_exchanges(second, found);
            }
            Statement::Switch { cases, .. } => {
                for case in cases {
                    find_exchanges(&case.body, found);
                }
            }
            _ => {}
        }
    }
}

/// In SPIR-V a compare-exchange has stored if it found what it expected. Metal's may find that and
/// still fail, so each such comparison becomes the flag that naga's reader drops.
fn ask_whether_exchanged(expressions: &mut Arena<Expression>, exchanges: &[Exchange]) {
    let compared = |expression: &Expression| {
        let &Expression::Binary {
            op: BinaryOperator::Equal,
            left,
            right,
        } = expression
        else {
            return None;
        };
        let Expression::AccessIndex { base, index: 0 } = expressions[left] else {
            return None;
        };
        exchanges
            .iter()
            .any(|exchange| exchange.result == base && exchange.expected == right)
            .then_some(base)
    };
    let comparisons: Vec<_> = expressions
        .iter()
        .filter_map(|(handle, expression)| Some((handle, compared(expression)?)))
        .collect();
    for (comparison, base) in comparisons {
        expressions[comparison] = Expression::AccessIndex { base, index: 1 };
    }
}
