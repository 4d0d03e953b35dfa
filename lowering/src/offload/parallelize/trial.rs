//! A copy of a nest to work on, which in the end takes the nest's place or is thrown away.
//!
//! ```text
//! scf.execute_region {        the frame
//!   ...                       what the host works out first
//!   scf.execute_region {      the body
//!     scf.for ...             the copy
//!   }
//! }
//! affine.for ...              the original
//! ```

use gangplank_frontend::dialects::{Dialect, acc, affine, arith, func, memref, scf, ub};
use gangplank_frontend::enums::{AddressSpace, FromAttr};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Mapping, NewOp, Op, Position, Traits, Type, Value, Values,
    layout,
};

use super::report::Reason;
use crate::analysis::device_code::is_launch;
use crate::analysis::variables::is_pure;
use crate::offload::plan::argument_type;
use crate::offload::{is_parallel, region};
use crate::transforms::inline::{inline_calls, inlined_size};
use crate::transforms::serialize::forall_to_parallel;
use crate::transforms::{canonicalize, capture, cse, index_to_arith, licm, lower_affine, mem2reg};

/// A nest of more ops would take longer to compile than most take to run.
const MAX_OPS: u64 = 4096;
const MAX_DEPTH: usize = 12;
/// The most elements in an array that each thread gets a copy of.
const MAX_PRIVATE_ELEMENTS: i64 = 1024;

#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub(super) original: Op,
    frame: Op,
    pub(super) body: Op,
}

/// Refuses what is not worth copying.
pub(super) fn admit(ir: &Ir, nest: Op, symbols: &mut SymbolTable) -> Result<(), Reason> {
    if let Some(launch) = ir.find(nest, &mut |op| is_launch(ir, op)) {
        return Err(Reason::at("it launches the kernel", ir.loc(launch)));
    }
    if !matches!(ir.kind(nest), scf::FOR | affine::FOR) {
        return Err(Reason::new(
            "its iterations can't be counted before it runs",
        ));
    }
    let size = inlined_size(ir, nest, symbols);
    let is_small = matches!(size, Ok(..=MAX_OPS));
    let variable = ir.arguments(ir.body(nest))[0];
    // Such a loop is often there to be timed.
    if !ir.is_used(variable) && holds_parallel_loop(ir, nest, is_small, symbols) {
        return Err(Reason::new("it repeats the same launches"));
    }
    if ir.results(nest).any(|result| ir.ty(result).is_memref()) {
        return Err(Reason::new(
            "it passes a buffer from one iteration to the next",
        ));
    }
    match size {
        Ok(_) if is_small && depth(ir, nest) <= MAX_DEPTH => Ok(()),
        Ok(_) => Err(Reason::new("it is too large to analyse")),
        Err(error) => Err(Reason::at("device code can't make the call", error.loc)),
    }
}

/// `follows_calls` is only for an `op` whose calls are known to end.
fn holds_parallel_loop(ir: &Ir, op: Op, follows_calls: bool, symbols: &mut SymbolTable) -> bool {
    ir.any_inside(op, |inner| {
        if !follows_calls || ir.kind(inner) != func::CALL {
            return is_parallel(ir, inner);
        }
        let callee = symbols.resolve(ir, inner, "callee");
        callee.is_some_and(|callee| holds_parallel_loop(ir, callee, true, symbols))
    })
}

fn depth(ir: &Ir, op: Op) -> usize {
    let inner = ir.children(op).map(|child| depth(ir, child)).max();
    inner.unwrap_or(0) + usize::from(ir.has(op, Traits::LOOP))
}

impl Trial {
    pub(super) fn start(ir: &mut Ir, original: Op) -> Self {
        let types = ir.result_types(original);
        let mut b = Builder::before(ir, original);
        let frame = b.insert(NewOp::new(scf::EXECUTE_REGION).regions(1));
        let (block, _) = b.open_region(frame, 0, &[]);
        b.position = Position::End(block);
        let body = b.insert(NewOp::new(scf::EXECUTE_REGION).results(&types).regions(1));
        b.statement(scf::YIELD, &[]);
        let (block, _) = b.open_region(body, 0, &[]);
        b.position = Position::End(block);
        let copy = b.copy(original, &mut Mapping::default());
        let results: Values = b.results(copy).collect();
        b.statement(scf::YIELD, &results);
        Self {
            original,
            frame,
            body,
        }
    }

    /// Builds what the host works out first.
    pub(super) fn host(self, ir: &mut Ir) -> Builder<'_> {
        Builder::before(ir, self.body)
    }

    /// Leaves only ops that the analyses understand and that every device can run.
    pub(super) fn normalize(self, ir: &mut Ir, symbols: &mut SymbolTable) -> Result<(), Reason> {
        let body = self.body;
        if let Err(error) = lower_to_scf(ir, body, symbols) {
            return Err(Reason::at("device code can't hold the op", error.loc));
        }
        if let Some(op) = ir.find(body, &mut |op| !is_supported(ir, op)) {
            let text = match ir.kind(op) {
                func::CALL => "device code can't make the call".into(),
                _ => format!("it holds the `{}`", ir.name(op)),
            };
            return Err(Reason::at(text, ir.loc(op)));
        }
        for op in ir.collect(body, |op| ir.kind(op) == scf::FOR) {
            count_in_index(ir, scf::For(op));
        }
        // All mentions of a global must become one value, to be seen as one variable.
        for value in ir.captures(body) {
            if let Some(global) = ir.defined_by(value, memref::GET_GLOBAL) {
                let copy = ir.clone_op(global, &mut Mapping::default(), ir.start(ir.body(body)));
                ir.replace_uses_inside(value, ir.result(copy), body);
            }
        }
        self.simplify(ir);
        Ok(())
    }

    /// Afterwards, what is the same throughout the nest is computed before the body.
    pub(super) fn simplify(self, ir: &mut Ir) {
        let body = self.body;
        canonicalize::run_on(ir, body);
        mem2reg::run_on(ir, body);
        canonicalize::run_on(ir, body);
        licm::run_on(ir, body);
        cse::run_on(ir, body);
        for op in ir.children(body).collect::<Vec<_>>() {
            let is_outside = |&value: &Value| !ir.is_defined_inside(value, body);
            if is_pure(ir, op)
                && !ir.has(op, Traits::TERMINATOR)
                && ir.operands(op).iter().all(is_outside)
            {
                ir.place(op, Position::Before(body));
            }
        }
    }

    pub(super) fn abandon(self, ir: &mut Ir) {
        ir.erase(self.frame);
    }

    /// Has the copy run when `condition` holds, and the original otherwise.
    pub(super) fn commit(self, ir: &mut Ir, condition: Value) {
        let Self {
            original,
            frame,
            body,
        } = self;
        let is_certain = ir.constant_int(condition) == Some(1);
        let takes_over_offload = is_certain && ir.any_inside(original, |op| is_parallel(ir, op));
        for region in ir.collect(body, |op| ir.kind(op) == acc::COMPUTE_REGION) {
            if !takes_over_offload {
                ir.set_attr(region, region::NAME_SUFFIX, Attr::string("loop"));
            }
            capture::close_region(ir, region);
        }
        let inline_body = |b: &mut Builder| {
            let block = b.body(body);
            let position = b.position;
            b.inline_block(block, &[], position)
        };
        let types = ir.result_types(original);
        let mut b = Builder::before(ir, original);
        let results = if is_certain {
            inline_body(&mut b)
        } else {
            b.if_else(condition, &types, inline_body, |b| {
                let copy = b.copy(original, &mut Mapping::default());
                b.results(copy).collect()
            })
        };
        ir.replace(original, &results);
        ir.erase(body);
        // Building with constants leaves many that nothing uses.
        for op in ir
            .ops_before(ir.terminator(ir.body(frame)))
            .collect::<Vec<_>>()
        {
            if ir.results(op).all(|result| !ir.is_used(result)) {
                ir.erase(op);
            }
        }
        ir.inline_block(ir.body(frame), &[], Position::Before(frame));
        ir.erase(frame);
    }
}

fn lower_to_scf(ir: &mut Ir, body: Op, symbols: &mut SymbolTable) -> Result<(), Diagnostic> {
    inline_calls(ir, body, symbols)?;
    lower_affine::run_on(ir, body)?;
    for forall in ir.collect(body, |op| ir.kind(op) == scf::FORALL) {
        forall_to_parallel(ir, forall)?;
    }
    index_to_arith::run_on(ir, body);
    Ok(())
}

fn is_supported(ir: &Ir, op: Op) -> bool {
    let gives_memref = ir.results(op).any(|result| ir.ty(result).is_memref());
    let is_known = match ir.kind(op) {
        memref::LOAD | memref::STORE | memref::DIM | memref::GET_GLOBAL => true,
        // These views keep different elements apart.
        memref::SUBVIEW | memref::CAST | memref::EXPAND_SHAPE | memref::COLLAPSE_SHAPE => true,
        memref::ALLOCA => {
            let ty = ir.ty(ir.result(op)).as_memref().expect("it is ranked");
            let len = ty.static_len().unwrap_or(i64::MAX);
            ty.layout.is_none() && ty.space.is_none() && len <= MAX_PRIVATE_ELEMENTS
        }
        // The variable behind any other memref is not known.
        _ if gives_memref => false,
        scf::FOR => !scf::For(op).is_unsigned(ir),
        scf::PARALLEL => ir.attr(op, acc::PAR_DIMS).is_none() && ir.attr(op, "mapping").is_none(),
        scf::IF | scf::WHILE | scf::INDEX_SWITCH | ub::POISON => true,
        scf::YIELD | scf::CONDITION | scf::REDUCE | scf::REDUCE_RETURN => ir
            .operands(op)
            .iter()
            .all(|&value| !ir.ty(value).is_memref()),
        kind => matches!(
            kind.dialect(),
            Dialect::Arith | Dialect::Math | Dialect::Complex
        ),
    };
    let mut values = ir.operands(op).iter().copied().chain(ir.results(op));
    is_known && values.all(|value| can_hold(ir.ty(value)))
}

fn can_hold(ty: Type) -> bool {
    match ty.as_memref() {
        Some(memref) => {
            let is_global = |space: &Attr| {
                matches!(space.as_int(), Some(0 | 1))
                    || AddressSpace::from_attr(space) == Some(AddressSpace::Global)
            };
            argument_type(ty, 64).is_some()
                && memref.strided().is_some()
                && memref.space.iter().all(is_global)
        }
        None => ty.as_vector().is_none() && ty.parts().0.in_memory().to_scalar(64).is_some(),
    }
}

/// Only a loop that counts in `index` can be parallel.
fn count_in_index(ir: &mut Ir, for_op: scf::For) {
    let variable = for_op.induction_variable(ir);
    let ty = ir.ty(variable);
    if ty.bits() != Some(32) && ty.bits() != Some(layout::index_bits(ir, for_op.0)) {
        return;
    }
    let mut b = Builder::before(ir, for_op.0);
    let bounds = for_op.bounds(&b).map(|bound| b.as_index(bound));
    for_op.set_bounds(&mut b, bounds);
    b.set_type(variable, Type::INDEX);
    b.position = b.start(b.body(for_op.0));
    let narrow = b.op(arith::INDEX_CAST, &[variable], ty);
    let cast = ir.defining_op(narrow);
    ir.replace_uses_if(variable, narrow, |_, found| Some(found.op) != cast);
}
