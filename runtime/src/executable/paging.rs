//! Lets a kernel reach an array that is larger than one binding.
//!
//! A binding shows under 2 GiB, and on some drivers only 128 MiB. So a larger array is cut into
//! equal *pages*, each with a binding of its own, and the kernel's module is rewritten to pick the
//! page at each access. With two pages of `N` elements, written as WGSL,
//!
//! ```text
//! var<storage> x: array<f32>;
//! ... x[i] ...
//! ```
//!
//! becomes
//!
//! ```text
//! var<storage> x0: array<f32>;
//! var<storage> x1: array<f32>;
//! fn load_x(i: u32) -> f32 { if i < N { return x0[i % N]; } else { return x1[i % N]; } }
//! ... load_x(i) ...
//! ```
//!
//! The launch is still one dispatch, so stencils, reductions, atomics and indirect subscripts work
//! as they do on a small array, and give the same bits. Neighbouring threads nearly always take the
//! same branch.
//!
//! Only the launch knows how many pages there are. That is why the runtime does this, and a program
//! whose arrays all fit pays nothing, in compile time or in code.

mod accessor;
mod declarations;

use gangplank_abi::module::{HEADER_WORDS, instructions, opcode};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use self::accessor::{Accessor, Pages};
use self::declarations::{Declarations, Id, emit};

const BINDING: u32 = Decoration::Binding as u32;

/// Why a module can't be paged, as the end of a sentence about its kernel.
type Refusal = &'static str;

/// The module with `counts[n]` bindings in place of binding `n`. `page_bytes` is a power of two.
pub(super) fn rewrite(
    module: &[u32],
    counts: &[u32],
    page_bytes: u64,
) -> Result<Vec<u32>, Refusal> {
    let mut pager = Pager {
        declarations: Declarations::read(module)?,
        counts,
        pages: FxHashMap::default(),
        pointers: FxHashMap::default(),
        accessors: FxHashMap::default(),
        functions: Vec::new(),
    };
    for instruction in instructions(module) {
        if let (Some(Op::Decorate), &[variable, BINDING, binding]) =
            (opcode(instruction), &instruction[1..])
            && let Some(&count @ 2..) = counts.get(binding as usize)
        {
            let pages = Pages::new(variable, count, page_bytes, &mut pager.declarations)?;
            pager.pages.insert(variable, pages);
            pager.pointers.insert(variable, Pointer::to(variable));
        }
    }
    let mut globals = module[..HEADER_WORDS].to_vec();
    let mut code = Vec::new();
    for instruction in instructions(module) {
        if code.is_empty() && opcode(instruction) != Some(Op::Function) {
            pager.global(instruction, &mut globals)?;
        } else {
            pager.code(instruction, &mut code)?;
        }
    }
    pager.declarations.finish(&mut globals);
    Ok([globals, code, pager.functions].concat())
}

/// A place in the array of a variable that is paged.
#[derive(Clone)]
struct Pointer {
    variable: Id,
    /// The indices that lead there: the block's member, the element, and any part of that.
    path: Vec<Id>,
}

impl Pointer {
    fn to(variable: Id) -> Self {
        let path = Vec::new();
        Self { variable, path }
    }
}

struct Pager<'a> {
    declarations: Declarations<'a>,
    counts: &'a [u32],
    /// By the variable that they replace.
    pages: FxHashMap<Id, Pages>,
    pointers: FxHashMap<Id, Pointer>,
    /// The function that does each kind of access.
    accessors: FxHashMap<Accessor, Id>,
    /// The words of those functions.
    functions: Vec<u32>,
}

impl Pager<'_> {
    /// Copies an instruction from before the first function. What it says of a paged variable, it
    /// now says of each page.
    fn global(&self, instruction: &[u32], out: &mut Vec<u32>) -> Result<(), Refusal> {
        match (opcode(instruction), &instruction[1..]) {
            (Some(Op::EntryPoint), operands) => {
                // The model, the function, a name that ends in a zero byte, and the variables.
                let name = operands.iter().skip(2).position(|word| word >> 24 == 0);
                let (head, listed) = operands.split_at(name.map_or(0, |last| last + 3));
                let mut operands = head.to_vec();
                operands.extend(listed.iter().flat_map(|&id| self.variables_for(id)));
                if operands.len() >= u16::MAX.into() {
                    return Err("would have more variables than SPIR-V allows");
                }
                emit(out, Op::EntryPoint, &operands);
            }
            (Some(Op::Decorate), &[variable, BINDING, binding]) => {
                let earlier = self.counts.iter().take(binding as usize);
                let first = binding + earlier.map(|count| count - 1).sum::<u32>();
                for (page, binding) in self.variables_for(variable).into_iter().zip(first..) {
                    emit(out, Op::Decorate, &[page, BINDING, binding]);
                }
            }
            (Some(Op::Decorate), &[target, ref rest @ ..]) => {
                for page in self.variables_for(target) {
                    emit(out, Op::Decorate, &[&[page], rest].concat());
                }
            }
            (Some(Op::Variable), &[ty, variable, ref rest @ ..]) => {
                for page in self.variables_for(variable) {
                    emit(out, Op::Variable, &[&[ty, page], rest].concat());
                }
            }
            _ => out.extend(instruction),
        }
        Ok(())
    }

    /// The pages of a variable, or else the id itself.
    fn variables_for(&self, id: Id) -> Vec<Id> {
        match self.pages.get(&id) {
            Some(pages) => pages.variables.clone(),
            None => vec![id],
        }
    }

    /// Copies an instruction of a function, or replaces it if it accesses a paged variable.
    fn code(&mut self, instruction: &[u32], out: &mut Vec<u32>) -> Result<(), Refusal> {
        let operands = &instruction[1..];
        match (opcode(instruction), operands) {
            // The chain stays, but will have no use.
            (
                Some(Op::AccessChain | Op::InBoundsAccessChain),
                &[_, result, base, ref indices @ ..],
            ) => {
                if let Some(mut pointer) = self.pointers.get(&base).cloned() {
                    pointer.path.extend(indices);
                    self.pointers.insert(result, pointer);
                }
            }
            (Some(op), _) if let Some(at) = accessed_operand(op) => {
                let pointer = operands.get(at);
                if pointer.is_some_and(|it| self.is_paged(it)) {
                    return self.access(op, operands, at, out);
                }
            }
            (Some(op), _) if other_pointers(op, operands).any(|it| self.is_paged(it)) => {
                return Err("does more with it than load, store or update one element at a time");
            }
            _ => {}
        }
        out.extend(instruction);
        Ok(())
    }

    fn is_paged(&self, pointer: &Id) -> bool {
        self.pointers.contains_key(pointer)
    }

    /// Writes a call in place of an access whose pointer is operand `at`. A call keeps the block in
    /// one piece, where a branch would disturb the merges and phis around it.
    fn access(
        &mut self,
        op: Op,
        operands: &[u32],
        at: usize,
        out: &mut Vec<u32>,
    ) -> Result<(), Refusal> {
        let (accessor, arguments) = Accessor::of(
            op,
            operands,
            at,
            &self.pointers[&operands[at]],
            &self.declarations,
        )?;
        let function = *self
            .accessors
            .entry(accessor)
            .or_insert_with_key(|accessor| {
                let pages = &self.pages[&accessor.variable];
                accessor.define(pages, &mut self.declarations, &mut self.functions)
            });
        let [ty, result] = match operands[..at] {
            [ty, result] => [ty, result],
            _ => [self.declarations.void(), self.declarations.new_id()],
        };
        let call = [&[ty, result, function], &arguments[..]].concat();
        emit(out, Op::FunctionCall, &call);
        Ok(())
    }
}

/// Which operand of a load, a store or an atomic is its pointer. Any before it are its type and its
/// result.
fn accessed_operand(op: Op) -> Option<usize> {
    match op {
        Op::Store | Op::AtomicStore => Some(0),
        Op::Load | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some(2),
        _ if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => Some(2),
        _ => None,
    }
}

/// The operands of any other instruction that SPIR-V allows to be pointers into a buffer.
fn other_pointers(op: Op, operands: &[u32]) -> impl Iterator<Item = &u32> {
    let places = match op {
        Op::CopyMemory => 0..2,
        Op::CooperativeMatrixStoreKHR | Op::ReturnValue => 0..1,
        Op::CooperativeMatrixLoadKHR | Op::ArrayLength | Op::PtrAccessChain => 2..3,
        Op::CopyObject | Op::FunctionCall | Op::Select | Op::Phi => 2..operands.len(),
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => 2..4,
        Op::ExtInst => 4..operands.len(),
        _ => 0..0,
    };
    operands.get(places).into_iter().flatten()
}
