//! The functions that stand for accesses to a paged array. Each finds its page by a binary search.

use std::ops::Range;

use spirv::{FunctionControl, Op, SelectionControl};

use super::declarations::{Declarations, Id, emit};
use super::{Pointer, Refusal};

/// The variables through which one array is reached.
pub struct Pages {
    pub variables: Vec<Id>,
    /// The elements in each, a power of two.
    length: u32,
}

impl Pages {
    /// `variable` becomes the first of them.
    pub fn new(
        variable: Id,
        count: u32,
        page_bytes: u64,
        declarations: &mut Declarations,
    ) -> Result<Self, Refusal> {
        let element_bytes = declarations
            .element_bytes(variable)
            .map(u64::from)
            .filter(|&bytes| page_bytes.is_multiple_of(bytes))
            .ok_or("doesn't take it as a plain array, of elements whose size is a power of two")?;
        let length = page_bytes / element_bytes;
        if length * u64::from(count) > 1 << 32 {
            return Err("can tell only 2^32 of its words apart");
        }
        let others = (1..count).map(|_| declarations.new_id());
        Ok(Self {
            variables: std::iter::once(variable).chain(others).collect(),
            length: length as u32,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    /// A word that stays as it is: a literal, or a constant such as an atomic's scope.
    Fixed(u32),
    /// A value of this type, which the call passes.
    Parameter(Id),
}

/// A kind of access. Those that differ only in their values share one function.
#[derive(PartialEq, Eq, Hash)]
pub struct Accessor {
    pub variable: Id,
    op: Op,
    result_type: Option<Id>,
    pointer_type: Id,
    /// The constant that picks the array from its block.
    member: Id,
    index_type: Id,
    /// The indices that pick a part of the element.
    inner_path: Vec<Operand>,
    /// The operands that follow the pointer.
    operands: Vec<Operand>,
}

impl Accessor {
    /// The accessor for an instruction whose operand `at` is `pointer`, and the arguments to call
    /// it with.
    pub fn of(
        op: Op,
        operands: &[u32],
        at: usize,
        pointer: &Pointer,
        declarations: &Declarations,
    ) -> Result<(Self, Vec<Id>), Refusal> {
        let type_of = |value| declarations.type_of(value).ok_or("is malformed");
        let &[member, index, ref inner_path @ ..] = &pointer.path[..] else {
            return Err("accesses all of it at once");
        };
        let index_type = type_of(index)?;
        if !declarations.is_32_bit_integer(index_type) {
            return Err("has subscripts that are not of 32 bits");
        }
        let mut arguments = vec![index];
        let mut pass = |values: &[Id]| {
            let mut operands = Vec::new();
            for &value in values {
                if declarations.is_constant(value) {
                    operands.push(Operand::Fixed(value));
                } else {
                    operands.push(Operand::Parameter(type_of(value)?));
                    arguments.push(value);
                }
            }
            Ok::<_, Refusal>(operands)
        };
        let following = &operands[at + 1..];
        let (values, literals) = following.split_at(match op {
            Op::Load => 0,
            Op::Store => following.len().min(1),
            _ => following.len(),
        });
        let mut accessor = Self {
            variable: pointer.variable,
            op,
            result_type: operands[..at].first().copied(),
            pointer_type: type_of(operands[at])?,
            member,
            index_type,
            inner_path: pass(inner_path)?,
            operands: pass(values)?,
        };
        let literals = literals.iter().map(|&word| Operand::Fixed(word));
        accessor.operands.extend(literals);
        Ok((accessor, arguments))
    }

    /// Appends the function to `out`, and gives its id.
    pub fn define(&self, pages: &Pages, declarations: &mut Declarations, out: &mut Vec<u32>) -> Id {
        declarations.allow_passing(self.pointer_type);
        let result_type = self.result_type.unwrap_or_else(|| declarations.void());
        let mut signature = vec![result_type, self.index_type];
        for operand in self.inner_path.iter().chain(&self.operands) {
            if let Operand::Parameter(ty) = *operand {
                signature.push(ty);
            }
        }
        let function_type = declarations.ty(Op::TypeFunction, &signature);
        let u32_type = declarations.u32_type();
        let mask = declarations.u32(pages.length - 1);

        let mut b = Builder {
            declarations,
            out,
            block: 0,
        };
        let inline = FunctionControl::INLINE.bits();
        let function = b.value(Op::Function, result_type, &[inline, function_type]);
        let mut index = b.value(Op::FunctionParameter, self.index_type, &[]);
        let inner_path = b.receive(&self.inner_path);
        let operands = b.receive(&self.operands);
        let entry = b.declarations.new_id();
        b.start_block(entry);
        if self.index_type != u32_type {
            index = b.value(Op::Bitcast, u32_type, &[index]);
        }
        let in_page = b.value(Op::BitwiseAnd, u32_type, &[index, mask]);
        let search = Search {
            accessor: self,
            pages,
            index,
            path: [&[self.member, in_page], &inner_path[..]].concat(),
            operands,
        };
        match search.among(0..pages.variables.len(), &mut b) {
            Some(result) => emit(b.out, Op::ReturnValue, &[result]),
            None => emit(b.out, Op::Return, &[]),
        }
        emit(b.out, Op::FunctionEnd, &[]);
        function
    }
}

/// The body of an accessor.
struct Search<'a> {
    accessor: &'a Accessor,
    pages: &'a Pages,
    index: Id,
    /// What leads from a page's variable to the place that is accessed.
    path: Vec<Id>,
    operands: Vec<u32>,
}

impl Search<'_> {
    /// Accesses the one of these pages that holds the element, and gives any result.
    fn among(&self, pages: Range<usize>, b: &mut Builder) -> Option<Id> {
        if pages.len() == 1 {
            return self.access(self.pages.variables[pages.start], b);
        }
        let middle = pages.start + pages.len() / 2;
        let boundary = b.declarations.u32(middle as u32 * self.pages.length);
        let boolean = b.declarations.ty(Op::TypeBool, &[]);
        let is_below = b.value(Op::ULessThan, boolean, &[self.index, boundary]);
        let [below, above, merge] = [(); 3].map(|()| b.declarations.new_id());
        let control = SelectionControl::NONE.bits();
        emit(b.out, Op::SelectionMerge, &[merge, control]);
        emit(b.out, Op::BranchConditional, &[is_below, below, above]);
        let mut incoming = Vec::new();
        for (block, half) in [(below, pages.start..middle), (above, middle..pages.end)] {
            b.start_block(block);
            if let Some(result) = self.among(half, b) {
                incoming.extend([result, b.block]);
            }
            emit(b.out, Op::Branch, &[merge]);
        }
        b.start_block(merge);
        Some(b.value(Op::Phi, self.accessor.result_type?, &incoming))
    }

    fn access(&self, page: Id, b: &mut Builder) -> Option<Id> {
        let chain = [&[page], &self.path[..]].concat();
        let pointer = b.value(Op::AccessChain, self.accessor.pointer_type, &chain);
        let operands = [&[pointer], &self.operands[..]].concat();
        let Some(ty) = self.accessor.result_type else {
            emit(b.out, self.accessor.op, &operands);
            return None;
        };
        Some(b.value(self.accessor.op, ty, &operands))
    }
}

struct Builder<'a, 'module> {
    declarations: &'a mut Declarations<'module>,
    out: &'a mut Vec<u32>,
    /// The block that is being written.
    block: Id,
}

impl Builder<'_, '_> {
    fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let result = self.declarations.new_id();
        emit(self.out, op, &[&[ty, result], operands].concat());
        result
    }

    fn start_block(&mut self, label: Id) {
        emit(self.out, Op::Label, &[label]);
        self.block = label;
    }

    /// Declares the parameters among `operands`, and gives the word for each operand.
    fn receive(&mut self, operands: &[Operand]) -> Vec<u32> {
        let word = |operand: &Operand| match *operand {
            Operand::Fixed(word) => word,
            Operand::Parameter(ty) => self.value(Op::FunctionParameter, ty, &[]),
        };
        operands.iter().map(word).collect()
    }
}
