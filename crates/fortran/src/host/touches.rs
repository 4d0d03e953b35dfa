//! Which arrays a statement of the host's code may read or write. Scalars don't count, since they
//! are never [retained](super::retention).

use gangplank_abi::entry;
use gangplank_frontend::dialects::{Dialect, acc, func, omp};
use gangplank_frontend::{Builder, Ir, Op, Traits, Value};
use rustc_hash::FxHashSet;

use super::Host;
use super::lifetimes::freed;
use super::variable::Variable;
use crate::fir::{self, FirType, build};
use crate::region::{is_clause, only_describes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    /// The variable, the section or the element that this value addresses or describes.
    Data {
        place: Value,
        writes: bool,
    },
    All,
}

/// Whether the procedure is one of a library that uses no memory but its arguments'.
pub(super) fn is_library_call(ir: &Ir, function: Op, name: &str) -> bool {
    ir.attr(function, "fir.runtime").is_some()
        || ["omp_get_wtime", "_QPomp_get_wtime", "_QPmpi_wtime"].contains(&name)
}

/// Whether `op` only passes addresses on, or leaves their data to the runtime.
fn is_harmless(ir: &Ir, op: Op) -> bool {
    const DATA: [&str; 5] = [
        "_data",
        "acc.update",
        "acc.declare",
        "acc.data",
        "target_update",
    ];
    /// How the names start of flang's routines that only work on descriptors.
    const INQUIRIES: [&str; 8] = [
        "IsContiguous",
        "Size",
        "LboundDim",
        "PointerAssociate",
        "PointerIsAssociated",
        "AllocatableSetBounds",
        "PointerSetBounds",
        "AllocatableCheck",
    ];
    let routine = fir::callee(ir, op).and_then(|name| name.strip_prefix("_FortranA"));
    // One that takes the address of a descriptor may write that, and so an array that holds it.
    let is_in_array = |&operand: &Value| {
        let source = fir::made_from(ir, operand, fir::CONVERT).unwrap_or(operand);
        ir.defined_by(source, fir::COORDINATE_OF).is_some()
    };
    let is_inquiry = routine.is_some_and(|name| INQUIRIES.iter().any(|it| name.starts_with(it)))
        && !ir.operands(op).iter().any(is_in_array);
    is_inquiry
        || only_describes(ir, op)
        || is_clause(ir, op)
        || ir.has(op, Traits::TERMINATOR)
        || DATA.iter().any(|part| ir.name(op).contains(part))
        || ir.name(op).starts_with("fir.box_")
        || ir.name(op).starts_with("arith.")
        || matches!(ir.kind(op), fir::CONVERT | fir::IS_PRESENT | fir::UNBOXCHAR)
        || matches!(ir.kind(op), acc::COPYOUT | acc::DELETE | acc::DETACH | omp::MAP_BOUNDS)
        // Its mapping ends, and nothing is copied.
        || ir.kind(op) == fir::FREEMEM && freed(ir, op).is_some()
}

/// flang declares all the variables of a module in each of its procedures, used or not.
fn is_needed(ir: &Ir, address: Value) -> bool {
    ir.users(address)
        .any(|user| ir.kind(user) != fir::DECLARE || ir.is_used(ir.result(user)))
}

impl Host<'_> {
    /// Those of `procedures` that touch only what they are passed.
    pub(super) fn inert_procedures(&self, ir: &Ir, mut procedures: Vec<Op>) -> FxHashSet<Op> {
        let mut inert = FxHashSet::default();
        loop {
            let reaches_further = |op| {
                let is_shared = ir.kind(op) == fir::ADDRESS_OF
                    && is_needed(ir, ir.result(op))
                    && (!self.is_never_retained(ir, ir.result(op))
                        || self.has_descriptor(ir, ir.result(op)));
                let is_directive = matches!(ir.kind(op).dialect(), Dialect::Omp | Dialect::Acc);
                let is_from_number = ir.kind(op) == fir::CONVERT
                    && ir.ty(ir.operand(op, 0)).is_int_or_index()
                    && self.types.of(ir.ty(ir.result(op))).target().is_some();
                is_shared || is_directive || is_from_number || self.is_unknown_call(ir, op, &inert)
            };
            let is_inert = |&mut function: &mut Op| !ir.any_inside(function, reaches_further);
            let more: Vec<Op> = procedures.extract_if(.., is_inert).collect();
            if more.is_empty() {
                return inert;
            }
            inert.extend(more);
        }
    }

    fn is_unknown_call(&self, ir: &Ir, op: Op, inert: &FxHashSet<Op>) -> bool {
        let is_known = |name: &str| {
            let function = self.symbols.get(name);
            function.is_some_and(|it| inert.contains(it) || is_library_call(ir, *it, name))
        };
        matches!(ir.kind(op), fir::CALL | func::CALL | fir::DISPATCH)
            && !fir::callee(ir, op).is_some_and(is_known)
    }

    /// All that `statement` and the ops inside it may touch, in terms of values from before it.
    pub(super) fn touches(&self, ir: &Ir, statement: Op, inert: &FxHashSet<Op>) -> Vec<Touch> {
        let mut all = Vec::new();
        for op in ir
            .collect(statement, |_| true)
            .into_iter()
            .chain([statement])
        {
            if is_harmless(ir, op) {
                continue;
            }
            // Another thread may go on from here.
            if ir.kind(op).dialect() == Dialect::Omp || self.is_unknown_call(ir, op, inert) {
                return vec![Touch::All];
            }
            let callee = fir::callee(ir, op);
            let writes = ir.kind(op) != fir::LOAD
                && !callee.is_some_and(|name| name.starts_with("_FortranAioOutput"));
            let is_plain = matches!(ir.kind(op), fir::LOAD | fir::STORE);
            let operands = ir.operands(op);
            for &operand in &operands[usize::from(ir.kind(op) == fir::STORE)..] {
                let touch = if is_plain {
                    self.access(ir, statement, operand, writes)
                } else {
                    self.argument(ir, statement, operand, writes)
                };
                match touch {
                    Some(Touch::All) => return vec![Touch::All],
                    Some(touch) if !all.contains(&touch) => all.push(touch),
                    _ => {}
                }
            }
        }
        all
    }

    /// A load or a store.
    fn access(&self, ir: &Ir, statement: Op, address: Value, writes: bool) -> Option<Touch> {
        if self.is_never_retained(ir, address) {
            return None;
        }
        if ir.is_defined_inside(address, statement) {
            return self.whole(ir, statement, address, writes);
        }
        if self.has_descriptor(ir, address) {
            // A descriptor in a derived type is some of that variable's bytes.
            let holder = fir::made_from(ir, address, fir::COORDINATE_OF);
            return holder.map_or(Some(Touch::All), |it| self.whole(ir, statement, it, writes));
        }
        Some(Touch::Data {
            place: address,
            writes,
        })
    }

    /// An operand of any other op, which may reach all of the variable, and what that describes.
    fn argument(&self, ir: &Ir, statement: Op, mut value: Value, writes: bool) -> Option<Touch> {
        let is_address = |value| {
            let ty = self.types.of(ir.ty(value));
            let is_opaque = match &ty {
                FirType::Other(text) => text.contains("char") || text.contains("ptr"),
                _ => false,
            };
            ty.target().is_some() || is_opaque || ty == FirType::Procedure
        };
        if !is_address(value) {
            return None;
        }
        while let Some(source) =
            fir::made_from(ir, value, fir::CONVERT).filter(|&it| is_address(it))
        {
            value = source;
        }
        let ty = self.types.of(ir.ty(value));
        let is_typed = !matches!(ty.data().element(), FirType::Record(_) | FirType::Procedure);
        let is_declared = ir.defined_by(value, fir::DECLARE).is_some();
        if !is_typed {
            Some(Touch::All)
        } else if ty.target().is_some_and(FirType::is_box) && !is_declared {
            // It is a temporary, or a component that the call may allocate.
            let is_known =
                !ir.is_defined_inside(value, statement) && ir.regions(statement).len() == 0;
            let is_alone = is_known && ir.defined_by(value, fir::ALLOCA).is_some();
            Some(if is_alone {
                Touch::Data {
                    place: value,
                    writes,
                }
            } else {
                Touch::All
            })
        } else {
            self.whole(ir, statement, value, writes)
        }
    }

    /// The variable that `value` is or lies in, as it is known before `statement`.
    fn whole(&self, ir: &Ir, statement: Op, mut value: Value, writes: bool) -> Option<Touch> {
        loop {
            let ty = self.types.of(ir.ty(value));
            let is_holder = ty.target().is_some_and(FirType::is_box);
            if self.is_never_retained(ir, value) && !is_holder {
                return None;
            }
            let Some(op) = ir.defining_op(value) else {
                return Some(Touch::All);
            };
            let is_storage = matches!(ir.kind(op), fir::ALLOCA | fir::ALLOCMEM);
            if ir.is_inside(op, statement) {
                if is_storage && !is_holder {
                    return None;
                }
            } else if ty.is_box() || is_storage || ir.kind(op) == fir::DECLARE || is_holder {
                // The statement may point it elsewhere, and old code declares an assumed size as 1.
                let is_read = |user| ir.kind(user) == fir::LOAD || !ir.is_inside(user, statement);
                let is_sure = (!is_holder || ir.users(value).all(is_read))
                    && ty.data().extents().last() != Some(&Some(1))
                    && !matches!(ty, FirType::Ref(_) if ty.is_address_of_scalar());
                return Some(if is_sure {
                    Touch::Data {
                        place: value,
                        writes,
                    }
                } else {
                    Touch::All
                });
            }
            let is_descriptor = ir.kind(op) == fir::LOAD && ty.is_box();
            match ir.operands(op).first() {
                // A descriptor inside a derived type leads out of that.
                Some(&source) if is_descriptor && ir.is_defined_inside(source, statement) => {
                    return Some(Touch::All);
                }
                Some(&source) if is_descriptor || only_describes(ir, op) => value = source,
                _ => return Some(Touch::All),
            }
        }
    }

    /// Whether it is the address of a constant, or of a scalar or a descriptor that is a variable
    /// of its own.
    fn is_never_retained(&self, ir: &Ir, address: Value) -> bool {
        let ty = self.types.of(ir.ty(address));
        let is_small = matches!(
            &ty,
            FirType::Ref(target) if !matches!(
                **target,
                FirType::Array(..) | FirType::Record(_) | FirType::Character { .. }
            )
        );
        let Some(op) = ir.defining_op(address) else {
            // The caller has announced an element that it passes.
            return is_small;
        };
        match ir.kind(op) {
            fir::ALLOCA => is_small,
            fir::ADDRESS_OF => {
                let global = fir::symbol(ir, op, "symbol").and_then(|it| self.symbols.get(it));
                is_small || global.is_some_and(|&global| ir.attr(global, "constant").is_some())
            }
            fir::DECLARE if fir::declares(ir, op, "host_assoc") => is_small,
            fir::DECLARE | fir::CONVERT => self.is_never_retained(ir, ir.operand(op, 0)),
            // It is a handle of flang's runtime.
            fir::CALL => fir::callee(ir, op).is_some_and(|name| name.starts_with("_FortranAio")),
            fir::ZERO_BITS | fir::ABSENT => true,
            // It is one of the variables that an internal procedure has from its host.
            fir::COORDINATE_OF => ir.ty(ir.operand(op, 0)).to_string().contains("tuple<"),
            _ => false,
        }
    }

    /// The scalars that a call passes, but that may lie in arrays.
    pub(super) fn elements_passed(&self, ir: &Ir, call: Op) -> Vec<Touch> {
        let is_element = |&&value: &&Value| {
            let ty = self.types.of(ir.ty(value));
            (ty.is_address_of_scalar() || !ty.is_box() && self.has_descriptor(ir, value))
                && !self.is_never_retained(ir, value)
        };
        let elements = ir.operands(call).iter().filter(is_element);
        elements
            .filter_map(|&it| self.access(ir, call, it, true))
            .collect()
    }

    /// Tells the runtime. Says whether anything may still be retained.
    pub(super) fn announce(&mut self, b: &mut Builder, touch: Touch) -> bool {
        if let Touch::Data { place, writes } = touch
            && let Ok(variable) = self.variable(b, place, &[])
        {
            let writes = build::int(b, writes.into());
            match variable {
                Variable::Described(descriptor) => {
                    self.calls
                        .call(b, entry::DESCRIBED_TOUCH, [descriptor, writes])
                }
                Variable::Plain(array) => {
                    let arguments = [array.address, array.bytes(b), writes];
                    self.calls.call(b, entry::TOUCH, arguments)
                }
            }
            return true;
        }
        self.calls.call(b, entry::TOUCH_ALL, []);
        false
    }
}
