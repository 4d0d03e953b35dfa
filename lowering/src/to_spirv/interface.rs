//! A kernel's bindings and parameters: the global variables for them, and the attributes that tell
//! the runtime.

use gangplank_abi::{LOCK_WORDS, Word};
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::dialects::spirv::{self, Member, SpirvType, interface};
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value, Values};
use rustc_hash::FxHashMap;

use ::spirv::StorageClass;

use super::resources::{Buffer, Resources};
use super::rewrite::convert_type;
use crate::analysis::target::{TargetInfo, moves_pairs, stores_lanes};

const IMMEDIATES: &str = "immediates";
const AUXILIARY: &str = "auxiliary";

/// Where a module's parameters and status are.
pub struct Parameters {
    immediates: Option<Op>,
    auxiliary: Option<Op>,
    /// How many parameters come before those that are spilled.
    immediate_count: usize,
}

impl Parameters {
    /// The parameters of a module that `convert-to-spirv` made, and the number of `word` in them.
    pub fn find(ir: &Ir, module: Op, word: &Word) -> Option<(Self, usize)> {
        let immediates = interface::words(ir, module, interface::IMMEDIATES)?;
        let spilled = interface::words(ir, module, interface::SPILLED)?;
        let mut words = immediates.iter().chain(&spilled);
        let number = words.position(|other| other == word)?;
        let global = |name| {
            let named =
                |&op: &Op| ir.kind(op) == spirv::GLOBALVARIABLE && ir.symbol_name(op) == Some(name);
            ir.children(module).find(named)
        };
        let found = Self {
            immediates: global(IMMEDIATES),
            auxiliary: global(AUXILIARY),
            immediate_count: immediates.len(),
        };
        let (holder, path) = found.place(number);
        let holder = ir.get::<Type>(holder?, "type")?.pointee()?;
        let mut path = path.iter().flatten();
        let member = path.try_fold(holder, |ty, &index| ty.component(Some(index as u64)))?;
        (member == Type::I32).then_some((found, number))
    }

    /// The variable that holds a parameter, and the indices that lead to it.
    fn place(&self, number: usize) -> (Option<Op>, [Option<usize>; 2]) {
        match number.checked_sub(self.immediate_count) {
            None => (self.immediates, [Some(number), None]),
            Some(spilled) => (self.auxiliary, [Some(1), Some(spilled)]),
        }
    }

    pub fn load(&self, b: &mut Builder, number: usize) -> Value {
        let (holder, path) = self.place(number);
        let base = b.spirv_address(holder.expect("a parameter has a variable"));
        let path = path.into_iter().flatten();
        let path: Values = path.map(|index| b.spirv_word(index as u32)).collect();
        let pointer = b.spirv_access(base, &path, Type::I32);
        b.spirv_load(pointer)
    }

    /// The spilled word whose number the kernel computes.
    pub fn load_spilled(&self, b: &mut Builder, number: Value) -> Value {
        let base = b.spirv_address(self.auxiliary.expect("spilled words have a variable"));
        let member = b.spirv_word(1);
        let pointer = b.spirv_access(base, &[member, number], Type::I32);
        b.spirv_load(pointer)
    }
}

/// The parts of the auxiliary binding, but for the spilled parameters.
#[derive(Clone, Copy)]
pub enum Auxiliary {
    Status,
    /// Four words for each subscript that the kernel tests. To the runtime they are the last of the
    /// spilled ones.
    Subscripts,
    Locks,
    /// The count, and then the records.
    Printed,
}

pub struct Interface {
    /// The variable through which each buffer argument is reached.
    pub bindings: FxHashMap<u32, Op>,
    pub parameters: Parameters,
    /// The number of the member of the auxiliary binding that holds the locks.
    locks_member: usize,
    /// How many spilled words come before [`Auxiliary::Subscripts`].
    pub spilled_count: usize,
    /// How many of those come before the tables.
    pub first_table_word: usize,
}

impl Interface {
    /// Declares the variables at `b`, inside `module`.
    pub fn declare(
        b: &mut Builder,
        kernel: Op,
        module: Op,
        resources: &Resources,
        target: &TargetInfo,
    ) -> Result<Self> {
        let count = resources.parameters.len();
        let immediate_count =
            target.ask(|it| count.min(it.device.max_immediate_bytes as usize / 4));
        let first_table_word = resources.parameters.len() - immediate_count;
        let spilled_count = first_table_word + resources.table_words.len();
        let has_auxiliary =
            spilled_count != 0 || resources.faults != 0 || resources.locks || resources.prints;
        let buffers = share_bindings(b, kernel, resources, has_auxiliary, target)?;

        // naga's barriers make a block's writes visible to that block by themselves, and not all of
        // its languages have coherent buffers.
        let is_coherent = b.attr(kernel, gangplank::COHERENT).is_some()
            || resources.orders_buffers && !target.through_naga();
        let mut bindings = FxHashMap::default();
        for (number, buffer) in buffers.iter().enumerate() {
            let ty = block([runtime_array(stored(buffer, target))]);
            let variable = declare_binding(b, &format!("binding_{number}"), number, ty);
            if !buffer.written {
                b.set_attr(variable, "non_writable", Attr::Unit);
            }
            if buffer.written && is_coherent {
                b.set_attr(variable, "coherent", Attr::Unit);
            }
            for &argument in &buffer.arguments {
                bindings.insert(argument, variable);
            }
        }
        let auxiliary = has_auxiliary.then(|| {
            let ty = auxiliary_block(resources, spilled_count);
            declare_binding(b, AUXILIARY, buffers.len(), ty)
        });
        let immediates = (immediate_count != 0).then(|| {
            let members = std::iter::repeat_n(Type::I32, immediate_count);
            b.spirv_global(IMMEDIATES, block(members), StorageClass::PushConstant)
        });

        let arguments = |buffer: &Buffer| {
            Attr::i32_array(buffer.arguments.iter().map(|&argument| argument.into()))
        };
        let arguments = Attr::Array(buffers.iter().map(arguments).collect());
        b.set_attr(module, interface::BINDINGS, arguments);
        if resources.locks {
            b.set_attr(module, interface::LOCKS, Attr::Unit);
        }
        let words: Vec<&Word> = resources
            .parameters
            .iter()
            .chain(&resources.table_words)
            .chain(&resources.subscript_words)
            .collect();
        let (immediate, spilled) = words.split_at(immediate_count);
        interface::set_words(b, module, interface::IMMEDIATES, immediate.iter().copied());
        interface::set_words(b, module, interface::SPILLED, spilled.iter().copied());
        let parameters = Parameters {
            immediates,
            auxiliary,
            immediate_count,
        };
        let locks_member = 1
            + usize::from(spilled_count != 0)
            + usize::from(!resources.subscript_words.is_empty());
        Ok(Self {
            bindings,
            parameters,
            locks_member,
            spilled_count,
            first_table_word,
        })
    }

    /// A pointer to a part that the kernel uses.
    pub fn auxiliary(&self, b: &mut Builder, part: Auxiliary) -> Value {
        let variable = self.parameters.auxiliary;
        let base = b.spirv_address(variable.expect("the kernel has an auxiliary binding"));
        let block = b.ty(base).pointee().expect("an address is a pointer");
        let member = match part {
            Auxiliary::Status => 0,
            Auxiliary::Subscripts => self.locks_member - 1,
            Auxiliary::Locks => self.locks_member,
            Auxiliary::Printed => block.component_count().expect("a block is a struct") - 1,
        };
        let index = b.spirv_word(member as u32);
        let ty = block.component(Some(member as u64));
        b.spirv_access(base, &[index], ty.expect("the block has this member"))
    }
}

/// What a binding is an array of.
fn stored(buffer: &Buffer, target: &TargetInfo) -> Type {
    match buffer.vector {
        Some(_) if buffer.needs_scalars || buffer.scalar_stores && !stores_lanes(target) => {
            buffer.element
        }
        Some(vector)
            if vector.spirv_lanes() == 4 && buffer.element != vector && moves_pairs(target) =>
        {
            Type::vector(2, Type::I64)
        }
        Some(vector) => vector,
        None => buffer.element,
    }
}

/// One buffer per binding. Where the target has too few bindings, arguments of one element type
/// share.
fn share_bindings(
    ir: &Ir,
    kernel: Op,
    resources: &Resources,
    has_auxiliary: bool,
    target: &TargetInfo,
) -> Result<Vec<Buffer>> {
    let mut buffers: Vec<Buffer> = resources.buffers.values().cloned().collect();
    for buffer in &mut buffers {
        buffer.element = convert_type(ir, kernel, buffer.element, target)?;
        buffer.vector = buffer
            .vector
            .map(|vector| vector.with_element(buffer.element));
    }
    buffers.sort_unstable_by_key(|buffer| buffer.arguments[0]);
    let wanted = buffers.len() + usize::from(has_auxiliary);
    let limit = target.ask(|it| wanted.min(it.device.max_storage_buffers as usize));
    let mut excess = wanted - limit;
    // Read-only arguments go first, since the runtime need not copy them back.
    for also_written in [false, true] {
        let mut hosts: FxHashMap<Type, usize> = FxHashMap::default();
        for at in 0..buffers.len() {
            if excess == 0
                || buffers[at].arguments.is_empty()
                || buffers[at].written && !also_written
            {
                continue;
            }
            let host = *hosts.entry(buffers[at].element).or_insert(at);
            if let Ok([host, guest]) = buffers.get_disjoint_mut([host, at]) {
                host.arguments.append(&mut guest.arguments);
                host.written |= guest.written;
                host.vector = host.vector.or(guest.vector);
                host.scalar_stores |= guest.scalar_stores;
                host.needs_scalars |= guest.needs_scalars;
                excess -= 1;
            }
        }
    }
    if excess != 0 {
        let needed = limit + excess;
        let message = format!("needs {needed} storage buffers, and the target has {limit}");
        return Err(ir
            .op_error(kernel, message)
            .with_help("only buffers of one element type can share a binding"));
    }
    buffers.retain(|buffer| !buffer.arguments.is_empty());
    Ok(buffers)
}

fn declare_binding(b: &mut Builder, name: &str, number: usize, block: Type) -> Op {
    let variable = b.spirv_global(name, block, StorageClass::StorageBuffer);
    b.set_attr(variable, "descriptor_set", Attr::int(0, Type::I32));
    b.set_attr(variable, "binding", Attr::int(number as i64, Type::I32));
    variable
}

fn runtime_array(element: Type) -> Type {
    let stride = Some(element.spirv_bytes() as u32);
    SpirvType::RuntimeArray { element, stride }.into()
}

/// The status, then the spilled parameters, then the other [`Auxiliary`] parts that are in use.
fn auxiliary_block(resources: &Resources, spilled_count: usize) -> Type {
    let lock_count = if resources.locks { LOCK_WORDS } else { 0 };
    let mut members = vec![Type::I32];
    for len in [
        spilled_count as u32,
        resources.subscript_words.len() as u32,
        lock_count,
    ] {
        if len != 0 {
            members.push(Type::from(SpirvType::Array {
                element: Type::I32,
                len,
                stride: Some(4),
            }));
        }
    }
    if resources.prints {
        members.push(runtime_array(Type::I32));
    }
    block(members)
}

/// An interface block whose members follow each other.
fn block(members: impl IntoIterator<Item = Type>) -> Type {
    let mut end = 0;
    let member = |ty: Type| {
        let offset = Some(end);
        end += ty.spirv_bytes() as u32;
        Member {
            ty,
            offset,
            decorations: Vec::new(),
        }
    };
    let members = members.into_iter().map(member).collect();
    SpirvType::Struct {
        name: None,
        members,
        decorations: vec![(::spirv::Decoration::Block, None)],
    }
    .into()
}
