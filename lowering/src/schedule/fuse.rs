//! `fuse-nests`: makes one loop of neighbouring ones that go through the same iterations.
//!
//! That is right if no iteration of one touches an element that a different iteration of another
//! writes. It saves launches, and once loads are shared and forwarded, whole passes over memory.

use gangplank_frontend::dialects::{acc, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{
    Attr, Builder, Ir, Mapping, NewOp, Op, Position, Result, Traits, Value, Values,
};
use indexmap::IndexSet;

use super::host;
use super::nest::{Nest, rewrite_regions};
use crate::analysis::alias;
use crate::analysis::dims::Dims;
use crate::analysis::subscripts::{Address, Addresses};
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
    // One is left for the auxiliary binding.
    let bindings = (context.target.device.max_storage_buffers as usize).saturating_sub(1);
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
                .next_if(|&next| group.admit(ir, next, bindings).is_some())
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
    apart: IndexSet<[Value; 2]>,
    /// Bounds.
    equal: IndexSet<[Value; 2]>,
}

fn has_loops(ir: &Ir, nest: Nest) -> bool {
    ir.find(nest.parallel.0, &mut |op| ir.has(op, Traits::LOOP))
        .is_some()
}

fn is_fusable(ir: &Ir, nest: Nest) -> bool {
    let op = nest.parallel.0;
    ir.constant(nest.condition).is_some()
        && nest.is_over_blocks(ir)
        && nest.is_free(ir)
        && nest.knows(ir, nest.parallel.bounds(ir).as_flattened())
        && !ir
            .effects(op)
            .intersects(Effects::UNKNOWN | Effects::CONVERGES)
        && ir
            .find(op, &mut |inner| {
                ir.has(inner, Traits::LOOP) && ir.kind(inner) != scf::FOR
            })
            .is_none()
}

impl Group {
    fn admit(&mut self, ir: &mut Ir, next: Nest, bindings: usize) -> Option<()> {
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
        let used = all().flat_map(|nest| {
            ir.captures(nest.parallel.0)
                .into_iter()
                .chain(ir.results(nest.parallel.0))
        });
        let buffers = used
            .filter(|&value| ir.ty(value).is_memref() || is_result(value))
            .collect::<IndexSet<_>>()
            .len();
        // A reduction, or a second inner loop, would keep a nest with inner loops from being tiled.
        let looping = all().filter(|&nest| has_loops(ir, nest)).count();
        let suits = all().all(|nest| is_fusable(ir, nest) && nest.can_run(ir))
            && size <= MAX_OPS
            && buffers <= bindings
            && (looping == 0 || looping == 1 && !all().any(|nest| nest.parallel.reduces(ir)))
            && Dims::declared(ir, first.parallel.0) == Dims::declared(ir, next.parallel.0)
            && first.parallel.induction_variables(ir).len()
                == next.parallel.induction_variables(ir).len();
        suits.then_some(())?;

        let between = self.ops_before(ir, next)?;
        let mut equal = Vec::new();
        for (&own, &other) in first
            .parallel
            .bounds(ir)
            .as_flattened()
            .iter()
            .zip(next.parallel.bounds(ir).as_flattened())
        {
            match ir.constant_int(own).zip(ir.constant_int(other)) {
                Some((own, other)) => (own == other).then_some(())?,
                None => equal.extend((own != other).then_some([own, other])),
            }
        }
        let apart = self
            .nests
            .iter()
            .map(|&earlier| independence(ir, earlier, next))
            .collect::<Option<Vec<_>>>()?;
        between
            .into_iter()
            .for_each(|op| ir.place(op, Position::Before(first.parallel.0)));
        self.apart.extend(apart.into_iter().flatten());
        self.equal.extend(equal);
        self.nests.push(next);
        Some(())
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
        let mut results = self
            .nests
            .iter()
            .flat_map(|nest| ir.results(nest.parallel.0));
        let is_free = between
            .iter()
            .all(|&op| Effects::UNSPECULATABLE.contains(ir.effects(op)))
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
        let fused = concatenate(
            ir,
            &self
                .nests
                .iter()
                .map(|nest| nest.parallel)
                .collect::<Vec<_>>(),
        );

        let mut results = ir.results(fused.0);
        let mut versions = vec![
            Nest {
                parallel: fused,
                ..first
            }
            .only_if(ir, condition),
        ];
        for nest in self.nests {
            let initial: Values = results
                .by_ref()
                .take(nest.parallel.initial(ir).len())
                .collect();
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

/// One loop, before the first of `loops`, with the bodies and the reductions of all.
fn concatenate(ir: &mut Ir, loops: &[scf::Parallel]) -> scf::Parallel {
    let initial: Values = loops
        .iter()
        .flat_map(|parallel| parallel.initial(ir))
        .collect();
    let bounds = loops[0].bounds(ir);
    let dims = ir.attr(loops[0].0, acc::PAR_DIMS).cloned();
    let mut b = Builder::before(ir, loops[0].0);
    let fused = scf::Parallel::create(&mut b, &bounds, &initial);
    dims.into_iter()
        .for_each(|dims| b.set_attr(fused.0, acc::PAR_DIMS, dims));
    let counters = fused.induction_variables(&b);
    let body = b.body(fused.0);
    let mut b = b.at_end(body);
    let mut mapping = Mapping::default();
    let mut terms = Values::new();
    for parallel in loops {
        let own = b.body(parallel.0);
        terms.extend(b.copy_block(own, &counters, &mut mapping));
    }
    let reduce = b.insert(
        NewOp::new(scf::REDUCE)
            .operands(&terms)
            .regions(terms.len()),
    );
    let combiners: Vec<_> = loops
        .iter()
        .flat_map(|parallel| ir.regions(ir.terminator(ir.body(parallel.0))))
        .collect();
    for (from, to) in combiners.into_iter().zip(ir.regions(reduce)) {
        ir.clone_region(from, to, &mut mapping);
    }
    fused
}

/// The memrefs that must not overlap for the two nests to meet only in equal iterations.
fn independence(ir: &Ir, earlier: Nest, later: Nest) -> Option<Vec<[Value; 2]>> {
    let counters = earlier.parallel.induction_variables(ir);
    let mut addresses = Addresses::inside(earlier.region);
    later
        .parallel
        .induction_variables(ir)
        .into_iter()
        .zip(&counters)
        .for_each(|(own, &other)| addresses.equate(own, other));
    let mut touches = |nest: Nest| -> Vec<(bool, Value, Option<Address>)> {
        let ops = ir.collect(nest.parallel.0, |_| true).into_iter();
        let accesses = ops.flat_map(|op| ir.accesses(op).map(move |access| (op, access)));
        accesses
            .map(|(op, (access, memref))| {
                (access != AccessKind::Read, memref, addresses.of(ir, op))
            })
            .collect()
    };
    let before = touches(earlier);
    let after = touches(later);
    let is_fixed = |value| {
        [earlier, later]
            .iter()
            .all(|nest| !ir.is_defined_inside(value, nest.parallel.0))
    };
    // Each counter can be read back from a subscript that the two have in common.
    let name_one_iteration = |one: &Address, other: &Address| {
        let subscripts = addresses
            .base(one)
            .iter()
            .zip(addresses.base(other))
            .zip(one.offsets.iter().zip(&other.offsets));
        let common =
            subscripts.filter(|((own, other), offsets)| own == other && offsets.0 == offsets.1);
        let tells = |&counter: &Value| {
            let mut linear = common
                .clone()
                .filter_map(|((subscript, _), _)| subscript.split(counter));
            linear.any(|(slope, rest)| {
                matches!(slope.as_constant(), Some(1 | -1)) && rest.symbols().all(is_fixed)
            })
        };
        one.memref == other.memref
            && ir
                .ty(one.memref)
                .as_memref()
                .is_some_and(|ty| ty.layout.is_none())
            && is_fixed(one.memref)
            && counters.iter().all(tells)
    };
    let mut apart = Vec::new();
    for (one, other) in before
        .iter()
        .flat_map(|one| after.iter().map(move |other| (one, other)))
    {
        if (one.0 || other.0)
            && !one
                .2
                .as_ref()
                .zip(other.2.as_ref())
                .is_some_and(|(a, b)| name_one_iteration(a, b))
        {
            apart.extend(earlier.rule_out(ir, alias::of_memrefs(ir, one.1, other.1))?);
        }
    }
    Some(apart)
}
