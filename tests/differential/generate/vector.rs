//! The ops of `vector` that don't touch memory, in one dimension.

use super::Generator;
use super::text::{Value, list, types_of};
use crate::types::Scalar::{self, *};
use crate::types::Type;

impl Generator<'_> {
    pub(super) fn vector_type(&mut self, element: Scalar) -> Type {
        let known = self
            .scope
            .values
            .iter()
            .rfind(|value| value.ty.element == element && value.ty.lanes.is_some());
        match known.copied() {
            Some(value) if value.ty.len() <= 8 && self.chance(60) => value.ty,
            _ => Type::vector(self.pick(&[1, 2, 2, 3, 3, 4, 4, 5, 8]), element),
        }
    }

    pub(super) fn mask(&mut self, ty: Type) -> Value {
        let (ty, lanes) = (ty.of(I1), ty.len());
        match self.rng.u8(..4) {
            0 => {
                let set = self.rng.usize(..=lanes);
                self.emit(ty, format!("vector.constant_mask [{set}] : {ty}"))
            }
            1 => {
                let any = self.below(lanes + 3);
                let set = self.with_number("subi", any, 1.0);
                self.emit(ty, format!("vector.create_mask {set} : {ty}"))
            }
            _ => self.value(ty),
        }
    }

    pub(super) fn vector_op(&mut self) {
        let element = self.scalar_type();
        let ty = self.vector_type(element);
        let result = match self.rng.u8(..10) {
            0 | 1 => self.assemble(ty),
            2..6 => self.rearrange(ty),
            6 => self.vector_bitcast(ty),
            7 => self.product(ty),
            _ => self.vector_reduction(ty),
        };
        self.keep(result);
    }

    fn position(&mut self, ty: Type) -> String {
        if self.chance(50) {
            self.below(ty.len()).to_string()
        } else {
            self.rng.usize(..ty.len()).to_string()
        }
    }

    /// Between vectors and their elements.
    fn assemble(&mut self, ty: Type) -> Value {
        let element = ty.element;
        let elements = vec![Type::from(ty.element); ty.len()];
        match self.rng.u8(..8) {
            0 => {
                let value = self.value(element);
                self.emit(ty, format!("vector.broadcast {value} : {element} to {ty}"))
            }
            1 => {
                let values = self.values(&elements);
                self.emit(ty, format!("vector.from_elements {} : {ty}", list(values)))
            }
            2 => {
                let vector = self.value(ty);
                let results = self.names(&elements);
                self.line(format!(
                    "{} = vector.to_elements {vector} : {ty}",
                    list(&results)
                ));
                self.pick(&results)
            }
            3 => self.emit(ty.of(Index), format!("vector.step : {}", ty.of(Index))),
            4 | 5 => {
                let vector = self.value(ty);
                let at = self.position(ty);
                self.emit(
                    element,
                    format!("vector.extract {vector}[{at}] : {element} from {ty}"),
                )
            }
            _ => {
                let value = self.value(element);
                let vector = self.value(ty);
                let at = self.position(ty);
                self.emit(
                    ty,
                    format!("vector.insert {value}, {vector}[{at}] : {element} into {ty}"),
                )
            }
        }
    }

    fn rearrange(&mut self, ty: Type) -> Value {
        let a = self.value(ty);
        let lanes = ty.len();
        let sized = |lanes| Type::vector(lanes, ty.element);
        let size = self.rng.usize(1..=lanes);
        let part = sized(size);
        let offset = self.rng.usize(..=lanes - size);
        match self.rng.u8(..8) {
            0 => {
                let slice = format!("{{offsets = [{offset}], sizes = [{size}], strides = [1]}}");
                self.emit(
                    part,
                    format!("vector.extract_strided_slice {a} {slice} : {ty} to {part}"),
                )
            }
            1 => {
                let b = self.value(part);
                let slice = format!("{{offsets = [{offset}], strides = [1]}}");
                self.emit(
                    ty,
                    format!("vector.insert_strided_slice {b}, {a} {slice} : {part} into {ty}"),
                )
            }
            2 if lanes <= 4 => {
                let b = self.value(ty);
                let both = sized(2 * lanes);
                self.emit(both, format!("vector.interleave {a}, {b} : {ty} -> {both}"))
            }
            3 if lanes.is_multiple_of(2) => {
                let halves = self.names(&[sized(lanes / 2); 2]);
                if self.is_upstream() && ty.element == Index {
                    for (first, half) in halves.iter().enumerate() {
                        let order = list((first..lanes).step_by(2));
                        self.line(format!(
                            "{half} = vector.shuffle {a}, {a} [{order}] : {ty}, {ty}"
                        ));
                    }
                } else {
                    self.line(format!(
                        "{} = vector.deinterleave {a} : {ty} -> {}",
                        list(&halves),
                        halves[0].ty
                    ));
                }
                self.keep(halves[0]);
                halves[1]
            }
            4 => self.emit(ty, format!("vector.shape_cast {a} : {ty} to {ty}")),
            5 => self.emit(ty, format!("vector.transpose {a}, [0] : {ty} to {ty}")),
            _ => {
                let b = self.value(part);
                let count = self.rng.usize(1..=4);
                let order = list((0..count).map(|_| self.rng.usize(..lanes + size)));
                self.emit(
                    sized(count),
                    format!("vector.shuffle {a}, {b} [{order}] : {}", types_of(&[a, b])),
                )
            }
        }
    }

    fn vector_bitcast(&mut self, ty: Type) -> Value {
        let ty = if ty.element == Index { ty.of(I64) } else { ty };
        let bits = ty.len() * ty.element.bits() as usize;
        let lanes_of = |to: Scalar| bits / to.bits() as usize;
        let fits = |to: Scalar| {
            to != Index && bits.is_multiple_of(to.bits() as usize) && lanes_of(to) <= 8
        };
        let element = self
            .scalar_type_where(|to| fits(to) && to != ty.element)
            .unwrap_or(ty.element);
        let to = Type::vector(lanes_of(element), element);
        let any = self.value(ty);
        let source = self.without_nan(any);
        let result = self.emit(to, format!("vector.bitcast {source} : {ty} to {to}"));
        self.reinterpreted(result)
    }

    /// These may round a multiply-add once or twice, so their floats are exact either way.
    fn product(&mut self, ty: Type) -> Value {
        let element = ty.element;
        let operand = |g: &mut Self, ty: Type| {
            if element.is_float() {
                g.small_whole(ty)
            } else {
                g.value(ty)
            }
        };
        let a = operand(self, ty);
        match self.rng.u8(..3) {
            0 if element.is_float() => {
                let b = operand(self, ty);
                let c = operand(self, ty);
                self.apply("vector.fma", &[a, b, c])
            }
            1 if element != Index => {
                let b = operand(self, ty);
                let c = operand(self, element.into());
                let traits = "{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, \
                  affine_map<(i) -> ()>], \
                              iterator_types = [\"reduction\"]}";
                self.emit(
                    element,
                    format!("vector.contract {traits} {a}, {b}, {c} : {ty}, {ty} into {element}"),
                )
            }
            _ => {
                let b = operand(self, element.into());
                let c = operand(self, ty);
                self.emit(
                    ty,
                    format!("vector.outerproduct {a}, {b}, {c} : {ty}, {element}"),
                )
            }
        }
    }

    /// Upstream's masked reductions take no `index`.
    fn masked_by_lanes(&mut self, kind: &str, mask: Value, vector: Value, start: Value) -> Value {
        let suffix = match kind {
            "add" | "mul" | "and" | "or" | "xor" => "i",
            _ => "",
        };
        (0..vector.ty.len()).fold(start, |so_far, lane| {
            let [is_set, element] = [mask, vector].map(|from| self.lane(from, lane));
            let combined = self.arith(&format!("{kind}{suffix}"), so_far, element);
            self.select(is_set, combined, so_far)
        })
    }

    fn vector_reduction(&mut self, ty: Type) -> Value {
        let element = ty.element;
        let kind = self.pick_word(match element.is_float() {
            true => "add mul minimumf maximumf minnumf maxnumf",
            false => "add mul and or xor minsi minui maxsi maxui",
        });
        let rounds = element.is_float() && matches!(kind, "add" | "mul");
        let [vector, start] = [ty, element.into()].map(|ty| {
            let value = self.value(ty);
            // No partial result may be subnormal.
            if rounds && element.flushes() {
                self.flushed_up_to(value, 1e-4)
            } else {
                value
            }
        });
        let reduction = |operands: &[Value]| {
            format!(
                "vector.reduction <{kind}>, {} : {ty} into {element}",
                list(operands)
            )
        };
        let op = match self.rng.u8(..5) {
            0 if !rounds => format!(
                "vector.multi_reduction <{kind}>, {vector}, {start} [0] : {ty} to {element}"
            ),
            1 => {
                let mask = self.mask(ty);
                // Upstream fills the lanes that are off with the float nearest to zero, not with
                // the neutral one.
                if self.is_upstream()
                    && (element == Index || matches!(kind, "maximumf" | "minimumf"))
                {
                    return self.masked_by_lanes(kind, mask, vector, start);
                }
                format!(
                    "vector.mask {mask} {{ {} }} : {} -> {element}",
                    reduction(&[vector, start]),
                    mask.ty
                )
            }
            2 => reduction(&[vector]),
            _ => reduction(&[vector, start]),
        };
        let result = self.emit(element, op);
        if kind.ends_with("numf") {
            self.without_zero(result)
        } else {
            result
        }
    }
}
