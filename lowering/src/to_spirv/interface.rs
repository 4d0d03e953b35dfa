//! A kernel's bindings and parameters: the global variables for them, and the attributes that tell
//! the runtime.

use gangplank_abi::{LOCK_WORDS, Target, Word};
use gangplank_frontend::dialects::spirv::{self, Member, SpirvType, interface};
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value};
use rustc_hash::FxHashMap;

use ::spirv::StorageClass;

use super::convert::convert_type;
use super::survey::{Buffer, Survey};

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
    /// Those of a module that `convert-to-spirv` made, and the number of `word` among them.
    pub fn find(ir: &Ir, module: Op, word: &Word) -> Option<(Self, usize)> {
        let [immediates, spilled] = [interface::IMMEDIATES, interface::SPILLED]
            .map(|name| interface::words(ir, module, name));
        let immediates = immediates?;
        let spilled = spilled?;
        let number = immediates
            .iter()
            .chain(&spilled)
            .position(|other| other == word)?;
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
        let member = path
            .iter()
            .flatten()
            .try_fold(holder, |ty, &index| ty.component(Some(index as u64)))?;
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
        let path: gangplank_frontend::Values = path
            .iter()
            .flatten()
            .map(|&index| b.spirv_word(index as u32))
            .collect();
        let pointer = b.spirv_access(base, &path, Type::I32);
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
}

impl Interface {
    /// Declares the variables at `b`, inside `module`.
    pub fn declare(
        b: &mut Builder,
        kernel: Op,
        module: Op,
        survey: &Survey,
        target: &Target,
    ) -> Result<Self> {
        let immediate_count = survey
            .parameters
            .len()
            .min(target.device.max_immediate_bytes as usize / 4);
        let spilled_count = survey.parameters.len() - immediate_count;
        let has_auxiliary =
            spilled_count != 0 || survey.faults != 0 || survey.locks || survey.prints;
        let buffers = share_bindings(b, kernel, survey, has_auxiliary, target)?;

        let mut bindings = FxHashMap::default();
        for (number, buffer) in buffers.iter().enumerate() {
            let variable = declare_binding(
                b,
                &format!("binding_{number}"),
                number,
                buffer_type(stored(buffer, target)),
            );
            if !buffer.written {
                b.set_attr(variable, "non_writable", Attr::Unit);
            }
            if buffer.written && survey.orders_buffers {
                b.set_attr(variable, "coherent", Attr::Unit);
            }
            bindings.extend(
                buffer
                    .arguments
                    .iter()
                    .map(|&argument| (argument, variable)),
            );
        }
        let auxiliary = has_auxiliary.then(|| {
            let words = |len| {
                SpirvType::Array {
                    element: Type::I32,
                    len,
                    stride: Some(4),
                }
                .into()
            };
            let members = [
                Some(Type::I32),
                (spilled_count != 0).then(|| words(spilled_count as u32)),
                (!survey.subscript_words.is_empty())
                    .then(|| words(survey.subscript_words.len() as u32)),
                survey.locks.then(|| words(LOCK_WORDS)),
                survey.prints.then(|| {
                    SpirvType::RuntimeArray {
                        element: Type::I32,
                        stride: Some(4),
                    }
                    .into()
                }),
            ];
            declare_binding(
                b,
                AUXILIARY,
                buffers.len(),
                block(members.into_iter().flatten()),
            )
        });
        let immediates = (immediate_count != 0).then(|| {
            let members = std::iter::repeat_n(Type::I32, immediate_count);
            b.spirv_global(IMMEDIATES, block(members), StorageClass::PushConstant)
        });

        let arguments = |buffer: &Buffer| {
            Attr::i32_array(buffer.arguments.iter().map(|&argument| argument.into()))
        };
        b.set_attr(
            module,
            interface::BINDINGS,
            Attr::Array(buffers.iter().map(arguments).collect()),
        );
        if survey.locks {
            b.set_attr(module, interface::LOCKS, Attr::Unit);
        }
        let words = survey.parameters.iter();
        interface::set_words(
            b,
            module,
            interface::IMMEDIATES,
            words.clone().take(immediate_count),
        );
        let spilled: Vec<&Word> = words
            .skip(immediate_count)
            .chain(&survey.subscript_words)
            .collect();
        interface::set_words(b, module, interface::SPILLED, spilled.into_iter());
        let parameters = Parameters {
            immediates,
            auxiliary,
            immediate_count,
        };
        let locks_member =
            1 + usize::from(spilled_count != 0) + usize::from(!survey.subscript_words.is_empty());
        Ok(Self {
            bindings,
            parameters,
            locks_member,
            spilled_count,
        })
    }

    /// A pointer to a part that the survey found a use of.
    pub fn auxiliary(&self, b: &mut Builder, part: Auxiliary) -> Value {
        let base = b.spirv_address(
            self.parameters
                .auxiliary
                .expect("the kernel has an auxiliary binding"),
        );
        let block = b.ty(base).pointee().expect("an address is a pointer");
        let member = match part {
            Auxiliary::Status => 0,
            Auxiliary::Subscripts => self.locks_member - 1,
            Auxiliary::Locks => self.locks_member,
            Auxiliary::Printed => block.component_count().expect("a block is a struct") - 1,
        };
        let index = b.spirv_word(member as u32);
        b.spirv_access(
            base,
            &[index],
            block
                .component(Some(member as u64))
                .expect("the block has this member"),
        )
    }
}

/// What a binding is an array of.
fn stored(buffer: &Buffer, target: &Target) -> Type {
    let pairs = crate::analysis::target::moves_pairs(target);
    match buffer.vector.filter(|_| !buffer.scalar_writes) {
        Some(vector) if pairs && vector.spirv_lanes() == 4 && buffer.element != vector => {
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
    survey: &Survey,
    has_auxiliary: bool,
    target: &Target,
) -> Result<Vec<Buffer>> {
    let mut buffers: Vec<Buffer> = survey.buffers.values().cloned().collect();
    for buffer in &mut buffers {
        buffer.element = convert_type(ir, kernel, buffer.element, target)?;
        buffer.vector = buffer
            .vector
            .map(|vector| vector.with_element(buffer.element));
    }
    buffers.sort_unstable_by_key(|buffer| buffer.arguments[0]);
    let limit = target.device.max_storage_buffers as usize;
    let mut excess = (buffers.len() + usize::from(has_auxiliary)).saturating_sub(limit);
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
                host.scalar_writes |= guest.scalar_writes;
                excess -= 1;
            }
        }
    }
    if excess != 0 {
        let message = format!(
            "needs {} storage buffers, and the target has {limit}",
            limit + excess
        );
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

fn buffer_type(element: Type) -> Type {
    block([SpirvType::RuntimeArray {
        element,
        stride: Some(element.spirv_bytes() as u32),
    }
    .into()])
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
