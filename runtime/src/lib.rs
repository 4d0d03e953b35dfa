//! Runs Gangplank's compiled offloads through wgpu.
