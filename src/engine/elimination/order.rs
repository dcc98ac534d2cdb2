//! Orders in which to eliminate a network's slots.
//!
//! The least degree first (Markowitz, 1957) is exact on chains and trees. A breadth-first sweep
//! from one end (Cuthill and McKee, 1969) is better on grids. In either, a slot waits for every
//! accumulator whose result is read beside it, since a result is computed and never guessed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::locality::bits;
use super::network::{Lists, Network, SlotKind, places};
use crate::order::Order;

/// A slot with more neighbors, or neighbors of more bits, is not eliminated.
const MAX_NEIGHBORS: u32 = 22;
const MAX_BITS: usize = 40;
/// Tables are sparse, so a variable counts for at most these bits, and any other slot for half.
const SLOT_BITS: u32 = 8;
/// A sweep leaves to the end the slots in more factors, and the accumulators of more terms.
const HUB_FACTORS: usize = 64;
const HUB_TERMS: usize = 12;

/// For each slot, how many results that are read beside it are still to be computed.
struct Waits(Vec<u32>);

impl Waits {
    fn new(network: &Network, incidence: &Lists) -> Self {
        let mut waits = vec![0; network.slots.len()];
        let slots = 0..network.slots.len() as u32;
        for result in slots.filter(|&slot| network.kind(slot) == SlotKind::Result) {
            for slot in beside(network, incidence, result) {
                waits[slot as usize] += 1;
            }
        }
        Self(waits)
    }

    fn is_ready(&self, slot: u32) -> bool {
        self.0[slot as usize] == 0
    }

    /// Calls `release` with the slots that waited only for this one.
    fn pass(
        &mut self,
        network: &Network,
        incidence: &Lists,
        slot: u32,
        mut release: impl FnMut(u32),
    ) {
        for other in result_of(network, slot)
            .into_iter()
            .flat_map(|result| beside(network, incidence, result))
        {
            self.0[other as usize] -= 1;
            if self.is_ready(other) {
                release(other);
            }
        }
    }
}

/// The scopes that `slot` is in, end to end.
fn beside<'a>(
    network: &'a Network,
    incidence: &'a Lists,
    slot: u32,
) -> impl Iterator<Item = u32> + 'a {
    let factors = incidence.of(slot).iter();
    factors.flat_map(|&factor| network.scope(factor)).copied()
}

fn result_of(network: &Network, slot: u32) -> Option<u32> {
    match network.kind(slot) {
        SlotKind::Partial { result, .. } => result,
        _ => None,
    }
}

/// For each slot, in ascending order, those that share a factor or an accumulator with it.
pub fn neighbors(network: &Network, incidence: &Lists) -> Lists {
    let count = network.slots.len();
    let mut partner = vec![None; count];
    for partial in 0..count as u32 {
        if let Some(result) = result_of(network, partial) {
            (partner[partial as usize], partner[result as usize]) = (Some(result), Some(partial));
        }
    }
    let (mut pairs, mut latest) = (Vec::new(), vec![u32::MAX; count]);
    for slot in 0..count as u32 {
        for other in beside(network, incidence, slot).chain(partner[slot as usize]) {
            if other != slot && std::mem::replace(&mut latest[other as usize], slot) != slot {
                pairs.push((other, slot));
            }
        }
    }
    Lists::new(count, pairs.iter().copied())
}

/// `None` when every slot that is left has too many neighbors.
pub fn least_degree(network: &Network, incidence: &Lists, neighbors: &Lists) -> Option<Vec<u32>> {
    let slots = 0..network.slots.len() as u32;
    let slot_bits = |slot| match network.kind(slot) {
        SlotKind::Variable(_) => bits(network.states(slot)).min(SLOT_BITS),
        _ => bits(network.states(slot)).min(SLOT_BITS / 2),
    };
    let bits: Vec<u32> = slots.clone().map(slot_bits).collect();
    let degree = |slot| {
        let around = neighbors.of(slot);
        let bits = around.iter().map(|&other| bits[other as usize]).sum();
        (around.len() as u32, bits)
    };
    // How many neighbors each slot has left, and their bits.
    let mut degrees: Vec<(u32, u32)> = slots.clone().map(degree).collect();
    // The edges that elimination has added, as a set and as linked lists.
    let mut added = FxHashSet::default();
    let (mut heads, mut links) = (vec![usize::MAX; bits.len()], Vec::<(u32, usize)>::new());
    let mut is_gone = vec![false; bits.len()];
    let mut waits = Waits::new(network, incidence);

    // The latest slot to be offered goes first, so that a chain is eaten from one end.
    let mut queues = vec![Vec::new(); MAX_BITS + 1];
    let offer = |queues: &mut [Vec<u32>], slot: u32, (count, bits): (u32, u32)| {
        if count <= MAX_NEIGHBORS && bits as usize <= MAX_BITS {
            queues[bits as usize].push(slot);
        }
    };
    for slot in slots.rev().filter(|&slot| waits.is_ready(slot)) {
        offer(&mut queues, slot, degrees[slot as usize]);
    }
    let (mut order, mut around) = (Vec::with_capacity(bits.len()), Vec::new());
    // Each slot with the neighbors that it had left when it went.
    let mut outlived = Vec::new();
    while order.len() < bits.len() {
        let (queue, slot) = (0..)
            .zip(&mut queues)
            .find_map(|(bits, queue)| Some((bits, queue.pop()?)))?;
        let (count, own_bits) = degrees[slot as usize];
        if is_gone[slot as usize] || own_bits != queue || count > MAX_NEIGHBORS {
            continue;
        }
        is_gone[slot as usize] = true;
        order.push(slot);
        let linked =
            std::iter::successors(links.get(heads[slot as usize]), |link| links.get(link.1));
        let all = neighbors
            .of(slot)
            .iter()
            .copied()
            .chain(linked.map(|link| link.0));
        around.clear();
        around.extend(all.filter(|&other| !is_gone[other as usize]));
        outlived.extend(around.iter().map(|&other| (slot, other)));
        for (place, &a) in around.iter().enumerate() {
            let degree = &mut degrees[a as usize];
            *degree = (degree.0 - 1, degree.1 - bits[slot as usize]);
            for &b in &around[..place] {
                if neighbors.of(a).binary_search(&b).is_ok() || !added.insert((a.min(b), a.max(b)))
                {
                    continue;
                }
                for (from, to) in [(a as usize, b), (b as usize, a)] {
                    links.push((to, heads[from]));
                    heads[from] = links.len() - 1;
                    degrees[from] = (degrees[from].0 + 1, degrees[from].1 + bits[to as usize]);
                }
            }
        }
        waits.pass(network, incidence, slot, |ready| {
            offer(&mut queues, ready, degrees[ready as usize]);
        });
        for &other in around.iter().filter(|&&other| waits.is_ready(other)) {
            offer(&mut queues, other, degrees[other as usize]);
        }
    }
    Some(when_ready(
        network,
        incidence,
        &by_subtrees(&order, &outlived),
    ))
}

/// An order that makes the same tables, but finishes one subtree of them before it starts the next.
/// A slot's parent is the first to go of the neighbors that outlive it.
fn by_subtrees(order: &[u32], outlived: &[(u32, u32)]) -> Vec<u32> {
    let (places, root) = (places(order), order.len());
    let mut parents = vec![root as u32; root];
    for &(slot, other) in outlived {
        let parent = &mut parents[places[slot as usize] as usize];
        *parent = places[other as usize].min(*parent);
    }
    let mut sizes = vec![1u32; root + 1];
    for (place, &parent) in parents.iter().enumerate() {
        sizes[parent as usize] += sizes[place];
    }
    // Once a slot is placed, its size gives way to where its next subtree is to end.
    let (mut ends, mut arranged) = (sizes, vec![0; root]);
    ends[root] = root as u32;
    for (place, &parent) in parents.iter().enumerate().rev() {
        let end = ends[parent as usize];
        ends[parent as usize] -= ends[place];
        ends[place] = end - 1;
        arranged[end as usize - 1] = order[place];
    }
    arranged
}

/// One sweep from each end.
pub fn sweeps(network: &Network, incidence: &Lists, neighbors: &Lists) -> [Vec<u32>; 2] {
    let count = network.slots.len();
    let is_hub = |slot: u32| {
        let is_partial = network.accumulator(slot).is_some();
        incidence.of(slot).len() > if is_partial { HUB_TERMS } else { HUB_FACTORS }
    };
    let (hubs, others): (Vec<u32>, Vec<u32>) = (0..count as u32).partition(|&slot| is_hub(slot));
    // How many searches have reached each slot.
    let mut visits = vec![0u8; count];
    hubs.iter().for_each(|&hub| visits[hub as usize] = u8::MAX);
    let mut lists = [Vec::new(), Vec::new(), Vec::new()];
    for start in others {
        if visits[start as usize] > 0 {
            continue;
        }
        // Each search starts from all that the one before reached last: on a grid, a short side.
        let mut level = vec![start];
        for (search, list) in (1..).zip(&mut lists) {
            level.order_by_key(|&slot| network.slots[slot as usize].node);
            level
                .iter()
                .for_each(|&slot| visits[slot as usize] = search);
            let mut latest = list.len()..list.len() + level.len();
            list.append(&mut level);
            loop {
                for place in latest.clone() {
                    for &other in neighbors.of(list[place]) {
                        if visits[other as usize] < search {
                            visits[other as usize] = search;
                            list.push(other);
                        }
                    }
                }
                if list.len() == latest.end {
                    break;
                }
                latest = latest.end..list.len();
            }
            level.extend(&list[latest]);
        }
    }
    let [_, forward, backward] = lists;
    [forward, backward].map(|mut wanted| {
        wanted.extend(&hubs);
        when_ready(network, incidence, &wanted)
    })
}

/// The slots in the `wanted` order, but none before it is ready.
fn when_ready(network: &Network, incidence: &Lists, wanted: &[u32]) -> Vec<u32> {
    let places = places(wanted);
    let mut waits = Waits::new(network, incidence);
    let (mut order, mut overdue) = (Vec::with_capacity(wanted.len()), BinaryHeap::new());
    for (now, &slot) in (0u32..).zip(wanted) {
        overdue.extend(waits.is_ready(slot).then_some(Reverse(now)));
        while let Some(Reverse(place)) = overdue.pop() {
            order.push(wanted[place as usize]);
            waits.pass(network, incidence, wanted[place as usize], |ready| {
                let place = places[ready as usize];
                overdue.extend((place <= now).then_some(Reverse(place)));
            });
        }
    }
    order
}
