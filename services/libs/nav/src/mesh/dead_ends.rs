//! Marks the exits that lead into dead ends, so that a search enters only the one with its goal.
//!
//! Peeling off polygons with one neighbour, again and again, removes trees that hang from the rest
//! of the mesh. Numbering those depth first gives every branch a range of addresses.

use super::buckets::Buckets;
use super::{Exit, Jump};

/// Narrows [`Exit::serves`] and returns each polygon's address. Those outside dead ends have 0.
pub(super) fn mark(exits: &mut Buckets<Exit>, jumps: &[Jump]) -> Vec<u32> {
    let count = exits.len();
    let mut ways_out: Vec<usize> = exits.iter().map(<[Exit]>::len).collect();
    // A branch with a link in it leads somewhere.
    for end in jumps.iter().flat_map(|jump| [jump.from, jump.to]) {
        ways_out[end.polygon as usize] += 2;
    }

    let mut sizes = vec![1; count];
    let mut peeled = Vec::new();
    for mut leaf in 0..count {
        while ways_out[leaf] == 1 {
            let mut neighbours = exits.get(leaf as u32).iter().map(|exit| exit.to as usize);
            let Some(parent) = neighbours.find(|&other| ways_out[other] > 0) else { break };
            ways_out[leaf] = 0;
            ways_out[parent] -= 1;
            sizes[parent] += sizes[leaf];
            peeled.push((leaf, parent));
            leaf = parent;
        }
    }

    let mut addresses = vec![0; count];
    let mut next_below = vec![0; count];
    let mut next_tree = 1;
    for &(child, parent) in peeled.iter().rev() {
        let next = if addresses[parent] == 0 { &mut next_tree } else { &mut next_below[parent] };
        let branch = *next..*next + sizes[child];
        *next = branch.end;
        addresses[child] = branch.start;
        next_below[child] = branch.start + 1;
        if let Some(exit) = exits.get_mut(parent as u32).iter_mut().find(|e| e.to == child as u32) {
            exit.serves = branch;
        }
    }
    addresses
}
