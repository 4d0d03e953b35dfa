//! The `memref` ops that allocate memory, reach it or ask about it.

use gangplank_frontend::affine::{AffineExpr, AffineMap, AffineOp};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{arith, memref};
use gangplank_frontend::enums::{AddressSpace, AtomicRmwKind, FromAttr};
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Attr, Loc, Op, OpKind, Type, Value};
use gangplank_runtime::raw::Place;

use super::Compiler;
use super::control::Exit;
use super::scalar::words_of;
use crate::MemRef;
use crate::check::probe::Transfer;
use crate::check::rounding::Slack;
use crate::check::{Kind, Space};
use crate::code::{Instruction, ScalarAccess};
use crate::context::{Context, Definer, Int, get_all};
use crate::failure::Outcome;
use crate::memref::{Descriptor, Element, Extents};
use crate::position::Dims;
use crate::register::Slot;

/// How long an allocation lives, and who sees it.
#[derive(Clone, Copy)]
pub enum Lifetime {
    Heap(Place),
    Scope,
    /// In a kernel, one allocation serves the threads that differ only along these dimensions,
    /// until their block ends.
    Shared(Definer, Dims),
}

/// Works out the layout of a new memref.
pub struct Shape {
    sizes: Vec<Int>,
    /// The offset and then the strides, unless it is row-major.
    layout: Option<Vec<Int>>,
    element: Element,
    loc: Loc,
}

impl Shape {
    fn allocate(&self, cx: &mut Context, place: Place, space: Space) -> Outcome<MemRef> {
        let mut memref = MemRef::unallocated(&get_all(&self.sizes, cx));
        if let Some(layout) = &self.layout {
            memref.offset = layout[0].get(cx);
            memref.strides = get_all(&layout[1..], cx);
        }
        let memref = memref.allocate(self.element.bytes(), place, &mut cx.world.memory)?;
        cx.observe_allocation(memref.buffer, self.loc, space, false);
        Ok(memref)
    }
}

/// The allocation of `definer` for the running thread's group along `dims`, made by the first of
/// them to ask.
pub fn shared(
    cx: &mut Context,
    definer: Definer,
    dims: Dims,
    create: impl FnOnce(&mut Context) -> Outcome<MemRef>,
) -> Outcome<MemRef> {
    let key = (definer, cx.local.position.group(dims));
    if let Some(memref) = cx.world.block_memory.get(&key) {
        return Ok(memref.clone());
    }
    let memref = create(cx)?;
    cx.world.block_memory.insert(key, memref.clone());
    Ok(memref)
}

fn address_space(ty: Type) -> Option<AddressSpace> {
    let space = ty.as_memref()?.space.as_ref()?;
    let is_workgroup =
        || space.as_int() == Some(3) || space.to_string() == "#spirv.storage_class<Workgroup>";
    AddressSpace::from_attr(space).or_else(|| is_workgroup().then_some(AddressSpace::Workgroup))
}

fn is_linear(expr: &AffineExpr) -> bool {
    let AffineExpr::Binary(op, sides) = expr else {
        return true;
    };
    matches!(op, AffineOp::Add | AffineOp::Mul) && sides.iter().all(is_linear)
}

impl Compiler<'_, '_> {
    pub fn memory(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        match ir.kind(op) {
            kind @ (memref::ALLOC | memref::ALLOCA) => {
                let lifetime = match address_space(ir.ty(ir.result(op))) {
                    Some(AddressSpace::Workgroup) => {
                        Lifetime::Shared(Definer::Value(ir.result(op)), Dims::THREADS)
                    }
                    _ if kind == memref::ALLOCA => Lifetime::Scope,
                    _ => Lifetime::Heap(Place::Host),
                };
                self.allocation(op, lifetime);
            }
            memref::DEALLOC => self.deallocate(ir.named_operand(op, "memref")),
            memref::REALLOC => self.reallocate(op),
            memref::ALLOCA_SCOPE => {
                let results = self.results(op);
                self.alloca_scope(op, |this| {
                    this.region(ir.region(op, 0), Exit::Yield(&results))
                });
            }
            memref::GET_GLOBAL => return self.get_global(op),
            memref::LOAD | memref::STORE => {
                let (memref, indices) = self.place_of(Access(op));
                let stored = Access(op).stored(ir);
                let value = self.slot(stored.unwrap_or_else(|| ir.result(op)));
                self.access(memref, indices, value, stored.is_some());
            }
            memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW => return self.atomic(op),
            memref::COPY => self.copy_memref(
                ir.named_operand(op, "source"),
                ir.named_operand(op, "target"),
            ),
            memref::PREFETCH => {}
            memref::DIM => {
                let [source, dimension] = self.leading_operands(op);
                let dimension = self.as_int(dimension);
                let size = self.int_result(op);
                self.step(move |cx| {
                    let sizes = Descriptor::of(cx.words(source)).sizes;
                    let dimension = dimension.get(cx);
                    let Some(&value) = sizes.get(dimension as usize) else {
                        let rank = sizes.len();
                        let message =
                            format!("a memref of rank {rank} has no dimension {dimension}");
                        return Err(message.into());
                    };
                    size.set(cx, value);
                    Ok(())
                });
            }
            memref::RANK => self.describe(op, |memref| memref.sizes.len() as i64),
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => {
                self.describe(op, |memref| {
                    memref.base.wrapping_add_unsigned(memref.buffer.address())
                });
            }
            _ => return self.view(op),
        }
        Ok(())
    }

    fn place_of(&mut self, access: Access) -> (Slot, Vec<Int>) {
        let memref = self.slot(access.memref(self.ir));
        (memref, self.ints(access.indices(self.ir)))
    }

    fn describe(&mut self, op: Op, fact: fn(Descriptor) -> i64) {
        let [source] = self.leading_operands(op);
        let result = self.int_result(op);
        self.compute(move |cx| result.set(cx, fact(Descriptor::of(cx.words(source)))));
    }

    /// An op with `dynamicSizes` and `symbolOperands`.
    pub fn allocation(&mut self, op: Op, lifetime: Lifetime) {
        let [sizes, symbols] =
            ["dynamicSizes", "symbolOperands"].map(|name| self.ir.operand_group(op, name));
        let result = self.result(op);
        let shape = self.shape(result, sizes, symbols);
        self.allocate(result, shape, lifetime);
    }

    /// For a memref that no operand can give a size or stride of.
    pub fn static_shape(&mut self, result: Slot) -> Outcome<Shape> {
        let is_static = |ty: &MemRefType| match &ty.layout {
            Some(Attr::Strided(layout)) => {
                layout.offset.is_some() && !layout.strides.contains(&None)
            }
            Some(Attr::AffineMap(map)) => map.symbols == 0,
            _ => true,
        };
        let is_known = |ty: &MemRefType| ty.static_len().is_some() && is_static(ty);
        if result.width == 0 || !result.ty.as_memref().is_some_and(is_known) {
            return Err(format!("a `{}` cannot be allocated without operands", result.ty).into());
        }
        Ok(self.shape(result, &[], &[]))
    }

    fn shape(&mut self, result: Slot, sizes: &[Value], symbols: &[Value]) -> Shape {
        let ty = result
            .ty
            .as_memref()
            .expect("only ranked memrefs are allocated");
        let layout = match &ty.layout {
            Some(Attr::Strided(layout)) => Some(self.fill_in(
                std::iter::once(layout.offset).chain(layout.strides.iter().copied()),
                symbols,
            )),
            Some(Attr::AffineMap(map)) => self.strides_of_map(map, symbols),
            _ => None,
        };
        Shape {
            sizes: self.fill_in(ty.shape.iter().copied(), sizes),
            layout,
            element: self.element(result),
            loc: self.loc,
        }
    }

    /// `None` for a map that strides cannot express. No op can tell such a layout from the
    /// row-major one.
    fn strides_of_map(&mut self, map: &AffineMap, symbols: &[Value]) -> Option<Vec<Int>> {
        let [expr] = &map.results[..] else {
            return None;
        };
        let expr = Some(expr.clone()).filter(is_linear)?;
        let symbols = self.ints(symbols);
        let rank = map.dims as usize;
        let layout: Vec<_> = (0..=rank).map(|_| self.constant_int(0)).collect();
        let outputs = layout.clone();
        self.compute(move |cx| {
            let symbols = get_all(&symbols, cx);
            let at_unit = |axis: usize| {
                let point: Extents = (1..=rank)
                    .map(|dimension| (dimension == axis).into())
                    .collect();
                expr.evaluate(&point, &symbols).unwrap_or(0)
            };
            outputs[0].set(cx, at_unit(0));
            for (axis, stride) in outputs.iter().enumerate().skip(1) {
                stride.set(cx, at_unit(axis).wrapping_sub(at_unit(0)));
            }
        });
        Some(layout)
    }

    pub fn allocate(&mut self, result: Slot, shape: Shape, lifetime: Lifetime) {
        self.step(move |cx| {
            let memref = match lifetime {
                Lifetime::Heap(place) => shape.allocate(cx, place, Space::Global)?,
                Lifetime::Shared(definer, dims)
                    if cx.local.position.forked.and(dims) != Dims::NONE =>
                {
                    shared(cx, definer, dims, |cx| {
                        shape.allocate(cx, Place::Host, Space::Workgroup)
                    })?
                }
                _ => shape
                    .allocate(cx, Place::Host, Space::Private)
                    .inspect(|memref| cx.local.allocas.push(memref.buffer))?,
            };
            cx.set_memref(result, &memref)
        });
    }

    pub fn deallocate(&mut self, memref: Value) {
        let memref = self.slot(memref);
        if address_space(memref.ty) != Some(AddressSpace::Workgroup) {
            self.step(move |cx| {
                let buffer = Descriptor::of(cx.words(memref)).buffer;
                Ok(cx.world.memory.free(buffer)?)
            });
        }
    }

    fn reallocate(&mut self, op: Op) {
        let source = self.operand(op, "source");
        let result = self.result(op);
        let shape = self.shape(result, self.ir.operand_group(op, "dynamicResultSize"), &[]);
        self.step(move |cx| {
            let mut old = cx.memref(source);
            let new = shape.allocate(cx, Place::Host, Space::Global)?;
            old.sizes[0] = old.sizes[0].min(new.sizes[0]);
            let kept = MemRef {
                sizes: old.sizes.clone(),
                ..new.clone()
            };
            cx.observe_copy(shape.loc, &old, &kept, shape.element.bytes())?;
            old.copy_to(&kept, shape.element.bytes(), &mut cx.world.memory)?;
            cx.world.memory.free(old.buffer)?;
            cx.set_memref(result, &new)
        });
    }

    fn get_global(&mut self, op: Op) -> Outcome {
        let global = self.resolve(op, "name")?;
        let result = self.result(op);
        let shape = self.static_shape(result)?;
        // Its bytes repeat, if it is a splat.
        let contents = match self.ir.attr(global, "initial_value") {
            None => {
                return Err(
                    format!("{} is declared, but defined nowhere", self.attr(op, "name")).into(),
                );
            }
            Some(Attr::Unit) => vec![0; shape.element.bytes() as usize],
            Some(value) => shape.element.to_bytes(&words_of(value)?),
        };
        let sharers = match address_space(result.ty) {
            Some(AddressSpace::Workgroup) => Some(Dims::THREADS),
            Some(AddressSpace::Private) => Some(Dims::NONE),
            _ => None,
        };
        // The host's globals start as zeros even if they are `uninitialized`.
        let is_filled =
            sharers.is_none() || self.ir.attr(global, "initial_value") != Some(&Attr::Unit);
        let space = match sharers {
            Some(Dims::THREADS) => Space::Workgroup,
            _ => Space::Global,
        };
        let create = move |cx: &mut Context| {
            let memref = shape.allocate(cx, Place::Host, space)?;
            cx.observe_allocation(memref.buffer, shape.loc, space, is_filled);
            let bytes = shape.element.bytes();
            let memory = &mut cx.world.memory;
            if contents.len() as u64 <= bytes {
                let element = contents.repeat(bytes as usize / contents.len().max(1));
                memref.fill(&element, memory)?;
            } else {
                memref.scatter(&contents, bytes, memory)?;
            }
            Ok(memref)
        };
        self.step(move |cx| {
            let is_in_kernel = cx.local.position.forked != Dims::NONE;
            let memref = match (sharers, cx.world.globals.get(&global)) {
                (Some(dims), _) if is_in_kernel => {
                    shared(cx, Definer::Global(global), dims, &create)?
                }
                (_, Some(memref)) => memref.clone(),
                (_, None) => {
                    let memref = create(cx)?;
                    cx.world.globals.entry(global).or_insert(memref).clone()
                }
            };
            cx.set_memref(result, &memref)
        });
        Ok(())
    }

    /// Loads or stores one element.
    pub fn access(&mut self, memref: Slot, indices: Vec<Int>, value: Slot, is_store: bool) {
        let kind = if is_store { Kind::Write } else { Kind::Read };
        self.access_as(kind, memref, indices, value);
    }

    fn access_as(&mut self, kind: Kind, memref: Slot, indices: Vec<Int>, value: Slot) {
        let element = self.element(memref);
        let is_store = matches!(kind, Kind::Write | Kind::AtomicWrite);
        if let Some(probe) = self.probe(kind, false) {
            let indices = indices.clone();
            self.step(move |cx| {
                let memref = cx.memref(memref);
                let indices = &get_all(&indices, cx);
                let at = memref.checked_byte_at(indices, element.bytes())?;
                let transfer = Transfer {
                    buffer: memref.buffer,
                    at,
                    element,
                    indices,
                    value: value.reg,
                    part: 0,
                };
                probe.observe(cx, &transfer)
            });
        }
        let is_whole_bytes = element.lane_bits as usize == 8 * element.lane_bytes;
        if element.lanes == 1 && is_whole_bytes && indices.len() <= ScalarAccess::MAX_RANK {
            let access = ScalarAccess {
                memref: memref.reg,
                indices: std::array::from_fn(|dimension| {
                    indices.get(dimension).map_or(memref.reg, |index| index.reg)
                }),
                rank: indices.len() as u8,
                bytes: element.lane_bytes as u8,
            };
            return self.emit(if is_store {
                Instruction::Store(value.reg, access)
            } else {
                Instruction::Load(value.reg, access)
            });
        }
        self.step(move |cx| {
            let memref = cx.memref(memref);
            let at = memref.checked_byte_at(&get_all(&indices, cx), element.bytes())?;
            let words = &mut cx.frame[value.reg.number()..][..value.width];
            element.transfer(&mut cx.world.memory, memref.buffer, at, words, is_store)
        });
    }

    /// No thread gives way between the load and the store, which makes them atomic.
    fn atomic(&mut self, op: Op) -> Outcome {
        let (memref, indices) = self.place_of(Access(op));
        let old = self.result(op);
        let new = self.temporary(old.ty);
        self.access_as(Kind::AtomicRead, memref, indices.clone(), old);
        if let Some(value) = Access(op).stored(self.ir) {
            let value = self.slot(value);
            let kind = self.get::<AtomicRmwKind>(op, "kind");
            self.assign(&[new], &[old]);
            self.combine(kind.scalar_op(), new, value)?;
        } else {
            self.inline(self.ir.region(op, 0), &[old], &[new]);
        }
        self.access_as(Kind::AtomicWrite, memref, indices, new);
        Ok(())
    }

    /// Folds `value` into `sum` with the op `kind`; without one, it replaces it.
    pub fn combine(&mut self, kind: Option<OpKind>, sum: Slot, value: Slot) -> Outcome {
        match kind {
            Some(kind) => self.lanewise(self.evaluator(kind, sum.ty)?, sum, &[sum, value]),
            None => self.assign(&[sum], &[value]),
        }
        if matches!(kind, Some(arith::ADDF | arith::MULF)) {
            self.jitter(sum, Slack::ROUNDED);
        }
        Ok(())
    }

    pub fn copy_memref(&mut self, from: Value, to: Value) {
        let from = self.slot(from);
        let to = self.slot(to);
        let bytes = self.element(from).bytes();
        let loc = self.loc;
        self.step(move |cx| {
            let from = cx.memref(from);
            let to = cx.memref(to);
            cx.observe_copy(loc, &from, &to, bytes)?;
            from.copy_to(&to, bytes, &mut cx.world.memory)
        });
    }

    pub fn fill(&mut self, memref: Slot, value: Slot) -> Outcome {
        if value.ty != memref.ty.element() {
            return Err(format!("a `{}` cannot be filled with a `{}`", memref.ty, value.ty).into());
        }
        let element = self.element(memref);
        let loc = self.loc;
        self.step(move |cx| {
            let memref = cx.memref(memref);
            let bytes = element.to_bytes(cx.words(value));
            cx.observe_fill(loc, &memref, &bytes)?;
            memref.fill(&bytes, &mut cx.world.memory)
        });
        Ok(())
    }
}
