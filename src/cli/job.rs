//! What `run` and `bench` run: a program or a shader, with its inputs, on a device.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Once};

use gangplank::Weights;
use gangplank::session::{Array, Call, Entry, Event, Parsed, Selection, Session, Settings, tuning};
use gangplank_abi::Target;
use gangplank_runtime::raw::{Adapter, Choice, DEVICE_VARIABLE, Device, DeviceOptions, Stats};

use crate::data::Given;
use crate::files::InputFile;
use crate::remarks::RemarkOptions;
use crate::target::TargetOptions;
use crate::{Failure, report};

#[derive(Clone, clap::Args)]
pub struct JobOptions {
    /// An MLIR file (`-` is standard input), a bundle, or a compute shader in SPIR-V or WGSL
    pub file: PathBuf,
    /// auto, cpu, vulkan, metal, dx12, gl, an index from `gangplank devices`, or part of a name
    #[arg(long, env = DEVICE_VARIABLE, default_value = "auto")]
    pub device: String,
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    remarks: RemarkOptions,
    /// A .npy, .npz or safetensors file with the elements of globals and resources, by name
    #[arg(long, value_name = "FILE")]
    weights: Vec<PathBuf>,
    /// For a bundle from elsewhere: have naga validate every kernel and check its accesses
    #[arg(long)]
    untrusted: bool,
    #[command(flatten)]
    pub call: CallOptions,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "What to run")]
pub struct CallOptions {
    /// The function, kernel or shader entry point [default: main, or the only kernel or entry
    /// point]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The next argument: a .npy file, a number, a list (1,2,3), or SHAPE:NUMBERS (64x3:0). NAME=X
    /// is the one so named
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub input: Vec<OsString>,
    /// Launch a kernel or shader with this many blocks
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = grid)]
    pub grid: Option<String>,
    /// The threads in a block, where the kernel doesn't state them
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes, requires = "grid")]
    pub block: Option<[u32; 3]>,
}

impl CallOptions {
    /// The flags that give these options again.
    pub fn words(&self) -> Vec<String> {
        let inputs = self.input.iter();
        let mut words: Vec<_> = inputs
            .map(|it| format!("--input={}", it.display()))
            .collect();
        words.extend(self.entry.iter().map(|name| format!("--entry={name}")));
        words.extend(self.grid.iter().map(|grid| format!("--grid={grid}")));
        words.extend(self.block.map(|[x, y, z]| format!("--block={x},{y},{z}")));
        words
    }
}

/// It stays text, since `bench --sweep` may have sizes to put in.
fn grid(text: &str) -> Result<String, String> {
    if !text.contains('{') {
        sizes(text)?;
    }
    Ok(text.to_owned())
}

fn sizes(text: &str) -> Result<[u32; 3], String> {
    const MOST: u32 = i32::MAX as u32;
    let mut sizes = [1; 3];
    for (axis, size) in text.split([',', 'x']).enumerate() {
        let (Some(place), Ok(size @ 1..=MOST)) = (sizes.get_mut(axis), size.trim().parse()) else {
            return Err(format!(
                "expected one to three sizes from 1 to {MOST}, as in 64 or 16,16"
            ));
        };
        *place = size;
    }
    Ok(sizes)
}

/// Says what device was found, which is the same however often `bench` opens it.
fn announce(notice: &str) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| report(notice));
}

impl JobOptions {
    /// Opens the device with the pipelines that earlier runs kept. `None` is the CPU reference.
    pub fn open_device(&self, time_kernels: bool) -> Result<Option<Device>, Failure> {
        if self.device.eq_ignore_ascii_case("cpu") {
            return Ok(None);
        }
        let Some(adapter) = Adapter::select(&self.device)? else {
            announce(&format!(
                "note: no GPU adapter was found{}, so this runs on the CPU reference",
                Adapter::restrictions()
            ));
            return Ok(None);
        };
        if self.device.eq_ignore_ascii_case("auto")
            && let Some(notice) = adapter.software_notice()
        {
            announce(&notice);
        }
        let options = DeviceOptions {
            time_kernels,
            ..DeviceOptions::default()
        };
        let mut device = Device::open(&adapter, options)?;
        device.restore_pipelines();
        Ok(Some(device))
    }

    pub fn load(&self, file: &InputFile, device: Option<Device>) -> Result<Job, Failure> {
        let (session, call) = if file.is_shader() {
            self.load_shader(file, device)?
        } else {
            self.load_program(file, device)?
        };
        Ok(Job { session, call })
    }

    /// `file` is MLIR or a bundle.
    pub fn load_program(
        &self,
        file: &InputFile,
        device: Option<Device>,
    ) -> Result<(Session, Call), Failure> {
        let (session, entry) = if file.is_bundle() {
            self.load_bundle(file, device)?
        } else {
            self.compile(file, device)?
        };
        let inputs = Given(&self.call.input);
        if self.call.grid.is_some()
            && let Some(call) = session.bind_shader(&self.selection()?, &inputs)?
        {
            return Ok((session, call));
        }
        let call = session.bind(entry, &inputs)?;
        Ok((session, call))
    }

    fn compile(
        &self,
        file: &InputFile,
        device: Option<Device>,
    ) -> Result<(Session, Entry), Failure> {
        if self.untrusted {
            let problem = format!("--untrusted is for bundles, and {} is none", file.name);
            return Err(Failure::Usage(problem));
        }
        let source = Arc::new(file.source()?);
        let mut parsed = Parsed::read(Arc::clone(&source))?;
        let (entry, settings) = self.prepare(&mut parsed, device.as_ref())?;
        let session = Session::new(parsed, device, settings, &mut |event| {
            if let Event::Remarks(remarks) = event {
                self.remarks.report(&source, remarks);
            }
        })?;
        Ok((session, entry))
    }

    /// Does to a program what the options say, before it is compiled.
    pub fn prepare(
        &self,
        parsed: &mut Parsed,
        device: Option<&Device>,
    ) -> Result<(Entry, Settings), Failure> {
        parsed.use_weights(Weights::read(&self.weights)?)?;
        let entry = parsed.select(self.selection()?)?;
        let settings = self.settings(device)?;
        if let Some(name) = device.map(tuning::name_of) {
            self.target.tuning.apply(&mut parsed.module, Some(&name))?;
        }
        Ok((entry, settings))
    }

    fn settings(&self, device: Option<&Device>) -> Result<Settings, Failure> {
        // The reference has no use for a target, but a mistyped one is still a mistake.
        let native = device.map_or_else(Target::vulkan_1_1, |device| device.target().clone());
        Ok(Settings {
            target: self.target.given(Some(&native))?,
            class: None,
            numerics: self.target.numerics(),
        })
    }

    fn load_bundle(
        &self,
        file: &InputFile,
        device: Option<Device>,
    ) -> Result<(Session, Entry), Failure> {
        let InputFile { name, bytes } = file;
        if !self.weights.is_empty() {
            let problem = "a bundle has its weights already, so give --weights to `compile`";
            return Err(Failure::Usage(problem.into()));
        }
        if self.remarks.remarks {
            let problem = "a bundle is compiled already, so give --remarks to `compile`";
            return Err(Failure::Usage(problem.into()));
        }
        let choice = Choice {
            name: self.target.build_name()?,
            untrusted: self.untrusted,
        };
        let loaded = Session::from_bundle(name, bytes, device, choice, self.selection()?);
        Ok(loaded?)
    }

    fn load_shader(
        &self,
        file: &InputFile,
        device: Option<Device>,
    ) -> Result<(Session, Call), Failure> {
        let InputFile { name, bytes } = file;
        let settings = self.settings(device.as_ref())?;
        let inputs = Given(&self.call.input);
        let loaded =
            Session::from_shader(name, bytes, device, settings, &self.selection()?, &inputs)?;
        // This comes second, so that a run with no options lists what the shader takes.
        if self.call.grid.is_none() {
            let problem = format!("{name} is a shader, so it needs --grid");
            return Err(Failure::Usage(problem));
        }
        Ok(loaded)
    }

    fn selection(&self) -> Result<Selection, Failure> {
        let parse = |text: &str| {
            sizes(text).map_err(|cause| Failure::Usage(format!("--grid {text}: {cause}")))
        };
        Ok(Selection {
            name: self.call.entry.clone(),
            grid: self.call.grid.as_deref().map(parse).transpose()?,
            block: self.call.block,
        })
    }
}

pub struct Job {
    pub session: Session,
    pub call: Call,
}

impl Job {
    /// Runs from the start, and gives the `wanted` values.
    pub fn run(&mut self, wanted: &[usize], output: &mut dyn Write) -> Result<Vec<Array>, Failure> {
        Ok(self.session.call(&self.call, wanted, output)?)
    }

    pub fn device(&self) -> Option<&Device> {
        self.session.device()
    }

    pub fn stats(&self) -> &Stats {
        &self.session.stats
    }
}
