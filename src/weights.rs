//! Weights from files: the elements of the globals and `dense_resource`s that a program only names.

mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use gangplank_driver::global_resource_name;
use gangplank_frontend::dialects::memref;
use gangplank_frontend::resource::Resource;
use gangplank_frontend::{Attr, Diagnostic, Ir, Loc, Module, Op, Type};

use crate::array::{Dtype, Kind, tuple};
use crate::error::Error;

/// By name.
#[derive(Clone, Default)]
pub struct Weights(BTreeMap<String, Weight>);

#[derive(Clone)]
struct Weight {
    bytes: Arc<[u8]>,
    /// The file that it is from, and its form. A bundle's own have neither.
    origin: Option<(Arc<str>, Form)>,
}

/// A type of number and a shape, or why it can't be read.
type Form = Result<(Dtype, Vec<u64>), String>;

impl Weights {
    /// Each is a `.npy`, `.npz` or safetensors file.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut weights = BTreeMap::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let file: Arc<str> = path.display().to_string().into();
            let arrays = files::read(path);
            let refuse = |cause| Error::new(format!("can't read the weights in {file}: {cause}"));
            for (name, array) in arrays.map_err(refuse)? {
                let (bytes, form) = match array {
                    Ok(array) => (array.bytes, Ok((array.dtype, array.shape))),
                    Err(cause) => (Vec::new(), Err(cause)),
                };
                let weight = Weight {
                    bytes: bytes.into(),
                    origin: Some((Arc::clone(&file), form)),
                };
                if weights.insert(name.clone(), weight).is_some() {
                    return Err(refuse(format!("there is already a weight `{name}`")));
                }
            }
        }
        Ok(Self(weights))
    }

    /// Those that the text in a bundle leaves out, since its host code has them.
    pub fn of_bundle(globals: &[Arc<[u8]>]) -> Self {
        let weight = |(number, bytes): (usize, &Arc<[u8]>)| {
            let bytes = Arc::clone(bytes);
            (
                global_resource_name(number),
                Weight {
                    bytes,
                    origin: None,
                },
            )
        };
        Self(globals.iter().enumerate().map(weight).collect())
    }

    /// Gives each global and each resource the weight of its name, in place of what the text has. A
    /// file may hold more than the program names, but not only that.
    pub fn apply(&self, Module { ir, root }: &mut Module) -> Result<(), Diagnostic> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut unused: BTreeSet<_> = self.0.values().filter_map(Weight::file).collect();
        let mut wanted = BTreeSet::new();
        for op in ir.collect(*root, |_| true) {
            let Some((key, ty, names)) = slot_of(ir, op) else {
                continue;
            };
            let found = names.iter().find_map(|name| self.0.get_key_value(name));
            wanted.extend(names);
            let Some((name, weight)) = found else {
                continue;
            };
            let refuse = |cause| Diagnostic::new(ir.loc(op), cause);
            weight.check(name, ty).map_err(refuse)?;
            unused.retain(|&file| Some(file) != weight.file());
            let resource = Resource::new(name, Some(Arc::clone(&weight.bytes)));
            ir.set_attr(op, key, Attr::Resource(ty, resource.into()));
        }
        let Some(&file) = unused.first() else {
            return Ok(());
        };
        let has = self.0.iter().filter(|it| it.1.file() == Some(file));
        let problem = format!("no weight in {file} has the name of a global or a resource");
        Err(Diagnostic::new(Loc::UNKNOWN, problem).with_help(format!(
            "the file has {}, and the program has {}",
            first_few(has.map(|it| it.0)),
            first_few(wanted.iter()),
        )))
    }
}

/// The attribute of `op` that a weight can fill, its shaped type, and the names that it goes by.
fn slot_of(ir: &Ir, op: Op) -> Option<(&'static str, Type, Vec<String>)> {
    let resource = ir.attrs(op).iter().find_map(|(key, attr)| match attr {
        Attr::Resource(ty, resource) => Some((*key, *ty, vec![resource.name.to_string()])),
        _ => None,
    });
    if ir.kind(op) != memref::GLOBAL {
        return resource;
    }
    let memref = ir.attr(op, "type")?.as_type()?.as_memref()?;
    let mut names = resource.map_or_else(Vec::new, |(.., names)| names);
    names.push(ir.symbol_name(op)?.to_owned());
    let ty = Type::tensor(&memref.shape, memref.element);
    Some(("initial_value", ty, names))
}

impl Weight {
    fn file(&self) -> Option<&str> {
        self.origin.as_ref().map(|(file, ..)| &**file)
    }

    fn check(&self, name: &str, ty: Type) -> Result<(), String> {
        let Some((file, form)) = &self.origin else {
            return Ok(());
        };
        let unread = |cause| format!("can't read the weight `{name}` in {file}: {cause}");
        let (dtype, shape) = form.as_ref().map_err(unread)?;
        let is_integer = |it: Dtype| matches!(it.kind, Kind::Signed | Kind::Unsigned);
        let has_dtype = Dtype::of(ty.element(), 64).is_some_and(|own| {
            own == *dtype || is_integer(own) && is_integer(*dtype) && own.bytes == dtype.bytes
        });
        let sizes = shape.iter().map(|&size| Some(size as i64));
        if has_dtype && ty.shape().is_some_and(|own| own.iter().copied().eq(sizes)) {
            return Ok(());
        }
        Err(format!(
            "the weight `{name}` in {file} is {dtype} of shape {}, which is no `{ty}`",
            tuple(shape)
        ))
    }
}

fn first_few<'a>(names: impl Iterator<Item = &'a String>) -> String {
    const SHOWN: usize = 5;
    let mut names: Vec<_> = names.take(SHOWN + 1).map(|it| format!("`{it}`")).collect();
    if let Some(last) = names.get_mut(SHOWN) {
        *last = "...".into();
    }
    if names.is_empty() {
        return "none".into();
    }
    names.join(", ")
}
