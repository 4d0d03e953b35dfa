//! Raising one entry point, instruction by instruction.
//!
//! The *raiser* keeps an [`Item`] for each id. Composites are lists of scalars, and pointers and
//! images are known while compiling. So the kernel gets only scalar ops on flat memrefs, and every
//! call is inlined on the way.

mod atomics;
mod buffer;
mod built_ins;
mod composites;
mod control;
mod declarations;
mod geometry;
mod glsl;
mod image;
mod lanewise;
mod local;
mod memory;
mod numbers;
mod offload;
mod origin;
mod resources;
mod sampling;
mod stand_in;
mod subgroups;

use std::rc::Rc;

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::{
    Attr, Block, Builder, Diagnostic, Loc, Module, Op, Position, Type, Value,
};
use gangplank_spirv_backend::reader::Instruction;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use self::image::Image;
use self::memory::Pointer;
pub use self::origin::Origin;
pub use self::stand_in::stand_in;
use crate::binary::{Binary, EntryPoint, Id, Result};
use crate::interface::Interface;
use crate::types::{Kind, Ty, Types};
use crate::uses::{self, Uses};

/// Inlining could otherwise make a small binary fill all memory.
const MAX_SCALARS: usize = 1 << 22;

/// How much of an entry point is raised.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Enough to know its interface.
    Declarations,
    Whole,
}

/// What an id stands for.
#[derive(Clone)]
enum Item {
    Data(Data),
    Pointer(Pointer),
    /// An image, or the variable that holds it. The same goes for the next two.
    Image(Image),
    Sampler(Value),
    SampledImage(Image, Value),
}

#[derive(Clone)]
struct Data {
    ty: Ty,
    scalars: Rc<[Value]>,
}

/// An instruction that has a result.
struct Operation<'a> {
    opcode: spirv::Op,
    ty: Ty,
    id: Id,
    operands: &'a [u32],
}

impl Operation<'_> {
    /// Its first operands.
    fn first<const N: usize>(&self) -> Result<[u32; N]> {
        let first = self.operands.first_chunk().ok_or("an operand is missing")?;
        Ok(*first)
    }

    /// The type of the first scalar of its result.
    fn scalar_type(&self) -> Result<Type> {
        let leaves = self.ty.leaves();
        Ok(leaves.first().ok_or("its result is not a number")?.0.ty())
    }
}

struct Raiser<'a> {
    b: Builder<'a>,
    binary: &'a Binary<'a>,
    origin: Origin<'a>,
    uses: Uses,
    types: Types,
    /// A declaration that we can't raise is an error only where it is used.
    items: FxHashMap<Id, Result<Item>>,
    kernel: Op,
    /// The kernel's first block. It has the constants and the variables, and is ended last.
    prologue: Block,
    /// Whether the kernel has its arguments already, as one that a shader [stands in](stand_in) for
    /// does.
    has_arguments: bool,
    /// Whether a fence orders a buffer for other blocks.
    fences_device: bool,
    /// The threads of a block, as the shader sees them.
    block: [u32; 3],
    /// The functions that are being inlined.
    callers: Vec<Id>,
    /// The float ops that must round as they are written.
    strict: FxHashSet<Op>,
    /// Whether all of them must.
    is_strict: bool,
    scalars_made: usize,
    /// The instruction that is being raised, for a message.
    current: Option<Instruction<'a>>,
}

/// Adds the kernel of `entry` to `module`, and its offload. `constants` are by their ids.
pub fn entry_point(
    module: &mut Module,
    binary: &Binary,
    entry: &EntryPoint,
    constants: &[(u32, u64)],
    origin: Origin,
    extent: Extent,
) -> gangplank_frontend::Result<Interface> {
    let loc = match origin {
        Origin::Binary => Loc::UNKNOWN,
        Origin::Wgsl { entry_point, .. } => entry_point,
    };
    let top = Position::End(module.ir.body(module.root));
    let mut b = Builder::new(&mut module.ir, top, loc);
    let kernel = offload::empty_kernel(&mut b, &entry.name);
    let mut raiser = Raiser::new(b, kernel, binary, entry, origin);
    let raised = raiser.run(entry, constants, extent);
    let interface = raised.map_err(|cause| raiser.diagnose(cause))?;
    let block = raiser.launched_block();
    offload::finish(&mut raiser.b, top, kernel, &interface, block);
    Ok(interface)
}

impl<'a> Raiser<'a> {
    /// `kernel` has one block, which is empty.
    fn new(
        mut b: Builder<'a>,
        kernel: Op,
        binary: &'a Binary<'a>,
        entry: &EntryPoint,
        origin: Origin<'a>,
    ) -> Self {
        let prologue = b.body(kernel);
        b.position = Position::End(prologue);
        Self {
            b,
            binary,
            origin,
            uses: Uses::of(binary, entry.function),
            types: Types::default(),
            items: FxHashMap::default(),
            kernel,
            prologue,
            has_arguments: false,
            fences_device: false,
            block: [1; 3],
            callers: Vec::new(),
            strict: FxHashSet::default(),
            is_strict: false,
            scalars_made: 0,
            current: None,
        }
    }

    /// With subgroups, a block is launched as one row of all the shader's threads.
    fn launched_block(&self) -> [i64; 3] {
        let block = self.block.map(i64::from);
        if self.uses.has_subgroups {
            [block.into_iter().product(), 1, 1]
        } else {
            block
        }
    }

    fn run(
        &mut self,
        entry: &EntryPoint,
        constants: &[(u32, u64)],
        extent: Extent,
    ) -> Result<Interface> {
        let variables = self.declare_types_and_constants(constants);
        let resources = self.declare_resources(&variables)?;
        if extent == Extent::Whole {
            self.read_execution_modes(entry.function)?;
            self.declare_own_variables(&variables)?;
            self.raise_body(entry.function)?;
            self.loosen_floats();
            if self.fences_device && self.binary.asks_for_coherence() {
                self.b
                    .set_attr(self.kernel, gangplank::COHERENT, Attr::Unit);
            }
        }
        Ok(Interface {
            entry_point: entry.name.clone(),
            block: self.block,
            resources,
            is_signless: matches!(self.origin, Origin::Binary),
        })
    }

    fn diagnose(&self, cause: String) -> Diagnostic {
        match (&self.origin, self.current) {
            (Origin::Binary, Some(it)) => Diagnostic::new(Loc::UNKNOWN, it.blame(&cause)),
            (_, Some(it)) => Diagnostic::new(self.b.loc, format!("Op{:?}: {cause}", it.opcode)),
            (_, None) => Diagnostic::new(self.b.loc, cause),
        }
    }

    /// Vulkan and WebGPU let a driver fuse, reorder and approximate float ops that aren't `precise`.
    fn loosen_floats(&mut self) {
        use gangplank_frontend::dialects::arith::TRUNCF;
        if self.is_strict {
            return;
        }
        let allowed = FastMath::FAST - FastMath::NNAN - FastMath::NINF;
        let b = &mut self.b;
        // A shader that narrows a float and widens it again means it to be rounded.
        let is_loose = |op| b.kind(op).def().attrs.contains("fastmath") && b.kind(op) != TRUNCF;
        for op in b.collect(self.kernel, is_loose) {
            if !self.strict.contains(&op) {
                let own = b.get(op, "fastmath").unwrap_or(FastMath::empty());
                b.set_attr(op, "fastmath", allowed | own);
            }
        }
    }

    /// Has the float ops that `build` adds to the current block round as they are written.
    fn strictly<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let block = self.current_block();
        let before = self.b.last_op(block);
        let built = build(self);
        let mut last = self.b.last_op(block);
        while let Some(op) = last.filter(|_| last != before) {
            self.strict.insert(op);
            last = self.b.previous_op(op);
        }
        built
    }

    fn current_block(&self) -> Block {
        match self.b.position {
            Position::End(block) => block,
            _ => unreachable!("the raiser only appends to blocks"),
        }
    }

    fn item(&self, id: Id) -> Result<Item> {
        let item = self.items.get(&id).cloned();
        item.unwrap_or_else(|| Err(format!("%{id} is not a value here")))
    }

    fn data(&self, id: Id) -> Result<Data> {
        match self.item(id)? {
            Item::Data(data) => Ok(data),
            _ => Err(format!(
                "%{id} must be made of numbers; a pointer or image can't be chosen at run time"
            )),
        }
    }

    /// There is at least one.
    fn scalars(&self, id: Id) -> Result<Rc<[Value]>> {
        Ok(self.data(id)?.scalars)
    }

    fn scalar(&self, id: Id) -> Result<Value> {
        match *self.scalars(id)? {
            [only] => Ok(only),
            _ => Err(format!("%{id} must be a single number")),
        }
    }

    fn constant(&self, id: Id) -> Result<u32> {
        match self.b.constant(self.scalar(id)?) {
            Some(&Attr::Scalar(bits, ty)) if !ty.is_float() => {
                u32::try_from(bits).map_err(|_| format!("{bits} is too large"))
            }
            _ => Err(format!("%{id} must be an integer constant")),
        }
    }

    /// A value of type `ty`, if `scalars` make one.
    fn checked(&mut self, ty: Ty, scalars: Vec<Value>) -> Result<Item> {
        self.count(scalars.len())?;
        if self.b.types(&scalars) != ty.scalar_types()? {
            return Err("its operands don't suit the type of its result".into());
        }
        let scalars = scalars.into();
        Ok(Item::Data(Data { ty, scalars }))
    }

    fn count(&mut self, scalars: usize) -> Result<()> {
        self.scalars_made += scalars;
        if self.scalars_made > MAX_SCALARS {
            return Err(format!(
                "the shader computes over {MAX_SCALARS} numbers once its calls are inlined"
            ));
        }
        Ok(())
    }

    /// Any instruction but those of control flow.
    fn instruction(&mut self, it: Instruction<'a>) -> Result<()> {
        use spirv::Op::*;
        self.count(1)?;
        match (it.opcode, it.operands) {
            (Line, &[_, line, column]) => {
                self.b.loc = self.origin.locate(line, column).unwrap_or(self.b.loc);
                Ok(())
            }
            (Store, &[pointer, value, ..]) => self.store_to(pointer, value),
            (CopyMemory, &[target, source, ..]) => self.copy_memory(target, source),
            (ImageWrite, &[image, coordinates, texel, ref options @ ..]) => {
                self.write_image([image, coordinates, texel], options)
            }
            (AtomicStore, &[pointer, scope, semantics, value]) => {
                self.atomic_store([pointer, scope, semantics], value)
            }
            (ControlBarrier, &[execution, memory, semantics]) => {
                self.control_barrier(execution, memory, semantics)
            }
            (MemoryBarrier, &[scope, semantics]) => self.memory_barrier(scope, semantics),
            (ExtInst, [_, _, set, ..]) if self.binary.ignored_sets.contains(set) => Ok(()),
            (opcode, &[ty, id, ref operands @ ..]) => {
                let ty = self.types.get(ty)?;
                let operation = Operation {
                    opcode,
                    ty,
                    id,
                    operands,
                };
                if let Some(item) = self.operation(&operation)? {
                    self.items.insert(id, Ok(item));
                }
                Ok(())
            }
            _ => Err(unsupported()),
        }
    }

    /// `None` is the result of a function that has none.
    fn operation(&mut self, op: &Operation<'a>) -> Result<Option<Item>> {
        use spirv::Op::*;
        let decoration = |decoration| self.binary.decoration(op.id, decoration);
        let rounding = decoration(Decoration::FPRoundingMode);
        if rounding.is_some_and(|mode| mode != spirv::FPRoundingMode::RTE as u32) {
            return Err("floats can only be rounded to nearest".into());
        }
        let is_precise = decoration(Decoration::NoContraction).is_some();
        let item = match op.opcode {
            FunctionCall => return self.call(op),
            CopyObject => self.item(op.first::<1>()?[0])?,
            Variable => self.function_variable(op)?,
            AccessChain | InBoundsAccessChain => self.access_chain(op)?,
            Load => self.load_from(op)?,
            SampledImage | Image | ImageTexelPointer => self.image_handle(op)?,
            _ => {
                let scalars = if is_precise {
                    self.strictly(|this| this.compute(op))?
                } else {
                    self.compute(op)?
                };
                self.checked(op.ty.clone(), scalars)?
            }
        };
        Ok(Some(item))
    }

    /// The scalars of a result that is made of numbers.
    fn compute(&mut self, op: &Operation<'a>) -> Result<Vec<Value>> {
        use spirv::Op::*;
        if let Some(rule) = lanewise::rule(op.opcode) {
            return self.lanewise(rule, op, op.operands);
        }
        match op.opcode {
            ExtInst => self.glsl(op),
            ArrayLength => self.array_length(op),
            ImageRead | ImageFetch => self.read_image(op),
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels => self.query_image(op),
            ImageSampleExplicitLod | ImageGather => self.sample(op),
            ImageSampleDrefExplicitLod | ImageDrefGather => {
                Err("samplers that compare depths are not supported".into())
            }
            opcode if uses::is_atomic(opcode) => self.atomic(op),
            opcode if uses::is_of_subgroups(opcode) => self.subgroup(op),
            _ => self.composite(op),
        }
    }

    fn zeros(&mut self, ty: &Kind) -> Result<Vec<Value>> {
        let mut zeros = FxHashMap::default();
        let zero = |ty| *zeros.entry(ty).or_insert_with(|| self.b.bits(0, ty));
        Ok(ty.scalar_types()?.into_iter().map(zero).collect())
    }
}

fn unsupported() -> String {
    "the instruction is not supported".to_owned()
}
