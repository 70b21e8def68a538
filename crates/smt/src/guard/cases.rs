//! The decisions of a merged search, as a tree. A guard is a set of its nodes, so when all the executions that
//! parted at a node have met again, their guard is that node's once more, whatever the order of meeting.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::{BinaryOp, TermId, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct CaseId(u32);

const ROOT: CaseId = CaseId(0);

/// The parent's executions in which a condition holds.
struct Case {
    parent: CaseId,
    depth: u32,
    condition: TermId,
    /// The conjunction from the root down.
    whole: TermId,
    /// The parent's other executions.
    sibling: Option<CaseId>,
    /// The cases that it unites, if that is what it is for.
    parts: Vec<CaseId>,
    /// Nothing that its executions do from here on matters.
    is_spent: bool,
}

/// Cases that exclude each other.
#[derive(Clone)]
pub(super) struct Cases {
    /// Sorted, and never empty.
    members: SmallVec<[CaseId; 2]>,
    /// An ancestor of them all.
    top: CaseId,
}

impl Cases {
    pub fn all() -> Self {
        Self::only(ROOT)
    }

    fn only(case: CaseId) -> Self {
        Self { members: smallvec![case], top: case }
    }
}

pub(super) struct Tree(Vec<Case>);

impl Tree {
    pub fn new(terms: &mut Terms) -> Self {
        let whole = terms.constant(1, 1);
        let parts = Vec::new();
        Self(vec![Case {
            parent: ROOT,
            depth: 0,
            condition: whole,
            whole,
            sibling: None,
            parts,
            is_spent: false,
        }])
    }

    fn get(&self, id: CaseId) -> &Case {
        &self.0[id.0 as usize]
    }

    fn add(&mut self, terms: &mut Terms, parent: CaseId, condition: TermId) -> CaseId {
        let whole = terms.binary(BinaryOp::And, self.get(parent).whole, condition);
        let depth = self.get(parent).depth + 1;
        self.0.push(Case {
            parent,
            depth,
            condition,
            whole,
            sibling: None,
            parts: Vec::new(),
            is_spent: false,
        });
        CaseId(self.0.len() as u32 - 1)
    }

    /// Makes the cases one.
    fn unite(&mut self, terms: &mut Terms, cases: &mut Cases) -> CaseId {
        if let [only] = cases.members[..] {
            return only;
        }
        let condition = self.within(terms, cases, cases.top);
        let union = self.add(terms, cases.top, condition);
        self.0[union.0 as usize].parts = std::mem::replace(cases, Cases::only(union)).members.to_vec();
        union
    }

    pub fn condition(&mut self, terms: &mut Terms, cases: &mut Cases) -> TermId {
        let case = self.unite(terms, cases);
        self.get(case).whole
    }

    pub fn narrow(&mut self, terms: &mut Terms, cases: &mut Cases, condition: TermId) {
        let parent = self.unite(terms, cases);
        *cases = Cases::only(self.add(terms, parent, condition));
    }

    /// Where the condition is false, and where it is true.
    pub fn divide(&mut self, terms: &mut Terms, cases: &mut Cases, condition: TermId) -> [Cases; 2] {
        let parent = self.unite(terms, cases);
        let [no, yes] = [terms.not(condition), condition].map(|side| self.add(terms, parent, side));
        self.0[no.0 as usize].sibling = Some(yes);
        self.0[yes.0 as usize].sibling = Some(no);
        [no, yes].map(Cases::only)
    }

    pub fn spend(&mut self, cases: &Cases) {
        cases.members.iter().for_each(|case| self.0[case.0 as usize].is_spent = true);
    }

    /// Takes in the spent executions beside a lone case, which shortens its condition.
    pub fn widen(&self, cases: &mut Cases) {
        while let [only] = cases.members[..]
            && self.get(only).sibling.is_some_and(|sibling| self.get(sibling).is_spent)
        {
            *cases = Cases::only(self.get(only).parent);
        }
    }

    /// A condition that holds in the first cases and not in the second.
    pub fn selector(&self, terms: &mut Terms, first: &Cases, second: &Cases) -> TermId {
        let (top, [ours, theirs]) = self.meeting_point(first.top, second.top);
        if ours != top && self.get(ours).sibling == Some(theirs) {
            return self.get(ours).condition;
        }
        let extent = |cases: &Cases| (cases.members.len(), self.get(cases.top).depth);
        if extent(first) <= extent(second) {
            return self.within(terms, first, top);
        }
        let in_second = self.within(terms, second, top);
        terms.not(in_second)
    }

    pub fn join(&self, first: &Cases, second: &Cases) -> Cases {
        let mut joined = Cases { members: SmallVec::new(), top: self.meeting_point(first.top, second.top).0 };
        let (few, many) =
            if first.members.len() < second.members.len() { (first, second) } else { (second, first) };
        let mut pending = few.members.clone();
        if many.members.len() == 1 {
            pending.push(many.members[0])
        } else {
            joined.members = many.members.clone()
        }
        while let Some(id) = pending.pop() {
            let case = self.get(id);
            let place_of_sibling =
                case.sibling.and_then(|sibling| joined.members.binary_search(&sibling).ok());
            let is_whole_again = place_of_sibling.map(|at| joined.members.remove(at)).is_some()
                || case.sibling.is_some_and(|sibling| self.get(sibling).is_spent);
            if is_whole_again {
                pending.push(case.parent);
            } else if case.parts.is_empty() {
                joined.members.insert(joined.members.partition_point(|&member| member < id), id);
                continue;
            } else {
                pending.extend_from_slice(&case.parts);
            }
            joined.top = self.meeting_point(joined.top, case.parent).0;
        }
        if let [only] = joined.members[..] { Cases::only(only) } else { joined }
    }

    /// The nearest common ancestor, and the last case before it on the way from each.
    fn meeting_point(&self, first: CaseId, second: CaseId) -> (CaseId, [CaseId; 2]) {
        let (mut at, mut before) = ([first, second], [first, second]);
        while at[0] != at[1] {
            let deeper = usize::from(self.get(at[1]).depth > self.get(at[0]).depth);
            (before[deeper], at[deeper]) = (at[deeper], self.get(at[deeper]).parent);
        }
        (at[0], before)
    }

    /// Which of an ancestor's executions are among the cases.
    fn within(&self, terms: &mut Terms, cases: &Cases, ancestor: CaseId) -> TermId {
        let mut known: FxHashMap<CaseId, TermId> = FxHashMap::default();
        known.insert(ancestor, terms.constant(1, 1));
        let (mut any, mut way) = (terms.constant(1, 0), Vec::new());
        for &(mut at) in &cases.members {
            while !known.contains_key(&at) {
                way.push(at);
                at = self.get(at).parent;
            }
            let mut all = known[&at];
            while let Some(case) = way.pop() {
                all = terms.binary(BinaryOp::And, all, self.get(case).condition);
                known.insert(case, all);
            }
            any = terms.binary(BinaryOp::Or, any, all);
        }
        any
    }
}
