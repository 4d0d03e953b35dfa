//! Compiling and running a program in this process. It gives the integers that the program prints.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use gangplank::Locate;
use gangplank::driver::STACK_BYTES;
use gangplank::session::{Event, Parsed, Session, Settings};
use gangplank_abi::DeviceClass;
use gangplank_frontend::{Source, target};
use gangplank_runtime::raw::{Adapter, DEVICE_VARIABLE, Device, DeviceOptions};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::poor_driver::PoorDriver;

pub struct Engine {
    /// As `--target` takes it.
    target: String,
    driver: Option<PoorDriver>,
    /// Whose schedule it has, if not the device's own.
    class: Option<DeviceClass>,
}

impl Engine {
    pub fn new(target: &str) -> Self {
        Self {
            target: std::env::var("GANGPLANK_TARGET").unwrap_or(target.into()),
            driver: None,
            class: None,
        }
    }

    pub fn with_gpu_schedule(self) -> Self {
        Self {
            class: Some(DeviceClass::Gpu),
            ..self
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
        let device = Device::open(adapter(), DeviceOptions::default()).unwrap();
        let settings = Settings {
            target: Some(target::parse(&self.target, Some(device.target())).unwrap()),
            class: self.class,
            ..Settings::default()
        };
        let mut play_driver = |event: Event| {
            if let (Event::Compiled(program), Some(driver)) = (event, self.driver) {
                for variant in program.kernels.iter_mut().flat_map(|it| &mut it.variants) {
                    variant.spirv = driver.rewrite(&variant.spirv);
                }
            }
        };
        let load = || Session::new(read(text), Some(device), settings, &mut play_driver);
        call_main(THREADS.install(load).unwrap())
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
    call_main(Session::new(read(text), None, Settings::default(), &mut |_| {}).unwrap())
}

fn read(text: &str) -> Parsed {
    Parsed::read(Source::new("program", text)).unwrap()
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

fn call_main(session: Session) -> Vec<u64> {
    let source = Arc::clone(&session.source);
    let mut output = Vec::new();
    let outcome = session.into_interpreter().call("main", &[], &mut output);
    outcome.locate(&source).unwrap();
    let number = |line: &str| line.parse::<i64>().expect("the program prints integers") as u64;
    String::from_utf8(output)
        .unwrap()
        .lines()
        .map(number)
        .collect()
}
