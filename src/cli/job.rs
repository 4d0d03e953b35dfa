//! What `run` and `bench` run: a program or a shader, with its inputs, on a device.

use std::io::Write;
use std::path::PathBuf;

use gangplank_interpreter::Interpreter;
use gangplank_runtime::raw::{Device, DeviceOptions, Recording, Stats};

use crate::call::{Call, CallOptions};
use crate::data::Array;
use crate::files::InputFile;
use crate::load::{LoadOptions, Loaded, refuse_stripped};
use crate::{Failure, shader};

#[derive(clap::Args)]
pub struct JobOptions {
    /// An MLIR file (`-` is standard input), a bundle, or a compute shader in SPIR-V or WGSL
    pub file: PathBuf,
    #[command(flatten)]
    pub load: LoadOptions,
    #[command(flatten)]
    pub call: CallOptions,
}

impl JobOptions {
    /// With the pipelines that earlier runs kept. `None` is the CPU reference.
    pub fn open_device(&self, time_kernels: bool) -> Result<Option<Device>, Failure> {
        let mut device = self.load.open_device(DeviceOptions {
            time_kernels,
            ..DeviceOptions::default()
        })?;
        device.iter_mut().for_each(Device::restore_pipelines);
        Ok(device)
    }

    pub fn load(&self, file: &InputFile, device: Option<Device>) -> Result<Job, Failure> {
        if shader::is_shader(file) {
            return Ok(Job::Shader(Box::new(shader::Launch::new(
                file, &self.call, device,
            )?)));
        }
        if self.call.entry.is_none() {
            // An offload may be named `main` too.
            refuse_stripped(file, "it has no `@main` to run")?;
        }
        let (loaded, entry) = self.load.load(file, device, |source, module| {
            self.call.entry(source, module)
        })?;
        let call = Call::new(entry, &loaded.module, &self.call.input);
        let call = call.map_err(|error| Failure::located(&loaded.source, &error))?;
        Ok(Job::Program(Box::new(Program {
            loaded,
            call,
            stats: Stats::default(),
        })))
    }
}

pub enum Job {
    Program(Box<Program>),
    Shader(Box<shader::Launch>),
}

pub struct Program {
    pub loaded: Loaded,
    pub call: Call,
    /// After the latest run.
    pub stats: Stats,
}

impl Job {
    /// The names of each value that a run can give.
    pub fn offered(&self) -> Vec<Vec<String>> {
        match self {
            Self::Program(program) => program.call.offered(),
            Self::Shader(launch) => launch.offered(),
        }
    }

    /// How many of them are printed where no output is asked for.
    pub fn printed_results(&self) -> usize {
        if let Self::Program(program) = self {
            program.call.printed_results()
        } else {
            0
        }
    }

    /// Runs from the start, keeping only the pipelines of earlier runs, and gives the `wanted`
    /// values.
    pub fn run(&mut self, wanted: &[usize], output: &mut dyn Write) -> Result<Vec<Array>, Failure> {
        match self {
            Self::Program(program) => program.run(wanted, output),
            Self::Shader(launch) => launch.run(wanted),
        }
    }

    pub fn device(&self) -> Option<&Device> {
        match self {
            Self::Program(program) => program.loaded.device.as_ref().map(|(device, _)| device),
            Self::Shader(launch) => Some(&launch.device),
        }
    }

    /// Runs a program that is on a device, and gives that device and the largest launch of each
    /// offload.
    pub fn record(mut self) -> Result<Option<(Device, Vec<Recording>)>, Failure> {
        let Self::Program(program) = &mut self else {
            return Ok(None);
        };
        program
            .loaded
            .device
            .iter_mut()
            .for_each(|(_, executable)| executable.record_launches());
        program.run(&[], &mut std::io::sink())?;
        Ok(program
            .loaded
            .device
            .take()
            .map(|(device, mut executable)| (device, executable.take_recordings())))
    }

    /// A device counts all runs so far, and the CPU reference the latest.
    pub fn stats(&self) -> &Stats {
        match self {
            Self::Program(program) => &program.stats,
            Self::Shader(launch) => launch.device.stats(),
        }
    }
}

impl Program {
    fn run(&mut self, wanted: &[usize], output: &mut dyn Write) -> Result<Vec<Array>, Failure> {
        let Self {
            loaded,
            call,
            stats,
        } = self;
        let mut interpreter = Interpreter::new(&loaded.module, loaded.device.take());
        let outcome = call.run(&mut interpreter, wanted, output);
        *stats = interpreter.stats();
        loaded.device = interpreter.into_parts();
        // What was printed comes before the reason that it stops.
        let is_heard = output.flush().is_ok();
        outcome.map_err(|error| {
            if is_heard {
                Failure::located(&loaded.source, &error)
            } else {
                Failure::Reported
            }
        })
    }
}
