//! A launcher is what the passes leave of a region's function for the host: it maps data, and calls
//! offloads. Here it becomes code that flang can compile, in which a memref is a device address,
//! sizes and strides.

use gangplank_abi::entry::{self, Entry};
use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{acc, arith, fortran, func, gangplank, memref, ub};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Loc, NewOp, Op, OpKind, Position, Result, Type, Value, Values,
};
use gangplank_lowering::directives::ON_DEVICE;
use rustc_hash::FxHashMap;

use crate::calls::{self, Calls};
use crate::fir;

/// The global that holds the object's bundle, which the driver defines.
pub const BUNDLE: &str = "gangplank.bundle";

/// A call of the runtime, which takes `texts` after the other arguments.
pub fn call<const N: usize, const VALUES: usize, const TEXTS: usize, Gives>(
    entry: Entry<N, Gives>,
    arguments: [Value; VALUES],
    texts: [&str; TEXTS],
) -> NewOp {
    const { assert!(VALUES + TEXTS == N) };
    let texts = Attr::Array(texts.map(Attr::string).into());
    NewOp::new(fortran::CALL)
        .attr("entry", Attr::string(entry.symbol))
        .attr("texts", texts)
        .operands(&arguments)
}

/// The host address of a global of unit number `unit`.
pub fn global(unit: usize, symbol: &str) -> NewOp {
    NewOp::new(fortran::GLOBAL)
        .attr("unit", Attr::int(unit as i64, Type::I64))
        .attr("global", Attr::string(symbol))
}

/// A memref of device memory. Its address is yet to be put before its operands.
pub fn memref(ty: Type, sizes: &[Value], strides: &[Value], origins: &[Value]) -> NewOp {
    NewOp::new(fortran::MEMREF)
        .attr(ON_DEVICE, Attr::Unit)
        .operands(sizes)
        .operands(strides)
        .operands(origins)
        .result(ty)
}

/// Gives the address of a global, by its unit and its name.
pub type Globals<'a> = dyn FnMut(&mut Builder, usize, &str) -> Result<Value> + 'a;

pub struct Lowering<'a> {
    pub calls: &'a mut Calls,
    pub globals: &'a mut Globals<'a>,
    /// The name of each offload, by the symbol of its function.
    pub offloads: &'a FxHashMap<String, String>,
}

/// What stands for a memref. All its values are `index`es, and the lists start with the outermost
/// dimension.
#[derive(Clone)]
struct Array {
    address: Value,
    sizes: Values,
    /// In bytes.
    strides: Values,
    /// The subscripts that the source gives to the first element.
    origins: Values,
}

type Arrays = FxHashMap<Value, Array>;

impl Lowering<'_> {
    pub fn lower(&mut self, ir: &mut Ir, function: Op, site: &str) -> Result<()> {
        let entry = ir.body(function);
        let ops = ir.collect(function, |_| true);
        let b = &mut Builder::new(ir, Position::Before(ops[0]), Loc::UNKNOWN);
        let bundle = [calls::address_of(b, BUNDLE), self.calls.text(b, site)];
        self.calls.call(b, entry::BEGIN, bundle);
        let end = Position::Before(b.terminator(entry));
        self.calls.call(&mut b.at(end), entry::END, []);

        let mut arrays = Arrays::default();
        let mut spent = Vec::new();
        for op in ops {
            if let Some(results) = self.op(&mut Builder::before(ir, op), op, &mut arrays)? {
                let scalars = ir.results(op).filter(|result| !arrays.contains_key(result));
                for (old, new) in scalars.zip(results) {
                    ir.replace_uses(old, new);
                }
                spent.push(op);
            }
        }
        spent.into_iter().rev().for_each(|op| ir.erase(op));
        // The locations would be taken for places in flang's output.
        for op in ir.collect(function, |_| true).into_iter().chain([function]) {
            ir.set_loc(op, Loc::UNKNOWN);
        }
        Ok(())
    }

    /// Gives the results that are not memrefs, unless flang can take the op as it is.
    fn op(&mut self, b: &mut Builder, op: Op, arrays: &mut Arrays) -> Result<Option<Values>> {
        let operands = Values::from(b.operands(op));
        let mut values = operands.iter().copied().chain(b.results(op));
        let has_memref = values.any(|value| b.ty(value).is_memref());
        let scalar = match (b.kind(op), &operands[..]) {
            (fortran::CALL, _) => self.call_runtime(b, op),
            (func::CALL, _) => return self.launch(b, op, arrays).map(Some),
            (fortran::GLOBAL, _) => {
                let unit: i64 = b.get(op, "unit").expect("a global has a unit");
                let symbol = fir::text(b, op, "global").to_owned();
                Some((self.globals)(b, unit as usize, &symbol)?)
            }
            // The launch plans have the widths by now.
            (acc::PAR_WIDTH, _) if !b.is_used(b.result(op)) => None,
            (acc::PAR_WIDTH, &[width]) => Some(width),
            (acc::PAR_WIDTH, _) => return Err(unsupported(b, op)),
            (ub::POISON, _) => Some(b.bits(0, b.ty(b.result(op)))),
            (kind @ (arith::CEILDIVSI | arith::CEILDIVUI | arith::FLOORDIVSI), &[lhs, rhs]) => {
                Some(rounded_quotient(b, kind, lhs, rhs))
            }
            _ if has_memref => return self.memref_op(b, op, arrays).map(Some),
            _ => return Ok(None),
        };
        Ok(Some(scalar.into_iter().collect()))
    }

    fn call_runtime(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        let mut arguments = Values::from(b.operands(op));
        for argument in &mut arguments {
            *argument = to_bits(b, *argument);
        }
        for text in fir::list(b, op, "texts").to_vec() {
            arguments.push(self.calls.text(b, text.as_str().expect("it is a string")));
        }
        let symbol = fir::text(b, op, "entry").to_owned();
        let result = b.results(op).next();
        let word = result.map(|_| Type::I64);
        let call = self
            .calls
            .call_symbol(b, &symbol, &arguments, word.as_slice());
        result.map(|like| from_bits(b, b.result(call), b.ty(like)))
    }

    /// Notes the array that `op` gives, if any, and gives its other results.
    fn memref_op(&mut self, b: &mut Builder, op: Op, arrays: &mut Arrays) -> Result<Values> {
        let operands = Values::from(b.operands(op));
        let source = operands.iter().find_map(|operand| arrays.get(operand));
        let one = |value| Ok(Values::from_elem(value, 1));
        let mut scalars = Values::new();
        let array = match (b.kind(op), source.cloned(), &operands[..]) {
            (fortran::MEMREF, _, &[address, ..]) => {
                let [sizes, strides, origins] =
                    ["sizes", "strides", "origins"].map(|list| b.operand_group(op, list).into());
                Array {
                    address,
                    sizes,
                    strides,
                    origins,
                }
            }
            (memref::ALLOCA | memref::ALLOC, ..) => self.allocate(b, op),
            (memref::DEALLOC, ..) => return Ok(scalars),
            (memref::CAST, Some(source), _) => source,
            (memref::SUBVIEW, Some(source), _) => subview(b, op, &source),
            (memref::VIEW, Some(source), &[_, shift, ref sizes @ ..]) => {
                dense(b, op, sizes, |b, _| b.add(source.address, shift))
            }
            (memref::DIM, Some(source), &[_, dimension]) => {
                let dimension = b
                    .constant_int(dimension)
                    .ok_or_else(|| unsupported(b, op))?;
                return one(source.sizes[dimension as usize]);
            }
            (gangplank::OVERLAP, _, &[a, other])
                if operands.iter().all(|it| arrays.contains_key(it)) =>
            {
                let [start, end] = byte_range(b, a, &arrays[&a]);
                let [other_start, other_end] = byte_range(b, other, &arrays[&other]);
                let starts_in_time = b.cmpi(IntPredicate::Slt, start, other_end);
                let ends_late_enough = b.cmpi(IntPredicate::Slt, other_start, end);
                return one(b.and(starts_in_time, ends_late_enough));
            }
            (memref::EXTRACT_STRIDED_METADATA, Some(mut base), &[memref]) => {
                let bytes = element_bytes(b, memref);
                let strides = base.strides.drain(..);
                let strides: Values = strides
                    .map(|it| b.binary(arith::DIVSI, it, bytes))
                    .collect();
                scalars.push(b.index(0));
                scalars.extend(base.sizes.drain(..).chain(strides));
                base.origins.clear();
                base
            }
            (memref::LOAD, Some(source), &[memref, ref indices @ ..]) => {
                let address = element(b, &source, indices);
                let arguments = [address, element_bytes(b, memref), b.index(1)];
                let arguments = arguments.map(|value| to_bits(b, value));
                let bits = self.calls.value(b, entry::READ, arguments);
                return one(from_bits(b, bits, b.ty(memref).element()));
            }
            (memref::STORE, Some(target), &[value, memref, ref indices @ ..]) => {
                let address = element(b, &target, indices);
                let arguments = [address, element_bytes(b, memref), value].map(|it| to_bits(b, it));
                self.calls.call(b, entry::WRITE, arguments);
                return Ok(scalars);
            }
            _ => return Err(unsupported(b, op)),
        };
        arrays.insert(b.result(op), array);
        Ok(scalars)
    }

    /// A temporary lasts until the region ends, so one in a loop is allocated before it if its size
    /// allows.
    fn allocate(&mut self, b: &mut Builder, op: Op) -> Array {
        let outermost = b.self_and_ancestors(op).find(|&outer| {
            b.parent_op(outer)
                .is_some_and(|parent| b.kind(parent) == func::FUNC)
        });
        let sizes = Values::from(b.operands(op));
        if let Some(outermost) =
            outermost.filter(|&outer| !sizes.iter().any(|&size| b.is_defined_inside(size, outer)))
        {
            b.position = Position::Before(outermost);
        }
        dense(b, op, &sizes, |b, bytes| {
            let bytes = to_bits(b, bytes);
            let address = self.calls.value(b, entry::ALLOCATE, [bytes]);
            from_bits(b, address, Type::INDEX)
        })
    }

    fn launch(&mut self, b: &mut Builder, call: Op, arrays: &Arrays) -> Result<Values> {
        let name = fir::callee(b, call)
            .and_then(|callee| self.offloads.get(callee))
            .ok_or_else(|| unsupported(b, call))?;
        for operand in Values::from(b.operands(call)) {
            let (append, value) = match arrays.get(&operand) {
                Some(array) => {
                    for at in 0..array.sizes.len() {
                        let dimension = [array.sizes[at], array.strides[at], array.origins[at]];
                        let dimension = dimension.map(|value| to_bits(b, value));
                        self.calls.call(b, entry::BUFFER_DIMENSION, dimension);
                    }
                    (entry::BUFFER, array.address)
                }
                None => (entry::SCALAR, operand),
            };
            let bits = to_bits(b, value);
            self.calls.call(b, append, [bits]);
        }
        let name = self.calls.text(b, name);
        self.calls.call(b, entry::LAUNCH, [name]);
        let results = b.results(call);
        let result = |(number, result)| {
            let number = b.int(number, Type::I64);
            let bits = self.calls.value(b, entry::RESULT, [number]);
            from_bits(b, bits, b.ty(result))
        };
        Ok((0..).zip(results).map(result).collect())
    }
}

fn unsupported(ir: &Ir, op: Op) -> Diagnostic {
    let problem = "the host would have to do this between two launches, which is not supported";
    Diagnostic::new(ir.loc(op), format!("{problem} (it is a `{}`)", ir.name(op)))
}

fn to_bits(b: &mut Builder, value: Value) -> Value {
    match b.ty(value).bits() {
        None => b.cast(arith::INDEX_CAST, value, Type::I64),
        Some(width) => {
            let bits = b.cast(arith::BITCAST, value, Type::int(width));
            b.cast(arith::EXTUI, bits, Type::I64)
        }
    }
}

fn from_bits(b: &mut Builder, bits: Value, ty: Type) -> Value {
    match ty.bits() {
        None => b.cast(arith::INDEX_CAST, bits, ty),
        Some(width) => {
            let narrow = b.cast(arith::TRUNCI, bits, Type::int(width));
            b.cast(arith::BITCAST, narrow, ty)
        }
    }
}

fn element_bytes(b: &mut Builder, memref: Value) -> Value {
    let bits = b.ty(memref).element().bits().unwrap_or(64);
    b.index(bits.div_ceil(8).into())
}

fn element(b: &mut Builder, array: &Array, indices: &[Value]) -> Value {
    let mut address = array.address;
    for (&index, &stride) in indices.iter().zip(&array.strides) {
        let distance = b.mul(index, stride);
        address = b.add(address, distance);
    }
    address
}

/// The address of the first byte of an array, and of the byte after its last.
fn byte_range(b: &mut Builder, memref: Value, array: &Array) -> [Value; 2] {
    let bytes = element_bytes(b, memref);
    let mut start = array.address;
    let mut end = b.add(start, bytes);
    for (&size, &stride) in array.sizes.iter().zip(&array.strides) {
        let last = b.binary_int(arith::SUBI, size, 1);
        let reach = b.mul(last, stride);
        let down = b.binary_int(arith::MINSI, reach, 0);
        let up = b.binary_int(arith::MAXSI, reach, 0);
        start = b.add(start, down);
        end = b.add(end, up);
    }
    [start, end]
}

/// The row-major array that `op` gives. `address` is told its size in bytes.
fn dense(
    b: &mut Builder,
    op: Op,
    dynamic: &[Value],
    address: impl FnOnce(&mut Builder, Value) -> Value,
) -> Array {
    let result = b.result(op);
    let mut dynamic = dynamic.iter().copied();
    let shape = b.ty(result).shape().unwrap_or_default();
    let sizes: Values = shape
        .into_iter()
        .filter_map(|size| size.map(|size| b.index(size)).or_else(|| dynamic.next()))
        .collect();
    let mut strides = Values::new();
    let mut bytes = element_bytes(b, result);
    for &size in sizes.iter().rev() {
        strides.insert(0, bytes);
        bytes = b.mul(bytes, size);
    }
    let origins = Values::from_elem(b.index(1), sizes.len());
    Array {
        address: address(b, bytes),
        sizes,
        strides,
        origins,
    }
}

/// The subviews that regions make keep every dimension or none, and have no strides of their own.
fn subview(b: &mut Builder, op: Op, source: &Array) -> Array {
    let mut mixed = |constants, operands| -> Values {
        let mut dynamic = Values::from(b.operand_group(op, operands)).into_iter();
        let constants = b.attr(op, constants).and_then(Attr::as_dense_array);
        let constants = constants.expect("a subview has them").to_vec();
        let value = |known| match known {
            DYNAMIC => dynamic.next(),
            known => Some(b.index(known)),
        };
        constants.into_iter().filter_map(value).collect()
    };
    let first = mixed("static_offsets", "offsets");
    let mut sizes = mixed("static_sizes", "sizes");
    sizes.truncate(b.ty(b.result(op)).shape().unwrap_or_default().len());
    let origins = (0..sizes.len())
        .map(|at| b.add(source.origins[at], first[at]))
        .collect();
    Array {
        address: element(b, source, &first),
        strides: source.strides[..sizes.len()].into(),
        sizes,
        origins,
    }
}

/// flang only lowers the divisions that truncate.
fn rounded_quotient(b: &mut Builder, kind: OpKind, dividend: Value, divisor: Value) -> Value {
    // The truncated quotient is off if something was cut, and its sign is this one.
    let (division, sign, correction) = match kind {
        arith::CEILDIVUI => (arith::DIVUI, None, 1),
        arith::CEILDIVSI => (arith::DIVSI, Some(IntPredicate::Sge), 1),
        _ => (arith::DIVSI, Some(IntPredicate::Slt), -1),
    };
    let quotient = b.binary(division, dividend, divisor);
    let product = b.mul(quotient, divisor);
    let signs = b.xor(dividend, divisor);
    let mut is_off = b.cmpi(IntPredicate::Ne, product, dividend);
    if let Some(sign) = sign {
        let has_sign = b.cmpi_int(sign, signs, 0);
        is_off = b.and(is_off, has_sign);
    }
    let moved = b.binary_int(arith::ADDI, quotient, correction);
    b.select(is_off, moved, quotient)
}
