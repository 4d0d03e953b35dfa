//! Where the variables of a region live: in mapped memory, in the kernel's own, or just as a value.

use std::ops::Range;
use std::rc::Rc;

use gangplank_frontend::{Attr, Position, Result, Type, Value, Values};
use gangplank_lowering::directives::FIRSTPRIVATE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use super::value::{Address, Axis, Column, CopyId, RootId, Variable, View};
use crate::fir::{FirType, component_offset, components, scalar};

/// What a memref has for a size that is not known. The runtime keeps accesses to the part that is
/// present.
pub const ASSUMED_SIZE: i64 = i32::MAX as i64;

/// A host array or scalar that is mapped as one, or a variable of the region itself.
pub struct Root {
    pub element: FirType,
    /// Outermost first, like the strides.
    pub sizes: Values,
    /// In bytes.
    pub strides: Values,
    pub home: Home,
}

pub enum Home {
    Host(HostMemory),
    /// Each column is allocated at this position.
    Local(Position),
}

pub struct HostMemory {
    pub address: Value,
    pub variable: Variable,
    pub is_assumed_size: bool,
    /// The number of the [table](super::tables) whose pool it is. It then has no address.
    pub table: Option<usize>,
}

/// What a clause, or the lack of one, says about a host variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// It is in a data clause.
    Mapped,
    /// It is mapped for the construct, unless it is present.
    Copied,
    Firstprivate,
    FirstprivateUnlessReduced,
    FirstprivateUnlessWritten,
}

/// What only the whole region shows, but its first statement may depend on. A translation that
/// learns more than it assumed is done again.
#[derive(Clone, Default)]
pub struct Facts {
    pub written: FxHashSet<Rc<str>>,
    pub reduced: FxHashSet<Rc<str>>,
    /// The COMMON blocks in which variables overlap.
    pub overlaid: FxHashSet<Rc<str>>,
    /// Whether it has a directive or asks where it runs, in any procedure that it calls.
    pub knows_its_threads: bool,
}

/// Stands for a column in the scope of a clause.
#[derive(Clone)]
pub struct Shadow {
    pub column: Column,
    pub copy: CopyId,
    pub memref: Value,
    /// The column's indices of the memref's first element.
    pub first: Values,
    pub sizes: Values,
}

impl Shadow {
    pub fn new(view: &View, memref: Value, sizes: Values) -> Self {
        Self {
            column: view.column.clone(),
            copy: view.copy,
            memref,
            first: view.first.clone(),
            sizes,
        }
    }
}

/// An extent in a form that doesn't depend on who worked it out: a constant, and values with their
/// signs.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Sum(pub i64, pub Vec<(Value, i64)>);

#[derive(Default)]
pub struct Storage {
    pub roots: Vec<Root>,
    pub facts: Facts,
    pub is_stale: bool,
    pub sharing: FxHashMap<Rc<str>, Sharing>,
    /// The innermost is the last.
    pub shadows: Vec<Shadow>,
    pub copies: CopyId,
    /// The columns that have been allocated with longer rows than they have.
    pub padded: FxHashSet<Column>,
    /// Numbers the output statements.
    pub statement_counter: Option<Value>,
    /// The most that an extent can be, as the host knows it.
    pub limits: FxHashMap<Sum, Value>,
    /// The lower bound of a dimension of a column, and of those that reach further into its
    /// elements.
    pub lower_bounds: FxHashMap<(Column, usize), Value>,
    /// What the source calls the roots that are not the host's.
    pub local_names: FxHashMap<RootId, String>,
    /// The bytes of each variable that has been declared in a COMMON block.
    pub members: FxHashMap<Rc<str>, FxHashSet<Range<i64>>>,
    host_roots: FxHashMap<(Value, FirType, Values, Values), RootId>,
    pub memrefs: FxHashMap<Column, Value>,
    /// The scalars whose treatment relied on the facts.
    decided: FxHashSet<Rc<str>>,
    /// The address of each root on the device, in the order of first use.
    pub mapped: Vec<(RootId, Value)>,
}

impl Translator<'_> {
    pub(super) fn root(&self, id: RootId) -> &Root {
        &self.storage.roots[id.0]
    }

    /// `None` for a variable of the region itself.
    pub(super) fn host_memory(&self, id: RootId) -> Option<&HostMemory> {
        match &self.root(id).home {
            Home::Host(memory) => Some(memory),
            Home::Local(_) => None,
        }
    }

    pub(super) fn variable(&self, id: RootId) -> Option<&Variable> {
        Some(&self.host_memory(id)?.variable)
    }

    /// What remarks call a root.
    pub(super) fn name_of(&self, id: RootId) -> Attr {
        Attr::string(
            match (self.variable(id), self.storage.local_names.get(&id)) {
                (Some(variable), _) => &variable.name,
                (None, Some(name)) => name,
                (None, None) => "(temporary)",
            },
        )
    }

    /// What the source calls a column, without subscripts.
    pub(super) fn column_name(&self, column: &Column) -> String {
        let mut ty = self.root(column.root).element.clone();
        let name = self.name_of(column.root);
        let mut name = name.as_str().expect("a name is a string").to_owned();
        for &number in &column.path {
            if let FirType::Record(record) = &ty {
                name += &format!("%{}", self.types.fields(record)[number].name);
            }
            ty = components(self.types, &ty).expect("the path is valid")[number]
                .element()
                .clone();
        }
        name
    }

    pub(super) fn size_of(&self, ty: &FirType) -> Result<i64> {
        self.types
            .layout(ty)
            .map(|layout| layout.0)
            .ok_or_else(|| self.unsupported_type(ty))
    }

    /// `extents` and `strides` go from the innermost dimension outwards. Without strides, the array
    /// is contiguous.
    pub(super) fn host_root(
        &mut self,
        address: &Address,
        element: &FirType,
        extents: &[Value],
        strides: Option<Values>,
    ) -> Result<View> {
        if !extents.iter().all(|&extent| self.e.is_known(extent)) {
            let name = &address.variable.name;
            let message = format!("the size of `{name}` must be known before the launch");
            return Err(self.refusal(message));
        }
        let strides = match strides {
            Some(strides) => strides,
            None => self.dense_strides(element, extents)?,
        };
        let is_assumed_size = extents
            .last()
            .is_some_and(|&last| self.e.constant(last) == Some(-1));
        let mut sizes: Values = extents.iter().copied().rev().collect();
        if is_assumed_size {
            sizes[0] = self.e.index(ASSUMED_SIZE);
        }
        let strides: Values = strides.into_iter().rev().collect();
        let key = (
            address.value,
            element.clone(),
            sizes.clone(),
            strides.clone(),
        );
        let home = Home::Host(HostMemory {
            address: address.value,
            variable: address.variable.clone(),
            is_assumed_size,
            table: None,
        });
        let roots = &mut self.storage.roots;
        let root = *self.storage.host_roots.entry(key).or_insert_with(|| {
            roots.push(Root {
                element: element.clone(),
                sizes,
                strides,
                home,
            });
            RootId(roots.len() - 1)
        });
        Ok(View {
            copy: address.copy,
            ..self.whole(root)
        })
    }

    pub(super) fn local_root(&mut self, element: &FirType, extents: &[Value]) -> Result<View> {
        let mut strides = self.dense_strides(element, extents)?;
        strides.reverse();
        let sizes = extents.iter().copied().rev().collect();
        let home = Home::Local(self.e.mark());
        self.storage.roots.push(Root {
            element: element.clone(),
            sizes,
            strides,
            home,
        });
        Ok(self.whole(RootId(self.storage.roots.len() - 1)))
    }

    pub(super) fn dense_strides(&mut self, element: &FirType, extents: &[Value]) -> Result<Values> {
        let bytes = self.size_of(element)?;
        let mut next = self.e.index(bytes);
        let stride = |&extent: &Value| {
            let stride = next;
            next = self.e.compute(|b| b.mul(stride, extent));
            stride
        };
        Ok(extents.iter().map(stride).collect())
    }

    pub(super) fn whole(&mut self, root: RootId) -> View {
        let zero = self.e.index(0);
        let step = self.e.index(1);
        let Root { element, sizes, .. } = self.root(root);
        let axes = (0..sizes.len())
            .rev()
            .map(|at| Axis::new(at, step, sizes[at]));
        View {
            column: Column {
                root,
                path: Vec::new(),
            },
            element: element.clone(),
            first: Values::from_elem(zero, sizes.len()),
            array: 0..sizes.len(),
            axes: axes.collect(),
            taken_from: Vec::new(),
            overruns: false,
            copy: 0,
        }
    }

    /// The sizes and byte strides of a column, and how far into its root's elements it starts.
    pub(super) fn geometry(&mut self, column: &Column) -> Result<(Values, Values, i64)> {
        let root = self.root(column.root);
        let mut ty = root.element.clone();
        let mut sizes = root.sizes.clone();
        let mut strides = root.strides.clone();
        let mut offset = 0;
        for &number in &column.path {
            offset += component_offset(self.types, &ty, number)
                .ok_or_else(|| self.unsupported_type(&ty))?;
            let component = &components(self.types, &ty).expect("the path is valid")[number];
            let extents = self.static_extents(component)?;
            let inner = self.dense_strides(component.element(), &extents)?;
            strides.extend(inner.into_iter().rev());
            sizes.extend(extents.into_iter().rev());
            ty = component.element().clone();
        }
        Ok((sizes, strides, offset))
    }

    pub(super) fn shadow(&self, view: &View) -> Option<&Shadow> {
        self.storage
            .shadows
            .iter()
            .rfind(|shadow| shadow.copy == view.copy && shadow.column == view.column)
    }

    pub(super) fn note_write(&mut self, view: &View, is_reduction: bool) {
        let (Some(variable), None) = (self.variable(view.column.root), self.shadow(view)) else {
            return;
        };
        let key = variable.key.clone();
        let facts = &mut self.storage.facts;
        let mut is_news = facts.written.insert(key.clone());
        if is_reduction {
            is_news |= facts.reduced.insert(key.clone());
        }
        self.storage.is_stale |= is_news && self.storage.decided.contains(&key);
    }

    pub(super) fn sharing(&self, root: RootId) -> Option<Sharing> {
        let variable = self.variable(root)?;
        let is_scalar = self.root(root).sizes.is_empty();
        let sharing = match self.storage.sharing.get(&variable.key) {
            Some(&stated) => stated,
            None if variable.is_declared => Sharing::Mapped,
            None if is_scalar && variable.is_whole && variable.is_scratch => Sharing::Firstprivate,
            None if is_scalar && variable.is_whole => self.scalar_default,
            None => Sharing::Copied,
        };
        let is_reduced = self.storage.facts.reduced.contains(&variable.key);
        let is_written = self.storage.facts.written.contains(&variable.key);
        Some(match sharing {
            Sharing::FirstprivateUnlessReduced if variable.is_declared => Sharing::Mapped,
            Sharing::FirstprivateUnlessReduced if is_reduced => Sharing::Copied,
            Sharing::FirstprivateUnlessWritten if is_written => Sharing::Copied,
            Sharing::FirstprivateUnlessReduced | Sharing::FirstprivateUnlessWritten => {
                Sharing::Firstprivate
            }
            other => other,
        })
    }

    /// A scalar that the region leaves alone is an argument, with which the host can size grids and
    /// follow pointers.
    pub(super) fn as_argument(&mut self, view: &View, ty: Type) -> Option<Value> {
        let root = self.root(view.column.root);
        let sharing = self.sharing(view.column.root)?;
        let host = self.host_memory(view.column.root)?;
        let stays = match sharing {
            _ if !root.sizes.is_empty() || self.shadow(view).is_some() => false,
            Sharing::Firstprivate => true,
            // An earlier kernel may have written it, and the host would have to wait for that.
            Sharing::Mapped if ty.is_float() => false,
            _ => !host.variable.may_alias,
        };
        if !stays || self.storage.facts.written.contains(&host.variable.key) {
            return None;
        }
        let address = host.address;
        self.storage.decided.insert(host.variable.key.clone());
        Some(self.e.read(address, ty, sharing != Sharing::Firstprivate))
    }

    /// The memref that holds the column of `view`, and the column's indices of its first element.
    pub(super) fn memref(&mut self, view: &View) -> Result<(Value, Option<Values>)> {
        if let Some(shadow) = self.shadow(view) {
            return Ok((shadow.memref, Some(shadow.first.clone())));
        }
        if let Some(&known) = self.storage.memrefs.get(&view.column) {
            return Ok((known, None));
        }
        let ty = scalar(&view.element).ok_or_else(|| self.unsupported_type(&view.element))?;
        let root = view.column.root;
        let (sizes, ..) = self.geometry(&view.column)?;
        let memref = match self.root(root).home {
            Home::Local(position) => {
                let outside = std::mem::replace(&mut self.e.position, position);
                let room: Values = sizes.iter().map(|&size| self.capacity(size)).collect();
                self.e.position = outside;
                if room.get(1..) != sizes.get(1..) {
                    self.storage.padded.insert(view.column.clone());
                }
                let local = self.e.alloca(position, &room, ty);
                self.e.name(local, self.name_of(root))
            }
            Home::Host(ref host) => {
                let address = host.address;
                let name = Attr::string(&host.variable.name);
                let is_scratch = host.variable.is_scratch;
                if sizes.is_empty() {
                    self.storage.decided.insert(host.variable.key.clone());
                }
                let is_copy = sizes.is_empty() && self.sharing(root) == Some(Sharing::Firstprivate);
                let memref = match self.private_start {
                    Some(start) if is_copy => {
                        let value = self.e.read(address, ty, false);
                        let cell = self.e.cell(start, value);
                        self.e.name(cell, name)
                    }
                    _ => self.mapped_memref(&view.column, ty)?,
                };
                if is_copy && !is_scratch {
                    let op = self.e.ir.defining_op(memref).expect("it was just made");
                    self.e.ir.set_attr(op, FIRSTPRIVATE, Attr::Unit);
                }
                memref
            }
        };
        self.storage.memrefs.insert(view.column.clone(), memref);
        Ok((memref, None))
    }

    /// The host address of the first element of `view`, if the host can work that out.
    pub(super) fn host_address(&mut self, view: &View) -> Result<Option<Address>> {
        let Some(host) = self.host_memory(view.column.root) else {
            return Ok(None);
        };
        let address = host.address;
        let variable = Variable {
            is_whole: false,
            ..host.variable.reach(&format!("{:?}", view.column.path))
        };
        if host.table.is_some() || !view.first.iter().all(|&index| self.e.is_known(index)) {
            return Ok(None);
        }
        let (_, strides, offset) = self.geometry(&view.column)?;
        let mut inside = self.e.offset(address, offset);
        for (&index, stride) in view.first.iter().zip(strides) {
            inside = self.e.advance(inside, index, stride);
        }
        Ok(Some(Address {
            value: self.unless_null(address, inside),
            variable,
            copy: view.copy,
        }))
    }

    /// The host address of a column that starts so far into the elements of a host root.
    pub(super) fn start_of_column(&mut self, root: RootId, offset: i64) -> Value {
        let array = self.host_memory(root).expect("it is the host's").address;
        let inside = self.e.offset(array, offset);
        self.unless_null(array, inside)
    }

    /// The parts of what is absent or unallocated must be as plainly missing as the whole.
    pub(super) fn unless_null(&mut self, address: Value, value: Value) -> Value {
        if address == value {
            return value;
        }
        let exists = self.e.is_nonzero(address);
        let zero = self.e.index(0);
        self.e.compute(|b| b.select(exists, value, zero))
    }
}
