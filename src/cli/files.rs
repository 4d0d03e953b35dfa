//! Reading input and writing output. The path `-` is the standard stream.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gangplank::Locate;
use gangplank_frontend::parse::refuse_bytecode;
use gangplank_frontend::{Module, PrintOptions, Source};
use gangplank_spirv_backend::{deserialize, is_binary};
use same_file::Handle;

use crate::Failure;

/// The files that the command has read, which no output may replace.
static INPUTS: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions.iter().any(|it| own.eq_ignore_ascii_case(it))
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the input at `path`.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

/// A file's identity, whatever name or link leads to it. Pipes and devices have none, and opening
/// one may block.
fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// Keeps outputs from replacing the file.
pub fn note_input(path: &Path) {
    let input = if is_standard_stream(path) {
        Handle::stdin().ok()
    } else {
        identity(path)
    };
    INPUTS.lock().expect("no holder panics").extend(input);
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    note_input(path);
    let read_stdin = || {
        let mut bytes = Vec::new();
        io::stdin().lock().read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = if is_standard_stream(path) {
        read_stdin()
    } else {
        fs::read(path)
    };
    bytes.map_err(|error| format!("can't read {}: {error}", input_name(path)))
}

/// An input, read once, since standard input can't be read again.
pub struct InputFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl InputFile {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        Ok(Self {
            name: input_name(path),
            bytes: read(path).map_err(Failure::error)?,
        })
    }

    /// The name counts too, so that a bundle with a damaged start is called that.
    pub fn is_bundle(&self) -> bool {
        gangplank_abi::bundle::has_signature(&self.bytes) || self.name.ends_with(".gpk")
    }

    pub fn is_shader(&self) -> bool {
        gangplank_shader::is_shader(&self.name, &self.bytes)
    }

    /// A fault of the file as a whole.
    pub fn failure(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::error(format!("{}: {cause}", self.name))
    }

    /// The MLIR text that a shader is raised to.
    pub fn raised(&self) -> Result<Source, Failure> {
        let source = gangplank_shader::source(&self.name, &self.bytes);
        let Module { ir, root } =
            gangplank_shader::raise(&self.bytes, None, &[]).locate(&source)?;
        let text = gangplank_frontend::print(&ir, root, &PrintOptions::default());
        Ok(Source::new(&self.name, text))
    }

    /// Its MLIR text. A SPIR-V binary stands for the text of its `spirv.module`.
    pub fn source(&self) -> Result<Source, Failure> {
        if self.is_bundle() {
            return Err(self.failure(
                "this is a bundle, which is compiled already; `run` and `inspect` take one",
            ));
        }
        let Self { name, bytes } = self;
        refuse_bytecode(bytes).locate(&Source::new(name, ""))?;
        if has_extension(name.as_ref(), &["comp", "glsl"]) && !is_binary(bytes) {
            return Err(self.failure(
                "this is GLSL, so make a binary first: glslangValidator -V FILE -o shader.spv",
            ));
        }
        if is_binary(bytes) {
            let Module { ir, root } = deserialize(bytes).map_err(|cause| self.failure(cause))?;
            let text = gangplank_frontend::print(&ir, root, &PrintOptions::default());
            return Ok(Source::new(name, text));
        }
        Ok(Source::new(name, self.text()?))
    }

    pub fn text(&self) -> Result<&str, Failure> {
        str::from_utf8(&self.bytes).map_err(|error| {
            let line = self.bytes[..error.valid_up_to()]
                .split(|&byte| byte == b'\n')
                .count();
            Failure::error(format!(
                "{}:{line}: this is not UTF-8 text; save the file as UTF-8",
                self.name
            ))
        })
    }
}

pub fn print(text: &str) -> Result<(), Failure> {
    write(Path::new("-"), text.as_bytes())
}

/// A file is replaced whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard_stream(path) {
        let mut stdout = io::stdout().lock();
        return stdout
            .write_all(bytes)
            .and_then(|()| stdout.flush())
            .map_err(|error| write_failure("the output", &error));
    }
    check_output(path)?;
    replace(path, bytes).map_err(|error| write_failure(&path.display().to_string(), &error))
}

/// Like [`write`], for a file that is kept between runs. Its folder may not exist yet.
pub fn write_with_folder(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let created = path.parent().map_or(Ok(()), fs::create_dir_all);
    created
        .and_then(|()| replace(path, bytes))
        .map_err(|error| write_failure(&path.display().to_string(), &error))
}

/// Refuses a file that can't or mustn't be written. A run may be long, so it also asks before it
/// starts.
pub fn check_output(path: &Path) -> Result<(), Failure> {
    let is_input = |file| INPUTS.lock().expect("no holder panics").contains(&file);
    let cause = match path.parent() {
        _ if is_standard_stream(path) => return Ok(()),
        _ if identity(path).is_some_and(is_input) => "it is an input of this command".to_owned(),
        _ if path.is_dir() => "it is a folder".to_owned(),
        Some(folder) if !folder.as_os_str().is_empty() && !folder.is_dir() => {
            format!("there is no folder {}", folder.display())
        }
        _ => return Ok(()),
    };
    Err(Failure::error(format!(
        "can't write {}: {cause}",
        path.display()
    )))
}

/// Refuses two outputs that go to one file, however each spells it.
pub fn check_distinct<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let mut places = HashSet::new();
    // A device or a pipe takes any number.
    for path in paths.filter(|path| !is_standard_stream(path) && (path.is_file() || !path.exists()))
    {
        let in_folder = || {
            let folder = fs::canonicalize(std::path::absolute(path).ok()?.parent()?).ok()?;
            Some(folder.join(path.file_name()?))
        };
        let place = fs::canonicalize(path).ok().or_else(in_folder);
        if !places.insert(place.unwrap_or_else(|| path.clone())) {
            return Err(Failure::Usage(format!(
                "two outputs go to {}",
                path.display()
            )));
        }
    }
    Ok(())
}

/// Writes files into `folder`, in order. A folder that is new appears whole or not at all.
pub fn write_all(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<(), Failure> {
    if folder.exists() {
        for (name, _) in files {
            check_output(&folder.join(name))?;
        }
        return files
            .iter()
            .try_for_each(|(name, bytes)| write(&folder.join(name), bytes));
    }
    let create = || {
        let folder = std::path::absolute(folder)?;
        let parent = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let draft = tempfile::tempdir_in(parent)?;
        for (name, bytes) in files {
            fs::write(draft.path().join(name), bytes)?;
        }
        fs::rename(draft.path(), &folder)
    };
    create().map_err(|error| write_failure(&folder.display().to_string(), &error))
}

pub fn write_failure(name: &str, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::error(format!("can't write {name}: {error}")),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe is written to, not replaced; and a link keeps pointing where it did.
    let path = match &existing {
        Some(metadata) if !metadata.is_file() => return fs::write(path, bytes),
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    // `File::create_new` gives the usual permissions, where a temporary file's would be the owner's
    // alone.
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |path| {
        File::create_new(path)
    })?;
    file.write_all(bytes)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    Ok(file.persist(path).map(drop)?)
}
