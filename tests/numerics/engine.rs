//! Compiling and running a program in this process. It gives the integers that the program prints.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use gangplank::driver::{self, Compiler, Numerics, STACK_BYTES};
use gangplank_abi::Target;
use gangplank_frontend::{Source, target};
use gangplank_interpreter::Interpreter;
use gangplank_runtime::raw::{Adapter, DEVICE_VARIABLE, Device, DeviceOptions, Executable};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::poor_driver::PoorDriver;

pub struct Engine {
    /// As `--target` takes it.
    target: String,
    driver: Option<PoorDriver>,
}

impl Engine {
    pub fn new(target: &str) -> Self {
        Self {
            target: std::env::var("GANGPLANK_TARGET").unwrap_or(target.into()),
            driver: None,
        }
    }

    /// `None` if the device lacks what it takes to play that driver.
    pub fn with_driver(self, driver: PoorDriver) -> Option<Self> {
        let can = PoorDriver::can_be_played_by(&adapter().target());
        if !can {
            println!("skipped: {} can't play {driver}", adapter());
        }
        can.then_some(Self {
            driver: Some(driver),
            ..self
        })
    }

    pub fn run(&self, text: &str) -> Vec<u64> {
        static THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
            ThreadPoolBuilder::new()
                .stack_size(STACK_BYTES)
                .build()
                .unwrap()
        });
        let source = &Source::new("program", text);
        let device = Device::open(adapter(), DeviceOptions::default()).unwrap();
        let target = &self.target_on(device.target());
        let mut module = located(source, driver::read(source));
        let compiler = Compiler {
            source,
            target,
            numerics: Numerics::default(),
        };
        let mut program = located(source, THREADS.install(|| compiler.compile(&mut module)));
        if let Some(driver) = self.driver {
            for variant in program
                .kernels
                .iter_mut()
                .flat_map(|kernel| &mut kernel.variants)
            {
                variant.spirv = driver.rewrite(&variant.spirv);
            }
        }
        let executable = Executable::load(program, &device).unwrap();
        call_main(
            source,
            Interpreter::new(&module, Some((device, executable))),
        )
    }

    fn target_on(&self, device: &Target) -> Target {
        target::parse(&self.target, Some(device))
            .unwrap()
            .intersect(device)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.driver {
            Some(driver) => write!(f, "{} with {driver}", self.target),
            None => f.write_str(&self.target),
        }
    }
}

/// Runs it on the CPU reference.
pub fn reference(text: &str) -> Vec<u64> {
    let source = &Source::new("program", text);
    call_main(
        source,
        Interpreter::new(&located(source, driver::read(source)), None),
    )
}

fn adapter() -> &'static Adapter {
    static ADAPTER: OnceLock<Adapter> = OnceLock::new();
    ADAPTER.get_or_init(|| {
        let wanted = std::env::var(DEVICE_VARIABLE)
            .ok()
            .filter(|wanted| !wanted.is_empty());
        let found = Adapter::select(wanted.as_deref().unwrap_or("vulkan"))
            .unwrap_or_else(|error| panic!("{error}"));
        found
            .inspect(|adapter| println!("device: {adapter}"))
            .expect("there is no device")
    })
}

fn call_main(source: &Source, mut interpreter: Interpreter) -> Vec<u64> {
    let mut output = Vec::new();
    located(source, interpreter.call("main", &[], &mut output));
    let number = |line: &str| line.parse::<i64>().expect("the program prints integers") as u64;
    String::from_utf8(output)
        .unwrap()
        .lines()
        .map(number)
        .collect()
}

fn located<T>(source: &Source, outcome: gangplank_frontend::Result<T>) -> T {
    outcome.unwrap_or_else(|error| panic!("{}", error.render(source)))
}
