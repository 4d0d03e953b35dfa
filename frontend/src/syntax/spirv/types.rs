//! `!spirv.array`, `rtarray`, `matrix`, `coopmatrix`, `struct` and `ptr`.

use std::fmt::{self, Display, Formatter, from_fn};

use ::spirv::Decoration;

use crate::dialects::gpu::{MatrixRole, MatrixType};
use crate::dialects::spirv::{DECORATION, Decorations, Member, STORAGE_CLASS, SpirvType};
use crate::enums::{EnumDef, FromAttr};
use crate::parse::Parser;
use crate::print::List;
use crate::{Diagnostic, Result, Type};

const UNKNOWN: &str = "unknown SPIR-V type";
/// In the order of [`MatrixRole`].
const MATRIX_ROLES: [&str; 3] = ["MatrixA", "MatrixB", "MatrixAcc"];

/// The prefix was `spv` until 2022.
pub fn parse(p: &mut Parser, name: &str) -> Result<Option<Type>> {
    let Some(("spirv" | "spv", name)) = name.split_once('.') else {
        return Ok(None);
    };
    let body: fn(&mut Parser) -> Result<SpirvType> = match name {
        "array" => |p| {
            Ok(SpirvType::Array {
                len: count(p)?,
                element: element(p)?,
                stride: stride(p)?,
            })
        },
        "rtarray" => |p| {
            Ok(SpirvType::RuntimeArray {
                element: element(p)?,
                stride: stride(p)?,
            })
        },
        "matrix" => |p| {
            Ok(SpirvType::Matrix {
                columns: count(p)?,
                column: element(p)?,
            })
        },
        "ptr" => |p| {
            Ok(SpirvType::Pointer {
                pointee: p.ty()?,
                class: p.expect(",").and_then(|()| case(p, &STORAGE_CLASS))?,
            })
        },
        "coopmatrix" => cooperative_matrix,
        "struct" => structure,
        _ => {
            return Err(p.error(format!(
                "{UNKNOWN} '{name}': those of compute shaders are array, rtarray, matrix, \
                 ptr and struct"
            )));
        }
    };
    let start = p.loc();
    let checked = p.within("<>", body).and_then(|ty| {
        ty.check()
            .map(|()| ty)
            .map_err(|cause| Diagnostic::new(start, cause))
    });
    match checked {
        Ok(ty) => Ok(Some(ty.into())),
        Err(error) if error.message.starts_with(UNKNOWN) => Err(error),
        Err(error) => Err(Diagnostic::new(
            error.loc,
            format!("{UNKNOWN}: in '{name}', {}", error.message),
        )),
    }
}

fn case<T: FromAttr>(p: &mut Parser, def: &'static EnumDef) -> Result<T> {
    Ok(T::from_attr(&p.enum_value(def)?).expect("a case of the table is one of the enum"))
}

/// `4 x`.
fn count(p: &mut Parser) -> Result<u32> {
    if !p.peek().is_ascii_digit() {
        return Err(p.expected("a count, as in '4 x f32'; an array without one is an 'rtarray'"));
    }
    let count =
        u32::try_from(p.dimension()?).map_err(|_| p.error("the count must fit in 32 bits"))?;
    p.times().map(|()| count)
}

fn element(p: &mut Parser) -> Result<Type> {
    if p.at_integer() {
        Err(p.expected("the element type, but found a count"))
    } else {
        p.ty()
    }
}

/// `, stride=4`, or as it was once written, `[4]`.
fn stride(p: &mut Parser) -> Result<Option<u32>> {
    if p.eat(",") {
        p.expect("stride")?;
        p.expect("=")?;
        return p.integer().map(Some);
    }
    p.at("[")
        .then(|| p.within("[]", |p| p.integer()))
        .transpose()
}

fn cooperative_matrix(p: &mut Parser) -> Result<SpirvType> {
    let matrix = MatrixType::parse_shape(p, MatrixRole::A)?;
    for token in [",", "Subgroup", ","] {
        p.expect(token)?;
    }
    let mut roles = MatrixRole::ALL.into_iter();
    let role = roles.find(|&role| p.peek_keyword() == MATRIX_ROLES[role as usize]);
    let role = role.ok_or_else(|| p.expected("MatrixA, MatrixB or MatrixAcc"))?;
    p.keyword()?;
    Ok(SpirvType::CooperativeMatrix(MatrixType { role, ..matrix }))
}

fn structure(p: &mut Parser) -> Result<SpirvType> {
    if p.at(">") || p.at_type() && !p.at("(") {
        // The members had no parentheses until 2020.
        let members = if p.at(">") {
            Vec::new()
        } else {
            p.separated(member)?
        };
        return Ok(SpirvType::Struct {
            name: None,
            members,
            decorations: Vec::new(),
        });
    }
    let name = (!p.at("("))
        .then(|| {
            p.keyword()
                .and_then(|name| p.expect(",").map(|()| name.into()))
        })
        .transpose()?;
    let members = p.delimited("()", member)?;
    let decorations = if p.eat(",") {
        p.separated(decoration)?
    } else {
        Vec::new()
    };
    Ok(SpirvType::Struct {
        name,
        members,
        decorations,
    })
}

fn member(p: &mut Parser) -> Result<Member> {
    let mut member = Member {
        ty: p.ty()?,
        offset: None,
        decorations: Vec::new(),
    };
    if p.eat("[") {
        member.offset = p.at_integer().then(|| p.integer()).transpose()?;
        if member.offset.is_none() || p.eat(",") {
            member.decorations = p.separated(decoration)?;
        }
        p.expect("]")?;
    }
    Ok(member)
}

fn decoration(p: &mut Parser) -> Result<(Decoration, Option<u32>)> {
    let decoration = case(p, &DECORATION)?;
    let literal = p.eat("=").then(|| p.integer()).transpose()?;
    if literal.is_some() && p.eat(":") {
        p.ty()?;
    }
    Ok((decoration, literal))
}

fn decorations(list: &Decorations) -> impl Iterator<Item = String> + Clone {
    list.iter().map(|(decoration, literal)| match literal {
        Some(literal) => format!("{decoration:?}={literal}"),
        None => format!("{decoration:?}"),
    })
}

impl Display for Member {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.ty.fmt(f)?;
        if self.offset.is_none() && self.decorations.is_empty() {
            return Ok(());
        }
        write!(
            f,
            " [{}]",
            List(
                self.offset
                    .iter()
                    .map(u32::to_string)
                    .chain(decorations(&self.decorations))
            )
        )
    }
}

impl Display for SpirvType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let strided = |stride: Option<u32>| {
            from_fn(move |f| stride.map_or(Ok(()), |bytes| write!(f, ", stride={bytes}")))
        };
        match self {
            Self::Array {
                element,
                len,
                stride,
            } => write!(f, "!spirv.array<{len} x {element}{}>", strided(*stride)),
            Self::RuntimeArray { element, stride } => {
                write!(f, "!spirv.rtarray<{element}{}>", strided(*stride))
            }
            Self::Matrix { column, columns } => write!(f, "!spirv.matrix<{columns} x {column}>"),
            Self::CooperativeMatrix(matrix) => {
                let shape = format!("{}x{}x{}", matrix.rows, matrix.columns, matrix.element);
                let role = MATRIX_ROLES[matrix.role as usize];
                write!(f, "!spirv.coopmatrix<{shape}, Subgroup, {role}>")
            }
            Self::Pointer { pointee, class } => write!(f, "!spirv.ptr<{pointee}, {class:?}>"),
            Self::Struct {
                name,
                members,
                decorations: list,
            } => {
                f.write_str("!spirv.struct<")?;
                name.iter().try_for_each(|name| write!(f, "{name}, "))?;
                write!(f, "({})", List(members))?;
                decorations(list).try_for_each(|decoration| write!(f, ", {decoration}"))?;
                f.write_str(">")
            }
        }
    }
}
