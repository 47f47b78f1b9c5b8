//! The float16 overflows that the simulator counted, credited to the user's ops.

use std::collections::HashMap;

use serde::Serialize;
use ts_rs::TS;

use crate::tile::{FirstOverflow, Program};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct OverflowReport {
    pub op: String,
    pub count: u64,
    /// Where the first one was: its tile, and its row-major index among its step's results.
    pub tile: u32,
    pub index: u64,
}

impl OverflowReport {
    pub fn by_op(program: &Program, by_step: &[Vec<FirstOverflow>]) -> Vec<Self> {
        let mut reports: Vec<Self> = Vec::new();
        let mut places = HashMap::new();
        let steps = program.steps.iter().zip(by_step);
        let links =
            steps.flat_map(|(step, by_link)| by_link.iter().enumerate().map(move |(link, found)| (step, link, found)));
        for (step, link, &FirstOverflow { count, tile, index }) in links.filter(|(.., found)| found.count > 0) {
            let op =
                step.fused().get(link).map_or(step.op, |link| link.op).map_or(&step.name, |op| &program.ops[op].name);
            let place = *places.entry(op).or_insert_with(|| {
                reports.push(Self { op: op.clone(), count: 0, tile, index });
                reports.len() - 1
            });
            reports[place].count += count;
        }
        reports
    }
}
