//! A launcher is what the passes leave of a region's function for the host: it maps data, and calls
//! offloads. Here it becomes code that flang can compile, in which a memref is a device address,
//! sizes and strides.

use gangplank_abi::entry::{self, Entry};
use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{acc, arith, fortran, func, gangplank, memref, ub};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Loc, NewOp, Op, Position, Result, Type, Value, Values,
};
use gangplank_lowering::directives::ON_DEVICE;
use rustc_hash::FxHashMap;

use crate::calls::{self, Calls};
use crate::fir;
use crate::kernels::BUNDLE;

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

/// Its address is yet to be put before its operands.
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

/// All of `index` type, outermost first.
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
                scalars
                    .zip(results)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|(old, new)| ir.replace_uses(old, new));
                spent.push(op);
            }
        }
        spent.into_iter().rev().for_each(|op| ir.erase(op));
        // These would be taken for places in flang's output.
        ir.collect(function, |_| true)
            .into_iter()
            .chain([function])
            .for_each(|op| ir.set_loc(op, Loc::UNKNOWN));
        Ok(())
    }

    /// Gives the results that are not memrefs, unless flang can take the op as it is.
    fn op(&mut self, b: &mut Builder, op: Op, arrays: &mut Arrays) -> Result<Option<Values>> {
        let operands = Values::from(b.operands(op));
        let result = b.results(op).next();
        let text = |b: &Builder, name| {
            b.attr(op, name)
                .and_then(Attr::as_str)
                .unwrap_or_default()
                .to_owned()
        };
        let source = operands
            .first()
            .and_then(|first| arrays.get(first))
            .cloned();
        let one = |value| Some(Values::from_elem(value, 1));
        let array = match (b.kind(op), source) {
            (fortran::CALL, _) => {
                let mut arguments: Values = operands
                    .iter()
                    .map(|&operand| to_bits(b, operand))
                    .collect();
                for text in b
                    .attr(op, "texts")
                    .and_then(Attr::as_array)
                    .unwrap_or_default()
                    .to_vec()
                {
                    arguments.push(self.calls.text(b, text.as_str().unwrap_or_default()));
                }
                let symbol = text(b, "entry");
                let results = result.map(|_| Type::I64);
                let call = self
                    .calls
                    .call_symbol(b, &symbol, &arguments, results.as_slice());
                return Ok(Some(
                    b.results(call)
                        .zip(result)
                        .map(|(bits, like)| from_bits(b, bits, b.ty(like)))
                        .collect(),
                ));
            }
            (fortran::GLOBAL, _) => {
                let (unit, symbol) = (
                    b.get::<i64>(op, "unit").unwrap_or_default() as usize,
                    text(b, "global"),
                );
                return (self.globals)(b, unit, &symbol).map(one);
            }
            (fortran::MEMREF, _) => {
                let [sizes, strides, origins] =
                    ["sizes", "strides", "origins"].map(|list| b.operand_group(op, list).into());
                Array {
                    address: operands[0],
                    sizes,
                    strides,
                    origins,
                }
            }
            (memref::ALLOCA | memref::ALLOC, _) => self.allocate(b, op),
            (memref::CAST, Some(source)) => source,
            (memref::SUBVIEW, Some(source)) => subview(b, op, &source),
            (memref::VIEW, Some(source)) => dense(b, op, &operands[2..], |b, _| {
                b.add(source.address, operands[1])
            }),
            (memref::DEALLOC, _) => return Ok(Some(Values::new())),
            (memref::DIM, Some(source)) if b.constant_int(operands[1]).is_some() => {
                return Ok(b
                    .constant_int(operands[1])
                    .and_then(|dimension| one(source.sizes[dimension as usize])));
            }
            (gangplank::OVERLAP, Some(_)) if arrays.contains_key(&operands[1]) => {
                let [[start, end], [other_start, other_end]] =
                    [operands[0], operands[1]].map(|it| byte_range(b, it, &arrays[&it]));
                let starts_in_time = b.cmpi(IntPredicate::Slt, start, other_end);
                let ends_late_enough = b.cmpi(IntPredicate::Slt, other_start, end);
                return Ok(one(b.and(starts_in_time, ends_late_enough)));
            }
            (memref::EXTRACT_STRIDED_METADATA, Some(source)) => {
                let bytes = element_bytes(b, operands[0]);
                let (sizes, strides, origins) = Default::default();
                arrays.insert(
                    b.result(op),
                    Array {
                        address: source.address,
                        sizes,
                        strides,
                        origins,
                    },
                );
                let strides: Values = source
                    .strides
                    .iter()
                    .map(|&stride| b.binary(arith::DIVSI, stride, bytes))
                    .collect();
                return Ok(Some(
                    [b.index(0)]
                        .into_iter()
                        .chain(source.sizes)
                        .chain(strides)
                        .collect(),
                ));
            }
            (memref::LOAD, Some(source)) => {
                let arguments = [
                    element(b, &source, &operands[1..]),
                    element_bytes(b, operands[0]),
                    b.index(1),
                ]
                .map(|value| to_bits(b, value));
                let bits = self.calls.value(b, entry::READ, arguments);
                return Ok(one(from_bits(b, bits, b.ty(operands[0]).element())));
            }
            (memref::STORE, _) if arrays.contains_key(&operands[1]) => {
                let arguments = [
                    element(b, &arrays[&operands[1]], &operands[2..]),
                    element_bytes(b, operands[1]),
                    operands[0],
                ];
                let arguments = arguments.map(|value| to_bits(b, value));
                self.calls.call(b, entry::WRITE, arguments);
                return Ok(Some(Values::new()));
            }
            (func::CALL, _) => return self.launch(b, op, arrays).map(Some),
            // The launch plans have the widths by now.
            (acc::PAR_WIDTH, _) if !b.is_used(b.result(op)) => return Ok(Some(Values::new())),
            (acc::PAR_WIDTH, _) => {
                return operands
                    .first()
                    .map(|&width| one(width))
                    .ok_or_else(|| unsupported(b, op));
            }
            (ub::POISON, _) => return Ok(one(b.bits(0, b.ty(b.result(op))))),
            (arith::CEILDIVSI | arith::CEILDIVUI | arith::FLOORDIVSI, _) => {
                return Ok(one(rounded_quotient(b, op)));
            }
            _ if operands
                .iter()
                .copied()
                .chain(b.results(op))
                .any(|value| b.ty(value).is_memref()) =>
            {
                return Err(unsupported(b, op));
            }
            _ => return Ok(None),
        };
        arrays.extend(result.map(|result| (result, array)));
        Ok(Some(Values::new()))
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
        let name = fir::symbol(b, call, "callee")
            .and_then(|callee| self.offloads.get(callee))
            .ok_or_else(|| unsupported(b, call))?;
        for operand in Values::from(b.operands(call)) {
            let array = arrays.get(&operand);
            if let Some(Array {
                sizes,
                strides,
                origins,
                ..
            }) = array
            {
                for at in 0..sizes.len() {
                    let dimension =
                        [sizes[at], strides[at], origins[at]].map(|value| to_bits(b, value));
                    self.calls.call(b, entry::BUFFER_DIMENSION, dimension);
                }
            }
            let bits = to_bits(b, array.map_or(operand, |array| array.address));
            self.calls.call(
                b,
                if array.is_some() {
                    entry::BUFFER
                } else {
                    entry::SCALAR
                },
                [bits],
            );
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
    Diagnostic::new(
        ir.loc(op),
        format!(
            "the host would have to do this between two launches, which is not supported (it is a `{}`)",
            ir.name(op)
        ),
    )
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
    indices
        .iter()
        .zip(&array.strides)
        .fold(array.address, |address, (&index, &stride)| {
            let distance = b.mul(index, stride);
            b.add(address, distance)
        })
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

/// Those that regions make keep every dimension or none, and have no strides of their own.
fn subview(b: &mut Builder, op: Op, source: &Array) -> Array {
    let [first, mut sizes] =
        [("static_offsets", "offsets"), ("static_sizes", "sizes")].map(|(constants, operands)| {
            let mut dynamic = Values::from(b.operand_group(op, operands)).into_iter();
            let constants = b
                .attr(op, constants)
                .and_then(Attr::as_dense_array)
                .unwrap_or_default()
                .to_vec();
            constants
                .into_iter()
                .filter_map(|known| {
                    if known == DYNAMIC {
                        dynamic.next()
                    } else {
                        Some(b.index(known))
                    }
                })
                .collect::<Values>()
        });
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
fn rounded_quotient(b: &mut Builder, op: Op) -> Value {
    let kind = b.kind(op);
    let dividend = b.operand(op, 0);
    let divisor = b.operand(op, 1);
    let quotient = b.binary(
        if kind == arith::CEILDIVUI {
            arith::DIVUI
        } else {
            arith::DIVSI
        },
        dividend,
        divisor,
    );
    let product = b.binary(arith::MULI, quotient, divisor);
    let signs = b.binary(arith::XORI, dividend, divisor);
    let mut was_cut = b.cmpi(IntPredicate::Ne, product, dividend);
    if kind != arith::CEILDIVUI {
        let is_on_that_side = b.cmpi_int(
            if kind == arith::CEILDIVSI {
                IntPredicate::Sge
            } else {
                IntPredicate::Slt
            },
            signs,
            0,
        );
        was_cut = b.binary(arith::ANDI, was_cut, is_on_that_side);
    }
    let moved = b.binary_int(
        arith::ADDI,
        quotient,
        if kind == arith::FLOORDIVSI { -1 } else { 1 },
    );
    b.select(was_cut, moved, quotient)
}
