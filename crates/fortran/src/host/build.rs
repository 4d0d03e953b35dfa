//! The FIR that the host's side is made of.

use gangplank_frontend::dialects::{acc, arith, func, omp, scf};
use gangplank_frontend::{
    Attr, Builder, Ir, Mapping, NewOp, Op, Position, Region, Type, Value, Values,
};

use crate::fir;

pub fn int(b: &mut Builder, value: i64) -> Value {
    b.int(value, Type::I64)
}

/// An integer, a condition or an address as the runtime takes it.
pub fn word(b: &mut Builder, value: Value) -> Value {
    if b.ty(value) == Type::I1 {
        b.cast(arith::EXTUI, value, Type::I64)
    } else {
        fir::convert(b, value, Type::I64)
    }
}

/// What an address points to.
pub fn pointee(address: Type) -> Type {
    fir::pointee(address).unwrap_or(address)
}

pub fn load(b: &mut Builder, address: Value) -> Value {
    let ty = pointee(b.ty(address));
    b.value(NewOp::new(fir::LOAD).operands(&[address]).result(ty))
}

/// Converts the value if it must.
pub fn store(b: &mut Builder, value: Value, address: Value) {
    let ty = pointee(b.ty(address));
    let value = adapt(b, value, ty);
    b.insert(NewOp::new(fir::STORE).operands(&[value, address]));
}

/// `value` as a `ty`, which may also be what it points to.
pub fn adapt(b: &mut Builder, value: Value, ty: Type) -> Value {
    let given = b.ty(value);
    if given != ty && fir::pointee(given) == Some(ty) {
        load(b, value)
    } else {
        fir::convert(b, value, ty)
    }
}

/// A variable at the start of the function, so that a loop doesn't grow the stack.
pub fn alloca(b: &mut Builder, ty: Type) -> Value {
    let here = match b.position {
        Position::Before(op) => Some(op),
        Position::End(block) => b.block_owner(block),
    };
    let function = here.and_then(|op| {
        b.self_and_ancestors(op)
            .find(|&outer| b.kind(outer) == func::FUNC)
    });
    let start = function.map_or(b.position, |function| b.start(b.body(function)));
    let alloca = NewOp::new(fir::ALLOCA)
        .attr("in_type", Attr::Type(ty))
        .result(fir::reference_to(ty));
    b.at(start).value(alloca.groups(&[]))
}

pub fn is_present(b: &mut Builder, value: Value) -> Value {
    b.value(
        NewOp::new(fir::IS_PRESENT)
            .operands(&[value])
            .result(Type::I1),
    )
}

/// A `fir.if` without results, and the end of each branch.
pub fn branches(b: &mut Builder, condition: Value) -> [Position; 2] {
    let op = b.insert(NewOp::new(fir::IF).operands(&[condition]).regions(2));
    [0, 1].map(|region| {
        let (block, _) = b.open_region(op, region, &[]);
        Position::Before(b.at_end(block).insert(NewOp::new(fir::RESULT)))
    })
}

/// A `fir.if` that gives what `then` does, or else `otherwise`.
pub fn choose<const N: usize>(
    b: &mut Builder,
    condition: Value,
    then: impl FnOnce(&mut Builder) -> [Value; N],
    otherwise: [Value; N],
) -> [Value; N] {
    let types = b.types(&otherwise);
    let op = b.insert(
        NewOp::new(fir::IF)
            .operands(&[condition])
            .results(&types)
            .regions(2),
    );
    let [first, second] = [0, 1].map(|region| b.open_region(op, region, &[]).0);
    let given = then(&mut b.at_end(first));
    b.at_end(first)
        .insert(NewOp::new(fir::RESULT).operands(&given));
    b.at_end(second)
        .insert(NewOp::new(fir::RESULT).operands(&otherwise));
    std::array::from_fn(|number| b.result_at(op, number))
}

/// Opens a `fir.do_loop`, which includes its upper bound, and moves the builder into it. Gives the
/// index as a `ty`.
pub fn enter_loop(b: &mut Builder, control: [Value; 3], ty: Type) -> Value {
    let [first, last, step] = control.map(|value| fir::convert(b, value, Type::INDEX));
    let control: [(_, &[_]); 3] = [
        ("lowerBound", &[first]),
        ("upperBound", &[last]),
        ("step", &[step]),
    ];
    let op = b.insert(NewOp::new(fir::DO_LOOP).groups(&control).regions(1));
    let (body, index) = b.open_region(op, 0, &[Type::INDEX]);
    b.position = Position::Before(b.at_end(body).insert(NewOp::new(fir::RESULT)));
    fir::convert(b, index[0], ty)
}

fn leaves_region(ir: &Ir, op: Op) -> bool {
    matches!(
        ir.kind(op),
        acc::YIELD | acc::TERMINATOR | omp::YIELD | omp::TERMINATOR
    )
}

/// Moves the code of an `acc` or `omp` region here, and gives what it yields. `arguments` stand for
/// its first ones, and the rest must be unused.
pub fn splice(b: &mut Builder, region: Region, arguments: &[Value]) -> Values {
    let Some(entry) = b.entry(region) else {
        return Values::new();
    };
    let arguments = &arguments[..arguments.len().min(b.arguments(entry).len())];
    let ends: Vec<Op> = b
        .blocks(region)
        .iter()
        .filter_map(|&block| b.last_op(block))
        .collect();
    let (exits, position) = (
        ends.iter()
            .copied()
            .filter(|&op| leaves_region(b, op))
            .collect::<Vec<_>>(),
        b.position,
    );
    if ends.len() == 1 && exits.len() == 1 {
        return b.inline_block(entry, arguments, position);
    }
    for index in (0..b.arguments(entry).len()).rev() {
        if let Some(&value) = arguments.get(index) {
            let argument = b.arguments(entry)[index];
            b.replace_uses(argument, value);
        }
        b.remove_argument(entry, index);
    }
    let types = exits
        .first()
        .map_or(Vec::new(), |&exit| b.types(b.operands(exit)));
    let wrapper = b.insert(NewOp::new(scf::EXECUTE_REGION).results(&types).regions(1));
    let inside = b.region(wrapper, 0);
    b.move_blocks(region, inside);
    exits
        .into_iter()
        .for_each(|exit| b.set_kind(exit, scf::YIELD));
    b.results(wrapper).collect()
}

/// [`splice`] for a copy of a recipe's region, which may be empty. Gives the first value that it
/// yields.
pub fn apply(b: &mut Builder, recipe: Op, region: usize, arguments: &[Value]) -> Option<Value> {
    let holder = b.insert(NewOp::new(scf::EXECUTE_REGION).regions(1));
    let original = b.region(recipe, region);
    let copy = b.region(holder, 0);
    b.clone_region(original, copy, &mut Mapping::default());
    let yielded = splice(b, copy, arguments);
    b.erase(holder);
    yielded.first().copied()
}
