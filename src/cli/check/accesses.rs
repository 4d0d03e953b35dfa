//! The tables of `run --check --profile`.

use gangplank_frontend::Source;
use gangplank_interpreter::{AccessCount, AccessKind, Cost, Space};

use crate::table;

pub fn render(counts: &[AccessCount], source: &Source) -> String {
    let global = ["Global memory", "Requests", "Sectors", "Fewest", "Ratio"];
    let workgroup = [
        "Workgroup memory",
        "Requests",
        "Passes",
        "Fewest",
        "Bank conflicts",
    ];
    let mut parts = vec![
        "Accesses as scheduled for a GPU. A request is 32 neighbouring threads at one op.\n"
            .to_owned(),
    ];
    for (space, header) in [(Space::Global, global), (Space::Workgroup, workgroup)] {
        let counts: Vec<&AccessCount> =
            counts.iter().filter(|count| count.space == space).collect();
        if !counts.is_empty() {
            let kernels = counts.chunk_by(|a, b| a.kernel == b.kernel);
            parts.push(table::render(
                header,
                kernels.flat_map(|counts| kernel_rows(counts, source)),
            ));
        }
    }
    parts.join("\n")
}

/// The kernel's total, and then each of its accesses.
fn kernel_rows(counts: &[&AccessCount], source: &Source) -> Vec<[String; 5]> {
    let row = |name,
               cost @ Cost {
                   requests,
                   units,
                   fewest,
               }| {
        let excess = match counts[0].space {
            Space::Global => format!("{:.2}x", cost.ratio()),
            _ => (units - fewest).to_string(),
        };
        [
            name,
            requests.to_string(),
            units.to_string(),
            fewest.to_string(),
            excess,
        ]
    };
    let access = |count: &&AccessCount| {
        let kind = match count.kind {
            AccessKind::Read => "load",
            AccessKind::Write => "store",
            AccessKind::AtomicRead | AccessKind::AtomicWrite => "atomic",
        };
        row(
            format!("  {} {kind}", source.describe(count.loc)),
            count.cost,
        )
    };
    let total = row(
        counts[0].kernel.clone(),
        counts.iter().map(|count| count.cost).sum(),
    );
    std::iter::once(total)
        .chain(counts.iter().map(access))
        .collect()
}
