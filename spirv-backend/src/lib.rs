//! Turns Gangplank's spirv dialect into SPIR-V binaries, MSL and HLSL.
