//! A shader that its raised module keeps, so that a bundle can take inputs in the shader's terms.
//!
//! The module keeps the shader itself rather than its [`Interface`], which then need not be
//! trusted: it is made afresh.

use gangplank_frontend::{Attr, Module, Result, Type};

use crate::interface::Interface;
use crate::{Shader, new_module, refusal, values};

const KEPT: &str = "gangplank.shader";

/// Like [`crate::raise`].
pub fn raise(bytes: &[u8], entry: Option<&str>, constants: &[(String, String)]) -> Result<Module> {
    let mut module = crate::raise(bytes, entry, constants)?;
    let ty = Type::tensor(&[Some(bytes.len() as i64)], Type::I8);
    let code = Attr::dense(ty, bytes.iter().copied().map(u64::from).collect::<Vec<_>>());
    let pair = |(name, text): &(String, String)| {
        Attr::Array([Attr::string(name), Attr::string(text)].into())
    };
    let mut fields = vec![
        ("code", code),
        (
            "constants",
            Attr::Array(constants.iter().map(pair).collect()),
        ),
    ];
    fields.extend(entry.map(|entry| ("entry", Attr::string(entry))));
    let kept = Attr::Dictionary(fields.into());
    module.ir.set_attr(module.root, KEPT, kept);
    Ok(module)
}

/// That of the `wanted` entry point, if `module` keeps a shader.
pub fn interface(module: &Module, wanted: Option<&str>) -> Result<Option<Interface>> {
    let Some(kept) = module.ir.attr(module.root, KEPT) else {
        return Ok(None);
    };
    let (bytes, constants) = read(kept).ok_or_else(|| refusal("its shader is damaged"))?;
    let shader = Shader::read(&bytes)?;
    let entry = shader.choose(wanted.or(kept.field("entry").and_then(Attr::as_str)))?;
    let values = values(&shader.constants(entry)?, &constants)?;
    shader.raise(&mut new_module(), entry, &values).map(Some)
}

type Constants = Vec<(String, String)>;

fn read(kept: &Attr) -> Option<(Vec<u8>, Constants)> {
    let Attr::Dense(_, code) = kept.field("code")? else {
        return None;
    };
    let pair = |pair: &Attr| match pair.as_array()? {
        [name, text] => Some((name.as_str()?.to_owned(), text.as_str()?.to_owned())),
        _ => None,
    };
    let constants = kept.field("constants")?.as_array()?.iter().map(pair);
    let bytes = code.iter().map(|&byte| byte as u8).collect();
    Some((bytes, constants.collect::<Option<_>>()?))
}
