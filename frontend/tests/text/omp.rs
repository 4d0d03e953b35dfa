//! The interfaces of the `omp` dialect.

use gangplank_frontend::dialects::func;
use gangplank_frontend::dialects::omp::{self, BlockArgumentClause as Clause, *};
use gangplank_frontend::enums::omp::{CaptureClause, Requires, TargetDevices};
use gangplank_frontend::{Ir, Op, OpKind};

use crate::*;

/// The syntax file, and its first op of this kind.
fn first(kind: OpKind) -> (Ir, Op, Op) {
    let Module { ir, root } = read(include_str!("../syntax/omp.mlir"));
    let op = ir.find(root, &mut |op| ir.kind(op) == kind).unwrap();
    (ir, root, op)
}

#[test]
fn block_arguments_are_shared_out_among_the_clauses_in_order() {
    let (ir, _, target) = first(omp::TARGET);
    let clauses = BlockArguments::of(&ir, target).unwrap();
    let ranges = [
        Clause::HasDeviceAddr,
        Clause::HostEval,
        Clause::Map,
        Clause::Private,
        Clause::UseDevicePtr,
    ]
    .map(|clause| clauses.range(&ir, clause));
    assert_eq!(
        (ranges, clauses.count(&ir)),
        ([0..1, 1..1, 1..2, 2..4, 4..4], 4)
    );
    assert_eq!(
        clauses.arguments(&ir, Clause::Private),
        &ir.arguments(ir.body(target))[2..]
    );
    let (ir, root, data) = first(omp::TARGET_DATA);
    assert_eq!(
        [Clause::Map, Clause::UseDevicePtr].map(|clause| BlockArguments(data).range(&ir, clause)),
        [0..0, 1..2]
    );
    assert!(BlockArguments::of(&ir, root).is_none());
}

#[test]
fn allocas_go_to_the_entry_of_the_nearest_outlineable_op() {
    let (ir, _, barrier) = first(omp::BARRIER);
    let outlined = Outlineable::around(&ir, barrier).unwrap();
    assert_eq!(
        (ir.kind(outlined.0), Some(outlined.alloca_block(&ir))),
        (omp::PARALLEL, ir.parent_block(barrier))
    );
    assert!(Outlineable::around(&ir, outlined.0).is_none());
}

#[test]
fn a_map_is_added_with_its_block_argument() {
    let (mut ir, root, target) = first(omp::TARGET);
    let owner = MapOwner::of(&ir, target).unwrap();
    let old = owner.maps(&ir)[0];
    let array = ir.result(ir.collect(root, |op| ir.attr(op, "name").is_some())[0]);
    let argument = owner.add_map(&mut ir, array).unwrap();
    assert_eq!(
        BlockArguments(target).pairs(&ir, Clause::Map).last(),
        Some((array, argument))
    );
    let other = ir.operand_group(target, "has_device_addr_vars")[0];
    assert_eq!(owner.maps(&ir), [old, array]);
    owner.set_map(&mut ir, 0, other);
    assert_eq!(owner.maps(&ir), [other, array]);
    assert_eq!(verify(&ir, root), Ok(()));
}

#[test]
fn reduction_variables_come_from_any_kind_of_reduction_clause() {
    for kind in [omp::TEAMS, omp::TASK, omp::TASKGROUP] {
        let (ir, _, op) = first(kind);
        let function = ir
            .ancestors(op)
            .find(|&outer| ir.kind(outer) == func::FUNC)
            .unwrap();
        assert!(
            Reductions::of(&ir, op)
                .unwrap()
                .variables(&ir)
                .eq([ir.arguments(ir.body(function))[0]])
        );
    }
}

#[test]
fn a_wrapper_knows_what_it_wraps() {
    let (ir, _, distribute) = first(omp::DISTRIBUTE);
    let outer = LoopWrapper::of(&ir, distribute).unwrap();
    let inner = outer.nested(&ir).unwrap();
    assert_eq!((ir.kind(inner.0), inner.nested(&ir)), (omp::SIMD, None));
    assert_eq!(Some(outer.wrapped_loop(&ir)), ir.first_op(ir.body(inner.0)));
}

#[test]
fn the_composite_mark_is_checked_against_the_nesting() {
    let (mut ir, root, simd) = first(omp::SIMD);
    let leaf = Composable::of(&ir, simd).unwrap();
    assert!(leaf.is_composite(&ir));
    leaf.set_composite(&mut ir, false);
    assert!(
        verify(&ir, root)
            .unwrap_err()
            .message
            .contains("'omp.composite' attribute missing")
    );
    leaf.set_composite(&mut ir, true);
    assert_eq!(verify(&ir, root), Ok(()));
}

#[test]
fn declare_target_says_what_reaches_the_device() {
    let (mut ir, root, function) = first(func::FUNC);
    let declared = DeclareTarget::of(&ir, function).unwrap();
    assert_eq!(
        declared,
        DeclareTarget {
            devices: TargetDevices::NoHost,
            capture: CaptureClause::Enter
        }
    );
    assert!(declared.reaches_device());
    DeclareTarget {
        devices: TargetDevices::Host,
        ..declared
    }
    .set(&mut ir, function);
    assert!(!DeclareTarget::of(&ir, function).unwrap().reaches_device());
    assert!(
        custom(&Module { ir, root })
            .contains("#omp.declaretarget<device_type = (host), capture_clause = (enter)>")
    );
}

#[test]
fn a_module_says_how_it_is_offloaded() {
    let (ir, _, target) = first(omp::TARGET);
    let module = OffloadModule::around(&ir, target).unwrap();
    assert!(module.is_target_device(&ir) && module.is_gpu(&ir));
    assert!(
        module.flag(&ir, "assume_teams_oversubscription")
            && !module.flag(&ir, "assume_threads_oversubscription")
    );
    assert_eq!(module.host_ir_filepath(&ir), Some("host.mlir"));
    assert_eq!(
        module.requires(&ir),
        Requires::REVERSE_OFFLOAD | Requires::UNIFIED_ADDRESS
    );
    assert!(module.target_triples(&ir).eq(["spirv64"]));
}
