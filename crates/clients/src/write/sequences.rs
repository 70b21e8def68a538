//! The clients that make only calls which are surely legal.
//!
//! Each family has an array of variables: the handles that the client owns, and last one that it has borrowed. Where
//! it is not clear what has become of a handle, the client keeps it and never uses it again.

use itertools::Itertools;

use super::step::{FILE_NAME, Knobs, Values};
use super::{KNOBS, Writer};
use crate::model::{Fate, Function, Handle, Nullness, Returned, Stage};
use crate::program::Site;
use crate::scenario::Scenario;
use cinch_util::c_string;

const MOST_STEPS: usize = 12;

impl Writer<'_> {
    /// How many handles of the family a client owns at a time.
    fn owned_count(&self, family: usize) -> usize {
        let takes_several =
            |function: &Function| function.families().filter(|&own| own == family).count() > 1;
        1 + usize::from(self.api.functions.iter().any(takes_several))
    }

    fn lends(&self, family: usize) -> bool {
        self.api
            .functions
            .iter()
            .flat_map(|function| &function.made)
            .any(|made| made.family == family && !made.is_owned)
    }

    /// Yields the families.
    fn variables(&mut self, functions: &[usize]) -> Vec<usize> {
        let families = functions
            .iter()
            .flat_map(|&own| self.api.functions[own].families())
            .sorted()
            .dedup()
            .collect_vec();
        for &family in &families {
            let (own, count) =
                (&self.api.families[family], self.owned_count(family) + usize::from(self.lends(family)));
            self.put(&format!(
                "static {}{}{}[{count}];",
                own.ty,
                if own.ty.ends_with('*') { "" } else { " " },
                own.name
            ));
        }
        self.helpers(functions, false);
        families
    }

    pub(super) fn any_sequence(&mut self, entry: &str, functions: &[usize]) {
        let (initializers, changers) = (self.api.initializers(functions), self.api.changers(functions));
        let is_plain = |&own: &usize| self.api.functions[own].families().next().is_none();
        let is_step = |&own: &usize| {
            self.api.functions[own].obstacle.is_none() && self.api.functions[own].stage == Stage::Any
        };
        let steps = functions
            .iter()
            .copied()
            .chain(changers.into_iter().filter(is_plain))
            .filter(is_step)
            .unique()
            .collect_vec();
        let all = [&initializers[..], &steps].concat();
        let families = self.variables(&all);
        let call = self.open_function("static void ", &format!("client_calls{}", self.suffix), &all);
        for &function in &initializers {
            self.put_at(Site::Step(vec![function]), "cinch_any_range(0, 0);");
            self.cautious_step(function, Values::Cautious, &families);
        }
        self.put(&format!("for (int step = 0; step < {MOST_STEPS}; step++) {{"));
        // The first choice ends the sequence, so that inputs which have run out make no further calls.
        let site = Site::Step([usize::MAX].into_iter().chain(steps.iter().copied()).collect());
        self.put_at(site, &format!("switch (cinch_any_range(0, {})) {{", steps.len()));
        self.put("case 0: return;");
        for (&function, case) in steps.iter().zip(1..) {
            self.put(&format!("case {case}:"));
            self.cautious_step(function, Values::Cautious, &families);
            self.put("break;");
        }
        ["}"; 3].into_iter().for_each(|end| self.put(end));
        self.put(&format!("void {entry}(void) {{ {call}; }}"));
    }

    pub(super) fn given_sequence(&mut self, scenario: &Scenario, knobs: Option<&Knobs>) {
        let functions = scenario.calls.iter().map(|call| call.function).collect_vec();
        let families = self.variables(&functions);
        self.put("");
        let start = self.text.len();
        let call = self.open_function("static int ", "client_calls", &functions);
        if call.ends_with("()") {
            self.text.replace_range(start.., "int main(void) {\n");
        }
        if knobs.is_none() && !scenario.file.is_empty() {
            self.put(&format!(
                "client_write(\"{FILE_NAME}\", {}, {});",
                c_string(&scenario.file),
                scenario.file.len()
            ));
        }
        for (position, call) in scenario.calls.iter().enumerate() {
            let first = knobs.map(|knobs| knobs.of_call(position));
            first.into_iter().for_each(|first| self.put(&format!("if (!{KNOBS}[{first}])")));
            self.cautious_step(call.function, Values::Given(call, first), &families);
        }
        self.put("return 0;");
        self.put("}");
        if !call.ends_with("()") {
            self.put(&format!("\nint main(void) {{ return {call}; }}"));
        }
    }

    /// The expression for a choice among so many variables.
    fn choice(&mut self, count: usize, (site, name): (Site, String), given: Option<i128>) -> String {
        match given {
            _ if count == 1 => "0".to_owned(),
            Some(index) => index.clamp(0, count as i128 - 1).to_string(),
            None => {
                self.put_at(site, &format!("int {name} = cinch_any_range(0, {});", count - 1));
                name
            }
        }
    }

    /// Declares the handles, and yields the variable that each is kept in, and when the call can be made.
    fn take_handles(&mut self, own: &Function, values: Values) -> (Vec<String>, Vec<String>) {
        let (mut homes, mut conditions) = (Vec::new(), Vec::new());
        let is_harmless = own.handles().count() == 1 || !own.changes_handles;
        for (position, &Handle { family, fate, is_constant, .. }) in own.handles() {
            let (slot, kin) = (&own.slots[position], &self.api.families[family]);
            let takes_part = self.lends(family)
                && fate == Fate::Used
                && is_harmless
                && (is_constant || !kin.has_constant_parts);
            let given =
                if let Values::Given(call, _) = values { Some(call.givens[position].number) } else { None };
            let count = self.owned_count(family) + usize::from(takes_part);
            let home = format!(
                "{}[{}]",
                kin.name,
                self.choice(count, (Site::Number(position), format!("home{position}")), given)
            );
            self.put(&format!("{} = {home};", slot.declaration));
            let has_members = own.slots.iter().any(|other| other.owner == Some(position));
            conditions
                .extend((slot.nullness != Nullness::Expected || has_members).then(|| slot.name.clone()));
            let alike =
                own.handles().take_while(|other| other.0 < position).filter(|other| other.1.family == family);
            conditions.extend(alike.map(|other| format!("{} != {}", own.slots[other.0].name, slot.name)));
            homes.push(home);
        }
        (homes, conditions)
    }

    fn cautious_step(&mut self, function: usize, values: Values, families: &[usize]) {
        let (own, depth) = (&self.api.functions[function], self.depth);
        self.put("{");
        let (homes, conditions) = self.take_handles(own, values);
        if !conditions.is_empty() {
            self.put(&format!("if ({}) {{", conditions.join(" && ")));
        }
        let destination = own.made.as_ref().filter(|made| made.is_owned).map(|made| {
            let given = if let Values::Given(call, _) = values { Some(call.destination) } else { None };
            self.choice(self.owned_count(made.family), (Site::Destination, "destination".to_owned()), given)
        });
        self.set_up(function, values, None);
        self.call(function, values);
        match own.result.as_ref().map(|result| result.kind) {
            Some(Returned::Record) => {
                self.put("client_block(sizeof result, (char *)&result, sizeof result);")
            }
            Some(Returned::Pointer | Returned::Block) => self.put("client_keep(result);"),
            Some(Returned::Number) | None => {}
        }
        for ((position, handle), home) in own.handles().zip(&homes) {
            let is_clear = own.result.as_ref().is_none_or(|result| result.kind == Returned::Number);
            let succeeds = if own.result.is_some() { "if (result == 0) " } else { "" };
            match handle.fate {
                Fate::Used => {}
                Fate::Replaced => self.put(&format!("{home} = (void *)result;")),
                Fate::Destroyed if self.api.families[handle.family].is_in_place && is_clear => {
                    self.put(&format!("{succeeds}client_free((void *){});", own.slots[position].name));
                    self.put(&format!("{home} = NULL;"));
                }
                Fate::Destroyed | Fate::PerhapsEnded | Fate::Shared => self.put(&format!("{home} = NULL;")),
            }
        }
        let ends_parts = own.changes_handles || own.handles().any(|handle| handle.1.fate != Fate::Used);
        for &family in families.iter().filter(|&&family| ends_parts && self.lends(family)).collect_vec() {
            self.put(&format!("{}[{}] = NULL;", self.api.families[family].name, self.owned_count(family)));
        }
        let succeeds = if own.result.is_some() { own.success.surely } else { "1" };
        if let Some(made) = &own.made {
            let index = destination.unwrap_or_else(|| self.owned_count(made.family).to_string());
            let guard = if let Some(size) = made.doubtful_bytes {
                format!("if (({}) && client_is_written({}, {size})) ", own.success.perhaps, made.value)
            } else if made.value == "result" || succeeds == "1" {
                String::new()
            } else {
                format!("if ({succeeds}) ")
            };
            let value = if made.storage.is_some() || made.value == "result" {
                made.value.clone()
            } else {
                format!("client_keep({})", made.value)
            };
            self.put(&format!("{guard}{}[{index}] = (void *){value};", self.api.families[made.family].name));
        } else if own.stage == Stage::First && succeeds != "1" {
            self.put(&format!("if (!({succeeds})) exit(0);"));
        }
        while self.depth > depth {
            self.put("}");
        }
    }
}
