//! The ops around a shader's code: its kernel, and the offload that launches that.

use gangplank_abi::{Expr, Input};
use gangplank_frontend::dialects::{func, gangplank, gpu};
use gangplank_frontend::{Attr, Builder, NewOp, Op, Position, Type};

use crate::interface::{Contents, Image, Interface};

/// The arguments of the offload that come before the kernel's.
const GRID_ARGUMENTS: usize = 3;

/// A kernel with no arguments and an empty block, in a `gpu.module` of its own.
pub fn empty_kernel(b: &mut Builder, name: &str) -> Op {
    let module = NewOp::new(gpu::MODULE).attr("sym_name", Attr::string(&format!("shader.{name}")));
    let module = b.insert(module.regions(1));
    let (body, _) = b.open_region(module, 0, &[]);
    let kernel = NewOp::new(gpu::FUNC)
        .attr("sym_name", Attr::string(name))
        .attr(gpu::KERNEL, Attr::Unit)
        .attr(gangplank::COMPILER_MADE, Attr::Unit);
    let kernel = b.at_end(body).insert(kernel.regions(1));
    b.open_region(kernel, 0, &[]);
    kernel
}

/// Gives `kernel` its signature, and adds its offload at `top`.
pub fn finish(b: &mut Builder, top: Position, kernel: Op, interface: &Interface, block: [i64; 3]) {
    b.loc = b.loc(kernel);
    let signature = |inputs: &[Type]| Attr::Type(Type::function(inputs.to_vec(), Vec::new()));
    let inputs = b.types(b.arguments(b.body(kernel)));
    b.set_attr(kernel, "function_type", signature(&inputs));
    b.set_attr(kernel, gpu::KNOWN_BLOCK_SIZE, Attr::i32_array(block));

    let name = Attr::string(&interface.entry_point);
    let inputs = [&[Type::INDEX; GRID_ARGUMENTS][..], &inputs].concat();
    let offload = NewOp::new(func::FUNC)
        .attr("sym_name", name.clone())
        .attr("function_type", signature(&inputs))
        .attr(gangplank::OFFLOAD, name)
        .attr(gangplank::NAMES, argument_names(interface))
        .attr(gangplank::CHECKS, size_checks(b, interface));
    let offload = b.at(top).insert(offload.regions(1));
    let (body, arguments) = b.open_region(offload, 0, &inputs);
    let (grid, operands) = arguments.split_at(GRID_ARGUMENTS);

    let b = &mut b.at_end(body);
    let sizes = [grid, &block.map(|size| b.index(size))].concat();
    let mut groups: Vec<_> = gpu::SIZE_FIELDS.into_iter().zip(sizes.chunks(1)).collect();
    groups.push(("kernelOperands", operands));
    let module = b.parent_op(kernel).expect("a kernel is in a module");
    let path = [module, kernel].map(|op| b.symbol_name(op).expect("both have names"));
    let launch = NewOp::new(gpu::LAUNCH_FUNC).groups(&groups);
    b.insert(launch.attr("kernel", Attr::symbol(&path)));
    b.statement(func::RETURN, &[]);
}

fn argument_names(interface: &Interface) -> Attr {
    let mut names = Vec::new();
    for resource in &interface.resources {
        match &resource.contents {
            Contents::Buffer { fields, .. } => names.push(match &fields[..] {
                [only] => only.names[0].clone(),
                _ => resource.slot.numbered(),
            }),
            Contents::Image(Image { names: own, .. }) | Contents::Sampler { names: own } => {
                names.push(own[0].clone());
            }
            Contents::PushConstants { fields, scalars } => {
                let name = |&(_, offset): &(_, u64)| {
                    let begun = fields.iter().filter(|it| it.offset as u64 <= offset);
                    let field = begun.max_by_key(|it| it.offset);
                    field.map_or(String::new(), |it| it.names[0].clone())
                };
                names.extend(scalars.iter().map(name));
            }
        }
    }
    Attr::Array(names.iter().map(|name| Attr::string(name)).collect())
}

/// The kernel takes it for granted that a buffer holds its variable, with one element in an array of
/// any length, and that an image has a texel. So the launch checks that.
fn size_checks(b: &Builder, interface: &Interface) -> Attr {
    let mut checks = Vec::new();
    for (argument, resource) in (GRID_ARGUMENTS as u32..).zip(&interface.resources) {
        let (names, least_sizes) = match &resource.contents {
            Contents::Buffer {
                fields,
                element,
                least_bytes,
            } => {
                let least = least_bytes.div_ceil(element.bytes.into());
                (&fields[fields.len() - 1].names, vec![least as i64])
            }
            Contents::Image(image) => {
                let rank = image.axes + usize::from(image.has_channel_dimension());
                (&image.names, vec![1; rank])
            }
            Contents::Sampler { .. } | Contents::PushConstants { .. } => continue,
        };
        let array = Attr::Dictionary([("name", Attr::string(&names[0]))].into());
        for (dimension, least) in least_sizes.into_iter().enumerate() {
            let subject = gangplank::subscript_subject(Some(&array), dimension, b.loc);
            let [applies, index, origin, first] = [1, least - 1, 0, 0].map(Expr::Const);
            let end = Input::Size(argument, dimension as u32).into();
            let values = [applies, index, origin, first, end].map(|it| Attr::Expr(it.into()));
            let fields = [("subject", subject), ("values", Attr::Array(values.into()))];
            checks.push(Attr::Dictionary(fields.into()));
        }
    }
    Attr::Array(checks.into())
}
