//! What a kernel uses, found before it is converted because its interface depends on the whole.

use gangplank_abi::{Expr, Word};
use gangplank_frontend::dialects::{cf, func, gangplank, gpu, memref, vector};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Ir, Op, Result, Traits, Type};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::opaque::{OPAQUE_ZERO, invites_round_trip, tempting_operands};
use super::scalar::is_strict;

/// How deep device functions may call each other.
const MAX_CALL_DEPTH: usize = 64;

/// How a kernel uses the buffer arguments behind one binding.
#[derive(Clone)]
pub struct Buffer {
    pub arguments: SmallVec<[u32; 2]>,
    pub element: Type,
    pub written: bool,
    /// The type of its vector loads and stores.
    pub vector: Option<Type>,
    /// Whether it has scalar stores or atomics. Metal may write a whole vector to store one
    /// component.
    pub scalar_writes: bool,
}

#[derive(Default)]
pub struct Survey {
    pub buffers: IndexMap<u32, Buffer, FxBuildHasher>,
    pub parameters: IndexSet<Word, FxBuildHasher>,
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

impl Survey {
    pub fn of(ir: &Ir, kernel: Op, symbols: &mut SymbolTable) -> Result<Self> {
        let mut surveyor = Surveyor {
            ir,
            symbols,
            survey: Self::default(),
            callers: Vec::new(),
            now: 0,
            first_write: u32::MAX,
            last_access: 0,
            barriers: Vec::new(),
        };
        surveyor.regions(kernel, false)?;
        let Surveyor {
            mut survey,
            first_write,
            last_access,
            barriers,
            ..
        } = surveyor;
        for (barrier, (earliest, latest)) in barriers {
            if first_write <= latest && last_access >= earliest {
                survey.orders_buffers = true;
            } else {
                survey.light_barriers.insert(barrier);
            }
        }
        Ok(survey)
    }
}

/// The earliest and the latest that an op can run.
type Span = (u32, u32);

struct Surveyor<'a> {
    ir: &'a Ir,
    symbols: &'a mut SymbolTable,
    survey: Survey,
    callers: Vec<Op>,
    /// Counts ops in order. It stands still inside a loop, where any op can follow any other.
    now: u32,
    first_write: u32,
    last_access: u32,
    barriers: Vec<(Op, Span)>,
}

impl Surveyor<'_> {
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
            gangplank::PARAMETER => _ = self.survey.parameters.insert(parameter(ir, op)),
            cf::ASSERT => self.survey.faults += 1,
            gangplank::REPORT_SUBSCRIPT => {
                for fault in ir
                    .attr(op, "faults")
                    .and_then(Attr::as_array)
                    .unwrap_or_default()
                {
                    let limits = fault
                        .field("values")
                        .and_then(Attr::as_array)
                        .unwrap_or_default();
                    let limits = limits.iter().filter_map(Attr::as_expr).map(|it| Word {
                        value: it.clone(),
                        high: false,
                    });
                    // As an upper half, it is not mistaken for the kernel's opaque zero.
                    self.survey.subscript_words.extend(
                        [Word {
                            value: Expr::Const(0),
                            high: true,
                        }]
                        .into_iter()
                        .chain(limits),
                    );
                    self.survey.faults += 1;
                }
            }
            gangplank::LOCKS => self.survey.locks = true,
            gangplank::PRINT => self.survey.prints = true,
            gpu::BARRIER => self.barriers.push((op, self.span())),
            func::CALL => self.call(op)?,
            _ if invites_round_trip(ir, op) => _ = self.survey.parameters.insert(OPAQUE_ZERO),
            _ if is_strict(ir, op) => {
                self.survey.strict_widths |= ir.ty(ir.operand(op, 0)).element().bits().unwrap_or(0);
                self.survey.tempts_drivers |= tempting_operands(ir, op).next().is_some();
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

    fn access(&mut self, op: Op, binding: Op, writes: bool) -> Result<()> {
        let ir = self.ir;
        let (earliest, latest) = self.span();
        self.last_access = self.last_access.max(latest);
        if writes {
            self.first_write = self.first_write.min(earliest);
        }
        let argument = argument(ir, binding);
        let element = ir.ty(ir.result(binding)).element();
        let buffer = self
            .survey
            .buffers
            .entry(argument)
            .or_insert_with(|| Buffer {
                arguments: smallvec::smallvec![argument],
                element,
                written: false,
                vector: None,
                scalar_writes: false,
            });
        if buffer.element != element {
            let other = buffer.element;
            return Err(ir.op_error(
                binding,
                format!("sees argument {argument} as {element}, another as {other}"),
            ));
        }
        buffer.written |= writes;
        let moved = match ir.kind(op) {
            vector::LOAD => ir.ty(ir.result(op)),
            vector::STORE => ir.ty(ir.operand(op, 0)),
            memref::LOAD => return Ok(()),
            _ => element,
        };
        if moved != element
            && moved
                .as_vector()
                .is_some_and(|v| v.lanes() as u32 * element.bits().unwrap_or(32) == 128)
        {
            buffer.vector = Some(moved);
        } else {
            buffer.scalar_writes |= writes;
        }
        Ok(())
    }

    fn call(&mut self, call: Op) -> Result<()> {
        let ir = self.ir;
        let defined = |&callee: &Op| {
            ir.kind(callee) == func::FUNC && ir.entry(ir.region(callee, 0)).is_some()
        };
        let Some(callee) = self.symbols.resolve(ir, call, "callee").filter(defined) else {
            return Err(ir.op_error(call, "calls a function that has no body on the device"));
        };
        if self.survey.functions.contains(&callee) {
            return Ok(());
        }
        if self.callers.contains(&callee) {
            return Err(ir
                .op_error(call, "is recursive, which SPIR-V forbids")
                .with_help("write it as a loop"));
        }
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err(ir.op_error(
                call,
                format!("nests calls deeper than the limit of {MAX_CALL_DEPTH}"),
            ));
        }
        self.callers.push(callee);
        self.regions(callee, true)?;
        self.callers.pop();
        self.survey.functions.insert(callee);
        Ok(())
    }
}

pub fn argument(ir: &Ir, binding: Op) -> u32 {
    ir.get::<i64>(binding, "argument")
        .expect("a binding has an argument") as u32
}

pub fn parameter(ir: &Ir, op: Op) -> Word {
    let value = ir
        .attr(op, "value")
        .and_then(|value| value.as_expr())
        .expect("a parameter has a value");
    Word {
        value: value.clone(),
        high: ir.attr(op, "high").is_some(),
    }
}
