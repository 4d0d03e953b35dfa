//! Any bytes are either refused, or give programs that can be examined and written again.
//!
//! Checksums would stop nearly every change at the door, so an input that is no archive is made
//! into one: it is a manifest, a plan and a module, with a zero byte after each of the first two.

#![no_main]

use std::io::Write;

use gangplank_abi::bundle::{Bundle, Writer, has_signature};
use gangplank_abi::{Program, module};

fn archive(parts: &[u8]) -> Result<Vec<u8>, rawzip::Error> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    let names = ["manifest.json", "plans/0.json", "modules/0.spv"];
    for (name, contents) in names
        .into_iter()
        .zip(parts.splitn(names.len(), |&byte| byte == 0))
    {
        let (mut entry, checksum) = archive.new_file(name).start()?;
        let mut writer = checksum.wrap(&mut entry);
        writer.write_all(contents)?;
        let (_, descriptor) = writer.finish()?;
        entry.finish(descriptor)?;
    }
    archive.finish()
}

fn examine(program: &Program) {
    let variants = || program.kernels.iter().flat_map(|kernel| &kernel.variants);
    for variant in variants().filter(|variant| module::is_well_framed(&variant.spirv)) {
        module::requirements(&variant.spirv).for_each(|need| _ = need.is_met_by(&program.target));
    }
    let grids = program
        .offloads
        .iter()
        .flat_map(|offload| &offload.dispatches)
        .flat_map(|dispatch| &dispatch.grid);
    for expr in grids.chain(variants().flat_map(|variant| &variant.guard)) {
        for value in [i64::MIN, -1, 0, 3, i64::MAX] {
            expr.evaluate(&|_| Some(value));
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let bytes = if has_signature(input) {
        input.to_vec()
    } else {
        archive(input).unwrap()
    };
    let Ok(bundle) = Bundle::read(&bytes) else {
        return;
    };
    let _ = bundle.host_code();
    for program in bundle
        .builds
        .iter()
        .filter_map(|build| bundle.program(build).ok())
    {
        examine(&program);
        let mut writer = Writer::default();
        writer.add("again", &program).unwrap();
        let written = writer.finish();
        let again = Bundle::read(&written).unwrap();
        // Writing groups kernels by offload, so only a second round must change nothing.
        let grouped = again.program(&again.builds[0]).unwrap();
        let mut writer = Writer::default();
        writer.add("again", &grouped).unwrap();
        let written = writer.finish();
        let third = Bundle::read(&written).unwrap();
        assert_eq!(third.program(&third.builds[0]).unwrap(), grouped);
    }
});
