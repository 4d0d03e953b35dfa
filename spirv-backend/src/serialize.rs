//! From a `spirv.module` to words.
//!
//! Each instruction goes straight into its section. rspirv's builder is not used, since that finds
//! a type by scanning all others and merges structs that differ only in their decorations.

mod declarations;
mod function;

use gangplank_abi::SpirvVersion;
use gangplank_frontend::attr::Vce;
use gangplank_frontend::dialects::spirv::{self as dialect, SpirvType};
use gangplank_frontend::ir::SideTable;
use gangplank_frontend::{Attr, Diagnostic, Ir, Op, Result, Type, Value};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::{Decoration, StorageClass};

use crate::grammar;

type Id = u32;
type Words = SmallVec<[u32; 8]>;

const MAX_INSTRUCTION_WORDS: usize = 0xffff;

/// The parts of a module, in order.
#[derive(Clone, Copy)]
enum Section {
    Preamble,
    EntryPoints,
    ExecutionModes,
    Names,
    Decorations,
    Declarations,
    Functions,
    /// The current function after its variables, which must come first wherever the dialect has
    /// them.
    Body,
}

pub fn serialize(ir: &Ir, module: Op) -> Result<Vec<u32>> {
    let Some(Attr::Vce(vce)) = ir.attr(module, "vce_triple") else {
        let error = ir.op_error(
            module,
            "does not say which version, capabilities and extensions it requires",
        );
        return Err(error.with_help("run spirv-update-vce first"));
    };
    let mut serializer = Serializer::new(ir, module, vce.version);
    for op in ir.children(module) {
        serializer.declare(op)?;
    }
    for op in ir.children(module) {
        serializer.current = op;
        match ir.kind(op) {
            dialect::FUNC => serializer.function(op)?,
            dialect::ENTRYPOINT => serializer.entry_point(op)?,
            dialect::EXECUTIONMODE => serializer.execution_mode(op)?,
            _ => {}
        }
    }
    serializer.preamble(module, vce)?;
    serializer.finish()
}

struct Serializer<'a> {
    ir: &'a Ir,
    version: SpirvVersion,
    /// Where an error is reported.
    current: Op,
    next_id: Id,
    sections: [Vec<u32>; Section::Body as usize + 1],
    /// The first op whose instruction did not fit its word count.
    overlong: Option<Op>,
    glsl: Option<Id>,
    symbols: FxHashMap<&'a str, Id>,
    globals: Vec<Id>,
    types: FxHashMap<Type, Id>,
    /// Constants, and the types that must not be declared twice, by their opcode and operands.
    unique: FxHashMap<Words, Id>,
    /// The structs that were given the `Block` decoration that their type leaves out.
    blocks: FxHashSet<Id>,
    values: SideTable<Value, Option<Id>>,
    flow: function::Flow,
}

impl<'a> Serializer<'a> {
    fn new(ir: &'a Ir, module: Op, version: SpirvVersion) -> Self {
        Self {
            ir,
            version,
            current: module,
            next_id: 1,
            sections: [32, 16, 16, 128, 256, 512, 2048, 2048].map(Vec::with_capacity),
            overlong: None,
            glsl: None,
            symbols: FxHashMap::with_capacity_and_hasher(14, FxBuildHasher),
            globals: Vec::new(),
            types: FxHashMap::with_capacity_and_hasher(28, FxBuildHasher),
            unique: FxHashMap::with_capacity_and_hasher(112, FxBuildHasher),
            blocks: FxHashSet::default(),
            values: SideTable::default(),
            flow: function::Flow::default(),
        }
    }

    fn fresh_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        self.ir.op_error(self.current, message)
    }

    /// `words` are all that follow the opcode, the result's type and id included.
    fn emit(&mut self, section: Section, opcode: spirv::Op, words: &[u32]) {
        let count = 1 + words.len();
        if count > MAX_INSTRUCTION_WORDS {
            self.overlong.get_or_insert(self.current);
        }
        let section = &mut self.sections[section as usize];
        section.push((count as u32) << 16 | opcode as u32);
        section.extend_from_slice(words);
    }

    fn emit_with_text(
        &mut self,
        section: Section,
        opcode: spirv::Op,
        before: &[u32],
        text: &str,
        after: &[u32],
    ) {
        let mut words = Vec::with_capacity(16);
        words.extend_from_slice(before);
        Operand::LiteralString(text.replace('\0', " ")).assemble_into(&mut words);
        words.extend_from_slice(after);
        self.emit(section, opcode, &words);
    }

    fn symbol(&self, reference: Option<&Attr>) -> Result<Id> {
        let name = reference
            .and_then(Attr::as_symbol)
            .and_then(|path| path.first());
        name.and_then(|name| self.symbols.get(&**name).copied())
            .ok_or_else(|| {
                self.error("names a symbol that is not declared before it in its module")
            })
    }

    fn symbol_list(&self, op: Op, name: &str) -> Result<Words> {
        let references = self.ir.attr(op, name).and_then(Attr::as_array);
        let references = references.into_iter().flatten();
        references.map(|it| self.symbol(Some(it))).collect()
    }

    /// Appends the words of an attribute that holds an enumeration, an integer or a list of
    /// integers.
    fn literals(&self, op: Op, name: &str, words: &mut Words) -> Result<()> {
        let word = |attr: &Attr| match *attr {
            Attr::Enum(_, value) => Ok(value),
            Attr::Scalar(bits, _) => Ok(bits as u32),
            _ => Err(self.error(format!("has a `{name}` that is no literal"))),
        };
        match self.ir.attr(op, name) {
            Some(Attr::Array(items)) => items
                .iter()
                .try_for_each(|item| word(item).map(|word| words.push(word))),
            Some(attr) => word(attr).map(|word| words.push(word)),
            None => Ok(()),
        }
    }

    /// Gives a symbol its id, and writes it out unless it is a function.
    fn declare(&mut self, op: Op) -> Result<()> {
        self.current = op;
        if matches!(
            self.ir.kind(op),
            dialect::ENTRYPOINT | dialect::EXECUTIONMODE | dialect::CONSTANT
        ) {
            return Ok(());
        }
        let id = self.fresh_id();
        match self.ir.kind(op) {
            dialect::FUNC => {}
            dialect::GLOBALVARIABLE => self.global_variable(op, id)?,
            dialect::SPECCONSTANT => self.spec_constant(op, id)?,
            dialect::SPECCONSTANTCOMPOSITE => {
                let mut words = Words::from_slice(&[self.declared_type(op)?.1, id]);
                words.extend(self.symbol_list(op, "constituents")?);
                self.emit(
                    Section::Declarations,
                    spirv::Op::SpecConstantComposite,
                    &words,
                );
            }
            _ => return Err(self.error("can't be at the top of a spirv.module")),
        }
        let name = self
            .ir
            .symbol_name(op)
            .ok_or_else(|| self.error("has no name"))?;
        self.symbols.insert(name, id);
        self.emit_with_text(Section::Names, spirv::Op::Name, &[id], name, &[]);
        self.decorate(op, id)
    }

    fn declared_type(&mut self, op: Op) -> Result<(Type, Id)> {
        let ty = self
            .ir
            .get(op, "type")
            .ok_or_else(|| self.error("has no type"))?;
        Ok((ty, self.type_id(ty)?))
    }

    fn global_variable(&mut self, op: Op, id: Id) -> Result<()> {
        let (ty, type_id) = self.declared_type(op)?;
        let (pointee, class) = ty
            .as_pointer()
            .ok_or_else(|| self.error("has a type that is no pointer"))?;
        let mut words = Words::from_slice(&[type_id, id, class as u32]);
        if let Some(initializer) = self.ir.attr(op, "initializer") {
            words.push(self.symbol(Some(initializer))?);
        }
        self.emit(Section::Declarations, spirv::Op::Variable, &words);
        self.globals.push(id);
        if let Some(SpirvType::Struct { decorations, .. }) = pointee.as_spirv()
            && matches!(
                class,
                StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PushConstant
            )
            && !decorations.iter().any(|decoration| {
                matches!(decoration.0, Decoration::Block | Decoration::BufferBlock)
            })
        {
            let block = self.type_id(pointee)?;
            if self.blocks.insert(block) {
                self.decoration(block, Decoration::Block, None);
            }
        }
        Ok(())
    }

    fn decorate(&mut self, op: Op, id: Id) -> Result<()> {
        for (name, value) in self.ir.attrs(op) {
            let mut known = dialect::DECORATING_ATTRS.iter();
            let Some(&(_, decoration)) = known.find(|known| known.0 == *name) else {
                continue;
            };
            let literal = match *value {
                Attr::Scalar(bits, _) => Some(bits as u32),
                Attr::String(ref text) => {
                    let built_in = dialect::built_in_named(text);
                    Some(built_in.ok_or_else(|| {
                        self.error(format!("names `{text}`, no built-in of compute shaders"))
                    })? as u32)
                }
                _ => None,
            };
            self.decoration(id, decoration, literal);
        }
        Ok(())
    }

    fn decoration(&mut self, id: Id, decoration: Decoration, literal: Option<u32>) {
        let words = [id, decoration as u32, literal.unwrap_or(0)];
        let words = &words[..2 + usize::from(literal.is_some())];
        self.emit(Section::Decorations, spirv::Op::Decorate, words);
    }

    fn entry_point(&mut self, op: Op) -> Result<()> {
        let function = self.ir.attr(op, "fn");
        let mut words = Words::new();
        self.literals(op, "execution_model", &mut words)?;
        words.push(self.symbol(function)?);
        // From 1.4 on, the list holds variables of every storage class.
        let interface = if self.version < SpirvVersion::new(1, 4) {
            self.symbol_list(op, "interface")?
        } else {
            Words::from_slice(&self.globals)
        };
        let name = function.and_then(Attr::as_symbol).map(|path| &*path[0]);
        let name = name.expect("the function was found by its name");
        self.emit_with_text(
            Section::EntryPoints,
            spirv::Op::EntryPoint,
            &words,
            name,
            &interface,
        );
        Ok(())
    }

    fn execution_mode(&mut self, op: Op) -> Result<()> {
        let mut words = Words::from_slice(&[self.symbol(self.ir.attr(op, "fn"))?]);
        self.literals(op, "execution_mode", &mut words)?;
        self.literals(op, "values", &mut words)?;
        self.emit(Section::ExecutionModes, spirv::Op::ExecutionMode, &words);
        Ok(())
    }

    /// Written last, when the bound and the use of GLSL.std.450 are known.
    fn preamble(&mut self, module: Op, vce: &Vce) -> Result<()> {
        use Section::Preamble;
        let mut header = dr::ModuleHeader::new(self.next_id);
        header.set_version(vce.version.major, vce.version.minor);
        header.assemble_into(&mut self.sections[Preamble as usize]);
        for &capability in &vce.capabilities {
            self.emit(Preamble, spirv::Op::Capability, &[capability as u32]);
        }
        for extension in &vce.extensions {
            self.emit_with_text(Preamble, spirv::Op::Extension, &[], extension, &[]);
        }
        if let Some(glsl) = self.glsl {
            let name = grammar::GLSL_INSTRUCTIONS;
            self.emit_with_text(Preamble, spirv::Op::ExtInstImport, &[glsl], name, &[]);
        }
        let mut models = Words::new();
        self.literals(module, "addressing_model", &mut models)?;
        self.literals(module, "memory_model", &mut models)?;
        self.emit(Preamble, spirv::Op::MemoryModel, &models);
        Ok(())
    }

    fn finish(self) -> Result<Vec<u32>> {
        match self.overlong {
            Some(op) => Err(self.ir.op_error(
                op,
                format!("needs an instruction of over {MAX_INSTRUCTION_WORDS} words"),
            )),
            None => Ok(self.sections.concat()),
        }
    }
}
