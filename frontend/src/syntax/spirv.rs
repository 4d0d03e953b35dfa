//! The hand-written syntax of the `spirv` dialect.

mod types;

use ::spirv::{MemoryAccess, StorageClass};

use super::functions::{parse_body, parse_signature, print_body, print_signature};
use super::{Args, DialectSyntax, directive};
use crate::dialects::spirv::{self, SpirvType};
use crate::enums::FromAttr;
use crate::parse::Parser;
use crate::print::{BareCases, Printer, Quoted};
use crate::signature::AttrKind;
use crate::{Attr, OpKind, Result, Type, TypeKind};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    directives: &[
        directive("SpirvModule", parse_module, print_module),
        directive("SpirvFunction", parse_function, print_function),
        directive("SpirvBinding", parse_binding, print_binding),
        directive(
            "SpirvSpecId",
            |p, _| parse_call(p, "spec_id", &["spec_id"]),
            |p, _| print_call(p, "spec_id", &["spec_id"]),
        ),
        directive(
            "SpirvConstituents",
            |p, _| parse_list(p, "()", "constituents", Parser::attr),
            print_constituents,
        ),
        directive("SpirvEntryPoint", parse_entry_point, print_entry_point),
        directive(
            "SpirvExecutionMode",
            parse_execution_mode,
            print_execution_mode,
        ),
        directive("SpirvConstant", parse_constant, print_constant),
        directive("SpirvVariable", parse_variable, print_variable),
        directive("SpirvControl", parse_control, print_control),
        directive("SpirvWeights", parse_weights, print_weights),
        directive("SpirvAccess", parse_access, print_access),
        directive("SpirvExtended", parse_extended, print_extended),
        directive(
            "SpirvIndices",
            |p, _| parse_list(p, "[]", "indices", word),
            print_indices,
        ),
        directive("SpirvComponent", infer_component, |_, _| {}),
    ],
    enum_lists: &[spirv::ENUMS],
    parse_type: types::parse,
    rename_op,
    type_classes: &[
        ("spirv-pointer", |ty| ty.as_pointer().is_some()),
        ("coopmatrix", |ty| ty.as_cooperative_matrix().is_some()),
    ],
    attr_classes: &[("vce", |attr| matches!(attr, Attr::Vce(_)))],
    pointee: Type::pointee,
    ..DialectSyntax::NONE
};

/// The spellings of 2019 to 2022.
fn rename_op(name: &str) -> Option<String> {
    let name = match name.strip_prefix("spv.")? {
        "constant" => "Constant",
        "undef" => "Undef",
        "globalVariable" => "GlobalVariable",
        "specConstant" => "SpecConstant",
        "specConstantComposite" => "SpecConstantComposite",
        "_address_of" => "mlir.addressof",
        "_reference_of" => "mlir.referenceof",
        "_merge" => "mlir.merge",
        "selection" => "mlir.selection",
        "loop" => "mlir.loop",
        name => name,
    };
    Some(format!("spirv.{}", name.replace("GLSL.", "GL.")))
}

/// The cases of an enum attribute of the op, with nothing around them.
fn cases(p: &mut Printer, name: &'static str) -> Option<String> {
    if let &Attr::Enum(def, value) = p.take(name)? {
        Some(BareCases(def, value).to_string())
    } else {
        None
    }
}

fn print_quoted(p: &mut Printer, name: &'static str) {
    if let Some(cases) = cases(p, name) {
        p.item(Quoted(&cases));
    }
}

/// An `i32`, with or without its type.
fn word(p: &mut Parser) -> Result<Attr> {
    let value = p.integer::<i32>()?;
    if p.eat(":") {
        p.expect("i32")?;
    }
    Ok(Attr::int(value.into(), Type::I32))
}

fn print_word(p: &mut Printer, word: &Attr) {
    p.item(word.without_type());
}

fn parse_list<'a>(
    p: &mut Parser<'a>,
    brackets: &str,
    name: &'static str,
    item: fn(&mut Parser<'a>) -> Result<Attr>,
) -> Result<()> {
    p.delimited(brackets, item)
        .map(|items| p.set(name, Attr::Array(items.into())))
}

/// Any number of items, each after a comma.
fn parse_tail<'a>(
    p: &mut Parser<'a>,
    name: &'static str,
    item: fn(&mut Parser<'a>) -> Result<Attr>,
) -> Result<()> {
    let items = if p.eat(",") {
        p.separated(item)?
    } else {
        Vec::new()
    };
    p.set(name, Attr::Array(items.into()));
    Ok(())
}

fn print_tail(p: &mut Printer, name: &'static str) {
    for item in p.take_list(name) {
        p.token(",");
        print_word(p, item);
    }
}

/// `keyword(1, 2)`, if it is next.
fn parse_call(p: &mut Parser, keyword: &str, names: Args) -> Result<()> {
    if p.eat(keyword) {
        let words = p.delimited("()", word)?;
        if words.len() != names.len() {
            return Err(p.op_error(format_args!("needs {} in `{keyword}`", names.join(" and "))));
        }
        for (name, word) in names.iter().zip(words) {
            p.set(name, word);
        }
    }
    Ok(())
}

fn print_call(p: &mut Printer, keyword: &str, names: Args) {
    if names.iter().all(|name| p.ir.attr(p.op, name).is_some()) {
        let words: Vec<_> = names.iter().filter_map(|name| p.take(name)).collect();
        p.token(keyword);
        p.delimited("()", words, print_word);
    }
}

fn parse_module(p: &mut Parser, _: Args) -> Result<()> {
    if p.at("@") {
        p.read_attr("sym_name")?;
    }
    p.read_attr("addressing_model")?;
    p.read_attr("memory_model")?;
    if p.eat("requires") {
        p.read_attr("vce_triple")
    } else {
        Ok(())
    }
}

fn print_module(p: &mut Printer, _: Args) {
    p.attr("sym_name");
    for name in ["addressing_model", "memory_model"] {
        if let Some(model) = cases(p, name) {
            p.item(model);
        }
    }
    if let Some(vce) = p.take("vce_triple") {
        p.item(format_args!("requires {vce}"));
    }
}

fn parse_function(p: &mut Parser, _: Args) -> Result<()> {
    parse_signature(p)?;
    p.read_attr("function_control")?;
    parse_body(p)
}

fn print_function(p: &mut Printer, _: Args) {
    print_signature(p);
    print_quoted(p, "function_control");
    print_body(p);
}

fn parse_binding(p: &mut Parser, _: Args) -> Result<()> {
    parse_call(p, "bind", &["descriptor_set", "binding"])?;
    if p.eat("built_in") {
        p.within("()", |p| p.read_attr("built_in"))
    } else {
        Ok(())
    }
}

fn print_binding(p: &mut Printer, _: Args) {
    print_call(p, "bind", &["descriptor_set", "binding"]);
    if let Some(name) = p.take("built_in") {
        p.item(format_args!("built_in({name})"));
    }
}

fn print_constituents(p: &mut Printer, _: Args) {
    let constituents = p.take_list("constituents");
    p.space();
    p.delimited("()", constituents, |p, symbol| p.item(symbol));
}

fn parse_entry_point(p: &mut Parser, _: Args) -> Result<()> {
    p.read_attr("execution_model")?;
    p.read_attr("fn")?;
    parse_tail(p, "interface", Parser::attr)
}

fn print_entry_point(p: &mut Printer, _: Args) {
    print_quoted(p, "execution_model");
    p.attr("fn");
    print_tail(p, "interface");
}

fn parse_execution_mode(p: &mut Parser, _: Args) -> Result<()> {
    p.read_attr("fn")?;
    p.read_attr("execution_mode")?;
    parse_tail(p, "values", word)
}

fn print_execution_mode(p: &mut Printer, _: Args) {
    p.attr("fn");
    print_quoted(p, "execution_mode");
    print_tail(p, "values");
}

/// The type that a constant has without saying so.
fn own_type(value: &Attr) -> Option<Type> {
    value
        .ty()
        .filter(|ty| !matches!(ty.kind(), TypeKind::Tensor { .. }))
}

fn parse_constant(p: &mut Parser, _: Args) -> Result<()> {
    let value = p.attr()?;
    let ty = own_type(&value).map_or_else(|| p.colon_type(), Ok)?;
    p.set("value", value);
    p.add_types("constant", &[ty]);
    Ok(())
}

fn print_constant(p: &mut Printer, _: Args) {
    let Some(value) = p.take("value") else { return };
    p.item(value);
    if own_type(value).is_none() {
        print_result_type(p);
    }
}

fn print_result_type(p: &mut Printer) {
    p.item(format_args!(": {}", p.ir.ty(p.ir.result(p.op))));
}

fn parse_variable(p: &mut Parser, _: Args) -> Result<()> {
    p.read_attr_dict(false)?;
    let ty = p.colon_type()?;
    let (_, class) = ty
        .as_pointer()
        .ok_or_else(|| p.op_error(format_args!("must give a pointer, not '{ty}'")))?;
    p.set("storage_class", class);
    p.add_types("pointer", &[ty]);
    Ok(())
}

fn print_variable(p: &mut Printer, _: Args) {
    p.take("storage_class");
    p.attr_dict(false);
    print_result_type(p);
}

/// The one attribute of a selection or loop.
fn control(kind: OpKind) -> (&'static str, &'static AttrKind) {
    let field = &kind.signature().attrs[0];
    (field.name, &field.kind)
}

fn parse_control(p: &mut Parser, _: Args) -> Result<()> {
    let (name, &AttrKind::Enum(def)) = control(p.op_kind()) else {
        unreachable!("a control is a set of flags")
    };
    p.set(name, def.attr(0));
    if p.eat("control") {
        p.within("()", |p| p.read_attr(name))
    } else {
        Ok(())
    }
}

fn print_control(p: &mut Printer, _: Args) {
    if let Some(hints) = cases(p, control(p.ir.kind(p.op)).0).filter(|hints| hints != "None") {
        p.item(format_args!("control({hints})"));
    }
}

fn parse_weights(p: &mut Parser, _: Args) -> Result<()> {
    if p.at("[") {
        parse_list(p, "[]", "branch_weights", word)
    } else {
        Ok(())
    }
}

fn print_weights(p: &mut Printer, _: Args) {
    let weights = p.take_list("branch_weights");
    if !weights.is_empty() {
        p.space();
        p.delimited("[]", weights, print_word);
    }
}

/// `"Class" %pointer, %value ["Aligned", 4] : type`, where a load has no value.
fn parse_access(p: &mut Parser, _: Args) -> Result<()> {
    let class = StorageClass::from_attr(&p.enum_value(&spirv::STORAGE_CLASS)?)
        .expect("it is a storage class");
    p.read_operand("ptr")?;
    if p.op_kind() == spirv::STORE {
        p.expect(",")?;
        p.read_operand("value")?;
    }
    if p.eat("[") {
        // Only one string, since a comma would otherwise go on with more flags.
        let loc = p.loc();
        let flags = p.string()?;
        let access = Parser::new(&flags).enum_value(&spirv::MEMORY_ACCESS);
        let access = access.map_err(|error| crate::Diagnostic::new(loc, error.message.clone()))?;
        if MemoryAccess::from_attr(&access)
            .is_some_and(|access| access.contains(MemoryAccess::ALIGNED))
        {
            p.expect(",")?;
            word(p).map(|alignment| p.set("alignment", alignment))?;
        }
        p.set("memory_access", access);
        p.expect("]")?;
    }
    p.read_attr_dict(false)?;
    p.expect(":")?;
    let ty = p.read_type("value")?;
    p.add_types("ptr", &[SpirvType::pointer(ty, class)]);
    p.read_attr_dict(false)
}

fn print_access(p: &mut Printer, _: Args) {
    let operands = p.ir.operands(p.op);
    let (pointee, class) =
        p.ir.ty(operands[0])
            .as_pointer()
            .expect("it accesses a pointer");
    p.item(format_args!("\"{class:?}\""));
    p.values(operands);
    if let Some(access) = cases(p, "memory_access") {
        p.item(format_args!("[{}", Quoted(&access)));
        if let Some(alignment) = p.take("alignment") {
            p.raw(format_args!(", {}", alignment.without_type()));
        }
        p.raw("]");
    }
    let is_load = operands.len() == 1;
    if is_load {
        p.attr_dict(false);
    }
    p.item(format_args!(": {pointee}"));
    if !is_load {
        p.attr_dict(false);
    }
}

fn parse_extended(p: &mut Parser, _: Args) -> Result<()> {
    p.read_attr_dict(false)?;
    p.read_operand("operand1")?;
    p.expect(",")?;
    p.read_operand("operand2")?;
    p.expect(":")?;
    let half = p
        .read_type("result")?
        .component(Some(0))
        .ok_or_else(|| p.op_error("must give a struct of two"))?;
    p.add_types("operand1", &[half]);
    Ok(())
}

fn print_extended(p: &mut Printer, _: Args) {
    p.attr_dict(false);
    p.values(p.ir.operands(p.op));
    print_result_type(p);
}

fn print_indices(p: &mut Printer, _: Args) {
    if let Some(indices) = p.take("indices") {
        p.raw(indices);
    }
}

fn infer_component(p: &mut Parser, _: Args) -> Result<()> {
    let composite = p.type_of("composite").expect("its type was just read");
    let component = p
        .get("indices")
        .and_then(|indices| spirv::component_at(composite, indices));
    let component = component.ok_or_else(|| {
        p.op_error(format_args!(
            "has indices that lead to no part of '{composite}'"
        ))
    })?;
    p.add_types("component", &[component]);
    Ok(())
}
