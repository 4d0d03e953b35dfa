//! Compiles a function, and all that it may call.

use std::sync::Arc;

use gangplank_abi::host::{Function, HostCode, Instruction, Label, Reg};
use gangplank_frontend::dialects::Dialect;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::types::FunctionType;
use gangplank_frontend::{Block, Ir, Loc, Module, Op, Value, layout};
use rustc_hash::FxHashMap;

use crate::Extension;
use crate::slot::{self, MAX_LANES, Slot};

const MAX_REGISTERS: usize = 1 << 24;
const MAX_INSTRUCTIONS: usize = 1 << 24;

/// The error is the reason why an op cannot be run.
pub type Compiled<T = ()> = Result<T, String>;

/// The functions that have been needed so far.
pub struct Program<E> {
    pub module: Arc<Module>,
    pub code: HostCode,
    pub extension: E,
    pub symbols: SymbolTable,
    /// By the op whose body a function is.
    numbers: FxHashMap<Op, usize>,
    pending: Vec<Op>,
    pub(crate) globals: FxHashMap<Op, u32>,
    /// The number of each offload in the code, and where the host first calls it.
    pub(crate) offloads: FxHashMap<String, (u32, Loc)>,
}

pub struct Entry {
    /// An index into the code's functions.
    pub function: usize,
    pub signature: &'static FunctionType,
    pub index_bits: u32,
    pub loc: Loc,
}

impl<E: Extension> Program<E> {
    pub fn new(module: Arc<Module>, extension: E) -> Self {
        Self {
            module,
            code: HostCode::default(),
            extension,
            symbols: SymbolTable::default(),
            numbers: FxHashMap::default(),
            pending: Vec::new(),
            globals: FxHashMap::default(),
            offloads: FxHashMap::default(),
        }
    }

    /// Starts from code that is compiled already. The module only declares its exports.
    pub fn adopt(&mut self, code: HostCode) {
        let Module { ir, root } = &*self.module;
        for export in &code.exports {
            let declaration = self.symbols.lookup(ir, *root, &export.name);
            let function = export.function as usize;
            self.numbers.extend(declaration.map(|op| (op, function)));
        }
        self.code = code;
    }

    /// Compiles the function `op`, and all that it may call.
    pub fn compile(&mut self, op: Op) -> Entry {
        let module = Arc::clone(&self.module);
        let ir = &module.ir;
        let function = self.number(op);
        while let Some(op) = self.pending.pop() {
            let number = self.number(op);
            self.code.functions[number] = Compiler::new(self, ir, op).function(op);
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
        self.offloads.get(offload).map(|&(_, loc)| loc)
    }

    /// The number of the function whose code is the body of `op`. It is compiled before anything
    /// runs.
    pub fn number(&mut self, op: Op) -> usize {
        *self.numbers.entry(op).or_insert_with(|| {
            self.pending.push(op);
            self.code.functions.push(Function::default());
            self.code.functions.len() - 1
        })
    }

    /// In step with the code's globals.
    pub(crate) fn global_ops(&self) -> Vec<Op> {
        let mut globals: Vec<_> = self.globals.iter().collect();
        globals.sort_unstable_by_key(|&(_, number)| number);
        globals.into_iter().map(|(&op, _)| op).collect()
    }
}

/// Compiles one function.
pub struct Compiler<'a, 'm, E> {
    pub program: &'a mut Program<E>,
    pub ir: &'m Ir,
    pub index_bits: u32,
    pub(crate) function: Function,
    pub(crate) slots: FxHashMap<Value, Slot>,
    /// The instruction that each label stands before.
    pub(crate) labels: Vec<u32>,
    pub(crate) blocks: FxHashMap<Block, Label>,
    /// The op that is being compiled, and its location.
    pub current: Op,
    pub loc: Loc,
    /// The registers that count the iterations of the loops around it, if the extension asks.
    pub iterations: Vec<Reg>,
}

impl<'a, 'm, E: Extension> Compiler<'a, 'm, E> {
    fn new(program: &'a mut Program<E>, ir: &'m Ir, op: Op) -> Self {
        Self {
            program,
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
        self.or_fail(op, |this| E::body(this, op));
        // Control never runs off the end, even from a label that is placed there.
        self.emit(Instruction::Return(Box::default()));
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
    pub(crate) fn or_fail(&mut self, op: Op, compile: impl FnOnce(&mut Self) -> Compiled) {
        let outer = (self.current, self.loc);
        (self.current, self.loc) = (op, self.ir.loc(op));
        let start = self.function.code.len();
        if let Err(failure) = compile(self) {
            self.function.code.truncate(start);
            self.function.origins.truncate(start);
            self.fail(&failure);
        }
        (self.current, self.loc) = outer;
    }

    pub(crate) fn op(&mut self, op: Op) {
        self.or_fail(op, |this| {
            this.check_size(0)?;
            this.check_types(op)?;
            E::op(this, op)
        });
    }

    /// Compiles `op` as the host runs it.
    pub fn host_op(&mut self, op: Op) -> Compiled {
        match self.ir.kind(op).dialect() {
            Dialect::Arith | Dialect::Math | Dialect::Index | Dialect::Ub | Dialect::Builtin => {
                self.scalar(op)
            }
            Dialect::Complex => self.complex(op),
            Dialect::Func => self.call(op),
            Dialect::Cf | Dialect::Scf => self.control(op),
            Dialect::Affine => self.affine(op),
            Dialect::MemRef => self.memory(op),
            Dialect::Vector => self.vector(op, None),
            Dialect::Gpu | Dialect::Acc | Dialect::Gangplank => self.offloading(op),
            _ => Err(self.unsupported(op)),
        }
    }

    /// Refuses to go on with a function that would be too large after `more` instructions.
    pub(crate) fn check_size(&self, more: usize) -> Compiled {
        if self.function.frame.len() > MAX_REGISTERS
            || self.function.code.len().saturating_add(more) > MAX_INSTRUCTIONS
        {
            return Err(format!(
                "the function is too large for the interpreter, whose limits are {MAX_REGISTERS} \
                 scalars and {MAX_INSTRUCTIONS} scalar operations"
            ));
        }
        Ok(())
    }

    pub(crate) fn check_types(&self, op: Op) -> Compiled {
        let ir = self.ir;
        let values = ir.operands(op).iter().copied().chain(ir.results(op));
        let mut types = values.map(|value| ir.ty(value));
        match types.find(|&ty| slot::width(ty).is_none()) {
            Some(ty) => Err(format!(
                "values of type `{ty}` cannot be computed with; integers have at most 64 bits, \
                 and vectors at most {MAX_LANES} lanes"
            )),
            None => Ok(()),
        }
    }

    pub fn unsupported(&self, op: Op) -> String {
        format!("'{}' op cannot be run by the interpreter", self.ir.name(op))
    }
}
