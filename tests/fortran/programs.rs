//! The programs that must run, and those that must be refused.

use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::support::{Outcome, files, outcome, output};
use crate::workspace::{Workspace, sources};

const FLOAT_TOLERANCE: f64 = 1e-9;
pub const ERROR: &str = "! error: ";
pub const WARNING: &str = "! warning: ";

pub fn trials() -> impl Iterator<Item = Trial> {
    let each = |folder: &'static str, check: fn(&Path) -> Result<(), Failed>| {
        files(&sources().join(folder), "f90")
            .into_iter()
            .map(move |path| {
                let name = format!("{folder}{}", path.file_stem().unwrap().display());
                Trial::test(name, move || check(&path))
            })
    };
    let folders = [
        each("", runs_everywhere),
        each("pitfalls/", runs),
        each("refused/", is_refused),
        each("faulty/", is_stopped),
    ];
    folders.into_iter().flatten()
}

pub fn language_flag(source: &Path) -> &'static str {
    match source
        .file_name()
        .and_then(|name| name.to_str()?.split('_').next())
    {
        Some("acc") => "-fopenacc",
        Some("omp") => "-fopenmp",
        Some("dc") => "-fdo-concurrent-to-openmp=device",
        _ => panic!(
            "the name of {} must start with acc_, omp_ or dc_",
            source.display()
        ),
    }
}

/// Builds `source`, which must get the warnings that its comments give, and no others.
pub fn build(folder: &Workspace, source: &Path, flags: &str) -> Result<(), Failed> {
    let run = outcome(folder.fc(flags).arg(source));
    let wanted = marked(source, WARNING);
    let is_said = |(place, message): &(String, String)| {
        run.stderr.lines().any(|line| {
            line.contains(place) && line.contains(" warning: ") && line.contains(message)
        })
    };
    match run.status == Some(0)
        && run.stderr.lines().count() == wanted.len()
        && wanted.iter().all(is_said)
    {
        true => Ok(()),
        false => Err(format!(
            "the warnings {wanted:?} were expected, and it ended with {:?}:\n{}",
            run.status, run.stderr
        )
        .into()),
    }
}

/// The place and the text of each comment that starts with `mark`.
pub fn marked(source: &Path, mark: &str) -> Vec<(String, String)> {
    let name = source.file_name().unwrap().display();
    let text = std::fs::read_to_string(source).unwrap();
    let comment = |(number, line): (u32, &str)| {
        Some((
            format!("{name}:{number}:"),
            line.split_once(mark)?.1.to_owned(),
        ))
    };
    (1..).zip(text.lines()).filter_map(comment).collect()
}

/// An executable, a device and a schedule.
type Run = (&'static str, &'static str, Option<&'static str>);

const ON_HOST: Run = ("plain", "cpu", None);
const ON_VULKAN: [Run; 2] = [
    ("plain", "vulkan", Some("software")),
    ("plain", "vulkan", Some("gpu")),
];
const THROUGH_NAGA: [Run; 3] = [
    ("plain", "gl", Some("software")),
    ("metal", "vulkan", Some("software")),
    ("metal", "vulkan", Some("gpu")),
];

fn runs_everywhere(source: &Path) -> Result<(), Failed> {
    let folder = Workspace::new();
    let flag = language_flag(source);
    build(
        &folder,
        source,
        &format!("{flag} -O2 --target desktop --target webgpu -o plain"),
    )?;
    // The second target is for a driver that has less than Metal, such as SwiftShader.
    build(
        &folder,
        source,
        &format!("{flag} --target metal --target webgpu -o metal"),
    )?;
    prints_expected(
        &folder,
        source,
        [ON_HOST].into_iter().chain(ON_VULKAN).chain(THROUGH_NAGA),
    )
}

fn runs(source: &Path) -> Result<(), Failed> {
    let folder = Workspace::new();
    build(
        &folder,
        source,
        &format!("{} -O2 --target desktop -o plain", language_flag(source)),
    )?;
    prints_expected(&folder, source, [ON_HOST].into_iter().chain(ON_VULKAN))
}

fn prints_expected(
    folder: &Workspace,
    source: &Path,
    runs: impl Iterator<Item = Run>,
) -> Result<(), Failed> {
    let expected = std::fs::read_to_string(source.with_extension("expected"))?;
    for (program, device, schedule) in runs {
        let mut command = folder.program(program);
        command
            .env("GANGPLANK_DEVICE", device)
            .env("GANGPLANK_SCHEDULE", schedule.unwrap_or_default());
        let printed = output(command.env("GANGPLANK_STATS", "stats.json"))?;
        // A warning may say that a loop stays on the host, or that it has no effect.
        let is_idle = folder.launches() == 0 && !marked(source, WARNING).is_empty();
        if folder.stats()["schedule"].as_str() != schedule && !is_idle {
            return Err(format!(
                "on {device} `{program}` did not run under the schedule {schedule:?}"
            )
            .into());
        }
        let [found, wanted] =
            [&printed, &expected].map(|text| text.split_whitespace().collect::<Vec<_>>());
        if found.len() != wanted.len()
            || !found
                .iter()
                .zip(&wanted)
                .all(|(found, wanted)| agree(found, wanted))
        {
            return Err(format!(
                "on {device} under {schedule:?} `{program}` printed\n{printed}\n\
                 instead of\n{expected}"
            )
            .into());
        }
        if (folder.launches() == 0) != (device == "cpu") && !is_idle {
            return Err(format!(
                "on {device} `{program}` launched {} kernels",
                folder.launches()
            )
            .into());
        }
    }
    Ok(())
}

/// Integers must be equal, and floats close.
pub fn agree(found: &str, wanted: &str) -> bool {
    let float = |word: &str| word.parse::<f64>().ok().filter(|_| word.contains('.'));
    found == wanted
        || float(found)
            .zip(float(wanted))
            .is_some_and(|(a, b)| (a - b).abs() <= FLOAT_TOLERANCE * b.abs())
}

fn is_refused(source: &Path) -> Result<(), Failed> {
    let folder = Workspace::new();
    let run = outcome(
        folder
            .fc("--target desktop -o program")
            .arg(language_flag(source))
            .arg(source),
    );
    assert!(!folder.path("program").exists());
    has_error(source, &run)
}

/// The run must end before the program can print a result.
fn is_stopped(source: &Path) -> Result<(), Failed> {
    let folder = Workspace::new();
    build(
        &folder,
        source,
        &format!("{} -O2 --target desktop -o program", language_flag(source)),
    )?;
    ["software", "gpu"].into_iter().try_for_each(|schedule| {
        let run = outcome(
            folder
                .program("program")
                .env("GANGPLANK_SCHEDULE", schedule),
        );
        assert_eq!(run.stdout, "");
        has_error(source, &run)
    })
}

fn has_error(source: &Path, run: &Outcome) -> Result<(), Failed> {
    let (place, message) = marked(source, ERROR)
        .pop()
        .ok_or_else(|| format!("no line has `{ERROR}`"))?;
    // The message may show the source line, which has the same text.
    let is_said = run
        .stderr
        .lines()
        .any(|said| said.contains(&message) && !said.contains(ERROR));
    match run.status == Some(1) && is_said && run.stderr.contains(&place) {
        true => Ok(()),
        false => Err(format!(
            "`{message}` at {place} was expected, but it ended with {:?}:\n{}",
            run.status, run.stderr
        )
        .into()),
    }
}
