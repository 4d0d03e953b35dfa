//! The suite's programs in `linalg`, behind the signatures of the plain nests.

use std::fmt::Write;

use super::problem::{Argument, Output, Problem};

/// The program in `linalg`, if it has such a form, and a function of its name that calls it on
/// memrefs and has the results written in place.
pub fn on_memrefs(problem: &Problem) -> Option<String> {
    let name = problem.program.name;
    let function = problem.program.linalg?;
    let function = function.replace(&format!("@{name}("), "@on_tensors(");
    let mut parameters = Vec::new();
    let mut operands = Vec::new();
    let mut types = Vec::new();
    let mut results = Vec::new();
    let mut before = String::new();
    let mut after = String::new();
    let mut arrays = 0;
    for (number, argument) in problem.arguments.iter().enumerate() {
        let Argument::Array(array) = argument else {
            parameters.push(format!("%{number}: {}", argument.ty()));
            operands.push(format!("%{number}"));
            types.push(argument.ty());
            continue;
        };
        let memref = argument.ty();
        let tensor = format!("tensor<{}>", array.dynamic_shape());
        let _ = writeln!(
            before,
            "%in{number} = bufferization.to_tensor %{number} restrict : {memref} to {tensor}"
        );
        if problem.writes(Output::Array(arrays)) {
            let _ = writeln!(
                after,
                "bufferization.materialize_in_destination %out#{} in writable %{number} \
                 : ({tensor}, {memref}) -> ()",
                results.len()
            );
            results.push(tensor.clone());
        }
        arrays += 1;
        parameters.push(format!("%{number}: {memref}"));
        operands.push(format!("%in{number}"));
        types.push(tensor);
    }
    let (returned, end) = if problem.writes(Output::Result) {
        results.push("tensor<f32>".into());
        let end = "%result = tensor.extract %out[] : tensor<f32>\nreturn %result : f32";
        ("f32", end)
    } else {
        ("", "return")
    };
    let count = results.len();
    let [parameters, operands, types, results] =
        [parameters, operands, types, results].map(|list| list.join(", "));
    Some(format!(
        "{function}func.func @{name}({parameters}) -> ({returned}) {{\n{before}\
         %out:{count} = func.call @on_tensors({operands}) : ({types}) -> ({results})\n\
         {after}{end}\n}}\n"
    ))
}
