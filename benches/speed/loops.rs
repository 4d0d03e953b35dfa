//! Our contender: a plain loop nest, compiled and run as `gangplank run` does.

use gangplank::session::Settings;
use gangplank_interpreter::{Interpreter, MemRef, Value};
use gangplank_runtime::raw::{Adapter, BufferId, Place};

use super::problem::{Argument, Array, Contender, Output, Problem};
use crate::support::ours;

pub struct Loops {
    interpreter: Interpreter,
    /// The function's name, if it has a result.
    returning: Option<&'static str>,
    /// The number of rounds, and then the function's own.
    arguments: Vec<Value>,
    buffers: Vec<BufferId>,
    results: Vec<Value>,
}

impl Loops {
    pub fn load(adapter: &Adapter, text: &str, problem: &Problem, settings: Settings) -> Self {
        let returning = problem
            .writes(Output::Result)
            .then_some(problem.program.name);
        let text = text.to_owned()
            + &if returning.is_none() {
                repeater(problem)
            } else {
                String::new()
            };
        let mut interpreter = ours::load(&text, Some(adapter), settings);
        let mut arguments = vec![Value::Scalar(0)];
        let mut buffers = Vec::new();
        for argument in &problem.arguments {
            arguments.push(match argument {
                Argument::Index(value) => Value::Scalar(*value as u64),
                Argument::Float(value) => Value::Scalar(value.to_bits().into()),
                Argument::Array(array) => {
                    let memref = memref(&mut interpreter, array);
                    buffers.push(memref.buffer);
                    Value::MemRef(memref)
                }
            });
        }
        Self {
            interpreter,
            returning,
            arguments,
            buffers,
            results: Vec::new(),
        }
    }

    pub fn launches(&self) -> u64 {
        self.interpreter.stats().launches
    }
}

impl Contender for Loops {
    fn run(&mut self, rounds: u32) {
        self.arguments[0] = Value::Scalar(rounds.into());
        let mut call = |name, arguments| {
            self.interpreter
                .call(name, arguments, &mut std::io::sink())
                .unwrap()
        };
        match self.returning {
            Some(name) => (0..rounds).for_each(|_| self.results = call(name, &self.arguments[1..])),
            None => drop(call("repeat", &self.arguments)),
        }
    }

    fn fetch(&mut self, output: Output) -> Vec<u8> {
        match (output, &self.results[..]) {
            (Output::Array(number), _) => {
                let memory = self.interpreter.memory();
                let buffer = self.buffers[number];
                memory
                    .read(buffer, 0, memory.size(buffer).unwrap())
                    .unwrap()
                    .into()
            }
            (Output::Result, &[Value::Scalar(bits)]) => (bits as u32).to_ne_bytes().into(),
            (Output::Result, other) => panic!("the results are {other:?}"),
        }
    }
}

fn memref(interpreter: &mut Interpreter, Array { shape, bytes, .. }: &Array) -> MemRef {
    let buffer = interpreter
        .memory()
        .allocate(bytes.len() as u64, Place::Host)
        .unwrap();
    interpreter.memory().write(buffer, 0, bytes).unwrap();
    let sizes = shape.iter().map(|&size| size as i64).collect();
    let strides = (1..=shape.len())
        .map(|inner| shape[inner..].iter().product::<usize>() as i64)
        .collect();
    MemRef {
        buffer,
        base: 0,
        offset: 0,
        sizes,
        strides,
    }
}

/// `@repeat`, which calls the function in a loop. Each call from Rust would wait for the device.
pub fn repeater(problem: &Problem) -> String {
    let types: Vec<String> = problem.arguments.iter().map(Argument::ty).collect();
    let names: Vec<String> = (0..types.len())
        .map(|number| format!("%{number}"))
        .collect();
    let parameters: String = names
        .iter()
        .zip(&types)
        .map(|(name, ty)| format!(", {name}: {ty}"))
        .collect();
    let function = problem.program.name;
    let names = names.join(", ");
    let types = types.join(", ");
    format!(
        "func.func @repeat(%rounds: index{parameters}) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           scf.for %round = %c0 to %rounds step %c1 {{
             func.call @{function}({names}) : ({types}) -> ()
           }}
           return
         }}"
    )
}
