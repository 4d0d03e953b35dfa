//! The data behind `dense_resource<name>`: bytes that stand at the end of a file, or outside it.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use crate::Type;
use crate::layout::scalar_bytes;

/// Elements in row-major order, as little-endian bytes. A boolean takes a whole byte.
#[derive(Debug, PartialEq, Eq)]
pub struct Resource {
    pub name: Box<str>,
    /// The parser meets a resource's uses before its bytes, so it sets them afterwards.
    contents: OnceLock<Contents>,
}

#[derive(Debug, PartialEq, Eq)]
struct Contents {
    bytes: Arc<[u8]>,
    alignment: u32,
}

impl Resource {
    /// Enough for any element.
    const ALIGNMENT: u32 = 16;

    pub fn new(name: &str, bytes: Option<Arc<[u8]>>) -> Self {
        let resource = Self {
            name: name.into(),
            contents: OnceLock::new(),
        };
        if let Some(bytes) = bytes {
            resource.fill(bytes, Self::ALIGNMENT);
        }
        resource
    }

    /// `None` if the file only names the resource. Nothing checks their number against a type.
    pub fn bytes(&self) -> Option<&Arc<[u8]>> {
        self.contents.get().map(|contents| &contents.bytes)
    }

    /// The bytes, if they are there and are as many as the elements of `ty` take.
    pub fn elements(&self, ty: Type) -> Result<&Arc<[u8]>, String> {
        let name = &self.name;
        let bytes = self.bytes();
        let bytes =
            bytes.ok_or_else(|| format!("the resource '{name}' has no data in this file"))?;
        let (scalar, parts) = ty.element().parts();
        let element = parts * scalar_bytes(scalar) as usize;
        if ty.static_len().and_then(|len| len.checked_mul(element)) != Some(bytes.len()) {
            return Err(format!(
                "the resource '{name}' has {} bytes, which is not the size of a '{ty}'",
                bytes.len()
            ));
        }
        Ok(bytes)
    }

    /// What the text asks of the address of the bytes. Only the printer needs it.
    pub(crate) fn alignment(&self) -> u32 {
        self.contents
            .get()
            .map_or(Self::ALIGNMENT, |it| it.alignment)
    }

    /// Gives the resource its bytes, and says whether it had none.
    pub(crate) fn fill(&self, bytes: Arc<[u8]>, alignment: u32) -> bool {
        self.contents.set(Contents { bytes, alignment }).is_ok()
    }
}

/// By name, since the bytes may be many.
impl Hash for Resource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
