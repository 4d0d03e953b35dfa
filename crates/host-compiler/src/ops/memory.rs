//! The `memref` ops that allocate memory, reach it or ask about it.

use std::sync::Arc;

use gangplank_abi::host::{Element, HEADER, Instruction, Int, Lifetime, ScalarAccess, Shape, Step};
use gangplank_abi::scalar::Operation;
use gangplank_frontend::affine::{AffineExpr, AffineMap, AffineOp};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{arith, memref};
use gangplank_frontend::enums::{AddressSpace, AtomicRmwKind, FromAttr, IntPredicate};
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Attr, Op, OpKind, Type, Value};

use super::control::Exit;
use super::scalar::words_of;
use crate::slot::Slot;
use crate::{AccessKind as Kind, Compiled, Compiler, Extension};

/// The bytes of a constant of such elements: all of them in row-major order, or for a splat, one.
pub fn constant_bytes(value: &Attr, element: Element) -> Compiled<Arc<[u8]>> {
    let bytes = match value {
        Attr::Unit => vec![0; element.bytes() as usize],
        Attr::Resource(ty, resource) => return resource.elements(*ty).cloned(),
        Attr::Dense(_, lanes) => element.to_bytes(lanes),
        _ => element.to_bytes(&words_of(value)?),
    };
    Ok(match (element.bytes() as usize).checked_div(bytes.len()) {
        Some(repeats @ 2..) => bytes.repeat(repeats).into(),
        _ => bytes.into(),
    })
}

pub fn address_space(ty: Type) -> Option<AddressSpace> {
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

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn memory(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        match ir.kind(op) {
            kind @ (memref::ALLOC | memref::ALLOCA) => {
                let is_workgroups =
                    address_space(ir.ty(ir.result(op))) == Some(AddressSpace::Workgroup);
                if kind == memref::ALLOCA || is_workgroups {
                    self.allocation(op, Lifetime::Alloca);
                } else {
                    self.allocation(op, Lifetime::Heap);
                }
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
            memref::COPY => {
                let [from, to] = ["source", "target"].map(|name| self.operand(op, name));
                self.copy_memref(from, to);
            }
            memref::PREFETCH => {}
            memref::DIM => self.dim(op),
            memref::RANK => {
                let [source] = self.leading_operands(op);
                let [.., rank] = source.header();
                let result = self.int_result(op);
                self.set_int(result, rank);
            }
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => {
                let [source] = self.leading_operands(op);
                let address = self.int_result(op);
                self.step(Step::Address(source.registers(), address));
            }
            _ => return self.view(op),
        }
        Ok(())
    }

    fn place_of(&mut self, access: Access) -> (Slot, Vec<Int>) {
        let memref = self.slot(access.memref(self.ir));
        (memref, self.ints(access.indices(self.ir)))
    }

    fn dim(&mut self, op: Op) {
        let [source, dimension] = self.leading_operands(op);
        let result = self.int_result(op);
        let sizes = source.reg.at(HEADER);
        let known = self.ir.constant_int(self.ir.named_operand(op, "index"));
        if let Some((known, ty)) = known.zip(source.ty.as_memref())
            && (0..ty.rank() as i64).contains(&known)
        {
            return self.set_int(result, sizes.at(known as usize));
        }
        let [.., rank] = source.header();
        let dimension = self.wide(self.as_int(dimension));
        let is_outside = self.compare(IntPredicate::Uge, dimension, rank);
        let message = vec![
            "a memref of rank ".into(),
            Int::wide(rank).into(),
            " has no dimension ".into(),
            Int::wide(dimension).into(),
        ];
        self.fail_if(is_outside, message);
        let size = self.register();
        self.step(Step::MoveIndexed {
            whole: sizes.run(source.width - HEADER),
            part: size.run(1),
            at: dimension,
            is_insert: false,
        });
        self.set_int(result, size);
    }

    pub(crate) fn allocation(&mut self, op: Op, lifetime: Lifetime) {
        let result = self.result(op);
        let shape = self.shape_of_allocation(op);
        E::allocate(self, result, shape, lifetime);
    }

    /// For an op with `dynamicSizes` and `symbolOperands`.
    pub fn shape_of_allocation(&mut self, op: Op) -> Shape {
        let [sizes, symbols] =
            ["dynamicSizes", "symbolOperands"].map(|name| self.ir.operand_group(op, name));
        let result = self.result(op);
        self.shape(result, sizes, symbols)
    }

    /// For a memref that no operand can give a size or stride of.
    pub fn static_shape(&mut self, result: Slot) -> Compiled<Shape> {
        let is_static = |ty: &MemRefType| match &ty.layout {
            Some(Attr::Strided(layout)) => {
                layout.offset.is_some() && !layout.strides.contains(&None)
            }
            Some(Attr::AffineMap(map)) => map.symbols == 0,
            _ => true,
        };
        let is_known = |ty: &MemRefType| ty.static_len().is_some() && is_static(ty);
        if result.width == 0 || !result.ty.as_memref().is_some_and(is_known) {
            return Err(format!(
                "a `{}` cannot be allocated without operands",
                result.ty
            ));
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
            layout: layout.map(|layout| (layout[0], layout[1..].to_vec())),
            element_bytes: self.element(result).bytes(),
        }
    }

    /// The offset and then the strides. `None` for a map that strides cannot express: no op can tell
    /// such a layout from the row-major one.
    fn strides_of_map(&mut self, map: &AffineMap, symbols: &[Value]) -> Option<Vec<Int>> {
        let [expr] = &map.results[..] else {
            return None;
        };
        let expr = Some(expr.clone()).filter(is_linear)?;
        let symbols = self.ints(symbols);
        let symbols = self.all_wide(&symbols);
        // Its value at the origin, or one step from there along an axis.
        let at_unit = |this: &mut Self, axis: Option<u32>| {
            let point = (0..map.dims).map(|it| this.constant((Some(it) == axis).into()));
            let operands: Vec<_> = point.chain(symbols.iter().copied()).collect();
            this.expression(&expr, map.dims, &operands)
        };
        let offset = at_unit(self, None);
        let mut layout = vec![Int::wide(offset)];
        for axis in 0..map.dims {
            let next = at_unit(self, Some(axis));
            layout.push(Int::wide(self.apply(Operation::SubI, next, offset)));
        }
        Some(layout)
    }

    pub(crate) fn deallocate(&mut self, memref: Value) {
        let memref = self.slot(memref);
        if address_space(memref.ty) != Some(AddressSpace::Workgroup) {
            self.step(Step::Free(memref.registers()));
        }
    }

    fn reallocate(&mut self, op: Op) {
        let source = self.operand(op, "source");
        let result = self.result(op);
        let shape = self.shape(result, self.ir.operand_group(op, "dynamicResultSize"), &[]);
        E::allocate(self, result, shape, Lifetime::Heap);
        let [old_size, new_size] = [source, result].map(|memref| memref.reg.at(HEADER));
        let [from, to] = [source, result].map(|memref| {
            let kept = self.temporary(memref.ty);
            self.assign(&[kept], &[memref]);
            self.apply_into(kept.reg.at(HEADER), Operation::MinSI, old_size, new_size);
            kept
        });
        self.copy_memref(from, to);
        self.step(Step::Free(source.registers()));
    }

    fn get_global(&mut self, op: Op) -> Compiled {
        let result = self.result(op);
        let shape = self.static_shape(result)?;
        let number = self.global_number(op)?;
        self.step(Step::Global {
            number,
            shape,
            memref: result.registers(),
        });
        Ok(())
    }

    /// The number in the code of the global that `op` gets.
    pub fn global_number(&mut self, op: Op) -> Compiled<u32> {
        let global = self.resolve(op, "name")?;
        if let Some(&number) = self.program.globals.get(&global) {
            return Ok(number);
        }
        let Some(value) = self.ir.attr(global, "initial_value") else {
            let name = self.attr(op, "name");
            return Err(format!("{name} is declared, but defined nowhere"));
        };
        let result = self.result(op);
        let contents = constant_bytes(value, self.element(result))?;
        let number = self.program.code.globals.len() as u32;
        self.program.code.globals.push(contents);
        self.program.globals.insert(global, number);
        Ok(number)
    }

    /// Loads or stores one element.
    pub(crate) fn access(&mut self, memref: Slot, indices: Vec<Int>, value: Slot, is_store: bool) {
        let kind = if is_store { Kind::Write } else { Kind::Read };
        self.access_as(kind, memref, indices, value);
    }

    fn access_as(&mut self, kind: Kind, memref: Slot, indices: Vec<Int>, value: Slot) {
        self.emit_access(crate::Access {
            kind,
            memref,
            indices,
            value: value.reg,
            part: 0,
            is_contiguous: false,
            crosses_rows: false,
        });
    }

    pub(crate) fn emit_access(&mut self, access: crate::Access) {
        E::before_access(self, &access);
        let crate::Access {
            memref,
            indices,
            value,
            crosses_rows,
            ..
        } = access;
        let is_store = access.kind.is_store();
        let element = self.element(memref);
        let is_one_number = u64::from(element.lane_bits) == 8 * element.bytes();
        if crosses_rows || !is_one_number || indices.len() > ScalarAccess::MAX_RANK {
            return self.step(Step::Access {
                memref: memref.registers(),
                element,
                indices,
                value,
                is_store,
                crosses_rows,
            });
        }
        let access = ScalarAccess {
            memref: memref.reg,
            indices: std::array::from_fn(|at| indices.get(at).map_or(memref.reg, |it| it.reg)),
            rank: indices.len() as u8,
            bytes: element.bytes() as u8,
        };
        self.emit(if is_store {
            Instruction::Store(value, access)
        } else {
            Instruction::Load(value, access)
        });
    }

    /// No thread gives way between the load and the store, which makes them atomic.
    fn atomic(&mut self, op: Op) -> Compiled {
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
    pub fn combine(&mut self, kind: Option<OpKind>, sum: Slot, value: Slot) -> Compiled {
        match kind {
            Some(kind) => self.lanewise(self.evaluator(kind, sum.ty)?, sum, &[sum, value]),
            None => self.assign(&[sum], &[value]),
        }
        if matches!(kind, Some(arith::ADDF | arith::MULF)) {
            E::after_rounding(self, sum);
        }
        Ok(())
    }

    pub(crate) fn copy_memref(&mut self, from: Slot, to: Slot) {
        E::before_copy(self, from, to);
        self.step(Step::Copy {
            from: from.registers(),
            to: to.registers(),
            element_bytes: self.element(from).bytes(),
        });
    }

    pub fn fill(&mut self, memref: Slot, value: Slot) -> Compiled {
        if value.ty != memref.ty.element() {
            return Err(format!(
                "a `{}` cannot be filled with a `{}`",
                memref.ty, value.ty
            ));
        }
        E::before_fill(self, memref, value);
        self.step(Step::Fill {
            memref: memref.registers(),
            element: self.element(memref),
            value: value.reg,
        });
        Ok(())
    }
}
