//! `fuse-nests`: makes one loop of neighbouring ones that go through the same iterations.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) {
//!   memref.store %x, %a[%i] : memref<?xf32>
//! }
//! scf.parallel (%j) = (%c0) to (%n) step (%c1) {
//!   %once = memref.load %a[%j] : memref<?xf32>
//!   ...
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) {
//!   memref.store %x, %a[%i] : memref<?xf32>
//!   %once = memref.load %a[%i] : memref<?xf32>  // `tile-nests` will forward the store to it
//!   ...
//! }
//! ```
//!
//! This is *loop fusion*. It is right if no iteration of one loop touches an element that a
//! different iteration of another writes. It saves launches, and once loads are shared and
//! forwarded, whole passes over memory.

use std::iter::zip;

use gangplank_frontend::dialects::{acc, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{
    Attr, Builder, Ir, Mapping, NewOp, Op, Position, Result, Traits, Value, Values,
};
use indexmap::IndexSet;

use super::host;
use super::loops::has_loops;
use super::nest::{Nest, rewrite_regions};
use crate::analysis::alias;
use crate::analysis::alias::AliasResult;
use crate::analysis::dims::Dims;
use crate::analysis::subscripts::{Address, Addresses};
use crate::analysis::target::TargetInfo;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "fuse-nests",
    "Fuses neighbouring parallel loops",
    Anchor::Module,
    run,
);

/// A larger loop has work enough for a launch of its own, and could not be tiled.
const MAX_OPS: usize = 200;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    rewrite_regions(ir, module, |ir, nests| {
        let mut versions = Vec::new();
        let mut nests = nests.into_iter().peekable();
        while let Some(first) = nests.next() {
            let mut group = Group {
                nests: vec![first],
                apart: IndexSet::new(),
                equal: IndexSet::new(),
            };
            while nests
                .next_if(|&next| group.admit(ir, next, context.target))
                .is_some()
            {}
            versions.extend(group.fuse(ir));
        }
        versions
    });
    Ok(())
}

/// Nests that can be fused, given what the host checks.
struct Group {
    nests: Vec<Nest>,
    /// The memrefs that must not overlap.
    apart: IndexSet<[Value; 2]>,
    /// The bounds that must be equal.
    equal: IndexSet<[Value; 2]>,
}

fn is_fusable(ir: &Ir, nest: Nest) -> bool {
    let op = nest.parallel.0;
    ir.constant(nest.condition).is_some()
        && nest.is_over_blocks(ir)
        && nest.is_free(ir)
        && nest.knows(ir, nest.parallel.bounds(ir).as_flattened())
        && !nest.is_opaque(ir)
        && !ir.any_inside(op, |it| ir.has(it, Traits::LOOP) && ir.kind(it) != scf::FOR)
}

impl Group {
    /// Adds `next` to the group if fusing it is both right and worthwhile, and says whether it was.
    fn admit(&mut self, ir: &mut Ir, next: Nest, target: &TargetInfo) -> bool {
        if self.gains_by(ir, next, target)
            && let Some(between) = self.ops_before(ir, next)
            && let Some(equal) = bounds_to_compare(ir, self.nests[0].parallel, next.parallel)
            && let Some(apart) = next.rule_out(
                ir,
                self.nests.iter().flat_map(|&it| conflicts(ir, it, next)),
            )
        {
            for op in between {
                ir.place(op, Position::Before(self.nests[0].parallel.0));
            }
            self.apart.extend(apart);
            self.equal.extend(equal);
            self.nests.push(next);
            return true;
        }
        false
    }

    /// Whether the group and `next` are loops of one kind, and would make a good kernel together.
    fn gains_by(&self, ir: &Ir, next: Nest, target: &TargetInfo) -> bool {
        let first = self.nests[0];
        let all = || self.nests.iter().copied().chain([next]);
        let size: usize = all()
            .map(|nest| ir.collect(nest.parallel.0, |_| true).len())
            .sum();
        // Buffers that had to share a binding would be copied at every launch. Results pass through
        // scratch buffers.
        let is_result = |value| {
            ir.defining_op(value)
                .is_some_and(|op| ir.is_inside(op, first.region) && !ir.effects(op).is_empty())
        };
        let loops = all().map(|nest| nest.parallel.0);
        let used = loops.flat_map(|op| ir.captures(op).into_iter().chain(ir.results(op)));
        let is_buffer = |&value: &Value| ir.ty(value).is_memref() || is_result(value);
        let buffers: IndexSet<Value> = used.filter(is_buffer).collect();
        // A reduction, or a second inner loop, would keep a nest with inner loops from being tiled.
        let looping = all().filter(|it| has_loops(ir, it.parallel.0)).count();
        all().all(|nest| is_fusable(ir, nest) && nest.can_run(ir))
            && size <= MAX_OPS
            && (looping == 0 || looping == 1 && !all().any(|nest| nest.parallel.reduces(ir)))
            && Dims::declared(ir, first.parallel.0) == Dims::declared(ir, next.parallel.0)
            && first.parallel.bounds(ir).len() == next.parallel.bounds(ir).len()
            // One is left for the auxiliary binding.
            && target.ask(|it| buffers.len() < it.device.max_storage_buffers as usize)
    }

    /// What stands between the group and `next`, if neither that nor `next` has to wait for the
    /// group.
    fn ops_before(&self, ir: &Ir, next: Nest) -> Option<Vec<Op>> {
        let last = self.nests.last()?.parallel.0;
        let following = std::iter::successors(ir.next_op(last), |&op| ir.next_op(op));
        let between: Vec<Op> = following.take_while(|&op| op != next.parallel.0).collect();
        let waits = |user| {
            ir.self_and_ancestors(user)
                .any(|op| op == next.parallel.0 || between.contains(&op))
        };
        let mut results = self.nests.iter().flat_map(|it| ir.results(it.parallel.0));
        let is_free = between.iter().all(|&op| ir.effects(op).is_pure())
            && !results.any(|result| ir.users(result).any(waits));
        is_free.then_some(between)
    }

    /// The fused loop, and the originals for the launches that it doesn't suit.
    fn fuse(self, ir: &mut Ir) -> Vec<Nest> {
        let [first, _, ..] = self.nests[..] else {
            return self.nests;
        };
        let is_sure_of_bounds = self.equal.is_empty();
        let mut conditions = Values::from_elem(first.apart(ir, self.apart), 1);
        for [own, other] in self.equal {
            host::hoist(ir, first.region, &[own, other]);
            conditions.push(first.host(ir).cmpi(IntPredicate::Eq, own, other));
        }
        let condition = first.host(ir).all(conditions);
        let loops: Vec<_> = self.nests.iter().map(|nest| nest.parallel).collect();
        let fused = concatenate(ir, &loops);

        let mut results = ir.results(fused.0);
        let mut versions = vec![first.with_loop(fused).only_if(ir, condition)];
        for nest in self.nests {
            let reductions = ir.results(nest.parallel.0).len();
            let initial: Values = results.by_ref().take(reductions).collect();
            ir.set_operand_group(nest.parallel.0, "initVals", &initial);
            // Sizes that merely may be equal often aren't, so only aliasing counts as unusual.
            if is_sure_of_bounds {
                ir.set_attr(nest.parallel.0, gangplank::FALLBACK, Attr::Unit);
            }
            versions.push(nest.unless(ir, condition));
        }
        versions
    }
}

/// The bounds of two loops that the host must find equal. `None` if they are sure to differ.
fn bounds_to_compare(ir: &Ir, one: scf::Parallel, other: scf::Parallel) -> Option<Vec<[Value; 2]>> {
    let mut pairs = Vec::new();
    for (own, other) in zip(one.bounds(ir).concat(), other.bounds(ir).concat()) {
        match (ir.constant_int(own), ir.constant_int(other)) {
            (Some(own), Some(other)) if own != other => return None,
            (None, _) | (_, None) if own != other => pairs.push([own, other]),
            _ => {}
        }
    }
    Some(pairs)
}

/// One loop, before the first of `loops`, with the bodies and the reductions of all.
fn concatenate(ir: &mut Ir, loops: &[scf::Parallel]) -> scf::Parallel {
    let initial: Values = loops.iter().flat_map(|it| it.initial(ir)).collect();
    let bounds = loops[0].bounds(ir);
    let dims = ir.attr(loops[0].0, acc::PAR_DIMS).cloned();
    let mut b = Builder::before(ir, loops[0].0);
    let fused = scf::Parallel::create(&mut b, &bounds, &initial);
    if let Some(dims) = dims {
        b.set_attr(fused.0, acc::PAR_DIMS, dims);
    }
    let variables = fused.induction_variables(&b);
    let body = b.body(fused.0);
    let mut b = b.at_end(body);
    let mut mapping = Mapping::default();
    let mut terms = Values::new();
    for parallel in loops {
        let own = b.body(parallel.0);
        terms.extend(b.copy_block(own, &variables, &mut mapping));
    }
    let reduce = NewOp::new(scf::REDUCE).operands(&terms);
    let reduce = b.insert(reduce.regions(terms.len()));
    let combiners: Vec<_> = loops
        .iter()
        .flat_map(|parallel| ir.regions(ir.terminator(ir.body(parallel.0))))
        .collect();
    for (from, to) in combiners.into_iter().zip(ir.regions(reduce)) {
        ir.clone_region(from, to, &mut mapping);
    }
    fused
}

/// One access of a nest to a memref.
struct Touch {
    writes: bool,
    memref: Value,
    address: Option<Address>,
}

/// Whether the memrefs alias, for each pair of accesses that could carry a dependence between
/// different iterations of the fused loop.
fn conflicts(ir: &Ir, earlier: Nest, later: Nest) -> Vec<AliasResult> {
    let variables = earlier.parallel.induction_variables(ir);
    let mut addresses = Addresses::inside(earlier.region);
    for (own, &other) in zip(later.parallel.induction_variables(ir), &variables) {
        addresses.equate(own, other);
    }
    let [before, after] = [earlier, later].map(|nest| {
        let mut touches = Vec::new();
        for op in ir.collect(nest.parallel.0, |_| true) {
            touches.extend(ir.accesses(op).map(|(kind, memref)| Touch {
                writes: kind != AccessKind::Read,
                memref,
                address: addresses.of(ir, op),
            }));
        }
        touches
    });
    let is_invariant = |value| {
        !ir.is_defined_inside(value, earlier.parallel.0)
            && !ir.is_defined_inside(value, later.parallel.0)
    };
    // Two accesses meet only within an iteration if each induction variable can be read back from a
    // subscript that they have in common.
    let stay_in_iteration = |one: &Address, other: &Address| {
        let own = zip(addresses.base(one), &one.offsets);
        let others = zip(addresses.base(other), &other.offsets);
        let common = zip(own, others).filter(|(own, other)| own == other);
        let is_told = |&variable: &Value| {
            let mut linear = common.clone().filter_map(|((it, _), _)| it.split(variable));
            linear.any(|(slope, rest)| {
                matches!(slope.as_constant(), Some(1 | -1)) && rest.symbols().all(is_invariant)
            })
        };
        let ty = ir.ty(one.memref).as_memref();
        one.memref == other.memref
            && ty.is_some_and(|ty| ty.layout.is_none())
            && is_invariant(one.memref)
            && variables.iter().all(is_told)
    };
    let mut conflicts = Vec::new();
    for one in &before {
        for other in after.iter().filter(|other| one.writes || other.writes) {
            match (&one.address, &other.address) {
                (Some(one), Some(other)) if stay_in_iteration(one, other) => {}
                _ => conflicts.push(alias::of_memrefs(ir, one.memref, other.memref)),
            }
        }
    }
    conflicts
}
