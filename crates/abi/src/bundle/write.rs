//! Writing a bundle. The same calls give the same bytes.

use std::borrow::Cow;
use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::archive::{self, File};
use super::unit::{Bytes, Choice, Entry, Packer, Plan, Unit};
use super::{
    Build, CODE, Error, FORMAT, HOST, INDEX, MANIFEST, MAX_BUILDS, MAX_CODE_BYTES, Manifest,
    VERSION,
};
use crate::host::HostCode;
use crate::module::{Requirement, requirements};
use crate::{Kernel, Offload, Program, Target};

const SOURCE: &str = "program.mlir";

#[derive(Default)]
pub struct Writer {
    /// The program before scheduling. Without it the bundle is stripped.
    pub source: Option<String>,
    /// Without it the bundle has offloads, but no functions.
    pub host: Option<HostCode>,
    builds: Vec<Build>,
    columns: u32,
    /// By the name of their offload.
    units: IndexMap<Option<String>, Draft, FxBuildHasher>,
}

/// A unit that builds are still being added to. Equal plans and equal modules are kept once.
#[derive(Default)]
struct Draft {
    columns: Vec<Option<Choice>>,
    plans: IndexSet<Vec<u8>, FxBuildHasher>,
    /// Each with the name of the first variant that had it.
    modules: IndexMap<Vec<u8>, String, FxBuildHasher>,
}

impl Writer {
    /// Adds a build, and gives its number.
    pub fn add(&mut self, name: &str, program: &Program) -> Result<usize, Error> {
        let kernels = Vec::from_iter(&program.kernels);
        self.add_parts(name, &program.target, &program.offloads, &kernels)
    }

    /// The same for the parts of a [`Program`], which builds may have in common.
    pub fn add_parts(
        &mut self,
        name: &str,
        target: &Target,
        offloads: &[Offload],
        kernels: &[&Kernel],
    ) -> Result<usize, Error> {
        let variants = kernels.iter().flat_map(|kernel| &kernel.variants);
        if variants.map(|it| size_of_val(&*it.spirv)).sum::<usize>() > MAX_CODE_BYTES {
            return Err(Error::TooMuchCode);
        }
        let column = self.columns;
        self.columns += 1;
        let mut needs = Vec::new();
        for plan in cut_into_units(offloads, kernels) {
            let unit = self
                .units
                .entry(plan.offload.as_ref().map(|it| it.name.clone()));
            needs.push((unit.index() as u32, Needs::of(&plan.kernels)));
            unit.or_default().add(column, &plan);
        }
        self.push(Build {
            name: name.to_owned(),
            target: target.clone(),
            plan: None,
            column,
            witnesses: witnesses(&needs),
        })?;
        Ok(self.builds.len() - 1)
    }

    /// Adds a build with the code of an earlier one, which must be right for `target` too.
    pub fn repeat_for(&mut self, earlier: usize, name: &str, target: Target) -> Result<(), Error> {
        self.push(Build {
            name: name.to_owned(),
            target,
            ..self.builds[earlier].clone()
        })
    }

    fn push(&mut self, build: Build) -> Result<(), Error> {
        if self.builds.len() == MAX_BUILDS {
            return Err(Error::TooManyBuilds);
        }
        self.builds.push(build);
        Ok(())
    }

    pub fn finish(self) -> Vec<u8> {
        let modules = self.units.values().flat_map(|draft| draft.modules.keys());
        let mut packer = Packer::new(modules.map(Vec::len).sum());
        let mut index = Vec::new();
        for (offload, mut draft) in self.units {
            draft.columns.resize(self.columns as usize, None);
            let end = draft.pack(&mut packer) as u64;
            index.push(Entry { offload, end });
        }
        let globals = self.host.iter().flat_map(|host| &host.globals);
        let mut weights = IndexSet::<&[u8], FxBuildHasher>::default();
        let path = |number| format!("weights/{number}.bin");
        let manifest = Manifest {
            format: FORMAT.to_owned(),
            version: VERSION,
            generator: concat!("gangplank ", env!("CARGO_PKG_VERSION")).to_owned(),
            program: self.source.is_some().then(|| SOURCE.to_owned()),
            host: self.host.is_some().then(|| HOST.to_owned()),
            globals: globals.map(|it| path(weights.insert_full(it).0)).collect(),
            builds: self.builds,
        };
        let file = |name: &str, contents: Vec<u8>| File::new(name, Cow::Owned(contents));
        const PLAIN: &str = "it is plain data";
        let mut files = vec![
            file(MANIFEST, serde_json::to_vec(&manifest).expect(PLAIN)),
            file(INDEX, postcard::to_stdvec(&index).expect(PLAIN)),
            file(CODE, packer.packed),
        ];
        let host = self.host.as_ref();
        files.extend(host.map(|host| file(HOST, postcard::to_stdvec(host).expect(PLAIN))));
        files.extend(self.source.map(|text| file(SOURCE, text.into_bytes())));
        for (number, bytes) in weights.into_iter().enumerate() {
            files.push(File::new(&path(number), Cow::Borrowed(bytes)).aligned());
        }
        archive::write(files)
    }
}

/// Each offload with its own copy of the list of kernels, and then the kernels that are left.
fn cut_into_units<'a>(offloads: &[Offload], kernels: &[&'a Kernel]) -> Vec<Plan<&'a Kernel>> {
    let mut is_launched = vec![false; kernels.len()];
    let mut units = Vec::new();
    for offload in offloads {
        let mut offload: Offload = offload.clone();
        let mut own = BTreeSet::new();
        offload.visit_kernel_numbers(&mut |number| _ = own.insert(*number));
        offload.visit_kernel_numbers(&mut |number| *number = own.range(..*number).count() as u32);
        // A plan that names a kernel which isn't there stays malformed.
        let own = own.into_iter().map(|number| number as usize);
        let own = own.filter(|&number| number < kernels.len());
        let take = |number: usize| {
            is_launched[number] = true;
            kernels[number]
        };
        units.push(Plan {
            offload: Some(offload),
            kernels: own.map(take).collect(),
        });
    }
    let rest = kernels.iter().copied().zip(is_launched).filter(|it| !it.1);
    let kernels: Vec<_> = rest.map(|(kernel, _)| kernel).collect();
    if !kernels.is_empty() {
        let offload = None;
        units.push(Plan { offload, kernels });
    }
    units
}

impl Draft {
    fn add(&mut self, column: u32, plan: &Plan<&Kernel>) {
        let mut modules = Vec::new();
        for variant in plan.kernels.iter().flat_map(|kernel| &kernel.variants) {
            // A word takes up to five bytes, and the count up to ten.
            let mut room = vec![0; 5 * variant.spirv.len() + 10];
            let bytes = &*postcard::to_slice(&variant.spirv, &mut room).expect("it has room");
            let number = self.modules.get_index_of(bytes).unwrap_or_else(|| {
                self.modules
                    .insert_full(bytes.to_vec(), variant.name.clone())
                    .0
            });
            modules.push(number as u32);
        }
        let text = serde_json::to_vec(plan).expect("it is plain data");
        let plan = self.plans.insert_full(text).0 as u32;
        self.columns.resize(column as usize, None);
        self.columns.push(Some(Choice { plan, modules }));
    }

    /// Deflate looks back only 32 KiB, so the modules that are likely to be alike go side by side.
    fn pack(mut self, packer: &mut Packer) -> usize {
        let mut modules: Vec<_> = self.modules.iter().enumerate().collect();
        modules.sort_by_key(|&(_, (bytes, name))| (name, bytes.len()));
        let mut places = vec![0; modules.len()];
        for (place, &(number, _)) in modules.iter().enumerate() {
            places[number] = place as u32;
        }
        let choices = self.columns.iter_mut().flatten();
        for number in choices.flat_map(|choice| &mut choice.modules) {
            *number = places[*number as usize];
        }
        let unit = Unit {
            columns: self.columns,
            plans: self.plans.iter().map(|text| Bytes(text)).collect(),
            modules: modules.iter().map(|(_, (bytes, _))| Bytes(bytes)).collect(),
        };
        packer.add(&unit)
    }
}

/// What some kernels ask of a device.
#[derive(Default)]
struct Needs {
    requirements: BTreeSet<Requirement>,
    bindings: usize,
    immediates: usize,
}

impl Needs {
    fn of(kernels: &[&Kernel]) -> Self {
        let mut needs = Self::default();
        for variant in kernels.iter().flat_map(|kernel| &kernel.variants) {
            let bindings = variant.bindings.len() + usize::from(variant.has_auxiliary_binding());
            needs.requirements.extend(requirements(&variant.spirv));
            needs.bindings = needs.bindings.max(bindings);
            needs.immediates = needs.immediates.max(variant.immediates.len());
        }
        needs
    }
}

/// A few units that together need all that any does.
fn witnesses(units: &[(u32, Needs)]) -> Vec<u32> {
    let most = |amount: fn(&Needs) -> usize| units.iter().map(|unit| amount(&unit.1)).max();
    let mut bindings = most(|needs| needs.bindings);
    let mut immediates = most(|needs| needs.immediates);
    let mut seen = BTreeSet::new();
    let mut chosen = Vec::new();
    for (number, needs) in units {
        let known = seen.len();
        seen.extend(&needs.requirements);
        let binds_most = bindings.take_if(|most| *most == needs.bindings).is_some();
        let takes_most = immediates
            .take_if(|most| *most == needs.immediates)
            .is_some();
        if seen.len() > known || binds_most || takes_most {
            chosen.push(*number);
        }
    }
    chosen
}
