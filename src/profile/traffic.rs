//! What tiles do and send. Pairs of tiles come from the moves that the simulator performs.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Inspector, Scope, clip};
use crate::error::{Result, ensure};
use crate::sort::Sort;
use crate::tensor::shape::elements;
use crate::tile::expand::{self, Site};
use crate::tile::{Action, Dims, Route, Traffic, Transfer};

const MAX_PAIRS: usize = 1 << 24;
const MAX_MATRIX_SIZE: usize = 4096;
const SCOPES_KEPT: usize = 2;

/// All figures are by tile.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// Estimated cycles of computing, copying and exchanging; not of waiting, nor of host transfers.
    pub cycles: Vec<u64>,
    /// Bytes that reach other tiles, counted once for each receiver.
    pub sent_bytes: Vec<u64>,
    pub received_bytes: Vec<u64>,
}

/// Pairs of tiles that exchange, the largest first.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Transfers {
    pub from: Vec<u32>,
    pub to: Vec<u32>,
    pub bytes: Vec<u64>,
    /// The number of pairs, also those beyond the limit.
    pub total: usize,
}

/// Bytes with a row for each run of senders and a column for each run of receivers, row by row.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ExchangeMatrix {
    pub height: usize,
    pub width: usize,
    /// The tiles in one row, and in one column.
    pub row_step: usize,
    pub column_step: usize,
    pub data: Vec<u64>,
    /// These three cover the whole chip.
    pub sent_bytes: Vec<u64>,
    pub received_bytes: Vec<u64>,
    pub total_bytes: u64,
}

/// All that one op moves of one tensor or temporary, for one purpose.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct Flow {
    pub name: String,
    pub tensor: Option<String>,
    pub op: Option<String>,
    pub purpose: Purpose,
    pub bytes: u64,
    /// The first step that moves any of it.
    pub step: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "FlowPurpose")]
pub enum Purpose {
    /// A tile computes with elements that another holds.
    Operand,
    /// Parts of a sum go to the tile that adds them up.
    Partials,
    /// A copy in another mapping.
    Layout,
}

#[derive(Debug, Clone, Copy)]
struct Pair {
    from: u32,
    to: u32,
    bytes: u64,
}

type Executions = Vec<(usize, u64)>;

/// The pairs of the last scopes, as a view asks again at every pan and a transpose has millions.
#[derive(Default)]
pub struct RecentPairs(RefCell<Vec<(Executions, Rc<Vec<Pair>>)>>);

/// Visits the source, the receiver and the size of each move between two tiles.
pub(super) fn for_each_crossing(transfer: &Transfer, mut visit: impl FnMut(Site, u32, Dims)) -> Result<()> {
    expand::moves(&transfer.route, &mut |moved| {
        if let Some(from) = moved.from.filter(|from| from.tile != moved.to.tile) {
            visit(from, moved.to.tile, moved.size);
        }
    })
}

fn add_up(pairs: &mut Vec<Pair>) {
    pairs.order_by(|pair| (pair.to, pair.from));
    pairs.dedup_by(|next, kept| {
        let is_same = (next.from, next.to) == (kept.from, kept.to);
        kept.bytes += if is_same { next.bytes } else { 0 };
        is_same
    });
}

impl Inspector<'_> {
    pub fn activity(&self, scope: Scope<'_>) -> Result<Activity> {
        let (sent_bytes, received_bytes) = self.totals(&self.pairs(scope)?);
        let mut cycles = vec![0; sent_bytes.len()];
        for (step, times) in self.executions(scope)? {
            let busy = self.busy_cycles(&self.compiled.program.steps[step]);
            cycles.iter_mut().zip(busy).for_each(|(total, busy)| *total += times * busy);
        }
        Ok(Activity { cycles, sent_bytes, received_bytes })
    }

    /// What moves in a scope, the most first. It needs no expanded step.
    pub fn flows(&self, scope: Scope<'_>) -> Result<Vec<Flow>> {
        let (program, mut flows, mut known) = (&self.compiled.program, Vec::new(), HashMap::new());
        for (step, transfer, bytes) in self.crossings(&self.executions(scope)?) {
            let Some(&source) = transfer.route.sources().first() else { continue };
            let purpose = match transfer.route {
                Route::Fetch { .. } => Purpose::Operand,
                Route::Merge { .. } => Purpose::Partials,
                Route::Copy { .. } => Purpose::Layout,
            };
            let (name, tensor, op) =
                (self.short_name(source), &program.variable(source).tensor, program.steps[step].op);
            let position = *known.entry((name.clone(), tensor, op, purpose)).or_insert_with(|| {
                flows.push(Flow { name, tensor: tensor.clone(), op: self.op_name(op), purpose, bytes: 0, step });
                flows.len() - 1
            });
            flows[position].bytes += bytes * transfer.traffic.received.sum();
        }
        flows.order_by(|flow| Reverse(flow.bytes));
        Ok(flows)
    }

    /// The pairs of a scope, or those of them that `tile` is part of.
    pub fn transfers(&self, scope: Scope<'_>, tile: Option<u32>, limit: usize) -> Result<Transfers> {
        tile.map(|tile| self.check_tile(tile)).transpose()?;
        let involves = |pair: &Pair| tile.is_none_or(|tile| tile == pair.from || tile == pair.to);
        let mut pairs: Vec<Pair> = self.pairs(scope)?.iter().copied().filter(involves).collect();
        let (total, rank) = (pairs.len(), |pair: &Pair| (Reverse(pair.bytes), pair.from, pair.to));
        if limit < total {
            pairs.select_nth_unstable_by_key(limit, rank);
            pairs.truncate(limit);
        }
        pairs.order_by(rank);
        let ((from, to), bytes) = pairs.into_iter().map(|pair| ((pair.from, pair.to), pair.bytes)).unzip();
        Ok(Transfers { from, to, bytes, total })
    }

    pub fn exchange(
        &self,
        scope: Scope<'_>,
        max_size: usize,
        senders: Option<[usize; 2]>,
        receivers: Option<[usize; 2]>,
    ) -> Result<ExchangeMatrix> {
        let is_allowed = (1..=MAX_MATRIX_SIZE).contains(&max_size);
        ensure!(is_allowed, InvalidOption, "maxSize must be from 1 to {MAX_MATRIX_SIZE}, found {max_size}");
        let tiles = self.compiled.program.target.all_tiles() as usize;
        let (senders, receivers) = (clip("senders", senders, tiles)?, clip("receivers", receivers, tiles)?);
        let [row_step, column_step] = [&senders, &receivers].map(|range| range.len().div_ceil(max_size).max(1));
        let (height, width) = (senders.len().div_ceil(row_step), receivers.len().div_ceil(column_step));
        let (pairs, mut data) = (self.pairs(scope)?, vec![0; height * width]);
        for pair in pairs.iter() {
            let (from, to) = (pair.from as usize, pair.to as usize);
            if senders.contains(&from) && receivers.contains(&to) {
                data[(from - senders.start) / row_step * width + (to - receivers.start) / column_step] += pair.bytes;
            }
        }
        let (sent_bytes, received_bytes) = self.totals(&pairs);
        let total_bytes = sent_bytes.iter().sum();
        Ok(ExchangeMatrix { height, width, row_step, column_step, data, sent_bytes, received_bytes, total_bytes })
    }

    /// The transfers that cross between tiles, each with its step and the bytes that one element stands for.
    pub(super) fn crossings(&self, executions: &[(usize, u64)]) -> Vec<(usize, &Transfer, u64)> {
        let mut crossings = Vec::new();
        for &(step, times) in executions {
            let Action::Exchange(transfers) = &self.compiled.program.steps[step].action else { continue };
            let crossing = transfers.iter().filter(|transfer| transfer.traffic.received.sum() > 0);
            crossings.extend(crossing.map(|transfer| (step, transfer, times * transfer.dtype.bytes())));
        }
        crossings
    }

    fn find_pairs(&self, executions: &[(usize, u64)]) -> Result<Vec<Pair>> {
        // Transfers share their totals when they have one geometry, as in repeated layers.
        let mut alike: HashMap<*const Traffic, (&Transfer, u64)> = HashMap::new();
        for (_, transfer, bytes) in self.crossings(executions) {
            alike.entry(Rc::as_ptr(&transfer.traffic)).or_insert((transfer, 0)).1 += bytes;
        }
        // Adding up now and then keeps the list as long as the pairs are many, not the moves.
        let (mut pairs, mut most) = (Vec::new(), 1 << 22);
        for (transfer, bytes) in alike.into_values() {
            for_each_crossing(transfer, |from, to, size| {
                if most > 2 * MAX_PAIRS {
                    return;
                }
                pairs.push(Pair { from: from.tile, to, bytes: bytes * elements(&size) });
                if pairs.len() > most {
                    add_up(&mut pairs);
                    most = most.max(2 * pairs.len());
                }
            })?;
        }
        ensure!(most <= 2 * MAX_PAIRS, TooLarge, "more than {MAX_PAIRS} pairs of tiles exchange; ask for one step");
        add_up(&mut pairs);
        pairs.shrink_to_fit();
        Ok(pairs)
    }

    fn pairs(&self, scope: Scope<'_>) -> Result<Rc<Vec<Pair>>> {
        let mut executions = self.executions(scope)?;
        executions.retain(|&(step, _)| self.compiled.program.steps[step].exchange_bytes() > 0);
        let mut recent = self.recent.0.borrow_mut();
        let pairs = match recent.iter().position(|(known, _)| *known == executions) {
            Some(position) => recent.remove(position).1,
            None => Rc::new(self.find_pairs(&executions)?),
        };
        recent.insert(0, (executions, pairs.clone()));
        recent.truncate(SCOPES_KEPT);
        Ok(pairs)
    }

    /// The bytes that each tile sends, and receives.
    fn totals(&self, pairs: &[Pair]) -> (Vec<u64>, Vec<u64>) {
        let mut sent = vec![0; self.compiled.program.target.all_tiles() as usize];
        let mut received = sent.clone();
        for pair in pairs {
            sent[pair.from as usize] += pair.bytes;
            received[pair.to as usize] += pair.bytes;
        }
        (sent, received)
    }
}
