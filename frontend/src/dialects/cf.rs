//! The `cf` dialect.

mod rules;

use crate::op_def::{op, ops, terminator};

ops! { Cf;
    ASSERT "cf.assert" => op()
        .operands("arg: i1")
        .attrs("msg: string")
        .format("$arg `,` $msg attr-dict");
    BR "cf.br" => terminator()
        .operands("destOperands: any*")
        .successors("dest")
        .format("$dest (`(` $destOperands^ `:` type($destOperands) `)`)? attr-dict")
        .verify(rules::branch);
    COND_BR "cf.cond_br" => terminator()
        .operands("condition: i1, trueDestOperands: any*, falseDestOperands: any*")
        .attrs("branch_weights: i32s?")
        .successors("trueDest, falseDest")
        .format("$condition (`weights` `(` $branch_weights^ `)`)? `,` $trueDest (`(` \
                 $trueDestOperands^ `:` type($trueDestOperands) `)`)? `,` $falseDest (`(` \
                 $falseDestOperands^ `:` type($falseDestOperands) `)`)? attr-dict")
        .verify(rules::branch);
    /// `case_values` is an [`Attr::Dense`](crate::Attr::Dense), and absent without cases.
    SWITCH "cf.switch" => terminator()
        .operands("flag: any-int, defaultOperands: any*, caseOperands: any*")
        .attrs("case_values: elements?, case_operand_segments: i32s")
        .successors("defaultDestination, caseDestinations*")
        .format("$flag `:` type($flag) `,` custom<SwitchSuccessors> attr-dict")
        .verify(rules::switch);
}
