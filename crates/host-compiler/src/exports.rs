//! The host code of a bundle: every public function, with what a caller must know of it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use gangplank_abi::host::{
    Export, HostCode, Instruction, Layout, MemRefType, Origin, Parameter, Place, Role, Step,
    ValueType,
};
use gangplank_frontend::dialects::{func, gangplank, memref};
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Attr, Ir, Loc, Module, Op, Source, Type, TypeKind, layout};
use rustc_hash::FxHashMap;

use crate::{Extension, Program, written};

/// Adds nothing.
struct Plain;

impl Extension for Plain {}

/// `module` has been outlined. Also gives the op of each of the code's globals.
pub fn compile_exports(module: &Arc<Module>, source: &Source) -> (HostCode, Vec<Op>) {
    let Module { ir, root } = &**module;
    let index_bits = layout::index_bits(ir, *root);
    let mut program = Program::new(Arc::clone(module), Plain);
    let mut types = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut number_of = |ty: Type| {
        *numbers.entry(ty).or_insert_with(|| {
            types.push(value_type(ty, index_bits));
            types.len() as u32 - 1
        })
    };
    for op in ir.children(*root) {
        let Some(role) = role(ir, op) else { continue };
        let entry = program.compile(op);
        let written = written::arguments(ir, op);
        let parameter = |(number, &ty)| Parameter {
            ty: number_of(ty),
            is_written: written.contains(&number),
        };
        let inputs = entry.signature.inputs.iter().enumerate();
        let parameters = inputs.map(parameter).collect();
        let results = entry.signature.results.iter();
        program.code.exports.push(Export {
            name: ir.symbol_name(op).expect("it is a symbol").to_owned(),
            role,
            function: entry.function as u32,
            origin: entry.loc.0,
            parameters,
            results: results.map(|&ty| number_of(ty)).collect(),
        });
    }
    let holds_memrefs = |&global: &Op| {
        let ty = ir.attr(global, "type").and_then(Attr::as_type);
        ir.kind(global) == memref::GLOBAL && ty.is_some_and(|ty| ty.element().is_memref())
    };
    let globals = program.global_ops();
    let mut code = HostCode {
        types,
        index_bits,
        keeps_allocations: globals.iter().any(holds_memrefs),
        ..program.code
    };
    add_places(&mut code, source);
    (code, globals)
}

/// `None` for what is never called from outside.
fn role(ir: &Ir, op: Op) -> Option<Role> {
    let has = |name| ir.attr(op, name).is_some();
    if ir.kind(op) != func::FUNC || has(gangplank::OFFLOAD) {
        return None;
    }
    ir.entry(ir.region(op, 0))?;
    let is_private = ir.attr(op, "sym_visibility").and_then(Attr::as_str) == Some("private");
    if has(gangplank::CONSTRUCTOR) {
        Some(Role::Constructor)
    } else if has(gangplank::DESTRUCTOR) {
        Some(Role::Destructor)
    } else if !is_private || ir.symbol_name(op) == Some("main") {
        Some(Role::Public)
    } else {
        None
    }
}

fn value_type(ty: Type, index_bits: u32) -> ValueType {
    let element = if ty.is_memref() { ty.element() } else { ty };
    let (number, vector) = match element.as_vector() {
        // A vector of rank 0 has one lane.
        Some(vector) if vector.shape.is_empty() => (vector.element, vec![1]),
        Some(vector) => (vector.element, vector.shape.to_vec()),
        None => (element, Vec::new()),
    };
    let (scalar, is_complex) = match *number.kind() {
        TypeKind::Complex(part) => (part, true),
        _ => (number, false),
    };
    let can_be_held = crate::slot::width(ty).is_some();
    ValueType {
        text: ty.to_string(),
        scalar: scalar.to_scalar(index_bits).filter(|_| can_be_held),
        is_signed: match *scalar.kind() {
            TypeKind::Int(_, Signedness::Signed) => Some(true),
            TypeKind::Int(_, Signedness::Unsigned) => Some(false),
            _ => None,
        },
        is_complex,
        vector: match can_be_held {
            true => vector.into_iter().map(|size| size as u32).collect(),
            false => Vec::new(),
        },
        memref: ty.is_memref().then(|| memref_type(ty)),
    }
}

/// `ty` is a memref, ranked or not.
pub fn memref_type(ty: Type) -> MemRefType {
    let Some(ranked) = ty.as_memref() else {
        return MemRefType {
            shape: None,
            layout: Layout::Unknown,
        };
    };
    let layout = match ranked.strided() {
        _ if ranked.layout.is_none() => Layout::RowMajor,
        Some(layout) => Layout::Strided {
            offset: layout.offset,
            strides: layout.strides.to_vec(),
        },
        None => Layout::Unknown,
    };
    MemRefType {
        shape: Some(ranked.shape.to_vec()),
        layout,
    }
}

/// Lists the line and column of each origin. Files are named without their folders, so that the
/// bytes don't depend on where the source lay.
fn add_places(code: &mut HostCode, source: &Source) {
    let mut origins: BTreeSet<Origin> = code.exports.iter().map(|it| it.origin).collect();
    for function in &code.functions {
        for (instruction, &origin) in function.code.iter().zip(&function.origins) {
            match instruction {
                Instruction::Move { .. } | Instruction::Jump(_) | Instruction::Return(_) => {
                    continue;
                }
                Instruction::Step(step) => match &**step {
                    Step::Data(_, clauses) => origins.extend(clauses.iter().map(|it| it.origin)),
                    Step::DeviceView(clause, _) => _ = origins.insert(clause.origin),
                    _ => {}
                },
                _ => {}
            }
            origins.insert(origin);
        }
    }
    for origin in origins {
        let Some((line, column)) = source.line_column(Loc(origin)) else {
            continue;
        };
        let path = source.file_at(Loc(origin)).1;
        let name = Path::new(path).file_name().and_then(|name| name.to_str());
        let name = name.unwrap_or(path);
        if code.files.last().is_none_or(|last| last != name) {
            code.files.push(name.to_owned());
        }
        code.places.push(Place {
            origin,
            file: code.files.len() as u32 - 1,
            line: line as u32,
            column: column as u32,
        });
    }
}
