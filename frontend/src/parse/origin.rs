//! What a `loc(..)` says of the program that an op was compiled from.

use super::{MAX_NESTING, Parser};
use crate::{Ir, Loc};

pub struct Origin {
    pub file: String,
    pub line: u32,
    /// 0 if it isn't given.
    pub column: u32,
    pub function: Option<String>,
}

/// The innermost callee in the `loc(..)` that the input gave for the op at `loc`, if it names a
/// file.
pub fn origin(ir: &Ir, loc: Loc) -> Option<Origin> {
    let side = ir.side_text()?;
    let mut p = Parser::new(side.op_locations.get(&loc)?);
    let mut function = None;
    // Aliases may form a cycle.
    for _ in 0..MAX_NESTING {
        if p.eat("loc") || p.eat("callsite") {
            p.expect("(").ok()?;
        } else if p.eat("fused") {
            p.expect("[").ok()?;
        } else if p.at("#") {
            let alias = p.prefixed(b'#', "an alias").ok()?;
            p = Parser::new(side.aliases.get(alias)?.split_once('=')?.1);
        } else {
            let name = p.string().ok()?.into_owned();
            if p.eat(":") {
                let line = p.integer().ok()?;
                let column = if p.eat(":") { p.integer().ok()? } else { 0 };
                return Some(Origin {
                    file: name,
                    line,
                    column,
                    function,
                });
            }
            p.expect("(").ok()?;
            function = Some(name);
        }
    }
    None
}
