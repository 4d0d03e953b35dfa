//! The bytes of `dense_resource`s, which follow the module.

use std::fmt::Write;

use indexmap::IndexMap;

use super::attrs::keyword_or_string;
use crate::resource::Resource;
use crate::{Attr, Ir, Op};

/// Writes the resources that `root` and the ops inside it use.
pub(super) fn write_used(out: &mut String, ir: &Ir, root: Op) {
    let mut used = IndexMap::new();
    let mut visit = |op| {
        for (_, attr) in ir.attrs(op) {
            collect(attr, &mut used);
        }
    };
    visit(root);
    ir.walk(root, &mut visit);
    for (name, resource) in used {
        let Some(bytes) = resource.bytes() else {
            continue;
        };
        let name = keyword_or_string(name);
        write!(out, "\n{{-# dialect_resources: {{builtin: {{{name}: \"0x")
            .expect("a string takes any text");
        for byte in resource
            .alignment()
            .to_le_bytes()
            .iter()
            .chain(bytes.iter())
        {
            let digit = |half: u8| char::from(b"0123456789ABCDEF"[usize::from(half)]);
            out.extend([digit(byte >> 4), digit(byte & 0xf)]);
        }
        out.push_str("\"}} #-}\n");
    }
}

fn collect<'a>(attr: &'a Attr, used: &mut IndexMap<&'a str, &'a Resource>) {
    match attr {
        Attr::Resource(_, resource) => {
            used.insert(&resource.name, resource);
        }
        Attr::Array(items) => {
            for item in items.iter() {
                collect(item, used);
            }
        }
        Attr::Dictionary(entries) => {
            for (_, value) in entries.iter() {
                collect(value, used);
            }
        }
        _ => {}
    }
}
