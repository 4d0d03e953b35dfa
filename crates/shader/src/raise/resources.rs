//! The variables that the host fills, which become the kernel's arguments.
//!
//! A binding may be declared several times, with different types. Each declaration is a *view* of
//! the one buffer.

use std::collections::BTreeMap;

use gangplank_frontend::{Type, Value};
use spirv::{Decoration, StorageClass};

use super::declarations::Global;
use super::image::Image;
use super::{Item, Raiser};
use crate::binary::Result;
use crate::interface::{self, Contents, Field, Names, Number, NumberKind, Resource, Slot};
use crate::types::{ImageType, Kind, Ty};

const MAX_BUFFER_BYTES: u64 = i32::MAX as u64;
const MAX_PUSHED_BYTES: u64 = 4096;

impl Raiser<'_> {
    pub(super) fn declare_resources(&mut self, globals: &[Global]) -> Result<Vec<Resource>> {
        // In a module with several entry points, what this one doesn't use may be another's.
        let takes_all = self.binary.entry_point_count == 1 && !self.has_arguments;
        let mut slots: BTreeMap<Slot, Vec<&Global>> = BTreeMap::new();
        for global in globals {
            let is_wanted = self.uses.is_used(global.id)
                || takes_all && global.class != StorageClass::UniformConstant && global.ty.is_ok();
            if is_wanted && let Some(slot) = self.slot(global) {
                slots.entry(slot).or_default().push(global);
            }
        }
        let mut resources = Vec::new();
        for (slot, views) in slots {
            let is_written = views.iter().any(|view| self.uses.is_written(view.id));
            let declared = self.declare_slot(slot, &views);
            for contents in declared.map_err(|cause| format!("{slot}: {cause}"))? {
                resources.push(Resource {
                    slot,
                    is_written,
                    contents,
                });
            }
        }
        Ok(resources)
    }

    fn slot(&self, global: &Global) -> Option<Slot> {
        use StorageClass::*;
        let number = |decoration| self.binary.decoration(global.id, decoration).unwrap_or(0);
        match global.class {
            PushConstant => Some(Slot::PushConstants),
            StorageBuffer | Uniform | UniformConstant => Some(Slot::Binding {
                set: number(Decoration::DescriptorSet),
                binding: number(Decoration::Binding),
            }),
            _ => None,
        }
    }

    fn declare_slot(&mut self, slot: Slot, views: &[&Global]) -> Result<Vec<Contents>> {
        let is_used = |view: &&Global| self.uses.is_used(view.id);
        let mut used: Vec<&Global> = views.iter().copied().filter(is_used).collect();
        if used.is_empty() {
            used = views.to_vec();
        }
        let is_block = |view: &&Global| matches!(view.ty.as_deref(), Ok(Kind::Struct(_)));
        if slot != Slot::PushConstants && used.iter().all(is_block) {
            return Ok(vec![self.declare_buffer(slot, &used, views)?]);
        }
        let ty = used[0].ty.clone()?;
        let names = Names::of_variable(slot, self.binary.name(used[0].id, None)).spellings(true);
        let (item, contents) = match *ty {
            Kind::Sequence { .. } => {
                return Err("an array of buffers, images or samplers is not supported".into());
            }
            _ if self.has_arguments && slot != Slot::PushConstants => {
                return Err("no argument can reach what is not a buffer".into());
            }
            _ if used.len() > 1 => return Err("only buffers can share a binding".into()),
            Kind::Image(ty) => {
                let (image, contents) = self.declare_image(ty, names);
                (Item::Image(image), vec![contents])
            }
            Kind::Sampler => {
                let sampler = self.argument(Type::I32);
                (Item::Sampler(sampler), vec![Contents::Sampler { names }])
            }
            Kind::SampledImage(ty) => {
                let (image, contents) = self.declare_image(ty, names.clone());
                let names = names.iter().map(|it| format!("{it}.sampler")).collect();
                let item = Item::SampledImage(image, self.argument(Type::I32));
                (item, vec![contents, Contents::Sampler { names }])
            }
            _ => self.declare_push_constants(used[0])?,
        };
        self.items.insert(used[0].id, Ok(item));
        Ok(contents)
    }

    fn argument(&mut self, ty: Type) -> Value {
        self.b.add_argument(self.prologue, ty)
    }

    fn fields(&self, slot: Slot, view: &Global) -> Result<Vec<Field>> {
        let mut ty: Ty = view.ty.clone()?;
        if ty.extent() > MAX_BUFFER_BYTES {
            return Err("it is too large".into());
        }
        let leaves = ty.leaves();
        if leaves.is_empty() || leaves.iter().any(|leaf| leaf.0.kind == NumberKind::Bool) {
            return Err("it must be made of integers and floats".into());
        }
        // naga wraps a variable in a struct, which the source doesn't have.
        if let (super::Origin::Wgsl { .. }, Kind::Struct(members)) = (&self.origin, &*ty)
            && members[0].name.is_empty()
        {
            ty = members[0].ty.clone();
        }
        interface::fields(
            &ty,
            Names::of_variable(slot, self.binary.name(view.id, None)),
        )
    }

    /// The input is given as the `used` view with the smallest elements has it, under the name of
    /// any view.
    fn declare_buffer(
        &mut self,
        slot: Slot,
        used: &[&Global],
        all: &[&Global],
    ) -> Result<Contents> {
        let fields = used.iter().map(|view| self.fields(slot, view));
        let fields: Vec<Vec<Field>> = fields.collect::<Result<_>>()?;
        let fineness =
            |fields: &Vec<Field>| fields.last().map(|it| (it.count.is_some(), it.stride));
        let mut fields = fields
            .into_iter()
            .min_by_key(fineness)
            .expect("there is a view");
        for view in all {
            if let ([field], Ok([other])) = (&mut fields[..], self.fields(slot, view).as_deref()) {
                let mut names = other.names.clone();
                names.retain(|name| !field.names.contains(name));
                field.names.extend(names);
            }
        }

        let types = used.iter().map(|view| view.ty.clone());
        let types: Vec<Ty> = types.collect::<Result<_>>()?;
        let leaves: Vec<_> = types.iter().flat_map(|ty| ty.leaves()).collect();
        let mut element = leaves[0].0;
        if leaves.iter().any(|leaf| leaf.0.ty() != element.ty()) {
            element = Number::WORD;
        }
        let memref = if self.has_arguments {
            self.given_buffer(slot)?
        } else {
            self.argument(Type::memref(&[None], element.ty(), None))
        };
        let is_read_only = !used.iter().any(|view| self.uses.is_written(view.id));
        for (view, ty) in used.iter().zip(&types) {
            let pointer = self.buffer_variable(view.id, ty.clone(), memref, is_read_only)?;
            self.items.insert(view.id, Ok(pointer));
        }
        let least_bytes = types.iter().map(|ty| ty.extent()).max();
        Ok(Contents::Buffer {
            fields,
            element,
            least_bytes: least_bytes.expect("there is a view"),
        })
    }

    fn declare_push_constants(&mut self, global: &Global) -> Result<(Item, Vec<Contents>)> {
        let ty = global.ty.clone()?;
        if global.class != StorageClass::PushConstant {
            return Err("a buffer's type must be a struct".into());
        }
        if ty.extent().max(ty.scalar_count()) > MAX_PUSHED_BYTES {
            return Err(format!("they may have {MAX_PUSHED_BYTES} bytes"));
        }
        let fields = self.fields(Slot::PushConstants, global)?;
        let scalars = ty.scalars()?;
        let types: Vec<Type> = scalars.iter().map(|it| it.0.ty()).collect();
        let arguments = if self.has_arguments {
            self.given_scalars(&types)?
        } else {
            types.into_iter().map(|ty| self.argument(ty)).collect()
        };
        let item = self.variable_holding(ty, &arguments)?;
        Ok((item, vec![Contents::PushConstants { fields, scalars }]))
    }

    fn declare_image(&mut self, ty: ImageType, names: Vec<String>) -> (Image, Contents) {
        let stored = interface::Image {
            names,
            axes: ty.axes + usize::from(ty.has_layers),
            channels: ty.format.map(|format| format.channels),
            number: ty.format.map_or(ty.component, |format| format.number),
        };
        let mut shape = vec![None; stored.axes];
        if stored.has_channel_dimension() {
            shape.push(stored.channels.map(i64::from));
        }
        let memref = self.argument(Type::memref(&shape, stored.element().ty(), None));
        let image = Image::new(&mut self.b, ty, stored.clone(), memref);
        (image, Contents::Image(stored))
    }
}
