//! Constant tables that travel with the dispatch, after its spilled parameters.
//!
//! A card's driver keeps a constant array in memory of its own. lavapipe instead has every thread
//! store each element, and takes time to compile that which grows with the square of the length.

use gangplank_frontend::dialects::{memref, spirv};
use gangplank_frontend::{Builder, Op, Result, Type, Value};

use super::Converter;
use crate::to_spirv::rewrite::unsupported;

impl Converter<'_> {
    /// Replaces each load from the table that `op` gives, whose words start at number `first`.
    pub fn spilled_table(&mut self, b: &mut Builder, op: Op, first: usize) -> Result<()> {
        let table = b.result(op);
        let element = self.convert_type(b, op, b.ty(table).element())?;
        for load in b.users(table).collect::<Vec<_>>() {
            let (memref::LOAD, &[_, index]) = (b.kind(load), b.operands(load)) else {
                return Err(unsupported(b, load));
            };
            self.table_loads.insert(load, (first, element));
            b.set_operands(load, &[index]);
        }
        b.erase(op);
        Ok(())
    }

    /// What a load that [`Self::spilled_table`] has left with only its index gives.
    pub fn table_entry(&self, b: &mut Builder, load: Op, first: usize, ty: Type) -> Value {
        let words = ty.spirv_bytes() as u32 / 4;
        let index = b.operand(load, 0);
        let start = b.spirv_binary_word(spirv::IMUL, index, words);
        let word = |b: &mut Builder, number: usize| {
            let position = (self.interface.first_table_word + first + number) as u32;
            let position = b.spirv_binary_word(spirv::IADD, start, position);
            self.interface.parameters.load_spilled(b, position)
        };
        let mut bits = word(b, 0);
        if words == 2 {
            let halves = [bits, word(b, 1)];
            bits = self.join(b, halves);
        }
        if b.ty(bits) == ty {
            bits
        } else {
            b.op(spirv::BITCAST, &[bits], ty)
        }
    }

    /// naga casts between vectors and scalars of other widths wrongly, but has `i64` wherever it
    /// has any 64-bit type.
    fn join(&self, b: &mut Builder, halves: [Value; 2]) -> Value {
        if !self.target.through_naga() {
            let pair = Type::vector(2, Type::I32);
            return b.op(spirv::COMPOSITECONSTRUCT, &halves, pair);
        }
        let [low, high] = halves.map(|half| b.op(spirv::UCONVERT, &[half], Type::I64));
        let high = b.spirv_binary_word(spirv::SHIFTLEFTLOGICAL, high, 32);
        b.op(spirv::BITWISEOR, &[low, high], Type::I64)
    }
}
