//! Gangplank.
