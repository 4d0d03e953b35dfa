//! A region is a compute construct as a function of its own, still in FIR. It can be translated at
//! once, or be stored until the routines that it calls are at hand.

use gangplank_frontend::dialects::{acc, arith, func, omp, scf};
use gangplank_frontend::{
    Attr, Block, Builder, Diagnostic, Ir, Mapping, NewOp, Op, Position, Result, Traits, Type,
    TypeKind, Value, Values,
};

use crate::calls::Calls;
use crate::concurrent;
use crate::fir::{self, FirType, Types, build};
use crate::scratch;
use crate::unit::Unit;

/// On the function of a region: what its kernels are named after.
pub const NAME: &str = "gangplank.region";
/// On the op that calls a launcher, which device code passes over.
pub const LAUNCH: &str = "gangplank.launch";
/// On the function of a region: a dictionary for each parameter.
const PARAMETERS: &str = "gangplank.parameters";

pub struct Region {
    pub unit: usize,
    pub function: Op,
    pub construct: Op,
    pub symbol: String,
    pub name: String,
    /// Whether it is a `do concurrent`, for which no directive demands a device.
    pub may_stay_on_host: bool,
}

/// What only the code around the construct says about a parameter.
pub struct Parameter {
    pub name: String,
    pub may_alias: bool,
    pub is_scratch: bool,
    pub global: Option<(String, Global)>,
}

#[derive(Clone, Copy)]
pub struct Global {
    pub is_constant: bool,
    /// Whether a declarative directive puts it on the device.
    pub is_declared: bool,
    /// Whether other files can't name it.
    pub is_internal: bool,
}

impl Global {
    pub fn of(unit: &Unit, symbol: &str) -> Option<Self> {
        let ir = &unit.ir;
        let op = unit
            .symbol(symbol)
            .filter(|&op| ir.kind(op) == fir::GLOBAL)?;
        let has = |name| ir.attr(op, name).is_some();
        let linkage = fir::text(ir, op, "linkName");
        Some(Self {
            is_constant: has("constant"),
            is_declared: has("acc.declare") || has("omp.declare_target"),
            is_internal: matches!(linkage, "internal" | "linkonce" | "linkonce_odr"),
        })
    }
}

impl Region {
    pub fn all_in(unit: &Unit, number: usize) -> Vec<Self> {
        let ir = &unit.ir;
        let read = |function| {
            let name = ir.attr(function, NAME)?.as_str()?.to_owned();
            let construct = ir
                .children(function)
                .find(|&op| ir.has(op, Traits::LAUNCH))?;
            let symbol = ir.symbol_name(function)?.into();
            let may_stay_on_host = concurrent::is_construct(ir, construct);
            Some(Self {
                unit: number,
                function,
                construct,
                symbol,
                name,
                may_stay_on_host,
            })
        };
        ir.children(unit.module).filter_map(read).collect()
    }

    pub fn parameter(&self, unit: &Unit, number: usize) -> Parameter {
        let about = &fir::list(&unit.ir, self.function, PARAMETERS)[number];
        let field = |name| about.field(name);
        let symbol =
            field("global").and_then(|symbol| Some(symbol.as_symbol()?.last()?.to_string()));
        let name = field("name").and_then(Attr::as_str);
        Parameter {
            name: name.unwrap_or_default().into(),
            may_alias: field("target").is_some(),
            is_scratch: field("scratch").is_some(),
            global: symbol
                .and_then(|symbol| Global::of(unit, &symbol).map(|global| (symbol, global))),
        }
    }
}

/// Whether `op` is an item of an OpenACC clause that stands for its variable.
pub fn is_clause(ir: &Ir, op: Op) -> bool {
    fir::has_field(ir, op, "varPtrPtr")
}

/// The types of a launcher's parameters that stand for a value of this type. An address is an
/// `index`.
pub fn parameter_types(types: &Types, ty: &FirType) -> Option<Vec<Type>> {
    match ty {
        FirType::Number(_) | FirType::Logical(_) => fir::scalars(types, ty),
        _ => ty.target().map(|_| vec![Type::INDEX]),
    }
}

/// Whether `op` is an item that puts the variable on the device, or says that it is there.
pub fn maps_data(ir: &Ir, op: Op) -> bool {
    is_clause(ir, op)
        && !matches!(
            ir.kind(op),
            acc::PRIVATE | acc::FIRSTPRIVATE | acc::FIRSTPRIVATE_MAP | acc::REDUCTION | acc::CACHE
        )
}

/// Whether `op` only says where a variable is and what shape it has, without touching its memory.
pub fn only_describes(ir: &Ir, op: Op) -> bool {
    let is_opaque = |value| match ir.ty(value).kind() {
        TypeKind::Opaque(text) => !text.starts_with("!fir.logical"),
        _ => false,
    };
    match ir.kind(op) {
        fir::CONVERT => is_opaque(ir.operand(op, 0)) && is_opaque(ir.result(op)),
        fir::DECLARE
        | fir::DUMMY_SCOPE
        | fir::SHAPE
        | fir::SHIFT
        | fir::SHAPE_SHIFT
        | fir::SLICE => true,
        fir::EMBOX | fir::REBOX | fir::BOX_ADDR | fir::BOX_DIMS | fir::EMBOXCHAR => true,
        fir::ARRAY_COOR | fir::COORDINATE_OF | fir::FIELD_INDEX => true,
        fir::UNDEFINED
        | fir::ZERO_BITS
        | fir::ABSENT
        | fir::ASSUMED_SIZE_EXTENT
        | fir::VOLATILE_CAST => true,
        _ => {
            matches!(ir.kind(op), arith::CONSTANT | acc::BOUNDS | omp::MAP_INFO)
                || is_clause(ir, op) && ir.kind(op) != acc::USE_DEVICE
        }
    }
}

/// Copies `construct` into a new function called `symbol`. Gives the op before it that calls the
/// launcher of that name.
pub fn outline(
    ir: &mut Ir,
    construct: Op,
    symbol: &str,
    name: &str,
    types: &Types,
    calls: &mut Calls,
) -> Result<Op> {
    let function = NewOp::new(func::FUNC)
        .attr("sym_name", Attr::string(symbol))
        .attr(NAME, Attr::string(name));
    let function = calls.define(ir, function.regions(1));
    let body = ir.add_block(ir.region(function, 0), &[]);
    let mut outliner = Outliner {
        body,
        mapping: Mapping::default(),
        arguments: Vec::new(),
    };
    let around: Vec<Op> = ir
        .self_and_ancestors(construct)
        .filter(|&op| op == construct || matches!(ir.kind(op), acc::DATA | acc::DECLARE))
        .collect();
    let is_scalar = |&item: &Value| {
        let ty = types.of(ir.ty(item));
        matches!(ty.target(), Some(FirType::Number(_) | FirType::Logical(_)))
    };
    let openacc = around.iter().filter(|&&op| ir.kind(op) != omp::TARGET);
    let mapped: Values = openacc
        .flat_map(|&op| ir.operand_group(op, "dataClauseOperands"))
        .copied()
        .filter(is_scalar)
        .collect();
    for item in mapped {
        outliner.bring_in(ir, item);
    }
    for (holder, descriptor) in spilled_descriptors(ir, construct, types) {
        outliner.bring_in(ir, descriptor);
        let inside = outliner.mapping.get(descriptor);
        outliner.mapping.insert(holder, inside);
    }
    let copy = outliner.copy(ir, construct);
    if let Some(default) = around.iter().find_map(|&op| ir.attr(op, "defaultAttr")) {
        ir.set_attr(copy, "defaultAttr", default.clone());
    }
    Builder::before(ir, copy)
        .at_end(body)
        .statement(func::RETURN, &[]);
    let arguments = outliner.arguments;
    let inputs = ir.types(&arguments);
    let parts = |ty: Type| parameter_types(types, &types.of(ty));
    if let Some(ty) = inputs.iter().find(|&&ty| parts(ty).is_none()) {
        ir.erase(function);
        let message = format!("device code can't use a variable that flang makes a `{ty}`");
        return Err(Diagnostic::new(ir.loc(construct), message));
    }
    let signature = Type::function(inputs, Vec::new());
    ir.set_attr(function, "function_type", Attr::Type(signature));
    let about = arguments.iter().map(|&argument| describe(ir, argument));
    ir.set_attr(function, PARAMETERS, Attr::Array(about.collect()));

    let mut b = Builder::before(ir, construct);
    let launch = NewOp::new(scf::EXECUTE_REGION).attr(LAUNCH, Attr::Unit);
    let launch = b.insert(launch.regions(1));
    let (block, _) = b.open_region(launch, 0, &[]);
    let b = &mut b.at_end(block);
    let mut passed = Values::new();
    for argument in arguments {
        passed.extend(pass(b, argument, types));
    }
    calls.call_symbol(b, &launcher_symbol(symbol), &passed, &[]);
    b.statement(scf::YIELD, &[]);
    Ok(launch)
}

/// flang maps a descriptor through a temporary copy, which holds garbage if the argument is absent.
fn spilled_descriptors(ir: &Ir, construct: Op, types: &Types) -> Vec<(Value, Value)> {
    let source = |(map, argument)| {
        let holder = fir::made_from(ir, map, omp::MAP_INFO)?;
        if ir.defined_by(holder, fir::ALLOCA).is_none() || !types.of(ir.ty(argument)).is_box() {
            return None;
        }
        let mut stored = fir::users(ir, holder, fir::STORE).map(|op| fir::stored_value(ir, op));
        let descriptor = stored.next()?;
        stored
            .all(|other| other == descriptor)
            .then_some((holder, descriptor))
    };
    omp::BlockArguments(construct)
        .pairs(ir, omp::BlockArgumentClause::Map)
        .filter_map(source)
        .collect()
}

pub fn launcher_symbol(region: &str) -> String {
    format!("{region}_launch")
}

/// The function that says whether linking has compiled a region that may stay on the host.
pub fn test_symbol(region: &str) -> String {
    format!("{region}_is_compiled")
}

struct Outliner {
    body: Block,
    mapping: Mapping,
    arguments: Vec<Value>,
}

impl Outliner {
    fn bring_in(&mut self, ir: &mut Ir, value: Value) {
        if self.mapping.contains(value) {
            return;
        }
        if let Some(op) = ir.defining_op(value).filter(|&op| only_describes(ir, op)) {
            self.copy(ir, op);
        } else {
            let parameter = ir.add_argument(self.body, ir.ty(value));
            self.mapping.insert(value, parameter);
            self.arguments.push(value);
        }
    }

    /// Leaves out the operands that only matter to the host.
    fn copy(&mut self, ir: &mut Ir, op: Op) -> Op {
        const FOR_THE_HOST: [&str; 9] = [
            "members",
            "var_ptr_ptr",
            "varPtrPtr",
            "asyncOperands",
            "waitOperands",
            "dataClauseOperands",
            "depend_vars",
            "ifCond",
            "selfCond",
        ];
        let copy = ir.clone_op(op, &mut Mapping::default(), Position::End(self.body));
        let is_mapping = maps_data(ir, op) || ir.kind(op) == omp::MAP_INFO;
        for field in &ir.kind(op).signature().operands {
            if FOR_THE_HOST.contains(&field.name) || is_mapping && field.name == "bounds" {
                ir.set_operand_group(copy, field.name, &[]);
            }
        }
        for value in [ir.operands(copy), &ir.captures(copy)].concat() {
            self.bring_in(ir, value);
        }
        for user in ir.collect(copy, |_| true).into_iter().chain([copy]) {
            ir.set_operands(user, &self.mapping.get_all(ir.operands(user)));
        }
        ir.place(copy, Position::End(self.body));
        self.mapping.extend(ir.results(op), ir.results(copy));
        copy
    }
}

/// The dictionary from which [`Region::parameter`] reads a [`Parameter`].
fn describe(ir: &Ir, argument: Value) -> Attr {
    let declares = |&op: &Op| ir.named_operand(op, "memref") == argument;
    let declaration = fir::users(ir, argument, fir::DECLARE).find(declares);
    let address = ir.defined_by(argument, fir::ADDRESS_OF);
    let global = address.and_then(|op| ir.attr(op, "symbol"));
    let mut fields = Vec::from_iter(global.map(|symbol| ("global", symbol.clone())));
    if let Some(declare) = declaration {
        fields.push(("name", Attr::string(fir::declared_name(ir, declare))));
        if scratch::is_scratch(ir, declare) {
            fields.push(("scratch", Attr::Unit));
        }
    }
    // A descriptor that the host has loaded or been given may be that of an associate name or of a
    // target.
    if global.is_none() && declaration.is_none_or(|op| fir::declares(ir, op, "target")) {
        fields.push(("target", Attr::Unit));
    }
    Attr::Dictionary(fields.into())
}

/// `value` as the scalars that the launcher takes for it. A descriptor goes by its address, or 0 if
/// it is absent.
fn pass(b: &mut Builder, value: Value, types: &Types) -> Values {
    let given = b.ty(value);
    let ty = types.of(given);
    if ty.is_box() {
        let slot = NewOp::new(fir::ALLOCA).attr("in_type", Attr::Type(given));
        let slot = b.value(slot.groups(&[]).result(fir::reference_to(given)));
        let is_present = build::is_present(b, value);
        b.when(is_present, |b| {
            b.statement(fir::STORE, &[value, slot]);
        });
        let address = fir::convert(b, slot, Type::INDEX);
        let null = b.index(0);
        return Values::from_elem(b.select(is_present, address, null), 1);
    }
    let parts = parameter_types(types, &ty).expect("`outline` has refused other types");
    if let [only] = parts[..] {
        return Values::from_elem(fir::convert(b, value, only), 1);
    }
    let part = |(number, ty)| {
        let path = Attr::Array([Attr::int(number, Type::INDEX)].into());
        let extract = NewOp::new(fir::EXTRACT_VALUE).operands(&[value]);
        b.value(extract.attr("coor", path).result(ty))
    };
    (0..).zip(parts).map(part).collect()
}
