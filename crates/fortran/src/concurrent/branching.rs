//! Where the body of a `do concurrent` has any branch, such as an `exit`, flang writes the whole
//! construct as branches. All that tells it from a `do` loop is that its variables are temporaries.

use gangplank_frontend::dialects::{acc, cf};
use gangplank_frontend::{Attr, Block, Builder, Ir, NewOp, Op, Position, Type, Value, Values};
use indexmap::IndexSet;

use super::{UNSURE, temporary};
use crate::fir::{self, build::splice};
use crate::repair::counted_loops::{self, Cycle};

/// Each operator of `reduce`, as the source and as FIR spell it.
const OPERATORS: [(&str, &str); 11] = [
    ("+", "add"),
    ("*", "multiply"),
    (".and.", "and"),
    (".or.", "or"),
    (".eqv.", "eqv"),
    (".neqv.", "neqv"),
    ("max", "max"),
    ("min", "min"),
    ("iand", "iand"),
    ("ior", "ior"),
    ("ieor", "ieor"),
];

pub(super) fn restore_loops(ir: &mut Ir, module: Op) {
    let is_branch = |op| ir.kind(op) == cf::COND_BR && !fir::is_in_compute_construct(ir, op);
    // They are in the order of the text, so each comes before the loops inside it.
    for branch in ir.collect(module, is_branch) {
        if !ir.is_erased(branch)
            && let Some(header) = ir.parent_block(branch)
            && let Some(cycle) = concurrent_cycle(ir, header)
        {
            let holder = extract(ir, &cycle);
            counted_loops::restore_levels(ir, holder);
            make_structured(ir, holder);
        }
    }
}

fn concurrent_cycle(ir: &Ir, header: Block) -> Option<Cycle> {
    let cycle = Cycle::at(ir, header)?;
    temporary(ir, fir::stored_to(ir, cycle.advance.variable)).map(|_| cycle)
}

/// Moves the blocks of a loop into an `acc.loop` of their own, as flang has them under OpenACC.
fn extract(ir: &mut Ir, cycle: &Cycle) -> Op {
    let Cycle { header, body, .. } = *cycle;
    let mut blocks = IndexSet::from([header, body]);
    let mut next = 1;
    while let Some(&block) = blocks.get_index(next) {
        blocks.extend(ir.successors(ir.terminator(block)));
        next += 1;
    }
    let loc = ir.loc(ir.terminator(header));
    let is_level = |&&block: &&Block| {
        ir.loc(ir.terminator(block)) == loc && concurrent_cycle(ir, block).is_some()
    };
    let levels = Attr::int(blocks.iter().filter(is_level).count() as i64, Type::I64);
    let is_inside = |op| {
        ir.self_and_ancestors(op)
            .any(|it| ir.parent_block(it).is_some_and(|it| blocks.contains(&it)))
    };
    // These are the stores of the trip count, the step and the variable.
    let starts_loop = |&store: &Op| {
        let (fir::STORE, &[_, address]) = (ir.kind(store), ir.operands(store)) else {
            return false;
        };
        let is_only_inside = ir
            .users(address)
            .all(|user| user == store || is_inside(user));
        is_only_inside && temporary(ir, address).is_some()
    };
    let starts: Vec<Op> = ir.ops(cycle.preheader).filter(starts_loop).collect();

    let jump = ir.terminator(cycle.preheader);
    let outside = ir.parent_region(header).expect("a block is in a region");
    let mut b = Builder::new(ir, Position::Before(jump), loc);
    let holder = NewOp::new(acc::LOOP).groups(&[]).regions(1);
    let holder = b.insert(holder.attr("collapse", Attr::Array([levels].into())));
    let entry = b.open_region(holder, 0, &[]).0;
    let inside = b.region(holder, 0);
    for store in starts {
        b.place(store, Position::End(entry));
    }
    b.at_end(entry)
        .insert(NewOp::new(cf::BR).successors(&[header]));
    for block in b.take_blocks(outside) {
        let is_moved = blocks.contains(&block);
        b.append_block(if is_moved { inside } else { outside }, block);
    }
    let end = b.add_block(inside, &[]);
    b.at_end(end).statement(acc::YIELD, &[]);
    ir.set_successors(ir.terminator(header), &[body, end]);
    ir.set_successors(jump, &[cycle.exit]);
    holder
}

/// Replaces the `acc.loop` with what flang writes for a body without branches.
fn make_structured(ir: &mut Ir, holder: Op) {
    let reductions = stated_reductions(ir, holder);
    let (operators, reduced): (Vec<Attr>, Vec<Value>) =
        reductions.iter().flatten().cloned().unzip();
    let b = &mut Builder::before(ir, holder);
    let region = b.region(holder, 0);
    let types = b.types(b.arguments(b.body(holder)));
    if types.is_empty() {
        splice(b, region, &[]);
        return b.erase(holder);
    }
    let bounds = ["lowerbound", "upperbound", "step"]
        .map(|field| Values::from(b.operand_group(holder, field)));
    let bounds: Values = bounds
        .into_iter()
        .flatten()
        .map(|bound| fir::convert(b, bound, Type::INDEX))
        .collect();
    let construct = b.insert(NewOp::new(fir::DO_CONCURRENT).regions(1));
    b.position = Position::End(b.open_region(construct, 0, &[]).0);

    let segments =
        [types.len(), types.len(), types.len(), 0, reduced.len()].map(|count| count as i64);
    let mut new = NewOp::new(fir::DO_CONCURRENT_LOOP)
        .operands(&bounds)
        .operands(&reduced)
        .regions(1);
    new = new.attr("operandSegmentSizes", Attr::i32_array(segments));
    match reductions {
        None => new = new.attr(UNSURE, Attr::Unit),
        Some(_) if operators.is_empty() => {}
        Some(_) => new = new.attr("reduce_attrs", Attr::Array(operators.into())),
    }
    let new = b.insert(new);
    let arguments = [vec![Type::INDEX; types.len()], b.types(&reduced)].concat();
    let (body, induction_variables) = b.open_region(new, 0, &arguments);
    b.position = Position::End(body);
    let variables: Values = induction_variables
        .into_iter()
        .zip(types)
        .map(|(variable, ty)| fir::convert(b, variable, ty))
        .collect();
    splice(b, region, &variables);
    b.erase(holder);
}

/// The items of its `reduce` clauses, which only the source has. `None` if that doesn't show them.
fn stated_reductions(ir: &Ir, holder: Op) -> Option<Vec<(Attr, Value)>> {
    let statement =
        fir::statement_at(ir, ir.loc(holder)).filter(|text| text.contains("concurrent("))?;
    let name_of = |variable| {
        Some(fir::declared_name(
            ir,
            ir.defined_by(variable, fir::DECLARE)?,
        ))
    };
    let variables = ir.captures(holder);
    let mut found = Vec::new();
    for clause in statement.split("reduce(").skip(1) {
        let (operator, names) = clause.split_once(':')?;
        let (_, operator) = OPERATORS.iter().find(|known| known.0 == operator)?;
        for name in fir::list_items(names) {
            let variable = variables
                .iter()
                .find(|&&variable| name_of(variable) == Some(name))?;
            let operator = Attr::Opaque(format!("#fir.reduce_attr<{operator}>").into());
            found.push((operator, *variable));
        }
    }
    Some(found)
}
