//! `print-dominance`: shows the dominator tree, which says what is sure to have run before a block.
//!
//! A block *dominates* another if every path from the entry to the other goes through it. The
//! nearest such block is the other's *immediate dominator*, and its parent in the *dominator tree*.
//! A value may be used only where its definition dominates the use. So the verifier walks this tree
//! to see what is in scope, `cse` walks it to see what can be reused, and `lift-cf-to-scf` nests
//! the code of each block inside that of its parent.
//!
//! ```mlir
//!   cf.cond_br %c, ^bb1, ^bb2
//! ^bb1:
//!   cf.br ^bb3
//! ^bb2:
//!   cf.br ^bb3
//! ^bb3:
//!   return
//! ```
//!
//! The pass names the immediate dominator of each block on the block's last op:
//!
//! ```mlir
//!   cf.cond_br %c, ^bb1, ^bb2
//! ^bb1:
//!   cf.br ^bb3 {gangplank.idom = "^bb0"}
//! ^bb2:
//!   cf.br ^bb3 {gangplank.idom = "^bb0"}
//! ^bb3:                                    // either branch can be avoided
//!   return {gangplank.idom = "^bb0"}
//! ```
//!
//! The algorithm is in [`gangplank_frontend::ir::dominance`], since the verifier needs it too.

pub(crate) use gangplank_frontend::ir::dominance::{dominator_tree, preorder};
use gangplank_frontend::{Attr, Ir, Op, Result};

use super::cfg::Cfg;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "print-dominance",
    "Writes the immediate dominator of each block on its last op",
    Anchor::Any,
    print,
);

fn print(ir: &mut Ir, root: Op, _: &mut PassContext) -> Result<()> {
    let owners = ir.collect(root, |_| true).into_iter().chain([root]);
    for region in owners.flat_map(|op| ir.regions(op)).collect::<Vec<_>>() {
        if ir.blocks(region).len() > 1 {
            let cfg = Cfg::new(ir, region);
            for (parent, children) in dominator_tree(&cfg.successors).into_iter().enumerate() {
                let name = Attr::string(&format!("^bb{parent}"));
                for child in children {
                    let last = ir.terminator(cfg.blocks[child]);
                    ir.set_attr(last, "gangplank.idom", name.clone());
                }
            }
        }
    }
    Ok(())
}
