//! `convert-acc-to-compute-regions`: reads OpenACC's compute constructs, loops and atomics.
//!
//! ```mlir
//! acc.parallel {
//!   acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
//!     memref.store %v, %x[%i] : memref<?xf32>
//!   } attributes {independent = [#acc.device_type<none>]}
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! %clause = gangplank.data_clause <to|from> %x ...     // No clause names %x, so it is copied.
//! gangplank.data_enter %clause ...
//! %on_device = gangplank.device_view %clause ...
//! acc.compute_region ins(..., %array = %on_device) ... {
//!   scf.parallel (%i) = ... {
//!     memref.store ..., %array[%i] : memref<?xf32>
//!   } {acc.par_dims = #acc<par_dims[block_x, thread_x]>}
//! } {origin = "acc.parallel"}
//! gangplank.data_exit ...
//! ```
//!
//! Gangs become blocks, workers the `y` dimension of threads, and vector lanes their `x` dimension.
//! This file only reads the dialect. The steps that follow are [shared with OpenMP](super).

mod device_type;

use gangplank_frontend::dialects::{Dialect, acc, arith, func, scf};
use gangplank_frontend::enums::{FromAttr, GangArgType, IntPredicate, ParDim};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, Ir, Op, Position, Result, Traits, Type, Value, Values};

use self::device_type::{Rank, chosen, chosen_operands};
use super::convert::{ANALYZE, Language, SIMPLIFY, answer, calls, library_call};
use super::loops::Control;
use super::nest::{Chunks, DirectiveNest, Item, Loop, Mode, Reduction, Team, around, within};
use super::recipe::{Recipe, part};
use super::{atomics, convert, operands};
use crate::analysis::dims::Dims;
use crate::analysis::variables::is_pure;
use crate::transforms::inline::inline_calls_except;
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass {
    options: &[ANALYZE, SIMPLIFY],
    ..Pass::new(
        "convert-acc-to-compute-regions",
        "Translates OpenACC's compute constructs into compute regions",
        Anchor::Module,
        |ir, module, context| convert::run(ir, module, context, &OPENACC),
    )
};

static OPENACC: Language = Language {
    dialect: Dialect::Acc,
    is_compute,
    may_be_auto: |ir, op| {
        let in_kernels = || ir.ancestors(op).any(|it| ir.kind(it) == acc::KERNELS);
        ir.kind(op) == acc::LOOP && mode(ir, op, in_kernels()) == Mode::Auto
    },
    take_condition,
    prepare_calls: bind_routines,
    read,
    recipes: &[
        acc::PRIVATE_RECIPE,
        acc::FIRSTPRIVATE_RECIPE,
        acc::REDUCTION_RECIPE,
    ],
};

const GANG_DIMS: [ParDim; 3] = [ParDim::BlockX, ParDim::BlockY, ParDim::BlockZ];
/// `acc_device_none` and `acc_device_host`, in the numbering that the compilers agree on.
const NO_DEVICE: i64 = 0;
const HOST_DEVICE: i64 = 2;

fn is_compute(ir: &Ir, op: Op) -> bool {
    let kind = ir.kind(op);
    matches!(
        kind,
        acc::PARALLEL | acc::KERNELS | acc::SERIAL | acc::LOOP | acc::CACHE
    ) || kind.dialect() == Dialect::Acc && atomics::is_atomic(kind)
        || calls(ir, op, "acc_on_device")
}

fn take_condition(b: &mut Builder, construct: Op) -> Option<Value> {
    let offloads = operands::take(b, construct, "ifCond");
    let stays = operands::take(b, construct, "selfCond");
    if b.remove_attr(construct, "selfAttr").is_some() {
        return Some(b.bool(false));
    }
    let leaves = stays.map(|stays| b.not(stays));
    let conditions = offloads.into_iter().chain(leaves);
    conditions.reduce(|one, other| b.and(one, other))
}

/// Has device code call the function that a routine's `bind` clause names instead of the routine.
fn bind_routines(ir: &mut Ir, construct: Op, symbols: &mut SymbolTable) -> Result<()> {
    if !ir.any_inside(construct, |op| ir.kind(op) == func::CALL) {
        return Ok(());
    }
    let bindings = bindings(ir, construct, symbols);
    // Calls to the routines must survive the inlining of their callers, which may be bound
    // functions in turn.
    let functions: Vec<Op> = bindings.iter().map(|binding| binding.function).collect();
    for _ in 0..bindings.len() {
        inline_calls_except(ir, construct, symbols, &functions)?;
        for call in ir.collect(construct, |op| ir.kind(op) == func::CALL) {
            let callee = symbols.resolve(ir, call, "callee");
            let Some(binding) = bindings.iter().find(|it| Some(it.function) == callee) else {
                continue;
            };
            let Some(name) = binding.name.clone() else {
                let message =
                    "binds a name that is no function of the routine's type in this module";
                return Err(ir.op_error(binding.routine, message));
            };
            ir.set_attr(call, "callee", name);
        }
    }
    Ok(())
}

/// An `acc.routine` that has the device call another function in place of `function`.
struct Binding {
    routine: Op,
    function: Op,
    /// The other function's name, unless there is none of that name and the right type.
    name: Option<Attr>,
}

fn bindings(ir: &Ir, construct: Op, symbols: &mut SymbolTable) -> Vec<Binding> {
    let module = ir
        .ancestors(construct)
        .find(|&op| ir.has(op, Traits::SYMBOL_TABLE));
    let declarations = module.into_iter().flat_map(|module| ir.children(module));
    let binding = |routine| {
        let name = bound_name(ir, routine)?;
        let function = symbols.resolve(ir, routine, "func_name")?;
        let is_alike = |&other: &Op| {
            ir.kind(other) == func::FUNC
                && ir.attr(other, "function_type") == ir.attr(function, "function_type")
        };
        let bound = symbols.resolve_reference(ir, routine, &name);
        (bound != Some(function)).then(|| Binding {
            routine,
            function,
            name: bound.filter(is_alike).map(|_| name),
        })
    };
    let routines = declarations.filter(|&op| ir.kind(op) == acc::ROUTINE);
    routines.filter_map(binding).collect()
}

fn bound_name(ir: &Ir, routine: Op) -> Option<Attr> {
    let given = ["bindIdName", "bindStrName"].map(|names| {
        let (rank, at) = chosen(ir, routine, &format!("{names}DeviceType"))?;
        Some((rank, ir.attr(routine, names)?.as_array()?.get(at)?))
    });
    let (_, name) = given.into_iter().flatten().max_by_key(|given| given.0)?;
    match name.as_str() {
        Some(text) => Some(Attr::symbol(&[text])),
        None => Some(name.clone()),
    }
}

fn read(ir: &mut Ir, op: Op, nest: &mut DirectiveNest, symbols: &mut SymbolTable) -> Result<()> {
    let mut reader = Reader { ir, nest, symbols };
    match reader.ir.kind(op) {
        acc::PARALLEL | acc::KERNELS | acc::SERIAL => reader.construct(op),
        acc::LOOP => reader.read_loop(op),
        acc::CACHE => {
            ir.replace(op, &[ir.named_operand(op, "var")]);
            Ok(())
        }
        func::CALL => reader.on_device_call(op),
        _ => atomics::lower(ir, op),
    }
}

struct Reader<'a> {
    ir: &'a mut Ir,
    nest: &'a mut DirectiveNest,
    symbols: &'a mut SymbolTable,
}

impl Reader<'_> {
    fn construct(&mut self, op: Op) -> Result<()> {
        let kind = self.ir.kind(op);
        if self.ir.entry(self.ir.region(op, 0)).is_none() {
            self.ir.erase(op);
            return Ok(());
        }
        self.privatize(op, within(self.ir, op))?;
        let mut team = Team {
            reductions: self.reductions(op)?,
            ..Team::default()
        };
        for inner in self.ir.collect(op, |it| self.ir.kind(it) == acc::LOOP) {
            self.nest.loops.entry(inner).or_default().mode = match kind {
                acc::SERIAL => Mode::Sequential,
                _ => mode(self.ir, inner, kind == acc::KERNELS),
            };
            if kind == acc::PARALLEL && self.nest.on_device {
                team.dims |= Dims::BLOCK_X | self.levels(inner)?.blocks();
            }
        }
        if kind != acc::SERIAL && self.nest.on_device {
            self.widths(op, &mut team);
        }
        self.nest.add_team(self.ir, op, team);
        Ok(())
    }

    fn widths(&mut self, op: Op, team: &mut Team) {
        let gangs = chosen_operands(self.ir, op, "numGangs");
        for (dim, (_, count)) in GANG_DIMS.into_iter().zip(gangs) {
            let mut b = Builder::before(self.ir, op);
            let count = b.as_index(count);
            let count = b.binary_int(arith::MAXSI, count, 1);
            if self.ir.kind(op) == acc::PARALLEL {
                team.dims |= dim.into();
                team.counts.push((dim, count));
            } else {
                self.nest.hint(self.ir, dim, count);
            }
        }
        self.hint(op, ParDim::ThreadY, "numWorkers");
        self.hint(op, ParDim::ThreadX, "vectorLength");
    }

    fn hint(&mut self, op: Op, dim: ParDim, field: &str) {
        for (_, width) in chosen_operands(self.ir, op, field) {
            self.nest.hint(self.ir, dim, width);
        }
    }

    fn items(&mut self, op: Op, field: &str) -> Result<Vec<Item>> {
        let ir = &*self.ir;
        let item = |&name: &Value| {
            let kinds = [acc::PRIVATE, acc::FIRSTPRIVATE, acc::REDUCTION];
            let Some(clause) = kinds.into_iter().find_map(|kind| ir.defined_by(name, kind)) else {
                let message = "needs an `acc.private`, `acc.firstprivate` or `acc.reduction` \
                               for each such variable";
                return Err(ir.op_error(op, message));
            };
            let recipe = self.symbols.resolve(ir, clause, "recipe");
            let Some(recipe) = recipe.and_then(|recipe| read_recipe(ir, recipe, clause)) else {
                return Err(ir.op_error(clause, "needs a recipe of its own kind"));
            };
            let original = ir.named_operand(clause, "var");
            // Front ends may go on using the variable's own name for its copy.
            let names = match ir.kind(clause) {
                acc::REDUCTION => &[name][..],
                _ => &[name, original],
            };
            Ok(Item {
                original,
                names: names.into(),
                recipe,
                loc: ir.loc(clause),
            })
        };
        ir.operand_group(op, field).iter().map(item).collect()
    }

    fn privatize(&mut self, op: Op, lifetime: [Position; 2]) -> Result<()> {
        for field in ["privateOperands", "firstprivateOperands"] {
            for item in self.items(op, field)? {
                self.nest.privatize(self.ir, op, &item, lifetime)?;
            }
        }
        Ok(())
    }

    fn reductions(&mut self, op: Op) -> Result<Vec<Reduction>> {
        self.items(op, "reductionOperands")?
            .into_iter()
            .map(|item| self.nest.reduction(self.ir, op, item))
            .collect()
    }

    /// The argument of the `gang` clause that has this keyword.
    fn gang_argument(&self, op: Op, wanted: GangArgType) -> Option<Value> {
        let keywords = self.ir.attr(op, "gangOperandsArgType")?.as_array()?;
        let given = chosen_operands(self.ir, op, "gangOperands");
        let keyword = |at: usize| keywords.get(at).and_then(FromAttr::from_attr);
        let (_, argument) = given.into_iter().find(|it| keyword(it.0) == Some(wanted))?;
        Some(argument)
    }

    fn levels(&self, op: Op) -> Result<Dims> {
        let ir = &*self.ir;
        let dim = self.gang_argument(op, GangArgType::Dim);
        let Some(dim @ 1..=3) = dim.map_or(Some(1), |dim| ir.constant_int(dim)) else {
            return Err(ir.op_error(op, "needs a constant of 1, 2 or 3 for `gang(dim)`"));
        };
        let dims = [
            GANG_DIMS[dim as usize - 1],
            ParDim::ThreadY,
            ParDim::ThreadX,
        ];
        let levels = level_ranks(ir, op).into_iter().zip(dims);
        let named = levels.filter(|(rank, _)| rank.is_some());
        Ok(named.map(|(_, dim)| Dims::from(dim)).collect())
    }

    fn read_loop(&mut self, op: Op) -> Result<()> {
        if self.ir.results(op).len() != 0 {
            let error = self.ir.op_error(op, "has results, which are not supported");
            return Err(error.with_help("use a `reduction` clause"));
        }
        let mut about = self.nest.loops.remove(&op).unwrap_or_default();
        if about.mode != Mode::Sequential {
            about.levels = self.levels(op)?;
            about.may_take_gangs = true;
            self.tuning(op, &mut about);
        }
        let (holder, controls) = self.controls(op, &mut about.mode);
        let lifetime = match about.mode {
            Mode::Sequential => around(self.ir, op),
            _ => within(self.ir, holder),
        };
        self.privatize(op, lifetime)?;
        about.reductions = self.reductions(op)?;

        let collapse = chosen(self.ir, op, "collapseDeviceType")
            .and_then(|(_, at)| self.ir.attr(op, "collapse")?.as_array()?.get(at)?.as_int());
        let tiled = chosen_operands(self.ir, op, "tileOperands");
        let collapsed = tiled.len().max(collapse.unwrap_or(1) as usize);
        let body = self.ir.body(holder);
        self.nest
            .add_loop(self.ir, op, body, &controls, collapsed, about)
            .map(drop)
    }

    fn tuning(&mut self, op: Op, about: &mut Loop) {
        if let Some(dim) = about.levels.blocks().members().next() {
            if let Some(count) = self.gang_argument(op, GangArgType::Num) {
                self.nest.hint(self.ir, dim, count);
            }
            if let Some(size) = self.gang_argument(op, GangArgType::Static) {
                // `*` is written as -1.
                let size = (self.ir.constant_int(size) != Some(-1))
                    .then(|| Builder::before(self.ir, op).as_index(size));
                about.chunks.push(Chunks {
                    dims: dim.into(),
                    size,
                });
            }
        }
        self.hint(op, ParDim::ThreadY, "workerNumOperands");
        self.hint(op, ParDim::ThreadX, "vectorOperands");
    }

    /// The op whose body is the loop's, and its induction variables. A loop without any applies to
    /// the `scf.for` that it holds, or else has its own way of repeating.
    fn controls(&mut self, op: Op, mode: &mut Mode) -> (Op, Vec<Control>) {
        let ir = &mut *self.ir;
        let [lower, upper, step] = ["lowerbound", "upperbound", "step"]
            .map(|field| Values::from(ir.operand_group(op, field)));
        if !lower.is_empty() {
            let inclusive = ir
                .attr(op, "inclusiveUpperbound")
                .and_then(Attr::as_dense_array)
                .unwrap_or_default();
            let control = |at| Control {
                bounds: [lower[at], upper[at], step[at]],
                inclusive: inclusive.get(at).is_some_and(|&it| it != 0),
            };
            return (op, (0..lower.len()).map(control).collect());
        }
        let body = ir.body(op);

        let (pure, rest): (Vec<Op>, Vec<Op>) = ir
            .ops(body)
            .filter(|&op| !ir.has(op, Traits::TERMINATOR))
            .partition(|&op| is_pure(ir, op));

        let is_item =
            |operand: &Value| ir.ty(*operand).is_memref() && ir.operands(op).contains(operand);
        let uses_clause = |&inner: &Op| ir.operands(inner).iter().any(is_item);
        if let [inner] = rest[..]
            && ir.kind(inner) == scf::FOR
            && ir.results(inner).len() == 0
            && !scf::For(inner).is_unsigned(ir)
            && !pure.iter().any(uses_clause)
        {
            for pure in pure {
                ir.place(pure, Position::Before(op));
            }
            return (inner, vec![Control::exclusive(scf::For(inner).bounds(ir))]);
        }
        if *mode != Mode::Sequential {
            *mode = Mode::Ordered;
        }
        ir.add_argument(body, Type::INDEX);
        let mut b = Builder::before(ir, op);
        let once = [0, 1, 1].map(|bound| b.index(bound));
        (op, vec![Control::exclusive(once)])
    }

    fn on_device_call(&mut self, call: Op) -> Result<()> {
        if library_call(self.ir, call, self.symbols) != Some("acc_on_device") {
            return Ok(());
        }
        let b = &mut Builder::before(self.ir, call);
        let kind = match *b.operands(call) {
            [kind] if b.ty(kind).is_int_or_index() => kind,
            _ => return Err(b.op_error(call, "must pass one integer, the type of device")),
        };
        let holds = if self.nest.on_device {
            let differs = [HOST_DEVICE, NO_DEVICE].map(|it| b.cmpi_int(IntPredicate::Ne, kind, it));
            b.all(differs)
        } else {
            b.cmpi_int(IntPredicate::Eq, kind, HOST_DEVICE)
        };
        answer(b, call, holds)
    }
}

fn read_recipe(ir: &Ir, recipe: Op, clause: Op) -> Option<Recipe> {
    let mut read = Recipe {
        bounds: ir.operand_group(clause, "bounds").into(),
        ..Recipe::default()
    };
    match (ir.kind(clause), ir.kind(recipe)) {
        (acc::PRIVATE, acc::PRIVATE_RECIPE) => {}
        (acc::FIRSTPRIVATE, acc::FIRSTPRIVATE_RECIPE) => read.copy = part(ir, recipe, 1),
        (acc::REDUCTION, acc::REDUCTION_RECIPE) => read.combine = part(ir, recipe, 1),
        _ => return None,
    }
    read.init = part(ir, recipe, 0);
    read.destroy = part(ir, recipe, ir.regions(recipe).len() - 1);
    Some(read)
}

/// How closely the `gang`, `worker` and `vector` clauses of a loop name our device, where they
/// apply to it.
fn level_ranks(ir: &Ir, op: Op) -> [Option<Rank>; 3] {
    [
        ("gang", "gangOperandsDeviceType"),
        ("worker", "workerNumOperandsDeviceType"),
        ("vector", "vectorOperandsDeviceType"),
    ]
    .map(|(bare, with_operands)| {
        chosen(ir, op, bare)
            .max(chosen(ir, op, with_operands))
            .map(|found| found.0)
    })
}

fn mode(ir: &Ir, op: Op, in_kernels: bool) -> Mode {
    let modes = [
        ("independent", Mode::Independent),
        ("auto_", Mode::Auto),
        ("seq", Mode::Sequential),
    ];
    let given = modes
        .into_iter()
        .filter_map(|(name, mode)| Some((chosen(ir, op, name)?.0, mode)));
    let level = level_ranks(ir, op).into_iter().flatten().max();
    match given.max_by_key(|given| given.0) {
        Some((rank, mode)) if mode != Mode::Sequential || Some(rank) >= level => mode,
        _ if in_kernels => Mode::Auto,
        _ => Mode::Independent,
    }
}
