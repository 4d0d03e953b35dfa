//! Names for values and blocks, chosen as `mlir-opt` chooses them.

use std::fmt::Write;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::dialects::{arith, gpu, index, memref};
use crate::enums::Axis;
use crate::ir::SideTable;
use crate::{Attr, Block, Ir, Op, Region, Traits, Type, Value, ValueDef};

#[derive(Clone)]
enum Name {
    Number(u32),
    Argument(u32),
    Text(Rc<str>),
}

/// Sibling regions start from the same counts.
#[derive(Clone, Copy, Default)]
struct Counters {
    values: u32,
    arguments: u32,
    conflicts: u32,
}

#[derive(Default)]
pub(super) struct Names {
    /// Of arguments and first results.
    values: SideTable<Value, Option<Name>>,
    blocks: SideTable<Block, Option<u32>>,
    in_scope: IndexSet<Rc<str>, FxBuildHasher>,
    next: Counters,
    generic: bool,
}

impl Names {
    /// Names all that the text of `op` can mention.
    pub(super) fn assign(ir: &Ir, op: Op, generic: bool) -> Self {
        let mut names = Self {
            generic,
            ..Self::default()
        };
        let mut scope = op;
        while let Some(parent) = ir.parent_op(scope)
            && (!ir.has(scope, Traits::ISOLATED) || !ir.operands(scope).is_empty())
        {
            scope = parent;
        }
        names.results(ir, scope);
        for region in ir.regions(scope) {
            names.region(ir, region);
        }
        names
    }

    fn region(&mut self, ir: &Ir, region: Region) {
        let outer = (self.next, self.in_scope.len());
        for (number, &block) in (0..).zip(ir.blocks(region)) {
            self.blocks[block] = Some(number);
            for &argument in ir.arguments(block) {
                let name = if number == 0 {
                    Name::Argument(bump(&mut self.next.arguments))
                } else {
                    self.number()
                };
                self.values[argument] = Some(name);
            }
            for op in ir.ops(block) {
                self.results(ir, op);
            }
        }
        for op in ir.blocks(region).iter().flat_map(|&block| ir.ops(block)) {
            for inner in ir.regions(op) {
                self.region(ir, inner);
            }
        }
        self.next = outer.0;
        self.in_scope.truncate(outer.1);
    }

    fn number(&mut self) -> Name {
        Name::Number(bump(&mut self.next.values))
    }

    fn results(&mut self, ir: &Ir, op: Op) {
        let Some(first) = ir.results(op).next() else {
            return;
        };
        let name = match if self.generic { None } else { hint(ir, op) } {
            Some(hint) => {
                let mut text: Rc<str> = hint.as_str().into();
                while !self.in_scope.insert(text.clone()) {
                    text = format!("{hint}_{}", bump(&mut self.next.conflicts)).into();
                }
                Name::Text(text)
            }
            None => self.number(),
        };
        self.values[first] = Some(name);
    }

    /// The name that `first` shares with the other results of its op.
    pub(super) fn write_group(&self, out: &mut String, first: Value) {
        let mut digits = itoa::Buffer::new();
        out.extend(match &self.values[first] {
            Some(Name::Number(number)) => ["%", digits.format(*number)],
            Some(Name::Argument(number)) => ["%arg", digits.format(*number)],
            Some(Name::Text(text)) => ["%", text],
            None => ["", "<<UNKNOWN SSA VALUE>>"],
        });
    }

    pub(super) fn write_value(&self, out: &mut String, ir: &Ir, value: Value) {
        match ir.def(value) {
            ValueDef::Result(op, index) if ir.results(op).len() > 1 => {
                self.write_group(out, ir.result(op));
                write!(out, "#{index}").expect("a string takes any text");
            }
            _ => self.write_group(out, value),
        }
    }

    pub(super) fn block_number(&self, block: Block) -> usize {
        self.blocks[block].map_or(usize::MAX, |number| number as usize)
    }
}

fn bump(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

fn hint(ir: &Ir, op: Op) -> Option<String> {
    let kind = ir.kind(op);
    let mnemonic = kind.name().split_once('.')?.1;
    let constant = ir.attr(op, "value").and_then(Attr::as_int);
    Some(match (kind, constant, ir.ty(ir.result(op))) {
        (arith::CONSTANT | index::BOOL_CONSTANT, Some(value), ty) if ty == Type::I1 => {
            (value != 0).to_string()
        }
        (arith::CONSTANT, Some(value), ty) if ty == Type::INDEX => format!("c{value}"),
        (arith::CONSTANT, Some(value), ty) => format!("c{value}_{ty}"),
        (arith::CONSTANT, None, _) => "cst".into(),
        (index::CONSTANT, Some(value), _) => format!("idx{value}"),
        (
            memref::ALLOC
            | memref::ALLOCA
            | memref::CAST
            | memref::DIM
            | memref::RANK
            | memref::SUBVIEW,
            ..,
        )
        | (memref::VIEW | memref::RESHAPE | memref::TRANSPOSE | memref::REINTERPRET_CAST, ..)
        | (memref::COLLAPSE_SHAPE | memref::EXPAND_SHAPE, ..) => mnemonic.into(),
        (gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM, ..) => {
            format!("{mnemonic}_{}", ir.get::<Axis>(op, "dimension")?.name())
        }
        _ => return None,
    })
}
