//! Checks an op against its row.

use crate::print::List;
use crate::signature::{
    Arity, Constraint, Derivation, Field, OPERAND_SEGMENTS, RESULT_SEGMENTS, Signature,
};
use crate::{Attr, Diagnostic, Ir, Op, Result, Traits, Type};

pub(super) fn check(ir: &Ir, op: Op) -> Result<()> {
    let signature = ir.kind(op).signature();
    check_counts(
        ir,
        op,
        "operand",
        &signature.operands,
        ir.operands(op).len(),
        signature.segmented.then_some(OPERAND_SEGMENTS),
    )?;
    check_counts(
        ir,
        op,
        "result",
        &signature.results,
        ir.results(op).len(),
        signature.segmented_results.then_some(RESULT_SEGMENTS),
    )?;
    check_attrs(ir, op, signature)?;
    check_types(ir, op, signature)?;
    check_regions(ir, op, signature)?;
    check_successors(ir, op, signature)?;
    check_parent(ir, op)
}

fn check_counts(
    ir: &Ir,
    op: Op,
    what: &str,
    fields: &[Field],
    count: usize,
    segments: Option<&str>,
) -> Result<()> {
    if let Some(name) = segments {
        return check_segments(ir, op, what, fields, count, name);
    }
    let having = |arity| fields.iter().filter(|field| field.arity == arity).count();
    let fixed = having(Arity::One);
    let (fits, others) = match having(Arity::Variadic) {
        0 if fixed == fields.len() => (count == fixed, ""),
        0 => ((fixed..=fields.len()).contains(&count), " or one more"),
        1 => (count >= fixed, " or more"),
        lists => (
            count >= fixed && (count - fixed).is_multiple_of(lists),
            " and then lists of one length",
        ),
    };
    if fits {
        Ok(())
    } else {
        Err(ir.op_error(
            op,
            format_args!("expected {fixed} {what}(s){others}, but found {count}"),
        ))
    }
}

fn check_segments(
    ir: &Ir,
    op: Op,
    what: &str,
    fields: &[Field],
    count: usize,
    name: &str,
) -> Result<()> {
    let sizes = match ir.attr(op, name) {
        Some(Attr::DenseArray(ty, sizes)) if *ty == Type::I32 && sizes.len() == fields.len() => {
            sizes
        }
        _ => {
            return Err(ir.op_error(
                op,
                format_args!(
                    "requires '{name}' to be an array<i32> of {} sizes",
                    fields.len()
                ),
            ));
        }
    };
    let fits = |field: &Field, size: i64| match field.arity {
        Arity::One => size == 1,
        Arity::Optional => size == 0 || size == 1,
        Arity::Variadic => size >= 0,
    };
    match fields
        .iter()
        .zip(sizes.iter())
        .find(|&(field, &size)| !fits(field, size))
    {
        Some((field, size)) => Err(ir.op_error(
            op,
            format_args!("cannot have {size} {what}s for '{}'", field.name),
        )),
        None if sizes.iter().sum::<i64>() == count as i64 => Ok(()),
        None => Err(ir.op_error(
            op,
            format_args!("has {count} {what}(s), which is not the sum of '{name}'"),
        )),
    }
}

fn check_attrs(ir: &Ir, op: Op, signature: &Signature) -> Result<()> {
    for field in &signature.attrs {
        let name = field.name;
        let kind = field.kind_name;
        match ir.attr(op, name) {
            None if field.required => {
                return Err(ir.op_error(op, format_args!("requires attribute '{name}'")));
            }
            Some(value) if !field.kind.admits(value) => {
                return Err(ir.op_error(
                    op,
                    format_args!("attribute '{name}' must be of the kind {kind}, but is {value}"),
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_types(ir: &Ir, op: Op, signature: &Signature) -> Result<()> {
    // A fault in what a type is derived from comes first, so that the right value is blamed.
    let mut derived_fault = None;
    for (slot, field) in signature
        .fields()
        .enumerate()
        .filter(|(_, field)| !matches!(field.constraint, Constraint::Any))
    {
        for (index, ty) in ir
            .slot_values(op, slot)
            .map(|value| ir.ty(value))
            .enumerate()
        {
            let wanted = match field.constraint {
                Constraint::Derived(derivation, from) => ir
                    .slot_values(op, from)
                    .next()
                    .map(|it| derivation.apply(ir.ty(it))),
                Constraint::Each(from) => Some(
                    ir.slot_values(op, from)
                        .nth(index)
                        .map_or(Type::NONE, |it| ir.ty(it)),
                ),
                Constraint::TypeOfAttr(name) => ir.attr(op, name).and_then(Attr::ty),
                ref constraint if constraint.admits(ty) => None,
                ref constraint => {
                    return Err(ir.op_error(
                        op,
                        format_args!(
                            "{} must be {constraint}, but got '{ty}'",
                            describe(signature, slot)
                        ),
                    ));
                }
            };
            if let Some(wanted) = wanted.filter(|&wanted| wanted != ty) {
                derived_fault.get_or_insert_with(|| mismatch(ir, op, slot, wanted, ty));
            }
        }
    }
    derived_fault.map_or(Ok(()), Err)
}

fn describe(signature: &Signature, slot: usize) -> String {
    format!(
        "{} '{}'",
        if slot < signature.operands.len() {
            "operand"
        } else {
            "result"
        },
        signature.field(slot).name
    )
}

#[cold]
fn mismatch(ir: &Ir, op: Op, slot: usize, wanted: Type, found: Type) -> Diagnostic {
    let signature = ir.kind(op).signature();
    let reason = match signature.field(slot).constraint {
        Constraint::Derived(Derivation::Same, from) | Constraint::Each(from) => {
            format!("like {}", describe(signature, from))
        }
        Constraint::Derived(_, from) => format!("to go with {}", describe(signature, from)),
        _ => "like its value".into(),
    };
    ir.op_error(
        op,
        format_args!(
            "{} must be '{wanted}' {reason}, but got '{found}'",
            describe(signature, slot)
        ),
    )
}

fn check_count(
    ir: &Ir,
    op: Op,
    what: &str,
    count: usize,
    fields: usize,
    last_is_variadic: bool,
) -> Result<()> {
    let (fixed, bound) = if last_is_variadic {
        (fields - 1, "at least ")
    } else {
        (fields, "")
    };
    if count == fixed || count > fixed && last_is_variadic {
        return Ok(());
    }
    Err(ir.op_error(
        op,
        format_args!("requires {bound}{fixed} {what}(s), but found {count}"),
    ))
}

fn check_regions(ir: &Ir, op: Op, signature: &Signature) -> Result<()> {
    let fields = &signature.regions;
    check_count(
        ir,
        op,
        "region",
        ir.regions(op).len(),
        fields.len(),
        fields.last().is_some_and(|last| last.variadic),
    )?;
    for (index, region) in ir.regions(op).enumerate() {
        let field = &fields[index.min(fields.len() - 1)];
        let problem = match ir.blocks(region) {
            [] if !field.may_be_empty => "must not be empty",
            [_, _, ..] if field.single_block => "must have only one block",
            &[entry, ..]
                if ir.has(op, Traits::NO_REGION_ARGUMENTS) && !ir.arguments(entry).is_empty() =>
            {
                "takes no arguments"
            }
            _ => continue,
        };
        return Err(ir.op_error(op, format_args!("region '{}' {problem}", field.name)));
    }
    Ok(())
}

fn check_successors(ir: &Ir, op: Op, signature: &Signature) -> Result<()> {
    let fields = &signature.successors;
    let successors = ir.successors(op);
    check_count(
        ir,
        op,
        "successor",
        successors.len(),
        fields.len(),
        fields.last().is_some_and(|last| last.1 == Arity::Variadic),
    )?;
    for &successor in successors {
        let region = ir.parent_region(successor);
        if region.is_none()
            || region
                != ir
                    .parent_block(op)
                    .and_then(|block| ir.parent_region(block))
        {
            return Err(ir.op_error(op, "branches to a block of another region"));
        }
        if region.and_then(|region| ir.entry(region)) == Some(successor) {
            return Err(ir.op_error(
                op,
                "branches to the entry block of its region, which may not have predecessors",
            ));
        }
    }
    Ok(())
}

fn check_parent(ir: &Ir, op: Op) -> Result<()> {
    let parents = ir.kind(op).def().parents;
    if parents.is_empty()
        || ir
            .parent_op(op)
            .is_some_and(|parent| parents.contains(&ir.kind(parent)))
    {
        return Ok(());
    }
    let names = parents.iter().map(|kind| kind.name());
    let choice = if parents.len() > 1 {
        "to be one of "
    } else {
        ""
    };
    Err(ir.op_error(
        op,
        format_args!("expects parent op {choice}'{}'", List(names)),
    ))
}
