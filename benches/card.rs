//! What the GPU's schedule comes to in AMD's machine code, beside WGSL that is written for a card.
//! These are counts, and no times.

mod cases;
mod isa;
mod radv;

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use self::cases::{CASES, Case, Element, Figure};
use self::radv::Compiled;
use crate::Report;
use crate::figures::{Goal, Row, Unit};
use crate::speed::shader::Shader;
use crate::speed::{Options, card_shaders};

const CONDITIONS: &str = "Counted in the machine code that RADV makes for an RX 6800. Nothing ran.";
/// How many more instructions than its WGSL a kernel may have.
const ALLOWANCE: f64 = 1.15;

/// Each table's name, its figure, and the goal of that.
const TABLES: [(&str, Figure, Option<Goal>); 6] = [
    ("card_reuse", Figure::Reuse, Some(Goal::AtLeast(12.0))),
    ("card_overlap", Figure::Overlap, Some(Goal::AtLeast(100.0))),
    ("card_wide", Figure::Wide, None),
    ("card_waves", Figure::Waves, Some(Goal::AtLeast(20.0))),
    ("card_blocks", Figure::Blocks, Some(Goal::AtLeast(132.0))),
    ("card_in_flight", Figure::InFlight, Some(Goal::AtLeast(2.0))),
];

pub fn names() -> Vec<&'static str> {
    CASES.iter().map(|case| case.name).collect()
}

pub fn measure(options: &Options, report: &mut Report) {
    let compile = |case: &'static Case| (case, case.compile(), best_wgsl(case));
    let all: Vec<_> = CASES
        .iter()
        .filter(|case| options.wants(case.name))
        .map(compile)
        .collect();
    for (case, ours, wgsl) in &all {
        keep(ours, &format!("{}.isa", case.name));
        if let Some(wgsl) = wgsl {
            keep(wgsl, &format!("{}.wgsl.isa", case.name));
        }
    }
    let mut instructions = Vec::new();
    for (case, ours, wgsl) in &all {
        let count = |compiled| rounded(case.measure(compiled, Figure::Instructions));
        let work = format!("`{}`", case.name);
        let row = match wgsl {
            Some(wgsl) => Row::new(work, Unit::Count, [count(ours), count(wgsl)])
                .with_goal(Goal::AtMost(ALLOWANCE)),
            None => Row::alone(work, Unit::Count, count(ours)),
        };
        instructions.push(row.with_margin(None));
    }
    report.add_under("card_instructions", instructions, CONDITIONS);

    for (name, figure, goal) in TABLES {
        let mut rows = Vec::new();
        for (case, ours, wgsl) in &all {
            if !case.held.iter().any(|held| held.0 == figure) {
                continue;
            }
            let count = |compiled| rounded(case.measure(compiled, figure));
            // The baselines' grids were not chosen to fill a large card.
            let wgsl = if matches!(figure, Figure::Blocks | Figure::InFlight) {
                &None
            } else {
                wgsl
            };
            let beside = wgsl.as_ref().map(|it| format!(" (WGSL: {})", count(it)));
            let work = format!("`{}`{}", case.name, beside.unwrap_or_default());
            let mut row = Row::alone(work, Unit::Count, count(ours)).with_margin(None);
            row.goal = goal;
            rows.push(row);
        }
        report.add_under(name, rows, CONDITIONS);
    }
}

/// Leaves the machine code in `target/tmp/card`, for whoever wants to know why a figure is as it is.
fn keep(compiled: &Compiled, name: &str) {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("card");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(name), compiled.listing()).unwrap();
}

fn rounded(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}

/// Of the variants for the case, that with the fewest instructions.
fn best_wgsl(case: &Case) -> Option<Compiled> {
    // The products of other layouts are held against the plain one.
    let name = match case.element {
        Element::Term { sums, bytes: 4, .. } if sums > 1 << 20 => "matmul",
        _ => case
            .name
            .trim_end_matches("_fast_math")
            .trim_end_matches("_unchecked"),
    };
    let variants = card_shaders(name).into_iter().map(|it| compile(&it));
    let instructions = |compiled: &Compiled| case.measure(compiled, Figure::Instructions);
    variants.min_by(|a, b| instructions(a).total_cmp(&instructions(b)))
}

/// The shader's first dispatch, as wgpu would give it to the driver without checks.
fn compile(shader: &Shader) -> Compiled {
    let (entry, grid) = shader.dispatches[0];
    let module = naga::front::wgsl::parse_str(&shader.source()).unwrap();
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).unwrap();
    let options = spv::Options {
        lang_version: (1, 3),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shader.spv");
    std::fs::write(&path, bytemuck::cast_slice(&words)).unwrap();
    let entry_point = module.entry_points.iter().find(|it| it.name == entry);
    let block = entry_point.unwrap().workgroup_size.map(i64::from);
    Compiled::of_module(&path, entry, grid.map(|blocks| blocks as i64), block)
}
