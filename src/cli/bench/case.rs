//! A *case* is one thing to measure: a file, for a target, at a size.

use super::measure::Runner;
use super::sweep::{Size, Sweep};
use crate::Failure;
use crate::files::InputFile;
use crate::job::JobOptions;

pub struct Case<'a> {
    pub file: &'a InputFile,
    /// With at most one target, and with the size in its inputs.
    pub options: JobOptions,
    pub size: Option<Size>,
    /// What tells it from the other cases of its size.
    pub label: String,
}

impl<'a> Case<'a> {
    /// For each size, every file for every target.
    pub fn all(
        options: &JobOptions,
        files: &'a [InputFile],
        sweep: Option<&Sweep>,
    ) -> Result<Vec<Vec<Self>>, Failure> {
        let targets = options.target.one_by_one();
        let sizes = match sweep {
            Some(sweep) => sweep.sizes().map(Some).collect(),
            None => vec![None],
        };
        let mut groups = Vec::new();
        for size in sizes {
            let mut options = options.clone();
            if let Some(size) = &size {
                resize(&mut options, size)?;
            }
            let mut group = Vec::new();
            for file in files {
                for target in &targets {
                    let label = match target.name() {
                        Some(name) if targets.len() > 1 && files.len() == 1 => name.to_owned(),
                        Some(name) => format!("{} for {name}", file.name),
                        None => file.name.clone(),
                    };
                    options.target = target.clone();
                    group.push(Self {
                        file,
                        options: options.clone(),
                        size: size.clone(),
                        label,
                    });
                }
            }
            groups.push(group);
        }
        Ok(groups)
    }

    /// On a device of its own.
    pub fn load(&self) -> Result<Runner, Failure> {
        Runner::load(self.file, &self.options)
    }
}

fn resize(options: &mut JobOptions, size: &Size) -> Result<(), Failure> {
    let mut is_used = false;
    let mut fill = |text: &str| {
        let filled = size.fill(text).map_err(Failure::Usage)?;
        is_used |= filled != text;
        Ok::<_, Failure>(filled)
    };
    let call = &mut options.call;
    for input in &mut call.input {
        if let Some(text) = input.to_str() {
            *input = fill(text)?.into();
        }
    }
    if let Some(grid) = &mut call.grid {
        *grid = fill(grid)?;
    }
    if !is_used {
        let name = &size.name;
        return Err(Failure::Usage(format!(
            "no --input or --grid has {{{name}}}, so every size of --sweep would be the same"
        )));
    }
    Ok(())
}
