//! Randomness from the run's seed.

use std::convert::Infallible;

use rand::{Rng, TryRng};

use crate::world::World;

/// The random stream of the machine whose task is running.
#[derive(Debug)]
pub struct SeededRng;

impl SeededRng {
    fn draw<T>(draw: impl FnOnce(&mut dyn Rng) -> T) -> Result<T, Infallible> {
        World::with(|world| Ok(world.draw(world.executor.running_on(), |rng| draw(rng))))
    }
}

impl TryRng for SeededRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Self::draw(|rng| rng.next_u32())
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Self::draw(|rng| rng.next_u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        Self::draw(|rng| rng.fill_bytes(bytes))
    }
}
