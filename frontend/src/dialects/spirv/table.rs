//! The table of the `spirv` dialect. An op's constant is its name in capitals, as in the other
//! dialects.

use ::spirv::{GlslStd450Op as GlOp, Op};

use self::Instruction::{Core, Gl, Structural};
use crate::Traits;
use crate::op_def::{AccessKind, OpDef, op, ops, pure, terminator, yielding};

/// What an op is in a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// The op's operands and attributes, each in the order of its row, fill the instruction's
    /// operands.
    Core(Op),
    /// An instruction of GLSL.std.450, whose operands are filled as those of a core one are.
    Gl(GlOp),
    /// It declares something or shapes control flow, and the serializer knows it by name.
    Structural,
}

const INT: &str = "operand: any-int-like";
const FLOAT: &str = "operand: float-like";
const INTS: &str = "operand1: any-int-like, operand2: same(operand1)";
const FLOATS: &str = "operand1: float-like, operand2: same(operand1)";
const FLOAT_OR_MATRIX: &str = "operand: float-like|coopmatrix";
const FLOATS_OR_MATRICES: &str = "operand1: float-like|coopmatrix, operand2: same(operand1)";
const MATRIX_ACCESS: &str = "matrix_layout: MatrixLayout, memory_operand: MemoryAccess?";
const THREE_FLOATS: &str = "x: float-like, y: same(x), z: same(x)";
const REDUCED_INT: &str = "value: any-int-like, cluster_size: any-int?";
const REDUCED_FLOAT: &str = "value: float-like, cluster_size: any-int?";
const REDUCED_BOOL: &str = "value: i1-like, cluster_size: any-int?";
const MEMORY_ACCESS: &str = "memory_access: MemoryAccess?, alignment: i32?";
const GROUP_OPERATION: &str = "execution_scope: Scope, group_operation: GroupOperation";

const fn declaration() -> OpDef {
    op().is(Traits::SYMBOL).inside(&[MODULE])
}

const fn construct() -> OpDef {
    op().results("results: any*")
        .regions("body")
        .is(Traits::KNOWN_EFFECTS)
}

const fn unary(operand: &'static str) -> OpDef {
    pure()
        .operands(operand)
        .results("result: same(operand)")
        .format("$operand attr-dict `:` type($operand)")
}

const fn binary(operands: &'static str) -> OpDef {
    pure()
        .operands(operands)
        .results("result: same(operand1)")
        .format("$operand1 `,` $operand2 attr-dict `:` type($operand1)")
}

const fn division() -> OpDef {
    OpDef {
        traits: Traits::PARTIAL,
        ..binary(INTS)
    }
}

const fn ternary(operands: &'static str) -> OpDef {
    pure()
        .operands(operands)
        .results("result: same(x)")
        .format("$x `,` $y `,` $z attr-dict `:` type($x)")
}

const fn comparison(operands: &'static str) -> OpDef {
    binary(operands)
        .results("result: bool(operand1)")
        .format("$operand1 `,` $operand2 `:` type($operand1) attr-dict")
}

const fn shift() -> OpDef {
    binary("operand1: any-int-like, operand2: any-int-like")
        .format("$operand1 `,` $operand2 attr-dict `:` type($operand1) `,` type($operand2)")
}

const fn extended() -> OpDef {
    binary(INTS)
        .results("result: any")
        .format("custom<SpirvExtended>")
}

const fn bit_field() -> OpDef {
    pure()
        .operands("base: any-int-like, offset: any-int, count: any-int")
        .results("result: same(base)")
        .format(
            "$base `,` $offset `,` $count attr-dict `:` type($base) `,` type($offset) `,` \
                 type($count)",
        )
}

const fn cast(operand: &'static str, result: &'static str) -> OpDef {
    pure()
        .operands(operand)
        .results(result)
        .format("$operand attr-dict `:` type($operand) `to` type($result)")
}

/// An op whose syntax spells out every type.
const fn mixed(operands: &'static str) -> OpDef {
    pure()
        .operands(operands)
        .results("result: any")
        .format("operands attr-dict `:` type(operands) `->` type($result)")
}

/// Gives one part of a float, and stores the other.
const fn splitting() -> OpDef {
    let row = mixed("x: float-like, other: spirv-pointer");
    OpDef {
        traits: Traits::empty(),
        ..row
    }
    .accesses(&[(AccessKind::Write, "other")])
}

const fn atomic() -> OpDef {
    op().operands("pointer: spirv-pointer, value: pointee(pointer)")
        .results("result: pointee(pointer)")
        .attrs("memory_scope: Scope, semantics: MemorySemantics")
        .accesses(&[(AccessKind::Update, "pointer")])
        .format("$memory_scope $semantics $pointer `,` $value attr-dict `:` type($pointer)")
}

const fn bare_atomic() -> OpDef {
    atomic()
        .operands("pointer: spirv-pointer")
        .format("$memory_scope $semantics $pointer attr-dict `:` type($pointer)")
}

const fn compare_exchange() -> OpDef {
    atomic()
        .operands("pointer: spirv-pointer, value: pointee(pointer), comparator: pointee(pointer)")
        .attrs(
            "memory_scope: Scope, equal_semantics: MemorySemantics, \
                unequal_semantics: MemorySemantics",
        )
        .format(
            "$memory_scope $equal_semantics $unequal_semantics $pointer `,` $value `,` \
                 $comparator attr-dict `:` type($pointer)",
        )
}

const fn subgroup() -> OpDef {
    op().attrs("execution_scope: Scope").is(Traits::CONVERGENT)
}

const fn vote(result: &'static str) -> OpDef {
    subgroup()
        .operands("predicate: i1")
        .results(result)
        .format("$execution_scope $predicate attr-dict `:` type($result)")
}

const fn inquiry(result: &'static str) -> OpDef {
    subgroup()
        .operands("value: any")
        .results(result)
        .format("$execution_scope $value attr-dict `:` type($value) `,` type($result)")
}

const fn exchange() -> OpDef {
    subgroup()
        .operands("value: any, id: any-int")
        .results("result: same(value)")
        .format("$execution_scope $value `,` $id attr-dict `:` type($value) `,` type($id)")
}

const fn reduction(operands: &'static str) -> OpDef {
    subgroup()
        .operands(operands)
        .results("result: same(value)")
        .attrs(GROUP_OPERATION)
        .format(
            "$execution_scope $group_operation $value (`cluster_size` `` `(` $cluster_size^ `)`)? \
         attr-dict `:` type($value) (`,` type($cluster_size)^)? `->` type($result)",
        )
}

/// `ops!`, with each row's instruction.
macro_rules! instructions {
    ($($(#[$doc:meta])* $kind:ident $name:literal = $instruction:expr => $def:expr;)*) => {
        ops! { Spirv; $($(#[$doc])* $kind $name => $def.verify(super::rules::check);)* }

        /// Every op of the dialect, by row.
        pub static INSTRUCTIONS: &[(crate::OpKind, Instruction)] = &[$(($kind, $instruction)),*];
    };
}

instructions! {
    MODULE "spirv.module" = Structural => op()
        .attrs("addressing_model: AddressingModel, memory_model: MemoryModel, vce_triple: vce?, \
                sym_name: name?")
        .regions("body: block")
        .is(Traits::ISOLATED.union(Traits::SYMBOL_TABLE))
        .is(Traits::NO_TERMINATOR.union(Traits::NO_REGION_ARGUMENTS))
        .format("custom<SpirvModule> attr-dict-with-keyword $body");
    FUNC "spirv.func" = Structural => op()
        .attrs("function_type: function-type, arg_attrs: [dictionary]?, res_attrs: [dictionary]?, \
                sym_name: name, function_control: FunctionControl")
        .regions("body")
        .is(Traits::ISOLATED.union(Traits::SYMBOL).union(Traits::FUNCTION))
        .format("custom<SpirvFunction>");
    GLOBALVARIABLE "spirv.GlobalVariable" = Structural => declaration()
        .attrs("type: type, sym_name: name, initializer: flat-symbol?, location: i32?, \
                binding: i32?, descriptor_set: i32?, built_in: string?")
        .format("$sym_name (`initializer` `(` $initializer^ `)`)? custom<SpirvBinding> attr-dict \
                 `:` $type");
    SPECCONSTANT "spirv.SpecConstant" = Structural => declaration()
        .attrs("sym_name: name, default_value: typed")
        .format("$sym_name custom<SpirvSpecId> `=` $default_value");
    SPECCONSTANTCOMPOSITE "spirv.SpecConstantComposite" = Structural => declaration()
        .attrs("type: type, sym_name: name, constituents: [flat-symbol]")
        .format("$sym_name custom<SpirvConstituents> attr-dict `:` $type");
    ENTRYPOINT "spirv.EntryPoint" = Structural => op()
        .attrs("execution_model: ExecutionModel, fn: flat-symbol, interface: [flat-symbol]")
        .inside(&[MODULE])
        .format("custom<SpirvEntryPoint>");
    EXECUTIONMODE "spirv.ExecutionMode" = Structural => op()
        .attrs("fn: flat-symbol, execution_mode: ExecutionMode, values: [i32]")
        .inside(&[MODULE])
        .format("custom<SpirvExecutionMode>");
    MLIR_ADDRESSOF "spirv.mlir.addressof" = Structural => pure()
        .results("pointer: spirv-pointer")
        .attrs("variable: flat-symbol")
        .format("$variable attr-dict `:` type($pointer)");
    MLIR_REFERENCEOF "spirv.mlir.referenceof" = Structural => pure()
        .results("reference: any")
        .attrs("spec_const: flat-symbol")
        .format("$spec_const attr-dict `:` type($reference)");
    CONSTANT "spirv.Constant" = Structural => pure()
        .results("constant: any")
        .attrs("value: any")
        .is(Traits::CONSTANT)
        .format("custom<SpirvConstant>");
    UNDEF "spirv.Undef" = Structural => pure()
        .results("result: any")
        .format("attr-dict `:` type($result)");
    VARIABLE "spirv.Variable" = Structural => op()
        .operands("initializer: any?")
        .results("pointer: spirv-pointer")
        .attrs("storage_class: StorageClass")
        .is(Traits::ALLOCATES)
        .format("(`init` `(` $initializer^ `)`)? custom<SpirvVariable>");

    // Control flow.
    /// Its first block ends in the choice, and its last holds only a merge.
    MLIR_SELECTION "spirv.mlir.selection" = Structural => construct()
        .attrs("selection_control: SelectionControl")
        .format("custom<SpirvControl> (`->` type($results)^)? $body");
    /// Its blocks are an entry, the header, any others, the continue block, and one that holds only
    /// a merge.
    MLIR_LOOP "spirv.mlir.loop" = Structural => construct()
        .attrs("loop_control: LoopControl")
        .is(Traits::LOOP)
        .format("custom<SpirvControl> (`->` type($results)^)? $body");
    MLIR_MERGE "spirv.mlir.merge" = Structural => yielding().inside(&[MLIR_SELECTION, MLIR_LOOP]);
    BRANCH "spirv.Branch" = Structural => terminator()
        .operands("targetOperands: any*")
        .successors("target")
        .format("$target (`(` $targetOperands^ `:` type($targetOperands) `)`)? attr-dict");
    BRANCHCONDITIONAL "spirv.BranchConditional" = Structural => terminator()
        .operands("condition: i1, trueTargetOperands: any*, falseTargetOperands: any*")
        .attrs("branch_weights: [i32]?")
        .successors("trueTarget, falseTarget")
        .format("$condition custom<SpirvWeights> \
                 `,` $trueTarget (`(` $trueTargetOperands^ `:` type($trueTargetOperands) `)`)? \
                 `,` $falseTarget (`(` $falseTargetOperands^ `:` type($falseTargetOperands) `)`)?");
    SWITCH "spirv.Switch" = Structural => terminator()
        .operands("selector: any-int, defaultOperands: any*, targetOperands: any*")
        .attrs("literals: elements?, case_operand_segments: i32s")
        .successors("defaultTarget, targets*")
        .format("$selector `:` type($selector) `,` custom<SwitchSuccessors> attr-dict");
    RETURN "spirv.Return" = Core(Op::Return) => terminator();
    UNREACHABLE "spirv.Unreachable" = Core(Op::Unreachable) => terminator();
    RETURNVALUE "spirv.ReturnValue" = Core(Op::ReturnValue) => terminator()
        .operands("value: any")
        .format("$value attr-dict `:` type($value)");
    FUNCTIONCALL "spirv.FunctionCall" = Structural => op()
        .operands("arguments: any*")
        .results("return_value: any?")
        .attrs("callee: flat-symbol, arg_attrs: [dictionary]?, res_attrs: [dictionary]?")
        .format("$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, results)");

    // Memory.
    ACCESSCHAIN "spirv.AccessChain" = Core(Op::AccessChain) => pure()
        .operands("base_ptr: spirv-pointer, indices: any-int*")
        .results("component_ptr: spirv-pointer")
        .is(Traits::VIEW)
        .format("$base_ptr `[` $indices `]` attr-dict `:` type($base_ptr) `,` type($indices) `->` \
                 type($component_ptr)");
    LOAD "spirv.Load" = Core(Op::Load) => op()
        .operands("ptr: spirv-pointer")
        .results("value: pointee(ptr)")
        .attrs(MEMORY_ACCESS)
        .accesses(&[(AccessKind::Read, "ptr")])
        .format("custom<SpirvAccess>");
    STORE "spirv.Store" = Core(Op::Store) => op()
        .operands("ptr: spirv-pointer, value: pointee(ptr)")
        .attrs(MEMORY_ACCESS)
        .accesses(&[(AccessKind::Write, "ptr")])
        .format("custom<SpirvAccess>");
    ATOMICIADD "spirv.AtomicIAdd" = Core(Op::AtomicIAdd) => atomic();
    ATOMICISUB "spirv.AtomicISub" = Core(Op::AtomicISub) => atomic();
    ATOMICAND "spirv.AtomicAnd" = Core(Op::AtomicAnd) => atomic();
    ATOMICOR "spirv.AtomicOr" = Core(Op::AtomicOr) => atomic();
    ATOMICXOR "spirv.AtomicXor" = Core(Op::AtomicXor) => atomic();
    ATOMICSMIN "spirv.AtomicSMin" = Core(Op::AtomicSMin) => atomic();
    ATOMICSMAX "spirv.AtomicSMax" = Core(Op::AtomicSMax) => atomic();
    ATOMICUMIN "spirv.AtomicUMin" = Core(Op::AtomicUMin) => atomic();
    ATOMICUMAX "spirv.AtomicUMax" = Core(Op::AtomicUMax) => atomic();
    ATOMICEXCHANGE "spirv.AtomicExchange" = Core(Op::AtomicExchange) => atomic();
    EXT_ATOMICFADD "spirv.EXT.AtomicFAdd" = Core(Op::AtomicFAddEXT) => atomic();
    ATOMICIINCREMENT "spirv.AtomicIIncrement" = Core(Op::AtomicIIncrement) => bare_atomic();
    ATOMICIDECREMENT "spirv.AtomicIDecrement" = Core(Op::AtomicIDecrement) => bare_atomic();
    ATOMICCOMPAREEXCHANGE "spirv.AtomicCompareExchange" = Core(Op::AtomicCompareExchange)
        => compare_exchange();
    CONTROLBARRIER "spirv.ControlBarrier" = Core(Op::ControlBarrier) => op()
        .attrs("execution_scope: Scope, memory_scope: Scope, memory_semantics: MemorySemantics")
        .is(Traits::CONVERGENT)
        .format("$execution_scope `,` $memory_scope `,` $memory_semantics attr-dict");
    MEMORYBARRIER "spirv.MemoryBarrier" = Core(Op::MemoryBarrier) => op()
        .attrs("memory_scope: Scope, memory_semantics: MemorySemantics")
        .format("$memory_scope `,` $memory_semantics attr-dict");

    // Cooperative matrices.
    KHR_COOPERATIVEMATRIXLOAD "spirv.KHR.CooperativeMatrixLoad" = Structural => op()
        .operands("pointer: spirv-pointer, stride: any-int")
        .results("result: coopmatrix")
        .attrs(MATRIX_ACCESS)
        .accesses(&[(AccessKind::Read, "pointer")])
        .format("$pointer `,` $stride `,` $matrix_layout (`,` $memory_operand^)? attr-dict `:` \
                 type($pointer) `,` type($stride) `->` type($result)");
    KHR_COOPERATIVEMATRIXSTORE "spirv.KHR.CooperativeMatrixStore" = Structural => op()
        .operands("pointer: spirv-pointer, object: coopmatrix, stride: any-int")
        .attrs(MATRIX_ACCESS)
        .accesses(&[(AccessKind::Write, "pointer")])
        .format("$pointer `,` $object `,` $stride `,` $matrix_layout (`,` $memory_operand^)? \
                 attr-dict `:` type($pointer) `,` type($object) `,` type($stride)");
    KHR_COOPERATIVEMATRIXMULADD "spirv.KHR.CooperativeMatrixMulAdd"
        = Core(Op::CooperativeMatrixMulAddKHR) => pure()
        .operands("a: coopmatrix, b: coopmatrix, c: same(result)")
        .results("result: coopmatrix")
        .format("$a `,` $b `,` $c attr-dict `:` type($a) `,` type($b) `->` type($result)");

    // Integers.
    IADD "spirv.IAdd" = Core(Op::IAdd) => binary(INTS);
    ISUB "spirv.ISub" = Core(Op::ISub) => binary(INTS);
    IMUL "spirv.IMul" = Core(Op::IMul) => binary(INTS);
    BITWISEAND "spirv.BitwiseAnd" = Core(Op::BitwiseAnd) => binary(INTS);
    BITWISEOR "spirv.BitwiseOr" = Core(Op::BitwiseOr) => binary(INTS);
    BITWISEXOR "spirv.BitwiseXor" = Core(Op::BitwiseXor) => binary(INTS);
    SDIV "spirv.SDiv" = Core(Op::SDiv) => division();
    UDIV "spirv.UDiv" = Core(Op::UDiv) => division();
    SREM "spirv.SRem" = Core(Op::SRem) => division();
    SMOD "spirv.SMod" = Core(Op::SMod) => division();
    UMOD "spirv.UMod" = Core(Op::UMod) => division();
    SNEGATE "spirv.SNegate" = Core(Op::SNegate) => unary(INT);
    NOT "spirv.Not" = Core(Op::Not) => unary(INT);
    BITCOUNT "spirv.BitCount" = Core(Op::BitCount) => unary(INT);
    BITREVERSE "spirv.BitReverse" = Core(Op::BitReverse) => unary(INT);
    SHIFTLEFTLOGICAL "spirv.ShiftLeftLogical" = Core(Op::ShiftLeftLogical) => shift();
    SHIFTRIGHTLOGICAL "spirv.ShiftRightLogical" = Core(Op::ShiftRightLogical) => shift();
    SHIFTRIGHTARITHMETIC "spirv.ShiftRightArithmetic" = Core(Op::ShiftRightArithmetic) => shift();
    IADDCARRY "spirv.IAddCarry" = Core(Op::IAddCarry) => extended();
    ISUBBORROW "spirv.ISubBorrow" = Core(Op::ISubBorrow) => extended();
    SMULEXTENDED "spirv.SMulExtended" = Core(Op::SMulExtended) => extended();
    UMULEXTENDED "spirv.UMulExtended" = Core(Op::UMulExtended) => extended();
    BITFIELDINSERT "spirv.BitFieldInsert" = Core(Op::BitFieldInsert) => bit_field()
        .operands("base: any-int-like, insert: same(base), offset: any-int, count: any-int")
        .format("$base `,` $insert `,` $offset `,` $count attr-dict `:` type($base) `,` \
                 type($offset) `,` type($count)");
    BITFIELDSEXTRACT "spirv.BitFieldSExtract" = Core(Op::BitFieldSExtract) => bit_field();
    BITFIELDUEXTRACT "spirv.BitFieldUExtract" = Core(Op::BitFieldUExtract) => bit_field();
    IEQUAL "spirv.IEqual" = Core(Op::IEqual) => comparison(INTS);
    INOTEQUAL "spirv.INotEqual" = Core(Op::INotEqual) => comparison(INTS);
    SLESSTHAN "spirv.SLessThan" = Core(Op::SLessThan) => comparison(INTS);
    SLESSTHANEQUAL "spirv.SLessThanEqual" = Core(Op::SLessThanEqual) => comparison(INTS);
    SGREATERTHAN "spirv.SGreaterThan" = Core(Op::SGreaterThan) => comparison(INTS);
    SGREATERTHANEQUAL "spirv.SGreaterThanEqual" = Core(Op::SGreaterThanEqual) => comparison(INTS);
    ULESSTHAN "spirv.ULessThan" = Core(Op::ULessThan) => comparison(INTS);
    ULESSTHANEQUAL "spirv.ULessThanEqual" = Core(Op::ULessThanEqual) => comparison(INTS);
    UGREATERTHAN "spirv.UGreaterThan" = Core(Op::UGreaterThan) => comparison(INTS);
    UGREATERTHANEQUAL "spirv.UGreaterThanEqual" = Core(Op::UGreaterThanEqual) => comparison(INTS);

    // Floats.
    FADD "spirv.FAdd" = Core(Op::FAdd) => binary(FLOATS_OR_MATRICES);
    FSUB "spirv.FSub" = Core(Op::FSub) => binary(FLOATS_OR_MATRICES);
    FMUL "spirv.FMul" = Core(Op::FMul) => binary(FLOATS_OR_MATRICES);
    FDIV "spirv.FDiv" = Core(Op::FDiv) => binary(FLOATS);
    FREM "spirv.FRem" = Core(Op::FRem) => binary(FLOATS);
    FMOD "spirv.FMod" = Core(Op::FMod) => binary(FLOATS);
    FNEGATE "spirv.FNegate" = Core(Op::FNegate) => unary(FLOAT_OR_MATRIX);
    FORDEQUAL "spirv.FOrdEqual" = Core(Op::FOrdEqual) => comparison(FLOATS);
    FORDNOTEQUAL "spirv.FOrdNotEqual" = Core(Op::FOrdNotEqual) => comparison(FLOATS);
    FORDLESSTHAN "spirv.FOrdLessThan" = Core(Op::FOrdLessThan) => comparison(FLOATS);
    FORDLESSTHANEQUAL "spirv.FOrdLessThanEqual" = Core(Op::FOrdLessThanEqual) => comparison(FLOATS);
    FORDGREATERTHAN "spirv.FOrdGreaterThan" = Core(Op::FOrdGreaterThan) => comparison(FLOATS);
    FORDGREATERTHANEQUAL "spirv.FOrdGreaterThanEqual" = Core(Op::FOrdGreaterThanEqual)
        => comparison(FLOATS);
    FUNORDEQUAL "spirv.FUnordEqual" = Core(Op::FUnordEqual) => comparison(FLOATS);
    FUNORDNOTEQUAL "spirv.FUnordNotEqual" = Core(Op::FUnordNotEqual) => comparison(FLOATS);
    FUNORDLESSTHAN "spirv.FUnordLessThan" = Core(Op::FUnordLessThan) => comparison(FLOATS);
    FUNORDLESSTHANEQUAL "spirv.FUnordLessThanEqual" = Core(Op::FUnordLessThanEqual)
        => comparison(FLOATS);
    FUNORDGREATERTHAN "spirv.FUnordGreaterThan" = Core(Op::FUnordGreaterThan) => comparison(FLOATS);
    FUNORDGREATERTHANEQUAL "spirv.FUnordGreaterThanEqual" = Core(Op::FUnordGreaterThanEqual)
        => comparison(FLOATS);
    ISNAN "spirv.IsNan" = Core(Op::IsNan) => unary(FLOAT).results("result: bool(operand)");
    ISINF "spirv.IsInf" = Core(Op::IsInf) => unary(FLOAT).results("result: bool(operand)");

    // Booleans and conversions.
    LOGICALAND "spirv.LogicalAnd" = Core(Op::LogicalAnd)
        => comparison("operand1: i1-like, operand2: same(operand1)");
    LOGICALOR "spirv.LogicalOr" = Core(Op::LogicalOr)
        => comparison("operand1: i1-like, operand2: same(operand1)");
    LOGICALEQUAL "spirv.LogicalEqual" = Core(Op::LogicalEqual)
        => comparison("operand1: i1-like, operand2: same(operand1)");
    LOGICALNOTEQUAL "spirv.LogicalNotEqual" = Core(Op::LogicalNotEqual)
        => comparison("operand1: i1-like, operand2: same(operand1)");
    LOGICALNOT "spirv.LogicalNot" = Core(Op::LogicalNot) => unary("operand: i1-like");
    SELECT "spirv.Select" = Core(Op::Select) => pure()
        .operands("condition: i1-like, true_value: same(result), false_value: same(result)")
        .results("result: any")
        .format("$condition `,` $true_value `,` $false_value attr-dict `:` type($condition) `,` \
                 type($result)");
    BITCAST "spirv.Bitcast" = Core(Op::Bitcast) => cast("operand: any-int-like|float-like",
        "result: any-int-like|float-like");
    SCONVERT "spirv.SConvert" = Core(Op::SConvert) => cast(INT, "result: any-int-like");
    UCONVERT "spirv.UConvert" = Core(Op::UConvert) => cast(INT, "result: any-int-like");
    CONVERTSTOF "spirv.ConvertSToF" = Core(Op::ConvertSToF) => cast(INT, "result: float-like");
    CONVERTUTOF "spirv.ConvertUToF" = Core(Op::ConvertUToF) => cast(INT, "result: float-like");
    CONVERTFTOS "spirv.ConvertFToS" = Core(Op::ConvertFToS) => cast(FLOAT, "result: any-int-like");
    CONVERTFTOU "spirv.ConvertFToU" = Core(Op::ConvertFToU) => cast(FLOAT, "result: any-int-like");
    FCONVERT "spirv.FConvert" = Core(Op::FConvert)
        => cast(FLOAT_OR_MATRIX, "result: float-like|coopmatrix");

    // Composites.
    COMPOSITECONSTRUCT "spirv.CompositeConstruct" = Core(Op::CompositeConstruct) => pure()
        .operands("constituents: any*")
        .results("result: any")
        .format("$constituents attr-dict `:` `(` type(operands) `)` `->` type($result)");
    COMPOSITEEXTRACT "spirv.CompositeExtract" = Core(Op::CompositeExtract) => pure()
        .operands("composite: any")
        .results("component: any")
        .attrs("indices: [i32]")
        .format("$composite custom<SpirvIndices> attr-dict `:` type($composite) \
                 custom<SpirvComponent>");
    COMPOSITEINSERT "spirv.CompositeInsert" = Core(Op::CompositeInsert) => pure()
        .operands("object: any, composite: any")
        .results("result: same(composite)")
        .attrs("indices: [i32]")
        .format("$object `,` $composite custom<SpirvIndices> attr-dict `:` type($object) `into` \
                 type($composite)");
    VECTOREXTRACTDYNAMIC "spirv.VectorExtractDynamic" = Core(Op::VectorExtractDynamic) => pure()
        .operands("vector: vector, index: any-int")
        .results("result: element(vector)")
        .format("$vector `[` $index `]` attr-dict `:` type($vector) `,` type($index)");
    VECTORINSERTDYNAMIC "spirv.VectorInsertDynamic" = Core(Op::VectorInsertDynamic) => pure()
        .operands("vector: vector, component: element(vector), index: any-int")
        .results("result: same(vector)")
        .format("$component `,` $vector `[` $index `]` attr-dict `:` type($vector) `,` \
                 type($index)");
    VECTORSHUFFLE "spirv.VectorShuffle" = Core(Op::VectorShuffle) => pure()
        .operands("vector1: vector, vector2: vector")
        .results("result: vector")
        .attrs("components: [i32]")
        .format("attr-dict $components $vector1 `,` $vector2 `:` type($vector1) `,` type($vector2) \
                 `->` type($result)");
    DOT "spirv.Dot" = Core(Op::Dot) => pure()
        .operands("vector1: vector, vector2: same(vector1)")
        .results("result: element(vector1)")
        .format("$vector1 `,` $vector2 attr-dict `:` type($vector1) `->` type($result)");
    VECTORTIMESSCALAR "spirv.VectorTimesScalar" = Core(Op::VectorTimesScalar) => pure()
        .operands("vector: vector, scalar: element(vector)")
        .results("result: same(vector)")
        .format("operands attr-dict `:` `(` type(operands) `)` `->` type($result)");
    MATRIXTIMESSCALAR "spirv.MatrixTimesScalar" = Core(Op::MatrixTimesScalar) => pure()
        .operands("matrix: any, scalar: float")
        .results("result: same(matrix)")
        .format("$matrix `,` $scalar attr-dict `:` type($matrix) `,` type($scalar)");
    MATRIXTIMESVECTOR "spirv.MatrixTimesVector" = Core(Op::MatrixTimesVector)
        => mixed("lhs: any, rhs: any");
    VECTORTIMESMATRIX "spirv.VectorTimesMatrix" = Core(Op::VectorTimesMatrix)
        => mixed("lhs: any, rhs: any");
    MATRIXTIMESMATRIX "spirv.MatrixTimesMatrix" = Core(Op::MatrixTimesMatrix)
        => mixed("lhs: any, rhs: any");
    TRANSPOSE "spirv.Transpose" = Core(Op::Transpose) => mixed("matrix: any");

    // Subgroups.
    GROUPNONUNIFORMELECT "spirv.GroupNonUniformElect" = Core(Op::GroupNonUniformElect) => subgroup()
        .results("result: i1")
        .format("$execution_scope attr-dict `:` type($result)");
    GROUPNONUNIFORMALL "spirv.GroupNonUniformAll" = Core(Op::GroupNonUniformAll)
        => vote("result: i1");
    GROUPNONUNIFORMANY "spirv.GroupNonUniformAny" = Core(Op::GroupNonUniformAny)
        => vote("result: i1");
    GROUPNONUNIFORMBALLOT "spirv.GroupNonUniformBallot" = Core(Op::GroupNonUniformBallot)
        => vote("result: vector");
    GROUPNONUNIFORMALLEQUAL "spirv.GroupNonUniformAllEqual" = Core(Op::GroupNonUniformAllEqual)
        => inquiry("result: i1");
    GROUPNONUNIFORMBALLOTFINDLSB "spirv.GroupNonUniformBallotFindLSB"
        = Core(Op::GroupNonUniformBallotFindLSB) => inquiry("result: any-int");
    GROUPNONUNIFORMBALLOTFINDMSB "spirv.GroupNonUniformBallotFindMSB"
        = Core(Op::GroupNonUniformBallotFindMSB) => inquiry("result: any-int");
    GROUPNONUNIFORMBALLOTBITCOUNT "spirv.GroupNonUniformBallotBitCount"
        = Core(Op::GroupNonUniformBallotBitCount) => inquiry("result: any-int")
        .attrs(GROUP_OPERATION)
        .format("$execution_scope $group_operation $value attr-dict `:` type($value) `->` \
                 type($result)");
    GROUPNONUNIFORMBROADCAST "spirv.GroupNonUniformBroadcast" = Core(Op::GroupNonUniformBroadcast)
        => exchange();
    GROUPNONUNIFORMSHUFFLE "spirv.GroupNonUniformShuffle" = Core(Op::GroupNonUniformShuffle)
        => exchange();
    GROUPNONUNIFORMSHUFFLEXOR "spirv.GroupNonUniformShuffleXor"
        = Core(Op::GroupNonUniformShuffleXor) => exchange();
    GROUPNONUNIFORMSHUFFLEUP "spirv.GroupNonUniformShuffleUp" = Core(Op::GroupNonUniformShuffleUp)
        => exchange();
    GROUPNONUNIFORMSHUFFLEDOWN "spirv.GroupNonUniformShuffleDown"
        = Core(Op::GroupNonUniformShuffleDown) => exchange();
    GROUPNONUNIFORMQUADSWAP "spirv.GroupNonUniformQuadSwap" = Core(Op::GroupNonUniformQuadSwap)
        => exchange()
        .format("$execution_scope $value $id attr-dict `:` type($value) `,` type($id)");
    GROUPNONUNIFORMIADD "spirv.GroupNonUniformIAdd" = Core(Op::GroupNonUniformIAdd)
        => reduction(REDUCED_INT);
    GROUPNONUNIFORMIMUL "spirv.GroupNonUniformIMul" = Core(Op::GroupNonUniformIMul)
        => reduction(REDUCED_INT);
    GROUPNONUNIFORMSMIN "spirv.GroupNonUniformSMin" = Core(Op::GroupNonUniformSMin)
        => reduction(REDUCED_INT);
    GROUPNONUNIFORMSMAX "spirv.GroupNonUniformSMax" = Core(Op::GroupNonUniformSMax)
        => reduction(REDUCED_INT);
    GROUPNONUNIFORMUMIN "spirv.GroupNonUniformUMin" = Core(Op::GroupNonUniformUMin)
        => reduction(REDUCED_INT);
    GROUPNONUNIFORMUMAX "spirv.GroupNonUniformUMax" = Core(Op::GroupNonUniformUMax)
        => reduction(REDUCED_INT);
    GROUPNONUNIFORMBITWISEAND "spirv.GroupNonUniformBitwiseAnd"
        = Core(Op::GroupNonUniformBitwiseAnd) => reduction(REDUCED_INT);
    GROUPNONUNIFORMBITWISEOR "spirv.GroupNonUniformBitwiseOr" = Core(Op::GroupNonUniformBitwiseOr)
        => reduction(REDUCED_INT);
    GROUPNONUNIFORMBITWISEXOR "spirv.GroupNonUniformBitwiseXor"
        = Core(Op::GroupNonUniformBitwiseXor) => reduction(REDUCED_INT);
    GROUPNONUNIFORMFADD "spirv.GroupNonUniformFAdd" = Core(Op::GroupNonUniformFAdd)
        => reduction(REDUCED_FLOAT);
    GROUPNONUNIFORMFMUL "spirv.GroupNonUniformFMul" = Core(Op::GroupNonUniformFMul)
        => reduction(REDUCED_FLOAT);
    GROUPNONUNIFORMFMIN "spirv.GroupNonUniformFMin" = Core(Op::GroupNonUniformFMin)
        => reduction(REDUCED_FLOAT);
    GROUPNONUNIFORMFMAX "spirv.GroupNonUniformFMax" = Core(Op::GroupNonUniformFMax)
        => reduction(REDUCED_FLOAT);
    GROUPNONUNIFORMLOGICALAND "spirv.GroupNonUniformLogicalAnd"
        = Core(Op::GroupNonUniformLogicalAnd) => reduction(REDUCED_BOOL);
    GROUPNONUNIFORMLOGICALOR "spirv.GroupNonUniformLogicalOr" = Core(Op::GroupNonUniformLogicalOr)
        => reduction(REDUCED_BOOL);
    GROUPNONUNIFORMLOGICALXOR "spirv.GroupNonUniformLogicalXor"
        = Core(Op::GroupNonUniformLogicalXor) => reduction(REDUCED_BOOL);

    // GLSL.std.450.
    GL_FABS "spirv.GL.FAbs" = Gl(GlOp::FAbs) => unary(FLOAT);
    GL_FSIGN "spirv.GL.FSign" = Gl(GlOp::FSign) => unary(FLOAT);
    GL_FLOOR "spirv.GL.Floor" = Gl(GlOp::Floor) => unary(FLOAT);
    GL_CEIL "spirv.GL.Ceil" = Gl(GlOp::Ceil) => unary(FLOAT);
    GL_FRACT "spirv.GL.Fract" = Gl(GlOp::Fract) => unary(FLOAT);
    GL_ROUND "spirv.GL.Round" = Gl(GlOp::Round) => unary(FLOAT);
    GL_ROUNDEVEN "spirv.GL.RoundEven" = Gl(GlOp::RoundEven) => unary(FLOAT);
    GL_SQRT "spirv.GL.Sqrt" = Gl(GlOp::Sqrt) => unary(FLOAT);
    GL_INVERSESQRT "spirv.GL.InverseSqrt" = Gl(GlOp::InverseSqrt) => unary(FLOAT);
    GL_NORMALIZE "spirv.GL.Normalize" = Gl(GlOp::Normalize) => unary(FLOAT);
    GL_EXP "spirv.GL.Exp" = Gl(GlOp::Exp) => unary(FLOAT);
    GL_EXP2 "spirv.GL.Exp2" = Gl(GlOp::Exp2) => unary(FLOAT);
    GL_LOG "spirv.GL.Log" = Gl(GlOp::Log) => unary(FLOAT);
    GL_LOG2 "spirv.GL.Log2" = Gl(GlOp::Log2) => unary(FLOAT);
    GL_SIN "spirv.GL.Sin" = Gl(GlOp::Sin) => unary(FLOAT);
    GL_COS "spirv.GL.Cos" = Gl(GlOp::Cos) => unary(FLOAT);
    GL_TAN "spirv.GL.Tan" = Gl(GlOp::Tan) => unary(FLOAT);
    GL_ASIN "spirv.GL.Asin" = Gl(GlOp::Asin) => unary(FLOAT);
    GL_ACOS "spirv.GL.Acos" = Gl(GlOp::Acos) => unary(FLOAT);
    GL_ATAN "spirv.GL.Atan" = Gl(GlOp::Atan) => unary(FLOAT);
    GL_SINH "spirv.GL.Sinh" = Gl(GlOp::Sinh) => unary(FLOAT);
    GL_COSH "spirv.GL.Cosh" = Gl(GlOp::Cosh) => unary(FLOAT);
    GL_TANH "spirv.GL.Tanh" = Gl(GlOp::Tanh) => unary(FLOAT);
    GL_ASINH "spirv.GL.Asinh" = Gl(GlOp::Asinh) => unary(FLOAT);
    GL_ACOSH "spirv.GL.Acosh" = Gl(GlOp::Acosh) => unary(FLOAT);
    GL_ATANH "spirv.GL.Atanh" = Gl(GlOp::Atanh) => unary(FLOAT);
    GL_SABS "spirv.GL.SAbs" = Gl(GlOp::SAbs) => unary(INT);
    GL_SSIGN "spirv.GL.SSign" = Gl(GlOp::SSign) => unary(INT);
    GL_FINDILSB "spirv.GL.FindILsb" = Gl(GlOp::FindILsb) => unary(INT);
    GL_FINDSMSB "spirv.GL.FindSMsb" = Gl(GlOp::FindSMsb) => unary(INT);
    GL_FINDUMSB "spirv.GL.FindUMsb" = Gl(GlOp::FindUMsb) => unary(INT);
    GL_FMIN "spirv.GL.FMin" = Gl(GlOp::FMin) => binary(FLOATS);
    GL_FMAX "spirv.GL.FMax" = Gl(GlOp::FMax) => binary(FLOATS);
    GL_POW "spirv.GL.Pow" = Gl(GlOp::Pow) => binary(FLOATS);
    GL_CROSS "spirv.GL.Cross" = Gl(GlOp::Cross) => binary(FLOATS);
    GL_REFLECT "spirv.GL.Reflect" = Gl(GlOp::Reflect) => binary(FLOATS);
    GL_SMIN "spirv.GL.SMin" = Gl(GlOp::SMin) => binary(INTS);
    GL_SMAX "spirv.GL.SMax" = Gl(GlOp::SMax) => binary(INTS);
    GL_UMIN "spirv.GL.UMin" = Gl(GlOp::UMin) => binary(INTS);
    GL_UMAX "spirv.GL.UMax" = Gl(GlOp::UMax) => binary(INTS);
    GL_FMA "spirv.GL.Fma" = Gl(GlOp::Fma) => ternary(THREE_FLOATS);
    GL_FCLAMP "spirv.GL.FClamp" = Gl(GlOp::FClamp) => ternary(THREE_FLOATS);
    GL_SCLAMP "spirv.GL.SClamp" = Gl(GlOp::SClamp)
        => ternary("x: any-int-like, y: same(x), z: same(x)");
    GL_UCLAMP "spirv.GL.UClamp" = Gl(GlOp::UClamp)
        => ternary("x: any-int-like, y: same(x), z: same(x)");
    GL_FMIX "spirv.GL.FMix" = Gl(GlOp::FMix) => ternary(THREE_FLOATS)
        .format("attr-dict $x `:` type($x) `,` $y `:` type($y) `,` $z `:` type($z) `->` \
                 type($result)");
    GL_LDEXP "spirv.GL.Ldexp" = Gl(GlOp::Ldexp) => pure()
        .operands("x: float-like, exp: any-int-like")
        .results("y: same(x)")
        .format("attr-dict $x `:` type($x) `,` $exp `:` type($exp) `->` type($y)");
    GL_DISTANCE "spirv.GL.Distance" = Gl(GlOp::Distance) => mixed(FLOATS);
    GL_LENGTH "spirv.GL.Length" = Gl(GlOp::Length) => mixed(FLOAT);
    GL_FREXPSTRUCT "spirv.GL.FrexpStruct" = Gl(GlOp::FrexpStruct) => mixed(FLOAT);
    GL_PACKHALF2X16 "spirv.GL.PackHalf2x16" = Gl(GlOp::PackHalf2x16) => mixed(FLOAT);
    GL_PACKSNORM4X8 "spirv.GL.PackSnorm4x8" = Gl(GlOp::PackSnorm4x8) => mixed(FLOAT);
    GL_UNPACKHALF2X16 "spirv.GL.UnpackHalf2x16" = Gl(GlOp::UnpackHalf2x16) => mixed(INT);
    GL_UNPACKSNORM4X8 "spirv.GL.UnpackSnorm4x8" = Gl(GlOp::UnpackSnorm4x8) => mixed(INT);

    // What shaders use and MLIR 22's dialect lacks. Only the deserializer makes these.
    ARRAYLENGTH "spirv.ArrayLength" = Core(Op::ArrayLength) => mixed("structure: spirv-pointer")
        .attrs("member: i32");
    ATOMICLOAD "spirv.AtomicLoad" = Core(Op::AtomicLoad) => bare_atomic();
    ATOMICSTORE "spirv.AtomicStore" = Core(Op::AtomicStore) => atomic().results("");
    ANY "spirv.Any" = Core(Op::Any) => mixed("vector: i1-like");
    ALL "spirv.All" = Core(Op::All) => mixed("vector: i1-like");
    OUTERPRODUCT "spirv.OuterProduct" = Core(Op::OuterProduct) => mixed("lhs: vector, rhs: vector");
    GROUPNONUNIFORMBROADCASTFIRST "spirv.GroupNonUniformBroadcastFirst"
        = Core(Op::GroupNonUniformBroadcastFirst) => inquiry("result: same(value)");
    GROUPNONUNIFORMQUADBROADCAST "spirv.GroupNonUniformQuadBroadcast"
        = Core(Op::GroupNonUniformQuadBroadcast) => exchange();
    GROUPNONUNIFORMINVERSEBALLOT "spirv.GroupNonUniformInverseBallot"
        = Core(Op::GroupNonUniformInverseBallot) => inquiry("result: i1");
    GROUPNONUNIFORMBALLOTBITEXTRACT "spirv.GroupNonUniformBallotBitExtract"
        = Core(Op::GroupNonUniformBallotBitExtract)
        => exchange().results("result: i1");
    COPYLOGICAL "spirv.CopyLogical" = Core(Op::CopyLogical) => mixed("operand: any");
    QUANTIZETOF16 "spirv.QuantizeToF16" = Core(Op::QuantizeToF16) => unary(FLOAT);
    GL_MODF "spirv.GL.Modf" = Gl(GlOp::Modf) => splitting();
    GL_FREXP "spirv.GL.Frexp" = Gl(GlOp::Frexp) => splitting();
    GL_TRUNC "spirv.GL.Trunc" = Gl(GlOp::Trunc) => unary(FLOAT);
    GL_RADIANS "spirv.GL.Radians" = Gl(GlOp::Radians) => unary(FLOAT);
    GL_DEGREES "spirv.GL.Degrees" = Gl(GlOp::Degrees) => unary(FLOAT);
    GL_ATAN2 "spirv.GL.Atan2" = Gl(GlOp::Atan2) => binary(FLOATS);
    GL_STEP "spirv.GL.Step" = Gl(GlOp::Step) => binary(FLOATS);
    GL_NMIN "spirv.GL.NMin" = Gl(GlOp::NMin) => binary(FLOATS);
    GL_NMAX "spirv.GL.NMax" = Gl(GlOp::NMax) => binary(FLOATS);
    GL_SMOOTHSTEP "spirv.GL.SmoothStep" = Gl(GlOp::SmoothStep) => ternary(THREE_FLOATS);
    GL_NCLAMP "spirv.GL.NClamp" = Gl(GlOp::NClamp) => ternary(THREE_FLOATS);
    GL_FACEFORWARD "spirv.GL.FaceForward" = Gl(GlOp::FaceForward) => ternary(THREE_FLOATS);
    GL_REFRACT "spirv.GL.Refract" = Gl(GlOp::Refract)
        => mixed("incident: float-like, normal: same(incident), eta: float");
    GL_DETERMINANT "spirv.GL.Determinant" = Gl(GlOp::Determinant) => mixed("matrix: any");
    GL_MATRIXINVERSE "spirv.GL.MatrixInverse" = Gl(GlOp::MatrixInverse) => mixed("matrix: any");
    GL_MODFSTRUCT "spirv.GL.ModfStruct" = Gl(GlOp::ModfStruct) => mixed(FLOAT);
    GL_PACKUNORM4X8 "spirv.GL.PackUnorm4x8" = Gl(GlOp::PackUnorm4x8) => mixed(FLOAT);
    GL_PACKSNORM2X16 "spirv.GL.PackSnorm2x16" = Gl(GlOp::PackSnorm2x16) => mixed(FLOAT);
    GL_PACKUNORM2X16 "spirv.GL.PackUnorm2x16" = Gl(GlOp::PackUnorm2x16) => mixed(FLOAT);
    GL_UNPACKUNORM4X8 "spirv.GL.UnpackUnorm4x8" = Gl(GlOp::UnpackUnorm4x8) => mixed(INT);
    GL_UNPACKSNORM2X16 "spirv.GL.UnpackSnorm2x16" = Gl(GlOp::UnpackSnorm2x16) => mixed(INT);
    GL_UNPACKUNORM2X16 "spirv.GL.UnpackUnorm2x16" = Gl(GlOp::UnpackUnorm2x16) => mixed(INT);
    GL_PACKDOUBLE2X32 "spirv.GL.PackDouble2x32" = Gl(GlOp::PackDouble2x32) => mixed(INT);
    GL_UNPACKDOUBLE2X32 "spirv.GL.UnpackDouble2x32" = Gl(GlOp::UnpackDouble2x32) => mixed(FLOAT);
}
