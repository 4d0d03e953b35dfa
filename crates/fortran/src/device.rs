//! From a [region](crate::region) in FIR to a function in the core dialects, which the usual passes
//! compile.
//!
//! The translation runs through the region once, inlining its calls. Addresses and descriptors are
//! worked out as it goes ([`value`]), so each access ends up as a subscript into a memref. What the
//! host must do before the launch, such as reading descriptors and mapping data, is left at the top
//! of the function for the [launcher](crate::launcher).

mod access;
mod address;
mod arrays;
mod association;
mod calls;
mod cells;
mod choices;
mod clauses;
mod concurrent;
mod control;
mod designators;
mod directives;
mod emit;
mod idioms;
mod intrinsics;
mod limits;
mod loops;
mod mapping;
mod numbers;
mod ops;
mod output;
mod reals;
mod recipes;
mod saved_places;
mod storage;
mod subscripts;
mod tables;
mod value;

use gangplank_frontend::dialects::acc;
use gangplank_frontend::enums::FromAttr;
use gangplank_frontend::{
    Attr, Diagnostic, Ir, Loc, Module, Op, Position, Result, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use self::association::SharedPointers;
use self::cells::Cells;
use self::emit::Emitter;
use self::output::Line;
use self::saved_places::SavedPlaces;
use self::storage::{Facts, Sharing, Storage};
use self::tables::Table;
use self::value::{Descriptor, Meaning, Pointer, Variable, View};
use crate::fir::{self, FirType, Sources, Types, source_name};
use crate::region::{Region, parameter_types};
use crate::unit::Units;

/// Why a region has not been translated.
pub enum Refusal {
    Unsupported(Diagnostic),
    /// It calls a procedure that none of the units defines.
    LacksRoutine(Diagnostic),
}

/// A module with the function, whose symbol is that of the region, and the declarations that it
/// needs.
pub fn translate(
    region: &Region,
    units: &Units,
    types: &Types,
    sources: &mut Sources,
    is_checked: bool,
) -> Result<Module, Refusal> {
    let mut facts = Facts::default();
    loop {
        let mut translator = Translator::new(region, units, types, sources, facts);
        translator.names_scalars = is_checked;
        match translator.run() {
            Err(error) if translator.lacks_routine => return Err(Refusal::LacksRoutine(error)),
            _ if translator.storage.is_stale => facts = translator.storage.facts,
            Err(error) => return Err(Refusal::Unsupported(error)),
            Ok(()) => return Ok(translator.e.finish()),
        }
    }
}

struct Translator<'a> {
    region: &'a Region,
    units: &'a Units<'a>,
    types: &'a Types,
    sources: &'a mut Sources,
    e: Emitter,
    frame: Frame,
    storage: Storage,
    cells: Cells,
    tables: Vec<Table>,
    shared_pointers: SharedPointers,
    /// The construct's file and line.
    site: String,
    /// The sharing of a scalar that no clause names.
    scalar_default: Sharing,
    /// Whether the construct is a `do concurrent`.
    is_concurrent: bool,
    /// Where the construct's firstprivate scalars are allocated, unless they must be in device
    /// memory.
    private_start: Option<Position>,
    /// Whether a loop that the source didn't write, as for array syntax, may become a launch.
    may_share_loops: bool,
    /// Whether the construct is a sequence of statements for one thread, and is run as `kernels`
    /// for its array syntax.
    is_run_as_kernels: bool,
    /// The parameters that are globals, by their name and, if that is internal, their unit.
    globals: FxHashMap<(Option<usize>, String), Meaning>,
    recipes: FxHashMap<(usize, Op, Type), Attr>,
    /// Each array constructor's temporary and the cell that counts its elements, by the variable of
    /// flang's runtime.
    constructors: FxHashMap<Value, (View, Value)>,
    /// The stacks of descriptors, by the handle that flang's runtime has for each.
    saved_places: FxHashMap<Value, SavedPlaces>,
    line: Line,
    /// What holds if the op that is being translated is of the variable that a choice has picked.
    conditions: Values,
    ops: usize,
    lacks_routine: bool,
    /// Whether accesses to scalars say what the source calls them, for the checker's reports.
    names_scalars: bool,
}

/// The region itself, or one inlined call.
struct Frame {
    unit: usize,
    meanings: FxHashMap<Value, Meaning>,
    callers: usize,
    /// Ops whose meanings the caller has given.
    skipped: Vec<Op>,
}

impl Frame {
    fn new(unit: usize, callers: usize) -> Self {
        Self {
            unit,
            meanings: FxHashMap::default(),
            callers,
            skipped: Vec::new(),
        }
    }
}

impl<'a> Translator<'a> {
    fn new(
        region: &'a Region,
        units: &'a Units,
        types: &'a Types,
        sources: &'a mut Sources,
        facts: Facts,
    ) -> Self {
        let ir = &units.get(region.unit).ir;
        let parameters = ir.arguments(ir.body(region.function)).iter();
        let parameters: Vec<Type> = parameters
            .flat_map(|&value| parameter_types(types, &types.of(ir.ty(value))))
            .flatten()
            .collect();
        let is_concurrent = crate::concurrent::is_construct(ir, region.construct);
        let scalar_default = match ir.kind(region.construct) {
            _ if is_concurrent => Sharing::FirstprivateUnlessWritten,
            acc::KERNELS => Sharing::Copied,
            _ => Sharing::FirstprivateUnlessReduced,
        };
        let mut storage = Storage::default();
        storage.facts = facts;
        let loc = sources.locate(ir, ir.loc(region.construct));
        Self {
            e: Emitter::new(&region.symbol, &parameters, loc),
            frame: Frame::new(region.unit, 0),
            site: fir::site(ir, ir.loc(region.construct)),
            scalar_default,
            is_concurrent,
            private_start: None,
            may_share_loops: false,
            is_run_as_kernels: false,
            globals: FxHashMap::default(),
            recipes: FxHashMap::default(),
            constructors: FxHashMap::default(),
            saved_places: FxHashMap::default(),
            line: Line::default(),
            conditions: Values::new(),
            ops: 0,
            lacks_routine: false,
            names_scalars: false,
            storage,
            cells: Cells::default(),
            tables: Vec::new(),
            shared_pointers: SharedPointers::default(),
            region,
            units,
            types,
            sources,
        }
    }

    fn run(&mut self) -> Result<()> {
        let ir = self.fir();
        let construct = self.region.construct;
        let given = Values::from(self.e.ir.arguments(self.e.ir.body(self.e.function)));
        let mut given = given.into_iter();
        let unit = self.units.get(self.region.unit);
        let parameters = ir.arguments(ir.body(self.region.function));
        for (number, &parameter) in parameters.iter().enumerate() {
            let ty = self.type_of(parameter);
            let about = self.region.parameter(unit, number);
            let count = parameter_types(self.types, &ty).map_or(0, |parts| parts.len());
            let parts: Values = given.by_ref().take(count).collect();
            let key = format!("%{number}");
            let variable = about
                .global
                .as_ref()
                .map_or_else(|| Variable::new(&key), |(_, global)| global.variable(&key));
            let variable = Variable {
                name: about.name.into(),
                may_alias: about.may_alias,
                is_scratch: about.is_scratch,
                ..variable
            };
            let meaning = if ty.target().is_some() {
                self.parameter(parts[0], variable, &ty)?
            } else {
                Meaning::Data(parts)
            };
            if let Some((symbol, global)) = about.global {
                let scope = global.is_internal.then_some(self.region.unit);
                self.globals.insert((scope, symbol), meaning.clone());
            }
            self.frame.meanings.insert(parameter, meaning);
        }
        self.compute_construct(construct)?;
        self.refuse_stale_pointers()?;
        let stated = ir.attr(construct, "defaultAttr");
        self.map_roots(stated.and_then(FromAttr::from_attr))
    }

    /// The FIR that is being translated.
    fn fir(&self) -> &'a Ir {
        &self.units.get(self.frame.unit).ir
    }

    fn type_of(&self, value: Value) -> FirType {
        self.types.of(self.fir().ty(value))
    }

    /// What stands before the construct only describes variables, so it is translated when it is
    /// first needed.
    fn meaning(&mut self, value: Value) -> Result<Meaning> {
        if !self.frame.meanings.contains_key(&value)
            && let Some(op) = self.fir().defining_op(value)
        {
            let loc = self.e.loc;
            self.op(op)
                .map_err(|error| Diagnostic::new(loc, &error.message))?;
            self.e.loc = loc;
        }
        let meaning = self.frame.meanings.get(&value).cloned();
        meaning.ok_or_else(|| self.unsupported_type(&self.type_of(value)))
    }

    fn data(&mut self, value: Value) -> Result<Values> {
        match self.meaning(value)? {
            Meaning::Data(parts) => Ok(parts),
            _ => Err(self.varying_pointer()),
        }
    }

    fn all_data(&mut self, values: &[Value]) -> Result<Values> {
        values.iter().try_fold(Values::new(), |all, &value| {
            Ok(all.into_iter().chain(self.data(value)?).collect())
        })
    }

    /// Gives `stand_in` the meaning of `value`.
    fn alias(&mut self, stand_in: Value, value: Value) -> Result<()> {
        let meaning = self.meaning(value)?;
        self.frame.meanings.insert(stand_in, meaning);
        Ok(())
    }

    fn pointer(&mut self, value: Value) -> Result<Pointer> {
        self.descriptor(value).map(|descriptor| descriptor.pointer)
    }

    fn descriptor(&mut self, value: Value) -> Result<Descriptor> {
        match self.meaning(value)? {
            Meaning::Descriptor(descriptor) => Ok(descriptor),
            Meaning::Pointer(pointer) | Meaning::Characters(pointer, _) => Ok(pointer.into()),
            Meaning::Choice(..) => Err(self.varying_pointer()),
            _ => Err(self.unsupported_type(&self.type_of(value))),
        }
    }

    /// The types of all the scalars of `values`, which are to pass through a branch or a loop.
    fn data_types(&self, values: &[Value]) -> Result<Vec<Type>> {
        let of = |&value: &Value| match self.type_of(value) {
            ty if ty.target().is_some() => Err(self.varying_pointer()),
            ty => self.scalars_of(&ty),
        };
        Ok(values.iter().map(of).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Shares out `scalars` among `values`.
    fn group(&self, values: &[Value], mut scalars: &[Value]) -> Result<Vec<Meaning>> {
        let take = |&value: &Value| {
            let count = self.scalars_of(&self.type_of(value))?.len();
            let own = scalars.split_off(..count).expect("there are enough");
            Ok(Meaning::Data(own.into()))
        };
        values.iter().map(take).collect()
    }

    /// Shares out the results of the op `new` among those of the FIR op that it stands for.
    fn results_of(&self, op: Op, new: Op) -> Result<Vec<Meaning>> {
        let results: Values = self.fir().results(op).collect();
        let scalars: Values = self.e.ir.results(new).collect();
        self.group(&results, &scalars)
    }

    fn bind_data(&mut self, values: &[Value], scalars: &[Value]) -> Result<()> {
        let meanings = self.group(values, scalars)?;
        self.frame
            .meanings
            .extend(values.iter().copied().zip(meanings));
        Ok(())
    }

    /// Gives what is emitted next the place of `op` in the Fortran text.
    fn locate_op(&mut self, op: Op) {
        let ir = self.fir();
        let loc = self.sources.locate(ir, ir.loc(op));
        if loc != Loc::UNKNOWN {
            self.e.loc = self.place_of_atomic(op, loc).unwrap_or(loc);
        }
    }

    /// flang gives OpenACC's atomics the place of the last statement before them, which is `loc`.
    fn place_of_atomic(&mut self, op: Op, loc: Loc) -> Option<Loc> {
        let ir = self.fir();
        let is_atomic = |&op: &Op| {
            matches!(
                ir.kind(op),
                acc::ATOMIC_READ | acc::ATOMIC_WRITE | acc::ATOMIC_UPDATE | acc::ATOMIC_CAPTURE
            )
        };
        // The two parts of a capture have one directive.
        let whole = ir.self_and_ancestors(op).take_while(is_atomic).last()?;
        let earlier = ir.ops_before(whole).filter(is_atomic);
        let skipped = earlier.take_while(|&it| self.sources.locate(ir, ir.loc(it)) == loc);
        let skipped = skipped.count();
        self.sources.atomic_directive(loc, skipped)
    }

    fn refusal(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.e.loc, message)
    }

    fn unknown_shape(&self) -> Diagnostic {
        self.refusal("the shape of this array can't be found")
    }

    fn unsupported_op(&self, op: Op) -> Diagnostic {
        self.refusal(match self.fir().kind(op) {
            fir::DISPATCH | fir::SELECT_TYPE => {
                "device code can't use the dynamic type of a polymorphic variable".into()
            }
            _ => format!(
                "this is not supported in device code (flang makes it a `{}`)",
                self.fir().name(op)
            ),
        })
    }

    fn unsupported_type(&self, ty: &FirType) -> Diagnostic {
        self.refusal(match ty.element() {
            FirType::Character { length: None, .. } => {
                "a string in device code must have a constant length".into()
            }
            FirType::Box { .. } => {
                "device code can't copy a derived type that has allocatable or pointer components"
                    .into()
            }
            FirType::Record(name) => format!(
                "device code can't use the type `{}` as a whole",
                source_name(name)
            ),
            FirType::Other(text) => format!("device code has no type `{text}`"),
            _ => "device code can't use a value of this type".into(),
        })
    }
}
