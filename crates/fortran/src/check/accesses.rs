//! Has host code tell the checker what it reads and writes.
//!
//! A read is announced before it happens, and a write after, so that the checker sees the values.
//! That covers loads and stores of numbers, and the arrays that go to flang's runtime. The checker
//! finds other writes by comparing values, and misses other reads.

use gangplank_abi::entry;
use gangplank_frontend::dialects::func;
use gangplank_frontend::{Builder, Ir, Op, Value};

use crate::calls::Calls;
use crate::fir::{self, FirType, Types, build};
use crate::region::only_describes;

/// How the names of the routines of flang's runtime start.
const RUNTIME: &str = "_FortranA";
/// How the rest of the name starts, for the routines that read every array that they are given by
/// value. A result is passed by reference, but for that of a routine whose name has `Direct`.
const READERS: [&str; 25] = [
    "ioOutputDescriptor",
    "All",
    "Any",
    "Assign",
    "Count",
    "Cshift",
    "DotProduct",
    "Eoshift",
    "Findloc",
    "IAll",
    "IAny",
    "IParity",
    "Matmul",
    "Maxloc",
    "Maxval",
    "Minloc",
    "Minval",
    "Norm2",
    "Pack",
    "Parity",
    "Product",
    "Reshape",
    "Spread",
    "Sum",
    "Transpose",
];
/// The routines that write the whole of the first array that they are given.
const WRITERS: [&str; 3] = ["Assign", "ioInputDescriptor", "RandomNumber"];

struct Announcer<'a> {
    types: &'a Types,
    calls: &'a mut Calls,
}

/// `module` has no directives left, and no launchers yet.
pub fn announce_accesses(ir: &mut Ir, module: Op, types: &Types, calls: &mut Calls) {
    let mut announcer = Announcer { types, calls };
    let functions = ir.children(module).filter(|&op| ir.kind(op) == func::FUNC);
    let ops = functions.flat_map(|function| ir.collect(function, |_| true));
    let mut accesses = Vec::new();
    let mut routine_calls = Vec::new();
    // An announcement is a use of the address, so all are chosen before the first is made.
    for op in ops {
        match ir.kind(op) {
            fir::LOAD => accesses.push((op, ir.operand(op, 0))),
            fir::STORE => accesses.push((op, fir::stored_to(ir, op))),
            fir::CALL => routine_calls.push(op),
            _ => {}
        }
    }
    accesses.retain(|&(_, address)| !stays_local(ir, address));
    for (op, address) in accesses {
        announcer.access(&mut Builder::before(ir, op), op, address);
    }
    for call in routine_calls {
        announcer.routine(&mut Builder::before(ir, call), call);
    }
}

impl Announcer<'_> {
    fn access(&mut self, b: &mut Builder, op: Op, address: Value) {
        let ty = self.types.of(b.ty(address));
        let Some((bytes, _)) = ty.target().and_then(|target| self.types.layout(target)) else {
            return;
        };
        let is_load = b.kind(op) == fir::LOAD;
        // A derived type may be copied whole, with components that were never given a value.
        if ty.is_box() || is_load && !ty.is_address_of_scalar() {
            return;
        }
        let bytes = build::int(b, bytes);
        let first = build::word(b, address);
        let site = self.site(b);
        if is_load {
            let name = self.name(b, address);
            self.calls
                .call(b, entry::CHECK_LOAD, [first, bytes, site, name]);
        } else {
            b.position = b.after(op);
            self.calls.call(b, entry::CHECK_STORE, [first, bytes, site]);
        }
    }

    fn routine(&mut self, b: &mut Builder, call: Op) {
        let Some(name) = fir::callee(b, call).and_then(|name| name.strip_prefix(RUNTIME)) else {
            return;
        };
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        // `Allocatable...` is no kind of `All`.
        let reads = is_among(&READERS) && !name.starts_with("Alloc");
        let writes = is_among(&WRITERS) || name.contains("Direct");
        let mut arrays = b.operands(call).to_vec();
        arrays.retain(|&operand| match self.types.of(b.ty(operand)) {
            FirType::Ref(target) => target.is_box(),
            ty => ty.is_box(),
        });
        let written = if writes && !arrays.is_empty() {
            Some(arrays.remove(0))
        } else {
            None
        };
        for array in arrays {
            if reads && self.types.of(b.ty(array)).is_box() && self.has_numbers(b, array) {
                let arguments = [self.descriptor(b, array), self.site(b), self.name(b, array)];
                self.calls.call(b, entry::CHECK_DESCRIBED_LOAD, arguments);
            }
        }
        if let Some(array) = written {
            b.position = b.after(call);
            let arguments = [self.descriptor(b, array), self.site(b)];
            self.calls.call(b, entry::CHECK_DESCRIBED_STORE, arguments);
        }
    }

    /// flang's runtime takes descriptors without a type, which are converted from those with one.
    fn has_numbers(&self, ir: &Ir, array: Value) -> bool {
        let typed = fir::made_from(ir, array, fir::CONVERT).unwrap_or(array);
        let ty = self.types.of(ir.ty(typed));
        matches!(
            ty.data().element(),
            FirType::Number(_) | FirType::Logical(_)
        )
    }

    /// The address of a descriptor that is passed by value or by reference.
    fn descriptor(&mut self, b: &mut Builder, array: Value) -> Value {
        if !self.types.of(b.ty(array)).is_box() {
            return build::word(b, array);
        }
        let any = fir::convert(b, array, fir::ty("!fir.box<none>"));
        self.calls.value(b, entry::DESCRIPTOR, [any])
    }

    fn site(&mut self, b: &mut Builder) -> Value {
        let site = fir::site(b, b.loc);
        self.calls.text(b, &site)
    }

    /// The text is empty unless `place` is all or a part of a variable that has a name.
    fn name(&mut self, b: &mut Builder, place: Value) -> Value {
        let source = |&op: &Op| match b.operands(op) {
            &[first, ..] if only_describes(b, op) || b.kind(op) == fir::LOAD => {
                b.defining_op(first)
            }
            _ => None,
        };
        let mut sources = std::iter::successors(b.defining_op(place), source);
        let declare = sources.find(|&op| b.kind(op) == fir::DECLARE);
        let name = declare.map_or("", |declare| fir::declared_name(b, declare));
        let name = name.to_owned();
        self.calls.text(b, &name)
    }
}

/// Whether `address` is that of a scalar on the stack that is only loaded and stored, and so can't
/// be mapped. Most accesses are to such variables.
fn stays_local(ir: &Ir, address: Value) -> bool {
    let variable = fir::made_from(ir, address, fir::DECLARE).unwrap_or(address);
    let is_only_accessed = |value: Value| {
        ir.users(value).all(|user| match ir.kind(user) {
            fir::LOAD => true,
            fir::STORE => fir::stored_value(ir, user) != value,
            fir::DECLARE => ir.result(user) == address,
            _ => false,
        })
    };
    ir.defined_by(variable, fir::ALLOCA).is_some()
        && is_only_accessed(variable)
        && is_only_accessed(address)
}
