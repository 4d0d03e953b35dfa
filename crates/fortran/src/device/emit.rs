//! Building a launcher's function.
//!
//! Integer arithmetic that the host can do is *hoisted*: put before the construct, and made only
//! once (value numbering). So equal sizes are one value, and the host knows every bound that it
//! could. [`Emitter::compute`] builds with hoisting, and [`Emitter::b`] without.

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

use crate::fir::{self, build};
use crate::launcher;

/// The function has four parts: what the host works out, the data that it maps, the memrefs of
/// that, and the construct.
pub struct Emitter {
    pub ir: Ir,
    pub module: Op,
    pub function: Op,
    pub position: Position,
    pub loc: Loc,
    /// It is off inside a recipe, which can't see the function's values.
    pub hoists: bool,
    /// Markers that stand after the first, second and third part.
    ends: [Op; 3],
    /// A block outside the function, for ops whose place is not settled yet.
    draft: Block,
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
        let function = b.insert(build::function(name, parameters.into(), Vec::new()));
        let (body, _) = b.open_region(function, 0, parameters);
        let ends = [(); 3].map(|()| b.at_end(body).insert(NewOp::new(fortran::MARKER)));
        let position = Position::Before(b.at_end(body).statement(func::RETURN, &[]));
        Self {
            draft: ir.create_block(),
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

    pub fn finish(self) -> Module {
        let Self { mut ir, module, .. } = self;
        for marker in ir.collect(module, |op| ir.kind(op) == fortran::MARKER) {
            ir.erase(marker);
        }
        let ops: Vec<Op> = ir.children(self.function).collect();
        for op in ops.into_iter().rev() {
            // The calls before this one have left dimensions for it to take.
            let is_due = fir::text(&ir, op, "entry") == entry::EXTREME.symbol;
            if ir.results(op).len() == 1 && !ir.is_used(ir.result(op)) && !is_due {
                ir.erase(op);
            }
        }
        Module { ir, root: module }
    }

    pub fn b(&mut self) -> Builder<'_> {
        Builder::new(&mut self.ir, self.position, self.loc)
    }

    pub fn in_part(&mut self, part: Part) -> Builder<'_> {
        let end = Position::Before(self.ends[part as usize]);
        Builder::new(&mut self.ir, end, self.loc)
    }

    /// A builder for declarations, beside the function.
    pub fn in_module(&mut self) -> Builder<'_> {
        Builder::new(&mut self.ir, Position::Before(self.function), self.loc)
    }

    /// The present position, which stays valid as more is added after it.
    pub fn mark(&mut self) -> Position {
        Position::Before(self.b().insert(NewOp::new(fortran::MARKER)))
    }

    pub fn block(&self) -> Block {
        self.block_at(self.position)
    }

    pub fn block_at(&self, position: Position) -> Block {
        match position {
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

    /// Does the arithmetic that `build` asks for, and hoists what it can of that.
    pub fn compute(&mut self, build: impl FnOnce(&mut Builder) -> Value) -> Value {
        let mut b = Builder::new(&mut self.ir, Position::End(self.draft), self.loc);
        let mut outcome = build(&mut b);
        while let Some(op) = self.ir.first_op(self.draft) {
            let operands = Values::from(self.ir.operands(op));
            let attrs = self.ir.attrs(op).to_vec();
            let drafted = self.ir.result(op);
            let settled = self.pure(self.ir.kind(op), &operands, &attrs, self.ir.ty(drafted));
            self.ir.replace(op, &[settled]);
            if outcome == drafted {
                outcome = settled;
            }
        }
        outcome
    }

    /// An op with one result and no effect, folded or hoisted if it can be.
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
        let attrs = new.attrs.to_vec();
        let key = (new.kind, new.operands.clone(), attrs, new.results[0]);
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
        let bytes = self.index(bytes_of(ty));
        let arguments = [address, bytes, self.index(wants_device.into())];
        self.share(launcher::call(entry::READ, arguments, []).result(ty))
    }

    /// Whether the op may run before the construct even if the source wouldn't reach it, so it must
    /// not trap. That is another question than what a launch plan can express (`launch_expr` in the
    /// lowering): a launcher is native code, with integers of every width.
    fn suits_host(&self, kind: OpKind, operands: &[Value], ty: Type) -> bool {
        let is_safe = match kind {
            arith::CONSTANT => return true,
            arith::DIVSI | arith::REMSI => self.constant(operands[1]) > Some(0),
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

    /// `start + count * step`.
    pub fn advance(&mut self, start: Value, count: Value, step: Value) -> Value {
        let distance = self.compute(|b| b.mul(count, step));
        self.compute(|b| b.add(start, distance))
    }

    pub fn offset(&mut self, start: Value, by: i64) -> Value {
        self.compute(|b| b.binary_int(arith::ADDI, start, by))
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let narrow = fir::made_from(&self.ir, value, arith::EXTUI).unwrap_or(value);
        if self.ir.ty(narrow) == Type::I1 {
            return narrow;
        }
        self.compute(|b| b.cmpi_int(IntPredicate::Ne, value, 0))
    }

    /// How often a DO loop with these `index` bounds runs.
    pub fn trip_count(&mut self, bounds: [Value; 3]) -> Value {
        self.compute(|b| build::trip_count(b, bounds))
    }

    /// flang works out subscripts in `i64`. As `index` they are the same numbers, and can be
    /// narrowed to 32 bits.
    pub fn as_index(&mut self, value: Value) -> Value {
        const MAX_DEPTH: u32 = 6;
        self.as_index_within(value, MAX_DEPTH)
    }

    fn as_index_within(&mut self, value: Value, depth: u32) -> Value {
        let ty = self.ir.ty(value);
        if ty == Type::INDEX {
            return value;
        }
        let op = if depth > 0 {
            self.ir.defining_op(value)
        } else {
            None
        };
        let flags = op.and_then(|op| Overflow::from_attr(self.ir.attr(op, "overflowFlags")?));
        let is_exact = ty == Type::I64 || flags.is_some_and(|it| it.contains(Overflow::NSW));
        match op.map(|op| (self.ir.kind(op), self.ir.operands(op))) {
            Some((arith::EXTSI, &[source])) => self.as_index_within(source, depth - 1),
            Some((arith::INDEX_CAST, &[source])) if ty == Type::I64 => source,
            Some((kind @ (arith::ADDI | arith::SUBI | arith::MULI), &[lhs, rhs])) if is_exact => {
                let [lhs, rhs] = [lhs, rhs].map(|operand| self.as_index_within(operand, depth - 1));
                self.compute(|b| b.binary(kind, lhs, rhs))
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

    /// Gives a variable the name that remarks call it by.
    pub fn name(&mut self, variable: Value, name: Attr) -> Value {
        if let Some(op) = self.ir.defining_op(variable) {
            self.ir.set_attr(op, "name", name);
        }
        variable
    }

    /// The sizes that are constants, and the values of the others.
    pub fn split(&self, sizes: &[Value]) -> (Vec<Option<i64>>, Values) {
        let known = |size| self.constant(size).map(|size| size.max(0));
        let dynamic = sizes.iter().copied().filter(|&size| known(size).is_none());
        let shape = sizes.iter().map(|&size| known(size));
        (shape.collect(), dynamic.collect())
    }

    /// The part of `source` from `first` on with these sizes, or without any the one element there.
    pub fn subview(&mut self, source: Value, first: &[Value], sizes: &[Value]) -> Value {
        let ty = self.ir.ty(source).as_memref().expect("storage is a memref");
        let (shape, dynamic) = self.split(sizes);
        let mut layout = ty.strided().expect("storage has strides");
        layout.strides.truncate(shape.len());
        let ones = || Attr::i64_array(vec![1; first.len()]);
        let static_offsets = Attr::i64_array(vec![DYNAMIC; first.len()]);
        let static_sizes = match sizes {
            [] => ones(),
            _ => Attr::i64_array(shape.iter().map(|size| size.unwrap_or(DYNAMIC))),
        };
        let view = NewOp::new(memref::SUBVIEW)
            .groups(&[
                ("source", &[source]),
                ("offsets", first),
                ("sizes", &dynamic),
            ])
            .attr("static_offsets", static_offsets)
            .attr("static_sizes", static_sizes)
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
    let layout = StridedLayout {
        strides: strides.into(),
        offset: None,
    };
    Type::new(TypeKind::MemRef(MemRefType {
        shape: shape.into(),
        element,
        layout: Some(Attr::Strided(layout.into())),
        space: None,
    }))
}

pub fn bytes_of(scalar: Type) -> i64 {
    scalar.bits().unwrap_or(64).div_ceil(8).into()
}
