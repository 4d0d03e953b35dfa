//! Runs host code against Gangplank's runtime, and whole programs on the CPU as the reference.
