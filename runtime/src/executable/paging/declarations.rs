//! The types and constants of a module that is being rewritten, and the ids that it has used.

use gangplank_abi::module::{HEADER_WORDS, instructions, opcode};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, Op};

use super::Refusal;

pub type Id = u32;

/// The word of the header that all ids are less than.
const BOUND: usize = 3;
/// The greatest bound that SPIR-V asks a driver to take.
const MAX_BOUND: u32 = 0x3f_ffff;

pub fn emit(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | op as u32);
    out.extend(operands);
}

#[derive(Default)]
pub struct Declarations<'a> {
    bound: Id,
    /// The instruction that declares each of the module's own types, without its result.
    types: FxHashMap<Id, (Op, &'a [u32])>,
    /// The reverse, with the new types and constants too. SPIR-V forbids declaring a type twice.
    ids: FxHashMap<(Op, Vec<u32>), Id>,
    value_types: FxHashMap<Id, Id>,
    constants: FxHashSet<Id>,
    array_strides: FxHashMap<Id, u32>,
    capabilities: Vec<Capability>,
    /// The words of the new types and constants.
    added: Vec<u32>,
}

impl<'a> Declarations<'a> {
    pub fn read(module: &'a [u32]) -> Result<Self, Refusal> {
        const ARRAY_STRIDE: u32 = Decoration::ArrayStride as u32;
        let mut this = Self {
            bound: module[BOUND],
            ..Self::default()
        };
        if this.bound > MAX_BOUND {
            return Err("has too many ids");
        }
        let mut is_code = false;
        for instruction in instructions(module) {
            let Some(op) = opcode(instruction) else {
                continue;
            };
            is_code |= op == Op::Function;
            let is_constant = (Op::ConstantTrue..=Op::SpecConstantOp).contains(&op);
            match instruction[1..] {
                [array, ARRAY_STRIDE, stride] if op == Op::Decorate => {
                    this.array_strides.insert(array, stride);
                }
                [ty, ref operands @ ..] if (Op::TypeVoid..=Op::TypeFunction).contains(&op) => {
                    this.types.insert(ty, (op, operands));
                    this.ids.insert((op, operands.into()), ty);
                }
                // Of the instructions that can be here, only one with a result starts with a type.
                [ty, value, ..] if this.types.contains_key(&ty) => {
                    if is_code || is_constant || matches!(op, Op::Variable | Op::Undef) {
                        this.value_types.insert(value, ty);
                    }
                    if is_constant {
                        this.constants.insert(value);
                    }
                }
                _ => {}
            }
        }
        Ok(this)
    }

    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.value_types.get(&value).copied()
    }

    pub fn is_constant(&self, value: Id) -> bool {
        self.constants.contains(&value)
    }

    pub fn is_32_bit_integer(&self, ty: Id) -> bool {
        matches!(self.types.get(&ty), Some((Op::TypeInt, [32, _])))
    }

    /// The size of an element, if `variable` is a block that holds one runtime array and no more.
    pub fn element_bytes(&self, variable: Id) -> Option<u32> {
        let &(Op::TypePointer, &[_, block]) = self.types.get(&self.type_of(variable)?)? else {
            return None;
        };
        let &(Op::TypeStruct, &[array]) = self.types.get(&block)? else {
            return None;
        };
        let &(Op::TypeRuntimeArray, _) = self.types.get(&array)? else {
            return None;
        };
        self.array_strides.get(&array).copied()
    }

    /// Lets what a pointer of this type points to pass through calls. A module may load and store
    /// 16-bit numbers without the capability to do any more with them.
    pub fn allow_passing(&mut self, pointer_type: Id) {
        let mut ty = pointer_type;
        if let Some(&(Op::TypePointer, &[_, pointee])) = self.types.get(&ty) {
            ty = pointee;
        }
        if let Some(&(Op::TypeVector, &[component, _])) = self.types.get(&ty) {
            ty = component;
        }
        let capability = match self.types.get(&ty) {
            Some((Op::TypeInt, [16, _])) => Capability::Int16,
            Some((Op::TypeFloat, [16, ..])) => Capability::Float16,
            _ => return,
        };
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn new_id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// Finds a type, or declares it.
    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, &[], operands)
    }

    pub fn void(&mut self) -> Id {
        self.ty(Op::TypeVoid, &[])
    }

    pub fn u32_type(&mut self) -> Id {
        self.ty(Op::TypeInt, &[32, 0])
    }

    pub fn u32(&mut self, value: u32) -> Id {
        let ty = self.u32_type();
        self.declare(Op::Constant, &[ty], &[value])
    }

    /// The id of an instruction that has these operands before and after its result.
    fn declare(&mut self, op: Op, before: &[u32], after: &[u32]) -> Id {
        let key = (op, [before, after].concat());
        if let Some(&known) = self.ids.get(&key) {
            return known;
        }
        let id = self.new_id();
        emit(&mut self.added, op, &[before, &[id], after].concat());
        self.ids.insert(key, id);
        id
    }

    /// Completes the part of a module that comes before its functions.
    pub fn finish(self, globals: &mut Vec<u32>) {
        globals[BOUND] = self.bound;
        let mut capabilities = Vec::new();
        for capability in self.capabilities {
            emit(&mut capabilities, Op::Capability, &[capability as u32]);
        }
        globals.splice(HEADER_WORDS..HEADER_WORDS, capabilities);
        globals.extend(self.added);
    }
}
