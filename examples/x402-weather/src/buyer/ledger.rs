//! The record of every payment, from which the budget is worked out.
//!
//! It is a file of JSON lines that only grows. A payment is on the disk before it is sent, and the
//! check of the budget holds the file's lock, so restarts and other processes cannot overspend.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use alloy_primitives::{Address, B256, TxHash};
use anyhow::Context;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use x402_weather::usdc::Usdc;

/// Its methods block.
#[derive(Clone)]
pub struct Ledger {
    path: PathBuf,
    limits: Limits,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// For the payments that were collected, or may have been.
    pub budget: Usdc,
    /// For those that the seller says it did not collect. It could be lying.
    pub declined: Usdc,
}

/// A payment's last line in the file gives its state.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    /// The authorization's nonce, by which the token's contract tells whether it was used.
    pub nonce: B256,
    pub to: Address,
    /// In millionths of a dollar.
    pub amount: u64,
    #[serde(flatten)]
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum State {
    /// It was sent, and nothing has ruled out that it went through.
    Unknown,
    Paid {
        transaction: TxHash,
    },
    /// It never reached the seller, or the seller says that it did not collect it.
    Declined,
}

#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("the price is {price}, and {left} is left of the budget (X402_BUDGET)")]
    OverBudget { price: Usdc, left: Usdc },
    #[error(
        "the seller has declined {0} of signed payments, which is the limit (X402_MAX_DECLINED)"
    )]
    TooManyDeclined(Usdc),
    #[error("the record of payments cannot be kept (X402_LEDGER): {0}")]
    Io(#[from] io::Error),
}

impl Ledger {
    /// Creates the file if need be, and reads it, so that a bad one stops start-up.
    pub fn open(path: PathBuf, limits: Limits) -> anyhow::Result<Self> {
        let ledger = Self { path, limits };
        let folder = ledger.path.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| ledger.lock())
            .context("X402_LEDGER must be a file that this server can read and write")?;
        Ok(ledger)
    }

    /// Records a payment that is about to be sent, if the limits allow it. Gives the budget left.
    pub fn reserve(&self, entry: &Entry) -> Result<Usdc, Denial> {
        let (file, entries) = self.lock()?;
        let total = |declined: bool| {
            let chosen = entries
                .values()
                .filter(|it| (it.state == State::Declined) == declined);
            chosen.fold(0u64, |sum, it| sum.saturating_add(it.amount))
        };
        let (price, left) = (
            Usdc(entry.amount),
            Usdc(self.limits.budget.0.saturating_sub(total(false))),
        );
        if price > left {
            return Err(Denial::OverBudget { price, left });
        }
        if total(true) > 0 && total(true) >= self.limits.declined.0 {
            return Err(Denial::TooManyDeclined(Usdc(total(true))));
        }
        append(file, entry)?;
        Ok(Usdc(left.0 - price.0))
    }

    /// Records how a reserved payment ended.
    pub fn record(&self, entry: &Entry) -> io::Result<()> {
        append(self.lock()?.0, entry)
    }

    /// The file, locked until it is dropped, and the last entry of each payment.
    fn lock(&self) -> io::Result<(File, HashMap<B256, Entry>)> {
        let mut options = File::options();
        let mut file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&self.path)?;
        file.lock()?;
        let mut text = String::new();
        file.read_to_string(&mut text)?;

        let mut entries = HashMap::new();
        for (index, line) in text.split_inclusive('\n').enumerate() {
            match serde_json::from_str::<Entry>(line) {
                Ok(entry) => _ = entries.insert(entry.nonce, entry),
                Err(_) if line.trim().is_empty() => {}
                // A write that a crash cut short. If it reserved a payment, that was never sent.
                Err(error) if error.is_eof() && !line.ends_with('\n') => {
                    let length = (text.len() - line.len()) as u64;
                    file.set_len(length)?;
                    file.seek(SeekFrom::Start(length))?;
                    return Ok((file, entries));
                }
                // Skipping it could hide money that was spent.
                Err(_) => {
                    return Err(io::Error::other(format!(
                        "line {} is no payment",
                        index + 1
                    )));
                }
            }
        }
        if !text.is_empty() && !text.ends_with('\n') {
            file.write_all(b"\n")?;
        }
        Ok((file, entries))
    }
}

fn append(mut file: File, entry: &Entry) -> io::Result<()> {
    file.write_all((serde_json::to_string(entry)? + "\n").as_bytes())?;
    file.sync_data()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        budget: Usdc(32),
        declined: Usdc(6),
    };

    fn payment(number: u8, state: State) -> Entry {
        Entry {
            at: Timestamp::now(),
            nonce: B256::repeat_byte(number),
            to: Address::ZERO,
            amount: 3,
            state,
        }
    }

    #[test]
    fn ledgers_that_share_a_file_take_exactly_what_there_is() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let open = || Ledger::open(file.path().into(), LIMITS).unwrap();
        let taken = std::thread::scope(|scope| {
            let take =
                |number| scope.spawn(move || open().reserve(&payment(number, State::Unknown)));
            let threads: Vec<_> = (0..30).map(take).collect();
            threads
                .into_iter()
                .flat_map(|it| it.join().unwrap())
                .count()
        });
        assert_eq!(taken, 10);
    }

    #[test]
    fn declined_payments_have_a_limit_of_their_own() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let ledger = Ledger::open(file.path().into(), LIMITS).unwrap();
        for number in 0..2 {
            assert_eq!(
                ledger.reserve(&payment(number, State::Unknown)).unwrap(),
                Usdc(29)
            );
            ledger.record(&payment(number, State::Declined)).unwrap();
        }
        let denial = ledger.reserve(&payment(2, State::Unknown));
        assert!(matches!(denial, Err(Denial::TooManyDeclined(Usdc(6)))));
    }

    #[test]
    fn a_last_line_may_be_cut_anywhere_but_no_other_may_be_damaged() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let open = || Ledger::open(file.path().into(), LIMITS);
        let line = |number| serde_json::to_string(&payment(number, State::Unknown)).unwrap();
        let (first, second) = (line(1), line(2));
        for length in 0..=second.len() {
            fs::write(&file, format!("{first}\r\n{}", &second[..length])).unwrap();
            let left = if length == second.len() { 23 } else { 26 };
            assert_eq!(
                open()
                    .unwrap()
                    .reserve(&payment(3, State::Unknown))
                    .unwrap(),
                Usdc(left)
            );
            open().unwrap();
        }
        fs::write(&file, format!("{}\n{second}\n", &first[..20])).unwrap();
        assert!(open().is_err());
    }
}
