//! What `run --check` prints: its findings, and with `--profile` the cost of each access.

use std::io::Write;

use gangplank::session::Array;
use gangplank_frontend::Source;
use gangplank_interpreter::{AccessCount, AccessKind, Cost, Severity, Space};

use crate::job::Job;
use crate::{Failure, report, table};

/// Stands in for [`Job::run`]. What is printed and given is the CPU reference's.
pub fn run(job: &mut Job, wanted: &[usize], output: &mut dyn Write) -> Result<Vec<Array>, Failure> {
    let Job { session, call } = job;
    let checked = session.check(call, wanted, output)?;
    for finding in &checked.findings {
        report(&match finding.severity {
            Severity::Error => finding.diagnostic.render(&session.source),
            Severity::Warning => finding.diagnostic.render_warning(&session.source),
            Severity::Note => finding.diagnostic.render_note(&session.source),
        });
    }
    if checked.outcome.is_ok() && checked.found_errors() {
        return Err(Failure::Reported);
    }
    Ok(checked.outcome?)
}

pub fn access_tables(counts: &[AccessCount], source: &Source) -> String {
    let global = ["Global memory", "Requests", "Sectors", "Fewest", "Ratio"];
    let workgroup = [
        "Workgroup memory",
        "Requests",
        "Passes",
        "Fewest",
        "Bank conflicts",
    ];
    let mut text =
        "Accesses as scheduled for a GPU. A request is 32 neighbouring threads at one op.\n"
            .to_owned();
    for (space, header) in [(Space::Global, global), (Space::Workgroup, workgroup)] {
        let counts: Vec<_> = counts.iter().filter(|it| it.space == space).collect();
        let mut rows = Vec::new();
        for kernel in counts.chunk_by(|a, b| a.kernel == b.kernel) {
            let total = kernel.iter().map(|count| count.cost).sum();
            rows.push(row(kernel[0].kernel.clone(), space, total));
            for count in kernel {
                let kind = match count.kind {
                    AccessKind::Read => "load",
                    AccessKind::Write => "store",
                    AccessKind::AtomicRead | AccessKind::AtomicWrite => "atomic",
                };
                let name = format!("  {} {kind}", source.describe(count.loc));
                rows.push(row(name, space, count.cost));
            }
        }
        if !rows.is_empty() {
            text += &format!("\n{}", table::render(header, rows));
        }
    }
    text
}

fn row(name: String, space: Space, cost: Cost) -> [String; 5] {
    let excess = match space {
        Space::Global => format!("{:.2}x", cost.ratio()),
        _ => (cost.units - cost.fewest).to_string(),
    };
    let [requests, units, fewest] =
        [cost.requests, cost.units, cost.fewest].map(|it| it.to_string());
    [name, requests, units, fewest, excess]
}
