//! Any binary is either refused, or becomes a verified module that can be printed and given to the
//! serializer. Raising it as a shader doesn't panic either.

#![no_main]

use gangplank_frontend::{PrintOptions, print};
use gangplank_spirv_backend::{deserialize, serialize};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(gangplank_shader::raise(bytes, None, &[]));
    let Ok(module) = deserialize(bytes) else {
        return;
    };
    print(&module.ir, module.root, &PrintOptions::default());
    let shader = module
        .ir
        .children(module.root)
        .next()
        .expect("the module holds a spirv.module");
    // It may refuse, but not panic.
    drop(serialize(&module.ir, shader));
});
