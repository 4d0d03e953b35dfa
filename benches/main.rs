//! `cargo bench` times every stage, and then holds the speed targets against their baselines.
//! `cargo bench -- suite` does only the latter, `cargo bench -- emulation` measures the costs in
//! `docs/reference/targets.md`, `cargo bench -- loading` times the start-up from a bundle,
//! `cargo bench -- scaling` compiles huge inputs, `cargo bench -- fortran` times `gangplank fc` and
//! its programs, and any other word picks stages by name.

mod emulation;
mod fortran;
mod loading;
mod scaling;
mod speed;
mod stages;
mod support;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use criterion::Criterion;
use gangplank_runtime::raw::Adapter;

fn main() -> ExitCode {
    let device = std::env::var("GANGPLANK_DEVICE").unwrap_or_else(|_| "auto".into());
    let adapter = Adapter::select(&device)
        .unwrap()
        .expect("the benchmarks need a GPU adapter, if only a software one");
    let filter = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    if filter.as_deref() == Some("suite") {
        let arguments = std::env::args().skip_while(|argument| argument != "suite");
        return speed::report(&adapter, &speed::Options::parse_from(arguments));
    }
    if filter.as_deref() == Some("loading") {
        return loading::report();
    } else if filter.as_deref() == Some("fortran") {
        return fortran::report();
    } else if filter.as_deref() == Some("scaling") {
        return scaling::report();
    } else if filter.as_deref() == Some("emulation") {
        emulation::measure(&adapter);
    } else {
        let criterion = Criterion::default()
            .warm_up_time(Duration::from_millis(200))
            .measurement_time(Duration::from_secs(1));
        let mut criterion = criterion.sample_size(20).configure_from_args();
        stages::text(&mut criterion);
        stages::lowering(&mut criterion);
        stages::running(&mut criterion, &adapter);
    }
    if filter.is_none() {
        speed::report(&adapter, &speed::Options::parse_from(["suite"]))
    } else {
        ExitCode::SUCCESS
    }
}
