//! Other people's compute shaders, in SPIR-V or WGSL. A shader is raised to a program with one
//! offload, and the inputs that a user gives in the shader's terms become that one's arguments.

use std::sync::Arc;

use gangplank_frontend::{Diagnostic, Loc};
use gangplank_runtime::raw::Device;
use gangplank_shader::interface::{
    Constant, Contents, Field, Image, Interface, Number, NumberKind, SAMPLERS, Slot,
};
use gangplank_shader::{Shader, new_module};

use super::array::{Array, Dtype, Kind};
use super::call::{Call, Output};
use super::entry::{Entry, Selection};
use super::parameter::{Inputs, Parameter, Shape};
use super::{Parsed, Result, Session, Settings};
use crate::error::Locate;

const INDEX: Number = Number::new(NumberKind::Signed, 8);

impl Session {
    /// Loads the shader that messages call `name`, and gives it its inputs. A `selection` without a
    /// grid launches one block.
    pub fn from_shader(
        name: &str,
        bytes: &[u8],
        device: Option<Device>,
        settings: Settings,
        selection: &Selection,
        inputs: &dyn Inputs,
    ) -> Result<(Self, Call)> {
        let source = Arc::new(gangplank_shader::source(name, bytes));
        let shader = Shader::read(bytes).locate(&source)?;
        let entry = shader.choose(selection.name.as_deref()).locate(&source)?;
        let constants = shader.constants(entry).locate(&source)?;

        // Constants may size arrays, but can't change which parameters there are.
        let early = shader.interface(entry).locate(&source)?;
        let Parameters { all, memory_count } = Parameters::of(&early, &constants);
        let wanted = memory_count..memory_count + constants.len();
        let values = inputs.read(&title(&early), &all, wanted).map_err(refusal);
        let bits = |value: Option<Array>| value?.parts().next();
        let values: Vec<_> = values.locate(&source)?.into_iter().map(bits).collect();

        let mut module = new_module();
        let interface = shader.raise(&mut module, entry, &values).locate(&source)?;
        let launch = Launch::new(&interface, &constants, selection, inputs).locate(&source)?;
        let raised = module.clone();
        let mut session = Self::new(Parsed::new(source, module), device, settings, &mut |_| {})?;
        session.raised = Some(raised);
        let call = launch.bind(&session)?;
        Ok((session, call))
    }

    /// The launch of the shader that a bundle was compiled from, if it keeps one.
    pub fn bind_shader(&self, selection: &Selection, inputs: &dyn Inputs) -> Result<Option<Call>> {
        let interface = gangplank_shader::kept::interface(&self.module, selection.name.as_deref());
        let Some(interface) = interface.locate(&self.source)? else {
            return Ok(None);
        };
        let launch = Launch::new(&interface, &[], selection, inputs).locate(&self.source)?;
        launch.bind(self).map(Some)
    }
}

fn refusal(message: String) -> Diagnostic {
    Diagnostic::new(Loc::UNKNOWN, message)
}

fn title(interface: &Interface) -> String {
    format!("`{}`", interface.entry_point)
}

/// What a user gives: the fields and images, then the constants, and then the samplers.
struct Parameters {
    all: Vec<Parameter>,
    /// How many are fields and images.
    memory_count: usize,
}

impl Parameters {
    fn of(interface: &Interface, constants: &[Constant]) -> Self {
        let parameter = |names: &[String], title, number: Number, shape| Parameter {
            names: names.to_vec(),
            title,
            dtype: dtype(number),
            is_signless: interface.is_signless && number.kind == NumberKind::Unsigned,
            shape,
            is_optional: false,
        };
        let bound = |names: &[String], slot: Slot, number, shape| {
            parameter(names, format!("`{}` in {slot}", names[0]), number, shape)
        };
        let mut all = Vec::new();
        let mut samplers = Vec::new();
        for resource in &interface.resources {
            let slot = resource.slot;
            match &resource.contents {
                Contents::Buffer { fields, .. } | Contents::PushConstants { fields, .. } => {
                    let field = |it: &Field| bound(&it.names, slot, it.number, field_shape(it));
                    all.extend(fields.iter().map(field));
                }
                Contents::Image(image) => {
                    let shape = Shape::Image {
                        axes: image.axes,
                        channels: image.channels,
                    };
                    all.push(bound(&image.names, slot, image.number, shape));
                }
                Contents::Sampler { names } => samplers.push(Parameter {
                    is_optional: true,
                    ..bound(names, slot, Number::WORD, Shape::Choice(SAMPLERS))
                }),
            }
        }
        let memory_count = all.len();
        for constant in constants {
            let names = constant.names();
            let title = format!("the constant `{}`", names[0]);
            all.push(Parameter {
                is_optional: constant.has_default,
                ..parameter(&names, title, constant.number, Shape::Ranked(Vec::new()))
            });
        }
        all.extend(samplers);
        Self { all, memory_count }
    }
}

fn field_shape(field: &Field) -> Shape {
    Shape::Elements {
        count: field.count.map(u64::from),
        numbers: field.numbers_per_element() as u64,
        is_padded: field.is_padded(),
        matrix: field.matrix.map(|sizes| sizes.map(u64::from)),
    }
}

/// The arguments of a shader's offload, and what of them a run can give back.
struct Launch {
    entry: Entry,
    arguments: Vec<Array>,
    outputs: Vec<Output>,
}

impl Launch {
    fn new(
        interface: &Interface,
        constants: &[Constant],
        selection: &Selection,
        inputs: &dyn Inputs,
    ) -> Result<Self, Diagnostic> {
        if let Some(given) = selection.block.filter(|&given| given != interface.block) {
            let stated = interface.block;
            let problem = format!("--block is {given:?}, but the shader is written for {stated:?}");
            return Err(refusal(problem));
        }
        let title = title(interface);
        let Parameters { all, memory_count } = Parameters::of(interface, constants);
        let read = |wanted| inputs.read(&title, &all, wanted).map_err(refusal);
        let mut arrays = read(0..memory_count)?.into_iter().flatten();
        let mut samplers = read(memory_count + constants.len()..all.len())?.into_iter();

        let grid = selection.grid.unwrap_or([1; 3]);
        let function = interface.entry_point.clone();
        let mut launch = Self {
            entry: Entry {
                selection: Selection {
                    name: Some(function.clone()),
                    ..Selection::default()
                },
                function,
                title: title.clone(),
            },
            arguments: grid.map(|size| scalar(INDEX, size.into())).into(),
            outputs: Vec::new(),
        };
        for resource in &interface.resources {
            let is_written = resource.is_written;
            match &resource.contents {
                Contents::Buffer {
                    fields,
                    element,
                    least_bytes,
                } => {
                    let bytes = launch.lay_out(fields, &mut arrays, is_written);
                    launch.add_buffer(bytes, *element, *least_bytes);
                }
                Contents::PushConstants { fields, scalars } => {
                    let bytes = launch.lay_out(fields, &mut arrays, false);
                    for &(number, offset) in scalars {
                        let bytes = &bytes[offset as usize..][..number.bytes.into()];
                        let bits = super::array::little_endian(bytes);
                        launch.arguments.push(scalar(number, bits));
                    }
                }
                Contents::Image(image) => {
                    let array = arrays.next().expect("an image is not optional");
                    launch.add_image(image, array, is_written);
                }
                Contents::Sampler { .. } => {
                    let given = samplers.next().flatten();
                    launch
                        .arguments
                        .push(given.unwrap_or_else(|| scalar(Number::WORD, 0)));
                }
            }
        }
        Ok(launch)
    }

    /// The bytes of the next argument, with an array for each of `fields`.
    fn lay_out(
        &mut self,
        fields: &[Field],
        arrays: &mut impl Iterator<Item = Array>,
        is_written: bool,
    ) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (field, array) in fields.iter().zip(arrays) {
            field.store(&array.bytes, &mut bytes);
            if is_written {
                self.add_output(&field.names, Some(field), &array);
            }
        }
        bytes
    }

    fn add_output(&mut self, names: &[String], field: Option<&Field>, input: &Array) {
        self.outputs.push(Output {
            names: names.to_vec(),
            argument: self.arguments.len(),
            field: field.cloned(),
            dtype: input.dtype,
            shape: input.shape.clone(),
        });
    }

    fn add_buffer(&mut self, mut bytes: Vec<u8>, element: Number, least_bytes: u64) {
        let least = bytes.len().max(least_bytes as usize);
        let length = least.div_ceil(element.bytes.into());
        bytes.resize(length * usize::from(element.bytes), 0);
        self.arguments.push(Array {
            dtype: dtype(element),
            shape: vec![length as u64],
            bytes,
        });
    }

    fn add_image(&mut self, image: &Image, mut array: Array, is_written: bool) {
        if is_written {
            self.add_output(&image.names, None, &array);
        }
        let rank = image.axes + usize::from(image.has_channel_dimension());
        array.shape.resize(rank, 1);
        array.dtype = dtype(image.element());
        self.arguments.push(array);
    }

    fn bind(self, session: &Session) -> Result<Call> {
        let mut call = session.bind(self.entry, &self.arguments)?;
        call.shader_outputs = Some(self.outputs);
        Ok(call)
    }
}

fn scalar(number: Number, bits: u64) -> Array {
    Array::from_parts(dtype(number), Vec::new(), &[bits])
}

fn dtype(Number { kind, bytes }: Number) -> Dtype {
    let kind = match kind {
        NumberKind::Bool => Kind::Bool,
        NumberKind::Signed => Kind::Signed,
        NumberKind::Unsigned => Kind::Unsigned,
        NumberKind::Float => Kind::Float,
    };
    Dtype {
        kind,
        bytes: bytes.into(),
    }
}
