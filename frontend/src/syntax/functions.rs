//! Function signatures and calls.

use super::shared::body_arguments;
use super::{Args, DialectSyntax, directive};
use crate::attr::NamedAttr;
use crate::parse::Parser;
use crate::print::{Dictionary, Entry, Printer, ResultTypes, SymbolName};
use crate::{Attr, Result, Type};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    directives: &[
        directive("Function", parse_function, print_function),
        directive("CalleeType", parse_callee_type, |p, _| {
            p.types_of(p.group("callee"))
        }),
    ],
    ..DialectSyntax::NONE
};

fn optional_dictionary(p: &mut Parser) -> Result<Vec<NamedAttr>> {
    if p.at("{") {
        p.dictionary()
    } else {
        Ok(Vec::new())
    }
}

/// Sets a list of dictionaries such as `arg_attrs`, unless all are empty, and gives the types that
/// they go with.
fn set_dictionaries(
    p: &mut Parser,
    name: &'static str,
    items: Vec<(Type, Vec<NamedAttr>)>,
) -> Vec<Type> {
    let types = items.iter().map(|item| item.0).collect();
    if items.iter().any(|item| !item.1.is_empty()) {
        p.set_list(
            name,
            items
                .into_iter()
                .map(|item| Attr::Dictionary(item.1.into()))
                .collect(),
        );
    }
    types
}

/// `(%name: type {attrs}, ..)`, or types alone. The named ones become arguments of the next region.
pub(super) fn parse_parameters(p: &mut Parser, attrs_name: &'static str) -> Result<Vec<Type>> {
    let mut named = None;
    let items = p.delimited("()", |p| {
        if !*named.get_or_insert(p.at_operand()) {
            let item = (p.ty()?, optional_dictionary(p)?);
            return p.location().map(|_| item);
        }
        let argument = p.typed_argument()?;
        let attrs = optional_dictionary(p)?;
        p.locate(argument)
            .map(|argument| p.add_argument(argument))?;
        Ok((argument.ty, attrs))
    })?;
    Ok(set_dictionaries(p, attrs_name, items))
}

pub(super) fn dictionary_at(list: &[Attr], index: usize) -> &[NamedAttr] {
    if let Some(Attr::Dictionary(entries)) = list.get(index) {
        entries
    } else {
        &[]
    }
}

fn print_attributed_types(p: &mut Printer, types: &[Type], attrs: &[Attr]) {
    p.delimited("()", types.iter().enumerate(), |p, (index, ty)| {
        p.item(ty);
        if let entries @ [_, ..] = dictionary_at(attrs, index) {
            p.item(Dictionary(entries));
        }
    });
}

/// `@name(parameters) -> results`.
pub fn parse_signature(p: &mut Parser) -> Result<()> {
    p.symbol_name()
        .map(|name| p.set("sym_name", Attr::string(&name)))?;
    let inputs = parse_parameters(p, "arg_attrs")?;
    let results = if !p.eat("->") {
        Vec::new()
    } else if p.at("(") {
        p.delimited("()", |p| Ok((p.ty()?, optional_dictionary(p)?)))?
    } else {
        vec![(p.ty()?, Vec::new())]
    };
    let results = set_dictionaries(p, "res_attrs", results);
    p.set("function_type", Attr::Type(Type::function(inputs, results)));
    Ok(())
}

pub fn print_signature(p: &mut Printer) {
    let function = p.ir.function_type(p.op);
    let name = p.take("sym_name").and_then(Attr::as_str);
    let arg_attrs = p.take_list("arg_attrs");
    let res_attrs = p.take_list("res_attrs");
    p.take("function_type");
    p.item(SymbolName(name.unwrap_or_default()));
    if has_body(p) {
        let parameters = body_arguments(p)
            .iter()
            .take(function.inputs.len())
            .enumerate();
        p.delimited("()", parameters, |p, (index, &value)| {
            p.typed_argument(value, ":", dictionary_at(arg_attrs, index))
        });
    } else {
        print_attributed_types(p, &function.inputs, arg_attrs);
    }
    if !res_attrs.is_empty() {
        p.token("->");
        print_attributed_types(p, &function.results, res_attrs);
    } else if !function.results.is_empty() {
        p.item(format_args!("-> {}", ResultTypes(&function.results)));
    }
}

fn has_body(p: &Printer) -> bool {
    p.ir.entry(p.ir.region(p.op, 0)).is_some()
}

/// `attributes {..}` and the body, if there are any.
pub fn parse_body(p: &mut Parser) -> Result<()> {
    p.read_attr_dict(true)?;
    if p.at("{") {
        p.read_filled_region(0)
    } else {
        Ok(())
    }
}

pub fn print_body(p: &mut Printer) {
    p.attr_dict(true);
    if has_body(p) {
        p.region(0, Entry::Bare);
    }
}

fn parse_function(p: &mut Parser, _: Args) -> Result<()> {
    let old_spelling = p.since(p.op_loc()) == "func";
    if let Some(visibility) = ["private", "public", "nested"]
        .into_iter()
        .find(|keyword| p.eat(keyword))
    {
        p.set("sym_visibility", Attr::string(visibility));
    }
    parse_signature(p)?;
    p.read_attr_dict(true)?;
    if old_spelling && !p.at("{") && p.get("sym_visibility").is_none() {
        p.set("sym_visibility", Attr::string("private"));
    }
    parse_body(p)
}

fn print_function(p: &mut Printer, _: Args) {
    if let Some(visibility) = p.take("sym_visibility").and_then(Attr::as_str) {
        p.item(visibility);
    }
    print_signature(p);
    print_body(p);
}

fn parse_callee_type(p: &mut Parser, _: Args) -> Result<()> {
    let function = p
        .read_type("callee")?
        .as_function()
        .ok_or_else(|| p.op_error("needs a function type"))?;
    p.add_types("callee_operands", &function.inputs);
    p.add_types("results", &function.results);
    Ok(())
}
