// Metal refuses to pass device memory as threadgroup memory.
#include <metal_stdlib>

void clear(threadgroup uint *word) { *word = 0u; }

kernel void main_(device uint *words [[buffer(0)]]) { clear(words); }
