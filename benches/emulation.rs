//! What each feature costs on each target, against the same kernel at 32 bits on the device's own
//! target.

use std::fmt::Write;
use std::path::Path;

use gangplank_abi::Target;
use gangplank_runtime::raw::Adapter;

use crate::support::features::{COSTS_FILE, FEATURES};
use crate::support::ours;
use crate::support::timing::Clock;

pub fn measure(adapter: &Adapter) {
    let mut table = String::new();
    for feature in FEATURES {
        let plain = if feature.element.starts_with('i') {
            "i32"
        } else {
            "f32"
        };
        let mut contenders = vec![ours::probe(
            adapter,
            &adapter.target(),
            &feature.program(plain),
        )];
        let targets = Target::PRESETS
            .iter()
            .filter_map(|name| Target::preset(name));
        contenders.extend(
            targets.map(|target| ours::probe(adapter, &target, &feature.program(feature.element))),
        );
        println!(
            "{}, native with {}",
            feature.name,
            feature.capability.unwrap_or("no capability")
        );
        let times = Clock::Wall.medians(&mut contenders);
        for (target, time) in Target::PRESETS.iter().zip(&times[1..]) {
            let _ = writeln!(
                table,
                "{}\t{target}\t{:.1}",
                feature.name,
                time.div_duration_f64(times[0])
            );
        }
    }
    print!("{table}");
    std::fs::write(
        Path::new(env!("CARGO_MANIFEST_DIR")).join(COSTS_FILE),
        table,
    )
    .unwrap();
}
