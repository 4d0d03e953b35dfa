//! What a kernel tells the host through its auxiliary binding: failed assertions, subscripts out of
//! bounds, and what it prints.

use gangplank_abi::Print;
use gangplank_frontend::dialects::spirv::{self, interface};
use gangplank_frontend::{Attr, Builder, Op, Result, Type, Values};

use super::Converter;
use super::memory::relaxed_atomic;
use crate::to_spirv::interface::Auxiliary;
use crate::to_spirv::resources::subscript_faults;

impl Converter<'_> {
    /// Faults are numbered downwards and the greatest number stays, so the earliest that any thread
    /// met is reported.
    pub fn assert(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let number = self.resources.faults - self.faults.len();
        let message = b.attr(op, "msg").expect("an assertion has a message");
        self.faults.push(message.clone());
        let holds = b.operand(op, 0);
        let failed = b.create_block();
        let merge = b.spirv_selection(holds, [None, Some(failed)]);
        let mut report = b.at_end(failed);
        let status = self.interface.auxiliary(&mut report, Auxiliary::Status);
        let word = report.spirv_word(number as u32);
        relaxed_atomic(&mut report, spirv::ATOMICUMAX, status, word);
        let end = report.spirv_branch(merge);
        b.set_attr(end, interface::FAULT, Attr::int(number as i64, Type::I32));
        b.erase(op);
        Ok(())
    }

    /// As [`Self::assert`], with the number chosen at run time. The subscript goes in the first of
    /// that fault's words.
    pub fn report_subscript(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let &[number, index] = b.operands(op) else {
            unreachable!("the op was verified")
        };
        let past_first_status = self.resources.faults - self.faults.len() + 1;
        for (at, fault) in subscript_faults(b, op).iter().enumerate() {
            let word = Attr::int((self.interface.spilled_count + 4 * at) as i64, Type::I32);
            let subject = fault.field("subject").cloned().unwrap_or(Attr::Unit);
            let fields = [("subject", subject), ("word", word)];
            self.faults.push(Attr::Dictionary(fields.into()));
        }
        let zero = b.spirv_word(0);
        let holds = b.op(spirv::IEQUAL, &[number, zero], Type::I1);
        let failed = b.create_block();
        let merge = b.spirv_selection(holds, [None, Some(failed)]);
        let report = &mut b.at_end(failed);
        let status = report.spirv_word(past_first_status as u32);
        let status = report.op(spirv::ISUB, &[status, number], Type::I32);
        let place = self.interface.auxiliary(report, Auxiliary::Status);
        relaxed_atomic(report, spirv::ATOMICUMAX, place, status);
        let earlier = report.spirv_binary_word(spirv::ISUB, number, 1);
        let word = report.spirv_binary_word(spirv::IMUL, earlier, 4);
        let words = self.interface.auxiliary(report, Auxiliary::Subscripts);
        let place = report.spirv_access(words, &[word], Type::I32);
        relaxed_atomic(report, spirv::ATOMICUMAX, place, index);
        report.spirv_branch(merge);
        b.erase(op);
        Ok(())
    }

    /// Reserves room by adding to the count, and fills it.
    pub fn print(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let mut record = Values::from(b.operands(op));
        record.insert(0, b.spirv_word(self.prints.len() as u32));
        let field = |name| (name, b.attr(op, name).expect("the row requires it").clone());
        self.prints
            .push(Attr::Dictionary(["format", "types"].map(field).into()));

        let words = self.interface.auxiliary(b, Auxiliary::Printed);
        let len = record.len() as u32;
        let last_start = Print::CAPACITY_WORDS.saturating_sub(len);
        let [first, len, last_start] = [0, len, last_start].map(|word| b.spirv_word(word));
        let count = b.spirv_access(words, &[first], Type::I32);
        let start = relaxed_atomic(b, spirv::ATOMICIADD, count, len);
        let fits = b.op(spirv::ULESSTHANEQUAL, &[start, last_start], Type::I1);
        let append = b.create_block();
        let overflow = b.create_block();
        let merge = b.spirv_selection(fits, [Some(append), Some(overflow)]);

        let mut fill = b.at_end(append);
        for (word, offset) in record.into_iter().zip(1..) {
            let index = fill.spirv_binary_word(spirv::IADD, start, offset);
            let pointer = fill.spirv_access(words, &[index], Type::I32);
            fill.spirv_store(pointer, word);
        }
        fill.spirv_branch(merge);
        // The count stays just over the capacity, so that it never wraps around.
        let mut clamp = b.at_end(overflow);
        let too_many = clamp.spirv_word(Print::CAPACITY_WORDS + 1);
        relaxed_atomic(&mut clamp, spirv::ATOMICUMIN, count, too_many);
        clamp.spirv_branch(merge);
        b.erase(op);
        Ok(())
    }
}
