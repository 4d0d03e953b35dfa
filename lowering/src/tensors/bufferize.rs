//! `bufferize`: gives each tensor a buffer, and each generated tensor a parallel loop that fills
//! it.
//!
//! ```mlir
//! func.func @step(%x: tensor<8xf32>) -> tensor<8xf32> {
//!   %first = gangplank.generate ...
//!   %second = gangplank.generate ...
//!   return %second : tensor<8xf32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func @step(%x: memref<8xf32>) -> memref<8xf32> ... {
//!   %first = memref.alloc() : memref<8xf32>
//!   scf.parallel ...
//!   %second = memref.alloc() : memref<8xf32>
//!   scf.parallel ...
//!   memref.dealloc %first : memref<8xf32>
//!   return %second : memref<8xf32>
//! ```
//!
//! The rules are those of ownership in Rust. A block *owns* the tensors that its ops make and that
//! its loop carries, and *borrows* the rest: constants, a function's arguments, and tensors from
//! outside. It frees what it owns after the last use. An op that updates a tensor or passes it on
//! *takes* it: if that is the last use of an owned tensor it gets the buffer itself, and otherwise
//! a copy. So updates are in place wherever nothing can tell, a loop's memory doesn't grow with its
//! steps, and a function never writes its arguments and returns buffers that its caller owns.

mod constants;
mod control;
mod nests;
mod reductions;
mod scope;
mod updates;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{
    Dialect, bufferization, func, gangplank, memref, scf, tensor, vector,
};
use gangplank_frontend::{
    Attr, Block, Builder, Ir, Mapping, Op, OpKind, Result, Traits, Type, Value, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::constants::Constants;
use self::scope::Scope;
use super::forms::Forms;
use super::generate::{Generate, fill_in_sizes, root};
use super::{is_on_device, memory, remarks};
use crate::analysis::device_code::HAD_TENSORS;
use crate::transforms::canonicalize;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "bufferize",
    "Gives tensors buffers, in place where that is safe, and frees them",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut constants = Constants::default();
    for function in super::functions(ir, module) {
        let mut bufferizer = Bufferizer {
            forms: Forms::inside(ir, function),
            constants: &mut constants,
            remarks: &mut context.remarks,
            buffers: FxHashMap::default(),
            launched: FxHashSet::default(),
            lent: FxHashSet::default(),
            handed_back: FxHashSet::default(),
            deferred: FxHashSet::default(),
            replaced: Vec::new(),
        };
        bufferizer.function(ir, function)?;
    }
    Ok(())
}

struct Bufferizer<'a> {
    forms: Forms,
    constants: &'a mut Constants,
    remarks: &'a mut Vec<Remark>,
    /// The memref of each tensor. One that control flow passes on has changed its type, and is its
    /// own.
    buffers: FxHashMap<Value, Value>,
    /// The tensors that a device makes.
    launched: FxHashSet<Value>,
    /// The tensors whose buffers are memrefs of the program's own.
    lent: FxHashSet<Value>,
    /// The ops that make a tensor of a memref that came from one, and that nothing uses later.
    handed_back: FxHashSet<Op>,
    /// The generated tensors that wait for the one op that puts them somewhere.
    deferred: FxHashSet<Generate>,
    /// The ops on tensors, which stay until the end so that the analyses can read them.
    replaced: Vec<Op>,
}

impl Bufferizer<'_> {
    fn function(&mut self, ir: &mut Ir, function: Op) -> Result<()> {
        let signature = ir.function_type(function);
        let convert = |types: &[Type]| -> Result<Vec<Type>> {
            let converted = types
                .iter()
                .map(|&ty| memory::buffer_type(ir, function, ty));
            converted.collect()
        };
        let signature = Type::function(convert(&signature.inputs)?, convert(&signature.results)?);
        ir.set_attr(function, "function_type", Attr::Type(signature));
        let Some(entry) = ir.entry(ir.region(function, 0)) else {
            return Ok(());
        };
        ir.set_attr(function, HAD_TENSORS, Attr::Unit);
        repeat_fills(ir, function);
        self.defer_sources(ir, function);
        let arguments = Values::from(ir.arguments(entry));
        self.retype(ir, function, &arguments)?;
        self.regions(ir, function)?;
        for op in self.replaced.drain(..) {
            ir.erase(op);
        }
        remarks::note_removed(ir, function, self.remarks, |ir| {
            canonicalize::run_on(ir, function);
        });
        Ok(())
    }

    fn is_tensor(&self, ir: &Ir, value: Value) -> bool {
        ir.ty(value).is_tensor() || self.buffers.contains_key(&value)
    }

    /// Makes memrefs of the tensors among `values`, and gives those.
    fn retype(&mut self, ir: &mut Ir, op: Op, values: &[Value]) -> Result<Values> {
        let mut tensors = Values::from(values);
        tensors.retain(|value| ir.ty(*value).is_tensor());
        for &value in &tensors {
            ir.set_type(value, memory::buffer_type(ir, op, ir.ty(value))?);
            self.buffers.insert(value, value);
        }
        Ok(tensors)
    }

    /// For an op that passes no tensors to its regions, which only borrow those from outside.
    fn regions(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        for region in ir.regions(op) {
            let blocks = ir.blocks(region).to_vec();
            for &block in &blocks {
                let is_tensor = |value| ir.ty(value).is_tensor();
                let makes_tensors = || ir.ops(block).flat_map(|it| ir.results(it)).any(is_tensor);
                if ir.arguments(block).iter().copied().any(is_tensor)
                    || blocks.len() > 1 && makes_tensors()
                {
                    return Err(ir.op_error(op, "can't pass tensors between its blocks"));
                }
                self.block(ir, block, &[])?;
            }
        }
        Ok(())
    }

    /// The block starts as the owner of `given`.
    fn block(&mut self, ir: &mut Ir, block: Block, given: &[Value]) -> Result<()> {
        let ops: Vec<Op> = ir.ops(block).collect();
        let mut scope = Scope::new(ir, &ops, &self.deferred);
        for &tensor in given {
            scope.own(tensor);
        }
        for (number, op) in ops.into_iter().enumerate() {
            self.free(ir, op, scope.release_dead(number));
            self.op(&mut Builder::before(ir, op), op, &mut scope)?;
            if ir.has(op, Traits::TERMINATOR) && !ir.is_erased(op) {
                self.free(ir, op, scope.release_all());
            }
        }
        Ok(())
    }

    fn free(&self, ir: &mut Ir, before: Op, tensors: Vec<Value>) {
        for tensor in tensors {
            let buffer = self.buffers.get(&tensor).copied().unwrap_or(tensor);
            Builder::before(ir, before).statement(memref::DEALLOC, &[buffer]);
        }
    }

    fn op(&mut self, b: &mut Builder, op: Op, scope: &mut Scope) -> Result<()> {
        if b.kind(op) == scf::FORALL_IN_PARALLEL {
            return self.insert_in_parallel(b, op);
        }
        let operands = Values::from(b.operands(op));
        let mut values = operands.iter().copied().chain(b.results(op));
        if !values.any(|value| self.is_tensor(b, value)) {
            return self.regions(b, op);
        }
        for ty in b.result_types(op) {
            memory::buffer_type(b, op, ty)?;
        }
        self.describe_access(b, op);
        match b.kind(op) {
            tensor::EXTRACT => self.read_buffer(b, op, memref::LOAD),
            tensor::DIM => self.read_buffer(b, op, memref::DIM),
            tensor::RANK => self.read_buffer(b, op, memref::RANK),
            kind @ (vector::TRANSFER_READ | vector::GATHER) => self.read_buffer(b, op, kind),

            gangplank::RESHAPE => {
                let view = memory::view(b, self.buffers[&operands[0]], &operands[1..]);
                self.bind(b, op, &[view]);
            }
            tensor::CAST => {
                let ty = memory::buffer_type(b, op, b.ty(b.result(op)))?;
                let view = b.cast(memref::CAST, self.buffers[&operands[0]], ty);
                self.bind(b, op, &[view]);
            }
            _ if b.has(op, Traits::CONSTANT) => {
                let global = self.constants.get(b, op)?;
                self.bind(b, op, &[global]);
            }

            tensor::EMPTY | tensor::FROM_ELEMENTS => {
                let buffer = new_buffer(b, op);
                self.bind_owned(b, op, &[buffer], scope);
            }
            gangplank::GENERATE if self.deferred.contains(&Generate(op)) => {}
            gangplank::GENERATE => self.generate(b, Generate(op), scope)?,

            tensor::INSERT | vector::TRANSFER_WRITE | vector::SCATTER => {
                self.update_elements(b, op, scope)?;
            }
            tensor::INSERT_SLICE => self.insert_slice(b, op, scope)?,
            bufferization::TO_TENSOR => self.lend_or_copy(b, op, scope)?,
            bufferization::TO_BUFFER => self.hand_over(b, op, scope)?,
            bufferization::MATERIALIZE_IN_DESTINATION if b.results(op).len() == 0 => {
                self.materialize(b, op)?;
            }

            func::CALL => self.call(b, op, scope)?,
            func::RETURN | scf::YIELD | scf::CONDITION => self.take_operands(b, op, scope)?,
            scf::FOR | scf::WHILE => self.sequential_loop(b, op, scope)?,
            scf::IF => self.branch(b, op, scope)?,
            scf::FORALL => self.forall(b, op, scope)?,
            _ => return Err(b.op_error(op, "is not supported on tensors")),
        }
        Ok(())
    }

    fn note(&mut self, ir: &Ir, op: Op, fact: &str) {
        self.remarks.push(remarks::about(ir, op, fact));
    }

    /// Says where an op runs that reads or writes single elements, unless it is part of another.
    fn describe_access(&mut self, ir: &Ir, op: Op) {
        let is_access = matches!(
            ir.kind(op),
            tensor::EXTRACT | tensor::INSERT | tensor::FROM_ELEMENTS
        ) || ir.kind(op).dialect() == Dialect::Vector;
        if !is_access || remarks::is_part(ir, op) {
            return;
        }
        let is_launched = |&operand: &Value| self.launched.contains(&root(ir, operand));
        let fact = if is_on_device(ir, op) {
            "runs on the device, in the loop around it"
        } else if ir.operands(op).iter().any(is_launched) {
            "runs on the host, which waits for the device and downloads the tensor"
        } else {
            "runs on the host: it touches single elements"
        };
        self.note(ir, op, fact);
    }

    /// Turns an op that reads its first operand into one of this `kind`, which reads the buffer.
    fn read_buffer(&self, ir: &mut Ir, op: Op, kind: OpKind) {
        ir.set_operand(op, 0, self.buffers[&ir.operand(op, 0)]);
        ir.set_kind(op, kind);
    }

    /// Has `buffers` stand for the results of `op`.
    fn bind(&mut self, ir: &Ir, op: Op, buffers: &[Value]) {
        self.buffers
            .extend(ir.results(op).zip(buffers.iter().copied()));
        self.replaced.push(op);
    }

    fn bind_owned(&mut self, ir: &Ir, op: Op, buffers: &[Value], scope: &mut Scope) {
        self.bind(ir, op, buffers);
        for result in ir.results(op) {
            scope.own(result);
        }
    }

    /// A buffer with the elements of operand `number`, which `op` may change and must see freed.
    fn take(&mut self, b: &mut Builder, op: Op, number: usize, scope: &mut Scope) -> Result<Value> {
        let tensor = b.operand(op, number);
        let whole = root(b, tensor);
        let later = [&b.operands(op)[number + 1..], &b.captures(op)].concat();
        let is_used_again = later.into_iter().any(|other| root(b, other) == whole);
        if !is_used_again && scope.give_up(whole, op) {
            return Ok(self.buffers[&tensor]);
        }
        let message = "a tensor is copied here, since it is used again or comes from outside";
        self.remarks.push(Remark::new(b.loc(op), message.into()));
        memory::duplicate(b, op, self.buffers[&tensor])
    }
}

/// The buffer of a `tensor.empty`, or of a `tensor.from_elements`.
fn new_buffer(b: &mut Builder, op: Op) -> Value {
    let ty = b.ty(b.result(op));
    let operands = Values::from(b.operands(op));
    let sizes = fill_in_sizes(b, ty, &operands);
    let buffer = memory::allocate(b, &sizes, ty.element());
    if b.kind(op) == tensor::FROM_ELEMENTS {
        let shape: Vec<i64> = sizes
            .iter()
            .filter_map(|&size| b.constant_int(size))
            .collect();
        for (number, element) in (0..).zip(operands) {
            let subscript = |at: usize| {
                let stride: i64 = shape[at + 1..].iter().product();
                b.index(number / stride % shape[at])
            };
            let position: Values = (0..shape.len()).map(subscript).collect();
            b.store(element, buffer, &position);
        }
    }
    buffer
}

/// Gives each op that takes an empty or a filled tensor one of its own, which is cheaper to make
/// than to copy.
fn repeat_fills(ir: &mut Ir, function: Op) {
    let is_cheap = |op| {
        ir.kind(op) == tensor::EMPTY
            || ir.results(op).len() == 1 && Generate::of(ir, op).is_some_and(|it| it.is_fill(ir))
    };
    for op in ir.collect(function, is_cheap) {
        let tensor = ir.result(op);
        for found in ir.uses(tensor).collect::<Vec<_>>() {
            let takes = matches!(
                ir.kind(found.op),
                tensor::INSERT
                    | tensor::INSERT_SLICE
                    | bufferization::TO_BUFFER
                    | func::RETURN
                    | scf::YIELD
            ) || ir.has(found.op, Traits::LOOP);
            if takes {
                let copy = Builder::before(ir, found.op).copy(op, &mut Mapping::default());
                ir.set_operand(found.op, found.index, ir.result(copy));
            }
        }
        if !ir.is_used(tensor) {
            ir.erase(op);
        }
    }
}
