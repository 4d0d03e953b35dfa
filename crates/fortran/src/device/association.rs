//! Pointer assignments to components that the host shares, such as `s%p => a(2:)`.
//!
//! Descriptors stay on the host. So the kernel only records the assignment, as it does an
//! [output statement](super::output), and the runtime carries it out afterwards. The launcher has
//! read all descriptors by then, so a region must not also use a pointer that it assigns.

use gangplank_abi::entry::{self, table};
use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Diagnostic, Loc, Result, Type, Value};

use super::Translator;
use super::output::printf;
use super::value::{Descriptor, Pointer, View};
use crate::fir::FirType;

/// The pointer components of the host's that a region has met.
#[derive(Default)]
pub struct SharedPointers {
    used: Vec<Holder>,
    assigned: Vec<(Holder, Loc)>,
}

/// A pointer component of any element of a variable.
struct Holder {
    /// The parameter or the global that leads to it.
    origin: String,
    /// As the source would write it, without subscripts.
    name: String,
    may_alias: bool,
}

impl Holder {
    fn may_be(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|holder| holder.name.rsplit('%').next());
        own == theirs && (self.origin == other.origin || self.may_alias && other.may_alias)
    }
}

impl Translator<'_> {
    /// `None` unless `place` is that of a pointer component of the host's, whose type is `ty`.
    fn shared_pointer(&self, place: &Pointer, ty: &FirType) -> Option<Holder> {
        let (variable, name) = match place {
            Pointer::Host(address) => (&address.variable, address.variable.name.to_string()),
            Pointer::View(view) => (
                self.variable(view.column.root)?,
                self.column_name(&view.column),
            ),
            Pointer::Null => return None,
        };
        if !ty.is_pointer() || !name.contains('%') {
            return None;
        }
        let origin = variable.key.split(['.', '[', '*']).next()?;
        Some(Holder {
            origin: origin.to_owned(),
            name,
            may_alias: variable.may_alias,
        })
    }

    /// Notes that the region reads the descriptor at `place`.
    pub(super) fn note_use(&mut self, place: &Pointer, ty: &FirType) {
        let holder = self.shared_pointer(place, ty);
        self.shared_pointers.used.extend(holder);
    }

    /// Stores a descriptor of type `ty`, wherever `place` is.
    pub(super) fn associate(
        &mut self,
        content: Descriptor,
        place: Pointer,
        ty: &FirType,
    ) -> Result<()> {
        let is_plain = matches!(ty, FirType::Box { is_polymorphic, .. } if !is_polymorphic);
        let holder = match self.shared_pointer(&place, ty) {
            Some(holder) if is_plain && place.copy() == 0 => holder,
            _ => return self.store_descriptor(content, place),
        };
        self.shared_pointers.assigned.push((holder, self.e.loc));
        let element_bytes = self.size_of(ty.data().element())?;
        let mut words = vec![
            self.address_for_host(&place)?,
            self.address_for_host(&content.pointer)?,
            self.e.index(element_bytes),
        ];
        if let Pointer::View(view) = &content.pointer {
            let strides = self.byte_strides(view)?;
            for ((axis, lower), stride) in view.axes.iter().zip(content.lower).zip(strides) {
                words.extend([lower, axis.extent, stride]);
            }
        }
        let format = format!("=>{}", " %ld".repeat(words.len()));
        let b = &mut self.e.b();
        for word in &mut words {
            *word = b.cast(arith::INDEX_CAST, *word, Type::I64);
        }
        b.insert(printf(&format, &words));
        Ok(())
    }

    /// An address of the host's, or one in a pool, which the runtime can trace back.
    fn address_for_host(&mut self, pointer: &Pointer) -> Result<Value> {
        match pointer {
            Pointer::Null => Ok(self.e.index(0)),
            Pointer::Host(address) => Ok(address.value),
            Pointer::View(view) => self.address_of_first(view),
        }
    }

    fn address_of_first(&mut self, view: &View) -> Result<Value> {
        let Some(host) = self.host_memory(view.column.root) else {
            let message = "a pointer that the host shares can't point to a variable of the region";
            return Err(self.refusal(message));
        };
        let (start, exists) = match (host.table, host.address) {
            (Some(number), _) => {
                let offset = view.first[0];
                let exists = self
                    .e
                    .compute(|b| b.cmpi_int(IntPredicate::Ne, offset, table::NULL.into()));
                (self.ask_about_table(entry::POOL, number), exists)
            }
            (None, address) => (address, self.e.is_nonzero(address)),
        };
        // The host has a pool's address only after it has worked out what it hoists.
        let (_, strides, offset) = self.geometry(&view.column)?;
        let b = &mut self.e.b();
        let mut address = b.binary_int(arith::ADDI, start, offset);
        for (&index, stride) in view.first.iter().zip(strides) {
            let distance = b.mul(index, stride);
            address = b.add(address, distance);
        }
        let null = b.index(0);
        Ok(b.select(exists, address, null))
    }

    pub(super) fn refuse_stale_pointers(&self) -> Result<()> {
        let SharedPointers { used, assigned } = &self.shared_pointers;
        for (holder, loc) in assigned {
            if used.iter().any(|other| other.may_be(holder)) {
                let message = format!(
                    "device code can't both associate `{}`, which the host shares, and use it",
                    holder.name
                );
                let help = "associate it in an earlier region, or use a `private` pointer";
                return Err(Diagnostic::new(*loc, message).with_help(help));
            }
        }
        Ok(())
    }
}
