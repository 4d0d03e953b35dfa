//! What a bundle holds besides device code: host code, weights, and the program's text.

use std::sync::Arc;

use gangplank_abi::bundle::Writer;
use gangplank_frontend::dialects::{gangplank, memref};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::resource::Resource;
use gangplank_frontend::{Attr, Diagnostic, Module, Op, PrintOptions, Result, Source, print};
use gangplank_host_compiler::compile_exports;

/// A global of more bytes than this is left out of the text.
const MAX_PRINTED_BYTES: usize = 64;

/// In a bundle's text, the resource that stands for the host code's global of this number.
pub fn global_resource_name(number: usize) -> String {
    format!("gangplank_global_{number}")
}

/// `module` is outlined, and `renamings` are those of its offloads.
pub fn add_program(
    writer: &mut Writer,
    source: &Source,
    mut module: Module,
    renamings: &[(Op, String, String)],
    is_stripped: bool,
) -> Result<()> {
    require_weights(&module)?;
    for (offload, _, name) in renamings {
        let name = Attr::string(name);
        module.ir.set_attr(*offload, gangplank::OFFLOAD, name);
    }
    let module = Arc::new(module);
    let (code, globals) = compile_exports(&module, source);
    if !is_stripped {
        let Module { mut ir, root } = Arc::unwrap_or_clone(module);
        for (number, (global, bytes)) in globals.into_iter().zip(&code.globals).enumerate() {
            let Some(ty) = ir.attr(global, "initial_value").and_then(Attr::ty) else {
                continue;
            };
            let name = global_resource_name(number);
            let is_laid_out_alike = Resource::new(&name, Some(Arc::clone(bytes)))
                .elements(ty)
                .is_ok();
            if bytes.len() > MAX_PRINTED_BYTES && is_laid_out_alike {
                let named = Attr::Resource(ty, Resource::new(&name, None).into());
                ir.set_attr(global, "initial_value", named);
            }
        }
        let generic = PrintOptions {
            generic: true,
            debug_info: false,
        };
        writer.source = Some(print(&ir, root, &generic));
    }
    writer.host = Some(code);
    Ok(())
}

/// Otherwise the bundle would fail only in the application, when it reached the global.
fn require_weights(Module { ir, root }: &Module) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for op in ir.collect(*root, |op| ir.kind(op) == memref::GET_GLOBAL) {
        let Some(global) = symbols.resolve(ir, op, "name") else {
            continue;
        };
        let name = ir.symbol_name(global).expect("it was resolved");
        let problem = match ir.attr(global, "initial_value") {
            None => format!("@{name} is declared, but defined nowhere"),
            Some(Attr::Resource(ty, resource)) => match resource.elements(*ty) {
                Ok(_) => continue,
                Err(problem) => problem,
            },
            Some(_) => continue,
        };
        let error = Diagnostic::new(ir.loc(global), problem);
        return Err(
            error.with_help("give its elements in a file of weights (--weights), under that name")
        );
    }
    Ok(())
}
