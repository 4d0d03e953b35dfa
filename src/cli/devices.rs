//! `gangplank devices`.

use std::fmt::Write;

use gangplank_frontend::target;
use gangplank_runtime::raw::{Adapter, wanted_schedule};

use crate::{Failure, files};

pub fn run() -> Result<(), Failure> {
    wanted_schedule()?;
    let mut text = String::new();
    for (index, adapter) in Adapter::list().iter().enumerate() {
        let name = adapter.name();
        let backend = adapter.backend();
        let kind = adapter.kind();
        let driver = adapter.driver();
        let _ = writeln!(text, "{index}: {name} ({backend}, {kind}, {driver})");
        if let Some(compiler) = adapter.hlsl_compiler() {
            let _ = writeln!(text, "   HLSL compiler: {compiler}");
        }
        let _ = writeln!(text, "   target: {}", target::to_text(&adapter.target()));
    }
    text.push_str("cpu: the built-in CPU reference\n");
    files::print(&text)
}
