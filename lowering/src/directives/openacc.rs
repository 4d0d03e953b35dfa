//! `convert-acc-to-compute-regions`: reads OpenACC's compute constructs, loops and atomics.

mod device_type;

use gangplank_frontend::dialects::{Dialect, acc, arith, func, scf};
use gangplank_frontend::enums::{FromAttr, GangArgType, IntPredicate, ParDim};
use gangplank_frontend::ir::{Effects, SymbolTable};
use gangplank_frontend::{Attr, Builder, Ir, Op, Position, Result, Traits, Type, Value, Values};

use self::device_type::{Rank, chosen, chosen_operands};
use super::convert::{ANALYZE, Language, SIMPLIFY, answer, calls, library_call};
use super::loops::{Control, to_index};
use super::nest::{Chunks, Item, Loop, Mode, Nest, Reduction, Team, around, within};
use super::recipe::{Recipe, part};
use super::{atomics, convert};
use crate::analysis::dims::Dims;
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
        ir.kind(op) == acc::LOOP
            && mode(
                ir,
                op,
                ir.ancestors(op).any(|it| ir.kind(it) == acc::KERNELS),
            ) == Mode::Auto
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
    let [offloads, stays] = ["ifCond", "selfCond"].map(|field| {
        let condition = b.operand_group(construct, field).first().copied();
        b.set_operand_group(construct, field, &[]);
        condition
    });
    if b.remove_attr(construct, "selfAttr").is_some() {
        return Some(b.bool(false));
    }
    let leaves = stays.map(|stays| b.not(stays));
    offloads
        .into_iter()
        .chain(leaves)
        .reduce(|both, other| b.binary(arith::ANDI, both, other))
}

/// Has device code call the function that a routine's `bind` clause names instead of the routine.
fn bind_routines(ir: &mut Ir, construct: Op, symbols: &mut SymbolTable) -> Result<()> {
    let Some(module) = ir
        .ancestors(construct)
        .find(|&op| ir.has(op, Traits::SYMBOL_TABLE))
    else {
        return Ok(());
    };
    if ir
        .find(construct, &mut |op| ir.kind(op) == func::CALL)
        .is_none()
    {
        return Ok(());
    }
    let mut bindings = Vec::new();
    for routine in ir
        .children(module)
        .filter(|&op| ir.kind(op) == acc::ROUTINE)
    {
        let (Some(name), Some(function)) = (
            bound_name(ir, routine),
            symbols.resolve(ir, routine, "func_name"),
        ) else {
            continue;
        };
        let is_alike = |&other: &Op| {
            ir.kind(other) == func::FUNC
                && ir.attr(other, "function_type") == ir.attr(function, "function_type")
        };
        let bound = symbols
            .resolve_reference(ir, routine, &name)
            .filter(is_alike);
        bindings.extend((bound != Some(function)).then_some((
            routine,
            function,
            bound.map(|_| name),
        )));
    }
    // Calls to the routines must survive the inlining of their callers, which may be bound
    // functions in turn.
    let routines: Vec<Op> = bindings.iter().map(|binding| binding.1).collect();
    for _ in 0..bindings.len() {
        inline_calls_except(ir, construct, symbols, &routines)?;
        for call in ir.collect(construct, |op| ir.kind(op) == func::CALL) {
            let callee = symbols.resolve(ir, call, "callee");
            let Some((routine, _, name)) =
                bindings.iter().find(|binding| Some(binding.1) == callee)
            else {
                continue;
            };
            let missing = || {
                ir.op_error(
                    *routine,
                    "binds a name that is no function of the routine's type in this module",
                )
            };
            ir.set_attr(call, "callee", name.clone().ok_or_else(missing)?);
        }
    }
    Ok(())
}

fn bound_name(ir: &Ir, routine: Op) -> Option<Attr> {
    let given = [
        ("bindIdName", "bindIdNameDeviceType"),
        ("bindStrName", "bindStrNameDeviceType"),
    ]
    .map(|(names, types)| {
        let (rank, at) = chosen(ir, routine, types)?;
        Some((rank, ir.attr(routine, names)?.as_array()?.get(at)?))
    });
    let (_, name) = given.into_iter().flatten().max_by_key(|given| given.0)?;
    Some(
        name.as_str()
            .map_or_else(|| name.clone(), |name| Attr::symbol(&[name])),
    )
}

fn read(ir: &mut Ir, op: Op, nest: &mut Nest, symbols: &mut SymbolTable) -> Result<()> {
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
    nest: &'a mut Nest,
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
        for inner in self
            .ir
            .collect(op, |inner| self.ir.kind(inner) == acc::LOOP)
        {
            let mode = if kind == acc::SERIAL {
                Mode::Sequential
            } else {
                mode(self.ir, inner, kind == acc::KERNELS)
            };
            self.nest.loops.insert(
                inner,
                Loop {
                    mode,
                    ..Loop::default()
                },
            );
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
        let gangs = chosen_operands(
            self.ir,
            op,
            "numGangs",
            "numGangsDeviceType",
            Some("numGangsSegments"),
        );
        for (dim, (_, count)) in GANG_DIMS.into_iter().zip(gangs) {
            let mut b = Builder::before(self.ir, op);
            let count = to_index(&mut b, count);
            let count = b.binary_int(arith::MAXSI, count, 1);
            if self.ir.kind(op) == acc::PARALLEL {
                team.dims |= dim.into();
                team.counts.push((dim, count));
            } else {
                self.nest.hint(self.ir, dim, count);
            }
        }
        self.hint(op, ParDim::ThreadY, "numWorkers", "numWorkersDeviceType");
        self.hint(
            op,
            ParDim::ThreadX,
            "vectorLength",
            "vectorLengthDeviceType",
        );
    }

    fn hint(&mut self, op: Op, dim: ParDim, field: &str, types: &str) {
        for (_, width) in chosen_operands(self.ir, op, field, types, None) {
            self.nest.hint(self.ir, dim, width);
        }
    }

    fn items(&mut self, op: Op, field: &str) -> Result<Vec<Item>> {
        let ir = &*self.ir;
        let item = |&name: &Value| {
            let is_item = |&clause: &Op| {
                matches!(
                    ir.kind(clause),
                    acc::PRIVATE | acc::FIRSTPRIVATE | acc::REDUCTION
                )
            };
            let clause = ir.defining_op(name).filter(is_item);
            let clause = clause.ok_or_else(|| {
                ir.op_error(op, "needs an `acc.private`, `acc.firstprivate` or `acc.reduction` for each such variable")
            })?;
            let recipe = self
                .symbols
                .resolve(ir, clause, "recipe")
                .and_then(|recipe| read_recipe(ir, recipe, clause));
            let recipe =
                recipe.ok_or_else(|| ir.op_error(clause, "needs a recipe of its own kind"))?;
            let original = ir.named_operand(clause, "var");
            // Front ends may go on using the variable's own name for its copy.
            let names = if ir.kind(clause) == acc::REDUCTION {
                &[name][..]
            } else {
                &[name, original]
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
        let given = chosen_operands(
            self.ir,
            op,
            "gangOperands",
            "gangOperandsDeviceType",
            Some("gangOperandsSegments"),
        );
        given
            .into_iter()
            .find(|&(at, _)| keywords.get(at).and_then(FromAttr::from_attr) == Some(wanted))
            .map(|found| found.1)
    }

    fn levels(&self, op: Op) -> Result<Dims> {
        let gang = match self
            .gang_argument(op, GangArgType::Dim)
            .map(|dim| self.ir.constant_int(dim))
        {
            None => ParDim::BlockX,
            Some(Some(dim @ 1..=3)) => GANG_DIMS[dim as usize - 1],
            Some(_) => {
                return Err(self
                    .ir
                    .op_error(op, "needs a constant of 1, 2 or 3 for `gang(dim)`"));
            }
        };
        let levels =
            level_ranks(self.ir, op)
                .into_iter()
                .zip([gang, ParDim::ThreadY, ParDim::ThreadX]);
        Ok(levels
            .filter(|level| level.0.is_some())
            .map(|level| Dims::from(level.1))
            .collect())
    }

    fn read_loop(&mut self, op: Op) -> Result<()> {
        if self.ir.results(op).len() != 0 {
            return Err(self
                .ir
                .op_error(op, "has results, which are not supported")
                .with_help("use a `reduction` clause"));
        }
        let mut about = self.nest.loops.remove(&op).unwrap_or_default();
        if about.mode != Mode::Sequential {
            (about.levels, about.may_take_gangs) = (self.levels(op)?, true);
            self.tuning(op, &mut about);
        }
        let (holder, controls) = self.controls(op, &mut about.mode);
        self.privatize(
            op,
            if about.mode == Mode::Sequential {
                around(self.ir, op)
            } else {
                within(self.ir, holder)
            },
        )?;
        about.reductions = self.reductions(op)?;

        let collapse = chosen(self.ir, op, "collapseDeviceType")
            .and_then(|(_, at)| self.ir.attr(op, "collapse")?.as_array()?.get(at)?.as_int());
        let tiled = chosen_operands(
            self.ir,
            op,
            "tileOperands",
            "tileOperandsDeviceType",
            Some("tileOperandsSegments"),
        );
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
                    .then(|| to_index(&mut Builder::before(self.ir, op), size));
                about.chunks.push(Chunks {
                    dims: dim.into(),
                    size,
                });
            }
        }
        self.hint(
            op,
            ParDim::ThreadY,
            "workerNumOperands",
            "workerNumOperandsDeviceType",
        );
        self.hint(
            op,
            ParDim::ThreadX,
            "vectorOperands",
            "vectorOperandsDeviceType",
        );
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
        let is_pure =
            |op| Effects::UNSPECULATABLE.contains(ir.effects(op)) && ir.regions(op).len() == 0;
        let (pure, rest): (Vec<Op>, Vec<Op>) = ir
            .ops(body)
            .filter(|&op| !ir.has(op, Traits::TERMINATOR))
            .partition(|&op| is_pure(op));
        let is_plain = |op| {
            ir.kind(op) == scf::FOR
                && ir.results(op).len() == 0
                && ir.attr(op, "unsignedCmp").is_none()
        };
        let uses_clause = |&inner: &Op| {
            ir.operands(inner)
                .iter()
                .any(|&operand| ir.ty(operand).is_memref() && ir.operands(op).contains(&operand))
        };
        if let [inner] = rest[..]
            && is_plain(inner)
            && !pure.iter().any(uses_clause)
        {
            pure.into_iter()
                .for_each(|pure| ir.place(pure, Position::Before(op)));
            return (
                inner,
                vec![Control {
                    bounds: [0, 1, 2].map(|at| ir.operand(inner, at)),
                    inclusive: false,
                }],
            );
        }
        *mode = if *mode == Mode::Sequential {
            Mode::Sequential
        } else {
            Mode::Ordered
        };
        ir.add_argument(body, Type::INDEX);
        let mut b = Builder::before(ir, op);
        (
            op,
            vec![Control {
                bounds: [0, 1, 1].map(|bound| b.index(bound)),
                inclusive: false,
            }],
        )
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
        let mut holds = b.cmpi_int(
            if self.nest.on_device {
                IntPredicate::Ne
            } else {
                IntPredicate::Eq
            },
            kind,
            HOST_DEVICE,
        );
        if self.nest.on_device {
            let is_some = b.cmpi_int(IntPredicate::Ne, kind, NO_DEVICE);
            holds = b.binary(arith::ANDI, holds, is_some);
        }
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
    Some(Recipe {
        init: part(ir, recipe, 0),
        destroy: part(ir, recipe, ir.regions(recipe).len() - 1),
        ..read
    })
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
