//! WGSL wants proof that all the threads of a block reach a barrier together.
//!
//! It trusts constants, the id of the block, and what `workgroupUniformLoad` gives. It trusts no
//! other load, except of a local variable. `legalize-for-hlsl` has done most of the work, since FXC
//! is as wary: one thread puts each doubtful condition in workgroup memory, and all read it back
//! between two barriers. What is left is to say that in WGSL's terms.

use gangplank_abi::Target;
use naga::proc::Layouter;
use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, LocalVariable,
    Module, Range, Span, Statement, TypeInner,
};
use rustc_hash::FxHashSet;

use super::{blocks, blocks_mut};

/// The words through which `legalize-for-hlsl` passes conditions.
const MAILBOX_WORDS: usize = 3;

pub fn prove(module: &mut Module, target: &Target) -> Result<(), String> {
    let Some(kernel) = pass_builtins(module) else {
        return Ok(());
    };
    let function = &mut module.functions[kernel];
    let mut marker = Marker {
        expressions: &mut function.expressions,
        globals: &module.global_variables,
        types: &module.types,
    };
    marker.mark(&mut function.body);

    // Only where there was no room for those words may a condition be left in doubt.
    let limit = target.env.limits.max_compute_shared_memory_size;
    let is_full = workgroup_bytes(module) + 4 * MAILBOX_WORDS as u32 > limit;
    if is_full && Doubts::of(&module.functions[kernel]).steer_a_barrier() {
        return Err(format!(
            "a barrier is in a loop or a branch that WGSL can't see to be uniform, and proving that \
             takes 12 bytes of workgroup memory, of which the kernel uses all\n\
             help: use less, or name a --target with more than {limit} bytes, such as `desktop`"
        ));
    }
    Ok(())
}

/// naga's entry point stores its builtins in private variables and calls the kernel. This hands them
/// over as arguments too, and gives the kernel.
fn pass_builtins(module: &mut Module) -> Option<Handle<Function>> {
    let entry = &mut module.entry_points.first_mut()?.function;
    let mut builtins = Vec::new();
    for statement in entry.body.iter_mut() {
        match statement {
            &mut Statement::Store { pointer, value } => {
                if let Expression::GlobalVariable(variable) = entry.expressions[pointer] {
                    builtins.push((variable, value));
                }
            }
            Statement::Call {
                function,
                arguments,
                ..
            } => {
                for (variable, value) in builtins {
                    arguments.push(value);
                    let global = &module.global_variables[variable];
                    take_as_argument(&mut module.functions[*function], variable, global);
                }
                return Some(*function);
            }
            _ => {}
        }
    }
    None
}

/// Has `function` use a local copy of a new argument in place of `variable`.
fn take_as_argument(
    function: &mut Function,
    variable: Handle<GlobalVariable>,
    global: &GlobalVariable,
) {
    let number = function.arguments.len() as u32;
    function.arguments.push(naga::FunctionArgument {
        name: global.name.clone(),
        ty: global.ty,
        binding: None,
    });
    let local = LocalVariable {
        name: global.name.clone(),
        ty: global.ty,
        init: None,
    };
    let local = Expression::LocalVariable(function.local_variables.append(local, Span::UNDEFINED));
    for (_, expression) in function.expressions.iter_mut() {
        if *expression == Expression::GlobalVariable(variable) {
            *expression = local.clone();
        }
    }
    let [pointer, value] = [local, Expression::FunctionArgument(number)]
        .map(|expression| function.expressions.append(expression, Span::UNDEFINED));
    function
        .body
        .splice(0..0, vec![Statement::Store { pointer, value }].into());
}

/// Turns the few loads of fixed places that stand alone between two barriers into
/// `workgroupUniformLoad`s. That changes no meaning, wherever such loads come from.
struct Marker<'a> {
    expressions: &'a mut Arena<Expression>,
    globals: &'a Arena<GlobalVariable>,
    types: &'a naga::UniqueArena<naga::Type>,
}

impl Marker<'_> {
    fn mark(&mut self, block: &mut Block) {
        for inner in block.iter_mut().flat_map(blocks_mut) {
            self.mark(inner);
        }
        let is_barrier = |&at: &usize| matches!(block[at], Statement::ControlBarrier(_));
        let barriers: Vec<usize> = (0..block.len()).filter(is_barrier).collect();
        // From the end, so that the places of the earlier barriers stay as they are.
        for pair in barriers.windows(2).rev() {
            let between = pair[0] + 1..pair[1];
            if self.only_loads(&block[between.clone()]) {
                let marked = block[between.clone()].iter().flat_map(|it| self.split(it));
                let marked: Vec<Statement> = marked.collect();
                block.splice(between, marked.into());
            }
        }
    }

    fn only_loads(&self, statements: &[Statement]) -> bool {
        let mut loads = 0;
        for statement in statements {
            match statement {
                Statement::Emit(range) => {
                    loads += range.clone().filter_map(|it| self.fixed_load(it)).count()
                }
                &Statement::Store { pointer, .. }
                    if matches!(self.expressions[pointer], Expression::LocalVariable(_)) => {}
                _ => return false,
            }
        }
        loads <= MAILBOX_WORDS
    }

    /// The pointer and the type, if `load` reads a scalar of workgroup memory at a constant index.
    fn fixed_load(
        &self,
        load: Handle<Expression>,
    ) -> Option<(Handle<Expression>, Handle<naga::Type>)> {
        let Expression::Load { pointer } = self.expressions[load] else {
            return None;
        };
        let array = match self.expressions[pointer] {
            Expression::AccessIndex { base, .. } => base,
            Expression::Access { base, index } => match self.expressions[index] {
                Expression::Literal(_) | Expression::Constant(_) => base,
                _ => return None,
            },
            _ => return None,
        };
        let Expression::GlobalVariable(variable) = self.expressions[array] else {
            return None;
        };
        let variable = &self.globals[variable];
        let TypeInner::Array { base: element, .. } = self.types[variable.ty].inner else {
            return None;
        };
        let is_scalar = matches!(self.types[element].inner, TypeInner::Scalar(_));
        (is_scalar && variable.space == AddressSpace::WorkGroup).then_some((pointer, element))
    }

    /// In naga a uniform load is a statement, where a plain one is evaluated among other expressions.
    fn split(&mut self, statement: &Statement) -> Vec<Statement> {
        let Statement::Emit(range) = statement else {
            return vec![statement.clone()];
        };
        let one = |result| match self.fixed_load(result) {
            Some((pointer, ty)) => {
                self.expressions[result] = Expression::WorkGroupUniformLoadResult { ty };
                Statement::WorkGroupUniformLoad { pointer, result }
            }
            None => Statement::Emit(Range::new_from_bounds(result, result)),
        };
        range.clone().map(one).collect()
    }
}

fn workgroup_bytes(module: &Module) -> u32 {
    let mut layouter = Layouter::default();
    if layouter.update(module.to_ctx()).is_err() {
        // The validator will say what is wrong.
        return 0;
    }
    let variables = module.global_variables.iter().map(|(_, variable)| variable);
    let shared = variables.filter(|variable| variable.space == AddressSpace::WorkGroup);
    shared.map(|variable| layouter[variable.ty].size).sum()
}

/// The values that come from memory other than local variables, and the locals that may hold one.
struct Doubts<'a> {
    function: &'a Function,
    values: FxHashSet<Handle<Expression>>,
    locals: FxHashSet<Handle<LocalVariable>>,
}

impl<'a> Doubts<'a> {
    fn of(function: &'a Function) -> Self {
        let mut doubts = Self {
            function,
            values: FxHashSet::default(),
            locals: FxHashSet::default(),
        };
        loop {
            for (handle, expression) in function.expressions.iter() {
                if doubts.is_doubted(expression) {
                    doubts.values.insert(handle);
                }
            }
            let known = doubts.locals.len();
            doubts.follow_stores(&function.body);
            if doubts.locals.len() == known {
                return doubts;
            }
        }
    }

    fn is_doubted(&self, expression: &Expression) -> bool {
        let any =
            |operands: &[Handle<Expression>]| operands.iter().any(|it| self.values.contains(it));
        match *expression {
            Expression::LocalVariable(local) => self.locals.contains(&local),
            Expression::Literal(_)
            | Expression::Constant(_)
            | Expression::ZeroValue(_)
            | Expression::FunctionArgument(_)
            | Expression::WorkGroupUniformLoadResult { .. } => false,
            Expression::Load { pointer: operand }
            | Expression::AccessIndex { base: operand, .. }
            | Expression::Unary { expr: operand, .. }
            | Expression::As { expr: operand, .. }
            | Expression::Bitcast { expr: operand, .. } => any(&[operand]),
            Expression::Access {
                base: left,
                index: right,
            }
            | Expression::Binary { left, right, .. } => any(&[left, right]),
            Expression::Select {
                condition,
                accept,
                reject,
            } => any(&[condition, accept, reject]),
            Expression::Math {
                arg, arg1, arg2, ..
            } => any(&[arg, arg1.unwrap_or(arg), arg2.unwrap_or(arg)]),
            _ => true,
        }
    }

    fn follow_stores(&mut self, block: &Block) {
        for statement in block {
            if let &Statement::Store { pointer, value } = statement
                && let Expression::LocalVariable(local) = self.function.expressions[pointer]
                && self.values.contains(&value)
            {
                self.locals.insert(local);
            }
            for inner in blocks(statement) {
                self.follow_stores(inner);
            }
        }
    }

    /// Whether one decides a branch that holds a barrier, or the end of a loop that does.
    fn steer_a_barrier(&self) -> bool {
        let is_barrier = |it: &Statement| matches!(it, Statement::ControlBarrier(_));
        let has_barrier = |it: &Statement| blocks(it).into_iter().any(|it| holds(it, &is_barrier));
        let is_doubted_branch = |statement: &Statement| matches!(statement, Statement::If { condition, .. } if self.values.contains(condition));
        let leaves = |statement: &Statement| {
            let mut inside = blocks(statement).into_iter().flatten();
            is_doubted_branch(statement) && inside.any(|it| matches!(it, Statement::Break))
        };
        holds(&self.function.body, &|statement| match statement {
            Statement::Loop { body, .. } => has_barrier(statement) && body.iter().any(leaves),
            _ => is_doubted_branch(statement) && has_barrier(statement),
        })
    }
}

/// Whether any statement of `block`, at any depth, is `wanted`.
fn holds(block: &Block, wanted: &impl Fn(&Statement) -> bool) -> bool {
    let is_in = |it: &Statement| blocks(it).into_iter().any(|inner| holds(inner, wanted));
    block.iter().any(|it| wanted(it) || is_in(it))
}
