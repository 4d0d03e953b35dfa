//! Counts the ops that programs hold in device code, by type.

use std::collections::BTreeMap;
use std::fmt;

use gangplank_frontend::Module;
use gangplank_frontend::dialects::{Dialect, acc, gpu, scf};

/// The ops of the four dialects that are never generated, since `mlir-runner` can't judge them, or
/// a kernel can't hold them with these types and one-dimensional vectors.
const OUT_OF_SCOPE: &[&str] = &[
    "arith.scaling_extf",
    "arith.scaling_truncf",
    "vector.print",
    "vector.scalable.extract",
    "vector.scalable.insert",
    "vector.scan",
    "vector.type_cast",
    "vector.vscale",
    "vector.yield",
];

#[derive(Default)]
pub struct Coverage(BTreeMap<&'static str, BTreeMap<String, usize>>);

impl Coverage {
    pub fn add(&mut self, Module { ir, root }: &Module) {
        let is_offloaded = |op| {
            matches!(
                ir.kind(op),
                scf::PARALLEL | gpu::LAUNCH | acc::COMPUTE_REGION
            )
        };
        for op in ir.collect(*root, |op| ir.ancestors(op).any(is_offloaded)) {
            // An op counts for each type of element that it takes or gives.
            let values = ir.operands(op).iter().copied().chain(ir.results(op));
            let mut types: Vec<_> = values
                .map(|value| ir.ty(value).element().to_string())
                .collect();
            types.sort();
            types.dedup();
            let counts = self.0.entry(ir.kind(op).def().name).or_default();
            types
                .into_iter()
                .for_each(|ty| *counts.entry(ty).or_default() += 1);
        }
    }

    pub fn missing(&self) -> Vec<&'static str> {
        let ops = [
            Dialect::Arith,
            Dialect::Math,
            Dialect::Index,
            Dialect::Vector,
        ]
        .into_iter()
        .flat_map(Dialect::ops);
        ops.map(|op| op.name)
            .filter(|name| !self.0.contains_key(name) && !OUT_OF_SCOPE.contains(name))
            .collect()
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let types = crate::types::Scalar::ALL.map(|ty| ty.to_string());
        let mut row = |name: &str, cell: &dyn Fn(&String) -> String| {
            writeln!(
                f,
                "{name:30}{}",
                types
                    .iter()
                    .map(|ty| format!("{:>7}", cell(ty)))
                    .collect::<String>()
            )
        };
        row("", &String::clone)?;
        self.0.iter().try_for_each(|(name, counts)| {
            row(name, &|ty| {
                counts.get(ty).map_or(".".into(), usize::to_string)
            })
        })
    }
}
