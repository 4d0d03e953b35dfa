//! What a kernel tells the host through its auxiliary binding: failed assertions, subscripts out of
//! bounds, and what it prints.

use ::spirv::Scope;
use gangplank_abi::Print;
use gangplank_frontend::dialects::spirv::{self, interface};
use gangplank_frontend::{Attr, Builder, Op, Result, Type, Values};

use super::convert::Converter;
use super::interface::Auxiliary;
use super::memory::relaxed_atomic;

impl Converter<'_> {
    /// Faults are numbered downwards and the greatest number stays, so the earliest that any thread
    /// met is reported.
    pub fn assert(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let number = self.survey.faults - self.faults.len();
        self.faults.push(
            b.attr(op, "msg")
                .expect("an assertion has a message")
                .clone(),
        );
        let holds = b.operand(op, 0);
        let failed = b.create_block();
        let merge = b.spirv_selection(holds, [None, Some(failed)]);
        let mut report = b.at_end(failed);
        let status = self.interface.auxiliary(&mut report, Auxiliary::Status);
        let word = report.spirv_word(number as u32);
        relaxed_atomic(&mut report, spirv::ATOMICUMAX, Scope::Device, status, word);
        let end = report.spirv_branch(merge);
        b.set_attr(end, interface::FAULT, Attr::int(number as i64, Type::I32));
        b.erase(op);
        Ok(())
    }

    /// As [`Self::assert`], with the number chosen at run time. The subscript goes in the first of
    /// that fault's words.
    pub fn report_subscript(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let number = b.operand(op, 0);
        let index = b.operand(op, 1);
        let past_first_status = self.survey.faults - self.faults.len() + 1;
        for (at, fault) in b
            .attr(op, "faults")
            .and_then(Attr::as_array)
            .unwrap_or_default()
            .iter()
            .enumerate()
        {
            let word = Attr::int((self.interface.spilled_count + 4 * at) as i64, Type::I32);
            let subject = fault.field("subject").cloned().unwrap_or(Attr::Unit);
            self.faults.push(Attr::Dictionary(
                [("subject", subject), ("word", word)].into(),
            ));
        }
        let zero = b.spirv_word(0);
        let holds = b.op(spirv::IEQUAL, &[number, zero], Type::I1);
        let failed = b.create_block();
        let merge = b.spirv_selection(holds, [None, Some(failed)]);
        let report = &mut b.at_end(failed);
        let status = report.spirv_word(past_first_status as u32);
        let status = report.op(spirv::ISUB, &[status, number], Type::I32);
        let place = self.interface.auxiliary(report, Auxiliary::Status);
        relaxed_atomic(report, spirv::ATOMICUMAX, Scope::Device, place, status);
        let earlier = report.spirv_binary_word(spirv::ISUB, number, 1);
        let word = report.spirv_binary_word(spirv::IMUL, earlier, 4);
        let words = self.interface.auxiliary(report, Auxiliary::Subscripts);
        let place = report.spirv_access(words, &[word], Type::I32);
        relaxed_atomic(report, spirv::ATOMICUMAX, Scope::Device, place, index);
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
        let [first, len, last_start] = [
            0,
            record.len() as u32,
            Print::CAPACITY_WORDS.saturating_sub(record.len() as u32),
        ]
        .map(|word| b.spirv_word(word));
        let count = b.spirv_access(words, &[first], Type::I32);
        let start = relaxed_atomic(b, spirv::ATOMICIADD, Scope::Device, count, len);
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
        relaxed_atomic(
            &mut clamp,
            spirv::ATOMICUMIN,
            Scope::Device,
            count,
            too_many,
        );
        clamp.spirv_branch(merge);
        b.erase(op);
        Ok(())
    }
}
