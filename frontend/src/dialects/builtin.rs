//! The `builtin` dialect.

use crate::Traits;
use crate::op_def::{op, ops, pure};

/// On an [`UNREGISTERED`] op: its name. No attribute of the input can be called this.
pub const NAME: &str = "\0name";
/// On an [`UNREGISTERED`] op: what stood between `<` and `>`.
pub const PROPERTIES: &str = "\0properties";

ops! { Builtin;
    MODULE "builtin.module" => op()
        .attrs("sym_name: name?, sym_visibility: string?")
        .regions("bodyRegion: block")
        .is(Traits::ISOLATED.union(Traits::SYMBOL_TABLE))
        .is(Traits::NO_TERMINATOR.union(Traits::NO_REGION_ARGUMENTS))
        .default_dialect("builtin")
        .format("($sym_name^)? attr-dict-with-keyword $bodyRegion");
    UNREALIZED_CONVERSION_CAST "builtin.unrealized_conversion_cast" => pure()
        .operands("inputs: any*")
        .results("outputs: any*")
        .format("($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict");
    /// Stands for any op of a dialect that we don't know.
    UNREGISTERED "builtin.unregistered" => op()
        .operands("operands: any*")
        .results("results: any*")
        .regions("regions: any*")
        .successors("successors*");
}
