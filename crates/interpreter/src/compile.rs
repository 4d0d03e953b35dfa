//! Compiles functions to register code. Each file below handles a family of ops.
//!
//! An op that cannot be run compiles to code that fails, so it is an error only if it is reached.

mod acc;
mod affine;
mod assertion;
mod calls;
mod complex;
mod control;
mod data;
mod emit;
mod gpu;
mod memory;
mod parallel;
mod print;
mod scalar;
mod subgroup;
mod vector;
mod vector_memory;
mod views;

use std::sync::Arc;

use gangplank_frontend::dialects::{Dialect, func};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::types::FunctionType;
use gangplank_frontend::{Block, Diagnostic, Ir, Loc, Module, Op, Value, layout};
use gangplank_runtime::raw::Executable;
use rustc_hash::FxHashMap;

use crate::check::Instrumentation;
use crate::check::traffic::Site;
use crate::code::{Function, FunctionId, Instruction, Label};
use crate::failure::{Failure, Outcome};
use crate::register::{self, MAX_LANES, Reg, Slot};

const MAX_REGISTERS: usize = 1 << 24;
const MAX_INSTRUCTIONS: usize = 1 << 24;

/// The functions that calls have needed so far.
pub struct Program {
    pub module: Arc<Module>,
    pub functions: Vec<Function>,
    /// By function, `gpu.launch` or `gangplank.replicate`.
    numbers: FxHashMap<Op, FunctionId>,
    pending: Vec<Op>,
    symbols: SymbolTable,
    offload_calls: FxHashMap<String, Loc>,
    /// Whether lanes must meet again at the end of each iteration of a loop.
    has_subgroup_ops: bool,
    pub instrumentation: Instrumentation,
    /// The accesses whose traffic is counted.
    pub sites: Vec<Site>,
}

pub struct Entry {
    pub function: FunctionId,
    pub signature: &'static FunctionType,
    pub index_bits: u32,
    pub loc: Loc,
}

impl Program {
    pub fn new(module: Arc<Module>, instrumentation: Instrumentation) -> Self {
        Self {
            functions: Vec::new(),
            numbers: FxHashMap::default(),
            pending: Vec::new(),
            symbols: SymbolTable::default(),
            offload_calls: FxHashMap::default(),
            has_subgroup_ops: subgroup::occurs_in(&module.ir, module.root),
            instrumentation,
            sites: Vec::new(),
            module,
        }
    }

    /// Compiles the function called `name`, and all that it may call.
    pub fn entry(
        &mut self,
        name: &str,
        executable: Option<&Executable>,
    ) -> gangplank_frontend::Result<Entry> {
        let Module { ir, root } = &*self.module;
        let Some(op) = self
            .symbols
            .lookup(ir, *root, name)
            .filter(|&op| ir.kind(op) == func::FUNC)
        else {
            return Err(Diagnostic::new(
                ir.loc(*root),
                format!("there is no function `@{name}` to run"),
            ));
        };
        Ok(self.compile(op, executable))
    }

    /// Compiles the function `op`, and all that it may call.
    pub fn compile(&mut self, op: Op, executable: Option<&Executable>) -> Entry {
        let module = Arc::clone(&self.module);
        let ir = &module.ir;
        let function = self.number(op);
        while let Some(op) = self.pending.pop() {
            let number = self.number(op);
            self.functions[number.0] = Compiler::new(self, ir, op, executable).function(op);
        }
        Entry {
            function,
            signature: ir.function_type(op),
            index_bits: layout::index_bits(ir, op),
            loc: ir.loc(op),
        }
    }

    /// Where the host calls an offload.
    pub fn call_of(&self, offload: &str) -> Option<Loc> {
        self.offload_calls.get(offload).copied()
    }

    /// The number of the function whose code is the body of `op`. It is compiled before anything
    /// runs.
    fn number(&mut self, op: Op) -> FunctionId {
        *self.numbers.entry(op).or_insert_with(|| {
            self.pending.push(op);
            self.functions.push(Function::default());
            FunctionId(self.functions.len() - 1)
        })
    }
}

/// Compiles one function.
pub struct Compiler<'a, 'm> {
    pub program: &'a mut Program,
    executable: Option<&'a Executable>,
    pub ir: &'m Ir,
    pub index_bits: u32,
    function: Function,
    slots: FxHashMap<Value, Slot>,
    /// The instruction that each label stands before.
    labels: Vec<u32>,
    blocks: FxHashMap<Block, Label>,
    /// The op that is being compiled, and its location.
    pub current: Op,
    pub loc: Loc,
    /// The registers that count the iterations of the loops around it, if a watcher needs them.
    pub iterations: Vec<Reg>,
    /// Whether its loops may hold subgroup ops.
    reconverges: bool,
    is_printing_kernel: bool,
}

impl<'a, 'm> Compiler<'a, 'm> {
    fn new(
        program: &'a mut Program,
        ir: &'m Ir,
        op: Op,
        executable: Option<&'a Executable>,
    ) -> Self {
        let calls = || {
            ir.find(op, &mut |inner| {
                matches!(ir.kind(inner), func::CALL | func::CALL_INDIRECT)
            })
            .is_some()
        };
        Self {
            reconverges: program.has_subgroup_ops && (subgroup::occurs_in(ir, op) || calls()),
            is_printing_kernel: gpu::is_printing_kernel(ir, op),
            program,
            executable,
            ir,
            index_bits: layout::index_bits(ir, op),
            function: Function::default(),
            slots: FxHashMap::default(),
            labels: Vec::new(),
            blocks: FxHashMap::default(),
            current: op,
            loc: ir.loc(op),
            iterations: Vec::new(),
        }
    }

    fn function(mut self, op: Op) -> Function {
        self.or_fail(op, |this| match this.ir.kind(op).dialect() {
            Dialect::Func => this.func_body(op),
            Dialect::Gpu => this.kernel_body(op),
            _ => this.replicate_body(op),
        });
        for instruction in &mut self.function.code {
            if let Instruction::Jump(label)
            | Instruction::JumpIfZero(_, label)
            | Instruction::Repeat { body: label, .. } = instruction
            {
                label.0 = self.labels[label.0 as usize];
            }
        }
        self.function
    }

    /// Keeps the code that `compile` emits for `op` or, if it gives a reason against it, code that
    /// fails with that.
    fn or_fail(&mut self, op: Op, compile: impl FnOnce(&mut Self) -> Outcome) {
        let outer = (self.current, self.loc);
        (self.current, self.loc) = (op, self.ir.loc(op));
        let start = self.function.code.len();
        if let Err(failure) = compile(self) {
            self.function.code.truncate(start);
            self.function.locs.truncate(start);
            self.step(move |_| Err(failure.clone()));
        }
        (self.current, self.loc) = outer;
    }

    fn op(&mut self, op: Op) {
        self.or_fail(op, |this| {
            this.check_size(0)?;
            this.check_types(op)?;
            this.check_overflow(op);
            this.check_convergence(op);
            this.check_clauses(op);
            this.with_rounding(op, |this| match this.ir.kind(op).dialect() {
                Dialect::Arith
                | Dialect::Math
                | Dialect::Index
                | Dialect::Ub
                | Dialect::Builtin => this.scalar(op),
                Dialect::Complex => this.complex(op),
                Dialect::Func => this.call(op),
                Dialect::Cf | Dialect::Scf => this.control(op),
                Dialect::Affine => this.affine(op),
                Dialect::MemRef => this.memory(op),
                Dialect::Vector => this.vector(op, None),
                Dialect::Gpu => this.gpu(op),
                Dialect::Acc => this.acc(op),
                Dialect::Gangplank => this.gangplank(op),
                #[allow(unreachable_patterns)]
                _ => Err(this.unsupported(op)),
            })
        });
    }

    /// Refuses to go on with a function that would be too large after `more` instructions.
    fn check_size(&self, more: usize) -> Outcome {
        if self.function.frame.len() > MAX_REGISTERS
            || self.function.code.len().saturating_add(more) > MAX_INSTRUCTIONS
        {
            return Err(format!(
                "the function is too large for the interpreter, whose limits are {MAX_REGISTERS} \
                 scalars and {MAX_INSTRUCTIONS} scalar operations"
            )
            .into());
        }
        Ok(())
    }

    fn check_types(&self, op: Op) -> Outcome {
        let ir = self.ir;
        let values = ir.operands(op).iter().copied().chain(ir.results(op));
        let mut types = values.map(|value| ir.ty(value));
        match types.find(|&ty| register::width(ty).is_none()) {
            Some(ty) => Err(format!(
                "values of type `{ty}` cannot be computed with; integers have at most 64 bits, \
                 and vectors at most {MAX_LANES} lanes"
            )
            .into()),
            None => Ok(()),
        }
    }

    fn unsupported(&self, op: Op) -> Failure {
        format!("'{}' op cannot be run by the interpreter", self.ir.name(op)).into()
    }
}
