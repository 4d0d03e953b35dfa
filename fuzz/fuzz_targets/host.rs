//! Any bytes are either refused as host code, or run to an end or an error without a panic.
//!
//! An input is what a bundle has as `host.bin`. There is no device, so each launch is an error.

#![no_main]

use gangplank_abi::host::HostCode;
use gangplank_runtime::raw::host::{Machine, Stop, Thread};

const MAX_PAUSES: usize = 2;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(mut code) = postcard::from_bytes::<HostCode>(input) else {
        return;
    };
    code.globals = [&[1; 4][..], &[2; 8], &[3; 64], &[]].map(Into::into).into();
    if code.verify().is_err() {
        return;
    }
    let mut machine = Machine::new(None, None);
    machine.max_allocated_bytes = 1 << 20;
    machine.define_globals(&code.globals);
    for export in code.exports.iter().take(16) {
        code.signature(export);
        let mut thread = Thread::default();
        thread.start(&code, export.function as usize, &[]);
        for _ in 0..MAX_PAUSES {
            match thread.run(&code, &mut machine, &mut [0; 1 << 12].as_mut_slice()) {
                Ok(Stop::Paused) => {}
                Ok(_) => break,
                Err(_) => {
                    code.describe(thread.origin(&code));
                    break;
                }
            }
        }
    }
});
