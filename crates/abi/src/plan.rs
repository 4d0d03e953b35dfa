//! Launch plans: what the runtime does when an offload is called.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{ArgumentType, Expr, Fault, Kernel, ScalarType, Target, Variant};

/// All device code of one source file, compiled for one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub target: Target,
    pub offloads: Vec<Offload>,
    pub kernels: Vec<Kernel>,
}

impl Program {
    /// Adds offloads whose dispatches number these kernels from 0.
    pub fn append(&mut self, offloads: impl IntoIterator<Item = Offload>, kernels: Vec<Kernel>) {
        for mut offload in offloads {
            offload.shift_kernels(self.kernels.len());
            self.offloads.push(offload);
        }
        self.kernels.extend(kernels);
    }
}

/// What the host calls. Expressions are over `arguments`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offload {
    pub name: String,
    pub arguments: Vec<ArgumentType>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub discards: Vec<Discard>,
    pub scratch: Vec<Scratch>,
    /// In order: each sees what the earlier ones wrote.
    pub dispatches: Vec<Dispatch>,
    /// Each result is the first element of the scratch buffer with this number.
    pub results: Vec<u32>,
    /// If one fails, nothing is launched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Box<Fallback>>,
    /// What the source calls each argument. A name may be empty, and so may the list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// It serves only profiles, and holds for the fallback too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub work: Vec<Work>,
}

/// An estimate of what the kernels of one [`Kernel::location`] do together, at a launch where
/// `applies` is not 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub location: String,
    pub applies: Expr,
    /// The least traffic with memory: each element that is read, and each that is written, once.
    pub bytes: Expr,
    /// Operations on floats of up to 32 bits, and on `f64`. `None` if the data decides how many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operations: Option<[Expr; 2]>,
}

/// Where `applies` is not 0, a kernel would use `index` as a subscript. It must be from `first` to
/// just before `end`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub applies: Expr,
    pub index: Expr,
    /// What a message adds to each of the three.
    pub origin: Expr,
    pub first: Expr,
    pub end: Expr,
    pub fault: Fault,
}

/// What runs instead of an offload's own scratch buffers and dispatches, at launches where its
/// subscripts might leave their bounds. Its kernels test them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fallback {
    /// Where this is not 0, they can't.
    pub unless: Expr,
    pub plan: Offload,
}

impl Offload {
    pub fn with_fallback(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.fallback.as_ref().map(|fallback| &fallback.plan))
    }

    /// The numbers of the arguments that some dispatch binds for writing. `variants_of` takes an index
    /// into [`Program::kernels`].
    pub fn written<'a>(&self, variants_of: impl Fn(usize) -> Vec<&'a Variant>) -> BTreeSet<u32> {
        let mut written = BTreeSet::new();
        let dispatches = self.with_fallback().flat_map(|plan| &plan.dispatches);
        for dispatch in dispatches.flat_map(Dispatch::with_substitute) {
            let variants = variants_of(dispatch.kernel as usize).into_iter();
            let bindings = variants.flat_map(|variant| &variant.bindings);
            for &number in bindings
                .filter(|it| it.writable)
                .flat_map(|it| &it.arguments)
            {
                if let Some(&Operand::Buffer(argument)) = dispatch.operands.get(number as usize) {
                    written.insert(argument);
                }
            }
        }
        written
    }

    /// Visits each index into [`Program::kernels`].
    pub fn visit_kernel_numbers(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        for dispatch in &mut self.dispatches {
            visit(&mut dispatch.kernel);
            if let Some(substitute) = &mut dispatch.otherwise {
                visit(&mut substitute.kernel);
            }
        }
        if let Some(fallback) = &mut self.fallback {
            fallback.plan.visit_kernel_numbers(visit);
        }
    }

    /// For when `earlier` more kernels come before its own.
    pub fn shift_kernels(&mut self, earlier: usize) {
        self.visit_kernel_numbers(&mut |number| *number = number.saturating_add(earlier as u32));
    }

    /// The types of its results, but for those of a malformed plan that lie in no scratch buffer.
    pub fn result_types(&self) -> impl Iterator<Item = ScalarType> {
        self.results
            .iter()
            .filter_map(|&number| Some(self.scratch.get(number as usize)?.element))
    }
}

/// Where `condition` is not 0, the offload writes all of a contiguous buffer argument before it
/// reads any of it, so what that holds need not be uploaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discard {
    pub argument: u32,
    pub condition: Expr,
}

/// An uninitialized one-dimensional device buffer that lives for one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scratch {
    pub element: ScalarType,
    pub length: Expr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    /// An index into [`Program::kernels`].
    pub kernel: u32,
    /// With 0 along an axis the dispatch is skipped. A grid over the device's limit is split.
    pub grid: [Expr; 3],
    pub block: [Expr; 3],
    /// One per argument of the kernel.
    pub operands: Vec<Operand>,
    /// Its *substitute*: a slower dispatch with the same effect, which runs in its place if no
    /// variant of the kernel suits the launch. That has no substitute of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub otherwise: Option<Box<Self>>,
}

impl Dispatch {
    pub fn with_substitute(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.otherwise.as_deref())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operand {
    /// Truncated to the kernel argument's type.
    Scalar(Expr),
    /// A buffer argument of the offload.
    Buffer(u32),
    Scratch(u32),
}
