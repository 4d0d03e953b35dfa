//! Pointers and descriptors in the region's own memory.
//!
//! Device memory can't hold an address, so such a *cell* exists only while the region is
//! translated: a load gives what was stored. If several stores may reach a load, each also writes
//! its number to a *selector*, and the load gives a [choice](super::choices) among them.

use gangplank_frontend::dialects::{acc, omp};
use gangplank_frontend::{
    Block, Builder, Diagnostic, OpKind, Position, Region, Result, Traits, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use super::storage::Home;
use super::value::{Column, Descriptor, Meaning, Pointer, RootId, View};

#[derive(Default)]
pub struct Cells {
    all: FxHashMap<Column, Cell>,
    /// The private pointers of the construct whose body comes next.
    pub unplaced: Vec<RootId>,
    /// The immediate dominator of each block that is not the entry of its region.
    pub dominators: FxHashMap<Block, Block>,
    /// The regions whose branches make a loop.
    pub cyclic: FxHashSet<Region>,
}

#[derive(Default)]
struct Cell {
    stores: Vec<Store>,
    /// The block of each load, and that of the earliest store or allocation that it has relied on.
    loads: Vec<[Block; 2]>,
    selector: Option<Value>,
}

struct Store {
    content: Descriptor,
    block: Block,
    position: Position,
    /// Whether the selector tells when this store was the last.
    is_numbered: bool,
    /// The variables that carry its values to the loads that it doesn't dominate.
    spills: FxHashMap<Value, Value>,
}

impl Translator<'_> {
    /// The blocks that hold `block`, from itself outwards.
    fn blocks_around(&self, block: Block) -> impl Iterator<Item = Block> {
        let ir = &self.e.ir;
        std::iter::successors(Some(block), |&block| {
            ir.parent_block(ir.block_owner(block)?)
        })
    }

    /// Blocks that must have been entered on the way to the present position.
    fn dominating_blocks(&self) -> Vec<Block> {
        let dominators = &self.cells.dominators;
        let upwards = |block| std::iter::successors(Some(block), |it| dominators.get(it).copied());
        self.blocks_around(self.e.block())
            .flat_map(upwards)
            .collect()
    }

    /// Where a variable of the region is allocated.
    fn home(&self, root: RootId) -> Option<Position> {
        match self.root(root).home {
            Home::Local(position) => Some(position),
            Home::Host(_) => None,
        }
    }

    /// Moves the private pointers of a construct to the start of its body, where the emitter is.
    pub(super) fn place_private_pointers(&mut self, construct: OpKind) {
        for root in std::mem::take(&mut self.cells.unplaced) {
            if !matches!(construct, omp::SECTIONS | acc::KERNELS) {
                self.storage.roots[root.0].home = Home::Local(self.e.mark());
                let path = Vec::new();
                let cell = self.cells.all.get_mut(&Column { root, path });
                // A selector starts with the number of the first store.
                for store in cell.into_iter().flat_map(|cell| &mut cell.stores) {
                    store.is_numbered = true;
                }
            }
        }
    }

    pub(super) fn read_cell(&mut self, view: &View) -> Result<Meaning> {
        let home = self.home(view.column.root).expect("it is the region's");
        let Some(mut cell) = self.cells.all.remove(&view.column) else {
            return Err(self.refusal("this pointer or allocatable is undefined in device code"));
        };
        let dominating = self.dominating_blocks();
        let sure = cell
            .stores
            .iter()
            .rposition(|it| dominating.contains(&it.block));
        let relied_on = sure.map_or(self.e.block_at(home), |at| cell.stores[at].block);
        cell.loads.push([self.e.block(), relied_on]);
        let numbers = sure.unwrap_or(0)..cell.stores.len();
        let mut options = Vec::new();
        for number in numbers.clone() {
            let content = self.carry(&mut cell.stores[number], home, &dominating)?;
            options.push((number as i64, Meaning::Descriptor(content)));
        }
        let meaning = if options.len() == 1 {
            options.remove(0).1
        } else {
            let zero = self.e.int(0, Type::I32);
            let selector = *cell.selector.get_or_insert_with(|| self.e.cell(home, zero));
            for number in numbers {
                let store = &mut cell.stores[number];
                if !std::mem::replace(&mut store.is_numbered, true) {
                    let number = self.e.int(number as i64, Type::I32);
                    Builder::new(&mut self.e.ir, store.position, self.e.loc).store(
                        number,
                        selector,
                        &[],
                    );
                }
            }
            Meaning::Choice(self.e.b().load(selector, &[]), options)
        };
        self.cells.all.insert(view.column.clone(), cell);
        Ok(meaning)
    }

    /// What `store` has stored, in values that can be used at the present position.
    fn carry(
        &mut self,
        store: &mut Store,
        home: Position,
        dominating: &[Block],
    ) -> Result<Descriptor> {
        let mut content = store.content.clone();
        if let Pointer::View(view) = &content.pointer
            && let Some(target) = self.home(view.column.root)
            && !dominating.contains(&self.e.block_at(target))
        {
            return Err(
                self.refusal("device code can't use an array outside the branch that allocates it")
            );
        }
        for value in content.values_mut() {
            let block = self.e.ir.defining_block(*value);
            if block.is_some_and(|block| dominating.contains(&block)) {
                continue;
            }
            let spill = *store.spills.entry(*value).or_insert_with(|| {
                let zero = self.e.zero(self.e.ir.ty(*value));
                let spill = self.e.cell(home, zero);
                Builder::new(&mut self.e.ir, store.position, self.e.loc).store(*value, spill, &[]);
                spill
            });
            *value = self.e.b().load(spill, &[]);
        }
        Ok(content)
    }

    pub(super) fn store_descriptor(&mut self, content: Descriptor, pointer: Pointer) -> Result<()> {
        let column = match pointer {
            Pointer::View(view)
                if self.home(view.column.root).is_some() && view.first.is_empty() =>
            {
                view.column
            }
            _ => {
                let error = self.refusal(
                    "device code can't allocate or associate a variable that the host shares",
                );
                return Err(
                    error.with_help("do it before the region, or make the pointer `private`")
                );
            }
        };
        let loads = self.cells.all.get(&column).map_or(&[][..], |it| &it.loads);
        if loads.iter().any(|&load| self.comes_round_to(load)) {
            let message = "device code can't carry a pointer's association from one iteration of a \
                           loop to the next";
            return Err(self
                .refusal(message)
                .with_help("associate it anew in each iteration"));
        }
        let store = Store {
            content,
            block: self.e.block(),
            position: self.e.mark(),
            is_numbered: false,
            spills: FxHashMap::default(),
        };
        self.cells.all.entry(column).or_default().stores.push(store);
        Ok(())
    }

    /// Whether a loop may lead from the present position to an earlier load, and not by way of the
    /// store that this has relied on.
    fn comes_round_to(&self, [load, relied_on]: [Block; 2]) -> bool {
        let ir = &self.e.ir;
        self.blocks_around(self.e.block()).any(|block| {
            let Some(owner) = ir.block_owner(block) else {
                return false;
            };
            let part = |inner| {
                self.blocks_around(inner)
                    .find(|&it| ir.block_owner(it) == Some(owner))
            };
            let region = ir.parent_region(block).expect("it has an owner");
            match (part(load), part(relied_on)) {
                (None, _) => false,
                (load, store) if self.cells.cyclic.contains(&region) => load != store,
                (_, store) => store.is_none() && ir.has(owner, Traits::LOOP),
            }
        })
    }

    pub(super) fn varying_pointer(&self) -> Diagnostic {
        self.refusal(
            "which array this stands for depends on the path taken, which device code can't follow \
             here",
        )
    }
}
