//! Memory, atomics and parameters. A memref becomes a pointer, whose type says how its elements are
//! stored.

use ::spirv::{MemorySemantics, Scope, StorageClass};
use gangplank_abi::{Word, Workarounds};
use gangplank_frontend::dialects::gangplank::{ACQUIRES, RELEASES};
use gangplank_frontend::dialects::spirv::{MAX_CONSTANT_PARTS, SpirvType};
use gangplank_frontend::dialects::{gangplank, gpu, memref, spirv, vector};
use gangplank_frontend::enums::{AddressSpace, AtomicRmwKind, FromAttr};
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, NewOp, Op, OpKind, Position, Result, Type, Value, Values,
};

use super::Converter;
use super::scalar::constant_of_type;
use crate::to_spirv::interface::Auxiliary;
use crate::to_spirv::resources;
use crate::to_spirv::rewrite::unsupported;

impl Converter<'_> {
    /// Replaces an op that gives a memref by a pointer.
    pub fn memory(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let memory = b.result(op);
        if let Some(user) = b.users(memory).find(|&user| !is_access(b.kind(user))) {
            return Err(unsupported(b, user).with_help("run flatten-memrefs first"));
        }
        if !b.is_used(memory) {
            b.erase(op);
            return Ok(());
        }
        if let Some(&first) = self.resources.tables.get(&op) {
            return self.spilled_table(b, op, first);
        }
        let ty = b.ty(memory).as_memref();
        let ty = ty.filter(|ty| ty.rank() <= 1 && ty.layout.is_none());
        let ty = ty.ok_or_else(|| unsupported(b, op).with_help("run flatten-memrefs first"))?;
        let element = self.convert_type(b, op, ty.element)?;
        let pointer = if b.kind(op) == gangplank::LOCKS {
            if element != Type::I32 {
                return Err(unsupported(b, op));
            }
            self.interface.auxiliary(b, Auxiliary::Locks)
        } else if b.kind(op) == gangplank::BINDING {
            if element.element() == Type::I1 || element.spirv_bytes().count_ones() != 1 {
                return Err(unsupported(b, op));
            }
            let pointer = b.spirv_address(self.interface.bindings[&resources::argument(b, op)]);
            if element.as_vector().is_none() {
                self.scalar_views.insert(pointer);
            }
            pointer
        } else {
            let Some(Ok(len)) = ty.static_len().map(|len| u32::try_from(len.max(1))) else {
                let message = "needs a constant size of under 2^32 elements on a device";
                return Err(b.op_error(op, message));
            };
            let array = Type::from(SpirvType::Array {
                element,
                len,
                stride: None,
            });
            match ty.space.as_ref().and_then(AddressSpace::from_attr) {
                _ if b.kind(op) == memref::GET_GLOBAL => self.constant_table(b, op, array)?,
                Some(AddressSpace::Workgroup) => match vectors_of(b, memory, element, len) {
                    Some(vectors) => {
                        let pointer = self.workgroup_array(b, op, vectors)?;
                        self.scalar_views.insert(pointer);
                        pointer
                    }
                    None => self.workgroup_array(b, op, array)?,
                },
                _ => self.variable(b, array),
            }
        };
        b.replace(op, &[pointer]);
        Ok(())
    }

    fn workgroup_array(&mut self, b: &mut Builder, op: Op, array: Type) -> Result<Value> {
        self.workgroup_bytes = self.workgroup_bytes.saturating_add(array.spirv_bytes());
        let used = self.workgroup_bytes;
        let limit = self
            .target
            .workgroup_bytes_up_to(used.try_into().unwrap_or(i64::MAX));
        if used > limit as u64 {
            let message = format!(
                "the kernel needs {used} bytes of workgroup memory, and the target has {limit}"
            );
            let error = Diagnostic::new(b.loc(op), message);
            return Err(error.with_help(
                "use smaller tiles, or a target with a larger max_compute_shared_memory_size",
            ));
        }
        let name = format!("workgroup_{}", self.workgroup_variables);
        self.workgroup_variables += 1;
        let mut outside = b.at(Position::Before(self.main));
        let variable = outside.spirv_global(&name, array, StorageClass::Workgroup);
        Ok(b.spirv_address(variable))
    }

    /// A function variable that is initialized and never stored to, which drivers keep as constant
    /// data.
    fn constant_table(&mut self, b: &mut Builder, op: Op, array: Type) -> Result<Value> {
        let name = b.attr(op, "name").and_then(Attr::as_symbol);
        let name = &name.expect("the op names a global")[0];
        let table = b.parent_op(self.kernel).expect("a kernel has a module");
        let global = self.symbols.lookup(b, table, name);
        let global = global.filter(|&global| b.attr(global, "constant").is_some());
        let Some(Attr::Dense(_, bits)) = global.and_then(|global| b.attr(global, "initial_value"))
        else {
            let error = b.op_error(op, "names a global that is not a constant");
            return Err(error.with_help("pass it as an argument"));
        };
        let ty = b.ty(b.result(op)).as_memref().expect("it is a memref");
        let len = ty.static_len().unwrap_or(0).max(1);
        if len > MAX_CONSTANT_PARTS as i64 {
            let message = format!(
                "names a constant of {len} elements, and SPIR-V holds {MAX_CONSTANT_PARTS}"
            );
            return Err(b.op_error(op, message).with_help("pass it as an argument"));
        }
        let element = self.convert_type(b, op, ty.element)?;
        if element.as_vector().is_some() {
            return Err(unsupported(b, op));
        }
        let item =
            |at| constant_of_type(bits.get(at).or(bits.first()).copied().unwrap_or(0), element);
        let items = Attr::Array((0..len as usize).map(item).collect());
        let initial = NewOp::new(spirv::CONSTANT).attr("value", items);
        let initial = b.value(initial.result(array));
        Ok(b.spirv_variable(array, Some(initial)))
    }

    fn place(&self, ir: &Ir, base: Value, indices: &[Value]) -> Place {
        let (pointee, class) = ir.ty(base).as_pointer().expect("the memref was converted");
        let in_block = matches!(pointee.as_spirv(), Some(SpirvType::Struct { .. }));
        let array = if in_block {
            pointee.component(Some(0))
        } else {
            Some(pointee)
        };
        let stored = array
            .and_then(|array| array.component(None))
            .expect("memory is an array");
        let counts_components = stored.as_vector().is_some() && self.scalar_views.contains(&base);
        Place {
            base,
            class,
            in_block,
            stored,
            counts_components,
            is_shifted: false,
            index: indices.first().copied(),
        }
    }

    fn accessed(&self, ir: &Ir, op: Op) -> Place {
        let access = memref::Access(op);
        Place {
            is_shifted: ir.attr(op, gangplank::SHIFTED).is_some(),
            ..self.place(ir, access.memref(ir), access.indices(ir))
        }
    }

    /// A pointer to the first element that `op` accesses, in an array of scalars.
    pub fn element_pointer(&self, b: &mut Builder, op: Op) -> Value {
        let place = self.accessed(b, op);
        place.pointer(b, place.stored, 0)
    }

    pub fn load(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        if let Some((first, ty)) = self.table_loads.remove(&op) {
            let entry = self.table_entry(b, op, first, ty);
            b.replace(op, &[entry]);
            return Ok(());
        }
        let place = self.accessed(b, op);
        let ty = b.ty(b.result(op));
        let value = if place.holds(ty) {
            place.load(b, ty, 0)
        } else {
            let lanes: Values = (0..ty.spirv_lanes())
                .map(|lane| place.load(b, ty.element(), lane))
                .collect();
            b.op(spirv::COMPOSITECONSTRUCT, &lanes, ty)
        };
        b.replace(op, &[value]);
        Ok(())
    }

    pub fn store(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let place = self.accessed(b, op);
        let value = memref::Access(op).stored(b).expect("a store has a value");
        let ty = b.ty(value);
        if place.has_pairs_of(ty) {
            let pointer = place.pointer(b, ty, 0);
            let pairs = b.op(spirv::BITCAST, &[value], place.stored);
            b.spirv_store(pointer, pairs);
        } else if place.holds(ty) {
            let pointer = place.pointer(b, ty, 0);
            b.spirv_store(pointer, value);
        } else {
            for lane in 0..ty.spirv_lanes() {
                let pointer = place.pointer(b, ty.element(), lane);
                let component = b.spirv_extract(value, lane);
                b.spirv_store(pointer, component);
            }
        }
        b.erase(op);
        Ok(())
    }

    pub fn atomic(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        use AtomicRmwKind::*;
        let place = self.accessed(b, op);
        let value = memref::Access(op).stored(b).expect("it has an operand");
        let kind = match b.get(op, "kind").expect("an atomic has a kind") {
            AddF => spirv::EXT_ATOMICFADD,
            AddI => spirv::ATOMICIADD,
            AndI => spirv::ATOMICAND,
            Assign => spirv::ATOMICEXCHANGE,
            MaxS => spirv::ATOMICSMAX,
            MaxU => spirv::ATOMICUMAX,
            MinS => spirv::ATOMICSMIN,
            MinU => spirv::ATOMICUMIN,
            OrI => spirv::ATOMICOR,
            XorI => spirv::ATOMICXOR,
            _ => return Err(unsupported(b, op)),
        };
        let (pointer, scope) = place.atomic_pointer(b, op)?;
        let semantics = self.semantics(b, op);
        let found = ordered_atomic(b, kind, scope, semantics, pointer, value);
        b.replace(op, &[found]);
        Ok(())
    }

    /// A lock may guard a buffer or workgroup memory.
    fn semantics(&self, ir: &Ir, atomic: Op) -> MemorySemantics {
        let guarded = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::WORKGROUP_MEMORY;
        let ordering = if ir.attr(atomic, ACQUIRES).is_some() {
            MemorySemantics::ACQUIRE
        } else if ir.attr(atomic, RELEASES).is_some() {
            MemorySemantics::RELEASE
        } else {
            return MemorySemantics::RELAXED;
        };
        if self.target.works_around(Workarounds::ORDERED_ATOMICS) {
            MemorySemantics::RELAXED
        } else {
            ordering | guarded
        }
    }

    pub fn compare_exchange(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let &[expected, desired, base, ref indices @ ..] = b.operands(op) else {
            unreachable!("the op was verified")
        };
        let place = self.place(b, base, indices);
        let (pointer, scope) = place.atomic_pointer(b, op)?;
        if b.ty(expected).is_float() {
            return Err(unsupported(b, op));
        }
        let exchange = NewOp::new(spirv::ATOMICCOMPAREEXCHANGE)
            .operands(&[pointer, desired, expected])
            .attr("memory_scope", scope)
            .attr("equal_semantics", MemorySemantics::RELAXED)
            .attr("unequal_semantics", MemorySemantics::RELAXED)
            .result(b.ty(expected));
        let found = b.value(exchange);
        b.replace(op, &[found]);
        Ok(())
    }

    pub fn load_parameter(&self, b: &mut Builder, word: &Word) -> Value {
        let number = self.resources.parameters.get_index_of(word);
        let number = number.expect("the kernel was seen to use it");
        self.interface.parameters.load(b, number)
    }

    pub fn parameter(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let word = self.load_parameter(b, &resources::parameter(b, op));
        let value = match b.ty(b.result(op)) {
            ty if ty == Type::I32 => word,
            ty if ty == Type::F32 => b.op(spirv::BITCAST, &[word], Type::F32),
            _ => return Err(unsupported(b, op)),
        };
        b.replace(op, &[value]);
        Ok(())
    }
}

/// `len` scalars as an array of vectors, if `align-vector-accesses` has left wide accesses to them.
fn vectors_of(ir: &Ir, memory: Value, element: Type, len: u32) -> Option<Type> {
    let lanes = ir
        .users(memory)
        .find_map(|op| memref::Access::lanes(ir, op))? as u32;
    let is_wide = element.as_vector().is_none() && lanes * element.bits()? == 128;
    (is_wide && len.is_multiple_of(lanes)).then(|| {
        Type::from(SpirvType::Array {
            element: Type::vector(lanes as usize, element),
            len: len / lanes,
            stride: None,
        })
    })
}

/// `index` as another plus a few vectors of `lanes`. They are so few that the other, as a signed
/// number, can't have wrapped around.
fn whole_vectors_on(ir: &Ir, index: Value, lanes: u32) -> Option<(Value, i32)> {
    let &[base, term] = ir.operands(ir.defined_by(index, spirv::IADD)?) else {
        return None;
    };
    let term = ir
        .attr(ir.defined_by(term, spirv::CONSTANT)?, "value")?
        .as_int()? as i32;
    let lanes = lanes as i32;
    (term % lanes == 0 && term.unsigned_abs() < 1 << 20).then_some((base, term / lanes))
}

/// What `index` is a left shift of, if it is one by so many `bits`.
fn shifted_by(ir: &Ir, index: Value, bits: u32) -> Option<Value> {
    let &[number, amount] = ir.operands(ir.defined_by(index, spirv::SHIFTLEFTLOGICAL)?) else {
        return None;
    };
    let amount = ir.attr(ir.defined_by(amount, spirv::CONSTANT)?, "value")?;
    (amount.as_int() == Some(bits.into())).then_some(number)
}

fn is_access(kind: OpKind) -> bool {
    matches!(
        kind,
        memref::LOAD
            | memref::STORE
            | memref::ATOMIC_RMW
            | vector::LOAD
            | vector::STORE
            | gangplank::COMPARE_EXCHANGE
    ) || gpu::is_matrix_access(kind)
}

/// An atomic on a buffer that orders no other access.
pub fn relaxed_atomic(b: &mut Builder, kind: OpKind, pointer: Value, value: Value) -> Value {
    let relaxed = MemorySemantics::RELAXED;
    ordered_atomic(b, kind, Scope::Device, relaxed, pointer, value)
}

fn ordered_atomic(
    b: &mut Builder,
    kind: OpKind,
    scope: Scope,
    semantics: MemorySemantics,
    pointer: Value,
    value: Value,
) -> Value {
    let atomic = NewOp::new(kind)
        .operands(&[pointer, value])
        .attr("memory_scope", scope)
        .attr("semantics", semantics);
    b.value(atomic.result(b.ty(value)))
}

/// The element that an op accesses.
struct Place {
    base: Value,
    class: StorageClass,
    /// Whether `base` points to a binding's block, whose one member is the array.
    in_block: bool,
    /// The element type of the array, which for a binding may be a vector of the memref's elements.
    stored: Type,
    /// Whether the index counts components of `stored`.
    counts_components: bool,
    /// Whether `regroup-addresses` has made the index by shifting the number of a vector.
    is_shifted: bool,
    /// `None` at rank 0.
    index: Option<Value>,
}

impl Place {
    /// Whether one pointer reaches a whole value of this type.
    fn holds(&self, ty: Type) -> bool {
        ty == self.stored
            || ty.as_vector().is_none()
            || self.has_pairs_of(ty) && ty.spirv_lanes() == 4
    }

    /// Whether each component of `stored` holds two elements of `ty`. Only whole vectors are then
    /// stored.
    fn has_pairs_of(&self, ty: Type) -> bool {
        self.counts_components
            && (self.stored.element().bits(), ty.element().bits()) == (Some(64), Some(32))
    }

    fn index(&self, b: &mut Builder, offset: u32) -> Value {
        let index = self.index.unwrap_or_else(|| b.spirv_word(0));
        if offset == 0 {
            index
        } else {
            b.spirv_binary_word(spirv::IADD, index, offset)
        }
    }

    /// A pointer to the `ty` that starts `offset` elements further on, or to the pairs that hold
    /// it.
    fn pointer(&self, b: &mut Builder, ty: Type, offset: u32) -> Value {
        let mut path = Values::new();
        if self.in_block {
            path.push(b.spirv_word(0));
        }
        let mut index = self.index(b, offset);
        if !self.counts_components {
            path.push(index);
            return b.spirv_access(self.base, &path, ty);
        }
        if self.has_pairs_of(ty) {
            index = b.spirv_binary_word(spirv::SHIFTRIGHTLOGICAL, index, 1);
        }
        let lanes = self.stored.spirv_lanes();
        if self.is_shifted
            && ty == self.stored
            && let Some(number) = shifted_by(b, index, lanes.ilog2())
        {
            path.push(number);
            return b.spirv_access(self.base, &path, ty);
        }
        // Neighbouring accesses share the shift, and a driver finds their offsets.
        let (index, vectors) = whole_vectors_on(b, index, lanes).unwrap_or((index, 0));
        let first = b.spirv_binary_word(spirv::SHIFTRIGHTARITHMETIC, index, lanes.ilog2());
        path.push(match vectors {
            0 => first,
            _ => b.spirv_binary_word(spirv::IADD, first, vectors as u32),
        });
        if ty.as_vector().is_some() {
            return b.spirv_access(self.base, &path, self.stored);
        }
        path.push(b.spirv_binary_word(spirv::BITWISEAND, index, lanes - 1));
        b.spirv_access(self.base, &path, self.stored.element())
    }

    fn load(&self, b: &mut Builder, ty: Type, offset: u32) -> Value {
        let pointer = self.pointer(b, ty, offset);
        let loaded = b.spirv_load(pointer);
        if !self.has_pairs_of(ty) {
            return loaded;
        }
        if ty.as_vector().is_some() {
            return b.op(spirv::BITCAST, &[loaded], ty);
        }
        let pair = b.op(spirv::BITCAST, &[loaded], Type::vector(2, ty));
        let index = self.index(b, offset);
        let half = b.spirv_binary_word(spirv::BITWISEAND, index, 1);
        b.op(spirv::VECTOREXTRACTDYNAMIC, &[pair, half], ty)
    }

    fn atomic_pointer(&self, b: &mut Builder, op: Op) -> Result<(Value, Scope)> {
        let scope = match self.class {
            _ if !matches!(self.stored.bits(), Some(32 | 64)) => return Err(unsupported(b, op)),
            StorageClass::StorageBuffer => Scope::Device,
            StorageClass::Workgroup => Scope::Workgroup,
            _ => {
                let message = "is atomic on a thread's own memory, which SPIR-V forbids";
                return Err(b.op_error(op, message));
            }
        };
        Ok((self.pointer(b, self.stored, 0), scope))
    }
}
