//! The one-dimensional memory behind views: bindings, arrays and constant tables.

use gangplank_abi::Input;
use gangplank_frontend::dialects::{gangplank, gpu, memref, ub};
use gangplank_frontend::enums::{AddressSpace, FromAttr};
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::types::{MemRefType, StridedLayout};
use gangplank_frontend::{
    Attr, Diagnostic, Loc, Mapping, NewOp, Op, Position, Result, Type, Value, Values,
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
    memref
        .space
        .as_ref()
        .is_some_and(|space| match AddressSpace::from_attr(space) {
            Some(space) => space == AddressSpace::Workgroup,
            None => {
                space.as_int() == Some(3) || space.to_string() == "#spirv.storage_class<Workgroup>"
            }
        })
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
        let strides = layout.iter().flat_map(|layout| &layout.strides);
        let bytes = storage.and_then(|storage| match self.storage[storage].kind {
            Kind::Array { bytes, .. } => Some(bytes),
            _ => None,
        });
        Ok(View {
            storage: storage.into_iter().collect(),
            choice: None,
            base: Some(self.constant(0)),
            offset: self.constant(
                layout
                    .as_ref()
                    .and_then(|layout| layout.offset)
                    .unwrap_or(0)
                    * lanes,
            ),
            // Only dynamic shared memory, which is bytes, and poison come here without a static
            // size.
            sizes: ty
                .shape
                .iter()
                .map(|size| self.constant(size.or(bytes).unwrap_or(0)))
                .collect(),
            strides: strides
                .map(|stride| self.constant(stride.unwrap_or(0) * lanes))
                .collect(),
        })
    }

    pub(super) fn memref_type(&self, value: Value) -> Result<&'static MemRefType> {
        let refuse = || {
            Diagnostic::new(
                self.origin_loc(value),
                "an unranked memref is not supported on the device",
            )
        };
        self.ir.ty(value).as_memref().ok_or_else(refuse)
    }

    fn origin_loc(&self, origin: Value) -> Loc {
        self.ir
            .loc(self.ir.defining_op(origin).unwrap_or(self.kernel))
    }

    /// The storage that `origin` stands for; none for poison.
    pub(super) fn storage_of(&mut self, origin: Value) -> Result<Option<usize>> {
        if let Some(&storage) = self.origins.get(&origin) {
            return Ok(Some(storage));
        }
        let kind = match self.ir.defining_op(origin).map(|op| (op, self.ir.kind(op))) {
            Some((_, ub::POISON)) => return Ok(None),
            Some((op, memref::GET_GLOBAL)) => self.global_kind(op)?,
            Some((op, gpu::DYNAMIC_SHARED_MEMORY)) => {
                let Some(bytes) = self
                    .ir
                    .get::<i64>(self.kernel, gangplank::DYNAMIC_SHARED_BYTES)
                else {
                    return Err(self.ir.op_error(
                        op,
                        "needs a constant `dynamic_shared_memory_size` at every launch",
                    ));
                };
                Kind::Array {
                    bytes,
                    space: Some(AddressSpace::Workgroup),
                    loc: self.ir.loc(self.kernel),
                }
            }
            Some((op, memref::ALLOC | memref::ALLOCA)) => {
                let kind = self.array_kind(
                    origin,
                    is_workgroup(self.memref_type(origin)?),
                    self.ir.loc(op),
                )?;
                return Ok(Some(self.add_storage(origin, kind)));
            }
            other => return Err(self.unsupported(other.map_or(self.kernel, |(op, _)| op))),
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
            self.ir
                .defining_op(value)
                .map(|op| (self.ir.kind(op), self.ir.attr(op, "name")))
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
        if self.ir.attr(global, "constant").is_none()
            || !matches!(self.ir.attr(global, "initial_value"), Some(Attr::Dense(..)))
        {
            let error = self.ir.op_error(
                user,
                "names a global of the device that is neither constant nor in workgroup memory",
            );
            return Err(error.with_help("allocate it on the host and pass it to the kernel"));
        }
        Ok(Kind::Global(global))
    }

    fn array_kind(&self, origin: Value, shared: bool, loc: Loc) -> Result<Kind> {
        let ty = self.memref_type(origin)?;
        let extent = |layout: StridedLayout| {
            ty.shape.iter().zip(&layout.strides).try_fold(
                layout.offset? + 1,
                |extent: i64, (&size, &stride)| {
                    Some(
                        extent.saturating_add(
                            (size? - 1)
                                .max(0)
                                .saturating_mul(stride.filter(|&stride| stride >= 0)?),
                        ),
                    )
                },
            )
        };
        let Some(elements) = ty.strided().and_then(extent) else {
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
                b.alloca(Type::memref(
                    &[Some((bytes / scalar_bytes(scalar)).max(1))],
                    scalar,
                    space.map(Attr::from),
                ))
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
        let original = self
            .ir
            .get::<Type>(global, "type")
            .and_then(Type::as_memref);
        let len = original.and_then(MemRefType::static_len).unwrap_or(0);
        let ty = Type::memref(&[Some(len)], shaped.element(), None);

        let copy = self
            .ir
            .clone_op(global, &mut Mapping::default(), Position::Before(global));
        self.ir.set_attr(copy, "type", Attr::Type(ty));
        self.ir.set_attr(
            copy,
            "initial_value",
            Attr::Dense(Type::tensor(&[Some(len)], shaped.element()), elements),
        );
        let module = self.ir.parent_op(global).expect("in a module");
        let name = self.ir.symbol_name(global).unwrap_or_default();
        let name = format!("{name}_flat");
        let name = self.symbols.name_uniquely(self.ir, module, copy, &name);
        self.prologue().value(
            NewOp::new(memref::GET_GLOBAL)
                .attr("name", Attr::symbol(&[&name]))
                .result(ty),
        )
    }
}
