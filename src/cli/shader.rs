//! Other people's compute shaders, in SPIR-V or WGSL, with inputs bound by reflection.

use gangplank_abi::{DeviceSpec, Target};
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Module, Type, TypeKind};
use gangplank_lowering::manager::{Pipeline, RunOptions, Trace};
use gangplank_lowering::to_spirv::naga;
use gangplank_runtime::raw::{Device, Field, LoadedShader, Number, NumberKind, Shader, Slot};
use gangplank_spirv_backend::{Interface, SpecConstant, is_binary, serialize, specialize};

use crate::Failure;
use crate::call::CallOptions;
use crate::data::{self, Array, Dtype, Kind, Parameter, Shape};
use crate::files::InputFile;

pub fn is_shader(file: &InputFile) -> bool {
    is_binary(&file.bytes) || file.name.to_lowercase().ends_with(".wgsl")
}

/// A shader with its inputs, which can be run any number of times.
pub struct Launch {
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

impl Launch {
    pub fn new(
        file: &InputFile,
        options: &CallOptions,
        device: Option<Device>,
    ) -> Result<Self, Failure> {
        let name = &file.name;
        let grid = options
            .grid
            .ok_or_else(|| Failure::Usage(format!("{name} is a shader, so it needs --grid")))?;
        let device = device.ok_or_else(|| {
            Failure::Error(format!(
                "{name} is a shader, which the CPU reference can't run; choose another --device"
            ))
        })?;
        let wgsl = if is_binary(&file.bytes) {
            None
        } else {
            Some(file.text()?.trim_start_matches('\u{feff}'))
        };
        let reader = Reader {
            file,
            wgsl,
            entry_point: options.entry.as_deref(),
            target: device.target().clone(),
        };
        let with_name = |cause: String| {
            if cause.contains(&format!("{name}:")) {
                cause
            } else {
                format!("{name}: {cause}")
            }
        };
        Self::bind(&reader, options, grid, device).map_err(|cause| Failure::Error(with_name(cause)))
    }

    fn bind(
        reader: &Reader,
        options: &CallOptions,
        grid: [u32; 3],
        mut device: Device,
    ) -> Result<Self, String> {
        // Constants may size arrays, but can't change which parameters there are.
        let mut code = reader.read(&[])?;
        let fields = code.fields();
        let constants = code.constants();
        let field_count = fields.len();
        let parameters: Vec<Parameter> = fields.into_iter().chain(constants).collect();
        let inputs = data::assign(
            &options.input,
            &parameters,
            &format!("`{}`", code.shader.entry_point()),
        )?;
        let constants = inputs.iter().zip(&parameters).skip(field_count);
        let constants = constants
            .map(|(input, parameter)| input.map(|input| input.read(parameter)).transpose());
        let constants = constants.collect::<Result<Vec<_>, _>>()?;
        let bits = |array: &Array| array.parts().next().unwrap_or(0);

        let mut overrides = Vec::new();
        if let Some(interface) = &code.interface {
            let given = interface.constants.iter().zip(&constants);
            let values: Vec<_> = given
                .filter_map(|(constant, value)| Some((constant.id, bits(value.as_ref()?))))
                .collect();
            code = reader.read(&values)?;
        } else {
            overrides.extend(
                constants
                    .iter()
                    .map(|value| value.as_ref().map(|it| it.dtype.decode(bits(it)))),
            );
        }
        let shader = &code.shader;
        if let Some(given) = options.block {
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
        let mut inputs = inputs.into_iter().flatten().zip(code.fields());
        for (number, variable) in shader.variables().iter().enumerate() {
            let mut bytes = Vec::new();
            for (field, (input, parameter)) in variable.fields.iter().zip(inputs.by_ref()) {
                let Array {
                    dtype,
                    shape,
                    bytes: numbers,
                } = input.read(&parameter)?;
                field.store(&numbers, &mut bytes);
                if variable.is_written {
                    let names = parameter.names;
                    let field = field.clone();
                    let length = numbers.len();
                    written.push(Written {
                        names,
                        variable: number,
                        field,
                        dtype,
                        shape,
                        length,
                    });
                }
            }
            bytes.resize(
                bytes.len().max(variable.size.next_multiple_of(4) as usize),
                0,
            );
            contents.push(bytes);
        }
        Ok(Self {
            device,
            loaded,
            grid,
            contents,
            written,
        })
    }

    /// The names of what a run can give: the members of the buffers that the shader writes.
    pub fn offered(&self) -> Vec<Vec<String>> {
        self.written
            .iter()
            .map(|written| written.names.clone())
            .collect()
    }

    /// Gives the `wanted` ones of [`Launch::offered`].
    pub fn run(&mut self, wanted: &[usize]) -> Result<Vec<Array>, Failure> {
        let mut contents = self.contents.clone();
        self.device
            .run_shader(&self.loaded, self.grid, &mut contents)?;
        let fetch = |&number: &usize| {
            let Written {
                variable,
                field,
                dtype,
                shape,
                length,
                ..
            } = &self.written[number];
            Array {
                dtype: *dtype,
                shape: shape.clone(),
                bytes: field.load(&contents[*variable], *length),
            }
        };
        Ok(wanted.iter().map(fetch).collect())
    }
}

struct Reader<'a> {
    file: &'a InputFile,
    wgsl: Option<&'a str>,
    entry_point: Option<&'a str>,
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
        if let Some(text) = self.wgsl {
            let shader = Shader::from_wgsl(&self.file.name, text, self.entry_point);
            return Ok(Code {
                shader: shader.map_err(|error| error.to_string())?,
                interface: None,
            });
        }
        let (Module { mut ir, root }, interface) = specialize(&self.file.bytes, constants)?;
        let module = ir
            .children(root)
            .next()
            .expect("a binary is one `spirv.module`");
        let target = Target {
            device: DeviceSpec {
                through_naga: true,
                ..self.target.device
            },
            ..self.target.clone()
        };
        let legalized = Pipeline::of(&[&naga::PASS]).run_on(
            &mut ir,
            module,
            &RunOptions::new(&target),
            &mut Trace::default(),
        );
        let words = legalized
            .and_then(|()| serialize(&ir, module))
            .map_err(|error| error.message.clone())?;
        let shader =
            Shader::from_spirv(&words, self.entry_point).map_err(|error| error.to_string())?;
        Ok(Code {
            shader,
            interface: Some(interface),
        })
    }
}

impl Code {
    fn fields(&self) -> Vec<Parameter> {
        let variables = self.shader.variables().iter();
        let fields = variables
            .flat_map(|variable| variable.fields.iter().map(move |field| (variable, field)));
        fields
            .map(|(variable, field)| {
                self.field(variable.declared, field, variable.fields.len() == 1)
            })
            .collect()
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
        names.extend(
            declared
                .first()
                .filter(|name| is_alone && !name.is_empty())
                .cloned(),
        );
        // A binary that was stripped has only its numbers.
        let variable = slot.binding().map_or("push".to_owned(), |(set, binding)| {
            format!("set{set}.binding{binding}")
        });
        let members = field
            .path
            .iter()
            .filter(|_| !is_alone)
            .map(|member| format!(".{member}"));
        names.push(variable + &members.collect::<String>());

        let count = field.count.map(u64::from);
        let numbers = field.numbers_per_element() as u64;
        let shape = Shape::Elements {
            count,
            numbers,
            is_padded: field.is_padded(),
        };
        self.parameter(
            format!("`{}` in {slot}", names[0]),
            names,
            dtype(field.number),
            shape,
        )
    }

    fn constants(&self) -> Vec<Parameter> {
        let constant = |name: &str, id: Option<u32>, dtype, is_optional| {
            let names = [
                Some(name.to_owned()).filter(|name| !name.is_empty()),
                id.map(|id| id.to_string()),
            ];
            let names: Vec<String> = names.into_iter().flatten().collect();
            let title = format!("the constant `{}`", names[0]);
            Parameter {
                is_optional,
                ..self.parameter(title, names, dtype, Shape::Ranked(Vec::new()))
            }
        };
        let specialization = self
            .interface
            .iter()
            .flat_map(|interface| &interface.constants);
        let specialization = specialization
            .map(|SpecConstant { id, name, ty }| constant(name, Some(*id), spirv_dtype(*ty), true));
        let overrides = self.shader.constants().iter();
        specialization
            .chain(overrides.map(|it| {
                constant(
                    &it.name,
                    it.id.map(u32::from),
                    dtype(it.number),
                    it.has_default,
                )
            }))
            .collect()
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
