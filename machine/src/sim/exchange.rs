//! The copies of an exchange: first within its variables, and then at their addresses.

use std::rc::Rc;

use super::copies::{Copy, CopyList, take_while};
use super::memory::TileMemories;
use super::patterns::Pattern;
use crate::error::Result;
use crate::sort::Sort;
use crate::tile::{Likeness, Transfer, VariableId, expand};

/// The source of a fill.
const NO_SOURCE: u32 = u32::MAX;

struct Relative {
    /// Each end is counted from the start of its variable on its tile.
    copy: Copy,
    to_tile: u32,
    from_tile: u32,
    /// A place among the transfer's variables.
    source: u32,
}

/// The copies of one transfer, by the tile that receives them.
pub struct CopyPattern(Vec<Relative>);

impl CopyPattern {
    pub fn new(transfer: &Transfer, variables: &[VariableId]) -> Result<Self> {
        let (mut of_move, mut copies, mut outcome) = (CopyList::default(), Vec::new(), Ok(()));
        expand::relayed_moves(&transfer.route, &mut |moved| {
            if outcome.is_err() {
                return;
            }
            let source = |from: &expand::Site| (from.tile, Likeness::place_of(variables, from.variable) as u32);
            let (to_tile, (from_tile, source)) = (moved.to.tile, moved.from.as_ref().map_or((0, NO_SOURCE), source));
            of_move.push(moved.size, moved.from.map(|from| from.map), moved.to.map, transfer.dtype);
            outcome = of_move.make_room_in(&mut copies);
            if outcome.is_ok() {
                copies.extend(of_move.drain().map(|copy| Relative { copy, to_tile, from_tile, source }));
            }
        })?;
        outcome?;
        copies.order_by(|copy| copy.to_tile);
        copies.shrink_to_fit();
        Ok(Self(copies))
    }
}

impl Pattern for CopyPattern {
    fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// The copies of some transfers, each with its variables, in the order of the receiving tiles.
pub fn bind(transfers: &[(Rc<CopyPattern>, Vec<VariableId>)], memories: &TileMemories) -> Result<CopyList> {
    let mut list = CopyList::with_room_for(transfers.iter().map(|(pattern, _)| pattern.0.len()).sum())?;
    let starts_of = |&id: &VariableId| (0..memories.tiles()).map(|tile| memories.start_of(id, tile) as u32).collect();
    let starts: Vec<Vec<Vec<u32>>> =
        transfers.iter().map(|(_, variables)| variables.iter().map(starts_of).collect()).collect();
    let mut cursors = vec![0; transfers.len()];
    for tile in 0..memories.tiles() {
        for (((pattern, _), starts), next) in transfers.iter().zip(&starts).zip(&mut cursors) {
            for &Relative { copy, from_tile, source, .. } in take_while(&pattern.0, next, |copy| copy.to_tile == tile) {
                let from = (source != NO_SOURCE).then(|| starts[source as usize][from_tile as usize]);
                list.push_moved(copy, from, starts[0][tile as usize]);
            }
        }
    }
    Ok(list)
}
