//! Which device the environment and the program have chosen, in the terms of OpenACC and of OpenMP.
//!
//! A software driver runs most regions far slower than the host does. So it counts as a device, but
//! is not the default one, and doesn't pass for a GPU. One that `GANGPLANK_DEVICE` names is a
//! stand-in, and does both.

use gangplank_runtime::raw::{Adapter, wanted_schedule};

use super::{Devices, variable};
use crate::devices::ranks;
use crate::failure::{Result, report};

/// As in the `openacc` module. A later type, such as `nvidia` or `radeon`, means any GPU.
pub mod device_type {
    pub const NONE: i32 = 0;
    pub const DEFAULT: i32 = 1;
    pub const HOST: i32 = 2;
    pub const NOT_HOST: i32 = 4;
    pub const GPU: i32 = 6;
    pub const CURRENT: i32 = -1;

    pub fn needs_hardware(ty: i32) -> bool {
        ty > NOT_HOST
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Offload {
    Default,
    Mandatory,
    Disabled,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Choice {
    pub acc_type: i32,
    pub acc_number: usize,
    /// `None` until the environment or the program chooses.
    pub omp_number: Option<i64>,
    /// What the environment says, for a program that goes back to the defaults.
    acc_defaults: (i32, usize),
    omp_default: Option<i64>,
    /// The device that this process uses unless it is told otherwise.
    home: usize,
    acc_offload: Offload,
    /// Whether the program has asked OpenACC for a device, and not merely for the default one.
    acc_is_asked: bool,
    omp_offload: Offload,
    /// Whether the environment picks a schedule, which only a device has.
    has_schedule: bool,
}

fn number(name: &str) -> Result<Option<usize>> {
    let parse = |text: String| {
        text.parse()
            .map_err(|_| format!("{name} is `{text}`, which is no device number").into())
    };
    variable(name).map(parse).transpose()
}

impl Choice {
    pub(super) fn from_environment() -> Result<Self> {
        let word = |name| variable(name).map_or("default".into(), |word| word.to_lowercase());
        let acc_number = number("ACC_DEVICE_NUM")?;
        let (acc_type, is_asked_for) = match word("ACC_DEVICE_TYPE").as_str() {
            "default" => (device_type::NOT_HOST, acc_number.is_some()),
            "host" | "multicore" => (device_type::HOST, false),
            "not_host" => (device_type::NOT_HOST, true),
            "gpu" | "nvidia" | "radeon" => (device_type::GPU, true),
            other => {
                let known = "host, multicore, default, not_host, gpu, nvidia or radeon";
                return Err(format!("ACC_DEVICE_TYPE is `{other}`, but must be {known}").into());
            }
        };
        let omp_offload = match word("OMP_TARGET_OFFLOAD").as_str() {
            "default" => Offload::Default,
            "mandatory" => Offload::Mandatory,
            "disabled" => Offload::Disabled,
            other => {
                let known = "mandatory, disabled or default";
                return Err(format!("OMP_TARGET_OFFLOAD is `{other}`, but must be {known}").into());
            }
        };
        let acc_number = acc_number.unwrap_or(0);
        let omp_number = number("OMP_DEFAULT_DEVICE")?.map(|number| number as i64);
        Ok(Self {
            acc_type,
            acc_number,
            omp_number,
            omp_default: omp_number,
            home: 0,
            acc_is_asked: false,
            acc_defaults: (acc_type, acc_number),
            acc_offload: if is_asked_for {
                Offload::Mandatory
            } else {
                Offload::Default
            },
            omp_offload,
            has_schedule: wanted_schedule()?.is_some(),
        })
    }

    /// Takes OpenMP's default device from another thread's choice, or else from the environment.
    pub fn take_default_device(&mut self, other: Option<Self>) {
        self.omp_number = other.map_or(self.omp_default, |other| other.omp_number);
    }

    pub(super) fn needs_device(&self) -> bool {
        [self.acc_offload, self.omp_offload].contains(&Offload::Mandatory)
    }

    fn takes_any_device(&self) -> bool {
        self.needs_device() || self.has_schedule
    }

    /// The type that `default` or `current` stands for.
    pub fn resolve(&self, ty: i32) -> i32 {
        match ty {
            device_type::DEFAULT => self.acc_defaults.0,
            device_type::CURRENT | device_type::NONE => self.acc_type,
            _ => ty,
        }
    }
}

impl Devices {
    pub fn choice(&mut self) -> Result<&mut Choice> {
        if self.choice.is_none() {
            self.choice = Some(self.first_choice()?);
        }
        Ok(self.choice.as_mut().expect("it was just made"))
    }

    /// The MPI ranks of one node take its devices in turn.
    fn first_choice(&mut self) -> Result<Choice> {
        let mut choice = Choice::from_environment()?;
        let rank = ranks::number_on_node();
        let is_free = variable("ACC_DEVICE_NUM").is_none()
            && choice.omp_number.is_none()
            && choice.acc_type != device_type::HOST
            && choice.omp_offload != Offload::Disabled;
        if rank > 0 && is_free {
            choice.home = rank % self.count()?.max(1);
            choice.acc_number = choice.home;
            choice.acc_defaults.1 = choice.home;
        }
        Ok(choice)
    }

    /// Whether the default device is the host because the only other is a software driver. Says so
    /// once.
    fn avoids_software(&mut self, is_asked: bool) -> Result<bool> {
        if is_asked || self.choice()?.takes_any_device() {
            return Ok(false);
        }
        let Some(name) = self.software_driver()? else {
            return Ok(false);
        };
        self.announce_host(&format!(
            "; GANGPLANK_DEVICE=0 runs them on the software driver {name}"
        ));
        Ok(true)
    }

    /// The name of the first device, if that is a software driver that nobody has named.
    fn software_driver(&mut self) -> Result<Option<String>> {
        let software = self.adapter(0)?.filter(|adapter| adapter.is_software());
        let name = software.map(|adapter| adapter.name().to_owned());
        Ok(if self.is_named { None } else { name })
    }

    fn announce_host(&mut self, hint: &str) {
        if !std::mem::replace(&mut self.has_announced_host, true) {
            report(&format!(
                "note: no GPU was found{}, so offloaded regions run on the host{hint}",
                Adapter::restrictions()
            ));
        }
    }

    /// How many devices have this type of OpenACC's, which is not the host's.
    pub fn acc_count(&mut self, ty: i32) -> Result<usize> {
        if device_type::needs_hardware(ty) && self.software_driver()?.is_some() {
            Ok(0)
        } else {
            self.count()
        }
    }

    /// OpenACC's current device, or `None` for the host.
    pub fn acc_device(&mut self) -> Result<Option<usize>> {
        let choice = *self.choice()?;
        let acc_type = choice.acc_type;
        let acc_number = choice.acc_number;
        if acc_type == device_type::HOST {
            return Ok(None);
        }
        if device_type::needs_hardware(acc_type)
            && let Some(name) = self.software_driver()?
        {
            if choice.acc_offload == Offload::Mandatory {
                let why = Adapter::restrictions();
                return Err(format!(
                    "a GPU was asked for, but there is only the software driver {name}{why}"
                )
                .into());
            }
            self.announce_host("");
            return Ok(None);
        }
        if self.avoids_software(choice.acc_is_asked)? {
            return Ok(None);
        }
        if self.has(acc_number)? {
            return Ok(Some(acc_number));
        }
        let is_optional =
            self.is_host_forced || (self.count()? == 0 && choice.acc_offload == Offload::Default);
        if is_optional {
            Ok(None)
        } else {
            Err(self.no_such_device(acc_number as i64)?.into())
        }
    }

    /// A negative number stands for the default one.
    pub fn set_acc_device(&mut self, ty: i32, number: Option<i64>) -> Result {
        let choice = self.choice()?;
        choice.acc_type = choice.resolve(ty);
        choice.acc_is_asked |= ty == device_type::NOT_HOST;
        if let Some(number) = number
            && choice.acc_type != device_type::HOST
        {
            choice.acc_number = usize::try_from(number).unwrap_or(choice.acc_defaults.1);
        }
        self.acc_device().map(drop)
    }

    /// The device for a `do concurrent` is that of OpenMP, unless the program has chosen one in
    /// OpenACC, whose directives may then hold the data.
    pub fn concurrent_device(&mut self) -> Result<Option<usize>> {
        let choice = self.choice()?;
        let is_chosen = choice.acc_number != choice.home
            || choice.acc_type == device_type::HOST
            || choice.acc_is_asked;
        if choice.omp_number.is_none()
            && choice.omp_offload != Offload::Disabled
            && (is_chosen || self.follows_any())
        {
            return self.acc_device_with_data();
        }
        let number = self.omp_default()?;
        self.omp_device(number)
    }

    pub fn omp_default(&mut self) -> Result<i64> {
        let choice = *self.choice()?;
        match choice.omp_number {
            Some(number) => Ok(number),
            None if choice.omp_offload != Offload::Disabled && self.avoids_software(false)? => {
                Ok(self.count()? as i64)
            }
            None => Ok(choice.home as i64),
        }
    }

    /// How many devices OpenMP has, which is also its number for the host.
    pub fn omp_count(&mut self) -> Result<usize> {
        if self.choice()?.omp_offload == Offload::Disabled {
            Ok(0)
        } else {
            self.count()
        }
    }

    /// The device that has this number in OpenMP, or `None` for the host.
    pub fn omp_device(&mut self, number: i64) -> Result<Option<usize>> {
        let offload = self.choice()?.omp_offload;
        if offload == Offload::Disabled || number == -1 {
            return Ok(None);
        }
        if let Ok(number) = usize::try_from(number)
            && self.has(number)?
        {
            return Ok(Some(number));
        }
        match self.count()? {
            0 if offload == Offload::Mandatory => {
                Err("OMP_TARGET_OFFLOAD is `mandatory`, but there is no device".into())
            }
            count if number == count as i64 || self.is_host_forced => Ok(None),
            _ => Err(self.no_such_device(number)?.into()),
        }
    }
}
