//! `--remarks`.

use gangplank::driver::describe_remarks;
use gangplank_frontend::Source;
use gangplank_frontend::diagnostic::Remark;

use crate::report;

#[derive(Clone, Default, clap::Args)]
pub struct RemarkOptions {
    /// Say where each loop, copy and kernel runs, what keeps it sequential or on the host, and
    /// what is copied implicitly
    #[arg(long)]
    pub remarks: bool,
}

impl RemarkOptions {
    /// Prints the warnings, and the other remarks if they were asked for.
    pub fn report(&self, source: &Source, remarks: &[Remark]) {
        for line in describe_remarks(source, remarks, self.remarks) {
            report(&line);
        }
    }
}
