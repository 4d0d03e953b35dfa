//! Any text is either refused with a message, or prints in both forms as text that is read again.

#![no_main]

use gangplank_frontend::{
    Module, ParseOptions, PrintOptions, Result, Source, parse, print, verify,
};

fn read(source: &Source) -> Result<Module> {
    let module = parse(
        source,
        &ParseOptions {
            allow_unregistered: true,
            range: None,
        },
    )?;
    verify(&module.ir, module.root)?;
    Ok(module)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("input", text);
    let module = match read(&source) {
        Ok(module) => module,
        Err(error) => return assert!(!error.render(&source).is_empty()),
    };
    for generic in [false, true] {
        let printed = Source::new(
            "printed",
            print(
                &module.ir,
                module.root,
                &PrintOptions {
                    generic,
                    debug_info: true,
                },
            ),
        );
        if let Err(error) = read(&printed) {
            panic!("{}", error.render(&printed));
        }
    }
});
