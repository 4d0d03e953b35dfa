//! *Raises* a compute shader: turns its SPIR-V back into a `gpu.func` of `arith`, `math`, `memref`
//! and `cf` ops, with an offload that launches it. WGSL first goes through naga to SPIR-V.
//!
//! From there a shader is a kernel like any other. The usual passes emulate what the target lacks,
//! a bundle can hold it, and the CPU reference can run and check it.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod binary;
pub mod interface;
pub mod kept;
mod raise;
mod types;
mod uses;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::borrow::Cow;

use gangplank_frontend::dialects::{builtin, gpu};
use gangplank_frontend::{Attr, Diagnostic, Ir, Loc, Module, NewOp, Op, Result, Source, verify};
use gangplank_spirv_backend::{is_binary, reader};

use self::binary::Binary;
use self::interface::{Constant, Interface};
use self::raise::{Extent, Origin};

/// The entry point that runs where there are several and none is named.
const DEFAULT_ENTRY: &str = "main";

/// Whether a file is to be read as a shader.
pub fn is_shader(name: &str, bytes: &[u8]) -> bool {
    is_binary(bytes) || name.to_lowercase().ends_with(".wgsl")
}

/// The file of a shader, with one entry point or more.
pub struct Shader {
    code: Code,
    entry_points: Vec<String>,
    #[cfg_attr(
        not(feature = "wgsl"),
        expect(dead_code, reason = "only WGSL has a text")
    )]
    text: String,
}

enum Code {
    Spirv(Vec<u32>),
    #[cfg(feature = "wgsl")]
    Wgsl(Box<wgsl::Wgsl>),
}

/// What the locations of a shader's ops and errors refer to. A binary has no text.
pub fn source(name: &str, bytes: &[u8]) -> Source {
    Source::new(name, text(bytes).unwrap_or_default())
}

fn text(bytes: &[u8]) -> Result<&str> {
    if is_binary(bytes) {
        return Ok("");
    }
    let text = str::from_utf8(bytes).map_err(|_| refusal("it is neither SPIR-V nor UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

impl Shader {
    /// `bytes` are a SPIR-V binary or WGSL.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let text = text(bytes)?.to_owned();
        let code = if is_binary(bytes) {
            Code::Spirv(reader::words(bytes).map_err(refusal)?)
        } else {
            read_wgsl(&text)?
        };
        let entry_points: Vec<String> = match &code {
            Code::Spirv(words) => {
                let entry_points = Binary::read(words).map_err(refusal)?.entry_points;
                entry_points.into_iter().map(|it| it.name).collect()
            }
            #[cfg(feature = "wgsl")]
            Code::Wgsl(wgsl) => wgsl.entry_points(),
        };
        if entry_points.is_empty() {
            return Err(refusal("it has no compute entry point"));
        }
        Ok(Self {
            code,
            entry_points,
            text,
        })
    }

    /// The entry point that is `wanted`, or else the only one, or the one called `main`.
    pub fn choose(&self, wanted: Option<&str>) -> Result<&str> {
        let mut names = self.entry_points.iter();
        let found = names.find(|&name| name == wanted.unwrap_or(DEFAULT_ENTRY));
        let listed = self.entry_points.join(", ");
        match (found, wanted, &self.entry_points[..]) {
            (Some(name), ..) | (None, None, [name]) => Ok(name),
            (None, None, _) => Err(refusal(format!(
                "choose an entry point with --entry: {listed}"
            ))),
            (None, Some(name), _) => Err(refusal(format!(
                "it has no entry point `{name}`, only: {listed}"
            ))),
        }
    }

    /// The specialization constants by id, or the `override`s that `entry` uses as they are
    /// declared.
    #[cfg_attr(not(feature = "wgsl"), allow(unused_variables))]
    pub fn constants(&self, entry: &str) -> Result<Vec<Constant>> {
        match &self.code {
            Code::Spirv(words) => Ok(Binary::read(words).map_err(refusal)?.constants()),
            #[cfg(feature = "wgsl")]
            Code::Wgsl(wgsl) => wgsl.constants(entry),
        }
    }

    /// What `entry` takes, before its constants have their values. Those may still change the block
    /// and the lengths of arrays.
    pub fn interface(&self, entry: &str) -> Result<Interface> {
        let words = match &self.code {
            Code::Spirv(words) => Cow::Borrowed(&words[..]),
            #[cfg(feature = "wgsl")]
            Code::Wgsl(wgsl) => Cow::Owned(wgsl.declarations(entry)?),
        };
        self.raise_words(&mut new_module(), &words, entry, &[], Extent::Declarations)
    }

    /// Adds a kernel and an offload for `entry` to `module`, which is from [`new_module`]. `values`
    /// has the bits of each of [`Shader::constants`] that doesn't keep its default.
    pub fn raise(
        &self,
        module: &mut Module,
        entry: &str,
        values: &[Option<u64>],
    ) -> Result<Interface> {
        let constants = self.constants(entry)?;
        let given = constants.iter().zip(values);
        let given = given.filter_map(|(constant, &bits)| Some((constant, bits?)));
        let (words, by_id): (Cow<[u32]>, Vec<_>) = match &self.code {
            Code::Spirv(words) => {
                let by_id = given.filter_map(|(constant, bits)| Some((constant.id?, bits)));
                (Cow::Borrowed(words), by_id.collect())
            }
            #[cfg(feature = "wgsl")]
            Code::Wgsl(wgsl) => (wgsl.to_spirv(entry, given)?.into(), Vec::new()),
        };
        let interface = self.raise_words(module, &words, entry, &by_id, Extent::Whole)?;
        // Raising leaves the types of operands, and dominance, for the verifier to check.
        verify(&module.ir, module.root).map_err(|error| {
            Diagnostic::new(error.loc, format!("it is invalid: {}", error.message))
        })?;
        Ok(interface)
    }

    fn raise_words(
        &self,
        module: &mut Module,
        words: &[u32],
        entry: &str,
        constants: &[(u32, u64)],
        extent: Extent,
    ) -> Result<Interface> {
        let origin = match self.code {
            Code::Spirv(_) => Origin::Binary,
            #[cfg(feature = "wgsl")]
            Code::Wgsl(_) => Origin::wgsl(&self.text, entry),
        };
        let binary = Binary::read(words).map_err(refusal)?;
        let found = binary.entry_points.iter().find(|it| it.name == entry);
        let entry = found.ok_or_else(|| refusal(format!("it has no entry point `{entry}`")))?;
        raise::entry_point(module, &binary, entry, constants, origin, extent)
    }
}

/// Raises `entry`, or else every entry point. `constants` are the names or ids of some, each with
/// the text of its value.
pub fn raise(bytes: &[u8], entry: Option<&str>, constants: &[(String, String)]) -> Result<Module> {
    let shader = Shader::read(bytes)?;
    let entries: Vec<&str> = match entry {
        Some(_) => vec![shader.choose(entry)?],
        None => shader.entry_points.iter().map(String::as_str).collect(),
    };
    let declared = entries.iter().map(|entry| shader.constants(entry));
    let declared = declared.collect::<Result<Vec<_>>>()?;
    let known: Vec<String> = declared
        .iter()
        .flatten()
        .flat_map(Constant::names)
        .collect();
    if let Some((name, _)) = constants.iter().find(|given| !known.contains(&given.0)) {
        let error = refusal(format!("it has no constant `{name}`"));
        return Err(error.with_suggestion(name, known.iter().map(String::as_str)));
    }
    let mut module = new_module();
    for (entry, declared) in entries.into_iter().zip(&declared) {
        shader.raise(&mut module, entry, &values(declared, constants)?)?;
    }
    Ok(module)
}

/// The bits of each `declared` constant that has a text among `constants`.
fn values(declared: &[Constant], constants: &[(String, String)]) -> Result<Vec<Option<u64>>> {
    let value = |constant: &Constant| {
        let names = constant.names();
        match constants.iter().rfind(|given| names.contains(&given.0)) {
            Some((name, text)) => constant.number.parse(text).map(Some).ok_or_else(|| {
                refusal(format!(
                    "the constant `{name}` can't have the value `{text}`"
                ))
            }),
            None if constant.has_default => Ok(None),
            None => Err(refusal(format!(
                "the constant `{}` needs a value",
                names[0]
            ))),
        }
    };
    declared.iter().map(value).collect()
}

/// Makes the entry point of the same name the body of `kernel`, whose memref arguments are its
/// buffers and whose scalars are its push constants. `loc` is where the shader was written.
pub fn raise_as_body(module: &mut Module, kernel: Op, words: &[u32], loc: Loc) -> Result<()> {
    let name = module.ir.symbol_name(kernel).expect("it is a symbol");
    let name = name.to_owned();
    let refuse = |cause| Diagnostic::new(loc, format!("it can't stand in for `{name}`: {cause}"));
    let binary = Binary::read(words).map_err(refuse)?;
    let entry = binary.entry_points.iter().find(|it| it.name == name);
    let entry = entry.ok_or_else(|| refuse("its entry point is not `GLCompute`".into()))?;
    raise::stand_in(module, kernel, &binary, entry, loc)
        .and_then(|()| verify(&module.ir, module.root))
        .map_err(|error| refuse(error.message.to_string()))
}

/// An empty module for [`Shader::raise`].
pub fn new_module() -> Module {
    let mut ir = Ir::default();
    let root = NewOp::new(builtin::MODULE).attr(gpu::CONTAINER_MODULE, Attr::Unit);
    let root = ir.create(root.regions(1), Loc::UNKNOWN);
    ir.add_block(ir.region(root, 0), &[]);
    Module { ir, root }
}

#[cfg(feature = "wgsl")]
fn read_wgsl(text: &str) -> Result<Code> {
    Ok(Code::Wgsl(Box::new(wgsl::Wgsl::read(text)?)))
}

#[cfg(not(feature = "wgsl"))]
fn read_wgsl(_: &str) -> Result<Code> {
    Err(refusal(
        "reading WGSL needs the feature `wgsl` of the crate `gangplank`",
    ))
}

/// A fault of the shader as a whole.
fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Loc::UNKNOWN, message)
}
