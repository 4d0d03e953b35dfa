//! What a bundle holds besides device code: host code, weights, and the program's text.

use std::sync::Arc;

use gangplank_abi::bundle::Writer;
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Module, Op, PrintOptions, Source, print};
use gangplank_host_compiler::compile_exports;

/// `module` is outlined, and `renamings` are those of its offloads.
pub fn add_program(
    writer: &mut Writer,
    source: &Source,
    mut module: Module,
    renamings: &[(Op, String, String)],
    is_stripped: bool,
) {
    for (offload, _, name) in renamings {
        let name = Attr::string(name);
        module.ir.set_attr(*offload, gangplank::OFFLOAD, name);
    }
    let module = Arc::new(module);
    let (code, _globals) = compile_exports(&module, source);
    if !is_stripped {
        let Module { ir, root } = Arc::unwrap_or_clone(module);
        let generic = PrintOptions {
            generic: true,
            debug_info: false,
        };
        writer.source = Some(print(&ir, root, &generic));
    }
    writer.host = Some(code);
}

pub fn restore_weights() {}
