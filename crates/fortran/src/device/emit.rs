//! Building a launcher's function. Integer arithmetic that the host can do is folded, shared and
//! put before the construct, so that equal sizes are one value and the host knows every bound that
//! it could.

use gangplank_abi::entry;
use gangplank_frontend::attr::{DYNAMIC, NamedAttr};
use gangplank_frontend::dialects::{arith, builtin, fortran, func, memref};
use gangplank_frontend::enums::{FromAttr, IntPredicate, Overflow};
use gangplank_frontend::eval::{Folded, fold};
use gangplank_frontend::types::{MemRefType, StridedLayout};
use gangplank_frontend::{
    Attr, Block, Builder, Ir, Loc, Module, NewOp, Op, OpKind, Position, Type, TypeKind, Value,
    Values,
};
use rustc_hash::FxHashMap;

use crate::launcher;

/// The function has four parts: what the host works out, the data that it maps, the memrefs of
/// that, and the construct.
pub struct Emitter {
    pub ir: Ir,
    pub module: Op,
    pub function: Op,
    pub position: Position,
    pub loc: Loc,
    /// Off inside a recipe, which can't see the function's values.
    pub hoists: bool,
    /// They stand after the first, second and third part.
    ends: [Op; 3],
    hoisted: FxHashMap<(OpKind, Values, Vec<NamedAttr>, Type), Value>,
}

#[derive(Clone, Copy)]
pub enum Part {
    Values,
    Mappings,
    Memrefs,
}

impl Emitter {
    pub fn new(name: &str, parameters: &[Type], loc: Loc) -> Self {
        let mut ir = Ir::default();
        let module = ir.create(NewOp::new(builtin::MODULE).regions(1), loc);
        let top = ir.add_block(ir.region(module, 0), &[]);
        let mut b = Builder::new(&mut ir, Position::End(top), loc);
        let signature = Attr::Type(Type::function(parameters.into(), Vec::new()));
        let function = NewOp::new(func::FUNC)
            .attr("sym_name", Attr::string(name))
            .attr("function_type", signature);
        let function = b.insert(function.regions(1));
        let (body, _) = b.open_region(function, 0, parameters);
        let ends = [(); 3].map(|()| b.at_end(body).insert(NewOp::new(fortran::MARKER)));
        let position = Position::Before(b.at_end(body).statement(func::RETURN, &[]));
        Self {
            ir,
            module,
            function,
            position,
            loc,
            hoists: true,
            ends,
            hoisted: FxHashMap::default(),
        }
    }

    pub fn finish(mut self) -> Module {
        let is_marker = |op| self.ir.kind(op) == fortran::MARKER;
        self.ir
            .collect(self.module, is_marker)
            .into_iter()
            .for_each(|marker| self.ir.erase(marker));
        for op in self
            .ir
            .children(self.function)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            if self.ir.results(op).len() == 1 && !self.ir.is_used(self.ir.result(op)) {
                self.ir.erase(op);
            }
        }
        Module {
            ir: self.ir,
            root: self.module,
        }
    }

    pub fn b(&mut self) -> Builder<'_> {
        Builder::new(&mut self.ir, self.position, self.loc)
    }

    pub fn in_part(&mut self, part: Part) -> Builder<'_> {
        Builder::new(
            &mut self.ir,
            Position::Before(self.ends[part as usize]),
            self.loc,
        )
    }

    /// For declarations, beside the function.
    pub fn in_module(&mut self) -> Builder<'_> {
        Builder::new(&mut self.ir, Position::Before(self.function), self.loc)
    }

    /// The present position, which stays valid as more is added after it.
    pub fn mark(&mut self) -> Position {
        Position::Before(self.b().insert(NewOp::new(fortran::MARKER)))
    }

    pub fn block(&self) -> Block {
        match self.position {
            Position::End(block) => block,
            Position::Before(op) => self.ir.parent_block(op).expect("positions are in blocks"),
        }
    }

    /// Whether the host has `value` before the launch.
    pub fn is_known(&self, value: Value) -> bool {
        self.ir.defining_block(value) == Some(self.ir.body(self.function))
    }

    pub fn constant(&self, value: Value) -> Option<i64> {
        self.ir.constant_int(value)
    }

    /// An op with one result and no effect.
    pub fn pure(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        attrs: &[NamedAttr],
        ty: Type,
    ) -> Value {
        let predicate = attrs
            .iter()
            .find(|attr| attr.0 == "predicate")
            .and_then(|attr| IntPredicate::from_attr(&attr.1));
        match fold(&self.ir, kind, operands, predicate, ty) {
            Some(Folded::Value(value)) => return value,
            Some(Folded::Constant(constant)) => return self.int(constant, ty),
            None => {}
        }
        let new = NewOp::new(kind).operands(operands).attrs(attrs).result(ty);
        if self.hoists && self.suits_host(kind, operands, ty) {
            self.share(new)
        } else {
            self.b().value(new)
        }
    }

    /// Has the host work out `new`, unless it already does.
    pub fn share(&mut self, new: NewOp) -> Value {
        let key = (
            new.kind,
            new.operands.clone(),
            new.attrs.to_vec(),
            new.results[0],
        );
        if let Some(&known) = self.hoisted.get(&key) {
            return known;
        }
        let value = self.in_part(Part::Values).value(new);
        self.hoisted.insert(key, value);
        value
    }

    /// The scalar at a host address, or with `wants_device` the device's copy of it if there is
    /// one.
    pub fn read(&mut self, address: Value, ty: Type, wants_device: bool) -> Value {
        let arguments = [
            address,
            self.index(bytes_of(ty)),
            self.index(wants_device.into()),
        ];
        self.share(launcher::call(entry::READ, arguments, []).result(ty))
    }

    fn suits_host(&self, kind: OpKind, operands: &[Value], ty: Type) -> bool {
        let is_safe = match kind {
            arith::CONSTANT => return true,
            arith::DIVSI | arith::REMSI => self
                .constant(operands[1])
                .is_some_and(|divisor| divisor > 0),
            arith::ADDI | arith::SUBI | arith::MULI | arith::MAXSI | arith::MINSI => true,
            arith::ANDI | arith::ORI | arith::XORI | arith::CMPI | arith::SELECT => true,
            arith::EXTSI | arith::EXTUI | arith::TRUNCI | arith::INDEX_CAST => true,
            _ => false,
        };
        is_safe && ty.is_int_or_index() && operands.iter().all(|&operand| self.is_known(operand))
    }

    pub fn literal(&mut self, value: Attr, ty: Type) -> Value {
        self.pure(arith::CONSTANT, &[], &[("value", value)], ty)
    }

    pub fn int(&mut self, value: i64, ty: Type) -> Value {
        self.literal(Attr::int(value, ty), ty)
    }

    pub fn index(&mut self, value: i64) -> Value {
        self.int(value, Type::INDEX)
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.literal(Attr::Scalar(0, ty), ty)
    }

    pub fn binary(&mut self, kind: OpKind, lhs: Value, rhs: Value) -> Value {
        self.pure(kind, &[lhs, rhs], &[], self.ir.ty(lhs))
    }

    pub fn add(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::ADDI, lhs, rhs)
    }

    pub fn sub(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::SUBI, lhs, rhs)
    }

    pub fn mul(&mut self, lhs: Value, rhs: Value) -> Value {
        self.binary(arith::MULI, lhs, rhs)
    }

    /// `start + count * step`.
    pub fn advance(&mut self, start: Value, count: Value, step: Value) -> Value {
        let distance = self.mul(count, step);
        self.add(start, distance)
    }

    pub fn offset(&mut self, start: Value, by: i64) -> Value {
        let by = self.int(by, self.ir.ty(start));
        self.add(start, by)
    }

    pub fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        self.pure(
            arith::CMPI,
            &[lhs, rhs],
            &[("predicate", predicate.into())],
            Type::I1,
        )
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let narrow = self
            .ir
            .defined_by(value, arith::EXTUI)
            .map_or(value, |op| self.ir.operand(op, 0));
        if self.ir.ty(narrow) == Type::I1 {
            return narrow;
        }
        let zero = self.zero(self.ir.ty(value));
        self.compare(IntPredicate::Ne, value, zero)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.pure(
            arith::SELECT,
            &[condition, then, otherwise],
            &[],
            self.ir.ty(then),
        )
    }

    /// How often a DO loop with these `index` bounds runs.
    pub fn trip_count(&mut self, [first, last, step]: [Value; 3]) -> Value {
        let head_start = self.sub(step, first);
        let zero = self.index(0);
        let reach = self.add(last, head_start);
        let trips = match self.constant(step) {
            Some(..0) => {
                let reach = self.sub(zero, reach);
                let step = self.sub(zero, step);
                self.binary(arith::DIVSI, reach, step)
            }
            _ => self.binary(arith::DIVSI, reach, step),
        };
        self.binary(arith::MAXSI, trips, zero)
    }

    /// flang works out subscripts in `i64`. As `index` they are the same numbers, and can be
    /// narrowed to 32 bits.
    pub fn as_index(&mut self, value: Value) -> Value {
        const MAX_DEPTH: u32 = 6;
        self.as_index_within(value, MAX_DEPTH)
    }

    fn as_index_within(&mut self, value: Value, depth: u32) -> Value {
        let ty = self.ir.ty(value);
        let op = self.ir.defining_op(value).filter(|_| depth > 0);
        let cannot_wrap = |op| {
            self.ir
                .attr(op, "overflowFlags")
                .and_then(Overflow::from_attr)
                .is_some_and(|flags| flags.contains(Overflow::NSW))
        };
        let is_exact = ty == Type::I64 || op.is_some_and(cannot_wrap);
        let parts = op.map(|op| (self.ir.kind(op), Values::from(self.ir.operands(op))));
        match parts
            .as_ref()
            .map(|(kind, operands)| (*kind, &operands[..]))
        {
            _ if ty == Type::INDEX => value,
            Some((arith::EXTSI, &[source])) => self.as_index_within(source, depth - 1),
            Some((arith::INDEX_CAST, &[source])) if ty == Type::I64 => source,
            Some((kind @ (arith::ADDI | arith::SUBI | arith::MULI), &[lhs, rhs])) if is_exact => {
                let [lhs, rhs] = [lhs, rhs].map(|operand| self.as_index_within(operand, depth - 1));
                self.binary(kind, lhs, rhs)
            }
            _ => self.pure(arith::INDEX_CAST, &[value], &[], Type::INDEX),
        }
    }

    /// A dense array of these sizes, at `position`.
    pub fn alloca(&mut self, position: Position, sizes: &[Value], element: Type) -> Value {
        let (shape, dynamic) = self.split(sizes);
        let alloca = NewOp::new(memref::ALLOCA).groups(&[("dynamicSizes", &dynamic)]);
        Builder::new(&mut self.ir, position, self.loc)
            .value(alloca.result(Type::memref(&shape, element, None)))
    }

    /// A new scalar variable that holds `value`.
    pub fn cell(&mut self, position: Position, value: Value) -> Value {
        let cell = self.alloca(position, &[], self.ir.ty(value));
        Builder::new(&mut self.ir, position, self.loc).store(value, cell, &[]);
        cell
    }

    /// For remarks.
    pub fn name(&mut self, variable: Value, name: Attr) -> Value {
        self.ir
            .defining_op(variable)
            .into_iter()
            .for_each(|op| self.ir.set_attr(op, "name", name.clone()));
        variable
    }

    /// The sizes that are constants, and the values of the others.
    pub fn split(&self, sizes: &[Value]) -> (Vec<Option<i64>>, Values) {
        let known = |size| self.constant(size).map(|size| size.max(0));
        let dynamic = sizes.iter().copied().filter(|&size| known(size).is_none());
        (
            sizes.iter().map(|&size| known(size)).collect(),
            dynamic.collect(),
        )
    }

    /// The part of `source` from `first` on with these sizes, or without any the one element there.
    pub fn subview(&mut self, source: Value, first: &[Value], sizes: &[Value]) -> Value {
        let ty = self.ir.ty(source).as_memref().expect("storage is a memref");
        let (shape, dynamic) = self.split(sizes);
        let mut layout = ty.strided().expect("storage has strides");
        layout.strides.truncate(shape.len());
        let ones = || Attr::i64_array(vec![1; first.len()]);
        let static_sizes = Attr::i64_array(shape.iter().map(|size| size.unwrap_or(DYNAMIC)));
        let view = NewOp::new(memref::SUBVIEW)
            .groups(&[
                ("source", &[source]),
                ("offsets", first),
                ("sizes", &dynamic),
            ])
            .attr(
                "static_offsets",
                Attr::i64_array(vec![DYNAMIC; first.len()]),
            )
            .attr(
                "static_sizes",
                if sizes.is_empty() {
                    ones()
                } else {
                    static_sizes
                },
            )
            .attr("static_strides", ones());
        self.b()
            .value(view.result(strided(&shape, &layout.strides, ty.element)))
    }

    /// The element that `indices` lead to by the strides of `source`, whether or not each is within
    /// its size.
    pub fn element_past_bounds(&mut self, source: Value, indices: &[Value]) -> Value {
        let element = self.ir.ty(source).element();
        let rank = indices.len();
        let mut b = self.b();
        let metadata = NewOp::new(memref::EXTRACT_STRIDED_METADATA).operands(&[source]);
        let metadata = metadata
            .result(Type::memref(&[], element, None))
            .results(&vec![Type::INDEX; 1 + 2 * rank]);
        let metadata = b.insert(metadata);
        let parts: Values = b.results(metadata).collect();
        let terms = indices.iter().zip(&parts[2 + rank..]);
        let offset = terms.fold(parts[1], |offset, (&index, &stride)| {
            self.advance(offset, index, stride)
        });
        let view = NewOp::new(memref::REINTERPRET_CAST)
            .groups(&[("source", &[source]), ("offsets", &[offset])])
            .attr("static_offsets", Attr::i64_array([DYNAMIC]))
            .attr("static_sizes", Attr::i64_array([]))
            .attr("static_strides", Attr::i64_array([]));
        self.b().value(view.result(strided(&[], &[], element)))
    }
}

pub fn strided(shape: &[Option<i64>], strides: &[Option<i64>], element: Type) -> Type {
    let layout = Some(Attr::Strided(
        StridedLayout {
            strides: strides.into(),
            offset: None,
        }
        .into(),
    ));
    Type::new(TypeKind::MemRef(MemRefType {
        shape: shape.into(),
        element,
        layout,
        space: None,
    }))
}

pub fn bytes_of(scalar: Type) -> i64 {
    scalar.bits().unwrap_or(64).div_ceil(8).into()
}
