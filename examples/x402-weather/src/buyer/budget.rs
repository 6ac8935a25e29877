//! The most that one run of the server may spend.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use x402_weather::usdc::Usdc;

/// Nothing is ever given back. Whoever holds a signed payment can collect it, whatever they
/// answered, and only the chain knows whether they did.
pub struct Budget {
    left: AtomicU64,
}

impl Budget {
    pub fn new(total: Usdc) -> Self {
        let left = AtomicU64::new(total.0);
        Self { left }
    }

    /// Checks and subtracts in one step, so that parallel calls cannot both take the last cent.
    /// Either way, it gives what is left.
    pub fn take(&self, price: Usdc) -> Result<Usdc, Usdc> {
        self.left
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(price.0))
            .map(|before| Usdc(before - price.0))
            .map_err(Usdc)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_take_exactly_what_there_is() {
        let budget = Budget::new(Usdc(300_002));
        let drain = || (0..50_000).filter(|_| budget.take(Usdc(3)).is_ok()).count();
        let taken: usize = std::thread::scope(|scope| {
            let threads = [(); 8].map(|()| scope.spawn(drain));
            threads.map(|thread| thread.join().unwrap()).iter().sum()
        });
        assert_eq!(taken, 100_000);
        assert_eq!(budget.take(Usdc(3)), Err(Usdc(2)));
        assert_eq!(budget.take(Usdc(2)), Ok(Usdc(0)));
    }
}
