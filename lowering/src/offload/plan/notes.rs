//! The parts of a plan that are only for people: the names of its arguments, and its work.

use gangplank_abi::{Expr, Work};
use gangplank_frontend::dialects::{func, gangplank, gpu, memref};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Loc, Op, Source, Value};
use rustc_hash::FxHashMap;

use crate::analysis::alias::path_to_root;
use crate::analysis::device_code::find_in_host;

/// What the offload of an explicit kernel takes first.
const SIZES: [&str; 6] = [
    "grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z",
];

/// Reads what `estimate-work` has noted.
pub(super) fn work(ir: &Ir, offload: Op, source: &Source) -> Option<Vec<Work>> {
    let expr = |attr: &Attr| attr.as_expr().cloned();
    let counts = |attr: &Attr| -> Option<[Expr; 2]> {
        let [narrow, wide] = attr.as_array()? else {
            return None;
        };
        Some([expr(narrow)?, expr(wide)?])
    };
    let read = |note: &Attr| {
        Some(Work {
            location: source.describe_line(Loc(note.field("at")?.as_int()? as u32)),
            applies: expr(note.field("applies")?)?,
            bytes: expr(note.field("bytes")?)?,
            operations: note.field("operations").and_then(counts),
        })
    };
    match ir.attr(offload, gangplank::WORK) {
        Some(notes) => notes.as_array()?.iter().map(read).collect(),
        None => Some(Vec::new()),
    }
}

/// Names arguments as the source names what is passed for them.
pub(super) struct Names<'a> {
    ir: &'a Ir,
    source: &'a Source,
    /// A call of each function that the host calls.
    calls: FxHashMap<Op, Op>,
    /// The kernel of each offload that launches an explicit one.
    kernels: FxHashMap<Op, Op>,
}

impl<'a> Names<'a> {
    pub fn new(ir: &'a Ir, root: Op, source: &'a Source, offloads: &[Op]) -> Self {
        let mut symbols = SymbolTable::default();
        let mut calls = FxHashMap::default();
        for call in find_in_host(ir, root, &|op| ir.kind(op) == func::CALL) {
            calls.extend(symbols.resolve(ir, call, "callee").map(|it| (it, call)));
        }
        let mut kernels = FxHashMap::default();
        for &offload in offloads {
            let parameters = ir.arguments(ir.body(offload));
            let is_explicit = |&op: &Op| {
                ir.kind(op) == gpu::LAUNCH_FUNC
                    && parameters.starts_with(&gpu::LaunchFunc(op).grid(ir))
                    && parameters.get(SIZES.len()..)
                        == Some(gpu::LaunchFunc(op).kernel_operands(ir))
            };
            let launch = ir.children(offload).find(is_explicit);
            let kernel = launch.and_then(|launch| symbols.resolve(ir, launch, "kernel"));
            kernels.extend(kernel.map(|kernel| (offload, kernel)));
        }
        Self {
            ir,
            source,
            calls,
            kernels,
        }
    }

    pub fn of_offload(&self, offload: Op) -> Vec<String> {
        if let Some(&kernel) = self.kernels.get(&offload) {
            return self.of_kernel(kernel);
        }
        if let Some(names) = self
            .ir
            .attr(offload, gangplank::NAMES)
            .and_then(Attr::as_array)
        {
            let own = names.iter().filter_map(Attr::as_str);
            return SIZES[..3]
                .iter()
                .copied()
                .chain(own)
                .map(str::to_owned)
                .collect();
        }
        let call = self.calls.get(&offload);
        let operands = call.into_iter().flat_map(|&call| self.ir.operands(call));
        operands.map(|&value| self.of_value(value)).collect()
    }

    /// For the offload of an explicit kernel.
    pub fn of_kernel(&self, kernel: Op) -> Vec<String> {
        let parameters = gpu::Func(kernel).parameters(self.ir).iter();
        let own = parameters.map(|&value| self.of_value(value));
        SIZES.map(str::to_owned).into_iter().chain(own).collect()
    }

    /// Fortran's variables and those of data clauses have their names in an attribute.
    fn of_value(&self, value: Value) -> String {
        let Self { ir, source, .. } = self;
        let name = |value: Value| {
            let op = ir.defining_op(value);
            let stated = op.filter(|&op| ir.kind(op) != memref::GET_GLOBAL);
            let stated = stated.and_then(|op| ir.attr(op, "name")?.as_str());
            stated.or_else(|| source.value_name(ir.name_loc(value)?))
        };
        let found = path_to_root(ir, value).find_map(name);
        found.unwrap_or("").to_owned()
    }
}
