//! Scenario tests and fault search for openraft, in a deterministic simulator.
