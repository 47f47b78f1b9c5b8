//! Einstein notation: gives every axis of the operands and of the result a label.

use crate::error::{Result, bail, ensure, refusal};

/// A letter's code, or below those the number of an axis that `...` stands for, counted from the last.
pub type Label = u8;

const ELLIPSIS: &str = "...";

/// The labels before an ellipsis, and those after it if there is one.
struct Term(Vec<Label>, Option<Vec<Label>>);

pub struct Equation {
    operands: Vec<Term>,
    result: Option<Term>,
}

pub fn spell(label: Label) -> String {
    if label.is_ascii_alphabetic() { char::from(label).to_string() } else { ELLIPSIS.to_owned() }
}

impl Term {
    fn parse(text: &str) -> Result<Self> {
        let letters = |part: &str| match part.chars().find(|letter| !letter.is_ascii_alphabetic()) {
            Some(other) => bail!(
                InvalidAttribute,
                "a term of the equation is letters and at most one \"...\", found {other:?} in \"{text:.80}\""
            ),
            None => Ok(part.as_bytes().to_vec()),
        };
        match text.split_once(ELLIPSIS) {
            Some((before, after)) => Ok(Self(letters(before)?, Some(letters(after)?))),
            None => Ok(Self(letters(text)?, None)),
        }
    }

    fn labels(&self, unnamed: usize) -> Vec<Label> {
        let rest = self.1.iter().flat_map(|after| (0..unnamed as Label).rev().chain(after.iter().copied()));
        self.0.iter().copied().chain(rest).collect()
    }

    /// How many of an operand's axes have no letter.
    fn unnamed(&self, rank: usize) -> Option<usize> {
        rank.checked_sub(self.labels(0).len()).filter(|&left| left == 0 || self.1.is_some())
    }
}

impl Equation {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.replace(' ', "");
        let (operands, result) = text.split_once("->").map_or((&text[..], None), |(left, right)| (left, Some(right)));
        let operands = operands.split(',').map(Term::parse).collect::<Result<_>>()?;
        Ok(Self { operands, result: result.map(Term::parse).transpose()? })
    }

    /// The labels of operands of these ranks, and those of the result.
    pub fn labels(&self, ranks: &[usize]) -> Result<(Vec<Vec<Label>>, Vec<Label>)> {
        let (terms, given) = (self.operands.len(), ranks.len());
        ensure!(terms == given, InvalidAttribute, "the equation has terms for {terms} tensors, found {given}");
        let (mut operands, mut most_unnamed) = (Vec::new(), 0);
        for (position, (term, &rank)) in self.operands.iter().zip(ranks).enumerate() {
            let unnamed = term.unnamed(rank).ok_or_else(|| {
                refusal!(
                    ShapeMismatch,
                    "the equation names {} axes of tensor {position}, which has {rank}",
                    term.labels(0).len()
                )
            })?;
            most_unnamed = most_unnamed.max(unnamed);
            operands.push(term.labels(unnamed));
        }
        let all = operands.concat();
        let uses = |labels: &[Label], label: Label| labels.iter().filter(|&&other| other == label).count();
        let result = match &self.result {
            Some(term) => term.labels(most_unnamed),
            None => {
                let single = (b'A'..=b'z').filter(|&letter| uses(&all, letter) == 1);
                Term(Vec::new(), Some(single.collect())).labels(most_unnamed)
            }
        };
        for &label in &result {
            ensure!(uses(&all, label) > 0, InvalidAttribute, "the result's axis {} is in no operand", spell(label));
            ensure!(uses(&result, label) == 1, InvalidAttribute, "the result has axis {} twice", spell(label));
        }
        Ok((operands, result))
    }
}
