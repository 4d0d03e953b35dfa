//! Finds the stores with which several iterations of a loop hit the same element of an array.
//!
//! The [dependence analysis](crate::analysis::dependence) proves that they never do. This shows the
//! opposite, for loops that the source calls independent. It walks the body once, as far as the
//! first trip of each inner loop, and notes the *causes* of every value: the induction variables
//! that it depends on. A store *collides* if no induction variable is a cause of its subscripts.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Block, Ir, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::variables::is_scalar;

/// What a value depends on: a bit for each induction variable of the loop, and [`INNER`].
type Causes = u64;
/// The trips of a loop inside it.
const INNER: Causes = 1 << 63;
const ANYTHING: Causes = !0;

/// The most elements that an iteration should copy for each that it fills.
const MAX_SPARE_ELEMENTS: i64 = 1024;
/// Beyond this are the arrays whose real size is not known.
const MAX_SCRATCH_ELEMENTS: i64 = 1 << 24;

/// Whether a load comes after a store that all iterations make to the same place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Filled {
    Never,
    OnSomePaths,
    Always,
}

struct Store {
    op: Op,
    value: Causes,
    subscripts: Vec<Causes>,
    guards: Guards,
}

/// What decides whether an op runs.
#[derive(Clone, Copy, Default)]
struct Guards {
    branches: Causes,
    trip_counts: Causes,
}

/// What is known at one point of the body.
#[derive(Clone, Default)]
struct State {
    scalars: FxHashMap<Value, Causes>,
    /// The colliding stores that every path has passed.
    passed: Vec<Op>,
}

pub(super) struct Collisions<'a> {
    ir: &'a Ir,
    /// The bits of those induction variables that may take several values.
    varying: Causes,
    written: FxHashSet<Value>,
    causes: FxHashMap<Value, Causes>,
    stores: FxHashMap<Value, Vec<Store>>,
    /// For each array, its worst load.
    loads: FxHashMap<Value, Filled>,
}

impl<'a> Collisions<'a> {
    /// The units of `numbered_team` ask for their numbers, with which each may pick a place of its
    /// own before the loop.
    pub(super) fn of(ir: &'a Ir, op: Op, numbered_team: Option<Op>) -> Self {
        let parallel = scf::Parallel(op);
        let variables = parallel.induction_variables(ir);
        let mut causes = FxHashMap::default();
        for (at, trips) in parallel.static_trips(ir).enumerate() {
            if trips.is_none_or(|trips| trips >= 2) {
                causes.insert(variables[at], 1 << at.min(62));
            }
        }
        let varying = union(causes.values().copied());
        if let Some(team) = numbered_team {
            for value in ir.captures(op) {
                if ir.is_defined_inside(value, team) && ir.constant_int(value).is_none() {
                    causes.insert(value, ANYTHING);
                }
            }
        }
        let mut this = Self {
            ir,
            varying,
            written: written_roots(ir, op),
            causes,
            stores: FxHashMap::default(),
            loads: FxHashMap::default(),
        };
        if varying != 0 {
            this.block(ir.body(op), &mut State::default(), Guards::default());
        }
        this
    }

    /// Whether the iterations fill the same elements of `array` and then read them, and can afford
    /// a copy each.
    pub(super) fn is_scratch(&self, array: Value) -> bool {
        let stores = self.stores_to(array);
        let is_filled = match self.loads.get(&array) {
            Some(Filled::Always) => true,
            Some(Filled::OnSomePaths) => stores.iter().all(|store| self.collides(store)),
            Some(Filled::Never) | None => false,
        };
        is_filled
            && stores
                .iter()
                .any(|store| self.collides(store) && self.covers_enough(store, array))
    }

    /// The stores to `array` that all iterations make, each to the same elements.
    pub(super) fn universal_stores(&self, array: Value) -> Vec<Op> {
        let is_universal = |store: &&Store| {
            self.collides(store)
                && (store.guards.branches | store.guards.trip_counts) & self.varying == 0
        };
        let universal = self.stores_to(array).iter().filter(is_universal);
        universal.map(|store| store.op).collect()
    }

    /// A store to `array` that iterations are sure to race for, unless all it does is store one
    /// value.
    pub(super) fn race(&self, array: Value) -> Option<Op> {
        let races = |store: &&Store| {
            let apart = union(store.subscripts.iter().copied()) | store.guards.branches;
            let shared = self.varying & !apart;
            let matters = self.loads.get(&array) > Some(&Filled::Never) && self.collides(store);
            shared != 0 && (matters || store.value & shared != 0)
        };
        Some(self.stores_to(array).iter().find(races)?.op)
    }

    fn stores_to(&self, array: Value) -> &[Store] {
        self.stores.get(&array).map_or(&[], Vec::as_slice)
    }

    fn collides(&self, store: &Store) -> bool {
        union(store.subscripts.iter().copied()) & self.varying == 0
    }

    /// Whether the dimensions along which `store` doesn't move are small.
    fn covers_enough(&self, store: &Store, array: Value) -> bool {
        let shape = self.ir.ty(array).shape().expect("it has subscripts");
        let mut fixed = shape
            .iter()
            .zip(&store.subscripts)
            .filter(|(_, causes)| *causes & INNER == 0);
        let spare = fixed.try_fold(1i64, |all, (size, _)| all.checked_mul((*size)?));
        spare.is_some_and(|spare| spare <= MAX_SPARE_ELEMENTS)
            && known_elements(self.ir, array) <= MAX_SCRATCH_ELEMENTS
    }

    fn of_value(&self, value: Value) -> Causes {
        self.causes.get(&value).copied().unwrap_or(0)
    }

    fn of_all(&self, values: &[Value]) -> Causes {
        union(values.iter().map(|&value| self.of_value(value)))
    }

    fn block(&mut self, block: Block, state: &mut State, guards: Guards) {
        let ir = self.ir;
        for op in ir.ops(block) {
            let causes = match ir.kind(op) {
                memref::LOAD => self.load(op, state),
                memref::STORE => self.store(op, state, guards),
                scf::IF | scf::INDEX_SWITCH | scf::EXECUTE_REGION => {
                    self.branches(op, state, guards)
                }
                _ if ir.regions(op).len() != 0 => self.repetition(op, state, guards),
                _ if ir.effects(op).intersects(Effects::READS | Effects::WRITES) => {
                    for (_, memref) in ir.accesses(op) {
                        state.scalars.insert(ir.view_root(memref), ANYTHING);
                    }
                    ANYTHING
                }
                _ => self.of_all(ir.operands(op)),
            };
            self.causes
                .extend(ir.results(op).map(|result| (result, causes)));
        }
    }

    fn load(&mut self, op: Op, state: &State) -> Causes {
        let ir = self.ir;
        let memory = memref::Access(op).memref(ir);
        if !is_scalar(ir, memory) {
            let fills = |store: &&Store| self.collides(store) && may_meet(ir, store.op, op);
            let mut filled = Filled::Never;
            for store in self.stores_to(memory).iter().filter(fills) {
                if state.passed.contains(&store.op) {
                    filled = Filled::Always;
                    break;
                }
                filled = Filled::OnSomePaths;
            }
            let worst = self.loads.entry(memory).or_insert(filled);
            *worst = filled.min(*worst);
        }
        match state.scalars.get(&memory) {
            Some(&causes) => causes,
            None if self.written.contains(&ir.view_root(memory)) => ANYTHING,
            None => self.of_all(ir.operands(op)),
        }
    }

    fn store(&mut self, op: Op, state: &mut State, guards: Guards) -> Causes {
        let ir = self.ir;
        let access = memref::Access(op);
        let memory = access.memref(ir);
        let value = self.of_value(access.stored(ir).expect("it is a store"));
        if is_scalar(ir, memory) {
            let root = ir.view_root(memory);
            let causes = if root == memory { value } else { ANYTHING };
            state.scalars.insert(root, causes);
        } else {
            let indices = access.indices(ir).iter();
            let store = Store {
                op,
                value,
                subscripts: indices.map(|&index| self.of_value(index)).collect(),
                guards,
            };
            if self.collides(&store) {
                state.passed.push(op);
            }
            self.stores.entry(memory).or_default().push(store);
        }
        0
    }

    /// Walks an op that runs one of its regions.
    fn branches(&mut self, op: Op, state: &mut State, mut guards: Guards) -> Causes {
        let ir = self.ir;
        let condition = self.of_all(self.ir.operands(op));
        guards.branches |= condition;
        let mut results = condition;
        let mut ends = Vec::new();
        for region in ir.regions(op) {
            let mut end = state.clone();
            if let Some(block) = ir.entry(region) {
                self.block(block, &mut end, guards);
                results |= self.of_all(ir.yielded(block));
            }
            ends.push(end);
        }
        for scalar in written_scalars(ir, op) {
            let at_end = |end: &State| end.scalars.get(&scalar).copied().unwrap_or(ANYTHING);
            let causes = condition | union(ends.iter().map(at_end));
            state.scalars.insert(scalar, causes);
        }
        let before = state.passed.len();
        let array = |&store: &Op| memref::Access(store).memref(ir);
        let fills = |end: &State, store| {
            end.passed[before..]
                .iter()
                .any(|it| array(it) == array(store))
        };
        for store in ends.iter().flat_map(|end| &end.passed[before..]) {
            if ends.iter().all(|end| fills(end, store)) {
                state.passed.push(*store);
            }
        }
        results
    }

    /// Walks a loop or a team, which is taken to run.
    fn repetition(&mut self, op: Op, state: &mut State, mut guards: Guards) -> Causes {
        let ir = self.ir;
        let changed = written_scalars(ir, op);
        for &scalar in &changed {
            state.scalars.entry(scalar).and_modify(|it| *it |= INNER);
        }
        let operands = ir.operands(op);
        // These are the arguments of the body in its first trip.
        let mut first_values = match ir.kind(op) {
            scf::FOR => [&scf::For(op).bounds(ir)[..1], scf::For(op).initial(ir)].concat(),
            scf::PARALLEL | scf::WHILE => operands.to_vec(),
            _ => Vec::new(),
        };
        guards.trip_counts |= match ir.kind(op) {
            scf::WHILE => ANYTHING,
            _ => self.of_all(operands),
        };
        for block in ir.regions(op).filter_map(|region| ir.entry(region)) {
            for (at, &argument) in ir.arguments(block).iter().enumerate() {
                let first = first_values.get(at);
                let causes = first.map_or(ANYTHING, |&first| self.of_value(first));
                self.causes.insert(argument, causes | INNER);
            }
            self.block(block, state, guards);
            // The second region of an `scf.while` gets what follows the condition.
            if ir.kind(ir.terminator(block)) == scf::CONDITION {
                guards.branches |= self.of_value(scf::While(op).condition(ir));
                first_values = scf::While(op).forwarded(ir).to_vec();
            }
        }
        state
            .scalars
            .extend(changed.into_iter().map(|scalar| (scalar, ANYTHING)));
        ANYTHING
    }
}

fn written_roots(ir: &Ir, owner: Op) -> FxHashSet<Value> {
    let mut roots = FxHashSet::default();
    ir.walk(owner, &mut |op| {
        let writes = ir.accesses(op).filter(|it| it.0 != AccessKind::Read);
        roots.extend(writes.map(|(_, memref)| ir.view_root(memref)));
    });
    roots
}

fn written_scalars(ir: &Ir, owner: Op) -> FxHashSet<Value> {
    let mut roots = written_roots(ir, owner);
    roots.retain(|&root| is_scalar(ir, root));
    roots
}

fn union(causes: impl Iterator<Item = Causes>) -> Causes {
    causes.fold(0, |all, causes| all | causes)
}

/// The product of the static sizes of `array`.
pub(super) fn known_elements(ir: &Ir, array: Value) -> i64 {
    let sizes = ir.ty(array).shape().into_iter().flatten().flatten();
    sizes.fold(1, i64::saturating_mul)
}

/// False if a constant subscript keeps two accesses apart.
fn may_meet(ir: &Ir, a: Op, b: Op) -> bool {
    let [a, b] = [a, b].map(|op| memref::Access(op).indices(ir).iter());
    let mut constants = a
        .zip(b)
        .filter_map(|(&a, &b)| ir.constant_int(a).zip(ir.constant_int(b)));
    constants.all(|(a, b)| a == b)
}
