//! The programs that must run, and those that must be refused.

use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::support::{files, outcome, output};
use crate::workspace::{Workspace, sources};

const FLOAT_TOLERANCE: f64 = 1e-9;
const MARK: &str = "! error: ";

pub fn trials() -> impl Iterator<Item = Trial> {
    let each = |folder: &'static str, check: fn(&Path) -> Result<(), Failed>| {
        files(&sources().join(folder), "f90").into_iter().map(move |path| {
            let name = format!("{folder}{}", path.file_stem().unwrap().display());
            Trial::test(name, move || check(&path))
        })
    };
    each("", runs).chain(each("refused/", is_refused))
}

fn language_flag(source: &Path) -> &'static str {
    match source.file_name().and_then(|name| name.to_str()?.split('_').next()) {
        Some("acc") => "-fopenacc",
        Some("omp") => "-fopenmp",
        Some("dc") => "-fdo-concurrent-to-openmp=device",
        _ => panic!("the name of {} must start with acc_, omp_ or dc_", source.display()),
    }
}

fn runs(source: &Path) -> Result<(), Failed> {
    let (folder, expected) = (Workspace::new(), std::fs::read_to_string(source.with_extension("expected"))?);
    for (program, flags) in [("plain", "-O2 --target desktop --target webgpu"), ("metal", "--target metal")] {
        output(folder.fc(flags).args([language_flag(source), "-o", program]).arg(source))?;
    }
    let mut runs = vec![("plain", "cpu", None), ("plain", "gl", Some("software"))];
    runs.extend(
        ["plain", "metal"]
            .into_iter()
            .flat_map(|it| ["software", "gpu"].map(|schedule| (it, "vulkan", Some(schedule)))),
    );
    for (program, device, schedule) in runs {
        let mut command = folder.program(program);
        command.env("GANGPLANK_DEVICE", device).env("GANGPLANK_SCHEDULE", schedule.unwrap_or_default());
        let printed = output(command.env("GANGPLANK_STATS", "stats.json"))?;
        if folder.stats()["schedule"].as_str() != schedule {
            return Err(format!("on {device} `{program}` did not run under the schedule {schedule:?}").into());
        }
        let [found, wanted] = [&printed, &expected].map(|text| text.split_whitespace().collect::<Vec<_>>());
        if found.len() != wanted.len() || !found.iter().zip(&wanted).all(|(found, wanted)| agree(found, wanted)) {
            return Err(format!(
                "on {device} under {schedule:?} `{program}` printed\n{printed}\ninstead of\n{expected}"
            )
            .into());
        }
        if (folder.launches() == 0) != (device == "cpu") {
            return Err(format!("on {device} `{program}` launched {} kernels", folder.launches()).into());
        }
    }
    Ok(())
}

/// Integers must be equal, and floats close.
fn agree(found: &str, wanted: &str) -> bool {
    let float = |word: &str| word.parse::<f64>().ok().filter(|_| word.contains('.'));
    found == wanted || float(found).zip(float(wanted)).is_some_and(|(a, b)| (a - b).abs() <= FLOAT_TOLERANCE * b.abs())
}

fn is_refused(source: &Path) -> Result<(), Failed> {
    let (folder, text) = (Workspace::new(), std::fs::read_to_string(source)?);
    let marked = (1..).zip(text.lines()).find_map(|(number, line)| Some((number, line.split_once(MARK)?.1)));
    let (line, message) = marked.ok_or_else(|| format!("no line has `{MARK}`"))?;
    let run = outcome(folder.fc("--target desktop -o program").arg(language_flag(source)).arg(source));
    // The message shows the source line, which has the same text.
    let is_said = run.stderr.lines().any(|said| said.contains(message) && !said.contains(MARK));
    let place = format!("{}:{line}:", source.file_name().unwrap().display());
    match run.status == Some(1) && is_said && run.stderr.contains(&place) && !folder.path("program").exists() {
        true => Ok(()),
        false => {
            Err(format!("`{message}` at {place} was expected, but it ended with {:?}:\n{}", run.status, run.stderr)
                .into())
        }
    }
}
