//! Generates Fortran programs from seeds, and holds the device under both schedules, and the host,
//! against gfortran running them without their directives.
//!
//! `GANGPLANK_PROGRAMS` sets how many, and `GANGPLANK_SEED` the first seed.

use libtest_mimic::{Failed, Trial};

use crate::generate::{Program, generate};
use crate::pages::in_small_pages;
use crate::support::output;
use crate::workspace::Workspace;

const QUICK_RUN: u64 = 18;
/// What the programs of a quick run must have among them, by a part of its text.
const FEATURES: [&str; 9] = [
    "sheets(u)%v(i)",
    "chosen =>",
    "if (i <= 3) windows(i)%v =>",
    "t = triangle(",
    "!$omp critical",
    "write (*",
    "unified_shared_memory",
    "do round",
    "num_threads(3)",
];
/// Mostly the driver's own route. The others go through naga, and emulate more.
const TARGETS: [&str; 5] = ["desktop", "desktop", "metal", "desktop", "vulkan1.1"];

pub fn trials() -> impl Iterator<Item = Trial> {
    let setting = |name, default| {
        std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
    };
    let first = setting("GANGPLANK_SEED", 0);
    let count = setting("GANGPLANK_PROGRAMS", QUICK_RUN);
    (first..first + count)
        .map(|seed| Trial::test(format!("generated/{seed}"), move || check(seed)))
        .chain([Trial::test("generated/features", has_every_feature)])
}

fn has_every_feature() -> Result<(), Failed> {
    let files = (0..QUICK_RUN).flat_map(|seed| generate(seed).files);
    let all: String = files.map(|(_, text)| text).collect();
    let missing: Vec<_> = FEATURES.iter().filter(|it| !all.contains(*it)).collect();
    assert!(missing.is_empty(), "no program has {missing:?}");
    Ok(())
}

fn check(seed: u64) -> Result<(), Failed> {
    let program = generate(seed);
    agrees(seed, &program).map_err(|difference| {
        let kept = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed_{seed}"));
        std::fs::create_dir_all(&kept).unwrap();
        program
            .files
            .iter()
            .for_each(|(name, text)| std::fs::write(kept.join(name), text).unwrap());
        format!("{difference}\nThe program is in {}", kept.display()).into()
    })
}

fn agrees(seed: u64, program: &Program) -> Result<(), String> {
    let folder = Workspace::new();
    program
        .files
        .iter()
        .for_each(|(name, text)| folder.write(name, text));
    let names = || program.files.iter().map(|(name, _)| name);

    // Its checks prove that the program stays in bounds. Its modules have a folder of their own.
    std::fs::create_dir(folder.path("gnu")).unwrap();
    let flags = [
        "-fcheck=bounds",
        "-ffree-line-length-none",
        "-Jgnu",
        "-o",
        "serial",
    ];
    output(folder.command("gfortran").args(flags).args(names()))?;
    let wanted = output(&mut folder.program("serial"))?;

    let level = seed % 2 * 2;
    let target = TARGETS[seed as usize % TARGETS.len()];
    output(
        folder
            .fc(&format!(
                "-O{level} {} --target {target} -o offloaded",
                program.flags
            ))
            .args(names()),
    )?;
    let run = |device: &str, schedule: &str, page_bytes: Option<u64>| {
        let mut command = folder.program("offloaded");
        command
            .env("GANGPLANK_DEVICE", device)
            .env("GANGPLANK_SCHEDULE", schedule)
            .envs(page_bytes.map(|bytes| ("GANGPLANK_MAX_BUFFER_BYTES", bytes.to_string())));
        let printed = output(command.env("GANGPLANK_STATS", "stats.json"))?;
        if printed != wanted {
            return Err(format!(
                "on {device} {schedule}, for {target}, it printed\n{printed}instead of\n{wanted}"
            ));
        }
        let launches = folder.launches();
        if (launches == 0) != (device == "cpu") {
            return Err(format!("on {device} it launched {launches} kernels"));
        }
        Ok(())
    };
    run("cpu", "", None)?;
    run("vulkan", "gpu", None)?;
    run("vulkan", "software", None)?;
    let schedule = ["gpu", "software"][seed as usize / 2 % 2];
    in_small_pages(|bytes| run("vulkan", schedule, Some(bytes)))
}
