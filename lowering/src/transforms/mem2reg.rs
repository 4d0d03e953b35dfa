//! `mem2reg`: promotes stack slots to values, which is *SSA construction*.
//!
//! ```mlir
//! %slot = memref.alloca() : memref<f32>
//! memref.store %zero, %slot[] : memref<f32>
//! scf.for %i = %c0 to %n step %c1 {
//!   %sum = memref.load %slot[] : memref<f32>
//!   %next = arith.addf %sum, %x : f32
//!   memref.store %next, %slot[] : memref<f32>
//! }
//! %total = memref.load %slot[] : memref<f32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> (f32) {
//!   %next = arith.addf %sum, %x : f32
//!   scf.yield %next : f32
//! }
//! ```
//!
//! A *cell* is a scalar slot, or one element of a small array that only constants index. The pass
//! follows what each cell holds from op to op. Where a block reads a cell before it writes it, the
//! block gets an argument, and those that can have only one value are removed at the end.

use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{memref, scf, ub};
use gangplank_frontend::enums::{AddressSpace, FromAttr};
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Attr, Block, Builder, Ir, Op, Region, Traits, Type, Value, Values};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::carried::{self, append_operands, append_results, edit_branch};
use super::dce;
use crate::analysis::cfg::{Edge, incoming_edges, reachable_blocks};
use crate::analysis::flow::is_carrier;
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "mem2reg",
    "Promote scalar and small constant-indexed allocas to values",
    Anchor::Any,
    |ir, op, context| {
        if context.has_work(ir, op, |op_set| op_set.has_any(&[memref::ALLOCA])) {
            run_on(ir, op);
        }
        Ok(())
    },
);

const MAX_ELEMENTS: i64 = 256;
/// The number that GPU back ends give private memory.
const PRIVATE_SPACE: i64 = 5;

pub fn run_on(ir: &mut Ir, op: Op) {
    loop {
        let allocas = ir.collect(op, |op| ir.kind(op) == memref::ALLOCA);
        // A slot that held the address of another may have been all that kept that one in memory.
        let holds_addresses = allocas
            .iter()
            .any(|&alloca| ir.ty(ir.result(alloca)).element().is_memref());
        if !promote(ir, &allocas) {
            return;
        }
        dce::run_on(ir, op);
        if !holds_addresses {
            return;
        }
    }
}

/// Promotes those of `allocas` that it can, and says whether there were any. It leaves dead carried
/// values behind.
pub(super) fn promote(ir: &mut Ir, allocas: &[Op]) -> bool {
    let mut by_region: IndexMap<Region, Vec<Op>, FxBuildHasher> = IndexMap::default();
    for &alloca in allocas {
        by_region.entry(home(ir, alloca)).or_default().push(alloca);
    }
    let mut changed = false;
    for allocas in by_region.values() {
        changed |= promote_in_region(ir, allocas);
    }
    changed
}

fn home(ir: &Ir, op: Op) -> Region {
    ir.parent_block(op)
        .and_then(|block| ir.parent_region(block))
        .expect("the op is in a region")
}

fn promote_in_region(ir: &mut Ir, allocas: &[Op]) -> bool {
    let Some(&first) = allocas.iter().find(|&&op| !ir.is_erased(op)) else {
        return false;
    };
    let region = home(ir, first);
    let branches = ir.blocks(region).len() > 1;
    if branches {
        if !carried::has_plain_branches(ir, region) {
            return false;
        }
        carried::erase_unreachable_blocks(ir, region);
    }
    let mut promoted = allocas.to_vec();
    promoted.retain(|&op| !ir.is_erased(op) && is_promotable(ir, op));
    if promoted.is_empty() {
        return false;
    }
    let mut renamer = Renamer::new(ir, region, &promoted);
    for block in reachable_blocks(ir, region) {
        renamer.top = block;
        renamer.block(ir, block);
    }
    if branches {
        renamer.pass_along_branches(ir, region);
        merge_single_valued_arguments(ir, region);
    }
    for alloca in promoted {
        ir.erase(alloca);
    }
    true
}

fn slot_type(ir: &Ir, alloca: Op) -> &'static MemRefType {
    ir.ty(ir.result(alloca))
        .as_memref()
        .expect("an alloca is ranked")
}

fn is_promotable(ir: &Ir, alloca: Op) -> bool {
    let ty = slot_type(ir, alloca);
    let owner = ir.parent_op(alloca);
    let is_private = |space: &Attr| {
        AddressSpace::from_attr(space) == Some(AddressSpace::Private)
            || matches!(space.as_int(), Some(0 | PRIVATE_SPACE))
    };
    let slot = ir.result(alloca);
    let is_plain_access = |op: Op| {
        let mut around = ir.ancestors(op).take_while(|&op| Some(op) != owner);
        let in_order = match ir.kind(op) {
            memref::LOAD => {
                around.all(|op| ir.has(op, Traits::KNOWN_EFFECTS) || ir.has(op, Traits::LAUNCH))
            }
            memref::STORE if Access(op).stored(ir) != Some(slot) => {
                around.all(|op| is_carrier(ir, op))
            }
            _ => false,
        };
        in_order && element_number(ir, op, ty).is_some()
    };
    ty.layout.is_none()
        && ty.space.as_ref().is_none_or(is_private)
        && ty.static_len().is_some_and(|len| len <= MAX_ELEMENTS)
        && ir.users(slot).all(is_plain_access)
}

/// Which element a load or store touches, if its indices are constant and in bounds.
fn element_number(ir: &Ir, access: Op, ty: &MemRefType) -> Option<i64> {
    let mut number = 0i64;
    for (&index, &size) in Access(access).indices(ir).iter().zip(&ty.shape) {
        let size = size?;
        let index = ir.constant_int(index).filter(|it| (0..size).contains(it))?;
        number = number.checked_mul(size)?.checked_add(index)?;
    }
    Some(number)
}

type Cell = usize;

/// Replaces the accesses to the cells of one region.
struct Renamer {
    /// The alloca of each cell.
    allocas: Vec<Op>,
    accesses: FxHashMap<Op, Cell>,
    /// The cells that are written somewhere inside each structured op.
    written: FxHashMap<Op, Vec<Cell>>,
    /// The block of the region that is being renamed, or that holds the nested block that is.
    top: Block,
    /// What each cell holds at the point that renaming has reached in each block of the region.
    values: FxHashMap<(Block, Cell), Value>,
    /// The block arguments that were added, in order.
    arguments: Vec<(Block, Cell)>,
}

impl Renamer {
    fn new(ir: &Ir, region: Region, promoted: &[Op]) -> Self {
        let mut renamer = Self {
            allocas: Vec::new(),
            accesses: FxHashMap::default(),
            written: FxHashMap::default(),
            top: ir.blocks(region)[0],
            values: FxHashMap::default(),
            arguments: Vec::new(),
        };
        let mut cells = FxHashMap::default();
        let mut marked = FxHashSet::default();
        for &alloca in promoted {
            for access in ir.users(ir.result(alloca)) {
                let element = element_number(ir, access, slot_type(ir, alloca));
                let cell = *cells
                    .entry((alloca, element))
                    .or_insert(renamer.allocas.len());
                renamer.allocas.resize(cells.len(), alloca);
                renamer.accesses.insert(access, cell);
                if ir.kind(access) == memref::STORE {
                    for op in ir.ancestors(access) {
                        if op == ir.region_owner(region) || !marked.insert((op, cell)) {
                            break;
                        }
                        renamer.written.entry(op).or_default().push(cell);
                    }
                }
            }
        }
        renamer
    }

    /// A cell that `block` hasn't written is uninitialized where it is allocated, and elsewhere
    /// comes in as an argument.
    fn read(&mut self, ir: &mut Ir, block: Block, cell: Cell) -> Value {
        *self.values.entry((block, cell)).or_insert_with(|| {
            let alloca = self.allocas[cell];
            let ty = slot_type(ir, alloca).element;
            if ir.parent_block(alloca) == Some(block) {
                return Builder::before(ir, alloca).op(ub::POISON, &[], ty);
            }
            self.arguments.push((block, cell));
            ir.add_argument(block, ty)
        })
    }

    fn read_all(&mut self, ir: &mut Ir, cells: &[Cell]) -> Values {
        cells
            .iter()
            .map(|&cell| self.read(ir, self.top, cell))
            .collect()
    }

    fn write_all(&mut self, cells: &[Cell], values: impl IntoIterator<Item = Value>) {
        self.values
            .extend(cells.iter().map(|&cell| (self.top, cell)).zip(values));
    }

    fn block(&mut self, ir: &mut Ir, block: Block) {
        let mut next = ir.first_op(block);
        while let Some(op) = next {
            next = ir.next_op(op);
            match self.accesses.get(&op) {
                Some(&cell) if ir.kind(op) == memref::LOAD => {
                    let value = self.read(ir, self.top, cell);
                    ir.replace(op, &[value]);
                }
                Some(&cell) => {
                    self.write_all(&[cell], Access(op).stored(ir));
                    ir.erase(op);
                }
                None if ir.regions(op).len() != 0 => self.nested(ir, op),
                None => {}
            }
        }
    }

    fn nested(&mut self, ir: &mut Ir, op: Op) {
        if let Some(cells) = self.written.remove(&op) {
            return self.carry(ir, op, &cells);
        }
        for region in ir.regions(op) {
            for block in ir.blocks(region).to_vec() {
                self.block(ir, block);
            }
        }
    }

    /// Makes a structured op yield the cells that it writes, and a loop take them as arguments too.
    fn carry(&mut self, ir: &mut Ir, op: Op, cells: &[Cell]) {
        let initial = self.read_all(ir, cells);
        let loops = ir.has(op, Traits::LOOP);
        let types: Vec<Type> = ir.types(&initial);
        if loops {
            append_operands(ir, op, &initial);
        }
        for region in ir.regions(op) {
            let block = ir.entry(region).unwrap_or_else(|| {
                let otherwise = ir.add_block(region, &[]);
                Builder::before(ir, op)
                    .at_end(otherwise)
                    .statement(scf::YIELD, &[]);
                otherwise
            });
            let start = if loops {
                types.iter().map(|&ty| ir.add_argument(block, ty)).collect()
            } else {
                initial.clone()
            };
            self.write_all(cells, start);
            self.block(ir, block);
            let end = self.read_all(ir, cells);
            append_operands(ir, ir.terminator(block), &end);
        }
        let kept = ir.results(op).len();
        let rebuilt = append_results(ir, op, &types);
        self.write_all(cells, ir.results(rebuilt).skip(kept));
    }

    /// Gives every branch an operand for each new argument, which may call for more arguments
    /// further up.
    fn pass_along_branches(&mut self, ir: &mut Ir, region: Region) {
        let incoming = incoming_edges(ir, region);
        let mut added: FxHashMap<Block, Vec<Cell>> = FxHashMap::default();
        let mut done = 0;
        while let Some(&(block, cell)) = self.arguments.get(done) {
            done += 1;
            added.entry(block).or_default().push(cell);
            for edge in &incoming[&block] {
                let from = ir.parent_block(edge.branch);
                self.read(ir, from.expect("the branch is in a block"), cell);
            }
        }
        for block in ir.blocks(region).to_vec() {
            edit_branch(ir, ir.terminator(block), |_, target, passed| {
                let cells = added.get(&target).into_iter().flatten();
                passed.extend(cells.map(|&cell| self.values[&(block, cell)]));
            });
        }
    }
}

/// Replaces each block argument that can only be one value by that value.
fn merge_single_valued_arguments(ir: &mut Ir, region: Region) {
    let incoming = incoming_edges(ir, region);
    let order = reachable_blocks(ir, region);
    let mut merged = FxHashSet::default();
    loop {
        let known = merged.len();
        for &block in &order[1..] {
            for (number, argument) in Values::from(ir.arguments(block)).into_iter().enumerate() {
                let passed = |edge: &Edge| ir.successor_operands(edge.branch, edge.index)[number];
                let mut others: Values = incoming[&block].iter().map(passed).collect();
                others.retain(|value| *value != argument);
                others.dedup();
                if let [only] = *others
                    && merged.insert(argument)
                {
                    ir.replace_uses(argument, only);
                }
            }
        }
        if merged.len() == known {
            break;
        }
    }
    carried::remove_block_arguments(ir, region, |argument| merged.contains(&argument));
}
