//! The arrays of a flat kernel, and ways to keep their elements in integers that the target can
//! load and store.

use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, vector};
use gangplank_frontend::enums::{AddressSpace, AtomicRmwKind, FromAttr};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, TypeKind, Value, Values};
use indexmap::IndexMap;
use smallvec::smallvec;

use super::bits::{Bits, low_bits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Binding,
    Workgroup,
    Private,
    Constant,
}

/// One array. All of its handles have the same type.
pub(super) struct Memory {
    pub space: Space,
    pub element: Type,
    pub len: Option<i64>,
    handles: Values,
    global: Option<Op>,
}

/// How elements lie in an array of integers.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Each in the low bits of one integer of this type.
    Whole(Type),
    /// Several to an `i32`, each in a field of this many bits. The first is lowest.
    Packed(u32),
    /// Each in two `i32`s, the low one first.
    Split,
}

impl Memory {
    pub fn all(ir: &Ir, module: Op) -> Vec<Self> {
        // A binding is told by its function and argument, and the others by the op that defines
        // them.
        let mut memories: IndexMap<(Op, i64), Self> = IndexMap::new();
        let mut symbols = SymbolTable::default();
        for function in ir.children(module) {
            ir.walk(function, &mut |op| {
                let (key, space) = match ir.kind(op) {
                    gangplank::BINDING => {
                        let argument = ir.get(op, "argument").expect("a binding has an argument");
                        ((function, argument), Space::Binding)
                    }
                    memref::ALLOCA if is_workgroup(ir.ty(ir.result(op))) => {
                        ((op, 0), Space::Workgroup)
                    }
                    memref::ALLOCA => ((op, 0), Space::Private),
                    memref::GET_GLOBAL => match symbols.resolve(ir, op, "name") {
                        Some(global) => ((global, 0), Space::Constant),
                        None => return,
                    },
                    _ => return,
                };
                let handle = ir.result(op);
                let global = (space == Space::Constant).then_some(key.0);
                let Some(ty) = ir.ty(handle).as_memref().filter(|ty| ty.rank() == 1) else {
                    return;
                };
                let new = || Self {
                    space,
                    element: ty.element,
                    len: ty.shape[0],
                    handles: Values::new(),
                    global,
                };
                memories.entry(key).or_insert_with(new).handles.push(handle);
            });
        }
        memories
            .into_values()
            .filter(|memory| memory.element.is_int_or_index() || memory.element.is_float())
            .collect()
    }

    pub fn width(&self) -> u32 {
        self.element.bits().unwrap_or(32)
    }

    /// Whole bytes to an element, as on the host.
    pub fn packed(&self) -> Layout {
        Layout::Packed(self.width().next_power_of_two().max(8))
    }

    /// The ops that use the array, in the order of their creation.
    pub fn users(&self, ir: &Ir) -> Vec<Op> {
        let handles = self.handles.iter();
        let mut users: Vec<Op> = handles.flat_map(|&handle| ir.users(handle)).collect();
        users.sort_unstable();
        users
    }

    /// Changes the array's type, and its loads and stores. `other` must replace any other user, or
    /// refuse it.
    pub fn lay_out(
        &self,
        ir: &mut Ir,
        layout: Layout,
        mut other: impl FnMut(&mut Builder, Op) -> Option<Value>,
    ) -> Result<()> {
        let users = self.users(ir);
        self.retype(ir, layout);
        for op in users {
            let b = &mut Builder::before(ir, op);
            let operands = Values::from(b.operands(op));
            let results = match (b.kind(op), &operands[..]) {
                // A matrix can be loaded from any array of the right width.
                (kind, _) if gpu::is_matrix_access(kind) => continue,
                (memref::LOAD, &[array, index]) => {
                    smallvec![layout.load(b, self.element, array, index)]
                }
                (memref::STORE, &[value, array, index]) => {
                    layout.store(b, value, array, index);
                    Values::new()
                }
                (vector::LOAD, &[array, first]) => {
                    let ty = b.ty(b.result(op));
                    let lanes: Values = lane_indices(b, ty, first)
                        .iter()
                        .map(|&index| layout.load(b, self.element, array, index))
                        .collect();
                    dissolve_vector(b, op, &lanes)
                }
                (vector::STORE, &[value, array, first]) => {
                    let ty = b.ty(value);
                    for (lane, index) in lane_indices(b, ty, first).into_iter().enumerate() {
                        let lane = super::vectors::extract_lane(b, value, &[lane as i64]);
                        layout.store(b, lane, array, index);
                    }
                    b.erase(op);
                    erase_if_unused(b, value);
                    continue;
                }
                _ => smallvec![other(b, op).ok_or_else(|| self.refusal(b, op))?],
            };
            ir.replace(op, &results);
            for result in results {
                erase_if_unused(ir, result);
            }
        }
        Ok(())
    }

    fn refusal(&self, ir: &Ir, op: Op) -> gangplank_frontend::Diagnostic {
        let element = self.element;
        let message =
            format!("is not supported on memory of {element}, which this target keeps in words");
        ir.op_error(op, message)
            .with_help("run `flatten-memrefs` and `emulate-atomics` first")
    }

    fn retype(&self, ir: &mut Ir, layout: Layout) {
        let (word, len) = match layout {
            Layout::Whole(word) => (word, self.len),
            Layout::Packed(field) => {
                let words = |len: i64| (len as u64).div_ceil((32 / field).into()) as i64;
                (Type::I32, self.len.map(words))
            }
            Layout::Split => (Type::I32, self.len.map(|len| len.saturating_mul(2))),
        };
        let old = ir.ty(self.handles[0]).as_memref();
        let ty = Type::memref(&[len], word, old.and_then(|old| old.space.clone()));
        for &handle in &self.handles {
            ir.set_type(handle, ty);
        }
        let Some(global) = self.global else { return };
        ir.set_attr(global, "type", Attr::Type(ty));
        if let Some(Attr::Dense(_, elements)) = ir.attr(global, "initial_value") {
            // A splat lists its element once.
            let elements = elements.iter().copied().cycle();
            let words = layout.encode(elements.take(self.len.unwrap_or(0) as usize).collect());
            let tensor = Type::new(TypeKind::Tensor {
                shape: Some(smallvec![len]),
                element: word,
                encoding: None,
            });
            ir.set_attr(global, "initial_value", Attr::Dense(tensor, words.into()));
        }
    }
}

fn is_workgroup(ty: Type) -> bool {
    ty.as_memref()
        .and_then(|ty| AddressSpace::from_attr(ty.space.as_ref()?))
        == Some(AddressSpace::Workgroup)
}

fn lane_indices(b: &mut Builder, vector: Type, first: Value) -> Values {
    let lanes = vector.as_vector().map_or(1, |vector| vector.lanes());
    (0..lanes)
        .map(|lane| b.binary_int(arith::ADDI, first, lane as i64))
        .collect()
}

/// Gives `lanes` to the ops that extract them from the result of `load`, and returns a vector for
/// any other user.
fn dissolve_vector(b: &mut Builder, load: Op, lanes: &[Value]) -> Values {
    let loaded = b.result(load);
    for user in b.users(loaded).collect::<Vec<_>>() {
        if b.kind(user) == vector::EXTRACT
            && let Some(Attr::DenseArray(_, position)) = b.attr(user, "static_position")
            && let [lane] = position[..]
            && let Some(&lane) = lanes.get(lane as usize)
        {
            b.replace(user, &[lane]);
        }
    }
    let ty = b.ty(loaded);
    smallvec![b.op(vector::FROM_ELEMENTS, lanes, ty)]
}

fn erase_if_unused(ir: &mut Ir, vector: Value) {
    if !ir.is_used(vector)
        && let Some(op) = ir.defined_by(vector, vector::FROM_ELEMENTS)
    {
        ir.erase(op);
    }
}

/// The indices of the two words of an element that is [`Layout::Split`].
pub(super) fn word_indices(b: &mut Builder, index: Value) -> [Value; 2] {
    let low = b.shl(index, 1);
    [low, b.binary_int(arith::ADDI, low, 1)]
}

/// Where an element lies that takes one word or part of one.
pub(super) struct Field {
    pub word: Value,
    /// The position of its lowest bit, if it shares the word.
    shift: Option<Value>,
    /// It may exceed the element's, as a byte does that of an `i1`.
    width: u32,
}

impl Field {
    pub fn of(b: &mut Builder, layout: Layout, index: Value) -> Self {
        let Layout::Packed(width) = layout else {
            return Self {
                word: index,
                shift: None,
                width: 32,
            };
        };
        let place = b.resize(index, Type::I32, false);
        let place = b.mask(place, (32 / width - 1).into());
        Self {
            word: b.shr(index, (32 / width).ilog2()),
            shift: Some(b.shl(place, width.ilog2())),
            width,
        }
    }

    pub fn read(&self, b: &mut Builder, word: Value, element: Type) -> Value {
        let bits = self
            .shift
            .map_or(word, |shift| b.binary(arith::SHRUI, word, shift));
        b.reinterpret(bits, element)
    }

    /// `value` in its place in a word that is otherwise zero.
    pub fn place(&self, b: &mut Builder, value: Value, word: Type) -> Value {
        let bits = b.bits_of(value);
        let bits = b.resize(bits, word, false);
        self.shift
            .map_or(bits, |shift| b.binary(arith::SHLI, bits, shift))
    }

    /// The bits of the word that belong to other elements. A store must replace all the rest, since
    /// the host reads a `bool` by its whole byte.
    pub fn others(&self, b: &mut Builder) -> Option<Value> {
        let shift = self.shift?;
        let own = b.int(low_bits(self.width), Type::I32);
        let own = b.binary(arith::SHLI, own, shift);
        Some(b.not(own))
    }
}

impl Layout {
    fn load(self, b: &mut Builder, element: Type, array: Value, index: Value) -> Value {
        if let Self::Split = self {
            let words = word_indices(b, index).map(|index| b.load(array, &[index]));
            let bits = b.join(words);
            return b.reinterpret(bits, element);
        }
        let field = Field::of(b, self, index);
        let word = b.load(array, &[field.word]);
        field.read(b, word, element)
    }

    fn store(self, b: &mut Builder, value: Value, array: Value, index: Value) {
        if let Self::Split = self {
            for (word, index) in words_of(b, value).into_iter().zip(word_indices(b, index)) {
                b.store(word, array, &[index]);
            }
            return;
        }
        let word = b.ty(array).element();
        let field = Field::of(b, self, index);
        let bits = field.place(b, value, word);
        match field.others(b) {
            None => _ = b.store(bits, array, &[field.word]),
            // Other threads may be writing the rest of the word. Only the bits that must end as 0
            // are cleared, so storing the value that is already there is invisible, as it is in a
            // wider element.
            Some(others) => {
                let kept = b.or(others, bits);
                b.atomic_rmw(AtomicRmwKind::AndI, kept, array, &[field.word]);
                b.atomic_rmw(AtomicRmwKind::OrI, bits, array, &[field.word]);
            }
        }
    }

    fn encode(self, elements: Vec<u64>) -> Vec<u64> {
        match self {
            Self::Whole(_) => elements,
            Self::Packed(width) => {
                let append = |word: u64, field: &u64| word << width | field;
                let pack = |fields: &[u64]| fields.iter().rfold(0, append);
                elements.chunks(32 / width as usize).map(pack).collect()
            }
            Self::Split => elements
                .iter()
                .flat_map(|bits| [bits & 0xffff_ffff, bits >> 32])
                .collect(),
        }
    }
}

/// The two words of an element that is [`Layout::Split`].
pub(super) fn words_of(b: &mut Builder, value: Value) -> [Value; 2] {
    let bits = b.bits_of(value);
    let bits = b.resize(bits, Type::I64, false);
    b.split(bits)
}
