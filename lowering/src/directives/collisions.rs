//! Finds the stores with which several iterations of a loop hit the same element of an array.
//!
//! The [dependence analysis](crate::analysis::dependence) proves that they never do. This shows the opposite,
//! for loops that the source calls independent. It walks the body once, as far as the first trip of
//! each inner loop, and notes what every value depends on. A subscript that doesn't depend on a
//! counter is the same for all values of that counter.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Block, Ir, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::variables::is_scalar;

/// What a value depends on: a bit for each counter of the loop, and [`INNER`].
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
    subscripts: Vec<Causes>,
    control: Control,
}

/// What decides whether an op runs.
#[derive(Clone, Copy, Default)]
struct Control {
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
    /// The bits of those counters that may take several values.
    counters: Causes,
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
        let (causes, stores, loads) = Default::default();
        let mut this = Self {
            ir,
            counters: 0,
            written: written_roots(ir, op),
            causes,
            stores,
            loads,
        };
        let trips = scf::Parallel(op).static_trips(ir);
        for (at, (counter, trips)) in scf::Parallel(op)
            .induction_variables(ir)
            .into_iter()
            .zip(trips)
            .enumerate()
        {
            let bit = if trips.is_some_and(|trips| trips < 2) {
                0
            } else {
                1 << at.min(62)
            };
            this.counters |= bit;
            this.causes.insert(counter, bit);
        }
        if let Some(team) = numbered_team {
            let may_differ = |&value: &Value| {
                ir.is_defined_inside(value, team) && ir.constant_int(value).is_none()
            };
            this.causes.extend(
                ir.captures(op)
                    .into_iter()
                    .filter(may_differ)
                    .map(|value| (value, ANYTHING)),
            );
        }
        if this.counters != 0 {
            this.block(ir.body(op), &mut State::default(), Control::default());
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
                && (store.control.branches | store.control.trip_counts) & self.counters == 0
        };
        self.stores_to(array)
            .iter()
            .filter(is_universal)
            .map(|store| store.op)
            .collect()
    }

    /// A store to `array` that iterations are sure to race for, unless all it does is store one
    /// value.
    pub(super) fn race(&self, array: Value) -> Option<Op> {
        let races = |store: &&Store| {
            let apart = store
                .subscripts
                .iter()
                .fold(store.control.branches, |all, causes| all | causes);
            let shared = self.counters & !apart;
            let matters = self.loads.get(&array) > Some(&Filled::Never) && self.collides(store);
            shared != 0 && (matters || self.of_value(self.ir.operand(store.op, 0)) & shared != 0)
        };
        self.stores_to(array)
            .iter()
            .find(races)
            .map(|store| store.op)
    }

    fn stores_to(&self, array: Value) -> &[Store] {
        self.stores.get(&array).map_or(&[], Vec::as_slice)
    }

    fn collides(&self, store: &Store) -> bool {
        store
            .subscripts
            .iter()
            .all(|causes| causes & self.counters == 0)
    }

    /// Whether the dimensions along which `store` doesn't move are small.
    fn covers_enough(&self, store: &Store, array: Value) -> bool {
        let shape = self.ir.ty(array).shape().unwrap_or_default();
        let mut fixed = shape
            .iter()
            .zip(&store.subscripts)
            .filter(|(_, causes)| *causes & INNER == 0);
        let spare = fixed.try_fold(1i64, |all, (size, _)| all.checked_mul((*size)?));
        let known = shape
            .iter()
            .flatten()
            .fold(1i64, |all, &size| all.saturating_mul(size));
        spare.is_some_and(|spare| spare <= MAX_SPARE_ELEMENTS) && known <= MAX_SCRATCH_ELEMENTS
    }

    fn of_value(&self, value: Value) -> Causes {
        self.causes.get(&value).copied().unwrap_or(0)
    }

    fn of_all(&self, values: &[Value]) -> Causes {
        values
            .iter()
            .fold(0, |all, &value| all | self.of_value(value))
    }

    fn block(&mut self, block: Block, state: &mut State, control: Control) {
        let ir = self.ir;
        for op in ir.ops(block) {
            let causes = match ir.kind(op) {
                memref::LOAD => self.load(op, state),
                memref::STORE => self.store(op, state, control),
                scf::IF | scf::INDEX_SWITCH | scf::EXECUTE_REGION => {
                    self.branches(op, state, control)
                }
                _ if ir.regions(op).len() != 0 => self.repetition(op, state, control),
                _ if ir.effects(op).intersects(Effects::READS | Effects::WRITES) => {
                    state.scalars.extend(
                        ir.accesses(op)
                            .map(|access| (ir.view_root(access.1), ANYTHING)),
                    );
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
        let memory = self.ir.operand(op, 0);
        if !is_scalar(ir, memory) {
            let fills = |store: &&Store| self.collides(store) && may_meet(ir, store.op, op);
            let how = |store: &Store| {
                if state.passed.contains(&store.op) {
                    Filled::Always
                } else {
                    Filled::OnSomePaths
                }
            };
            let filled = self
                .stores_to(memory)
                .iter()
                .filter(fills)
                .map(how)
                .max()
                .unwrap_or(Filled::Never);
            self.loads
                .entry(memory)
                .and_modify(|worst| *worst = filled.min(*worst))
                .or_insert(filled);
        }
        match state.scalars.get(&memory) {
            Some(&causes) => causes,
            None if self.written.contains(&ir.view_root(memory)) => ANYTHING,
            None => self.of_all(ir.operands(op)),
        }
    }

    fn store(&mut self, op: Op, state: &mut State, control: Control) -> Causes {
        let ir = self.ir;
        let memory = self.ir.operand(op, 1);
        if is_scalar(ir, memory) {
            let root = ir.view_root(memory);
            state.scalars.insert(
                root,
                if root == memory {
                    self.of_value(ir.operand(op, 0))
                } else {
                    ANYTHING
                },
            );
        } else {
            let subscripts = ir
                .operand_group(op, "indices")
                .iter()
                .map(|&index| self.of_value(index))
                .collect();
            let store = Store {
                op,
                subscripts,
                control,
            };
            state.passed.extend(self.collides(&store).then_some(op));
            self.stores.entry(memory).or_default().push(store);
        }
        0
    }

    /// For an op that runs one of its regions.
    fn branches(&mut self, op: Op, state: &mut State, control: Control) -> Causes {
        let ir = self.ir;
        let condition = self.of_all(self.ir.operands(op));
        let mut results = condition;
        let mut ends = Vec::new();
        for region in ir.regions(op) {
            let mut end = state.clone();
            if let Some(block) = ir.entry(region) {
                self.block(
                    block,
                    &mut end,
                    Control {
                        branches: control.branches | condition,
                        ..control
                    },
                );
                results |= self.of_all(ir.operands(ir.terminator(block)));
            }
            ends.push(end);
        }
        for scalar in written_roots(ir, op)
            .into_iter()
            .filter(|&root| is_scalar(ir, root))
        {
            let at_end = |end: &State| end.scalars.get(&scalar).copied().unwrap_or(ANYTHING);
            state.scalars.insert(
                scalar,
                ends.iter().fold(condition, |all, end| all | at_end(end)),
            );
        }
        let before = state.passed.len();
        let fills = |end: &State, store: Op| {
            end.passed[before..]
                .iter()
                .any(|&other| ir.operand(other, 1) == ir.operand(store, 1))
        };
        let new = ends.iter().flat_map(|end| &end.passed[before..]);
        state
            .passed
            .extend(new.filter(|&&store| ends.iter().all(|end| fills(end, store))));
        results
    }

    /// For a loop or a team, which is taken to run.
    fn repetition(&mut self, op: Op, state: &mut State, mut control: Control) -> Causes {
        let ir = self.ir;
        let changed: Vec<Value> = written_roots(ir, op)
            .into_iter()
            .filter(|&root| is_scalar(ir, root))
            .collect();
        for scalar in &changed {
            state
                .scalars
                .entry(*scalar)
                .and_modify(|causes| *causes |= INNER);
        }
        let operands = ir.operands(op);
        let mut first_values = Vec::new();
        match ir.kind(op) {
            scf::FOR => first_values.extend(operands[..1].iter().chain(&operands[3..])),
            scf::PARALLEL | scf::WHILE => first_values.extend(operands),
            _ => {}
        }
        control.trip_counts |= if ir.kind(op) == scf::WHILE {
            ANYTHING
        } else {
            self.of_all(operands)
        };
        for block in ir.regions(op).filter_map(|region| ir.entry(region)) {
            for (at, &argument) in ir.arguments(block).iter().enumerate() {
                let causes = first_values
                    .get(at)
                    .map_or(ANYTHING, |&first| self.of_value(first));
                self.causes.insert(argument, causes | INNER);
            }
            self.block(block, state, control);
            // The second region of an `scf.while` gets what follows the condition.
            if let (scf::CONDITION, [condition, passed @ ..]) = (
                ir.kind(ir.terminator(block)),
                ir.operands(ir.terminator(block)),
            ) {
                control.branches |= self.of_value(*condition);
                first_values = passed.to_vec();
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
        roots.extend(
            ir.accesses(op)
                .filter(|access| access.0 != AccessKind::Read)
                .map(|access| ir.view_root(access.1)),
        );
    });
    roots
}

/// False if a constant subscript keeps two accesses apart.
fn may_meet(ir: &Ir, a: Op, b: Op) -> bool {
    let mut pairs = ir
        .operand_group(a, "indices")
        .iter()
        .zip(ir.operand_group(b, "indices"));
    pairs.all(|(&a, &b)| {
        ir.constant_int(a)
            .zip(ir.constant_int(b))
            .is_none_or(|(a, b)| a == b)
    })
}
