//! The ops of flang's `fir` dialect that Gangplank looks into or makes. Only
//! [`parse_fir`](crate::parse::parse_fir) reads them, in generic form, and it keeps the dialect's
//! other ops unregistered.

use crate::op_def::{OpDef, op, ops};
use crate::parse::Parser;
use crate::{Traits, Type, TypeKind};

/// A type of the `fir` or `llvm` dialect, from its text.
pub fn ty(text: &str) -> Type {
    Type::new(TypeKind::Opaque(text.into()))
}

pub fn reference_to(target: Type) -> Type {
    ty(&format!("!fir.ref<{target}>"))
}

/// What is inside the brackets of a type that has one of these names.
fn parameters(ty: Type, names: &[&str]) -> Option<&'static str> {
    let TypeKind::Opaque(text) = ty.kind() else {
        return None;
    };
    let (name, rest) = text.strip_prefix("!fir.")?.split_once('<')?;
    names.contains(&name).then_some(rest.strip_suffix('>')?)
}

const ADDRESSES: [&str; 4] = ["ref", "heap", "ptr", "llvm_ptr"];

/// What an address points to.
pub fn pointee(address: Type) -> Option<Type> {
    Parser::new(parameters(address, &ADDRESSES)?).ty().ok()
}

pub fn is_address(ty: Type) -> bool {
    parameters(ty, &ADDRESSES).is_some()
}

/// A descriptor.
pub fn is_box(ty: Type) -> bool {
    parameters(ty, &["box", "class"]).is_some()
}

/// Extents, lower bounds or both.
pub fn is_shape(ty: Type) -> bool {
    parameters(ty, &["shape", "shift", "shapeshift"]).is_some()
}

const fn value() -> OpDef {
    op().results("result: any")
}

const fn unary() -> OpDef {
    value().operands("value: any")
}

const fn complex_binary() -> OpDef {
    value()
        .operands("lhs: complex, rhs: same(lhs)")
        .attrs("fastmath: any?")
}

const fn allocation() -> OpDef {
    op().operands("typeparams: any*, shape: any*")
        .results("result: fir-address")
        .attrs("in_type: type, uniq_name: string?, bindc_name: string?, pinned: unit?")
}

const fn shape() -> OpDef {
    op().operands("values: any*").results("result: fir-shape")
}

const fn switch() -> OpDef {
    op().operands("selector: any, compareArgs: any*, targetArgs: any*")
        .successors("targets*")
        .is(Traits::TERMINATOR)
}

ops! { Fir;
    // Variables and their memory.
    ALLOCA "fir.alloca" => allocation();
    ALLOCMEM "fir.allocmem" => allocation();
    FREEMEM "fir.freemem" => op().operands("heapref: fir-address");
    ADDRESS_OF "fir.address_of" => value().attrs("symbol: symbol");
    GLOBAL "fir.global" => op()
        .attrs(
            "sym_name: name, symref: symbol, type: type, initVal: any?, constant: unit?, \
             target: unit?, linkName: string?, alignment: i64?",
        )
        .regions("region: block?");
    /// Gives a variable of the source its name, bounds and length.
    DECLARE "fir.declare" => value()
        .operands(
            "memref: fir-address|fir-box, shape: fir-shape?, typeparams: any*, dummy_scope: any?, \
             storage: any?",
        )
        .attrs("uniq_name: string, storage_offset: any?, fortran_attrs: any?, dummy_arg_no: any?");
    DUMMY_SCOPE "fir.dummy_scope" => value();
    LOAD "fir.load" => value().operands("memref: any");
    STORE "fir.store" => op().operands("value: any, memref: any");
    COPY "fir.copy" => op()
        .operands("source: fir-address, destination: fir-address")
        .attrs("no_overlap: unit?");
    SAVE_RESULT "fir.save_result" => op()
        .operands("value: any, memref: any, shape: fir-shape?, typeparams: any*");

    // Parts of arrays and of derived types.
    SHAPE "fir.shape" => shape();
    SHIFT "fir.shift" => shape();
    /// A lower bound and an extent for each dimension.
    SHAPE_SHIFT "fir.shape_shift" => shape();
    SLICE "fir.slice" => value().operands("triples: any*, fields: any*, substr: any*");
    ASSUMED_SIZE_EXTENT "fir.assumed_size_extent" => op().results("result: index");
    ARRAY_COOR "fir.array_coor" => op()
        .operands("memref: fir-address|fir-box, shape: fir-shape?, slice: any?, indices: any*, \
                   typeparams: any*")
        .results("result: fir-address");
    COORDINATE_OF "fir.coordinate_of" => value()
        .operands("ref: any, coor: any*")
        .attrs("baseType: type, field_indices: i32s?");
    FIELD_INDEX "fir.field_index" => value()
        .operands("typeparams: any*")
        .attrs("field_id: string, on_type: type");
    EXTRACT_VALUE "fir.extract_value" => value().operands("adt: any").attrs("coor: [any]");
    INSERT_VALUE "fir.insert_value" => value().operands("adt: any, val: any").attrs("coor: [any]");

    // Descriptors.
    EMBOX "fir.embox" => op()
        .operands("memref: any, shape: fir-shape?, slice: any?, typeparams: any*, \
                   sourceBox: fir-box?")
        .results("result: fir-box");
    REBOX "fir.rebox" => op()
        .operands("box: fir-box, shape: fir-shape?, slice: any?")
        .results("result: fir-box");
    BOX_ADDR "fir.box_addr" => unary();
    BOX_DIMS "fir.box_dims" => op()
        .operands("value: fir-box, dim: any")
        .results("lower: index, extent: index, stride: index");
    BOX_ELESIZE "fir.box_elesize" => value().operands("value: fir-box");
    EMBOXCHAR "fir.emboxchar" => value().operands("memref: any, len: any");
    UNBOXCHAR "fir.unboxchar" => op()
        .operands("boxchar: any")
        .results("address: fir-address, len: any");
    ABSENT "fir.absent" => value();
    IS_PRESENT "fir.is_present" => unary();

    // Values.
    CONVERT "fir.convert" => unary();
    VOLATILE_CAST "fir.volatile_cast" => unary();
    /// Parentheses.
    NO_REASSOC "fir.no_reassoc" => unary().results("result: same(value)");
    UNDEFINED "fir.undefined" => value();
    ZERO_BITS "fir.zero_bits" => value();
    STRING_LIT "fir.string_lit" => value();
    NEGC "fir.negc" => value().operands("operand: complex").attrs("fastmath: any?");
    ADDC "fir.addc" => complex_binary();
    SUBC "fir.subc" => complex_binary();
    MULC "fir.mulc" => complex_binary();
    DIVC "fir.divc" => complex_binary();
    CMPC "fir.cmpc" => complex_binary();

    // Control. Loops include their upper bounds.
    IF "fir.if" => op()
        .operands("condition: i1")
        .results("results: any*")
        .regions("then: block, else: block?");
    DO_LOOP "fir.do_loop" => op()
        .operands("lowerBound: index, upperBound: index, step: index, reduceOperands: any*, \
                   initArgs: any*")
        .results("results: any*")
        .attrs("unordered: unit?, finalValue: unit?, reduceAttrs: [any]?")
        .regions("region: block");
    ITERATE_WHILE "fir.iterate_while" => op()
        .operands("lowerBound: index, upperBound: index, step: index, iterateIn: i1, \
                   initArgs: any*")
        .results("results: any*")
        .attrs("finalValue: unit?")
        .regions("region: block");
    /// Holds the counters, and then the loop.
    DO_CONCURRENT "fir.do_concurrent" => op().regions("region: block");
    DO_CONCURRENT_LOOP "fir.do_concurrent.loop" => op()
        .operands("lowerBound: index*, upperBound: index*, step: index*, local_vars: any*, \
                   reduce_vars: any*")
        .attrs("local_syms: [symbol]?, reduce_byref: bools?, reduce_syms: [symbol]?, \
                reduce_attrs: [any]?")
        .regions("region: block")
        .inside(&[DO_CONCURRENT]);
    /// How to make a `local` or `local_init` variable.
    LOCAL "fir.local" => op()
        .attrs("sym_name: name, type: type, locality_specifier_type: any")
        .regions("init, copy, dealloc");
    DECLARE_REDUCTION "fir.declare_reduction" => op()
        .attrs("sym_name: name, type: type")
        .regions("regions*");
    RESULT "fir.result" => op().operands("results: any*").is(Traits::TERMINATOR);
    SELECT "fir.select" => switch();
    SELECT_CASE "fir.select_case" => switch();
    SELECT_TYPE "fir.select_type" => switch();
    UNREACHABLE "fir.unreachable" => op().is(Traits::TERMINATOR);
    CALL "fir.call" => op()
        .operands("args: any*")
        .results("results: any*")
        .attrs("callee: symbol?, arg_attrs: any?, res_attrs: any?, procedure_attrs: any?, \
                fastmath: any?");
    DISPATCH "fir.dispatch" => op()
        .operands("object: fir-box, args: any*")
        .results("results: any*")
        .attrs("method: string, pass_arg_pos: i32?");
}
