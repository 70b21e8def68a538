//! Lemmas about the order of products, with which linear arithmetic can show `row * columns + column < rows * columns`.
//!
//! They speak only of factors that are too small to wrap, and say so in their premises.

use crate::node::{Kind, TermId};
use crate::{BinaryOp, CompareOp, Terms};

/// There are lemmas for each pair.
const MOST_PRODUCTS: usize = 6;
const NARROWEST: u32 = 8;
const WIDEST: u32 = 64;

/// A product of two unknowns, and one of the two orders of its factors.
#[derive(Clone, Copy)]
struct Product {
    whole: TermId,
    count: TermId,
    stride: TermId,
}

/// The term without the conversions between widths that were applied to it last.
fn unconverted(terms: &Terms, mut term: TermId) -> TermId {
    loop {
        term = match terms.kind(term) {
            Kind::SignExtend(inner) | Kind::Extract(inner, 0) => inner,
            Kind::Concat(high, low) if terms.as_constant(high) == Some(0) => low,
            _ => return term,
        };
    }
}

/// That both factors are at most two to the `bits`.
fn are_small(terms: &mut Terms, product: Product, bits: u32) -> TermId {
    let most = terms.constant(terms.width(product.whole), 1 << bits);
    let bounds = [product.count, product.stride].map(|factor| terms.compare(CompareOp::ULe, factor, most));
    terms.all(bounds)
}

fn widest_factor(terms: &Terms, product: Product) -> u32 {
    terms.width(product.whole) / 2 - 1
}

/// Small factors have a small product. The lower bounds leave room to scale it by the size of an element.
fn bounds(terms: &mut Terms, product: Product) -> [TermId; 3] {
    let width = terms.width(product.whole);
    [width / 4, 3 * width / 8, widest_factor(terms, product)].map(|bits| {
        let (premise, most) = (are_small(terms, product, bits), terms.constant(width, 1 << (2 * bits)));
        let is_bounded = terms.compare(CompareOp::ULe, product.whole, most);
        terms.implies(premise, is_bounded)
    })
}

/// No more strides give no more, and fewer strides give at least one stride less.
fn monotony(terms: &mut Terms, less: Product, more: Product) -> [TermId; 2] {
    let width = terms.width(less.whole).max(terms.width(more.whole));
    let fit = [less, more].map(|product| are_small(terms, product, widest_factor(terms, product)));
    let [less, more] = [less, more].map(|Product { whole, count, stride }| {
        let [whole, count, stride] = [whole, count, stride].map(|term| terms.resize(term, width, false));
        Product { whole, count, stride }
    });
    let is_no_wider = terms.compare(CompareOp::ULe, less.stride, more.stride);
    let one_more = terms.binary(BinaryOp::Add, less.whole, less.stride);
    [(CompareOp::ULe, less.whole), (CompareOp::ULt, one_more)].map(|(order, lower)| {
        let is_ordered = terms.compare(order, less.count, more.count);
        let premise = terms.all(fit.into_iter().chain([is_no_wider, is_ordered]));
        let conclusion = terms.compare(CompareOp::ULe, lower, more.whole);
        terms.implies(premise, conclusion)
    })
}

/// For the pairs of products that share a factor.
pub(crate) fn orders(terms: &mut Terms, conditions: &[TermId]) -> Vec<TermId> {
    let in_both_orders = |whole| match terms.kind(whole) {
        Kind::Binary(BinaryOp::Mul, a, b)
            if terms.as_constant(b).is_none() && (NARROWEST..=WIDEST).contains(&terms.width(whole)) =>
        {
            Some([(a, b), (b, a)].map(|(count, stride)| Product { whole, count, stride }))
        }
        _ => None,
    };
    let parts = terms.subterms(conditions.iter().copied()).into_iter().rev();
    let products: Vec<Product> = parts.filter_map(in_both_orders).take(MOST_PRODUCTS).flatten().collect();
    let mut lemmas = Vec::new();
    for &less in &products {
        for &more in &products {
            if less.whole != more.whole && unconverted(terms, less.stride) == unconverted(terms, more.stride)
            {
                lemmas.extend(bounds(terms, more));
                lemmas.extend(monotony(terms, less, more));
            }
        }
    }
    lemmas.sort_unstable();
    lemmas.dedup();
    lemmas
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Answer, Decision, Effort, Incremental, Prover, SolverOptions, Symbol};

    #[test]
    fn no_lemma_can_be_false() {
        for (narrow, wide) in [(8, 8), (8, 12), (9, 10)] {
            let mut terms = Terms::new();
            let [a, stride] = [0, 1].map(|symbol| terms.variable(Symbol(symbol), narrow));
            let (b, extended) = (terms.variable(Symbol(2), wide), terms.resize(stride, wide, true));
            let products = [(a, stride), (b, extended)].map(|(a, b)| terms.binary(BinaryOp::Mul, a, b));
            let lemmas = orders(&mut terms, &products);
            assert!(lemmas.len() >= 8);
            for lemma in lemmas {
                let is_broken = terms.not(lemma);
                let answer = Incremental::new(SolverOptions::default()).check(&terms, is_broken, u64::MAX);
                assert!(matches!(answer, Answer::Impossible));
            }
        }
    }

    #[test]
    fn the_last_cell_lies_within_its_matrix() {
        let mut terms = Terms::new();
        let inputs = [0, 1].map(|symbol| terms.variable(Symbol(symbol), 64));
        let sizes = inputs.map(|input| terms.resize(input, 32, false));
        let lasts = sizes.map(|size| terms.with_constant(BinaryOp::Sub, size, 1));
        let [zero, limit] = [0, 257].map(|bound| terms.constant(64, bound));
        let bounds = inputs.into_iter().flat_map(|input| [(zero, input), (input, limit)]);
        let mut conditions: Vec<_> =
            bounds.map(|(low, high)| terms.compare(CompareOp::SLt, low, high)).collect();
        let [rows, columns] = sizes.map(|size| terms.resize(size, 64, false));
        let [row, column] = lasts.map(|last| terms.resize(last, 64, true));
        let [start, size] = [row, rows].map(|count| terms.binary(BinaryOp::Mul, count, columns));
        let cell = terms.binary(BinaryOp::Add, start, column);
        let [offset, bytes] = [cell, size].map(|count| terms.with_constant(BinaryOp::Mul, count, 2));
        let last_offset = terms.with_constant(BinaryOp::Sub, bytes, 2);
        conditions.push(terms.compare(CompareOp::ULt, last_offset, offset));
        let mut prover = Prover::new(SolverOptions::default());
        assert!(prover.refute_by_lemmas(&mut terms, &mut conditions, Effort(0).work()).is_some());
    }

    #[test]
    fn a_cell_lies_within_its_matrix() {
        let mut terms = Terms::new();
        let [row, column, rows, columns] = [0, 1, 2, 3].map(|symbol| terms.variable(Symbol(symbol), 64));
        let [start, size] = [row, rows].map(|count| terms.binary(BinaryOp::Mul, count, columns));
        let (cell, limit) = (terms.binary(BinaryOp::Add, start, column), terms.constant(64, 1_000_000));
        let conditions = [(row, rows), (column, columns), (rows, limit), (columns, limit)]
            .map(|(low, high)| terms.compare(CompareOp::ULt, low, high));
        let conditions = [&conditions[..], &[terms.compare(CompareOp::ULe, size, cell)]].concat();
        let decision =
            Prover::new(SolverOptions::default()).decide(&mut terms, &conditions, Effort(0).work());
        assert!(matches!(decision, Decision::Impossible(_)));
    }
}
