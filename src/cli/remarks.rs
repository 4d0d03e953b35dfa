//! `--remarks`.

use gangplank::driver;
use gangplank_abi::Target;
use gangplank_frontend::{Module, Source};

use crate::{Failure, report};

#[derive(Default, clap::Args)]
pub struct RemarkOptions {
    /// Say how each OpenACC or OpenMP loop is mapped, or what keeps it sequential, and what is
    /// copied implicitly
    #[arg(long)]
    pub remarks: bool,
}

impl RemarkOptions {
    /// Translates the directives of `module`, and gives its warnings and any remarks that were
    /// asked for. The CPU reference has no `target`.
    pub fn lower_directives(
        &self,
        source: &Source,
        module: &mut Module,
        target: Option<&Target>,
    ) -> Result<(), Failure> {
        let remarks = driver::lower_directives(module, target)
            .map_err(|error| Failure::located(source, &error))?;
        for remark in remarks
            .iter()
            .filter(|remark| self.remarks || remark.is_warning)
        {
            let place = source
                .line_column(remark.loc)
                .map_or(String::new(), |(line, column)| format!(":{line}:{column}"));
            report(&format!(
                "{}{place}: {}: {}",
                source.name(),
                remark.label(),
                remark.message
            ));
        }
        Ok(())
    }
}
