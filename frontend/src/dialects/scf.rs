//! The `scf` dialect.

pub(super) mod rules;
mod views;

pub use self::views::{Bounds, For, If, Parallel, While};
use crate::Traits;
use crate::op_def::{OpDef, op, ops, pure, terminator};

pub(super) const fn looping() -> OpDef {
    op().results("results: any*")
        .regions("region: block")
        .is(Traits::KNOWN_EFFECTS)
        .is(Traits::LOOP)
}

pub(super) const fn branching() -> OpDef {
    pure()
        .results("results: any*")
        .regions("thenRegion: block, elseRegion: block?")
        .is(Traits::NO_REGION_ARGUMENTS)
}

ops! { Scf;
    FOR "scf.for" => looping()
        .operands("lowerBound: int|index, upperBound: same(lowerBound), step: same(lowerBound), \
                   initArgs: any*")
        .attrs("unsignedCmp: unit?")
        .ends_with(YIELD)
        .format("(`unsigned` $unsignedCmp^)? custom<For> attr-dict")
        .verify(rules::for_loop);
    WHILE "scf.while" => looping()
        .operands("inits: any*")
        .regions("before: block, after: block")
        .format("custom<While> `do` $after attr-dict-with-keyword")
        .verify(rules::while_loop);
    CONDITION "scf.condition" => terminator()
        .operands("condition: i1, args: any*")
        .inside(&[WHILE])
        .format("`(` $condition `)` attr-dict ($args^ `:` type($args))?");
    IF "scf.if" => branching()
        .operands("condition: i1")
        .ends_with(YIELD)
        .format("$condition custom<Results> $thenRegion (`else` $elseRegion^)? attr-dict")
        .verify(rules::branches);
    INDEX_SWITCH "scf.index_switch" => branching()
        .operands("arg: index")
        .attrs("cases: i64s")
        .regions("defaultRegion: block, caseRegions: block*")
        .ends_with(YIELD)
        .is(Traits::SHOWS_TERMINATOR)
        .format("$arg attr-dict (`->` type($results)^)? custom<SwitchRegions>($cases, \
                 $defaultRegion, $caseRegions)")
        .verify(rules::index_switch);
    EXECUTE_REGION "scf.execute_region" => op()
        .results("results: any*")
        .attrs("no_inline: unit?")
        .regions("region: blocks")
        .is(Traits::KNOWN_EFFECTS.union(Traits::NO_REGION_ARGUMENTS))
        .format("custom<Results> (`no_inline` $no_inline^)? $region attr-dict")
        .verify(rules::execute_region);
    YIELD "scf.yield" => terminator()
        .operands("results: any*")
        .inside(&[EXECUTE_REGION, FOR, IF, INDEX_SWITCH, WHILE])
        .format("attr-dict ($results^ `:` type($results))?");
    PARALLEL "scf.parallel" => looping()
        .operands("lowerBound: index*, upperBound: index*, step: index*, initVals: any*")
        .ends_with(REDUCE)
        .is(Traits::SHOWS_TERMINATOR)
        .format("custom<Parallel> attr-dict")
        .verify(rules::parallel);
    REDUCE "scf.reduce" => terminator()
        .operands("operands: any*")
        .regions("reductions: block*")
        .inside(&[PARALLEL])
        .format("(`(` $operands^ `:` type($operands) `)`)? $reductions attr-dict")
        .verify(rules::reduce);
    REDUCE_RETURN "scf.reduce.return" => terminator()
        .operands("result: any")
        .inside(&[REDUCE])
        .format("$result attr-dict `:` type($result)");
    FORALL "scf.forall" => looping()
        .operands("dynamicLowerBound: index*, dynamicUpperBound: index*, dynamicStep: index*, \
                   outputs: tensor*")
        .attrs("staticLowerBound: i64s, staticUpperBound: i64s, staticStep: i64s, mapping: [any]?")
        .ends_with(FORALL_IN_PARALLEL)
        .format("custom<Forall> attr-dict")
        .verify(rules::forall);
    FORALL_IN_PARALLEL "scf.forall.in_parallel" => terminator()
        .regions("region: block")
        .is(Traits::NO_TERMINATOR)
        .inside(&[FORALL])
        .format("$region attr-dict");
}
