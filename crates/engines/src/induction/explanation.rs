//! Says what a proof by induction rests on, or what stood in its way.

use cinch_explain::{Aliases, Speller, condition_in_c};
use cinch_guess::{Role, Unproved};
use cinch_proof::{Certificate, HornSystem};
use cinch_smt::{BinaryOp, Symbol, TermKind, Terms};
use cinch_verdict::{Blocker, Cycle, CycleKind, Obstacle};

use crate::unroll::{CutProgram, Failure};

fn kind_of(role: Role) -> CycleKind {
    match role {
        Role::Loop => CycleKind::Loop,
        Role::Call { .. } => CycleKind::Call,
        Role::Return => CycleKind::Return,
    }
}

fn name_of(symbol: Symbol) -> String {
    if symbol == HornSystem::EVERY { "\\k".to_owned() } else { format!("\\input{}", symbol.0 as u32) }
}

pub fn invariants_of(
    certificate: &Certificate,
    relation: usize,
    names: &Aliases,
    terms: &mut Terms,
) -> Vec<String> {
    let own = certificate.invariants.iter().filter(|invariant| invariant.relation == relation);
    own.map(|invariant| {
        let mentions = |terms: &Terms, term, is_wanted: fn(TermKind) -> bool| {
            terms.subterms([term]).into_iter().any(|part| is_wanted(terms.kind(part)))
        };
        let spell = |terms: &Terms, term| Speller::new(terms, &name_of).with_aliases(names).term(term);
        if !mentions(terms, invariant.formula, |kind| kind == TermKind::Variable(HornSystem::EVERY)) {
            return spell(terms, invariant.formula);
        }
        let mut sides = terms.kind(invariant.formula).operands();
        sides.sort_by_key(|&side| mentions(terms, side, |kind| matches!(kind, TermKind::Select(..))));
        match (terms.kind(invariant.formula), &sides[..]) {
            (TermKind::Binary(BinaryOp::Or, ..), &[outside, property]) => {
                let range = terms.not(outside);
                format!("\\forall \\k; {} ==> {}", spell(terms, range), spell(terms, property))
            }
            _ => format!("\\forall \\k; {}", spell(terms, invariant.formula)),
        }
    })
    .collect()
}

pub fn of(program: &CutProgram, certificate: &Certificate, terms: &mut Terms) -> Vec<Cycle> {
    let mut cycles: Vec<Cycle> = Vec::new();
    for (relation, cutpoint) in program.cutpoints.iter().enumerate() {
        let invariants = invariants_of(certificate, relation, &cutpoint.names, terms);
        let mut speller = Speller::new(terms, &name_of).with_aliases(&cutpoint.names);
        let ranking = certificate.rankings[relation].iter().map(|measure| speller.term(measure.0)).collect();
        let is_general =
            program.entries.get(&cutpoint.location) == Some(&1) && cutpoint.is_at_first_iteration;
        let assertions = (certificate.invariants.iter())
            .filter(|invariant| is_general && invariant.relation == relation)
            .filter_map(|invariant| condition_in_c(terms, &cutpoint.names.variables, invariant.formula))
            .collect();
        let cycle = Cycle {
            kind: kind_of(program.roles[relation]),
            location: cutpoint.location,
            invariants,
            ranking,
            shapes: 0,
            assertions,
        };
        if !cycles.contains(&cycle) {
            cycles.push(cycle);
        }
    }
    cycles
}

pub fn obstacle(program: &CutProgram, unproved: &Unproved) -> Obstacle {
    let cycle = unproved
        .relation
        .map(|relation| (kind_of(program.roles[relation]), program.cutpoints[relation].location));
    let blocker = match unproved.failed.first().map(|event| &program.checks[event]) {
        Some(&(Failure::Fault(kind), location)) => Blocker::Check(kind, location),
        Some((Failure::Stop(reason), location)) => Blocker::Stop(reason.clone(), *location),
        None if unproved.passed.len() == program.checks.len() => Blocker::Ranking,
        None => Blocker::Time,
    };
    Obstacle { blocker, cycle, passed_checks: Some(unproved.passed.len()) }
}
