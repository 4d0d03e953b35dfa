//! Checks host code that comes from a file, so that the executor may index with what it names.
//!
//! Nothing is known of what registers will hold. The executor checks that as it uses them.

use super::{
    DataClause, Element, Export, Function, HEADER, HostCode, Instruction, Int, Label,
    LaunchArgument, Layout, Number, Piece, Reg, Registers, Reshape, ScalarAccess, Shape, Step,
    ValueType, memref_width,
};

/// These keep sizes in bytes far from overflow.
const MAX_LANES: u32 = 1 << 17;
const MAX_ELEMENT_BYTES: u64 = 8 * MAX_LANES as u64;

impl HostCode {
    /// The error says what is wrong.
    pub fn verify(&self) -> Result<(), String> {
        if !self.types.iter().all(is_sound_type) {
            return Err("a function has an impossible type".into());
        }
        if let Some(export) = self.exports.iter().find(|it| !self.is_sound_export(it)) {
            return Err(format!("{:?} does not match its function", export.name));
        }
        for (number, function) in self.functions.iter().enumerate() {
            let ends = matches!(function.code.last(), Some(Instruction::Return(_)));
            if !ends || function.origins.len() != function.code.len() {
                return Err(format!("function {number} is cut short"));
            }
            let verifier = Verifier {
                code: self,
                function,
            };
            let mut instructions = function.code.iter();
            if let Some(at) = instructions.position(|it| !verifier.instruction(it)) {
                return Err(format!(
                    "instruction {at} of function {number} names something that isn't there"
                ));
            }
        }
        Ok(())
    }

    fn is_sound_export(&self, export: &Export) -> bool {
        let parameters = export.parameters.iter().map(|parameter| &parameter.ty);
        let mut types = parameters.chain(&export.results);
        types.all(|&ty| (ty as usize) < self.types.len())
            && (export.function as usize) < self.functions.len()
    }
}

fn is_sound_type(ty: &ValueType) -> bool {
    let has_strides_of_rank = ty
        .memref
        .as_ref()
        .is_none_or(|memref| match &memref.layout {
            Layout::Strided { strides, .. } => memref.rank() == Some(strides.len()),
            _ => true,
        });
    (1..=MAX_LANES).contains(&ty.lanes()) && has_strides_of_rank
}

fn is_sound_size(element_bytes: u64) -> bool {
    (1..=MAX_ELEMENT_BYTES).contains(&element_bytes)
}

fn is_sound_element(element: Element) -> bool {
    (1..=MAX_LANES).contains(&element.lanes) && (1..=64).contains(&element.lane_bits)
}

/// Each method says whether its argument is sound in this function.
struct Verifier<'a> {
    code: &'a HostCode,
    function: &'a Function,
}

impl Verifier<'_> {
    fn instruction(&self, instruction: &Instruction) -> bool {
        match *instruction {
            Instruction::Eval {
                result, operands, ..
            } => self.reg(result) && self.regs(&operands),
            Instruction::Move { to, from } => self.regs(&[to, from]),
            Instruction::Load(value, access) | Instruction::Store(value, access) => {
                let rank = usize::from(access.rank);
                rank <= ScalarAccess::MAX_RANK
                    && matches!(access.bytes, 1 | 2 | 4 | 8)
                    && self.reg(value)
                    && self.regs(&access.indices)
                    && self.run(access.memref.run(memref_width(rank)))
            }
            Instruction::Jump(label) => self.label(label),
            Instruction::JumpIfZero(condition, label) => self.reg(condition) && self.label(label),
            Instruction::Repeat {
                remaining,
                variable,
                step,
                body,
                ..
            } => self.regs(&[remaining, variable, step]) && self.label(body),
            Instruction::Call(ref call) => {
                self.reg(call.callee) && self.regs(&call.arguments) && self.regs(&call.results)
            }
            Instruction::Return(ref values) => self.regs(values),
            Instruction::Step(ref step) => self.step(step),
            Instruction::Trap(_) => false,
        }
    }

    fn step(&self, step: &Step) -> bool {
        match step {
            Step::Fail(text) | Step::Print(text) => self.text(text),
            Step::CountTrips { bounds, count, .. } => {
                self.ints(&[bounds.lower, bounds.upper, bounds.step]) && self.reg(*count)
            }
            Step::MoveIndexed {
                whole, part, at, ..
            } => self.run(*whole) && self.run(*part) && self.reg(*at),
            Step::Complex {
                operands, result, ..
            } => self.regs(operands.as_flattened()) && self.regs(result),
            Step::Allocate { shape, memref, .. } => self.shape(shape) && self.memref(*memref),
            Step::Free(memref) | Step::CheckType { memref, .. } => self.memref(*memref),
            Step::CountAllocas(reg)
            | Step::FreeAllocas(reg)
            | Step::PrintFlops(reg)
            | Step::Clock(reg)
            | Step::HasLoopCap(reg) => self.reg(*reg),
            Step::Global {
                number,
                shape,
                memref,
            } => {
                (*number as usize) < self.code.globals.len()
                    && self.shape(shape)
                    && self.memref(*memref)
            }
            Step::Access {
                memref,
                element,
                indices,
                value,
                ..
            } => self.memref(*memref) && self.value(*value, *element) && self.ints(indices),
            Step::Copy {
                from,
                to,
                element_bytes,
            } => self.memref(*from) && self.memref(*to) && is_sound_size(*element_bytes),
            Step::Fill {
                memref,
                element,
                value,
            } => self.memref(*memref) && self.value(*value, *element),
            Step::Address(memref, address) => self.memref(*memref) && self.reg(address.reg),
            Step::Overlap(sides, result) => {
                let is_sound = |&(memref, bytes): &_| self.memref(memref) && is_sound_size(bytes);
                sides.iter().all(is_sound) && self.reg(*result)
            }
            Step::CheckView(memref, bytes) => {
                self.memref(*memref) && bytes.is_none_or(is_sound_size)
            }
            Step::Reshape {
                source,
                how,
                result,
            } => self.memref(*source) && self.reshape(how) && self.memref(*result),
            Step::Launch {
                offload,
                arguments,
                results,
            } => {
                (*offload as usize) < self.code.offloads.len()
                    && arguments.iter().all(|&it| self.launch_argument(it))
                    && self.ints(results)
            }
            Step::Data(_, clauses) => clauses.iter().all(|clause| self.clause(clause)),
            Step::DeviceView(clause, view) => self.clause(clause) && self.memref(*view),
            Step::Printf(_, numbers) => numbers.iter().all(|&number| self.number(number)),
            Step::PrintMemRef {
                memref,
                element,
                value,
                text,
                ..
            } => {
                self.memref(*memref)
                    && self.value(*value, *element)
                    && text.as_ref().is_none_or(|text| self.text(text))
            }
        }
    }

    fn label(&self, label: Label) -> bool {
        (label.0 as usize) < self.function.code.len()
    }

    fn reg(&self, reg: Reg) -> bool {
        reg.number() < self.function.frame.len()
    }

    fn regs(&self, regs: &[Reg]) -> bool {
        regs.iter().all(|&reg| self.reg(reg))
    }

    fn ints(&self, ints: &[Int]) -> bool {
        ints.iter().all(|int| self.reg(int.reg))
    }

    fn run(&self, run: Registers) -> bool {
        u64::from(run.first.0) + u64::from(run.count) <= self.function.frame.len() as u64
    }

    fn memref(&self, descriptor: Registers) -> bool {
        descriptor.count as usize >= HEADER && self.run(descriptor)
    }

    fn value(&self, first: Reg, element: Element) -> bool {
        is_sound_element(element) && self.run(first.run(element.lanes as usize))
    }

    fn shape(&self, shape: &Shape) -> bool {
        let is_sound_layout = |(offset, strides): &(Int, Vec<Int>)| {
            self.reg(offset.reg) && self.ints(strides) && strides.len() == shape.sizes.len()
        };
        self.ints(&shape.sizes)
            && shape.layout.as_ref().is_none_or(is_sound_layout)
            && is_sound_size(shape.element_bytes)
    }

    fn reshape(&self, how: &Reshape) -> bool {
        match how {
            Reshape::Collapse { groups } => groups.iter().all(|group| !group.is_empty()),
            Reshape::Expand { groups, sizes } => {
                let mut dimensions = groups.iter().flatten();
                dimensions.all(|&it| (it as usize) < sizes.len()) && self.ints(sizes)
            }
            Reshape::To { sizes, element } => self.memref(*sizes) && is_sound_element(*element),
        }
    }

    fn launch_argument(&self, argument: LaunchArgument) -> bool {
        match argument {
            LaunchArgument::Scalar(reg) => self.reg(reg),
            LaunchArgument::MemRef(memref, bytes) => self.memref(memref) && is_sound_size(bytes),
        }
    }

    fn clause(&self, clause: &DataClause) -> bool {
        self.memref(clause.variable)
            && is_sound_size(clause.element_bytes)
            && self.ints(clause.bounds.as_flattened())
    }

    fn text(&self, pieces: &[Piece]) -> bool {
        pieces.iter().all(|piece| match *piece {
            Piece::Text(_) => true,
            Piece::Number(number) => self.number(number),
            Piece::Unsigned(reg) | Piece::Byte(reg) => self.reg(reg),
        })
    }

    fn number(&self, number: Number) -> bool {
        let (Number::Int(Int { reg, .. }) | Number::Float(reg, _)) = number;
        self.reg(reg)
    }
}
