//! What a kernel uses, found before it is converted because its interface depends on the whole.

use ::spirv::MemorySemantics;
use gangplank_abi::{DeviceClass, Expr, Word};
use gangplank_frontend::dialects::{cf, func, gangplank, gpu, memref, spirv, vector};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::types::VectorType;
use gangplank_frontend::{Attr, Ir, Op, Result, Traits, Type};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::opaque::{OPAQUE_ZERO, invites_round_trip, is_strict, tempting_operands};
use crate::analysis::target::{TargetInfo, is_long_table};

/// How deep device functions may call each other.
const MAX_CALL_DEPTH: usize = 64;
/// The runtime takes 16,384 words for a dispatch, and parameters and locks need some.
const MAX_TABLE_WORDS: usize = 15_000;

/// How a kernel uses the buffer arguments behind one binding.
#[derive(Clone)]
pub struct Buffer {
    pub arguments: SmallVec<[u32; 2]>,
    pub element: Type,
    pub written: bool,
    /// The type of its vector loads and stores.
    pub vector: Option<Type>,
    /// Whether threads may store different elements of one vector.
    pub scalar_stores: bool,
    /// Whether it has atomics or matrices, which both lie in an array of scalars.
    pub needs_scalars: bool,
}

#[derive(Default)]
pub struct Resources {
    pub buffers: IndexMap<u32, Buffer, FxBuildHasher>,
    pub parameters: IndexSet<Word, FxBuildHasher>,
    /// The entries of the constant tables that travel with a dispatch.
    pub table_words: Vec<Word>,
    /// Where among those the table of each `memref.get_global` starts.
    pub tables: FxHashMap<Op, usize>,
    pub faults: usize,
    /// Four words for each of those that is a subscript's: see [`gangplank_abi::Fault::subscript`].
    pub subscript_words: Vec<Word>,
    pub locks: bool,
    pub prints: bool,
    /// The functions that it calls, each after those that it calls in turn.
    pub functions: IndexSet<Op, FxBuildHasher>,
    /// The widths of the floats that it computes on without fast math, as a union of bits.
    pub strict_widths: u32,
    /// Whether any of that arithmetic has [`tempting_operands`].
    pub tempts_drivers: bool,
    /// The barriers that no buffer write comes before, or no buffer access after.
    pub light_barriers: FxHashSet<Op>,
    /// Whether any other barrier remains.
    pub orders_buffers: bool,
}

impl Resources {
    pub fn of(ir: &Ir, kernel: Op, symbols: &mut SymbolTable, target: &TargetInfo) -> Result<Self> {
        let mut collector = Collector {
            ir,
            symbols,
            target,
            resources: Self::default(),
            callers: Vec::new(),
            now: 0,
            first_write: u32::MAX,
            last_access: 0,
            barriers: Vec::new(),
        };
        collector.regions(kernel, false)?;
        let mut resources = collector.resources;
        for (barrier, (earliest, latest)) in collector.barriers {
            if collector.first_write <= latest && collector.last_access >= earliest {
                resources.orders_buffers = true;
            } else {
                resources.light_barriers.insert(barrier);
            }
        }
        Ok(resources)
    }
}

/// The earliest and the latest that an op can run.
type Span = (u32, u32);

struct Collector<'a> {
    ir: &'a Ir,
    symbols: &'a mut SymbolTable,
    target: &'a TargetInfo,
    resources: Resources,
    callers: Vec<Op>,
    /// Counts ops in order. It stands still inside a loop, where any op can follow any other.
    now: u32,
    first_write: u32,
    last_access: u32,
    barriers: Vec<(Op, Span)>,
}

impl Collector<'_> {
    fn regions(&mut self, parent: Op, in_loop: bool) -> Result<()> {
        let ir = self.ir;
        for op in ir.children(parent) {
            self.now += u32::from(!in_loop);
            self.op(op)?;
            if ir.regions(op).len() != 0 {
                self.regions(op, in_loop || ir.has(op, Traits::LOOP))?;
            }
        }
        Ok(())
    }

    fn spills_tables(&self) -> bool {
        self.target.ask(|it| it.device.class == DeviceClass::Cpu)
    }

    fn span(&self) -> Span {
        if self.callers.is_empty() {
            (self.now, self.now)
        } else {
            (0, u32::MAX - 1)
        }
    }

    fn op(&mut self, op: Op) -> Result<()> {
        let ir = self.ir;
        match ir.kind(op) {
            gangplank::PARAMETER => _ = self.resources.parameters.insert(parameter(ir, op)),
            cf::ASSERT => self.resources.faults += 1,
            gangplank::REPORT_SUBSCRIPT => {
                for fault in subscript_faults(ir, op) {
                    self.subscript_fault(fault);
                }
            }
            memref::GET_GLOBAL if is_long_table(ir, op) && self.spills_tables() => self.table(op),
            gangplank::LOCKS => self.resources.locks = true,
            gangplank::PRINT => self.resources.prints = true,
            gpu::BARRIER => self.barriers.push((op, self.span())),
            // A shader's fence, which orders accesses between blocks too.
            spirv::MEMORYBARRIER => {
                let ordered: Option<MemorySemantics> = ir.get(op, "memory_semantics");
                self.resources.orders_buffers |=
                    ordered.is_some_and(|it| it.contains(MemorySemantics::UNIFORM_MEMORY));
            }
            func::CALL => self.call(op)?,
            _ if invites_round_trip(ir, op) => _ = self.resources.parameters.insert(OPAQUE_ZERO),
            _ if is_strict(ir, op) => {
                self.resources.strict_widths |=
                    ir.ty(ir.operand(op, 0)).element().bits().unwrap_or(0);
                self.resources.tempts_drivers |= tempting_operands(ir, op).next().is_some();
            }
            _ => {
                for (access, memory) in ir.accesses(op) {
                    if let Some(binding) = ir.defined_by(memory, gangplank::BINDING) {
                        self.access(op, binding, access != AccessKind::Read)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Leaves a table that is no constant, or has no room, to be dealt with as a short one is.
    fn table(&mut self, op: Op) {
        let ir = self.ir;
        let global = self.symbols.resolve(ir, op, "name");
        let global = global.filter(|&global| ir.attr(global, "constant").is_some());
        let Some(Attr::Dense(_, entries)) = global.and_then(|it| ir.attr(it, "initial_value"))
        else {
            return;
        };
        let halves: &[bool] = match ir.ty(ir.result(op)).element().bits() {
            Some(32) => &[false],
            Some(64) => &[false, true],
            _ => return,
        };
        let ty = ir.ty(ir.result(op)).as_memref();
        let len = ty.and_then(|ty| ty.static_len()).unwrap_or(0) as usize;
        let words = &mut self.resources.table_words;
        if !self.callers.is_empty() || words.len() + len * halves.len() > MAX_TABLE_WORDS {
            return;
        }
        self.resources.tables.insert(op, words.len());
        // A splat lists its entry once.
        for &bits in entries.iter().cycle().take(len) {
            let value = || Expr::Const(bits as i64);
            words.extend(halves.iter().map(|&high| Word {
                value: value(),
                high,
            }));
        }
    }

    fn subscript_fault(&mut self, fault: &Attr) {
        let words = &mut self.resources.subscript_words;
        // As an upper half, it is not mistaken for the kernel's opaque zero.
        words.push(Word {
            high: true,
            ..OPAQUE_ZERO
        });
        let limits = fault.field("values").and_then(Attr::as_array);
        for limit in limits.into_iter().flatten().filter_map(Attr::as_expr) {
            let value = limit.clone();
            words.push(Word { value, high: false });
        }
        self.resources.faults += 1;
    }

    fn access(&mut self, op: Op, binding: Op, writes: bool) -> Result<()> {
        let ir = self.ir;
        let (earliest, latest) = self.span();
        self.last_access = self.last_access.max(latest);
        if writes {
            self.first_write = self.first_write.min(earliest);
        }
        let argument = argument(ir, binding);
        let element = ir.ty(ir.result(binding)).element();
        let buffer = self.resources.buffers.entry(argument);
        let buffer = buffer.or_insert_with(|| Buffer {
            arguments: smallvec::smallvec![argument],
            element,
            written: false,
            vector: None,
            scalar_stores: false,
            needs_scalars: false,
        });
        if buffer.element != element {
            let other = buffer.element;
            let message = format!("sees argument {argument} as {element}, another as {other}");
            return Err(ir.op_error(binding, message));
        }
        buffer.written |= writes;
        let moved = match ir.kind(op) {
            vector::LOAD => ir.ty(ir.result(op)),
            vector::STORE => ir.ty(ir.operand(op, 0)),
            memref::LOAD => return Ok(()),
            _ => element,
        };
        let fills_piece = |it: &VectorType| it.lanes() as u32 * element.bits().unwrap_or(32) == 128;
        if moved != element && moved.as_vector().is_some_and(fills_piece) {
            buffer.vector = Some(moved);
        } else if matches!(ir.kind(op), memref::STORE | vector::STORE) {
            buffer.scalar_stores |= ir.attr(op, gangplank::OWNS_VECTOR).is_none();
        } else {
            buffer.needs_scalars |= writes || gpu::is_matrix_access(ir.kind(op));
        }
        Ok(())
    }

    fn call(&mut self, call: Op) -> Result<()> {
        let ir = self.ir;
        let defined = |&callee: &Op| {
            ir.kind(callee) == func::FUNC && ir.entry(ir.region(callee, 0)).is_some()
        };
        let Some(callee) = self.symbols.resolve(ir, call, "callee").filter(defined) else {
            let error = ir.op_error(call, "calls a function that has no body on the device");
            return Err(error.with_help("for a routine of the library, run link-library first"));
        };
        if self.resources.functions.contains(&callee) {
            return Ok(());
        }
        if self.callers.contains(&callee) {
            let error = ir.op_error(call, "is recursive, which SPIR-V forbids");
            return Err(error.with_help("write it as a loop"));
        }
        if self.callers.len() == MAX_CALL_DEPTH {
            let message = format!("nests calls deeper than the limit of {MAX_CALL_DEPTH}");
            return Err(ir.op_error(call, message));
        }
        self.callers.push(callee);
        self.regions(callee, true)?;
        self.callers.pop();
        self.resources.functions.insert(callee);
        Ok(())
    }
}

pub fn argument(ir: &Ir, binding: Op) -> u32 {
    ir.get::<i64>(binding, "argument")
        .expect("a binding has an argument") as u32
}

/// The subscripts that a `gangplank.report_subscript` chooses among. Its row allows any attribute.
pub fn subscript_faults(ir: &Ir, report: Op) -> &[Attr] {
    let faults = ir.attr(report, "faults").and_then(Attr::as_array);
    faults.unwrap_or_default()
}

pub fn parameter(ir: &Ir, op: Op) -> Word {
    let value = ir.attr(op, "value").and_then(Attr::as_expr);
    Word {
        value: value.expect("a parameter has a value").clone(),
        high: ir.attr(op, "high").is_some(),
    }
}
