//! A kernel's bindings and parameters: the global variables for them, and the attributes that tell the runtime.

use gangplank_abi::{Expr, Target, Word};
use gangplank_frontend::dialects::spirv::{self, Member, SpirvType, interface};
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value};
use rustc_hash::FxHashMap;

use ::spirv::StorageClass;

use super::convert::convert_type;
use super::survey::{Buffer, Survey};

/// A parameter that is 0, which a driver's compiler can't know.
pub const OPAQUE_ZERO: Word = Word { value: Expr::Const(0), high: false };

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
        let [immediates, spilled] =
            [interface::IMMEDIATES, interface::SPILLED].map(|name| interface::words(ir, module, name));
        let (immediates, spilled) = (immediates?, spilled?);
        let number = immediates.iter().chain(&spilled).position(|other| other == word)?;
        let global = |name| {
            let named = |&op: &Op| ir.kind(op) == spirv::GLOBALVARIABLE && ir.symbol_name(op) == Some(name);
            ir.children(module).find(named)
        };
        let found =
            Self { immediates: global(IMMEDIATES), auxiliary: global(AUXILIARY), immediate_count: immediates.len() };
        let (holder, path) = found.place(number);
        let holder = ir.get::<Type>(holder?, "type")?.pointee()?;
        let member = path.iter().flatten().try_fold(holder, |ty, &index| ty.component(Some(index as u64)))?;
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
        let path: gangplank_frontend::Values = path.iter().flatten().map(|&index| b.spirv_word(index as u32)).collect();
        let pointer = b.spirv_access(base, &path, Type::I32);
        b.spirv_load(pointer)
    }

    /// A pointer to the word in which a kernel reports a fault.
    pub fn status(&self, b: &mut Builder) -> Value {
        let base = b.spirv_address(self.auxiliary.expect("a kernel with faults has an auxiliary binding"));
        let first = b.spirv_word(0);
        b.spirv_access(base, &[first], Type::I32)
    }
}

pub struct Interface {
    /// The variable through which each buffer argument is reached.
    pub bindings: FxHashMap<u32, Op>,
    pub parameters: Parameters,
}

impl Interface {
    /// Declares the variables at `b`, inside `module`.
    pub fn declare(b: &mut Builder, kernel: Op, module: Op, survey: &Survey, target: &Target) -> Result<Self> {
        let immediate_count = survey.parameters.len().min(target.device.max_immediate_bytes as usize / 4);
        let spilled_count = survey.parameters.len() - immediate_count;
        let has_auxiliary = spilled_count != 0 || survey.faults != 0;
        let buffers = share_bindings(b, kernel, survey, has_auxiliary, target)?;

        let mut bindings = FxHashMap::default();
        for (number, buffer) in buffers.iter().enumerate() {
            let stored = buffer.vector.filter(|_| !buffer.scalar_writes).unwrap_or(buffer.element);
            let variable = declare_binding(b, &format!("binding_{number}"), number, buffer_type(stored));
            if !buffer.written {
                b.set_attr(variable, "non_writable", Attr::Unit);
            }
            if buffer.written && survey.orders_buffers {
                b.set_attr(variable, "coherent", Attr::Unit);
            }
            bindings.extend(buffer.arguments.iter().map(|&argument| (argument, variable)));
        }
        let auxiliary = has_auxiliary.then(|| {
            let spilled = SpirvType::Array { element: Type::I32, len: spilled_count as u32, stride: Some(4) };
            let members = [Some(Type::I32), (spilled_count != 0).then(|| spilled.into())];
            declare_binding(b, AUXILIARY, buffers.len(), block(members.into_iter().flatten()))
        });
        let immediates = (immediate_count != 0).then(|| {
            let members = std::iter::repeat_n(Type::I32, immediate_count);
            b.spirv_global(IMMEDIATES, block(members), StorageClass::PushConstant)
        });

        let arguments = |buffer: &Buffer| Attr::i32_array(buffer.arguments.iter().map(|&argument| argument.into()));
        b.set_attr(module, interface::BINDINGS, Attr::Array(buffers.iter().map(arguments).collect()));
        let words = survey.parameters.iter();
        interface::set_words(b, module, interface::IMMEDIATES, words.clone().take(immediate_count));
        interface::set_words(b, module, interface::SPILLED, words.skip(immediate_count));
        Ok(Self { bindings, parameters: Parameters { immediates, auxiliary, immediate_count } })
    }
}

/// One buffer per binding. Where the target has too few bindings, arguments of one element type share.
fn share_bindings(ir: &Ir, kernel: Op, survey: &Survey, has_auxiliary: bool, target: &Target) -> Result<Vec<Buffer>> {
    let mut buffers: Vec<Buffer> = survey.buffers.values().cloned().collect();
    for buffer in &mut buffers {
        buffer.element = convert_type(ir, kernel, buffer.element, target)?;
        buffer.vector = buffer.vector.map(|vector| vector.with_element(buffer.element));
    }
    buffers.sort_unstable_by_key(|buffer| buffer.arguments[0]);
    let limit = target.device.max_storage_buffers as usize;
    let mut excess = (buffers.len() + usize::from(has_auxiliary)).saturating_sub(limit);
    // Read-only arguments go first, since the runtime need not copy them back.
    for also_written in [false, true] {
        let mut hosts: FxHashMap<Type, usize> = FxHashMap::default();
        for at in 0..buffers.len() {
            if excess == 0 || buffers[at].arguments.is_empty() || buffers[at].written && !also_written {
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
        let message = format!("needs {} storage buffers, and the target has {limit}", limit + excess);
        return Err(ir.op_error(kernel, message).with_help("only buffers of one element type can share a binding"));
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
    block([SpirvType::RuntimeArray { element, stride: Some(element.spirv_bytes() as u32) }.into()])
}

/// An interface block whose members, all but the last of one word, follow each other.
fn block(members: impl IntoIterator<Item = Type>) -> Type {
    let member = |(ty, number): (Type, u32)| Member { ty, offset: Some(4 * number), decorations: Vec::new() };
    let members = members.into_iter().zip(0..).map(member).collect();
    SpirvType::Struct { name: None, members, decorations: vec![(::spirv::Decoration::Block, None)] }.into()
}
