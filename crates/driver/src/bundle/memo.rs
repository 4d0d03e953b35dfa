//! The code of each `gpu.module` that a bundle has had compiled, so that another build can take it.
//!
//! Most kernels are scheduled alike for several targets, and most of those need nothing in which
//! the targets differ. Only the rest are compiled again.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gangplank_abi::{DeviceSpec, Target, Variant};
use gangplank_frontend::{Ir, Op};

use super::reuse;

/// A compiled `gpu.module`.
#[derive(Clone)]
pub(crate) struct Code {
    pub target: Target,
    /// The variants of each kernel.
    pub kernels: Vec<Vec<Variant>>,
    /// Whether a workaround might change it.
    pub is_at_risk: bool,
}

impl Code {
    fn stands_for(&self, target: &Target) -> bool {
        let mut wanted = target.clone();
        if !self.is_at_risk && self.target.device.workarounds.is_empty() {
            wanted.device = DeviceSpec {
                loop_cap: self.target.device.loop_cap,
                workarounds: self.target.device.workarounds,
                ..wanted.device
            };
        }
        reuse::variants_stand_for(self.kernels.iter().flatten(), &self.target, &wanted)
    }
}

#[derive(Default)]
pub(crate) struct Memo(Mutex<HashMap<Fingerprint, Vec<Arc<Code>>>>);

/// How one build uses a [`Memo`]. Builds that are made at the same time must not take each other's
/// code, or the bundle's bytes would depend on which came first.
#[derive(Clone, Copy)]
pub(crate) struct Sharing<'a> {
    pub memo: &'a Memo,
    pub adds: bool,
}

impl Sharing<'_> {
    /// The code of `gpu_module` for `target`, from an earlier build or else from `compile`.
    pub fn code<E>(
        self,
        ir: &Ir,
        gpu_module: Op,
        target: &Target,
        compile: impl FnOnce() -> Result<Code, E>,
    ) -> Result<Arc<Code>, E> {
        let key = Fingerprint::of(ir, gpu_module);
        let earlier = self.entries().get(&key).cloned().unwrap_or_default();
        if let Some(code) = earlier.into_iter().find(|code| code.stands_for(target)) {
            return Ok(code);
        }
        let code = Arc::new(compile()?);
        if self.adds {
            self.entries().entry(key).or_default().push(code.clone());
        }
        Ok(code)
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<Fingerprint, Vec<Arc<Code>>>> {
        self.memo.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A hash of all that is in a `gpu.module`, its name and locations too.
#[derive(PartialEq, Eq, Hash)]
struct Fingerprint(u64);

impl Fingerprint {
    fn of(ir: &Ir, gpu_module: Op) -> Self {
        let mut ops = vec![gpu_module];
        ir.walk(gpu_module, &mut |op| ops.push(op));
        let mut hasher = DefaultHasher::new();
        // Values and blocks count by the order in which they are met, since their ids differ.
        let mut values = HashMap::new();
        let mut blocks = HashMap::new();
        for op in ops {
            (ir.name(op), ir.loc(op).0, ir.attrs(op)).hash(&mut hasher);
            (ir.operands(op).len(), ir.next_op(op).is_some()).hash(&mut hasher);
            let inner = ir.regions(op).flat_map(|region| ir.blocks(region));
            let arguments = inner.clone().flat_map(|&block| ir.arguments(block));
            let mentioned = ir.operands(op).iter().chain(arguments).copied();
            for value in mentioned.chain(ir.results(op)) {
                (number(&mut values, value), ir.ty(value)).hash(&mut hasher);
            }
            for &block in inner.chain(ir.successors(op)) {
                number(&mut blocks, block).hash(&mut hasher);
            }
        }
        Self(hasher.finish())
    }
}

fn number<T: Hash + Eq>(seen: &mut HashMap<T, usize>, item: T) -> usize {
    let next = seen.len();
    *seen.entry(item).or_insert(next)
}
