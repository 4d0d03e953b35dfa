//! `flatten-memrefs`: gives a kernel the interface that a shader has.
//!
//! A shader has only one-dimensional arrays, and takes no arguments. So every memref is resolved to
//! a `View` of one-dimensional storage, and its subscripts are *linearized* into one address.
//! Arguments and launch sizes become `gangplank.binding`s and `gangplank.parameter`s.
//!
//! ```mlir
//! gpu.func @put(%a: memref<?x8xf32>, %v: f32) kernel {
//!   memref.store %v, %a[%i, %j] : memref<?x8xf32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! %offset = gangplank.parameter #gangplank.expr<"offset(0)"> : index
//! %v = gangplank.parameter #gangplank.expr<"argument(1)"> : f32
//! %flat = gangplank.binding 0 : memref<?xf32>
//! %skipped = arith.muli %i, %c8 : index
//! %row = arith.addi %offset, %skipped : index
//! %address = arith.addi %row, %j : index
//! memref.store %v, %flat[%address] : memref<?xf32>
//! ```

mod access;
mod flow;
mod storage;
mod view;

use gangplank_abi::{BinaryOp, Expr, Input, Target};
use gangplank_frontend::dialects::{arith, func, gangplank, gpu, memref, scf, ub};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Block, Builder, Diagnostic, Ir, NewOp, Op, Position, Result, Traits, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use self::storage::Storage;
use self::view::View;
use crate::analysis::device_code::{block_size, grid_size, is_kernel, kernels};
use crate::analysis::target::{Profile, TargetInfo};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "flatten-memrefs",
    "Turns views into index arithmetic, and kernel arguments into bindings and parameters",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for kernel in kernels(ir, module) {
        if ir.blocks(ir.region(kernel, 0)).len() != 1 {
            let error = ir.op_error(kernel, "has unstructured control flow");
            return Err(error.with_help("run lift-cf-to-scf first"));
        }
        Flattener::new(ir, kernel, context.target, &mut symbols).run()?;
    }
    // The kernels have their own copies of everything that they used.
    for op in ir.children(module).collect::<Vec<_>>() {
        if ir.has(op, Traits::FUNCTION) && !is_kernel(ir, op) {
            ir.erase(op);
        }
    }
    Ok(())
}

struct Flattener<'a> {
    ir: &'a mut Ir,
    kernel: Op,
    target: &'a TargetInfo,
    symbols: &'a mut SymbolTable,
    /// Holds the place in the entry block before which everything kernel-wide is put.
    prologue_end: Op,
    constants: FxHashMap<i64, Value>,
    storage: Vec<Storage>,
    /// The storage of each argument, allocation and global.
    origins: FxHashMap<Value, usize>,
    views: FxHashMap<Value, View>,
    /// Ops and block arguments that gave memrefs, to be removed once nothing uses them.
    dead_ops: Vec<Op>,
    dead_arguments: Vec<Value>,
}

impl<'a> Flattener<'a> {
    fn new(
        ir: &'a mut Ir,
        kernel: Op,
        target: &'a TargetInfo,
        symbols: &'a mut SymbolTable,
    ) -> Self {
        let start = ir.start(ir.body(kernel));
        let loc = ir.loc(kernel);
        let prologue_end =
            Builder::new(ir, start, loc).insert(NewOp::new(ub::POISON).result(Type::I1));

        Self {
            ir,
            kernel,
            target,
            symbols,
            prologue_end,
            constants: FxHashMap::default(),
            storage: Vec::new(),
            origins: FxHashMap::default(),
            views: FxHashMap::default(),
            dead_ops: Vec::new(),
            dead_arguments: Vec::new(),
        }
    }

    fn run(mut self) -> Result<()> {
        let body = self.ir.body(self.kernel);
        let inputs = self.ir.function_type(self.kernel).inputs.len();
        let shared = gpu::Func(self.kernel).workgroup_attributions(self.ir).len();
        let arguments = Values::from(self.ir.arguments(body));
        for (number, argument) in arguments.into_iter().enumerate() {
            if number >= inputs {
                self.bind_attribution(argument, number < inputs + shared)?;
            } else if self.ir.is_used(argument) {
                self.bind_argument(argument, number as u32)?;
            }
        }
        self.ops_from(self.ir.next_op(self.prologue_end))?;

        self.ir.erase(self.prologue_end);
        for op in std::mem::take(&mut self.dead_ops) {
            self.ir.erase(op);
        }
        self.remove_dead_arguments();
        for attribution in (inputs..self.ir.arguments(body).len()).rev() {
            self.ir.remove_argument(body, attribution);
        }
        for attr in [
            gpu::WORKGROUP_ATTRIBUTIONS,
            "workgroup_attrib_attrs",
            "private_attrib_attrs",
        ] {
            self.ir.remove_attr(self.kernel, attr);
        }
        Ok(())
    }

    fn bind_argument(&mut self, argument: Value, number: u32) -> Result<()> {
        let ty = self.ir.ty(argument);
        if ty.as_memref().is_some() {
            return self.bind_buffer(argument, number);
        }
        if ty.to_scalar(64).is_none() {
            let message = format!(
                "argument {number} of this kernel is `{ty}`, which can't be passed to a device"
            );
            return Err(Diagnostic::new(self.ir.loc(self.kernel), message)
                .with_help("pass scalars and ranked memrefs"));
        }
        let parameter = self.parameter(Input::Argument(number).into(), ty);
        self.ir.replace_uses(argument, parameter);
        Ok(())
    }

    fn ops_from(&mut self, mut next: Option<Op>) -> Result<()> {
        while let Some(op) = next {
            next = self.ir.next_op(op);
            self.op(op)?;
        }
        Ok(())
    }

    fn op(&mut self, op: Op) -> Result<()> {
        match self.ir.kind(op) {
            gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM => {
                self.launch_fact(op)
            }
            func::CALL => {
                let callee = self.ir.attr(op, "callee").expect("the row requires it");
                let message = format!(
                    "{callee} can't be called on the device, \
                     as it has no body that could be inlined"
                );
                return Err(Diagnostic::new(self.ir.loc(op), message));
            }
            _ if !self.touches_memrefs(op) => self.regions(op)?,
            gangplank::BINDING => {
                let message = "shows that this kernel is flat already";
                return Err(self.ir.op_error(op, message));
            }
            _ if memref::Access::of_any(self.ir, op).is_some() => self.access(op)?,
            kind if gpu::is_matrix_access(kind) => self.access(op)?,
            memref::COPY => self.copy(op)?,
            memref::DEALLOC | memref::PREFETCH => self.ir.erase(op),
            memref::DIM | memref::RANK | memref::EXTRACT_STRIDED_METADATA => self.query(op),
            memref::ALLOC
            | memref::ALLOCA
            | memref::GET_GLOBAL
            | gpu::DYNAMIC_SHARED_MEMORY
            | ub::POISON => {
                let view = self.whole_view(self.ir.result(op))?;
                self.define(op, view);
            }
            arith::SELECT | scf::IF | scf::FOR | scf::WHILE | scf::YIELD | scf::CONDITION => {
                self.flow(op)?
            }
            _ => {
                let view = self.derived_view(op)?;
                self.define(op, view);
            }
        }
        Ok(())
    }

    fn regions(&mut self, op: Op) -> Result<()> {
        for region in self.ir.regions(op) {
            match *self.ir.blocks(region) {
                [] => {}
                [block] if self.is_structured(op, block) => {
                    self.ops_from(self.ir.first_op(block))?
                }
                _ => return Err(self.unsupported(op)),
            }
        }
        Ok(())
    }

    /// Whether all that `block` gets from `op` has been accounted for.
    fn is_structured(&self, op: Op, block: Block) -> bool {
        matches!(self.ir.kind(op), scf::FOR | scf::WHILE)
            || !self
                .ir
                .arguments(block)
                .iter()
                .any(|&it| self.is_memref(it))
    }

    fn touches_memrefs(&self, op: Op) -> bool {
        let operands = self.ir.operands(op).iter().copied();
        operands
            .chain(self.ir.results(op))
            .any(|it| self.is_memref(it))
    }

    fn is_memref(&self, value: Value) -> bool {
        self.ir.ty(value).is_memref()
    }

    fn unsupported(&self, op: Op) -> Diagnostic {
        self.ir.op_error(op, "is not supported on the device")
    }

    fn define(&mut self, op: Op, view: View) {
        self.views.insert(self.ir.result(op), view);
        self.dead_ops.push(op);
    }

    /// Replaces what the hardware can't tell: sizes, which may be patched or split, and ids within
    /// a split grid.
    fn launch_fact(&mut self, op: Op) {
        let axis: Axis = self.ir.get(op, "dimension").expect("the row requires it");
        let axis = axis as u32;
        let block = block_size(self.ir, self.kernel, axis);
        let grid = grid_size(self.ir, self.kernel, axis);
        let stays_under = |limit: fn(&Target) -> u32| match grid {
            Expr::Const(blocks) => self.target.ask(|it| blocks <= limit(it).into()),
            _ => false,
        };
        let is_allowed = stays_under(|it| it.device.max_grid_size);
        let unsplit =
            is_allowed && stays_under(|it| Profile::of_class(it.device.class).longest_whole_grid);
        let mut first_block = Expr::from(Input::FirstBlock(axis));
        if is_allowed {
            // The bound changes nothing, but lets the ranges of indices be proved.
            first_block = Expr::binary(BinaryOp::Min, first_block, grid.clone());
        }
        let fact = match self.ir.kind(op) {
            gpu::BLOCK_DIM => block,
            gpu::GRID_DIM => grid,
            gpu::THREAD_ID if block == Expr::Const(1) => Expr::Const(0),
            gpu::BLOCK_ID if grid == Expr::Const(1) => Expr::Const(0),
            gpu::BLOCK_ID if !unsplit => return self.shift(op, first_block),
            gpu::GLOBAL_ID if !unsplit => {
                return self.shift(op, Expr::binary(BinaryOp::Mul, first_block, block));
            }
            _ => return,
        };
        let value = self.parameter(fact, Type::INDEX);
        self.ir.replace(op, &[value]);
    }

    fn shift(&mut self, id: Op, by: Expr) {
        let base = self.parameter(by, Type::INDEX);
        let mut b = Builder::before(self.ir, id);
        let local = b.copy(id, &mut Default::default());
        let local = b.result(local);
        let shifted = b.add(base, local);
        self.ir.replace(id, &[shifted]);
    }

    fn prologue(&mut self) -> Builder<'_> {
        let loc = self.ir.loc(self.kernel);
        Builder::new(self.ir, Position::Before(self.prologue_end), loc)
    }

    fn constant(&mut self, value: i64) -> Value {
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let created = self.prologue().index(value);
        self.constants.insert(value, created);
        created
    }

    fn parameter(&mut self, value: Expr, ty: Type) -> Value {
        match value {
            Expr::Const(value) => self.constant(value),
            _ => self.prologue().launch_parameter(value, ty),
        }
    }
}
