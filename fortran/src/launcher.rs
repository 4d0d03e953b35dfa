//! A launcher is what the passes leave of a region's function for the host: it maps data, and calls offloads.
//! Here it becomes code that flang can compile, in which a memref is a device address, sizes and strides.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{acc, arith, func, ub};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Diagnostic, Ir, Loc, NewOp, Op, Position, Result, Type, Value, Values};
use gangplank_lowering::directives::ON_DEVICE;
use rustc_hash::FxHashMap;

use crate::calls::{self, Calls};
use crate::fir;
use crate::kernels::BUNDLE;

const CALL: &str = "fortran.call";
const GLOBAL: &str = "fortran.global";
const MEMREF: &str = "fortran.memref";

/// A call of the runtime, which takes `texts` after the other arguments. Its result has the low bits of the runtime's.
pub fn call(name: &str, arguments: &[Value], texts: &[&str]) -> NewOp {
    let texts = Attr::Array(texts.iter().map(|text| Attr::string(text)).collect());
    fir::op(CALL).attr("function", Attr::string(name)).attr("texts", texts).operands(arguments)
}

/// The host address of a global of unit number `unit`.
pub fn global(unit: usize, symbol: &str) -> NewOp {
    fir::op(GLOBAL).attr("unit", Attr::int(unit as i64, Type::I64)).attr("global", Attr::string(symbol))
}

/// A memref of device memory, with strides in bytes. Its address is yet to be put before its operands.
pub fn memref(ty: Type, sizes: &[Value], strides: &[Value]) -> NewOp {
    fir::op(MEMREF).attr(ON_DEVICE, Attr::Unit).operands(sizes).operands(strides).result(ty)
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
}

type Arrays = FxHashMap<Value, Array>;

impl Lowering<'_> {
    pub fn lower(&mut self, ir: &mut Ir, function: Op, site: &str) -> Result<()> {
        let (entry, ops) = (ir.body(function), ir.collect(function, |_| true));
        let b = &mut Builder::new(ir, Position::Before(ops[0]), Loc::UNKNOWN);
        let bundle = [calls::address_of(b, BUNDLE), self.calls.text(b, site)];
        self.calls.call(b, "begin", &bundle);
        let end = Position::Before(b.terminator(entry));
        self.calls.call(&mut b.at(end), "end", &[]);

        let (mut arrays, mut spent) = (Arrays::default(), Vec::new());
        for op in ops {
            if let Some(results) = self.op(&mut Builder::before(ir, op), op, &mut arrays)? {
                let scalars = ir.results(op).filter(|result| !arrays.contains_key(result));
                scalars.zip(results).collect::<Vec<_>>().into_iter().for_each(|(old, new)| ir.replace_uses(old, new));
                spent.push(op);
            }
        }
        spent.into_iter().rev().for_each(|op| ir.erase(op));
        // These would be taken for places in flang's output.
        ir.collect(function, |_| true).into_iter().chain([function]).for_each(|op| ir.set_loc(op, Loc::UNKNOWN));
        Ok(())
    }

    /// Gives the results that are not memrefs, unless flang can take the op as it is.
    fn op(&mut self, b: &mut Builder, op: Op, arrays: &mut Arrays) -> Result<Option<Values>> {
        let (operands, result) = (Values::from(b.operands(op)), b.results(op).next());
        let text = |b: &Builder, name| b.attr(op, name).and_then(Attr::as_str).unwrap_or_default().to_owned();
        let source = operands.first().and_then(|first| arrays.get(first)).cloned();
        let one = |value| Some(Values::from_elem(value, 1));
        let array = match (b.name(op), source) {
            (CALL, _) => {
                let mut arguments: Values = operands.iter().map(|&operand| to_bits(b, operand)).collect();
                for text in b.attr(op, "texts").and_then(Attr::as_array).unwrap_or_default().to_vec() {
                    arguments.push(self.calls.text(b, text.as_str().unwrap_or_default()));
                }
                let name = text(b, "function");
                return Ok(Some(
                    self.call_for(b, &name, &arguments, result.map(|result| b.ty(result))).into_iter().collect(),
                ));
            }
            (GLOBAL, _) => {
                let (unit, symbol) = (b.get::<i64>(op, "unit").unwrap_or_default() as usize, text(b, "global"));
                return (self.globals)(b, unit, &symbol).map(one);
            }
            (MEMREF, _) => {
                let (sizes, strides) = operands[1..].split_at(operands.len() / 2);
                Array { address: operands[0], sizes: sizes.into(), strides: strides.into() }
            }
            ("memref.alloca" | "memref.alloc", _) => self.allocate(b, op),
            ("memref.cast", Some(source)) => source,
            ("memref.subview", Some(source)) => subview(b, op, &source),
            ("memref.view", Some(source)) => dense(b, op, &operands[2..], |b, _| b.add(source.address, operands[1])),
            ("memref.dealloc", _) => return Ok(Some(Values::new())),
            ("memref.dim", Some(source)) if b.constant_int(operands[1]).is_some() => {
                return Ok(b.constant_int(operands[1]).and_then(|dimension| one(source.sizes[dimension as usize])));
            }
            ("memref.extract_aligned_pointer_as_index", Some(source)) => return Ok(one(source.address)),
            ("memref.extract_strided_metadata", Some(source)) => {
                let bytes = element_bytes(b, operands[0]);
                arrays.insert(
                    b.result(op),
                    Array { address: source.address, sizes: Values::new(), strides: Values::new() },
                );
                let strides: Values =
                    source.strides.iter().map(|&stride| b.binary(arith::DIVSI, stride, bytes)).collect();
                return Ok(Some([b.index(0)].into_iter().chain(source.sizes).chain(strides).collect()));
            }
            ("memref.load", Some(source)) => {
                let arguments = [element(b, &source, &operands[1..]), element_bytes(b, operands[0]), b.index(1)]
                    .map(|value| to_bits(b, value));
                return Ok(self.call_for(b, "read", &arguments, Some(b.ty(operands[0]).element())).and_then(one));
            }
            ("memref.store", _) if arrays.contains_key(&operands[1]) => {
                let arguments =
                    [element(b, &arrays[&operands[1]], &operands[2..]), element_bytes(b, operands[1]), operands[0]];
                let arguments = arguments.map(|value| to_bits(b, value));
                self.calls.call(b, "write", &arguments);
                return Ok(Some(Values::new()));
            }
            _ if b.kind(op) == func::CALL => return self.launch(b, op, arrays).map(Some),
            // The launch plans have the widths by now.
            _ if b.kind(op) == acc::PAR_WIDTH && !b.is_used(b.result(op)) => return Ok(Some(Values::new())),
            _ if b.kind(op) == acc::PAR_WIDTH => {
                return operands.first().map(|&width| one(width)).ok_or_else(|| unsupported(b, op));
            }
            _ if b.kind(op) == ub::POISON => return Ok(one(b.bits(0, b.ty(b.result(op))))),
            _ if matches!(b.kind(op), arith::CEILDIVSI | arith::CEILDIVUI | arith::FLOORDIVSI) => {
                return Ok(one(rounded_quotient(b, op)));
            }
            _ if operands.iter().copied().chain(b.results(op)).any(|value| b.ty(value).is_memref()) => {
                return Err(unsupported(b, op));
            }
            _ => return Ok(None),
        };
        arrays.extend(result.map(|result| (result, array)));
        Ok(Some(Values::new()))
    }

    fn call_for(&mut self, b: &mut Builder, name: &str, arguments: &[Value], result: Option<Type>) -> Option<Value> {
        let Some(ty) = result else {
            self.calls.call(b, name, arguments);
            return None;
        };
        let bits = self.calls.value(b, name, arguments);
        Some(match ty.bits() {
            None => b.cast(arith::INDEX_CAST, bits, ty),
            Some(width) => {
                let narrow = b.cast(arith::TRUNCI, bits, Type::int(width));
                b.cast(arith::BITCAST, narrow, ty)
            }
        })
    }

    /// A temporary lasts until the region ends, so one in a loop is allocated before it if its size allows.
    fn allocate(&mut self, b: &mut Builder, op: Op) -> Array {
        let outermost = b
            .self_and_ancestors(op)
            .find(|&outer| b.parent_op(outer).is_some_and(|parent| b.kind(parent) == func::FUNC));
        let sizes = Values::from(b.operands(op));
        if let Some(outermost) = outermost.filter(|&outer| !sizes.iter().any(|&size| b.is_defined_inside(size, outer)))
        {
            b.position = Position::Before(outermost);
        }
        dense(b, op, &sizes, |b, bytes| {
            let bytes = to_bits(b, bytes);
            self.call_for(b, "allocate", &[bytes], Some(Type::INDEX)).expect("it has a result")
        })
    }

    fn launch(&mut self, b: &mut Builder, call: Op, arrays: &Arrays) -> Result<Values> {
        let name = fir::symbol(b, call, "callee")
            .and_then(|callee| self.offloads.get(callee))
            .ok_or_else(|| unsupported(b, call))?;
        for operand in Values::from(b.operands(call)) {
            let array = arrays.get(&operand);
            for (&size, &stride) in array.iter().flat_map(|array| array.sizes.iter().zip(&array.strides).rev()) {
                let dimension = [size, stride].map(|value| to_bits(b, value));
                self.calls.call(b, "dimension", &dimension);
            }
            let bits = to_bits(b, array.map_or(operand, |array| array.address));
            self.calls.call(b, if array.is_some() { "buffer" } else { "scalar" }, &[bits]);
        }
        let name = self.calls.text(b, name);
        self.calls.call(b, "launch", &[name]);
        let results = b.results(call);
        let result = |(number, result)| {
            let number = b.int(number, Type::I64);
            self.call_for(b, "result", &[number], Some(b.ty(result)))
        };
        Ok((0..).zip(results).filter_map(result).collect())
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

fn element_bytes(b: &mut Builder, memref: Value) -> Value {
    let bits = b.ty(memref).element().bits().unwrap_or(64);
    b.index(bits.div_ceil(8).into())
}

fn element(b: &mut Builder, array: &Array, indices: &[Value]) -> Value {
    indices.iter().zip(&array.strides).fold(array.address, |address, (&index, &stride)| {
        let distance = b.mul(index, stride);
        b.add(address, distance)
    })
}

/// The row-major array that `op` gives. `address` is told its size in bytes.
fn dense(b: &mut Builder, op: Op, dynamic: &[Value], address: impl FnOnce(&mut Builder, Value) -> Value) -> Array {
    let (result, mut dynamic) = (b.result(op), dynamic.iter().copied());
    let shape = b.ty(result).shape().unwrap_or_default();
    let sizes: Values =
        shape.into_iter().filter_map(|size| size.map(|size| b.index(size)).or_else(|| dynamic.next())).collect();
    let (mut strides, mut bytes) = (Values::new(), element_bytes(b, result));
    for &size in sizes.iter().rev() {
        strides.insert(0, bytes);
        bytes = b.mul(bytes, size);
    }
    Array { address: address(b, bytes), sizes, strides }
}

/// Those that regions make keep every dimension or none, and have no strides of their own.
fn subview(b: &mut Builder, op: Op, source: &Array) -> Array {
    let [first, mut sizes] = [("static_offsets", "offsets"), ("static_sizes", "sizes")].map(|(constants, operands)| {
        let mut dynamic = Values::from(b.operand_group(op, operands)).into_iter();
        let constants = b.attr(op, constants).and_then(Attr::as_dense_array).unwrap_or_default().to_vec();
        constants
            .into_iter()
            .filter_map(|known| if known == DYNAMIC { dynamic.next() } else { Some(b.index(known)) })
            .collect::<Values>()
    });
    sizes.truncate(b.ty(b.result(op)).shape().unwrap_or_default().len());
    Array { address: element(b, source, &first), strides: source.strides[..sizes.len()].into(), sizes }
}

/// flang only lowers the divisions that truncate.
fn rounded_quotient(b: &mut Builder, op: Op) -> Value {
    let (kind, dividend, divisor) = (b.kind(op), b.operand(op, 0), b.operand(op, 1));
    let quotient = b.binary(if kind == arith::CEILDIVUI { arith::DIVUI } else { arith::DIVSI }, dividend, divisor);
    let (product, signs) = (b.binary(arith::MULI, quotient, divisor), b.binary(arith::XORI, dividend, divisor));
    let mut was_cut = b.cmpi(IntPredicate::Ne, product, dividend);
    if kind != arith::CEILDIVUI {
        let is_on_that_side =
            b.cmpi_int(if kind == arith::CEILDIVSI { IntPredicate::Sge } else { IntPredicate::Slt }, signs, 0);
        was_cut = b.binary(arith::ANDI, was_cut, is_on_that_side);
    }
    let moved = b.binary_int(arith::ADDI, quotient, if kind == arith::FLOORDIVSI { -1 } else { 1 });
    b.select(was_cut, moved, quotient)
}
