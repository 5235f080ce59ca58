//! Presents quorumlab's results to people and programs.
