//! Our contender as an application has it: a function of a stripped bundle, called through the
//! library on buffers that stay on the device.

use gangplank::runtime::{Buffer, Device, Input, Program};
use gangplank_runtime::raw::Adapter;

use super::loops::repeater;
use super::problem::{Argument, Contender, Output, Problem};

pub struct Calls<'a> {
    device: Device,
    program: Program,
    problem: &'a Problem,
    buffers: Vec<Buffer<f32>>,
}

impl<'a> Calls<'a> {
    /// The problem's arrays are of `f32`, and it has no result.
    pub fn load(adapter: &Adapter, problem: &'a Problem) -> Self {
        let device = Device::open_named(adapter.name()).unwrap();
        let text = problem.program.loops.to_owned() + &repeater(problem);
        let bundle = gangplank::Options::new()
            .strip(true)
            .compile(&text)
            .unwrap();
        let upload = |bytes| device.buffer(&bytemuck::pod_collect_to_vec(bytes)).unwrap();
        Self {
            program: device.load(&bundle).unwrap(),
            buffers: problem.arrays().map(|array| upload(&array.bytes)).collect(),
            device,
            problem,
        }
    }
}

impl Contender for Calls<'_> {
    fn run(&mut self, rounds: u32) {
        let mut buffers = self.buffers.iter();
        let arguments = self
            .problem
            .arguments
            .iter()
            .map(|argument| match argument {
                Argument::Index(value) => Input::from(*value),
                Argument::Float(value) => Input::from(*value),
                Argument::Array(array) => Input::from(buffers.next().unwrap()).shaped(&array.shape),
            });
        let inputs = [Input::from(rounds as usize)].into_iter().chain(arguments);
        self.program.call("repeat", inputs).unwrap();
        self.device.wait().unwrap();
    }

    fn fetch(&mut self, output: Output) -> Vec<u8> {
        let Output::Array(number) = output else {
            panic!("the problem has no result")
        };
        bytemuck::pod_collect_to_vec(&self.buffers[number].read().unwrap())
    }
}
