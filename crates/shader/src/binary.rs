//! A SPIR-V binary, sorted into its declarations, names, decorations and functions. Nothing about
//! it is trusted.

use gangplank_spirv_backend::reader::{self, Instruction};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, ExecutionModel, MemoryModel, Op};

use crate::interface::{Constant, Number};

pub type Id = u32;
pub type Result<T> = std::result::Result<T, String>;

/// What a name or a decoration belongs to: an id, or a member of a struct.
type Subject = (Id, Option<u32>);

#[derive(Default)]
pub struct Binary<'a> {
    /// The types, constants and variables, in order.
    pub declarations: Vec<Instruction<'a>>,
    pub execution_modes: Vec<Instruction<'a>>,
    pub functions: FxHashMap<Id, Function<'a>>,
    /// Those for compute.
    pub entry_points: Vec<EntryPoint>,
    /// Those for any stage.
    pub entry_point_count: usize,
    /// The instruction set GLSL.std.450.
    pub glsl: Option<Id>,
    /// Instruction sets that only carry debug information.
    pub ignored_sets: FxHashSet<Id>,
    has_vulkan_memory_model: bool,
    names: FxHashMap<Subject, String>,
    /// The first literal of each, or 0.
    decorations: FxHashMap<(Subject, Decoration), u32>,
}

pub struct EntryPoint {
    pub name: String,
    pub function: Id,
}

pub struct Function<'a> {
    pub parameters: Vec<Id>,
    /// The label of its first block.
    pub entry: Id,
    /// The instructions after each label.
    pub blocks: FxHashMap<Id, Vec<Instruction<'a>>>,
}

impl<'a> Binary<'a> {
    pub fn read(words: &'a [u32]) -> Result<Self> {
        let instructions = reader::instructions(words)?;
        let first_function = instructions.iter().position(|it| it.opcode == Op::Function);
        let (head, functions) = instructions.split_at(first_function.unwrap_or(instructions.len()));
        let mut binary = Self::default();
        for &it in head {
            binary.sort(it).map_err(|cause| it.blame(&cause))?;
        }
        for function in functions.chunk_by(|_, next| next.opcode != Op::Function) {
            let added = binary.add_function(function);
            added.map_err(|cause| function[0].blame(&cause))?;
        }
        Ok(binary)
    }

    fn sort(&mut self, mut it: Instruction<'a>) -> Result<()> {
        match it.opcode {
            Op::Capability => {
                if it.word()? == Capability::WorkgroupMemoryExplicitLayoutKHR as u32 {
                    return Err("blocks that share workgroup memory are not supported".into());
                }
            }
            Op::ExtInstImport => match (it.word()?, it.string()?) {
                (id, name) if name == "GLSL.std.450" => self.glsl = Some(id),
                (id, name) if name.starts_with("NonSemantic.") => _ = self.ignored_sets.insert(id),
                (_, name) => return Err(format!("the instruction set `{name}` is not supported")),
            },
            Op::EntryPoint => {
                self.entry_point_count += 1;
                if it.word()? == ExecutionModel::GLCompute as u32 {
                    let function = it.word()?;
                    let name = it.string()?;
                    self.entry_points.push(EntryPoint { name, function });
                }
            }
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_modes.push(it),
            Op::Name => _ = self.names.insert((it.word()?, None), it.string()?),
            Op::MemberName => {
                let subject = (it.word()?, Some(it.word()?));
                self.names.insert(subject, it.string()?);
            }
            Op::Decorate | Op::MemberDecorate => {
                let id = it.word()?;
                let member = (it.opcode == Op::MemberDecorate).then(|| it.word());
                let key = ((id, member.transpose()?), it.decode(Decoration::from_u32)?);
                self.decorations.insert(key, it.word().unwrap_or(0));
            }
            Op::MemoryModel => {
                self.has_vulkan_memory_model =
                    it.operands.get(1) == Some(&(MemoryModel::Vulkan as u32));
            }
            Op::Extension
            | Op::Line
            | Op::ExtInst
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorateString
            | Op::TypeForwardPointer => {}
            Op::Variable | Op::Undef => self.declarations.push(it),
            opcode if opcode.is_type() || opcode.is_constant() => self.declarations.push(it),
            _ => return Err("the instruction is not supported".into()),
        }
        Ok(())
    }

    fn add_function(&mut self, instructions: &[Instruction<'a>]) -> Result<()> {
        let end = instructions
            .iter()
            .position(|it| it.opcode == Op::FunctionEnd);
        let instructions = &instructions[..end.ok_or("the function has no end")?];
        let mut pieces = instructions.chunk_by(|_, next| next.opcode != Op::Label);
        let head = pieces.next().expect("it starts with OpFunction");
        let result = |it: &Instruction| it.operands.get(1).copied().ok_or("an operand is missing");
        let parameters = head.iter().filter(|it| it.opcode == Op::FunctionParameter);
        let mut entry = None;
        let mut blocks = FxHashMap::default();
        for block in pieces {
            let &label = block[0].operands.first().ok_or("a label has no id")?;
            entry.get_or_insert(label);
            blocks.insert(label, block[1..].to_vec());
        }
        let function = Function {
            parameters: parameters
                .map(result)
                .collect::<std::result::Result<_, _>>()?,
            entry: entry.ok_or("the function has no body, and a shader can't be linked")?,
            blocks,
        };
        self.functions.insert(result(&head[0])?, function);
        Ok(())
    }

    /// Empty if it has none.
    pub fn name(&self, id: Id, member: Option<u32>) -> &str {
        self.names.get(&(id, member)).map_or("", String::as_str)
    }

    /// The literal of the decoration, or 0 if it takes none.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&((id, None), decoration)).copied()
    }

    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        let key = ((id, Some(member)), decoration);
        self.decorations.get(&key).copied()
    }

    /// Whether it may expect one block to see the plain stores of another. Vulkan's memory model
    /// says that at each access, and the older one by a decoration.
    pub fn asks_for_coherence(&self) -> bool {
        let mut decorations = self.decorations.keys().map(|&(_, decoration)| decoration);
        self.has_vulkan_memory_model
            || decorations.any(|it| matches!(it, Decoration::Coherent | Decoration::Volatile))
    }

    /// The specialization constants, by id.
    pub fn constants(&self) -> Vec<Constant> {
        let mut numbers = FxHashMap::default();
        let mut constants = Vec::new();
        for it in &self.declarations {
            if let (Some(number), Some(&id)) = (Number::declared(it), it.operands.first()) {
                numbers.insert(id, number);
            } else if let &[ty, result, ..] = it.operands
                && it.opcode.is_constant()
                && let Some(id) = self.decoration(result, Decoration::SpecId)
                && let Some(&number) = numbers.get(&ty)
            {
                constants.push(Constant {
                    name: self.name(result, None).to_owned(),
                    id: Some(id),
                    number,
                    has_default: true,
                });
            }
        }
        // Several constants may share an id, as a block size and a named constant often do.
        constants.sort_by_key(|constant| (constant.id, constant.name.is_empty()));
        constants.dedup_by_key(|constant| constant.id);
        constants
    }
}
