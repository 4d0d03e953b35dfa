//! Making FIR, for the code that stays on the host.

use gangplank_frontend::dialects::{acc, arith, func, omp, scf};
use gangplank_frontend::{
    Attr, Builder, Ir, Mapping, NewOp, Op, Position, Region, Type, Value, Values,
};

use gangplank_frontend::dialects::fir;
use gangplank_lowering::transforms::combiner::Combiner;

/// A `func.func` without a body yet.
pub fn function(name: &str, inputs: Vec<Type>, results: Vec<Type>) -> NewOp {
    NewOp::new(func::FUNC)
        .attr("sym_name", Attr::string(name))
        .attr("function_type", Attr::Type(Type::function(inputs, results)))
        .regions(1)
}

pub fn linkage(name: &str) -> Attr {
    Attr::Opaque(format!("#llvm.linkage<{name}>").into())
}

/// The address of a `fir.global`, as a `ty`.
pub fn address_of(b: &mut Builder, symbol: &str, ty: Type) -> Value {
    let address = NewOp::new(fir::ADDRESS_OF).attr("symbol", Attr::symbol(&[symbol]));
    b.value(address.result(ty))
}

/// `fir.convert`, which also turns an address into an integer and back.
pub fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    if b.ty(value) == to {
        return value;
    }
    b.op(fir::CONVERT, &[value], to)
}

/// How often a DO loop runs: `max((last + (step - first)) / step, 0)`. All that needs the count
/// gets it here, so that the dependence analysis sees one value for it.
pub fn trip_count(b: &mut Builder, [first, last, mut step]: [Value; 3]) -> Value {
    let head_start = b.sub(step, first);
    let zero = b.int_like(0, step);
    let mut reach = b.add(last, head_start);
    // Only a division by a positive constant can be moved to the host.
    if let Some(..0) = b.constant_int(step) {
        reach = b.sub(zero, reach);
        step = b.sub(zero, step);
    }
    let trips = b.binary(arith::DIVSI, reach, step);
    b.binary(arith::MAXSI, trips, zero)
}

pub fn int(b: &mut Builder, value: i64) -> Value {
    b.int(value, Type::I64)
}

/// An integer, a condition or an address as the runtime takes it.
pub fn word(b: &mut Builder, value: Value) -> Value {
    if b.ty(value) == Type::I1 {
        b.cast(arith::EXTUI, value, Type::I64)
    } else {
        convert(b, value, Type::I64)
    }
}

/// What an address points to.
pub fn pointee(address: Type) -> Type {
    fir::pointee(address).unwrap_or(address)
}

pub fn load(b: &mut Builder, address: Value) -> Value {
    let ty = pointee(b.ty(address));
    b.op(fir::LOAD, &[address], ty)
}

/// Converts the value if it must.
pub fn store(b: &mut Builder, value: Value, address: Value) {
    let ty = pointee(b.ty(address));
    let value = adapt(b, value, ty);
    b.statement(fir::STORE, &[value, address]);
}

/// `value` as a `ty`, which may also be what it points to.
pub fn adapt(b: &mut Builder, value: Value, ty: Type) -> Value {
    let given = b.ty(value);
    if given != ty && fir::pointee(given) == Some(ty) {
        load(b, value)
    } else {
        convert(b, value, ty)
    }
}

/// A variable at the start of the function, so that a loop doesn't grow the stack. In a team or a
/// task, each thread has its own.
pub fn alloca(b: &mut Builder, ty: Type) -> Value {
    let here = match b.position {
        Position::Before(op) => b.parent_op(op),
        Position::End(block) => b.block_owner(block),
    };
    let has_frame = |&op: &Op| match b.kind(op) {
        func::FUNC | omp::PARALLEL | omp::TEAMS | omp::TASK => true,
        omp::LOOP_NEST => b.ancestors(op).any(|outer| b.kind(outer) == omp::TASKLOOP),
        _ => false,
    };
    let owner = here.and_then(|op| b.self_and_ancestors(op).find(has_frame));
    let start = owner.map_or(b.position, |owner| b.start(b.body(owner)));
    let alloca = NewOp::new(fir::ALLOCA)
        .attr("in_type", Attr::Type(ty))
        .result(fir::reference_to(ty));
    b.at(start).value(alloca.groups(&[]))
}

pub fn is_present(b: &mut Builder, value: Value) -> Value {
    b.op(fir::IS_PRESENT, &[value], Type::I1)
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
    let new = NewOp::new(fir::IF).operands(&[condition]).regions(2);
    let op = b.insert(new.results(&types));
    let [first, second] = [0, 1].map(|region| b.open_region(op, region, &[]).0);
    let given = then(&mut b.at_end(first));
    b.at_end(first).statement(fir::RESULT, &given);
    b.at_end(second).statement(fir::RESULT, &otherwise);
    std::array::from_fn(|number| b.result_at(op, number))
}

/// Opens a `fir.do_loop`, which includes its upper bound, and moves the builder into it. Gives the
/// index as a `ty`.
pub fn enter_loop(b: &mut Builder, control: [Value; 3], ty: Type) -> Value {
    let [first, last, step] = control.map(|value| convert(b, value, Type::INDEX));
    let control: [(_, &[_]); 3] = [
        ("lowerBound", &[first]),
        ("upperBound", &[last]),
        ("step", &[step]),
    ];
    let op = b.insert(NewOp::new(fir::DO_LOOP).groups(&control).regions(1));
    let (body, index) = b.open_region(op, 0, &[Type::INDEX]);
    b.position = Position::Before(b.at_end(body).insert(NewOp::new(fir::RESULT)));
    convert(b, index[0], ty)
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
    let ends = b
        .blocks(region)
        .iter()
        .filter_map(|&block| b.last_op(block));
    let (exits, jumps): (Vec<Op>, Vec<Op>) = ends.partition(|&op| leaves_region(b, op));
    if exits.len() == 1 && jumps.is_empty() {
        let position = b.position;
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
    for exit in exits {
        b.set_kind(exit, scf::YIELD);
    }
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

/// What a reduction starts from.
pub fn identity(b: &mut Builder, combiner: Combiner, ty: Type) -> Value {
    match combiner {
        // The identity of these is a NaN, which flang's `max` and `min` might keep.
        Combiner::MaxNumF => Combiner::MaximumF.identity(b, ty),
        Combiner::MinNumF => Combiner::MinimumF.identity(b, ty),
        Combiner::AddF => b.float(0.0, ty),
        other => other.identity(b, ty),
    }
}
