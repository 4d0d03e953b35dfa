//! Other people's compute shaders, in SPIR-V or WGSL, with inputs bound by reflection.

use gangplank_abi::Target;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Module, Type, TypeKind};
use gangplank_lowering::manager::{Pipeline, RunOptions, Trace};
use gangplank_lowering::to_spirv::naga;
use gangplank_runtime::raw::{Device, Field, LoadedShader, Number, NumberKind, Shader, Slot};
use gangplank_spirv_backend::{Interface, SpecConstant, serialize, specialize};

use super::array::{Array, Dtype, Kind};
use super::entry::Selection;
use super::parameter::{Inputs, Parameter, Shape};
use crate::error::Error;

#[derive(Clone, Copy)]
pub enum ShaderCode<'a> {
    Spirv(&'a [u8]),
    Wgsl(&'a str),
}

/// A shader with its inputs, which can be run any number of times.
pub struct ShaderLaunch {
    pub device: Device,
    loaded: LoadedShader,
    grid: [u32; 3],
    /// What each variable starts as.
    contents: Vec<Vec<u8>>,
    written: Vec<Written>,
}

/// A field of a variable that the shader writes. It comes back in the type and shape of its input.
struct Written {
    names: Vec<String>,
    variable: usize,
    field: Field,
    dtype: Dtype,
    shape: Vec<u64>,
    length: usize,
}

impl ShaderLaunch {
    /// Messages call the shader `name`. A `selection` without a grid launches one block.
    pub fn new(
        name: &str,
        code: ShaderCode,
        selection: &Selection,
        inputs: &dyn Inputs,
        device: Device,
    ) -> Result<Self, Error> {
        let mut target = device.target().clone();
        target.device.through_naga = true;
        let reader = Reader {
            name,
            code,
            selection,
            target,
        };
        Self::bind(&reader, inputs, device).map_err(|cause| {
            if cause.contains(&format!("{name}:")) {
                Error::new(cause)
            } else {
                Error::new(format!("{name}: {cause}"))
            }
        })
    }

    fn bind(reader: &Reader, inputs: &dyn Inputs, mut device: Device) -> Result<Self, String> {
        // Constants may size arrays, but can't change which parameters there are.
        let mut code = reader.read(&[])?;
        let owner = format!("`{}`", code.shader.entry_point());
        let (parameters, field_count) = code.parameters();
        let constants = inputs.read(&owner, &parameters, field_count..parameters.len())?;
        let bits = |array: &Array| array.parts().next().unwrap_or(0);

        let mut overrides = Vec::new();
        if let Some(interface) = &code.interface {
            let given = interface.constants.iter().zip(&constants);
            let values: Vec<_> = given
                .filter_map(|(constant, value)| Some((constant.id, bits(value.as_ref()?))))
                .collect();
            code = reader.read(&values)?;
        } else {
            let number = |array: &Array| array.dtype.decode(bits(array));
            overrides.extend(constants.iter().map(|value| value.as_ref().map(number)));
        }
        let shader = &code.shader;
        if let Some(given) = reader.selection.block {
            let stated = shader
                .block(&overrides)
                .map_err(|error| error.to_string())?;
            if given != stated {
                return Err(format!(
                    "--block is {given:?}, but the shader is written for {stated:?}"
                ));
            }
        }
        let loaded = device
            .load_shader(shader, &overrides)
            .map_err(|error| error.to_string())?;

        let mut contents = Vec::new();
        let mut written = Vec::new();
        let (parameters, _) = code.parameters();
        let arrays = inputs.read(&owner, &parameters, 0..field_count)?;
        let mut arrays = arrays.into_iter().flatten().zip(parameters);
        for (number, variable) in shader.variables().iter().enumerate() {
            let mut bytes = Vec::new();
            for (field, (array, parameter)) in variable.fields.iter().zip(arrays.by_ref()) {
                field.store(&array.bytes, &mut bytes);
                if variable.is_written {
                    written.push(Written {
                        names: parameter.names,
                        variable: number,
                        field: field.clone(),
                        dtype: array.dtype,
                        shape: array.shape,
                        length: array.bytes.len(),
                    });
                }
            }
            let least = variable.size.next_multiple_of(4) as usize;
            bytes.resize(bytes.len().max(least), 0);
            contents.push(bytes);
        }
        Ok(Self {
            device,
            loaded,
            grid: reader.selection.grid.unwrap_or([1; 3]),
            contents,
            written,
        })
    }

    /// The names of what a run can give: the members of the buffers that the shader writes.
    pub fn offered(&self) -> Vec<Vec<String>> {
        self.written.iter().map(|it| it.names.clone()).collect()
    }

    /// Gives the `wanted` ones of [`ShaderLaunch::offered`].
    pub fn run(&mut self, wanted: &[usize]) -> Result<Vec<Array>, Error> {
        let mut contents = self.contents.clone();
        self.device
            .run_shader(&self.loaded, self.grid, &mut contents)?;
        let fetch = |&number: &usize| {
            let written = &self.written[number];
            let variable = &contents[written.variable];
            Array {
                dtype: written.dtype,
                shape: written.shape.clone(),
                bytes: written.field.load(variable, written.length),
            }
        };
        Ok(wanted.iter().map(fetch).collect())
    }
}

struct Reader<'a> {
    name: &'a str,
    code: ShaderCode<'a>,
    selection: &'a Selection,
    target: Target,
}

struct Code {
    shader: Shader,
    /// For SPIR-V.
    interface: Option<Interface>,
}

impl Reader<'_> {
    /// SPIR-V goes through our own reader, which specializes it and rewrites what naga would
    /// misread.
    fn read(&self, constants: &[(u32, u64)]) -> Result<Code, String> {
        let entry_point = self.selection.name.as_deref();
        let (shader, interface) = match self.code {
            ShaderCode::Wgsl(text) => (Shader::from_wgsl(self.name, text, entry_point), None),
            ShaderCode::Spirv(bytes) => {
                let (Module { mut ir, root }, interface) = specialize(bytes, constants)?;
                let module = ir.children(root).next().expect("a binary is one module");
                let options = RunOptions::new(&self.target);
                let words = Pipeline::of(&[&naga::PASS])
                    .run_on(&mut ir, module, &options, &mut Trace::default())
                    .and_then(|()| serialize(&ir, module))
                    .map_err(|error| error.message.clone())?;
                (Shader::from_spirv(&words, entry_point), Some(interface))
            }
        };
        let shader = shader.map_err(|error| error.to_string())?;
        Ok(Code { shader, interface })
    }
}

impl Code {
    /// The fields of its variables and then its constants, and how many are fields.
    fn parameters(&self) -> (Vec<Parameter>, usize) {
        let mut parameters = Vec::new();
        for variable in self.shader.variables() {
            for field in &variable.fields {
                parameters.push(self.field(variable.declared, field, variable.fields.len() == 1));
            }
        }
        let field_count = parameters.len();
        for SpecConstant { id, name, ty } in self.interface.iter().flat_map(|it| &it.constants) {
            parameters.push(self.constant(name, Some(*id), spirv_dtype(*ty), true));
        }
        for it in self.shader.constants() {
            let id = it.id.map(u32::from);
            parameters.push(self.constant(&it.name, id, dtype(it.number), it.has_default));
        }
        (parameters, field_count)
    }

    fn field(&self, slot: Slot, field: &Field, is_alone: bool) -> Parameter {
        let declared = self.interface.as_ref().map_or_else(
            || field.names.clone(),
            |it| it.names(slot.binding(), &field.path),
        );
        let mut names = Vec::new();
        if declared.last().is_some_and(|name| !name.is_empty()) {
            let known: Vec<&str> = declared
                .iter()
                .map(String::as_str)
                .filter(|name| !name.is_empty())
                .collect();
            names.extend((0..known.len()).map(|first| known[first..].join(".")));
        }
        // A binary that was stripped has only its numbers.
        let mut numbered = match slot.binding() {
            Some((set, binding)) => format!("set{set}.binding{binding}"),
            None => "push".to_owned(),
        };
        if is_alone {
            names.extend(declared.first().filter(|name| !name.is_empty()).cloned());
        } else {
            numbered.extend(field.path.iter().map(|member| format!(".{member}")));
        }
        names.push(numbered);

        let shape = Shape::Elements {
            count: field.count.map(u64::from),
            numbers: field.numbers_per_element() as u64,
            is_padded: field.is_padded(),
        };
        let title = format!("`{}` in {slot}", names[0]);
        self.parameter(title, names, dtype(field.number), shape)
    }

    fn constant(&self, name: &str, id: Option<u32>, dtype: Dtype, is_optional: bool) -> Parameter {
        let mut names = vec![name.to_owned()];
        names.retain(|name| !name.is_empty());
        names.extend(id.map(|id| id.to_string()));
        let title = format!("the constant `{}`", names[0]);
        Parameter {
            is_optional,
            ..self.parameter(title, names, dtype, Shape::Ranked(Vec::new()))
        }
    }

    fn parameter(
        &self,
        title: String,
        names: Vec<String>,
        dtype: Dtype,
        shape: Shape,
    ) -> Parameter {
        // To SPIR-V, "unsigned" also means that the type has no sign, and compilers other than
        // glslang use it so.
        let is_signless = self.interface.is_some() && dtype.kind == Kind::Unsigned;
        Parameter {
            names,
            title,
            dtype,
            is_signless,
            shape,
            is_optional: false,
        }
    }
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

fn spirv_dtype(scalar: Type) -> Dtype {
    let kind = match scalar.kind() {
        TypeKind::Int(1, _) => Kind::Bool,
        TypeKind::Int(_, Signedness::Signed) => Kind::Signed,
        TypeKind::Int(..) => Kind::Unsigned,
        _ => Kind::Float,
    };
    Dtype {
        kind,
        bytes: scalar.bits().unwrap_or(32).div_ceil(8) as usize,
    }
}
