//! Lets threads that work on the very same clauses hand each other their confirmed cores.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use sha2::{Digest, Sha256};

use crate::encode::cnf::{Cnf, Lit};

type Shared = Mutex<Vec<Vec<Lit>>>;

/// By the digest of their clauses, the pools that some thread still holds.
static POOLS: Mutex<Vec<([u8; 32], Weak<Shared>)>> = Mutex::new(Vec::new());

pub struct Pool {
    cores: Arc<Shared>,
    taken: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn of(cnf: &Cnf) -> Self {
        let mut digest = Sha256::new();
        cnf.write_dimacs(&mut digest)
            .expect("a digest takes any bytes");
        let digest = digest.finalize().into();
        let mut pools = lock(&POOLS);
        pools.retain(|pool| pool.1.strong_count() > 0);
        let mut alike = pools.iter().filter(|pool| pool.0 == digest);
        let cores = alike.find_map(|pool| pool.1.upgrade()).unwrap_or_else(|| {
            let cores = Arc::default();
            pools.push((digest, Arc::downgrade(&cores)));
            cores
        });
        Self { cores, taken: 0 }
    }

    pub fn add(&self, core: Vec<Lit>) {
        lock(&self.cores).push(core);
    }

    /// The cores that anyone has added since the last call.
    pub fn news(&mut self) -> Vec<Vec<Lit>> {
        let cores = lock(&self.cores);
        cores[std::mem::replace(&mut self.taken, cores.len())..].to_vec()
    }
}
