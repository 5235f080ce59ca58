//! A seeded slice of the fault search, and the simulator held against quorum arithmetic.

mod arithmetic;
mod defects;
mod honest;
