//! OpenMP's maps, on `omp.target` and on the data directives.

use gangplank_abi::{DataActions, entry};
use gangplank_frontend::clauses::openmp::{map_actions, map_flags, with_members};
use gangplank_frontend::dialects::omp::{
    self, BlockArgumentClause, BlockArguments, MapOwner, OffloadModule,
};
use gangplank_frontend::enums::omp::{CaptureKind, MapFlags, Requires};
use gangplank_frontend::{Attr, Builder, Diagnostic, Ir, Mapping, Op, Result, Type, Value};

use super::Host;
use super::openacc::NO_NUMBER;
use super::variable::{Variable, bounds_of, boxed_character, is_assumed_size};
use crate::fir::{self, FirType, build, clause};

const COPIES: MapFlags = MapFlags::TO.union(MapFlags::FROM);

/// Whether the module that is or holds `op` requires `unified_shared_memory`. The host's copy of a
/// variable must then be the only one that the program can tell of, so maps do nothing.
pub fn is_unified(ir: &Ir, op: Op) -> bool {
    let module = ir
        .self_and_ancestors(op)
        .last()
        .expect("it yields the op itself");
    OffloadModule(module)
        .requires(ir)
        .contains(Requires::UNIFIED_SHARED_MEMORY)
}

/// Whether it is what flang gives a variable for which there is neither a `map` nor a `defaultmap`.
fn is_default(flags: MapFlags) -> bool {
    [MapFlags::IMPLICIT, MapFlags::IMPLICIT | COPIES].contains(&flags)
}

/// The maps of an `omp.target` that only bring the originals of private variables.
pub(super) fn private_maps(ir: &Ir, op: Op) -> Vec<Op> {
    let numbers = ir
        .attr(op, "private_maps")
        .and_then(Attr::as_dense_array)
        .unwrap_or_default();
    let maps = MapOwner(op).maps(ir);
    let map = |&number: &i64| maps.get(usize::try_from(number).ok()?).copied();
    with_members(ir, &numbers.iter().filter_map(map).collect::<Vec<_>>())
}

pub(super) fn is_by_copy(ir: &Ir, map: Op) -> bool {
    ir.get(map, "map_capture_type") == Some(CaptureKind::ByCopy)
}

/// What a map names. flang puts a descriptor that has no address into a variable, but only if it is
/// not absent, so this gives the descriptor itself.
pub(super) fn mapped_variable(ir: &Ir, map: Op) -> Value {
    let variable = ir.named_operand(map, "var_ptr");
    if ir.defined_by(variable, fir::ALLOCA).is_none() {
        return variable;
    }
    let is_guarded_before_map = |&store: &Op| {
        let mut earlier = std::iter::successors(Some(map), |&op| ir.previous_op(op));
        earlier.any(|op| ir.kind(op) == fir::IF && ir.parent_op(store) == Some(op))
    };
    let Some(store) = fir::users(ir, variable, fir::STORE).find(is_guarded_before_map) else {
        return variable;
    };
    let descriptor = fir::stored_value(ir, store);
    let is_at_hand = ir.defining_block(descriptor) != ir.parent_block(store);
    if is_at_hand { descriptor } else { variable }
}

/// The data has its name on the map of its descriptor, which is among `maps`.
fn name_of(ir: &Ir, maps: &[Op], map: Op) -> String {
    let variable = |map| ir.named_operand(map, "var_ptr");
    let same = maps.iter().filter(|&&it| variable(it) == variable(map));
    let mut names = std::iter::once(&map)
        .chain(same)
        .map(|&map| fir::text(ir, map, "name"));
    names.find(|name| !name.is_empty()).unwrap_or("").to_owned()
}

/// The map of a derived type whose mapper is being applied, and the mappers around that.
#[derive(Clone, Copy)]
struct Outer<'a> {
    flags: MapFlags,
    mappers: &'a [Op],
}

impl Host<'_> {
    /// Chooses the device, and gives an `i64` that is 0 for the host.
    pub(super) fn openmp_directive(&mut self, b: &mut Builder, op: Op) -> Value {
        let [condition, number] =
            [("if_expr", 1), ("device", NO_NUMBER)].map(|(field, default)| {
                match clause(b, op, field) {
                    Some(given) => build::word(b, given),
                    None => build::int(b, default),
                }
            });
        let site = self.site(b);
        self.calls
            .value(b, entry::OMP_DIRECTIVE, [condition, number, site])
    }

    /// Adds the maps that the user asked for, and says whether there are any. The launcher maps the
    /// rest.
    pub(super) fn add_maps(&mut self, b: &mut Builder, directive: Op) -> Result<bool> {
        let private = private_maps(b, directive);
        let mut maps = with_members(b, MapOwner(directive).maps(b));
        maps.retain(|map| !private.contains(map));
        if is_unified(b, directive) {
            // Each launcher moves all that its region reaches, but can't tell an assumed size.
            let is_needed = |&map: &Op| is_assumed_size(b, b.named_operand(map, "var_ptr"));
            maps.retain(|map| b.kind(directive) == omp::TARGET && is_needed(map));
            for &map in &maps {
                let flags = map_flags(b, map) | MapFlags::TO;
                b.set_attr(map, "map_type", flags);
            }
        }
        self.add_each_map(b, directive, &maps, None)
    }

    /// Puts the calls for a directive beside it. One that has a region stays, to run in order.
    pub(super) fn openmp_data(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        if ir.is_erased(op) {
            return Ok(());
        }
        let action = match ir.kind(op) {
            omp::TARGET_DATA => None,
            omp::TARGET_ENTER_DATA => Some(entry::ENTER),
            omp::TARGET_EXIT_DATA => Some(entry::EXIT),
            omp::TARGET_UPDATE => Some(entry::UPDATE),
            _ => return Ok(()),
        };
        let b = &mut Builder::before(ir, op);
        self.openmp_directive(b, op);
        self.add_maps(b, op)?;
        let Some(action) = action else {
            self.hold_around(b, op);
            return self.use_device_addresses(b, op);
        };
        self.calls.call(b, action, []);
        ir.erase(op);
        Ok(())
    }

    fn add_each_map(
        &mut self,
        b: &mut Builder,
        directive: Op,
        maps: &[Op],
        outer: Option<Outer>,
    ) -> Result<bool> {
        let mut is_any_added = false;
        for &map in maps {
            let own = map_flags(b, map);
            // flang makes up a mapper for a type with allocatable components. It lists every field.
            let is_made_up = outer.is_some() && own.contains(MapFlags::IMPLICIT);
            let flags = match outer {
                Some(outer) if is_made_up => outer.flags,
                Some(outer) => {
                    (own & outer.flags & COPIES)
                        | ((own | outer.flags) - COPIES - MapFlags::IMPLICIT)
                }
                None => own,
            };
            let is_on_device = flags.intersects(MapFlags::IS_DEVICE_PTR | MapFlags::PRIVATE);
            if is_by_copy(b, map) || is_on_device || self.is_of_descriptor(b, map) {
                continue;
            }
            let mappers = outer.map_or(&[][..], |it| it.mappers);
            if b.attr(map, "mapper_id").is_some()
                && self.apply_mapper(b, directive, map, Outer { flags, mappers })?
            {
                is_any_added = true;
                continue;
            }
            let is_plain_field =
                clause(b, map, "var_ptr_ptr").is_none() && clause(b, map, "members").is_none();
            if (is_made_up && is_plain_field)
                || (is_default(flags) && b.kind(directive) == omp::TARGET)
            {
                continue;
            }
            let actions = if is_made_up || b.get(map, "partial_map") != Some(true) {
                map_actions(flags)
            } else if self.needs_frame(b, directive, map) {
                map_actions(MapFlags::IMPLICIT | (flags & MapFlags::OMPX_HOLD))
            } else {
                continue;
            };
            let variable = mapped_variable(b, map);
            let name = name_of(b, maps, map);
            self.add_clause(b, &name, variable, &bounds_of(b, map), actions)?;
            is_any_added = true;
        }
        Ok(is_any_added)
    }

    /// The map of a descriptor has another beside it, for the data.
    fn is_of_descriptor(&self, ir: &Ir, map: Op) -> bool {
        let ty = self.types.of(ir.ty(ir.named_operand(map, "var_ptr")));
        let is_descriptor = ty
            .target()
            .is_some_and(|target| target.is_box() || boxed_character(target).is_some());
        is_descriptor && clause(ir, map, "var_ptr_ptr").is_none()
    }

    /// Several fields of one variable must lie in one buffer, as they do on the host.
    fn needs_frame(&self, ir: &Ir, directive: Op, parent: Op) -> bool {
        let members = with_members(ir, ir.operand_group(parent, "members"));
        let is_field = |&&map: &&Op| {
            clause(ir, map, "var_ptr_ptr").is_none() && !self.is_of_descriptor(ir, map)
        };
        !matches!(
            ir.kind(directive),
            omp::TARGET_EXIT_DATA | omp::TARGET_UPDATE
        ) && members.iter().filter(is_field).count() > 1
    }

    /// Says whether the mapper stands for the map. If not, the variable is only bytes.
    fn apply_mapper(
        &mut self,
        b: &mut Builder,
        directive: Op,
        map: Op,
        outer: Outer,
    ) -> Result<bool> {
        let mapper = self.symbol(b, map, b.attr(map, "mapper_id"))?;
        let mut variable = mapped_variable(b, map);
        let ty = self.types.of(b.ty(variable));
        let body = b.body(mapper);
        if !matches!(ty.data(), FirType::Record(_)) || outer.mappers.contains(&mapper) {
            let is_made_up = |&map: &Op| map_flags(b, map).contains(MapFlags::IMPLICIT);
            let listed = with_members(b, b.yielded(body));
            if listed.iter().all(is_made_up) {
                return Ok(false);
            }
            let message = "a mapper can't be applied to an array, nor within itself";
            return Err(Diagnostic::new(b.loc, message).with_help("map the members themselves"));
        }
        let b = &mut b.at(b.position);
        let record = b.ty(b.arguments(body)[0]);
        if self.has_descriptor(b, variable) {
            let Ok(Variable::Described(descriptor)) = self.variable(b, variable, &[]) else {
                return Ok(false);
            };
            let arguments = [descriptor, build::int(b, 8), build::int(b, 0)];
            variable = self.calls.value(b, entry::READ, arguments);
        }
        let variable = fir::convert(b, variable, record);
        let exists = build::is_present(b, variable);
        b.position = build::branches(b, exists)[0];
        let listed = b.copy_block(body, &[variable], &mut Mapping::default());
        let maps = with_members(b, &listed);
        let mappers = &[outer.mappers, &[mapper]].concat();
        self.add_each_map(b, directive, &maps, Some(Outer { mappers, ..outer }))?;
        Ok(true)
    }

    /// Data that is absent keeps its host address.
    fn use_device_addresses(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        if clause(b, op, "use_device_addr_vars")
            .or(clause(b, op, "use_device_ptr_vars"))
            .is_some()
        {
            self.forbid_copies(b, op);
        }
        for kind in [
            BlockArgumentClause::UseDeviceAddr,
            BlockArgumentClause::UseDevicePtr,
        ] {
            for (operand, stand_in) in BlockArguments(op).pairs(b, kind).collect::<Vec<_>>() {
                let map = b.defined_by(operand, omp::MAP_INFO);
                let (Some(map), true) = (map, b.is_used(stand_in)) else {
                    continue;
                };
                let variable = mapped_variable(b, map);
                let ty = b.ty(stand_in);
                let is_pointer = kind == BlockArgumentClause::UseDevicePtr;
                let view = if is_pointer && !self.has_descriptor(b, variable) {
                    self.device_pointer(b, variable)
                } else {
                    self.device_view(b, map, variable, DataActions::empty())?
                };
                let view = self.bind(b, view, ty);
                b.replace_uses(stand_in, view);
            }
        }
        Ok(())
    }

    /// Another `c_ptr`, to the device's copy of what this one points to.
    fn device_pointer(&mut self, b: &mut Builder, pointer: Value) -> Value {
        let place = fir::convert(b, pointer, fir::reference_to(Type::I64));
        let target = build::load(b, place);
        let [actions, site, name] = self.label(b, DataActions::empty(), "");
        let first = build::word(b, target);
        let arguments = [first, build::int(b, 1), actions, site, name];
        let address = self.calls.value(b, entry::USE_DEVICE, arguments);
        let copy = build::alloca(b, Type::I64);
        build::store(b, address, copy);
        copy
    }

    /// A mapped variable as the block argument that stands for it, which may be a descriptor or the
    /// address of one.
    pub(super) fn bind(&mut self, b: &mut Builder, value: Value, ty: Type) -> Value {
        let given = b.ty(value);
        if self.types.of(given).is_box() && !self.types.of(ty).is_box() {
            let place = build::alloca(b, given);
            let exists = build::is_present(b, value);
            let then = build::branches(b, exists)[0];
            build::store(&mut b.at(then), value, place);
            return build::adapt(b, place, ty);
        }
        build::adapt(b, value, ty)
    }
}
