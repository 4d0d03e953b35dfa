//! A function's values and regular instructions.

mod structure;

use std::sync::LazyLock;

use gangplank_frontend::dialects::spirv::{self as dialect, Instruction as Encoding};
use gangplank_frontend::{Attr, Builder, NewOp, Op, OpKind, Position, Region, Type, Value, Values};
use rspirv::grammar::{OperandKind, OperandQuantifier};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::GlslStd450Op;

use super::constants::{Global, zero};
use super::{Id, Result, Scope, case};
use crate::grammar;
use crate::reader::Instruction;

/// How deep constants may be computed from other constants.
const MAX_CONSTANT_DEPTH: usize = 64;

/// `instructions` run from `OpFunction` to `OpFunctionEnd`.
pub fn read<'a>(
    b: &mut Builder,
    scope: &mut Scope<'a>,
    instructions: &[Instruction<'a>],
) -> Result<()> {
    let first = instructions[0];
    let parameters = instructions[1..]
        .iter()
        .take_while(|it| it.opcode == spirv::Op::FunctionParameter)
        .count();
    let (parameters, body) = instructions[1..].split_at(parameters);
    let (id, op) = declare(b, scope, first).map_err(|cause| first.blame(&cause))?;
    let inputs = &b.function_type(op).inputs;
    let (entry, arguments) = b.open_region(op, 0, inputs);
    let mut b = b.at_end(entry);
    let prologue = b.statement(dialect::UNREACHABLE, &[]);
    let mut function = Function {
        scope,
        prologue,
        values: FxHashMap::default(),
        variables: FxHashMap::default(),
        closed: FxHashSet::default(),
        depth: 0,
    };
    let ids = parameters.iter().filter_map(|it| it.operands.get(1));
    function.values.extend(ids.copied().zip(arguments));
    if function.scope.entry_points.contains(&id) {
        for (variable, value) in function.scope.initializers.clone() {
            let variable = function.value(&mut b, variable)?;
            let value = function.value(&mut b, value)?;
            b.spirv_store(variable, value);
        }
    }
    structure::read(&mut b, &mut function, op, body)?;
    b.erase(prologue);
    Ok(())
}

fn declare(b: &mut Builder, scope: &mut Scope, it: Instruction) -> Result<(Id, Op)> {
    let (spirv::Op::Function, &[_, id, control, ty]) = (it.opcode, it.operands) else {
        return Err("a function must start here".to_owned());
    };
    let ty = Some(scope.ty(ty)?)
        .filter(|ty| ty.as_function().is_some())
        .ok_or("its type is not a function type")?;
    let op = NewOp::new(dialect::FUNC)
        .attr("sym_name", Attr::String(scope.symbol(id, "function")))
        .attr("function_type", Attr::Type(ty))
        .attr(
            "function_control",
            case(&dialect::FUNCTION_CONTROL, control)?,
        );
    Ok((id, b.insert(op.regions(1))))
}

fn kind_of(encoding: Encoding) -> Result<OpKind> {
    static KINDS: LazyLock<FxHashMap<Encoding, OpKind>> = LazyLock::new(|| {
        dialect::INSTRUCTIONS
            .iter()
            .map(|&(kind, encoding)| (encoding, kind))
            .collect()
    });
    KINDS.get(&encoding).copied().ok_or_else(|| match encoding {
        Encoding::Gl(instruction) => format!("{instruction:?} is not supported"),
        _ => "the instruction is not supported".to_owned(),
    })
}

struct Function<'s, 'a> {
    scope: &'s mut Scope<'a>,
    /// Stands at the start while the function is read. Constants and variables go before it.
    prologue: Op,
    values: FxHashMap<Id, Value>,
    /// The variables that carry phis, and values out of the regions that define them.
    variables: FxHashMap<Id, Value>,
    /// The regions that have been read whole, whose values are out of scope.
    closed: FxHashSet<Region>,
    depth: usize,
}

impl Function<'_, '_> {
    /// The variable for an id that passes through memory.
    pub fn variable(&mut self, b: &mut Builder, id: Id, ty: Type) -> Result<Value> {
        if ty.as_pointer().is_some() {
            return Err(format!(
                "the pointer %{id} is chosen at run time or outlives its construct"
            ));
        }
        let mut b = b.at(Position::Before(self.prologue));
        Ok(*self
            .variables
            .entry(id)
            .or_insert_with(|| b.spirv_variable(ty, None)))
    }

    pub fn value(&mut self, b: &mut Builder, id: Id) -> Result<Value> {
        let Some(&value) = self.values.get(&id) else {
            return self.global(b, id);
        };
        let is_closed = |op: &Op| {
            b.parent_block(*op)
                .and_then(|it| b.parent_region(it))
                .is_some_and(|it| self.closed.contains(&it))
        };
        let Some(definition) = b.defining_op(value).filter(is_closed) else {
            return Ok(value);
        };
        // A phi's own variable may hold its next value by now, so the complement of the id names
        // another.
        let is_new = !self.variables.contains_key(&!id);
        let variable = self.variable(b, !id, b.ty(value))?;
        if is_new {
            let after = b.after(definition);
            b.at(after).spirv_store(variable, value);
        }
        Ok(b.spirv_load(variable))
    }

    fn global(&mut self, b: &mut Builder, id: Id) -> Result<Value> {
        let global = self.scope.globals.get(&id).cloned();
        let global = global.ok_or_else(|| format!("%{id} is not a value here"))?;
        let mut b = b.at(Position::Before(self.prologue));
        let value = match global {
            Global::Constant(value, ty) => constant(&mut b, value, ty),
            Global::Undefined(ty) => b.op(dialect::UNDEF, &[], ty),
            Global::Null(ty) => null(&mut b, ty)?,
            Global::Variable(ty) => b.value(
                NewOp::new(dialect::MLIR_ADDRESSOF)
                    .attr("variable", self.scope.reference(id, "variable"))
                    .result(ty),
            ),
            Global::SpecConstant(ty) => b.value(
                NewOp::new(dialect::MLIR_REFERENCEOF)
                    .attr("spec_const", self.scope.reference(id, "constant"))
                    .result(ty),
            ),
            Global::Computed(_) if self.depth == MAX_CONSTANT_DEPTH => {
                return Err(format!(
                    "constants nest deeper than the limit of {MAX_CONSTANT_DEPTH}"
                ));
            }
            Global::Computed(mut it) => {
                let result = (Some(self.scope.ty(it.word()?)?), it.word()?);
                it.opcode = match it.opcode {
                    spirv::Op::SpecConstantOp => it.decode(spirv::Op::from_u32)?,
                    _ => spirv::Op::CompositeConstruct,
                };
                self.depth += 1;
                self.regular(&mut b, it, Some(result))?;
                self.depth -= 1;
                let value = self.values.get(&id).copied();
                return value.ok_or_else(|| format!("%{id} has no value"));
            }
        };
        self.values.insert(id, value);
        Ok(value)
    }

    fn values(&mut self, b: &mut Builder, ids: &[Id]) -> Result<Values> {
        ids.iter().map(|&id| self.value(b, id)).collect()
    }

    /// Before a branch: gives a phi the value that it takes from the current block.
    pub fn feed_phi(&mut self, b: &mut Builder, [ty, phi, value]: [Id; 3]) -> Result<()> {
        let variable = self.variable(b, phi, self.scope.ty(ty)?)?;
        let value = self.value(b, value)?;
        b.spirv_store(variable, value);
        Ok(())
    }

    /// Any instruction but a label, a merge or a branch.
    pub fn instruction(&mut self, b: &mut Builder, mut it: Instruction) -> Result<()> {
        use spirv::Op::*;
        let first = grammar::class(it.opcode).operands.first();
        let has_result = first.is_some_and(|it| it.kind == OperandKind::IdResultType);
        let result = if has_result {
            Some((self.scope.result_type(it.word()?)?, it.word()?))
        } else {
            None
        };
        let value = match (it.opcode, result, it.operands) {
            (Phi, Some((Some(ty), id)), _) => {
                let variable = self.variable(b, id, ty)?;
                b.spirv_load(variable)
            }
            (Undef, Some((Some(ty), _)), _) => b.op(dialect::UNDEF, &[], ty),
            (CopyObject, _, &[operand]) => self.value(b, operand)?,
            (Variable, Some((Some(ty), _)), [_, initializer @ ..]) => {
                self.local(b, ty, initializer.first().copied())?
            }
            (CopyMemory, _, &[target, source, ..]) => {
                let target = self.value(b, target)?;
                let source = self.value(b, source)?;
                let ty = b.ty(source).pointee();
                let ty = ty.ok_or("its source is not a pointer")?;
                let copied = b.op(dialect::LOAD, &[source], ty);
                b.spirv_store(target, copied);
                return Ok(());
            }
            (ExtInst, _, [set, ..]) if self.scope.ignored_sets.contains(set) => return Ok(()),
            _ => return self.regular(b, it, result),
        };
        self.values.extend(result.map(|(_, id)| (id, value)));
        Ok(())
    }

    fn local(&mut self, b: &mut Builder, ty: Type, initializer: Option<Id>) -> Result<Value> {
        let pointee = ty.pointee().ok_or("its type is not a pointer")?;
        let initial = initializer.map(|id| self.value(b, id)).transpose()?;
        let constant = initial.filter(|&value| b.constant(value).is_some());
        let variable = b.spirv_variable(pointee, constant);
        if let (Some(computed), None) = (initial, constant) {
            b.spirv_store(variable, computed);
        }
        Ok(variable)
    }

    fn regular(
        &mut self,
        b: &mut Builder,
        mut it: Instruction,
        result: Option<(Option<Type>, Id)>,
    ) -> Result<()> {
        let mut op = match it.opcode {
            spirv::Op::FunctionCall => {
                let callee = self.scope.reference(it.word()?, "function");
                NewOp::new(dialect::FUNCTIONCALL)
                    .attr("callee", callee)
                    .operands(&self.values(b, it.operands)?)
            }
            spirv::Op::ExtInst if it.operands.first() == self.scope.glsl.as_ref() => {
                let _ = it.word()?;
                let instruction = it.decode(GlslStd450Op::from_u32)?;
                NewOp::new(kind_of(Encoding::Gl(instruction))?)
                    .operands(&self.values(b, it.operands)?)
            }
            spirv::Op::InBoundsAccessChain => {
                NewOp::new(dialect::ACCESSCHAIN).operands(&self.values(b, it.operands)?)
            }
            opcode => self.operands(b, NewOp::new(kind_of(Encoding::Core(opcode))?), it)?,
        };
        if let Some((ty, id)) = result {
            op = self.scope.decorated(op.results(ty.as_slice()), id)?;
        }
        agree_on_signs(b, &mut op);
        let op = b.insert(op);
        self.values
            .extend(result.map(|(_, id)| id).into_iter().zip(b.results(op)));
        Ok(())
    }

    /// The serializer's walk of the grammar, backwards.
    fn operands(&mut self, b: &mut Builder, mut op: NewOp, mut it: Instruction) -> Result<NewOp> {
        let mut names = grammar::attr_names(op.kind);
        for expected in grammar::class(it.opcode).operands {
            let is_one = expected.quantifier == OperandQuantifier::One;
            let value = match expected.kind {
                OperandKind::IdResultType | OperandKind::IdResult => continue,
                OperandKind::IdRef => {
                    let ids = if is_one {
                        &[it.word()?][..]
                    } else {
                        it.operands
                    };
                    op = op.operands(&self.values(b, ids)?);
                    continue;
                }
                OperandKind::IdScope => {
                    case(&dialect::SCOPE, self.scope.constant_word(it.word()?)?)?
                }
                OperandKind::IdMemorySemantics => case(
                    &dialect::MEMORY_SEMANTICS,
                    self.scope.constant_word(it.word()?)?,
                )?,
                OperandKind::GroupOperation => case(&dialect::GROUP_OPERATION, it.word()?)?,
                OperandKind::MemoryAccess if it.operands.is_empty() => continue,
                OperandKind::MemoryAccess => {
                    let access = case(&dialect::MEMORY_ACCESS, it.word()?)?;
                    if let Ok(bytes) = it.word() {
                        op = op.attr("alignment", Attr::Scalar(bytes.into(), Type::I32));
                    }
                    access
                }
                _ if is_one => Attr::Scalar(it.word()?.into(), Type::I32),
                _ => dialect::literals(it.operands),
            };
            let name = names.next().expect("a row names each literal operand");
            op = op.attr(name, value);
        }
        Ok(op)
    }
}

fn constant(b: &mut Builder, value: Attr, ty: Type) -> Value {
    let constant = NewOp::new(dialect::CONSTANT).attr("value", value);
    b.value(constant.result(ty))
}

fn null(b: &mut Builder, ty: Type) -> Result<Value> {
    if let Some(value) = zero(ty) {
        return Ok(constant(b, value, ty));
    }
    let count = ty
        .component_count()
        .ok_or_else(|| format!("a null {ty} is not supported"))?;
    let parts = match ty.component(None) {
        Some(part) => smallvec::smallvec![null(b, part)?; count],
        None => (0..count as u64)
            .filter_map(|index| ty.component(Some(index)))
            .map(|part| null(b, part))
            .collect::<Result<Values>>()?,
    };
    Ok(b.op(dialect::COMPOSITECONSTRUCT, &parts, ty))
}

/// SPIR-V lets an instruction mix signed and unsigned integers where the dialect wants one type.
fn agree_on_signs(b: &mut Builder, op: &mut NewOp) {
    let def = op.kind.def();
    let wanted = match (op.results.first(), op.operands.first()) {
        (Some(&result), _) if def.results.contains("same(") => result,
        (_, Some(&first)) if def.results.contains("bool(") => b.ty(first),
        _ => return,
    };
    let shape = |ty: Type| {
        ty.element()
            .is_int_or_index()
            .then(|| (ty.spirv_lanes(), ty.element().bits(), ty.as_spirv()))
    };
    let fields = def.operands.split(',').enumerate();
    for (operand, (number, field)) in op.operands.iter_mut().zip(fields) {
        let ty = b.ty(*operand);
        if ty != wanted
            && shape(ty).is_some()
            && shape(ty) == shape(wanted)
            && (number == 0 || field.contains("same("))
        {
            *operand = b.op(dialect::BITCAST, &[*operand], wanted);
        }
    }
}
