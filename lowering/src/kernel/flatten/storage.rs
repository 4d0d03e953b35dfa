//! The one-dimensional memory behind views: bindings, arrays and constant tables.

use gangplank_abi::Input;
use gangplank_frontend::dialects::{gangplank, gpu, memref, ub};
use gangplank_frontend::enums::{AddressSpace, FromAttr};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Loc, Mapping, NewOp, Op, Result, Type, Value, Values,
};

use super::Flattener;
use super::view::{View, scalar_and_lanes};

/// More would not fit in any device's private or workgroup memory.
const MAX_ARRAY_BYTES: i64 = 1 << 24;

pub(super) struct Storage {
    kind: Kind,
    /// Made on first access, since only then is the type of a byte buffer's contents known.
    flat: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Binding(u32),
    Array {
        bytes: i64,
        space: Option<AddressSpace>,
        loc: Loc,
    },
    Global(Op),
}

/// Memory spaces are written in the gpu dialect's way, by number as for NVVM, or as SPIR-V storage
/// classes.
fn is_workgroup(memref: &MemRefType) -> bool {
    let Some(space) = &memref.space else {
        return false;
    };
    match AddressSpace::from_attr(space) {
        Some(space) => space == AddressSpace::Workgroup,
        None => space.as_int() == Some(3) || space.to_string() == "#spirv.storage_class<Workgroup>",
    }
}

/// How many elements lie from the base pointer to the end of a memref, if its type says.
fn static_extent(ty: &MemRefType) -> Option<i64> {
    let layout = ty.strided()?;
    let mut extent = layout.offset? + 1;
    for (&size, &stride) in ty.shape.iter().zip(&layout.strides) {
        let stride = stride.filter(|&stride| stride >= 0)?;
        extent = extent.saturating_add((size? - 1).max(0).saturating_mul(stride));
    }
    Some(extent)
}

impl Flattener<'_> {
    pub(super) fn bind_buffer(&mut self, argument: Value, number: u32) -> Result<()> {
        let ty = self.memref_type(argument)?;
        let Some(layout) = ty.strided() else {
            let message =
                format!("argument {number} of this kernel has a layout that strides can't express");
            return Err(Diagnostic::new(self.ir.loc(self.kernel), message));
        };
        let lanes = self.constant(scalar_and_lanes(ty.element).1);
        let mut known = |extent: Option<i64>, input: Input| match extent {
            Some(value) => self.constant(value),
            None => self.parameter(input.into(), Type::INDEX),
        };
        let sizes = (0..)
            .zip(&ty.shape)
            .map(|(at, &size)| known(size, Input::Size(number, at)))
            .collect();
        let strides: Values = (0..)
            .zip(&layout.strides)
            .map(|(at, &step)| known(step, Input::Stride(number, at)))
            .collect();
        // Even a static offset counts from a pointer that may lie anywhere in the binding.
        let offset = known(None, Input::Offset(number));
        let static_offset = layout.offset.map(|offset| self.constant(offset));

        let storage = self.add_storage(argument, Kind::Binding(number));
        let mut b = self.prologue();
        let base = static_offset
            .map(|static_offset| b.sub(offset, static_offset))
            .map(|base| b.mul(base, lanes));
        let strides = strides.iter().map(|&stride| b.mul(stride, lanes)).collect();
        let view = View {
            storage: [storage].into(),
            choice: None,
            base,
            offset: b.mul(offset, lanes),
            sizes,
            strides,
        };
        self.views.insert(argument, view);
        Ok(())
    }

    pub(super) fn bind_attribution(&mut self, attribution: Value, shared: bool) -> Result<()> {
        let kind = self.array_kind(attribution, shared, self.ir.loc(self.kernel))?;
        self.add_storage(attribution, kind);
        let view = self.whole_view(attribution)?;
        self.views.insert(attribution, view);
        Ok(())
    }

    /// The view that an allocation, attribution or global gives of its storage.
    pub(super) fn whole_view(&mut self, origin: Value) -> Result<View> {
        let ty = self.memref_type(origin)?;
        let storage = self.storage_of(origin)?;
        let lanes = scalar_and_lanes(ty.element).1;
        let layout = ty.strided();
        let offset = layout.as_ref().and_then(|layout| layout.offset);
        let strides = layout.iter().flat_map(|layout| &layout.strides);
        // Only dynamic shared memory, which is bytes, and poison come here without a static size.
        let unknown = match storage.map(|storage| self.storage[storage].kind) {
            Some(Kind::Array { bytes, .. }) => bytes,
            _ => 0,
        };
        let sizes = ty.shape.iter().map(|size| size.unwrap_or(unknown));
        let strides = strides.map(|stride| stride.unwrap_or(0) * lanes);
        Ok(View {
            storage: storage.into_iter().collect(),
            choice: None,
            base: Some(self.constant(0)),
            offset: self.constant(offset.unwrap_or(0) * lanes),
            sizes: sizes.map(|size| self.constant(size)).collect(),
            strides: strides.map(|stride| self.constant(stride)).collect(),
        })
    }

    pub(super) fn memref_type(&self, value: Value) -> Result<&'static MemRefType> {
        self.ir.ty(value).as_memref().ok_or_else(|| {
            let origin = self.ir.defining_op(value).unwrap_or(self.kernel);
            let message = "an unranked memref is not supported on the device";
            Diagnostic::new(self.ir.loc(origin), message)
        })
    }

    /// The storage that `origin` stands for; none for poison.
    pub(super) fn storage_of(&mut self, origin: Value) -> Result<Option<usize>> {
        if let Some(&storage) = self.origins.get(&origin) {
            return Ok(Some(storage));
        }
        let op = self.ir.defining_op(origin).unwrap_or(self.kernel);
        let kind = match self.ir.kind(op) {
            ub::POISON => return Ok(None),
            memref::GET_GLOBAL => self.global_kind(op)?,
            gpu::DYNAMIC_SHARED_MEMORY => {
                let Some(bytes) = self.ir.get(self.kernel, gangplank::DYNAMIC_SHARED_BYTES) else {
                    let message = "needs a constant `dynamic_shared_memory_size` at every launch";
                    return Err(self.ir.op_error(op, message));
                };
                let space = Some(AddressSpace::Workgroup);
                let loc = self.ir.loc(self.kernel);
                Kind::Array { bytes, space, loc }
            }
            memref::ALLOC | memref::ALLOCA => {
                let shared = is_workgroup(self.memref_type(origin)?);
                let kind = self.array_kind(origin, shared, self.ir.loc(op))?;
                return Ok(Some(self.add_storage(origin, kind)));
            }
            _ => return Err(self.unsupported(op)),
        };
        // Each mention of a global, or of the dynamic shared memory, is the same memory.
        let is_shared = |&(other, _): &(&Value, &usize)| self.same_symbol(*other, origin);
        Ok(Some(match self.origins.iter().find(is_shared) {
            Some((_, &storage)) => storage,
            None => self.add_storage(origin, kind),
        }))
    }

    fn same_symbol(&self, a: Value, b: Value) -> bool {
        let key = |value| {
            let op = self.ir.defining_op(value)?;
            Some((self.ir.kind(op), self.ir.attr(op, "name")))
        };
        key(a) == key(b)
    }

    fn add_storage(&mut self, origin: Value, kind: Kind) -> usize {
        self.storage.push(Storage { kind, flat: None });
        self.origins.insert(origin, self.storage.len() - 1);
        self.storage.len() - 1
    }

    fn global_kind(&mut self, user: Op) -> Result<Kind> {
        let global = self
            .symbols
            .resolve(self.ir, user, "name")
            .ok_or_else(|| self.unsupported(user))?;
        let origin = self.ir.result(user);
        if is_workgroup(self.memref_type(origin)?) {
            return self.array_kind(origin, true, self.ir.loc(global));
        }
        if !matches!(self.ir.attr(global, "initial_value"), Some(Attr::Dense(..))) {
            let error = self.ir.op_error(
                user,
                "names a global of the device that has no value, and is not in workgroup memory",
            );
            return Err(error.with_help("allocate it on the host and pass it to the kernel"));
        }
        Ok(Kind::Global(global))
    }

    /// A global becomes a constant of each kernel that names it, which is right as long as no
    /// kernel writes it.
    pub(super) fn refuse_writing_globals(&self, op: Op, storage: &[usize]) -> Result<()> {
        let is_global = |&number: &usize| matches!(self.storage[number].kind, Kind::Global(_));
        if self.ir.own_effects(op).contains(Effects::WRITES) && storage.iter().any(is_global) {
            let message = "writes a global of the device that is not in workgroup memory";
            let error = self.ir.op_error(op, message);
            return Err(error.with_help("allocate it on the host and pass it to the kernel"));
        }
        Ok(())
    }

    fn array_kind(&self, origin: Value, shared: bool, loc: Loc) -> Result<Kind> {
        let ty = self.memref_type(origin)?;
        let Some(elements) = static_extent(ty) else {
            let error = Diagnostic::new(
                loc,
                "memory that a kernel allocates must have a static size and layout",
            );
            return Err(error
                .with_help("give it the largest size that it needs, or allocate it on the host"));
        };
        let (scalar, lanes) = scalar_and_lanes(ty.element);
        let bytes = elements
            .saturating_mul(lanes)
            .saturating_mul(scalar_bytes(scalar));
        if bytes > MAX_ARRAY_BYTES {
            let message = format!(
                "a kernel allocates {bytes} bytes here, but the limit is {MAX_ARRAY_BYTES}"
            );
            return Err(Diagnostic::new(loc, message).with_help("allocate it on the host"));
        }
        Ok(Kind::Array {
            bytes,
            space: shared.then_some(AddressSpace::Workgroup),
            loc,
        })
    }

    /// The flat memref of a storage, with elements of type `scalar` if this is its first access.
    pub(super) fn flat(&mut self, storage: usize, scalar: Type) -> Value {
        if let Some(flat) = self.storage[storage].flat {
            return flat;
        }
        let flat = match self.storage[storage].kind {
            Kind::Binding(argument) => {
                let binding = NewOp::new(gangplank::BINDING)
                    .attr("argument", Attr::int(argument.into(), Type::I32));
                self.prologue()
                    .value(binding.result(Type::memref(&[None], scalar, None)))
            }
            Kind::Array { bytes, space, loc } => {
                let mut b = self.prologue();
                b.loc = loc;
                let len = (bytes / scalar_bytes(scalar)).max(1);
                b.alloca(Type::memref(&[Some(len)], scalar, space.map(Attr::from)))
            }
            Kind::Global(global) => self.flat_global(global),
        };
        self.storage[storage].flat = Some(flat);
        flat
    }

    fn flat_global(&mut self, global: Op) -> Value {
        let Some(Attr::Dense(shaped, elements)) = self.ir.attr(global, "initial_value").cloned()
        else {
            unreachable!("only globals with dense values become storage")
        };
        let original: Type = self.ir.get(global, "type").expect("the row requires it");
        let (scalar, parts) = shaped.element().parts();
        let len = original.as_memref().and_then(MemRefType::static_len);
        let len = len.unwrap_or(0) * parts as i64;
        // A splat of complex numbers is no splat of their parts.
        let elements = match parts {
            1 => elements,
            _ => Attr::Dense(shaped, elements).dense_elements().collect(),
        };
        let ty = Type::memref(&[Some(len)], scalar, None);
        let values = Attr::Dense(Type::tensor(&[Some(len)], scalar), elements);

        let copy = Builder::before(self.ir, global).copy(global, &mut Mapping::default());
        self.ir.set_attr(copy, "constant", Attr::Unit);
        self.ir.set_attr(copy, "type", Attr::Type(ty));
        self.ir.set_attr(copy, "initial_value", values);
        let module = self.ir.parent_op(global).expect("a global is in a module");
        let name = self.ir.symbol_name(global).expect("a global has a name");
        let name = format!("{name}_flat");
        let name = self.symbols.name_uniquely(self.ir, module, copy, &name);
        let address = NewOp::new(memref::GET_GLOBAL).attr("name", Attr::symbol(&[&name]));
        self.prologue().value(address.result(ty))
    }
}
