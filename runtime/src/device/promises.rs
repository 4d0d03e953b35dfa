//! Taking up what this driver promises beyond Vulkan's minimum.
//!
//! A bundle is compiled before its device is known, so its modules are amended as their pipelines
//! are made.

use gangplank_abi::module::{EXACT_DIVISION_ID, HEADER_WORDS, instructions, opcode, requirements};
use gangplank_abi::{DeviceClass, SpirvVersion, Target};
use spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass};

use crate::adapter::{FloatControls, divides_exactly};

/// From this version on, subgroups are full if the block's width is a multiple of their size.
const FULL_SUBGROUPS: SpirvVersion = SpirvVersion::new(1, 6);
/// From this version on, float controls need no extension, and an entry point lists all its global
/// variables.
const SPIRV_1_4: SpirvVersion = SpirvVersion::new(1, 4);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Promises {
    float_controls: FloatControls,
    full_subgroups: bool,
    exact_division: bool,
}

impl Promises {
    pub fn of(device: &wgpu::Device, target: &Target) -> Self {
        Self::new(FloatControls::of(device), &device.adapter_info(), target)
    }

    pub fn new(float_controls: FloatControls, info: &wgpu::AdapterInfo, target: &Target) -> Self {
        Self {
            float_controls,
            full_subgroups: target.env.version >= FULL_SUBGROUPS,
            // Whoever asks a software driver for the GPU's schedule wants to try the code that a
            // card runs.
            exact_division: target.device.class == DeviceClass::Cpu && divides_exactly(info),
        }
    }

    /// `spirv` must be well framed.
    pub fn apply(&self, spirv: &[u32]) -> Vec<u32> {
        let mut module = Module::new(spirv);
        if self.exact_division {
            module.turn_on(EXACT_DIVISION_ID);
        }
        if self.full_subgroups
            && requirements(spirv).any(|requirement| requirement.is_of_subgroups())
        {
            module.raise_version(FULL_SUBGROUPS);
        }
        module.declare_float_controls(&self.float_controls);
        module.words()
    }
}

struct Module {
    header: Vec<u32>,
    instructions: Vec<Vec<u32>>,
}

impl Module {
    fn new(spirv: &[u32]) -> Self {
        Self {
            header: spirv[..HEADER_WORDS].into(),
            instructions: instructions(spirv).map(Vec::from).collect(),
        }
    }

    fn words(self) -> Vec<u32> {
        self.header
            .into_iter()
            .chain(self.instructions.into_iter().flatten())
            .collect()
    }

    fn version(&self) -> SpirvVersion {
        let [_, minor, major, _] = self.header[1].to_le_bytes();
        SpirvVersion::new(major, minor)
    }

    /// The operands of each instruction of one kind.
    fn all(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        self.instructions
            .iter()
            .filter(move |words| opcode(words) == Some(op))
            .map(|words| &words[1..])
    }

    /// Replaces each `old` for which `change` gives new words.
    fn replace(&mut self, old: Op, change: impl Fn(&[u32]) -> Option<Vec<u32>>) {
        for words in self
            .instructions
            .iter_mut()
            .filter(|words| opcode(words) == Some(old))
        {
            if let Some(new) = change(&words[1..]) {
                *words = new;
            }
        }
    }

    /// Adds an instruction after the last `predecessor`, unless it is there already.
    fn declare(&mut self, predecessor: Op, op: Op, operands: &[u32]) {
        let last = self
            .instructions
            .iter()
            .rposition(|words| opcode(words) == Some(predecessor));
        if let Some(last) = last
            && self.all(op).all(|present| present != operands)
        {
            self.instructions
                .insert(last + 1, instruction(op, operands));
        }
    }

    /// Sets a boolean specialization constant.
    fn turn_on(&mut self, spec_id: u32) {
        let is_its_decoration =
            |operands: &&[u32]| operands.get(1..) == Some(&[Decoration::SpecId as u32, spec_id]);
        let Some(&[constant, ..]) = self.all(Op::Decorate).find(is_its_decoration) else {
            return;
        };
        self.replace(Op::SpecConstantFalse, |operands| {
            (operands.get(1) == Some(&constant))
                .then(|| instruction(Op::SpecConstantTrue, operands))
        });
    }

    fn raise_version(&mut self, version: SpirvVersion) {
        if self.version() < SPIRV_1_4 {
            // An old shader from the input may have a decoration that 1.4 dropped.
            if self
                .all(Op::Decorate)
                .any(|operands| operands.get(1) == Some(&(Decoration::BufferBlock as u32)))
            {
                return;
            }
            let is_global = |operands: &&[u32]| {
                operands
                    .get(2)
                    .is_some_and(|&it| it != StorageClass::Function as u32)
            };
            let globals: Vec<u32> = self
                .all(Op::Variable)
                .filter(is_global)
                .map(|operands| operands[1])
                .collect();
            self.replace(Op::EntryPoint, |operands| {
                // The execution model, the function, and a name that ends with a zero byte.
                let name_words = operands.get(2..)?.iter().position(|word| word >> 24 == 0)? + 1;
                Some(instruction(
                    Op::EntryPoint,
                    &[&operands[..2 + name_words], &globals].concat(),
                ))
            });
        }
        self.header[1] =
            self.header[1].max(u32::from_le_bytes([0, version.minor, version.major, 0]));
    }

    fn declare_float_controls(&mut self, controls: &FloatControls) {
        use ExecutionMode::*;
        // A shader from the input may have made its own choice.
        let own = [
            DenormPreserve,
            DenormFlushToZero,
            RoundingModeRTE,
            RoundingModeRTZ,
        ]
        .map(|mode| mode as u32);
        if self
            .all(Op::ExecutionMode)
            .any(|operands| operands.get(1).is_some_and(|mode| own.contains(mode)))
        {
            return;
        }
        let widths: Vec<u32> = self
            .all(Op::TypeFloat)
            .filter_map(|operands| operands.get(1).copied())
            .collect();
        let functions: Vec<u32> = self
            .all(Op::EntryPoint)
            .filter_map(|operands| operands.get(1).copied())
            .collect();
        for (mode, width) in controls.modes(&widths) {
            let capability = match mode {
                DenormPreserve => Capability::DenormPreserve,
                RoundingModeRTE => Capability::RoundingModeRTE,
                _ => Capability::SignedZeroInfNanPreserve,
            };
            self.declare(Op::Capability, Op::Capability, &[capability as u32]);
            if self.version() < SPIRV_1_4 {
                let name = b"SPV_KHR_float_controls\0\0"
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bytes| u32::from_le_bytes(bytes));
                self.declare(Op::Capability, Op::Extension, &name.collect::<Vec<_>>());
            }
            for &function in &functions {
                self.declare(
                    Op::EntryPoint,
                    Op::ExecutionMode,
                    &[function, mode as u32, width],
                );
            }
        }
    }
}

fn instruction(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapter::Adapter;
    use crate::device::{Device, DeviceOptions};

    const MAIN: u32 = u32::from_le_bytes(*b"main");

    /// The declarations of a SPIR-V 1.3 kernel on `f32` with a buffer, an input and a private
    /// variable.
    fn declarations(capability: Capability, mode: ExecutionMode) -> Vec<u32> {
        let variable = |id, class: StorageClass| instruction(Op::Variable, &[9, id, class as u32]);
        let parts = [
            vec![spirv::MAGIC_NUMBER, 0x0001_0300, 0, 10, 0],
            instruction(Op::Capability, &[capability as u32]),
            instruction(Op::EntryPoint, &[5, 1, MAIN, 0, 4]),
            instruction(Op::ExecutionMode, &[1, mode as u32, 32]),
            instruction(
                Op::Decorate,
                &[6, Decoration::SpecId as u32, EXACT_DIVISION_ID],
            ),
            instruction(Op::TypeFloat, &[2, 32]),
            instruction(Op::SpecConstantFalse, &[8, 6]),
            instruction(Op::SpecConstantFalse, &[8, 7]),
            variable(3, StorageClass::StorageBuffer),
            variable(4, StorageClass::Input),
            variable(5, StorageClass::Function),
        ];
        parts.concat()
    }

    #[test]
    fn a_module_takes_up_what_lavapipe_promises() {
        let adapter = Adapter::select("llvmpipe").unwrap().unwrap();
        let device = Device::open(&adapter, DeviceOptions::default()).unwrap();
        let amend = |class, capability, mode| {
            let mut target = device.target.clone();
            target.device.class = class;
            Module::new(
                &Promises::of(&device.gpu.device, &target).apply(&declarations(capability, mode)),
            )
        };
        let all = |module: &Module, op| module.all(op).map(Vec::from).collect::<Vec<_>>();
        let [preserve, nearest, to_zero] = [
            ExecutionMode::SignedZeroInfNanPreserve,
            ExecutionMode::RoundingModeRTE,
            ExecutionMode::RoundingModeRTZ,
        ];

        let plain = amend(DeviceClass::Cpu, Capability::Shader, preserve);
        assert_eq!(
            (plain.version(), plain.all(Op::Extension).count()),
            (SpirvVersion::new(1, 3), 1)
        );
        assert_eq!(
            all(&plain, Op::ExecutionMode),
            [[1, nearest as u32, 32], [1, preserve as u32, 32]]
        );
        assert_eq!(all(&plain, Op::SpecConstantTrue), [[8, 6]]);

        let with_subgroups = amend(
            DeviceClass::Gpu,
            Capability::GroupNonUniformArithmetic,
            to_zero,
        );
        assert_eq!(with_subgroups.version(), FULL_SUBGROUPS);
        assert_eq!(
            all(&with_subgroups, Op::EntryPoint),
            [[5, 1, MAIN, 0, 3, 4]]
        );
        assert_eq!(
            all(&with_subgroups, Op::ExecutionMode),
            [[1, to_zero as u32, 32]]
        );
        assert_eq!(with_subgroups.all(Op::SpecConstantTrue).count(), 0);
    }
}
