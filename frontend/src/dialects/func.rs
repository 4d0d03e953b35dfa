//! The `func` dialect.

pub(super) mod rules;

use crate::Traits;
use crate::op_def::{op, ops, pure, yielding};

ops! { Func;
    FUNC "func.func" => op()
        .attrs("sym_name: name, function_type: function-type, sym_visibility: string?, \
                arg_attrs: [dictionary]?, res_attrs: [dictionary]?, no_inline: unit?")
        .regions("body")
        .is(Traits::ISOLATED.union(Traits::SYMBOL).union(Traits::FUNCTION))
        .default_dialect("func")
        .format("custom<Function>")
        .verify(rules::function);
    RETURN "func.return" => yielding().inside(&[FUNC]);
    CALL "func.call" => op()
        .operands("operands: any*")
        .results("results: any*")
        .attrs("callee: flat-symbol, arg_attrs: [dictionary]?, res_attrs: [dictionary]?, \
                no_inline: unit?")
        .format("$callee `(` $operands `)` attr-dict `:` functional-type($operands, $results)")
        .verify(rules::call);
    CALL_INDIRECT "func.call_indirect" => op()
        .operands("callee: function, callee_operands: any*")
        .results("results: any*")
        .attrs("arg_attrs: [dictionary]?, res_attrs: [dictionary]?")
        .format("$callee `(` $callee_operands `)` attr-dict `:` custom<CalleeType>")
        .verify(rules::call_indirect);
    CONSTANT "func.constant" => pure()
        .results("result: function")
        .attrs("value: flat-symbol")
        .format("attr-dict $value `:` type($result)")
        .verify(rules::function_constant);
}
