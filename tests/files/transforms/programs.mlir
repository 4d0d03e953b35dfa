// The generic passes, alone and together, keep what whole programs print on the CPU reference.
// RUN: for program in "$(dirname %s)"/../../programs/{edge_cf_early_exit,gpu_cf_irreducible,gpu_subgroup_divergent,gpu_all_reduce_shapes}.mlir; do \
// RUN:   for passes in canonicalize cse dce,symbol-dce 'inline{all}' mem2reg loop-invariant-code-motion lower-affine 'lift-cf-to-scf{all}' \
// RUN:                 'inline{all},lower-affine,lift-cf-to-scf{all},mem2reg,canonicalize,cse,loop-invariant-code-motion'; do \
// RUN:     gangplank opt "$program" -p "$passes" | gangplank run - --device cpu | diff - "${program%.mlir}.expected" >&2 \
// RUN:       || { echo "$program: $passes" >&2; exit 1; }; \
// RUN:   done; \
// RUN: done
