//! How long a sender pauses before it tries again, and when it gives a connection up.

use std::time::Duration;

use quorumlab_model::settings::EtcdRules;

/// Linux's shortest retransmission timeout.
const SHORTEST: Duration = Duration::from_millis(200);
/// Linux's timer wheel lets a long timer ring up to this share late.
const TIMER_SLACK: f64 = 1.0 / 8.0;

#[derive(Clone, Copy)]
pub(crate) struct Retries {
    longest: Duration,
    pub give_up: Duration,
    /// The channel stands for one TCP connection, which nobody dials again for its owner.
    pub is_single: bool,
}

impl Retries {
    /// A connection that is closed after a short silence, and then dialled until it is back.
    const QUICK: Self =
        Self { longest: EtcdRules::REDIAL, give_up: EtcdRules::READ_TIMEOUT, is_single: false };

    /// Linux's defaults.
    pub const TCP: Self = Self {
        longest: Duration::from_secs(120),
        give_up: Duration::from_secs(15 * 60),
        is_single: true,
    };

    /// Only a connection that nobody closes lives to pause for longer than a dialler does.
    pub fn up_to(longest: Duration) -> Self {
        let is_kept = longest > EtcdRules::REDIAL;
        let give_up = if is_kept { EtcdRules::KEEP_ALIVE_TIMEOUT } else { Self::QUICK.give_up };
        Self { longest, give_up, is_single: false }
    }

    pub fn backs_off(self) -> bool {
        self.longest > EtcdRules::REDIAL
    }

    pub fn when_dialling(self) -> Self {
        let give_up = if self.is_single { self.give_up } else { Self::QUICK.give_up };
        Self { longest: self.longest.min(Self::QUICK.longest), give_up, ..self }
    }

    /// The pause after a frame's acknowledgement was due, for a sender that does not back off.
    pub fn after_sends(self, sends: u32) -> Duration {
        (SHORTEST * (1 << sends.min(3))).min(self.longest)
    }

    /// The same for TCP, whose timeout includes a round trip and doubles each time that it runs
    /// out. `lateness` draws a number from 0 to 1.
    pub fn after_timeouts(
        self,
        timeouts: u32,
        round_trip: Duration,
        lateness: impl FnOnce() -> f64,
    ) -> Duration {
        if timeouts == 0 {
            return SHORTEST;
        }
        let timeout = (SHORTEST + round_trip).saturating_mul(1 << timeouts.min(20));
        let late = timeout.mul_f64(1.0 + TIMER_SLACK * lateness());
        late.min(self.longest).saturating_sub(round_trip).max(SHORTEST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timeout_doubles_up_to_the_longest() {
        let retries = Retries::up_to(Duration::from_secs(3));
        let pause = |timeouts| retries.after_timeouts(timeouts, Duration::from_millis(50), || 0.0);
        assert_eq!(
            [0, 1, 2, 3, 4, 99].map(|it| pause(it).as_millis()),
            [200, 450, 950, 1950, 2950, 2950]
        );
    }
}
