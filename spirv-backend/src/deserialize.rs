//! From words to a `spirv.module`. Nothing about the input is trusted.

mod constants;
mod function;
mod types;

use std::sync::Arc;

use gangplank_abi::SpirvVersion;
use gangplank_frontend::attr::Vce;
use gangplank_frontend::dialects::builtin;
use gangplank_frontend::dialects::spirv as dialect;
use gangplank_frontend::enums::EnumDef;
use gangplank_frontend::{Attr, Builder, Ir, Loc, Module, NewOp, Op, Position, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode};

use self::constants::Global;
use crate::grammar;
use crate::reader::{self, Instruction};

type Id = u32;
type Result<T> = std::result::Result<T, String>;

/// Whether `bytes` start like a SPIR-V binary, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    [
        spirv::MAGIC_NUMBER.to_le_bytes(),
        spirv::MAGIC_NUMBER.to_be_bytes(),
    ]
    .iter()
    .any(|magic| bytes.starts_with(magic))
}

/// A `builtin.module` that holds the binary's `spirv.module`, verified.
pub fn deserialize(bytes: &[u8]) -> Result<Module> {
    let words = reader::words(bytes)?;
    let mut instructions = reader::instructions(&words)?;
    instructions.retain(|it| it.opcode != spirv::Op::Line);
    let mut ir = Ir::default();
    let root = ir.create(NewOp::new(builtin::MODULE).regions(1), Loc::UNKNOWN);
    let top = ir.add_block(ir.region(root, 0), &[]);
    let mut b = Builder::new(&mut ir, Position::End(top), Loc::UNKNOWN);
    let module = b.insert(NewOp::new(dialect::MODULE).regions(1));
    b.position = Position::End(b.open_region(module, 0, &[]).0);

    let version = SpirvVersion::new((words[1] >> 16) as u8, (words[1] >> 8) as u8);
    if !(SpirvVersion::new(1, 0)..=SpirvVersion::new(1, 6)).contains(&version) {
        return Err(format!(
            "SPIR-V {}.{} is not a version from 1.0 to 1.6",
            version.major, version.minor
        ));
    }
    let mut vce = Vce {
        version,
        capabilities: Vec::new(),
        extensions: Vec::new(),
    };
    let mut scope = Scope::default();
    let first_function = instructions
        .iter()
        .position(|it| it.opcode == spirv::Op::Function);
    let (declarations, functions) =
        instructions.split_at(first_function.unwrap_or(instructions.len()));
    for &instruction in declarations {
        scope
            .declare(&mut b, module, &mut vce, instruction)
            .map_err(|cause| instruction.blame(&cause))?;
    }
    b.set_attr(module, "vce_triple", Attr::Vce(Arc::new(vce)));
    for function in functions.split_inclusive(|it| it.opcode == spirv::Op::FunctionEnd) {
        function::read(&mut b, &mut scope, function)?;
    }
    for &instruction in declarations {
        scope
            .describe_entry_point(&mut b, instruction)
            .map_err(|cause| instruction.blame(&cause))?;
    }
    gangplank_frontend::verify(&ir, root)
        .map_err(|error| format!("the module is invalid: {}", error.message))?;
    Ok(Module { ir, root })
}

/// What the ids outside functions stand for.
#[derive(Default)]
struct Scope<'a> {
    glsl: Option<Id>,
    /// Instruction sets that only carry debug information.
    ignored_sets: FxHashSet<Id>,
    entry_points: FxHashSet<Id>,
    names: FxHashMap<Id, String>,
    symbols: FxHashMap<Id, Arc<str>>,
    taken_symbols: FxHashSet<Arc<str>>,
    /// By id, and by member for those of a struct.
    decorations: FxHashMap<(Id, Option<u32>), dialect::Decorations>,
    types: FxHashMap<Id, types::Declared>,
    globals: FxHashMap<Id, Global<'a>>,
    /// Private variables and their first values, which an entry point stores because the dialect
    /// can't hold them.
    initializers: Vec<(Id, Id)>,
    /// A constant decorated `WorkgroupSize`, which overrides `LocalSize`.
    block_size: Option<Vec<u32>>,
}

impl<'a> Scope<'a> {
    fn declare(
        &mut self,
        b: &mut Builder,
        module: Op,
        vce: &mut Vce,
        mut it: Instruction<'a>,
    ) -> Result<()> {
        use spirv::Op::*;
        match it.opcode {
            Capability => vce
                .capabilities
                .push(it.decode(self::Capability::from_u32)?),
            Extension => vce.extensions.push(it.string()?),
            ExtInstImport => match (it.word()?, it.string()?) {
                (id, name) if name == grammar::GLSL_INSTRUCTIONS => self.glsl = Some(id),
                (id, name) if name.starts_with("NonSemantic.Shader.DebugInfo") => {
                    _ = self.ignored_sets.insert(id)
                }
                (_, name) => return Err(format!("the instruction set `{name}` is not supported")),
            },
            MemoryModel => {
                let addressing = case(&dialect::ADDRESSING_MODEL, it.word()?)?;
                let memory = case(&dialect::MEMORY_MODEL, it.word()?)?;
                b.set_attr(module, "addressing_model", addressing);
                b.set_attr(module, "memory_model", memory);
            }
            EntryPoint => {
                let _ = it.word()?;
                let function = it.word()?;
                self.entry_points.insert(function);
                self.names.insert(function, it.string()?);
                self.symbol(function, "main");
            }
            Name => _ = self.names.entry(it.word()?).or_insert(it.string()?),
            Decorate | MemberDecorate => {
                let id = it.word()?;
                let member = (it.opcode == MemberDecorate).then(|| it.word());
                let target = (id, member.transpose()?);
                let decoration = (it.decode(Decoration::from_u32)?, it.word().ok());
                self.decorations.entry(target).or_default().push(decoration);
            }
            ExtInst
                if it
                    .operands
                    .get(2)
                    .is_some_and(|set| self.ignored_sets.contains(set)) => {}
            ExecutionMode | ExecutionModeId | MemberName => {}
            opcode if opcode.is_type() => self.declare_type(it)?,
            _ => self.declare_global(b, it)?,
        }
        Ok(())
    }

    /// The id's name if it has one that is free.
    fn symbol(&mut self, id: Id, stem: &str) -> Arc<str> {
        if let Some(symbol) = self.symbols.get(&id) {
            return symbol.clone();
        }
        // glslang appends a function's signature to its name.
        let given = self
            .names
            .get(&id)
            .and_then(|name| name.split('(').next())
            .filter(|name| !name.is_empty());
        let mut name = given.map_or_else(|| format!("{stem}_{id}"), str::to_owned);
        while self.taken_symbols.contains(name.as_str()) {
            name = format!("{name}_{id}");
        }
        let name: Arc<str> = name.into();
        self.taken_symbols.insert(name.clone());
        self.symbols.insert(id, name.clone());
        name
    }

    fn reference(&mut self, id: Id, stem: &str) -> Attr {
        Attr::Symbol([self.symbol(id, stem)].into())
    }

    fn decorations(&self, id: Id, member: Option<u32>) -> &[(Decoration, Option<u32>)] {
        self.decorations
            .get(&(id, member))
            .map_or(&[], Vec::as_slice)
    }

    /// The number that one decoration of an id, or of a member of it, has.
    fn literal_of(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        let all = self.decorations(id, member);
        all.iter().find(|it| it.0 == decoration)?.1
    }

    /// Adds the attributes for the decorations of `id`.
    fn decorated(&self, mut op: NewOp, id: Id) -> Result<NewOp> {
        for &(decoration, literal) in self.decorations(id, None) {
            let known = dialect::DECORATING_ATTRS
                .iter()
                .find(|known| known.1 == decoration);
            let &(name, _) = known.ok_or_else(|| unsupported_decoration(decoration))?;
            let value = match literal {
                Some(number) if decoration == Decoration::BuiltIn => {
                    let name = BuiltIn::from_u32(number).and_then(dialect::built_in_name);
                    Attr::string(name.ok_or_else(|| {
                        format!("built-in {number} is not one of compute shaders")
                    })?)
                }
                Some(number) => Attr::Scalar(number.into(), Type::I32),
                None => Attr::Unit,
            };
            if !op.attrs.iter().any(|attr| attr.0 == name) {
                op = op.attr(name, value);
            }
        }
        Ok(op)
    }

    fn describe_entry_point(&mut self, b: &mut Builder, mut it: Instruction) -> Result<()> {
        let op = match it.opcode {
            spirv::Op::EntryPoint => {
                let model = case(&dialect::EXECUTION_MODEL, it.word()?)?;
                let function = self.reference(it.word()?, "main");
                let _ = it.string()?;
                let interface = it.operands.iter().map(|&id| self.reference(id, "variable"));
                NewOp::new(dialect::ENTRYPOINT)
                    .attr("execution_model", model)
                    .attr("fn", function)
                    .attr("interface", Attr::Array(interface.collect()))
            }
            spirv::Op::ExecutionMode | spirv::Op::ExecutionModeId => {
                let function = self.reference(it.word()?, "main");
                let mode = it.decode(ExecutionMode::from_u32)?;
                let (mode, values) = match (mode, &self.block_size) {
                    (ExecutionMode::LocalSize | ExecutionMode::LocalSizeId, Some(size)) => {
                        (ExecutionMode::LocalSize, size.clone())
                    }
                    (ExecutionMode::LocalSizeId, None) => {
                        (ExecutionMode::LocalSize, self.constant_words(it.operands)?)
                    }
                    _ => (mode, it.operands.to_vec()),
                };
                let mode = case(&dialect::EXECUTION_MODE, mode as u32)?;
                NewOp::new(dialect::EXECUTIONMODE)
                    .attr("execution_mode", mode)
                    .attr("fn", function)
                    .attr("values", dialect::literals(&values))
            }
            _ => return Ok(()),
        };
        b.insert(op);
        Ok(())
    }
}

/// The attribute for an enumeration's value, if the dialect has it.
fn case(def: &'static EnumDef, value: u32) -> Result<Attr> {
    let known = if def.flags {
        def.cases.iter().fold(value, |rest, case| rest & !case.1) == 0
    } else {
        def.cases.iter().any(|case| case.1 == value)
    };
    if known {
        Ok(def.attr(value))
    } else {
        Err(format!("the operand {value:#x} is not supported"))
    }
}

fn unsupported_decoration(decoration: Decoration) -> String {
    format!("the decoration {decoration:?} is not supported there")
}
